"""From the paths that a user names to the files in them, and what each file is.

Station records and climate grids are both found here. Folders, wildcards, zips and `.gz` are
opened, and only hidden files are passed over.
"""

import gzip
import io
import json
import os
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, TypeVar

from etmap.companions import COMPANIONS
from etmap.errors import Finding, InputError, LimitError, SettingsError, did_you_mean, some_of
from etmap.messages import file_label, option
from etmap.tables import limits
from etmap.tables.formats.series import file_holds_series

Kind = Literal[
    "table",  # a workbook, or a text with rows of numbers
    "note",  # any other text
    "layer",
    "netcdf",
    "series",  # NetCDF of points or basins
    "grib",
    "raster",
    "zip",  # inside another zip
    "result",  # etmap's own, from an earlier run
    "other",
]
GRID_KINDS = ("netcdf", "grib", "raster")
# The readers of tables look at notes too, and say why they skip one.
TABLE_KINDS = ("table", "note", "layer", "series", "zip")

WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
LAYERS = frozenset({".gpkg", ".shp", ".geojson", ".json", ".fgb", ".kml", ".kmz"})
FAO_FILES = frozenset({".pen", ".pem", ".pmm", ".cli", ".crm", ".dsc", ".dta"})
_TEXTS = {".csv", ".tsv", ".tab", ".txt", ".dat", ".wth", ".met", ".dly", ".tnx", ".eto", ".plu"}
# Other programs use these endings too, so the second line tells which files are of SWAT+.
_SWAT_PLUS = {".tmp", ".tem", ".pcp", ".hmd", ".slr", ".wnd"}
TABLES = WORKBOOKS | FAO_FILES | _TEXTS | _SWAT_PLUS
_SIGNATURES: dict[Kind, bytes] = {
    "netcdf": rb"CDF[\x01\x02\x05]|\x89HDF",
    "grib": rb"GRIB...[\x01\x02]",
    "raster": rb"II[*+]\x00|MM\x00[*+]",
}
# For a file whose first bytes do not tell. If it is damaged, this kind's reader says so.
_KIND_BY_ENDING: dict[str, Kind] = {
    **dict.fromkeys(TABLES, "table"),
    **dict.fromkeys(LAYERS, "layer"),
    **dict.fromkeys((".nc", ".nc4", ".cdf", ".netcdf"), "netcdf"),
    **dict.fromkeys((".grib", ".grb", ".grib2", ".grb2"), "grib"),
    **dict.fromkeys((".tif", ".tiff", ".bil"), "raster"),
    ".zip": "zip",
}
MOST_FILES_FOUND = 200_000  # daily grids come as a file for each day and variable
_HEAD_BYTES = 32_768
_LARGEST_PACKED_SERIES = 32_000_000  # bytes
_GZIP = b"\x1f\x8b"


class NoRecordsError(InputError):
    """A file holds nothing to read. In a folder, zip or workbook it is passed over."""


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or a member of a zip."""

    path: Path
    member: str | None = None
    found: bool = False  # in a folder or zip, rather than named by the user
    kind: Kind = field(default="table", compare=False)
    searched: Path | None = field(default=None, compare=False)  # the folder that the user gave
    namesake: int = field(default=1, compare=False)  # 2 for the second input with its label

    @property
    def name(self) -> str:
        """Its whole path, which tells it from every other file. It is not for findings."""
        return f"{self.path}/{_as_typed(self.member)}" if self.member else str(self.path)

    @property
    def label(self) -> str:
        """The file as messages name it. They go into reports, so it is no absolute path."""
        label = file_label(self.path, self.searched)
        if self.member:
            label += f"/{_as_typed(self.member)}"
        return label if self.namesake == 1 else f"{label} #{self.namesake}"

    @property
    def base_name(self) -> str:
        """Its name without folders or `.gz`."""
        return _unzipped_name(_as_typed(self.member) if self.member else self.path.name).name

    @property
    def stem(self) -> str:
        """Its name without folders or endings."""
        return PurePosixPath(self.base_name).stem

    @property
    def suffix(self) -> str:
        """Its ending in lower case, `.gz` aside."""
        return PurePosixPath(self.base_name).suffix.lower()

    @property
    def is_gzipped(self) -> bool:
        """Whether its name ends in `.gz`."""
        return self.name.lower().endswith(".gz")

    @property
    def is_packed(self) -> bool:
        """Whether it is inside a zip or a `.gz`."""
        return bool(self.member) or self.is_gzipped

    @property
    def folders(self) -> tuple[str, ...]:
        """The names of the folders, and any zip, that it is in: the nearest first."""
        names = list(self.path.resolve().parts[1:-1])
        if self.member:
            names += [self.path.stem, *PurePosixPath(_as_typed(self.member)).parts[:-1]]
        return tuple(reversed(names))

    @property
    def folder(self) -> str:
        """The name of the nearest of those."""
        return next(iter(self.folders), "")

    def beside(self, name: str) -> "InputFile | None":
        """The file of that name in the same folder or zip, its ending in either letter case."""
        stem, _, ending = name.rpartition(".")
        for spelling in (f"{stem}.{ending.lower()}", f"{stem}.{ending.upper()}"):
            if self.member:
                member = str(PurePosixPath(self.member).with_name(spelling))
                members = {_as_typed(other): other for other in _members(self.path)}
                if _as_typed(member) in members:
                    return InputFile(
                        self.path, members[_as_typed(member)], True, searched=self.searched
                    )
            elif self.path.with_name(spelling).is_file():
                return InputFile(self.path.with_name(spelling), found=True, searched=self.searched)
        return None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content as a stream, unpacked."""
        with _explained(self.label), ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            if self.member:
                stream = stack.enter_context(zipfile.ZipFile(stream)).open(self.member)
            yield _unzipped(stream)

    def read_bytes(self) -> bytes:
        """The whole content, unpacked, if it is within the limit for a table."""
        with self.open() as stream:
            if not self.member:
                limits.check_bytes(self.name, self.path.stat().st_size)
            if isinstance(stream, gzip.GzipFile):
                return _gunzip(stream, self.name)
            data = stream.read()
            if self.suffix in WORKBOOKS and data.startswith(b"PK"):
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    _check_unpacked_size(archive, self.name)
            return data


_File = TypeVar("_File", bound=InputFile)


def list_files(source: str | os.PathLike[str]) -> list[InputFile]:
    """Every file and zip member that a path stands for, each with its kind.

    Parameters
    ----------
    source
        A file, a folder, a zip, or a name with `*` in it.

    Returns
    -------
    The files in name order, or none if there is no such path.
    """
    path = Path(source).expanduser()
    if path.is_dir():
        files = [file for inner in _walk(path) for file in _files_at(inner, searched=path)]
    elif path.exists():
        files = _files_at(path)
    elif "*" in path.name:  # Windows shells leave wildcards to the program
        pattern = re.sub(r"\*+", "*", path.name)
        matches = sorted(x for x in path.parent.glob(pattern) if not _is_hidden(x.name))
        return [replace(file, searched=path.parent) for x in matches for file in list_files(x)]
    else:
        return []
    results = {name for file in files for name in _results_listed_in(file)}
    if not results:
        return files
    return [replace(f, kind="result") if Path(f.name) in results else f for f in files]


def find_files(source: str | os.PathLike[str]) -> list[InputFile]:
    """Those of a path's files that may hold tables. It is an error if there is none."""
    path, listed = Path(source).expanduser(), list_files(source)
    if not listed and not path.exists():
        beside = [other.name for other in path.parent.glob("*")]
        raise InputError(f"{path}: no such file or folder.{did_you_mean(path.name, beside)}")
    files = [file for file in listed if file.kind in TABLE_KINDS]
    if not files:
        raise InputError(
            f"{path}: holds no file that etmap reads (CSV, workbooks, point layers, "
            "or the files of CLIMWAT, CROPWAT, DSSAT, APSIM or AquaCrop)."
        )
    limits.check_files(str(path), len(files))
    members = {(file.path, file.member) for file in files if file.member}
    for zipped in {path for path, _ in members}:
        with _explained(str(zipped)), zipfile.ZipFile(zipped) as archive:
            sizes = [m.file_size for m in archive.infolist() if (zipped, m.filename) in members]
        limits.check_bytes(str(zipped), sum(sizes))
    return files


def told_apart(files: Iterable[_File]) -> list[_File]:
    """The files, each with a label of its own: a second `data.csv` is `data.csv #2`."""
    seen: Counter[str] = Counter()
    numbered = []
    for file in files:
        label = file.label
        seen[label] += 1
        numbered.append(file if seen[label] == 1 else replace(file, namesake=seen[label]))
    return numbered


def unused_files(
    files: Iterable[InputFile], *, used: Iterable[InputFile], read_as: str
) -> list[Finding]:
    """Findings that name the files that are neither used nor part of a used one."""
    taken = set()
    for file in used:
        name = file.name.lower()
        taken.add(name)
        for ending in COMPANIONS.get(file.suffix, ()):
            taken.add(name.removesuffix(file.suffix) + ending)
    left = [file for file in files if file.name.lower() not in taken]
    findings = []
    if zips := [file.label for file in left if file.kind == "zip"]:
        message = f"Skipped a zip inside a zip: {some_of(zips)}. Unzip the outer one first."
        findings.append(Finding("file-skipped", message))
    if records := [f.label for f in left if f.kind == "result" and f.base_name == "run.json"]:
        message = f"Skipped etmap's own earlier results, which are listed in {some_of(records)}."
        findings.append(Finding("file-unused", message, "note"))
    if others := [file.base_name for file in left if file.kind not in ("zip", "result")]:
        message = f"Files that are not read as {read_as}: {some_of(dict.fromkeys(others), 12)}."
        findings.append(Finding("file-unused", message, "note"))
    return findings


def _walk(folder: Path) -> list[Path]:
    """A folder's files, and any folders in it that cannot be entered."""
    paths: list[Path] = []

    def locked(error: OSError) -> None:
        paths.append(Path(error.filename))

    for parent, folders, names in os.walk(folder, onerror=locked):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        paths += [Path(parent, name) for name in names + links if not _is_hidden(name)]
        if len(paths) > MOST_FILES_FOUND:
            raise LimitError(
                f"{folder}: past etmap's limit of {MOST_FILES_FOUND:,} files. Name a folder in it."
            )
    return sorted(paths)


def _files_at(path: Path, *, searched: Path | None = None) -> list[InputFile]:
    """A file, or the members of a zip."""
    found = searched is not None
    file = InputFile(path, found=found, searched=searched)
    # In a folder, an unknown ending marks a side file, a backup or an unfinished download.
    if found and file.suffix not in _KIND_BY_ENDING:
        return [replace(file, kind="other")]
    if not path.is_file():  # such as a pipe, which can be read only once
        return [replace(file, kind=_KIND_BY_ENDING.get(file.suffix, "table"))]
    status = path.stat()
    with _explained(str(path)):
        kinds = _kinds_in(path.absolute(), status.st_size, status.st_mtime_ns)
    if not found and kinds == [(None, "other")]:  # what the user names is read
        return [replace(file, kind="table")]
    return [
        InputFile(path, member, found or bool(member), kind, searched) for member, kind in kinds
    ]


@lru_cache(maxsize=MOST_FILES_FOUND)
def _kinds_in(path: Path, _size: int, _changed: int) -> list[tuple[str | None, Kind]]:
    """The kind of a file, or of each member of a zip. It is looked into again if it changes."""
    file = InputFile(path)
    if path.suffix.lower() != ".zip":
        kind = _kind_of(file.suffix, lambda: path.open("rb"))
        if kind == "netcdf" and _is_series(file):
            kind = "series"
        if kind != "zip" or file.is_gzipped:
            return [(None, kind)]
    kinds: list[tuple[str | None, Kind]] = []
    with zipfile.ZipFile(path) as archive:
        for member in sorted(archive.namelist()):
            if member.endswith("/") or any(map(_is_hidden, PurePosixPath(member).parts)):
                continue
            ending = InputFile(path, member).suffix
            if ending in _KIND_BY_ENDING:
                kinds.append((member, _kind_of(ending, partial(archive.open, member))))
            else:
                kinds.append((member, "other"))
    # Unpacking is slow, so the first NetCDF file of a zip speaks for the others if it is a grid.
    netcdf = [InputFile(path, member) for member, kind in kinds if kind == "netcdf"]
    series = {file.member for file in takewhile(_is_series, netcdf)}
    return [(member, "series" if member in series else kind) for member, kind in kinds]


def _is_series(file: InputFile) -> bool:
    """A file that cannot be opened passes for a grid, whose reader says what is wrong."""
    with suppress(InputError, OSError, RuntimeError):
        if not file.is_packed:
            return file_holds_series(file.path)
        with file.open() as stream:
            content = stream.read(_LARGEST_PACKED_SERIES)
            return not stream.read(1) and file_holds_series(content)
    return False


def _kind_of(ending: str, opener: Callable[[], IO[bytes]]) -> Kind:
    expected = _KIND_BY_ENDING.get(ending, "table")
    try:
        with _explained(ending), opener() as stream:
            head = _unzipped(stream).read(_HEAD_BYTES)
    except InputError:
        return expected
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    # Copernicus sends a zip under the name that was asked for, even if that ends in .nc.
    if expected in GRID_KINDS and head.startswith(b"PK\x03\x04"):
        return "zip"
    if ending in _TEXTS and not _has_rows_of_numbers(head):
        return "note"
    if ending in _SWAT_PLUS and not re.match(rb"(?i).*\n\s*nbyr\s", head):
        return "other"
    return expected


def _has_rows_of_numbers(head: bytes) -> bool:
    """Whether a text has a year's worth of such rows, or little else under its first line."""
    lines = [line for line in head.replace(b"\0", b"").splitlines() if line.strip()][1:]
    rows = 0
    for line in lines:
        cells, words = re.split(rb"[,;|\t]", line), line.split()
        if any(map(_is_number, cells)) or sum(map(_is_number, words)) >= len(words) / 2:
            rows += 1
        if rows >= min(12, len(lines) / 2):
            return True
    return False


def _is_number(text: bytes) -> bool:
    """Dates and times count too."""
    return bool(re.fullmatch(rb"[-+]?\.?\d[\d.:/T-]*", text.strip(b" \"'")))


def _results_listed_in(file: InputFile) -> list[Path]:
    """If a file is the record of one of etmap's runs, itself and the files that the run wrote."""
    if not file.found or file.kind != "layer" or file.base_name != "run.json":
        return []
    with suppress(ValueError, LookupError, TypeError):  # another program's file
        record = json.loads(file.read_bytes())
        if record["format"] == "etmap-run":
            return [Path(file.name).parent / name for name in [*record["outputs"], "run.json"]]
    return []


def _members(path: Path) -> list[str]:
    with _explained(str(path)), zipfile.ZipFile(path) as archive:
        return archive.namelist()


def _as_typed(member: str) -> str:
    """macOS writes a zip's names in UTF-8 without saying so, and they are then read as DOS text."""
    with suppress(UnicodeError):
        member = member.encode("cp437").decode()
    return unicodedata.normalize("NFC", member)


def _is_hidden(name: str) -> bool:
    """Dot files, the lock files of open workbooks, and what macOS adds to a zip."""
    return name.startswith((".", "~$", "__MACOSX"))


def _unzipped_name(name: str) -> PurePosixPath:
    return PurePosixPath(name[:-3] if name.lower().endswith(".gz") else name)


def _check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    limits.check_bytes(name, sum(member.file_size for member in archive.infolist()))


def _unzipped(stream: Any) -> Any:
    """The stream, or its content if it is a `.gz` under whatever name."""
    return gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(_GZIP) else stream


def _gunzip(stream: gzip.GzipFile, name: str) -> bytes:
    # Measured first, so that refusing an oversized file takes no memory.
    while stream.read(1 << 24):
        limits.check_bytes(name, stream.tell())
    size = stream.tell()
    stream.seek(0)
    return stream.read(size)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name}: is damaged or cut short ({error}). Copy it again.") from error
    except RuntimeError as error:  # how zipfile reports a password or a method that it lacks
        raise InputError(f"{name}: cannot be unpacked ({error}). Unzip it first.") from error
    except OSError as error:
        raise InputError(
            f"{name}: cannot be opened ({error.strerror}). Is it open in another program?"
        ) from error


# A table of numbers holds too few letters to tell one 8-bit code page from another.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@dataclass(frozen=True)
class Text:
    """A file's text, decoded as it is read so that a large one is not held twice."""

    data: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """A stream from the start, with every kind of line ending as a newline."""
        return io.TextIOWrapper(io.BytesIO(self.data), encoding=self.encoding, errors="replace")


def read_text(file: InputFile, encoding: str | None = None) -> Text:
    """A text file in the given encoding, or else the one that chardet finds."""
    data = file.read_bytes()
    limits.check_rows(file.label, data.count(b"\n") - 1)
    encoding = encoding or _encoding_of(data)
    if encoding is None:
        raise NoRecordsError(f"{file.label}: is not a table that etmap reads. Save it as CSV.")
    try:
        Text(data[:_HEAD_BYTES], encoding).open().read()
    except UnicodeError:
        raise InputError(
            f"{file.label}: is not in {encoding}. Drop {option('encoding')}."
        ) from None
    except LookupError:
        message = f"{option('encoding')}: {encoding!r} is unknown. Try cp1251 or utf-8."
        raise SettingsError(message) from None
    return Text(data, encoding)


def decode(data: bytes) -> str:
    """The whole of a small text."""
    return Text(data, _encoding_of(data) or "utf-8").open().read()


def _encoding_of(data: bytes) -> str | None:
    import chardet

    return chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
