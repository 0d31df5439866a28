"""Which sources hold climate grids, and which of their files are read."""

import errno
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from etmap.climate.grids.publishers import variable_in, variable_named
from etmap.errors import Finding, InputError, some_of
from etmap.tables.files import (
    GRID_KINDS,
    TABLE_KINDS,
    TABLES,
    InputFile,
    list_files,
    told_apart,
    unused_files,
)
from etmap.tables.formats.series import dataset_holds_series


@dataclass(frozen=True)
class GridFile(InputFile):
    """A file that a library of grids is to open."""

    @cached_property
    def readable(self) -> str:
        """The name to open it by. NetCDF cannot be read in parts while packed, so is unpacked."""
        if not self.is_packed:
            return str(self.path)
        if self.kind == "raster" and not self.is_gzipped:
            return f"/vsizip/{{{self.path}}}/{self.member}"
        folder = tempfile.mkdtemp(prefix="etmap-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        target = Path(folder, f"unpacked{self.suffix}")
        try:
            with self.open() as packed, target.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        except InputError as error:
            if getattr(error.__cause__, "errno", None) != errno.ENOSPC:
                raise
            raise InputError(
                f"{self.label}: there is no room to unpack it in the temporary folder."
            ) from error
        return str(target)


def is_dataset(source: object) -> bool:
    """Whether a source is an xarray Dataset or DataArray, which it cannot be before an import."""
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(source, xarray.Dataset | xarray.DataArray)


def split_sources(sources: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """The sources of station records, and those of climate grids. A folder may be both."""
    stations: list[Any] = []
    grids: list[Any] = []
    for source in sources:
        files = _files_of(source)
        has_grids = not dataset_holds_series(source) if is_dataset(source) else _has_grids(files)
        if has_grids:
            grids.append(source)
        if not has_grids or any(map(_may_be_records, files)):
            stations.append(source)
    return stations, grids


def grid_files(sources: Iterable[Any]) -> tuple[list[GridFile], list[Finding]]:
    """The grid files of some sources, each once, and findings that name the other files."""
    grids: dict[tuple[Path, str | None], GridFile] = {}
    findings = []
    for source in sources:
        files = _files_of(source)
        used = [file for file in files if file.kind in GRID_KINDS]
        for file in used:
            grid = GridFile(file.path, file.member, file.found, file.kind, file.searched)
            grids.setdefault((file.path.absolute(), file.member), grid)
        if not any(map(_may_be_records, files)):  # or else the stations' reader names them
            findings += unused_files(files, used=used, read_as="climate grids")
    labelled = told_apart(grids.values())
    if copies := _packed_copies(labelled):
        names = some_of(sorted(file.label for file in copies), 8)
        message = f"Skipped identical copies of other grid files: {names}."
        findings.append(Finding("file-unused", message, "note"))
    return [file for file in labelled if file not in copies], findings


def _files_of(source: object) -> list[InputFile]:
    return list_files(source) if isinstance(source, str | os.PathLike) else []


def _has_grids(files: list[InputFile]) -> bool:
    grids = [file for file in files if file.kind in GRID_KINDS]
    if any(file.kind in TABLE_KINDS for file in files):
        return any(map(_may_be_weather, grids))
    return bool(grids)


def _may_be_weather(grid: InputFile) -> bool:
    """Beside tables, a raster is a DEM or a picture unless its name or its folder's says not."""
    if grid.kind != "raster":
        return True
    named = variable_in(grid.stem) or variable_named(grid.folder)
    return named not in (None, "elevation")


def _may_be_records(file: InputFile) -> bool:
    """Whether it is a table, and no table of etmap's own estimates that was left in a folder."""
    if file.kind == "series":
        return True
    if file.kind != "table" or file.suffix not in TABLES:
        return False
    if not file.found or file.suffix != ".csv":
        return True
    with file.open() as stream:
        header = stream.readline(2000)
    return b"et0_high" not in header or b"tmax" in header


def _packed_copies(files: Iterable[GridFile]) -> set[GridFile]:
    """The packed files that have the name and the content of an unpacked or an earlier one."""
    namesakes = defaultdict(list)
    for file in sorted(files, key=lambda file: file.is_packed):
        namesakes[file.base_name].append(file)
    copies = set()
    directory_of = cache(_zip_directory)
    for group in namesakes.values():
        if len(group) == 1 or not group[-1].is_packed:
            continue
        seen = set()
        for file in group:
            content = _size_and_checksum(file, directory_of)
            if file.is_packed and content in seen:
                copies.add(file)
            seen.add(content)
    return copies


def _size_and_checksum(
    file: GridFile, directory_of: Callable[[Path], zipfile.ZipFile]
) -> tuple[int, int]:
    """Of the unpacked content. A zip lists both for its members."""
    if file.member and not file.is_gzipped:
        entry = directory_of(file.path).getinfo(file.member)
        return entry.file_size, entry.CRC
    size = checksum = 0
    with file.open() as stream:
        while block := stream.read(1 << 22):
            size, checksum = size + len(block), zlib.crc32(block, checksum)
    return size, checksum


def _zip_directory(path: Path) -> zipfile.ZipFile:
    with zipfile.ZipFile(path) as archive:
        return archive  # its list of members outlasts the open file
