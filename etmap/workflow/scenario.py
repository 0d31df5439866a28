"""Telling a scenario from a guide for the stations, and opening its grids."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import TYPE_CHECKING, Any

from etmap.climate.grids.sources import split_sources
from etmap.errors import Finding, InputError, SettingsError
from etmap.maps import world
from etmap.maps.scenario import Member, Scenario
from etmap.maps.stations.values import StationValues, station_values
from etmap.messages import between, option
from etmap.quantities import RAIN
from etmap.records.stationset import StationSet
from etmap.settings.mapping import SourceSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.region import Bounds
from etmap.weather import dates

if TYPE_CHECKING:
    from etmap.climate.grids.climate import ClimateGrids

_MOSTLY = 0.8  # of a period's years
_SAME_CLIMATE_YEARS = 5  # between the stations' years and the baseline


@dataclass(frozen=True, eq=False)
class TodaysValues(StationValues):
    """The stations' own climate, which a scenario is to change, and the period that it is of."""

    period: str | None = None


def station_values_for(records: StationSet, settings: SourceSettings) -> StationValues:
    """The stations' values. With grids and a baseline, a period that they lack is a scenario."""
    if not (settings.years and split_sources(settings.stations)[1]):
        return station_values(records, settings)
    if not settings.baseline:
        if settings.years[0] > date.today().year and not _share_held(records, settings.years):
            raise _cancelled()
        return station_values(records, settings)
    if _share_held(records, settings.years) >= _MOSTLY and settings.maps_a_change:
        return station_values(records, settings)
    assert settings.baseline_years
    _require_same_climate(records, settings.baseline_years)
    period = settings.baseline if _share_held(records, settings.baseline_years) >= 0.5 else None
    values = station_values(records, of_today(settings, period))
    held = {each.name: getattr(values, each.name) for each in fields(values)}
    return TodaysValues(**held, period=period)


def of_today(settings: SourceSettings, period: str | None) -> SourceSettings:
    """The settings for the stations of a scenario."""
    return settings.model_copy(update={"period": period, "baseline": None})


def _require_same_climate(records: StationSet, baseline: tuple[int, int]) -> None:
    """Stations of later years hold part of the change already, which would be counted twice."""
    years = records.records["year"]
    if years.isna().any():
        return
    first, last = int(years.min()), int(years.max())
    if max(first - baseline[1], baseline[0] - last) > _SAME_CLIMATE_YEARS:
        raise SettingsError(
            f"The stations are of {between(first, last)}, and the model's change would be taken "
            f"from {between(*baseline)}. Write {option('baseline', f'{first}-{last}')}, or give "
            "stations of the baseline's years."
        )


def _share_held(records: StationSet, years: tuple[int, int]) -> float:
    held = records.records["year"].dropna().unique()
    return float(((held >= years[0]) & (held <= years[1])).sum() / (years[1] - years[0] + 1))


def refuse_cancelled_scenario(grids: "ClimateGrids", settings: SourceSettings) -> None:
    """Stations correct their background, so they would undo a model's future climate."""
    last_year = int(dates.year_of(grids.dates).max())
    if settings.years:
        last_year = min(last_year, settings.years[1])
    label = grids.series["tmax"].cubes[-1].scenario
    if last_year > date.today().year or (label and grids.step == "normal"):
        raise _cancelled()


def _cancelled() -> SettingsError:
    return SettingsError(
        "The grids are of a future climate, and the stations would set it back to today's. "
        "For the stations' climate with the model's change, give the model's past years too, "
        f"and add {option('period', '2041-2070')} and {option('baseline', '1991-2020')} with "
        "your own years. For the model's own climate, leave the stations out."
    )


def open_scenario(
    sources: Sequence[Any], settings: SourceSettings, dem: Dem, bounds: Bounds
) -> Scenario:
    """Each member's mean year in the period and in the baseline."""
    from etmap.climate.grids.members import open_members
    from etmap.maps.grids.inputs import GridInputs

    assert settings.period and settings.baseline
    plain: dict[str, Any] = {
        "each_year": False,
        "each_day": False,
        "baseline": None,
        "warming": 0.0,
    }
    if settings.method == "given":
        plain["method"] = "auto"
    members, findings = {}, []
    for name, grids in open_members(sources, settings, bounds).items():
        means = []
        for key in ("period", "baseline"):
            own = SourceSettings.of(settings).model_copy(
                update=plain | {"period": getattr(settings, key)}
            )
            _require_years(grids, own, key)
            found, notes = GridInputs(grids, own, dem).sources(own, world.world_sources(own))
            means.append(found)
            findings += [note.prefixed("The scenario: ", note.level) for note in notes]
        members[name] = Member(*means)
    scenario = Scenario(members, settings.period, settings.baseline, findings)
    findings.append(
        Finding(
            "scenario",
            f"This is a scenario: the stations' climate, {scenario.in_words}. Any dates are the "
            "stations' own, and the intervals lack the climate model's error.",
        )
    )
    if not scenario.changes(RAIN):
        message = "The scenario's grids have no rain for both times, so any rain is today's."
        findings.append(Finding("scenario-without-rain", message))
    return scenario


def _require_years(grids: "ClimateGrids", settings: SourceSettings, key: str) -> None:
    assert settings.years
    years = dates.year_of(grids.dates)
    if not ((years >= settings.years[0]) & (years <= settings.years[1])).any():
        held = f"only {dates.span_label(grids.dates)}" if years.any() else "no years"
        raise InputError(
            f"{option(key)} is {between(*settings.years)}, and the grids have {held}. A scenario "
            "needs the same model's grids for both times, with their dates."
        )
