"""A river's flow or a canal's allowance, set against what a scheme asks for."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.crops.decades import decade_label
from etmap.errors import Finding, InputError, some_of
from etmap.physics.calendar import MONTH_NAMES
from etmap.settings.reading import TableOptions
from etmap.tables.files import NoRecordsError
from etmap.tables.numbers import AmbiguousNumberError, parse_numbers
from etmap.tables.read import Table, TableSource, read_tables
from etmap.tables.spelling import is_blank, is_total, month_named, squashed, words
from etmap.variables import Variable

_M3_S_IN = {
    **dict.fromkeys(["m3 s", "m3s", "m3 sec", "m3 per s", "cumec", "cumecs"], 1.0),
    **dict.fromkeys(["l s", "l sec", "l per s", "lps", "litres s", "liters s"], 0.001),
    **dict.fromkeys(["cusec", "cusecs", "cfs", "ft3 s"], 0.3048**3),
}
_FLOWS = ("flow", "river flow", "river", "supply", "discharge", "allowance", "canal allowance")
_FLOWS_WITH_UNITS = [f"{flow} {unit}".strip() for flow in ("", "q", *_FLOWS) for unit in _M3_S_IN]
_ALIASES = {
    "month": "months, mes, mois",
    "decade": "dekad, ten day, ten daily, period",
    "flow": ", ".join([*_FLOWS, *_FLOWS_WITH_UNITS]),
}
_COLUMNS = {
    name: replace(Variable(name, name, aliases, (), (0, 0)), kind="text")
    for name, aliases in _ALIASES.items()
}
_DECADES = {"1": 1, "2": 2, "3": 3, "i": 1, "ii": 2, "iii": 3}
_WANTED = (
    "A supply needs the columns month and `flow (m3/s)`, `flow (l/s)` or `flow (cusecs)`, with a "
    "row for each month, or with a column decade (1, 2 or 3) and a row for each of those."
)


@dataclass(frozen=True, eq=False)
class Supply:
    """The flow that can be had at the intake, in m³/s, in each of 12 months or 36 decades."""

    flow_m3_s: Array
    findings: tuple[Finding, ...] = ()

    def against(self, demand: pd.DataFrame) -> pd.DataFrame:
        """Supply beside one zone's demand in the same periods. No water is stored between them."""
        table = demand.filter(["zone", "month", "decade"]).reset_index(drop=True)
        flow, duty = demand[["flow_m3_s", "duty_l_s_ha"]].to_numpy(float).T
        return table.assign(
            supply_m3_s=self.flow_m3_s,
            demand_m3_s=flow,
            shortfall_m3_s=np.maximum(flow - self.flow_m3_s, 0),
            served_ha=1000 * self.flow_m3_s / np.where(duty > 0, duty, np.nan),
        )


def short_periods(table: pd.DataFrame) -> list[str]:
    """The periods of `Supply.against` in which the supply is less than the demand."""
    return _period_names(table[table["shortfall_m3_s"] > 0])


def supply_verdict(table: pd.DataFrame) -> str:
    """When the supply falls short, and the area that it can serve all year, in words."""
    if table["served_ha"].isna().all():
        return "The plan takes no water from the supply."
    least = table.loc[[table["served_ha"].idxmin()]]
    verdict = (
        f"With this plan's shares the supply can serve {np.floor(least['served_ha'].item()):,.0f} "
        f"ha, and the limit comes in {_period_names(least)[0]}."
    )
    if short := short_periods(table):
        most = table["shortfall_m3_s"].max()
        return f"The supply is short in {some_of(short, 12)}, by up to {most:,.3g} m³/s. {verdict}"
    return verdict


def _period_names(table: pd.DataFrame) -> list[str]:
    if "decade" in table:
        return list(map(decade_label, table["month"], table["decade"]))
    return [MONTH_NAMES[month - 1] for month in table["month"]]


def read_supply(source: TableSource) -> Supply:
    """Read a table of flow by month or by decade, whose header states the unit."""
    table, m3_s_per_unit = _supply_table(source)
    by_decade = "decade" in table.columns
    texts: dict[int, str] = {}
    findings = list(table.findings)
    month = None
    for line, row in table.frame.astype("string").fillna("").to_dict("index").items():
        place = table.place(line)
        if is_total(row["month"]):
            message = f"{place}: the row {row['month']!r} was not used."
            findings.append(Finding("supply-row-unused", message, "note"))
            continue
        if row["month"] or not by_decade:  # a month is often written only beside its first decade
            month = _month(row["month"])
        decade = _DECADES.get(squashed(row["decade"])) if by_decade else 1
        if month is None or decade is None:
            raise InputError(f"{place}: is for no month or decade. {_WANTED}")
        period = 3 * (month - 1) + decade - 1 if by_decade else month - 1
        if period in texts:
            raise InputError(f"{place}: {MONTH_NAMES[month - 1]} has a flow already. {_WANTED}")
        texts[period] = row["flow"]
    periods = range(36 if by_decade else 12)
    names = [decade_label(n // 3 + 1, n % 3 + 1) if by_decade else MONTH_NAMES[n] for n in periods]
    if lacking := some_of(names[n] for n in periods if is_blank(texts.get(n, ""))):
        raise InputError(f"{table.name}: has no flow for {lacking}. Write 0 where there is none.")
    try:
        flow = parse_numbers([texts[n] for n in periods], decimal=None).values
    except AmbiguousNumberError as error:
        raise InputError(
            f"{table.name}: a mark in the flows may be that of decimals or of thousands. Write "
            "them with a decimal point, and with no mark for thousands."
        ) from error
    if wrong := some_of(f"{texts[n]!r} in {names[n]}" for n in periods if not 0 <= flow[n] < 1e9):
        raise InputError(f"{table.name}: these are no flows: {wrong}.")
    if table.unused:
        message = f"{table.name}: these columns were not used: {', '.join(table.unused)}."
        findings.append(Finding("supply-column-unused", message))
    return Supply(np.asarray(flow, float) * m3_s_per_unit, tuple(findings))


def _supply_table(source: TableSource) -> tuple[Table, float]:
    """The table with its one column of flow, and that column's unit in m³/s."""
    name = "The supply" if isinstance(source, pd.DataFrame) else source
    try:
        tables = read_tables(source, _COLUMNS, TableOptions())
    except NoRecordsError as error:
        raise InputError(f"{name}: holds no supply. {_WANTED}") from error
    headers = [*tables[0].unused, *(column.header for column in tables[0].columns.values())]
    units = {header: unit for header in headers if (unit := _unit(header))}
    if len(tables) > 1 or len(units) > 1:
        raise InputError(f"{name}: holds several tables or flows. Keep only the one that you want.")
    if not units or "month" not in tables[0].columns:
        raise InputError(f"{name}: has the columns {some_of(headers, 8)}. {_WANTED}")
    ((header, unit),) = units.items()
    if re.search(r"(?i)000|thousand|million|lakh|10\^", header):
        raise InputError(
            f"{name}: {header!r} is in multiples of its unit. Write the flows in full."
        )
    return read_tables(source, _COLUMNS, TableOptions(column={"flow": header}))[0], unit


def _unit(header: str) -> float | None:
    """The unit that ends a header: `Flow (l/s)`, `supply_m3_s`, `cusecs`."""
    said = f" {' '.join(words(header))}"
    return next((m3_s for unit, m3_s in _M3_S_IN.items() if said.endswith(f" {unit}")), None)


def _month(text: str) -> int | None:
    if text.isdecimal():
        return int(text) if 1 <= int(text) <= 12 else None
    return month_named(text)
