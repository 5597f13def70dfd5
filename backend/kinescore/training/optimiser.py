"""Muon for the weight matrices, AdamW for the rest, at the precision that the hardware is quick in."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from kinescore.nets.devices import quick_in_bfloat16


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are all pushed to 1. torch's own Muon insists on bfloat16."""

    def __init__(self, matrices: list[nn.Parameter], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = torch.bfloat16 if quick_in_bfloat16(matrices[0].device) else torch.float32

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            by_shape[matrix.shape].append(matrix)
            if "momentum" not in self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        for (rows, columns), matrices in by_shape.items():
            gradients, momenta = [m.grad for m in matrices], [self.state[m]["momentum"] for m in matrices]
            torch._foreach_lerp_(momenta, gradients, 0.05)
            updates = torch.stack(torch._foreach_lerp(gradients, momenta, 0.95)).to(self.dtype)
            updates = _orthogonalised(updates.mT).mT if rows > columns else _orthogonalised(updates)
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            # At this size a step is as large as AdamW's, so that one learning rate serves both.
            size = -group["lr"] * 0.2 * max(rows, columns) ** 0.5
            torch._foreach_add_(matrices, updates.float().contiguous().unbind(), alpha=size)


def _orthogonalised(wide: Tensor) -> Tensor:
    """Five Newton-Schulz steps on [B, rows, columns], with Keller Jordan's coefficients."""
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = wide @ wide.mT
        wide = torch.baddbmm(wide, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return wide


def optimisers(model: nn.Module, weight_decay: float) -> list[torch.optim.Optimizer]:
    learning = [p for p in model.parameters() if p.requires_grad]
    matrices = [p for p in learning if p.ndim == 2 and min(p.shape) >= 32]
    others = [p for p in learning if not any(p is matrix for matrix in matrices)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)
    return [Muon(matrices, weight_decay), adam] if matrices else [adam]
