"""How climate grids differ from the stations that correct them."""

import numpy as np
import pandas as pd

from etmap.arrays import mean_known
from etmap.errors import Finding
from etmap.maps.stations.review import StationReview
from etmap.maps.stations.source import StationSource


def grid_bias(source: StationSource, review: StationReview) -> tuple[pd.DataFrame, list[Finding]]:
    """A row for each station, in mm/day. `left_out_rmse` is the corrected map's, without it."""
    assert source.background
    known = review.network.observations
    spans = source.timeline.spans
    grids = np.hstack([source.background.values(known.places, span).T for span in spans])
    errors = grids - known.values
    own = mean_known(np.where(np.isnan(errors), np.nan, known.values), axis=1)
    bias = mean_known(errors, axis=1)
    by_place = pd.DataFrame(
        {
            "station_et0": own,
            "grid_et0": own + bias,
            "bias": bias,
            "bias_percent": 100 * bias / np.where(own > 0, own, np.nan),
            "grid_rmse": np.sqrt(mean_known(errors**2, axis=1)),
        }
    )
    table = review.network.stations.join(by_place, on="place")[["station", "name", *by_place]]
    table["left_out_rmse"] = review.accuracy.by_station["rmse"]
    outside, table = table[table["bias"].isna()], table.dropna(subset="bias")
    findings = []
    if len(outside):
        names = dict(zip(outside["station"], outside["name"], strict=True))
        before = "The grids have no value at these stations, which therefore correct nothing: "
        findings.append(Finding.listing("outside-grids", before, names, "."))
    if table["station_et0"].sum() > 0:
        share = 100 * table["bias"].sum() / table["station_et0"].sum()
        alone, corrected = np.sqrt((table[["grid_rmse", "left_out_rmse"]] ** 2).mean())
        message = (
            f"At the stations, the grids' ET0 is {abs(share):.1f} % too "
            f"{'high' if share > 0 else 'low'}, and its RMSE is {alone:.2f} mm/day."
        )
        if len(table) > 1:
            message += f" Corrected by the other stations, the RMSE is {corrected:.2f}."
        findings.append(Finding("grid-bias", message, "note"))
    return table, findings
