"""The columns of a cropping plan: their headers, units and limits."""

import re

from etmap.crops.decades import YEAR
from etmap.crops.season import LONGEST_SEASON
from etmap.errors import InputError, SettingsError
from etmap.settings.water import available_water
from etmap.tables.numbers import (
    AmbiguousNumberError,
    parse_numbers,
)
from etmap.tables.read import Table
from etmap.tables.spelling import find_unit, words
from etmap.variables import Unit, Variable, glossary


def _column(
    name: str, meaning: str, aliases: str, *units: Unit, limits: tuple[float, float] = (0, 0)
) -> Variable:
    return Variable(name, meaning, aliases, units, limits)


def _stage(name: str, stage: str, *short: str) -> Variable:
    forms = ("{}", "l {}", "days {}", "{} stage", "{} length", "{} stage length", "{} stage days")
    aliases = ", ".join(form.format(word) for word in (stage, *short) for form in forms)
    return _column(name, f"length of the {stage} stage", aliases, _DAYS, limits=_SEASON)


_DAYS, _SEASON, _KC = Unit("days", "d"), (0, LONGEST_SEASON), (0, 2)
_MM = Unit("mm"), Unit("cm", scale=10)
_LENGTH = Unit("m"), Unit("cm", scale=0.01), Unit("ft", "feet", 0.3048)
_PERCENT = Unit("%", "percent, pct"), Unit("fraction", "frac, 0-1", 100)
# fmt: off
PLAN_COLUMNS = glossary(
    _column("crop", "crop", "crops, crop name, crop type, cultivo, cultivos, culture, cultures, "
            "cultura, name"),
    _column("zone", "zone", "zone name, command, command name, canal, distributary, block, "
            "sector, zona, secteur"),
    _column("planting", "planting date", "planting date, plant date, planted, planted on, "
            "planting time, sowing, sowing date, sown, sown on, sow, "
            "sow date, sowing time, seeding, seeding date, transplanting, "
            "transplanting date, planting sowing date, start, start date, siembra, fecha siembra, "
            "semis, date semis, plantation, date plantation, plantio, data plantio, date, from"),
    _column("harvest", "harvest date", "harvest date, harvesting, harvesting date, harvested, "
            "end date, cosecha, fecha cosecha, recolte, date recolte, colheita"),
    _column("planting_month", "month of planting", "sowing month, start month"),
    _column("planting_day", "day of planting", "sowing day, start day, planting doy, sowing doy"),
    _column("harvest_month", "month of harvest", "end month"),
    _column("harvest_day", "day of harvest", "end day, harvest doy"),
    _column("share", "share of the area", "area share, share area, percent, percentage, pct, "
            "area percent, area percentage, percent area, area fraction, fraction, proportion, "
            "intensity, cropping intensity, crop share, land share, porcentaje, pourcentage, part, "
            "area, cropped area, crop area, planted area, superficie, surface, land",
            *_PERCENT, limits=(0, 100)),
    _column("area_ha", "area in hectares", "hectares, ha, area hectares, cropped area ha, "
            "crop area ha, planted area ha, superficie ha, surface ha", limits=(0, 1e8)),
    _column("area_acres", "area in acres", "acres, area acre, area ac, acreage", limits=(0, 1e8)),
    _column("efficiency", "irrigation efficiency", "irrigation efficiency, field efficiency, "
            "application efficiency, eff, eficiencia, efficience", *_PERCENT, limits=(0, 100)),
    _column("cover", "ground cover", "ground cover, canopy, canopy cover, cobertura",
            *_PERCENT, limits=(0, 100)),
    _column("kc_ini", "initial Kc", "kc initial, kc init, kc1, kc i", limits=_KC),
    _column("kc_mid", "mid-season Kc", "kc mid season, kc middle, kc2", limits=_KC),
    _column("kc_end", "final Kc", "kc late, kc final, kc fin, kc harvest, kc3", limits=_KC),
    _stage("days_ini", "initial", "ini", "init"),
    _stage("days_dev", "development", "dev"),
    _stage("days_mid", "mid-season", "mid"),
    _stage("days_late", "late", "late season"),
    _column("days", "season's length", "duration, total days, season days, season length, length, "
            "growing period, growing days, crop duration, crop period, base period, duracion",
            _DAYS, Unit("weeks", "week", 7), Unit("months", "month", YEAR / 12), limits=_SEASON),
    _column("height", "crop's height", "crop height, plant height, height m, height cm, "
            "max height, h, altura, hauteur",
            *_LENGTH, limits=(0, 30)),
    _column("soil", "soil", "soil texture, suelo"),
    _column("root_m", "depth of the roots", "root, roots, root depth, rooting depth, max root "
            "depth, root depth m, root depth cm, root cm, zr", *_LENGTH, limits=(0.05, 6)),
    _column("root_start_m", "depth of the roots at planting", "root start, initial root depth",
            *_LENGTH, limits=(0.05, 6)),
    _column("depletion", "depletion fraction", "p, depletion fraction, allowable depletion, "
            "critical depletion, mad", *_PERCENT, limits=(0, 100)),
    _column("ky", "yield response factor", "yield response, yield response factor", limits=(0, 3)),
    _column("ece", "salinity that the crop bears", "ece threshold, salinity threshold",
            Unit("dS/m", "mS/cm, mmhos/cm"), limits=(0.1, 30)),
    _column("preparation_mm", "water for land preparation", "preparation, land preparation, "
            "land prep, puddling, saturation", *_MM, limits=(0, 1000)),
    _column("layer_mm", "water layer", "layer, water layer", *_MM, limits=(0, 500)),
    _column("percolation_mm_day", "percolation", "percolation, deep percolation, seepage, perc",
            Unit("mm/day", "mm"), Unit("cm/day", scale=10), limits=(0, 100)),
)
# fmt: on
HECTARES_IN = {"area_ha": 1.0, "area_acres": 0.404686}
SIZE_COLUMNS = ("share", *HECTARES_IN)  # the first that a plan has is used


def cell_number(table: Table, line: int, name: str, text: str) -> float:
    """A cell in its column's first unit, if it is a possible value."""
    variable, header = PLAN_COLUMNS[name], table.columns[name].header
    cell = f"{table.place(line)}: {header} {text!r}"
    if name == "soil":
        try:
            return available_water(text)
        except SettingsError as error:
            raise InputError(f"{table.place(line)}: {error}") from None
    try:
        parsed = parse_numbers([text], decimal=None, units=variable.units)
    except AmbiguousNumberError:
        thousands = name in HECTARES_IN
        parsed = parse_numbers([text], decimal="." if thousands else ",")
    if parsed.unreadable[0]:
        raise InputError(f"{cell} is no number.")
    unit = parsed.unit or header_unit(table, name)
    value = float(parsed.values[0]) * (unit.scale if unit else 1)
    low, high = variable.limits
    if not low <= value <= high:
        hint = " For hectares, head the column `area (ha)`." if name == "share" else ""
        raise InputError(
            f"{cell} is impossible. It should be from {low:g} to "
            f"{f'{high:g} {variable.unit}'.strip()}.{hint}"
        )
    return value


def header_unit(table: Table, name: str) -> Unit | None:
    """The unit in a header's brackets, or in its last word: `Height (cm)`, `height_cm`."""
    header, units = table.columns[name].header, PLAN_COLUMNS[name].units
    stated = re.search(r"[(\[](.+?)[)\]]", header)
    unit = find_unit(stated[1] if stated else "".join(words(header)[-1:]), units)
    if stated and units and unit is None and "%" not in stated[1]:
        raise InputError(
            f"{table.name}: column {header!r} is in a unit that etmap does not know for the "
            f"{PLAN_COLUMNS[name].meaning}. Give it in {units[0].name}."
        )
    return unit
