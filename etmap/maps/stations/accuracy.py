"""Leave-one-out errors of a network, and its table of stations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask, mean_known
from etmap.maps.stations.surface import Network, StationSurface
from etmap.methods import EXACT_METHODS, GIVEN
from etmap.metrics import error_scores


@dataclass(frozen=True)
class Accuracy:
    """Errors of a map at stations that were left out of it in turn.

    Attributes
    ----------
    by_step : DataFrame
        A row for each month or date: `stations`, and `rmse`, `mae` and `bias` in mm/day (predicted
        less observed), and `rmse_percent` of the stations' mean.
    by_station : DataFrame
        The same errors for each station, and the bias of its total in mm.
    rmse : float
        Over all steps, in mm/day.
    total_rmse, total_rmse_percent : float
        Of the annual total, in mm and in % of its mean.
    stations : int
        How many stations in and around the region these three figures rest on.
    """

    by_step: pd.DataFrame
    by_station: pd.DataFrame
    rmse: float
    total_rmse: float
    total_rmse_percent: float
    stations: int


def accuracy_of(
    surface: StationSurface, network: Network, misses: Array, counted: Mask
) -> Accuracy:
    """Summarise misses (predicted less observed). The region's figures are of those `counted`."""
    timeline, values = surface.timeline, network.observations.values
    keys = np.array([step.key for step in timeline.steps])
    by_step = pd.DataFrame(
        {
            "month" if timeline.step == "month" else "date": key,
            "stations": np.isfinite(misses[counted][:, keys == key]).any(axis=1).sum(),
            **_errors(misses[counted][:, keys == key], values[counted][:, keys == key]),
        }
        for key in sorted(set(keys))
    )
    total_misses, totals = (timeline.totals(x, surface.quantity) for x in (misses, values))
    by_place = pd.DataFrame(
        {
            **_errors(misses, values, axis=1),
            f"{timeline.total_name}_bias_mm": mean_known(total_misses, axis=1),
            "in_summary": counted,
        }
    )
    stations = network.stations.join(by_place, on="place")
    total = _errors(total_misses[counted], totals[counted])
    return Accuracy(
        by_step=by_step,
        by_station=stations[["station", "name", "lat", "lon", "elevation", *by_place]],
        rmse=float(_errors(misses[counted], values[counted])["rmse"]),
        total_rmse=float(total["rmse"]),
        total_rmse_percent=float(total["rmse_percent"]),
        stations=int(np.isfinite(misses[counted]).any(axis=1).sum()),
    )


def site_table(surface: StationSurface, accuracy: Accuracy) -> pd.DataFrame:
    """A row for each station in use: where its values came from, its means, and its error."""
    table, timeline, name = surface.table, surface.timeline, surface.quantity.name
    sites = accuracy.by_station.set_index("station")
    rows = table.astype({"station": str, "method": str})
    rows = rows[rows["station"].isin(sites.index)].merge(
        timeline.times.assign(
            key=[step.key for step in timeline.steps],
            days=[step.days for step in timeline.steps],
        )
    )
    measured = rows["method"].isin(EXACT_METHODS).groupby(rows["station"]).mean()
    methods = rows.drop_duplicates(["station", "method"]).sort_values("method")
    means = rows.pivot_table(index="station", columns="key", values=name)
    days = rows.groupby("key")["days"].mean()
    has_total = any(span.whole for span in timeline.spans)
    days = days if surface.quantity.summed else days / days.sum()
    origin = measured.map({1.0: "measured", 0.0: "estimated"}).fillna("partly estimated")
    # Stated ET0 may be a forecast or another program's guess, so it is not called measured.
    given = (rows["method"] == GIVEN.name).groupby(rows["station"]).all()
    columns = {
        "source": origin.mask(given, "given"),
        "method": methods.groupby("station")["method"].agg(", ".join),
        f"{timeline.total_name}_mm": (means @ days).round(1) if has_total else np.nan,
        "left_out_rmse": sites["rmse"].round(3),
    }
    located = sites[["name", "lat", "lon", "elevation"]].assign(**columns)
    return located.join(means.round(3).add_prefix(f"{name}_")).reset_index()


def _errors(misses: Array, values: Array, axis: int | None = None) -> dict[str, Array]:
    errors, level = error_scores(misses, axis), mean_known(values + 0 * misses, axis)
    return errors | {"rmse_percent": 100 * errors["rmse"] / np.where(level > 0, level, np.nan)}
