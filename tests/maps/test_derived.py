"""Balances, trends and zones' figures, against values that are worked out by hand."""

import numpy as np
import pytest
from scipy import stats

import etmap
from etmap.maps.trends import trend
from etmap.maps.zonal import ZonalStatistics, ZoneShare


def test_the_deficit_counts_only_effective_rain(given_et0):
    station = given_et0((-103.75, 38.75, 4.0), elevation=1350.0).assign(rain=50.0)
    maps = etmap.make_maps(station, "-104,38.5,-103.5,39", resolution="0.5", interpolator="idw")
    effective = 50 * (125 - 0.2 * 50) / 125  # by the USDA's formula
    assert np.nanmean(maps.arrays["deficit_annual"]) == pytest.approx(4 * 365 - 12 * effective)


def test_years_that_do_not_persist_get_mann_kendalls_own_variance():
    years = np.arange(10.0)
    slope, p = trend(years, (years + np.tile([2.2, -2.2], 5))[:, None])
    # Of the 45 pairs, the 9 from a high year to a low one within three years fall.
    score, variance = 36 - 9, 10 * 9 * 25 / 18
    assert slope == pytest.approx(1)
    assert p == pytest.approx(2 * stats.t.sf(score / np.sqrt(variance), df=8))


def test_a_zone_joins_its_strips_by_area():
    zones = ZonalStatistics(1, layers=1, averaged=0)
    for area, mean, low, high in ((1.0, 4, 3, 9), (3.0, 2, 1, 5)):
        sums, lowest, highest = np.array([[area * mean], [low], [high]])
        zones.add([ZoneShare(0, area, sums, area, lowest, highest)])
    assert (zones.mean.item(), zones.minimum.item(), zones.maximum.item()) == (2.5, 1, 9)
