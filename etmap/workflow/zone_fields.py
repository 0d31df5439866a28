"""The irrigated area and the soil of each polygon or place, from fields of its own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.crops.commands import ZoneFields
from etmap.crops.plan_tables.columns import HECTARES_IN, PLAN_COLUMNS
from etmap.errors import InputError, SettingsError
from etmap.messages import option
from etmap.settings.interpolating import is_typed_place
from etmap.settings.reading import TableOptions
from etmap.settings.water import WaterSettings, available_water, texture_named
from etmap.spatial.boundaries import means_provinces, named_region, read_layer, split_layer
from etmap.tables.numbers import AmbiguousNumberError, parse_numbers
from etmap.tables.read import read_tables
from etmap.tables.spelling import squashed
from etmap.variables import STATION_COLUMNS, Variable

# The first that a layer has is used, as a plain `area` may be that of the whole polygon.
_KINDS = ("cca", "irrigated area", "irrigated", "command area", "area", "superficie", "surface", "")
_UNITS = {"ha": "area_ha", "hectares": "area_ha", "acres": "area_acres", "ac": "area_acres"}
_HECTARES_BY_HEADER = {
    squashed(kind + unit): HECTARES_IN[column] for kind in _KINDS for unit, column in _UNITS.items()
}


def zone_fields(settings: WaterSettings, names: Sequence[str]) -> ZoneFields:
    """What the file of the named zones says of them, in fields such as `area_ha` and `soil`."""
    fields = _fields(settings)
    headers = {squashed(str(header)): header for header in fields}
    area = next((key for key in _HECTARES_BY_HEADER if key in headers), None)
    soil = headers.get("soil") if settings.soil else None
    if area is None and soil is None:
        return ZoneFields()
    texts = fields.astype("string").fillna("").apply(lambda column: column.str.strip())
    zone = max((texts[x] for x in texts), key=lambda x: x.drop_duplicates().isin(names).sum())
    if len(fields) == len(names) and (settings.at is not None or len(names) == 1):
        zone = pd.Series(names, texts.index)  # places keep their order, and may have no names
    texts = texts[zone.isin(names)]
    stated = ZoneFields()
    if area:
        cells = texts.loc[texts[headers[area]] != "", headers[area]]
        hectares = _numbers(fields[headers[area]], cells) * _HECTARES_BY_HEADER[area]
        by_name = {
            name: float(x) for name, x in zip(zone[cells.index], hectares, strict=True) if x > 0
        }
        stated = ZoneFields(str(headers[area]), by_name)
    if soil:
        cells = texts.loc[texts[soil] != "", soil]
        soils = {zone[row]: _soil(zone[row], cell) for row, cell in cells.items()}
        if texts.empty:
            raise InputError(
                f"The field {soil!r} cannot be used, as no field holds the zones' names. Give each "
                f"polygon a name of its own, and choose that field with {option('zone_field')}."
            )
        stated = replace(stated, soils=soils)
    return stated


def have_soils(settings: WaterSettings) -> bool:
    """Whether a field `soil` names any texture. A number alone may be the code of a soil map."""
    fields = _fields(settings)
    headers = [header for header in fields if squashed(str(header)) == "soil"]
    return any(texture_named(cell) for header in headers for cell in fields[header].unique())


def _soil(zone: str, cell: str) -> float:
    try:
        return available_water(cell)
    except SettingsError as error:
        raise InputError(f"The field `soil` of {zone}: {error}") from None


def _numbers(column: "pd.Series[Any]", cells: "pd.Series[str]") -> Array:
    """The areas in some cells of a field."""
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column[cells.index], float)
    texts = list(cells.str.replace(r"(?i)\s*(ha|hectares?)\.?$", "", regex=True))
    try:
        parsed = parse_numbers(texts, decimal=None)
    except AmbiguousNumberError:  # 4,500 is far likelier to be thousands of hectares
        parsed = parse_numbers(texts, decimal=".")
    if parsed.unreadable.any():
        cell = texts[int(parsed.unreadable.argmax())]
        raise InputError(
            f"The area {cell!r} in the field {column.name!r} is no number. Correct it."
        )
    return parsed.values


def _fields(settings: WaterSettings) -> pd.DataFrame:
    return _polygon_fields(settings) if settings.at is None else _place_fields(settings)


def _polygon_fields(settings: WaterSettings) -> pd.DataFrame:
    source = settings.region if settings.zones is None else settings.zones
    if isinstance(source, pd.DataFrame):
        return pd.DataFrame(source).reset_index(drop=True)
    if not isinstance(source, str) or means_provinces(source) or named_region(source):
        return pd.DataFrame()
    return read_layer(*split_layer(source), None).fields.reset_index(drop=True)


def _place_fields(settings: WaterSettings) -> pd.DataFrame:
    if settings.at is None or (isinstance(settings.at, str) and is_typed_place(settings.at)):
        return pd.DataFrame()
    columns = {
        name: replace(STATION_COLUMNS[name], kind="text", units=())
        for name in ("station", "name", "lat", "lon")
    }
    columns["soil"] = replace(PLAN_COLUMNS["soil"], kind="text")
    for kind in _KINDS:
        for unit in _UNITS:
            name = f"{kind} {unit}".strip().replace(" ", "_")
            columns[name] = replace(
                Variable(name, "area", f"{kind} {unit}", (), (0, 0)), kind="text"
            )
    options = TableOptions(encoding=settings.encoding)
    with suppress(InputError):  # the places were read already, so it only lacks these columns
        return read_tables(settings.at, columns, options)[0].frame.reset_index(drop=True)
    return pd.DataFrame()
