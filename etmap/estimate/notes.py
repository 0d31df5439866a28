"""What the user should be told about a set of estimates."""

from collections.abc import Iterator

import numpy as np

from etmap.errors import Finding, InputError
from etmap.estimate import drivers
from etmap.estimate.model.domain import FAR_KM
from etmap.estimate.model.local import LocalCheck
from etmap.estimate.normals import DAYS_FOR_A_MEAN
from etmap.estimate.results import Flag, Results
from etmap.estimate.weather import Mask, Weather
from etmap.messages import counted, option
from etmap.physics.calendar import MONTH_NAMES
from etmap.records.stationset import StationSet

_NAMED = 5
_FALLBACKS = {"boosted": "ET0 is estimated", "given": "the record's own ET0 is used"}
_FLAG_NOTES = {
    Flag.OUTSIDE_TRAINING_RANGE: (
        "outside-training-range",
        "Temperature, elevation or sun is outside the range that the model was trained on, so do "
        "not rely on the estimate in",
    ),
    Flag.FAR_FROM_TRAINING: (
        "far-from-training",
        f"The model has seen no station within {FAR_KM:.0f} km, so its intervals are wider in",
    ),
    Flag.NO_SOIL_HEAT: (
        "no-soil-heat",
        "With neither neighbouring month, soil heat flux is taken as G = 0 in",
    ),
}


def notes_on(
    stations: StationSet, weather: Weather, results: Results, *, method: str
) -> Iterator[Finding]:
    """Findings on blank records, fallbacks and flags. Raises if every record is blank."""
    if (blank := results.open()).any():
        lacking = _lacking(weather, blank, method)
        if blank.all():
            raise InputError(_nothing_computed(method, lacking))
        yield Finding("no-et0", f"No ET0, for lack of {lacking}, in {_listed(stations, blank)}.")
    if method == "auto":
        yield from _fallbacks(stations, weather, results)
    if method in ("auto", "boosted") and (short := results.by("pmt")).any():
        yield Finding(
            "pmt-fallback",
            f"The model needs a full position and a monthly mean, or {DAYS_FOR_A_MEAN} days of one "
            f"calendar month, so FAO-56's stand-ins (pmt) are used in {_listed(stations, short)}.",
        )
    for flag, (code, text) in _FLAG_NOTES.items():
        if (flagged := results.flagged(flag)).any():
            yield Finding(code, f"{text} {_listed(stations, flagged)}.")


def local_note(check: LocalCheck) -> Finding:
    """Whether the user's full stations correct the estimates, and why."""
    test = (
        f"With each left out in turn, RMSE goes from {check.before:.2f} to {check.after:.2f} mm/day"
    )
    full = f"the {check.stations:,} stations with a known ET0"
    if check.used:
        return Finding("local-correction", f"Estimates are corrected from {full}. {test}.")
    return Finding(
        "local-correction", f"Estimates are not corrected from {full}. {test}: no clear gain."
    )


def _fallbacks(stations: StationSet, weather: Weather, results: Results) -> Iterator[Finding]:
    """Where a user would expect Penman-Monteith: at stations with more than thermometers."""
    site = stations.site_rows()
    equipped = np.bincount(site[weather.measured().any(axis=1)], minlength=len(stations.sites)) > 0
    for source, outcome in _FALLBACKS.items():
        if (gaps := results.by(source) & equipped[site]).any():
            lacking = _lacking(weather, gaps, "penman-monteith")
            message = f"For lack of {lacking}, {outcome} in {_listed(stations, gaps)}."
            yield Finding("fallback", message)


def _lacking(weather: Weather, blank: Mask, method: str) -> str:
    if method == "given":
        return "an et0 value"
    if method == "auto" and not weather.has_temperatures().any():
        return "an et0 value, or Tmax and Tmin"
    known = {
        "Tmax and Tmin": weather.has_temperatures(),
        "latitude": ~np.isnan(weather.ra),
        "elevation": ~np.isnan(weather.elevation) | (method == "hargreaves"),
    }
    if method == "penman-monteith":
        known |= dict(zip(drivers.NAMES, weather.measured().T, strict=True))
    return " or ".join(name for name, there in known.items() if not there[blank].all())


def _nothing_computed(method: str, lacking: str) -> str:
    remedy = "`etmap check` shows which columns were read."
    if method in ("penman-monteith", "given"):
        remedy += f" {option('method', 'auto')} estimates ET0 from whatever there is."
    return f"No record gives ET0 by {option('method', method)}, for lack of {lacking}. {remedy}"


def _listed(stations: StationSet, chosen: Mask) -> str:
    """`3 records: Multan, March; Quetta, May and 1 more`."""
    rows = np.flatnonzero(chosen)
    sites, first, counts = np.unique(
        stations.site_rows()[rows], return_index=True, return_counts=True
    )
    names = [
        f"{stations.label(stations.sites.index[site])}, {_when(stations, int(row))}"
        + (f" and {count - 1:,} more" if count > 1 else "")
        for site, row, count in zip(sites[:_NAMED], rows[first], counts, strict=False)
    ]
    if len(sites) > _NAMED:
        names.append(f"and {counted(len(sites) - _NAMED, 'more station')}")
    return f"{counted(len(rows), 'record')}: {'; '.join(names)}"


def _when(stations: StationSet, row: int) -> str:
    record = stations.records.iloc[row]
    if record["step"] == "daily":
        return f"{record['date']:%Y-%m-%d}"
    month = MONTH_NAMES[record["month"] - 1]
    return month if record["step"] == "normal" else f"{month} {record['year']}"
