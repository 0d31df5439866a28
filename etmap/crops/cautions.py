"""What a reader of irrigation figures should know about the seasons behind them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from etmap.arrays import Array, Mask
from etmap.crops.decades import YEAR
from etmap.crops.plan import GROWTH_TEMPERATURE
from etmap.crops.season import CropSeason
from etmap.errors import Finding, some_of

_MID_SEASON = 2


def too_cold(season: CropSeason, temperature: Array) -> Mask:
    """Whether it is too cold for growth in mid-season, from monthly means of (12, places)."""
    # A crop that stands all year rests in the cold, and takes no harm from it.
    limit = GROWTH_TEMPERATURE if season.days < YEAR else 0
    return np.asarray(season.stage_months(_MID_SEASON) @ temperature < limit)


def cold_findings(where: Mapping[str, Sequence[str]]) -> list[Finding]:
    """Given the places where each crop is too cold. Its need there would look safely low."""
    return [
        Finding(
            "too-cold",
            f"It is too cold for {crop} to grow in its mid-season in {some_of(places)}, so its "
            "need there means little. Check its planting date.",
        )
        for crop, places in where.items()
        if places
    ]


def season_findings(seasons: Sequence[CropSeason]) -> Iterator[Finding]:
    """Seasons that were shortened, and how the scheme counts those of over a year."""
    if crops := dict.fromkeys(season.crop for season in seasons if season.shortened):
        yield Finding(
            "shortened-season",
            f"The stage lengths that best fit the climate would keep {some_of(crops)} on the land "
            "after the next crop is planted, so a shorter set of FAO-56's is used where that "
            "happens. Give a `harvest` date to settle it.",
        )
    if crops := dict.fromkeys(season.crop for season in seasons if season.days > YEAR):
        yield Finding(
            "long-season",
            f"The season of {some_of(crops)} is longer than a year. Its own figures are for the "
            "whole season. In the scheme, its land is under the crop all year, and where the old "
            "and the young crop stand at one time each has half of that land.",
            "note",
        )
