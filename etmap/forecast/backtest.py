"""Scoring models on later days, each forecast from the days before it alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, ModelError
from etmap.forecast.intervals import ModelRun, Runner, require_enough, with_total
from etmap.forecast.models import SHORT_RECORD_MODELS, Fitter
from etmap.forecast.network import DailyRecords
from etmap.forecast.series import DailySeries, Days, ahead, coming
from etmap.messages import option
from etmap.metrics import scores
from etmap.settings.forecast import ForecastSettings

FITTING_PERCENT = 70
REFERENCES = ("arima", "climatology")  # always run, since skill is measured against them
SEASONS = ("DJF", "MAM", "JJA", "SON")
_FIT_SCORES = ("rmse", "mae", "r2", "nse")


@dataclass(frozen=True, eq=False)
class Backtest:
    """Forecasts of the later days, their scores by horizon, and the intervals' coverage.

    Attributes
    ----------
    predictions : DataFrame
        A row for each station, model, horizon (days ahead) and test day, with `observed`,
        `predicted` and the 90 % interval `et0_low` to `et0_high`, all in mm/day.
    scores : DataFrame
        A row for each station, model and horizon. `rmse`, `mae` and `bias` are in mm/day.
        The columns `fit_…` are for the days that the model was fitted to.
    coverage : DataFrame
        By station, model, season and horizon: the share of values inside the interval, and its
        mean `width` in mm/day, or in mm for the horizon `total`.
    findings : tuple of Finding
        The warnings and notes.
    """

    predictions: pd.DataFrame
    scores: pd.DataFrame
    coverage: pd.DataFrame
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class StationTest:
    """One station's backtest. `failures` says, by model, why it could not be fitted."""

    tables: Backtest
    fitter: Fitter
    failures: dict[str, str]


def backtest_series(
    series: DailySeries,
    models: Sequence[str],
    settings: ForecastSettings,
    on_model: Callable[[str], None] = lambda model: None,
) -> StationTest:
    """Fit on the first 70 % of the calendar, and forecast from its last day and each later one."""
    fitting = series.head(len(series) * FITTING_PERCENT // 100)
    require_enough(fitting, settings.days, part=f"The first {FITTING_PERCENT} % of the record")
    origins = np.arange(len(fitting) - 1, len(series) - 1)
    if not series.known[len(fitting) + settings.days - 1 :].any():
        raise InputError(
            f"The last {100 - FITTING_PERCENT} % of the record is too short to test a "
            f"{settings.days}-day forecast. Ask for fewer {option('days')}, or give a longer "
            "record."
        )

    runner = Runner(Fitter(fitting, settings), series)
    runs, failures = {}, {}
    for name in with_references(models):
        on_model(name)
        try:
            runs[name] = runner.run(name)
        except ModelError as error:
            failures[name] = str(error)
    asked = {name: runs[name] for name in models if name in runs}
    if not asked:
        raise ModelError(failures[models[0]])

    scored = _with_skill(stacked("model", {name: _scores(runs[name], origins) for name in runs}))
    tables = Backtest(
        stacked("model", {name: _predictions(run, origins) for name, run in asked.items()}),
        scored[scored["model"].isin(asked)],
        stacked("model", {name: _coverage(run, origins) for name, run in asked.items()}),
    )
    return StationTest(tables, runner.fitter, failures)


def with_references(models: Sequence[str]) -> list[str]:
    """Every model that a backtest of these runs."""
    return list(dict.fromkeys([*models, *REFERENCES]))


def combined(tests: dict[str, StationTest]) -> Backtest:
    """The stations' tables, one under another."""
    return Backtest(
        stacked("station", {id_: test.tables.predictions for id_, test in tests.items()}),
        stacked("station", {id_: test.tables.scores for id_, test in tests.items()}),
        stacked("station", {id_: test.tables.coverage for id_, test in tests.items()}),
    )


def caveats(network: DailyRecords, tests: dict[str, StationTest]) -> Iterator[Finding]:
    """What the user should know about these backtests."""
    stand_ins = " and ".join(f"'{new}' for {old}" for old, new in SHORT_RECORD_MODELS.items())
    yield from network.note(
        "short-record",
        f"The fitting part has ET0 for under a year, so simpler models stand in: {stand_ins}",
        {
            station: f"{test.fitter.series.count} days"
            for station, test in tests.items()
            if not test.fitter.series.shows_seasons
        },
    )
    yield from network.gaps({station: network.series[station] for station in tests})
    for station, test in tests.items():
        label = network.stations.label(station)
        for model, reason in test.failures.items():
            message = f"{label}: {model} is left out. {reason}"
            yield Finding("model-left-out", message, subject=f"{label}, {model}")


def stacked(key: str, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The tables one under another, with their names in a first column called `key`."""
    return pd.concat(tables, names=[key]).reset_index(key).reset_index(drop=True)


def _predictions(run: ModelRun, origins: Days) -> pd.DataFrame:
    days = run.paths.shape[1]
    low, high = run.bounds(origins)
    columns = {
        "horizon": coming(np.zeros_like(origins), days),
        "date": run.series.dates(coming(origins, days)),
        "observed": ahead(run.series.et0, origins, days),
        "predicted": run.paths[origins],
        "et0_low": low[:, :-1],
        "et0_high": high[:, :-1],
    }
    table = pd.DataFrame({name: values.T.ravel() for name, values in columns.items()})
    return table.dropna(subset="observed")


def _scores(run: ModelRun, origins: Days) -> pd.DataFrame:
    days, earlier = run.paths.shape[1], np.arange(origins[0])
    observed = ahead(run.series.et0, origins, days)
    fitted = ahead(run.series.et0[: origins[0] + 1], earlier, days)
    low, high = run.bounds(origins)
    rows = []
    for day, truth in enumerate(observed.T):
        known = np.isfinite(truth)
        fit = scores(observed=fitted[:, day], predicted=run.paths[earlier, day])
        rows.append(
            {"horizon": day + 1, "days": known.sum()}
            | scores(observed=truth, predicted=run.paths[origins, day])
            | {"coverage": ((low[:, day] <= truth) & (truth <= high[:, day]))[known].mean()}
            | {f"fit_{name}": fit[name] for name in _FIT_SCORES}
        )
    return pd.DataFrame(rows)


def _with_skill(table: pd.DataFrame) -> pd.DataFrame:
    """Add the share by which each RMSE is below the references' at the same horizon."""
    for name in REFERENCES:
        errors = table[table["model"] == name].set_index("horizon")["rmse"]
        skill = 1 - table["rmse"] / table["horizon"].map(errors.where(errors > 0))
        table.insert(table.columns.get_loc("coverage"), f"skill_{name}", skill)
    return table


def _coverage(run: ModelRun, origins: Days) -> pd.DataFrame:
    """By season of the day forecast (for a total, of its first day) and by horizon."""
    days = run.paths.shape[1]
    observed = with_total(ahead(run.series.et0, origins, days))
    low, high = run.bounds(origins)
    dates = run.series.dates(np.column_stack([coming(origins, days), origins + 1]))
    months = dates.astype("datetime64[M]").astype(int)  # January is 0
    inside = (low <= observed) & (observed <= high)
    width = high - low
    horizons = [*map(str, range(1, days + 1)), "total"]
    rows = []
    for number, season in enumerate(SEASONS):
        scored = np.isfinite(observed) & ((months + 1) % 12 // 3 == number)
        for i, horizon in enumerate(horizons):
            chosen = scored[:, i]
            if chosen.any():
                coverage = inside[chosen, i].mean()
                rows.append((season, horizon, chosen.sum(), coverage, width[chosen, i].mean()))
    return pd.DataFrame(rows, columns=["season", "horizon", "days", "coverage", "width"])
