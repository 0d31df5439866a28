"""Trends of many yearly series at once. Series are columns, and years are rows."""

import numpy as np

from etmap.arrays import Array, Values, mean_known, quantile_known
from etmap.estimate.variation import unseen_spread
from etmap.quantities import DRY_YEAR_SHARE

FEWEST_YEARS = 10
_DEPENDABLE_DEVIATIONS = 0.8416  # of a normal law, at the `DRY_YEAR_SHARE`
_PAIRS_AT_A_TIME = 500_000
_MOST_PERSISTENCE = 0.95
_DAYS_IN_YEAR = 365


def trend(years: Array, values: Array) -> tuple[Array, Array]:
    """Each series' `_trend` over the years that it has, or NaN if those are too few."""
    slope, p = np.full((2, values.shape[1]), np.nan)
    known = np.isfinite(values)
    if known.all():
        return _trend(years, values)
    patterns, pattern_of = np.unique(np.packbits(known, axis=0), axis=1, return_inverse=True)
    for pattern in range(patterns.shape[1]):
        series = np.flatnonzero(pattern_of == pattern)
        held = known[:, series[0]]
        if held.sum() >= FEWEST_YEARS:
            slope[series], p[series] = _trend(years[held], values[np.ix_(held, series)])
    return slope, p


def _trend(years: Array, values: Array) -> tuple[Array, Array]:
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

    widening = _widening(years, values - slope * (years - years.mean())[:, None])
    variance = count * (count - 1) * (2 * count + 5) / 18 * widening
    freedom = np.maximum(count / widening - 2, 1)
    return slope, 2 * stdtr(freedom, -np.abs(score) / np.sqrt(variance))


def dependable(values: Array, *, high: bool = True, unseen: Values = 0.0) -> Array:
    """What is not exceeded in four years of five; with `high` false, what is reached in them.

    Parameters
    ----------
    values
        Years along the first axis. A series counts the years that it has, if they are enough.
    unseen
        The standard deviation of any variation that the values cannot show, which is added.
    """
    quantile = quantile_known(values, DRY_YEAR_SHARE if high else 1 - DRY_YEAR_SHARE)[0]
    count = np.isfinite(values).sum(axis=0)
    if np.any(unseen):
        mean, sign = mean_known(values, axis=0), 1 if high else -1
        excess = np.maximum(sign * (quantile - mean), 0)
        with_unseen = mean + sign * np.hypot(excess, _DEPENDABLE_DEVIATIONS * unseen)
        quantile = np.where(np.greater(unseen, 0), with_unseen, quantile)
    return np.asarray(np.where(count >= FEWEST_YEARS, quantile, np.nan))


def dependable_total(totals: Array, unseen_share: Values) -> Array:
    """The dependable annual ET0 in mm, with the variation that estimated inputs cannot show."""
    rate = mean_known(totals, axis=0) / _DAYS_IN_YEAR
    unseen = _DAYS_IN_YEAR * unseen_spread(np.abs(rate), unseen_share, over="year")
    return dependable(totals, unseen=unseen)


def dependable_months(rates: Array, unseen_share: Values) -> Array:
    """The same for single months, in mm/day."""
    unseen = unseen_spread(np.abs(mean_known(rates, axis=0)), unseen_share, over="month")
    return dependable(rates, unseen=unseen)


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
