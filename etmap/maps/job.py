"""Everything about a map job that is settled before a cell is worked out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from etmap import __version__
from etmap.errors import Finding
from etmap.maps.area import Area, place_name
from etmap.maps.layers import Layer, LayerGroup
from etmap.maps.source import Review, Source
from etmap.maps.stations.review import StationReview
from etmap.maps.statistics import Spread
from etmap.maps.timeline import TimeSpan
from etmap.quantities import Quantity
from etmap.settings.mapping import Presentation
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Places

_TYPICAL_SIDE = 24


@dataclass(frozen=True, eq=False)
class MapJob:
    """An area, the layers that are drawn on it, and the sources behind them. See `plan_map`."""

    area: Area
    dem: Dem
    reviews: Mapping[Quantity, Review]  # of each source that is mapped, the main one first
    groups: tuple[LayerGroup, ...]
    findings: tuple[Finding, ...] = ()
    notes: Mapping[str, str] = field(default_factory=dict)  # further tags for the rasters
    presentation: Presentation = field(default_factory=Presentation.model_construct)
    # By series, for the colour scales of jobs that map parts of one region.
    shared_spreads: Mapping[str, Spread] = field(default_factory=dict)
    trend_years: tuple[TimeSpan, ...] = ()  # if variability is mapped
    yearly: Source | None = None  # the source of those years
    featured: tuple[str, ...] = ()  # the series that it is made for, if not the main quantity's

    @property
    def review(self) -> Review:
        """Of the main quantity's source."""
        return next(iter(self.reviews.values()))

    @property
    def source(self) -> Source:
        """Of the main quantity."""
        return self.review.source

    @property
    def stations(self) -> StationReview | None:
        """The stations of the main quantity, if it has any."""
        return self.review.stations

    @property
    def period(self) -> str:
        """Such as `1991-2020`, or nothing for normals of no stated period."""
        return self.source.period

    @cached_property
    def layers(self) -> list[Layer]:
        """What each raster is."""
        return [layer for group in self.groups for layer in group.layers]

    @cached_property
    def series(self) -> dict[str, list[Layer]]:
        """The layers by the name of their series, in order."""
        series: dict[str, list[Layer]] = {}
        for layer in self.layers:
            series.setdefault(layer.series, []).append(layer)
        return series

    @property
    def total_series(self) -> str:
        """The series of the main quantity's totals, which the job may lack: `et0_annual`."""
        return f"{self.source.quantity.name}_{self.source.timeline.total_name}"

    @property
    def typical_total(self) -> tuple[float, float]:
        """The main quantity's total at a typical place, and its 90 % half-width or else NaN."""
        return self.typical(self.source)

    def typical(self, source: Source) -> tuple[float, float]:
        """The same for any source. Of several years, the total is their mean."""
        return self._sample.remembered((source, "typical"), None, lambda: self._typical(source))

    @cached_property
    def _sample(self) -> Places:
        return self.area.sample(self.dem, _TYPICAL_SIDE)

    def _typical(self, source: Source) -> tuple[float, float]:
        places = self._sample
        span = max(source.timeline.spans, key=lambda span: span.whole)
        weights = span.weights(source.quantity)
        spans = [each for each in source.timeline.spans if each.whole] or [span]
        every = [x.weights(source.quantity) @ source.values(places, x) for x in spans]
        totals = np.abs(np.mean(every, axis=0))
        if not (known := np.isfinite(totals)).any():
            return np.nan, np.nan
        if source.has_annual_error:
            half_widths = source.annual_half_width(places)
        else:
            half_widths = weights @ source.half_widths(places, span)
        return float(np.median(totals[known])), float(np.median(half_widths[known]))

    @cached_property
    def title(self) -> str:
        """The heading of maps and reports: the user's own, or else the name of the place."""
        return self.presentation.title or place_name(self.area.region)

    @property
    def subject(self) -> str:
        """The place and time, for titles. Pictures of several years show their mean."""
        when = f"mean of {self.period}" if len(self.source.timeline.spans) > 1 else self.period
        return f"{self.title}, {when}" if when else self.title

    @property
    def tags(self) -> dict[str, str]:
        """Provenance for rasters. It has no path or time, so equal input gives equal bytes."""
        tags = {
            "SOURCE": f"etmap {__version__}",
            **self.notes,
            "INTERPOLATION": self.source.description,
            "PERIOD": self.period,
        }
        return {key: text for key, text in tags.items() if text}
