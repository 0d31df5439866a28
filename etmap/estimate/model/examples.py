"""Stations to learn from."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.errors import Finding, InputError, LimitError
from etmap.estimate import drivers
from etmap.estimate.model.features import GROUPS, Features
from etmap.estimate.normals import Normals
from etmap.estimate.records import normals_of, weather_of
from etmap.records.stationset import StationSet

MOST_STATIONS = 10_000  # the smooth model solves a system with a row for each
_DOUBTFUL_WEIGHT = 0.5
SEEN_STATIONS = Finding(
    "seen-stations",
    "The boosted model starts from the world climate, which was fitted to stations of WMO, AZMET, "
    "CIMIS, SiAR and INMET. If yours are among them, its scores are too good.",
)


@dataclass(frozen=True)
class Examples:
    """Stations with temperatures and a known ET0 in at least one month."""

    ids: "np.ndarray[Any, Any]"
    normals: Normals
    features: Features
    et0: Array  # by station and month, NaN where unknown
    drivers: Array  # that give this ET0
    observed: Mask  # by station: the only ones that are scored
    weights: Array  # how much each station counts in a fit

    @classmethod
    def of(cls, stations: StationSet) -> "Examples":
        """Those of the stations that a model can learn from."""
        normals = normals_of(stations, weather_of(stations))
        keep = normals.usable() & ~np.isnan(normals.reference()).all(axis=1)
        if not keep.any():
            raise InputError(
                "No station can be learned from. Each needs a position, Tmax and Tmin, and either "
                "humidity, wind and radiation or an et0 column. With temperatures alone there is "
                "nothing to train: use the bundled model."
            )
        if keep.sum() > MOST_STATIONS:
            raise LimitError(
                f"Training takes up to {MOST_STATIONS:,} stations, not {keep.sum():,}. "
                "Train on a sample of them."
            )
        normals = normals[keep]
        weather, et0 = normals.weather, normals.reference()
        start = drivers.drivers_of(drivers.with_stand_ins(weather))
        features = Features(normals)
        for view in (features, features.levelled()):
            view.names(*GROUPS)  # worked out once, and not for each fold
        return cls(
            ids=stations.sites.index.to_numpy()[keep],
            normals=normals,
            features=features,
            et0=et0,
            drivers=drivers.matching(weather, et0, start=start),
            observed=(observed := _observed(stations, keep)),
            weights=np.where(observed, 1.0, _DOUBTFUL_WEIGHT),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: Any) -> "Examples":
        return Examples(*(getattr(self, field.name)[which] for field in fields(self)))

    def cells(self, degrees: float) -> Indices:
        """For each station, the number from 0 up of the grid cell that it stands in."""
        corners = np.floor(np.column_stack([self.normals.lat, self.normals.lon % 360]) / degrees)
        return np.asarray(np.unique(corners, axis=0, return_inverse=True)[1].ravel())


def _observed(stations: StationSet, keep: Mask) -> Mask:
    """Stations with no `quality` other than `observed`; all of them, if that leaves none."""
    doubtful = np.zeros(len(stations.sites), dtype=bool)
    if "quality" in stations.records:
        quality = stations.records["quality"].astype("category")
        other = [q for q in quality.cat.categories if str(q).casefold() not in ("observed", "")]
        doubtful[stations.site_rows()[quality.isin(other).to_numpy()]] = True
    return ~doubtful[keep] | doubtful[keep].all()
