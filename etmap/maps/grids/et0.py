"""ET0 from climate grids: what a station would get from their weather at each place.

Records are averaged on the grids' own cells. The means are then carried to each place and its
height, and ET0 is worked out there. To that is added the remainder: what the records' own ET0
has beyond the ET0 of their mean weather. So a month is still the mean of its days. The same is
done for the interval.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from etmap.arrays import Array, first_known, mean_known
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.series import batches
from etmap.errors import Finding
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.model.trained import Expectation, MeanYear
from etmap.estimate.normals import Normals
from etmap.estimate.solution import Seasons, Solution
from etmap.estimate.variation import unseen_share
from etmap.estimate.world import world_half_width
from etmap.maps.area import Area, RegionSample
from etmap.maps.grids.cells import GridCells, by_cell
from etmap.maps.grids.source import NOTABLE_SHARE, GridMeasure, GridSource
from etmap.maps.grids.tiles import Fields
from etmap.maps.grids.times import PERIOD_NORMALS, RECORD_NORMALS, Steps
from etmap.maps.source import ANNUAL_SHARE, Review
from etmap.maps.timeline import MEAN_YEAR, Timeline, TimeSpan
from etmap.messages import option, percent
from etmap.methods import INPUT_WORDS, INPUTS, inputs_used, methods_to_try
from etmap.quantities import ET0
from etmap.settings.estimating import MethodSettings
from etmap.spatial.places import Places
from etmap.weather import dates
from etmap.weather.arrays import Weather
from etmap.weather.dates import Dates, TimeStep

_PLACES_AT_ONCE = 5120  # which bounds each thread's memory
_SCRATCH_ARRAYS = 16  # that the equations need for each one that is read
_FEW_CELLS = 16
_NO_WIDTH = 1e-5  # mm/day, which is rounding


class _Solved(NamedTuple):
    """The solution for some steps' mean weather, and the tile's fields at the same places."""

    solution: Solution
    fields: Fields

    @property
    def et0(self) -> Array:
        et0 = self.solution.et0 + self.fields.get("et0 remainder", 0)
        return np.asarray(np.maximum(et0, 0), np.float32)

    def half_widths(self, step: TimeStep) -> Array:
        widths = _half_widths(self.solution, step) + self.fields.get("half-width remainder", 0)
        return np.where((widths > _NO_WIDTH) & ~np.isnan(self.et0), widths, np.nan)


class GridEt0(GridSource):
    """ET0 at any places. `on_cells` gives an area the cells that are to be mapped."""

    quantity = ET0

    def __init__(
        self,
        cells: GridCells,
        settings: MethodSettings,
        timeline: Timeline,
        rain: GridMeasure | None,
        on_cells: Callable[[Area], Area],
    ) -> None:
        super().__init__(cells.times, timeline, cells.tiles)
        self.cells, self.settings, self._rain, self._on_cells = cells, settings, rain, on_cells
        self._model = cache(partial(load_model, settings.model))
        grids, methods = cells.grids, methods_to_try(settings.method)
        if settings.method == "auto" and grids.inputs != INPUTS:
            methods = tuple(method for method in methods if method.is_estimate)
        self.method = methods[0]  # that of a cell with no gaps
        self.description = f"{self.method.title} on climate grids of {grids.lattice.cell_size}"
        if grids.from_mean:
            self.description += ", from their mean temperature"
        self.summary = self.description
        if grids.period:
            self.period = "{}-{}".format(*grids.period)

    def at(self, places: Places, steps: Steps) -> Array:
        return np.hstack([solved.et0 for solved in self.solved_in_batches(places, steps)])

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        """Of the inputs that are estimated. A grid's own error is not known, and is not in them."""
        rows = []
        for steps in Steps.of(span):
            solved = self.solved_in_batches(places, steps)
            rows.append(np.hstack([each.half_widths(steps.step) for each in solved]))
        return np.concatenate(rows, dtype=np.float32)

    def annual_half_width(self, places: Places) -> Array:
        """Of the mean year, since the weather of single months mostly evens out."""
        none_estimated = 0 * self.values(places, MEAN_YEAR)
        half_widths = first_known(self.half_widths(places, MEAN_YEAR), none_estimated)
        return np.asarray(ANNUAL_SHARE * MEAN_YEAR.days @ half_widths)

    @property
    def has_annual_error(self) -> bool:
        from_mean = self.cells.grids.from_mean and self.method.is_reference
        return super().has_annual_error and (self.method.is_estimate or from_mean)

    @property
    def files(self) -> pd.DataFrame:
        return self.cells.grids.table()

    def unseen_share(self, places: Places) -> Array:
        if not self.cells.grids.inputs:
            return np.ones(len(places))
        by_month = self.tiles.sample(places, "unseen", self._unseen_by_month)["share"]
        return first_known(mean_known(by_month, axis=0), 0)

    def mean_weather(self, places: Places) -> Fields:
        """The mean year's, complete and after any warming, by month and place."""
        settings = self.settings.model_copy(update={"method": "auto"})
        solution = self._solved(places, PERIOD_NORMALS, settings).solution
        return {name: solution.used(name) for name in ("tmax", "tmin", *INPUTS)}

    def on_own_cells(self, area: Area) -> Area:
        return self._on_cells(area)

    def review(self, sample: RegionSample) -> Review:
        findings, grid = list(super().review(sample).findings), sample.grid
        if self.tiles.own_cells and max(grid.width, grid.height) < _FEW_CELLS:
            message = (
                f"The map has only {grid.width} × {grid.height} cells, as the grids have. For a "
                f"finer one that follows the terrain, add {option('resolution', '1km')}."
            )
            findings.append(Finding("coarse-grids", message))
        return Review(self, findings)

    def findings_as_background(self, places: Places, span: TimeSpan, where: str) -> list[Finding]:
        if not len(places):
            return []
        steps = self.times.held(Steps.of(span)[0])
        steps = steps if steps.dates else RECORD_NORMALS
        weather = self._solved(places, steps, self.settings).solution.measured
        known, messages = weather.has_temperatures(), []
        if (share := (~known.any(axis=0)).mean()) >= NOTABLE_SHARE:
            messages.append(
                f"The grids have no temperatures, and so no ET0, for {percent(share)} of {where}."
            )
        can_estimate = methods_to_try(self.settings.method)[-1].estimates_by
        for name in self.cells.grids.inputs:
            if name not in inputs_used(self.settings.method):
                continue
            unknown = np.isnan(getattr(weather, name))[known]
            if unknown.size and unknown.mean() >= NOTABLE_SHARE:
                messages.append(
                    f"The grids have no {INPUT_WORDS[name]} for {percent(unknown.mean())} of "
                    f"the values for {where}. The gaps get "
                    f"{'an estimate of it' if can_estimate else 'no ET0'}."
                )
        findings = [Finding("grid-gaps", message) for message in messages]
        return findings + self.cells.grids.screening_findings(lon=places.lon, lat=places.lat)

    def solved_in_batches(self, places: Places, steps: Steps) -> Iterator[_Solved]:
        """The solution for some steps, at a few of the places at a time."""

        def split() -> list[Places]:
            firsts = range(0, max(len(places), 1), _PLACES_AT_ONCE)
            return [places[first : first + _PLACES_AT_ONCE] for first in firsts]

        for batch in places.remembered("batches", None, split):
            yield self._solved(batch, steps, self.settings)

    def _solved(self, asked: Places, steps: Steps, settings: MethodSettings) -> _Solved:
        places = asked
        fields = self.tiles.sample(places, steps, partial(self._tile, steps))
        if "height" in fields and self.tiles.are_cells(places):
            places = replace(places, elevation=fields["height"][0].astype(float))
        weather = self.cells.carried(fields, np.array(steps.dates), places)
        # The model's answer serves every step, so it is kept with the places.
        answers: list[Expectation] = asked.remembered((self, "model"), None, list)

        def usual() -> Weather:
            if self.times.step == "normal" and len(steps.dates) == 12:
                return weather
            level = self.tiles.sample(places, "mean year", self.cells.mean_year)
            return self.cells.carried(level, dates.NORMALS, places)

        def normals() -> Normals:
            return self._normals(usual(), places)

        @cache
        def mean_year() -> MeanYear:
            year = self._mean_year(usual(), places, *answers)
            answers[:] = [year.expectation]
            return year

        seasons = Seasons(normals, mean_year, np.arange(len(places)), steps.months[:, None])
        solution = Solution(weather, settings, seasons, from_mean=self.cells.grids.from_mean)
        return _Solved(solution, fields)

    def _normals(self, usual: Weather, places: Places, *, with_rain: bool = False) -> Normals:
        names = ("tmax", "tmin", "soil_heat", "ra", *self.cells.grids.inputs)
        means = {name: getattr(usual, name).T for name in names}
        if self._rain and with_rain:
            means["rain"] = self._rain.calendar_means(places).T
        return Normals.of(**places.coordinates, **means)

    def _mean_year(
        self, usual: Weather, places: Places, expectation: Expectation | None = None
    ) -> MeanYear:
        normals = self._normals(usual, places, with_rain=expectation is None)
        return MeanYear(self._model(), normals, self.settings, expectation=expectation)

    def _unseen_by_month(self, block: Block) -> Fields:
        """A cell may lack an input in some of its years."""

        def read(days: Dates) -> Iterator[tuple[str, Array]]:
            fields = self.cells.read(block, days)
            share = unseen_share({name: ~np.isnan(values) for name, values in fields.items()})
            yield "share", np.where(np.isnan(fields["tmax"]), np.nan, share).astype(np.float32)

        return self.times.calendar_means(block, read)

    def _tile(self, steps: Steps, block: Block) -> Fields:
        """A tile's mean weather at sea level and, of averaged records, their remainders."""
        cells = self.cells
        if steps.step == self.times.step:
            means = self.times.means(steps, block, lambda days: cells.read(block, days).items())
            return cells.at_sea_level(means, block)
        solve = self._solver_of_cells(block, steps.step)

        def read(days: Dates) -> Iterator[tuple[str, Array]]:
            fields = cells.read(block, days)
            yield from fields.items()
            yield from solve(fields, days).items()

        if means := self.times.means(steps, block, read):
            for name, of_mean_weather in solve(means, np.array(steps.dates)).items():
                means[f"{name} remainder"] = means.pop(name) - of_mean_weather
        return cells.at_sea_level(means, block)

    def _solver_of_cells(self, block: Block, step: TimeStep) -> Callable[[Fields, Dates], Fields]:
        """From a block's weather to its ET0, and its half-widths as part of a mean over `step`."""
        cells, places = self.cells, self.cells.places(block)

        def usual() -> Weather:
            level = by_cell(self.tiles.kept(block, "mean year", cells.mean_year))
            return cells.carried(level, dates.NORMALS, places)

        @cache
        def normals() -> Normals:
            return self._normals(usual(), places)

        def expect(block: Block) -> Fields:
            expectation = self._mean_year(usual(), places).expectation
            return {"drivers": expectation.drivers, "extra_et0": expectation.extra_et0}

        @cache
        def mean_year() -> MeanYear:
            kept = self.tiles.kept(block, "model", expect)
            return self._mean_year(usual(), places, Expectation(kept["drivers"], kept["extra_et0"]))

        def solve(fields: Fields, days: Dates) -> Fields:
            et0, widths = np.empty((2, *fields["tmax"].shape), np.float32)
            for some in batches(np.arange(len(days)), block, each=_SCRATCH_ARRAYS):
                few = by_cell({name: values[some] for name, values in fields.items()})
                months = dates.month_of(days[some])[:, None] - 1
                seasons = Seasons(normals, mean_year, np.arange(len(places)), months)
                solution = Solution(
                    cells.weather(few, days[some], places),
                    self.settings,
                    seasons,
                    from_mean=cells.grids.from_mean,
                )
                et0[some] = solution.et0.reshape(-1, *block.shape)
                widths[some] = _half_widths(solution, step).reshape(-1, *block.shape)
            return {"et0": et0, "half-width": widths}

        return solve


def _half_widths(solution: Solution, step: TimeStep) -> Array:
    """With 0 for values that are no estimates, so that they can be averaged."""
    return first_known(solution.half_widths(dates.STEPS.index(step)), 0 * solution.et0)


class GridBackground(GridEt0):
    """The background of stations. Far from them, grids are taken to be as sure as the world's."""

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        half_widths = world_half_width(self.values(places, span), elevation=places.elevation)
        return half_widths.astype(np.float32)
