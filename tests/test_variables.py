from pathlib import Path

import pytest

from etmap.tables.spelling import find_unit
from etmap.variables import STATION_COLUMNS, WEATHER

MANUAL = Path(__file__).parents[1] / "docs" / "input.md"


@pytest.mark.parametrize("name", [*WEATHER, "elevation"])
def test_the_manual_lists_each_variables_units(name):
    rows = [line.split(" | ") for line in MANUAL.read_text(encoding="utf-8").splitlines()]
    listed = next(row[-1] for row in rows if len(row) == 3 and f"`{name}`" in row[0])
    assert listed == ", ".join(unit.name for unit in STATION_COLUMNS[name].units) + " |"


@pytest.mark.parametrize(
    ("name", "unit", "canonical"),
    [
        ("rs", "cal/cm2/day", 0.0419),
        ("rs", "J/cm2/day", 0.01),
        ("rs", "W/m2", 0.0864),
        ("u2", "knot", 0.5144),
        ("u2", "ft/s", 0.3048),
        ("u2", "km/day", 0.01157),
        ("ea", "mmHg", 0.1333),
        ("ea", "mbar", 0.1),
        ("u2", "miles/day", 1609.344 / 86400),
    ],
)
def test_conversion_factors(name, unit, canonical):
    assert find_unit(unit, STATION_COLUMNS[name].units).scale == pytest.approx(canonical, rel=1e-3)
