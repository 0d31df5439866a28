"""Station input for every command: files or frames in, a checked `StationSet` out."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import NDArray

from etmap.records.read import input_files, read_stations
from etmap.records.sources.wmo import Bounds
from etmap.records.sources.wmo_download import fetch_wmo
from etmap.records.stationset import StationSet
from etmap.settings.reading import ReadOptions
from etmap.tables.read import Source

__all__ = ["WMO", "Bounds", "Source", "Sources", "files_read", "load_stations", "source_files"]

Sources: TypeAlias = Source | Sequence[Source]
WMO = "wmo"
_SHAPEFILE_PARTS = (".dbf", ".shx", ".prj", ".cpg")


def load_stations(
    sources: Sources,
    options: ReadOptions,
    *,
    need_position: bool = True,
    near: Bounds | None = None,
) -> StationSet:
    """Read and check station records from files, folders, zips and (Geo)DataFrames.

    The word `wmo` stands for WMO's 1991-2020 normals, in and around `near` if that is given, as
    (west, south, east, north). The findings are returned with the stations, not announced.
    """
    resolved: list[Source] = []
    for source in _listed(sources):
        resolved += fetch_wmo(options.wmo_source) if _is_wmo(source) else [source]
    return read_stations(
        resolved, options, need_position=need_position, terrain=_terrain, near=near
    )


def source_files(sources: Sources) -> list[Path]:
    """The user's files that a read would open. WMO's are pinned by their hashes, and left out."""
    files = input_files([source for source in _listed(sources) if not _is_wmo(source)])
    paths = []
    for path in dict.fromkeys(file.path for file in files):
        parts = _SHAPEFILE_PARTS if path.suffix.lower() == ".shp" else ()
        paths += [path, *filter(Path.exists, map(path.with_suffix, parts))]
    return paths


def files_read(sources: Sources, reading: ReadOptions, *others: object) -> list[object]:
    """All that a command reads and must not replace: stations, their sites, and any others."""
    return [*source_files(sources), reading.sites, *others]


def _listed(sources: Sources) -> list[Source]:
    if isinstance(sources, pd.Series):
        return [sources.to_frame()]
    return [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)


def _is_wmo(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower() == WMO


def _terrain(lon: NDArray[Any], lat: NDArray[Any]) -> NDArray[Any]:
    from etmap.spatial.elevation import open_dem

    return open_dem(None).sample(lon=lon, lat=lat)
