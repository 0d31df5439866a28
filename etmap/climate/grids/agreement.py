"""Whether some grids belong together, and whether their temperatures are what ET0 needs."""

from collections.abc import Mapping

import numpy as np

from etmap.arrays import mean_known
from etmap.climate.grids.cube import Cube
from etmap.climate.grids.publishers import POWER_MONTHS, period_in
from etmap.climate.grids.series import GridSeries
from etmap.climate.grids.units import Probe
from etmap.errors import Finding, InputError
from etmap.weather import dates

# A month's mean daily range is seldom this many times the world climate's.
_WIDEST_RANGE = 1.7


def require_one_run(held: Mapping[str, list[Cube]]) -> None:
    """Refuse a mixture of climate models, scenarios or calendars, or of temperatures' periods."""
    cubes = [cube for name in held if name != "elevation" for cube in held[name]]
    normals = [cube for cube in held["tmax"] + held["tmin"] if _is_normal(cube)]
    periods = ((period_in(cube.about), cube) for cube in normals)
    for what, differing in (
        ("model", {cube.climate_model: cube for cube in cubes if cube.climate_model}),
        ("calendar", {cube.calendar: cube for cube in cubes if cube.hours is not None}),
        ("scenario", {cube.scenario: cube for cube in cubes if cube.scenario}),
        ("period", {f"{years[0]}-{years[1]}": cube for years, cube in periods if years}),
    ):
        if len(differing) > 1:
            (one, first), (other, second) = list(differing.items())[:2]
            raise InputError(
                f"{first} and {second} differ in {what} ({one}, {other}). Give the files of one "
                "model, scenario and period at a time."
            )


def outdated_humidity(held: Mapping[str, list[Cube]]) -> dict[str, Finding]:
    """Today's normals of vapour beside a scenario's temperatures, which would dry its air."""
    if not (scenario := held["tmax"][0].scenario):
        return {}
    outdated = {}
    for name in ("ea", "tdew", "specific_humidity"):
        if name in held and _is_normal(held[name][0]) and not held[name][0].scenario:
            message = (
                f"{held[name][0]} is not used: the warmer air of {scenario} holds more vapour "
                "than today's."
            )
            outdated[name] = Finding("grid-unused", message)
    return outdated


def check_temperatures(
    probes: Mapping[str, Probe], used: Mapping[str, GridSeries]
) -> list[Finding]:
    """Refuse swapped temperatures, and look out for a month's extremes in place of its means."""
    high, low = used["tmax"], used["tmin"]
    if high.step != "daily" and high.cubes[0].name == "T2M_MAX":
        raise InputError(f"{high}: {POWER_MONTHS}")
    if not np.array_equal(high.dates, low.dates):
        return []
    tmax, tmin = (probes[name].values(used[name].unit) for name in ("tmax", "tmin"))
    daily_range = mean_known(tmax) - mean_known(tmin)
    if daily_range <= 0:
        raise InputError(
            f"{high} (tmax) is no warmer than {low} (tmin). Are the files swapped, or the same?"
        )
    if high.step == "daily":
        return []
    usual = mean_known(probes["tmax"].world("tmax") - probes["tmax"].world("tmin"))
    if not daily_range > _WIDEST_RANGE * usual:
        return []
    message = (
        f"{high} is {daily_range:.0f} °C above {low}, where {usual:.0f} °C is usual. If they "
        "hold each month's extremes, and not the means of its days' extremes, ET0 is far too high."
    )
    return [Finding("grid-range", message, "serious")]


def _is_normal(cube: Cube) -> bool:
    return not dates.year_of(cube.dates).any()
