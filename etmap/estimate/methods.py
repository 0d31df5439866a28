"""ET0 for each record, at its own time step, by the method asked for or the best that it allows."""

from dataclasses import replace

import numpy as np

from etmap.arrays import Array, Indices, floats
from etmap.errors import Finding, InputError
from etmap.estimate import drivers
from etmap.estimate.model import intervals
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.model.trained import Model
from etmap.estimate.normals import cells_of, normals_of
from etmap.estimate.notes import local_note, notes_on
from etmap.estimate.results import Estimates as Estimates
from etmap.estimate.results import Flag, Results, table_of
from etmap.estimate.weather import Weather, blocks, is_daily, neighbouring_months, weather_of
from etmap.estimate.world import world_weather
from etmap.messages import option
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
    method, model = settings.method, load_model(settings.model) if settings.model else None
    weather, results = weather_of(stations), Results.empty(len(stations.records))
    if method in ("boosted", "hargreaves", "pmt"):
        weather = weather.temperatures_only()
    steps = stations.records["step"].cat.set_categories(STEPS).cat.codes.to_numpy()
    steps = np.minimum(steps, STEPS.index(finest_step))

    findings = []
    if method in ("auto", "penman-monteith"):
        _by_penman_monteith(results, weather, settings)
    if method in ("auto", "given"):
        _as_given(results, stations)
    if method in ("auto", "boosted"):
        findings += _by_model(results, stations, weather, steps, model, settings)
    if method not in ("penman-monteith", "given"):
        _by_formula(results, weather, steps, settings)
    if settings.warming:
        _warm_the_rest(results, stations, weather, settings)

    daily = is_daily(stations)
    results.flag(daily & results.by("hargreaves", "pmt", "boosted"), Flag.DAILY_ESTIMATE)
    if not daily.all():
        alone = np.isnan(np.array(neighbouring_months(stations))).all(axis=0) & ~daily
        results.flag(alone & results.by("penman-monteith", "pmt", "boosted"), Flag.NO_SOIL_HEAT)
    return results, [*notes_on(stations, weather, results, settings), *findings]


def warming_ratio(weather: Weather, degrees: float) -> Array:
    """How Penman-Monteith grows with warming, with FAO-56's stand-ins for what is not known."""
    whole = drivers.with_stand_ins(replace(weather, elevation=np.nan_to_num(weather.elevation)))
    # The added term keeps the ratio near 1 where there is hardly any ET0.
    return floats(
        (whole.warmed(degrees).penman_monteith() + 0.05) / (whole.penman_monteith() + 0.05)
    )


def _solved(results: Results, rows: Indices, whole: Weather, settings: MethodSettings) -> Array:
    """Penman-Monteith after any warming, with its inputs kept in the results."""
    warmed = whole.warmed(settings.warming)
    results.record_inputs(rows, warmed)
    return warmed.penman_monteith()


def _by_penman_monteith(results: Results, weather: Weather, settings: MethodSettings) -> None:
    # Under `auto`, a record with an assumed wind goes to the model, which gives it an interval.
    whole = weather if settings.method == "auto" else weather.with_wind(settings.assume_wind)
    for rows in blocks(whole.has_temperatures() & ~np.isnan(whole.ea + whole.u2 + whole.rs)):
        et0 = _solved(results, rows, whole[rows], settings)
        results.put(rows, et0, method="penman-monteith", measured=weather[rows].measured())


def _as_given(results: Results, stations: StationSet) -> None:
    given = stations.values("et0")
    for rows in blocks(results.open() & ~np.isnan(given)):
        results.put(rows, np.maximum(given[rows], 0), method="given")
        results.inputs[rows], results.used[:, rows] = 0, np.nan
    if "et0_high" in stations.records:  # an estimate or a forecast keeps its interval
        low, high = stations.values("et0_low"), stations.values("et0_high")
        bracketed = results.by("given") & (low <= given) & (given <= high)
        results.half_width[bracketed] = np.maximum(high - given, given - low)[bracketed]


def _by_formula(
    results: Results, weather: Weather, steps: np.ndarray, settings: MethodSettings
) -> None:
    name = "hargreaves" if settings.method == "hargreaves" else "pmt"
    for rows in blocks(results.open() & weather.has_temperatures()):
        block = weather[rows]
        if name == "hargreaves":
            et0 = block.hargreaves()
        else:
            whole = drivers.with_stand_ins(block.with_wind(settings.assume_wind))
            et0 = _solved(results, rows, whole, settings)
        results.put(rows, et0, method=name, measured=block.measured())
        daily = steps[rows] == STEPS.index("daily")
        results.half_width[rows] = intervals.formula_half_width(et0, daily=daily)


def _by_model(
    results: Results,
    stations: StationSet,
    weather: Weather,
    steps: np.ndarray,
    model: Model | None,
    settings: MethodSettings,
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
    year, results.model_name = model.mean_year(normals, settings), model.predictor.name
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
        whole = year.completed(block.with_wind(settings.assume_wind), cells=cells)
        et0 = np.maximum(_solved(results, rows, whole, settings) + year.extra_et0.take(cells), 0)
        measured = block.measured()
        results.put(rows, et0, method="boosted", measured=measured)
        results.half_width[rows] = year.half_width_of(
            et0, cells=cells, step_half_widths=by_step[steps[rows]] * ~measured
        )
        results.flags[rows] = flags.take(cells)
    # Full stations with a few gaps lean on their own records, and need no word on the correction.
    if year.local_check and np.isnan(normals.reference()).all(axis=1).any():
        return [local_note(year.local_check)]
    return []


def _warm_the_rest(
    results: Results, stations: StationSet, weather: Weather, settings: MethodSettings
) -> None:
    """Values that did not come from Penman-Monteith grow in the proportion that it does."""
    rest = results.by("given", "hargreaves")
    if (rest & ~weather.has_temperatures()).any():
        sites, site, month = stations.sites, stations.site_rows(), cells_of(stations) % 12
        usual = world_weather(lon=sites["lon"], lat=sites["lat"], elevation=sites["elevation"])
        tmax, tmin = (
            np.where(
                weather.has_temperatures(),
                getattr(weather, name),
                getattr(usual, name)[month, site],
            )
            for name in ("tmax", "tmin")
        )
        weather = replace(weather, tmax=tmax, tmin=tmin)
    ratio = warming_ratio(weather[rest], settings.warming)
    if np.isnan(ratio).any():
        raise InputError(
            f"{option('warming')} needs the position of every station whose ET0 is given. "
            "Add lat and lon, or leave it out."
        )
    results.et0[rest] *= ratio
    results.half_width[rest] *= ratio
