"""Which files of a folder are earlier results, by its `run.json`, and what goes with them."""

import os
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from etmap.errors import Finding, announce, some_of
from etmap.export.folder import (
    RUN_RECORD,
    WORK_AREA,
    check_replaceable,
    is_among,
    keep_copy,
    other_names,
    refuse_foreign,
)
from etmap.export.run_record import RunRecord

# Once edited, these stay as they are, and the new result gets another name. Other files refer to
# the rasters and layers by name, so an edited one of those is copied aside.
_KEPT_IN_PLACE = (".qgz", ".xlsx", ".csv", ".html", ".png", ".pen", ".cli")
_MOST_KEPT = 100
# What GDAL and QGIS save beside a file as they use it. They trust it over the file itself.
_SIDECARS = {".tif": (".aux.xml", ".ovr"), ".nc": (".aux.xml",), ".gpkg": ("-wal", "-shm")}
# Entries of an `.aux.xml` that change a raster's position or values.
_OVERRIDES = {"SRS", "GeoTransform", "NoDataValue", "Scale", "Offset"}


def clear_for(
    folder: Path,
    names: Collection[str],
    *,
    overwrite: bool,
    refresh: bool,
    inputs: Collection[Path],
) -> set[str]:
    """The earlier files that go when `names` are written. It raises if one of them must stay.

    With `refresh`, files that are still as etmap wrote them go without `overwrite`.
    """
    unedited: set[str] = set()
    recorded: set[str] = set()
    if record := RunRecord.read(folder):
        unedited = {RUN_RECORD, *record.untouched(folder)}
        recorded = unedited | {name for name in record.outputs if not name.endswith(_KEPT_IN_PLACE)}
    taken = check_replaceable(
        folder,
        [*names, RUN_RECORD],
        results={name for name in recorded if (folder / name).is_file()},
        inputs=inputs,
        overwrite=overwrite,
        renewable=unedited if refresh else (),
    )
    # Results that this run does not make again go too, or they would pass for its results.
    leaving = set(taken) | {name for name in unedited if not is_among(folder / name, inputs)}
    # The sidecars of a result are stale even if the user has deleted the result itself.
    sidecars = _sidecars(folder, leaving | recorded.intersection(names))
    stale = {name for name in sidecars if _is_spare(folder / name, overwrite)}
    _check_staying(folder, sorted(_sidecars(folder, names) - stale))
    for name in sorted(taken):
        if _is_edited(folder / name, has_changed=name not in unedited):
            keep_copy(folder / name)
    return leaving | stale


def _is_edited(path: Path, *, has_changed: bool) -> bool:
    """QGIS changes a GeoPackage by opening it, and may hold an edit beside it for a while."""
    if path.suffix == ".gpkg" and (has_changed or path.with_name(f"{path.name}-wal").exists()):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as layers:
            layers.execute("PRAGMA wal_checkpoint")
            # etmap dates its own layers in the year 2000.
            later = "SELECT 1 FROM gpkg_contents WHERE last_change > '2000-12'"
            return bool(layers.execute(later).fetchall())
    return has_changed


def free_name(folder: Path, name: str) -> str:
    """The name to write a file under. It is another if the user has edited the earlier one."""
    if not name.endswith(_KEPT_IN_PLACE) or not os.path.lexists(folder / name):
        return name
    record = RunRecord.read(folder)
    others = [path.name for path in islice(other_names(folder / name, "new"), _MOST_KEPT)]
    # A file that etmap never wrote under this name or beside it is no edit, and stops the run.
    if record is None or record.outputs.keys().isdisjoint([name, *others]):
        return name
    for free in (name, *others):
        if not os.path.lexists(folder / free) or record.vouches_for(folder / free):
            break
    if free != name:
        message = f"{name} is kept, as it was edited. This run's is {free}."
        announce([Finding("edit-kept", message)])
    return free


def is_current(folder: Path, fingerprint: str) -> bool:
    """Whether a folder holds all the results of such a run. The user may have edited some."""
    record = RunRecord.read(folder)
    if record is None or record.fingerprint != fingerprint or (folder / WORK_AREA).exists():
        return False
    changed = record.outputs.keys() - record.untouched(folder)
    return all(name.endswith(_KEPT_IN_PLACE) and (folder / name).is_file() for name in changed)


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
        if not name.endswith(".xml"):
            return True
        return not _OVERRIDES.isdisjoint(_contents(folder / name) or ())

    refuse_foreign(folder, [name for name in sidecars if misleads(name)])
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
