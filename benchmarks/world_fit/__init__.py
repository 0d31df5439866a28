"""Fitting the bundled world climate. `rebuild.py` runs this, and etmap only reads the result."""
