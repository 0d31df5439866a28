"""What went into a run: its settings and the hashes of its inputs."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from etmap import __version__
from etmap.export.run_record import sha256
from etmap.settings.mapping import MapSettings
from etmap.spatial.boundaries import LAYER_MARK, boundary_files, split_layer
from etmap.workflow.stations import source_files

IN_MEMORY = "(table in memory)"
FILE_SETTINGS = ("sites", "model", "dem")
BOUNDARY_SETTINGS = ("region", "zones")


@dataclass(frozen=True)
class Provenance:
    """Paths are kept relative to the output, so a record names none of the user's own folders."""

    files: tuple[Path, ...]
    settings: dict[str, Any]
    inputs: list[dict[str, str]]

    @classmethod
    def of(
        cls,
        settings: MapSettings,
        output: Path,
        *,
        feature: str | None = None,
        digest: Callable[[Path], str] = sha256,
    ) -> "Provenance":
        """Hash a job's inputs. `feature` names the part of the region that a batch maps alone."""
        on_disk = [source for source in settings.stations if isinstance(source, str)]
        roles = {"stations": source_files(on_disk) if on_disk else []}
        roles |= {
            key: boundary_files(x if isinstance(x := getattr(settings, key), str) else IN_MEMORY)
            for key in BOUNDARY_SETTINGS
        }
        roles |= {
            key: [getattr(settings, key)]
            for key in FILE_SETTINGS
            if isinstance(getattr(settings, key), Path)
        }
        files = [(role, path) for role, paths in roles.items() for path in paths if path.is_file()]
        inputs = [
            {"role": role, "file": _relative(path, output), "sha256": digest(path)}
            for role, path in files
        ]
        recorded = settings.model_dump(
            mode="json",
            exclude={
                "output",
                "overwrite",
                "wmo_source",
                "stations",
                *FILE_SETTINGS,
                *BOUNDARY_SETTINGS,
            },
        )
        recorded["stations"] = [_relative(source, output) for source in settings.stations]
        for key in (*FILE_SETTINGS, *BOUNDARY_SETTINGS):
            recorded[key] = None if (x := getattr(settings, key)) is None else _relative(x, output)
        if feature:
            recorded["feature"] = feature
        return cls(tuple(path for _, path in files), recorded, inputs)

    @property
    def fingerprint(self) -> str:
        """Equal for two runs that would give the same results."""
        text = json.dumps([__version__, self.settings, self.inputs], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


def _relative(source: str | Path, output: Path) -> str:
    if not isinstance(source, str | Path):
        return IN_MEMORY
    path, layer = split_layer(source)
    if not path.exists():
        return str(source)  # a country, or `wmo`
    path, output = path.resolve(), output.resolve()
    # With only the root in common, or another drive, a relative path would spell out the rest.
    related = path.parts[:2] == output.parts[:2]
    text = Path(os.path.relpath(path, output)).as_posix() if related else path.name
    return f"{text}{LAYER_MARK}{layer}" if layer else text
