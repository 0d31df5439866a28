"""What went into a run: its settings and the hashes of its inputs."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from etmap.export.run_record import Provenance, sha256
from etmap.settings.base import InMemory
from etmap.settings.mapping import SourceSettings
from etmap.spatial.boundaries import boundary_files, split_layer
from etmap.spatial.elevation import raster_files
from etmap.spatial.vector_files import LAYER_MARK
from etmap.workflow.stations import source_files

IN_MEMORY = "(table in memory)"
# Each option that names input, and the files that reading it opens.
READERS: dict[str, Callable[[Any], list[Path]]] = {
    "stations": source_files,
    "region": boundary_files,
    "zones": boundary_files,
    "sites": source_files,
    "model": lambda path: [path],
    "dem": raster_files,
}


def input_files(settings: SourceSettings) -> list[tuple[str, Path]]:
    """Every file of the user's that a run reads, with the option that names it."""
    return [
        (role, path)
        for role, files in READERS.items()
        for source in _sources(getattr(settings, role, None))
        if not isinstance(source, InMemory) and str(source).lower() != "world"
        for path in files(source)
        if path.is_file()
    ]


def provenance_of(
    settings: SourceSettings,
    output: Path,
    *,
    feature: str | None = None,
    digest: Callable[[Path], str] = sha256,
) -> Provenance:
    """Hash a job's inputs. `feature` names the part of the region that a batch maps alone."""
    files = input_files(settings)
    inputs = [
        {"role": role, "file": _relative(path, output), "sha256": digest(path)}
        for role, path in files
    ]
    recorded = settings.model_dump(
        mode="json", exclude={"output", "overwrite", "wmo_source", *READERS}
    )
    for role in filter(type(settings).model_fields.__contains__, READERS):
        given = getattr(settings, role)
        names = [_relative(source, output) for source in _sources(given)]
        recorded[role] = names if isinstance(given, tuple) else next(iter(names), None)
    if feature:
        recorded["feature"] = feature
    return Provenance(tuple(path for _, path in files), recorded, inputs)


def _sources(given: Any) -> tuple[Any, ...]:
    return given if isinstance(given, tuple) else () if given is None else (given,)


def _relative(source: str | Path | InMemory, output: Path) -> str:
    """A path from the output, so that a record names none of the user's own folders."""
    if isinstance(source, InMemory):
        return IN_MEMORY
    path, layer = split_layer(source)
    if not path.exists():
        return str(source)  # a country, or `wmo`
    path, output = path.resolve(), output.resolve()
    # With only the root in common, or another drive, a relative path would spell out the rest.
    related = path.parts[:2] == output.parts[:2]
    text = Path(os.path.relpath(path, output)).as_posix() if related else path.name
    return f"{text}{LAYER_MARK}{layer}" if layer else text
