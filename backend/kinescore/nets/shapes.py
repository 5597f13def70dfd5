"""The sizes that arrays have on their way into and out of the networks."""

STRIDE = 4
"""Frames to a latent."""
LATENT = 48
TEXT = 384
"""Numbers to a token of the text encoder."""
SLOTS = 9
"""Prompts at each step: the caption, then the score's tracks in their order."""
PLACE = 6
"""Numbers that tell a step where it is in its take."""
