"""Series of years: anomalies, trends, change and seasons."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import etmap
from etmap.maps.trends import dependable, trend
from etmap.spatial.anomalies import Anomalies, Ratio
from etmap.spatial.places import unit_vectors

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


def levels(result):
    return {finding.code: finding.level for finding in result.findings}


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
    assert "unequal-years" in levels(result)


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
    alone = draw(table.query("station != 'S0' or date < '2024-07-04'"), period="2024-07-05")
    assert alone.monthly == pytest.approx(maps[1:2], abs=0.005)


@pytest.mark.parametrize("each_year", [False, True])
@pytest.mark.parametrize("periods", [("1990-1995", "1996-2001"), ("1991", "1999")])
def test_separate_runs_for_two_periods_show_only_the_real_change(periods, each_year):
    stations = series(range(1990, 2002), lambda n, year: opening_late(n, year) * (year // 1996 + 4))
    stations = stations.assign(rain=10 * stations["et0"], et0=stations["et0"] / 4)
    before, after = (draw(stations, period=x, each_year=each_year) for x in periods)
    assert after.monthly[6] / before.monthly[6] == pytest.approx(1.25, abs=0.002)
    rain = [result.arrays[result.job.series["rain"][6].name] for result in (before, after)]
    assert rain[1] / rain[0] == pytest.approx(1.25, abs=0.002)
    assert "outside-period" not in levels(before)


@pytest.mark.parametrize("each_year", [False, True])
def test_a_station_that_shares_no_year_with_the_others_is_left_out_of_their_period(each_year):
    stations = series(range(1990, 2002), lambda n, year: np.nan if (year < 1996) == (n > 0) else 1)
    stations.loc[stations["station"] == "S0", "et0"] *= 0.7
    result = draw(stations, period="1996-2001", each_year=each_year)
    without = draw(stations.query("station != 'S0'"), each_year=each_year)
    assert result.monthly == pytest.approx(without.monthly)
    assert "outside-period" in levels(result)


def test_other_years_do_not_touch_a_station_that_has_the_period():
    stations = series(range(1990, 2002), lambda n, year: 1 + n / 20 * (year < 1996))
    result = draw(stations.query("station != 'S5' or year != 1999"), period="1996-2001")
    assert result.stations.query("month == 7")["et0"].to_numpy() == pytest.approx(SEASONS[6])


def test_a_change_that_no_station_spans_is_not_passed_off_as_none():
    def handed_over(station, year):
        return np.nan if (year < 1996) == station % 2 else 1

    study = {"baseline": "1990-1995", "period": "1996-2001"}
    assert (
        levels(draw(series(range(1990, 2002), handed_over), **study))["unlinked-years"] == "serious"
    )
    assert "unlinked-years" not in levels(draw(series(range(1990, 2002), opening_late), **study))


def test_a_study_says_what_it_cannot_show():
    stations = series([1995, 1996], count=3)
    bare = stations.assign(tmax=6 * stations["et0"], tmin=4 * stations["et0"] - 12)
    found = levels(draw(bare.drop(columns="et0"), baseline=1995, period=1996, warming=2))
    assert found["estimated-years"] == found["warmed-baseline"] == "warning"


@given(st.integers(0, 10_000))
def test_gaps_are_filled_truly_where_stations_move_together(seed):
    random = np.random.default_rng(seed)
    truth = np.outer(random.uniform(2, 8, 8), random.uniform(0.8, 1.2, 20))
    values = np.where(random.random(truth.shape) < 0.4, np.nan, truth)
    values[0], values[:, 0] = truth[0], truth[:, 0]
    xyz = unit_vectors(lon=random.uniform(0, 3, 8), lat=random.uniform(0, 3, 8))
    found = Anomalies.of(xyz, values, np.zeros(20, int), Ratio())
    assert found.ratios * found.normals == pytest.approx(truth, rel=0.01)


def test_colorado_changes_as_its_common_stations_do(shared_data, colorado_boundary):
    every = pd.read_csv(shared_data / "monthly" / "colorado_1948_1997.csv.gz")
    counts = every.groupby(["station", every["year"] > 1972, "month"]).size()
    common = every[every["station"].map(counts.unstack([1, 2], fill_value=0).min(axis=1)) >= 5]
    assert common["station"].nunique() == 202
    options = {"region": colorado_boundary, "resolution": 0.2, "rasters_only": True}
    result = etmap.make_maps(every, each_year=True, annual_only=True, **options)
    alone = etmap.make_maps(common, baseline="1948-1972", period="1973-1997", **options)
    change = result.annual[25:].mean(axis=0) - result.annual[:25].mean(axis=0)
    apart = change - alone.arrays["et0_change"]
    # One station's change differs from its neighbours' by about 20 mm.
    assert np.sqrt(np.nanmean(apart**2)) < 5
    assert np.nanmax(np.abs(apart)) < 20
    slope, p = trend(np.arange(50.0), np.nanmean(result.annual, axis=(1, 2))[:, None])
    assert abs(10 * slope) < 4
    assert p > 0.1


def test_a_warming_series_grows_as_penman_monteith_does(shared_data):
    full = pd.read_csv(shared_data / "daily" / "de_bilt.csv.gz").drop(columns="et0")
    bare, late = full.drop(columns=["ea", "u2", "rs"]), (full["date"] >= "2000").to_numpy()
    warmer = bare.assign(tmax=bare["tmax"] + 2 * late, tmin=bare["tmin"] + 2 * late)

    def rise(records, **options):
        et0 = etmap.estimate_et0(records, **options)["et0"]
        return et0[late].sum(), et0[~late].sum()

    (after, before), (plain_after, plain_before) = rise(warmer), rise(bare)
    true = rise(full, warming=2)[0] / rise(full)[0]
    assert after / before / (plain_after / plain_before) == pytest.approx(true, abs=0.015)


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
        (series(range(2001, 2006)), {"variability": True}, "at least 10 years .* have 5"),
        (series([2001]).drop(columns="year"), {"variability": True}, "these are normals"),
        (series([2001]), {"baseline": "1961-1990"}, "have none in 1961-1990"),
        (series([2001]), {"season": "rabi=10-3", "each_year": True}, "all its months"),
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
    assert normals.zones.loc[0, "et0_kharif_mm"] == pytest.approx(
        1.05 * SEASONS[3:9] @ days, abs=0.2
    )
    yearly = draw(stations, each_year=True, annual_only=True, **options)
    winter = SEASONS[10:] @ [30, 31] + 1.1 * SEASONS[:2] @ [31, 29]
    assert yearly.arrays["et0_1995_rabi"] == pytest.approx(winter, abs=0.2)
    assert "ET0 rabi (November-February) 1995/1996" in [layer.label for layer in yearly.layers]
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


@pytest.mark.parametrize(
    ("count", "persistence"), [(15, 0), (30, 0), (30, 0.5), (50, 0.3), (50, 0.7)]
)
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


def test_the_made_up_years_show_the_warming_that_they_were_given(tmp_path, cli):
    assert cli("init", tmp_path, "--made-up").code == 0
    result = draw(tmp_path / "made_up_years.csv", variability=True)
    assert 3 < result.zones.loc[0, "trend_mm_decade"] < 20
    assert {code for code, level in levels(result).items() if level != "note"} == {
        "estimated-years"
    }
