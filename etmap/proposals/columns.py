"""What each column of a table is taken for: by its name where that decides, else by its values."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices
from etmap.errors import InputError
from etmap.proposals import keys, shapes
from etmap.proposals.samples import Excerpt, Place, is_shifted, numbers_in, sample_of
from etmap.proposals.shapes import CLOSE, FITS, Extremes, Fit
from etmap.proposals.units import UnitJudge
from etmap.records.fixed_hours import readings_at_hours
from etmap.records.sites import loose_id
from etmap.records.wind import wind_components
from etmap.tables.cells import Cells, cell_text
from etmap.tables.headers import BY_OPTION, Lexicon, unnumbered
from etmap.tables.names import BRACKETS, Column, names_something_else, unit_in
from etmap.tables.numbers import parse_numbers
from etmap.tables.spelling import find_unit, is_blank, meaning, squashed, words
from etmap.tables.timing.times import Times, read_times, time_columns
from etmap.tables.values import read_angles
from etmap.variables import MEASURED, STATION_COLUMNS, TEMPERATURE, TIMING, Unit

_ROWS = 20_000  # that are looked at
_MOST_UNKNOWN = 60  # columns
_RH_EXTREMES = {"rh_max", "rh_min"}
_ROWS_FOR_UNIT = 200
# A word for one of a kind may head any of them.
_KINDS = (
    {"tmax", "tmin", "tmean", "tdew"},
    {"rh", "rh_max", "rh_min"},
    {"rs", "sunshine"},
    {"wind", "u2"},
)


@dataclass(frozen=True)
class Meaning:
    """What one column is taken for, and how much of that only its values propose."""

    variable: str
    unit: str = ""
    typed_unit: str = ""  # as an option gives it, if it is proposed
    meaning_is_proposed: bool = False
    rival_unit: str = ""  # one that fits about as well
    is_doubtful: bool = False  # it could be something else as well, and is left out
    fits_only_mirrored: bool = False  # at the table's position with an S or a W added


def read_columns(
    cells: Cells, lexicon: Lexicon, given: Place, sites: Mapping[str, Place], *, needs_id: bool
) -> dict[int, Meaning]:
    """By position, the columns of a long table that are known or can be proposed.

    Parameters
    ----------
    given
        The position in the options.
    sites
        Those in any lists of sites, by `loose_id`.
    needs_id
        Whether other tables must be able to find this one's station.
    """
    table = _Table(replace(cells, body=cells.body.iloc[:_ROWS]), lexicon)
    times = table.find_times()
    if needs_id and times is None and TIMING.isdisjoint(table.columns):
        table.leave_unknown()  # a sheet of notes, whose numbers are no records
    rows = table.find_station(times, needs_id=needs_id)
    sample = sample_of(table.numbers, times, rows)
    place = table.stated_place(rows, given, sites)
    if np.isnan(place.lat):
        place = table.find_place(sample)
    elif np.isnan(given.lat) and not needs_id:
        place = table.find_signs(sample, place)
    sample = sample.at(place)
    table.find_weather(sample)
    if not needs_id:  # among several tables, the others may have the temperatures
        table.find_lone_mean(sample)
    return table.readings(sample)


def _are_max_and_min(high: str, low: str) -> bool:
    """Whether the letters of two headers differ only as `max` and `min`, or `mx` and `mn`, do."""
    high, low = (re.sub(r"\d", "", squashed(unnumbered(header))) for header in (high, low))
    return high != low and high.replace("max", "min").replace("mx", "mn") == low


def _stem_and_suffix(header: str) -> tuple[str, str]:
    """A header's last word apart from the others, as `tmax` and `dakar` of `Tmax_Dakar (°C)`."""
    *stem, suffix = words(BRACKETS.sub("", unnumbered(header))) or [""]
    return "".join(stem), suffix


def _as_total_of_month(reading: Meaning, rain: Column) -> Meaning:
    """On a month's row, rain is read as that month's total, unless its unit says `per day`."""
    monthly = find_unit(reading.unit.replace("/day", "/month"), rain.variable.units)
    if monthly is None or (rain.unit and not rain.unit.is_amount):
        return reading
    return replace(reading, unit=monthly.name)


def _with_proposed_unit(reading: Meaning, fits: Sequence[Fit], judge: UnitJudge) -> Meaning:
    best, *others = fits
    rivals = [fit.unit for fit in others if fit.misfit < best.misfit + FITS / 2]
    return replace(
        reading,
        unit=best.unit.name,
        typed_unit=judge.typed(best.unit, reading.variable),
        rival_unit=rivals[0].name if rivals else "",
    )


class _Table:
    """A table whose columns are given their meanings one kind after another."""

    def __init__(self, cells: Cells, lexicon: Lexicon) -> None:
        self.cells, self.lexicon, self.numbers = cells, lexicon, numbers_in(cells)
        # Wind as u and v, and readings at fixed hours, give a variable only between them.
        parts = [*wind_components(cells, lexicon).values()]
        at_hours = [reading.column for reading in readings_at_hours(cells, lexicon)]
        self.winds_at_hours = [column for column in at_hours if column.variable.name == "wind"]
        parts += at_hours
        self.parts = {column.position: column for column in parts}
        headers = ["" if at in self.parts else header for at, header in enumerate(cells.headers)]
        self.named = {
            name: [self._with_unit_of_cells(column) for column in twins]
            for name, twins in lexicon.candidates(headers).items()
            if not all(map(self._holds_only_words, twins))
        }
        # Of twins, the first stands until the values have chosen.
        self.columns = {name: twins[0] for name, twins in self.named.items()}
        self.units: dict[str, list[Fit]] = {}  # the proposed ones, best first
        self.doubtful: dict[int, str] = {}
        self.daily_range: Array | None = None
        self.is_mirrored = False
        unknown = [at for at, header in enumerate(cells.headers) if self._is_unknown(header)]
        self._unknown = [at for at in unknown[:_MOST_UNKNOWN] if not self._is_of_another_day(at)]
        ignored = [key for key, text in lexicon.options.column_pairs if text.lower() == "none"]
        self._ignored = {key.lower() for key in ignored}

    def _is_unknown(self, header: str) -> bool:
        """A known layout has no unknown columns."""
        if self.cells.layout != "table" or names_something_else(header):
            return False
        return not (self.lexicon.match(header) or self.lexicon.knows(header))

    def _holds_only_words(self, column: Column) -> bool:
        """Whether a variable's name heads something else, as `Wind` does points of the compass."""
        if column.variable.name not in MEASURED or column.rank < 0:
            return False
        written = self.cells.body[column.position].iloc[:_ROWS_FOR_UNIT]
        texts = [text for text in map(cell_text, written) if not is_blank(text)]
        return len(set(texts)) > 1 and not re.search(r"\d", "".join(texts))

    def _is_of_another_day(self, position: int) -> bool:
        """Whether a column is a shifted copy, as `tmax_1` and `tmax_next` are in a forecaster's."""
        if position not in self.numbers:
            return False
        headers = list(map(unnumbered, self.cells.headers))
        header = headers[position]
        return any(
            is_shifted(self.numbers[position], values)
            for at, values in self.numbers.items()
            if at != position and (header[-1:].isdigit() or len(header) > len(headers[at]))
        )

    def _with_unit_of_cells(self, column: Column) -> Column:
        """Cells such as `58 °F` state a unit, as a header does."""
        if column.unit or column.variable.kind != "number":
            return column
        written = self.cells.body[column.position].iloc[:_ROWS_FOR_UNIT].tolist()
        decimal = self.cells.decimal or "."
        parsed = parse_numbers(written, decimal=decimal, units=column.variable.units)
        return replace(column, unit=parsed.unit)

    @property
    def free(self) -> list[int]:
        """The columns that have no meaning yet."""
        taken = {column.position for column in self.columns.values()}
        return [at for at in self._unknown if at not in taken and at not in self.parts]

    def leave_unknown(self) -> None:
        """Propose nothing for the columns that are still free."""
        self._unknown = []

    def take(self, name: str, position: int) -> None:
        if name in self._ignored:
            return
        variable, header = STATION_COLUMNS[name], self.cells.headers[position]
        twins = [column for column in self.named.get(name, []) if column.position == position]
        unit = unit_in(unnumbered(header), variable.units)
        proposed = Column(header, variable, BY_OPTION, unit, position=position)
        self.columns[name] = twins[0] if twins else self._with_unit_of_cells(proposed)

    def find_times(self) -> Times | None:
        named = {name: column.position for name, column in self.columns.items() if name in TIMING}
        for name, at in keys.time_keys(self.cells, self.numbers, self.free, named).items():
            self.take(name, at)
        self._find_misnamed_times()
        # A first column with no header would be taken for dates, though it may be of ids.
        cells = replace(self.cells, headers=[header or "?" for header in self.cells.headers])
        with suppress(InputError):  # the trial meets the same fault, and asks about it
            return read_times(cells, time_columns(cells, self.columns), self.lexicon)
        return None

    def _find_misnamed_times(self) -> None:
        """Where the calendar lacks them, dates may stand under `Name`, and years under `Time`."""
        calendar = time_columns(self.cells, self.columns).keys()
        if {"date", "year"} & calendar:
            return
        misnamed, lacking = ("time", "year") if "month" in calendar else ("name", "date")
        if column := self.columns.get(misnamed):
            found = keys.time_keys(self.cells, self.numbers, [column.position], {})
            if lacking in found:
                del self.columns[misnamed]
                self.take(lacking, column.position)

    def find_station(self, times: Times | None, *, needs_id: bool) -> Indices:
        """The rows of the first station."""
        body = self.cells.body
        rows = np.arange(len(body)) if times is None else np.flatnonzero(times.valid)
        if not len(rows):
            return rows
        if {"station", "name"}.isdisjoint(self.columns):
            dated = replace(self.cells, body=body.iloc[rows])
            at = None
            if needs_id or not self.cells.headers[0]:
                at = keys.lone_id(dated, self.numbers, self.free)
            if times is not None and at is None:
                stamps = pd.DataFrame({"year": times.year, "month": times.month})
                stamps["date"] = times.dates()
                if "time" in self.columns:
                    stamps["time"] = body[self.columns["time"].position].to_numpy()
                at = keys.station_key(dated, self.free, stamps.iloc[rows])
            if at is not None:
                self.take("station", at)
        for name in ("station", "name", "lat"):
            if name in self.columns:
                ids = body[self.columns[name].position].iloc[rows].map(cell_text).astype(object)
                ids = ids.where(ids.notna() & (ids != "")).ffill().to_numpy()
                return rows if pd.isna(ids[0]) else rows[ids == ids[0]]
        return rows

    def stated_place(self, rows: Indices, given: Place, sites: Mapping[str, Place]) -> Place:
        if not np.isnan(given.lat) or not len(rows):
            return given
        first = replace(self.cells, body=self.cells.body.iloc[rows[:1]])
        if {"lat", "lon"} <= self.columns.keys():
            with suppress(InputError):
                lat, lon = (read_angles(first, self.columns[axis])[0] for axis in ("lat", "lon"))
                return Place(lat, lon, self._stated_elevation(rows[0], given))
        ids = [self.columns[name].position for name in {"station", "name"} & self.columns.keys()]
        for text in (*map(cell_text, first.body.iloc[0][ids]), self.cells.stem):
            if loose_id(text) in sites:
                return sites[loose_id(text)]
        return next(iter(sites.values()), given)

    def _stated_elevation(self, row: int, given: Place) -> float:
        column = self.columns.get("elevation")
        if column is None or column.position not in self.numbers:
            return given.elevation
        return float(self.numbers[column.position][row] * (column.unit or Unit("m")).scale)

    def find_place(self, sample: Excerpt) -> Place:
        """The position, among columns that never change, whose climate has these temperatures."""
        constants = {
            at: float(np.nanmax(values))
            for at, values in sample.columns.items()
            if at in self.free and np.nanmax(values) - np.nanmin(values) < 1e-6
        }
        fits = []
        for columns, place, misfit in keys.places(constants):
            if pair := self._extremes(sample.at(place)):
                fits.append((pair.misfit + misfit, columns, place))
        fits.sort(key=lambda fit: fit[0])
        if not fits or fits[0][0] > FITS or any(fit[0] < fits[0][0] + CLOSE for fit in fits[1:]):
            return Place()
        _, columns, place = fits[0]
        for name, at in columns.items():
            if name not in self.columns:
                self.take(name, at)
        return place

    def find_signs(self, sample: Excerpt, stated: Place) -> Place:
        """The stated place or, if unknown temperatures fit only there, its mirror image."""
        if self.columns.keys() & {"tmax", "tmin", "tmean", "et0"} or sample.step == "hourly":
            return stated
        mirrors = product((stated.lat, -abs(stated.lat)), (stated.lon, -abs(stated.lon)))
        for lat, lon in dict.fromkeys(mirrors):
            place = stated._replace(lat=lat, lon=lon)
            pair = self._extremes(sample.at(place))
            if pair and pair.misfit <= FITS:
                self.is_mirrored = lat < stated.lat or lon < stated.lon
                return place
        return stated

    def find_weather(self, sample: Excerpt) -> None:
        self._find_temperatures(sample)
        self._leave_out_other_places()
        for name, twins in self.named.items():
            if len(twins) > 1 and name not in ("tmax", "tmin", "tmean") and shapes.shape_name(name):
                self.take(name, self._best_twin(sample, twins).position)
        wanted = [name for name in shapes.SHAPES if self._is_wanted(name, sample)]
        choices = {at: self._choices(at, wanted) for at in sample.without_repeats(self.free)}
        for at, allowed in choices.items():
            self._narrow_temperatures(sample, at, allowed)
        clear, self.doubtful = shapes.assigned(sample, choices, self.daily_range)
        for at, name in clear.items():
            self.take(name, at)
        self._take_other_extremes()
        for name, column in self.columns.items():
            if name not in self.units and shapes.shape_name(name) and not column.unit:
                self.units[name] = self._judge(sample).proposed(column, is_named=name in self.named)

    def find_lone_mean(self, sample: Excerpt) -> None:
        """With no other temperature, the one column that is like the climate's mean alone."""
        if not sample.usual or self.columns.keys() & {"tmax", "tmin", "tmean", "et0"}:
            return
        temperatures = {}
        for at in sample.without_repeats(self.free):
            fits = {
                name: shapes.unit_fits(sample, at, name, units, None)[0]
                for name, units in self._choices(at, list(shapes.SHAPES)).items()
            }
            if any(fits[name].misfit < FITS for name in fits.keys() & {"tmax", "tmin", "tmean"}):
                temperatures[at] = fits
        if len(temperatures) != 1 or "tmean" in self._ignored:
            return
        [(at, fits)] = temperatures.items()
        mean = fits.pop("tmean", None)
        if mean and all(rival.misfit > mean.misfit + CLOSE for rival in fits.values()):
            self.take("tmean", at)
            self.units["tmean"] = [mean]
        elif mean and mean.misfit < FITS:
            self.doubtful[at] = "tmean"

    def _leave_out_other_places(self) -> None:
        """With the temperatures of `Tmax_Dakar`, beside `Tmax_Kolda`, `RH_K` is of no use."""
        if not {"tmax", "tmin"} <= self.columns.keys():
            return
        parted = [_stem_and_suffix(header) for header in self.cells.headers]
        stem, place = parted[self.columns["tmax"].position]
        if not stem or parted[self.columns["tmin"].position][1] != place:
            return
        others = {suffix for other_stem, suffix in parted if other_stem == stem} - {place}
        for at in self.free:
            name, suffix = parted[at]
            if name and not place.startswith(suffix) and any(x.startswith(suffix) for x in others):
                self._unknown.remove(at)

    def _take_other_extremes(self) -> None:
        """A doubtful `hmin` is the lowest humidity if `hmax` is the highest."""
        likely = {name: at for at, name in self.doubtful.items()}
        likely |= {name: column.position for name, column in self.columns.items()}
        if not likely.keys() >= _RH_EXTREMES:
            return
        high, low = (self.cells.headers[likely[name]] for name in ("rh_max", "rh_min"))
        if _are_max_and_min(high, low):
            for name in _RH_EXTREMES - self.columns.keys():
                self.take(name, likely[name])

    def _best_twin(self, sample: Excerpt, twins: list[Column]) -> Column:
        """That of the same set as the temperatures, if it fits, and else the one that fits best."""
        misfits = [self._judge(sample).fits(twin)[0].misfit for twin in twins]
        highs = self.named.get("tmax", [])
        if len(highs) == len(twins) and misfits[at := highs.index(self.columns["tmax"])] < FITS:
            return twins[at]
        return twins[int(np.argmin(misfits))]

    def _narrow_temperatures(
        self, sample: Excerpt, position: int, allowed: dict[str, list[Unit]]
    ) -> None:
        """A mean lies between the extremes, and a dew point near the lower. All share one unit."""
        if not {"tmax", "tmin"} <= self.units.keys():
            return
        high, low = (sample.columns[self.columns[name].position] for name in ("tmax", "tmin"))
        share = (sample.columns[position] - low) / np.where(high > low, high - low, np.nan)
        for name, (least, most) in {"tmean": (0.15, 0.8), "tdew": (-2.5, 0.55)}.items():
            if np.mean((share < least) | (share > most)) > 0.15:
                allowed.pop(name, None)
            elif name in allowed and self._degrees:
                allowed[name] = [self._degrees]

    def _is_wanted(self, name: str, sample: Excerpt) -> bool:
        """A lookalike may come many times, and any other variable once."""
        if name in shapes.LOOKALIKES:
            return True
        if name in ("rh_max", "rh_min") and sample.step == "hourly":
            return False
        if name in ("tmax", "tmin"):  # with no pair, only a file of one variable can have it
            is_alone = len(sample.columns.keys() & self.free) == 1
            return is_alone and MEASURED.isdisjoint(self.columns)
        columns = (*self.columns.values(), *self.parts.values())
        return all(shapes.shape_name(column.variable.name) != name for column in columns)

    def _choices(self, position: int, wanted: Sequence[str]) -> dict[str, list[Unit]]:
        """What an unknown column may be, given any word or unit of its header that is known."""
        header = unnumbered(self.cells.headers[position])
        hinted = self._hinted(header) or shapes.SHAPES.keys()
        wanted = [name for name in wanted if name in hinted]
        if "%" in header:
            wanted = [name for name in wanted if find_unit("%", shapes.units_of(name))]
        if any(_are_max_and_min(header, other) for other in self.cells.headers):
            wanted = [name for name in wanted if name not in ("rh", "rh_min")]
        elif any(_are_max_and_min(other, header) for other in self.cells.headers):
            wanted = [name for name in wanted if name not in ("rh", "rh_max")]
        stated = {
            name: unit_in(header, shapes.units_of(name)) for name in hinted & shapes.SHAPES.keys()
        }
        # In an unknown word, a last `min` or `in` is no unit.
        if any(stated.values()) and re.search(r"[(\[°%/]", header):
            return {name: [unit] for name, unit in stated.items() if unit and name in wanted}
        return {name: shapes.common_units(name) for name in wanted}

    def _hinted(self, header: str) -> set[str]:
        """The variables of the kinds that single words of a header name."""
        said = set(meaning(header).split())
        columns = (self.lexicon.match_alias(word) for word in said - keys.EXTREME if len(word) > 2)
        named = {column.variable.name for column in columns if column}
        if "wind_max" in named or ("wind" in named and said & keys.EXTREME):
            return {"wind_max"}
        return named.union(*(kind for kind in _KINDS if kind & named))

    def _find_temperatures(self, sample: Excerpt) -> None:
        if sample.step == "hourly" and {"tmax", "tmin"}.isdisjoint(self.columns):
            self._find_readings(sample)
            return
        pair = self._extremes(sample)
        is_named = {"tmax", "tmin"} <= self.columns.keys()
        if (
            pair is None
            or (pair.misfit > FITS and not is_named)
            or self._ignored & {"tmax", "tmin"}
        ):
            return
        self.take("tmax", pair.high)
        self.take("tmin", pair.low)
        self.daily_range = pair.daily_range(sample)
        for name, unit in zip(("tmax", "tmin"), pair.units, strict=True):
            is_open = not self.columns[name].unit and (pair.misfit < 2 * FITS or unit.name == "°C")
            self.units[name] = [Fit(pair.misfit, unit)] if is_open else []

    def _extremes(self, sample: Excerpt) -> Extremes | None:
        stated = {
            at: unit_in(unnumbered(self.cells.headers[at]), TEMPERATURE)
            for at in self.free
            if "tmax" in self._choices(at, ["tmax"])
        }
        sides: list[dict[int, Unit | None]] = []
        for name in ("tmax", "tmin"):
            named = {column.position: column.unit for column in self.named.get(name, [])}
            sides.append(
                {at: unit for at, unit in (named or stated).items() if at in sample.columns}
            )
        units = {at: unit for side in sides for at, unit in side.items() if unit}
        highs, lows = sides
        pairs = list(product(highs, lows))
        if len(self.named.get("tmax", [])) == len(self.named.get("tmin", [])) > 1:
            pairs = list(zip(highs, lows, strict=False))  # twins come in sets, as of two models
        return shapes.best_extremes(sample, pairs, units)

    def _find_readings(self, sample: Excerpt) -> None:
        """The one column of temperatures through the day."""
        twins = [column.position for column in self.named.get("tmean", [])]
        if len(twins) != 1:
            if (at := self._best_readings(sample, twins or self.free)) is None:
                return
            self.take("tmean", at)
        elif self._has_letter_that_is_no_unit(sample, self.columns["tmean"]):
            others = [at for at in self.free if "tmean" in self._hinted(self.cells.headers[at])]
            if (at := self._best_readings(sample, others)) is not None:
                del self.named["tmean"]
                self.take("tmean", at)
        if "tmean" in self.columns:
            self.daily_range = sample.ranges.get(self.columns["tmean"].position)

    def _best_readings(self, sample: Excerpt, positions: Sequence[int]) -> int | None:
        fits = {
            at: shapes.unit_fits(sample, at, "tmean", units, None)[0].misfit
            for at in positions
            if at in sample.columns and (units := self._choices(at, ["tmean"]).get("tmean"))
        }
        if min(fits.values(), default=np.inf) > FITS:
            return None
        return min(fits, key=fits.__getitem__)

    def _has_letter_that_is_no_unit(self, sample: Excerpt, column: Column) -> bool:
        """If `T_C` cannot be in °C, its letter says whose temperature it is: the canopy's."""
        if not (column.unit and re.fullmatch(r"\w+_[CFK]", column.header)):
            return False
        return bool(np.isinf(self._judge(sample).fits(column)[0].misfit))

    def _judge(self, sample: Excerpt) -> UnitJudge:
        return UnitJudge(sample, self._degrees, self.daily_range, self.cells.no_default_units)

    @property
    def _degrees(self) -> Unit | None:
        """The unit of the maximum temperature, or of the readings, once that is settled."""
        for name in ("tmax", "tmean"):
            if self.units.get(name):
                return self.units[name][0].unit
        return None

    def readings(self, sample: Excerpt) -> dict[int, Meaning]:
        judge = self._judge(sample)
        readings = {at: Meaning(part.variable.name) for at, part in self.parts.items()}
        winds = [column for column in self.winds_at_hours if not column.unit]
        if {"wind", "u2"}.isdisjoint(self.columns) and (shared := judge.shared(winds)):
            for at in (column.position for column in winds):
                readings[at] = _with_proposed_unit(readings[at], shared, judge)
        for at, name in self.doubtful.items():
            is_new = all(reading.variable != name for reading in readings.values())
            is_of_use = self.daily_range is not None or name == "tmean"
            if is_new and is_of_use and name not in self.columns:
                readings[at] = Meaning(name, is_doubtful=True)
        for name, column in self.columns.items():
            twins = self.named.get(name, [])
            reading = Meaning(name, meaning_is_proposed=len(twins) != 1)
            if name == "tmax":
                reading = replace(reading, fits_only_mirrored=self.is_mirrored)
            if column.variable.kind == "number":
                reading = replace(reading, unit=column.reading.unit)
            if fits := self.units.get(name):
                seems_stated = "(" in column.header or unit_in(column.header, column.variable.units)
                may_mislead = seems_stated and not twins
                if fits[0].unit.name != reading.unit or judge.is_needed(column) or may_mislead:
                    reading = _with_proposed_unit(reading, fits, judge)
            if name == "rain" and sample.step == "monthly":
                reading = _as_total_of_month(reading, column)
            readings[column.position] = reading
        return readings
