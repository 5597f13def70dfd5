"""The stages from a score to a take."""
