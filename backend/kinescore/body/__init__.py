"""From age, gender and build to a body and its manner of moving. No torch."""
