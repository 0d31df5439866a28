"""Interpolators for values of any kind on the globe."""
