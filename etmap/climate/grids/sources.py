"""Telling climate grids from station files, and finding the files in folders and zips."""

import gzip
import os
import re
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

from etmap.climate.grids.publishers import VARIABLES, variable_named
from etmap.errors import InputError
from etmap.tables.files import TABLES

NETCDF = frozenset({".nc", ".nc4", ".cdf", ".netcdf"})
GRIB = frozenset({".grib", ".grb", ".grib2", ".grb2"})
RASTERS = frozenset({".tif", ".tiff", ".bil"})
# Texts that come with grids, and hold no records.
_NOTES = re.compile(r"(?i)read.?me|licen[cs]e|citation|metadata|paths|urls|wget|\.(info|stn)$")
MAX_FILES = 200_000


@dataclass(frozen=True)
class GridFile:
    """A file on disk, or a member of a zip."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> PurePosixPath:
        """Its name after that of its folder or zip, `.gz` aside."""
        folder = self.path.stem if self.member else self.path.resolve().parent.name
        name = re.sub(r"(?i)\.gz$", "", self.member or self.path.name)
        return PurePosixPath(folder, name)

    @property
    def suffix(self) -> str:
        """Its ending in lower case."""
        return self.name.suffix.lower()

    @property
    def is_packed(self) -> bool:
        """Whether it is inside a zip or a `.gz`."""
        return bool(self.member) or self.path.suffix.lower() == ".gz"

    @cached_property
    def readable(self) -> str:
        """The name to open it by. NetCDF cannot be read in parts while packed, so is unpacked."""
        is_gzipped = str(self).lower().endswith(".gz")
        if not self.is_packed:
            return str(self.path)
        if self.suffix in RASTERS and not is_gzipped:
            return f"/vsizip/{{{self.path}}}/{self.member}"
        folder = tempfile.mkdtemp(prefix="etmap-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        target = Path(folder, f"unpacked{self.suffix}")
        try:
            with ExitStack() as stack:
                packed: Any = stack.enter_context(self.path.open("rb"))
                if self.member:
                    packed = stack.enter_context(zipfile.ZipFile(packed)).open(self.member)
                if is_gzipped:
                    packed = stack.enter_context(gzip.open(packed))
                shutil.copyfileobj(packed, stack.enter_context(target.open("wb")))
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{self}: cannot be unpacked ({error}). Unpack it first.") from error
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
        if is_dataset(source):
            grids.append(source)
            continue
        files = list(_files_in(source)) if isinstance(source, str | os.PathLike) else []
        rasters = [file for file in files if file.suffix in NETCDF | GRIB | RASTERS]
        has_tables = any(f.suffix in TABLES and not _NOTES.search(f.name.stem) for f in files)
        # Beside station files, a raster is more often a DEM or a picture than the weather.
        is_grid = any(map(_may_be_weather, rasters)) or (
            bool(rasters) and len(rasters) == len(files)
        )
        if is_grid:
            grids.append(source)
        if has_tables or not is_grid:
            stations.append(source)
    return stations, grids


def grid_files(sources: Iterable[Any]) -> list[GridFile]:
    """The grid files among some sources. Of a zip and its unzipped copy, the copy counts."""
    files = [
        file
        for source in sources
        if not is_dataset(source)
        for file in _files_in(source)
        if file.suffix in NETCDF | GRIB | RASTERS
    ]
    unzipped = {file.name.name for file in files if not file.is_packed}
    return [f for f in dict.fromkeys(files) if not (f.is_packed and f.name.name in unzipped)]


def grid_paths(sources: Iterable[Any]) -> list[Path]:
    """The user's files that reading these grids would open."""
    return list(dict.fromkeys(file.path for file in grid_files(sources)))


def variable_in(text: str) -> str | None:
    """The variable that the name of a raster or of its folder tells of, as in `tmax_01`."""
    parts = re.findall(r"(?<![a-z\d])[a-z][a-z\d]*", text.lower())
    pairs = [first + second for first, second in pairwise(parts)]
    named = [variable_named(word) or variable_named(word.rstrip("0123456789")) for word in parts]
    # Two words say more than one: a dewpoint temperature is no temperature.
    found = [*filter(None, map(variable_named, pairs))] or [*filter(None, named)]
    return min(found, key=VARIABLES.index, default=None)


def _may_be_weather(file: GridFile) -> bool:
    named = variable_in(file.name.stem) or variable_named(file.name.parent.name)
    return file.suffix not in RASTERS or named not in (None, "elevation")


def _files_in(source: str | os.PathLike[str]) -> Iterator[GridFile]:
    path = Path(source).expanduser()
    if path.is_dir():
        paths = _walk(path)
    elif "*" in path.name and not path.exists():  # Windows shells leave wildcards to the program
        for match in sorted(path.parent.glob(path.name)):
            yield from _files_in(match)
        return
    else:
        paths = [path] if path.exists() else []
    for inner in paths:
        # Copernicus sends a zip under the name that was asked for, even if that ends in .nc.
        if inner.suffix.lower() in {".zip", *NETCDF} and _is_zip(inner):
            with zipfile.ZipFile(inner) as archive:
                members = sorted(name for name in archive.namelist() if not name.endswith("/"))
            if not any(PurePosixPath(name).name == "run.json" for name in members):
                yield from (GridFile(inner, name) for name in members if not _is_hidden(name))
        else:
            yield GridFile(inner)


def _walk(folder: Path) -> list[Path]:
    """A folder's files, less etmap's own maps, whose rain would come back as input."""
    paths: list[Path] = []
    for parent, folders, names in os.walk(folder):
        if "run.json" in names:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not _is_hidden(name)]
        paths += [Path(parent, name) for name in names if not _is_hidden(name)]
        if len(paths) > MAX_FILES:
            raise InputError(f"{folder}: holds over {MAX_FILES:,} files. Name a folder inside it.")
    return sorted(paths)


def _is_zip(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path):
            return True
    except (OSError, zipfile.BadZipFile):
        return False  # whatever reads it next says what is wrong


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)
