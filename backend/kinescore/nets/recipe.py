"""How a generator is to be sampled. It is stored with the weights. No torch."""

from dataclasses import dataclass

METHODS = ("flow", "diffusion", "masked")


@dataclass(frozen=True)
class Recipe:
    method: str
    times: tuple[float, ...]
    """From 0, noise, to 1, motion. The generator is run once at each but the last."""
    guidance: float = 1.0
    guided_until: float = 0.0
    """Later steps only add detail, on which the text has no effect."""


def spaced(steps: int, power: float = 1) -> tuple[float, ...]:
    """Times whose steps, at a power above 1, are shortest near the noise, where the action is decided."""
    return tuple((step / steps) ** power for step in range(steps + 1))


FORMAT_1 = Recipe("flow", spaced(8, 1.5), 4, 0.45)
"""Of every generator in that model format, which stores none."""
