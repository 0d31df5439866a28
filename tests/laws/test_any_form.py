"""Law 2: a grid's cell and a station with the same series, gaps and faults get the same values.

Each fault has a cell to itself. A new fault joins with a line in `FAULTS`.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from . import made_up
from .running import assert_same, call, some

JULY = {"normals": 6, "months": 42, "days": 555}  # of 2004, as a position in the series


@dataclass(frozen=True)
class Fault:
    """From a day or month in July, some variables hold a value for so many days or months."""

    variables: tuple[str, ...] = ()
    value: float = np.nan
    days: int = 1
    months: int = 1


FAULTS = {
    "none": Fault(),
    "short-gap": Fault(("tmax", "tmin"), days=3),
    "long-gap": Fault(("tmax", "tmin"), days=70, months=3),
    "no-tmin": Fault(("tmin",), days=6),
    "tmin-above-tmax": Fault(("tmin",), 42.0),
    "impossible-heat": Fault(("tmax",), 75.0),
    "rain-gap": Fault(("rain",), days=5),
    "negative-rain": Fault(("rain",), -5.0),
    "humidity-gap": Fault(("ea",), days=40, months=2),
    "wind-gap": Fault(("u2",), days=40, months=2),
    "negative-wind": Fault(("u2",), -2.0),
    "impossible-sun": Fault(("rs",), 60.0),
}
# For each step of the data, the ways to ask for it.
VIEWS = [
    ("normals", "mean"),
    ("months", "mean"),
    ("months", "years"),
    ("days", "mean"),
    ("days", "years"),
    ("days", "days"),
]
OPTIONS = {"mean": {}, "years": {"each_year": True}, "days": {"period": "2004-07-01/2004-09-30"}}
TIME = {"mean": ["month"], "years": ["year", "month"], "days": ["date"]}
STATION = dict(zip(FAULTS, made_up.cells()["station"], strict=True))


def applies(fault, inputs):
    return set(FAULTS[fault].variables) <= set(made_up.INPUTS[inputs])


@cache
def faulty_grid(step, inputs):
    grid = made_up.weather(step, inputs)
    for cell, fault in enumerate(FAULTS.values()):
        row, column = divmod(cell, len(made_up.LON))
        times = slice(JULY[step], JULY[step] + (fault.days if step == "days" else fault.months))
        for name in set(fault.variables) & set(grid):
            grid[name].values[times, row, column] = fault.value
    return grid


@cache
def of_cells(step, inputs, view):
    return call("interpolate", [faulty_grid(step, inputs)], at=made_up.cells(), **OPTIONS[view])


@cache
def of_stations(step, inputs, view, only=None):
    """Plain IDW takes each station as it is, and fills no gap from its neighbours."""
    table = made_up.as_stations(faulty_grid(step, inputs))
    if only:
        table = table[table["station"] == only]
    return call("map", [table], interpolator="idw", **OPTIONS[view]).stations


def series_at(table, fault, view):
    return table[table["station"] == STATION[fault]].set_index(TIME[view])


def assert_same_series(cell, station):
    """A time that has no row has no value."""
    assert station.notna().any(axis=None)
    assert_same(*cell.align(station))


@pytest.mark.parametrize(("step", "view"), VIEWS)
@pytest.mark.parametrize(
    ("fault", "inputs"),
    [(x, inputs) for x in FAULTS for inputs in made_up.INPUTS if applies(x, inputs)],
)
def test_et0_and_its_interval(fault, inputs, step, view):
    # Normals that lack an input learn it from the full stations nearby, which a cell has none of.
    alone = step == "normals" and not applies(fault, "temperatures")
    stations = of_stations(step, inputs, view, STATION[fault] if alone else None)
    cell = series_at(of_cells(step, inputs, view), fault, view)
    station = series_at(stations, fault, view)
    assert_same_series(cell["et0"], station["et0"])
    assert_same_series(margins(cell), margins(station))


def margins(series):
    """How far the interval reaches on each side. ET0 from measured inputs has none."""
    reach = series[["et0_low", "et0_high"]].sub(series["et0"], axis=0)
    return reach.fillna(0)[series["et0"].notna()]


@pytest.mark.parametrize(("step", "view"), VIEWS)
@pytest.mark.parametrize("fault", some(["none", "rain-gap", "negative-rain"], "rain-gap"))
def test_rain(fault, step, view):
    """A lone station's rain is the rain at its place."""
    cell = [list(FAULTS).index(fault)]
    table = made_up.as_stations(faulty_grid(step, "temperatures"), cell)
    at = made_up.cells().iloc[cell]
    station = call("interpolate", [table], at=at, interpolator="idw", **OPTIONS[view])
    assert "rain" in station
    both = (
        series_at(x, fault, view)["rain"] for x in (of_cells(step, "temperatures", view), station)
    )
    assert_same_series(*both)
