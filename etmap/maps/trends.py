"""Trends of many yearly series at once. Series are columns, and years are rows."""

import numpy as np

from etmap.arrays import Array

FEWEST_YEARS = 10
DEPENDABLE = 0.8  # the share of years in which a dependable value holds
_PAIRS_AT_A_TIME = 500_000
_MOST_PERSISTENCE = 0.95


def trend(years: Array, values: Array) -> tuple[Array, Array]:
    """Sen's slope for a year, and Mann-Kendall's two-sided p, allowing for serial correlation.

    A run of wet years looks like a trend. So the test's variance is widened as for a first-order
    process with the series' own persistence (after Yue and Wang, 2004), and since that too is
    only estimated, p comes from Student's t on the years that remain independent.
    """
    from scipy.special import stdtr

    count = len(years)
    first, second = np.triu_indices(count, 1)
    apart, middle = (years[second] - years[first]).astype(np.float32), len(first) // 2
    by_series = np.ascontiguousarray(values.T, np.float32)
    slope, score = np.empty((2, len(by_series)))
    for start in range(0, len(by_series), step := max(_PAIRS_AT_A_TIME // len(first), 1)):
        block = slice(start, start + step)
        slopes = by_series[block].take(second, axis=1) - by_series[block].take(first, axis=1)
        score[block] = np.sign(slopes).sum(axis=1)
        slopes /= apart
        slopes.sort(axis=1)
        slope[block] = (slopes[:, middle] + slopes[:, -middle - 1]) / 2
    slope[np.isnan(score)] = np.nan

    widening = _widening(years, values - slope * (years - years.mean())[:, None])
    variance = count * (count - 1) * (2 * count + 5) / 18 * widening
    freedom = np.maximum(count / widening - 2, 1)
    return slope, 2 * stdtr(freedom, -np.abs(score) / np.sqrt(variance))


def dependable(values: Array, *, high: bool = True) -> Array:
    """What is not exceeded in four years of five; with `high` false, what is reached in them."""
    ordered = np.sort(values, axis=0)
    position = (DEPENDABLE if high else 1 - DEPENDABLE) * (len(values) - 1)
    low, share = int(position), position % 1
    between = ordered[low] * (1 - share) + ordered[min(low + 1, len(values) - 1)] * share
    return np.asarray(np.where(np.isnan(ordered[-1]), np.nan, between))


def _widening(years: Array, detrended: Array) -> Array:
    """How many years are worth one independent year."""
    count, departures = len(years), detrended - detrended.mean(axis=0)
    following = np.diff(years) == 1
    products = (departures[:-1] * departures[1:])[following].sum(axis=0)
    squares = (departures**2).sum(axis=0) * max(int(following.sum()), 1) / (count - 1)
    # A short record's own lag-1 correlation is too low, the more so once a trend is taken out.
    unbiased = (count * products / np.maximum(squares, 1e-12) + 2) / (count - 4)
    persistence = np.clip(unbiased, 0, _MOST_PERSISTENCE)
    lags = np.arange(1, count)
    return np.asarray(1 + 2 * np.polyval([*(1 - lags / count)[::-1], 0], persistence))
