"""Reading the rhythm of each body part, and editing it. No torch."""
