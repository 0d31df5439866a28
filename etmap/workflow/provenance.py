"""What went into a run: its settings and the hashes of its inputs."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from etmap.climate.grids.sources import split_sources
from etmap.companions import with_companions
from etmap.errors import InputError
from etmap.export.run_record import Provenance, sha256
from etmap.settings.base import Settings
from etmap.spatial.boundaries import LAYER_MARK, boundary_files, split_layer
from etmap.spatial.elevation import raster_files
from etmap.tables.files import GRID_KINDS, list_files
from etmap.workflow.stations import source_files

IN_MEMORY = "(table in memory)"
BOUNDARIES = ("region", "zones")
# Where results go and where WMO's pinned files come from make no difference to them.
_NOT_RECORDED = {"output", "overwrite", "wmo_source"}


def input_files(settings: Settings) -> list[tuple[str, Path]]:
    """Every file of the user's that a run reads, with the option that names it."""
    return [
        (role, path)
        for role in _input_options(settings)
        for source in _sources(getattr(settings, role))
        if isinstance(source, str | Path)
        for path in dict.fromkeys(_files(role, source))
        if path.is_file()
    ]


def provenance_of(
    settings: Settings,
    output: Path,
    *,
    part: Mapping[str, object] | None = None,
    digest: Callable[[Path], str] = sha256,
) -> Provenance:
    """Hash a job's inputs. `part` tells which of a batch's folders it is."""
    files, roles = input_files(settings), _input_options(settings)
    inputs = [
        {"role": role, "file": _relative(path, output), "sha256": digest(path)}
        for role, path in files
    ]
    recorded = settings.model_dump(mode="json", exclude={*_NOT_RECORDED, *roles})
    for role in roles:
        given = getattr(settings, role)
        names = [_relative(source, output) for source in _sources(given)]
        recorded[role] = names if isinstance(given, tuple) else next(iter(names), None)
    return Provenance(tuple(path for _, path in files), {**recorded, **(part or {})}, inputs)


def _input_options(settings: Settings) -> list[str]:
    return [name for name in settings.path_options() if name not in _NOT_RECORDED]


def _files(role: str, source: str | Path) -> list[Path]:
    """What reading a source opens. A word or a missing file gives none; its reader objects."""
    if role in BOUNDARIES:
        return boundary_files(source)
    if role == "dem":
        return raster_files(Path(source))
    if Path(source).is_file():
        return with_companions(Path(source))
    tables, grids = split_sources([source])
    files = []
    if grids:
        paths = dict.fromkeys(file.path for file in list_files(source) if file.kind in GRID_KINDS)
        files += [part for path in paths for part in with_companions(path)]
    with suppress(InputError):
        files += source_files(tables)
    return files


def _sources(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    return given if isinstance(given, tuple) else (given,)


def _relative(source: object, output: Path) -> str:
    """A path from the output, so that a record names none of the user's own folders."""
    if not isinstance(source, str | Path):
        return IN_MEMORY
    path, layer = split_layer(source)
    if not (path.exists() or path.is_absolute() or "*" in path.name):
        return str(source)  # a country, coordinates, or a word such as `wmo`
    path, output = path.resolve(), output.resolve()
    # With only the root in common, or another drive, a relative path would spell out the rest.
    related = path.parts[:2] == output.parts[:2]
    text = Path(os.path.relpath(path, output)).as_posix() if related else path.name
    return f"{text}{LAYER_MARK}{layer}" if layer else text
