"""A service's table with what its publisher leaves unsaid, in the units that its values confirm."""

from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.climate.world import world_climate
from etmap.errors import InputError
from etmap.records.sources.services import service_of
from etmap.settings.reading import ReadOptions
from etmap.tables.cells import Cells, Clock
from etmap.tables.headers import Lexicon, Meanings
from etmap.tables.table import interpret
from etmap.variables import STATION_COLUMNS

_SAMPLE = 400  # rows
_WIDEST_RANGE = 30  # °C, on a usual day
_FROM_CLIMATE = 12  # °C: usual days further than this from the place's climate are in another unit


def as_published(cells: Cells, lexicon: Lexicon, options: ReadOptions) -> Cells:
    """The table with its service's meanings and conventions. Any other comes back as it is."""
    if cells.meanings or (service := service_of(cells)) is None:
        return cells
    cells = service.adjust(cells)
    cells = replace(
        cells,
        layout=service.name,
        missing=service.missing,
        no_default_units=service.user_sets_units,
        wind_height=service.wind_height,
        clock=service.clock if cells.clock == Clock() else cells.clock,
    )
    systems: list[Meanings] = [
        {**system, **cells.meanings} for system in service.meanings(cells.headers)
    ]
    if len(systems) == 1:
        return replace(cells, meanings=systems[0])
    meanings = _confirmed(cells, systems, lexicon, options)
    if not meanings and service.has_usual_units:
        meanings = systems[0]
    if meanings:
        return replace(cells, meanings=meanings)
    return replace(cells, meanings=_common_meanings(systems), no_default_units=True)


def _common_meanings(systems: list[Meanings]) -> Meanings:
    """The meanings without the units in which the systems differ, so that etmap asks for those."""
    common = dict(systems[0])
    for key, meant in systems[0].items():
        if any(system[key] != meant for system in systems):
            common[key] = meant.partition(" (")[0]
    return common


def _confirmed(
    cells: Cells, systems: list[Meanings], lexicon: Lexicon, options: ReadOptions
) -> Meanings:
    """The meanings in the one system of units that fits, if only one does."""
    sample = replace(
        cells, body=cells.body.iloc[:: len(cells.body) // _SAMPLE + 1], no_default_units=False
    )
    misfits = [_misfit(sample, lexicon.with_meanings(system), options) for system in systems]
    best, second = sorted(range(len(misfits)), key=misfits.__getitem__)[:2]
    is_clear = misfits[second] > max(2 * misfits[best], misfits[best] + 3)
    if misfits[best] <= _FROM_CLIMATE and is_clear:
        return systems[best]
    return {}


def _misfit(sample: Cells, lexicon: Lexicon, options: ReadOptions) -> float:
    """How far the temperatures are from the place's climate in °C, or infinity if impossible."""
    try:
        columns = lexicon.columns(sample.headers, sample.name)
        table = interpret(sample, lexicon, columns)
    except InputError:
        return np.inf
    frame = table.frame
    names = [name for name in ("tmax", "tmin", "tmean") if name in frame and frame[name].count()]
    for name, column in columns.items():
        if name not in frame or not column.implied or not column.unit:
            continue
        values = frame[name].dropna()
        if name in names and column.unit != column.implied:  # declared, which settles the rest too
            return np.inf
        if column.unit.scale == 0.1 and not np.allclose(values.round(1), values):
            return np.inf  # tenths are whole numbers
        if name in names and values.between(*STATION_COLUMNS[name].limits).mean() < 0.95:
            return np.inf
    if names[:2] == ["tmax", "tmin"] and (frame["tmax"] - frame["tmin"]).median() > _WIDEST_RANGE:
        return np.inf
    return _from_climate(frame, names[0], options) if names and "month" in frame else 0.0


def _from_climate(frame: pd.DataFrame, name: str, options: ReadOptions) -> float:
    """The usual distance of a temperature from the world climate's, and 0 with no position."""
    given = {axis: getattr(options, axis) for axis in ("lat", "lon", "elevation")}
    rows = frame.reindex(columns=[*given, "month", name])
    rows = rows.fillna({axis: value for axis, value in given.items() if value is not None})
    rows = rows[(rows["lat"].abs() <= 90) & rows["lon"].notna() & rows[name].notna()]
    if rows.empty:
        return 0.0
    climate = world_climate(**{axis: rows[axis].to_numpy() for axis in given})
    usual = {"tmax": climate.tmax, "tmin": climate.tmin, "tmean": (climate.tmax + climate.tmin) / 2}
    return float(np.median(np.abs(rows[name] - usual[name][rows["month"] - 1, range(len(rows))])))
