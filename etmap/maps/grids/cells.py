"""The weather of a climate grid's own cells, and the same carried to any place and height.

Fields "at sea level" have the effect of height taken out, so they can be interpolated across
mountains. Their `ea` is a share of the saturation pressure.
"""

from collections.abc import Iterator

import numpy as np

from etmap.arrays import Array
from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.lattice import Block
from etmap.estimate.normals import means_from, things_to_average
from etmap.maps.grids.tiles import Fields, Tiles
from etmap.maps.grids.times import GridTimes
from etmap.methods import INPUTS
from etmap.physics import air, radiation
from etmap.physics.precision import in_blocks
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Places
from etmap.weather import dates
from etmap.weather.arrays import Weather
from etmap.weather.dates import Dates

LAPSE_RATE = 0.0065  # °C/m, that of the standard atmosphere


class GridCells:
    """Reads blocks of cells, and turns their fields into `Weather`."""

    def __init__(self, grids: ClimateGrids, times: GridTimes, dem: Dem, tiles: Tiles) -> None:
        self.grids, self.times, self.dem, self.tiles = grids, times, dem, tiles

    def read(self, block: Block, days: Dates) -> Fields:
        """Some records' weather by date, row and column."""
        fields = self.grids.weather(days, block, self._heights(block))
        if self.grids.step != "daily":
            tmean = (fields["tmax"] + fields["tmin"]) / 2
            fields["soil_heat"] = self._soil_heat(block, days, tmean)
        return fields

    def mean_year(self, block: Block) -> Fields:
        """What the model is told, at sea level. It is of the whole record, whatever the period."""
        places = self.places(block)

        def read(days: Dates) -> Iterator[tuple[str, Array]]:
            weather = self.weather(by_cell(self.read(block, days)), days, places)
            for name, values in things_to_average(weather):
                yield name, values.reshape(len(days), *block.shape)

        averages = self.times.calendar_means(block, read)
        ra = self._extraterrestrial(dates.NORMALS, places).reshape(12, *block.shape)
        return self.at_sea_level(means_from(averages, ra), block)

    def at_sea_level(self, means: Fields, block: Block) -> Fields:
        """A block's weather with the effect of height taken out, and the `height` itself."""
        if not means:
            return means
        heights = self._heights(block)
        level = means | {name: means[name] + LAPSE_RATE * heights for name in ("tmax", "tmin")}
        if "ea" in means:
            level["ea"] = means["ea"] / _saturated(means)
        return level | {"height": heights[None]}

    def carried(self, fields: Fields, days: Dates, places: Places) -> Weather:
        """The weather at some places, from that at sea level below them."""
        cooling = (LAPSE_RATE * places.elevation).astype(np.float32)
        unknown = np.broadcast_to(np.float32(np.nan), (len(days), len(places)))
        fields = fields | {name: fields.get(name, unknown) - cooling for name in ("tmax", "tmin")}
        if "ea" in fields:
            fields["ea"] = fields["ea"] * _saturated(fields)
        return self.weather(fields, days, places)

    def weather(self, fields: Fields, days: Dates, places: Places) -> Weather:
        """Fields by date and place, with all else that the equations need."""
        shape = fields["tmax"].shape
        unknown, zero = (np.broadcast_to(np.float32(value), shape) for value in (np.nan, 0))
        return Weather(
            **{name: fields.get(name, unknown) for name in ("tmax", "tmin", *INPUTS)},
            ra=self._extraterrestrial(days, places),
            elevation=places.elevation.astype(np.float32),
            soil_heat=fields.get("soil_heat", zero),
        )

    def places(self, block: Block) -> Places:
        """A block's cells, row by row."""
        lon, lat = self.grids.lattice.centres(block)
        return Places.at(lon=lon, lat=lat, elevation=self._heights(block))

    def _extraterrestrial(self, days: Dates, places: Places) -> Array:
        lats, rows = np.unique(places.lat.round(3), return_inverse=True)  # a row shares its sun
        day = dates.solar_day(days, self.grids.calendar)[:, None]
        ra = radiation.extraterrestrial_radiation(lat=lats, day=day).astype(np.float32)
        return ra.take(rows, axis=1)

    def _heights(self, block: Block) -> Array:
        def heights(block: Block) -> Fields:
            return {"height": self.grids.heights(block, self.dem)}

        return self.tiles.kept(block, "heights", heights)["height"]

    def _soil_heat(self, block: Block, months: Dates, tmean: Array) -> Array:
        sides = [dates.months_on(months, shift) for shift in (-1, 1)]
        known = dict(zip(months, tmean, strict=True))
        if (beyond := np.intersect1d(np.setdiff1d(sides, months), self.times.dates)).size:
            tmax, tmin = self.grids.temperatures(beyond, block)
            known |= zip(beyond, (tmax + tmin) / 2, strict=True)
        absent = np.full(block.shape, np.nan, np.float32)
        previous, following = (np.stack([known.get(m, absent) for m in side]) for side in sides)
        return radiation.monthly_soil_heat(previous=previous, current=tmean, following=following)


def by_cell(fields: Fields) -> Fields:
    """From (dates, rows, columns) to (dates, cells)."""
    return {name: values.reshape(len(values), -1) for name, values in fields.items()}


def _saturated(fields: Fields) -> Array:
    def equation(tmax: Array, tmin: Array) -> Array:
        return air.mean_saturation_pressure(tmax=tmax, tmin=tmin)

    return in_blocks(equation, fields["tmax"], fields["tmin"])
