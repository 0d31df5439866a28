"""What screening finds: which values are not true, and why."""

from dataclasses import dataclass

import numpy as np

from etmap.arrays import Array, Indices, Mask, Values
from etmap.weather.dates import Dates
from etmap.weather.survey import RunFinder, TimeAxis

REASONS = {
    "impossible-value": "it is impossible there at that season",
    "contradiction": "another variable of the same time contradicts it",
    "failing-sensor": "it is impossible on several days of the same month",
    "station-column": "so much of the same year is impossible that the rest is in doubt",
    "false-zero": "its zeros stand for missing values",
    "stuck-value": "it keeps one value for too long, as a stuck sensor does",
    "spike": "a day is too far from the rest of its month",
    "odd-column": "it contradicts the other variables of the same place",
    "odd-year": "a year contradicts the other years",
    "odd-month": "a month contradicts the other months",
    "spoilt-et0": "an input that it was worked out from is set aside",
}


@dataclass(frozen=True, eq=False)
class Faults:
    """Stretches of time, each at one place, in which values from `low` to `high` are false."""

    code: str  # one of `REASONS`
    place: Indices
    first: Dates
    last: Dates
    low: Values = -np.inf
    high: Values = np.inf

    @classmethod
    def of_months(cls, code: str, wrong: Mask, axis: TimeAxis) -> "Faults":
        """From the months that are false throughout, shaped (years, 12, places)."""
        places = np.flatnonzero(wrong.any(axis=(0, 1)))
        if not places.size:
            return cls(code, places, places, places)
        wrong = wrong[..., places].reshape(-1, len(places))[axis.whole_years[1]]
        finder = RunFinder(1, len(places))
        finder.add(wrong, np.broadcast_to(np.nan, wrong.shape))
        runs = finder.finish()
        last_day = axis.months[runs.stop - 1] + 31
        return cls(code, places[runs.place], axis.months[runs.first], last_day)

    def moved(self, places: Indices) -> "Faults":
        """The same with each place given a new number. Those that get -1 are left out."""
        kept = places[self.place] >= 0
        low, high = (np.broadcast_to(end, len(kept))[kept] for end in (self.low, self.high))
        place = places[self.place[kept]]
        return Faults(self.code, place, self.first[kept], self.last[kept], low, high)

    def among(self, values: Array, dates: Dates) -> tuple[Indices, Indices]:
        """The rows and columns of the false ones among some values by sorted date and place."""
        start = np.searchsorted(dates, self.first)
        lengths = np.searchsorted(dates, self.last, side="right") - start
        fault = np.arange(len(lengths)).repeat(lengths)
        rows = np.arange(len(fault)) + (start + lengths - np.cumsum(lengths))[fault]
        columns = self.place[fault]
        low, high = (np.broadcast_to(end, len(lengths))[fault] for end in (self.low, self.high))
        found = values[rows, columns]
        is_false = (found >= low) & (found <= high)
        return rows[is_false], columns[is_false]
