"""Paths are plain paths, and results never name the user's folders."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import netCDF4
import pytest
import rasterio
import xarray as xr

import etmap
from etmap.export.privacy import without_folders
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
    assert any(str(home) in finding.message for finding in result.findings)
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
    for path in maps.iterdir():
        contents = [path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents = [archive.read(name) for name in archive.namelist()]
        assert not any(b"private home" in content for content in contents), path.name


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


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "{0}/a.csv: 5 mm/day ('{0}/b c.csv')",
            "a.csv: 5 mm/day ('b c.csv')",
        ),
        ("{0}/a.zip/inner.csv", "a.zip/inner.csv"),
        (r"C:\Users\A B\a.csv has mm/day, as has D:\b.csv", "a.csv has mm/day, as has b.csv"),
        (r"Skipped \\office\share\a.csv", "Skipped a.csv"),
        ("north / south, MJ /m2/day, https://wmo.int/tmp/x, ../a/b.csv", None),
    ],
)
def test_absolute_paths_are_cut_and_all_else_stays(tmp_path, text, shown):
    (folder := tmp_path / "my data").mkdir()
    assert without_folders({"key": [text.format(folder)]}) == {"key": [shown or text]}


def test_a_files_label_has_no_folder_that_the_user_did_not_type(tmp_path):
    file = tmp_path / "records" / "2020" / "a.csv"
    assert file_label(file) == file_label(file, tmp_path / "other") == "a.csv"
    assert file_label(file, tmp_path / "records") == "2020/a.csv"
    assert Path(file_label("records/a.csv")) == Path("records/a.csv")
