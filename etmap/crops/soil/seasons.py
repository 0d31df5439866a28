"""A field under each crop, followed from season to season through a record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from etmap.arrays import Array, Indices, Values
from etmap.crops.decades import YEAR
from etmap.crops.local_seasons import LocalSeason
from etmap.crops.soil.balance import Depletion, daily_balance, yield_loss
from etmap.crops.soil.days import Record
from etmap.crops.soil.fields import Fields
from etmap.settings.water import SoilSettings


class Totals(NamedTuple):
    """Each season's water in mm, and its yield loss in %, shaped (year of planting, place)."""

    etc_mm: Array
    eta_mm: Array
    rain_mm: Array
    irrigation_mm: Array
    drainage_mm: Array
    storage_change_mm: Array
    yield_loss_percent: Array
    leaching_mm: Array  # the part of the irrigation and of the drainage that is for the salt


class Course(NamedTuple):
    """Each season's days in mm, shaped (year of planting, day since planting, place)."""

    irrigation: Array  # without leaching
    rain: Array
    depletion: Array
    raw: Array
    taw: Array


@dataclass(frozen=True, eq=False)
class FieldBalance:
    """One crop's seasons. Those of a mean year are one row, the mean of its invented years.

    Attributes
    ----------
    years : tuple of int
        Of planting; empty for a mean year.
    totals : Totals
        NaN for a season that a place lacks.
    by_decade : ndarray, shape (year, decade of the season, place)
        The field's irrigations in mm, without leaching.
    course : Course, optional
        The days, if they were asked for.
    """

    years: tuple[int, ...]
    totals: Totals
    by_decade: Array
    course: Course | None = None

    def changed(self, change: Callable[[Array], Array]) -> Self:
        """With each array changed along its places, as by choosing or averaging some of them."""
        course = Course(*map(change, self.course)) if self.course else None
        totals = Totals(*map(change, self.totals))
        return type(self)(self.years, totals, change(self.by_decade), course)


def field_balances(
    seasons: Sequence[LocalSeason],
    kcs: Sequence[Array],
    record: Record,
    settings: SoilSettings,
    *,
    with_days: bool,
) -> list[FieldBalance]:
    """The balance of some crops, given each one's adjusted Kc, (3, place)."""
    # Irrigations of a fixed date or depth have no mean, so they are those of the mean year itself.
    is_invented = not record.years and not (settings.turn_days or settings.depth)
    if is_invented:
        record = record.with_invented_years()
    # The crops stand side by side, as a day takes little longer for many fields than for few.
    fields = Fields.of(seasons, kcs, settings)
    starts, totals, by_decade, courses = [], [], [], []
    for start, year in _seasons_in_turn(fields, record):
        starts.append(start)
        totals.append(year.totals())
        by_decade.append(year.by_decade())
        if with_days:
            courses.append(year.course())
    lacking = fields.months_lacking(record)
    # A field with no whole season has the one that lacks least, filled from the other years.
    known = (lacking == 0) | (np.arange(len(lacking))[:, None] == lacking.argmin(axis=0))
    known &= record.is_known[..., fields.place].any(axis=0).all(axis=0)
    found = FieldBalance(
        record.years,
        Totals(*np.where(known, np.stack(totals, axis=1), np.nan)),
        np.where(known[:, None], by_decade, np.nan),
        Course(*np.stack(courses, axis=1)) if with_days else None,
    )
    if is_invented:
        found = _as_mean_year(found, fields, record, starts)
    places = record.et0.shape[-1]
    balances = []
    for first in range(0, len(fields.place), places):
        own = found.changed(itemgetter((..., slice(first, first + places))))
        if record.years and lacking[:, first : first + places].all():
            own = _undated(own)
        balances.append(own)
    return balances


def _undated(field: FieldBalance) -> FieldBalance:
    """Each place's only season, as a mean year's: it did not happen as it is worked out."""
    row = np.isfinite(field.totals.etc_mm).argmax(axis=0)

    def only(by_year: Array) -> Array:
        return np.moveaxis(by_year[row, ..., np.arange(len(row))], 0, -1)[None]

    return replace(field.changed(only), years=())


def _seasons_in_turn(fields: Fields, record: Record) -> Iterator[tuple[Depletion, "_Year"]]:
    """Each year starts with the water that the one before has left, unless the user says."""
    years = len(record.et0)
    if (percent := fields.settings.start_depletion) is not None:
        start = fields.depleted_by(percent / 100)
    else:
        # A soil as dry as the climate is, and then the last year as the one before the first.
        rain, et0 = (
            days.sum(axis=0)[fields.place] for days in (record.daily_rain, record.daily_et0)
        )
        guess = fields.depleted_by(np.clip(1 - rain / np.maximum(et0, 1), 0, 1))
        start = _Year(fields, record, years - 1, guess).end
    for number in range(years):
        year = _Year(fields, record, number, start)
        yield start, year
        if percent is None:
            start = year.end


class _Year:
    """The days of some fields from one planting to the next."""

    def __init__(
        self,
        fields: Fields,
        record: Record,
        number: int | Indices,
        start: Depletion,
        allowance: Values = np.inf,
    ) -> None:
        self._fields = fields
        self._start, self._wetted = start, start.wetted(fields.before_planting_mm)
        dates = (number * YEAR + fields.dates) % len(record.daily_et0)
        cells = dates * record.daily_et0.shape[1] + fields.place
        self._etc = fields.kc * record.daily_et0.take(cells)
        self._rain = record.daily_rain.take(cells)
        self._raw = fields.readily_available(self._etc)
        self._days = daily_balance(
            etc=self._etc,
            rain=self._rain,
            taw=fields.taw,
            raw=self._raw,
            grown_taw=fields.grown_taw,
            start=self._wetted,
            trigger=fields.trigger(self._raw),
            depth=fields.settings.depth,
            allowance=allowance,
        )

    @property
    def end(self) -> Depletion:
        """What the next planting finds."""
        return self._after(np.maximum(self._fields.days, YEAR))

    def _after(self, days: Indices) -> Depletion:
        last = days - 1, np.arange(len(days))
        return Depletion(self._days.root_zone[last], self._days.below[last], self._fields.taw[last])

    def totals(self) -> Totals:
        """Of the season. Drainage in the fallow after it washes the soil too."""
        fields, days = self._fields, self._days
        etc, eta, rain, irrigation, drainage = (
            (each * fields.in_season).sum(axis=0)
            for each in (self._etc, days.eta, self._rain, days.irrigation, days.drainage)
        )
        washed = np.maximum(days.drainage[:YEAR].sum(axis=0), drainage)
        leaching = np.maximum(irrigation * fields.leaching_fraction - washed, 0)
        leaching /= 1 - fields.leaching_fraction
        stored = self._start.total - self._after(fields.days).total
        irrigation += fields.before_planting_mm
        drainage += fields.before_planting_mm - (self._start.total - self._wetted.total)
        loss = 100 * yield_loss(ky=fields.ky, eta=eta, etc=etc)
        return Totals(
            etc, eta, rain, irrigation + leaching, drainage + leaching, stored, loss, leaching
        )

    def by_decade(self) -> Array:
        """The irrigations without leaching, (decade of the season, field)."""
        rows, irrigation = self._fields.rows, self._days.irrigation
        sums = np.zeros((self._fields.row_count, rows.shape[1]), np.float32)
        day, field = np.nonzero(irrigation)
        np.add.at(sums, (rows[day, field], field), irrigation[day, field])
        return sums

    def course(self) -> Course:
        """The days."""
        days, taw = self._days, self._fields.taw
        irrigation = days.irrigation.copy()
        irrigation[0] += self._fields.before_planting_mm
        return Course(irrigation, self._rain, days.root_zone, self._raw, taw)


def _as_mean_year(
    invented: FieldBalance, fields: Fields, record: Record, starts: Sequence[Depletion]
) -> FieldBalance:
    """The years' mean. Its days are those of the next thirstier year, cut to the mean's water."""
    totals = Totals(*(each.mean(axis=0, keepdims=True) for each in invented.totals))
    course = None
    if invented.course:
        given = np.nan_to_num(invented.by_decade.sum(axis=1))
        spare = given - given.mean(axis=0)
        year = np.where(spare > -1e-2, spare, np.inf).argmin(axis=0)
        start = Depletion(*np.array(starts)[year, :, np.arange(len(year))].T)
        days = _Year(fields, record, year, start, allowance=given.mean(axis=0)).course()
        course = Course(*(each[None] for each in days))
    return FieldBalance((), totals, invented.by_decade.mean(axis=0, keepdims=True), course)
