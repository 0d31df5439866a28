"""The files of an irrigation study."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from etmap.crops.plan_tables.read import file_stem
from etmap.crops.study import DECADE_COLUMNS, WaterStudy
from etmap.export.folder import RUN_RECORD, replacing
from etmap.export.map_folder import REPORT, Writer, write_map_folder
from etmap.export.ownership import clear_for, free_name
from etmap.export.run_record import Provenance, write_run_record
from etmap.export.tables import write_csv
from etmap.export.water_climwat import write_cli, write_pen
from etmap.export.water_workbook import write_water_workbook
from etmap.maps.irrigation.region import MOST_SITES, RegionStudy
from etmap.maps.summary import Summary
from etmap.messages import Progress, silent
from etmap.settings.water import WaterSettings

_WORKBOOK = "water.xlsx"
_StudyWriter = Callable[[WaterStudy, Path], None]

_TABLES: dict[str, _StudyWriter] = {
    "decades.csv": lambda study, path: write_csv(study.decades[DECADE_COLUMNS], path),
    "scheme.csv": lambda study, path: write_csv(study.scheme, path, decimals=5),
    "scheme_decades.csv": lambda study, path: write_csv(study.scheme_decades, path, decimals=5),
    "peaks.csv": lambda study, path: write_csv(study.peaks, path, decimals=5),
    "crop_seasons.csv": lambda study, path: write_csv(study.crops, path),
}


@dataclass(frozen=True)
class Destination:
    """A study's folder, and how it is written. `refresh` is as for `clear_for`."""

    folder: Path
    provenance: Provenance
    threads: int
    refresh: bool = False
    progress: Progress = silent


def write_place_folder(study: WaterStudy, settings: WaterSettings, to: Destination) -> list[Path]:
    """Write all the files of a study at stations or places, or none."""
    from etmap.export.report.water import start_pictures, write_water_report

    start_pictures(study)
    writers: dict[str, _StudyWriter] = {
        **_tables(study),
        _WORKBOOK: write_water_workbook,
        **_site_files(study),
        REPORT: write_water_report,
        **_pictures(study),
    }
    writers = {free_name(to.folder, name): write for name, write in writers.items()}
    may_replace = partial(
        clear_for,
        names=list(writers),
        overwrite=settings.overwrite,
        refresh=to.refresh,
        inputs=to.provenance.files,
    )
    with replacing(to.folder, may_replace) as stage:
        for number, (name, write) in enumerate(writers.items()):
            to.progress(f"Writing {name}", number, len(writers))
            write(study, stage / name)
        write_run_record(stage, to.provenance, {"warnings": study.findings})
    return [to.folder / name for name in (*writers, RUN_RECORD)]


def write_region_folder(region: RegionStudy, to: Destination) -> tuple[list[Path], Summary | None]:
    """Write the map folder with the study's files in it."""
    settings, maps, study = region.settings, region.maps, region.study
    writers = _tables(study)
    more: dict[str, Writer] = {}
    if not settings.rasters_only:
        from etmap.export.report.maps import write_report
        from etmap.export.report.water import start_pictures, write_region_report

        start_pictures(study)
        more["et0_report.html"] = lambda done, path: write_report(maps.left_out_of(done), path)
        more[REPORT] = lambda done, path: write_region_report(study, done, maps, path)
        writers |= {_WORKBOOK: write_water_workbook, **_pictures(study)}
        writers |= _zone_files(region)

    def of_study(write: _StudyWriter, _: Summary, path: Path) -> None:
        write(study, path)

    more |= {name: partial(of_study, write) for name, write in writers.items()}
    return write_map_folder(
        replace(region.job, findings=study.findings),
        settings,
        to.folder,
        to.provenance,
        threads=to.threads,
        refresh=to.refresh,
        progress=to.progress,
        more=more,
    )


def _tables(study: WaterStudy) -> dict[str, _StudyWriter]:
    tables = dict(_TABLES)
    if study.supply is not None:
        tables["supply.csv"] = lambda study, path: write_csv(study.supply, path, decimals=5)
    if study.members is not None:
        tables["members.csv"] = lambda study, path: write_csv(study.members, path, decimals=5)
    if study.soil:
        tables["balance.csv"] = lambda study, path: write_csv(study.balance, path)
        tables["schedule.csv"] = lambda study, path: write_csv(study.schedule, path)
    return tables


def _pictures(study: WaterStudy) -> dict[str, _StudyWriter]:
    from etmap.export.report.water import write_calendar, write_depletion

    if study.soil:
        return {"calendar.png": write_calendar, "depletion.png": write_depletion}
    return {"calendar.png": write_calendar}


def _zone_files(region: RegionStudy) -> dict[str, _StudyWriter]:
    """The CLIMWAT files of each zone that has values, unless there are too many zones."""
    writers: dict[str, _StudyWriter] = {}
    names = [zone.name for zone in region.zones]
    for row, stem in enumerate(_stems(names)):
        if len(names) <= MOST_SITES and names[row] in region.study.seasons:
            writers[f"site_{stem}.pen"] = partial(write_pen, region.centre(row))
            writers[f"site_{stem}.cli"] = partial(write_cli, names[row])
    return writers


def _stems(zones: Iterable[str]) -> list[str]:
    """A part of a file's name for each zone. They are numbered if any two would be the same."""
    stems = [file_stem(zone) for zone in zones]
    if len(set(stems)) < len(stems):
        return [f"{stem}_{number}" for number, stem in enumerate(stems, 1)]
    return stems


def _site_files(study: WaterStudy) -> dict[str, _StudyWriter]:
    """Each place's printable sheet and CLIMWAT files, unless there are too many places."""
    from etmap.export.report.water import write_site_sheet

    if len(study.places) > MOST_SITES:
        return {}
    writers: dict[str, _StudyWriter] = {}
    for row, stem in enumerate(_stems(study.places["zone"])):
        place = study.places.iloc[row]
        writers[f"site_{stem}.html"] = partial(write_site_sheet, place)
        if place[["lat", "lon", "elevation"]].notna().all():
            writers[f"site_{stem}.pen"] = partial(write_pen, place)
            writers[f"site_{stem}.cli"] = partial(write_cli, place["zone"])
    return writers
