"""The irrigated area of each polygon or place, from a field of its own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from etmap.crops.commands import StatedAreas
from etmap.crops.plan_tables.columns import HECTARES_IN
from etmap.errors import InputError
from etmap.settings.mapping import is_typed_place
from etmap.settings.reading import TableOptions
from etmap.settings.water import WaterSettings
from etmap.spatial.boundaries import named_region, read_layer, split_layer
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


def stated_areas(settings: WaterSettings, names: Sequence[str]) -> StatedAreas:
    """The areas of the named zones, if their file has a field such as `area_ha` or `cca_ha`."""
    fields = _polygon_fields(settings) if settings.at is None else _place_fields(settings)
    headers = {squashed(str(header)): header for header in fields}
    known = next((key for key in _HECTARES_BY_HEADER if key in headers), None)
    if known is None:
        return StatedAreas()
    header = headers[known]
    texts = fields.astype("string").fillna("").apply(lambda column: column.str.strip())
    naming = max(texts, key=lambda column: texts[column].drop_duplicates().isin(names).sum())
    if len(fields) == len(names) == 1:
        texts = texts.assign(zone_name=names[0])
        naming = "zone_name"
    rows = texts[texts[naming].isin(names) & (texts[header] != "")]
    if pd.api.types.is_numeric_dtype(fields[header]):
        areas = fields.loc[rows.index, header].to_numpy(float)
    else:
        cells = list(rows[header].str.replace(r"(?i)\s*(ha|hectares?)\.?$", "", regex=True))
        try:
            parsed = parse_numbers(cells, decimal=None)
        except AmbiguousNumberError:  # 4,500 is far likelier to be thousands of hectares
            parsed = parse_numbers(cells, decimal=".")
        if parsed.unreadable.any():
            cell = cells[int(parsed.unreadable.argmax())]
            raise InputError(f"The area {cell!r} in the field {header!r} is no number. Correct it.")
        areas = parsed.values
    hectares = {
        name: float(area) * _HECTARES_BY_HEADER[known]
        for name, area in zip(rows[naming], areas, strict=True)
        if area > 0
    }
    return StatedAreas(str(header), hectares)


def _polygon_fields(settings: WaterSettings) -> pd.DataFrame:
    source = settings.region if settings.zones is None else settings.zones
    if isinstance(source, pd.DataFrame):
        return pd.DataFrame(source).reset_index(drop=True)
    if not isinstance(source, str) or named_region(source):
        return pd.DataFrame()
    return read_layer(*split_layer(source), None).fields.reset_index(drop=True)


def _place_fields(settings: WaterSettings) -> pd.DataFrame:
    if settings.at is None or (isinstance(settings.at, str) and is_typed_place(settings.at)):
        return pd.DataFrame()
    columns = {
        name: replace(STATION_COLUMNS[name], kind="text", units=()) for name in ("station", "name")
    }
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
