import json
import shutil
import subprocess

import numpy as np
import pytest
import rasterio
import shapely
import xarray as xr
from pyproj import Transformer
from rio_cogeo.cogeo import cog_validate

import etmap


def test_every_raster_is_a_valid_described_cog(colorado_folder):
    paths = sorted(colorado_folder.glob("*.tif"))
    assert len(paths) == 15
    for path in paths:
        assert cog_validate(path, strict=True, quiet=True) == (True, [], [])
        with rasterio.open(path) as raster:
            values, stored = raster.read(1, masked=True).astype(float), raster.tags(1)
            assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
            assert (raster.dtypes, raster.nodata, raster.crs) == (("float32",), -9999, "EPSG:4326")
            assert raster.descriptions[0].endswith(f"({raster.units[0]})")
            assert "grass" in raster.tags()["REFERENCE_SURFACE"]
        measured = {
            "MINIMUM": values.min(),
            "MAXIMUM": values.max(),
            "MEAN": values.mean(),
            "STDDEV": values.std(),
            "VALID_PERCENT": 100 * values.count() / values.size,
        }
        assert {key: float(stored[f"STATISTICS_{key}"]) for key in measured} == pytest.approx(
            measured
        )


def test_overviews_average_only_cells_with_values(tmp_path, given_et0):
    stations = given_et0((67, 25, 6), (72, 34, 3))
    etmap.make_maps(stations, "Pakistan", tmp_path, resolution=0.015, rasters_only=True)
    with rasterio.open(tmp_path / "et0_01.tif") as raster:
        full, factors = raster.read(1, masked=True), raster.overviews(1)
    with rasterio.open(tmp_path / "et0_01.tif", overview_level=1) as raster:
        overview = raster.read(1, masked=True)
    assert factors == [2, 4]
    down, across = np.array(full.shape) // 4
    expected = full[: 4 * down, : 4 * across].reshape(down, 4, across, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(overview[:down, :across].filled(-1), expected.filled(-1), atol=1e-5)


def test_idw_agrees_with_gdal_grid_on_a_projected_grid(tmp_path, require, given_et0, boundary):
    require(shutil.which("gdal_grid"), "needs GDAL's programs")
    rng = np.random.default_rng(4)
    lon, lat, et0 = rng.uniform([[68.6], [0.1], [2]], [[69.4], [0.9], [8]], (3, 12))
    stations = given_et0(*zip(lon, lat, et0, strict=True))
    region, options = boundary((68.7, 0.2, 69.3, 0.8)), {"crs": "EPSG:32642", "resolution": "1km"}
    etmap.make_maps(stations, region, tmp_path / "out", rasters_only=True, **options)
    with rasterio.open(tmp_path / "out" / "et0_01.tif") as raster:
        ours, (left, bottom, right, top) = raster.read(1, masked=True), raster.bounds

    points = shapely.points(*Transformer.from_crs(4326, 32642, always_xy=True).transform(lon, lat))
    boundary(*points, crs=32642, et0=et0).to_file(tmp_path / "points.geojson")
    frame = f"-txe {left} {right} -tye {top} {bottom} -outsize {ours.shape[1]} {ours.shape[0]}"
    algorithm = "-q -zfield et0 -a invdistnn:power=2:radius=1e6:max_points=12"
    command = ["gdal_grid", *f"{algorithm} {frame}".split(), "points.geojson", "gdal.tif"]
    subprocess.run(command, cwd=tmp_path, check=True)
    with rasterio.open(tmp_path / "gdal.tif") as raster:
        theirs = raster.read(1)[:: -1 if raster.transform.e > 0 else 1]
    # GDAL measures on the ellipsoid's plane, where a degree north is 0.7 % shorter than one east.
    assert np.abs(ours - theirs).max() < 0.02
    assert np.abs(ours - theirs).mean() < 0.004


def test_netcdf_holds_the_same_maps(colorado_folder, tmp_path):
    with rasterio.open(colorado_folder / "et0_07.tif") as raster:
        july = raster.read(1, masked=True).filled(np.nan)
    # On Windows, xarray cannot open a file in a folder with an accent.
    with xr.open_dataset(shutil.copy(colorado_folder / "et0.nc", tmp_path)) as dataset:
        np.testing.assert_array_equal(dataset["et0"].sel(month=7), july)
        assert dataset["et0"].attrs["units"] == "mm day-1"
        assert dataset["lat"].attrs["units"] == "degrees_north"
        assert dataset["et0_annual"].dims == dataset["uncertainty_annual"].dims == ("lat", "lon")


def test_gdal_places_the_netcdf(colorado_folder, require):
    require(shutil.which("gdalinfo"), "needs GDAL's programs")
    command = ["gdalinfo", "-json", "NETCDF:et0.nc:et0"]
    seen = json.loads(subprocess.run(command, cwd=colorado_folder, capture_output=True).stdout)
    with rasterio.open(colorado_folder / "et0_07.tif") as raster:
        assert seen["geoTransform"] == pytest.approx(raster.transform.to_gdal())
    assert len(seen["bands"]) == 12
    assert "WGS 84" in seen["coordinateSystem"]["wkt"]
