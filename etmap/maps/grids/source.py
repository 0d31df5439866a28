"""ET0 and rain from climate grids, at any places.

Records are averaged on the grids' own cells. The means are then carried to each place and its
height, and ET0 is worked out there. To that is added the `rest`: what the records' own ET0 has
beyond the ET0 of their mean weather. So a month is still the mean of its days.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from etmap.arrays import Array, first_known
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.series import GridSeries, batches
from etmap.methods import INPUTS
from etmap.estimate.weather import Weather
from etmap.estimate.world import world_half_width
from etmap.maps.grids.cells import GridCells
from etmap.maps.grids.means import TWELVE_NORMALS, GridRecords, Steps
from etmap.maps.grids.model_year import model_year
from etmap.maps.grids.solution import ModelledYear, Solution
from etmap.maps.grids.tiles import Fields, Tiles
from etmap.maps.source import ANNUAL_SHARE, Source
from etmap.maps.timeline import MEAN_YEAR, Timeline, TimeSpan
from etmap.quantities import ET0, RAIN
from etmap.settings.estimating import MethodSettings
from etmap.spatial.places import Places
from etmap.weather.dates import Dates

_PLACES_AT_ONCE = 16_384
_SCRATCH_ARRAYS = 16  # that the equations need for each one that is read
_METHOD_NAMES = {
    "penman-monteith": "Penman-Monteith",
    "boosted": "the boosted model",
    "hargreaves": "Hargreaves",
    "pmt": "Penman-Monteith with FAO-56's stand-ins",
}


class GridSource(Source):
    """It also answers for times that the grids lack, with their mean year, to guide stations."""

    name = "grids"
    records: GridRecords

    def _values(self, places: Places, span: TimeSpan) -> Array:
        if not self.records.covers(span):
            return self.at(places, TWELVE_NORMALS)[span.months]
        parts = [self.at(places, steps) for steps in Steps.of(span)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    @abstractmethod
    def at(self, places: Places, steps: Steps) -> Array:
        """In mm/day, by step and place."""


class GridRain(GridSource):
    """Rain on its own cells, and straight between their centres."""

    quantity, uses_elevation = RAIN, False

    def __init__(
        self, series: GridSeries, records: GridRecords, timeline: Timeline, tiles: Tiles
    ) -> None:
        self.series, self.records, self.timeline, self.tiles = series, records, timeline, tiles
        self.description = f"climate grids of {series.lattice.cell_size}"

    def at(self, places: Places, steps: Steps) -> Array:
        def means(block: Block) -> Fields:
            def read(days: Dates) -> Fields:
                return {"rain": self.series.on(days, self.series.step, block)}

            return self.records.means(steps, block, read)

        fields = self.tiles.sample(places, steps, means)
        return fields.get("rain", np.full((len(steps.dates), len(places)), np.nan, np.float32))


class GridEt0(GridSource):
    """What a station would get from the grids' weather at each place."""

    quantity = ET0

    def __init__(
        self, cells: GridCells, settings: MethodSettings, timeline: Timeline, rain: GridRain | None
    ) -> None:
        self.cells, self.settings, self.timeline, self.rain = cells, settings, timeline, rain
        self.records, self.tiles, self.method = cells.records, cells.tiles, settings.method
        if self.method == "auto":
            self.method = "penman-monteith" if cells.grids.inputs == INPUTS else "boosted"
        method = _METHOD_NAMES[self.method]
        self.description = f"{method} on climate grids of {cells.grids.lattice.cell_size}"

    def at(self, places: Places, steps: Steps) -> Array:
        if steps == TWELVE_NORMALS:
            return self._mean_year(places)[0]
        return np.hstack([solution.et0 for solution in self._solutions(places, steps)])

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        """Of the inputs that are estimated. A grid's own error is not known, and is not in them."""
        if span == MEAN_YEAR or not self.records.covers(span):
            return self._mean_year(places)[1][span.months].astype(np.float32)
        return np.block(
            [[x.half_widths() for x in self._solutions(places, steps)] for steps in Steps.of(span)]
        )

    def annual_half_width(self, places: Places) -> Array:
        """Of the mean year, since the weather of single months mostly evens out."""
        known = 0 * self.values(places, MEAN_YEAR)
        half_widths = first_known(self.half_widths(places, MEAN_YEAR), known)
        return np.asarray(ANNUAL_SHARE * MEAN_YEAR.days @ half_widths)

    @property
    def has_annual_error(self) -> bool:
        """Only if some input is estimated."""
        return super().has_annual_error and self.method != "penman-monteith"

    def weather(self, places: Places) -> Weather:
        """The mean year's, complete and after any warming, by month and place."""
        return self._solution(places, TWELVE_NORMALS).weather

    def measured(self, places: Places, span: TimeSpan) -> Weather:
        """The weather of a span's first steps as the grids give it, with its gaps."""
        steps = Steps.of(span)[0] if self.records.covers(span) else TWELVE_NORMALS
        return self._solution(places, steps).measured

    def _mean_year(self, places: Places) -> tuple[Array, Array]:
        """ET0 and its half-widths, which are found together so that the model is asked once."""

        def solve() -> tuple[Array, Array]:
            solutions = self._solutions(places, TWELVE_NORMALS)
            et0, widths = zip(*((x.et0, x.half_widths()) for x in solutions), strict=True)
            return np.hstack(et0), np.hstack(widths, dtype=np.float16)

        return places.remembered((self, "mean year"), None, solve)

    def _solutions(self, places: Places, steps: Steps) -> Iterator[Solution]:
        """For a few of the places at a time, which bounds each thread's memory."""
        kept: dict[int, Array] = places.remembered((self, "estimates"), None, dict)
        for start in range(0, max(len(places), 1), _PLACES_AT_ONCE):
            yield self._solution(places[start : start + _PLACES_AT_ONCE], steps, kept, start)

    def _solution(
        self, places: Places, steps: Steps, kept: dict[int, Array] | None = None, key: int = 0
    ) -> Solution:
        """The model's estimates serve every year, so they are `kept` under a key."""
        fields = self.tiles.sample(places, steps, partial(self._tile, steps))
        if "height" in fields and self.tiles.are_cells(places):
            places = replace(places, elevation=fields["height"][0].astype(float))
        weather, known = self.cells.carried(fields, steps, places), {} if kept is None else kept

        @cache
        def year() -> ModelledYear:
            if steps == TWELVE_NORMALS:
                return ModelledYear(weather, self._estimates(weather, places))
            plain = self.tiles.sample(places, "mean year", self.cells.mean_year)
            usual = self.cells.carried(plain, TWELVE_NORMALS, places)
            if key not in known:  # half precision costs under 0.1 % of ET0
                known[key] = self._estimates(usual, places).astype(np.float16)
            return ModelledYear(usual, known[key].astype(np.float32))

        return Solution(self.settings, weather, steps, year, np.nan_to_num(fields.get("rest", 0)))

    def _estimates(self, year: Weather, places: Places) -> Array:
        names = ("tmax", "tmin", "soil_heat", *self.cells.grids.inputs)
        means = {name: getattr(year, name) for name in names}
        if self.rain:
            means["rain"] = self.rain.at(places, TWELVE_NORMALS)
        return model_year(self.settings, places, means)

    def _tile(self, steps: Steps, block: Block) -> Fields:
        """A tile's mean weather at sea level and, of averaged records, the rest of their ET0."""
        cells = self.cells
        if steps.step == self.records.step:
            return cells.at_sea_level(
                self.records.means(steps, block, partial(cells.read, block)), block
            )
        places = cells.places(block)

        def estimates(block: Block) -> Fields:
            return {"rows": self._estimates(mean_year(), places)}

        def mean_year() -> Weather:
            fields = self.tiles.kept(block, "mean year", cells.mean_year)
            return cells.carried(_by_cell(fields), TWELVE_NORMALS, places)

        @cache
        def year() -> ModelledYear:
            return ModelledYear(mean_year(), self.tiles.kept(block, "model", estimates)["rows"])

        def et0(fields: Fields, days: Dates) -> Array:
            result = np.empty_like(fields["tmax"])
            for some in batches(np.arange(len(days)), block, each=_SCRATCH_ARRAYS):
                own = _by_cell({name: values[some] for name, values in fields.items()})
                weather = cells.weather(own, days[some], places)
                records = Steps(tuple(days[some]), self.records.step)
                solution = Solution(self.settings, weather, records, year)
                result[some] = solution.et0.reshape(-1, *block.shape)
            return result

        def read(days: Dates) -> Fields:
            fields = cells.read(block, days)
            return fields | {"rest": et0(fields, days)}

        if means := self.records.means(steps, block, read):
            means["rest"] -= et0(means, np.array(steps.dates))
        return cells.at_sea_level(means, block)


class GridGuide(GridEt0):
    """The background of stations. Far from them, grids are taken to be as sure as the world's."""

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        half_widths = world_half_width(self.values(places, span), elevation=places.elevation)
        return half_widths.astype(np.float32)


def _by_cell(fields: Fields) -> Fields:
    return {name: values.reshape(len(values), -1) for name, values in fields.items()}
