"""Time etmap beside a loop of gdal_grid and gdalwarp, and check that the maps agree.

    python benchmarks/against_gdal.py

The work is Colorado's 185 stations with given ET0, at 0.004°, as 13 clipped COGs. It needs GDAL's
programs on the PATH. On a larger machine, hold it to two cores with `taskset -c 0,1`.
"""

import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
from timing import COLORADO, ETMAP, given_et0, hardware, timed

import etmap
from etmap.export.geotiff import GeoTiffWriter
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.spatial.sphere import distances_km, unit_vectors

RESOLUTION, ROUNDS = 0.004, 3
BANDS = [f"et0_{month:02d}" for month in range(1, 13)] + ["et0_annual"]
ALGORITHMS = {
    "invdistnn": "invdistnn:power=2:radius=1.5:max_points=12",
    "invdist": "invdist:power=2",
}


def station_layer(given: Path) -> gpd.GeoDataFrame:
    table = pd.read_csv(given).pivot_table(index=["lon", "lat"], columns="month", values="et0")
    table = table.assign(annual=table @ DAYS_IN_MONTH).set_axis(BANDS, axis=1).reset_index()
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.lon, table.lat), crs=4326)


def gdal_grid(points: Path, band: str, algorithm: str, like: Path, target: Path) -> float:
    with rasterio.open(like) as raster:
        (left, bottom, right, top), (height, width) = raster.bounds, raster.shape
    frame = ["-txe", left, right, "-tye", top, bottom, "-outsize", width, height]
    options = [
        "--config",
        "GDAL_NUM_THREADS",
        2,
        "-ot",
        "Float32",
        "-zfield",
        band,
        "-a",
        algorithm,
    ]
    return timed("gdal_grid", *options, *frame, points, target).seconds


def gdal_loop(folder: Path, algorithm: str) -> float:
    seconds = 0.0
    for band in BANDS:
        whole, like = folder / "whole.tif", folder / "ours" / "et0_01.tif"
        seconds += gdal_grid(folder / "points.gpkg", band, algorithm, like, whole)
        clip = ["-cutline", COLORADO, "-dstnodata", -9999, "-multi", "-wo", "NUM_THREADS=2"]
        cog = [
            "-of",
            "COG",
            "-co",
            "COMPRESS=DEFLATE",
            "-co",
            "PREDICTOR=YES",
            "-co",
            "NUM_THREADS=2",
        ]
        seconds += timed(
            "gdalwarp", "-overwrite", *clip, *cog, whole, folder / f"{band}.tif"
        ).seconds
    return seconds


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


def against_gdal(folder: Path, given: Path, stations: gpd.GeoDataFrame) -> None:
    """GDAL measures on the plane, so the two are the same algorithm only in a true projection."""
    outline = np.isnan(read(folder / "ours" / "et0_07.tif")) != np.isnan(
        read(folder / "et0_07.tif")
    )
    print(f"Cells that only one side clips: {outline.sum()}")
    crs = "+proj=stere +lat_0=39 +lon_0=-105.5 +datum=WGS84"
    stations.to_crs(crs).to_file(folder / "projected.gpkg")
    for name, algorithm, count in (
        ("invdistnn", "invdistnn:power=2:radius=400000:max_points=12", 12),
        ("invdist", ALGORITHMS["invdist"], len(stations)),
    ):
        options = {"crs": crs, "resolution": "2km", "neighbors": count, "rasters_only": True}
        etmap.make_maps(given, COLORADO, folder / name, **options)
        ours, theirs = folder / name / "et0_07.tif", folder / "theirs.tif"
        gdal_grid(folder / "projected.gpkg", "et0_07", algorithm, ours, theirs)
        mean = np.nanmean(np.abs(read(ours) - read(theirs)))
        print(f"Mean difference from {name} in July, projected: {mean:.4f} mm/day")
        assert mean < 0.002


def where_the_time_goes(folder: Path, given: Path) -> None:
    """The stages one after another; in a real run, interpolating overlaps with the next stage."""
    imports = "import etmap.cli.main, etmap.workflow.maps, geopandas, pyogrio, rasterio.features"
    stages = {"starting Python and importing": timed(sys.executable, "-c", imports).seconds}
    clock = [time.perf_counter()]

    def lap(stage: str) -> None:
        clock.append(time.perf_counter())
        stages[stage] = clock[-1] - clock[-2]

    result = etmap.make_maps(given, COLORADO, resolution=RESOLUTION, rasters_only=True)
    lap("reading, checking and planning")
    sheet, strips = next(result.sheets())
    strips = list(strips)
    lap("interpolating")
    writer = GeoTiffWriter(sheet.layers, result.grid, folder)
    for strip in strips:
        writer.add(strip)
    lap("statistics, overviews and scratch files")
    list(writer.finish(folder, {}, threads=2))
    lap("compressing")
    for stage, seconds in stages.items():
        print(f"  {stage}: {seconds:.2f} s")


def main() -> None:
    print(hardware())
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        given = given_et0(folder)
        stations = station_layer(given)
        stations.to_file(folder / "points.gpkg")
        ours = [*ETMAP, "map", given, "--region", COLORADO, "-o", folder / "ours", "--overwrite"]
        ours += ["--resolution", RESOLUTION, "--rasters-only"]
        timed(*ours)
        times = {name: [] for name in ("etmap", *ALGORITHMS)}
        for _ in range(ROUNDS):
            for name, algorithm in ALGORITHMS.items():
                times["etmap"].append(timed(*ours).seconds)
                times[name].append(gdal_loop(folder, algorithm))
        medians = {name: statistics.median(seconds) for name, seconds in times.items()}
        for name, seconds in medians.items():
            print(f"{name}: {seconds:.2f} s, {seconds / medians['etmap']:.1f} times etmap's")
        grid = etmap.make_maps(given, COLORADO, resolution=RESOLUTION).grid
        against_brute_force(folder, stations, grid)
        against_gdal(folder, given, stations)
        where_the_time_goes(folder, given)


if __name__ == "__main__":
    main()
