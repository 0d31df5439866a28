"""Where a job maps: its region and what that is called, its cells and its zones."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock

import numpy as np
import shapely
from pyproj import CRS

from etmap.arrays import Array, Mask
from etmap.errors import Finding, some_of
from etmap.maps.zonal import ZoneCells, ZoneIndex, parts_in
from etmap.messages import percent, unused_option
from etmap.settings.area import AreaSettings, Resolution
from etmap.spatial.boundaries import means_provinces, named_region, read_region, read_zones
from etmap.spatial.countries import find_country
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid, round_size
from etmap.spatial.places import Places
from etmap.spatial.region import Feature, Region

# Words that say what kind of file it is, and not where.
_OF_FILES = re.compile(
    r"adm(in)?\d?|gadm\d*|geoboundaries|admbnda|ne|\d+m|aoi|boundar(y|ies)|bnd|borders?|outlines?"
    r"|provinces|districts|counties|regions|zones|areas|polygons?|shape(file)?|shp|layer"
    r"|extent|mask|clip(ped)?|dissolved?|simplified|final|copy|export|wgs84|utm\w*|v\d+|\d{8}",
    re.IGNORECASE,
)
_NO_PLACE = re.compile(r"(my |study |project )?(region|area|site|zone|input|map|data|\w?)", re.I)
_BOX = re.compile(r"[\d.]+°[EW]? to ")
_SMALL_WORDS = {"of", "and", "de", "del", "la", "du", "da", "do"}


def place_name(region: Region) -> str:
    """`Pakistan` for `pakistan_provinces` or `gadm41_PAK_1`; its position for `boundary`."""
    name = region.name
    if name not in (feature.name for feature in region.features) or name.islower():
        name = re.sub(r"^(gadm\d*_[A-Z]{3})_\d$", r"\1", name)  # its level of division
        words = re.split(r"[_\s]+" if re.search(r"[_\s]", name) else "-", name)
        name = " ".join(word for word in words if word and not _OF_FILES.fullmatch(word))
        if name.islower():
            name = " ".join(x if x in _SMALL_WORDS else x.capitalize() for x in name.split())
        elif re.fullmatch("[A-Z]{3}", name) and (country := find_country(name)):
            name = country.name if country.outline.intersects(region.outline.envelope) else name
    return _position(region) if _NO_PLACE.fullmatch(name) or _BOX.match(name) else name


def _position(region: Region) -> str:
    west, south, east, north = region.bounds
    lon, lat = ((west + east) / 2 + 180) % 360 - 180, (south + north) / 2
    return f"Area around {abs(lat):.1f}°{'NS'[lat < 0]}, {abs(lon):.1f}°{'EW'[lon < 0]}"


_METRES_IN_DEGREE = 111_320
_MOSTLY_INSIDE = 0.95  # two sources' versions of one border never quite agree
_FIRST_THREAD = Lock()  # a prepared geometry is not safe to share while it is in use


@dataclass(frozen=True)
class Area:
    """The region, its cells, and the zones that are summarised."""

    region: Region
    grid: Grid
    zones: tuple[Feature, ...] = ()
    left_out: tuple[Finding, ...] = ()  # of the boundary files' shapes

    @classmethod
    def of(cls, settings: AreaSettings, region: Region, grid: Grid | None = None) -> "Area":
        """A region with the cells and zones that the settings ask for, unless it has a `grid`."""
        resolution = Resolution.parse(settings.resolution) if settings.resolution else None
        crs = CRS.from_user_input(settings.crs) if settings.crs else None
        zones = region.features if len(region.features) > 1 else ()
        left_out = region.findings
        if settings.zone_field and settings.zones is None and named_region(str(settings.region)):
            left_out += (unused_option("zone_field", "the region is no boundary file"),)
        if settings.zone_field and means_provinces(settings.zones):
            left_out += (unused_option("zone_field", "the provinces have their own names"),)
        if settings.zones is not None:
            zoned = read_zones(settings.zones, region, label=settings.zone_field)
            zones, left_out = zoned.features, (*left_out, *zoned.findings)
        return cls(region, grid or Grid.covering(region, resolution, crs), zones, left_out)

    def no_finer_than(self, metres: float) -> "Area":
        """With cells of about this size if they are smaller, while ten still span the region."""
        grid = self.grid
        metres = min(metres, 100 * grid.cell_km * max(grid.width, grid.height))
        if 1000 * grid.cell_km >= metres:
            return self
        size = Resolution(round_size(metres), metric=True)
        if grid.crs.is_geographic:
            size = Resolution(round_size(metres / _METRES_IN_DEGREE), metric=False)
        return replace(self, grid=Grid.covering(self.region, size, grid.crs))

    @cached_property
    def outline(self) -> shapely.Geometry:
        """The region in the grid's CRS."""
        return self.grid.project(self.region.outline)

    def mask(self, rows: range) -> Mask:
        """The cells of some rows whose centre is in the region.

        A part too thin to be sure of holding a centre takes every cell that it touches.
        """
        window = self.grid.window(rows)
        return window.burn(self.outline) | window.burn(self._thin_parts, touching=True)

    @cached_property
    def _thin_parts(self) -> shapely.Geometry:
        parts = shapely.get_parts(self.outline)
        thin = shapely.area(parts) < shapely.length(parts) * self.grid.cell / 2
        return shapely.MultiPolygon(list(parts[thin]))

    def sample(self, dem: Dem, side: int) -> Places:
        """Places spread evenly over the region, at most `side` each way, and at least one."""
        grid = self.grid.coarsened(math.ceil(max(self.grid.width, self.grid.height) / side))
        rows, columns = np.nonzero(grid.burn(self.outline))
        x, y = grid.x[columns], grid.y[rows]
        if not len(rows):
            x, y = shapely.get_coordinates(self.outline.point_on_surface()).T
        lon, lat = grid.to_degrees(x, y)
        return Places.at(lon=lon, lat=lat, elevation=dem.sample(lon=lon, lat=lat))

    @property
    def zone_names(self) -> list[str]:
        """The region's name, and then those of its zones."""
        names = [zone.name for zone in self.zones]
        if self.region.name in names:
            return [f"{self.region.name} (all)", *names]
        return [self.region.name, *names]

    @cached_property
    def zone_parts(self) -> list[shapely.Geometry]:
        """The region, and then the part of each zone that is in it."""
        whole = self.region.outline
        zones = np.array([zone.outline for zone in self.zones], dtype=object)
        if self.zones not in ((), self.region.features):
            zones = parts_in(whole, zones)
        return [whole, *zones]

    @cached_property
    def zone_shares(self) -> Array:
        """Of the region and of each zone, the share that is in the region."""
        outlines = [self.region.outline, *(zone.outline for zone in self.zones)]
        return np.asarray(shapely.area(self.zone_parts) / shapely.area(outlines))

    def zone_middles(self, dem: Dem) -> Places:
        """A place in the region and in each zone; the region's own for a zone outside it."""
        parts = [self.zone_parts[0] if part.is_empty else part for part in self.zone_parts]
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(parts)).T
        return Places.at(lon=lon, lat=lat, elevation=dem.sample(lon=lon, lat=lat))

    def zone_cells(self, window: Grid, covered: Mask) -> list[ZoneCells]:
        """What the region and each zone hold of some cells."""
        with _FIRST_THREAD:
            index = self._zone_index
        return index.cells(window, covered)

    @cached_property
    def _zone_index(self) -> ZoneIndex:
        return ZoneIndex(self.zone_parts, self.grid)

    def findings(self) -> list[Finding]:
        """Shapes that are no zones, and zones that reach out of the region."""
        findings = list(self.left_out)
        if not self.zones:
            return findings
        shares = zip(self.zone_names, self.zone_shares, strict=True)
        if names := [f"{name} ({100 * x:.0f} %)" for name, x in shares if x < _MOSTLY_INSIDE]:
            message = f"These zones' figures cover only their part in the region: {some_of(names)}."
            findings.append(Finding("zones-partly-mapped", message))
        return findings


def region_of(settings: AreaSettings) -> Region:
    """The region that the settings name."""
    label = settings.zone_field if settings.zones is None else None
    return read_region(settings.region, where=settings.where, label=label)


_SAMPLE_SIDE, _LAND_SAMPLE_SIDE = 120, 48


class RegionSample:
    """Points spread evenly over a region; no part of it is over `slack_km` from one of them."""

    def __init__(self, area: Area, dem: Dem) -> None:
        self._area, self._dem, self.name = area, dem, place_name(area.region)
        full = self.grid = area.grid
        grid = full.coarsened(math.ceil(max(full.width, full.height) / _SAMPLE_SIDE))
        covered = grid.burn(area.outline, touching=True).T
        lon, lat = np.broadcast_arrays(*grid.to_degrees(grid.x[:, None], grid.y[None, :]))
        self.places = Places.at(lon=lon[covered], lat=lat[covered])
        self._cell_km, self.slack_km = grid.cell_km, 1.5 * grid.cell_km
        # Points just off the region, in the sea perhaps, count only where there are no others.
        inside = grid.burn(area.outline).T[covered]
        areas = np.broadcast_to(grid.cell_areas(), covered.T.shape).T[covered]
        self._areas = areas * np.where(inside, 1, 1e-6)

    @cached_property
    def ground(self) -> Array:
        """The elevation around each point."""
        return self._dem.sample(lon=self.places.lon, lat=self.places.lat, cell_km=self._cell_km)

    @cached_property
    def land(self) -> Places:
        """Fewer points, which are inside the region and on land, with their elevations."""
        places = self._area.sample(self._dem, _LAND_SAMPLE_SIDE)
        return places[places.elevation != 0]

    def share(self, chosen: Mask) -> float:
        """Of the region's area, by its points."""
        return float(self._areas[chosen].sum() / self._areas.sum())

    def check_dem(self) -> list[Finding]:
        """Refuse a DEM that misses the region or is not in metres; report its gaps."""
        dem = self._dem
        if dem.fallback is None:
            return []
        known, found = dem.check(lon=self.places.lon, lat=self.places.lat, cell_km=self._cell_km)
        gaps = self.share(~known)
        message = f"{dem.path.name} lacks {percent(gaps)} of the region; the bundled DEM fills in."
        return [*found, Finding("dem-gaps", message)] if gaps >= 0.01 else found
