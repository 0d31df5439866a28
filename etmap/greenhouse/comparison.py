"""The TVPD study's comparison, on any log."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, LimitError, some_of
from etmap.greenhouse.advice import irrigation_for
from etmap.greenhouse.backtest import (
    FIVE_DRIVERS,
    TWO_DRIVERS,
    WINDOW,
    backtest,
    days_needed,
    drivers_of,
    forest_importance,
    logged_drivers,
)
from etmap.greenhouse.days import Days, KcCurve
from etmap.greenhouse.log import Log, volume_unit
from etmap.greenhouse.statistics import (
    FEWEST_LABELS,
    classify,
    confusion,
    correlations,
    drained_fraction,
    one_to_one,
    watering_status,
)
from etmap.messages import option
from etmap.metrics import scores
from etmap.settings.greenhouse import TrialSettings

ALL_ZONES = "all zones"
TABLES = ("predictions", "scores", "correlations", "importance", "watering", "confusion")
MOST_DAYS = 20_000  # over all zones


@dataclass(frozen=True, eq=False)
class GreenhouseComparison:
    """The tables of `etmap greenhouse compare`. Volumes are per day, in `unit`.

    Attributes
    ----------
    predictions : DataFrame
        `observed` and `predicted` uptake, by zone, model, scheme and held-out day.
    scores : DataFrame
        Errors by zone, model and scheme. The zone `all zones` pools several.
    correlations, importance : DataFrame
        By zone and driver: Pearson's r with uptake, and the rise in the forest's RMSE when the
        driver is shuffled.
    watering : DataFrame
        Each held-out day's `advised` volume, the share that would have `drained`, and its `status`.
    confusion : DataFrame
        How well three classifiers predict that status. It is empty for a short log.
    days : mapping of str to Days
        Each zone's days that were used.
    unit : str
        Such as `L/tray`, or `as logged`.
    findings : tuple of Finding
        The warnings and notes.
    """

    predictions: pd.DataFrame
    scores: pd.DataFrame
    correlations: pd.DataFrame
    importance: pd.DataFrame
    watering: pd.DataFrame
    confusion: pd.DataFrame
    days: Mapping[str, Days]
    unit: str
    findings: tuple[Finding, ...]

    @property
    def rmse(self) -> pd.DataFrame:
        """RMSE over all zones together, with a row for each scheme and a column for each model."""
        pooled = self.scores[self.scores["zone"] == self.scores["zone"].iloc[-1]]
        return pooled.pivot_table("rmse", index="scheme", columns="model", sort=False)


def compare(
    log: Log, settings: TrialSettings, progress: Callable[[str, int, int], None]
) -> GreenhouseComparison:
    """Score the models on held-out days, zone by zone."""
    zones, findings = log.measured(fewest=min(map(days_needed, settings.schemes)))
    drivers = FIVE_DRIVERS if settings.all_drivers else TWO_DRIVERS
    _check(log.name, zones, drivers)
    findings += _skipped_schemes(zones, settings.schemes) + _unused_kc(settings)
    runs = [
        (zone, model, scheme)
        for zone, model, scheme in product(zones, settings.models, settings.schemes)
        if len(zones[zone]) >= days_needed(scheme)
    ]
    parts = {}
    for done, (zone, model, scheme) in enumerate(runs):
        progress(f"{zone}: {model}", done, len(runs))
        parts[zone, model, scheme] = backtest(
            zones[zone], model=model, scheme=scheme, crop=KcCurve.of(settings), drivers=drivers
        )
    held_out = _stacked(parts, ["zone", "model", "scheme"])
    watering = _watering(held_out, settings.drainage_fraction)
    matrices, unclassified = _confusion(zones, watering, settings.classify)
    unit = volume_unit(log.basis)
    return GreenhouseComparison(
        predictions=held_out.drop(columns="limited"),
        scores=_scores(held_out).assign(unit=unit),
        correlations=_stacked({zone: correlations(days) for zone, days in zones.items()}, ["zone"]),
        importance=_stacked({z: _importance(days, drivers) for z, days in zones.items()}, ["zone"]),
        watering=watering,
        confusion=matrices,
        days=zones,
        unit=unit,
        findings=(*findings, *unclassified),
    )


def _check(name: str, zones: Mapping[str, Days], drivers: tuple[str, ...]) -> None:
    total = sum(map(len, zones.values()))
    if total > MOST_DAYS:
        raise LimitError(
            f"{name} has {total:,} days over all zones; a comparison takes up to {MOST_DAYS:,}. "
            f"Compare one zone ({option('zone')}) or one season ({option('since')}) at a time."
        )
    for zone, days in zones.items():
        lacking = days.dates[np.isnan(drivers_of(days, drivers)).any(axis=1)]
        if len(lacking):
            raise InputError(
                f"{name}: {option('all_drivers')} needs temperature and rh on every day, and "
                f"{zone} lacks them on {some_of(lacking, 3)}. Fill them in, or drop the option."
            )


def _skipped_schemes(zones: Mapping[str, Days], schemes: tuple[str, ...]) -> list[Finding]:
    findings = []
    for zone, days in zones.items():
        skipped = [scheme for scheme in schemes if len(days) < days_needed(scheme)]
        if skipped:
            message = f"{zone}: {len(days)} days are too few for {', '.join(skipped)}."
            findings.append(Finding("scheme-skipped", message, subject=zone))
    return findings


def _unused_kc(settings: TrialSettings) -> list[Finding]:
    if {"auto", "tvpd"} & set(settings.models) or dict(KcCurve.of(settings)) == dict(KcCurve()):
        return []
    message = "The crop coefficient has no effect: it is for auto and tvpd, which are not run."
    return [Finding("unused-option", message)]


def _stacked(parts: Mapping[Any, pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    return pd.concat(parts, names=keys).reset_index(keys).reset_index(drop=True)


def _scores(held_out: pd.DataFrame) -> pd.DataFrame:
    groups = list(held_out.groupby(["zone", "model", "scheme"], sort=False))
    if held_out["zone"].nunique() > 1:
        pooled = held_out.groupby(["model", "scheme"], sort=False)
        groups += [((ALL_ZONES, *key), part) for key, part in pooled]
    rows = []
    for (zone, model, scheme), part in groups:
        pair = {name: part[name].to_numpy() for name in ("observed", "predicted")}
        labels = {"zone": zone, "model": model, "scheme": scheme, "days": len(part)}
        rows.append(labels | scores(**pair) | one_to_one(**pair))
    return pd.DataFrame(rows)


def _importance(days: Days, drivers: tuple[str, ...]) -> pd.DataFrame:
    rise = forest_importance(drivers_of(days, drivers), days.uptake)
    return pd.DataFrame({"driver": drivers, "rmse_rise": rise})


def _watering(held_out: pd.DataFrame, drainage_fraction: float) -> pd.DataFrame:
    uptake = held_out["observed"].to_numpy()
    advised = irrigation_for(held_out["limited"].to_numpy(), drainage_fraction)
    drained = drained_fraction(advised=advised, uptake=uptake)
    return held_out[["zone", "model", "scheme", "date"]].assign(
        uptake=uptake, advised=advised, drained=drained, status=watering_status(drained)
    )


def _confusion(
    zones: Mapping[str, Days], watering: pd.DataFrame, model: str
) -> tuple[pd.DataFrame, list[Finding]]:
    labelled = watering[(watering["model"] == model) & (watering["scheme"] == "rolling")]
    guesses = {}
    for zone, part in labelled.groupby("zone"):
        if len(part) >= FEWEST_LABELS:
            drivers = drivers_of(zones[zone][-len(part) :], logged_drivers(zones[zone]))
            guesses[zone] = classify(drivers, part["status"].to_numpy(str))
    needs = f"{model} under the rolling scheme, and {WINDOW + FEWEST_LABELS} days in a zone"
    if not guesses:
        message = f"No confusion matrices: they need {needs}."
        return pd.DataFrame(), [Finding("not-classified", message)]
    findings = []
    short = [zone for zone in zones if zone not in guesses]
    if short:
        message = f"The confusion matrices leave out {some_of(short)}: they need {needs}."
        findings.append(Finding("not-classified", message))
    return confusion(pd.concat(guesses.values(), ignore_index=True)), findings
