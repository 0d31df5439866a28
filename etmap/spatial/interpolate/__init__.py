"""Interpolators for values of any kind on the globe, each with `fit` and `predict`."""

from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.interpolate.idw_elevation import IdwElevation
from etmap.spatial.interpolate.kriging import Kriging

__all__ = ["Idw", "IdwElevation", "Kriging"]
