"""The stations as a source: their surface, its intervals, and what to say of it at some places."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.errors import Finding, InputError, some_of
from etmap.maps.area import RegionSample
from etmap.maps.source import Review, Source
from etmap.maps.stations.intervals import StationIntervals
from etmap.maps.stations.review import FAR_KM, OUT_OF_REACH_KM, StationReview, refuse_out_of_reach
from etmap.maps.stations.surface import StationSurface
from etmap.maps.stations.values import StationTable, unseen_shares
from etmap.maps.timeline import Timeline, TimeSpan
from etmap.messages import option
from etmap.quantities import Quantity
from etmap.settings.mapping import SourceSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.interpolate.base import Surface
from etmap.spatial.interpolate.choice import GUIDED
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.places import Observations, Places


class StationSource(Source):
    """Values come from the whole record, so that they are the same in any period that holds them.

    Distances, and the errors at stations that are left out, are those of the period's own stations.
    """

    def __init__(
        self,
        quantity: Quantity,
        table: StationTable,
        settings: SourceSettings,
        dem: Dem,
        background: Source | None = None,
    ) -> None:
        if settings.interpolator not in GUIDED:
            background = None
        if table.mapped.empty:
            raise InputError("No station has a value to map. `etmap check` shows what each lacks.")
        self.quantity, self.period, self.settings = quantity, table.period, settings
        self.timeline, self.background = (
            Timeline.of(table.mapped).within_limits(settings),
            background,
        )
        self.surface = StationSurface(quantity, table.mapped, settings, dem, background)
        if table.whole_record is None:
            whole = self.surface
        else:
            whole = StationSurface(quantity, table.whole_record, settings, dem, background)
        self._evaluate: Callable[[Places, TimeSpan], Array]
        if whole is not self.surface and settings.span and self.timeline.steps[0].start is None:
            self._evaluate = whole.mean_year(self.surface, settings.span)
            self._intervals = StationIntervals(self.surface)
        else:
            self._evaluate, self._intervals = whole.values, StationIntervals(whole)

        interpolator = whole.interpolator
        self.name, self.origin = interpolator.name, quantity.measured_at
        self.description, self.summary = (
            whole.description,
            interpolator.title,
        )
        self.uses_elevation = interpolator.uses_elevation or bool(background)
        if background:
            self.name = "idw-climate" if self.name == "idw" else self.name
            self.origin += f", guided by {background.origin}"
            self.summary += f" of each station's ratio to {background.origin}"

    def _values(self, places: Places, span: TimeSpan) -> Array:
        values = self._evaluate(places, span)
        if limit := self.settings.max_distance:
            known = self.surface.known.layers(self.timeline.columns(span))
            values[self.surface.distances_km(places, known) > limit] = np.nan
        return values

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        return self._intervals.half_widths(places, span)

    def annual_half_width(self, places: Places) -> Array:
        return self._intervals.annual_half_width(places)

    def unseen_share(self, places: Places) -> Array:
        if self._unseen_shares is None:
            return super().unseen_share(places)
        return np.asarray(self._unseen_shares.predict(places)[0])

    @cached_property
    def _unseen_shares(self) -> Surface | None:
        shares, network = unseen_shares(self.surface.table), self.surface.network
        if not shares.any():
            return None
        by_place = network.stations["station"].map(shares).groupby(network.stations["place"]).mean()
        known = Observations(network.observations.places, by_place.to_numpy(float)[:, None])
        return Idw().surface(known)

    def nearest_km(self, places: Places, span: TimeSpan) -> Array:
        def distances() -> Array:
            columns = np.searchsorted(self._seasons, [step.key for step in span.steps])
            return self.surface.distances_km(places, self.surface.by_season.layers(columns))

        return places.remembered((self, "nearest"), span, distances)

    @cached_property
    def _seasons(self) -> Array:
        return np.unique([step.key for step in self.timeline.steps])

    def reaches(self, places: Places, span: TimeSpan) -> Mask:
        return self.nearest_km(places, span) <= self._reach_km

    def stations_affecting(self, places: Places, slack_km: float = 0.0) -> "pd.Series[bool]":
        stations, affecting = (
            self.surface.network.stations,
            self.surface.affecting(places, slack_km),
        )
        return pd.Series(affecting[stations["place"]], stations["station"])

    @property
    def files(self) -> pd.DataFrame | None:
        return self.background.files if self.background else None

    def findings_at(self, places: Places, names: Sequence[str]) -> list[Finding]:
        if not self._is_worldwide:
            refuse_out_of_reach(float(self.surface.distances_km(places).min()), "the places")
        findings = self._findings_around(places, places, "the places", slack_km=0)
        km, reach = self.surface.distance_km(places), self._reach_km
        outcome = f", so they depend more on {self.background.origin}" if self.background else ""
        findings += _far_places(names, km, (km > FAR_KM) & (km <= reach), FAR_KM, outcome)
        return findings + _far_places(names, km, km > reach, reach, ", so they get no value")

    def review(self, sample: RegionSample) -> Review:
        stations = StationReview(self.surface, sample)
        if not self._is_worldwide:
            refuse_out_of_reach(stations.nearest_km, sample.name)
        findings = self._findings_around(
            sample.places, sample.land, "the region's land", slack_km=sample.slack_km
        )
        return Review(self, [*findings, *stations.findings()], stations)

    @property
    def _is_worldwide(self) -> bool:
        """Whether a place may be any distance from the stations, without that being a mistake."""
        return bool(self.background) and (self.settings.uses("wmo") or self.settings.uses("world"))

    @property
    def _reach_km(self) -> float:
        """A place far from all of the user's stations is nearly always one with a wrong sign."""
        return self.settings.max_distance or (np.inf if self._is_worldwide else OUT_OF_REACH_KM)

    def _findings_around(
        self, places: Places, land: Places, where: str, *, slack_km: float
    ) -> list[Finding]:
        network = self.surface.network.keeping(self.surface.affecting(places, slack_km))
        findings = [*network.findings(self.timeline), *self.surface.findings]
        if self.settings.dem and self.settings.interpolator == "idw":
            why = f"Plain IDW ignores {option('dem')}. Every other interpolator follows terrain."
            findings.append(Finding("dem-unused", why))
        if self.background:
            findings += self.background.findings_as_background(land, self.timeline.spans[0], where)
        return findings


def _far_places(
    names: Sequence[str], km: Array, chosen: Mask, limit: float, outcome: str
) -> list[Finding]:
    if not chosen.any():
        return []
    listed = some_of(f"{names[row]} ({km[row]:,.0f} km)" for row in np.flatnonzero(chosen).tolist())
    message = f"These places are over {limit:,g} km from any station{outcome}: {listed}."
    return [Finding("far-from-stations", message)]
