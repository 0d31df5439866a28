"""Faults that show from one value to the next: stuck sensors, zeros for gaps, and spikes."""

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.weather.expected import Surroundings
from etmap.weather.faults import Faults
from etmap.weather.measures import Fields
from etmap.weather.survey import (
    DAYS_BEHIND,
    SHORTEST_STUCK_RUN,
    SHORTEST_ZERO_RUN,
    Extreme,
    Runs,
    Survey,
    standing_out,
)

# A run's surprise is -ln of its chance. This one is about one in 10,000.
UNLIKELY = 9.0
_LONGEST_NATURAL_RUN = 20
_COARSE = 0.2  # the chance of a repeat in a record that is rounded to few values
_STUCK_MARGIN_DAYS = 10  # in which gaps may have broken a run into pieces too short to be seen
_SPIKE_RANGES = 1.55  # a month's usual range is 4 standard deviations, so this is over 6
_RAIN_PER_SURPRISE = 90  # mm of usual rain that fail to fall
_ORDINARY_DRY_SPELL = 30 / _RAIN_PER_SURPRISE  # the surprise of going without 30 mm
_SHARED_FRONT = 8.0  # °C more, at most, for a day whose other temperature went the same way
_FEWEST_TO_SHOW_TURNS = 10  # changes; fewer can all go one way by chance
_RARE_CALMS = 0.02  # of the days; so few are kept, as they hardly change a mean


def stuck(survey: Survey) -> Faults:
    """Runs of one value that are far too long for how often the place repeats a value."""
    runs, axis = survey.repeated.finish(), survey.axis
    place, repeats = runs.place, runs.stop - runs.first
    if not place.size or survey.measure.moves is None:
        return Faults("stuck-value", place, place, place)
    in_runs = np.bincount(place, repeats)[place]
    other_values = survey.counts.sum(axis=(0, 1))[place] - in_runs
    short_repeats, long_runs = survey.repeats[place] - in_runs, np.bincount(place)[place]
    # Weather turns at most of its changes. Assumed values, a mean year that is repeated and months
    # spread over their days turn only with the seasons.
    changes = other_values - short_repeats
    is_weather = survey.turns[place] >= changes / 4
    if axis.step == "daily":
        is_weather |= (changes < _FEWEST_TO_SHOW_TURNS) & (long_runs == 1)
        is_weather &= changes > 2 * long_runs
    else:
        is_weather &= (changes > 2 * long_runs + 2) & (axis.step != "normal")
    chance = np.clip((short_repeats + long_runs) / (other_values + 2), 0.01, 0.6)
    chance = np.maximum(chance, _chance_of_same_value(runs, is_coarse=chance > _COARSE))
    surprise = -np.log(chance) * repeats - np.log(other_values)
    low, high = survey.measure.moves
    is_free = (runs.value >= low) & (runs.value <= high)
    if axis.step == "daily":
        is_free &= repeats >= survey.measure.steady_days
    is_free |= repeats * DAYS_BEHIND[axis.step] >= survey.measure.resting_days
    runs = runs.where((surprise > UNLIKELY) & is_free & (is_weather | (runs.value == 0)))
    margin = _STUCK_MARGIN_DAYS if axis.step == "daily" else 0
    first = axis.dates.take(runs.first - 1 - margin, mode="clip")
    last = axis.dates.take(runs.stop - 1 + margin, mode="clip")
    highest = np.where(runs.value == 0, survey.noise, runs.value)
    return Faults("stuck-value", runs.place, first, last, runs.value, highest)


def _chance_of_same_value(runs: Runs, *, is_coarse: Mask) -> Array:
    """The chance that a run goes on, by the place's other runs of its value, if it has several.

    In coarse records the commonest value repeats much more readily than the rest.
    """
    kind = np.unique(runs.place + 1j * runs.value.astype(float), return_inverse=True)[1]
    lengths = runs.stop - runs.first + 1
    is_natural = is_coarse | (lengths <= _LONGEST_NATURAL_RUN)
    count = np.bincount(kind, is_natural)
    further = np.bincount(kind, is_natural * (lengths - SHORTEST_STUCK_RUN))
    return np.where(count >= 3, (further + 1) / (further + count + 2), 0)[kind]


def spikes(survey: Survey) -> Faults:
    """Days far outside their month, for the place's own changeability."""
    found = Extreme(*(np.concatenate(part) for part in zip(*survey.extremes, strict=True)))
    months = np.count_nonzero(survey.counts >= 10, axis=(0, 1))[found.place]
    is_high = found.value > found.mean
    down, up = survey.measure.spike
    usual = _SPIKE_RANGES * survey.range_total[found.place] / months
    front = np.where(found.value == 0, 0, np.minimum(found.shared, _SHARED_FRONT))
    limit = np.maximum(usual, np.where(is_high, up, down)) + front
    low = np.where(is_high, np.minimum(found.mean + limit, found.value), -np.inf)
    high = np.where(is_high, np.inf, np.maximum(found.mean - limit, found.value))
    wild = standing_out(found.value, found.mean) > limit
    month = survey.axis.months[found.month[wild]]
    return Faults("spike", found.place[wild], month, month + 31, low[wild], high[wild])


def false_zeros(survey: Survey, surroundings: Surroundings) -> Faults:
    """Zeros that the rest of the record, or the season, rules out."""
    dates, places = survey.axis.dates, np.flatnonzero(survey.zeros)
    if survey.name == "u2":
        places = places[_are_false_calms(survey)[places]]
        first, last = (np.full(len(places), dates[end]) for end in (0, -1))
        return Faults("false-zero", places, first, last, 0, survey.noise)
    none = Faults("false-zero", places[:0], places[:0], places[:0])
    if survey.name not in SHORTEST_ZERO_RUN or not places.size:
        return none
    runs = survey.zero_runs.finish()
    runs = runs.where(survey.zeros[runs.place] > 0)
    places, column = np.unique(runs.place, return_inverse=True)
    if not places.size:
        return none
    means = survey.means[..., places]
    days = survey.counts[..., places] * np.float32(DAYS_BEHIND[survey.axis.step])
    daily = _daily_surprise(survey.name, means, surroundings.at(places))
    is_false = _over_runs(survey, runs, column, daily * days) > UNLIKELY
    if survey.name == "rain" and survey.axis.step != "normal":
        # A drought can empty a wet season, but only a desert has a whole year without rain.
        lasts_a_year = _over_runs(survey, runs, column, days) >= 355
        monthly = _surprise_of_dry_months(means)
        is_false |= lasts_a_year & (_over_runs(survey, runs, column, monthly) > UNLIKELY)
    if survey.name == "rain":
        runs = _without_dry_ends(survey, runs, column, daily * days)
    runs = runs.where(is_false & (runs.first < runs.stop))
    return Faults("false-zero", runs.place, dates[runs.first], dates[runs.stop - 1], 0, 0)


def _without_dry_ends(survey: Survey, runs: Runs, column: Indices, surprise: Array) -> Runs:
    """Leave an ordinary dry spell to the month in which the gauge last, or next, caught rain.

    A gauge seldom fails on the day after a storm, and a month's rain is lost with any of its days.
    """
    starts = survey.axis.starts
    first = starts[np.searchsorted(starts, runs.first)]
    stop = starts[np.searchsorted(starts, runs.stop, side="right") - 1]
    before = _over_runs(survey, runs._replace(stop=first), column, surprise)
    after = _over_runs(survey, runs._replace(first=stop), column, surprise)
    return runs._replace(
        first=np.where(before < _ORDINARY_DRY_SPELL, first, runs.first),
        stop=np.where(after < _ORDINARY_DRY_SPELL, stop, runs.stop),
    )


def _are_false_calms(survey: Survey) -> Mask:
    """A place with calm days has nearly calm ones too, and no month is calm throughout."""
    if survey.axis.step != "daily":
        return survey.zeros > 0
    days = survey.counts.sum(axis=(0, 1))
    many = survey.zeros >= np.maximum(SHORTEST_STUCK_RUN, _RARE_CALMS * days)
    # In a coarsely rounded record, the nearest thing to a calm is its lightest wind.
    nearly_calm = np.maximum(survey.nearly_calm, survey.at_lightest)
    return np.asarray(many & (survey.zeros > 3 * nearly_calm))


def _daily_surprise(name: str, means: Array, climate: Fields) -> Array:
    """The surprise of one more day of zero, by calendar month and place."""
    usual = climate[name]
    if name == "et0":
        return np.asarray(2 * np.maximum(usual - 0.6, 0) ** 2)
    if name == "sunshine":
        # In a valley, a low sun may not clear the hills for months.
        cloudy_share = 1 - usual / np.maximum(climate["daylight"], 7)
        return np.where(climate["daylight"] > 7, -0.7 * np.log(cloudy_share), 0)
    # A gauge in a rain shadow shows in its wet months how much less than the climate it gets.
    caught = np.nansum(means, axis=(0, 1))
    beside = np.sum(usual * (means > 0), axis=(0, 1))
    share = np.divide(caught, beside, out=np.ones_like(caught), where=caught < beside)
    return np.asarray(share * usual / _RAIN_PER_SURPRISE)


def _surprise_of_dry_months(means: Array) -> Array:
    """By how often each calendar month is dry in the place's years that have some rain."""
    has_rain = (means > 0).any(axis=1, keepdims=True)
    dry, wet = ((means == 0) & has_rain).sum(axis=0), (means > 0).sum(axis=0)
    return np.where(means == 0, np.log((dry + wet + 1) / (dry + 1), dtype=np.float32), 0)


def _over_runs(survey: Survey, runs: Runs, column: Indices, monthly: Array) -> Array:
    """Each run's total of something by (year, month, column). Part of a month has its share."""
    amounts = survey.by_month(np.nan_to_num(monthly))
    before = np.cumsum(amounts, axis=0) - amounts
    starts = survey.axis.starts

    def until(row: Indices) -> Array:
        month = np.searchsorted(starts[:-1], row, side="right") - 1
        share = (row - starts[month]) / np.diff(starts)[month]
        return np.asarray(before[month, column] + share * amounts[month, column])

    return until(runs.stop) - until(runs.first)
