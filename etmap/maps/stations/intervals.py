"""The 90 % interval of a value between the stations."""

from functools import cached_property

import numpy as np

from etmap.arrays import Array, Indices
from etmap.maps.source import ANNUAL_SHARE
from etmap.maps.stations.surface import StationSurface
from etmap.maps.timeline import MEAN_YEAR, TimeSpan
from etmap.spatial.interpolate.fading import trust
from etmap.spatial.interpolate.uncertainty import Uncertainty
from etmap.spatial.neighbours import km_to_nearest
from etmap.spatial.places import Observations, Places

_NEARLY_ALL = 0.7  # of the stations, for those with a whole year to speak for every month


class StationIntervals:
    """From the errors at stations that are left out, of their values, and of the background."""

    def __init__(self, surface: StationSurface) -> None:
        self._surface = surface

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        """By step and place."""
        surface, background = self._surface, self._surface.background
        columns = surface.timeline.columns(span)
        known, scales = surface.known.layers(columns), surface.scales[:, columns]
        half_widths = Uncertainty(
            known,
            misses=surface.misses[:, columns] / scales,
            value_error=surface.network.value_error[:, columns] / scales,
            bounded=bool(background),
        ).predict(places)
        if not background:
            return half_widths
        half_widths *= surface.ratio.scale(background.values(places, span))
        alone = background.half_widths(places, MEAN_YEAR)[span.months]
        return _blended(half_widths, alone, surface.distances_km(places, known))

    def annual_half_width(self, places: Places) -> Array:
        """Months that rest on different stations are judged apart, and then added up."""
        surface, background = self._surface, self._surface.background
        total, weights = np.zeros(len(places), np.float32), MEAN_YEAR.weights(surface.quantity)
        for months, stations, error in self._seasons:
            half_width, km = error.predict(places)[0], km_to_nearest(places, stations.xyz)
            if background:
                scales = surface.ratio.scale(background.values(places, MEAN_YEAR))
                half_width *= weights[months] @ scales[months]
                alone = weights[months] @ background.half_widths(places, MEAN_YEAR)[months]
                half_width = _blended(half_width, ANNUAL_SHARE * alone, km)
            else:
                half_width *= weights[months].sum()
            total += np.where(km > (surface.settings.max_distance or np.inf), np.nan, half_width)
        return total

    @cached_property
    def _seasons(self) -> list[tuple[Indices, Places, Uncertainty]]:
        """Months that share their stations, those stations, and the error of the months' mean."""
        surface, by_season = self._surface, self._surface.by_season
        has_month = np.isfinite(by_season.values)
        has_year = has_month.all(axis=1)
        groups = [(np.flatnonzero(has_year), np.arange(12))]
        if has_year.sum() < _NEARLY_ALL * has_month.sum(axis=0).max():
            groups = list(by_season.patterns())
        scales = surface.over_years(surface.scales) * MEAN_YEAR.days
        # Of several years, a month's miss is that of a typical one.
        typical = np.sqrt(surface.over_years(surface.misses**2))
        misses = np.copysign(typical, surface.over_years(surface.misses)) * MEAN_YEAR.days
        value_errors = (
            ANNUAL_SHARE * surface.over_years(surface.network.value_error) * MEAN_YEAR.days
        )

        def relative(totals: Array, stations: Indices, months: Indices) -> Array:
            cells = np.ix_(stations, months)
            return np.asarray((totals[cells].sum(axis=1) / scales[cells].sum(axis=1))[:, None])

        seasons = []
        for stations, months in groups:
            places = by_season.places[stations]
            error = Uncertainty(
                Observations(places, relative(by_season.values * scales, stations, months)),
                misses=relative(misses, stations, months),
                value_error=relative(value_errors, stations, months),
                bounded=bool(surface.background),
            )
            seasons.append((months, places, error))
        return seasons


def _blended(near: Array, alone: Array, km: Array) -> Array:
    """A half-width that passes from the stations' to the background's own, as the ratio fades."""
    share = trust(km)
    return np.asarray(
        np.sqrt(share * near**2 + (1 - share) * np.where(np.isnan(alone), near, alone) ** 2)
    )
