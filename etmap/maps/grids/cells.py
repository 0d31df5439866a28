"""The mean weather on a climate grid's own cells, and the same carried to any place and height."""

from functools import partial

import numpy as np

from etmap.arrays import Array
from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.lattice import Block
from etmap.methods import INPUTS
from etmap.estimate.weather import Weather
from etmap.maps.grids.means import TWELVE_NORMALS, GridRecords, Steps
from etmap.maps.grids.tiles import Fields, Tiles
from etmap.physics import air, radiation
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Places
from etmap.weather import dates
from etmap.weather.dates import Dates

LAPSE_RATE = 0.0065  # °C/m, that of the standard atmosphere


class GridCells:
    """Fields at sea level can be interpolated across mountains; their `ea` is a share of es."""

    def __init__(self, grids: ClimateGrids, records: GridRecords, dem: Dem, tiles: Tiles) -> None:
        self.grids, self.records, self.dem, self.tiles = grids, records, dem, tiles

    def read(self, block: Block, days: Dates) -> Fields:
        """Some records' weather by date, row and column."""
        fields = self.grids.weather(days, block, self._heights(block))
        if self.grids.step != "daily":
            tmean = (fields["tmax"] + fields["tmin"]) / 2
            fields["soil_heat"] = self._soil_heat(block, days, tmean)
        return fields

    def mean_year(self, block: Block) -> Fields:
        """At sea level."""
        means = self.records.means(TWELVE_NORMALS, block, partial(self.read, block))
        return self.at_sea_level(means, block)

    def at_sea_level(self, means: Fields, block: Block) -> Fields:
        """A block's weather with the effect of height taken out, and the `height` itself."""
        if not means:
            return means
        heights = self._heights(block)
        level = means | {name: means[name] + LAPSE_RATE * heights for name in ("tmax", "tmin")}
        if "ea" in means:
            level["ea"] = means["ea"] / _saturated(means)
        return level | {"height": heights[None]}

    def carried(self, fields: Fields, steps: Steps, places: Places) -> Weather:
        """The weather at some places, from that at sea level below them."""
        cooling = (LAPSE_RATE * places.elevation).astype(np.float32)
        unknown = np.broadcast_to(np.float32(np.nan), (len(steps.dates), len(places)))
        own = fields | {name: fields.get(name, unknown) - cooling for name in ("tmax", "tmin")}
        if "ea" in own:
            own["ea"] = own["ea"] * _saturated(own)
        return self.weather(own, np.array(steps.dates), places)

    def weather(self, fields: Fields, days: Dates, places: Places) -> Weather:
        """Fields by date and place, with all else that the equations need."""
        shape = fields["tmax"].shape
        unknown, zero = (np.broadcast_to(np.float32(value), shape) for value in (np.nan, 0))
        lats, rows = np.unique(places.lat.round(3), return_inverse=True)  # a row shares its sun
        day = dates.solar_day(days, self.grids.calendar)[:, None]
        ra = radiation.extraterrestrial_radiation(lat=lats, day=day).astype(np.float32)
        return Weather(
            **{name: fields.get(name, unknown) for name in ("tmax", "tmin", *INPUTS)},
            ra=ra.take(rows, axis=1),
            elevation=places.elevation.astype(np.float32),
            soil_heat=fields.get("soil_heat", zero),
        )

    def places(self, block: Block) -> Places:
        """A block's cells, row by row."""
        lon, lat = self.grids.lattice.centres(block)
        return Places.at(lon=lon, lat=lat, elevation=self._heights(block))

    def _heights(self, block: Block) -> Array:
        def heights(block: Block) -> Fields:
            return {"height": self.grids.heights(block, self.dem)}

        return self.tiles.kept(block, "heights", heights)["height"]

    def _soil_heat(self, block: Block, months: Dates, tmean: Array) -> Array:
        sides = [dates.months_on(months, shift) for shift in (-1, 1)]
        known = dict(zip(months, tmean, strict=True))
        if (beyond := np.intersect1d(np.setdiff1d(sides, months), self.records.dates)).size:
            tmax, tmin = self.grids.temperatures(beyond, block)
            known |= zip(beyond, (tmax + tmin) / 2, strict=True)
        absent = np.full(block.shape, np.nan, np.float32)
        previous, following = (np.stack([known.get(m, absent) for m in side]) for side in sides)
        return radiation.monthly_soil_heat(previous=previous, current=tmean, following=following)


def _saturated(fields: Fields) -> Array:
    return air.mean_saturation_pressure(tmax=fields["tmax"], tmin=fields["tmin"])
