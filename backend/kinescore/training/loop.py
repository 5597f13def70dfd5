"""The training loop that every network shares: schedule, progress, validation and checkpoints that resume."""

import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader, default_convert
from tqdm import tqdm

from kinescore.errors import KinescoreError
from kinescore.files import write_bytes
from kinescore.motion.skeleton import Array
from kinescore.nets.devices import quick_in_bfloat16
from kinescore.training import team
from kinescore.training.optimiser import optimisers

CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 100
COOL_DOWN = 0.5  # the last share of the steps, over which the learning rate falls to nothing
Batch = dict[str, Tensor]


class Task(nn.Module, ABC):
    """A network with its data and its losses."""

    learning_rate: float
    weight_decay: float

    @abstractmethod
    def draw(self, random: np.random.Generator) -> dict[str, Array]:
        """A fresh batch. This may run in another process, so it must leave the device alone."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor: ...

    def forward(self, batch: Batch) -> Tensor:
        return self.loss(batch)

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Figures on the validation split."""


@dataclass(frozen=True)
class Run:
    folder: Path
    device: torch.device
    compiled: bool = False
    rows: int = 48
    """In a batch of the generator's."""

    def fast(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return torch.compile(function, dynamic=False) if self.compiled else function

    def compile(self, *blocks: nn.Module) -> None:
        """Blocks that are alike share one compilation."""
        for block in blocks if self.compiled else ():
            block.compile(dynamic=False)

    @contextmanager
    def precision(self) -> Iterator[None]:
        # On rows this short, the backward pass of a CPU's fused attention is the slower.
        kernel = SDPBackend.MATH if self.device.type == "cpu" else SDPBackend.EFFICIENT_ATTENTION
        with torch.autocast(self.device.type, torch.bfloat16, quick_in_bfloat16(self.device)), sdpa_kernel(kernel):
            yield

    def on_device(self, arrays: Mapping[str, Array | Tensor]) -> Batch:
        return {key: torch.as_tensor(array).to(self.device, non_blocking=True) for key, array in arrays.items()}

    def _batches(self, task: Task, steps: range) -> Iterable[Batch]:
        """A batch depends on its step alone, so a resumed run is the same run. Other cores keep a GPU fed."""
        workers = min((os.cpu_count() or 1) // 2, 8) if self.device.type == "cuda" and sys.platform == "linux" else 0
        return DataLoader(
            [step + (team.rank() << 32) for step in steps],  # type: ignore[arg-type]
            batch_size=None,
            collate_fn=lambda step: default_convert(task.draw(np.random.default_rng(step))),
            num_workers=workers,
            pin_memory=workers > 0,
            multiprocessing_context="fork" if workers else None,
        )

    def fit(self, name: str, task: Task, steps: int, variant: str = "") -> int:
        """Train up to a step count, from the checkpoint if there is one. Returns the steps that it has then had."""
        task.to(self.device).train()
        steppers, parameters = optimisers(task, task.weight_decay), list(task.parameters())
        checkpoint = self.folder / f"{name}{variant}.checkpoint.safetensors"
        done = _restore(checkpoint, task, steppers) if checkpoint.exists() else 0
        saved, losses, shared = time.monotonic(), [], team.shared(task)
        batches = self._batches(task, range(done, steps))
        progress = tqdm(
            batches, name, steps, initial=min(done, steps), mininterval=1, smoothing=0.02, disable=team.rank() > 0
        )
        for step, batch in enumerate(progress, done):
            torch.manual_seed(step + (team.rank() << 24))
            rate = task.learning_rate * min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (COOL_DOWN * steps))
            with self.precision():
                loss = shared(self.on_device(batch))
            losses.append(loss.detach())
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            for stepper in steppers:
                stepper.param_groups[0]["lr"] = rate
                stepper.step()
                stepper.zero_grad()
            due = team.as_the_first_says(time.monotonic() - saved > CHECKPOINT_SECONDS, self.device)
            if team.writes() and (due or step + 1 == steps):
                if not np.isfinite(mean := torch.stack(losses).mean().item()):
                    raise KinescoreError(f"the {name}'s loss is not finite by step {step}; its checkpoint is intact")
                with torch.no_grad(), torch.compiler.set_stance("force_eager"):
                    figures = "".join(
                        f"; validation {key} {value:.4g}" for key, value in task.eval().validate().items()
                    )
                progress.write(f"{name} step {step + 1}: training loss {mean:.4g}{figures}")
                _save(checkpoint, task.train(), steppers, step + 1)
                saved, losses = time.monotonic(), []
        team.as_the_first_has(*task.eval().state_dict().values())
        return max(done, steps)


def _save(path: Path, task: Task, steppers: list[torch.optim.Optimizer], step: int) -> None:
    tensors = {f"task {key}": value for key, value in task.state_dict().items()} | {"step": torch.tensor(step)}
    for number, stepper in enumerate(steppers):
        for index, state in stepper.state_dict()["state"].items():
            tensors |= {f"{number} {index} {key}": value for key, value in state.items()}
    write_bytes(path, safetensors.torch.save(tensors))


def _restore(path: Path, task: Task, steppers: list[torch.optim.Optimizer]) -> int:
    try:
        tensors = safetensors.torch.load_file(path)
        task.load_state_dict({key[5:]: value for key, value in tensors.items() if key.startswith("task ")})
    except (safetensors.SafetensorError, RuntimeError):
        raise KinescoreError(f"{path} is damaged, or is another network's; move it away to start afresh") from None
    for number, stepper in enumerate(steppers):
        state: dict[int, dict[str, Tensor]] = {}
        for name, value in tensors.items():
            owner, *place = name.split()
            if owner == str(number):
                state.setdefault(int(place[0]), {})[place[1]] = value
        stepper.load_state_dict(stepper.state_dict() | {"state": state})
    return int(tensors["step"])
