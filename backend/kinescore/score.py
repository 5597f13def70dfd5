TRACKS = ("action", "trajectory", "spine", "head", "left_arm", "right_arm", "left_leg", "right_leg")
from typing import NamedTuple
class Block(NamedTuple):
    start: float
    end: float
    text: str
