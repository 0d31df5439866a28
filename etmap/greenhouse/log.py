"""Reading a grower's log: its columns, the units of its volumes, and its zones."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
import pandas as pd

from etmap.arrays import Array, Values
from etmap.errors import Finding, InputError, did_you_mean, some_of
from etmap.greenhouse.days import FEWEST_DAYS, Days
from etmap.greenhouse.screening import check_days, to_days
from etmap.messages import counted, option
from etmap.physics.air import saturation_pressure
from etmap.settings.greenhouse import VOLUMES, Basis, LogOptions
from etmap.tables.read import Table, TableSource, read_tables
from etmap.variables import (
    CALENDAR,
    HUMIDITY,
    PRESSURE,
    RADIATION,
    TEMPERATURE,
    Unit,
    Variable,
    glossary,
)

PERCENT = "%"
PER_DAY = "/day"
ONLY_ZONE = "greenhouse"  # the zone of a log that names none
_VALUES = [*VOLUMES, "radiation", "vpd", "temperature", "rh"]


def _volume(name: str, words: str, litres: float) -> list[Unit]:
    """A volume's units: alone or per tray, plant or m², and each of those per day."""
    bases = {"": [""], "/tray": ["/tray", "/bag", "/slab"], "/plant": ["/plant"], "/m²": ["/m2"]}
    return [
        Unit(
            name + basis + period,
            ", ".join(word + spelling + period for word in words.split() for spelling in spellings),
            litres,
            is_amount=not period,
        )
        for period in ("", PER_DAY)
        for basis, spellings in bases.items()
    ]


VOLUME_UNITS = (
    *_volume("L", "l litre litres liter liters", 1),
    *_volume("mL", "ml cc", 0.001),
    *_volume("gal", "gal gallon gallons", 3.785412),
    Unit("mm", is_amount=True),
    Unit("mm" + PER_DAY),
)
_LITRES = {unit.name: unit.scale for unit in VOLUME_UNITS}

# fmt: off
LOG_COLUMNS = glossary(
    *CALENDAR,
    Variable("zone", "zone", "compartment, house, greenhouse, section, bay, zona", kind="text"),
    Variable("uptake", "water uptake", "water uptake, water use, transpiration, et, etc, "
             "evapotranspiration, consumo", VOLUME_UNITS, (0, 1e7)),
    Variable("irrigation", "irrigation", "irrigation volume, water supply, supply, applied, "
             "water applied, riego", VOLUME_UNITS, (0, 1e7)),
    Variable("drainage", "drainage", "drainage volume, drain, leachate, runoff, drenaje",
             (*VOLUME_UNITS, Unit(PERCENT, "percent, pct")), (0, 1e7)),
    # The limits are a logger's: noon far exceeds a day's mean, and night reads a little below 0.
    Variable("radiation", "radiation", "solar radiation, global radiation, inside radiation, "
             "radiation sum, solar, rs, rn", RADIATION, (-2, 140)),
    Variable("vpd", "vapour pressure deficit", "vapour pressure deficit, dpv", PRESSURE, (0, 10)),
    Variable("temperature", "air temperature", "tmean, tavg, inside temperature", TEMPERATURE,
             (-10, 55)),
    Variable("rh", "relative humidity", "humidity, rhmean, inside humidity", HUMIDITY, (2, 105)),
)
# fmt: on


def _declared_unit(table: Table, column: str) -> str | None:
    """The unit that the header or an option gave the column, if any."""
    reading = table.columns.get(column)
    return reading.unit if reading and reading.declared else None


def _is_amount(tables: list[Table], column: str) -> bool | None:
    """Whether a column holds each row's zone_rows amount, and not a rate. None if no unit says."""
    declared = (table for table in tables if _declared_unit(table, column) not in (None, PERCENT))
    kinds = {table.columns[column].is_amount for table in declared}
    if len(kinds) > 1:
        raise InputError(
            f"{tables[0].name}: {column} is a rate in one table and an amount in another. Use one."
        )
    return kinds.pop() if kinds else None


def _basis_of(tables: list[Table], given: Basis | None) -> Basis | None:
    """What the volumes are for, by their units or by `--basis`."""
    units = [unit.removesuffix(PER_DAY) for unit in _volume_units(tables)]
    bases = {"m²" if unit == "mm" else unit.partition("/")[2] for unit in units} - {""}
    if given:
        bases.add(given)
    if len(bases) > 1:
        raise InputError(
            f"{tables[0].name}: volumes are given per {' and per '.join(sorted(bases))}. "
            f"The headers and {option('basis')} must agree on one."
        )
    return cast(Basis, bases.pop()) if bases else None


def _logged_litres(tables: list[Table]) -> float:
    """Litres in the log's unit. If one volume is in mL or gallons, all must state a unit."""
    units = _volume_units(tables)
    other = next((unit for unit in units if _LITRES[unit] != 1), None)
    for table in tables:
        for column in VOLUMES:
            filled = column in table.frame and table.frame[column].notna().any()
            if other and filled and not _declared_unit(table, column):
                raise InputError(
                    f"{table.name}: {column} states no unit, where another volume is in {other}. "
                    f"Put it in the header, or add "
                    f"{option('unit', {column: other.replace('²', '2')})}."
                )
    return _LITRES[units[0]] if units else 1.0


def _volume_units(tables: list[Table]) -> list[str]:
    units = (_declared_unit(table, column) for column in VOLUMES for table in tables)
    return [unit for unit in units if unit and unit in _LITRES]


@dataclass(frozen=True)
class Log:
    """Each zone's days that have radiation and VPD; uptake may be missing on some."""

    name: str
    zones: dict[str, Days]
    basis: Basis | None
    findings: tuple[Finding, ...] = ()

    def measured(self, *, fewest: int = FEWEST_DAYS) -> tuple[dict[str, Days], list[Finding]]:
        """The days with uptake, in the zones that have enough of them."""
        zones = {zone: days[np.isfinite(days.uptake)] for zone, days in self.zones.items()}
        short = {
            zone: f"{self.name}: {zone} has {counted(len(days), 'day')} with uptake, radiation "
            f"and VPD, and needs at least {fewest}."
            for zone, days in zones.items()
            if len(days) < fewest
        }
        if len(short) == len(zones):
            raise InputError(next(iter(short.values())))
        findings = [Finding("zone-left-out", f"{why} It is left out.") for why in short.values()]
        return {zone: days for zone, days in zones.items() if zone not in short}, findings


def vapour_pressure_deficit(*, temperature: Values, rh: Values) -> Array:
    """VPD in kPa. Sensors read a little over 100 % in saturated air."""
    return np.asarray(saturation_pressure(temperature) * (1 - np.minimum(rh, 100) / 100))


def volume_unit(basis: str | None) -> str:
    """How output names volumes."""
    return f"L/{basis}" if basis else "as logged"


def find_zone(name: str, zones: Collection[str]) -> str:
    """The zone of that name, in any letter case."""
    for zone in zones:
        if _zone_key(zone) == _zone_key(name):
            return zone
    raise InputError(
        f"There is no zone {name!r} among {some_of(zones, 8)}.{did_you_mean(name, zones)}"
    )


def read_log(source: TableSource, options: LogOptions, *, need_uptake: bool = True) -> Log:
    """Read daily or sub-daily rows."""
    tables = read_tables(source, LOG_COLUMNS, options)
    name = some_of((table.name for table in tables), 2)
    findings = [finding for table in tables for finding in table.findings]
    _require_columns(tables, name, need_uptake=need_uptake)
    rows = pd.concat([_rows(table) for table in tables], ignore_index=True)
    rows, ended = _chosen(rows.assign(zone=_one_spelling(rows["zone"])), options, name)
    findings += ended
    basis, litres = _basis_of(tables, options.basis), _logged_litres(tables)
    if basis is None:  # output then says "as logged"
        rows[list(VOLUMES)] /= litres
    zones = {}
    for zone, zone_rows in _merged(rows).groupby("zone"):
        where = name if zone == ONLY_ZONE else f"{name}, {zone}"
        days, reduced = to_days(
            zone_rows.drop(columns="zone"), partial(_is_amount, tables), where=where
        )
        days = days.reindex(columns=["date", *_VALUES, "flat_rh"])
        days, checked = check_days(days, where=where, strict=options.strict)
        zones[str(zone)] = Days.from_table(days.dropna(subset=["radiation", "vpd"]))
        findings += reduced + checked
    return Log(name, zones, basis, tuple(findings))


def _require_columns(tables: list[Table], name: str, *, need_uptake: bool) -> None:
    found = {column for table in tables for column in table.frame}
    needs = {
        "date": all("date" in table.frame for table in tables),
        "radiation": "radiation" in found,
        "vpd (or temperature and rh)": "vpd" in found or {"temperature", "rh"} <= found,
        "uptake (or irrigation and drainage)": (
            not need_uptake or "uptake" in found or {"irrigation", "drainage"} <= found
        ),
    }
    lacking = [column for column, met in needs.items() if not met]
    if lacking:
        raise InputError(
            f"{name} has no column for {' or for '.join(lacking)}. "
            f"Add it, or say which it is with {option('column', {'NAME': 'HEADER'})}."
        )


def _rows(table: Table) -> pd.DataFrame:
    """A table's dated rows with every column, VPD being worked out before any averaging."""
    frame = table.frame[table.frame["date"].notna()]
    rows = frame.reindex(columns=_VALUES).astype(float)
    rows["radiation"] = rows["radiation"].clip(lower=0)
    vpd = vapour_pressure_deficit(temperature=rows["temperature"], rh=rows["rh"])
    rows["vpd"] = rows["vpd"].fillna(pd.Series(vpd, rows.index))
    rows = rows.assign(
        zone=_zones(table, frame), date=frame["date"], file=table.name, line=frame.index
    )
    if _declared_unit(table, "drainage") == PERCENT:
        # A percentage that is noted once a day is that of all the day's irrigation.
        by_day = rows.groupby(["zone", rows["date"].dt.normalize()])["drainage"]
        rows["drainage"] = rows["drainage"].fillna(by_day.transform("mean"))
        rows["drainage"] *= rows["irrigation"] / 100
    return rows


def _zones(table: Table, frame: pd.DataFrame) -> pd.Series | str:
    if "zone" not in frame or frame["zone"].isna().all():
        return ONLY_ZONE
    if frame["zone"].isna().any():
        line = frame["zone"].isna().idxmax()
        raise InputError(f"{table.place(line)}: the zone is blank. Name it on every row.")
    return frame["zone"].astype(str)


def _zone_key(name: str) -> str:
    """What `North`, `north.` and ` NORTH` have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".,;\0")


def _one_spelling(zones: pd.Series) -> pd.Series:
    """Each zone under its commonest spelling."""
    names = zones.value_counts(sort=False).sort_values(ascending=False, kind="stable").index
    commonest = {_zone_key(name): name for name in names[::-1]}
    return zones.map({name: commonest[_zone_key(name)] for name in names})


def _chosen(
    rows: pd.DataFrame, options: LogOptions, name: str
) -> tuple[pd.DataFrame, list[Finding]]:
    """The rows that `zone` and `since` select, and a finding if that leaves a zone with none."""
    if options.zone is not None:
        rows = rows[rows["zone"] == find_zone(options.zone, list(rows["zone"].unique()))]
    zones, since = set(rows["zone"].unique()), ""
    if options.since is not None:
        rows = rows[rows["date"] >= pd.Timestamp(options.since)]
        since = f" from {options.since} on"
    if rows.empty:
        raise InputError(f"{name} has no dated rows{since}.")
    ended = sorted(zones.difference(rows["zone"].unique()))
    if not ended:
        return rows, []
    message = f"{name}: left out, for lack of rows{since}: {some_of(ended)}."
    return rows, [Finding("zone-left-out", message)]


def _merged(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each zone and time. Rows may repeat or complete each other, but not disagree."""
    same_time = rows.groupby(["zone", "date"])[_VALUES]
    clashes = (same_time.transform("first") - rows[_VALUES]).abs().gt(1e-9).any(axis=1)
    # The hour that a logger repeats when the clocks go back is no mistake.
    on_the_day = rows.groupby(["zone", rows["date"].dt.normalize()])["date"]
    repeats = on_the_day.transform("size") / on_the_day.transform("nunique")
    clashes &= repeats > 1.1
    if clashes.any():
        row = rows[clashes].iloc[0]
        raise InputError(
            f"{row['file']}, line {row['line']}: {row['date']:%Y-%m-%d} appears again with other "
            "values. Add the time of day or a zone column, or keep one of the rows."
        )
    return same_time.first().reset_index()
