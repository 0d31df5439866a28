"""What maps, places and crops draw on: places in, values out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.errors import Finding
from etmap.maps.area import Area, RegionSample
from etmap.maps.timeline import Timeline, TimeSpan
from etmap.quantities import Quantity
from etmap.spatial.places import Places

if TYPE_CHECKING:
    from etmap.maps.stations.review import StationReview

# Errors of neighbouring months partly cancel: a year's half-width over the sum of its months'.
# docs/accuracy.md has the share of annual totals that this covers.
ANNUAL_SHARE = 0.85


class Source(ABC):
    """One quantity at any place, for each step of a timeline.

    The stations, climate grids and the world climate are each a source. The last two can also be
    the background of stations, which then correct them. A source answers for itself: what it
    lacks, how far it is from any record, and how far it can be trusted.

    Attributes
    ----------
    quantity
        What it gives, in that quantity's unit.
    timeline
        The months or days that are asked of it.
    name
        The method, as tables and options name it: ``world``, ``idw-climate``.
    origin
        Where the values come from, as a sentence names it: ``the world climate``.
    description
        The method in full, for the report and the rasters' tags.
    summary
        The method in a few words, for the foot of a map.
    period
        The time that the values are of, or nothing for normals of no stated period.
    is_local
        Whether it rests on any record of the place, which the world climate does not.
    """

    quantity: Quantity
    timeline: Timeline
    name: str
    origin: str
    description: str
    summary: str
    period: str = ""
    is_local: bool = True
    uses_elevation: bool = True

    def values(self, places: Places, span: TimeSpan) -> Array:
        """The quantity at some places.

        Parameters
        ----------
        places
            With their elevations, if the source `uses_elevation`.
        span
            One of the timeline's. A background answers for any span, if only with its mean year.

        Returns
        -------
        Float32 values shaped (steps, places), with NaN where there is none. Other layers of these
        places share the array, so do not change it.
        """
        return places.remembered(self, span, lambda: self._values(places, span))

    @abstractmethod
    def _values(self, places: Places, span: TimeSpan) -> Array: ...

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        """Of each value's 90 % interval, or NaN if the source cannot tell."""
        return np.full((len(span.steps), len(places)), np.nan, np.float32)

    def annual_half_width(self, places: Places) -> Array:
        """Of a typical year's 90 % interval, at each place."""
        year = next(span for span in self.timeline.spans if span.whole)
        weights = ANNUAL_SHARE * year.weights(self.quantity)
        return np.asarray(weights @ self.half_widths(places, year))

    @property
    def has_annual_error(self) -> bool:
        """Whether `annual_half_width` can be mapped."""
        return self.timeline.has_whole_year

    def unseen_share(self, places: Places) -> Array:
        """At each place, how much of the years' variation it misses. See `estimate.variation`."""
        return np.zeros(len(places))

    def nearest_km(self, places: Places, span: TimeSpan) -> Array:
        """To the nearest station that has each step's season; NaN if the source has no stations."""
        return np.full((len(span.steps), len(places)), np.nan, np.float32)

    def reaches(self, places: Places, span: TimeSpan) -> Mask:
        """By step and place, whether a place of the user's is near enough to be given a value."""
        return np.ones((len(span.steps), len(places)), bool)

    def stations_affecting(self, places: Places, slack_km: float = 0.0) -> "pd.Series[bool]":
        """For each of its stations, by id, whether it counts at or near any of these places."""
        return pd.Series(dtype=bool)

    def on_own_cells(self, area: Area) -> Area:
        """The area with the cells that suit this source, where the user has not chosen others."""
        return area

    def findings_at(self, places: Places, names: Sequence[str]) -> list[Finding]:
        """What the user should know of its values at some places. It may refuse them."""
        return self.findings_as_background(places, self.timeline.spans[0], "the places")

    def findings_as_background(self, places: Places, span: TimeSpan, where: str) -> list[Finding]:
        """Those that hold even where stations correct it. `where` is what the places stand for."""
        return []

    def review(self, sample: RegionSample) -> "Review":
        """How well it serves a region. It may refuse one that cannot be meant."""
        return Review(self, self.findings_at(sample.places, ()))

    @property
    def files(self) -> pd.DataFrame | None:
        """How each variable of any climate grids behind it was read."""
        return None


@dataclass(frozen=True, eq=False)
class Review:
    """How well a source serves one region."""

    source: Source
    findings: Sequence[Finding] = ()
    stations: "StationReview | None" = None

    @property
    def world_share(self) -> float:
        """The share of the region that rests on the world climate more than on any record."""
        if self.stations:
            return self.stations.world_share
        return 0.0 if self.source.is_local else 1.0
