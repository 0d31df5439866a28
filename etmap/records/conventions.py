"""What a record's numbers mean, where services differ: mean humidity, blank rain, the months."""

from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.errors import Finding, InputError, Question
from etmap.messages import counted, option, unused_option
from etmap.physics.other_calendars import shared_days
from etmap.records.rows import NORMAL, Rows
from etmap.records.sources.wmo import WMO_LAYOUT
from etmap.settings.reading import ReadOptions
from etmap.tables.table import Table
from etmap.variables import STATION_COLUMNS, WEATHER
from etmap.weather.humidity import vapour_pressure

BLANK_RAIN_QUESTION, BLANK_RAIN_READ = "blank-rain", "blank-rain-read"  # codes of findings
_FAO_LAYOUTS = ("CLIMWAT", "CROPWAT")
_GREGORIAN_LAYOUTS = (*_FAO_LAYOUTS, WMO_LAYOUT)
_MANY_BLANKS = 0.15  # of a gauge's rows, as two dry months in a year are
_HARDLY_A_ZERO = 0.05  # for each blank


def stations_with_fao_humidity(rows: Rows) -> Mask:
    """Which stations have their `rh` from CLIMWAT or CROPWAT. Ask before rows are merged."""
    if "rh" not in rows:
        return np.zeros(len(rows.sites), bool)
    is_fao = np.array([table.layout in _FAO_LAYOUTS for table in rows.tables])
    return np.asarray(rows.per_station(is_fao[rows["source"]] & ~np.isnan(rows["rh"])) > 0)


def apply_rh_mean(rows: Rows, rh_mean: str | None, of_fao: Mask) -> list[Finding]:
    """Give `ea` to the rows whose mean humidity is read by FAO-56 eq. 19. The rest keep `rh`."""
    if rh_mean is None and not of_fao.any():
        return []

    def given(name: str) -> Array:
        return rows[name] if name in rows else np.full(len(rows), np.nan)

    by_book = vapour_pressure(given, rh_mean="fao56")
    rests_on_rh = np.abs(by_book - vapour_pressure(given)) > 0
    if rh_mean is None:
        rests_on_rh &= of_fao[rows["station"]] & (rows["step"] == NORMAL)
    elif not rests_on_rh.any():
        return [unused_option("rh_mean", "no station's humidity rests on a mean rh")]
    if rh_mean != "asce":
        rows.columns["ea"] = np.where(rests_on_rh, by_book, given("ea"))
    return []


def with_blank_rain_settled(table: Table, answer: str | None, *, may_ask: bool) -> Table:
    """Blank rain as `--blank-rain` says. Without it, rain whose blanks may be dry is set aside.

    A station's year with no rain figure at all stays missing, as the gauge may have been closed.
    """
    frame = table.frame
    if table.blank_rain is None or "rain" not in frame or not table.blank_rain.any():
        return table
    rain = frame["rain"].to_numpy()
    gauge = np.zeros(len(frame), np.intp)
    for name in frame.columns.intersection(["station", "name"])[:1]:
        gauge = pd.factorize(frame[name].ffill())[0] + 1
    is_open = frame["rain"].notna().groupby([gauge, frame["year"].to_numpy()]).transform("any")
    is_open = is_open.to_numpy()
    blank = table.blank_rain & is_open
    if answer and blank.any():
        if answer == "dry":
            frame = frame.assign(rain=np.where(blank, 0, rain))
        message = f"{table.name}: read {counted(int(blank.sum()), 'blank')} for rain as {answer}."
        note = Finding(BLANK_RAIN_READ, message, "note", subject=table.name)
        return replace(table, frame=frame).with_findings([note])
    if not may_ask:
        return table
    if frame["date"].isna().all():  # one wet place can lack a dry month, so all are judged together
        gauge = np.zeros_like(gauge)
    blanks, zeros, count = (np.bincount(gauge, each) for each in (blank, rain == 0, is_open))
    in_doubt = ((blanks > _MANY_BLANKS * count) & (zeros <= _HARDLY_A_ZERO * blanks))[gauge]
    if not in_doubt.any():
        return table
    message = (
        f"{table.name}: {table.columns['rain'].header!r} has "
        f"{counted(int((blank & in_doubt).sum()), 'blank')} and hardly a zero, so that rain cannot "
        f"be used yet. If a blank or a dash means no rain, add {option('blank_rain', 'dry')}. If "
        f"it means no reading, add {option('blank_rain', 'missing')}."
    )
    table = replace(table, frame=frame.assign(rain=np.where(in_doubt, np.nan, rain)))
    return table.with_findings([Finding(BLANK_RAIN_QUESTION, message, subject=table.name)])


def blank_rain_findings(
    tables: list[Table], options: ReadOptions, *, needs_rain: bool
) -> list[Finding]:
    """Stop at an open question if rain is needed, and name an answer that nothing called for."""
    findings = [finding for table in tables for finding in table.findings]
    for finding in findings:
        if needs_rain and finding.code == BLANK_RAIN_QUESTION:
            answers = [{"blank_rain": "dry"}, {"blank_rain": "missing"}]
            raise Question(finding.message, answers=answers)
    if options.blank_rain and all(finding.code != BLANK_RAIN_READ for finding in findings):
        return [unused_option("blank_rain", "no station's rain has blanks")]
    return []


def to_gregorian_normals(rows: Rows, calendar: str) -> bool:
    """Carry normals to Gregorian months by the days that they share. Says if there were any."""
    is_other = np.array([table.layout not in _GREGORIAN_LAYOUTS for table in rows.tables])
    at = np.flatnonzero((rows["step"] == NORMAL) & is_other[rows["source"]])
    if not at.size:
        return False
    source = rows["source"][at].astype(np.int64)
    series = pd.factorize(source * len(rows.sites) + rows["station"][at])[0]
    month = rows["month"][at] - 1
    counts = np.zeros((series.max() + 1, 12), int)
    np.add.at(counts, (series, month), 1)
    if (is_broken := (counts != 1).any(axis=1)[series]).any():
        raise InputError(
            f"{rows.describe(at[is_broken][0])}: normals in another calendar need each of the "
            "twelve months once. Complete the year."
        )
    shared = shared_days(calendar)
    length_ratio = rows.month_days()[at] / shared.sum(axis=0)[month]
    for name in filter(rows.__contains__, WEATHER):
        # A month's total was spread over the days of the Gregorian month with its number.
        units = [table.columns[name].unit if name in table.columns else "" for table in rows.tables]
        is_total = np.char.endswith(units, "/month")[source]
        year = np.empty(counts.shape)
        year[series, month] = rows[name][at] * np.where(is_total, length_ratio, 1)
        parts = np.where(shared[month] > 0, year[series], 0)
        means = np.average(parts, axis=1, weights=shared[month])
        # An impossible value must reach the checks, and not hide in a mean.
        low, high = STATION_COLUMNS[name].limits
        is_wrong = (shared[month] > 0) & ((parts < low) | (parts > high))
        first_wrong = parts[np.arange(len(at)), is_wrong.argmax(axis=1)]
        rows.columns[name] = rows[name].copy()
        rows[name][at] = np.where(is_wrong.any(axis=1), first_wrong, means)
    return True
