"""A scheme's need by month: all its crops together, over all its land."""

from collections.abc import Iterable, Sequence

import numpy as np

from etmap.arrays import Array
from etmap.crops.decades import date_label
from etmap.crops.season import CropSeason
from etmap.errors import InputError
from etmap.physics.calendar import DAYS_IN_MONTH

M3_PER_MM_HA = 10
_SECONDS_IN_MONTH = (DAYS_IN_MONTH * 86_400).astype(np.float32)
_ROUNDING = 0.005  # three shares typed as 33.4 % are meant to fill the land


class LandError(InputError):
    """The crops of a plan take more than all the land at one time."""


def net_need(seasons: Sequence[CropSeason], irrigation: Iterable[Array]) -> Array:
    """Net need in mm over the whole scheme, (12, places), from each season's need by decade."""
    by_crop = (
        (season.share * season.decades.to_months) @ need
        for season, need in zip(seasons, irrigation, strict=True)
    )
    return np.asarray(sum(by_crop))


def duty(gross_mm: Array) -> Array:
    """The steady flow in l/s/ha that delivers each month's depth, (12, places)."""
    return np.asarray(gross_mm * (1000 * M3_PER_MM_HA / _SECONDS_IN_MONTH)[:, None])


def land_in_use(seasons: Sequence[CropSeason]) -> Array:
    """The share of the scheme's land that is under a crop on each day of the year."""
    return np.asarray(sum(season.share * (season.stands() > 0) for season in seasons))


def overuse(seasons: Sequence[CropSeason], land: float = 1.0) -> float:
    """By how much the shares pass the land, summed over the days of the year."""
    return float(np.maximum(land_in_use(seasons) / land - 1 - _ROUNDING, 0).sum())


def check_land(seasons: Sequence[CropSeason], where: str) -> None:
    """Refuse shares that pass 100 % at one time."""
    if not overuse(seasons):
        return
    used = land_in_use(seasons)
    fullest = np.isclose(used, used.max())
    first = int(np.argmax(fullest & ~np.roll(fullest, 1)))
    last = first + int(np.argmin(np.roll(fullest, -first))) - 1
    when = "all year" if fullest.all() else f"from {date_label(first)} to {date_label(last)}"
    crops = ", ".join(
        f"{season.crop} {100 * season.share:.4g} % "
        f"({date_label(season.planting)} to {season.harvest})"
        for season in seasons
        if season.stands()[first]
    )
    raise LandError(
        f"{where}: the crops take {100 * used.max():.4g} % of the land {when}: {crops}. Shares "
        "cannot pass 100 % at one time. Lower a share, plant later, or end a season earlier with "
        "a `harvest` column."
    )
