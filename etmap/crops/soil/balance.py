"""The daily water balance of a root zone (FAO-56 chapter 8), on plain arrays.

Below the roots lies the soil that they will reach when they are grown. It takes what drains from
the root zone, and hands its water over as they grow into it.
"""

from typing import NamedTuple

import numpy as np

from etmap.arrays import Array, Values


class Depletion(NamedTuple):
    """The mm that each place's soil lacks of field capacity."""

    root_zone: Array
    below: Array
    taw: Array  # the total available water of that root zone

    @property
    def total(self) -> Array:
        """Down to the grown roots' depth."""
        return self.root_zone + self.below

    def wetted(self, mm: Array) -> "Depletion":
        """After an irrigation has soaked in from the top."""
        spare = np.maximum(mm - self.root_zone, 0)
        return Depletion(
            np.maximum(self.root_zone - mm, 0), np.maximum(self.below - spare, 0), self.taw
        )


class DailyBalance(NamedTuple):
    """In mm, each shaped (day, place). The depletions are those at the end of the day."""

    eta: Array
    irrigation: Array
    drainage: Array  # below the grown roots
    root_zone: Array
    below: Array


def daily_balance(
    *,
    etc: Array,
    rain: Array,
    taw: Array,
    raw: Array,
    grown_taw: Array,
    start: Depletion,
    trigger: Array,
    depth: float | None = None,
    allowance: Values = np.inf,
) -> DailyBalance:
    """Follow the soil's water through some days (FAO-56 eqs. 84, 85 and 88).

    Irrigation comes early in the day. Rain comes at its end, and what the soil cannot hold drains.

    Parameters
    ----------
    etc, rain : ndarray, shape (day, place)
        Crop ET with no stress, and the rain that enters the soil, in mm.
    taw, raw : ndarray, shape (day, place)
        The total and the readily available water of that day's root zone, in mm.
    grown_taw : ndarray, shape (place,)
        The total available water of the grown roots.
    start : Depletion
        Before the first day.
    trigger : ndarray, shape (day, place)
        The depletion at which the field is irrigated: infinite on a day without irrigation.
    depth : float, optional
        The mm of each irrigation. By default, it refills the root zone.
    allowance : ndarray or float
        The most that all irrigations together may bring, in mm.
    """
    days = DailyBalance(*np.zeros((5, *etc.shape), etc.dtype))
    growth = np.diff(taw, axis=0, prepend=start.taw[None])
    # Soil that passes from one layer to the other takes its share of that layer's depletion along.
    reached = np.maximum(growth, 0) / np.maximum(grown_taw - taw + growth, 1e-6)
    left = np.maximum(-growth, 0) / (taw - growth)
    roots_change = np.asarray(growth.any(axis=1))
    may_irrigate = np.asarray((trigger < np.inf).any(axis=1))
    stress = etc / np.maximum(taw - raw, 1e-6)
    root_zone, below, _ = start
    for day in range(len(etc)):
        if roots_change[day]:
            moved = below * reached[day] - root_zone * left[day]
            root_zone, below = root_zone + moved, below - moved
        if may_irrigate[day]:
            wanted = (depth or root_zone) * (root_zone >= trigger[day])
            days.irrigation[day] = given = np.minimum(wanted, allowance)
            root_zone, allowance = root_zone - given, allowance - given
        available = taw[day] - root_zone
        stressed = np.minimum(etc[day], stress[day] * available)
        days.eta[day] = eta = np.minimum(stressed, available)
        root_zone = root_zone + eta - rain[day]
        below = below + np.minimum(root_zone, 0)
        days.drainage[day] = np.maximum(-below, 0)
        days.below[day] = below = np.maximum(below, 0)
        days.root_zone[day] = root_zone = np.maximum(root_zone, 0)
    return days


def depletion_fraction(tabled: Values, etc: Array) -> Array:
    """Table 22's p, which is for 5 mm/day, at another crop ET."""
    return np.asarray(np.clip(tabled + 0.04 * (5 - etc), 0.1, 0.8))


def yield_loss(*, ky: Values, eta: Array, etc: Array) -> Array:
    """The share of the yield that water stress costs (FAO-56 eq. 90)."""
    return np.asarray(np.clip(ky * (etc - eta) / np.maximum(etc, 1e-6), 0, 1))


def leaching_fraction(*, water_ec: float, tolerated_ec: float) -> float:
    """The share of the irrigation that must drain to keep the salt down (FAO Paper 29).

    Both conductivities are in dS/m: the water's, and that of the soil at which yield starts to
    fall. At 1, no leaching is enough.
    """
    return water_ec / max(5 * tolerated_ec - water_ec, water_ec, 1e-9)
