"""Faults that show from one record to the next: stuck sensors, zeros for gaps, and spikes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array, floats
from etmap.records.checks.expected import Records
from etmap.records.checks.months import MONTH_DAYS, Months, group_starts
from etmap.records.rows import DAILY, NORMAL, Rows

UNLIKELY = 9.0  # -ln of the chance below which a run is not weather: about one in 10,000
SHORTEST_RUN = 5
# Outside these, a true value can stay the same for weeks: in fog, or in a dark winter.
_FREE_TO_MOVE = {"rs": (1, np.inf), "et0": (1, np.inf), "ea": (0.1, np.inf), "sunshine": (0.1, 24)}
_FREE_TO_MOVE |= {"rh": (0, 95), "rh_min": (0, 95), "rh_max": (0, 90)}
# The least by which a day must stand out from its month, downwards and upwards.
_SPIKE = {"tmax": (18, 15), "tmin": (15, 15), "et0": (np.inf, 8)}
_SPIKE_DEVIATIONS = 8  # times the station's mean deviation from its monthly means
_LIGHT_WIND = 1.0  # m/s
_Mask = NDArray[np.bool_]


def stuck(rows: Rows, name: str) -> _Mask:
    """Runs of one value that are far too long for how often the station repeats a value."""
    wrong = np.zeros(len(rows), dtype=bool)
    if name == "rain" or ((rows["step"] == NORMAL).all() and rows[name].all()):
        return wrong
    known = np.flatnonzero(~np.isnan(rows[name]))
    values = rows[name][known]
    starts = group_starts(values, rows["station"][known])
    lengths = np.diff(starts, append=len(known))
    if lengths.max(initial=0) < SHORTEST_RUN:
        return wrong
    value, station = values[starts], rows["station"][known[starts]]
    low, high = _FREE_TO_MOVE.get(name, (-np.inf, np.inf))
    free = (value >= low) & (value <= high)

    def share(runs: _Mask) -> Array:
        return floats(np.bincount(station, runs & free)[station])

    runs, repeats = share(free), share(lengths > 1)
    rises = np.diff(value, prepend=np.nan) > 0
    turns = share(np.r_[rises[1:] != rises[:-1], False])
    # Assumed values, months spread over their days and smoothed normals all repeat by nature.
    is_weather = (runs >= 2 * repeats + 3) & (turns >= np.maximum(runs / 4, 3))
    is_weather &= rows["step"][known[starts]] != NORMAL
    chance = np.clip((repeats - 0.9) / np.maximum(runs, 1), 0.01, 0.6)
    # In coarse records the commonest value repeats much more readily than the rest.
    kind = pd.factorize(station + 1j * value)[0]
    times, days = np.bincount(kind), np.bincount(kind, np.minimum(lengths, 4 * SHORTEST_RUN))
    chance = np.maximum(chance, np.where(times >= 20, 1 - times / days, 0)[kind])
    surprise = -np.log(chance) * (lengths - 1) - np.log(np.maximum(runs, 1))
    too_long = (lengths >= SHORTEST_RUN) & (surprise > UNLIKELY)
    # Zeros stand for missing values in any series, unless it glides into them.
    glides = np.r_[False, (np.abs(value[:-1]) < 0.2) & (station[:-1] == station[1:])]
    wrong[known] = (too_long & free & (is_weather | ((value == 0) & ~glides))).repeat(lengths)
    return wrong


def false_zeros(rows: Rows, name: str, months: Months, records: Records) -> _Mask:
    """Runs of zeros that the place cannot have."""
    wrong = rows[name] == 0
    if name not in ("u2", "sunshine", "et0", "rain") or not wrong.any():
        return np.zeros(len(rows), dtype=bool)
    if name == "u2":
        # A station with calm days has nearly calm ones too, and no month is calm throughout.
        zeros, light = rows.per_station(wrong), rows.per_station(rows[name] <= _LIGHT_WIND)
        days = rows.per_station(~np.isnan(rows[name]))
        too_many = (zeros >= np.maximum(SHORTEST_RUN, days / 10)) & (zeros > 0.75 * light)
        return np.asarray(wrong & (too_many[rows["station"]] | (rows["step"] != DAILY)))
    known = np.flatnonzero(~np.isnan(rows[name]))
    starts = group_starts(wrong[known], rows["station"][known])
    surprise = months.on_rows(np.nan_to_num(_surprise(name, records)) * months.row_days)[known]
    unlikely = np.add.reduceat(surprise, starts) > UNLIKELY
    wrong[known] &= unlikely.repeat(np.diff(starts, append=len(known)))
    return np.asarray(wrong)


def _surprise(name: str, records: Records) -> Array:
    """About -ln of the chance that a day after a day of zero is zero too."""
    if name == "sunshine":
        # In a valley, a low sun may not clear the hills for months.
        return np.where(records.normal("daylight") > 7, -0.7 * np.log(1 - records.sunny_share()), 0)
    if name == "rain":
        return records.expected(name) / 90
    return floats(2 * np.maximum(records.expected(name) - 0.6, 0) ** 2)


def spikes(rows: Rows, name: str, months: Months) -> _Mask:
    """Days far outside their month, for the station's own changeability."""
    if name not in _SPIKE or len(months.starts) == len(rows):
        return np.zeros(len(rows), dtype=bool)
    values, (down, up) = rows[name], _SPIKE[name]
    mean = np.where(months.count(values) >= MONTH_DAYS / 3, months.mean(values), np.nan)
    apart = values - months.on_rows(mean)
    usual = _SPIKE_DEVIATIONS * months.median(months.mean(np.abs(apart)))[rows["station"]]
    apart[values == 0] *= 1.5  # an exact zero is suspect already
    return np.asarray((apart > np.maximum(usual, up)) | (-apart > np.maximum(usual, down)))
