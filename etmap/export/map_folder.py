"""Writing a map folder."""

import errno
import math
import shutil
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from etmap.errors import InputError
from etmap.export.folder import RUN_RECORD, replacing
from etmap.export.geotiff import BYTES_PER_CELL, GeoTiffWriter
from etmap.export.netcdf import netcdf_writer
from etmap.export.qgis.geopackage import GEOPACKAGE, write_geopackage
from etmap.export.qgis.project import write_project
from etmap.export.qgis.style import document, raster_style
from etmap.export.run_record import clear_for, write_run_record
from etmap.export.tables import write_csv
from etmap.maps.atlas import Atlas
from etmap.maps.layers import Layer
from etmap.maps.scales import colour_scales
from etmap.maps.statistics import Statistics
from etmap.maps.strips import STRIP_ROWS
from etmap.maps.summary import Survey
from etmap.messages import Progress
from etmap.workflow.map_result import MapResult
from etmap.workflow.provenance import Provenance

NETCDF, PROJECT, REPORT = "et0.nc", "et0.qgz", "report.html"


def publish(
    result: MapResult, folder: Path, provenance: Provenance, *, refresh: bool, progress: Progress
) -> None:
    """Write all of a job's files, or none. `refresh` is as for `clear_for`."""
    settings, names = result.plan.settings, _file_names(result)
    clearance = partial(
        clear_for,
        names=names,
        overwrite=settings.overwrite,
        refresh=refresh,
        inputs=provenance.files,
    )
    with replacing(folder, clearance) as stage:
        survey = None if settings.rasters_only else Survey(result.plan)
        statistics = _write_rasters(result, stage, survey, progress)
        if not any(cells.count for layer, cells in statistics.items() if layer.kind == "step"):
            raise InputError(
                "No cell's centre is within --max-distance of a station, so the maps would be "
                "blank. Raise it (it is in km), or use a finer --resolution."
            )
        scales = colour_scales(statistics)
        for layer in statistics:
            (stage / f"{layer.name}.qml").write_bytes(document(raster_style(scales[layer.kind])))
        if survey:
            result.atlas = survey.atlas(statistics, result.accuracy)
            _write_companions(result, stage, progress)
        details = _details(result, provenance)
        write_run_record(stage, fingerprint=provenance.fingerprint, details=details)
    result.files = [folder / name for name in (*names, RUN_RECORD)]


def _file_names(result: MapResult) -> list[str]:
    names = [layer.name + ending for layer in result.layers for ending in (".tif", ".qml")]
    if result.plan.settings.netcdf:
        names.append(NETCDF)
    if not result.plan.settings.rasters_only:
        names += [PROJECT, GEOPACKAGE, REPORT, *_pictures(result).values(), *_table_names(result)]
    return names


def _pictures(result: MapResult) -> dict[str, str]:
    monthly = result.plan.field.timeline.step == "month"
    names = {
        "total": "et0_annual.png" if monthly else "et0_total.png",
        "step": "et0_monthly.png" if monthly else "et0_daily.png",
    }
    kinds = {layer.kind for layer in result.layers}
    return {kind: name for kind, name in names.items() if kind in kinds}


def _table_names(result: MapResult) -> list[str]:
    by_step = f"errors_by_{result.plan.field.timeline.step}.csv"
    return ["stations.csv", "zones.csv", by_step, "errors_by_station.csv"]


def _write_rasters(
    result: MapResult, stage: Path, survey: Survey | None, progress: Progress
) -> dict[Layer, Statistics]:
    """Stream every sheet once, to all that need its cells."""
    grid, tags, layers = result.grid, result.plan.tags, result.layers
    scratch = stage.with_name("scratch")
    scratch.mkdir()
    # Each layer is half done once it is worked out, and the other half is compressing it.
    strips_each, compressed = math.ceil(grid.height / STRIP_ROWS), count(1)
    statistics: dict[Layer, Statistics] = {}
    with ExitStack() as files:
        netcdf = None
        if result.plan.settings.netcdf:
            netcdf = files.enter_context(netcdf_writer(stage / NETCDF, layers, grid, tags))
        for sheet, strips in result.sheets():
            _check_space(scratch, BYTES_PER_CELL * len(sheet.layers) * grid.width * grid.height)
            geotiffs = GeoTiffWriter(sheet.layers, grid, scratch)
            for number, strip in enumerate(strips, start=1):
                geotiffs.add(strip)
                if survey:
                    survey.add(sheet, strip)
                if netcdf:
                    netcdf.add(sheet.layers, strip)
                done = 2 * len(statistics) + len(sheet.layers) * number // strips_each
                progress("Interpolating", done, 2 * len(layers))
            statistics |= geotiffs.statistics
            for _ in geotiffs.finish(stage, tags, threads=result.threads):
                progress("Compressing", len(statistics) + next(compressed), 2 * len(layers))
    return statistics


def _check_space(folder: Path, needed: float) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        reason = (
            f"it needs {needed / 1e6:,.1f} MB while it works, and {free / 1e6:,.1f} MB are free"
        )
        raise OSError(errno.ENOSPC, reason)


def _write_companions(result: MapResult, stage: Path, progress: Progress) -> None:
    """The tables, the QGIS project, the pictures and the report."""
    progress("Writing tables", 0, 3)
    from etmap.export.figures.canvas import save_figure
    from etmap.export.report.maps import write_report

    atlas = result.atlas
    tables = (result.stations, atlas.zone_table, atlas.accuracy.by_step, atlas.accuracy.by_station)
    for name, table in zip(_table_names(result), tables, strict=True):
        write_csv(table, stage / name)
    vectors = write_geopackage(stage / GEOPACKAGE, atlas.sites, atlas.region, atlas.zones)
    write_project(
        stage / PROJECT,
        grid=result.grid,
        layers=result.layers,
        scales=atlas.scales,
        vectors=vectors,
        step=atlas.step,
    )
    progress("Drawing maps", 1, 3)
    pictures = {kind: stage / name for kind, name in _pictures(result).items()}
    for kind, path in pictures.items():
        save_figure(result.figure(monthly=kind == "step"), path, dpi=300)
    progress("Writing the report", 2, 3)
    write_report(stage / REPORT, atlas, pictures)


def _details(result: MapResult, provenance: Provenance) -> dict[str, Any]:
    grid, interpolator = result.grid, result.plan.field.interpolator
    details = {
        "settings": provenance.settings,
        "inputs": provenance.inputs,
        "reference_surface": "grass (FAO-56)",
        "grid": {
            "crs": grid.crs.to_string(),
            "cell": grid.cell,
            "left": grid.left,
            "top": grid.top,
            "width": grid.width,
            "height": grid.height,
        },
        "interpolator": {"name": interpolator.name, "description": interpolator.describe()},
        "warnings": [asdict(finding) for finding in result.findings],
    }
    return details if result.plan.settings.rasters_only else details | _error_details(result.atlas)


def _error_details(atlas: Atlas) -> dict[str, Any]:
    accuracy = atlas.accuracy
    errors = {"rmse_mm_day": accuracy.rmse, "total_rmse_mm": accuracy.total_rmse}
    return {
        "leave_one_out": {"stations": accuracy.stations}
        | {key: round(value, 3) if math.isfinite(value) else None for key, value in errors.items()},
        "extrapolation": {key: round(x, 3) for key, x in asdict(atlas.extrapolation).items()},
    }
