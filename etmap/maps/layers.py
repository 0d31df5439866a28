"""What a set of maps consists of."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from etmap.arrays import Array
from etmap.spatial.places import Places

Kind = Literal["step", "total", "distance", "uncertainty"]


@dataclass(frozen=True)
class Layer:
    """One raster. A step is a month or a day, and a total is a year's or a period's sum."""

    name: str  # its file's stem
    label: str
    unit: str
    kind: Kind
    key: str = ""  # the same for a calendar month in every year: "07", or an ISO day
    days: float = 1.0
    start: date | None = None  # None for normals

    @property
    def title(self) -> str:
        """Label and unit, as a legend shows them."""
        return f"{self.label} ({self.unit})"

    @property
    def depth_per_rate(self) -> float:
        """What a step's value in mm/day is multiplied by to get this layer's unit."""
        return self.days if self.unit == "mm/month" else 1.0


@dataclass(frozen=True)
class Sheet:
    """Layers that are worked out together, such as a year's months and their total."""

    layers: tuple[Layer, ...]
    evaluate: Callable[[Places], Array]  # a row for each layer
    uses_elevation: bool
    year: int | None = None
