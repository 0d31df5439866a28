"""When a field crop is planted at a place, and how long it stands there.

The bundled crop calendar (GGCMI Phase 3, at 0.5°) knows a season's length only near its own
planting day. At other dates a small model of the season's warmth takes over by degrees.
`benchmarks/seasons.py` packs the calendar, fits the model and scores both.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array, Indices
from etmap.crops.decades import YEAR, days_after
from etmap.crops.stages import GrowingClimate

CALENDAR_PATH = Path(__file__).parents[1] / "data" / "crop_calendar.npz"
MODEL_PATH = CALENDAR_PATH.with_name("season_lengths.json")
# The calendar's layers that tell of each crop. The first is its main season.
LAYERS = {
    "barley": ("bar", "swh", "wwh"),
    "cassava": ("cas",),
    "cotton": ("cot",),
    "groundnuts": ("nut",),
    "maize": ("mai",),
    "millet": ("mil",),
    "oats": ("bar", "swh", "wwh"),
    "potatoes": ("pot",),
    "pulses": ("bea", "pea"),
    "rapeseed": ("rap",),
    "rice": ("ri1", "ri2"),
    "rye": ("rye", "wwh"),
    "sorghum": ("sor",),
    "soybeans": ("soy",),
    "sugarbeets": ("sgb",),
    "sunflower": ("sun",),
    "wheat": ("swh", "wwh"),
}
OVERWINTERING = frozenset({"barley", "oats", "rapeseed", "rye", "wheat"})
_NORTH, _WEST, _CELL = 83.75, -179.75, 0.5  # degrees: the first cell's centre, and a cell's side
# Round figures from the flat middle of a search on the calendars of Sacks et al. (2010).
_NEAR_DAYS = 20  # a cell's weight falls off as a bell curve this wide, with the planting day
_MODEL_WEIGHT = 0.5
_PLAUSIBLE = 0.3  # a cell counts less if its length is this far from the model's, as a logarithm
# Of the irrigated and the rain-fed calendar, when planted on the very day. Plans are irrigated.
_CALENDAR_WEIGHTS = np.array([1.0, 0.5])[:, None, None]
_MADE_UP = 0.5  # of a delay in planting, by the harvest
# A crop that waits through the winter ripens at much the same date, whenever it was sown.
_WINTER_SEASON_DAYS, _WINTER_NEAR_DAYS, _WINTER_MADE_UP = 200, 40, 0.9
_SAME_SEASON_DAYS = 45
_STEP = 5  # days, of which the middle one stands for all
_IRRIGATED = 0
# °C in the coldest month. Below the first, winter kills wheat. Above the second, every small grain
# is grown through the winter, whatever its variety.
_KILLING_WINTER, _MILD_WINTER = -10, 8


@dataclass(frozen=True)
class LengthModel:
    """The logarithm of a season's days, as a crop's own level plus a sum over `warmth_features`."""

    levels: dict[str, float]
    limits: dict[str, list[float]]  # the fewest and most days of each crop's real seasons
    overwintering: list[float]  # the features' weights for crops that can stand through a winter
    others: list[float]

    def days(self, crop: str, planting: Indices, climate: GrowingClimate) -> Array:
        """The length of each place's season, or NaN if its temperatures are unknown."""
        weights = self.overwintering if crop in OVERWINTERING else self.others
        days = np.exp(self.levels[crop] + np.array(weights) @ warmth_features(planting, climate))
        fewest, most = self.limits[crop]
        return np.asarray(np.clip(days, fewest, most))


@cache
def bundled_model() -> LengthModel:
    """The model that ships with etmap."""
    return LengthModel(**json.loads(MODEL_PATH.read_text("utf-8")))


def warmth_features(planting: Indices, climate: GrowingClimate) -> Array:
    """What the year after planting is like, (figure, place), scaled to lie near 0."""
    temperature = climate.temperatures_on(planting + np.arange(_STEP // 2, YEAR, _STEP)[:, None])

    def slowness(base: float, most: float, degree_days: float) -> Array:
        """How much longer some degree-days take than at the fastest, as a logarithm."""
        warmth = _STEP * np.clip(temperature - base, 0.01, most)
        still_wanted = degree_days - (warmth.cumsum(axis=0) - warmth)
        days = _STEP * np.clip(still_wanted / warmth, 0, 1).sum(axis=0)
        return np.asarray(np.log(days * most / degree_days))

    def mean(first_day: int, last_day: int) -> Array:
        return np.asarray(temperature[first_day // _STEP : last_day // _STEP].mean(axis=0))

    return np.array(
        [
            slowness(5, 10, 900),
            slowness(5, 5, 500),
            slowness(0, 25, 2000),
            mean(0, 120) / 10 - 2,
            mean(120, 180) / 10 - 2,
            (mean(60, 120) - mean(0, 30)) / 10,
            np.ptp(temperature, axis=0) / 20,
        ]
    )


def season_length(
    crop: str, planting: Indices, climate: GrowingClimate, model: LengthModel | None = None
) -> Array:
    """The days from planting to harvest, or NaN for a crop or a climate that the model lacks.

    Parameters
    ----------
    crop : str
        The crop as the calendars name it, which is `Crop.calendar`.
    planting : ndarray of int
        Each place's day of the year, from 0.
    climate : GrowingClimate
        Without a latitude and longitude, the model alone gives the length.
    model : LengthModel, optional
        In place of the bundled one.
    """
    model = model or bundled_model()
    if crop not in model.levels:
        return np.full(len(climate), np.nan)
    modelled = model.days(crop, planting, climate)
    total = _MODEL_WEIGHT * modelled
    weight = np.full(len(climate), _MODEL_WEIGHT)
    for layer in LAYERS.get(crop, ()):
        nearness, usual, days = _cells_around(layer, climate)
        delay = days_after(usual, planting)
        waits = (days > _WINTER_SEASON_DAYS) & (crop in OVERWINTERING)
        near_days = np.where(waits, _WINTER_NEAR_DAYS, _NEAR_DAYS)
        made_up = np.where(waits, _WINTER_MADE_UP, _MADE_UP)
        weights = _CALENDAR_WEIGHTS * nearness * np.exp(-0.5 * (delay / near_days) ** 2)
        weights *= days >= model.limits[crop][0]  # some cells have seasons of a week or two
        days = days - made_up * delay
        if crop in OVERWINTERING:  # it has their long seasons even where there is no winter
            weights *= np.exp(-0.5 * (np.log(np.maximum(days, 1) / modelled) / _PLAUSIBLE) ** 4)
        total += (weights * days).sum(axis=(0, 1))
        weight += weights.sum(axis=(0, 1))
    return np.asarray(total / weight)


def usual_planting(crop: str, climate: GrowingClimate, *, winter: bool | None = None) -> Array:
    """The day on which the irrigated crop is planted, or NaN where the calendar lacks the place.

    `winter` tells winter wheat from spring wheat. Without it, the coldest month decides.
    """
    cells = _cells_around(LAYERS[crop][0], climate)
    if "wwh" in LAYERS[crop]:
        coldest = climate.temperature.min(axis=0)
        in_winter = coldest > _MILD_WINTER
        if crop == "wheat":
            in_winter |= ~(coldest < _KILLING_WINTER) if winter is None else winter
        cells = np.where(in_winter, _cells_around("wwh", climate), cells)
    nearness, usual, _ = cells[:, _IRRIGATED]
    # The mean of an autumn and a spring sowing would be a date on which no one sows.
    nearest = usual[nearness.argmax(axis=0), np.arange(len(climate))]
    later = days_after(nearest, usual)
    weights = nearness * (abs(later) <= _SAME_SEASON_DAYS)
    weight = np.where(nearness.any(axis=0), weights.sum(axis=0), np.nan)
    return np.asarray(np.round(nearest + (weights * later).sum(axis=0) / weight) % YEAR)


def _cells_around(layer: str, climate: GrowingClimate) -> Array:
    """Bilinear weights, planting days and lengths, each (irrigated or rain-fed, 4 cells, place)."""
    cells = _layer(layer)
    y, x = (_NORTH - climate.lat) / _CELL, (climate.lon - _WEST) / _CELL
    is_covered = (y >= 0) & (y < cells.shape[2] - 1) & np.isfinite(x)
    y, x = np.where(is_covered, y, 0), np.where(is_covered, x, 0)
    rows = np.floor(y).astype(int) + np.array([[0], [0], [1], [1]])
    columns = np.floor(x).astype(int) + np.array([[0], [1], [0], [1]])
    planting, days = cells[:, :, rows, columns % cells.shape[3]]
    nearness = (1 - abs(rows - y)) * (1 - abs(columns - x)) * (days > 0) * is_covered
    return np.array([nearness, planting, days])


@cache
def _layer(name: str) -> NDArray[np.int16]:
    """Shaped (planting day or length, irrigated or rain-fed, row, column). The sea has 0 days."""
    with np.load(CALENDAR_PATH) as layers:
        return np.asarray(layers[name])
