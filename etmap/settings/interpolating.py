"""Options of values at the user's own places."""

import re
from typing import Any

from pydantic import field_validator

from etmap.settings.base import REQUIRED, InMemory, Writing, declare
from etmap.settings.mapping import SourceSettings

_COORDINATES = re.compile(
    r"[-+−.,;\d\s°'\"′″NSEWnsew]*\d[\s°]*[NSns]?\s*[,; ][-+−.,;\d\s°'\"′″NSEWmnsew]+"
)


class InterpolateSettings(Writing, SourceSettings):
    """The options of `interpolate_at`."""

    at: str | InMemory = declare(
        REQUIRED,
        "A table or point layer of places, or one place as LAT,LON or LAT,LON,ELEVATION.",
        metavar="FILE|LAT,LON",
        main=True,
    )

    @field_validator("at", mode="before")
    @classmethod
    def _place_as_text(cls, given: Any) -> Any:
        return ",".join(map(str, given)) if isinstance(given, list | tuple) else given

    @property
    def other_table(self) -> object:
        return None if is_typed_place(self.at) else self.at


def is_typed_place(at: object) -> bool:
    """Whether `at` is one place's coordinates, and not a table of places."""
    return isinstance(at, str) and bool(_COORDINATES.fullmatch(at))
