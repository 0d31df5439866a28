"""`run.json`: how a folder was made, and the files that were written."""

import hashlib
import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from etmap import __version__
from etmap.errors import OutputError
from etmap.export.folder import RUN_RECORD, staged

FORMAT, FORMAT_VERSION = "etmap-run", 1
_LIBRARIES = ("numpy", "pandas", "pyproj", "rasterio", "scipy", "shapely")


@dataclass(frozen=True)
class Provenance:
    """What went into a run: the files that it read, and how `run.json` names them."""

    files: tuple[Path, ...]
    settings: dict[str, Any]
    inputs: list[dict[str, str]]

    @property
    def fingerprint(self) -> str:
        """Equal for two runs that would give the same results."""
        text = json.dumps([__version__, self.settings, self.inputs], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True)
class RunRecord:
    """What a later run needs from an earlier one."""

    fingerprint: str
    outputs: Mapping[str, str]  # each file's SHA-256, by name

    @classmethod
    def read(cls, folder: Path) -> "RunRecord | None":
        """The folder's record, or None if it has none that etmap wrote."""
        if not (folder / RUN_RECORD).is_file():
            return None
        try:
            stored = json.loads((folder / RUN_RECORD).read_bytes())
            if stored["format"] != FORMAT:
                return None
            if stored["format_version"] > FORMAT_VERSION:
                raise OutputError(
                    f"{folder / RUN_RECORD} is from a newer etmap. Upgrade, or use another folder."
                )
            # A name with a folder in it was not written by etmap, and must never be deleted.
            outputs = {
                name: sha for name, sha in stored["outputs"].items() if Path(name).name == name
            }
            return cls(stored["fingerprint"], outputs)
        except (ValueError, KeyError, TypeError, AttributeError):
            return None

    def untouched(self, folder: Path) -> set[str]:
        """The recorded files that are still as etmap wrote them."""
        return {name for name in self.outputs if self.vouches_for(folder / name)}

    def vouches_for(self, path: Path) -> bool:
        """Whether a file of the folder is recorded, and still as etmap wrote it."""
        recorded = self.outputs.get(path.name)
        return recorded is not None and path.is_file() and sha256(path) == recorded


def write_run_record(folder: Path, provenance: Provenance, details: Mapping[str, Any]) -> None:
    """Record a run, with the hash of every file that is in the folder."""
    record = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "versions": {
            "etmap": __version__,
            "python": platform.python_version(),
            **{library: version(library) for library in _LIBRARIES},
        },
        "fingerprint": provenance.fingerprint,
        "settings": provenance.settings,
        "inputs": provenance.inputs,
        **details,
        "outputs": {path.name: sha256(path) for path in staged(folder)},
    }
    text = json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False)
    (folder / RUN_RECORD).write_text(text + "\n", encoding="utf-8", errors="replace")


def sha256(path: Path) -> str:
    """A file's hash."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
