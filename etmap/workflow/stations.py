"""Station input for every command: files or frames in, a checked `StationSet` out."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import NDArray

from etmap.climate.grids.sources import is_dataset, split_sources
from etmap.companions import with_companions
from etmap.errors import DownloadError, Finding, InputError
from etmap.messages import unused_option
from etmap.records.layouts.wide import WIDE
from etmap.records.read import read_stations
from etmap.records.sources.wmo_download import RAIN_TABLE, fetch_wmo
from etmap.records.station_tables import station_inputs
from etmap.records.stationset import StationSet
from etmap.settings.reading import ReadOptions
from etmap.tables.files import TABLE_KINDS, InputFile, list_files, unused_files
from etmap.tables.read import TableSource

Sources: TypeAlias = TableSource | Sequence[TableSource]
WMO = "wmo"
_INPUTS = (("ea", "tdew", "rh", "rh_max"), ("u2",), ("rs", "sunshine"))
_ROWS_TO_RETRY = 200_000  # in more, a proposal would cost several seconds


def load_stations(
    sources: Sources,
    options: ReadOptions,
    *,
    need_position: bool = True,
    gauges: bool = False,
) -> StationSet:
    """Read and check station records from files, folders, zips, (Geo)DataFrames and Datasets.

    The word `wmo` stands for WMO's 1991-2020 normals. The findings are returned with the
    stations, not announced. With `gauges`, stations that have nothing but rain are kept too.
    """
    _refuse_climates(_listed(sources))
    resolved: list[TableSource] = []
    findings = []
    if options.wmo_source and not any(is_word(source, WMO) for source in _listed(sources)):
        findings.append(unused_option("wmo_source", "the word wmo is not among the sources"))
    for source in _listed(sources):
        if not is_word(source, WMO):
            resolved.append(source)
            continue
        resolved += fetch_wmo(options.wmo_source)
        try:
            resolved += fetch_wmo(options.wmo_source, [RAIN_TABLE])
        except DownloadError as error:
            findings.append(Finding("no-rain", f"WMO's rain is left out. {error}"))
    read = partial(
        read_stations, resolved, need_position=need_position, terrain=_terrain, gauges=gauges
    )
    has_dataset = any(map(is_dataset, resolved))  # proposals are for tables
    try:
        stations = read(options)
    except InputError as error:
        if has_dataset:
            raise
        from etmap.proposals.answer import complete_answer

        raise complete_answer(error, resolved, options, read) from None
    if not has_dataset and _may_have_unread_inputs(stations, needs_rain=gauges):
        from etmap.proposals.answer import unread_inputs

        findings += unread_inputs(resolved, options, read)
    paths = [source for source in resolved if isinstance(source, str | os.PathLike)]
    files = [file for path in paths for file in list_files(path)]
    tables = [file for file in files if file.kind in TABLE_KINDS]
    findings += unused_files(files, used=tables, read_as="station records")
    return stations.with_findings(findings)


def _may_have_unread_inputs(stations: StationSet, *, needs_rain: bool) -> bool:
    """Whether a table of no known layout has unknown numbers, and a station lacks an input."""
    has_unknown = any(
        (source.unused_numeric and source.layout.startswith("table"))
        or (source.unused and source.layout.startswith(WIDE))
        for source in stations.sources
    )
    if not has_unknown or sum(source.rows for source in stations.sources) > _ROWS_TO_RETRY:
        return False
    counts = stations.records.groupby("station", observed=True).count()
    inputs = [*_INPUTS, ("rain",)] if needs_rain else _INPUTS
    return any((counts.filter(items=names).sum(axis="columns") == 0).any() for names in inputs)


def source_files(sources: Sources) -> list[Path]:
    """The user's files that a read would open. WMO's are pinned by their hashes, and left out."""
    inputs = station_inputs([source for source in _listed(sources) if not is_word(source, WMO)])
    paths = dict.fromkeys(file.path for file in inputs if isinstance(file, InputFile))
    return [part for path in paths for part in with_companions(path)]


def files_read(sources: Sources, reading: ReadOptions, *others: object) -> list[object]:
    """All that a command reads and must not replace: stations, their sites, and any others."""
    sites = [] if reading.sites is None else [reading.sites]
    return [*source_files([*_listed(sources), *sites]), *others]


def _listed(sources: Sources) -> list[TableSource]:
    if isinstance(sources, pd.Series):
        return [sources.to_frame()]
    if isinstance(sources, str | os.PathLike | pd.DataFrame) or is_dataset(sources):
        return [sources]
    return list(sources)


def _refuse_climates(sources: list[TableSource]) -> None:
    for source in sources:
        is_world = is_word(source, "world") and not Path("world").exists()
        if is_world or not split_sources([source])[0]:
            name = source if isinstance(source, str | os.PathLike) else "The dataset"
            raise InputError(
                f"{name} is a gridded climate, and this needs station records. Use it with "
                "etmap map, interpolate or water."
            )


def is_word(source: TableSource, word: str) -> bool:
    """Whether a source is `wmo` or `world`, in any letter case."""
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower() == word


def _terrain(lon: NDArray[Any], lat: NDArray[Any]) -> NDArray[Any]:
    from etmap.spatial.elevation import open_dem

    return open_dem(None).sample(lon=lon, lat=lat)
