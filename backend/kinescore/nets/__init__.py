"""The networks: torch modules, and the seam that runs them on arrays."""
