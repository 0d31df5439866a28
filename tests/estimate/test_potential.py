"""The formulas of potential evapotranspiration, and that they never pass for ET0."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import etmap
from etmap.errors import EtmapError
from etmap.maps.timeline import MEAN_YEAR
from etmap.maps.world import WorldEt0
from etmap.settings.estimating import MethodSettings
from etmap.spatial.places import Places

SITE = {"lat": 40.0, "lon": -3.5, "elevation": 600.0}
DAYS = pd.DataFrame(
    {
        "date": ["2021-01-15", "2021-04-15", "2021-07-15"],
        "tmax": [4, 18, 33],
        "tmin": [-3, 6, 17],
        "rs": [6, 18, 26],
        "rh_max": [95, 90, 80],
        "rh_min": [60, 45, 30],
    }
).assign(**SITE)
TMEAN = np.array([-1, 2, 6, 12, 17, 22, 25, 24, 19, 13, 6, 1.0])
YEAR = pd.DataFrame({"month": range(1, 13), "tmax": TMEAN + 5, "tmin": TMEAN - 5}).assign(**SITE)
# What pyet 1.5.0 gives for DAYS.
PYET = {
    "priestley-taylor": [0.4728, 3.036, 5.7925],
    "makkink": [0.6589, 2.8184, 5.1928],
    "oudin": [0.3303, 2.3838, 5.0123],
}
# What xclim 1.0.1 gives for YEAR, as pyet has no Thornthwaite.
XCLIM = [0.0, 0.111, 0.568, 1.644, 2.886, 4.29, 5.032, 4.447, 2.926, 1.548, 0.476, 0.038]


@pytest.mark.parametrize("method", PYET)
def test_formulas_agree_with_pyet_and_are_labelled(method):
    table = etmap.estimate_et0(DAYS, method=method)
    assert "not-grass-reference" in {finding.code for finding in table.attrs["findings"]}
    assert table["et0"].tolist() == pytest.approx(PYET[method], abs=0.002)
    assert set(table["method"]) == {method}
    assert set(table["flags"]) == {"not-grass-reference"}


def test_thornthwaite_agrees_with_xclim():
    table = etmap.estimate_et0(YEAR, method="thornthwaite")
    # xclim has another formula for the sun's declination, so its autumn days are longer.
    assert table["et0"].tolist() == pytest.approx(XCLIM, rel=0.015, abs=0.002)


def test_warming_goes_through_the_formula_itself():
    warmer = YEAR.assign(tmax=YEAR["tmax"] + 3, tmin=YEAR["tmin"] + 3)
    found = etmap.estimate_et0(YEAR, method="thornthwaite", warming=3)
    expected = etmap.estimate_et0(warmer, method="thornthwaite")
    assert found["et0"].tolist() == pytest.approx(expected["et0"].tolist())


def test_a_table_of_a_formula_is_not_read_back_as_et0(tmp_path):
    etmap.estimate_et0(YEAR, method="oudin", output=tmp_path / "oudin.csv")
    with pytest.raises(EtmapError, match="not grass-reference"):
        etmap.estimate_et0(tmp_path / "oudin.csv")


@pytest.mark.parametrize(
    ("method", "given"),
    [
        ("thornthwaite", ["tmax", "tmin"]),
        ("makkink", ["tmax", "tmin", "rs"]),
        ("auto", ["tmean"]),
        ("auto", ["tmean", "tmax"]),
    ],
)
def test_a_cell_gets_what_a_station_with_its_series_gets(method, given):
    time = pd.date_range("2020-01-01", periods=24, freq="MS")
    tmean = np.tile(TMEAN, 2) + 3 + np.random.default_rng(0).normal(size=24)
    series = {"tmax": tmean + 5, "tmin": tmean - 5, "tmean": tmean, "rs": 6 + 0.6 * tmean}
    units = dict.fromkeys(series, "degC") | {"rs": "MJ m-2 day-1"}
    cells = np.ones((3, 3))
    grids = xr.Dataset(
        {
            name: (
                ("time", "lat", "lon"),
                series[name][:, None, None] * cells,
                {"units": units[name]},
            )
            for name in given
        },
        coords={"time": time, "lat": [39.9, 40, 40.1], "lon": [-3.6, -3.5, -3.4]},
    ).assign(orog=(("lat", "lon"), 600 * cells, {"units": "m"}))
    station = pd.DataFrame({"year": time.year, "month": time.month, **SITE})
    station = station.assign(**{name: series[name] for name in given})
    expected = etmap.estimate_et0(station, method=method)
    found = etmap.interpolate_at(grids, at="40,-3.5,600", method=method, each_year=True)
    assert found["et0"].tolist() == pytest.approx(expected["et0"].tolist(), rel=0.005, abs=0.002)
    if method == "auto":
        assert found["et0_high"].tolist() == pytest.approx(expected["et0_high"].tolist(), rel=0.01)


def test_far_from_stations_a_formula_fades_into_itself_and_not_into_et0():
    places = Places.at(lon=np.array([10.0]), lat=np.array([25.0]), elevation=np.array([700.0]))
    et0, oudin, thornthwaite = (
        WorldEt0(MethodSettings(method=method)).values(places, MEAN_YEAR)[0, 0]
        for method in ("auto", "oudin", "thornthwaite")
    )
    assert 0 < thornthwaite < oudin < 0.8 * et0  # both are far too low in a desert's winter


def test_crop_water_refuses_a_formula():
    plan = pd.DataFrame({"crop": ["wheat"], "planting": ["15 Nov"], "share": [100]})
    with pytest.raises(EtmapError, match="crop coefficients are for grass-reference ET0"):
        etmap.estimate_irrigation(YEAR, crops=plan, method="oudin")
