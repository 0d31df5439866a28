import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

import etmap

YEARS = {"period": "2061-2062", "baseline": "2001-2002", "method": "hargreaves"}
STATION = pd.DataFrame(
    {"station": "A", "lat": 30.0, "lon": 71.0, "elevation": 100, "month": range(1, 13)}
)
STATION = STATION.assign(tmax=30.0, tmin=16.0, rain=40.0)
PLAN = pd.DataFrame({"crop": ["maize"], "planting": "1 May", "days": 120, "share": 100})
AT = (30.0, 71.0, 100)


def model(warming=4.0, wetter=0.5):
    """Far too cold and wet, so that only its change can be of use."""
    time = pd.date_range("2001", "2002-12", freq="MS").append(
        pd.date_range("2061", "2062-12", freq="MS")
    )
    later = xr.DataArray(time.year > 2050, {"time": time})
    cells = xr.DataArray(np.ones((3, 3)), {"lat": [29.0, 30, 31], "lon": [70.0, 71, 72]})
    tmax = (22 + warming * later) * cells
    rain = 4 * xr.where(later, wetter, 1) * cells
    arrays = {"tasmax": (tmax, "degC"), "tasmin": (tmax - 10, "degC"), "pr": (rain, "mm/day")}
    return xr.Dataset({name: x.assign_attrs(units=unit) for name, (x, unit) in arrays.items()})


def at(*sources, **options):
    return etmap.interpolate_at(
        list(sources), options.pop("at", AT), **{"method": "hargreaves"} | options
    )


def test_the_stations_climate_changes_as_the_model_does():
    today, scenario = at(STATION), at(STATION, model(), **YEARS)
    then, now = (at(model(), period=YEARS[key])["et0"] for key in ("period", "baseline"))
    assert (then / now).min() > 1.1
    assert scenario["et0"].tolist() == pytest.approx((today["et0"] * then / now).tolist(), rel=1e-3)
    assert scenario["rain"].tolist() == pytest.approx([20] * 12, rel=1e-3)


def test_maps_basins_and_crops_get_the_same_scenario(tmp_path):
    sources = [STATION, model()]
    place = at(*sources, at=(30.25, 71.25), **YEARS)["et0"].tolist()
    maps = etmap.make_maps(sources, "71,30,71.5,30.5", tmp_path, resolution=0.5, **YEARS)
    assert maps.monthly[:, 0, 0].tolist() == pytest.approx(place, rel=0.005)
    assert maps.arrays["rain_change"][0, 0] < -100
    basin = at(*sources, at=shapely.box(71.2, 30.2, 71.3, 30.3), **YEARS)["et0"].tolist()
    assert basin == pytest.approx(place, rel=0.005)
    for where in ({}, {"at": AT}):
        climate = etmap.estimate_irrigation(sources, PLAN, **where, **YEARS).climate
        expected = at(*sources, **YEARS)["et0"].tolist()
        assert climate["et0_mm_day"].tolist() == pytest.approx(expected, rel=1e-3)
        assert climate["tmax"].tolist() == pytest.approx([34] * 12, abs=0.05)
        assert climate["rain_mm"].tolist() == pytest.approx([20] * 12, rel=1e-3)


@pytest.mark.parametrize("kept", ["on an axis", "in files"])
def test_each_member_is_given_with_the_spread(kept, tmp_path):
    runs = {"mild": model(1, 1), "hot": model(5, 0.5)}
    grids = [xr.concat(runs.values(), pd.Index(list(runs), name="realization", dtype=object))]
    if kept == "in files":
        grids = [tmp_path / f"{name}.nc" for name in runs]
        for path, run in zip(grids, runs.values(), strict=True):
            run.to_netcdf(path)
    table = at(STATION, *grids, output=tmp_path / "out" / "series.nc", **YEARS)
    assert {"et0_member_hot", "rain_spread"} <= set(xr.load_dataset(tmp_path / "out" / "series.nc"))
    alone = at(STATION, runs["hot"], **YEARS)["et0"]
    assert table["et0_member_hot"].tolist() == pytest.approx(alone.tolist())
    assert np.allclose(table["et0"], (table["et0_member_hot"] + table["et0_member_mild"]) / 2)
    assert np.allclose(table["rain_spread"], 20, rtol=1e-3)
    members = etmap.estimate_irrigation([STATION, *grids], PLAN, **YEARS).members
    need = members.set_index("member")["annual_net_mm"]
    assert need["hot"] > need["mild"] + 50


@pytest.mark.parametrize("name", ["oudin.csv", "oudin.nc"])
def test_a_series_of_potential_et_is_not_read_back_as_et0(name, tmp_path):
    at(model(), method="oudin", each_year=True, period="2001", output=tmp_path / name)
    with pytest.raises(etmap.InputError):
        etmap.estimate_et0(tmp_path / name)


def test_a_dry_year_is_that_of_the_stations_years_as_changed():
    years = pd.concat([STATION.assign(year=year, rain=year - 1970.0) for year in range(1995, 2007)])
    options = {"at": AT, "dry_year": True} | YEARS | {"baseline": "1995-2006"}
    today = etmap.estimate_irrigation(years, PLAN, at=AT, dry_year=True, method="hargreaves")
    changed = etmap.estimate_irrigation([years, model()], PLAN, **options)
    assert changed.climate["rain_mm"].sum() == pytest.approx(today.climate["rain_mm"].sum() / 2)


def test_stations_do_not_cancel_a_scenario_in_silence():
    with pytest.raises(etmap.SettingsError, match="--baseline"):
        at(STATION, model(), period=YEARS["period"])
    with pytest.raises(etmap.SettingsError, match="2020-2020"):
        at(STATION.assign(year=2020), model(), **YEARS)
    with pytest.raises(etmap.InputError, match="same model's grids for both times"):
        at(STATION, model(), **YEARS | {"baseline": "1961-1990"})
