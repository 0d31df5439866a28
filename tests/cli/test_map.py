"""The map folder, through the command line."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import rasterio

STORED = Path(__file__).parents[1] / "data"
RASTERS = [f"et0_{month:02d}" for month in range(1, 13)] + ["et0_annual"]


@pytest.fixture
def quick_map(cli, tmp_path, given_et0):
    given_et0((67, 25, 6), (72, 34, 3), (70, 30, 5)).to_csv(tmp_path / "in.csv", index=False)

    def run(*more, stations=tmp_path / "in.csv", output=tmp_path / "out"):
        return cli("map", stations, "--region", "PK", "-o", output, "--resolution", 1, *more)

    return run


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_a_full_folder(colorado_folder, colorado_csv, cli):
    rasters = [*RASTERS, "station_distance", "uncertainty_annual"]
    assert names(colorado_folder) == {
        *(name + ending for name in rasters for ending in (".tif", ".qml")),
        *("et0.qgz", "et0.nc", "et0_annual.png", "et0_monthly.png", "report.html", "run.json"),
        *("stations.csv", "stations.gpkg", "zones.csv"),
        *("errors_by_month.csv", "errors_by_station.csv"),
    }
    assert (colorado_folder / "stations.csv").read_text("utf-8") == cli("et0", colorado_csv).out
    text = (colorado_folder / "run.json").read_text("utf-8")
    record = json.loads(text)
    assert record["inputs"][0]["sha256"] == hashlib.sha256(colorado_csv.read_bytes()).hexdigest()
    assert set(record["outputs"]) == names(colorado_folder) - {"run.json"}
    assert record["settings"]["neighbors"] == 12
    assert str(colorado_csv.parent) not in text


def test_rasters_only(quick_map, tmp_path):
    run = quick_map("--rasters-only")
    assert (run.code, run.out) == (0, "")
    assert names(tmp_path / "out") == {"run.json"} | {
        n + e for n in RASTERS for e in (".tif", ".qml")
    }
    warnings = json.loads((tmp_path / "out" / "run.json").read_text("utf-8"))["warnings"]
    assert f"warning: {warnings[0]['message']}" in run.err


def test_overwrite_is_needed_and_touches_only_own_files(quick_map, tmp_path):
    out = tmp_path / "out"
    quick_map()
    refused = quick_map("--rasters-only")
    assert refused.code == 1
    assert "--overwrite" in refused.err
    for name in ("et0_01.tif.aux.xml", "et0_notes.txt", "zones.csv"):
        (out / name).write_text("mine")
    assert quick_map("--rasters-only", "--overwrite").code == 0
    others = {name for name in names(out) if not name.endswith((".tif", ".qml"))}
    assert others == {"run.json", "et0_notes.txt", "zones.csv"}
    assert not (out / "station_distance.tif").exists()


def test_users_files_with_our_names_are_never_replaced(quick_map, tmp_path):
    original = (tmp_path / "in.csv").read_bytes()
    (tmp_path / "stations.csv").write_bytes(original)
    as_input = quick_map("--overwrite", stations=tmp_path / "stations.csv", output=tmp_path)
    assert "is an input of this run" in as_input.err
    assert "no record of writing" in quick_map("--overwrite", output=tmp_path).err
    assert (tmp_path / "stations.csv").read_bytes() == original


def test_a_stored_run_record_opens_and_a_newer_one_is_refused(quick_map, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    shutil.copy(STORED / "run_v1.json", out / "run.json")
    (out / "zones.csv").write_text("listed in the record")
    assert quick_map("--overwrite").code == 0
    (out / "run.json").write_text('{"format": "etmap-run", "format_version": 2}')
    assert "newer etmap" in quick_map("--overwrite").err


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--region", "Pakstan"], 1, "Did you mean Pakistan"),
        (["--zones", "absent.gpkg"], 1, "absent.gpkg: no such boundary file"),
        (["--dem", "absent.tif"], 1, "absent.tif: no such elevation raster"),
        (["--resolution", "1m"], 1, "coarser"),
        (["--resolution", "1000"], 2, "write 1000m"),
        (["--each-day"], 1, "only from daily records"),
        (["--method", "guess"], 2, "hargreaves"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_nothing(quick_map, tmp_path, arguments, code, message):
    run = quick_map(*arguments)
    assert run.code == code
    assert message in run.err
    assert not (tmp_path / "out").exists()


def test_an_output_that_is_a_file(quick_map, tmp_path):
    run = quick_map(output=tmp_path / "in.csv")
    assert run.code == 1
    assert "cannot write the results" in run.err


def test_pakistan_from_temperatures(cli, shared_data, tmp_path):
    stations = shared_data / "monthly" / "pakistan.csv"
    run = cli("map", stations, "--region", "Pakistan", "-o", tmp_path, "--resolution", 0.1)
    assert "Hyderabad" in run.err
    with rasterio.open(tmp_path / "et0_annual.tif") as raster:
        (sindh,), (chitral,), (india,) = raster.sample([(68.4, 26.2), (71.8, 35.8), (75, 26)])
    assert 2400 > sindh > 1600 > 1400 > chitral > 800
    assert india == -9999
    assert pd.read_csv(tmp_path / "zones.csv")["peak_month"][0] == 6


def test_help_imports_nothing_heavy():
    code = "import sys, etmap.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"numpy", "pandas", "pydantic"} & set(loaded.split())
