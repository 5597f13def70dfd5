"""Training in several processes at once, as torchrun starts them. In one process, all of this does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

PATIENCE = timedelta(hours=6)  # the others wait while one prepares the corpus


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """This process's own device."""
    if "WORLD_SIZE" not in os.environ:
        yield device
        return
    if device.type == "cuda":
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def writes() -> bool:
    """One process on each machine does, so that they need not share a disk."""
    return not distributed.is_initialized() or os.environ["LOCAL_RANK"] == "0"


@contextmanager
def writer_first() -> Iterator[None]:
    """The others then find what it has cached."""
    if not writes():
        distributed.barrier()
    yield
    if writes() and distributed.is_initialized():
        distributed.barrier()


def shared(task: nn.Module) -> nn.Module:
    """Its gradients are averaged over the processes."""
    return DistributedDataParallel(task, find_unused_parameters=True) if distributed.is_initialized() else task


def as_the_first_has(*tensors: torch.Tensor) -> None:
    for tensor in tensors if distributed.is_initialized() else ():
        distributed.broadcast(tensor, 0)


def as_the_first_says(answer: bool, device: torch.device) -> bool:
    if distributed.is_initialized():
        as_the_first_has(said := torch.tensor(int(answer), device=device))
        return bool(said)
    return answer
