"""A study whose zones are points: stations, or the user's own places."""

import numpy as np
import pandas as pd

from etmap.arrays import Mask
from etmap.crops import cautions
from etmap.crops.plan import Calendar, CroppingPlan
from etmap.crops.rain import effective_rain
from etmap.crops.scheme import LandError
from etmap.crops.study import WaterStudy
from etmap.crops.zones import (
    MONTHS,
    needs_at,
    water_columns,
    weather_columns,
)
from etmap.errors import Finding, InputError
from etmap.maps.irrigation.design_year import Months, Origins, crop_climate, mean_year, months_text
from etmap.maps.trends import FEWEST_YEARS
from etmap.messages import counted, option, station_label
from etmap.settings.water import WaterSettings


def study_at(
    settings: WaterSettings,
    plan: CroppingPlan,
    sites: pd.DataFrame,
    months: Months,
    origins: Origins,
) -> WaterStudy:
    """Each station or place as a zone."""
    sites = sites.reset_index(drop=True)
    sites["zone"] = _zone_names(sites)
    whole, findings = _with_whole_years(settings, sites, months)
    calendars, crowded = _calendars(settings, plan, sites[whole], mean_year(months))
    findings += crowded
    kept = list(calendars)
    sites = sites.loc[kept].reset_index(drop=True)
    months = {name: values[:, kept] for name, values in months.items()}
    climate = crop_climate(months, settings.effective_rain)
    names, lat = sites["zone"].to_numpy(object), sites["lat"].to_numpy(float)
    groups = needs_at(calendars.values(), climate)

    cold: dict[str, list[str]] = {}
    for group in groups:
        for season in group.seasons:
            is_cold = cautions.too_cold(season, climate[group.zones].temperature)
            cold.setdefault(season.crop, []).extend(names[group.zones[is_cold]])
    findings += cautions.cold_findings(cold)
    if (unknown := np.isnan(climate.temperature).any(axis=0)).any():
        before = "Kc is not adjusted for humidity, and stage lengths are not fitted to the warmth, "
        findings.append(
            Finding.listing(
                "no-temperatures",
                before + "for lack of temperatures and of a position at ",
                dict(sites.loc[unknown, ["station", "zone"]].to_numpy()),
                f". Add {option('lat')} and {option('lon')}, or give stage lengths in the plan.",
            )
        )
    by_month = weather_columns(months, lat) | water_columns(
        et0=climate.et0,
        rain_mm=climate.rain_mm,
        effective_rain_mm=effective_rain(climate.rain_mm, settings.effective_rain),
    )
    kind = "place" if settings.interpolates else "station"
    return WaterStudy.of(
        settings,
        subject=settings.title or (names[0] if len(names) == 1 else counted(len(names), kind)),
        names=list(names),
        groups=groups,
        climate={"zone": np.arange(len(names)), "month": MONTHS, **by_month},
        places=sites[["zone", "station", "lat", "lon", "elevation"]],
        et0_from=origins.et0,
        rain_from=origins.rain,
        findings=[*plan.findings, *origins.findings, *findings],
    )


def _calendars(
    settings: WaterSettings, plan: CroppingPlan, sites: pd.DataFrame, months: Months
) -> tuple[dict[int, Calendar], list[Finding]]:
    """The seasons that fit each place. One cold station must not stop the study of the others."""
    climate = crop_climate(months, settings.effective_rain)
    calendars, refusals = {}, {}
    for row, zone, lat in sites[["zone", "lat"]].itertuples():
        try:
            typical = climate[[row]].typical(np.array([lat], float))
            calendars[row] = plan.seasons(typical, settings.area_ha, zone)
        except LandError as error:
            refusals[row] = error
    if not refusals:
        return calendars, []
    first = next(iter(refusals.values()))
    if not calendars:
        raise first
    before = "These places were left out, as the plan's seasons overlap in their climate: "
    names = dict(sites.loc[list(refusals), ["station", "zone"]].to_numpy())
    return calendars, [
        Finding.listing("plan-does-not-fit", before, names, f". For example, in {first}")
    ]


def _zone_names(sites: pd.DataFrame) -> "pd.Series[str]":
    """Each place's name; with its id, and then its number, where others have the same."""
    names = sites["name"].astype(str)
    labels = pd.Series(map(station_label, sites["station"].astype(str), names), sites.index)
    names = names.mask(names.duplicated(keep=False), labels)
    return names.mask(names.duplicated(keep=False), names + " " + (sites.index + 1).astype(str))


def _with_whole_years(
    settings: WaterSettings, sites: pd.DataFrame, months: Months
) -> tuple[Mask, list[Finding]]:
    """Which places have all that the crops need, and what the others lack."""
    lacks = {name: np.isnan(months[name]).any(axis=0) for name in ("et0", "rain")}
    whole: Mask = np.sum(list(lacks.values()), axis=0) == 0
    if whole.all():
        return whole, []
    lacking = {}
    for row, station, zone in sites.loc[~whole, ["station", "zone"]].itertuples():
        what = (
            f"no {label}{months_text(np.isnan(months[name][:, row]))}"
            for name, label in (("et0", "ET0"), ("rain", "rain"))
            if np.isnan(months[name][:, row]).any()
        )
        lacking[station] = f"{zone} ({'; '.join(what)})"
    years = f" of at least {FEWEST_YEARS} years" * settings.dry_year
    purpose = option("dry_year", True) if settings.dry_year else "Irrigation need"
    before = f"{purpose} takes values for all twelve months{years}, and these places lack some: "
    unplaced = (
        sites.loc[lacks["rain"], ["lat", "lon"]].isna().any(axis=None) and not settings.dry_year
    )
    remedy = f" With {option('lat')} and {option('lon')}, the world climate can give the rain."
    after = "." + remedy * bool(unplaced) + " They were left out." * bool(whole.any())
    finding = Finding.listing("no-whole-year", before, lacking, after)
    if not whole.any():
        raise InputError(finding.message)
    return whole, [finding]
