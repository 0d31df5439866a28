"""A quantity between the stations.

With a background, such as the world climate, it is each station's ratio to that background that
is interpolated. A series is its normals times its anomalies, so that no map jumps when a station
opens or closes. Plain IDW does neither.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices, mean_known
from etmap.errors import Finding, InputError
from etmap.maps.source import ANNUAL_SHARE, Source
from etmap.maps.stations.network import Network
from etmap.maps.timeline import MEAN_YEAR, Timeline, TimeSpan
from etmap.messages import option
from etmap.quantities import Quantity
from etmap.settings.mapping import SourceSettings
from etmap.spatial.anomalies import Anomalies, Ratio
from etmap.spatial.elevation import Dem
from etmap.spatial.interpolate.base import Surface
from etmap.spatial.interpolate.choice import GUIDED, choose
from etmap.spatial.interpolate.fading import HALF_KM, Fading, trust
from etmap.spatial.interpolate.idw import Idw, IdwSurface
from etmap.spatial.interpolate.uncertainty import Uncertainty
from etmap.spatial.neighbours import km_to_nearest
from etmap.spatial.places import Observations, Places

_NEARLY_ALL = 0.7  # of the stations, for those with a whole year to speak for every month


class StationSource(Source):
    """Interpolates a table that has a column of the quantity's name, by station and step."""

    def __init__(
        self,
        quantity: Quantity,
        table: pd.DataFrame,
        settings: SourceSettings,
        dem: Dem,
        background: Source | None = None,
    ) -> None:
        self.quantity, self.settings = quantity, settings
        self.table = table[table[quantity.name].notna()]
        if self.table.empty:
            raise InputError("No station has a value to map. `etmap check` shows what each lacks.")
        self.background = background if settings.interpolator in GUIDED else None
        # Whether a place may be any distance from the stations, without that being a mistake.
        self.worldwide = bool(self.background) and (settings.uses("wmo") or settings.uses("world"))
        self.timeline = Timeline.of(self.table)
        self.network = Network.of(self.table, quantity.name, self.timeline, dem)
        self._ratio = Ratio(None) if quantity.signed else Ratio()
        self._idw = Idw(settings.power, settings.neighbors)
        self._fitted: tuple[TimeSpan, Surface] | None = None

        known = self.network.observations
        self._scales: Array = np.ones_like(known.values)
        if self.background:
            spans = self.timeline.spans
            guide = np.hstack([self.background.values(known.places, x).T for x in spans])
            self._scales = self._ratio.scale(guide)
            known = Observations(known.places, self._ratio.of(known.values, guide))
            if not np.isfinite(known.values).any():
                raise InputError(
                    f"No station has a place and a month in common with {self.background.meaning}."
                )
        self._known, self._anomalies = known, None
        steps = self.timeline.steps
        if steps[0].start and len(steps) > 1 and settings.interpolator != "idw":
            # Days have one level, as the background carries their season.
            months = [0 if self.timeline.step == "day" else step.month for step in steps]
            self._groups = np.unique(months, return_inverse=True)[1]
            self._anomalies = Anomalies.of(
                known.places.xyz, known.values, self._groups, self._ratio
            )
            known = Observations(known.places, self._anomalies.normals)
        self._normals = known

        chosen, self.findings = choose(
            settings.interpolator, self._idw, known, guided=bool(self.background)
        )
        self.interpolator = Fading(chosen) if self.background else chosen
        self.uses_elevation = chosen.uses_elevation or bool(self.background)
        self.name = "idw-climate" if self.background and chosen.name == "idw" else chosen.name
        self.description = chosen.describe()
        if self.background:
            self.description += (
                f" of each station's ratio to {self.background.meaning}; the ratio fades "
                f"halfway to 1 at {HALF_KM:.0f} km from the nearest station"
            )
        if self._anomalies:
            self.description += "; each step is this normal map times the IDW of its anomalies"
        if settings.dem and settings.interpolator == "idw":
            why = f"Plain IDW ignores {option('dem')}. Every other interpolator follows terrain."
            self.findings.append(Finding("dem-unused", why))

    def _values(self, places: Places, span: TimeSpan) -> Array:
        columns, fitted = self.timeline.columns(span), self._fitted
        if not fitted or fitted[0] != span:
            self._fitted = fitted = span, self._surface_of(columns)
        values = fitted[1].predict(places)
        if self._anomalies:
            normals = places.remembered(self._anomalies, None, lambda: self._mean.predict(places))
            values = self._ratio.applied(values, normals[self._groups[columns]])
        if self.background:
            values = self._ratio.applied(values, self.background.values(places, span))
        if limit := self.settings.max_distance:
            values[self.distances_km(places, self._known.layers(columns)) > limit] = np.nan
        return values

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        columns = self.timeline.columns(span)
        known, scales = self._known.layers(columns), self._scales[:, columns]
        misses, own_error = (x[:, columns] / scales for x in (self.misses, self.network.own_error))
        error = Uncertainty(
            known, misses=misses, own_error=own_error, bounded=bool(self.background)
        )
        half_widths = error.predict(places)
        if not self.background:
            return half_widths
        half_widths *= self._ratio.scale(self.background.values(places, span))
        alone = self.background.half_widths(places, MEAN_YEAR)[span.months]
        return _blended(half_widths, alone, self.distances_km(places, known))

    def annual_half_width(self, places: Places) -> Array:
        """Months that rest on different stations are judged apart, and then added up."""
        total, weights = np.zeros(len(places), np.float32), MEAN_YEAR.weights(self.quantity)
        for months, stations, error in self._seasons:
            half_width, km = error.predict(places)[0], km_to_nearest(places, stations.xyz)
            if self.background:
                guide = self._ratio.scale(self.background.values(places, MEAN_YEAR))
                half_width *= weights[months] @ guide[months]
                alone = weights[months] @ self.background.half_widths(places, MEAN_YEAR)[months]
                half_width = _blended(half_width, ANNUAL_SHARE * alone, km)
            else:
                half_width *= weights[months].sum()
            total += np.where(km > (self.settings.max_distance or np.inf), np.nan, half_width)
        return total

    def distances_km(self, places: Places, known: Observations | None = None) -> Array:
        """To the nearest station that has each layer of `known`, or each calendar month or day."""
        known = self.by_season if known is None else known
        km = np.full((known.values.shape[1], len(places)), np.inf, np.float32)
        for stations, layers in known.patterns():
            km[layers] = km_to_nearest(places, known.places.xyz[stations])
        return km

    def distance_km(self, places: Places) -> Array:
        """To the nearest station, in the month or on the day when that is farthest."""
        xyz = self.by_season.places.xyz
        each = [km_to_nearest(places, xyz[stations]) for stations, _ in self.by_season.patterns()]
        return np.asarray(np.max(each, axis=0))

    @cached_property
    def by_season(self) -> Observations:
        """The stations' means over the years, with a column for each calendar month or day."""
        return Observations(self._known.places, self._over_years(self._known.values))

    @cached_property
    def misses(self) -> Array:
        """Each value as predicted with its station left out, less the value itself."""
        predicted = self._mean.leave_one_out()
        if self._anomalies:
            ratios = self._anomalies.from_others.copy()
            predicted = self._ratio.applied(ratios, predicted[:, self._groups])
        return np.asarray((predicted - self._known.values) * self._scales)

    @cached_property
    def _mean(self) -> Surface:
        return self.interpolator.surface(self._normals)

    def _surface_of(self, columns: slice) -> Surface:
        """Of the anomalies if there are any. A series without them is one of plain IDW."""
        years = len(self.timeline.spans)
        if years == 1 and not self._anomalies:
            return self._mean
        values = self._anomalies.ratios if self._anomalies else self._known.values
        known = Observations(self._known.places, values[:, columns])
        return IdwSurface(self._idw, known, keep_weights=years > 1)

    def _over_years(self, values: Array) -> Array:
        keys = np.array([step.key for step in self.timeline.steps])
        return np.column_stack([mean_known(values[:, keys == key], 1) for key in np.unique(keys)])

    @cached_property
    def _seasons(self) -> list[tuple[Indices, Places, Uncertainty]]:
        """Months that share their stations, those stations, and the error of the months' mean."""
        has = np.isfinite(self.by_season.values)
        whole = has.all(axis=1)
        groups = [(np.flatnonzero(whole), np.arange(12))]
        if whole.sum() < _NEARLY_ALL * has.sum(axis=0).max():
            groups = list(self.by_season.patterns())
        scales = self._over_years(self._scales) * MEAN_YEAR.days
        # Of several years, a month's miss is that of a typical one.
        typical = np.sqrt(self._over_years(self.misses**2))
        misses = np.copysign(typical, self._over_years(self.misses)) * MEAN_YEAR.days
        own_error = ANNUAL_SHARE * self._over_years(self.network.own_error) * MEAN_YEAR.days
        seasons = []
        for stations, months in groups:
            cells, places = np.ix_(stations, months), self._known.places[stations]
            level, miss, own = (
                (x[cells].sum(axis=1) / scales[cells].sum(axis=1))[:, None]
                for x in (self.by_season.values * scales, misses, own_error)
            )
            known, bounded = Observations(places, level), bool(self.background)
            seasons.append(
                (months, places, Uncertainty(known, misses=miss, own_error=own, bounded=bounded))
            )
        return seasons


def _blended(near: Array, alone: Array, km: Array) -> Array:
    """A half-width that passes from the stations' to the background's own, as the ratio fades."""
    share = trust(km)
    return np.asarray(
        np.sqrt(share * near**2 + (1 - share) * np.where(np.isnan(alone), near, alone) ** 2)
    )
