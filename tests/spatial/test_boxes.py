import subprocess
import sys

import numpy as np
import pytest

import etmap
from etmap.errors import SettingsError
from etmap.settings.area import AreaSettings
from etmap.spatial.boundaries import read_region
from etmap.workflow.batch.job_file import read_job_file


def region(given):
    return read_region(AreaSettings.checked({"region": given}).region)


@pytest.mark.parametrize(
    ("given", "bounds"),
    [
        ("-109,37,-102.5,41", (-109, 37, -102.5, 41)),
        ("(−109, 37, −102.5, 41)", (-109, 37, -102.5, 41)),
        ((-109, 37, -102.5, 41), (-109, 37, -102.5, 41)),
        (np.array([-109, 37, -102.5, 41]), (-109, 37, -102.5, 41)),
        ("251 37 257.5 41", (-109, 37, -102.5, 41)),
        ("-170,-10,170,0", (-170, -10, 170, 0)),
        ("-179,0,179,1", (-179, 0, 179, 1)),
        ("170,-20,-170,-10", (170, -20, 190, -10)),
        ("0,-90,360,90", (-180, -90, 180, 90)),
    ],
)
def test_a_box_however_it_is_written(given, bounds):
    assert region(given).bounds == bounds


def test_a_box_is_named_by_its_edges():
    assert region("170,-20,-170,10.5").name == "170°E to 170°W, 20°S to 10.5°N"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("37,-109,41,-102", "longitude comes first"),
        ("500000,4000000,600000,4100000", "in degrees"),
        ("-109,41,-102,37", "south must be below"),
        ("-102,37,-109,41", "Swap the two"),
        ("70,5,30,72,31", "four numbers"),
    ],
)
def test_a_box_that_cannot_be_meant_is_refused(given, message):
    with pytest.raises(SettingsError, match=message):
        region(given)


def test_a_box_on_the_command_line_in_python_and_in_a_job_file(cli, given_et0, tmp_path):
    stations = tmp_path / "stations.csv"
    given_et0((-70.5, -30.5, 3), (-69.5, -29.5, 5)).to_csv(stations, index=False)
    options = ("--resolution", "0.5", "--rasters-only", "-o", tmp_path / "a")
    assert cli("map", stations, "--region", "-71,-31,-69,-29", *options).code == 0
    etmap.make_maps(
        stations, (-71, -31, -69, -29), tmp_path / "b", resolution=0.5, rasters_only=True
    )
    (tmp_path / "jobs.toml").write_text(
        '[[job]]\nstations = "stations.csv"\nregion = [-71, -31, -69, -29]\noutput = "c"\n'
        "resolution = 0.5\nrasters_only = true"
    )
    assert etmap.run_batch(tmp_path / "jobs.toml").counts["done"] == 1
    assert len({(tmp_path / name / "et0_07.tif").read_bytes() for name in "abc"}) == 1


def test_words_in_a_job_file_are_not_paths(tmp_path):
    (tmp_path / "jobs.toml").write_text(
        '[[job]]\nstations = ["World", "Chile"]\nregion = "-71,-31,-69,-29"\noutput = "world"'
    )
    (job,) = read_job_file(tmp_path / "jobs.toml")
    assert (job.stations, job.region) == (("World", str(tmp_path / "Chile")), "-71,-31,-69,-29")


def test_rasters_of_a_geojson_region_need_no_geopandas(colorado_csv, colorado_boundary, tmp_path):
    script = (
        "import sys, etmap; etmap.make_maps(*sys.argv[1:], resolution=1, rasters_only=True);"
        "print(*{'geopandas', 'pyogrio', 'matplotlib', 'xarray'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, colorado_csv, colorado_boundary, tmp_path]
    assert not subprocess.run(command, capture_output=True, check=True).stdout.strip()
