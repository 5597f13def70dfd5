"""Text to human motion.

from kinescore import Kinescore
Kinescore().generate("a person walks forward", duration=4).save("walk.bvh")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kinescore.api import Kinescore
    from kinescore.errors import Cancelled, KinescoreError
    from kinescore.pipeline.take import Take
    from kinescore.score import Score

__version__ = "0.3.0"
__all__ = ["Cancelled", "Kinescore", "KinescoreError", "Score", "Take"]
_HOMES = dict(zip(__all__, ("errors", "api", "errors", "score", "pipeline.take"), strict=True))


def __getattr__(name: str) -> Any:
    """Import on first use: the command line checks its input, and the add-on reads `wire`, without torch."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
