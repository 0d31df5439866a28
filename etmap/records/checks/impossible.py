"""Values that cannot be weather, alone or beside each other."""

from collections.abc import Iterator

import numpy as np

from etmap.arrays import Mask
from etmap.errors import Finding, Question
from etmap.messages import option
from etmap.physics.radiation import daylight_hours
from etmap.records.checks.climates import StationClimates
from etmap.records.checks.screening import DOUBTS
from etmap.records.checks.stored_et0 import mark_lost_input
from etmap.records.checks.units import BOUND_BY_THE_SUN, bounded, columns_of
from etmap.records.rows import Rows, refuse_monthly_units_on_days
from etmap.settings.reading import ReadOptions
from etmap.tables.bounds import set_aside, wrong_column
from etmap.tables.names import ColumnReading
from etmap.variables import STATION_COLUMNS, WEATHER, Unit
from etmap.weather.measures import (
    RELATIVE_HUMIDITIES,
    Contradiction,
    contradictions,
)
from etmap.weather.screening import casts_doubt


def screen_values(rows: Rows, climate: StationClimates, options: ReadOptions) -> list[Finding]:
    """Set impossible values aside, and refuse columns in a wrong unit.

    The rows must still be in the order of their tables.
    """
    refuse_monthly_units_on_days(rows, dict(_headers_per(rows, "month")))
    _sunshine_to_hours(rows)
    problems: list[Question] = []
    impossible, findings = {}, []
    for name in filter(rows.__contains__, WEATHER):
        data = bounded(rows, name, climate)
        impossible[name] = data.impossible
        for column in columns_of(rows, name, data, climate):
            variable = STATION_COLUMNS[column.reading.variable]
            question = None if options.no_screening else column.question()
            if name == "rain":  # which must not stop a run that needs only ET0
                findings += column.set_aside(question)
                continue
            refusal = wrong_column(
                column.table, variable, column.reading, column.data, column.misfit
            )
            problems += filter(None, [refusal or question])
    if problems:
        raise Question.of_all(problems[:8])
    for name, bad in impossible.items():
        if bad.any():
            first = int(np.argmax(bad))
            problem = f"{name} {rows[name][first]:.6g} {STATION_COLUMNS[name].unit} is impossible"
            if name in BOUND_BY_THE_SUN:
                problem += " there at that season"
            problem, count = f"{rows.describe(first)}: {problem}", int(bad.sum())
            findings.append(
                set_aside(
                    "impossible-value",
                    problem,
                    count=count,
                    strict=options.strict,
                    subject=f"{rows.place(first)}, {name}",
                )
            )
            _blank(rows, name, bad)
    for name in filter(rows.__contains__, RELATIVE_HUMIDITIES):
        rows.columns[name] = np.minimum(rows[name], 100)
    return findings


def screen_pairs(rows: Rows, *, strict: bool) -> list[Finding]:
    """Set aside values that contradict another of the same record."""
    findings = []
    for contradiction in contradictions(rows.columns):
        names, relation, other, bad = contradiction
        if not bad.any():
            continue
        name, source = names[0], rows["source"]
        present = ~np.isnan(rows[name] + rows[other])
        mostly = 2 * np.bincount(source, bad) > np.bincount(source, present)
        first = int(np.argmax(bad & mostly[source] if mostly.any() else bad))
        problem = f"{name} {rows[name][first]:.6g} {relation} {other} {rows[other][first]:.6g}"
        problem, question = f"{rows.describe(first)}: {problem}", _likely_cause(contradiction)
        if mostly.any():
            raise Question(f"{problem}, as in most rows.", question)
        findings.append(
            set_aside(
                "contradiction",
                problem,
                count=int(bad.sum()),
                strict=strict,
                remedy=question,
                subject=f"{rows.place(first)}, {name}",
            )
        )
        for name in names:
            _blank(rows, name, bad)
    return findings


def _likely_cause(contradiction: Contradiction) -> str:
    if contradiction.names == ("tdew",):
        return f"Is the dew point in °F? Then add {option('unit', {'tdew': 'F'})}."
    if contradiction.names == ("ea",):
        return f"Is it in hPa? Then add {option('unit', {'ea': 'hPa'})}."
    if contradiction.relation == "equals":
        return "Is one reading or a mean copied into both, or do zeros stand for missing values?"
    return "Are the columns swapped?"


def _blank(rows: Rows, name: str, bad: Mask) -> None:
    """Blank values, and mark their rows: the screening asks what else they spoil."""
    if name in DOUBTS:
        doubts = casts_doubt(name, rows[name], bad)
        rows.columns[DOUBTS[name]] = doubts | rows.columns.get(DOUBTS[name], False)
    mark_lost_input(rows, name, bad)
    rows.blank(name, bad)


def _sunshine_to_hours(rows: Rows) -> None:
    """Sunshine as a share of the day had to wait for the latitude."""
    headers = dict(_headers_per(rows, "daylight"))
    if not headers:
        return
    is_share = np.isin(rows["source"], list(headers))
    daylight = daylight_hours(lat=rows.lat(), day=rows.day_of_year())
    rows.columns["sunshine"] = rows["sunshine"] * np.where(is_share, daylight, 1)


def _headers_per(rows: Rows, per: str) -> Iterator[tuple[int, str]]:
    for source, table in enumerate(rows.tables):
        for reading in table.columns.values():
            if reading.variable in WEATHER and _unit_of(reading).per == per:
                yield source, reading.header


def _unit_of(reading: ColumnReading) -> Unit:
    return next(u for u in STATION_COLUMNS[reading.variable].units if u.name == reading.unit)
