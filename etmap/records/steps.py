"""Whether a row is a day, a month or a normal, and a month's totals as daily rates."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.messages import counted, option, unused_option
from etmap.physics.calendar import days_in_month
from etmap.physics.radiation import extraterrestrial_radiation
from etmap.records.rows import DAILY, MONTHLY, NORMAL, Rows
from etmap.variables import STATION_COLUMNS, TOTALS
from etmap.weather.measures import WETTEST_MONTH

# For a station's dates to mean months: the day that they all fall on, and how many it takes.
_FEWEST_STAMPS = {"first": 2, "last": 2, "middle": 6}


def set_steps(rows: Rows, step: str | None) -> list[Finding]:
    """Give each row its `step`. Dated rows are days, unless the dates only stamp whole months."""
    dated = rows["day"] > 0
    findings: list[Finding] = []
    if step == "daily" and not dated.any():
        findings.append(unused_option("step", "no row gives a day", step))
    if step == "monthly":
        stamps = dated
    elif step == "daily" or not dated.any():
        stamps = np.zeros(len(rows), dtype=bool)
    else:
        headers = [" ".join(c.header for c in table.columns.values()) for table in rows.tables]
        header_group = pd.factorize(np.array(headers, dtype=object))[0]
        stamps, findings = _month_stamps(rows, header_group[rows["source"]])
        if header_group.max() + 1 < len(
            header_group
        ):  # a station's days and months may share a header
            stamps |= _month_stamps(rows, rows["source"])[0]
        _refuse_longer_means(rows, stamps)
    rows.columns["day"] = np.where(stamps, 0, rows["day"]).astype(np.int16)
    steps = np.where(rows["day"] > 0, DAILY, np.where(rows["year"] > 0, MONTHLY, NORMAL))
    rows.columns["step"] = steps.astype(np.int8)
    return findings


def _month_stamps(rows: Rows, group: NDArray[Any]) -> tuple[NDArray[np.bool_], list[Finding]]:
    """The rows whose date stands for a month, judged for each station and group of files."""
    findings = []
    day, dated = rows["day"], rows["day"] > 0
    series = pd.factorize(group.astype(np.int64) * len(rows.sites) + rows["station"])[0]
    is_last = day >= 28
    is_last[is_last] = day[is_last] == days_in_month(rows["month"][is_last], rows["year"][is_last])
    stamps = np.zeros(len(rows), dtype=bool)
    kinds = {"first": day == 1, "last": is_last, "middle": (day >= 14) & (day <= 16)}
    for kind, on_day in kinds.items():
        fits = dated & (np.bincount(series, dated & ~on_day) == 0)[series]
        if not fits.any():
            continue
        found = pd.DataFrame({"group": group[fits], "day": day[fits]})
        found["key"] = rows["year"][fits].astype(int) * 12 + rows["month"][fits]
        # Counted over the group, so that a station with one month goes with the others there.
        enough = found.groupby("group")["key"].transform("nunique") >= _FEWEST_STAMPS[kind]
        enough &= found.groupby([series[fits], "key"])["day"].transform("nunique") == 1
        stamps[fits] = enough
        first = int(np.flatnonzero(fits)[0])
        if kind == "middle" and enough.any():
            message = "is taken as its whole month, as are the other mid-month dates. For days"
            remedy = "daily"
        elif kind != "middle" and not enough.any():
            message, remedy = "is taken as one day. If it means its whole month", "monthly"
        else:
            continue
        findings.append(
            Finding("time-step", f"{rows.describe(first)} {message}, add {option('step', remedy)}.")
        )
    return stamps, findings


def _refuse_longer_means(rows: Rows, stamps: NDArray[np.bool_]) -> None:
    """Means of years or quarters are dated on one of their days, and must not pass for a month."""
    has_month = np.zeros((len(rows.tables), 12), dtype=bool)
    has_month[rows["source"][stamps], rows["month"][stamps] - 1] = True
    repeats = (has_month == np.roll(has_month, 3, axis=1)).all(axis=1)
    quarterly = np.flatnonzero(repeats & (has_month.sum(axis=1) == 4))
    month, day = rows["month"][0], rows["day"][0]
    # Years are judged over all files, as one file may hold just the Januaries.
    if (month, day) in ((1, 1), (12, 31)) and stamps.all() and (rows["month"] == month).all():
        first, sign, span = 0, "every date is on this day of its year", "years"
    elif quarterly.size:
        first = int(np.argmax(stamps & (rows["source"] == quarterly[0])))
        sign, span = "the dates are all three months apart", "quarters or seasons"
    else:
        return
    raise InputError(
        f"{rows.describe(first)}: {sign}. ET0 needs months or days, not the means of {span}. "
        f"If each row is that month, add {option('step', 'monthly')}."
    )


def convert_monthly_totals(rows: Rows) -> None:
    """Turn amounts on a month's row into daily rates. Files with one header are judged together.

    Rain is always the month's total. `ET0 (mm)` or `Sun (h)` is one if a day cannot hold so much.
    """
    months = rows["step"] != DAILY
    if not months.any():
        return
    for name in ("et0", "sunshine", "rs", *TOTALS):
        if name not in rows:
            continue
        alike = defaultdict(list)
        for source, table in enumerate(rows.tables):
            reading = table.columns.get(name)
            if reading and (reading.is_amount or (name in TOTALS and not reading.declared)):
                alike[reading.header.casefold(), reading.unit].append(source)
        for sources in alike.values():
            amounts = months & np.isin(rows["source"], sources) & (rows[name] > 0)
            if name in TOTALS or _is_too_much_for_days(rows, name, amounts):
                rows.columns[name] = np.where(amounts, rows[name] / rows.month_days(), rows[name])
                for source in set(sources) - set(np.unique(rows["source"][~months])):
                    _relabel(rows, source, name, "/day", "/month")


def set_aside_impossible_rain(rows: Rows) -> list[Finding]:
    """Set aside rain that cannot be. That stops nothing, as ET0 can do without it."""
    if "rain" not in rows:
        return []
    rain, is_day = rows["rain"], rows["step"] == DAILY
    most = np.where(is_day, STATION_COLUMNS["rain"].limits[1], WETTEST_MONTH)
    wrong = (rain < 0) | (rain > most)
    for source in np.unique(rows["source"][is_day]):
        reading = rows.tables[source].columns.get("rain")
        if reading and reading.unit.endswith("/month"):
            wrong |= is_day & (rows["source"] == source) & ~np.isnan(rain)
            _relabel(rows, source, "rain", "/month", "/day")
    if not wrong.any():
        return []
    rows.blank("rain", wrong)
    message = (
        f"{rows.describe(int(np.argmax(wrong)))}: the rain is negative, too heavy, or a month's "
        f"on a day's row. Set aside {counted(int(wrong.sum()), 'such value')}."
    )
    return [Finding("rain-column", message)]


def _is_too_much_for_days(rows: Rows, name: str, amounts: NDArray[np.bool_]) -> bool:
    most: Any = STATION_COLUMNS[name].limits[1]
    if name == "et0":
        # A winter's totals are small. The sun's whole energy, and a strong dry wind, bound a day.
        ra = extraterrestrial_radiation(lat=rows.lat(amounts), day=rows.day_of_year(amounts))
        most = np.fmin(0.408 * ra + 3, most)
    return bool(amounts.any() and np.mean(rows[name][amounts] > most) >= 0.5)


def _relabel(rows: Rows, source: int, name: str, period: str, by: str) -> None:
    """Show a column as read per month, or per day, if there is such a unit."""
    table = rows.tables[source]
    reading = table.columns[name]
    other = reading.unit.replace(period, by)
    if any(unit.name == other for unit in STATION_COLUMNS[name].units):
        columns = table.columns | {name: replace(reading, unit=other)}
        rows.tables[source] = replace(table, columns=columns)
