"""Text to human motion."""
