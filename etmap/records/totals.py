"""Amounts on a month's row as daily rates. Files that share a header are judged together."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.errors import Finding
from etmap.messages import counted
from etmap.physics.radiation import extraterrestrial_radiation
from etmap.records.rows import DAILY, Rows
from etmap.variables import STATION_COLUMNS

_WETTEST_MONTH = 310  # mm/day; Cherrapunji's July 1861 came to 300


def with_totals_as_rates(rows: Rows) -> None:
    """Rain is always the month's total. `ET0 (mm)` or `Sun (h)` is if a day cannot hold so much."""
    months = rows["step"] != DAILY
    if not months.any():
        return
    for name in filter(rows.__contains__, ("et0", "sunshine", "rs", "rain")):
        alike = defaultdict(list)
        for source, table in enumerate(rows.tables):
            reading = table.columns.get(name)
            if reading and (reading.is_amount or (name == "rain" and not reading.declared)):
                alike[reading.header.casefold(), reading.unit].append(source)
        for sources in alike.values():
            own = months & np.isin(rows["source"], sources) & (rows[name] > 0)
            if name == "rain" or _is_too_much_for_days(rows, name, own):
                rows.columns[name] = np.where(own, rows[name] / rows.month_days(), rows[name])
                for source in set(sources) - set(np.unique(rows["source"][~months])):
                    _relabel(rows, source, name, "/day", "/month")


def without_impossible_rain(rows: Rows) -> list[Finding]:
    """Set aside rain that cannot be. That stops nothing, as ET0 can do without it."""
    if "rain" not in rows:
        return []
    rain, is_day = rows["rain"], rows["step"] == DAILY
    most = np.where(is_day, STATION_COLUMNS["rain"].limits[1], _WETTEST_MONTH)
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


def _is_too_much_for_days(rows: Rows, name: str, own: NDArray[np.bool_]) -> bool:
    most: Any = STATION_COLUMNS[name].limits[1]
    if name == "et0":
        # A winter's totals are small. The sun's whole energy, and a strong dry wind, bound a day.
        ra = extraterrestrial_radiation(lat=rows.lat(own), day=rows.day_of_year(own))
        most = np.fmin(0.408 * ra + 3, most)
    return bool(own.any() and np.mean(rows[name][own] > most) >= 0.5)


def _relabel(rows: Rows, source: int, name: str, period: str, by: str) -> None:
    """Show a column as read per month, or per day, if there is such a unit."""
    table = rows.tables[source]
    reading = table.columns[name]
    other = reading.unit.replace(period, by)
    if any(unit.name == other for unit in STATION_COLUMNS[name].units):
        columns = table.columns | {name: replace(reading, unit=other)}
        rows.tables[source] = replace(table, columns=columns)
