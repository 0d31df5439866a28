"""Greenhouse water uptake: calibration and irrigation advice."""
