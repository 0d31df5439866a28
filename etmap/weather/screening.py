"""The one screening of stations and grid cells: values that are possible, but not true.

A value is set aside only on the evidence of its own place's whole record. So the result does not
depend on the other places, on the period that is asked for, or on the form of the data.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.weather import levels, runs
from etmap.weather.dates import Dates
from etmap.weather.expected import Surroundings, monthly_sun
from etmap.weather.faults import Faults
from etmap.weather.levels import MONTHS, YEARS, Levels
from etmap.weather.measures import MEASURES, NEVER, TEMPERATURES, Element, Fields
from etmap.weather.survey import DAYS_BEHIND, Survey, TimeAxis

# Gives some dates' possible values by date and place, and where impossible ones were blanked.
PossibleValues = Callable[[Dates], tuple[Fields, Mapping[str, Mask]]]

VALUES_AT_ONCE = 1_000_000  # of one variable
MONTHS_AT_ONCE = 4_000_000  # times places; callers split their places to stay within this
_SUSPECT_MONTHS_AT_ONCE = 500_000  # times places; the rules need many scratch arrays
_FEWEST_IMPOSSIBLE, _MOST_IMPOSSIBLE_SHARE = 3, 0.2
_PARTNERS = {"tmax": "tmin", "tmin": "tmax"}


def screen(
    read: PossibleValues, names: Collection[str], axis: TimeAxis, *, lon: Array, lat: Array
) -> dict[str, list[Faults]]:
    """Find the false values in the whole record of some places, reading it once.

    Parameters
    ----------
    read
        Gives float32 values in etmap's units. It is asked for a few whole months at a time.
    names
        The variables that it gives.
    axis
        The record's days or months.
    lon, lat
        Of each place, in degrees. NaN where they are unknown or in doubt.

    Returns
    -------
    Each variable's faults. A value that several rules find counts under the first.
    """
    surveys = {name: Survey(name, axis, len(lat)) for name in MEASURES if name in names}
    at_once = max(VALUES_AT_ONCE // (len(lat) * int(np.diff(axis.starts).max())), 1)
    for start in range(0, len(axis.months), at_once):
        months = slice(start, min(start + at_once, len(axis.months)))
        values, impossible = read(axis.dates[axis.starts[start] : axis.starts[months.stop]])
        for name, survey in surveys.items():
            partner = values.get(_PARTNERS[name]) if name in _PARTNERS else None
            survey.add(months, values[name], impossible.get(name), partner)
    screening = _Screening(surveys, axis, Surroundings(lon=lon, lat=lat))
    for survey in surveys.values():
        screening.judge_values(survey)
    for survey in surveys.values():
        screening.judge_means(survey)
    return screening.faults


def casts_doubt(name: str, values: Array, impossible: Mask) -> Mask:
    """The impossible values that speak against their neighbours in time.

    A zero only marks a gap, except from a sensor that fails by the month.
    """
    if MEASURES[name].spoils == "month":
        return impossible
    return np.asarray(impossible & (values != 0))


class _Screening:
    """The rules in their order. A month with a fault is no witness against other months."""

    def __init__(
        self, surveys: dict[str, Survey], axis: TimeAxis, surroundings: Surroundings
    ) -> None:
        self.surveys, self.axis, self.surroundings = surveys, axis, surroundings
        self.faults: dict[str, list[Faults]] = {name: [] for name in surveys}

    def judge_values(self, survey: Survey) -> None:
        if survey.impossible.any():
            self._add_months(survey, *_spoilt(survey))
        self._add(survey, runs.false_zeros(survey, self.surroundings))
        if survey.measure.moves:
            stuck = runs.stuck(survey)
            if survey.name in TEMPERATURES and stuck.place.size:
                # A trial may hold both temperatures fixed, and one of them at 0 °C.
                places = np.arange(len(self.surroundings.lat))
                stuck = stuck.moved(np.where(self._has_fixed_temperatures, -1, places))
            self._add(survey, stuck)
        if survey.extremes:
            self._add(survey, runs.spikes(survey))

    def judge_means(self, survey: Survey) -> None:
        element = survey.measure.element
        if element is None or element.month == NEVER:
            return
        witnesses = self._witnesses(survey)
        values = _as_element(survey, witnesses)
        others = [_as_element(other, witnesses) for other in self._others_of(element, survey)]
        is_suspect = levels.suspects(element, values, witnesses)
        for other in others:
            is_suspect |= levels.disagree(element, values, other).any(axis=(YEARS, MONTHS))
        places = np.flatnonzero(is_suspect & ~np.isnan(self.surroundings.lon))
        wrong: dict[str, Mask] = defaultdict(lambda: np.zeros(values.shape, bool))
        at_once = max(_SUSPECT_MONTHS_AT_ONCE // len(self.axis.months), 1)
        for start in range(0, len(places), at_once):
            some = places[start : start + at_once]
            suspected = self._levels(survey, element, values, some)
            for other in others:
                wrong["odd-column"][..., some] |= suspected.outvoted_by(other[..., some])
            wrong["odd-column"][..., some] |= suspected.against_temperatures()
            wrong["odd-year"][..., some] = suspected.against_other_years()
            wrong["odd-month"][..., some] = suspected.against_other_months()
        for code, months in wrong.items():
            self._add_months(survey, code, months)

    def _levels(self, survey: Survey, element: Element, values: Array, places: Indices) -> Levels:
        is_assumed = _is_assumed(survey.means[..., places])
        return Levels(
            element,
            values=np.where(is_assumed, np.nan, values[..., places]),
            days=survey.counts[..., places] * np.float32(DAYS_BEHIND[self.axis.step]),
            witnesses={name: field[..., places] for name, field in self._witnesses(survey).items()},
            climate=self.surroundings.at(places),
        )

    def _others_of(self, element: Element, survey: Survey) -> Iterator[Survey]:
        """The other measures of a day's mean. An extreme of humidity is too rough to vote."""
        voters = [name for name in self.surveys if name not in ("rh_max", "rh_min")]
        for name in voters:
            if survey.name in voters and name != survey.name and MEASURES[name].element is element:
                yield self.surveys[name]

    def _witnesses(self, survey: Survey) -> Fields:
        unknown = np.broadcast_to(np.float32(np.nan), survey.means.shape)
        witnesses: dict[str, Array] = dict.fromkeys(TEMPERATURES, unknown)
        witnesses |= {
            name: self.surveys[name].means for name in TEMPERATURES if name in self.surveys
        }
        if survey.name in TEMPERATURES:  # which are judged without the sun
            return witnesses
        return witnesses | self._sun

    @cached_property
    def _sun(self) -> dict[str, Array]:
        return monthly_sun(self.surroundings.lat)

    @cached_property
    def _has_fixed_temperatures(self) -> Mask:
        fixed = np.ones(len(self.surroundings.lat), bool)
        for name in self.surveys.keys() & TEMPERATURES:
            survey = self.surveys[name]
            means = survey.by_month(survey.means)
            fixed &= (survey.turns == 0) & (np.fmax.reduce(means) - np.fmin.reduce(means) < 1e-4)
        return fixed

    def _add_months(self, survey: Survey, code: str, wrong: Mask) -> None:
        self._add(survey, Faults.of_months(code, wrong & (survey.counts > 0), self.axis))

    def _add(self, survey: Survey, faults: Faults) -> None:
        if not faults.place.size:
            return
        self.faults[survey.name].append(faults)
        means = survey.by_month(survey.means)
        months = Faults(faults.code, faults.place, faults.first // 100 * 100, faults.last)
        means[months.among(means, self.axis.months)] = np.nan


def _spoilt(survey: Survey) -> tuple[str, Mask]:
    """The months or years with many impossible values, whose other values are wrong too."""
    if survey.measure.spoils == "month":
        return "failing-sensor", survey.impossible >= _FEWEST_IMPOSSIBLE
    wrong = survey.impossible.sum(axis=MONTHS, keepdims=True)
    total = wrong + survey.counts.sum(axis=MONTHS, keepdims=True)
    many = (wrong >= _FEWEST_IMPOSSIBLE) & (wrong > _MOST_IMPOSSIBLE_SHARE * total)
    return "station-column", many


def _as_element(survey: Survey, witnesses: Fields) -> Array:
    convert = survey.measure.as_element
    return survey.means if convert is None else convert(survey.means, witnesses)


def _is_assumed(means: Array) -> Mask:
    """The places with no seasons in any year. Their figures are the user's, and not measured."""
    highest, lowest = np.fmax.reduce(means, axis=MONTHS), np.fmin.reduce(means, axis=MONTHS)
    has_seasons = highest - lowest > 1e-5 * np.abs(highest)
    has_months = np.sum(~np.isnan(means), axis=MONTHS) > 1
    return np.asarray(has_months.any(axis=YEARS) & ~has_seasons.any(axis=YEARS))
