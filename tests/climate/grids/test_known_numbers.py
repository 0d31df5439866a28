"""The steps that decide a grid's numbers, against values that are worked out by hand."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from etmap.climate.grids.lattice import Block, Sampler
from etmap.tables.spelling import find_unit
from etmap.variables import GRID_VARIABLES, STATION_COLUMNS
from etmap.weather import dates

MONTHS = pd.date_range("2001", periods=12, freq="MS")


@pytest.fixture
def series_of(truth, opened):
    """The series of one array that is the same in every cell, beside some temperatures."""

    def make(variable, times, values, unit, *, name=None, truth=truth):
        cells = np.broadcast_to(np.reshape(values, (-1, 1, 1)), (len(times), 4, 5)).astype(float)
        array = truth.dataset(times, **{name or variable: (cells, unit)})
        return opened(truth.temperatures(), array).series[variable]

    return make


def first_cell(series, wanted=None, step=None):
    wanted = series.dates if wanted is None else np.array(wanted)
    return series.on(wanted, step or series.step, series.lattice.whole)[:, 0, 0]


@pytest.mark.parametrize(("west", "hours_ahead"), [(-106, -7), (134, 9)])
def test_a_day_runs_from_local_midnight(truth_at, series_of, west, hours_ahead):
    hours = pd.date_range("2001-07-01", periods=5 * 24, freq="h")
    local_day = (hours + pd.Timedelta(hours=hours_ahead)).day
    wind = series_of("wind", hours, local_day % 10, "m/s", truth=truth_at(west, 30))
    np.testing.assert_allclose(first_cell(wind, [20010702, 20010703, 20010704]), [2, 3, 4])


def test_a_few_hours_make_no_day(series_of):
    hours = pd.date_range("2001-07-01", periods=2 * 24 + 3, freq="h")
    assert list(series_of("wind", hours, 3, "m/s").dates) == [20010701, 20010702]


@pytest.mark.parametrize(("variable", "expected"), [("rh_min", 30), ("rh_max", 76)])
def test_a_days_extreme_is_that_of_its_hours(truth, opened, variable, expected):
    hours = pd.date_range("2001-07-01", periods=72, freq="h")
    rh = (30.0 + 2 * hours.hour.to_numpy()[:, None, None] + 0 * truth.ea[0], "%")
    series = opened(truth.temperatures(), truth.dataset(hours, rh_min=rh, rh_max=rh)).series
    np.testing.assert_allclose(first_cell(series[variable]), expected)


@pytest.mark.parametrize(("name", "mm_a_day"), [("precip", 0.8), ("tp", 2.4)])
def test_an_amount_is_of_three_hours_except_in_era5(series_of, name, mm_a_day):
    hours = pd.date_range("2001-07-01", periods=24, freq="3h")
    rain = series_of("rain", hours, 0.1, "mm", name=name)
    np.testing.assert_allclose(first_cell(rain), mm_a_day, rtol=1e-5)


@pytest.mark.parametrize(
    ("variable", "stored", "unit", "expected"),
    [
        ("rain", 58, "mm", 2),
        ("rain", 0.002, "m", 2 / 29),
        ("rain", 2.9, "in/month", 2.54),
        ("rain", 58, "kg m-2 month-1", 2),
        ("rain", 1e-5, "kg m-2 s-1", 0.864),
        ("rs", 145, "kWh/m2", 18),
        ("wind", 10, "knots", 5.1444),
    ],
)
def test_units_in_a_february_of_29_days(series_of, variable, stored, unit, expected):
    months = pd.date_range("2004", periods=12, freq="MS")
    series = series_of(variable, months, stored, unit)
    assert first_cell(series)[1] == pytest.approx(expected, rel=1e-4)


def test_geopotential_is_a_height(truth, opened):
    ground = xr.DataArray(np.full((4, 5), 19_613.3), {"lat": truth.lat, "lon": truth.lon})
    grids = opened(truth.temperatures(), ground.rename("z").assign_attrs(units="m**2 s**-2"))
    assert first_cell(grids.series["elevation"]) == pytest.approx(2000)


@pytest.mark.parametrize(
    ("variable", "usual", "unit"), [("rh", 50, "%"), ("wind", 3, "m/s"), ("rs", 18, "MJ/m2/day")]
)
def test_what_is_impossible_at_a_station_is_missing_in_a_grid(series_of, variable, usual, unit):
    highest = STATION_COLUMNS[variable].limits[1]
    values = [highest, highest + 1, -1, *[usual] * 21]
    series = series_of(variable, pd.date_range("2001", periods=24, freq="MS"), values, unit)
    np.testing.assert_allclose(first_cell(series)[:4], [highest, np.nan, np.nan, usual])


def test_a_packed_dry_day_is_dry(series_of):
    rain = series_of("rain", MONTHS, [-0.001, *[1] * 11], "mm/day")
    assert first_cell(rain)[0] == 0


@pytest.mark.parametrize(("variable", "unit"), [("rain", "m/s"), ("rain", "mm/s"), ("rh", "1")])
def test_tables_do_not_take_the_units_of_models(variable, unit):
    assert find_unit(unit, GRID_VARIABLES[variable].units)
    assert not find_unit(unit, STATION_COLUMNS[variable].units)


def test_options_take_the_names_that_tables_have(truth, opened, weather_in):
    dataset = truth.temperatures().merge(truth.dataset(MONTHS, brisa=(truth.u2 * 3.6, {})))
    options = {"column": {"viento": "brisa"}, "unit": {"viento": "km/h"}, "wind_height": 2}
    np.testing.assert_allclose(weather_in(opened(dataset, **options))["u2"], truth.u2, rtol=1e-3)


@pytest.mark.parametrize("is_absent", [False, True])
@pytest.mark.parametrize(
    ("variable", "unit", "gap", "expected"),
    [("rain", "mm/day", 1, np.nan), ("wind", "m/s", 4, 2), ("wind", "m/s", 5, np.nan)],
)
def test_a_month_of_days_must_be_whole(series_of, variable, unit, gap, expected, is_absent):
    days = pd.Series(2.0, pd.date_range("2001-06-01", "2001-07-31"))
    days.iloc[45 : 45 + gap] = np.nan
    days = days.dropna() if is_absent else days
    series = series_of(variable, days.index, days.to_numpy(), unit)
    np.testing.assert_allclose(first_cell(series, [20010600, 20010700], "monthly"), [2, expected])


def test_a_normal_needs_half_of_the_years(series_of):
    values = np.repeat([1.0, 2, 3, 4, 5, 6], 12).reshape(6, 12)
    values[:3, 1] = values[:4, 2] = np.nan
    wind = series_of("wind", pd.date_range("2001", periods=72, freq="MS"), values, "m/s")
    np.testing.assert_allclose(first_cell(wind, dates.NORMALS[:3], "normal"), [3.5, 5, np.nan])


@pytest.mark.parametrize(("calendar", "days"), [("noleap", 28), ("360_day", 30), ("standard", 29)])
def test_a_february_is_whole_by_its_own_calendar(truth, opened, calendar, days):
    times = xr.date_range("2004-02-01", periods=days, calendar=calendar, use_cftime=True)
    rain = truth.dataset(times, rain=(1 + 0 * truth.rain, "mm/day"))
    series = opened(truth.temperatures(times), rain).series["rain"]
    assert first_cell(series, [20040200], "monthly") == 1


def test_months_are_counted_from_their_origin(truth, opened):
    axis = ("time", np.arange(12) + 10.5, {"units": "months since 1960-03-01"})
    assert opened(truth.temperatures().assign_coords(time=axis)).dates[0] == 19610100


def test_a_packed_raster_lies_and_reads_as_written(truth, opened, weather_in, tmp_path):
    for name in ("tmax", "tmin"):
        truth.raster(tmp_path / f"{name}.tif", getattr(truth, name), scale=0.5, offset=3)
    grids = opened(tmp_path)
    np.testing.assert_allclose(weather_in(grids)["tmax"], truth.tmax, atol=1e-4)
    assert grids.lattice.bounds == pytest.approx((-105.75, 38.25, -103.75, 39.75))


def test_values_between_centres_are_bilinear():
    sample = Sampler(Block(range(2), range(2)), rows=np.array([0.25]), columns=np.array([0.5]))
    assert sample(np.array([[0.0, 8], [16, 40]])) == 0.75 * 4 + 0.25 * 28


@pytest.mark.parametrize(("height", "factor"), [(2, 1), (10, 0.748), (50, 0.599), (100, 0.552)])
def test_wind_is_brought_down_from_its_stated_height(truth, opened, weather_in, height, factor):
    about = {"units": "m/s", "long_name": f"Wind speed at {height} m"}
    grids = opened(truth.temperatures(), truth.dataset(MONTHS, wind=(4 + 0 * truth.u2, about)))
    np.testing.assert_allclose(weather_in(grids)["u2"], 4 * factor, rtol=2e-3)
