"""Screen a grid's cells as stations are screened, a block at a time.

A block's whole record is read once, whatever period is asked for, and only its faults are kept.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.series import GridSeries, batches
from etmap.errors import Finding
from etmap.messages import counted, option
from etmap.physics import air
from etmap.weather.dates import Dates, date_label, solar_day
from etmap.weather.faults import REASONS, Faults
from etmap.weather.measures import RELATIVE_HUMIDITIES, contradictions, possible_range
from etmap.weather.screening import MONTHS_AT_ONCE, casts_doubt, screen
from etmap.weather.survey import TimeAxis

_SIDE = 128  # cells; sample places this near each other are screened in one pass


@dataclass
class _Verdict:
    """What is set aside in a block, by variable. Its places are its cells, row by row."""

    block: Block
    faults: dict[str, list[Faults]] = field(default_factory=dict)
    # Each reading finds these again, so they are kept only to be reported: first and last dates.
    impossible: dict[tuple[str, str], Dates] = field(default_factory=dict)

    def places_in(self, block: Block) -> Indices:
        """Each of its cells as a place of another block, or -1 if it lies outside."""
        rows = np.array(self.block.rows)[:, None] - block.rows.start
        columns = np.array(self.block.columns) - block.columns.start
        height, width = block.shape
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        return np.asarray(np.where(inside, rows * width + columns, -1).ravel())

    def note(self, name: str, code: str, wrong: Mask, dates: Dates) -> None:
        """Remember from when to when each place has impossible values."""
        cells = wrong.shape[1]
        first, last = self.impossible.setdefault((name, code), np.zeros((2, cells), np.intp))
        places = np.flatnonzero(wrong.any(axis=0))
        last[places] = dates[::-1][wrong[::-1, places].argmax(axis=0)]
        places = places[first[places] == 0]
        first[places] = dates[wrong[:, places].argmax(axis=0)]

    def spells(self) -> Iterator[tuple[str, Faults]]:
        """Every variable's faults of any kind."""
        for (name, code), (first, last) in self.impossible.items():
            places = np.flatnonzero(first)
            yield name, Faults(code, places, first[places], last[places])
        for name, found in self.faults.items():
            for faults in found:
                yield name, faults


class ScreenedGrids:
    """Variables that share their cells and their time step, and so can witness for each other.

    They are named as in `MEASURES`, so the wind is `u2` and is brought to 2 m.
    """

    def __init__(
        self, series: Mapping[str, GridSeries], *, wind_height: float, no_screening: bool
    ) -> None:
        self.series, self._wind_height, self._no_screening = series, wind_height, no_screening
        self._first = next(iter(series.values()))
        self._verdicts: dict[Block, list[_Verdict]] = {}

    def read(self, names: Collection[str], dates: Dates, block: Block) -> dict[str, Array]:
        """Some variables by date, row and column, with NaN for what is missing or set aside."""
        values, _ = self._possible(names, dates, block)
        verdicts = [] if self._no_screening else self._verdicts_on(block)
        for verdict in verdicts:
            for name in names:
                for faults in verdict.faults[name]:
                    false = faults.moved(verdict.places_in(block)).among(values[name], dates)
                    values[name][false] = np.nan
        return {name: flat.reshape(len(dates), *block.shape) for name, flat in values.items()}

    def as_series(self, name: str) -> GridSeries:
        """One variable as a series whose readings are screened."""
        plain = self.series[name]
        parts = {part.name: getattr(plain, part.name) for part in fields(plain)}
        return _ScreenedSeries(**parts, screened=self, measure=name)

    def findings(self, *, lon: Array, lat: Array) -> list[Finding]:
        """What is set aside in the cells that hold some places."""
        spells: dict[tuple[str, str], list[Faults]] = {}
        cells = self._cells_at(lon, lat)
        for block, chosen in self._blocks_holding(cells):
            sample = np.full(block.shape, -1)
            rows, columns = (cells[chosen] - [block.rows.start, block.columns.start]).T
            sample[rows, columns] = chosen
            for verdict in self._verdicts_on(block):
                places = np.append(sample, -1)[verdict.places_in(block)]
                for name, faults in verdict.spells():
                    spells.setdefault((name, faults.code), []).append(faults.moved(places))
        return [
            self._finding(name, code, found, len(cells))
            for (name, code), found in spells.items()
            if any(faults.place.size for faults in found)
        ]

    def _blocks_holding(self, cells: Indices) -> Iterator[tuple[Block, Indices]]:
        """Blocks, each with the cells that it is for. Those already screened come first."""
        left = np.ones(len(cells), bool)
        for block in list(self._verdicts):
            inside = left & np.isin(cells[:, 0], block.rows) & np.isin(cells[:, 1], block.columns)
            if inside.any():
                left &= ~inside
                yield block, np.flatnonzero(inside)
        for square in np.unique(cells[left] // _SIDE, axis=0):
            chosen = np.flatnonzero(left & (cells // _SIDE == square).all(axis=1))
            (top, first), (bottom, last) = cells[chosen].min(axis=0), cells[chosen].max(axis=0)
            yield Block(range(top, bottom + 1), range(first, last + 1)), chosen

    def _cells_at(self, lon: Array, lat: Array) -> Indices:
        """The row and column of each cell that holds a place."""
        lattice = self._first.lattice
        rows, columns = lattice.positions(lon=np.ravel(lon), lat=np.ravel(lat))
        cells = np.rint([rows, columns]).T[lattice.reaches(rows, columns)].astype(np.intp)
        return np.unique(np.clip(cells, 0, np.subtract(lattice.whole.shape, 1)), axis=0)

    def _finding(self, name: str, code: str, spells: list[Faults], sampled: int) -> Finding:
        cells = len(np.unique(np.concatenate([faults.place for faults in spells])))
        dates = self._axis.dates
        first = dates[dates >= np.concatenate([faults.first for faults in spells]).min()][0]
        last = dates[dates <= np.concatenate([faults.last for faults in spells]).max()][-1]
        when = f"between {date_label(int(first))} and {date_label(int(last))}"
        if first == last:
            when = f"for {date_label(int(first))}"
        message = (
            f"{self.series[name]}: set aside {name} where {REASONS[code]}, {when}, in {cells:,} of "
            f"the {counted(sampled, 'cell')} that were sampled."
        )
        if code not in ("impossible-value", "contradiction"):
            message += f" To keep it, add {option('no_screening', True)}."
        return Finding(code, message)

    @cached_property
    def _axis(self) -> TimeAxis:
        dates = np.concatenate([series.dates for series in self.series.values()])
        return TimeAxis.spanning(dates, self._first.step, self._first.calendar)

    def _verdicts_on(self, block: Block) -> list[_Verdict]:
        for known, verdicts in list(self._verdicts.items()):
            if _holds(known.rows, block.rows) and _holds(known.columns, block.columns):
                return verdicts
        height = max(MONTHS_AT_ONCE // (len(self._axis.months) * len(block.columns)), 1)
        strips = (block.rows[top : top + height] for top in range(0, len(block.rows), height))
        self._verdicts[block] = [self._screen(Block(rows, block.columns)) for rows in strips]
        return self._verdicts[block]

    def _screen(self, block: Block) -> _Verdict:
        verdict = _Verdict(block)

        def read(dates: Dates) -> tuple[dict[str, Array], dict[str, Mask]]:
            return self._possible(self.series, dates, block, verdict)

        if self._no_screening:  # the impossible values are only noted
            for some in batches(np.arange(len(self._axis.dates)), block, each=len(self.series)):
                read(self._axis.dates[some])
            return verdict
        lon, lat = (axis.ravel() for axis in self._first.lattice.centres(block))
        verdict.faults = screen(read, self.series, self._axis, lon=lon, lat=lat)
        return verdict

    def _possible(
        self, names: Collection[str], dates: Dates, block: Block, verdict: _Verdict | None = None
    ) -> tuple[dict[str, Array], dict[str, Mask]]:
        """Values by date and place less the impossible ones, and where those cast doubt."""
        values = {name: self._as_given(name, dates, block) for name in names}
        doubts: dict[str, Mask] = {}

        def blank(name: str, code: str, wrong: Mask) -> None:
            if not wrong.any():
                return
            if verdict:
                doubts[name] = casts_doubt(name, values[name], wrong) | doubts.get(name, False)
                verdict.note(name, code, wrong, dates)
            values[name][wrong] = np.nan

        if "tmax" in values and "tmin" in values:
            _blank_margins(values)
        lat = self._latitudes(block) if "rs" in values else np.zeros((1, 1))
        # As for stations, a leap day does not move the sun.
        calendar = "360_day" if self._first.calendar == "360_day" else "365_day"
        day = solar_day(dates, calendar)[:, None, None]
        for name, flat in values.items():
            low, high = possible_range(name, lat=lat, day=day, is_day=self._first.step == "daily")
            high = self.series[name].model_ceiling or high
            low, high = np.asarray(low, np.float32), np.asarray(high, np.float32)
            cells = flat.reshape(len(dates), *block.shape)
            blank(name, "impossible-value", ((cells < low) | (cells > high)).reshape(flat.shape))
            if name in RELATIVE_HUMIDITIES:
                np.minimum(flat, 100, out=flat)
        for contradiction in contradictions(values):
            for name in contradiction.names:
                blank(name, "contradiction", contradiction.where)
        return values, doubts

    def _as_given(self, name: str, dates: Dates, block: Block) -> Array:
        series = self.series[name]
        values = series.as_given(dates, block).reshape(len(dates), -1)
        if name == "u2":
            return air.wind_at_2m(values, height=self._wind_height)
        return values

    def _latitudes(self, block: Block) -> Array:
        lat = self._first.lattice.centres(block)[1]
        return lat[:, :1] if (lat == lat[:, :1]).all() else lat


@dataclass(frozen=True, eq=False, kw_only=True)
class _ScreenedSeries(GridSeries):
    screened: ScreenedGrids
    measure: str

    def read(self, which: Indices, block: Block) -> Array:
        return self.screened.read([self.measure], self.dates[which], block)[self.measure]


def _blank_margins(values: dict[str, Array]) -> None:
    """A GIS that clips a raster often sets it in zeros, and does not mark them as no data."""
    is_margin = (values["tmax"] == 0) & (values["tmin"] == 0)
    if is_margin.any():
        for flat in values.values():
            flat[is_margin & (flat == 0)] = np.nan


def _holds(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop
