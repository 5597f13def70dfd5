"""Training the codec and the generator. Not needed to generate."""
