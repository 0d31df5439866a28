"""A quantity and its error between the stations."""

from functools import cached_property

import numpy as np
import pandas as pd

from etmap.arrays import Array, mean_known
from etmap.errors import Finding, InputError
from etmap.maps.source import ANNUAL_SHARE, Source
from etmap.maps.stations.network import Network
from etmap.maps.timeline import Span, Timeline
from etmap.messages import option
from etmap.quantities import Quantity
from etmap.settings.mapping import InterpolationSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.interpolate.base import Surface
from etmap.spatial.interpolate.choice import choose
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.interpolate.uncertainty import Uncertainty
from etmap.spatial.neighbours import nearest_km
from etmap.spatial.places import Observations, Places


class StationSource(Source):
    """Interpolates a table that has a column of the quantity's name, by station and step."""

    def __init__(
        self, quantity: Quantity, table: pd.DataFrame, settings: InterpolationSettings, dem: Dem
    ) -> None:
        self.quantity, self.settings = quantity, settings
        self.table = table[table[quantity.name].notna()]
        if self.table.empty:
            raise InputError("No station has a value to map. `etmap check` shows what each lacks.")
        self.timeline = Timeline.of(self.table)
        self.network = Network.of(self.table, quantity.name, self.timeline, dem)
        idw = Idw(settings.power, settings.neighbors)
        self.interpolator, self.findings = choose(
            settings.interpolator, idw, self.network.observations
        )
        if settings.dem and settings.interpolator == "idw":
            why = (
                f"Plain IDW ignores {option('dem')}. Every other interpolator follows the terrain."
            )
            self.findings.append(Finding("dem-unused", why))
        self.name, self.description = self.interpolator.name, self.interpolator.describe()
        self.uses_elevation = self.interpolator.uses_elevation
        self._fitted: tuple[Span, Surface] | None = None

    def _values(self, places: Places, span: Span) -> Array:
        known, fitted = self._known(span), self._fitted
        if not fitted or fitted[0] != span:
            self._fitted = fitted = span, self.interpolator.surface(known)
        return self._within_reach(fitted[1].predict(places), places, known)

    def half_widths(self, places: Places, span: Span) -> Array:
        columns = self.timeline.columns(span)
        misses, own_error = self.misses[:, columns], self.network.own_error[:, columns]
        return Uncertainty(self._known(span), misses=misses, own_error=own_error).predict(places)

    def annual_half_width(self, places: Places) -> Array:
        half_width = self._annual_error.predict(places)[0]
        if limit := self.settings.max_distance:
            half_width[self.distance_km(places) > limit] = np.nan
        return np.asarray(half_width)

    @property
    def has_annual_error(self) -> bool:
        """It needs a station with a whole year."""
        totals = self.timeline.totals(self.network.observations.values, self.quantity)
        return self.timeline.step == "month" and bool(np.isfinite(totals).any())

    def distance_km(self, places: Places) -> Array:
        """To the nearest station."""
        return nearest_km(places.xyz, self.network.observations.places.xyz)

    @cached_property
    def misses(self) -> Array:
        """Each value as predicted with its station left out, less the value itself."""
        known = self.network.observations
        return self.interpolator.surface(known).leave_one_out() - known.values

    @cached_property
    def _annual_error(self) -> Uncertainty:
        def typical(values: Array) -> Array:
            totals = self.timeline.totals(values, self.quantity)
            return np.sqrt(mean_known(totals**2, axis=1))[:, None]

        known = self.network.observations
        return Uncertainty(
            Observations(known.places, typical(known.values)),
            misses=typical(self.misses),
            own_error=ANNUAL_SHARE * typical(self.network.own_error),
        )

    def _known(self, span: Span) -> Observations:
        return self.network.observations.layers(self.timeline.columns(span))

    def _within_reach(self, values: Array, places: Places, known: Observations) -> Array:
        """Blank what is too far from the stations that have that step."""
        if limit := self.settings.max_distance:
            for stations, layers in known.patterns():
                far = nearest_km(places.xyz, known.places.xyz[stations]) > limit
                values[layers[:, None], np.flatnonzero(far)] = np.nan
        return values
