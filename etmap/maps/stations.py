"""ET0 and its error between the stations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from etmap.arrays import Array, mean_known
from etmap.maps.layers import Layer, Sheet
from etmap.maps.network import Network
from etmap.maps.timeline import Run, Timeline
from etmap.spatial.interpolate.base import Interpolator, Surface
from etmap.spatial.neighbours import nearest_km
from etmap.spatial.places import Observations, Places

DISTANCE = Layer("station_distance", "Distance to the nearest station", "km", "distance")
UNCERTAINTY = Layer("uncertainty_annual", "Annual ET0, 90 % half-width", "mm/year", "uncertainty")
_STEPS_PER_MM = 1024  # rounding to this makes the files a quarter of the size
_COARSE_STEPS = 16  # the same for distances in km and uncertainties in mm


@dataclass(frozen=True)
class Field:
    """ET0 anywhere: a network, the way to interpolate it, and how far from a station to stop."""

    network: Network
    timeline: Timeline
    interpolator: Interpolator
    max_distance: float | None

    def rates(self, run: Run, surface: Surface, places: Places) -> Array:
        """A run's steps in mm/day, a row for each; NaN too far from that step's stations."""
        values, known = surface.predict(places), self.network.observations.layers(run.columns)
        if self.max_distance:
            for stations, layers in known.patterns():
                far = nearest_km(places.xyz, known.places.xyz[stations]) > self.max_distance
                values[layers[:, None], np.flatnonzero(far)] = np.nan
        return values

    def surface(self, run: Run) -> Surface:
        """The interpolator fitted to one run."""
        return self.interpolator.fit(self.network.observations.layers(run.columns))

    @cached_property
    def misses(self) -> Array:
        """Each value as predicted with its station left out, less the value itself."""
        observations = self.network.observations
        return self.interpolator.fit(observations).leave_one_out() - observations.values

    def et0_sheet(self, run: Run) -> Sheet:
        """A run's steps and their total."""
        surface = self.surface(run)
        depths = np.array([[layer.depth_per_rate] for layer in run.steps], np.float32)
        days = (run.days / depths.ravel()).astype(np.float32)

        def evaluate(places: Places) -> Array:
            values = np.empty((len(run.layers), len(places)), np.float32)
            steps = values[: len(run.steps)]
            np.multiply(self.rates(run, surface, places), depths * _STEPS_PER_MM, out=steps)
            np.rint(steps, out=steps)
            steps /= _STEPS_PER_MM
            if run.total:
                values[-1] = days @ steps
            return values

        return Sheet(run.layers, evaluate, self.interpolator.uses_elevation, run.year)

    @property
    def error_layers(self) -> tuple[Layer, ...]:
        """Uncertainty is mapped for years, and needs a station with a whole one."""
        totals = self.timeline.totals(self.network.observations.values)
        yearly = self.timeline.step == "month" and np.isfinite(totals).any()
        return (DISTANCE, UNCERTAINTY) if yearly else (DISTANCE,)

    def error_sheet(self) -> Sheet:
        """Distance to the nearest station and, of several years, a typical one's uncertainty."""
        from etmap.estimate.model.intervals import ANNUAL_SHARE
        from etmap.spatial.interpolate.uncertainty import Uncertainty

        layers, observations = self.error_layers, self.network.observations

        def typical(values: Array) -> Array:
            return np.sqrt(mean_known(self.timeline.totals(values) ** 2, axis=1))[:, None]

        annual = Observations(observations.places, typical(observations.values))
        own_error = ANNUAL_SHARE * typical(self.network.own_error)
        doubt = Uncertainty(annual, misses=typical(self.misses), own_error=own_error)

        def evaluate(places: Places) -> Array:
            rows = [nearest_km(places.xyz, observations.places.xyz)]
            if UNCERTAINTY in layers:
                far = rows[0] > (self.max_distance or np.inf)
                rows.append(np.where(far, np.nan, doubt.predict(places)[0]))
            return np.asarray(np.rint(np.array(rows) * _COARSE_STEPS) / _COARSE_STEPS)

        return Sheet(layers, evaluate, uses_elevation=UNCERTAINTY in layers)
