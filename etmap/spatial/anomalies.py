"""Series with gaps as each station's normal times its anomalies.

A station's plain mean is that of the years in which it reported. Its neighbours show how those
years differ from the whole period, which gives its normal and its values in the missing years.
"""

from dataclasses import dataclass

import numpy as np

from etmap.arrays import Array, Indices, Mask, mean_known
from etmap.spatial.neighbours import nearest_others

_NEIGHBOURS = 32
_NEAREST_KM = 5.0  # a nearer station gets no more weight than one at this distance
_NETWORK_WEIGHT = 1e-6  # of the whole network's mean, which counts only where no neighbour reports
_MOST_ROUNDS, _SETTLED = 200, 1e-5


@dataclass(frozen=True)
class Ratio:
    """Values as ratios to a reference. Near zero a ratio is wild, so there it is a difference."""

    floor: float | None = 0.5  # None for a signed quantity, which always takes the difference

    def scale(self, reference: Array) -> Array:
        """What a ratio of 2 adds to the reference."""
        return np.ones_like(reference) if self.floor is None else np.maximum(reference, self.floor)

    def of(self, values: Array, reference: Array) -> Array:
        """From values to ratios."""
        return 1 + (values - reference) / self.scale(reference)

    def applied(self, ratios: Array, reference: Array) -> Array:
        """From ratios, which it overwrites, to values."""
        ratios -= 1
        ratios *= self.scale(reference)
        ratios += reference
        return ratios if self.floor is None else np.maximum(ratios, 0, out=ratios)


@dataclass(frozen=True, eq=False)
class Anomalies:
    """Each array has a row for each station."""

    normals: Array  # a column for each group of steps; NaN where the station has none of them
    ratios: Array  # a column for each step, with the gaps filled from the neighbours
    from_others: Array  # what the neighbours alone make of each ratio

    @classmethod
    def of(cls, xyz: Array, values: Array, groups: Indices, ratio: Ratio) -> "Anomalies":
        """`groups` numbers from 0 the normal that each step has, such as its calendar month."""
        known, members = np.isfinite(values), np.eye(groups.max() + 1)[groups]
        counts = known @ members
        counts[counts == 0] = np.nan
        plain_means = np.nan_to_num(values) @ members / counts
        neighbours, normals = _Neighbours(xyz, known), plain_means
        for _ in range(_MOST_ROUNDS):
            observed = ratio.of(values, normals[:, groups])
            from_others = neighbours.mean(observed)
            ratios = np.where(known, observed, from_others)
            # How the steps that a station reported differ from the whole period.
            usual = from_others @ members / members.sum(axis=0)
            unusual = (from_others * known) @ members / counts - usual
            wanted = plain_means - unusual * ratio.scale(normals)
            if ratio.floor is not None:
                wanted = np.maximum(wanted, 0)
            if not (np.abs(wanted - normals) > _SETTLED * ratio.scale(normals)).any():
                break
            # With a full step, two stations could swap their values for ever.
            normals = normals + 0.8 * (wanted - normals)
        return cls(normals, ratios, from_others)


class _Neighbours:
    """Inverse-distance means of the other stations that report each step."""

    def __init__(self, xyz: Array, known: Mask) -> None:
        from scipy.sparse import csr_array

        others, km = nearest_others(xyz, _NEIGHBOURS)
        weights = (np.maximum(km, _NEAREST_KM) / np.maximum(km[:, :1], _NEAREST_KM)) ** -2
        rows = np.arange(len(xyz) + 1) * others.shape[1]
        columns = others.flatten()  # a copy, which SciPy may sort
        self._weights = csr_array((weights.ravel(), columns, rows), shape=(len(xyz),) * 2)
        self._total = self._weights @ known.astype(float) + _NETWORK_WEIGHT

    def mean(self, ratios: Array) -> Array:
        everywhere = np.nan_to_num(mean_known(ratios, axis=0), nan=1)
        sums = self._weights @ np.nan_to_num(ratios) + _NETWORK_WEIGHT * everywhere
        return np.asarray(sums / self._total)
