"""The greenhouse commands as Python functions. Their keywords are named as the flags."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from etmap.errors import InputError, SettingsError, announce
from etmap.export.folder import staged_file, staged_folder
from etmap.export.tables import write_csv
from etmap.greenhouse.advice import advise_zone
from etmap.greenhouse.backtest import MODELS, SCHEMES
from etmap.greenhouse.calibration import (
    Calibration,
    calibrate_zone,
    doubts,
    is_calibration_file,
    load_calibration,
)
from etmap.greenhouse.comparison import TABLES, Comparison, compare
from etmap.greenhouse.crop import Crop
from etmap.greenhouse.days import Days
from etmap.greenhouse.log import (
    ONLY_ZONE,
    Log,
    find_zone,
    read_log,
    vapour_pressure_deficit,
    volume_unit,
)
from etmap.messages import Progress, silent
from etmap.settings.base import validated
from etmap.settings.greenhouse import AdviseSettings, CalibrateSettings, CompareSettings, LogOptions
from etmap.tables.read import Source

Day = datetime.date | str | None


def calibrate_greenhouse(
    log: Source,
    output: str | Path | None = None,
    *,
    model: str = "auto",
    zone: str | None = None,
    since: Day = None,
    basis: str | None = None,
    area: float | None = None,
    kc: float = 1.4,
    kc_end: float = 0.7,
    topping: Day = None,
    end: Day = None,
    overwrite: bool = False,
    **reading: Any,
) -> Calibration:
    """Fit `auto` or `tvpd` to each zone of a log, and save the calibration if `output` is given."""
    settings = validated(CalibrateSettings, {"model": model, "area": area})
    crop = _crop(kc=kc, kc_end=kc_end, topping=topping, end=end)
    days = _read(log, zone=zone, since=since, basis=basis, **reading)
    calibration = _calibrate(days, settings, crop)
    if output is not None:
        with staged_file(Path(output), overwrite=overwrite, inputs=[log]) as temporary:
            temporary.write_text(calibration.to_json(), encoding="utf-8")
    return calibration


def advise_irrigation(
    calibration: Calibration | Source,
    conditions: Source | None = None,
    *,
    radiation: float | None = None,
    vpd: float | None = None,
    temperature: float | None = None,
    rh: float | None = None,
    date: Day = None,
    zone: str | None = None,
    drainage_fraction: float = 0.2,
    since: Day = None,
    basis: str | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Uptake, and the irrigation of which `drainage_fraction` drains, for each zone and day.

    `calibration` may be the log itself, on whose latest days `auto` is then calibrated. The days
    to advise are the rows of `conditions`, or one day (today, unless `date` says) given by
    `radiation` and `vpd`, or else the log's last rows, which have no uptake yet.
    """
    one_day = {
        "radiation": radiation,
        "vpd": vpd,
        "temperature": temperature,
        "rh": rh,
        "date": date,
    }
    settings = validated(AdviseSettings, {"drainage_fraction": drainage_fraction, **one_day})
    typed = _typed_day(settings)
    if typed is not None and conditions is not None:
        raise SettingsError("Give the conditions in a table or as options, not both.")
    log = None
    if not isinstance(calibration, Calibration | pd.DataFrame) and is_calibration_file(calibration):
        calibration = load_calibration(Path(calibration))
    if not isinstance(calibration, Calibration):
        log = _read(calibration, zone=zone, since=since, basis=basis, **reading)
        calibration = _calibrate(log, CalibrateSettings(), Crop())
    else:
        _refuse_unused({"since": since, "basis": basis} | (reading if conditions is None else {}))

    if conditions is not None:
        wanted = _read(conditions, need_uptake=False, **reading).zones
    else:
        wanted = {ONLY_ZONE: typed} if typed is not None else _unmeasured(log, calibration)
    return _advise(calibration, wanted, zone, settings.drainage_fraction)


def compare_greenhouse(
    log: Source,
    output: str | Path | None = None,
    *,
    models: str | Sequence[str] = MODELS,
    schemes: str | Sequence[str] = SCHEMES,
    all_drivers: bool = False,
    drainage_fraction: float = 0.2,
    classify: str = "auto",
    zone: str | None = None,
    since: Day = None,
    basis: str | None = None,
    kc: float = 1.4,
    kc_end: float = 0.7,
    topping: Day = None,
    end: Day = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> Comparison:
    """Score the models on held-out days; write tables and plots if `output` is given."""
    given = {
        "models": models,
        "schemes": schemes,
        "all_drivers": all_drivers,
        "drainage_fraction": drainage_fraction,
        "classify": classify,
        "crop": _crop(kc=kc, kc_end=kc_end, topping=topping, end=end),
    }
    settings = validated(CompareSettings, given)
    days = _read(log, zone=zone, since=since, basis=basis, **reading)
    if output is None:
        comparison = compare(days, settings, progress)
    else:
        from etmap.export.figures.greenhouse import PLOTS

        names = [*(f"{table}.csv" for table in TABLES), *PLOTS]
        with staged_folder(Path(output), overwrite=overwrite, names=names, inputs=[log]) as stage:
            comparison = compare(days, settings, progress)
            _write_comparison(comparison, stage)
    announce(comparison.findings)
    return comparison


def _write_comparison(comparison: Comparison, folder: Path) -> None:
    from etmap.export.figures.greenhouse import write_plots

    for name in TABLES:
        if not (table := getattr(comparison, name)).empty:
            write_csv(table, folder / f"{name}.csv", decimals=4)
    write_plots(comparison, folder)


def _crop(**given: Any) -> Crop:
    crop = validated(Crop, given)
    if crop.topping is None and crop.kc_end != Crop().kc_end:
        raise SettingsError("--kc-end needs --topping and --end, between which Kc falls.")
    return crop


def _read(source: Source, *, need_uptake: bool = True, **options: Any) -> Log:
    settings = validated(LogOptions, options)
    if not need_uptake:
        settings = settings.without_volumes()
    log = read_log(source, settings, need_uptake=need_uptake)
    announce(log.findings)
    return log


def _calibrate(log: Log, settings: CalibrateSettings, crop: Crop) -> Calibration:
    measured, findings = log.measured()
    area = settings.area_for(log.basis)
    zones = {
        name: calibrate_zone(days, model=settings.model, crop=crop, area=area)
        for name, days in measured.items()
    }
    announce([*findings, *(doubt for item in zones.items() for doubt in doubts(*item))])
    return Calibration(basis=log.basis, crop=crop, zones=zones)


def _advise(
    calibration: Calibration, wanted: dict[str, Days], zone: str | None, drainage_fraction: float
) -> pd.DataFrame:
    if list(wanted) == [ONLY_ZONE]:
        wanted = dict.fromkeys(calibration.zones, wanted[ONLY_ZONE])
    tables = []
    for asked in wanted if zone is None else [find_zone(zone, wanted)]:
        name, days = find_zone(asked, calibration.zones), wanted[asked]
        fitted = calibration.zones[name]
        if len(days):
            table, findings = advise_zone(
                name, fitted, days, crop=calibration.crop, drainage_fraction=drainage_fraction
            )
            announce(findings)
            tables.append(table)
    if not tables:
        raise InputError(
            "There is no day to advise. Give --radiation and --vpd, a table of conditions, "
            "or a log whose last rows have conditions and no uptake yet."
        )
    advice = pd.concat(tables, ignore_index=True)
    advice.insert(advice.columns.get_loc("model"), "unit", volume_unit(calibration.basis))
    return advice


def _typed_day(given: AdviseSettings) -> Days | None:
    """The day that options describe, if they describe one."""
    if not given.model_dump(exclude={"drainage_fraction"}, exclude_none=True):
        return None
    vpd = given.vpd
    if vpd is None and given.temperature is not None and given.rh is not None:
        vpd = float(vapour_pressure_deficit(temperature=given.temperature, rh=given.rh))
    if given.radiation is None or vpd is None:
        raise SettingsError("A day needs --radiation, and --vpd or both --temperature and --rh.")
    when = np.datetime64(given.date or datetime.date.today())
    row = {"date": [when], "radiation": given.radiation, "vpd": vpd}
    return Days.from_table(pd.DataFrame(row))


def _unmeasured(log: Log | None, calibration: Calibration) -> dict[str, Days]:
    """Each zone's days after the last one with uptake."""
    return {
        zone: days[days.dates > np.datetime64(calibration.zones[zone].seen.last_day)]
        for zone, days in (log.zones if log else {}).items()
        if zone in calibration.zones
    }


def _refuse_unused(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if value is not None:
            flag = name.replace("_", "-")
            raise SettingsError(f"--{flag} describes a log, and has no effect on a calibration.")
