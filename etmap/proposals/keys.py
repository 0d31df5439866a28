"""What the values say of the columns that tell when and where: times, stations and position."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.proposals.samples import Place
from etmap.tables.cells import Cells, where_text
from etmap.tables.spelling import meaning
from etmap.tables.timing.times import holds_dates, holds_times_of_day

EXTREME = {"max", "min", "high", "low"}
_YEARS = (1850, 2100)
_MOSTLY = 0.7
_UTC = re.compile("utc|gmt", re.IGNORECASE)
_AT_SEA = 3.0  # the misfit of a position there
_FROM_GROUND = 400  # m: how far a station may lie above or below the bundled terrain


def time_keys(
    cells: Cells, numbers: Mapping[int, Array], free: Sequence[int], named: Mapping[str, int]
) -> dict[str, int]:
    """The `free` columns that complete the `named` ones of the calendar."""
    found = dict(named)
    whole = {at: numbers[at][~np.isnan(numbers[at])] for at in free if at in numbers}
    whole = {
        at: values for at, values in whole.items() if len(values) > 1 and not (values % 1).any()
    }

    def take(name: str, positions: Sequence[int]) -> None:
        left = [at for at in positions if at not in found.values()]
        if left and name not in found:
            found[name] = left[0]

    is_dated = "date" in named or any(holds_dates(cells, at) for at in named.values())
    if not is_dated:
        take("year", [at for at, values in whole.items() if _are_years(values)])
        take("day", [at for at, values in whole.items() if _count_up(values, 1, 31, beyond=12)])
        take("month", [at for at, values in whole.items() if _count_up(values, 1, 12)])
        if "year" in found and "day" in found:  # the record of one month
            beside = [at for at in whole if abs(at - found["day"]) == 1]
            take("month", [at for at in beside if np.ptp(whole[at]) == 0 and whole[at][0] <= 12])
        if "year" in found and "month" not in found:
            take("doy", [at for at, values in whole.items() if _count_up(values, 1, 366)])
        dates = [
            at
            for at in free
            if holds_dates(cells, at)
            and cells.body[at].nunique() > 1
            and EXTREME.isdisjoint(meaning(cells.headers[at]).split())  # the day of a record
            and (at not in numbers or _run_on(whole.get(at)))
        ]
        dates.sort(key=lambda at: bool(_UTC.search(cells.headers[at])))  # local days come first
        if dates and not {"year", "month", "day"} <= found.keys():
            found = dict(named) | {"date": dates[0]}
    days = [found[name] for name in ("date", "year", "month", "day", "doy") if name in found]
    if days and cells.body[days].duplicated().mean() > _MOSTLY:  # or it is a sunrise, for example
        take("time", [at for at in free if holds_times_of_day(cells, at)])
        take("time", [at for at, values in whole.items() if _are_hours(values)])
    return {name: at for name, at in found.items() if name not in named}


def _run_on(values: Array | None) -> bool:
    """Whether whole numbers could be dates. Ids of five or eight digits look the same, but stay."""
    return values is not None and len(np.unique(values)) > min(len(values) / 2, 11)


def _are_years(values: Array) -> bool:
    return bool(_YEARS[0] <= values.min() <= values.max() <= _YEARS[1]) and _steady(values)


def _steady(values: Array) -> bool:
    """Whether each value is mostly the one before it, or the next."""
    return bool(np.mean(np.abs(np.diff(values)) <= 1) > _MOSTLY)


def _count_up(values: Array, first: int, last: int, *, beyond: int = 0) -> bool:
    """Whether numbers run from one to the next, as days and months do."""
    changes = np.diff(values)
    changes = changes[changes != 0]
    if not (len(changes) and first <= values.min() and beyond < values.max() <= last):
        return False
    is_next = (changes == 1) | (changes <= -last + 4)
    return bool(np.mean(is_next) > _MOSTLY)


def _are_hours(values: Array) -> bool:
    """Whether numbers rise to the evening and start again, day after day."""
    hours = values / 100 if values.max() > 24 else values
    changes = np.diff(hours)
    rises, restarts = np.count_nonzero(changes > 0), np.count_nonzero(changes < -12)
    is_cycle = restarts >= 2 and rises >= 3 * restarts >= 2.5 * np.count_nonzero(changes < 0)
    return bool(is_cycle and hours.max() <= 24)


def station_key(cells: Cells, free: Sequence[int], stamps: pd.DataFrame) -> int | None:
    """The first column whose ids part the rows that have the same time."""
    if stamps.duplicated().mean() < 1 - _MOSTLY:
        return None
    for at in free:
        ids = cells.body[at].astype(object).to_numpy()
        is_few = 2 * len(pd.unique(ids)) <= len(ids)
        changes = np.count_nonzero(ids[1:] != ids[:-1])
        # Stations stand in blocks, or take turns at each time. A measurement does neither.
        is_ordered = changes < 2 * len(pd.unique(ids)) or changes > 0.98 * (len(ids) - 1)
        if is_few and is_ordered and stamps.assign(station=ids).duplicated().mean() < 0.02:
            return at
    return None


def lone_id(cells: Cells, numbers: Mapping[int, Array], free: Sequence[int]) -> int | None:
    """The first column, if it holds nothing but one name or one whole number."""
    if 0 not in free or cells.body[0][where_text(cells.body[0], bool)].nunique() != 1:
        return None
    return None if 0 in numbers and (numbers[0] % 1 > 0).any() else 0


def places(constants: Mapping[int, float]) -> Iterator[tuple[dict[str, int], Place, float]]:
    """Each position that the columns which never change could give: its columns and its misfit."""
    degrees = {at: value for at, value in constants.items() if value % 1 and abs(value) <= 180}
    for north, east in permutations(list(degrees)[:4], 2):
        if abs(degrees[north]) > 90:
            continue
        columns, place = {"lat": north, "lon": east}, Place(degrees[north], degrees[east])
        ground = place.ground()
        beside = [at for at in (min(north, east) - 1, max(north, east) + 1) if at in constants]
        for at in sorted(beside, key=lambda at: abs(constants[at] - ground))[:1]:
            if abs(constants[at] - ground) < _FROM_GROUND:
                columns["elevation"], place = at, place._replace(elevation=constants[at])
        yield columns, place, _AT_SEA if ground == 0 else 0
