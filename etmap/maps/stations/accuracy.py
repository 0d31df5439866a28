"""Leave-one-out errors of a network, and its table of stations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask, mean_known
from etmap.maps.stations.network import Network
from etmap.maps.stations.source import StationSource
from etmap.metrics import error_scores

_MEASURED = ("penman-monteith", "given")


@dataclass(frozen=True)
class Accuracy:
    """Errors at stations that were left out in turn, in the steps' unit and in the totals'."""

    by_step: pd.DataFrame  # month or date, stations, rmse, mae, bias, and rmse as % of the mean
    by_station: pd.DataFrame
    rmse: float
    total_rmse: float
    total_rmse_percent: float
    stations: int


def accuracy_of(source: StationSource, network: Network, misses: Array, counted: Mask) -> Accuracy:
    """Summarise misses (predicted less observed). The region's figures are of those `counted`."""
    timeline, values = source.timeline, network.observations.values
    keys = np.array([step.key for step in timeline.steps])
    by_step = pd.DataFrame(
        {
            "month" if timeline.step == "month" else "date": key,
            "stations": np.isfinite(misses[counted][:, keys == key]).any(axis=1).sum(),
            **_errors(misses[counted][:, keys == key], values[counted][:, keys == key]),
        }
        for key in sorted(set(keys))
    )
    total_misses, totals = (timeline.totals(x, source.quantity) for x in (misses, values))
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


def site_table(source: StationSource, accuracy: Accuracy) -> pd.DataFrame:
    """A row for each station in use: where its values came from, its means, and its error."""
    table, timeline, name = source.table, source.timeline, source.quantity.name
    sites = accuracy.by_station.set_index("station")
    rows = table.astype({"station": str, "method": str})
    rows = rows[rows["station"].isin(sites.index)].merge(
        timeline.times.assign(
            key=[step.key for step in timeline.steps],
            days=[step.days for step in timeline.steps],
        )
    )
    measured = rows["method"].isin(_MEASURED).groupby(rows["station"]).mean()
    methods = rows.drop_duplicates(["station", "method"]).sort_values("method")
    means = rows.pivot_table(index="station", columns="key", values=name)
    days = rows.groupby("key")["days"].mean()
    has_total = any(span.whole for span in timeline.spans)
    days = days if source.quantity.summed else days / days.sum()
    origin = measured.map({1.0: "measured", 0.0: "estimated"}).fillna("partly estimated")
    # Stated ET0 may be a forecast or another program's guess, so it is not called measured.
    given = (rows["method"] == "given").groupby(rows["station"]).all()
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
