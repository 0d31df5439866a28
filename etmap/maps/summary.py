"""What a full run learns from the strips as they go by: pictures, zones and ranges."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from etmap.maps.job import MapJob
from etmap.maps.layers import Layer, Sheet
from etmap.maps.scales import Scale, colour_scales, spreads_of
from etmap.maps.statistics import Previews, Spread, Statistics
from etmap.maps.strips import Strip
from etmap.maps.zonal import ZonalStatistics, area_km2
from etmap.maps.zone_table import ZoneValues, layer_columns, span_columns, variability_columns
from etmap.spatial.places import Places


@dataclass(frozen=True, eq=False)
class Summary:
    """A finished set of maps, less the rasters themselves: all that figures and reports need."""

    job: MapJob
    previews: Previews
    scales: Mapping[str, Scale]  # by series
    spreads: Mapping[str, Spread]  # by series
    zone_values: ZoneValues  # in the order of `job.area.zone_names`

    @cached_property
    def total_spread(self) -> Spread | None:
        """Of the main quantity's total as it is pictured, which is the mean of any years."""
        series = self.job.total_series
        spread = self.spreads.get(series)
        if spread is None or len(self.job.series[series]) == 1:
            return spread
        (cells,) = self.previews.of(series).values()
        low, high = np.fmin.reduce(cells, axis=None), np.fmax.reduce(cells, axis=None)
        return Spread(float(low), float(high), spread.error)

    @property
    def is_flat(self) -> bool:
        """Whether the main quantity's total varies little, and by much less than its own error."""
        spread = self.total_spread
        return bool(
            spread and spread.high - spread.low < min(spread.error / 2, abs(spread.high) / 10)
        )

    @cached_property
    def zone_table(self) -> pd.DataFrame:
        """As in `zones.csv`: a row for each zone, and for each year if they are mapped apart."""
        job, values = self.job, self.zone_values
        area, quantity = job.area, job.source.quantity
        areas = [area_km2(zone) for zone in (area.region.outline, *(z.outline for z in area.zones))]
        by_year: dict[int | None, dict[str, Layer]] = {}
        for sheet in job.sheets:
            own = (row for row in (*sheet.layers, *sheet.averaged) if isinstance(row, Layer))
            by_year.setdefault(sheet.year, {}).update((layer.name, layer) for layer in own)
        tables, variability = [], variability_columns(quantity, job.trend_years, values)
        for span in job.source.timeline.spans:
            layers = by_year[span.year] | by_year.get(None, {})
            others = [layer for layer in layers.values() if layer.quantity != quantity]
            columns = {"zone": area.zone_names, **({"year": span.year} if span.year else {})}
            columns |= {"area_km2": areas, **span_columns(quantity, span, values)}
            tables.append(pd.DataFrame(columns | layer_columns(others, values) | variability))
        return pd.concat(tables, ignore_index=True)


class Summariser:
    """Give it every strip of every sheet, in order."""

    def __init__(self, job: MapJob) -> None:
        self._job, self._previews = job, Previews(job.area.grid)
        self._values = ZoneValues({}, {}, {}, {}, {})

    def add(self, sheet: Sheet, strip: Strip) -> None:
        """Take in one strip."""
        self._previews.add(sheet.layers, strip)
        if strip.rows.start == 0:
            zones, layers = len(self._job.area.zone_names), len(sheet.layers)
            self._zonal = ZonalStatistics(zones, layers=layers, averaged=len(sheet.averaged))
        self._zonal.add(strip.zones)
        if strip.rows.stop == self._job.area.grid.height:
            self._finish_sheet(sheet)

    def summary(self, statistics: Mapping[Layer, Statistics]) -> Summary:
        """The finished description of the maps."""
        job = self._job
        scales, spreads = colour_scales(job, statistics), spreads_of(job, statistics)
        return Summary(job, self._previews, scales, spreads, self._values)

    def _finish_sheet(self, sheet: Sheet) -> None:
        area, zonal = self._job.area, self._zonal
        mean, minimum, maximum = zonal.mean, zonal.minimum, zonal.maximum
        # A zone too small to be seen among the cells takes the value at its own middle.
        tiny = np.flatnonzero(np.isnan(mean).all(axis=1) & (shapely.area(area.zone_parts) > 0))
        if len(tiny):
            middles = shapely.point_on_surface([area.zone_parts[zone] for zone in tiny])
            lon, lat = shapely.get_coordinates(middles).T
            places = Places.at(lon=lon, lat=lat, elevation=self._job.dem.sample(lon=lon, lat=lat))
            mean[tiny] = sheet.evaluate(places).T
            minimum[tiny] = maximum[tiny] = mean[tiny, : len(sheet.layers)]
        mapped = area.zone_shares[:, None] * np.where(np.isfinite(mean), zonal.valued_share, 0)
        rows, own = (*sheet.layers, *sheet.averaged), self._values
        names = [row.name if isinstance(row, Layer) else row for row in rows]
        own.factor.update((row.name, row.factor) for row in rows if isinstance(row, Layer))
        own.mean.update(zip(names, mean.T, strict=True))
        own.mapped_share.update(zip(names, mapped.T, strict=True))
        own.minimum.update(zip(names, minimum.T, strict=False))
        own.maximum.update(zip(names, maximum.T, strict=False))
