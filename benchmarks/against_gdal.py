"""Check that the plain IDW that speed.py times agrees with brute force, and with GDAL.

    python benchmarks/against_gdal.py

It needs GDAL's programs on the PATH.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import rasterio
from speed_inputs import colorado
from timing import ALGORITHMS, BANDS, COLORADO, FINE, gdal_grid, timed

import etmap
from etmap.spatial.places import distances_km, unit_vectors

PLAIN = {"interpolator": "idw", "rasters_only": True}


def read(path: Path) -> np.ndarray:
    with rasterio.open(path) as raster:
        return raster.read(1, masked=True).filled(np.nan)


def against_brute_force(folder: Path, stations: gpd.GeoDataFrame, grid) -> None:
    """Every cell of every month, from all distances in double precision."""
    maps = np.stack([read(folder / "ours" / f"{band}.tif") for band in BANDS[:12]], axis=-1)
    xyz, values = unit_vectors(lon=stations.lon, lat=stations.lat), stations[BANDS[:12]].to_numpy()
    worst, ties = 0.0, 0
    for row, lat in zip(maps, grid.y, strict=True):
        km = distances_km(unit_vectors(lon=grid.x, lat=lat), xyz)
        order = np.argsort(km, axis=1)[:, :13]
        km = np.maximum(np.take_along_axis(km, order, axis=1), 1e-9)
        errors = []
        # Where two stations tie for twelfth place, to a micrometre, either is right.
        tied = km[:, 12] - km[:, 11] < 1e-9
        for twelfth in (np.full(len(km), 11), 11 + tied):
            chosen = np.column_stack([order[:, :11], order[np.arange(len(km)), twelfth]])
            weights = km[:, :12] ** -2 / (km[:, :12] ** -2).sum(axis=1, keepdims=True)
            errors.append(
                np.abs(np.einsum("cn,cnm->cm", weights, values[chosen]) - row).max(axis=1)
            )
        worst, ties = max(worst, np.nan_to_num(np.minimum(*errors)).max()), ties + tied.sum()
    print(f"Largest difference from brute force: {worst:.4f} mm/day ({ties} cells have a tie)")
    assert worst < 0.002


def against_gdal(folder: Path, given: Path, stations: gpd.GeoDataFrame, grid) -> None:
    """GDAL measures on the plane, so the two are the same algorithm only in a true projection."""
    whole, cut = folder / "whole.tif", folder / "cut.tif"
    gdal_grid(folder / "points.gpkg", "et0_07", ALGORITHMS["invdist"], vars(grid), whole)
    timed("gdalwarp", "-cutline", COLORADO, "-dstnodata", -9999, whole, cut)
    outline = np.isnan(read(folder / "ours" / "et0_07.tif")) != np.isnan(read(cut))
    print(f"Cells that only one side clips: {outline.sum()}")
    crs = "+proj=stere +lat_0=39 +lon_0=-105.5 +datum=WGS84"
    stations.to_crs(crs).to_file(folder / "projected.gpkg")
    for name, algorithm, count in (
        ("invdistnn", "invdistnn:power=2:radius=400000:max_points=12", 12),
        ("invdist", ALGORITHMS["invdist"], len(stations)),
    ):
        options = {"crs": crs, "resolution": "2km", "neighbors": count}
        grid = etmap.make_maps(given, COLORADO, folder / name, **options, **PLAIN).grid
        ours, theirs = folder / name / "et0_07.tif", folder / "theirs.tif"
        gdal_grid(folder / "projected.gpkg", "et0_07", algorithm, vars(grid), theirs)
        mean = np.nanmean(np.abs(read(ours) - read(theirs)))
        print(f"Mean difference from {name} in July, projected: {mean:.4f} mm/day")
        assert mean < 0.002


def main() -> None:
    with TemporaryDirectory() as scratch:
        colorado(folder := Path(scratch))
        given, stations = folder / "given.csv", gpd.read_file(folder / "points.gpkg")
        grid = etmap.make_maps(given, COLORADO, folder / "ours", resolution=FINE, **PLAIN).grid
        against_brute_force(folder, stations, grid)
        against_gdal(folder, given, stations, grid)


if __name__ == "__main__":
    main()
