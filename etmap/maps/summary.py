"""What a full run learns from the strips as they go by: pictures, zones and ranges."""

import numpy as np
import pandas as pd
import shapely

from etmap.maps.accuracy import site_table
from etmap.maps.atlas import Accuracy, Atlas
from etmap.maps.job import Plan
from etmap.maps.layers import Layer, Sheet
from etmap.maps.scales import colour_scales
from etmap.maps.statistics import Previews, Statistics
from etmap.maps.strips import Strip
from etmap.maps.zonal import ZonalStatistics, area_km2
from etmap.maps.zone_table import ZoneValues, zone_rows
from etmap.spatial.places import Places
from etmap.spatial.region import Feature


class Survey:
    """Give it every strip of every sheet, in order."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        region, zones = plan.area.region, plan.area.zones
        clash = region.name in {zone.name for zone in zones}
        self._zones = [Feature(region.name + " (all)" * clash, region.outline), *zones]
        self._areas = np.array([area_km2(zone.outline) for zone in self._zones])
        self._mapped = [region.outline, *plan.area.zone_parts]
        self._previews = Previews(plan.grid)
        self._rows: list[pd.DataFrame] = []

    def add(self, sheet: Sheet, strip: Strip) -> None:
        """Take in one strip."""
        self._previews.add(sheet.layers, strip)
        if sheet.layers[0].kind != "step":
            return
        if strip.rows.start == 0:
            self._zonal = ZonalStatistics(self._mapped, self._plan.grid, len(sheet.layers))
        self._zonal.add(strip)
        if strip.rows.stop == self._plan.grid.height:
            names, step = [zone.name for zone in self._zones], self._plan.field.timeline.step
            values = self._zone_values(sheet)
            self._rows.append(zone_rows(sheet, values, names=names, areas=self._areas, step=step))

    def atlas(self, statistics: dict[Layer, Statistics], accuracy: Accuracy) -> Atlas:
        """The finished description of the maps."""
        plan, field = self._plan, self._plan.field
        grid = plan.grid
        return Atlas(
            region=plan.area.region,
            zones=plan.area.zones,
            step=field.timeline.step,
            period=plan.values.period,
            averaged=len(field.timeline.runs) > 1,
            resolution=f"{grid.cell:g}°" if grid.crs.is_geographic else f"{grid.cell_km:g} km",
            interpolation=field.interpolator.describe(),
            chosen_by_trial=plan.settings.interpolator == "auto",
            uses_elevation=field.interpolator.uses_elevation,
            previews=self._previews,
            scales=colour_scales(statistics),
            sites=site_table(plan.values.table.dropna(subset="et0"), field.timeline, accuracy),
            zone_table=pd.concat(self._rows, ignore_index=True),
            accuracy=accuracy,
            extrapolation=plan.extrapolation,
            findings=plan.findings,
        )

    def _zone_values(self, sheet: Sheet) -> ZoneValues:
        zonal = self._zonal
        mean, minimum, maximum = zonal.mean, zonal.minimum, zonal.maximum
        # A zone too small to be seen among the cells takes the value at its own middle.
        tiny = np.flatnonzero(np.isnan(mean).all(axis=1) & (shapely.area(self._mapped) > 0))
        if len(tiny):
            middles = shapely.point_on_surface([self._mapped[zone] for zone in tiny])
            lon, lat = shapely.get_coordinates(middles).T
            places = Places.at(lon=lon, lat=lat, elevation=self._plan.dem.sample(lon=lon, lat=lat))
            mean[tiny] = minimum[tiny] = maximum[tiny] = sheet.evaluate(places).T
        inside = np.append(1, self._plan.area.zone_shares)
        valued = np.where(np.isfinite(mean).all(axis=1), zonal.valued_share, 0)
        return ZoneValues(mean, minimum, maximum, inside * valued)
