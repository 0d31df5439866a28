"""ET0 for each record, at its own time step, by the method asked for or the best that it allows."""

import numpy as np

from etmap.errors import Finding
from etmap.estimate import drivers
from etmap.estimate.model import intervals
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.model.trained import Model
from etmap.estimate.normals import cells_of, normals_of
from etmap.estimate.notes import local_note, notes_on
from etmap.estimate.results import Estimates as Estimates
from etmap.estimate.results import Flag, Results, table_of
from etmap.estimate.weather import Weather, blocks, is_daily, neighbouring_months, weather_of
from etmap.records.stationset import STEPS, StationSet
from etmap.settings.estimating import MethodSettings

_NOTABLE_SHIFT = 0.002  # of a driver; less than this moves ET0 by about 0.01 mm/day at most


def estimate(stations: StationSet, settings: MethodSettings | None = None) -> Estimates:
    """ET0 in mm/day for each record. Those that can have none are left out and reported."""
    results, findings = evaluate(stations, settings or MethodSettings())
    return Estimates(table_of(stations, results), (*stations.findings, *findings))


def evaluate(
    stations: StationSet, settings: MethodSettings, *, finest_step: str = "daily"
) -> tuple[Results, list[Finding]]:
    """`estimate` as arrays. The half-widths are for means over `finest_step`, if that is longer."""
    # Even if no record needs it, a bad file should not pass unseen.
    method, model = settings.method, settings.model and load_model(settings.model)
    weather, results = weather_of(stations), Results.empty(len(stations.records))
    if method in ("boosted", "hargreaves", "pmt"):
        weather = weather.temperatures_only()
    steps = stations.records["step"].cat.set_categories(STEPS).cat.codes.to_numpy()
    steps = np.minimum(steps, STEPS.index(finest_step))

    findings = []
    if method in ("auto", "penman-monteith"):
        _by_penman_monteith(results, weather)
    if method in ("auto", "given"):
        _as_given(results, stations)
    if method in ("auto", "boosted"):
        findings += _by_model(results, stations, weather, model, steps)
    if method not in ("penman-monteith", "given"):
        _by_formula(results, weather, "hargreaves" if method == "hargreaves" else "pmt", steps)

    daily = is_daily(stations)
    results.flag(daily & results.by("hargreaves", "pmt", "boosted"), Flag.DAILY_ESTIMATE)
    if not daily.all():
        alone = np.isnan(np.array(neighbouring_months(stations))).all(axis=0) & ~daily
        results.flag(alone & results.by("penman-monteith", "pmt", "boosted"), Flag.NO_SOIL_HEAT)
    return results, [*notes_on(stations, weather, results, method=method), *findings]


def _by_penman_monteith(results: Results, weather: Weather) -> None:
    for rows in blocks(weather.has_temperatures() & weather.measured().all(axis=1)):
        block = weather[rows]
        et0 = block.penman_monteith()
        results.put(rows, et0, method="penman-monteith", measured=block.measured())


def _as_given(results: Results, stations: StationSet) -> None:
    given = stations.values("et0")
    for rows in blocks(results.open() & ~np.isnan(given)):
        results.put(rows, np.maximum(given[rows], 0), method="given")
        results.inputs[rows] = 0
    if "et0_high" in stations.records:  # an estimate or a forecast keeps its interval
        low, high = stations.values("et0_low"), stations.values("et0_high")
        bracketed = results.by("given") & (low <= given) & (given <= high)
        results.half_width[bracketed] = np.maximum(high - given, given - low)[bracketed]


def _by_formula(results: Results, weather: Weather, name: str, steps: np.ndarray) -> None:
    for rows in blocks(results.open() & weather.has_temperatures()):
        block = weather[rows]
        if name == "hargreaves":
            et0 = block.hargreaves()
        else:
            et0 = drivers.with_stand_ins(block).penman_monteith()
        results.put(rows, et0, method=name, measured=block.measured())
        daily = steps[rows] == STEPS.index("daily")
        results.half_width[rows] = intervals.formula_half_width(et0, daily=daily)


def _by_model(
    results: Results, stations: StationSet, weather: Weather, model: Model | None, steps: np.ndarray
) -> list[Finding]:
    wanted = results.open() & weather.has_temperatures()
    if not wanted.any():
        return []
    normals = normals_of(stations, weather)
    if not results.by("penman-monteith", "given").any():
        normals = normals.without_given()
    usable, all_cells = normals.usable(), cells_of(stations)
    wanted &= usable[all_cells // 12]
    if not wanted.any():
        return []
    model, normals = model or load_model(), normals[usable]
    year, results.model_name = model.mean_year(normals), model.predictor.name
    flags = (
        year.outside * Flag.OUTSIDE_TRAINING_RANGE
        | year.far[:, None] * Flag.FAR_FROM_TRAINING
        | ~normals.recorded.all(axis=1, keepdims=True) * Flag.PART_YEAR
        | (np.abs(year.shift) > _NOTABLE_SHIFT).any(axis=-1) * Flag.LOCAL_CORRECTION
    )
    by_step = np.stack([intervals.STEP_HALF_WIDTHS[step] for step in STEPS])
    renumbered = np.cumsum(np.repeat(usable, 12)) - 1
    for rows in blocks(wanted):
        block, cells = weather[rows], renumbered[all_cells[rows]]
        et0, results.half_width[rows] = year.at_records(
            block, cells=cells, step_half_widths=by_step[steps[rows]]
        )
        results.put(rows, et0, method="boosted", measured=block.measured())
        results.flags[rows] = flags.take(cells)
    # Full stations with a few gaps lean on their own records, and need no word on the correction.
    corrected = np.isnan(normals.reference()).all(axis=1).any()
    return [local_note(year.local_check)] if year.local_check and corrected else []
