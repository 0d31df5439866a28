"""When a grid's days make a month and its years a normal, and what the means then are."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import etmap

MIDDLE = pd.DataFrame({"station": ["middle"], "lat": 38.75, "lon": -103.75, "elevation": 1350.0})


def weather(times):
    """Nine cells of one climate, with about 2 mm of rain a day."""
    summer = np.cos(2 * np.pi * (times.day_of_year.to_numpy() - 200) / 365)
    wobble = np.random.default_rng(0).normal(size=(3, len(times), 3, 3))
    tmin = 3 + 12 * summer[:, None, None] + wobble[0]
    axes = ("time", "lat", "lon")
    return xr.Dataset(
        {
            "tmax": (axes, tmin + 16 + wobble[1], {"units": "degC"}),
            "tmin": (axes, tmin, {"units": "degC"}),
            "rain": (axes, 2 + 0.1 * wobble[2], {"units": "mm/day"}),
            "elevation": (axes[1:], np.full((3, 3), 1350.0), {"units": "m"}),
        },
        {"time": times, "lat": [38.25, 38.75, 39.25], "lon": [-104.25, -103.75, -103.25]},
    )


def normals(source):
    return etmap.interpolate_at(source, at=MIDDLE, method="hargreaves").set_index("month")


@pytest.mark.parametrize(
    ("on_offer", "held", "is_enough"),
    [(12, 1, False), (12, 4, False), (12, 5, True), (5, 2, False), (5, 3, True)],
)
def test_a_normal_needs_five_years_or_half_of_them(on_offer, held, is_enough):
    grid = weather(pd.date_range("2001", periods=12 * on_offer, freq="MS"))
    aprils = np.flatnonzero(grid["time"].dt.month == 4)
    for name in ("tmax", "tmin", "rain"):
        grid[name][aprils[held:]] = np.nan
    has_value = normals(grid)[["et0", "rain"]].notna()
    assert has_value.drop(index=4).all(axis=None)
    assert list(has_value.loc[4]) == [is_enough, is_enough]


@pytest.mark.parametrize(("missing", "is_enough"), [(10, True), (11, False)])
def test_a_month_may_lack_ten_days(missing, is_enough):
    grid = weather(pd.date_range("2001-06-01", "2001-08-31"))
    grid["tmax"][31 + 2 * np.arange(missing)] = np.nan
    grid["tmin"][31 + 2 * np.arange(missing)] = np.nan
    assert np.isfinite(normals(grid)["et0"][7]) == is_enough


@pytest.mark.parametrize("form", ["grid", "station"])
def test_a_normals_rain_is_the_mean_total_with_the_leap_days(form):
    source = weather(pd.date_range("2001", "2004-12", freq="MS"))
    cell = source.drop_vars("elevation").isel(lat=1, lon=1, drop=True).to_dataframe()
    cell = cell.assign(year=cell.index.year, month=cell.index.month)
    cell["rain"] *= cell.index.days_in_month
    if form == "station":
        source = MIDDLE.merge(cell, how="cross")
    expected = cell.groupby("month")["rain"].mean()
    np.testing.assert_allclose(normals(source)["rain"], expected, rtol=2e-3)


def test_a_months_et0_is_the_mean_of_its_days_and_not_that_of_its_mean_weather():
    grid = weather(pd.date_range("2001-07-01", "2001-07-31"))
    grid["tmax"][::2] -= 10  # dull days, which the root in Hargreaves' formula weighs unevenly
    days = etmap.interpolate_at(grid, at=MIDDLE, method="hargreaves", each_day=True)
    month = etmap.interpolate_at(grid, at=MIDDLE, method="hargreaves", each_year=True)
    assert (len(days), len(month)) == (31, 1)
    assert month["et0"][0] == pytest.approx(days["et0"].mean(), rel=1e-3)
