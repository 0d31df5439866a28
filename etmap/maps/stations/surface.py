"""A quantity between the stations.

With a background, such as the world climate, it is each station's ratio to that background that
is interpolated. A series is its normals times its anomalies, so that no map jumps when a station
opens or closes. Plain IDW does neither.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask, mean_known
from etmap.errors import Finding, InputError, some_of
from etmap.maps.source import Source
from etmap.maps.timeline import Timeline, TimeSpan
from etmap.quantities import MEASURED, Quantity
from etmap.settings.mapping import SourceSettings
from etmap.settings.years import Period
from etmap.spatial.anomalies import Anomalies, Ratio
from etmap.spatial.elevation import Dem
from etmap.spatial.interpolate.base import Surface
from etmap.spatial.interpolate.choice import choose
from etmap.spatial.interpolate.fading import HALF_KM, Fading
from etmap.spatial.interpolate.idw import Idw, IdwSurface
from etmap.spatial.neighbours import km_to_nearest, within_reach
from etmap.spatial.places import Observations, Places, wrap_longitude
from etmap.weather.completeness import leap_day_factor

_SAME_PLACE_DECIMALS = 4  # of a degree: about 10 m


@dataclass(frozen=True)
class Network:
    """Places are ordered by position, so the order of the input changes nothing."""

    observations: Observations
    value_error: Array  # half-width of each value's 90 % interval; 0 where it was measured
    stations: pd.DataFrame  # station, name, lat, lon, elevation, and its row as `place`

    @classmethod
    def of(cls, table: pd.DataFrame, name: str, timeline: Timeline, dem: Dem) -> "Network":
        """Average the stations that share a place; `table` has no missing value of `name`."""
        codes, ids = pd.factorize(table["station"].astype(str), sort=True)
        first = np.unique(codes, return_index=True)[1]
        stations = table.iloc[first][["name", "lat", "lon", "elevation"]].reset_index(drop=True)
        stations = stations.astype({"name": str}).assign(station=ids)
        if (void := stations["elevation"].isna()).any():
            lon, lat = stations.loc[void, ["lon", "lat"]].to_numpy().T
            stations.loc[void, "elevation"] = dem.sample(lon=lon, lat=lat)
        located = stations.assign(lon=wrap_longitude(stations["lon"].to_numpy()))
        position = located[["lat", "lon"]].round(_SAME_PLACE_DECIMALS)
        stations["place"] = position.groupby(["lat", "lon"]).ngroup()
        centres = located.groupby(stations["place"])[["lon", "lat", "elevation"]].mean()
        steps = pd.MultiIndex.from_frame(timeline.times)
        column = steps.get_indexer(pd.MultiIndex.from_frame(table[list(timeline.times)]))
        cell = stations["place"].to_numpy()[codes] * len(steps) + column

        def arranged(values: pd.Series) -> Array:
            size = len(centres) * len(steps)
            counts = np.bincount(cell, minlength=size)
            sums = np.bincount(cell, values.to_numpy(float), minlength=size)
            means: Array = sums / np.where(counts, counts, np.nan)
            return means.reshape(len(centres), len(steps))

        places = Places.of(centres)
        low, high = table.reindex(columns=[f"{name}_low", f"{name}_high"]).to_numpy(float).T
        value_error = arranged(pd.Series((high - low) / 2).fillna(0))
        return cls(Observations(places, arranged(table[name])), value_error, stations)

    def keeping(self, places: Mask) -> "Network":
        """Only some of the places."""
        stations = self.stations[places[self.stations["place"]]]
        renumbered = stations.assign(place=(np.cumsum(places) - 1)[stations["place"]])
        return Network(self.observations[places], self.value_error[places], renumbered)

    def findings(self, timeline: Timeline) -> list[Finding]:
        """Stations that were averaged, and steps that rest on unusually few."""
        found = []
        shared = self.stations[self.stations["place"].duplicated(keep=False)]
        if len(shared):
            labels = shared["name"] + " (" + shared["station"] + ")"
            labels = labels.where(shared["name"] != shared["station"], shared["station"])
            groups = labels.groupby(shared["place"]).agg(" and ".join)
            message = f"Stations at one place were averaged: {some_of(groups)}."
            found.append(Finding("same-place", message))
        counts = np.isfinite(self.observations.values).sum(axis=0)
        if (thin := np.flatnonzero(counts < np.median(counts) / 2)).size:
            steps = timeline.steps
            names = some_of(f"{steps[i].label} ({counts[i]})" for i in thin)
            message = (
                f"Under half of the usual {np.median(counts):.0f} stations stand behind {names}."
            )
            found.append(Finding("few-stations", message))
        if len(self.observations) < 3:
            count = "one place" if len(self.observations) == 1 else "two places"
            message = f"Values are known at only {count}, too few to show how they vary."
            found.append(Finding("few-stations", message))
        return found


class StationSurface:
    """Fitted to a table that has a column of the quantity's name, by station and step.

    Attributes
    ----------
    known
        What is interpolated, by place and step: the values, or their ratios to the background.
    scales
        Of the same shape: what a change of 1 in those is, in the quantity's unit.
    """

    def __init__(
        self,
        quantity: Quantity,
        table: pd.DataFrame,
        settings: SourceSettings,
        dem: Dem,
        background: Source | None,
    ) -> None:
        self.quantity, self.settings, self.background = quantity, settings, background
        self.table, self.timeline = table, Timeline.of(table)
        self.network = Network.of(table, quantity.name, self.timeline, dem)
        self.ratio = Ratio(None) if quantity.signed else Ratio()
        self.known, self.scales = self._relative_to_background()

        self._anomalies = self._split_off_anomalies()
        self._normals = self.known
        if self._anomalies:
            self._normals = Observations(self.known.places, self._anomalies.normals)
        self._idw = Idw(settings.power, settings.neighbors)
        self.interpolator, self.findings = choose(
            settings.interpolator, self._idw, self._normals, guided=bool(background)
        )
        self._last_fitted: tuple[TimeSpan, Surface] | None = None

    @property
    def description(self) -> str:
        """The method in full."""
        text = self.interpolator.describe()
        if self.background:
            text += (
                f" of each station's ratio to {self.background.origin}; the ratio fades "
                f"halfway to 1 at {HALF_KM:.0f} km from the nearest station"
            )
        if self._anomalies:
            text += "; each step is this normal map times the IDW of its anomalies"
        return text

    def values(self, places: Places, span: TimeSpan) -> Array:
        """By step and place."""
        if self._anomalies is None and len(self.timeline.spans) == 1:
            return self._on_background(self._normal_surface.predict(places), places, span)
        return self._from_steps(self._step_surface(span), places, span)

    def mean_year(
        self, period: "StationSurface", years: Period
    ) -> Callable[[Places, TimeSpan], Array]:
        """`values` for the mean of some of this series' years, given its stations' normals in them.

        It is made as a single year is, so a period of one year has that year's values.
        """
        assert self._anomalies
        times, series = self.timeline.times, self._anomalies
        year, month = times["year"].to_numpy(float), times["month"].to_numpy(int)
        ratios, lengthening = np.ones_like(series.normals), np.ones((len(self._months), 1), "f4")
        for held, step in enumerate(period.timeline.steps):
            number = np.searchsorted(self._months, step.month - 1)
            columns = (month == step.month) & years.holds(year, month)
            if self.quantity in MEASURED and self.quantity.summed:
                lengthening[number] = leap_day_factor(step.month, year[columns]).mean()
            # A station with some of the years is averaged over those alone, as in its table.
            reported = np.isfinite(self.known.values[:, columns])
            normals = period.known.values[:, held] / lengthening[number]
            ratios[:, number] = np.where(
                reported.any(axis=1) & ~reported.all(axis=1),
                self.ratio.of(normals, series.normals[:, number]),
                series.ratios[:, columns].mean(axis=1),
            )
        # A period of less than a year has only some of the months.
        months = np.searchsorted(self._months, period.timeline.spans[0].months)
        anomalies = IdwSurface(self._idw, Observations(self.known.places, ratios[:, months]))

        def values(places: Places, span: TimeSpan) -> Array:
            return self._from_steps(anomalies, places, span) * lengthening[months]

        return values

    def estimated_share(self, places: Places, span: TimeSpan) -> Array:
        """By step and place, the weight of the stations whose values are estimates."""
        columns = self.timeline.columns(span)
        errors = self.network.value_error[:, columns]
        flags = np.where(np.isnan(errors), np.nan, errors > 0)
        if np.nanmin(flags) == np.nanmax(flags):
            return np.broadcast_to(np.nanmax(flags), (len(columns), len(places)))
        return IdwSurface(self._idw, Observations(self.known.places, flags)).predict(places)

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
        each = (km_to_nearest(places, xyz[stations]) for stations, _ in self.by_season.patterns())
        return reduce(np.maximum, each)

    def affecting(self, places: Places, slack_km: float = 0.0) -> Mask:
        """The network's places that are among the nearest of any point close to these places."""

        def search() -> Mask:
            known, count = self.by_season, self.settings.neighbors
            chosen = np.zeros(len(known), bool)
            for stations, _ in known.patterns():
                xyz = known.places.xyz[stations]
                chosen[stations[within_reach(places.xyz, xyz, count, slack_km=slack_km)]] = True
            return chosen

        return places.remembered((self, "affecting"), slack_km, search)

    @cached_property
    def by_season(self) -> Observations:
        """The stations' means over the years, with a column for each calendar month or day."""
        return Observations(self.known.places, self.over_years(self.known.values))

    @cached_property
    def misses(self) -> Array:
        """Each value as predicted with its station left out, less the value itself."""
        predicted = self._normal_surface.leave_one_out()
        if self._anomalies:
            ratios = self._anomalies.from_others.copy()
            predicted = self.ratio.applied(ratios, predicted[:, self._month_of_step])
        return np.asarray((predicted - self.known.values) * self.scales)

    def over_years(self, values: Array) -> Array:
        """From a column for each step to one for each calendar month or day."""
        if self.timeline.step == "day":
            return values
        keys = np.array([step.key for step in self.timeline.steps])
        return np.column_stack([mean_known(values[:, keys == key], 1) for key in np.unique(keys)])

    def _relative_to_background(self) -> tuple[Observations, Array]:
        observed = self.network.observations
        if not self.background:
            return observed, np.ones_like(observed.values)
        spans = self.timeline.spans
        expected = np.hstack([self.background.values(observed.places, span).T for span in spans])
        ratios = self.ratio.of(observed.values, expected)
        if not np.isfinite(ratios).any():
            raise InputError(
                f"No station has a place and a month in common with {self.background.origin}."
            )
        return Observations(observed.places, ratios), self.ratio.scale(expected)

    def _split_off_anomalies(self) -> Anomalies | None:
        steps = self.timeline.steps
        months = [step.month - 1 for step in steps]
        self._months, self._month_of_step = np.unique(months, return_inverse=True)
        if steps[0].start is None or len(steps) == 1 or not self.settings.fills_gaps:
            return None
        known = self.known
        return Anomalies.of(known.places.xyz, known.values, self._month_of_step, self.ratio)

    @cached_property
    def _normal_surface(self) -> Surface:
        interpolator = Fading(self.interpolator) if self.background else self.interpolator
        return interpolator.surface(self._normals)

    def _step_surface(self, span: TimeSpan) -> Surface:
        """Of the anomalies if there are any. A series without them is one of plain IDW."""
        fitted = self._last_fitted
        if fitted is None or fitted[0] != span:
            values = self._anomalies.ratios if self._anomalies else self.known.values
            known = Observations(self.known.places, values[:, self.timeline.columns(span)])
            surface = IdwSurface(self._idw, known, keep_weights=len(self.timeline.spans) > 1)
            fitted = self._last_fitted = span, surface
        return fitted[1]

    def _from_steps(self, steps: Surface, places: Places, span: TimeSpan) -> Array:
        values = steps.predict(places)
        if self._anomalies:
            normals = places.remembered(self, None, lambda: self._normal_surface.predict(places))
            values = self.ratio.applied(values, normals[np.searchsorted(self._months, span.months)])
        return self._on_background(values, places, span)

    def _on_background(self, values: Array, places: Places, span: TimeSpan) -> Array:
        if self.background is None:
            return values
        return self.ratio.applied(values, self.background.values(places, span))
