"""Climate grids as a source: what all their quantities share, and those that are measured."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from etmap.arrays import Array
from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.lattice import Block
from etmap.errors import Finding, some_of
from etmap.maps.area import RegionSample
from etmap.maps.grids.tiles import Fields, Tiles
from etmap.maps.grids.times import RECORD_NORMALS, STEPS_AT_ONCE, GridTimes, Steps
from etmap.maps.source import Review, Source
from etmap.maps.timeline import Timeline, TimeSpan
from etmap.messages import percent
from etmap.quantities import Quantity
from etmap.spatial.places import Places
from etmap.weather import dates
from etmap.weather.completeness import leap_day_factor
from etmap.weather.dates import Dates

NOTABLE_SHARE = 0.01  # of the places
_VALUES_AT_ONCE = 1_500_000  # of one variable, in a long series


class GridSource(Source):
    """To guide stations, it also answers for times that the grids lack, with their mean year."""

    name, origin = "grids", "the climate grids"

    def __init__(self, times: GridTimes, timeline: Timeline, tiles: Tiles) -> None:
        self.times, self.timeline, self.tiles = times, timeline, tiles
        self.period = times.label(timeline)

    @abstractmethod
    def at(self, places: Places, steps: Steps) -> Array:
        """By step and place."""

    def parts(self, places: Places, span: TimeSpan) -> list[Steps]:
        """A span's steps in runs. A long series takes long ones, as each run opens every file."""
        if not span.in_series:
            return Steps.of(span)
        at_once = _VALUES_AT_ONCE // max(self.tiles.most_cells, len(places))
        return Steps.of(span, max(at_once, STEPS_AT_ONCE))

    def findings_at(self, places: Places, names: Sequence[str]) -> list[Finding]:
        findings = super().findings_at(places, names)
        if self.timeline.spans[0].in_series:  # its table names the gaps, without a second pass
            return findings
        return findings + self._gaps(places, self.timeline.spans, "the places")

    def review(self, sample: RegionSample) -> Review:
        # Looking for gaps in every year of a region would take as long as mapping it.
        first, where = self.timeline.spans[0], "the region's land"
        findings = self.findings_as_background(sample.land, first, where)
        return Review(self, findings + self._gaps(sample.land, [first], where))

    def _gaps(self, places: Places, spans: Sequence[TimeSpan], where: str) -> list[Finding]:
        """The months or days that have no value at places that have others."""
        if not len(places):
            return []
        empty = np.concatenate([np.isnan(self.values(places, span)) for span in spans])
        shares = (empty & ~empty.all(axis=0)).mean(axis=1)
        labels = [step.label for span in spans for step in span.steps]
        names = [label for label, x in zip(labels, shares, strict=True) if x >= NOTABLE_SHARE]
        if not names:
            return []
        message = (
            f"The grids have gaps, so there is no {self.quantity.short_name} for {some_of(names)} "
            f"in up to {percent(float(shares.max()))} of {where}."
        )
        return [Finding("grid-gaps", message)]

    def _values(self, places: Places, span: TimeSpan) -> Array:
        parts = [self._held_or_usual(places, steps) for steps in self.parts(places, span)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _held_or_usual(self, places: Places, steps: Steps) -> Array:
        held = self.times.held(steps)
        if held == steps:
            return self.at(places, steps)
        usual = places.remembered((self, "usual"), None, lambda: self.at(places, RECORD_NORMALS))
        values = usual[steps.months]
        if held.dates:
            values[np.isin(steps.dates, held.dates)] = self.at(places, held)
        return values


class GridMeasure(GridSource):
    """A quantity such as rain, on its own cells and straight between their centres."""

    uses_elevation = False

    def __init__(
        self,
        quantity: Quantity,
        grids: ClimateGrids,
        times: GridTimes,
        timeline: Timeline,
        tiles: Tiles,
    ) -> None:
        super().__init__(times, timeline, tiles)
        self.quantity, self._grids = quantity, grids
        self.description = self.summary = f"climate grids of {tiles.lattice.cell_size}"

    def at(self, places: Places, steps: Steps) -> Array:
        def means(block: Block) -> Fields:
            read = partial(self._read, block, normal=steps.step == "normal")
            return self.times.means(steps, block, read)

        return self._sampled(places, len(steps.dates), self.tiles.sample(places, steps, means))

    def calendar_means(self, places: Places) -> Array:
        """Each calendar month's mean of all records, as the model takes a station's."""

        def means(block: Block) -> Fields:
            return self.times.calendar_means(block, partial(self._read, block))

        return self._sampled(places, 12, self.tiles.sample(places, "mean year", means))

    def _read(
        self, block: Block, days: Dates, *, normal: bool = False
    ) -> Iterator[tuple[str, Array]]:
        values = self._grids.measured(self.quantity.name, days, block)
        if normal and self.quantity.summed and self.times.calendar == "standard":
            values *= leap_day_factor(dates.month_of(days), dates.year_of(days))[:, None, None]
        yield self.quantity.name, values

    def _sampled(self, places: Places, steps: int, fields: Fields) -> Array:
        if self.quantity.name in fields:
            return fields[self.quantity.name]
        return np.full((steps, len(places)), np.nan, np.float32)
