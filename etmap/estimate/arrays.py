"""The model on plain arrays of monthly means, such as the cells of a climate grid."""

from dataclasses import dataclass

import numpy as np

from etmap.arrays import Array, floats
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.normals import Normals
from etmap.estimate.weather import Weather
from etmap.settings.estimating import MethodSettings


@dataclass(frozen=True)
class YearEstimate:
    """Arrays shaped (12, places), which are NaN at a place with no position or temperatures."""

    weather: Weather  # with nothing missing, and before any warming
    et0: Array
    half_width: Array
    extra_et0: Array  # what one of the ten learners adds to Penman-Monteith; 0 for `boosted`


def estimate_year(
    settings: MethodSettings,
    *,
    lon: Array,
    lat: Array,
    elevation: Array,
    tmax: Array,
    tmin: Array,
    ea: Array | None = None,
    u2: Array | None = None,
    rs: Array | None = None,
    rain: Array | None = None,
) -> YearEstimate:
    """What a station with these normals would get. They are shaped (12, places), with NaN gaps."""
    given = {"tmax": tmax, "tmin": tmin, "ea": ea, "u2": u2, "rs": rs, "rain": rain}
    lon, lat, elevation = (np.asarray(part, dtype=float) for part in (lon, lat, elevation))
    means = {name: np.asarray(v, dtype=float).T for name, v in given.items() if v is not None}
    normals = Normals.of(lon=lon, lat=lat, elevation=elevation, **means)
    usable = normals.usable()
    parts = np.full((len(vars(normals.weather)) + 3, 12, len(normals)), np.nan)
    if usable.any():
        year = load_model(settings.model).mean_year(normals[usable], settings, local=False)
        et0 = np.maximum(
            year.weather.warmed(settings.warming).penman_monteith() + year.extra_et0, 0
        )
        half_width = year.half_width * (et0 + 1) / (year.et0 + 1)
        found = (*vars(year.weather).values(), et0, half_width, year.extra_et0)
        for part, values in zip(parts, found, strict=True):
            part[:, usable] = floats(values).T
    return YearEstimate(Weather(*parts[:-3]), *parts[-3:])
