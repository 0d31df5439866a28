"""`run.json`: how a folder was made, and which of its files are etmap's own."""

import hashlib
import json
import platform
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from etmap import __version__
from etmap.errors import OutputError, some_of
from etmap.export.folder import RUN_RECORD, is_among, protect_inputs, refuse_existing, staged
from etmap.messages import option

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
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None

    def untouched(self, folder: Path) -> set[str]:
        """The recorded files that are still as etmap wrote them."""
        present = (name for name in self.outputs if (folder / name).is_file())
        return {name for name in present if sha256(folder / name) == self.outputs[name]}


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


def clear_for(
    folder: Path,
    names: Collection[str],
    *,
    overwrite: bool,
    refresh: bool,
    inputs: Collection[Path],
) -> set[str]:
    """The earlier files that make way for `names`; it raises if one of them must stay.

    With `refresh`, files that are still as etmap wrote them go without `overwrite`.
    """
    record = RunRecord.read(folder)
    own = {RUN_RECORD, *record.outputs} if record else set()
    taken = [name for name in (*names, RUN_RECORD) if (folder / name).exists()]
    protect_inputs(folder, taken, inputs)
    # Rasters are known by their names alone; `zones.csv` and the like could be anyone's.
    foreign = [n for n in taken if n not in own and not n.startswith(("et0", "station_", "uncert"))]
    if foreign:
        raise OutputError(
            f"{folder} already holds {some_of(foreign)}, which etmap has no record of writing, so "
            f"even {option('overwrite', True)} leaves it. Move it away, or choose another output."
        )
    if not (overwrite or refresh):
        refuse_existing(folder, taken, overwrite=False)
    untouched = {RUN_RECORD, *record.untouched(folder)} if record else set()
    refuse_existing(folder, [name for name in taken if name not in untouched], overwrite=overwrite)
    return {name for name in untouched if not is_among(folder / name, inputs)}


def sha256(path: Path) -> str:
    """A file's hash."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
