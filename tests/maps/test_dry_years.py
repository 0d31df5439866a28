"""Dry years, trends and changes, where inputs are estimated and where years are missing."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import etmap
from etmap.estimate.world import world_weather

BOX, PLACE = "-104,38,-103,39", {"lat": 38.5, "lon": -103.5, "elevation": 1300.0}
UNITS = {"tmax": "degC", "tmin": "degC", "ea": "kPa", "u2": "m/s", "rs": "MJ/m2/day"}
MONTHS = pd.date_range("2001", "2012-12", freq="MS")


def series(*names, rise=0.0):
    """Twelve years that differ only by a steady `rise` in temperature, and by a trace of noise."""
    usual, noise = world_weather(**PLACE), np.random.default_rng(0)
    table = pd.DataFrame({name: getattr(usual, name)[MONTHS.month - 1, 0] for name in names})
    table *= noise.normal(1, 1e-4, table.shape)
    table[["tmax", "tmin"]] += rise * (MONTHS.year.to_numpy()[:, None] - 2001)
    return table


def as_station(table):
    return table.assign(station="A", year=MONTHS.year, month=MONTHS.month, **PLACE)


def as_grid(table):
    cells = {"time": MONTHS, "lat": [38.0, 38.5, 39.0], "lon": [-104.0, -103.5, -103.0]}
    fields = {
        name: (list(cells), np.tile(x.to_numpy()[:, None, None], (3, 3)), {"units": UNITS[name]})
        for name, x in table.items()
    }
    return xr.Dataset(fields, cells)


def study(source, **options):
    return etmap.make_maps(source, BOX, resolution=0.5, no_screening=True, **options)


@pytest.mark.parametrize("form", [as_station, as_grid])
@pytest.mark.parametrize(
    ("measured", "share"), [((), 1), (("ea", "rs"), 0.55), (("ea", "u2", "rs"), 0)]
)
def test_the_dry_year_has_the_variation_that_temperatures_cannot_see(form, measured, share):
    result = study(form(series("tmax", "tmin", *measured)), variability=True)
    zone = result.zones.iloc[0]
    mean, july = zone["annual_mm"], zone["mean_07_mm_day"]
    excess = 0.8416 * 365 * 0.07 * np.sqrt(share * mean / 365)
    assert zone["annual_p80_mm"] - mean == pytest.approx(excess, abs=2.5)
    assert np.nanmean(result.arrays["et0_annual_p80"] - result.annual) == pytest.approx(
        excess, abs=2.5
    )
    assert zone["p80_07_mm_day"] - july == pytest.approx(
        0.8416 * 0.14 * np.sqrt(share * july), abs=0.01
    )
    (trend,) = (layer for layer in result.layers if layer.name == "et0_trend")
    assert ("that temperature explains" in trend.label) == bool(share)


def test_a_grid_that_lacks_its_inputs_in_most_years_has_a_stations_dry_year():
    years = series("tmax", "tmin", "ea", "u2", "rs")
    years.loc[48:, ["ea", "u2", "rs"]] = np.nan
    zones = [study(form(years), variability=True).zones.iloc[0] for form in (as_station, as_grid)]
    station, grid = (zone["annual_p80_mm"] - zone["annual_mm"] for zone in zones)
    assert grid == pytest.approx(station, abs=2.5)
    assert grid > 25


@pytest.mark.parametrize("where", [{}, {"at": "38.5,-103.5,1300"}])
def test_crops_get_that_variation_too(where):
    plan = pd.DataFrame({"crop": ["maize"], "planting": ["1 May"], "share": [100]})
    station = as_station(series("tmax", "tmin")).assign(rain=0.0)
    mean, dry = (
        etmap.estimate_irrigation(station, plan, dry_year=x, no_screening=True, **where).scheme
        for x in (False, True)
    )
    assert 1.02 < dry["net_mm"].max() / mean["net_mm"].max() < 1.07


def test_a_cell_that_lacks_a_month_is_studied_over_its_other_years():
    whole = as_grid(series(*UNITS, rise=0.1))
    with_gap = whole.where(whole["time"] != np.datetime64("2005-06-01"))
    options = {"variability": True, "baseline": "2001-2006", "period": "2001-2012"}
    found, expected = (
        study(with_gap, **options),
        study(whole.drop_sel(time="2005-06-01"), **options),
    )
    for name in ("et0_annual_p80", "et0_trend", "et0_change"):
        assert np.isfinite(expected.arrays[name]).any()
        np.testing.assert_allclose(found.arrays[name], expected.arrays[name], atol=0.07)


def test_grids_guide_stations_in_the_stations_own_years():
    table = series(*UNITS, rise=0.4)
    sources = [as_station(table).query("year <= 2003"), as_grid(table)]
    unasked, asked = (
        etmap.interpolate_at(sources, "39,-103,1300", period=period, no_screening=True)["et0"]
        for period in (None, "2001-2003")
    )
    np.testing.assert_allclose(unasked, asked, rtol=1e-6)
