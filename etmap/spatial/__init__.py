"""Regions, grids, elevation and interpolation, on coordinates and values alone."""
