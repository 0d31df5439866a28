"""Series of years: anomalies, trends, change and seasons."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import etmap
from etmap.maps.trends import dependable, trend

BOX = (-104, 38, -102, 40)
SEASONS = 3.5 - 2.5 * np.cos(np.arange(12) * np.pi / 6)


def series(years, factor=lambda station, year: 1.0, count=12):
    """Stations on the Colorado plains; one that `factor` gives NaN for has no record."""
    lon, lat = np.random.default_rng(0).uniform([[-104], [38]], [[-102], [40]], (2, count))
    rows = [
        (f"S{n}", lat[n], lon[n], 1400, year, month + 1, SEASONS[month] * factor(n, year))
        for n in range(count)
        for year in years
        for month in range(12)
    ]
    columns = ["station", "lat", "lon", "elevation", "year", "month", "et0"]
    return pd.DataFrame(rows, columns=columns).dropna()


def draw(stations, **options):
    return etmap.make_maps(stations, BOX, **{"resolution": 0.2, **options})


def opening_late(station, year):
    return 1.0 if station % 2 else 0.8 if year >= 1996 else np.nan


@pytest.mark.parametrize("interpolator", ["idw-climate", "idw-elevation", "kriging"])
def test_stations_that_open_halfway_and_read_low_move_no_cell(interpolator):
    stations = series(range(1990, 2002), opening_late)
    years = draw(stations, each_year=True, interpolator=interpolator).monthly[6::12]
    assert years / years[0] == pytest.approx(1, abs=0.001)


def test_plain_idw_keeps_each_step_as_it_is_and_warns():
    result = draw(series(range(1990, 2002), opening_late), each_year=True, interpolator="idw")
    assert result.monthly[6] == pytest.approx(SEASONS[6], abs=0.001)
    assert result.monthly[-6].min() < 0.85 * SEASONS[6]
    assert "unequal-years" in {finding.code for finding in result.findings}


def test_a_normal_is_brought_to_the_common_period():
    def warming(station, year):
        return (1 + (year - 1990) / 50) * (1 if station or year >= 2000 else np.nan)

    values = draw(series(range(1990, 2010), warming)).stations.query("month == 7")
    assert values["et0"].to_numpy() == pytest.approx(SEASONS[6] * 1.19, rel=0.001)


def test_a_day_does_not_jump_when_a_station_drops_out():
    days = pd.date_range("2024-07-01", periods=6)
    sites = series([2024], count=4).drop_duplicates("station").drop(columns=["year", "month"])
    weather = pd.DataFrame({"date": days, "weather": [6, 7, 5, 6, 7, 5]})
    table = sites.assign(level=[0.7, 1, 1, 1]).merge(weather, how="cross")
    table = table.assign(et0=table["level"] * table.pop("weather")).drop(columns="level")
    maps = draw(table.query("station != 'S0' or date < '2024-07-04'")).monthly
    assert maps[3:] == pytest.approx(maps[:3], abs=0.005)


def test_trend_and_dry_year_of_cells_and_zones(tmp_path):
    noise = np.random.default_rng(1).normal(1, 0.03, 20)
    stations = series(range(1991, 2011), lambda _, year: noise[year - 1991] + (year - 1991) / 200)
    yearly, result = draw(stations, each_year=True), draw(stations, variability=True)
    cell, years = yearly.annual[:, 3, 4], np.arange(1991, 2011)
    maps = {name: values[3, 4] for name, values in result.arrays.items()}
    assert maps["et0_trend"] == pytest.approx(10 * stats.theilslopes(cell, years)[0], abs=0.3)
    assert maps["et0_annual_p80"] == pytest.approx(np.quantile(cell, 0.8), abs=0.3)
    assert maps["et0_trend_p"] < 0.05
    (zone,), each = result.zones.to_dict("records"), yearly.zones
    slope = stats.theilslopes(each["annual_mm"], years)[0]
    assert zone["trend_mm_decade"] == pytest.approx(10 * slope, abs=0.3)
    assert zone["annual_p80_mm"] == pytest.approx(each["annual_mm"].quantile(0.8), abs=0.2)
    assert zone["p80_07_mm_day"] == pytest.approx(each["mean_07_mm_day"].quantile(0.8), abs=0.002)


@pytest.mark.parametrize(
    ("stations", "options", "reason"),
    [
        (series(range(2001, 2006)), {"variability": True}, "at least 10 whole years.*have 5"),
        (series([2001]).drop(columns="year"), {"variability": True}, "these are normals"),
        (series([2001]), {"baseline": "1961-1990"}, "have 0 in 1961-1990"),
        (series([2001]), {"season": "rabi=10-3", "each_year": True}, "each of its months"),
    ],
)
def test_too_few_years_are_refused(stations, options, reason):
    with pytest.raises(etmap.InputError, match=reason):
        draw(stations, **options)


@pytest.mark.parametrize("period", ["1996-2001", "1999"])
def test_change_from_a_baseline_ignores_new_stations(period, tmp_path):
    def factor(station, year):
        return opening_late(station, year) * (1.1 if year >= 1996 else 1)

    stations = series(range(1990, 2002), factor)
    result = draw(stations, baseline="1990-1995", period=period)
    assert result.arrays["et0_change"] / result.annual == pytest.approx(1 - 1 / 1.1, abs=0.003)
    scale = result.summary.scales["et0_change"]
    assert scale.low == -scale.high


def test_seasons_add_their_months_and_may_cross_the_new_year():
    stations = series([1995, 1996], lambda _, year: 1 + (year - 1995) / 10)
    options = {"season": ["Kharif=4-9", "rabi=Nov-Feb"], "interpolator": "idw"}
    normals, days = draw(stations, **options), np.array([30, 31, 30, 31, 31, 30])
    assert normals.arrays["et0_kharif"] == pytest.approx(1.05 * SEASONS[3:9] @ days, abs=0.2)
    assert normals.zones.loc[0, "et0_kharif_mm"] == pytest.approx(1.05 * SEASONS[3:9] @ days, abs=0.2)
    yearly = draw(stations, each_year=True, annual_only=True, **options)
    winter = SEASONS[10:] @ [30, 31] + 1.1 * SEASONS[:2] @ [31, 29]
    assert yearly.arrays["et0_1995_rabi"] == pytest.approx(winter, abs=0.2)
    assert {"et0_1996_rabi", "et0_1995_07"}.isdisjoint(yearly.arrays)
    assert yearly.zones["mean_07_mm_day"].tolist() == pytest.approx([6, 6.6], abs=0.002)


@pytest.mark.parametrize("season", ["annual=1-3", "../x=1-3", "wet=0-13", "wet", "07=1-2"])
def test_a_season_that_cannot_be_mapped_is_refused(season):
    with pytest.raises(etmap.SettingsError, match="season"):
        draw(series([2001]), season=season)


def test_slope_and_dependable_value_agree_with_scipy():
    random = np.random.default_rng(2)
    years = np.sort(random.choice(np.arange(1950.0, 2020), 41, replace=False))
    values = random.normal(1200, 50, (41, 200)) + years[:, None] / 2
    slope, p = trend(years, values)
    assert slope == pytest.approx([stats.theilslopes(x, years)[0] for x in values.T], abs=1e-3)
    assert dependable(values) == pytest.approx(np.quantile(values, 0.8, axis=0))
    # With no persistence to allow for, p is about Kendall's own, and it is never bolder.
    plain = np.array([stats.kendalltau(years, x).pvalue for x in values.T])
    assert np.median(p - plain) < 0.02
    assert (p > plain - 0.01).all()


@pytest.mark.parametrize(("count", "persistence"), [(15, 0), (30, 0), (30, 0.5), (50, 0.3), (50, 0.7)])
def test_false_alarms_stay_near_one_in_twenty(count, persistence):
    values = np.random.default_rng(count).normal(size=(count + 20, 3000))
    for year in range(1, len(values)):
        values[year] += persistence * values[year - 1]
    years = np.arange(count, dtype=float)
    assert 0.015 < np.mean(trend(years, values[20:])[1] < 0.05) < 0.075


def test_a_real_trend_is_found_and_a_steady_series_has_none():
    years = np.arange(40.0)
    rising = np.random.default_rng(0).normal(size=(40, 500)) + years[:, None] / 15
    assert np.mean(trend(years, rising)[1] < 0.05) > 0.9
    assert [x.item() for x in trend(years, np.full((40, 1), 1200.0))] == [0, 1]
