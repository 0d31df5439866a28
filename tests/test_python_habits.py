"""NetCDF series as stations, and results that keep the labels of Datasets and DataFrames."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

import etmap
from etmap.physics import air, radiation, reference

DAYS = pd.date_range("2020-06-01", periods=10, name="date")
SITE = {"lat": 40.0, "lon": -104.0, "elevation": 1500}


def weather():
    rise = np.random.default_rng(0).uniform(0, 3, (5, len(DAYS)))
    means = {"tmax": 27, "tmin": 11, "tdew": 5, "u2": 1, "rs": 22}
    return pd.DataFrame({name: x + rise[at] for at, (name, x) in enumerate(means.items())}, DAYS)


def by_fao56(frame, lat=40.0):
    ra = radiation.extraterrestrial_radiation(lat=lat, day=frame.index.day_of_year)
    inputs = {name: frame[name] for name in ("tmax", "tmin", "u2", "rs")}
    ea = air.saturation_pressure(frame["tdew"])
    return reference.penman_monteith(**inputs, ea=ea, ra=ra, elevation=1500)


def cf_series():
    frame = weather()
    arrays = {
        "tasmax": (frame.tmax + 273.15, "K"),
        "tasmin": (frame.tmin + 273.15, "K"),
        "tdps": (frame.tdew, "degC"),
        "sfcWind": (frame.u2 / air.wind_at_2m(1, height=10), "m s-1"),
        "rsds": (frame.rs / 0.0864, "W m-2"),
        "pr": (frame.rs * 0 + 2 / 86_400, "kg m-2 s-1"),
    }
    arrays = {name: ("time", x.to_numpy(), {"units": unit}) for name, (x, unit) in arrays.items()}
    return xr.Dataset(arrays, {"time": DAYS.to_numpy()})


def two_stations():
    place = {"lat": [45.0, 40.0], "lon": [-109.0, -104.0], "alt": [1500.0, 1500.0]}
    stations = cf_series().expand_dims(station=["north", "east"])
    return stations.assign_coords({name: ("station", x) for name, x in place.items()})


def test_stations_come_back_on_their_coordinates():
    source = two_stations()
    result = etmap.estimate_et0(source)
    xr.testing.assert_identical(result.coords.to_dataset().drop_attrs(), source.coords.to_dataset())
    np.testing.assert_allclose(result.et0, [by_fao56(weather(), 45), by_fao56(weather())], 1e-4)


@pytest.mark.parametrize("ending", [".nc", ".zip"])
def test_a_file_of_series_is_stations(tmp_path, ending):
    two_stations().to_netcdf(tmp_path / "two.nc")
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.write(tmp_path / "two.nc", "two.nc")
    table = etmap.interpolate_at(tmp_path / f"two{ending}", at=(40, -104, 1500))
    np.testing.assert_allclose(table.et0, by_fao56(weather()), 1e-3)
    np.testing.assert_allclose(table.rain, 2, 1e-3)


def test_a_ragged_array():
    flat = two_stations().stack(obs=["station", "time"]).reset_index("obs")
    sites = two_stations().drop_dims("time")
    ragged = xr.merge([flat.drop_vars(["station", "lat", "lon", "alt"]), sites])
    ragged["row_size"] = ("station", [10, 10], {"sample_dimension": "obs"})
    np.testing.assert_allclose(etmap.estimate_et0(ragged).et0[10:], by_fao56(weather()), 1e-4)


def test_caravan_needs_a_position_and_has_no_incoming_radiation(tmp_path):
    frame = weather()
    wind = frame.u2 / air.wind_at_2m(1, height=10)
    columns = {
        "temperature_2m_max": frame.tmax,
        "temperature_2m_min": frame.tmin,
        "dewpoint_temperature_2m_mean": frame.tdew,
        "dewpoint_temperature_2m_max": frame.tdew + 3,
        "u_component_of_wind_10m_mean": -0.6 * wind,
        "v_component_of_wind_10m_mean": 0.8 * wind,
        "surface_net_solar_radiation_mean": frame.rs * 9,
        "potential_evaporation_sum_ERA5_LAND": frame.rs / 2,
        "total_precipitation_sum": frame.u2,
    }
    pd.DataFrame(columns).to_xarray().to_netcdf(path := tmp_path / "camels_01.nc")
    with pytest.raises(etmap.InputError, match="lat"):
        etmap.estimate_et0(path)
    table = etmap.estimate_et0(path, sites=pd.DataFrame([{"station": "camels_01", **SITE}]))
    expected = etmap.estimate_et0(frame.drop(columns="rs").assign(rain=frame.u2), **SITE)
    np.testing.assert_allclose(table.et0, expected.et0, 1e-6)


def test_a_year_of_360_days_keeps_its_calendar():
    time = xr.date_range("2021-02-25", periods=10, calendar="360_day")
    source = cf_series().drop_vars("rsds").assign_coords(time=time)
    et0 = etmap.estimate_et0(source, method="hargreaves", no_screening=True, **SITE).et0
    assert et0.indexes["time"].equals(time)
    assert et0.time.dt.day[et0.isnull()].to_numpy().tolist() == [29, 30]


def test_a_cell_gets_what_its_series_gets():
    grid = cf_series().expand_dims(lon=[-104.5, -104.0], lat=[39.5, 40.0, 40.5]).copy(deep=True)
    grid["tasmax"].values += np.arange(6).reshape(2, 3, 1)
    grid["orog"] = (("lat", "lon"), np.full((3, 2), 1500.0), {"units": "m"})
    result = etmap.estimate_et0(grid)
    assert result.et0.dims == grid.tasmax.dims
    cell = {"lat": 39.5, "lon": -104.0}
    xr.testing.assert_allclose(result.et0.sel(cell), etmap.estimate_et0(grid.sel(cell)).et0, 1e-4)


def test_another_formula_is_not_called_reference_et0():
    et0 = etmap.estimate_et0(cf_series(), method="oudin", **SITE).et0
    assert et0.long_name == "potential evapotranspiration by Oudin"


def hours():
    time = pd.date_range("2020-06-01", periods=72, freq="h", name="time")
    return pd.DataFrame({"temperature": 20 - 8 * np.cos(np.arange(72) / 24 * 2 * np.pi)}, time)


def test_hours_of_a_dataset_become_days():
    et0 = etmap.estimate_et0(hours().to_xarray(), method="hargreaves", lat=40, lon=0).et0
    ra = radiation.extraterrestrial_radiation(lat=40, day=DAYS[:3].day_of_year)
    assert list(et0.indexes["time"]) == list(DAYS[:3])
    np.testing.assert_allclose(et0, reference.hargreaves(tmax=28, tmin=12, ra=ra))


@pytest.mark.parametrize(
    "arrange",
    [
        lambda frame: frame,
        lambda frame: frame.reset_index().iloc[[7, 2, 9, 3, 0]],
        lambda frame: frame.reset_index().set_axis([1, 0] * 5),
        lambda frame: frame.iloc[[4, 4, 3, 1]],
        lambda frame: pd.concat({"b": frame, "a": frame[::-1]}, names=["station"]),
    ],
)
def test_a_frame_takes_its_et0_back(arrange):
    frame = weather().assign(**SITE)
    frame.loc[DAYS[3], "tmax"] = 99  # which is set aside
    frame = arrange(frame.assign(note=by_fao56(frame).where(frame.tmax < 99)))
    result = etmap.estimate_et0(frame.drop(columns="note"), no_screening=True)
    frame["et0"] = result.et0
    np.testing.assert_allclose(frame.et0, frame.note)
    assert result.sort_values("date").attrs["findings"]


@pytest.mark.parametrize(
    "frame", [hours(), hours().reset_index(), pd.concat({"a": hours()}, names=["station"])]
)
def test_days_are_not_aligned_with_hours(frame, caplog):
    result = etmap.estimate_et0(frame, method="hargreaves", lat=40)
    assert len(result) == 3
    assert not set(result.index) & set(frame.index)
    assert "cannot be assigned" in caplog.text


def test_equations_match_labels_and_not_positions():
    lat = xr.DataArray([0.0, 50.0], {"lat": [0.0, 50.0]}, name="lat", attrs={"units": "degrees"})
    day = xr.DataArray([10, 190], {"time": DAYS[:2].to_numpy()})
    ra = radiation.extraterrestrial_radiation(lat=lat, day=day)
    assert (ra.dims, ra.name, ra.attrs) == (("lat", "time"), None, {})
    assert ra[1, 0] == pytest.approx(radiation.extraterrestrial_radiation(lat=50, day=10))
    frame = weather()
    pd.testing.assert_series_equal(
        air.mean_saturation_pressure(tmax=frame.tmax, tmin=frame.tmin[::-1]),
        air.mean_saturation_pressure(tmax=frame.tmax, tmin=frame.tmin),
        check_freq=False,
    )


def test_polygons_are_a_region_and_its_zones():
    zones = {"west": shapely.box(70, 30, 71, 31), "east": shapely.box(71, 30, 72, 31)}
    result = etmap.make_maps("world", shapely.box(70, 30, 72, 31), zones=zones, resolution=0.25)
    assert list(result.zones["zone"])[1:] == ["west", "east"]
    with pytest.raises(etmap.SettingsError, match="longitude and latitude"):
        etmap.make_maps("world", shapely.box(5e5, 3e6, 6e5, 4e6))
