"""A study whose zones are points: stations, or the user's own places."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.crops.climate import CropClimate
from etmap.crops.commands import Command, ZoneFields, commands_of, has_zones, on_their_soils
from etmap.crops.demand import over_years
from etmap.crops.local_seasons import LocalSeason, SeasonFinder
from etmap.crops.need import SchemeNeed, too_cold
from etmap.crops.plan import CropCalendar, CroppingPlan, LandError
from etmap.crops.season import CropSeason
from etmap.crops.soil.need import scheme_need
from etmap.crops.study import WaterStudy, ZoneGroup, cold_findings, weather_columns
from etmap.errors import Finding, InputError, some_of
from etmap.maps.irrigation.climate import PointClimate, months_text
from etmap.maps.trends import FEWEST_YEARS
from etmap.messages import counted, option, station_label
from etmap.settings.water import WaterSettings

# A place's height is asked for if it could move the year's net need by more than both of these.
_HEIGHT_MOVES_SHARE, _HEIGHT_MOVES_MM = 0.15, 25.0
_PLACE_COLUMNS = ["zone", "station", "lat", "lon", "elevation", "elevation_source"]


def study_at(
    settings: WaterSettings,
    plan: CroppingPlan,
    climate: PointClimate,
    findings: Iterable[Finding],
    fields_of: Callable[[Sequence[str]], ZoneFields],
) -> WaterStudy:
    """Each station or place as a zone, with its own seasons. `findings` are those made so far."""
    sites = climate.sites.reset_index(drop=True)
    sites["zone"] = _zone_names(sites)
    names = list(sites["zone"])
    stated = fields_of(names)
    commands, about_commands = commands_of(plan, names, stated, settings)
    if commands:
        climate = _at_commands(climate, sites, commands)
        sites = climate.sites
    whole, incomplete = _with_whole_years(settings, sites, climate.design)
    own = commands or [Command(name, row, plan, settings.area_ha) for row, name in enumerate(names)]
    own = on_their_soils(own, names, stated, settings)
    calendars, crowded = _calendars(own, sites[whole], climate.season_finder)
    if commands and (left_out := [*incomplete, *crowded]):
        raise InputError(f"The zones cannot be added up. {left_out[0].message}")
    rows_by_calendar: dict[CropCalendar, list[int]] = {}
    alike: dict[tuple[CropCalendar, bool], list[int]] = {}
    record = climate.design.record
    for row, calendar in calendars.items():
        rows_by_calendar.setdefault(calendar, []).append(row)
        has_years = bool(record and record.is_known[..., row].any())
        alike.setdefault((calendar, has_years), []).append(row)

    zones = sites.loc[list(calendars)]
    weather = weather_columns(climate.weather, sites["lat"].to_numpy(float))
    groups = [
        ZoneGroup(
            zones=zones.index.get_indexer(rows),
            need=_need(calendar, climate.design.at(rows), settings, has_years=has_years),
            area_ha=calendar.area_ha,
            weather={name: months[:, rows] for name, months in weather.items()},
        )
        for (calendar, has_years), rows in alike.items()
    ]
    _ask_for_heights(settings, zones, groups, climate)
    names = list(zones["zone"])
    kind = "place" if settings.interpolates else "station"
    if len(commands) > 1:
        kind = "command area"
    subject = names[0] if len(names) == 1 else counted(len(names), kind)
    return WaterStudy.of(
        settings,
        subject=settings.title or subject,
        names=names,
        groups=groups,
        places=zones[_PLACE_COLUMNS].reset_index(drop=True),
        et0_from=climate.origins.et0,
        rain_from=climate.origins.rain,
        findings=[
            *findings,
            *about_commands,
            *climate.origins.findings,
            *incomplete,
            *crowded,
            *_about_warmth(zones, rows_by_calendar, climate.design),
        ],
        add_up=len(commands) > 1 or (has_zones(plan) and groups[0].area_ha is not None),
    )


def _need(
    calendar: CropCalendar, climate: CropClimate, settings: WaterSettings, *, has_years: bool
) -> SchemeNeed:
    if not has_years:  # so that a soil goes through the mean year
        climate = replace(climate, record=None)
    return scheme_need(_everywhere(calendar.seasons), climate, settings, with_days=True)


def _everywhere(seasons: Sequence[CropSeason]) -> list[LocalSeason]:
    return [LocalSeason.everywhere(season) for season in seasons]


def _at_commands(
    climate: PointClimate, sites: pd.DataFrame, commands: Sequence[Command]
) -> PointClimate:
    """The climate with a place for each command."""
    rows = [command.site for command in commands]
    sites = sites.loc[rows].assign(zone=[command.name for command in commands])
    return replace(
        climate,
        sites=sites.reset_index(drop=True),
        design=climate.design.at(rows),
        weather={name: months[:, rows] for name, months in climate.weather.items()},
        at_other_heights=[other.at(rows) for other in climate.at_other_heights],
    )


def _ask_for_heights(
    settings: WaterSettings, zones: pd.DataFrame, groups: Iterable[ZoneGroup], climate: PointClimate
) -> None:
    """Stop if the need at any place hangs on a height that the DEM knows too poorly."""
    if not climate.at_other_heights:
        return
    concerned = np.zeros(len(zones), bool)
    for group in groups:
        seasons, rows = group.need.seasons, list(zones.index[group.zones])
        need = _annual_mm(SchemeNeed.of(_everywhere(seasons), climate.design.at(rows)))
        cropped = min(sum(season.share for season in seasons), 1)
        bearable = np.maximum(_HEIGHT_MOVES_SHARE * need, _HEIGHT_MOVES_MM * cropped)
        for other in climate.at_other_heights:
            there = _annual_mm(SchemeNeed.of(_everywhere(seasons), other.at(rows)))
            concerned[group.zones] |= np.abs(there - need) > bearable
    if not concerned.any():
        return
    asked = zones[concerned]
    wording = "{} ({:,.0f} m in the DEM)".format
    names = some_of(map(wording, asked["zone"], asked["elevation"]), most=20)
    if settings.at is None:
        how = f"in an elevation column of the stations, or with {option('elevation')} for one"
    elif climate.sites["station"].nunique() == 1:
        lat, lon = asked[["lat", "lon"]].iloc[0]
        how = f"with {option('at', f'{lat:.8g},{lon:.8g},ELEVATION')} or in an elevation column"
    else:
        how = "in an elevation column of the table of places"
    raise InputError(
        f"The ground is too uneven for the DEM to tell the height of {names}. The true height "
        f"could move the need by over {100 * _HEIGHT_MOVES_SHARE:g} %. Give it in metres {how}, "
        f"or give a finer {option('dem')}."
    )


def _annual_mm(need: SchemeNeed) -> Array:
    return np.asarray(over_years(need.net_mm.sum(axis=1))[0])


def _calendars(
    commands: Sequence[Command], sites: pd.DataFrame, finder: SeasonFinder
) -> tuple[dict[int, CropCalendar], list[Finding]]:
    """The seasons that fit each place. One cold station must not stop the study of the others."""
    calendars, refusals = {}, {}
    plans = {id(command.plan): command.plan for command in commands}
    timings = {key: finder.timings(plan) for key, plan in plans.items()}
    for row, zone in sites["zone"].items():
        plan, site, area_ha = commands[row].plan, commands[row].site, commands[row].area_ha
        try:
            calendars[row] = plan.calendar(timings[id(plan)], site, area_ha, zone)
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
    settings: WaterSettings, sites: pd.DataFrame, climate: CropClimate
) -> tuple[Mask, list[Finding]]:
    """Which places have all that the crops need, and what the others lack."""
    has_et0, has_rain = np.isfinite(climate.monthly_et0), np.isfinite(climate.monthly_rain_mm)
    fewest = FEWEST_YEARS if len(has_et0) > 1 else 1
    gaps: dict[str, Mask] = {  # (month, place)
        "ET0": has_et0.sum(axis=0) < fewest,
        "rain": has_rain.sum(axis=0) < fewest,
    }
    years = (has_et0 & has_rain).all(axis=1).sum(axis=0)
    whole = np.asarray(years >= fewest)
    if whole.all():
        return whole, []
    lacking = {}
    for row, station, zone in sites.loc[~whole, ["station", "zone"]].itertuples():
        what = [
            f"no {name}{months_text(months[:, row])}"
            for name, months in gaps.items()
            if months[:, row].any()
        ]
        what = what or [f"{counted(years[row], 'whole year')} of both ET0 and rain"]
        lacking[station] = f"{zone} ({'; '.join(what)})"
    rule, after = "Irrigation need takes values for all twelve months", "."
    if settings.dry_year:
        rule = (
            f"{option('dry_year', True)} takes values for all twelve months of at least "
            f"{FEWEST_YEARS} years"
        )
    elif sites.loc[gaps["rain"].any(axis=0), ["lat", "lon"]].isna().any(axis=None):
        after += f" With {option('lat')} and {option('lon')}, the world climate can give the rain."
    before = f"{rule}, and these places lack some: "
    if not whole.any():
        raise InputError(Finding.listing("no-whole-year", before, lacking, after).message)
    after += " They were left out."
    return whole, [Finding.listing("no-whole-year", before, lacking, after)]


def _about_warmth(
    zones: pd.DataFrame, rows_by_calendar: Mapping[CropCalendar, list[int]], climate: CropClimate
) -> Iterator[Finding]:
    """Where it is too cold for a crop, and where there are no temperatures to tell by."""
    cold: dict[str, list[str]] = {}
    for calendar, rows in rows_by_calendar.items():
        names, there = zones.loc[rows, "zone"], climate.at(rows)
        for season in calendar.seasons:
            is_cold = too_cold(LocalSeason.everywhere(season), there)
            cold.setdefault(season.crop, []).extend(names[is_cold])
    yield from cold_findings(cold)
    unknown = np.isnan(climate.normal_temperature[:, zones.index]).any(axis=0)
    if unknown.any():
        yield Finding.listing(
            "no-temperatures",
            "Kc is not adjusted for humidity, and stage lengths are not fitted to the warmth, "
            "for lack of temperatures and of a position at ",
            dict(zones.loc[unknown, ["station", "zone"]].to_numpy()),
            f". Add {option('lat')} and {option('lon')}, or give stage lengths in the plan.",
        )
