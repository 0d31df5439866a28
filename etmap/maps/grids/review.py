"""Where climate grids have gaps, and how they differ from the stations that correct them."""

import numpy as np
import pandas as pd

from etmap.arrays import mean_known
from etmap.errors import Finding
from etmap.maps.area import Area
from etmap.maps.grids.source import GridEt0
from etmap.maps.inputs import Inputs
from etmap.maps.stations.review import StationReview
from etmap.maps.stations.source import StationSource
from etmap.messages import option, percent
from etmap.spatial.places import Places

INPUT_WORDS = {"ea": "humidity", "u2": "wind", "rs": "radiation"}
_NOTABLE_SHARE, _SAMPLE_SIDE, _FEW_CELLS = 0.01, 72, 16


def grids_in(area: Area, inputs: Inputs) -> list[Finding]:
    """What any grids lack in an area, and whether they are too coarse to make a map of it."""
    if not isinstance(source := inputs.background.et0, GridEt0):
        return []
    places, grid = area.sample(inputs.dem, _SAMPLE_SIDE), area.grid
    findings = grid_gaps(inputs, places[places.elevation != 0], "the region's land")
    if source.tiles.own_cells and max(grid.width, grid.height) < _FEW_CELLS:
        message = (
            f"The map has only {grid.width} × {grid.height} cells, as the grids have. For a finer "
            f"one that follows the terrain, add {option('resolution', '1km')}."
        )
        findings.append(Finding("coarse-grids", message))
    return findings


def grid_gaps(inputs: Inputs, places: Places, whole: str) -> list[Finding]:
    """What any grids lack at some places, such as a sample of `the region's land`."""
    source = inputs.background.et0
    if not (isinstance(source, GridEt0) and len(places)):
        return []
    weather = source.measured(places, inputs.et0.timeline.spans[0])
    known, findings = weather.has_temperatures(), []
    if (share := (~known.any(axis=0)).mean()) >= _NOTABLE_SHARE:
        message = f"The grids have no temperatures, and so no ET0, for {percent(share)} of {whole}."
        findings.append(Finding("grid-gaps", message))
    for name in source.cells.grids.inputs if known.any() else ():
        if (share := np.isnan(getattr(weather, name))[known].mean()) >= _NOTABLE_SHARE:
            outcome = "no ET0" if source.settings.method == "penman-monteith" else "an estimate"
            message = (
                f"The grids have no {INPUT_WORDS[name]} for {percent(share)} of {whole}, which "
                f"gets {outcome}. ET0 may jump where that part begins."
            )
            findings.append(Finding("grid-gaps", message))
    return findings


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
