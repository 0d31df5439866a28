"""Leave-one-out errors of a network, and its table of stations."""

import numpy as np
import pandas as pd

from etmap.arrays import Array, mean_known
from etmap.maps.atlas import Accuracy
from etmap.maps.network import Network
from etmap.maps.timeline import Timeline
from etmap.spatial.places import Mask

_MEASURED = ("penman-monteith", "given")


def accuracy_of(network: Network, timeline: Timeline, misses: Array, judges: Mask) -> Accuracy:
    """Summarise misses (predicted less observed). Figures for the region use the `judges` only."""
    values = network.observations.values
    keys = np.array([layer.key for layer in timeline.steps])
    by_step = pd.DataFrame(
        {
            "month" if timeline.step == "month" else "date": key,
            "stations": np.isfinite(misses[judges][:, keys == key]).any(axis=1).sum(),
            **_errors(misses[judges][:, keys == key], values[judges][:, keys == key]),
        }
        for key in sorted(set(keys))
    )
    total_misses, totals = timeline.totals(misses), timeline.totals(values)
    by_place = pd.DataFrame(
        {
            **_errors(misses, values, axis=1),
            f"{total_name(timeline)}_bias_mm": mean_known(total_misses, axis=1),
            "in_summary": judges,
        }
    )
    stations = network.stations.join(by_place, on="place")
    total = _errors(total_misses[judges], totals[judges])
    return Accuracy(
        by_step=by_step,
        by_station=stations[["station", "name", "lat", "lon", "elevation", *by_place]],
        rmse=float(_errors(misses[judges], values[judges])["rmse"]),
        total_rmse=float(total["rmse"]),
        total_rmse_percent=float(total["rmse_percent"]),
        stations=int(np.isfinite(misses[judges]).any(axis=1).sum()),
    )


def site_table(table: pd.DataFrame, timeline: Timeline, accuracy: Accuracy) -> pd.DataFrame:
    """A row for each station in use: where its ET0 came from, its means, and its error."""
    sites = accuracy.by_station.set_index("station")
    rows = table.astype({"station": str, "method": str})
    rows = rows[rows["station"].isin(sites.index)].merge(
        timeline.times.assign(
            key=[layer.key for layer in timeline.steps],
            days=[layer.days for layer in timeline.steps],
        )
    )
    measured = rows["method"].isin(_MEASURED).groupby(rows["station"]).mean()
    methods = rows.drop_duplicates(["station", "method"]).sort_values("method")
    means = rows.pivot_table(index="station", columns="key", values="et0")
    days = rows.groupby("key")["days"].mean()
    has_total = any(run.total for run in timeline.runs)
    source = measured.map({1.0: "measured", 0.0: "estimated"}).fillna("partly estimated")
    # Stated ET0 may be a forecast or another program's guess, so it is not called measured.
    given = (rows["method"] == "given").groupby(rows["station"]).all()
    columns = {
        "source": source.mask(given, "given"),
        "method": methods.groupby("station")["method"].agg(", ".join),
        f"{total_name(timeline)}_mm": (means @ days).round(1) if has_total else np.nan,
        "left_out_rmse": sites["rmse"].round(3),
    }
    located = sites[["name", "lat", "lon", "elevation"]].assign(**columns)
    return located.join(means.round(3).add_prefix("et0_")).reset_index()


def total_name(timeline: Timeline) -> str:
    """What the sum of the steps is called in column names."""
    return "annual" if timeline.step == "month" else "total"


def _errors(misses: Array, values: Array, axis: int | None = None) -> dict[str, Array]:
    rmse, level = np.sqrt(mean_known(misses**2, axis)), mean_known(values + 0 * misses, axis)
    return {
        "rmse": rmse,
        "mae": mean_known(np.abs(misses), axis),
        "bias": mean_known(misses, axis),
        "rmse_percent": 100 * rmse / np.where(level > 0, level, np.nan),
    }
