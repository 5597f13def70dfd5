"""FrankenMotion's protocol on a corpus's test split. Not needed to generate."""
