"""The boosted model: its features, training, intervals and files."""
