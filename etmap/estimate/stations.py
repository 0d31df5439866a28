"""ET0 for each of some stations' records, at its own time step."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from etmap.arrays import Indices
from etmap.errors import Finding, InputError
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.model.trained import MeanYear
from etmap.estimate.normals import Normals
from etmap.estimate.notes import local_note, notes_on
from etmap.estimate.records import is_daily, months_of, neighbouring_months, normals_of, weather_of
from etmap.estimate.results import Estimates, Flag, Results, table_of
from etmap.estimate.solution import Seasons, Solution
from etmap.estimate.world import world_weather
from etmap.messages import option
from etmap.methods import BOOSTED, GIVEN, METHODS, inputs_used, methods_to_try, potential_method
from etmap.records.stationset import STEPS, StationSet
from etmap.settings.estimating import MethodSettings
from etmap.weather.arrays import Weather

_BLOCK = 65_536  # records at a time, which keeps the equations' scratch arrays small
_NOTABLE_SHIFT = 0.002  # of a driver; less than this moves ET0 by about 0.01 mm/day at most


def estimate(stations: StationSet, settings: MethodSettings | None = None) -> Estimates:
    """ET0 in mm/day for each record. Those that can have none are left out and reported."""
    results, findings = evaluate(stations, settings or MethodSettings())
    return Estimates(table_of(stations, results), (*stations.findings, *findings))


def evaluate(
    stations: StationSet, settings: MethodSettings, *, finest_step: str = "daily"
) -> tuple[Results, list[Finding]]:
    """`estimate` as arrays. The half-widths are for means over `finest_step`, if that is longer."""
    if settings.model:
        load_model(settings.model)  # even if no record needs it, a bad file should not pass unseen
    weather = weather_of(stations).only(inputs_used(settings.method))
    site, month, given = stations.site_rows(), months_of(stations), stations.values("et0")
    steps = stations.records["step"].cat.set_categories(STEPS).cat.codes.to_numpy()
    steps = np.minimum(steps, STEPS.index(finest_step))
    from_mean = ~np.isnan(stations.values("tmean"))
    normals = cache(partial(normals_of, stations, weather))
    mean_year = cache(lambda: _mean_year(normals(), settings))
    usual = cache(lambda: world_weather(**stations.sites[["lon", "lat", "elevation"]]))

    def usual_at(rows: slice) -> Weather:
        return usual()[month[rows], site[rows]]

    results = Results.empty(len(stations.records))
    for start in range(0, len(stations.records), _BLOCK):
        rows = slice(start, start + _BLOCK)
        seasons = Seasons(normals, mean_year, site[rows], month[rows])
        solution = Solution(
            weather[rows],
            settings,
            seasons,
            given=given[rows],
            usual=partial(usual_at, rows),
            from_mean=from_mean[rows],
        )
        results.put(rows, solution, steps[rows])

    if GIVEN in methods_to_try(settings.method):
        _keep_given_intervals(results, stations)
        if settings.warming and (results.open() & ~np.isnan(given)).any():
            raise InputError(
                f"{option('warming')} needs the position of every station whose ET0 is given. "
                "Add lat and lon, or leave it out."
            )
    findings = []
    if results.by(BOOSTED).any():
        findings = _add_model_remarks(results, mean_year(), site=site, month=month)
    _flag_steps(results, stations)
    results.flag(from_mean & ~results.by(GIVEN), Flag.MEAN_TEMPERATURE)
    if potential_method(settings.method):
        results.flag(~results.open(), Flag.NOT_GRASS_REFERENCE)
    return results, [*notes_on(stations, weather, results, settings), *findings]


def _mean_year(normals: Normals, settings: MethodSettings) -> MeanYear:
    if GIVEN not in methods_to_try(settings.method):
        normals = replace(normals, given=np.full_like(normals.given, np.nan))
    return load_model(settings.model).mean_year(normals, settings)


def _keep_given_intervals(results: Results, stations: StationSet) -> None:
    """An earlier estimate or a forecast keeps the wider side of its interval."""
    if "et0_high" not in stations.records:
        return
    low, given, high = map(stations.values, ("et0_low", "et0", "et0_high"))
    rows = results.by(GIVEN) & (low <= given) & (given <= high)
    growth = np.divide(results.et0, given, out=np.ones_like(given), where=given > 0)  # by warming
    results.half_width[rows] = (np.maximum(high - given, given - low) * growth)[rows]


def _add_model_remarks(
    results: Results, year: MeanYear, *, site: Indices, month: Indices
) -> list[Finding]:
    """Flag the model's values, and tell whether the user's full stations corrected them."""
    results.model_name = year.model.predictor.name
    shift, check = year.expectation.local_shift, year.expectation.local_check
    assert shift is not None
    flags = (
        year.errors.outside * Flag.OUTSIDE_TRAINING_RANGE
        | year.errors.far[:, None] * Flag.FAR_FROM_TRAINING
        | ~year.normals.recorded.all(axis=1, keepdims=True) * Flag.PART_YEAR
        | (np.abs(shift) > _NOTABLE_SHIFT).any(axis=-1) * Flag.LOCAL_CORRECTION
    )
    rows = results.by(BOOSTED)
    results.flags[rows] = flags.take(year.cells(site[rows], month[rows]))
    # Full stations with a few gaps lean on their own records, and need no word on the correction.
    if check and np.isnan(year.normals.reference()).all(axis=1).any():
        return [local_note(check)]
    return []


def _flag_steps(results: Results, stations: StationSet) -> None:
    daily = is_daily(stations)
    estimates = [method for method in METHODS.values() if method.is_estimate]
    results.flag(daily & results.by(*estimates), Flag.DAILY_ESTIMATE)
    if not daily.all():
        alone = np.isnan(np.array(neighbouring_months(stations))).all(axis=0) & ~daily
        by_penman_monteith = ~np.isnan(results.used[0])
        results.flag(alone & by_penman_monteith, Flag.NO_SOIL_HEAT)
