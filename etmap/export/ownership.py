"""Which of a map folder's earlier files are etmap's own, and so may be replaced."""

import os
from collections.abc import Collection
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

from etmap.errors import Finding, announce, some_of
from etmap.export.folder import (
    RUN_RECORD,
    WORK_AREA,
    is_among,
    protect_inputs,
    refuse_existing,
    refuse_foreign,
)
from etmap.export.run_record import RunRecord

PROJECT = ".qgz"
# What GDAL and QGIS save beside a file as they use it. They trust it over the file itself.
_SIDECARS = {".tif": (".aux.xml", ".ovr"), ".nc": (".aux.xml",), ".gpkg": ("-wal", "-shm")}
_OVERRIDES = {"SRS", "GeoTransform", "NoDataValue", "Scale", "Offset"}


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
    untouched = {RUN_RECORD, *record.untouched(folder)} if record else set()
    edited = {name for name in record.outputs if not name.endswith(PROJECT)} if record else set()
    own = {name for name in untouched | edited if (folder / name).is_file()}
    taken = [name for name in (*names, RUN_RECORD) if os.path.lexists(folder / name)]
    protect_inputs(folder, taken, inputs)
    refuse_foreign(folder, [name for name in taken if name not in own])
    guarded = [name for name in taken if not (refresh and name in untouched)]
    refuse_existing(folder, guarded, overwrite=overwrite)
    leaving = {name for name in untouched if not is_among(folder / name, inputs)}.union(taken)
    # What is left of a recorded file that the user has deleted is as stale as the rest.
    replaced = leaving | edited.intersection(names)
    stale = {name for name in _sidecars(folder, replaced) if _is_spare(folder / name, overwrite)}
    _check_staying(folder, sorted(_sidecars(folder, names) - stale))
    return leaving | stale


def free_name(folder: Path, name: str) -> str:
    """The name to write a file under: its own, unless that is of a project saved in QGIS."""
    if not name.endswith(PROJECT) or not (record := RunRecord.read(folder)):
        return name
    stem = name.removesuffix(PROJECT)
    for number in count():
        other = f"{stem}_new{number if number > 1 else ''}{PROJECT}" if number else name
        if not os.path.lexists(folder / other) or record.vouches_for(folder / other):
            break
    if number:
        message = f"{name} is kept, as it was saved in QGIS. This run's project is {other}."
        announce([Finding("project-kept", message)])
    return other


def is_current(folder: Path, fingerprint: str) -> bool:
    """Whether a folder holds all the results of such a run. Its project may have been edited."""
    record = RunRecord.read(folder)
    if record is None or record.fingerprint != fingerprint or (folder / WORK_AREA).exists():
        return False
    paths = (folder / name for name in record.outputs)
    return all(x.is_file() if x.suffix == PROJECT else record.vouches_for(x) for x in paths)


def _sidecars(folder: Path, names: Collection[str]) -> set[str]:
    possible = (name + end for name in names for end in _SIDECARS.get(Path(name).suffix, ()))
    return {name for name in possible if (folder / name).is_file()}


def _is_spare(sidecar: Path, overwrite: bool) -> bool:
    """Whether it holds only what was worked out from its file, and nothing that a person added."""
    if sidecar.suffix != ".xml":
        return True
    if (contents := _contents(sidecar)) is None:
        return overwrite
    # GDAL copies the band's description there along with its statistics.
    return all(entry.startswith("STATISTICS_") for entry in contents - {"Description"})


def _check_staying(folder: Path, sidecars: list[str]) -> None:
    """Refuse the user's sidecars that would change what the new files show, and name the rest."""

    def misleads(name: str) -> bool:
        return not name.endswith(".xml") or bool(_OVERRIDES & (_contents(folder / name) or set()))

    refuse_foreign(folder, list(filter(misleads, sidecars)))
    if sidecars:
        message = (
            f"etmap did not write {some_of(sidecars)} and leaves it. QGIS may show the statistics "
            "that are saved there in place of those of the new map."
        )
        announce([Finding("sidecar-kept", message)])


def _contents(sidecar: Path) -> set[str] | None:
    """The keys and tags of the entries in an `.aux.xml`, or None if GDAL could not read it."""
    try:
        root = ElementTree.parse(sidecar).getroot()
    except ElementTree.ParseError:
        return None
    for histograms in root.iter("Histograms"):
        histograms.clear()
    return {each.get("key", each.tag) for each in root.iter() if (each.text or "").strip()}
