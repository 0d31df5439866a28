"""What a log's declared units say about its volumes and its radiation."""

from typing import cast

from etmap.errors import InputError
from etmap.greenhouse.columns import AMOUNTS, PER_DAY, PERCENT, VOLUME_UNITS
from etmap.settings.greenhouse import VOLUMES, Basis
from etmap.tables.read import Table

_LITRES = {unit.name: unit.scale for unit in VOLUME_UNITS}
_AMOUNTS = {unit.name for unit in AMOUNTS} | {name for name in _LITRES if PER_DAY not in name}


def declared_unit(table: Table, column: str) -> str | None:
    """The unit that the header or an option gave the column, if any."""
    reading = table.columns.get(column)
    return reading.unit if reading and reading.declared else None


def is_amount(tables: list[Table], column: str) -> bool | None:
    """Whether a column holds each row's own amount, and not a rate. None if no unit says."""
    units = (declared_unit(table, column) for table in tables)
    kinds = {unit in _AMOUNTS for unit in units if unit and unit != PERCENT}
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
            "The headers and --basis must agree on one."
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
                    f"Put it in the header, or add --unit {column}={other.replace('²', '2')}."
                )
    return _LITRES[units[0]] if units else 1.0


def _volume_units(tables: list[Table]) -> list[str]:
    units = (declared_unit(table, column) for column in VOLUMES for table in tables)
    return [unit for unit in units if unit and unit in _LITRES]
