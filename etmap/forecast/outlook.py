"""The forecast from each station's last day."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from etmap.errors import Finding
from etmap.forecast.intervals import Runner, require_enough
from etmap.forecast.models import SHORT_RECORD_MODELS, Fitter
from etmap.forecast.network import DailyRecords
from etmap.forecast.series import YEAR, DailySeries
from etmap.settings.forecast import ForecastSettings

_NEAR_DAYS = 10  # a time of year counts as seen if the record has a day this close to it
_LONG_GAP = 365
_STUCK_DAYS = 7


@dataclass(frozen=True, eq=False)
class Outlook:
    """One station's coming days, and the fitter that holds its record."""

    table: pd.DataFrame
    fitter: Fitter

    @property
    def series(self) -> DailySeries:
        return self.fitter.series


def look_ahead(series: DailySeries, model: str, settings: ForecastSettings) -> Outlook:
    """Fit on the whole series, and forecast from its last day with ET0."""
    require_enough(series, settings.days)
    origin = np.flatnonzero(series.known)[-1:]
    fitter = Fitter(series.head(int(origin[0]) + 1), settings)
    run = Runner(fitter, fitter.series).run(model)
    (low,), (high,) = run.bounds(origin)
    horizons = np.arange(1, settings.days + 1)
    table = pd.DataFrame(
        {
            "date": series.dates(origin + horizons),
            "et0": run.paths[-1],
            "et0_low": low[:-1],
            "et0_high": high[:-1],
            "horizon": horizons,
            "total": run.paths[-1].sum(),
            "total_low": low[-1],
            "total_high": high[-1],
            "model": run.model,
            "last_observed": series.dates(origin)[0],
        }
    )
    return Outlook(table, fitter)


def outlook_table(network: DailyRecords, outlooks: dict[str, Outlook]) -> pd.DataFrame:
    """A row for each station and coming day."""
    sites = network.stations.sites
    days = pd.concat({id_: outlook.table for id_, outlook in outlooks.items()}).droplevel(1)
    table = sites[["lat", "lon", "elevation"]].join(days, how="right").join(sites["name"])
    return table.rename_axis("station").reset_index()


def caveats(network: DailyRecords, outlooks: dict[str, Outlook], model: str) -> Iterator[Finding]:
    """What the user should know about these forecasts."""
    used = {station: outlook.series for station, outlook in outlooks.items()}
    last = {station: series.last_day for station, series in used.items()}
    simpler = SHORT_RECORD_MODELS.get(model)
    outcome = f"the simpler model '{simpler}' is used" if simpler else f"{model} is less sure"
    yield from network.note(
        "short-record",
        f"A short record, with ET0 for under a year, cannot show the seasons, so {outcome}",
        {id_: f"{series.count} days" for id_, series in used.items() if not series.shows_seasons},
    )
    yield from network.gaps(used)
    yield from network.note(
        "blank-end",
        "The last rows give no ET0, so the forecast starts from the last day that does",
        {id_: str(day) for id_, day in last.items() if day < network.series[id_].last_day},
    )
    yield from network.note(
        "stray-end",
        "The last day comes over a year after the one before it. Check its date",
        {id_: str(last[id_]) for id_, s in used.items() if s.known[-_LONG_GAP - 1 :].sum() == 1},
    )
    yield from network.note(
        "stuck-end",
        f"ET0 is the same on the last {_STUCK_DAYS} days or more, and the forecast follows it. "
        "Leave days blank that were not measured",
        {
            id_: f"{series.et0[-1]:g} mm/day"
            for id_, series in used.items()
            if np.ptp(series.et0[-_STUCK_DAYS:]) == 0
        },
    )
    latest = max(last.values())
    yield from network.note(
        "early-end",
        f"Some records end before {latest}, so their forecasts are for earlier days",
        {id_: f"ends {day}" for id_, day in last.items() if day < latest},
    )
    yield from network.note(
        "unseen-season",
        "The forecast reaches a time of year that the record never covers, and is less sure there",
        {
            station: f"{outlook.table['date'].iloc[-1]:%B}"
            for station, outlook in outlooks.items()
            if outlook.series.shows_seasons and _ends_unseen(outlook.series, len(outlook.table))
        },
    )


def _ends_unseen(series: DailySeries, days: int) -> bool:
    end = series.phase(np.array([len(series) - 1 + days]))
    distance = np.abs((series.phase()[series.known] - end + 0.5) % 1 - 0.5)
    return bool(distance.min() * YEAR > _NEAR_DAYS)
