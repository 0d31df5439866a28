"""The greenhouse commands as Python functions. Their keywords are named as the flags."""

import datetime
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, SettingsError, announce, some_of
from etmap.export.folder import staged_file, staged_results
from etmap.export.tables import delivered, write_csv
from etmap.greenhouse.advice import advise_zone
from etmap.greenhouse.calibration import (
    Calibration,
    calibrate_zone,
    doubts,
    is_calibration_file,
    load_calibration,
)
from etmap.greenhouse.comparison import TABLES, GreenhouseComparison, compare
from etmap.greenhouse.days import Days, KcCurve
from etmap.greenhouse.log import (
    ONLY_ZONE,
    Log,
    find_zone,
    read_log,
    vapour_pressure_deficit,
    volume_unit,
)
from etmap.messages import Progress, option, silent
from etmap.settings.base import with_keywords
from etmap.settings.greenhouse import (
    TRAY_AREA,
    AdviseSettings,
    AdvisingModel,
    CalibrateSettings,
    CompareGreenhouseSettings,
    LogOptions,
)
from etmap.settings.reading import TableOptions
from etmap.tables.read import TableSource

_ONE_DAY = ("radiation", "vpd", "temperature", "rh", "date")


@with_keywords(CalibrateSettings, "log", "output")
def calibrate_greenhouse(settings: CalibrateSettings) -> Calibration:
    """Fit `auto` or `tvpd` to each zone of a log, and save the calibration if `output` is given.

    Unless its headers give other units, the log has radiation in MJ/m²/day, and VPD in kPa or
    temperature in °C with `rh` in %. A zone needs five days with uptake.

    Returns
    -------
    Calibration
        Each zone's equation of daily uptake, which `advise_irrigation` takes.
    """
    log = _read(settings.log, settings)
    calibration = _calibrate(log, KcCurve.of(settings), model=settings.model, area=settings.area)
    if path := settings.output:
        with staged_file(path, overwrite=settings.overwrite, inputs=[settings.log]) as temporary:
            temporary.write_text(calibration.to_json(), encoding="utf-8")
    return calibration


@with_keywords(AdviseSettings, "calibration", "conditions")
def advise_irrigation(settings: AdviseSettings) -> pd.DataFrame:
    """Uptake, and the irrigation of which `drainage_fraction` drains, for each zone and day.

    The days to advise are the rows of `conditions`, or one day given by `radiation` and `vpd`, or
    else the log's last rows, which have no uptake yet.

    Returns
    -------
    DataFrame
        A row for each zone and day. `uptake` and `irrigation` are the day's volumes in `unit`, each
        with a 90 % interval from `_low` to `_high`. `radiation` is in MJ/m²/day and `vpd` in kPa.
        `flags` names the reasons for caution, and `attrs["findings"]` holds the warnings.
    """
    typed, given, conditions = _typed_day(settings), settings.calibration, settings.conditions
    if typed is not None and conditions is not None:
        raise SettingsError("Give the conditions in a table or as options, not both.")
    log = None
    if isinstance(given, Path) and is_calibration_file(given):
        given = load_calibration(given)
    if isinstance(given, Calibration):
        calibration, findings = given, []
        _refuse_log_options(settings)
    else:
        log = _read(given, settings)
        calibration = _calibrate(log, KcCurve())
        findings = list(calibration.findings)

    if conditions is not None:
        table = _read(conditions, settings.without_volumes(), need_uptake=False)
        wanted, findings = table.zones, [*findings, *table.findings]
    elif typed is not None:
        wanted = {ONLY_ZONE: typed}
        findings += _unused_humidity(settings)
    else:
        wanted = _unmeasured(log, calibration)
    advice, cautions = _advise(calibration, wanted, settings.zone, settings.drainage_fraction)
    inputs = [settings.calibration, conditions]
    return delivered(advice, [*findings, *cautions], settings, inputs=lambda: inputs)


@with_keywords(CompareGreenhouseSettings, "log", "output")
def compare_greenhouse(
    settings: CompareGreenhouseSettings, *, progress: Progress = silent
) -> GreenhouseComparison:
    """Score the models on held-out days; write tables and plots if `output` is given.

    Returns
    -------
    GreenhouseComparison
        The predictions of daily uptake and their errors, by zone, model and scheme.
    """
    from etmap.export.figures.greenhouse import PLOTS

    log = _read(settings.log, settings)
    names = [*(f"{table}.csv" for table in TABLES), *PLOTS]
    with staged_results(settings, names, [settings.log]) as stage:
        comparison = compare(log, settings, progress)
        if stage:
            _write_comparison(comparison, stage)
    announce(comparison.findings)
    return replace(comparison, findings=(*log.findings, *comparison.findings))


def _refuse_log_options(settings: AdviseSettings) -> None:
    """Stop at an option for reading a log, where a saved calibration is given in its place."""
    for_a_log = {"since", "basis"}
    if settings.conditions is None:
        for_a_log.update(TableOptions.model_fields)
    given = for_a_log & settings.model_fields_set
    if given:
        raise SettingsError(
            f"{option(min(given))} describes a log, and has no effect on a calibration."
        )


def _unused_humidity(settings: AdviseSettings) -> list[Finding]:
    findings = []
    for name in ("temperature", "rh"):
        if settings.vpd is not None and getattr(settings, name) is not None:
            message = f"{option(name)} has no effect, because {option('vpd')} is given."
            findings.append(Finding("unused-option", message))
    announce(findings)
    return findings


def _write_comparison(comparison: GreenhouseComparison, folder: Path) -> None:
    from etmap.export.figures.greenhouse import write_plots

    for name in TABLES:
        table = getattr(comparison, name)
        if not table.empty:
            write_csv(table, folder / f"{name}.csv", decimals=4)
    write_plots(comparison, folder)


def _read(source: TableSource, options: LogOptions, *, need_uptake: bool = True) -> Log:
    log = read_log(source, options, need_uptake=need_uptake)
    announce(log.findings)
    return log


def _calibrate(
    log: Log, crop: KcCurve, *, model: AdvisingModel = "auto", area: float | None = None
) -> Calibration:
    measured, findings = log.measured()
    if area is None:
        area = 1.0 if log.basis == "m²" else TRAY_AREA
    elif model != "tvpd":
        message = f"{option('area')} has no effect: it is for {option('model', 'tvpd')}."
        findings.append(Finding("unused-option", message))
    zones = {
        name: calibrate_zone(days, model=model, crop=crop, area=area)
        for name, days in measured.items()
    }
    for name, zone in zones.items():
        findings += doubts(name, zone)
    announce(findings)
    return Calibration(basis=log.basis, crop=crop, zones=zones).noting([*log.findings, *findings])


def _advise(
    calibration: Calibration, wanted: dict[str, Days], zone: str | None, drainage_fraction: float
) -> tuple[pd.DataFrame, list[Finding]]:
    if list(wanted) == [ONLY_ZONE]:
        wanted = dict.fromkeys(calibration.zones, wanted[ONLY_ZONE])
    if zone is not None:
        chosen = find_zone(zone, wanted)
        wanted = {chosen: wanted[chosen]}
    tables, cautions = [], []
    for asked, days in wanted.items():
        name = find_zone(asked, calibration.zones)
        fitted = calibration.zones[name]
        if len(days):
            table, findings = advise_zone(
                name, fitted, days, crop=calibration.crop, drainage_fraction=drainage_fraction
            )
            tables.append(table)
            cautions += findings
    if not tables:
        raise InputError(
            f"There is no day to advise. Give {option('radiation')} and {option('vpd')}, a table "
            "of conditions, or a log whose last rows have conditions and no uptake yet."
        )
    advice = pd.concat(tables, ignore_index=True)
    advice.insert(advice.columns.get_loc("model"), "unit", volume_unit(calibration.basis))
    unadvised = sorted(set(calibration.zones).difference(advice["zone"]))
    if unadvised and zone is None:
        message = f"No advice for {some_of(unadvised)}: no day to advise has radiation and VPD."
        cautions.append(Finding("zone-left-out", message))
    announce(cautions)
    return advice, cautions


def _typed_day(given: AdviseSettings) -> Days | None:
    """The day that options describe, if they describe one."""
    if all(getattr(given, name) is None for name in _ONE_DAY):
        return None
    vpd = given.vpd
    if vpd is None and given.temperature is not None and given.rh is not None:
        vpd = float(vapour_pressure_deficit(temperature=given.temperature, rh=given.rh))
    if given.radiation is None or vpd is None:
        raise SettingsError(
            f"A day needs {option('radiation')}, and {option('vpd')} or both "
            f"{option('temperature')} and {option('rh')}."
        )
    when = np.datetime64(given.date or datetime.date.today())
    row = {"date": [when], "radiation": given.radiation, "vpd": vpd}
    return Days.from_table(pd.DataFrame(row))


def _unmeasured(log: Log | None, calibration: Calibration) -> dict[str, Days]:
    """Each zone's days after the last one with uptake."""
    if log is None:
        return {}
    return {
        zone: days[days.dates > np.datetime64(calibration.zones[zone].seen.last_day)]
        for zone, days in log.zones.items()
        if zone in calibration.zones
    }
