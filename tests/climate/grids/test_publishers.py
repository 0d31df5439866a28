"""Each publisher's names, units and layout give back the same weather."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pyproj import CRS, Transformer

from etmap.climate.grids.publishers import date_in
from etmap.errors import InputError, SettingsError
from etmap.physics import air, radiation
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.weather import dates

LENGTHS = DAYS_IN_MONTH[:, None, None]
MONTHS = pd.date_range("2001", periods=12, freq="MS")
DAYS = pd.date_range("2001-06-20", "2001-07-19")
EVERYTHING = "tmax tmin ea u2 rs rain"
OCTOBER_FIRST = np.roll(np.arange(12), 3)


@pytest.fixture
def agrees(truth, opened, weather_in):
    def check(*sources, step, names=EVERYTHING, truth=truth, **options):
        grids = opened(*sources, **options)
        weather, months = weather_in(grids), dates.month_of(grids.dates) - 1
        assert (grids.step, sorted(weather)) == (step, sorted(names.split()))
        for name, values in weather.items():
            expected = getattr(truth, name)[months]
            slack = 0.06 if name.startswith("t") else 0.02
            np.testing.assert_allclose(values, expected, rtol=0.002, atol=slack, err_msg=name)
        assert [f.message for f in grids.findings if f.level != "note"] == []
        return grids

    return check


def saturated(truth):
    return air.mean_saturation_pressure(tmax=truth.tmax, tmin=truth.tmin)


def test_mean_humidity_by_eq_19_on_request(truth, opened, weather_in):
    rh = (100 * truth.ea / saturated(truth), "%")
    layers = {"tmax": (truth.tmax, "degC"), "tmin": (truth.tmin, "degC"), "rh": rh}
    grids = opened(truth.dataset(MONTHS, **layers))
    assert (weather_in(grids)["ea"] < 0.99 * truth.ea).all()
    by_book = weather_in(opened(truth.dataset(MONTHS, **layers), rh_mean="fao56"))
    np.testing.assert_allclose(by_book["ea"], truth.ea, rtol=0.002)


def test_worldclim_in_its_zips(truth, agrees, tmp_path):
    layers = {"tmax": truth.tmax, "tmin": truth.tmin, "vapr": truth.ea, "wind": truth.u10}
    layers |= {"srad": truth.rs * 1000, "prec": truth.rain * LENGTHS, "tavg": truth.tmin + 5}
    for name, values in layers.items():
        truth.months(tmp_path / name / f"wc2.1_2.5m_{name}_{{:02d}}.tif", values)
        (tmp_path / name / "readme.txt").write_text("WorldClim 2.1")
        shutil.make_archive(tmp_path / "zips" / f"wc2.1_2.5m_{name}", "zip", tmp_path / name)
    assert agrees(tmp_path / "zips", step="normal").wind_height == 10
    agrees(tmp_path, step="normal")  # the zips beside their unzipped copies


def test_worldclim_futures_in_twelve_bands(truth, agrees, tmp_path):
    for name in ("tmax", "tmin"):
        path = tmp_path / f"wc2.1_10m_{name}_ACCESS-ESM1-5_ssp245_2041-2060.tif"
        truth.raster(path, getattr(truth, name))
    assert agrees(tmp_path, step="normal", names="tmax tmin").period == (2041, 2060)


@pytest.mark.parametrize("is_scaled", [True, False])
def test_chelsa_with_or_without_its_scales(truth, agrees, tmp_path, is_scaled):
    layers = {
        "tasmax": (truth.tmax, 0.1, -273.15),
        "tasmin": (truth.tmin, 0.1, -273.15),
        "hurs": (100 * truth.ea / air.saturation_pressure((truth.tmax + truth.tmin) / 2), 0.01, 0),
        "sfcWind": (truth.u10, 0.001, 0),
        "rsds": (truth.rs, 0.001, 0),
        "pr": (truth.rain * LENGTHS, 0.1, 0),
    }
    for name, (values, scale, offset) in layers.items():
        when = "1981-2010_{:02d}" if name == "rsds" else "{:02d}_1981-2010"
        path = tmp_path / f"CHELSA_{name}_{when}_V.2.1.tif"
        if is_scaled:
            truth.months(path, values, scale=scale, offset=offset, dtype="int32")
        else:
            truth.months(path, (values - offset) / scale, dtype="int32")
    agrees(tmp_path, step="normal")


def test_terraclimate(truth, agrees, tmp_path):
    arrays = {
        "tmax": (truth.tmax, {"units": "degC", "standard_name": "air_temperature"}),
        "tmin": (truth.tmin, {"units": "degC", "standard_name": "air_temperature"}),
        "vap": (truth.ea, "kPa"),
        "ws": (truth.u2, {"units": "m/s", "description": "Wind Speed at 2-m"}),
        "srad": (truth.rs / 0.0864, "W/m2"),
        "ppt": (truth.rain * LENGTHS, "mm"),
        "pet": (truth.rs, "mm"),
    }
    packed = {"dtype": "int32", "scale_factor": 0.001, "add_offset": -73.0, "_FillValue": -1}
    for name, array in arrays.items():
        north_up = truth.dataset(MONTHS, **{name: array}).isel(lat=slice(None, None, -1))
        north_up.to_netcdf(tmp_path / f"TerraClimate_{name}_2001.nc", encoding={name: packed})
    agrees(tmp_path, step="monthly")


def test_cru_ts_still_gzipped(truth, agrees, tmp_path):
    arrays = {
        "tmx": (truth.tmax, "degrees Celsius"),
        "tmn": (truth.tmin, "degrees Celsius"),
        "vap": (truth.ea * 10, "hPa"),
        "pre": (truth.rain * LENGTHS, "mm/month"),
    }
    for name, array in arrays.items():
        dataset = truth.dataset(MONTHS + pd.Timedelta(days=15), **{name: array}, stn=(truth.ea, ""))
        dataset.to_netcdf(plain := tmp_path / "plain")
        (tmp_path / f"cru_ts4.08.2001.2001.{name}.dat.nc.gz").write_bytes(
            gzip.compress(plain.read_bytes())
        )
    agrees(tmp_path, step="monthly", names="tmax tmin ea rain")


def test_gridmet_calls_both_temperatures_air_temperature(truth, agrees, tmp_path):
    rh = 100 * truth.ea / saturated(truth)
    files = {
        "tmmx": ("air_temperature", truth.tmax + 273.15, "K"),
        "tmmn": ("air_temperature", truth.tmin + 273.15, "K"),
        "rmax": ("relative_humidity", rh, "Percent"),
        "rmin": ("relative_humidity", rh, "Percent"),
        "vs": ("wind_speed", truth.u10, "m/s"),
        "srad": ("surface_downwelling_shortwave_flux_in_air", truth.rs / 0.0864, "W m-2"),
        "pr": ("precipitation_amount", truth.rain, "mm"),
    }
    for short, (name, values, unit) in files.items():
        array = {name: (values, {"units": unit, "long_name": short, "standard_name": short})}
        dataset = truth.dataset(DAYS, dims=("day", "lat", "lon"), **array)
        dataset.transpose("day", "lon", "lat").to_netcdf(tmp_path / f"{short}_2001.nc")
    agrees(tmp_path, step="daily")


def test_agera5_has_a_file_for_each_day(truth, agrees, tmp_path):
    arrays = {
        "Temperature_Air_2m_Max_24h": (truth.tmax + 273.15, "K"),
        "Temperature_Air_2m_Min_24h": (truth.tmin + 273.15, "K"),
        "Vapour_Pressure_Mean": (truth.ea * 10, "hPa"),
        "Wind_Speed_10m_Mean": (truth.u10, "m s-1"),
        "Solar_Radiation_Flux": (truth.rs * 1e6, "J m-2 day-1"),
        "Precipitation_Flux": (truth.rain, "mm d-1"),
    }
    for name, array in arrays.items():
        for day in DAYS[10:12]:
            path = tmp_path / f"{name.replace('_', '-')}_C3S-glob-agric_AgERA5_{day:%Y%m%d}_v1.1.nc"
            truth.dataset(pd.DatetimeIndex([day]), **{name: array}).to_netcdf(path)
    assert list(agrees(tmp_path, step="daily").dates) == [20010630, 20010701]


def test_era5_daily_statistics_in_a_zip_that_is_named_nc(truth, agrees, tmp_path):
    files = {
        "2m_temperature_0_daily-max": {"t2m": (truth.tmax + 273.15, "K")},
        "2m_temperature_0_daily-min": {"t2m": (truth.tmin + 273.15, "K")},
        "2m_dewpoint_temperature_0_daily-mean": {"d2m": (dewpoint_of(truth) + 273.15, "K")},
        "radiation": {"ssrd": (truth.rs * 1e6 / 24, "J m**-2")},
        "total_precipitation_0_daily-mean": {"tp": (truth.rain / 24_000, "m")},
    }
    (tmp_path / "parts").mkdir()
    for name, array in files.items():
        dataset = truth.dataset(DAYS, dims=("valid_time", "latitude", "longitude"), **array)
        dataset.assign_coords(number=0).to_netcdf(tmp_path / "parts" / f"{name}.nc")
    shutil.move(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "parts"), tmp_path / "a.nc")
    agrees(tmp_path / "a.nc", step="daily", names="tmax tmin ea rs rain")


@pytest.mark.parametrize("is_land", [False, True])
@pytest.mark.parametrize("west", [-106, 145])
def test_era5_hours_make_local_days(truth_at, agrees, is_land, west):
    truth, hours = (
        truth_at(west, 38 if west < 0 else -30),
        pd.date_range("2001-07", periods=96, freq="h"),
    )
    solar = ((hours.hour.to_numpy() + round(truth.lon.mean() / 15)) % 24)[:, None, None]
    warmth, sun = (1 + np.cos((solar - 15) * np.pi / 12)) / 2, np.maximum(6 - abs(solar - 12), 0)
    amounts = {"ssrd": truth.rs[6] * 1e6 * sun / 36, "tp": truth.rain[6] / 24_000 + 0 * sun}
    if is_land:  # totals since midnight UTC, which holds the whole of the day before
        amounts = {
            name: np.roll(np.roll(v, -1, 0).reshape(4, 24, 4, 5).cumsum(1).reshape(v.shape), 1, 0)
            for name, v in amounts.items()
        }
    dataset = truth.dataset(
        hours,
        t2m=(273.15 + truth.tmin[6] + warmth * (truth.tmax - truth.tmin)[6], "K"),
        u10=(truth.u10[6] * np.cos(solar), "m s**-1"),
        v10=(truth.u10[6] * np.sin(solar), "m s**-1"),
        ssrd=(amounts["ssrd"], "J m**-2"),
        tp=(amounts["tp"], "m"),
    )
    if is_land:
        dataset = dataset.isel(time=slice(1, None))
    grids = agrees(dataset, step="daily", names="tmax tmin u2 rs rain", truth=truth)
    assert len(grids.dates) == 4


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_cmip_in_any_calendar_on_longitudes_to_360(truth, agrees, tmp_path, calendar):
    days = xr.date_range("2096-02-01", periods=60, calendar=calendar, use_cftime=True)
    pressure = air.air_pressure(truth.elevation)
    dataset = truth.dataset(
        days,
        tasmax=(truth.tmax + 273.15, "K"),
        tasmin=(truth.tmin + 273.15, "K"),
        huss=(0.622 * truth.ea / (pressure - 0.378 * truth.ea), "1"),
        sfcWind=(truth.u10, "m s-1"),
        rsds=(truth.rs / 0.0864, "W m-2"),
        pr=(truth.rain / 86_400, "kg m-2 s-1"),
    )
    dataset = dataset.assign_coords(lon=truth.lon + 360).expand_dims(member_id=1, height=1)
    dataset.to_netcdf(tmp_path / "run.nc")
    grids = agrees(tmp_path / "run.nc", step="daily")
    last = {"standard": 20960229, "noleap": 20960228, "360_day": 20960230}[calendar]
    assert grids.dates[grids.dates < 20960300].max() == last


@pytest.mark.parametrize(
    ("mapping", "axes", "scale"),
    [
        ("+proj=lcc +lat_0=42.5 +lon_0=-100 +lat_1=25 +lat_2=60 +ellps=WGS84", ("x", "y"), 1000),
        ("+proj=ob_tran +o_proj=longlat +o_lat_p=42.5 +o_lon_p=0 +lon_0=263", ("rlon", "rlat"), 1),
    ],
)
def test_daymet_in_km_and_cordex_on_a_rotated_pole(truth, opened, weather_in, mapping, axes, scale):
    crs = CRS.from_proj4(mapping)
    x, y = np.array(Transformer.from_crs(4326, crs, always_xy=True).transform(-104, 39)) / scale
    daylight = radiation.daylight_hours(lat=39, day=DAYS.day_of_year.to_numpy())[:, None, None]
    about = {"units": "W/m2", "long_name": "daylight average incident shortwave radiation"}
    dataset = truth.temperatures(DAYS).merge(
        truth.dataset(DAYS, srad=(25 / 0.0036 / daylight + 0 * truth.rs[0], about))
    )
    for array in dataset.values():
        array.attrs["grid_mapping"] = "projection"
    attrs = {key: value for key, value in crs.to_cf().items() if key != "crs_wkt"}
    unit = {"units": "km" if scale > 1 else "degrees"}
    dataset = dataset.rename(lon=axes[0], lat=axes[1]).assign_coords(
        {
            axes[0]: (axes[0], x + np.arange(5) / 50, unit),
            axes[1]: (axes[1], y + np.arange(4) / 50, unit),
        }
    )
    grids = opened(dataset.assign(projection=((), 0, attrs)))
    lon, lat = grids.lattice.centres(grids.lattice.whole)
    assert (lon[0, 0], lat[0, 0]) == pytest.approx((-104, 39), abs=1e-3)
    np.testing.assert_allclose(weather_in(grids)["rs"], 25, rtol=0.002)


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("tmax7", 700),
        ("tmax_jul", 700),
        ("wc2.1_30s_tmax_07", 700),
        ("wc2.1_cruts4.06_2.5m_tmax_2010-07", 20100700),
        ("CHELSA_tmax10_07_1979-2013_V1.2_land", 700),
        ("CHELSA_tasmax_07_1985_V.2.1", 19850700),
        ("CHELSA_tasmax_15_07_1985_V.2.1", 19850715),
        ("CHELSA_gfdl-esm4_r1i1p1f1_w5e5_ssp126_tasmax_07_2041_2070_norm", 700),
        ("PRISM_tmax_30yr_normal_4kmM3_07_bil", 700),
        ("PRISM_tmax_stable_4kmM3_202011_bil", 20201100),
        ("tmax.2020.11.05", 20201105),
        ("tmax_20201105", 20201105),
        ("tmax_2020", 20200000),
        ("tmax_annual", None),
        ("tmax_13", None),
    ],
)
def test_dates_in_names(name, date):
    assert date_in(name) == date


def dewpoint_of(truth):
    return 237.3 / (17.27 / np.log(truth.ea / 0.6108) - 1)


@pytest.mark.parametrize("model", ["mpi-esm1-2-hr", "ukesm1-0-ll"])
def test_chelsa_futures_have_numbers_in_their_models_names(truth, agrees, tmp_path, model):
    for name, values in {"tasmax": truth.tmax, "tasmin": truth.tmin}.items():
        path = tmp_path / f"CHELSA_{model}_r1i1p1f1_w5e5_ssp370_{name}_{{:02d}}_2041_2070_norm.tif"
        truth.months(path, values)
    assert agrees(tmp_path, step="normal", names="tmax tmin").period == (2041, 2070)


def test_chirps_gives_the_rain_of_worldclims_history(truth, agrees, tmp_path):
    for name in ("tmax", "tmin"):
        path = tmp_path / f"wc2.1_cruts4.09_2.5m_{name}_2001-{{:02d}}.tif"
        truth.months(path, getattr(truth, name))
    truth.months(tmp_path / "chirps-v2.0.2001.{:02d}.tif", truth.rain * LENGTHS)
    agrees(tmp_path, step="monthly", names="tmax tmin rain")


def test_chirps_ten_day_sums_are_not_taken_for_days(truth, opened, tmp_path):
    for third in (1, 2, 3):
        truth.raster(tmp_path / f"chirps-v2.0.2001.11.{third}.tif", truth.rain[10] * 10)
    with pytest.raises(InputError, match="ten days"):
        opened(truth.temperatures(), tmp_path)


@pytest.mark.parametrize(
    ("unit", "in_mj"), [("MJ/m^2/day", 1), ("kW-hr/m^2/day", 3.6), ("W m-2", 0.0864)]
)
def test_nasa_power_days(truth, agrees, opened, unit, in_mj):
    dataset = truth.dataset(
        DAYS,
        T2M_MAX=(truth.tmax, "C"),
        T2M_MIN=(truth.tmin, "C"),
        T2MDEW=(dewpoint_of(truth), "C"),
        WS2M=(truth.u2, {"units": "m/s", "long_name": "Wind Speed at 2 Meters"}),
        WS10M=(truth.u10, {"units": "m/s", "long_name": "Wind Speed at 10 Meters"}),
        ALLSKY_SFC_SW_DWN=(truth.rs / in_mj, unit),
        PRECTOTCORR=(truth.rain, "mm/day"),
    )
    with pytest.raises(InputError, match="--column WS10M=none"):
        opened(dataset)
    agrees(dataset, step="daily", column={"WS10M": "none"})


def test_a_months_extremes_do_not_pass_for_its_means(truth, opened):
    extremes = truth.dataset(MONTHS, tmax=(truth.tmax + 8, "C"), tmin=(truth.tmin - 8, "C"))
    assert [(f.code, f.level) for f in opened(extremes).findings] == [("grid-range", "serious")]
    power = extremes.rename(tmax="T2M_MAX", tmin="T2M_MIN")
    with_year = power.isel(time=[*range(12), 6]).assign_coords(time=200101 + np.arange(13))
    for dataset in (power, with_year):
        with pytest.raises(InputError, match="hottest and coldest hours"):
            opened(dataset)


def test_daily_extremes_of_other_variables_are_left_out(truth, agrees, tmp_path):
    for statistic, sign, t2m in (
        ("max", 1, truth.tmax),
        ("min", -1, truth.tmin),
        ("mean", 0, None),
    ):
        files = {"2m_dewpoint_temperature": {"d2m": (dewpoint_of(truth) + 273.15 + 3 * sign, "K")}}
        if sign:
            files["2m_temperature"] = {"t2m": (t2m + 273.15, "K")}
            files["total_precipitation"] = {"tp": (truth.rain * (1 + sign) / 2000, "m")}
        for name, array in files.items():
            truth.dataset(DAYS, **array).to_netcdf(tmp_path / f"{name}_0_daily-{statistic}.nc")
    agrees(tmp_path, step="daily", names="tmax tmin ea")


def test_earth_engine_bands_of_era5_land(truth, agrees, tmp_path):
    bands = {
        "temperature_2m_max": truth.tmax + 273.15,
        "temperature_2m_min": truth.tmin + 273.15,
        "dewpoint_temperature_2m": dewpoint_of(truth) + 273.15,
        "dewpoint_temperature_2m_max": dewpoint_of(truth) + 277,
        "skin_temperature_max": truth.tmax + 285,
        "surface_solar_radiation_downwards_sum": truth.rs * 1e6,
    }
    for day in ("2001-07-01", "2001-07-02"):
        july = [values[6] for values in bands.values()]
        truth.raster(tmp_path / f"export_{day}.tif", july, labels=list(bands))
    agrees(tmp_path, step="daily", names="tmax tmin ea rs")


@pytest.mark.parametrize(
    ("other", "cause"), [("ssp585_2041-2060", "scenario"), ("ssp245_2081-2100", "period")]
)
def test_temperatures_of_two_futures_are_refused(truth, opened, tmp_path, other, cause):
    truth.raster(tmp_path / "wc2.1_10m_tmax_MIROC6_ssp245_2041-2060.tif", truth.tmax)
    truth.raster(tmp_path / f"wc2.1_10m_tmin_MIROC6_{other}.tif", truth.tmin)
    with pytest.raises(InputError, match=f"differ in {cause}"):
        opened(tmp_path)


def test_todays_vapour_does_not_dry_a_future_climate(truth, opened, tmp_path):
    for name in ("tmax", "tmin"):
        path = tmp_path / f"wc2.1_10m_{name}_MIROC6_ssp585_2081-2100.tif"
        truth.raster(path, getattr(truth, name) + 5)
    truth.months(tmp_path / "wc2.1_10m_vapr_{:02d}.tif", truth.ea)
    truth.months(tmp_path / "wc2.1_10m_wind_{:02d}.tif", truth.u10)
    grids = opened(tmp_path)
    assert grids.inputs == ("u2",)
    assert "more vapour" in grids.findings[0].message


@pytest.mark.parametrize("name", ["wind", "sfcWind", "ws"])
def test_none_leaves_a_variable_out_by_any_of_its_names(truth, opened, name):
    dataset = truth.temperatures().merge(truth.dataset(MONTHS, sfcWind=(truth.u10, "m/s")))
    assert opened(dataset, column={name: "none"}).inputs == ()


@pytest.mark.parametrize("column", [{"wind": "breeze"}, {"breeze": "none"}])
def test_a_column_that_names_nothing_is_refused(truth, opened, column):
    with pytest.raises(SettingsError, match="no grid or file is called 'breeze'"):
        opened(truth.temperatures(), column=column)


@pytest.mark.parametrize(
    ("axis", "stamps", "step"),
    [
        ("time", pd.date_range("2000-10", periods=12, freq="MS"), "normal"),
        (
            "time",
            xr.date_range("0001", periods=12, freq="MS", use_cftime=True)[OCTOBER_FIRST],
            "normal",
        ),
        ("time", 200101 + OCTOBER_FIRST, "monthly"),
        ("month", MONTHS.month_name().to_numpy(str)[OCTOBER_FIRST], "normal"),
        ("band", OCTOBER_FIRST + 1, "normal"),
    ],
)
def test_months_are_known_by_their_stamps_in_any_order(truth, agrees, tmp_path, axis, stamps, step):
    dataset = truth.temperatures().isel(time=OCTOBER_FIRST).rename(time=axis)
    name = "normals_1991-2020.nc" if isinstance(stamps, pd.DatetimeIndex) else "months.nc"
    dataset.assign_coords({axis: stamps}).to_netcdf(tmp_path / name)
    agrees(tmp_path, step=step, names="tmax tmin")


def test_a_height_in_a_shared_files_name_is_not_the_winds(truth, agrees, tmp_path):
    dataset = truth.temperatures().merge(truth.dataset(MONTHS, sfcWind=(truth.u10, "m/s")))
    dataset.to_netcdf(tmp_path / "t2m_and_wind.nc")
    agrees(tmp_path, step="monthly", names="tmax tmin u2")


def test_terraclimate_as_earth_engine_exports_it(truth, agrees, tmp_path):
    bands = {"tmmx": truth.tmax * 10, "tmmn": truth.tmin * 10, "vs": truth.u10 * 100}
    bands |= {"vap": truth.ea * 1000, "srad": truth.rs / 0.00864, "pr": truth.rain * LENGTHS}
    labels = [f"{month:%Y%m}_{name}" for name in bands for month in MONTHS]
    truth.raster(tmp_path / "terraclimate.tif", list(bands.values()), labels=labels)
    agrees(tmp_path, step="monthly")


def test_a_yearly_raster_beside_the_months_is_left_out(truth, agrees, tmp_path):
    for name in ("tmax", "tmin"):
        truth.months(tmp_path / f"{name}_{{:02d}}.tif", getattr(truth, name))
    truth.raster(tmp_path / "tmax_annual.tif", truth.tmax.mean(axis=0))
    assert "tmax_annual" in agrees(tmp_path, step="normal", names="tmax tmin").findings[0].message


def test_a_unit_may_go_by_the_publishers_name_but_not_by_a_wrong_one(truth, agrees, tmp_path):
    layers = {"tmax": truth.tmax, "tmin": truth.tmin, "vs": truth.u10 * 3.6}
    for name, values in layers.items():
        truth.months(tmp_path / f"{name}_{{:02d}}.tif", values)
    agrees(tmp_path, step="normal", names="tmax tmin u2", unit={"vs": "km/h"})
    with pytest.raises(SettingsError, match="called 'wnid'"):
        agrees(tmp_path, step="normal", unit={"wnid": "km/h"})


def test_an_unknown_unit_of_wind_is_not_passed_over(truth, opened):
    wind = truth.dataset(MONTHS, sfcWind=(truth.u10, "Beaufort"))
    dataset = truth.temperatures().merge(wind)
    with pytest.raises(InputError, match=r"'Beaufort'.*--unit wind=UNIT"):
        opened(dataset)
    assert not opened(dataset, unit={"wind": "m/s"}).findings
    (finding,) = opened(dataset, unit={"wind": "m/s"}, with_stations=True).findings
    assert "the stations' unit, m/s" in finding.message


@pytest.mark.parametrize(
    ("mark", "kelvin", "missing"), [(0, 0, []), (0, 273.15, []), (-99.9, 0, []), (-50, 0, ["-50"])]
)
def test_unmarked_surroundings_are_no_data(
    truth, opened, weather_in, tmp_path, mark, kelvin, missing
):
    layers = {"tmax": truth.tmax + kelvin, "tmin": truth.tmin + kelvin, "vapr": truth.ea}
    inside = np.arange(5) > 1
    for name, values in layers.items():
        truth.raster(tmp_path / f"{name}.tif", np.where(inside, values, mark))
    for name, values in weather_in(opened(tmp_path, missing=missing)).items():
        expected = np.where(inside, getattr(truth, name), np.nan)
        np.testing.assert_allclose(values, expected, atol=1e-3, err_msg=name)


def test_zeros_around_clipped_rain_do_not_change_its_unit(truth, opened, tmp_path):
    rain = np.zeros_like(truth.rain)
    rain[:, 0, :2] = (truth.rain * LENGTHS)[:, 0, :2]
    truth.raster(tmp_path / "prec.tif", rain)
    assert opened(truth.temperatures(), tmp_path).series["rain"].unit.name == "mm/month"


@pytest.mark.parametrize("noise", [0, 2e-8])
@pytest.mark.parametrize("is_land", [False, True])
def test_one_storm_in_a_dry_season_shows_whether_hours_are_totals(truth, opened, is_land, noise):
    hours = pd.date_range("2001-06-01 01:00", periods=24 * 120, freq="h")
    metres = np.zeros((120, 24, 4, 5))
    metres[37, 18:21] = 0.01
    metres = (metres.cumsum(axis=1) if is_land else metres).reshape(-1, 4, 5)
    metres += np.random.default_rng(0).uniform(0, noise, metres.shape)  # as GRIB's packing leaves
    rain = opened(truth.temperatures(), truth.dataset(hours, tp=(metres, "m"))).series["rain"]
    total = rain.read(np.arange(len(rain.dates)), rain.lattice.whole).sum(axis=0)
    np.testing.assert_allclose(total, 30, atol=0.1)
