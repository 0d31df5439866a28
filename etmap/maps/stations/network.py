"""Station values arranged for interpolation: a row for each place, a column for each step."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.errors import Finding, some_of
from etmap.maps.timeline import Timeline
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Observations, Places, wrap_longitude

_SAME_PLACE_DECIMALS = 4  # of a degree: about 10 m


@dataclass(frozen=True)
class Network:
    """Places are ordered by position, so the order of the input changes nothing."""

    observations: Observations
    own_error: Array  # half-width of each value's 90 % interval; 0 where it was measured
    stations: pd.DataFrame  # station, name, lat, lon, elevation, and its row as `place`

    @classmethod
    def of(cls, table: pd.DataFrame, name: str, timeline: Timeline, dem: Dem) -> "Network":
        """Average the stations that share a place; `table` has no missing value of `name`."""
        codes, ids = pd.factorize(table["station"].astype(str), sort=True)
        first = np.unique(codes, return_index=True)[1]
        stations = table.iloc[first][["name", "lat", "lon", "elevation"]].reset_index(drop=True)
        stations = stations.astype({"name": str}).assign(station=ids)
        if (void := stations["elevation"].isna()).any():
            lon, lat = stations.loc[void, ["lon", "lat"]].to_numpy().T
            stations.loc[void, "elevation"] = dem.sample(lon=lon, lat=lat)
        located = stations.assign(lon=wrap_longitude(stations["lon"].to_numpy()))
        position = located[["lat", "lon"]].round(_SAME_PLACE_DECIMALS)
        stations["place"] = position.groupby(["lat", "lon"]).ngroup()
        centres = located.groupby(stations["place"])[["lon", "lat", "elevation"]].mean()
        steps = pd.MultiIndex.from_frame(timeline.times)
        column = steps.get_indexer(pd.MultiIndex.from_frame(table[list(timeline.times)]))
        cell = stations["place"].to_numpy()[codes] * len(steps) + column

        def arranged(values: pd.Series) -> Array:
            size = len(centres) * len(steps)
            counts = np.bincount(cell, minlength=size)
            sums = np.bincount(cell, values.to_numpy(float), minlength=size)
            means: Array = sums / np.where(counts, counts, np.nan)
            return means.reshape(len(centres), len(steps))

        places = Places.of(centres)
        low, high = table.reindex(columns=[f"{name}_low", f"{name}_high"]).to_numpy(float).T
        own_error = arranged(pd.Series((high - low) / 2).fillna(0))
        return cls(Observations(places, arranged(table[name])), own_error, stations)

    def keeping(self, places: Mask) -> "Network":
        """Only some of the places."""
        stations = self.stations[places[self.stations["place"]]]
        renumbered = stations.assign(place=(np.cumsum(places) - 1)[stations["place"]])
        return Network(self.observations[places], self.own_error[places], renumbered)

    def findings(self, timeline: Timeline) -> list[Finding]:
        """Stations that were averaged, and steps that rest on unusually few."""
        found = []
        shared = self.stations[self.stations["place"].duplicated(keep=False)]
        if len(shared):
            labels = shared["name"] + " (" + shared["station"] + ")"
            labels = labels.where(shared["name"] != shared["station"], shared["station"])
            groups = labels.groupby(shared["place"]).agg(" and ".join)
            message = f"Stations at one place were averaged: {some_of(groups)}."
            found.append(Finding("same-place", message))
        counts = np.isfinite(self.observations.values).sum(axis=0)
        if (thin := np.flatnonzero(counts < np.median(counts) / 2)).size:
            steps = timeline.steps
            names = some_of(f"{steps[i].label} ({counts[i]})" for i in thin)
            message = (
                f"Under half of the usual {np.median(counts):.0f} stations stand behind {names}."
            )
            found.append(Finding("few-stations", message))
        if len(self.observations) < 3:
            count = "one place" if len(self.observations) == 1 else "two places"
            message = f"Values are known at only {count}, too few to show how they vary."
            found.append(Finding("few-stations", message))
        return found
