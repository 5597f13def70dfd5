"""The training loop that every network shares: schedule, progress, validation and checkpoints that resume."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from tqdm import tqdm

from kinescore.errors import KinescoreError
from kinescore.files import write_bytes
from kinescore.nets.runtime import quick_in_bfloat16
from kinescore.training.optimiser import optimisers

CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 100
COOL_DOWN = 0.5  # the last share of the steps, over which the learning rate falls to nothing


class Task(nn.Module, ABC):
    """A network with its data and its losses."""

    learning_rate: float
    weight_decay: float

    @abstractmethod
    def loss(self, random: np.random.Generator) -> Tensor:
        """The loss on a fresh batch."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Figures on the validation split."""


@dataclass(frozen=True)
class Run:
    folder: Path
    device: torch.device
    compiled: bool = False

    def fast(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return torch.compile(function, dynamic=False) if self.compiled else function

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=quick_in_bfloat16(self.device))

    def fit(self, name: str, task: Task, steps: int, variant: str = "") -> int:
        """Train up to a step count, from the checkpoint if there is one. Returns the steps that it has then had."""
        task.to(self.device)
        steppers = optimisers(task, task.weight_decay)
        checkpoint = self.folder / f"{name}{variant}.checkpoint.safetensors"
        done = _restore(checkpoint, task, steppers) if checkpoint.exists() else 0
        saved, losses = time.monotonic(), []
        progress = tqdm(range(done, steps), name, steps, initial=min(done, steps), mininterval=1, smoothing=0.02)
        for step in progress:
            torch.manual_seed(step)  # a batch depends on its step alone, so a resumed run is the same run
            rate = task.learning_rate * min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (COOL_DOWN * steps))
            with self.autocast():
                loss = task.train().loss(np.random.default_rng(step))
            losses.append(loss.item())
            if not np.isfinite(losses[-1]):
                raise KinescoreError(f"the {name}'s loss is not finite at step {step}; the last checkpoint is intact")
            task.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(task.parameters(), 1.0, foreach=True)
            for stepper in steppers:
                stepper.param_groups[0]["lr"] = rate
                stepper.step()
            if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == steps:
                with torch.no_grad():
                    figures = ", ".join(f"{key} {value:.4g}" for key, value in task.eval().validate().items())
                progress.write(f"{name} step {step + 1}: training loss {np.mean(losses):.4g}; validation {figures}")
                _save(checkpoint, task, steppers, step + 1)
                saved, losses = time.monotonic(), []
        task.eval()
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
