"""The station and year that a table has from how it is filed, as with a sheet for each year."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

import numpy as np

from etmap.physics.calendar import days_in_month
from etmap.records.layouts.wide import variable_in
from etmap.records.sites import site_entries
from etmap.tables.headers import Lexicon
from etmap.tables.spelling import squashed
from etmap.tables.table import Table
from etmap.tables.titles import Label, label_of
from etmap.variables import STATION_COLUMNS, WEATHER

_NO_STATION = re.compile(r"(?:sheet|hoja|feuil|planilha|plan|folha)\d*|data|datos|dados|donnees|")


def as_filed(tables: list[Table], site_lists: list[Table], lexicon: Lexicon) -> list[Table]:
    """Give each table its year, and its station's name less that year."""
    sites = [site for table in site_lists for site in site_entries(table)[1]]
    listed = {squashed(text) for site in sites for text in (site.station, site.name)} - {""}
    ids = _named_after_stations(tables, listed)
    dated = {table: _dated_label(table, is_id=table in ids) for table in tables}
    spans = {(squashed(label.rest), label.span) for label in dated.values() if label}
    # Only names that differ in their years make a series: a lone one may say when it was saved.
    is_series = len(spans) > len({rest for rest, _ in spans})
    filed = []
    for table, label in dated.items():
        stem, sheet = table.stem, label_of(table.origin.sheet)
        is_id = table in ids
        if label and (is_series or (sheet.year and not sheet.rest)):
            table = _with_year(table)
        if not is_id:
            is_part = is_series or table.frame["month"].nunique() == 1
            stem = _station(table, listed, lexicon, is_part=is_part)
            if table.origin.station and squashed(stem) not in listed:
                stem = table.origin.station
        filed.append(replace(table, stem=stem))
    return filed


def _dated_label(table: Table, *, is_id: bool) -> Label | None:
    if is_id and label_of(table.stem).span:
        return None
    return next((label for label in table.origin.labels() if label.span), None)


def _named_after_stations(tables: list[Table], listed: Container[str]) -> set[Table]:
    """Sheets or files `2001` and `2002` are stations if they are listed so, or stand apart."""
    found = {table for table in tables if squashed(table.stem) in listed}
    alike: dict[tuple[str, ...], dict[Table, tuple[float, float]]] = defaultdict(dict)
    for table in tables:
        frame = table.frame
        if "station" in frame and frame["station"].iloc[0] == table.stem:
            found.add(table)
        elif "lat" in frame and "lon" in frame and {"station", "name"}.isdisjoint(frame):
            origin = table.origin
            within = (origin.file if table.stem == origin.sheet else "", *origin.folders)
            place = round(frame["lat"].iloc[0], 1), round(frame["lon"].iloc[0], 1)
            alike[label_of(table.stem).rest, *within][table] = place
    for places in alike.values():
        if 2 * len(set(places.values())) > len({table.stem for table in places}) > 1:
            found.update(places)
    return found


def _with_year(table: Table) -> Table:
    if table.frame["year"].any():
        return table
    year = table.origin.time("year", table.name)
    if not year:
        return table
    frame = table.frame.assign(year=np.int16(year))
    month = frame["month"].to_numpy()
    # February's total was divided by the days of a mean year.
    shorter = days_in_month(month, np.nan) / days_in_month(month, year)
    for name in table.columns.keys() & WEATHER:
        units = STATION_COLUMNS[name].units
        if any(unit.per == "month" and unit.name == table.columns[name].unit for unit in units):
            frame[name] *= shorter
    return replace(table, frame=frame)


def _station(table: Table, listed: Container[str], lexicon: Lexicon, *, is_part: bool) -> str:
    """The nearest name that says more than a time, a variable or `Sheet1`."""
    origin = table.origin
    if origin.sheet:
        name = _without_time(origin.sheet, table)
        says_nothing = _NO_STATION.fullmatch(squashed(name)) or variable_in([name], lexicon)
        if table.stem == origin.sheet and not says_nothing:
            return name if is_part else origin.sheet
    elif table.stem != origin.file:
        return table.stem
    name = _without_time(origin.file, table)
    if name and variable_in([name], lexicon):
        return table.stem if table.stem == origin.file else "station"
    if not is_part and squashed(name) not in listed:
        return origin.file
    names = [name, *(_without_time(folder, table) for folder in origin.folders)]
    return next(filter(None, names), table.stem)


def _without_time(name: str, table: Table) -> str:
    """A name without the time in it, if the rows bear that out: `Mayo` may be a place."""
    label = label_of(name)
    if label.rest == name:
        return name
    years, months = (np.unique(table.frame[part]) for part in ("year", "month"))
    # A season that is named after one year runs into another.
    if label.span and (years[0] < label.span.start - 1 or years[-1] > label.span.stop):
        return name
    if label.month and months.tolist() != [label.month]:
        return name.replace(str(label.year), "").strip(" _-") if label.year else name
    return label.rest
