"""Options of values at the user's own places."""

import re
from pathlib import Path
from typing import Any

from pydantic import field_validator

from etmap.settings.area import AreaSettings, as_layer, readable_size
from etmap.settings.base import REQUIRED, InMemory, Writing, declare
from etmap.settings.mapping import SourceSettings

# Two numbers or more, with nothing between but signs, hemispheres and the marks of an angle.
_MARKS = r"[-+−.,;:\s°º˚'\"′″’”NSEWOdmnsew]"
_COORDINATES = re.compile(rf"{_MARKS}*\d+(?:{_MARKS}+\d+)+{_MARKS}*")
_APART = re.compile(r"[,;\s]|[NSEWOnsew]")


class InterpolateSettings(Writing, SourceSettings):
    """The options of `interpolate_at`."""

    heading = "Polygons"
    gives_series = True

    at: str | InMemory = declare(
        REQUIRED,
        "A table or layer of places, polygons for their area means, or one place as LAT,LON or "
        "LAT,LON,ELEVATION.",
        metavar="FILE|LAT,LON",
        main=True,
    )
    output: Path | None = declare(
        None, "Write the table to this .csv, .parquet or .nc file.", metavar="FILE", main=True
    )
    zone_field: str | None = declare(None, "The field that names the polygons.", metavar="FIELD")
    resolution: str | None = declare(
        None, "The size of the cells that are averaged, in degrees or as 1km.", metavar="SIZE"
    )

    @field_validator("at", mode="before")
    @classmethod
    def _as_text_or_table(cls, given: Any) -> Any:
        given = as_layer(given)
        return ",".join(map(str, given)) if isinstance(given, list | tuple) else given

    _readable_size = field_validator("resolution", mode="before")(readable_size)

    @property
    def other_table(self) -> object:
        return None if is_typed_place(self.at) else self.at


class BasinSettings(AreaSettings, InterpolateSettings):
    """The same with the polygons as a region, so that they get the cells of its map."""

    @classmethod
    def at_polygons(cls, settings: InterpolateSettings) -> "BasinSettings":
        """From settings whose `at` holds polygons."""
        return cls.model_construct(settings.model_fields_set, **dict(settings), region=settings.at)

    @property
    def other_table(self) -> object:
        return None


def is_typed_place(at: object) -> bool:
    """Whether `at` is one place's coordinates, and not a table of places."""
    return isinstance(at, str) and bool(_COORDINATES.fullmatch(at) and _APART.search(at))
