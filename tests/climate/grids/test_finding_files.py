"""Every file and zip member among the sources is used, is named, or stops the run."""

import gzip
import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
import rasterio

import etmap
from etmap.climate.grids.sources import split_sources
from etmap.errors import InputError
from etmap.tables.files import list_files


@pytest.fixture
def folder(truth, tmp_path):
    (tmp_path / "proj").mkdir()
    truth.temperatures().to_netcdf(tmp_path / "proj" / "temperatures.nc")
    return tmp_path / "proj"


def messages(result):
    return " ".join(finding.message for finding in result.findings)


def zipped(path, *files):
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            archive.write(file, file.name)


@pytest.mark.parametrize("name", ["normals_with_metadata.csv", "readme.txt", "urls.csv.gz"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_station_file_among_grids_is_used_whatever_its_name(folder, name, encoding):
    site = {"station": "Rocky Ford", "lat": 39, "lon": -104.5, "elevation": 1900}
    normals = pd.DataFrame(site | {"month": range(1, 13), "et0": 3.0})
    normals.to_csv(folder / name, index=False, encoding=encoding)
    check = etmap.check_stations(folder)
    assert list(check.stations.index) == ["Rocky Ford"]
    assert list(check.grids["variable"]) == ["tmax", "tmin"]


def test_other_files_among_grids_are_named(folder, opened):
    others = {
        "about.txt": "Downloaded for the canal study.\nIt has 12 months, of the year 2001.",
        "links.csv": "file\nhttps://example.org/2001/1.nc\nhttps://example.org/2001/2.nc",
        "basin.geojson": "{}",
        "photo.jpg": "",
    }
    for name, text in others.items():
        (folder / name).write_text(text)
    shutil.copy(folder / "temperatures.nc", folder / "2002.nc.part")
    assert split_sources([folder]) == ([], [folder])
    assert all(name in messages(opened(folder)) for name in [*others, "2002.nc.part"])


def test_a_file_is_what_its_content_says(truth, folder, opened):
    (folder / "temperatures.nc").rename(folder / "temperatures.dat")
    truth.raster(folder / "prec.tif", truth.rain * 30).rename(folder / "prec.nc")
    assert [file.kind for file in list_files(folder)] == ["raster", "netcdf"]
    assert set(opened(folder).series) == {"tmax", "tmin", "rain"}
    (folder / "wind.nc").write_bytes(b"GRIB\0\0\0\2")
    with pytest.raises(InputError, match=r"wind\.nc: is GRIB"):
        opened(folder)


def test_a_zip_that_cannot_be_read_is_not_passed_over(folder, opened, tmp_path):
    zipped(tmp_path / "2002.zip", folder / "temperatures.nc")
    zipped(folder / "outer.zip", tmp_path / "2002.zip")
    [finding] = opened(folder).findings
    assert finding.level == "warning"
    assert "2002.zip" in finding.message
    (folder / "cut.zip").write_bytes((tmp_path / "2002.zip").read_bytes()[:-100])
    with pytest.raises(InputError, match=r"cut\.zip: is damaged"):
        opened(folder)


def test_only_identical_members_are_copies(truth, opened, tmp_path):
    for year in ("2020", "2021"):
        (tmp_path / year).mkdir()
        truth.temperatures(pd.date_range(year, periods=40)).to_netcdf(tmp_path / year / "data.nc")
        zipped(tmp_path / f"{year}.zip", tmp_path / year / "data.nc")
    (tmp_path / "data.nc.gz").write_bytes(gzip.compress((tmp_path / "2020/data.nc").read_bytes()))
    shutil.rmtree(tmp_path / "2021")
    grids = opened(tmp_path)
    assert len(grids.dates) == 80
    assert "2020.zip" in messages(grids)
    assert "2021.zip" not in messages(grids)


def test_a_map_written_among_its_grids_can_be_made_again(truth, folder):
    def mapped():
        result = etmap.make_maps(folder, truth.box, folder, netcdf=True, overwrite=True)
        inputs = json.loads((folder / "run.json").read_bytes())["inputs"]
        assert [each["file"] for each in inputs] == ["temperatures.nc"]
        with rasterio.open(folder / "et0_annual.tif") as raster:
            return raster.read(), messages(result)

    (first, _), (second, said) = mapped(), mapped()
    np.testing.assert_array_equal(first, second)
    assert "own earlier results" in said


def test_estimates_left_among_grids_are_no_stations(folder):
    etmap.interpolate_at(folder, "39,-104.3", output=folder / "farm.csv")
    assert split_sources([folder]) == ([], [folder])


def test_another_programs_run_json_hides_nothing(folder, opened):
    (folder / "run.json").write_text('{"outputs": ["temperatures.nc"]}')
    assert len(opened(folder).dates) == 12
