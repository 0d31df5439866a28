"""The files that GDAL reads along with a named one, and paths that GDAL and NetCDF can take."""

import mmap
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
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
_SMALL_FILE = 1 << 20  # bytes
_LARGEST_MAPPED = 16 << 20  # bytes; what is read of a mapped file counts as memory in use


def with_companions(path: Path) -> list[Path]:
    """A file and the others that hold its content, in any letter case."""
    files = [path]
    for ending in COMPANIONS.get(path.suffix.lower(), ()):
        spellings = (path.with_suffix(ending), path.with_suffix(ending.upper()))
        files += [file for file in spellings if file.is_file()][-1:]
    # A GeoPackage that is open in QGIS keeps its latest edits in a log beside it.
    log = path.with_name(f"{path.name}-wal")
    if log.is_file() and log.stat().st_size:
        files.append(log)
    return files


@contextmanager
def plain_path(path: Path) -> Iterator[Path]:
    """The path, or that of a copy if pyogrio would take it for an address and open another file."""
    if not _ADDRESS_MARKS.search(str(path)):
        yield path
        return
    with TemporaryDirectory() as folder:
        for file in with_companions(path):
            copy = shutil.copytree if file.is_dir() else shutil.copyfile
            copy(file, _plain(folder, file))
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


@contextmanager
def open_netcdf(path: Path, mode: Literal["r", "w"] = "r") -> Iterator[Any]:
    """A `netCDF4.Dataset`, whatever letters its path has.

    On Windows the NetCDF library takes paths in the system's code page, and xarray reads them back
    as UTF-8. So Python opens a file whose path is not ASCII, and the library is given its bytes.
    """
    import netCDF4

    dataset: Any
    # The library never lets go of a damaged file's mapping, and Windows could not then replace it.
    if mode == "r" and os.name != "nt":
        with _mapped(path) as dataset:
            if dataset is not None:
                yield dataset
                return
    through_memory = _read_through_memory if mode == "r" else _write_through_memory
    is_ascii = str(path.absolute()).isascii()
    if os.name == "nt" and not is_ascii:
        dataset = through_memory(path)
    else:
        try:
            dataset = netCDF4.Dataset(path, mode)
        except (OSError, UnicodeError):
            if is_ascii:
                raise
            dataset = through_memory(path)
    with dataset as opened:
        yield opened


@contextmanager
def _mapped(path: Path) -> Iterator[Any]:
    """A small NetCDF-4 file opened through memory, or None for any other.

    Given a path, the library first reads some megabytes, which makes opening ten times as slow.
    """
    import netCDF4

    with ExitStack() as stack:
        dataset = None
        with suppress(OSError), path.open("rb") as file:
            if file.read(4) == b"\x89HDF" and path.stat().st_size <= _LARGEST_MAPPED:
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                dataset = stack.enter_context(netCDF4.Dataset("memory.nc", memory=content))
        yield dataset


@contextmanager
def _read_through_memory(path: Path) -> Iterator[Any]:
    import netCDF4

    with path.open("rb") as file:
        content: bytes | mmap.mmap = file.read(_SMALL_FILE)
        if len(content) == _SMALL_FILE:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)  # read only as needed
        elif content[:3] == b"CDF":
            # The library reads a classic file's header in blocks, which may pass the file's end.
            content = bytes(content).ljust(2 * _SMALL_FILE, b"\0")
    with netCDF4.Dataset("memory.nc", memory=content) as dataset:
        yield dataset


@contextmanager
def _write_through_memory(path: Path) -> Iterator[Any]:
    import netCDF4

    with path.open("wb") as file:
        dataset = netCDF4.Dataset("memory.nc", "w", memory=0)
        try:
            yield dataset
        finally:
            content = dataset.close()
        file.write(content)
