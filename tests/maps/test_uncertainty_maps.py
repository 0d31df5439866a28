"""The size of the intervals, against values that are worked out by hand."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import etmap

DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
SUMMER = np.cos(2 * np.pi * (np.arange(12) - 6) / 12)
ONE_CELL = {"region": "-104,38.5,-103.5,39", "resolution": "0.5"}
MIDDLE = pd.DataFrame({"station": ["middle"], "lat": 38.75, "lon": -103.75})
# The months' errors partly cancel, so a year's half-width is this share of their sum.
YEAR_OVER_MONTHS = 0.85


def lone_station():
    temperatures = {"tmax": 19 + 13 * SUMMER, "tmin": 3 + 12 * SUMMER}
    months = pd.DataFrame({"month": range(1, 13), **temperatures})
    return MIDDLE.assign(elevation=1350.0).merge(months, how="cross")


def annual_half_width(source, **options):
    maps = etmap.make_maps(source, **ONE_CELL, **options)
    return float(np.nanmean(maps.arrays["uncertainty_annual"]))


def test_a_grids_year_adds_up_the_intervals_of_its_months():
    months = lone_station().set_index("month")[["tmax", "tmin"]]
    cells = {"lat": [38.25, 38.75, 39.25], "lon": [-104.25, -103.75, -103.25]}
    grid = xr.Dataset(months).expand_dims(cells).transpose("month", ...)
    et0 = etmap.interpolate_at(grid, at=MIDDLE, method="hargreaves")["et0"].to_numpy()
    expected = YEAR_OVER_MONTHS * DAYS @ (0.2 + 0.25 * et0)
    assert annual_half_width(grid, method="hargreaves") == pytest.approx(expected, rel=0.01)


def test_a_lone_stations_year_joins_its_own_error_and_an_imagined_miss():
    station, options = lone_station(), {"method": "hargreaves", "interpolator": "idw"}
    station["elevation"] = etmap.interpolate_at("world", at=MIDDLE)["elevation"][0]
    et0 = etmap.estimate_et0(station, method="hargreaves")["et0"].to_numpy()
    own_error = YEAR_OVER_MONTHS * DAYS @ (0.2 + 0.25 * et0)
    # A miss of 8 %, with Student's t for three degrees of freedom.
    miss = 2.353 * 0.08 / np.sqrt(2) * DAYS @ et0
    expected = np.hypot(own_error, miss)
    assert annual_half_width(station, **options) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("km", "trust"), [(0, 1), (200, 0.8), (800, 0.2)])
def test_an_interval_passes_from_the_stations_to_the_worlds_with_distance(km, trust):
    """Beside a lone station its own error counts; at 400 km the world's counts as much."""
    station = lone_station().drop(columns=["tmax", "tmin"])
    place = MIDDLE.assign(lat=38.75 + km / 111.195, elevation=1350.0)
    station["et0"] = etmap.interpolate_at("world", at=MIDDLE.assign(elevation=1350.0))["et0"]
    world = etmap.interpolate_at("world", at=place).iloc[6]
    guided = etmap.interpolate_at([station, "world"], at=place).iloc[6]

    growth = min(1 + km / 50, 5)
    near = 2.353 * 0.08 * np.sqrt(growth / 2) * world["et0"]
    far = world["et0_high"] - world["et0"]
    expected = np.sqrt(trust * near**2 + (1 - trust) * far**2)
    assert guided["et0_high"] - guided["et0"] == pytest.approx(expected, rel=0.02)
