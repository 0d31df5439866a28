"""The files that GDAL reads along with the one that a user names."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

# By the ending of the named file: those of its namesakes that hold some of its content.
COMPANIONS = {
    ".shp": (".dbf", ".shx", ".prj", ".cpg"),
    ".tab": (".dat", ".map", ".id"),
    ".mif": (".mid",),
}


def with_companions(path: Path) -> list[Path]:
    """A vector file and the others that hold its content, in any letter case."""
    endings = COMPANIONS.get(path.suffix.lower(), ())
    beside = (path.with_suffix(case(end)) for end in endings for case in (str.lower, str.upper))
    found = {file.suffix.lower(): file for file in beside if file.is_file()}
    # A GeoPackage that is open in QGIS keeps its latest edits in a log beside it.
    log = path.with_name(f"{path.name}-wal")
    return [path, *found.values(), *([log] if log.is_file() and log.stat().st_size else [])]


@contextmanager
def plain_path(path: Path) -> Iterator[Path]:
    """The path, or that of a copy if it holds a `!`, which pyogrio takes for an archive's end."""
    if "!" not in str(path):
        yield path
        return
    with TemporaryDirectory() as folder:
        for file in with_companions(path):
            shutil.copyfile(file, Path(folder, file.name.replace("!", "_")))
        yield Path(folder, path.name.replace("!", "_"))
