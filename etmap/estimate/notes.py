"""What the user should be told about a set of estimates."""

from collections.abc import Collection, Iterator

import numpy as np

from etmap.arrays import Mask
from etmap.errors import Finding, InputError, Level, some_of
from etmap.estimate import drivers
from etmap.estimate.model.intervals import FAR_KM
from etmap.estimate.model.local import LocalCheck
from etmap.estimate.normals import DAYS_FOR_A_MEAN
from etmap.estimate.results import Flag, Results
from etmap.messages import option, station_label, unused_option
from etmap.methods import (
    BOOSTED,
    EXACT_METHODS,
    GIVEN,
    INPUT_WORDS,
    METHODS,
    PENMAN_MONTEITH,
    PMT,
    THORNTHWAITE,
    Method,
    methods_to_try,
    potential_method,
)
from etmap.physics.calendar import MONTH_NAMES
from etmap.records.stationset import StationSet
from etmap.settings.estimating import MethodSettings
from etmap.variables import WEATHER
from etmap.weather.arrays import Weather, arguments_of

_FALLBACKS = {
    BOOSTED: ("fallback", "ET0 is estimated"),
    GIVEN: ("own-et0", "the record's own ET0 is used"),
}
_COLUMN_NAMES = ("rh", "wind", "rs")  # under which each driver can be pointed out
_FLAG_NOTES: dict[Flag, tuple[str, Level]] = {
    Flag.OUTSIDE_TRAINING_RANGE: (
        "Temperature, elevation or sun is outside the range that the model was trained on, so do "
        "not rely on the estimate",
        "warning",
    ),
    Flag.FAR_FROM_TRAINING: (
        f"The model has seen no station within {FAR_KM:.0f} km, so its intervals are wider",
        "warning",
    ),
    Flag.NO_SOIL_HEAT: (
        "With neither neighbouring month, soil heat flux is taken as G = 0",
        "note",
    ),
}


def notes_on(
    stations: StationSet, weather: Weather, results: Results, settings: MethodSettings
) -> Iterator[Finding]:
    """Findings on blank records, fallbacks and flags. Raises if every record is blank."""
    method = settings.method
    if (blank := results.open()).all():
        raise InputError(_nothing_computed(settings, _lacking(weather, blank, settings)))
    if blank.any() and (blank := blank & ~_only_rain(stations)).any():
        lacking = _lacking(weather, blank, settings)
        yield _listing("no-et0", f"For lack of {lacking}, there is no ET0", stations, blank)
    yield from potential_note(settings)
    if method == "auto":
        yield from _fallbacks(stations, weather, results)
        yield from _unread_columns(stations, weather, results)
    if BOOSTED in methods_to_try(method) and (short := results.by(PMT)).any():
        text = (
            f"The model needs a full position and a monthly mean, or {DAYS_FOR_A_MEAN} days of one "
            "calendar month, so FAO-56's stand-ins (pmt) are used"
        )
        yield _listing("pmt-fallback", text, stations, short)
    for flag, (text, level) in _FLAG_NOTES.items():
        if (flagged := results.flagged(flag)).any():
            if flag is Flag.FAR_FROM_TRAINING and not settings.model:
                level = "note"  # the bundled model has the world climate to go by
            yield _listing(flag.spelled, text, stations, flagged, level)
    if (results.by(BOOSTED) & np.isnan(weather.u2)).any():
        yield wind_note(settings)
    if settings.warming:
        yield warming_note(settings)
    used = [method for method in METHODS.values() if results.by(method).any()]
    without_wind = [m for m in used if (results.by(m) & np.isnan(weather.u2)).any()]
    yield from unused_options(settings, used, without_wind)


def unused_options(
    settings: MethodSettings, used: Collection[Method], without_wind: Collection[Method]
) -> list[Finding]:
    """Given the methods that gave any value, and those that gave one with no measured wind."""
    reasons = {}
    if settings.model and BOOSTED not in used:
        reasons["model"] = "no ET0 has to be estimated by a model"
    takes_wind = any(method.equation == PENMAN_MONTEITH.equation for method in without_wind)
    if settings.assume_wind is not None and not takes_wind:
        reasons["assume_wind"] = "no ET0 here needs a wind that was not measured"
    estimates_wind = BOOSTED in without_wind and settings.assume_wind is None
    if settings.site != "farm" and (settings.model or not estimates_wind):
        reasons["site"] = "the bundled model estimates no wind here"
    return [unused_option(name, reason) for name, reason in reasons.items()]


def wind_note(settings: MethodSettings) -> Finding:
    """What wind stands in where none is measured."""
    if settings.assume_wind is not None:
        source = f"taken as {settings.assume_wind:g} m/s at 2 m, by {option('assume_wind')}"
    elif settings.model:
        source = "estimated as at the stations that your model was trained on"
    elif settings.site == "farm":
        source = (
            f"estimated for farmland. For airports and exposed sites, use {option('site', 'open')}"
        )
    else:
        source = "estimated for open ground, such as an airport"
    return Finding("estimated-wind", f"Where no wind is measured, it is {source}.", "note")


def potential_note(settings: MethodSettings) -> list[Finding]:
    """That the method's values are no ET0, if that is so."""
    method = potential_method(settings.method)
    return [Finding("not-grass-reference", method.caution)] if method else []


def warming_note(settings: MethodSettings) -> Finding:
    """What `warming` changes, and what it holds."""
    degrees, method = settings.warming, potential_method(settings.method) or PENMAN_MONTEITH
    return Finding(
        "warming",
        f"ET0 is for air that is {abs(degrees):g} °C {'warmer' if degrees > 0 else 'cooler'} by "
        f"{method.title}, with relative humidity, wind and radiation held as they are.",
    )


def local_note(check: LocalCheck) -> Finding:
    """Whether the user's full stations correct the estimates, and why."""
    test = (
        f"With each left out in turn, RMSE goes from {check.before:.2f} to {check.after:.2f} mm/day"
    )
    full = f"the {check.stations:,} stations with a known ET0"
    if check.used:
        return Finding("local-correction", f"Estimates are corrected from {full}. {test}.")
    message = f"Estimates are not corrected from {full}. {test}: no clear gain."
    return Finding("local-correction", message, "note")


def _only_rain(stations: StationSet) -> Mask:
    others = [name for name in WEATHER if name != "rain" and name in stations.records]
    no_others = stations.records[others].isna().all(axis="columns").to_numpy()
    return np.asarray(no_others & ~np.isnan(stations.values("rain")))


def _fallbacks(stations: StationSet, weather: Weather, results: Results) -> Iterator[Finding]:
    """Where a user would expect Penman-Monteith: at stations with more than thermometers."""
    for method, (code, outcome) in _FALLBACKS.items():
        if (gaps := results.by(method)).any():
            site = stations.site_rows()
            gaps &= np.bincount(site, weights=weather.measured().any(axis=1))[site] > 0
        if gaps.any():
            lacking = _lacking(weather, gaps, MethodSettings(method=PENMAN_MONTEITH.name))
            yield _listing(code, f"For lack of {lacking}, {outcome}", stations, gaps)


def _unread_columns(stations: StationSet, weather: Weather, results: Results) -> Iterator[Finding]:
    """An input that is estimated may be in the file, under a header that etmap does not know."""
    if any(finding.code == "column-proposed" for finding in stations.findings):
        return  # that one says which column it is
    unread = dict.fromkeys(name for source in stations.sources for name in source.unused_numeric)
    if not unread or not (estimated := results.by(BOOSTED, PMT)).any():
        return
    lacking = np.flatnonzero(~weather.measured()[estimated].all(axis=0))
    if lacking.size:
        inputs = " or ".join(drivers.NAMES[at] for at in lacking)
        example = option("column", {_COLUMN_NAMES[lacking[0]]: "HEADER"})
        yield Finding(
            "unread-columns",
            f"Some {inputs} had to be estimated, while these columns of numbers were not read: "
            f"{some_of(map(repr, unread), 12)}. If one holds it, point to it, as in {example}.",
        )


def _lacking(weather: Weather, blank: Mask, settings: MethodSettings) -> str:
    """In words, what some records lack for the last method that was tried."""
    method = methods_to_try(settings.method)[-1]
    if method.equation is None:
        return "an et0 value"
    if settings.method == "auto" and not weather.has_temperatures().any():
        return "an et0 value, or Tmax and Tmin"
    known = {"Tmax and Tmin": weather.has_temperatures(), "latitude": ~np.isnan(weather.ra)}
    if "elevation" in arguments_of(method.equation):
        known["elevation"] = ~np.isnan(weather.elevation)
    weather = weather.with_wind(settings.assume_wind)
    for name in method.measured:
        known[INPUT_WORDS[name]] = ~np.isnan(getattr(weather, name))
    lacking = " or ".join(name for name, there in known.items() if not there[blank].all())
    if not lacking and method is THORNTHWAITE:
        return f"a monthly mean, or {DAYS_FOR_A_MEAN} days of one calendar month"
    return lacking


def _nothing_computed(settings: MethodSettings, lacking: str) -> str:
    remedy = "`etmap check` shows which columns were read."
    if settings.method in EXACT_METHODS:
        remedy += f" {option('method', 'auto')} estimates ET0 from whatever there is."
    asked = option("method", settings.method)
    return f"No record gives ET0 by {asked}, for lack of {lacking}. {remedy}"


def _listing(
    code: str, text: str, stations: StationSet, chosen: Mask, level: Level = "warning"
) -> Finding:
    """The text, and then `at Multan in March, Quetta in 3 months from May`."""
    rows = np.flatnonzero(chosen)
    sites, first, counts = np.unique(
        stations.site_rows()[rows], return_index=True, return_counts=True
    )
    firsts = stations.records[["step", "month", "year", "date"]].iloc[rows[first]]
    listed = {
        station: f"{station_label(station, name)} {_when(count, *record)}"
        for (station, name), record, count in zip(
            stations.sites["name"].iloc[sites].items(),
            firsts.itertuples(index=False),
            counts.tolist(),
            strict=True,
        )
    }
    return Finding.listing(code, f"{text} at ", listed, level=level)


def _when(count: int, step: str, month: int, year: int, date: object) -> str:
    """So many records, of which this is the first."""
    if step == "daily":
        first = f"{date:%Y-%m-%d}"
        return f"on {first}" if count == 1 else f"on {count:,} days from {first}"
    if step == "normal" and count == 12:
        return "all year"
    first = MONTH_NAMES[month - 1] + ("" if step == "normal" else f" {year}")
    return f"in {first}" if count == 1 else f"in {count:,} months from {first}"
