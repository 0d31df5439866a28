"""The world's mean year at any place and height, from splines that ship with etmap."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from etmap.arrays import Array, Values, floats
from etmap.climate.world.splines import FIELDS, VERSION, Splines, read_splines
from etmap.physics import air, radiation
from etmap.physics.calendar import mid_month_day

__all__ = ["VERSION", "WorldClimate", "sheltered", "world_climate"]

BUNDLED_PATH = Path(__file__).parents[2] / "data" / "world_climate.zip"
# Slopes on height are carried to summits that no station has seen, so they need bounds.
_BOUNDS = {
    "range": (1.5, 25.0),
    "humidity": (0.08, 0.97),
    "wind": (0.6, 3.0),
    "radiation": (0.15, 0.8),
    "rain": (0.0, np.inf),
}
_CALM, _SHARE_KEPT = 1.5, 0.35  # farmland keeps this share of the year's wind above 1.5 m/s


@dataclass(frozen=True, eq=False)
class WorldClimate:
    """Monthly means for about 1991-2020, each shaped (12, places)."""

    lat: Array
    fields: dict[str, Array]  # on the scales on which they were fitted

    @classmethod
    def of(cls, values: Array, *, lat: Array) -> "WorldClimate":
        """From the splines' values by place, field and month."""
        fields = {
            name: np.clip(values[:, number].T, *_BOUNDS.get(name, (-np.inf, np.inf)))
            for number, name in enumerate(FIELDS)
        }
        return cls(lat, fields)

    def at(self, places: Any) -> "WorldClimate":
        """At some of its places."""
        return WorldClimate(
            self.lat[places], {name: x[:, places] for name, x in self.fields.items()}
        )

    @cached_property
    def tmax(self) -> Array:
        """In °C."""
        return self.fields["tmean"] + self.fields["range"] / 2

    @cached_property
    def tmin(self) -> Array:
        """In °C."""
        return self.fields["tmean"] - self.fields["range"] / 2

    @cached_property
    def ea(self) -> Array:
        """Vapour pressure in kPa."""
        saturated = air.mean_saturation_pressure(tmax=self.tmax, tmin=self.tmin)
        return self.fields["humidity"] * saturated

    @cached_property
    def u2(self) -> Array:
        """Wind at 2 m in m/s, at an open site such as an airport."""
        return self.fields["wind"] ** 2

    @cached_property
    def ra(self) -> Array:
        """Radiation at the top of the atmosphere in MJ/m²/day."""
        days = mid_month_day(np.arange(1, 13))[:, None]
        return radiation.extraterrestrial_radiation(lat=self.lat, day=days)

    @cached_property
    def rs(self) -> Array:
        """Solar radiation in MJ/m²/day."""
        return np.clip(self.fields["radiation"] * (self.ra + 1) - 0.5, 0, 0.8 * self.ra)

    @cached_property
    def rain(self) -> Array:
        """In mm/day."""
        return self.fields["rain"] ** 2


@cache
def bundled_splines() -> Splines:
    """The coefficients that ship with etmap."""
    return read_splines(BUNDLED_PATH)


def sheltered(u2: Array, *, shelter: Values = 0.0) -> Array:
    """Wind over farmland, from the twelve months' at an open site and the field `shelter`."""
    mean = u2.mean(axis=0)
    share = np.minimum(_SHARE_KEPT + (1 - _SHARE_KEPT) * _CALM / mean, 1)
    return np.asarray(np.minimum(np.maximum(np.sqrt(share * u2) + shelter, 0.6) ** 2, u2))


def world_climate(
    *, lon: Values, lat: Values, elevation: Values, dtype: DTypeLike = float
) -> WorldClimate:
    """The climate at some places. An elevation (m) of NaN is the ground's, by the bundled DEM."""
    together = np.broadcast_arrays(floats(lon), floats(lat), floats(elevation))
    lon, lat, elevation = (part.ravel() for part in together)
    placed = np.isfinite(lon + lat)
    unknown = placed & np.isnan(elevation)
    if unknown.any():
        from etmap.spatial.elevation import open_dem

        elevation = elevation.copy()
        elevation[unknown] = open_dem(None).sample(lon=lon[unknown], lat=lat[unknown])
    values = bundled_splines().at(
        lon=np.where(placed, lon, 0),
        lat=np.where(placed, lat, 0),
        elevation=np.where(placed, elevation, np.nan),
    )
    return WorldClimate.of(values.astype(dtype, copy=False), lat=lat)
