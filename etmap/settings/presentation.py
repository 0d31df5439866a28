"""How maps and reports present themselves."""

import math
import re
from typing import Any

from pydantic import field_validator

from etmap.settings.base import Settings, declare

_LONGEST_TEXT = 200


class Presentation(Settings):
    """What changes the look of the pictures, the report and the QGIS project, and no value."""

    heading = "Titles and colours"

    title: str | None = declare(
        None,
        "The heading of maps and reports, in place of the region's name.",
        metavar="TEXT",
        max_length=_LONGEST_TEXT,
    )
    author: str | None = declare(
        None, "Who prepared the maps and reports.", metavar="NAME", max_length=_LONGEST_TEXT
    )
    colour_range: str | None = declare(
        None,
        "Fix the ends of the annual colour scale (1000,2000) or of the monthly one (0,10).",
        metavar="LOW,HIGH",
    )

    @field_validator("title", "author", mode="before")
    @classmethod
    def _one_line(cls, given: Any) -> str | None:
        text = re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", "" if given is None else str(given))
        return " ".join(text.split()) or None

    @field_validator("colour_range", mode="before")
    @classmethod
    def _readable_range(cls, given: Any) -> str | None:
        text = ",".join(map(str, given)) if isinstance(given, list | tuple) else given
        return None if text is None else "{:.10g},{:.10g}".format(*_limits(str(text)))

    @property
    def colour_limits(self) -> tuple[float, float] | None:
        """The colour range, parsed."""
        return _limits(self.colour_range) if self.colour_range else None


def _limits(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, re.split(r"\s*[,;]\s*|(?<=\d)\s*[-–:\s]\s*", text.strip()))
    except ValueError:
        raise ValueError("write two numbers with no thousands mark, such as 1000,2000") from None
    if not (math.isfinite(high - low) and high - low >= 0.01):
        raise ValueError("the first number must be below the second")
    return low, high
