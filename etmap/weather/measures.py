"""What each measured variable can be. A new one needs a row in `MEASURES`, and no code.

The tolerances are a little wider than the largest true departures in the records of
benchmarks/screening.py. The fixed limits of a station's variables are in the glossary.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from etmap.arrays import Array, Mask, Values
from etmap.physics import air, radiation, reference
from etmap.variables import STATION_COLUMNS, WEATHER

Fields = Mapping[str, Array]  # variables by name, all of one shape
Sides = tuple[float, float]  # downwards and upwards
NEVER: Sides = (np.inf, np.inf)
TEMPERATURES = ("tmax", "tmin")
RELATIVE_HUMIDITIES = ("rh", "rh_max", "rh_min")  # may pass 100 % in fog, and then count as 100

# Twilight and refraction add a little to what geometry allows, in MJ/m²/day and in hours.
EXTRA_RADIATION, EXTRA_SUNSHINE = 1.5, 1.0
DARKEST_DAY = 0.005  # of the radiation above the atmosphere; less is a dead sensor
WINDIEST_MONTH = 20.0  # m/s
LONGEST_FOG = 40  # days on end of saturated air
WETTEST_MONTH = 310.0  # mm/day; Cherrapunji's July 1861 came to 300


@dataclass(frozen=True)
class Element:
    """An element of the climate, and how far its true monthly means depart from the usual.

    A departure is a difference in °C for temperatures, and the logarithm of a ratio for the rest.
    """

    name: str  # in the world climate
    offset: float | None  # added before a ratio is taken, so that small values do not count
    place: Sides  # a place from the world climate; more earns a finding
    month: Sides = NEVER  # a month from the rest of its year
    year: Sides = NEVER  # a year from the place's other years
    columns: Sides = NEVER  # a year from what its own temperatures and the sun allow
    guide: Callable[[Fields], Array] | None = None  # a rough value from `tmax`, `tmin` and `ra`


def _saturated_at_night(weather: Fields) -> Array:
    return air.saturation_pressure(weather["tmin"])


def _radiation_from_range(weather: Fields) -> Array:
    daily_range = np.abs(weather["tmax"] - weather["tmin"])
    return np.asarray(0.16 * weather["ra"] * np.sqrt(daily_range))  # FAO-56 eq. 50


def _hargreaves(weather: Fields) -> Array:
    return reference.hargreaves(tmax=weather["tmax"], tmin=weather["tmin"], ra=weather["ra"])


# fmt: off
DAY_HEAT = Element("tmax", None, place=(8, 8), month=(13, 13), year=(8, 8))
# Cold air pools over snow, so a month's nights can be far colder than usual.
NIGHT_HEAT = Element("tmin", None, place=(8, 8), month=(18, 16), year=(8, 8))
HUMIDITY = Element("ea", 0.1, place=(0.75, 0.45), month=(0.7, 0.7), year=(0.5, 0.35),
                   columns=(0.4, np.inf), guide=_saturated_at_night)
RADIATION = Element("rs", 2.0, place=(0.35, 0.3), month=(0.62, 0.5), year=(0.35, 0.3),
                    columns=(0.42, np.inf), guide=_radiation_from_range)
WIND = Element("u2", 0.3, place=(1.3, 0.8), month=(1.1, 1.1), year=(1.1, 0.8))
ET0 = Element("et0", 0.5, place=(0.42, 0.42), month=(0.65, 0.55), year=(0.45, 0.45),
              columns=(1.0, 0.8), guide=_hargreaves)
RAIN = Element("rain", 0.05, place=(2.0, 1.7))  # any month or year can be a drought
# fmt: on


@dataclass(frozen=True)
class Measure:
    """How a variable's true values behave."""

    element: Element | None = None
    # Its monthly means as the element, given the month's `tmax`, `tmin`, `ra` and `daylight`.
    as_element: Callable[[Array, Fields], Array] | None = None
    moves: Sides | None = (-np.inf, np.inf)  # outside this range, a true value can stay for weeks
    steady_days: int = 4  # for which a true value can stay the same inside that range
    resting_days: float = np.inf  # and outside it
    noise: float = 0  # up to this, a day's reading is what a dead sensor gives for zero
    spike: Sides = NEVER  # the least by which a false day stands out from its month
    spoils: Literal["month", "year"] = "year"  # what is lost with many impossible values in it
    limits: Sides | None = None  # of a variable that is not in the stations' glossary


def _of_dew_point(tdew: Array, weather: Fields) -> Array:
    return air.saturation_pressure(tdew)


def _of_rh(rh: Array, weather: Fields) -> Array:
    return np.asarray(air.saturation_pressure((weather["tmax"] + weather["tmin"]) / 2) * rh / 100)


def _of_rh_max(rh_max: Array, weather: Fields) -> Array:
    return np.asarray(air.saturation_pressure(weather["tmin"]) * rh_max / 100)


def _of_rh_min(rh_min: Array, weather: Fields) -> Array:
    return np.asarray(air.saturation_pressure(weather["tmax"]) * rh_min / 100)


def _of_sunshine(sunshine: Array, weather: Fields) -> Array:
    daylight, ra = weather["daylight"], weather["ra"]
    return radiation.radiation_from_sunshine(sunshine=sunshine, daylight=daylight, ra=ra)


# Temperatures come first, because the rest are judged with their help.
MEASURES = {
    "tmax": Measure(DAY_HEAT, spike=(20, 15)),
    "tmin": Measure(NIGHT_HEAT, spike=(15, 15)),
    "ea": Measure(HUMIDITY, moves=(0.1, np.inf)),
    "tdew": Measure(HUMIDITY, _of_dew_point),
    "rh": Measure(HUMIDITY, _of_rh, moves=(0, 95), resting_days=LONGEST_FOG),
    "rh_max": Measure(HUMIDITY, _of_rh_max, moves=(0, 90)),
    "rh_min": Measure(HUMIDITY, _of_rh_min, moves=(0, 95), resting_days=LONGEST_FOG),
    "specific_humidity": Measure(moves=(0.0006, np.inf), limits=(1e-7, 0.05)),
    "vpd": Measure(moves=(0.1, np.inf), limits=(0, 15)),
    "rs": Measure(RADIATION, moves=(1, np.inf), spoils="month"),
    "sunshine": Measure(RADIATION, _of_sunshine, moves=(0.1, 24), steady_days=14),
    "u2": Measure(WIND, noise=0.1),
    "et0": Measure(ET0, moves=(1, np.inf), spike=(np.inf, 8)),
    "rain": Measure(RAIN, moves=None),
}
MEASURES |= {name: Measure(moves=None) for name in WEATHER if name not in MEASURES}
del MEASURES["tmean"]  # it is screened as the extremes that it gives


def possible_range(
    name: str, *, lat: Values, day: Values, is_day: Mask | bool
) -> tuple[Values, Values]:
    """The least and the most that a variable can be, in etmap's unit.

    Parameters
    ----------
    lat
        In degrees. Where it is NaN, the sun sets no bounds.
    day
        Of the year. It broadcasts with `lat` and `is_day`.
    is_day
        False for the mean of a month.
    """
    low, high = MEASURES.get(name, Measure()).limits or STATION_COLUMNS[name].limits
    if name == "rs":
        ra = radiation.extraterrestrial_radiation(lat=lat, day=day)
        return np.where(ra > 5, DARKEST_DAY * ra, low), np.fmin(ra + EXTRA_RADIATION, high)
    if name == "sunshine":
        return low, np.fmin(radiation.daylight_hours(lat=lat, day=day) + EXTRA_SUNSHINE, high)
    if name == "u2":
        return low, np.where(is_day, high, WINDIEST_MONTH)
    if name == "rain":
        return low, np.where(is_day, high, WETTEST_MONTH)
    return low, high


class Contradiction(NamedTuple):
    """Values that cannot be true beside another variable of the same time and place."""

    names: tuple[str, ...]  # what is set aside; the first is the subject of `relation`
    relation: str
    other: str
    where: Mask


def contradictions(values: Fields) -> Iterator[Contradiction]:
    """Each way in which some variables can contradict each other.

    What one sets aside should be blanked in `values` before the next is asked for.
    """
    if "tmax" in values and "tmin" in values:
        yield Contradiction(TEMPERATURES, "is below", "tmin", values["tmax"] < values["tmin"])
        # A day's only reading is often copied into both. Zeros fill the gaps of many tables, and
        # the edges of a raster that a GIS has clipped.
        yield Contradiction(TEMPERATURES, "equals", "tmin", values["tmax"] == values["tmin"])
    if "rh_max" in values and "rh_min" in values:
        crossed = values["rh_max"] < values["rh_min"]
        yield Contradiction(("rh_max", "rh_min"), "is below", "rh_min", crossed)
    if "tmax" in values and "tdew" in values:
        yield Contradiction(("tdew",), "is above", "tmax", values["tdew"] > values["tmax"] + 2)
    if "tmax" in values and "ea" in values:
        too_moist = values["ea"] > 1.2 * air.saturation_pressure(values["tmax"]) + 0.05
        yield Contradiction(("ea",), "kPa is more than air can hold at", "tmax", too_moist)
