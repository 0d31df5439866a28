"""Crop water: coefficients, effective rain, irrigation need and scheme duty, on plain arrays."""
