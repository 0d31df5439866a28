"""What the pictures of a set of maps show, as plain values that another process can draw."""

from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID, uuid4

import pandas as pd
import shapely

from etmap.arrays import Array
from etmap.maps.scales import Scale
from etmap.maps.statistics import Spread
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid


@dataclass(frozen=True)
class Ground:
    """What all of a job's pictures share.

    Only a copy equals its original, so that the drawing process can keep what it made of one.
    """

    grid: Grid = field(compare=False)  # of the previews
    dem: Dem = field(compare=False)
    outline: shapely.Geometry = field(compare=False)  # in the grid's CRS
    zone_parts: Array = field(compare=False)  # of the region, in degrees
    zone_names: list[str] = field(compare=False)
    stations: pd.DataFrame = field(compare=False)  # source, name, and x and y in the grid's CRS
    identity: UUID = field(default_factory=uuid4)


@dataclass(frozen=True)
class Caption:
    """The words above and below a map."""

    title: str
    subtitle: str
    cautions: list[str]
    source_line: str


@dataclass(frozen=True, eq=False)
class MapPicture:
    """One series. With no `caption` it is smaller and has no coordinates or names, for a report."""

    ground: Ground
    previews: dict[str, Array]  # those that are shown, by key
    steps: int  # how many months or days the series has; 0 if it is one map
    scale: Scale
    spread: Spread
    is_flat: bool
    has_blanks: bool  # enough of the region has no value for that to be seen
    caption: Caption | None


class YearlyChart(NamedTuple):
    """One zone's years, with the words to go above them and their trend for a year."""

    name: str
    totals: Array
    words: str
    slope: float | None = None
