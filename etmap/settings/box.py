"""A region given as its four edges."""

import re
from dataclasses import dataclass

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_NUMBERS = re.compile(rf"[\s(\[]*{_NUMBER}(?:[\s,;°]+{_NUMBER})+[\s)\]°]*")


@dataclass(frozen=True)
class Box:
    """Edges in degrees. `east` is always the larger, and passes 180 across the date line."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def parse(cls, text: str) -> "Box | None":
        """Read `-109,37,-102,41`. Text that is not a list of numbers gives None."""
        if not (edges := numbers_in(text)):
            return None
        if len(edges) != 4:
            raise ValueError("write four numbers, W,S,E,N, with a point as the decimal mark")
        west, south, east, north = edges
        if max(abs(south), abs(north)) > 90 or min(west, east) < -180 or max(west, east) > 360:
            raise ValueError(
                "write W,S,E,N in degrees: the longitude comes first, and a latitude is at most 90"
            )
        if south >= north or west == east:
            raise ValueError("in W,S,E,N the south must be below the north, and the sides apart")
        width = east - west if west < east else (east - west) % 360
        if west > east and not 0 < width <= 180:
            raise ValueError(
                "the west is east of the east. Swap the two or, for a box that crosses the date "
                f"line and is so wide, write the east as {east + 360:g}"
            )
        if width >= 360:
            return cls(-180.0, south, 180.0, north)
        turn = 360 * (west >= 180)
        return cls(west - turn, south, (east if west < east else west + width) - turn, north)

    @property
    def name(self) -> str:
        """For titles: `109°W to 102°W, 37°N to 41°N`."""
        east = self.east - 360 * (self.east > 180)
        sides = (f"{abs(lon):g}°{'EW'[lon < 0]}" for lon in (self.west, east))
        ends = (f"{abs(lat):g}°{'NS'[lat < 0]}" for lat in (self.south, self.north))
        return f"{' to '.join(sides)}, {' to '.join(ends)}"


def numbers_in(text: str) -> list[float]:
    """The numbers of a box or a point, or none if the text is anything else."""
    text = text.replace("−", "-")
    return list(map(float, re.findall(_NUMBER, text))) if _NUMBERS.fullmatch(text) else []
