"""Grids that look right and are not, and true values that look wrong."""

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

from etmap.errors import InputError, SettingsError

MONTHS = pd.date_range("2001", periods=12, freq="MS")
DAYS = pd.date_range("2001", "2002-12-31")


def days_of(truth, **arrays):
    """Two years in which no value repeats from day to day."""
    dataset = truth.temperatures(DAYS).merge(truth.dataset(DAYS, **arrays))
    random = np.random.default_rng(0)
    for array in dataset.values():
        array.values *= random.uniform(0.98, 1.02, array.shape)
    return dataset


def set_aside(grids):
    lon, lat = grids.lattice.centres(grids.lattice.whole)
    return grids.screening_findings(lon=lon, lat=lat)


@pytest.mark.parametrize("unlimited", [[], ["time"]])
@pytest.mark.parametrize(
    "form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF3_64BIT_DATA", "NETCDF4"]
)
def test_a_netcdf_that_is_cut_short_is_refused(truth, opened, tmp_path, form, unlimited):
    path = tmp_path / "a.nc"
    truth.temperatures().to_netcdf(path, format=form, engine="netcdf4", unlimited_dims=unlimited)
    assert len(opened(path).dates) == 12
    whole = path.read_bytes()
    for kept in (60, len(whole) // 2, len(whole) - 4):
        path.write_bytes(whole[:kept])
        with pytest.raises(InputError, match=r"a\.nc.*Download it again"):
            opened(path)


@pytest.mark.parametrize("share", [0.2, 0.6, 0.95])
def test_a_geotiff_that_is_cut_short_is_refused(truth_at, opened, weather_in, tmp_path, share):
    truth = truth_at(-106, 38, cell=0.1, columns=30, rows=30)
    path = truth.raster(tmp_path / "prec.tif", truth.rain * 30)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"prec\.tif"):
        weather_in(opened(truth.temperatures(), path))


@pytest.mark.parametrize("filler", [np.nan, 0])
def test_radiation_that_ends_early_keeps_its_good_days(truth, opened, weather_in, filler):
    dataset = days_of(truth, rs=(truth.rs, "MJ/m2/day"))
    dataset["rs"][200:] = filler
    grids = opened(dataset)
    rs = weather_in(grids)["rs"]
    np.testing.assert_allclose(rs[:150], dataset["rs"][:150], rtol=1e-5)
    assert np.isnan(rs[200:]).all()
    assert bool(set_aside(grids)) == (filler == 0)


def test_packed_temperatures_that_lost_their_offset_are_asked_about(truth_at, opened):
    truth = truth_at(70, 29)
    packed = {name: ((getattr(truth, name) + 73) * 10, {}) for name in ("tmax", "tmin")}
    with pytest.raises(InputError, match="lost their scale and offset"):
        opened(truth.dataset(MONTHS, **packed))


@pytest.mark.parametrize("code", [99.9, -88.8, 999])
def test_a_fill_code_is_missing_and_no_sign_of_another_unit(truth, opened, weather_in, code):
    dataset = days_of(truth)
    for array in dataset.values():
        array[:, :, 0] = code
    grids = opened(dataset)
    tmax = weather_in(grids)["tmax"]
    assert np.isnan(tmax[:, :, 0]).all()
    np.testing.assert_allclose(tmax[:, :, 1:], dataset["tmax"][:, :, 1:], atol=1e-4)
    assert set_aside(grids)[0].code == "impossible-value"


def test_cmips_mean_is_no_maximum_whatever_its_cell_methods_say(truth, opened, weather_in):
    said = {"units": "degC", "cell_methods": "area: mean time: maximum"}
    mean = truth.dataset(MONTHS, tas=((truth.tmax + truth.tmin) / 2, said))
    weather = weather_in(opened(truth.temperatures(), mean))
    np.testing.assert_allclose(weather["tmax"], truth.tmax, atol=1e-4)
    weather = weather_in(opened(truth.temperatures().drop_vars("tmax"), mean))
    np.testing.assert_allclose(weather["tmax"], truth.tmax, atol=1e-4)  # from the mean and Tmin


def test_era5_sums_of_every_third_hour_are_not_taken_for_days(truth, opened):
    said = {"units": "J m**-2", "long_name": "daily sum"}
    dataset = days_of(truth, ssrd=(truth.rs * 1e6 / 3, said))
    with pytest.raises(InputError, match="every third or sixth hour"):
        opened(dataset)
    assert opened(dataset, unit={"rs": "J/m²/day"}).inputs == ("rs",)
    (finding,) = opened(days_of(truth, tp=(truth.rain / 3000, "m"))).findings
    assert "every third or sixth hour" in finding.message
    assert not opened(days_of(truth, tp=(truth.rain / 1000, "m"))).findings


@pytest.mark.parametrize(
    "band", ["surface_net_solar_radiation_sum", "clear_sky_solar_radiation", "toa_solar_radiation"]
)
def test_other_radiation_is_not_the_incoming(truth, opened, tmp_path, band):
    for month in range(12):
        layers = [truth.tmax[month], truth.tmin[month], 0.8 * truth.rs[month]]
        truth.raster(
            tmp_path / f"export_{month + 1:02d}.tif", layers, labels=["tmax", "tmin", band]
        )
    grids = opened(tmp_path)
    assert grids.inputs == ()
    assert band in grids.findings[0].message


def test_the_winds_name_outranks_a_stale_description(truth, opened):
    said = {"units": "m/s", "long_name": "Wind speed at 10 m"}
    assert opened(truth.temperatures(), truth.dataset(MONTHS, u2=(truth.u2, said))).wind_height == 2


@pytest.mark.parametrize("axis", ["realization", "number"])
def test_an_ensembles_members_are_read_one_at_a_time(truth, opened, weather_in, axis):
    first = truth.temperatures()
    ensemble = xr.concat([first, first + 2], axis)
    for column in ({}, {"member": "3"}):
        with pytest.raises(InputError, match=r"2 members.*--column member=1"):
            opened(ensemble, column=column)
    weather = weather_in(opened(ensemble, column={"member": "2"}))
    np.testing.assert_allclose(weather["tmax"], truth.tmax + 2, atol=1e-4)
    with pytest.raises(SettingsError, match="no grid holds several members"):
        opened(first, column={"member": "2"})


@pytest.mark.parametrize("no_screening", [False, True])
def test_impossible_and_contradictory_values_are_named(truth, opened, weather_in, no_screening):
    dataset = days_of(truth)
    dataset["tmax"][10, 0, 0], dataset["tmin"][200, 1, 1] = 80, 42
    dataset["tmax"][300, 2, 2] = -9999  # a usual mark for no data, which needs no finding
    grids = opened(dataset, no_screening=no_screening)
    assert np.isnan(weather_in(grids)["tmax"]).sum() == 3
    found = {finding.code: finding.message for finding in set_aside(grids)}
    assert found.keys() == {"impossible-value", "contradiction"}
    assert "for 2001-01-11, in 1 of" in found["impossible-value"]


def test_a_models_heat_and_supersaturated_frost_are_kept(truth_at, opened, weather_in):
    truth = truth_at(46, 30)
    dataset = days_of(truth, hurs=(50 + 0 * truth.ea, "%")).assign_attrs(source_id="CanESM5")
    dataset["tmax"].values += 7
    dataset["tmax"][200], dataset["hurs"][10:14] = 59, 120
    weather = weather_in(opened(dataset))
    assert (weather["tmax"][200] == 59).all()
    assert (weather["ea"][10:14] > 1.5 * weather["ea"][9]).all()


def test_a_place_off_the_coast_has_one_value_alone_or_among_others(cli, truth, tmp_path):
    dataset = truth.temperatures().where(lambda cells: cells["lon"] < truth.lon[2])
    dataset.to_netcdf(tmp_path / "a.nc")
    places = pd.DataFrame(
        {"station": ["sea", "land"], "lat": truth.lat[1], "lon": truth.lon[[3, 0]]}
    )
    at_sea = []
    for count in (1, 2):
        places[:count].to_csv(at := tmp_path / f"at{count}.csv", index=False)
        out = tmp_path / f"out{count}.csv"
        run = cli("interpolate", tmp_path / "a.nc", "--at", at, "-o", out)
        assert run.code == 0, run.err
        at_sea.append(pd.read_csv(out).query("station == 'sea'")["et0"].to_numpy())
    assert (at_sea[0] > 0).sum() == 12
    np.testing.assert_allclose(*at_sea, rtol=1e-5)


def test_a_month_that_the_rain_lacks_is_named(cli, truth, tmp_path, caplog):
    dataset = truth.temperatures().merge(truth.dataset(MONTHS, rain=(truth.rain, "mm/day")))
    dataset["rain"][6] = np.nan
    dataset.to_netcdf(tmp_path / "a.nc")
    box = ",".join(map(str, truth.box))
    run = cli("map", tmp_path / "a.nc", f"--region={box}", "--rasters-only", "-o", tmp_path / "out")
    assert run.code == 0, run.err
    assert "no rain for July" in caplog.text


@pytest.mark.parametrize("filler", [np.nan, 0])
def test_a_map_from_radiation_that_ends_early(cli, shared_data, tmp_path, caplog, filler):
    dataset = xr.load_dataset(shared_data / "cases/grid-part-missing/solarfill/a.nc")
    dataset.fillna({"rsds": filler}).to_netcdf(tmp_path / "a.nc")
    region = "--region=70.25,29.25,72.75,31.25"
    options = ["--rasters-only", "--rh-mean", "fao56"]  # the right value was worked out by eq. 19
    run = cli("map", tmp_path / "a.nc", region, *options, "-o", tmp_path / "out")
    assert run.code == 0, run.err
    with rasterio.open(tmp_path / "out" / "et0_annual.tif") as raster:
        assert np.median(raster.read(1)) == pytest.approx(1759, rel=0.01)
    assert "no radiation" in caplog.text
    assert ("set aside rs" in caplog.text) == (filler == 0)
