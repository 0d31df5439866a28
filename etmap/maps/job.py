"""Everything about a map job that is settled before a cell is worked out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from etmap import __version__
from etmap.errors import Finding, InputError, most_serious_first
from etmap.maps import derived
from etmap.maps.area import Area, RegionSample, place_name
from etmap.maps.grids.review import grid_bias, grids_in
from etmap.maps.inputs import Inputs
from etmap.maps.layers import Layer, LayerGroup, total_layer
from etmap.maps.source import Source
from etmap.maps.stations.review import StationReview
from etmap.maps.stations.source import StationSource
from etmap.maps.statistics import Spread
from etmap.maps.timeline import TimeSpan
from etmap.messages import counted, option
from etmap.settings.mapping import MapSettings, Presentation
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Places

_TYPICAL_SIDE = 24


@dataclass(frozen=True, eq=False)
class MapJob:
    """An area, the groups that are drawn on it, and the source of its main quantity."""

    area: Area
    dem: Dem
    source: Source
    groups: tuple[LayerGroup, ...]
    period: str = ""  # such as "1991-2020", or empty for normals of no stated period
    findings: tuple[Finding, ...] = ()
    stations: StationReview | None = None  # if the source has any
    notes: Mapping[str, str] = field(default_factory=dict)  # further tags for the rasters
    presentation: Presentation = field(default_factory=Presentation.model_construct)
    # By series, for the colour scales of jobs that map parts of one region.
    shared_spreads: Mapping[str, Spread] = field(default_factory=dict)
    rain: Source | None = None  # if it is mapped too
    gauges: StationReview | None = None  # the stations of that rain
    trend_years: tuple[TimeSpan, ...] = ()  # if variability is mapped
    grid_files: pd.DataFrame | None = None  # how each variable of any climate grids was read
    grid_bias: pd.DataFrame | None = None  # at the stations, if grids are their background

    @classmethod
    def plan(
        cls, settings: MapSettings, area: Area, inputs: Inputs, more: Sequence[LayerGroup] = ()
    ) -> "MapJob":
        """The groups that the settings ask for, with any `more` of the mean year."""
        et0, dem, sample = inputs.et0, inputs.dem, RegionSample(area)
        findings = [*et0.timeline.findings(), *area.findings(), *sample.check_dem(dem)]
        review = StationReview.of(et0, sample, inputs)
        rain, gauges = _rain_here(inputs, sample, findings)
        reviews = [each for each in (review, gauges) if each]
        findings = StationReview.concerning(reviews, [*inputs.findings, *findings], inputs)
        findings += review.findings if review else []
        findings += grids_in(area, inputs)
        bias = None
        if inputs.grids and review and isinstance(et0, StationSource):
            bias, found = grid_bias(et0, review)
            findings += found

        depths = settings.monthly_unit == "mm/month"
        groups = [LayerGroup.of(et0, span, depths=depths) for span in et0.timeline.spans]
        if rain:
            spans = [span for span in et0.timeline.spans if span in rain.timeline.spans]
            groups += [LayerGroup.of(rain, span, depths=True) for span in spans]
            years = (span for span in spans if span.whole and not span.daily)
            groups += [derived.balance_group(et0, rain, year) for year in years]
        if settings.annual_only:
            groups = [group.writing(lambda layer: layer.kind != "step") for group in groups]
        groups += _season_groups(settings, et0, rain)
        study, trend_years = _study_groups(settings, inputs, findings)
        groups += [*study, *more]
        if not settings.rasters_only:
            groups += [*([review.distance_group()] if review else []), *uncertainty_groups(et0)]
        if not any(group.layers and group.layers[0].quantity == et0.quantity for group in groups):
            raise InputError(f"{option('annual_only', True)} needs a year with all its months.")
        notes = {
            "REFERENCE_SURFACE": "grass (FAO-56)",
            **(review.tags if review else {}),
            "WARMING": f"{settings.warming:+g} °C" if settings.warming else "",
        }
        return cls(
            area=area,
            dem=dem,
            source=et0,
            groups=_by_year(groups),
            period=inputs.period,
            findings=most_serious_first(findings),
            stations=review,
            notes=notes,
            grid_files=inputs.background.files,
            grid_bias=bias,
            rain=rain,
            gauges=gauges,
            trend_years=tuple(trend_years),
            presentation=Presentation.of(settings),
        )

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
    def world_share(self) -> float:
        """The share of the region that rests on the world climate more than on any station."""
        if not (self.stations and isinstance(self.source, StationSource)):
            return float(self.source.name == "world")
        guided = self.source.background and self.source.background.name == "world"
        return self.stations.extrapolation.far_from_stations if guided else 0.0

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


def uncertainty_groups(source: Source) -> list[LayerGroup]:
    """The half-width of a typical year's 90 % interval, if the source can tell it."""
    if not source.has_annual_error:
        return []
    unit = total_layer(source.quantity, source.timeline.spans[0]).unit
    quantity = source.quantity.uncertainty(unit)
    return [LayerGroup.derived([quantity], lambda places: [source.annual_half_width(places)])]


def _rain_here(
    inputs: Inputs, sample: RegionSample, findings: list[Finding]
) -> tuple[Source | None, StationReview | None]:
    """Rain that cannot be mapped is left out, and does not cost the maps of ET0."""
    try:
        rain = inputs.rain
        gauges = StationReview.of(rain, sample, inputs) if rain else None
    except InputError as error:
        findings.append(Finding("no-rain-map", f"Rain is not mapped. {error}"))
        return None, None
    if rain and not set(rain.timeline.spans) & set(inputs.et0.timeline.spans):
        why = "Rain is not mapped, as its records lack some of the months or days that ET0 has."
        findings.append(Finding("no-rain-map", why))
        return None, None
    findings += [each.prefixed("Rain: ", "note") for each in (gauges.findings if gauges else ())]
    return rain, gauges


def _season_groups(settings: MapSettings, et0: Source, rain: Source | None) -> list[LayerGroup]:
    groups = []
    for name, season in settings.seasons.items():
        if et0.timeline.step == "day" or not (own := derived.season_groups(et0, name, season)):
            raise InputError(
                f"The season {name} needs all its months in a row, and the mapped records do not "
                "have them. Give more records or a longer period."
            )
        years = {group.year for group in own}
        wet = derived.season_groups(rain, name, season) if rain else []
        groups += [*own, *(group for group in wet if group.year in years)]
    return groups


def _study_groups(
    settings: MapSettings, inputs: Inputs, findings: list[Finding]
) -> tuple[list[LayerGroup], list[TimeSpan]]:
    """The groups that need all years at once, and the years of the trend."""
    groups, trend_years, period = [], [], settings.years
    if settings.variability:
        series = inputs.et0 if settings.each_year else inputs.series.et0
        trend_years = derived.whole_years(series, period, purpose=option("variability", True))
        groups.append(derived.variability_group(series, trend_years))
        if not (settings.each_year or settings.rasters_only):  # the zones need their years
            groups += [
                LayerGroup.of(series, year).writing(lambda layer: False) for year in trend_years
            ]
    if baseline := settings.baseline_years:
        series, purpose = inputs.series.et0, option("baseline")
        now, before = (
            derived.whole_years(series, x, purpose=purpose, fewest=1) for x in (period, baseline)
        )
        groups.append(derived.change_group(series, now, before))
        if len(before) < 0.8 * (baseline[1] - baseline[0] + 1):
            message = f"The records cover {counted(len(before), 'year')} of {settings.baseline}."
            findings.append(Finding("period", message))
        if settings.warming:
            message = (
                f"{option('warming')} warms the baseline too, so the change map does not show it. "
                "For its effect, compare a run with it and a run without it."
            )
            findings.append(Finding("warmed-baseline", message))
    return groups, trend_years


def _by_year(groups: Sequence[LayerGroup]) -> tuple[LayerGroup, ...]:
    """One group for each year, and one for all that is of no single year."""
    years: dict[int | None, list[LayerGroup]] = {}
    for group in groups:
        years.setdefault(group.year, []).append(group)
    return tuple(map(LayerGroup.joined, years.values()))
