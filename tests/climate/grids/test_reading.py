"""Sources, units and layouts that are nobody's in particular, and what is refused."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from etmap.climate.grids.lattice import GridLattice, Sampler
from etmap.climate.grids.sources import split_sources
from etmap.errors import InputError, SettingsError
from etmap.spatial.grid import WGS84

MONTHS = pd.date_range("2001", periods=12, freq="MS")


def test_sources_are_told_apart(truth, tmp_path):
    folders = {
        "stations": ["a.csv", "dem.tif", "maps/run.json", "maps/rain_01.tif", "maps/et0.nc"],
        "grids": ["tmax_01.tif", "readme.txt"],
        "both": ["a.csv", "era5.nc"],
    }
    contents = {
        "a.csv": "month,et0\nJan,2.5",
        "readme.txt": "WorldClim 2.1\nThese are the means of 1970-2000, in version 2.1.",
        "maps/run.json": '{"format": "etmap-run", "outputs": {"rain_01.tif": "", "et0.nc": ""}}',
    }
    for folder, names in folders.items():
        for name in names:
            (path := tmp_path / folder / name).parent.mkdir(exist_ok=True, parents=True)
            path.write_text(contents.get(name, ""))
    stations, grids, both = (tmp_path / folder for folder in folders)
    dataset, wildcard = truth.temperatures(), str(both / "*.nc")
    found = split_sources([stations, grids, both, "wmo", wildcard, dataset])
    assert found[0] == [stations, both, "wmo"]
    assert found[1][:3] == [grids, both, wildcard]
    assert found[1][3] is dataset


def test_station_files_do_not_load_the_grid_libraries(colorado_csv):
    script = (
        "import sys; from etmap.climate.grids.sources import split_sources;"
        "split_sources(sys.argv[1:]); print({'xarray', 'rasterio'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script, colorado_csv], capture_output=True)
    assert run.stdout.strip() == b"set()"


@pytest.mark.parametrize("place", [(-106, 38), (20, -2), (100, 62), (71, 29)])
@pytest.mark.parametrize(
    ("scale", "offset"), [(1, 0), (10, 0), (1, 273.15), (1.8, 32), (10, 2731.5)]
)
def test_temperatures_with_no_unit(truth_at, opened, weather_in, place, scale, offset):
    truth = truth_at(*place)
    arrays = {name: (getattr(truth, name) * scale + offset, {}) for name in ("tmax", "tmin")}
    weather = weather_in(opened(truth.dataset(MONTHS, **arrays)))
    np.testing.assert_allclose(weather["tmin"], truth.tmin, atol=0.01)


@pytest.mark.parametrize("factor", [1, 1 / 0.0864, 1000, 1e6])
def test_radiation_with_no_unit(truth, opened, weather_in, factor):
    grids = opened(truth.temperatures(), truth.dataset(MONTHS, srad=(truth.rs * factor, {})))
    np.testing.assert_allclose(weather_in(grids)["rs"], truth.rs, rtol=1e-4)


def test_a_unit_that_cannot_be_told_is_asked_for(truth, opened, weather_in):
    dataset = truth.temperatures().merge(truth.dataset(MONTHS, wind=(truth.u2 * 86.4, {})))
    with pytest.raises(InputError, match=r"wind.*--unit wind=UNIT.*km/day"):
        opened(dataset)
    grids = opened(dataset, unit={"wind": "km/day"}, wind_height=2)
    np.testing.assert_allclose(weather_in(grids)["u2"], truth.u2, rtol=1e-4)
    with pytest.raises(SettingsError, match="unknown unit"):
        opened(dataset, unit={"wind": "furlongs"})


def test_a_stated_unit_that_cannot_be_right_is_refused(truth, opened, weather_in):
    dataset = truth.temperatures()
    dataset["tmax"].values += 273.15
    dataset["tmin"].values += 273.15
    with pytest.raises(InputError, match="cannot be tmax in °C"):
        opened(dataset)
    weather = weather_in(opened(dataset, unit={"temperature": "K"}))
    np.testing.assert_allclose(weather["tmax"], truth.tmax, atol=0.01)


def test_the_stations_options_leave_the_grids_alone(truth, opened, weather_in):
    dataset = truth.temperatures().merge(truth.dataset(MONTHS, wind=(truth.u10, {})))
    options = {"unit": {"wind": "km/day"}, "wind_height": 3, "column": {"lat": "Y"}}
    grids = opened(dataset, with_stations=True, **options)
    np.testing.assert_allclose(weather_in(grids)["u2"], truth.u2, rtol=1e-4)
    assert "taken to be at 10 m" in grids.findings[0].message


def test_column_names_an_array_or_a_file(truth, opened, weather_in, tmp_path):
    truth.raster(tmp_path / "hot.tif", truth.tmax)
    dataset = truth.temperatures().rename(tmin="cold").drop_vars("tmax")
    normals = dataset.groupby("time.month").mean(keep_attrs=True)
    with pytest.raises(InputError, match=r"no tmax and no tmin \(found: cold, hot.tif\)"):
        opened(tmp_path, normals)
    weather = weather_in(opened(tmp_path, normals, column={"tmax": "hot", "tmin": "cold"}))
    np.testing.assert_allclose(
        weather["tmax"] - weather["tmin"], truth.tmax - truth.tmin, atol=1e-4
    )


def test_inputs_on_other_cells_and_steps_are_brought_to_the_temperatures(
    truth_at, opened, weather_in
):
    fine, coarse = truth_at(-106, 38), truth_at(-107, 37, cell=1)
    wind = np.broadcast_to(coarse.lon + 109, coarse.u2.shape)
    days = pd.date_range("2001-03-01", periods=40)
    grids = opened(fine.temperatures(days), coarse.dataset(MONTHS, u2=(wind, "m/s")))
    np.testing.assert_allclose(weather_in(grids)["u2"] - (fine.lon + 109), 0, atol=1e-5)
    daily = np.arange(40.0)[:, None, None] / 10 + 0 * fine.u2[0]
    grids = opened(fine.temperatures(), fine.dataset(days, u2=(daily, "m/s")))
    np.testing.assert_allclose(weather_in(grids)["u2"][1:4, 0, 0], [np.nan, 1.5, np.nan], 1e-3)


def test_only_the_window_is_read(truth_at, opened, weather_in):
    dataset, sizes = truth_at(-110, 30, columns=30, rows=30).temperatures(), []

    def counted(chunk):
        sizes.append(chunk.size)
        return chunk

    lazy = dataset.chunk(lat=5, lon=5).map(
        lambda array: array.copy(data=array.data.map_blocks(counted, meta=np.empty((0, 0, 0))))
    )
    box = (-109, 31, -108.5, 31.5)
    assert weather_in(opened(lazy, bounds=box), box)["tmax"].shape == (12, 3, 3)
    assert sum(sizes) < dataset["tmax"].size / 2


def test_a_month_stamped_at_its_end_is_put_right_by_its_bounds(truth, opened):
    dataset = truth.temperatures().assign_coords(time=MONTHS + pd.offsets.MonthBegin())
    dataset["limits"] = ("time", "end"), np.column_stack([MONTHS, dataset["time"]])
    dataset["time"].attrs["bounds"] = "limits"
    assert opened(dataset).dates[0] == 20010100


@given(st.integers(0, 35), st.booleans(), st.floats(-180, 180), st.floats(-80, 80))
def test_a_globe_gives_the_same_wherever_its_seam_is(first, north_up, lon, lat):
    x, y = (np.arange(36) + first) * 10.0 - 180, np.arange(-85.0, 90, 10)[:: -1 if north_up else 1]
    cells = np.cos(np.radians(x)) + y[:, None] / 90
    lattice = GridLattice.of(WGS84, x=x, y=y)
    rows, columns = lattice.positions(lon=np.array([lon]), lat=np.array([lat]))
    block = lattice.around(rows, columns)
    chosen = np.ix_(
        lattice.file_rows[block.rows], lattice.file_columns.take(block.columns, mode="wrap")
    )
    value = Sampler(block, rows=rows, columns=columns)(cells[chosen])
    assert value[0] == pytest.approx(np.cos(np.radians(lon)) + lat / 90, abs=0.01)


def test_a_region_that_is_stored_in_two_parts_is_one(truth_at, opened, weather_in):
    truth = truth_at(-1, 46)
    dataset = truth.temperatures().assign_coords(lon=truth.lon % 360).sortby("lon")
    np.testing.assert_allclose(weather_in(opened(dataset))["tmax"], truth.tmax, atol=1e-4)


def curvilinear(dataset):
    lon, lat = np.meshgrid(dataset["lon"], dataset["lat"])
    bare = dataset.drop_vars(["lon", "lat"]).rename(lon="i", lat="j")
    return bare.assign_coords(lon=(("j", "i"), lon), lat=(("j", "i"), lat))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (curvilinear, "curvilinear.*Download"),
        (lambda d: d.rename(lon="rlon", lat="rlat"), "rotated.*Download"),
        (lambda d: d.expand_dims(level=[850, 500]), "2 values of level"),
        (lambda d: d.rename(tmax="tmin", tmin="tmax"), "swapped"),
        (lambda d: d.rename(tmax="tx").drop_vars("tmin"), "no tmin.*download tx and tn"),
        (lambda d: d.assign(tasmax=d["tmax"]), "both hold tmax for the same time"),
        (lambda d: d.assign_coords(lon=d["lon"] + 90), "no values in the region"),
        (lambda d: d * np.nan, "no values in the region"),
        (lambda d: d.isel(lon=[0], lat=[0]), "one cell"),
        (lambda d: d.isel(time=0, drop=True), "month or day"),
        (lambda d: d.assign_coords(time=np.arange(12) * 7.5), "neither dates"),
        (lambda d: d.assign_coords(time=pd.date_range("2001", periods=12, freq="6h")), "24 hours"),
        (lambda d: d.assign_coords(time=pd.date_range("2001", periods=12, freq="10D")), "neither"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(truth, opened, spoil, message):
    with pytest.raises(InputError, match=message):
        opened(spoil(truth.temperatures()), bounds=truth.box)


@pytest.mark.parametrize("name", ["tmax_01.tif", "a.nc", "a.nc.gz", "a.grib"])
def test_a_damaged_file_is_named(opened, tmp_path, name):
    (tmp_path / name).write_text("<html>Please log in</html>")
    with pytest.raises(InputError, match=name):
        opened(tmp_path)


def test_an_ensembles_provisional_part_fills_its_final_one(truth, opened, weather_in):
    dataset = truth.temperatures()
    early = dataset["time"].dt.month < 10
    parts = xr.concat([dataset.where(early), dataset.where(~early)], "expver")
    np.testing.assert_allclose(weather_in(opened(parts))["tmax"], truth.tmax, atol=1e-4)


def test_check_shows_how_grids_are_read_beside_stations(cli, truth, colorado_csv, tmp_path):
    for name in ("tmax", "tmin"):
        truth.raster(tmp_path / f"{name}.tif", getattr(truth, name) * 10)
    run = cli("check", tmp_path)
    assert re.search(r"tmin +0.1 °C +5 × 4 cells of 0.5° +12 normals", run.out)
    assert "lack humidity, wind and radiation" in run.out
    assert re.search(r"(?s)\d+ stations.*Climate grids", cli("check", tmp_path, colorado_csv).out)


def test_the_temperatures_height_is_not_taken_for_the_winds(truth, opened):
    wind = truth.dataset(MONTHS, sfcWind=(truth.u10, "m s-1")).assign_coords(height=2.0)
    assert opened(truth.temperatures().merge(wind)).wind_height == 10
    assert opened(truth.temperatures(), wind).wind_height == 2


def test_minutes_of_arc_in_a_name_are_no_minimum(truth, opened, tmp_path):
    for name, values in {"tmax": truth.tmax, "tmin": truth.tmin, "rh": 50 + 0 * truth.ea}.items():
        truth.raster(tmp_path / f"{name}_30min.tif", values)
    assert "rh" in opened(tmp_path).series
