"""Writing a map folder."""

import errno
import math
import shutil
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import copy_context
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from etmap.errors import InputError
from etmap.export.figures.drawing import is_drawn_here
from etmap.export.folder import RUN_RECORD, replacing
from etmap.export.geotiff import BYTES_PER_CELL, GeoTiffWriter, compressors
from etmap.export.netcdf import netcdf_writer
from etmap.export.ownership import clear_for, free_name
from etmap.export.pictures import picture_names, start_pictures, write_picture
from etmap.export.qgis.elements import document, raster_style
from etmap.export.qgis.project import qgis_writers
from etmap.export.run_record import Provenance, write_run_record
from etmap.export.tables import write_csv
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer
from etmap.maps.scales import colour_scales
from etmap.maps.statistics import Statistics
from etmap.maps.strips import STRIP_ROWS, AreaCells
from etmap.maps.summary import Summariser, Summary
from etmap.messages import Progress, option, silent
from etmap.settings.mapping import MapSettings
from etmap.threads import import_alongside

REPORT = "report.html"
# Writes one file of the folder, given the summary and the file's path.
Writer = Callable[[Summary, Path], object]


def write_map_folder(
    job: MapJob,
    settings: MapSettings,
    folder: Path,
    provenance: Provenance,
    *,
    threads: int,
    refresh: bool = False,
    progress: Progress = silent,
    more: Mapping[str, Writer] | None = None,
) -> tuple[list[Path], Summary | None]:
    """Write all of a job's files, or none. `refresh` is as for `clear_for`.

    `more` are further files by name. There is a summary unless only rasters are written.
    """
    writers = {} if settings.rasters_only else _usual_writers(job)
    writers.update(more or {})
    writers = {free_name(folder, name): write for name, write in writers.items()}
    netcdf = f"{job.source.quantity.name}.nc" if settings.netcdf else None
    names = [layer.name + ending for layer in job.layers for ending in (".tif", ".qml")]
    if netcdf:
        names.append(netcdf)
    names += writers
    may_replace = partial(
        clear_for,
        names=names,
        overwrite=settings.overwrite,
        refresh=refresh,
        inputs=provenance.files,
    )
    with replacing(folder, may_replace) as stage:
        with closing(_OtherFiles(job, writers, stage)) as other_files:
            _write_rasters(job, stage, other_files, netcdf, threads, progress)
            other_files.wait(progress)
        summary = other_files.summary
        details = _details(job, full=summary is not None)
        write_run_record(stage, provenance, details)
    return [folder / name for name in (*names, RUN_RECORD)], summary


class _OtherFiles:
    """The files beside the rasters. One thread writes them while the rasters are compressed."""

    def __init__(self, job: MapJob, writers: Mapping[str, Writer], stage: Path) -> None:
        self._job, self._writers, self._stage = job, writers, stage
        self._thread = ThreadPoolExecutor(1)
        self._writing: dict[str, Future[object]] = {}
        self.summariser = Summariser(job) if writers else None
        self.summary: Summary | None = None

    def prepare(self) -> None:
        """Load the libraries of the report and the pictures while the cells are worked out."""
        if REPORT in self._writers:
            self._thread.submit(import_alongside, "etmap.export.report.maps")
            if is_drawn_here():
                self._thread.submit(import_alongside, "etmap.export.figures.maps")

    def start(self, statistics: Mapping[Layer, Statistics]) -> None:
        """Begin to write, once every cell is known."""
        _write_styles(self._job, statistics, self._stage)
        if self.summariser:
            self.summary = self.summariser.summary(statistics)
            if REPORT in self._writers:  # a failure shows when the picture is asked for again
                self._thread.submit(copy_context().run, start_pictures, self.summary)
            for name, write in self._writers.items():
                task = partial(write, self.summary, self._stage / name)
                self._writing[name] = self._thread.submit(copy_context().run, task)

    def wait(self, progress: Progress) -> None:
        """Wait until all are written."""
        for number, (name, written) in enumerate(self._writing.items()):
            progress(f"Writing {name}", number, len(self._writing))
            written.result()

    def close(self) -> None:
        """Begin no more files."""
        self._thread.shutdown(cancel_futures=True)


def _usual_writers(job: MapJob) -> dict[str, Writer]:
    """The tables, the QGIS project, the report and the pictures, in the order of their making."""
    writers: dict[str, Writer] = {"zones.csv": lambda done, path: write_csv(done.zone_table, path)}
    if review := job.stations:
        tables = {
            "stations.csv": review.table,
            f"errors_by_{job.source.timeline.step}.csv": review.accuracy.by_step,
            "errors_by_station.csv": review.accuracy.by_station,
        }
        writers |= {name: partial(_write_table, table) for name, table in tables.items()}
    writers |= qgis_writers(job)
    pictures = {file: partial(write_picture, series) for series, file in picture_names(job).items()}
    return writers | {REPORT: _write_report} | pictures


def _write_report(summary: Summary, path: Path) -> None:
    from etmap.export.report.maps import write_report

    write_report(summary, path)


def _write_styles(job: MapJob, statistics: Mapping[Layer, Statistics], stage: Path) -> None:
    main = job.source.quantity
    if not any(cells.count for layer, cells in statistics.items() if layer.quantity == main):
        raise InputError(
            "No cell of the region gets a value, so the maps would be blank. Raise any "
            f"{option('max_distance')} (it is in km), or use a finer {option('resolution')}."
        )
    scales = colour_scales(job, statistics)
    styles = {series: document(raster_style(scale)) for series, scale in scales.items()}
    for layer in statistics:
        (stage / f"{layer.name}.qml").write_bytes(styles[layer.series])


def _write_table(table: Any, summary: Summary, path: Path) -> None:
    write_csv(table, path)


def _write_rasters(
    job: MapJob,
    stage: Path,
    other_files: _OtherFiles,
    netcdf_name: str | None,
    threads: int,
    progress: Progress,
) -> None:
    """Stream every group once, to all that need its cells."""
    grid, tags, layers, summariser = job.area.grid, job.tags, job.layers, other_files.summariser
    cells = AreaCells(
        job.area, job.dem, threads=threads, by_zone=summariser is not None, groups=len(job.groups)
    )
    scratch = stage.with_name("scratch")
    scratch.mkdir()
    # Progress counts each layer twice: when it is worked out, and when it is compressed.
    strips_each, compressed = math.ceil(grid.height / STRIP_ROWS), 0
    compressing: Iterable[None] = ()
    statistics: dict[Layer, Statistics] = {}
    with ExitStack() as files, compressors(threads) as pool:
        netcdf = None
        if netcdf_name:
            netcdf = files.enter_context(netcdf_writer(stage / netcdf_name, job))
        for group in job.groups:
            _check_space(scratch, BYTES_PER_CELL * len(group.layers) * grid.width * grid.height)
            geotiffs = GeoTiffWriter(group.layers, grid, scratch)
            for number, strip in enumerate(cells.strips(group), start=1):
                if number == 1 and not statistics:
                    other_files.prepare()  # any sooner, and the first strip would wait for it
                geotiffs.add(strip)
                if summariser:
                    summariser.add(group, strip)
                if netcdf:
                    netcdf.add(group.layers, strip)
                done = len(statistics) + compressed + len(group.layers) * number // strips_each
                progress("Interpolating", done, 2 * len(layers))
            statistics |= geotiffs.statistics
            # Wait for the group before, which was compressed while this one was worked out.
            compressed += len(list(compressing))
            compressing = geotiffs.finish(stage, tags, pool)
        other_files.start(statistics)
        for number, _ in enumerate(compressing, start=compressed + 1):
            progress("Compressing", len(layers) + number, 2 * len(layers))


def _check_space(folder: Path, needed: float) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        reason = (
            f"it needs {needed / 1e6:,.1f} MB while it works, and {free / 1e6:,.1f} MB are free"
        )
        raise OSError(errno.ENOSPC, reason)


def _details(job: MapJob, *, full: bool) -> dict[str, Any]:
    """What `run.json` says of the maps."""
    grid, review = job.area.grid, job.stations
    details = {
        "reference_surface": job.notes.get("REFERENCE_SURFACE"),
        "grid": {"crs": grid.crs.to_string()}
        | {key: getattr(grid, key) for key in ("cell", "left", "top", "width", "height")},
        "interpolator": {"name": job.source.name, "description": job.source.description},
        "warnings": job.findings,
    }
    if not (full and review):
        return details
    errors = {"rmse_mm_day": review.accuracy.rmse, "total_rmse_mm": review.accuracy.total_rmse}
    return details | {
        "leave_one_out": {"stations": review.accuracy.stations}
        | {key: round(value, 3) if math.isfinite(value) else None for key, value in errors.items()},
        "extrapolation": {key: round(x, 3) for key, x in asdict(review.extrapolation).items()},
    }
