"""The columns of a greenhouse log, and what their units say about its volumes."""

from typing import cast

from etmap.errors import InputError
from etmap.messages import option
from etmap.settings.greenhouse import VOLUMES, Basis
from etmap.tables.table import Table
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


def _volume(name: str, words: str, litres: float) -> list[Unit]:
    """A volume by itself and on each basis, which its name keeps after the slash."""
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


def declared_unit(table: Table, column: str) -> str | None:
    """The unit that the header or an option gave the column, if any."""
    reading = table.columns.get(column)
    return reading.unit if reading and reading.declared else None


def is_amount(tables: list[Table], column: str) -> bool | None:
    """Whether a column holds each row's own amount, and not a rate. None if no unit says."""
    declared = (table for table in tables if declared_unit(table, column) not in (None, PERCENT))
    kinds = {table.columns[column].is_amount for table in declared}
    if len(kinds) > 1:
        raise InputError(
            f"{tables[0].name}: {column} is a rate in one table and an amount in another. Use one."
        )
    return kinds.pop() if kinds else None


def basis_of(tables: list[Table], given: Basis | None) -> Basis | None:
    """What the volumes are for, by their units or by `--basis`."""
    units = [unit.removesuffix(PER_DAY) for unit in _volume_units(tables)]
    bases = {"m²" if unit == "mm" else unit.partition("/")[2] for unit in units} - {""}
    bases |= {given} if given else set()
    if len(bases) > 1:
        raise InputError(
            f"{tables[0].name}: volumes are given per {' and per '.join(sorted(bases))}. "
            f"The headers and {option('basis')} must agree on one."
        )
    return cast(Basis, bases.pop()) if bases else None


def logged_litres(tables: list[Table]) -> float:
    """Litres in the unit that the log is kept in. Beside mL or gallons, none may be left out."""
    units = _volume_units(tables)
    other = next((unit for unit in units if _LITRES[unit] != 1), None)
    for table in tables:
        for column in VOLUMES:
            filled = column in table.frame and table.frame[column].notna().any()
            if other and filled and not declared_unit(table, column):
                raise InputError(
                    f"{table.name}: {column} states no unit, where another volume is in {other}. "
                    f"Put it in the header, or add "
                    f"{option('unit', {column: other.replace('²', '2')})}."
                )
    return _LITRES[units[0]] if units else 1.0


def _volume_units(tables: list[Table]) -> list[str]:
    units = (declared_unit(table, column) for column in VOLUMES for table in tables)
    return [unit for unit in units if unit and unit in _LITRES]
