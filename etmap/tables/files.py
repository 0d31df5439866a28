"""From the paths that a user names to the files in them: folders, zips and `.gz` opened."""

import gzip
import io
import json
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeVar

from etmap.errors import InputError, SettingsError, did_you_mean
from etmap.messages import option
from etmap.tables import limits

WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
LAYERS = frozenset({".gpkg", ".shp", ".geojson", ".json", ".fgb"})
FAO_FILES = frozenset({".pen", ".pem", ".pmm", ".cli", ".crm"})
_TEXTS = {".csv", ".tsv", ".tab", ".txt", ".dat", ".wth", ".met", ".dly", ".tnx", ".eto", ".plu"}
TABLES = WORKBOOKS | FAO_FILES | _TEXTS
_LOOKED_FOR = TABLES | LAYERS | {".zip"}
_Part = TypeVar("_Part")
_Read = TypeVar("_Read")


class NoRecordsError(InputError):
    """A file holds nothing to read. In a folder, zip or workbook it is passed over."""


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or a member of a zip."""

    path: Path
    member: str | None = None
    found: bool = False  # in a folder or zip, rather than named by the user

    @property
    def name(self) -> str:
        """The file as messages name it."""
        return f"{self.path}/{_as_typed(self.member)}" if self.member else str(self.path)

    @property
    def stem(self) -> str:
        """Its name without folders or endings."""
        return _unzipped_name(_as_typed(self.member) if self.member else self.path.name).stem

    @property
    def suffix(self) -> str:
        """Its ending in lower case, `.gz` aside."""
        return _unzipped_name(self.member or self.path.name).suffix.lower()

    @property
    def folders(self) -> tuple[str, ...]:
        """The names of the folders, and any zip, that it is in: the nearest first."""
        inside = (
            (self.path.stem, *PurePosixPath(_as_typed(self.member)).parts[:-1])
            if self.member
            else ()
        )
        return (*self.path.resolve().parts[1:-1], *inside)[::-1]

    def beside(self, name: str) -> "InputFile | None":
        """The file of that name in the same folder or zip, its ending in either letter case."""
        stem, _, ending = name.rpartition(".")
        for own in (f"{stem}.{ending.lower()}", f"{stem}.{ending.upper()}"):
            if self.member:
                member = str(PurePosixPath(self.member).with_name(own))
                members = {_as_typed(other): other for other in _members(self.path)}
                if _as_typed(member) in members:
                    return InputFile(self.path, members[_as_typed(member)], found=True)
            elif self.path.with_name(own).is_file():
                return InputFile(self.path.with_name(own), found=True)
        return None

    def read_bytes(self) -> bytes:
        """The content, unpacked."""
        with _explained(self.name):
            if self.member:
                with zipfile.ZipFile(self.path) as archive:
                    data = archive.read(self.member)
            else:
                limits.check_bytes(self.name, self.path.stat().st_size)
                data = self.path.read_bytes()
            if data.startswith(b"\x1f\x8b"):
                return _gunzip(data, self.name)
            if self.suffix in WORKBOOKS and data.startswith(b"PK"):
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    _check_unpacked_size(archive, self.name)
            return data


def read_any(parts: Iterable[_Part], read: Callable[[_Part], list[_Read]]) -> list[_Read]:
    """Read the parts of a file, such as its sheets. Only one of them need hold records."""
    results: list[_Read] = []
    refusals = []
    for part in parts:
        try:
            results += read(part)
        except NoRecordsError as error:
            refusals.append(error)
    if refusals and not results:
        raise refusals[0]
    return results


def find_files(source: str | os.PathLike[str]) -> list[InputFile]:
    """The file itself, or the files of a folder or zip that may hold records, in name order."""
    path = Path(source).expanduser()
    if path.is_dir():
        files = [file for inner in _walk(path) for file in _opened(inner, found=True)]
    elif path.exists():
        files = _opened(path, found=False)
    elif "*" in path.name and (matches := sorted(path.parent.glob(path.name))):
        # Windows shells leave wildcards to the program.
        files = [
            file for match in matches if not _is_hidden(match.name) for file in find_files(match)
        ]
    else:
        beside = [other.name for other in path.parent.glob("*")]
        raise InputError(f"{path}: no such file or folder.{did_you_mean(path.name, beside)}")
    if not (files := _without_map_results(files)):
        raise InputError(
            f"{path}: holds no file that etmap reads (CSV, workbooks, point layers, "
            "or the files of CLIMWAT, CROPWAT, DSSAT, APSIM or AquaCrop)."
        )
    return files


def _without_map_results(files: list[InputFile]) -> list[InputFile]:
    """Less what a `run.json` among them lists, or a map's estimates would come back as records."""
    written = set()
    for file in files:
        if file.found and Path(file.name).name == "run.json":
            with suppress(ValueError, LookupError, TypeError):  # another program's file
                names = [*json.loads(file.read_bytes())["outputs"], "run.json"]
                written |= {Path(file.name).parent / name for name in names}
    return [file for file in files if Path(file.name) not in written]


def _walk(folder: Path) -> list[Path]:
    paths: list[Path] = []
    seen = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        seen += len(names)
        limits.check_files(str(folder), seen)
        paths += [Path(parent, name) for name in names if _is_looked_for(name)]
    return sorted(paths)


def _opened(path: Path, *, found: bool) -> list[InputFile]:
    if path.suffix.lower() != ".zip":
        return [InputFile(path, found=found)]
    return [InputFile(path, name, found=True) for name in _members(path) if _is_looked_for(name)]


def _members(path: Path) -> list[str]:
    with _explained(str(path)), zipfile.ZipFile(path) as archive:
        _check_unpacked_size(archive, str(path))
        limits.check_files(str(path), len(archive.infolist()))
        return sorted(archive.namelist())


def _as_typed(member: str) -> str:
    """macOS writes a zip's names in UTF-8 without saying so, and they are then read as DOS text."""
    with suppress(UnicodeError):
        member = member.encode("cp437").decode()
    return unicodedata.normalize("NFC", member)


def _is_looked_for(name: str) -> bool:
    hidden = any(map(_is_hidden, PurePosixPath(name).parts))
    return not hidden and _unzipped_name(name).suffix.lower() in _LOOKED_FOR


def _is_hidden(name: str) -> bool:
    """Dot files, the lock files of open workbooks, and what macOS adds to a zip."""
    return name.startswith((".", "~$", "__MACOSX"))


def _unzipped_name(name: str) -> PurePosixPath:
    return PurePosixPath(name[:-3] if name.lower().endswith(".gz") else name)


def _check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    limits.check_bytes(name, sum(member.file_size for member in archive.infolist()))


def _gunzip(packed: bytes, name: str) -> bytes:
    unpacked = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
        # Measured first, so that refusing an oversized file takes no memory.
        while stream.read(1 << 24):
            limits.check_bytes(name, stream.tell())
        stream.seek(0)
        while block := stream.read(1 << 24):
            unpacked.write(block)
    return unpacked.getvalue()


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
    limits.check_rows(file.name, data.count(b"\n") - 1)
    encoding = encoding or _encoding_of(data)
    if encoding is None:
        raise NoRecordsError(f"{file.name}: is not a table that etmap reads. Save it as CSV.")
    try:
        Text(b"", encoding).open()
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
