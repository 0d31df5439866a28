"""Polygons as the cells of their maps, and the weights that turn those into area means."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from etmap.arrays import Array
from etmap.errors import LimitError
from etmap.maps.area import Area
from etmap.maps.source import Source
from etmap.maps.zonal import ZoneIndex, area_km2
from etmap.messages import option
from etmap.settings.area import Resolution
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid, round_size
from etmap.spatial.places import Places, wrap_longitude
from etmap.spatial.region import Feature, Region

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_CELLS_IN_BASIN = 1000  # at most, unless the source or the user chooses the cells
_SMALLEST_CELL = 0.005  # degrees
_MOST_CELLS = 20_000_000  # in one basin's bounding box


@dataclass(frozen=True, eq=False)
class Basins:
    """Some polygons and their cells.

    Attributes
    ----------
    sites
        A row for each polygon: `station` and `name`, the `lat` and `lon` of a point inside it,
        its mean `elevation` in m, and `area_km2`.
    cells
        The centres of all their cells. One that neighbours share is there once.
    weights
        By polygon and cell, the share of the polygon's area. Each row adds up to 1.
    """

    sites: pd.DataFrame
    cells: Places
    weights: "csc_array"

    @classmethod
    def of(cls, region: Region, source: Source, dem: Dem, resolution: str | None) -> "Basins":
        """Each polygon gets cells by its own size, so its mean does not depend on the others."""
        from scipy.sparse import csc_array

        size = Resolution.parse(resolution) if resolution else None
        parts = []
        for number, feature in enumerate(region.features):
            grid = _grid_of(feature, source, size)
            parts.append(_cells_in(feature.outline, grid, dem).assign(basin=number))
        table = pd.concat(parts, ignore_index=True)
        cell = table.round(6).groupby(["lat", "lon", "km"]).ngroup().to_numpy()
        cells = Places.of(table.iloc[np.unique(cell, return_index=True)[1]])
        weights = csc_array((table["share"].to_numpy(), (table["basin"].to_numpy(), cell)))

        outlines = [feature.outline for feature in region.features]
        names = [feature.name for feature in region.features]
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(outlines)).T
        sites = {
            "station": names,
            "name": names,
            "lat": lat,
            "lon": wrap_longitude(lon),
            "elevation": weights @ cells.elevation,
            "area_km2": [area_km2(outline) for outline in outlines],
        }
        return cls(pd.DataFrame(sites), cells, weights)


def _grid_of(basin: Feature, source: Source, size: Resolution | None) -> Grid:
    region = Region(basin.name, (basin,))
    if size is None:
        west, south, east, north = region.bounds
        side = max(
            np.sqrt(basin.outline.area / _CELLS_IN_BASIN),
            max(east - west, north - south) / _CELLS_IN_BASIN,  # islands, or a long thin valley
            _SMALLEST_CELL,
        )
        size = Resolution(round_size(side), metric=False)
    grid = source.on_own_cells(Area(region, Grid.covering(region, size))).grid
    if grid.width * grid.height > _MOST_CELLS:
        raise LimitError(
            f"{basin.name} would need {grid.width:,} × {grid.height:,} cells. Use a coarser "
            f"{option('resolution')}."
        )
    return grid


def _cells_in(outline: shapely.Geometry, grid: Grid, dem: Dem) -> pd.DataFrame:
    """The cells that a polygon touches, each with its `share` of the polygon."""
    areas = _areas_inside(outline, grid)
    columns, rows = np.nonzero(areas)
    lon, lat = grid.to_degrees(grid.x[columns], grid.y[rows])
    cells = {
        "lon": lon,
        "lat": lat,
        "km": grid.cell_km,
        "elevation": dem.sample(lon=lon, lat=lat, cell_km=grid.cell_km),
        "share": areas[columns, rows] / areas.sum(),
    }
    return pd.DataFrame(cells)


def _areas_inside(outline: shapely.Geometry, grid: Grid) -> Array:
    """By column and row, as the zones of a map are weighed."""
    areas = np.zeros((grid.width, grid.height))
    for zone in ZoneIndex([outline], grid).cells(grid, np.ones((grid.height, grid.width), bool)):
        areas.ravel()[zone.run] = zone.areas
    if not areas.any():  # a field that is far smaller than its cell
        inside = grid.project(outline).point_on_surface()
        areas[np.abs(grid.x - inside.x).argmin(), np.abs(grid.y - inside.y).argmin()] = 1
    return areas
