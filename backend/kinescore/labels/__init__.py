"""The words that go with capture. Not needed to generate."""
