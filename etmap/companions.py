"""The files that GDAL reads along with the one that a user names, and paths that it can take."""

import re
import shutil
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

# By the ending of the named file: those of its namesakes that hold some of its content.
COMPANIONS = {
    ".shp": (".dbf", ".shx", ".prj", ".cpg"),
    ".tab": (".dat", ".map", ".id"),
    ".mif": (".mid",),
    ".bil": (".hdr", ".prj"),
    ".tif": (".tfw",),
}
# pyogrio drops what comes before a `!`, as an archive's name, and what comes after a `;`.
_ADDRESS_MARKS = re.compile("[!;]")


def with_companions(path: Path) -> list[Path]:
    """A file and the others that hold its content, in any letter case."""
    endings = COMPANIONS.get(path.suffix.lower(), ())
    beside = (path.with_suffix(case(end)) for end in endings for case in (str.lower, str.upper))
    found = {file.suffix.lower(): file for file in beside if file.is_file()}
    # A GeoPackage that is open in QGIS keeps its latest edits in a log beside it.
    log = path.with_name(f"{path.name}-wal")
    return [path, *found.values(), *([log] if log.is_file() and log.stat().st_size else [])]


@contextmanager
def plain_path(path: Path) -> Iterator[Path]:
    """The path, or that of a copy if pyogrio would take it for an address and open another file."""
    if not _ADDRESS_MARKS.search(str(path)):
        yield path
        return
    with TemporaryDirectory() as folder:
        for file in with_companions(path):
            (shutil.copytree if file.is_dir() else shutil.copyfile)(file, _plain(folder, file))
        yield _plain(folder, path)


@contextmanager
def plain_target(path: Path) -> Iterator[Path]:
    """The same for a file that pyogrio is to write."""
    if not _ADDRESS_MARKS.search(str(path)):
        yield path
        return
    with TemporaryDirectory() as folder:
        yield _plain(folder, path)
        shutil.copyfile(_plain(folder, path), path)


def _plain(folder: str, path: Path) -> Path:
    return Path(folder, _ADDRESS_MARKS.sub("_", path.name))


def open_netcdf(path: Path, mode: Literal["r", "w"] = "r") -> Any:
    """A `netCDF4.Dataset`. On Windows the library finds no folder whose name is not ASCII."""
    import netCDF4

    if str(path.parent).isascii():
        return netCDF4.Dataset(path, mode)
    with chdir(path.parent):
        return netCDF4.Dataset(path.name, mode)
