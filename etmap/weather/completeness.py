"""When days make a month, and when years make a normal. Stations and grid cells share the rules.

A month's mean needs all but 10 of its days, with no 5 missing in a row. One storm can be a month's
whole rain, so rain needs every day. A normal needs 5 years, or half of the years on offer if that
is fewer. The rules hold for each variable on its own.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array, Indices, Mask, Values
from etmap.errors import Finding
from etmap.messages import between, counted
from etmap.physics.calendar import days_in_month

MOST_MISSING_DAYS = 10
LONGEST_GAP_DAYS = 4
YEARS_FOR_A_NORMAL = 5


def monthly_means(
    name: str, values: Array, *, day: Indices, starts: Indices, lengths: Array | Indices
) -> Array:
    """Average one variable's days into months.

    Parameters
    ----------
    name
        The variable, which decides how many days a month may lack.
    values
        A row for each day, in order, with NaN where it is missing. Any further axes are places.
    day
        Each row's day of the month.
    starts
        The first row of each month.
    lengths
        The number of days that each month has in its calendar.

    Returns
    -------
    A row for each month, with NaN where the month is not whole.
    """
    known = ~np.isnan(values)
    # A month's days are the bits of one number, so that gaps are found without a loop over days.
    day_bits = _along_rows(np.uint32(1) << (day - 1).astype(np.uint32), values)
    edges = np.append(starts, len(values))
    held = each_month(np.bitwise_or, day_bits * known, edges)
    every_day = _along_rows((2 ** np.asarray(lengths, np.int64) - 1).astype(np.uint32), values)
    totals = each_month(np.add, np.where(known, values, 0), edges)
    means = totals / np.maximum(np.bitwise_count(held), 1)
    return np.asarray(np.where(_is_whole(name, every_day & ~held), means, np.nan))


def years_needed(years_on_offer: NDArray[np.integer]) -> Array:
    """How many years a place needs for a month's normal, given how many any place could have."""
    return np.asarray(np.clip(np.ceil(years_on_offer / 2), 1, YEARS_FOR_A_NORMAL))


def leap_day_factor(month: Values, year: Values) -> Array:
    """For rates of rain that go into a normal, whose February has 28 days but all of its rain.

    The `year` of a normal is NaN or 0.
    """
    return days_in_month(month, np.where(np.equal(year, 0), np.nan, year)) / days_in_month(month)


def thin_period(what: str, years_held: int, period: tuple[int, int]) -> list[Finding]:
    """A finding if `what`, such as `The grids`, lack more than a fifth of a period's years."""
    first, last = period
    if years_held >= 0.8 * (last - first + 1):
        return []
    return [Finding("period", f"{what} cover {counted(years_held, 'year')} of {between(*period)}.")]


def broken_month_words(name: str) -> str:
    """What a month that is left out has, for messages."""
    if name == "rain":
        return "a missing day"
    return f"more than {MOST_MISSING_DAYS} missing days, or {LONGEST_GAP_DAYS + 1} in a row"


def _is_whole(name: str, missing_days: NDArray[np.uint32]) -> Mask:
    if name == "rain":
        return np.equal(missing_days, 0)
    long_gaps: NDArray[np.integer] = missing_days
    for _ in range(LONGEST_GAP_DAYS):
        long_gaps = long_gaps & (long_gaps >> 1)
    return np.asarray((np.bitwise_count(missing_days) <= MOST_MISSING_DAYS) & (long_gaps == 0))


def _along_rows(vector: NDArray[np.uint32], values: Array) -> NDArray[np.uint32]:
    return vector.reshape(-1, *[1] * (values.ndim - 1))


def each_month(operation: np.ufunc, values: np.ndarray, edges: Indices) -> np.ndarray:
    """Reduce the rows between each two `edges`, which end with the number of rows."""
    if len(values) == len(edges) - 1:
        return values
    if values.ndim == 1 or values.shape[1] < 32:
        return operation.reduceat(values, edges[:-1], dtype=values.dtype)
    # Across many places, `reduceat` is several times slower than this.
    return np.stack([operation.reduce(values[a:b], dtype=values.dtype) for a, b in pairwise(edges)])
