"""Everything about a map job that is settled before a cell is worked out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from etmap import __version__
from etmap.errors import Finding, most_serious_first
from etmap.maps.area import Area
from etmap.maps.inputs import Inputs
from etmap.maps.layers import Layer, Sheet, total_layer
from etmap.maps.place_name import place_name
from etmap.maps.source import Source
from etmap.maps.stations.review import StationReview
from etmap.maps.stations.source import StationSource
from etmap.maps.statistics import Spread
from etmap.settings.mapping import MapSettings
from etmap.settings.presentation import Presentation
from etmap.spatial.elevation import Dem

_TYPICAL_SIDE = 24


@dataclass(frozen=True, eq=False)
class MapJob:
    """An area, the sheets that are drawn on it, and the source of its main quantity."""

    area: Area
    dem: Dem
    source: Source
    sheets: tuple[Sheet, ...]
    period: str = ""  # such as "1991-2020", or empty for normals of no stated period
    findings: tuple[Finding, ...] = ()
    stations: StationReview | None = None  # if the source has any
    notes: Mapping[str, str] = field(default_factory=dict)  # further tags for the rasters
    presentation: Presentation = field(default_factory=Presentation.model_construct)
    # By series, for the colour scales of jobs that map parts of one region.
    shared_spreads: Mapping[str, Spread] = field(default_factory=dict)

    @classmethod
    def plan(
        cls, settings: MapSettings, area: Area, inputs: Inputs, more: Sequence[Sheet] = ()
    ) -> "MapJob":
        """The sheets that the settings ask for, with any `more` of the mean year."""
        source, review = inputs.et0, None
        findings = [*inputs.findings, *source.timeline.findings(), *area.findings()]
        if isinstance(source, StationSource):
            review = StationReview(source, area, inputs.dem)
            findings += review.findings
        depths = settings.monthly_unit == "mm/month"
        sheets = [Sheet.of(source, span, depths=depths) for span in source.timeline.spans]
        sheets += more
        if not settings.rasters_only:
            sheets += [*([review.distance_sheet()] if review else []), *uncertainty_sheets(source)]
        notes = {"REFERENCE_SURFACE": "grass (FAO-56)", **(review.tags if review else {})}
        found = most_serious_first(findings)
        job = cls(area, inputs.dem, source, _by_year(sheets), inputs.period, found, review, notes)
        return replace(job, presentation=Presentation.of(settings))

    @property
    def layers(self) -> list[Layer]:
        """What each raster is."""
        return [layer for sheet in self.sheets for layer in sheet.layers]

    @property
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

    @cached_property
    def typical_total(self) -> tuple[float, float]:
        """The main quantity's total at a typical place, and its 90 % half-width or else NaN."""
        source, places = self.source, self.area.sample(self.dem, _TYPICAL_SIDE)
        span = max(source.timeline.spans, key=lambda span: span.whole)
        weights = span.weights(source.quantity)
        totals = np.abs(weights @ source.values(places, span))
        if not (known := np.isfinite(totals)).any():
            return 0.0, np.nan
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


def uncertainty_sheets(source: Source) -> list[Sheet]:
    """The half-width of a typical year's 90 % interval, if the source can tell it."""
    if not source.has_annual_error:
        return []
    unit = total_layer(source.quantity, source.timeline.spans[0]).unit
    quantity = source.quantity.uncertainty(unit)
    return [Sheet.derived([quantity], lambda places: [source.annual_half_width(places)])]


def _by_year(sheets: Sequence[Sheet]) -> tuple[Sheet, ...]:
    """One sheet for each year, and one for all that is of no single year."""
    years: dict[int | None, list[Sheet]] = {}
    for sheet in sheets:
        years.setdefault(sheet.year, []).append(sheet)
    return tuple(map(Sheet.joined, years.values()))
