"""What a map draws from: places in, values out."""

from abc import ABC, abstractmethod

import numpy as np

from etmap.arrays import Array
from etmap.maps.timeline import Timeline, TimeSpan
from etmap.quantities import Quantity
from etmap.spatial.places import Places

# Errors of neighbouring months partly cancel: a year's half-width over the sum of its months'.
ANNUAL_SHARE = 0.85


class Source(ABC):
    """A quantity at any place, for each step of a timeline. It is NaN where it has no value."""

    quantity: Quantity
    timeline: Timeline
    name: str  # the method, as tables and options name it
    meaning: str = "the climate grids"  # what messages call it, as the background of stations
    description: str  # the method in words, for the report and the rasters' tags
    uses_elevation: bool = True

    def values(self, places: Places, span: TimeSpan) -> Array:
        """A float32 row for each step. Other layers of these places share it: do not change it.

        The background of stations must answer for any span, if only with its mean year.
        """
        return places.remembered(self, span, lambda: self._values(places, span))

    @abstractmethod
    def _values(self, places: Places, span: TimeSpan) -> Array: ...

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        """Of each value's 90 % interval, or NaN if the source cannot tell."""
        return np.full((len(span.steps), len(places)), np.nan, np.float32)

    def annual_half_width(self, places: Places) -> Array:
        """Of a typical year's 90 % interval."""
        year = next(span for span in self.timeline.spans if span.whole)
        weights = ANNUAL_SHARE * year.weights(self.quantity)
        return np.asarray(weights @ self.half_widths(places, year))

    @property
    def has_annual_error(self) -> bool:
        """Whether `annual_half_width` can be mapped."""
        return self.timeline.has_whole_year
