"""Rain as a mapped quantity, with the deficit and the aridity index."""

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.physics.calendar import DAYS_IN_MONTH

BOX = (73, 31, 74, 32)
RAIN = np.array([10, 20, 30, 20, 10, 60, 300, 200, 80, 10, 0, 10.0])


@pytest.fixture
def station(given_et0):
    return given_et0((73.5, 31.5, 4), elevation=190).assign(rain=RAIN)


def draw(stations, **options):
    return etmap.make_maps(stations, BOX, **{"resolution": 0.25, **options})


def test_rain_deficit_and_aridity(station):
    result = draw(station, interpolator="idw", season="kharif=6-9")
    maps = {name: float(values[0, 0]) for name, values in result.arrays.items()}
    effective = np.where(RAIN <= 250, RAIN * (125 - 0.2 * RAIN) / 125, 125 + 0.1 * RAIN)
    deficit = np.maximum(4 * DAYS_IN_MONTH - effective, 0).sum()
    wanted = {"rain_07": 300, "rain_annual": 750, "rain_kharif": 640, "deficit_annual": deficit}
    assert {name: maps[name] for name in wanted} == pytest.approx(wanted, abs=0.1)
    assert maps["aridity"] == pytest.approx(750 / 1460, abs=0.001)
    assert result.zones.loc[0, ["rain_annual_mm", "rain_07_mm"]].tolist() == [750, 300]


def test_a_gauge_counts_and_rain_is_never_negative(station):
    gauge = station.assign(station="gauge", lon=73.875, lat=31.875, rain=0.5 * RAIN).drop(
        columns="et0"
    )
    with_gauge, without = draw([station, gauge]), draw(station)
    np.testing.assert_array_equal(with_gauge.annual, without.annual)
    assert with_gauge.arrays["rain_annual"][0, 3] == pytest.approx(375, rel=0.03)
    assert min(x.min() for name, x in with_gauge.arrays.items() if "rain" in name) >= 0


def test_gauges_alone_need_the_world_for_et0(station):
    gauge = station.drop(columns="et0")
    with pytest.raises(etmap.InputError, match="the word world"):
        draw(gauge)
    table = etmap.interpolate_at([gauge, "world"], "31.5,73.5,190")
    assert table["rain"].to_numpy() == pytest.approx(RAIN, abs=0.01)
    assert set(table["method"]) == {"world"}


def test_a_month_of_rain_needs_every_day():
    days = pd.date_range("2001-01-01", "2002-12-31")
    table = pd.DataFrame({"date": days, "et0": 4 + np.sin(days.day), "rain": days.day % 3 * 1.0})
    table.loc[days == "2002-07-14", "rain"] = np.nan
    table.loc[days == "2002-07-15", "rain"] = 90.0
    result = draw(table, lat=31.5, lon=73.5, interpolator="idw")
    assert result.arrays["rain_07"] == pytest.approx(31, abs=0.05)  # 2001's alone


def test_rain_that_cannot_be_mapped_does_not_cost_the_map_of_et0(station):
    rain = station["rain"].where(station["month"] < 5)
    result = draw(station.assign(rain=rain), blank_rain="missing")
    assert "rain_annual" not in result.arrays
    assert "no-rain-map" in {finding.code for finding in result.findings}


@pytest.mark.parametrize("other", [{"year": 2001}, {"year": np.nan}])
def test_a_leap_year_keeps_its_february_whatever_other_gauges_hold(given_et0, other):
    gauges = given_et0((-104, 38, 3.0), (-100, 42, 3.0)).assign(rain=52.0)
    first, second = (gauges[gauges["station"] == name] for name in ("S0", "S1"))
    sources = [first.assign(year=2000), second.assign(**other).dropna(axis="columns")]
    table = etmap.interpolate_at(sources, "38,-104", interpolator="idw", no_screening=True)
    assert table["rain"].to_numpy() == pytest.approx(52, abs=0.01)
