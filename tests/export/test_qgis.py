"""The map folder in real QGIS, which calls a layer valid however wrongly it is drawn."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
from matplotlib import colormaps
from matplotlib.image import imread

import etmap


@pytest.fixture
def open_in_qgis(require, tmp_path):
    python = os.environ.get("ETMAP_QGIS_PYTHON", "/usr/bin/python3")
    probe = [python, "-c", "import importlib.util as u; exit(not u.find_spec('qgis'))"]
    found = shutil.which(python) and subprocess.run(probe).returncode == 0
    require(found, "needs QGIS's Python bindings (set ETMAP_QGIS_PYTHON)")

    def run(folder):
        copy = shutil.copytree(folder, tmp_path / "moved again")  # QGIS writes beside its files
        script, picture = Path(__file__).with_name("inspect_in_qgis.py"), tmp_path / "canvas.png"
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
        done = subprocess.run([python, script, copy, picture], env=environment, capture_output=True)
        assert done.stdout, done.stderr.decode()
        return json.loads(done.stdout), imread(picture)[..., :3]

    return run


def colour_errors(seen, picture, folder):
    """How far each drawn pixel is from the colour that the annual raster's value should get."""
    left, bottom, right, top = seen["view"]
    rows, columns = np.random.default_rng(0).integers([[600], [800]], size=(2, 1200))
    x, y = left + (columns + 0.5) / 800 * (right - left), top - (rows + 0.5) / 600 * (top - bottom)
    with rasterio.open(folder / "et0_annual.tif") as raster:
        values = np.ravel(list(raster.sample(zip(x, y, strict=True))))
    low, high = seen["layers"]["ET0 annual"]["limits"]
    expected = colormaps["viridis"]((values - low) / (high - low))[:, :3]
    return np.abs(picture[rows, columns] - expected).max(axis=1)[values > 0]


def test_the_moved_project_opens_styled_and_zoomed(open_in_qgis, colorado_folder):
    seen, picture = open_in_qgis(colorado_folder)
    assert seen["crs"] == "EPSG:4326"
    assert {layer["crs"] for layer in seen["layers"].values()} == {"EPSG:4326"}
    assert seen["showing"] == ["Stations", "Region", "ET0 annual"]

    rasters = {name: layer for name, layer in seen["layers"].items() if "limits" in layer}
    assert len(rasters) == 15
    assert {layer["renderer"] for layer in rasters.values()} == {"singlebandpseudocolor"}
    months = [layer for layer in rasters.values() if layer["suffix"] == " mm/day"]
    assert len(months) == 12
    assert len({tuple(layer["limits"]) for layer in months}) == 1
    with rasterio.open(colorado_folder / "et0_annual.tif") as raster:
        annual = raster.read(1, masked=True)
    low, high = rasters["ET0 annual"]["limits"]
    assert annual.min() - 100 < low <= annual.min() < annual.max() <= high < annual.max() + 100
    assert rasters["ET0 annual"]["ramp"] == "#21918c"

    assert seen["lone_raster"] == rasters["ET0 July"]
    assert "ET0 July (mm/day)" in seen["lone_raster"]["band"]
    assert seen["lone_stations"] == seen["layers"]["Stations"]
    assert seen["lone_stations"]["renderer"] == "categorizedSymbol"
    assert seen["lone_stations"]["features"] == 185

    errors = colour_errors(seen, picture, colorado_folder)
    assert len(errors) > 500  # the region fills the view
    assert np.quantile(errors, 0.9) < 0.06  # the rest lie under markers and outlines


@pytest.mark.parametrize("resolution", ["0.02", "2km"])
def test_a_map_across_the_date_line(open_in_qgis, tmp_path, given_et0, boundary, resolution):
    stations = given_et0((179, -17, 3), (-179, -16, 5), (179.5, -15.5, 4))
    region = boundary((178.5, -17.5, 181.5, -15), name=["<a & b>"])
    etmap.make_maps(stations, region, tmp_path / "out", resolution=resolution)
    seen, picture = open_in_qgis(tmp_path / "out")
    assert ("Lambert" in seen["wkt"]) == (resolution == "2km")
    errors = colour_errors(seen, picture, tmp_path / "out")
    assert len(errors) > 500
    assert np.quantile(errors, 0.9) < 0.06
