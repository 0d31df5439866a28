"""What is set aside depends on a place's own record alone, whatever its form."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from etmap.climate.grids import screening as grid_screening
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.read import open_grids
from etmap.climate.world import world_climate
from etmap.settings.reading import ReadOptions
from etmap.weather import screening
from etmap.weather.survey import RunFinder
from etmap.workflow.stations import load_stations

LON, LAT = np.array([-5.0, -4.5, -4.0]), np.array([39.0, 39.5])
UNITS = {"tmax": "degC", "tmin": "degC", "ea": "kPa", "u2": "m/s", "rs": "MJ/m2/day"}
UNITS |= {"rain": "mm/day"}
DAYS = pd.date_range("2019-03-10", "2022-12-31")
MONTHS = pd.date_range("2001", periods=144, freq="MS")


def true_weather(times, rng):
    """By time and cell."""
    lon, lat = np.meshgrid(LON, LAT)
    climate = world_climate(lon=lon, lat=lat, elevation=np.nan)
    weather = {name: getattr(climate, name)[times.month - 1] for name in UNITS}
    shape = weather["tmax"].shape
    warmth = rng.normal(0, 2, shape)
    weather["tmax"] += warmth
    weather["tmin"] += warmth
    weather["ea"] *= np.exp(0.06 * warmth)
    for name in ("ea", "u2", "rs", "rain"):
        weather[name] *= rng.uniform(0.85, 1.15, shape)
    return {name: values.round(2).astype("f4") for name, values in weather.items()}


def spoil(weather, rng):
    """Give each cell some faults of random kinds, times and lengths."""
    count = len(weather["tmax"])
    for cell in np.arange(6).repeat(4):
        name = rng.choice(list(UNITS))
        start = rng.integers(count)
        part = weather[name][start : start + rng.choice([1, 8, count // 25, count // 4]), cell]
        kind = rng.choice(["stuck", "zero", "gaps", "level"])
        if kind == "stuck":
            part[:] = part[0]
        elif kind == "zero":
            part[:] = 0
        elif kind == "gaps":
            part[::3] = np.nan
        elif name in ("tmax", "tmin"):
            part[:] = np.minimum(part + 17, 56) if name == "tmax" else part - 20
        else:
            part *= 0.3
    return weather


def as_grids(weather, times):
    variables = {
        name: (("time", "lat", "lon"), values.reshape(-1, 2, 3), {"units": UNITS[name]})
        for name, values in weather.items()
    }
    dataset = xr.Dataset(variables, {"time": times, "lat": LAT, "lon": LON})
    return open_grids([dataset], ReadOptions())


def from_grids(grids, rows=slice(None), block=None):
    block = block or grids.lattice.whole
    dates = grids.dates[rows]
    weather = grids.weather(dates, block, np.zeros(block.shape))
    return weather | {"rain": grids.measured("rain", dates, block)}


def from_stations(weather, times, cells=range(6)):
    tables = [
        pd.DataFrame({f"{name} ({UNITS[name]})": weather[name][:, cell] for name in UNITS}).assign(
            date=times, station=f"S{cell}", lat=LAT[cell // 3], lon=LON[cell % 3]
        )
        for cell in cells
    ]
    stations = load_stations(pd.concat(tables), ReadOptions())
    records = stations.records
    if times is MONTHS:
        records = records.assign(date=pd.to_datetime(records[["year", "month"]].assign(day=1)))
    return {
        name: records.pivot(index="date", columns="station", values=name).reindex(times).to_numpy()
        for name in UNITS
    }


@pytest.mark.parametrize("times", [DAYS, MONTHS], ids=["days", "months"])
@pytest.mark.parametrize("seed", range(6))
def test_a_cell_and_a_station_lose_the_same_values(times, seed):
    rng = np.random.default_rng(seed)
    weather = spoil(true_weather(times, rng), rng)
    cells, stations = from_grids(as_grids(weather, times)), from_stations(weather, times)
    for name in UNITS:
        np.testing.assert_allclose(cells[name].reshape(-1, 6), stations[name], 1e-5, err_msg=name)
    assert sum(np.isnan(cells[n]).sum() > np.isnan(weather[n]).sum() for n in UNITS) >= 3


@pytest.mark.parametrize("seed", range(3))
def test_the_period_the_region_and_the_batches_change_nothing(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    weather = spoil(true_weather(DAYS, rng), rng)
    grids = as_grids(weather, DAYS)
    whole = from_grids(grids)
    rows, corner = slice(400, 900), Block(range(1, 2), range(1, 3))
    remembered, alone = from_grids(grids, rows, corner), from_stations(weather, DAYS, [4])
    monkeypatch.setattr(screening, "VALUES_AT_ONCE", 1)
    monkeypatch.setattr(grid_screening, "MONTHS_AT_ONCE", 1)
    afresh, in_strips = from_grids(replace(grids), rows, corner), from_grids(replace(grids))
    for name in UNITS:
        np.testing.assert_array_equal(remembered[name], whole[name][rows, 1:, 1:])
        np.testing.assert_array_equal(afresh[name], whole[name][rows, 1:, 1:])
        np.testing.assert_array_equal(in_strips[name], whole[name])
        np.testing.assert_allclose(alone[name][:, 0], whole[name][:, 1, 1], 1e-5)


@pytest.mark.parametrize("humidity_rises", [True, False])
def test_a_climate_that_warms_by_ten_degrees_is_kept(humidity_rises):
    weather = true_weather(MONTHS, np.random.default_rng(0))
    warming = np.where(MONTHS.year > 2006, 10, 0)[:, None]
    weather["tmax"] += warming
    weather["tmin"] += warming
    if humidity_rises:
        weather["ea"] *= np.exp(0.065 * warming)
    assert not any(np.isnan(own).any() for own in from_grids(as_grids(weather, MONTHS)).values())


def test_a_grids_faults_are_named_and_only_the_impossible_go_without_screening():
    weather = true_weather(DAYS, np.random.default_rng(0))
    dark, stalled = DAYS >= "2022-06-01", (DAYS >= "2020-01-28") & (DAYS <= "2020-02-04")
    weather["rs"][dark] = 0
    weather["u2"][stalled, 5] = 1.234
    grids = as_grids(weather, DAYS)
    radiation, wind = grids.screening_findings(lon=LON[[0, 2]], lat=LAT)
    assert "rs where it is impossible" in radiation.message
    assert "between 2022-06-01 and 2022-12-31, in 2 of the 2 cells" in radiation.message
    assert (wind.code, "in 1 of the 2 cells" in wind.message) == ("stuck-value", True)
    screened, as_given = from_grids(grids), from_grids(replace(grids, no_screening=True))
    assert (np.isnan(screened["u2"][:, 1, 2]) == stalled).all()
    assert not np.isnan(as_given["u2"]).any()
    for own in (screened, as_given):
        assert (np.isnan(own["rs"]) == dark[:, None, None]).all()


def test_a_variable_of_another_step_is_screened_on_its_own_step():
    rng = np.random.default_rng(0)
    months = pd.date_range("2019-03", "2022-12", freq="MS")
    days, wind = true_weather(DAYS, rng), true_weather(months, rng)["u2"]
    wind[3] = 0
    grids = as_grids({name: days[name] for name in ("tmax", "tmin", "rain")}, DAYS)
    monthly = as_grids(true_weather(months, rng) | {"u2": wind}, months)
    grids = replace(grids, series={**grids.series, "wind": monthly.series["wind"]})
    lost = np.isnan(from_grids(grids)["u2"][:, 0, 0])
    assert (lost == (DAYS.to_period("M") == "2019-06")).all()


@pytest.mark.parametrize("shortest", [1, 4, 7])
def test_runs_are_found_across_batches(shortest):
    holds = np.random.default_rng(shortest).random((200, 3)) < 0.8
    finder = RunFinder(shortest, 3)
    for part in np.split(holds, [1, 3, 50, 120]):
        finder.add(part, np.zeros(part.shape))
    expected = []
    for place in range(3):
        edges = np.flatnonzero(np.diff(holds[:, place], prepend=False, append=False))
        expected += [(place, a, b) for a, b in edges.reshape(-1, 2) if b - a >= shortest]
    assert list(zip(*finder.finish()[:3], strict=True)) == expected
