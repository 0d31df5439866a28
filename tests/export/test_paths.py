"""Paths are plain paths, and results never name the user's folders."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import netCDF4
import pyogrio
import pytest
import rasterio
import xarray as xr

import etmap
from etmap.companions import open_netcdf
from etmap.messages import file_label
from etmap.spatial.boundaries import read_region

FOLDER = "!GIS; José's & co"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A home folder with a full map in it, made from `~` paths that hold a `!`."""
    import geopandas as gpd
    import numpy as np
    import shapely

    home, made = tmp_path_factory.mktemp("private home"), tmp_path_factory.mktemp("made")
    areas = [shapely.box(70, 30, 70.5, 31), shapely.box(70.5, 30, 71, 31)]
    for name in ("region.gpkg", "zones.shp"):
        gpd.GeoDataFrame({"name": ["W", "E"]}, geometry=areas, crs=4326).to_file(made / name)
    points = gpd.points_from_xy([70.2, 70.8, 70.5], [30.2, 30.8, 30.1])
    gpd.GeoDataFrame({"station": [*"ABC"]}, geometry=points, crs=4326).to_file(made / "sites.gpkg")
    place = {"crs": 4326, "transform": rasterio.Affine(1, 0, 69, 0, -1, 32), "dtype": "int16"}
    with rasterio.open(made / "dem!.tif", "w", "GTiff", 3, 3, 1, **place) as dem:
        dem.write(np.full((1, 3, 3), 300, "int16"))
    (made / "records").mkdir()
    rows = [f"{station},{month},4,300" for station in "ABC" for month in range(1, 13)]
    (made / "records" / "et0.csv").write_text("\n".join(["station,month,et0,elevation", *rows]))
    (made / "records" / "notes.csv").write_text("colour,size\nred,large")
    shutil.move(made, home / FOLDER)
    files = {"zones": "zones.shp", "sites": "sites.gpkg", "dem": "dem!.tif"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(home))
        patch.setattr(netCDF4, "Dataset", AsOnWindows)
        result = etmap.make_maps(
            *(f"~/{FOLDER}/{name}" for name in ("record*", "region.gpkg", "maps!")),
            **{key: f"~/{FOLDER}/{name}" for key, name in files.items()},
            resolution=0.25,
            netcdf=True,
        )
    assert any("notes.csv" in finding.message for finding in result.findings)
    return home


class AsOnWindows(netCDF4.Dataset):
    def __init__(self, path, *arguments, **keywords):
        if not str(path).isascii():
            raise PermissionError(13, "Permission denied")
        super().__init__(path, *arguments, **keywords)


def test_every_input_is_found_and_recorded(home):
    record = json.loads((home / FOLDER / "maps!" / "run.json").read_bytes())
    assert record["settings"]["stations"] == ["../record*"]
    files = {each["file"].removeprefix("../") for each in record["inputs"]}
    assert files > {"records/et0.csv", "region.gpkg", "zones.dbf", "sites.gpkg", "dem!.tif"}
    zones = read_region(f"{home / FOLDER / 'maps!' / 'stations.gpkg'}|layername=zones")
    assert [zone.name for zone in zones.features] == ["W", "E"]


def test_no_result_names_the_users_folders(home):
    maps = home / FOLDER / "maps!"
    assert all("notes.csv" in (maps / x).read_text("utf-8") for x in ("run.json", "report.html"))
    assert_private(maps)


def assert_private(folder):
    for path in folder.iterdir():
        contents = [path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents = [archive.read(name) for name in archive.namelist()]
        assert not any(b"private home" in content for content in contents), path.name


@pytest.fixture
def faulty(tmp_path):
    """Inputs with a fault of every kind that gives a finding, in a folder with a telling name."""
    import geopandas as gpd
    import shapely

    home = tmp_path / "private home"
    (home / "records" / "2021").mkdir(parents=True)
    header = "station,month,tmax,tmin,u2,rain (mm)"
    rows = [f"{station},{month},30,15,2,20" for station in "ABC" for month in range(1, 13)]
    files = {
        "records/a.csv": [header, *rows[:12], "A,Smarch,30,15,2,20", "Z,1,oops,-999,2,1"],
        "records/2021/a.csv": [header, *rows[12:24], "Z,2,99,15,2,heavy", "Z,3,30"],
        "a.csv": [header, *rows[24:], "C,Smay,30,15,2,20"],
        "records/empty.csv": [header],
        "records/broken.gpkg": ["no layer"],
        "records/broken.json": ["[{"],
        "records/readme.txt": ["Ask the office."],
        "records/photo.jpg": [""],
        "sites.csv": [
            "station,lat,lon,elevation",
            *("A,30.2,70.2,300", "B,30.8,70.8,300", "C,30.1,70.5,300", "Z,30.5,70.5,300", "Y,,,3"),
        ],
        "farms.csv": ["name,lat,lon,elevation", "High,30.4,70.4,3000", "Sea,20,65,0"],
        "plan.csv": ["crop,planting,share,colour", "wheat,15 Nov,60,red", "Total,,60,"],
    }
    for name, lines in files.items():
        (home / name).write_text("\n".join(lines))
    with zipfile.ZipFile(home / "records" / "old.zip", "w") as archive:
        archive.writestr("inner.zip", "")
        archive.writestr("notes.csv", "colour,size\nred,large")
    bow_tie = shapely.Polygon([(70, 30), (71, 31), (71, 30), (70, 31)])
    gpd.GeoDataFrame(geometry=[bow_tie], crs=4326).to_file(home / "region.gpkg")
    return home


@pytest.mark.parametrize("where", ["stations", "at", "region"])
def test_faulty_inputs_are_named_without_their_folders(faulty, where):
    options = {
        "stations": {},
        "at": {"at": faulty / "farms.csv"},
        "region": {"region": faulty / "region.gpkg", "resolution": 0.25},
    }
    study = etmap.estimate_irrigation(
        [faulty / "records", faulty / "a.csv"],
        faulty / "plan.csv",
        sites=faulty / "sites.csv",
        output=faulty / "out",
        **options[where],
    )
    said = " ".join(finding.message for finding in study.findings)
    for name in ("2021/a.csv", "a.csv #2", "broken.gpkg", "old.zip/notes.csv", "plan.csv"):
        assert name in said
    assert_private(faulty / "out")


def test_grids_are_named_without_their_folder(tmp_path):
    import numpy as np

    (home := tmp_path / "private home").mkdir()
    axes = {"month": range(1, 13), "lat": [30.0, 30.5, 31.0], "lon": [70.0, 70.5, 71.0]}
    for name, value in {"tmax": 30.0, "tmin": 15.0, "wind": 2.0, "snow": 0.0}.items():
        xr.DataArray(np.full((12, 3, 3), value), axes, name=name).to_netcdf(home / f"{name}.nc")
    result = etmap.make_maps(sorted(home.iterdir()), "70,30,71,31", home / "out")
    assert any("snow.nc" in finding.message for finding in result.findings)
    assert_private(home / "out")


def test_netcdf_says_what_it_is(home):
    with xr.open_dataset(shutil.copy(home / FOLDER / "maps!" / "et0.nc", home)) as maps:
        assert "evapotranspiration" in maps.attrs["title"]
        assert maps.attrs["history"].startswith(f"Made by etmap {etmap.__version__}.")
        assert maps["month"].attrs["long_name"] == "month of the year"


@pytest.mark.parametrize("ending", ["geojson", "gpkg"])
@pytest.mark.parametrize("meant", ["!GIS/r.{}", "GIS/r.{0};2.{0}"])
def test_a_mark_in_a_path_never_leads_to_another_file(
    tmp_path, monkeypatch, boundary, ending, meant
):
    monkeypatch.chdir(tmp_path)
    for west, name in ((10, Path(meant.format(ending))), (50, Path(f"GIS/r.{ending}"))):
        boundary((west, 0, west + 1, 1)).to_file(f"made.{ending}")
        name.parent.mkdir(exist_ok=True)
        Path(f"made.{ending}").rename(name)
    assert read_region(meant.format(ending)).bounds[0] == 10


@pytest.mark.parametrize("length", [230, 320])
def test_a_map_is_made_in_a_folder_with_a_long_path(tmp_path, given_et0, length):
    """Windows' old limit is 260 letters. At 230, only the work area passes it."""
    folder = tmp_path / ("é" * 40) / ("x" * (length - len(str(tmp_path)) - 42))
    try:
        (tmp_path / ("y" * 250)).mkdir()
        folder.mkdir(parents=True)
        folder.resolve()
    except OSError:
        pytest.skip("long paths are switched off, or this is Wine, which cannot resolve them")
    given_et0((70, 30, 4), (71, 31, 4), (70, 31, 4)).to_csv(folder / "in.csv", index=False)
    options = {"interpolator": "idw", "resolution": 0.25, "netcdf": True}
    etmap.make_maps(folder / "in.csv", "70,30,71,31", folder / "out", **options)
    with rasterio.open(folder / "out" / "et0_01.tif") as january:
        assert january.read(1) == pytest.approx(4)
    assert len(pyogrio.read_dataframe(folder / "out" / "stations.gpkg", layer="stations")) == 3
    with open_netcdf(folder / "out" / "et0.nc") as maps:
        assert maps["et0"][0].filled() == pytest.approx(4)


def test_a_files_label_has_no_folder_that_the_user_did_not_type(tmp_path):
    file = tmp_path / "records" / "2020" / "a.csv"
    assert file_label(file) == file_label(file, tmp_path / "other") == "a.csv"
    assert file_label(file, tmp_path / "records") == "2020/a.csv"
    assert Path(file_label("records/a.csv")) == Path("records/a.csv")
