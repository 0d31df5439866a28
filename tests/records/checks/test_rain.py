import numpy as np
import pandas as pd
import pytest

from etmap.climate.world import world_climate
from etmap.physics.calendar import DAYS_IN_MONTH


@pytest.fixture(scope="module")
def rainy(network):
    """Normals with the place's rain, in mm a month."""

    def make(count=1, **place):
        table = network(count, **place or {"lon": 2.0, "lat": 47.0, "elevation": 150})
        sites = table[["lon", "lat", "elevation"]][::12]
        return table.assign(rain=(world_climate(**sites).rain.T * DAYS_IN_MONTH).ravel().round(1))

    return make


@pytest.mark.parametrize(("factor", "unit"), [(1 / 25.4, "in/month"), (10, "0.1 mm")])
def test_rain_in_another_unit_is_set_aside_and_stops_nothing(load, rainy, said, factor, unit):
    table = rainy().eval(f"rain = rain * {factor}")
    stations = load(table, strict=True)
    assert "rain" not in stations.records
    assert f"rain={unit}" in said(stations, "unit")
    declared = load(table, unit={"rain": unit}).values("rain")
    assert declared == pytest.approx(load(rainy()).values("rain"))


def test_a_gauge_of_zeros_in_a_wet_place(load, rainy, lost):
    table = rainy(3)
    dry = table["station"] == "S01"
    assert (lost(table.assign(rain=table["rain"].mask(dry, 0)), "rain", strict=True) == dry).all()


def test_a_dry_season_and_a_desert_are_real(load, rainy):
    sahel, sahara = (
        rainy(lon=2.0, lat=13.5, elevation=220),
        rainy(lon=30.0, lat=24.0, elevation=200),
    )
    assert not load(sahel.assign(rain=sahel["rain"].where(sahel["rain"] > 15, 0))).findings
    assert not load(sahara.assign(rain=0)).findings


def test_no_rain_anywhere_is_an_assumption(load, rainy, said):
    stations = load(rainy(3).assign(rain=0))
    assert (stations.values("rain") == 0).all()
    assert "used as given" in said(stations, "no-rain")


def test_a_dry_fortnight_is_weather(load, daily):
    assert not load(daily(lon=5.2, lat=52.1, elevation=2).head(14).assign(rain=0)).findings


def test_rain_that_is_given_twice_stops_nothing(load, rainy, said):
    table = rainy()
    stations = load(pd.concat([table, table.eval("rain = rain + 9")]), strict=True)
    assert stations.records["tmax"].notna().all()
    assert "rain" in said(stations, "conflicting-duplicate")


def years_of_rain(step, wet_days, seed=0):
    """Twelve years in the Thar desert, with so many wet days a year."""
    dates, rng = pd.date_range("2001", "2012-12-31"), np.random.default_rng(seed)
    is_wet = rng.random(len(dates)) < wet_days / 365
    days = pd.DataFrame({"rain": is_wet * rng.exponential(7, len(dates)).round(1)}, dates)
    table = days.resample(step).mean().rename_axis("date").reset_index()
    table = table.rename(columns={"rain": "rain (mm/day)"})
    return table.assign(station="S", lat=28.0, lon=71.0, elevation=100, tmax=35.0, tmin=20.0)


@pytest.mark.parametrize("step", ["D", "MS"])
def test_years_typed_as_zero_in_a_dry_climate(load, step):
    table = years_of_rain(step, wet_days=25)
    assert not np.isnan(load(table).values("rain")).any()
    typed = table["date"].dt.year.isin([2004, 2009, 2010])
    table.loc[typed, "rain (mm/day)"] = 0
    lost = np.isnan(load(table).values("rain"))
    assert lost[typed].all()
    assert table.loc[lost, "rain (mm/day)"].sum() == 0
    assert lost[~typed].mean() < 0.05


@pytest.mark.parametrize("step", ["D", "MS"])
def test_a_year_without_rain_is_true_where_rain_is_rare(load, step):
    table = years_of_rain(step, wet_days=2)
    table.loc[table["date"].dt.year == 2004, "rain (mm/day)"] = 0
    assert not np.isnan(load(table).values("rain")).any()
