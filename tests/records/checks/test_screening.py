import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import etmap
from etmap.errors import InputError

SITE = ["station", "lat", "lon", "elevation"]


def changed(table, name, rows, change):
    return table.assign(**{name: table[name].mask(rows, change(table[name]))})


def codes(stations):
    return [finding.code for finding in stations.findings]


@pytest.mark.parametrize(
    "place",
    [
        {"lon": 25.7, "lat": 69.0, "elevation": 200},  # polar night
        {"lon": 129.7, "lat": 62.0, "elevation": 100},  # a calm winter at -40 °C
        {"lon": 2.5, "lat": 27.2, "elevation": 290},  # the Sahara
        {"lon": -60.0, "lat": -3.1, "elevation": 60},  # rain forest
    ],
)
def test_extreme_climates_are_left_alone(load, network, daily, place):
    for table in (network(1, **place), daily(**place)):
        assert codes(load(table, strict=True)) == []


@pytest.mark.parametrize("name", ["tmax", "tmin", "ea", "u2", "rs", "et0"])
def test_a_stuck_sensor_loses_its_run_alone(daily, lost, name):
    days = daily()
    run = days["date"].between("2019-06-10", "2019-06-19")
    assert (lost(changed(days, name, run, lambda v: v[160] + 0.013), name) == run).all()


def test_calm_days_are_kept_but_not_zeros_for_every_gap(daily, lost):
    days = daily()
    calm = days.index.isin([20, 21, 22, 300, 500])
    assert not lost(changed(days, "u2", calm, lambda v: 0), "u2").any()
    gaps = days.index % 4 == 0
    assert (lost(changed(days, "u2", gaps, lambda v: 0), "u2") == gaps).all()


def test_values_that_repeat_by_nature_are_not_stuck(load, daily):
    days = daily().drop(columns=["ea", "et0"])
    season = -np.cos(2 * np.pi * days["date"].dt.day_of_year / 365)
    assumed = days.assign(u2=2.0, rh_max=np.where(season < 0, 100, 80 + days.index % 7))
    coarse = days.assign(u2=days["u2"].round(), tmax=days["tmax"].round())
    smoothed = days.assign(tmax=(20 + 11 * season).round(1), tmin=(8 + 8 * season).round(1))
    by_month = days.assign(u2=days.groupby(days["date"].dt.month)["u2"].transform("mean"))
    for table in (assumed, coarse, smoothed, by_month):
        assert not load(table).findings


@pytest.mark.parametrize("years", [2, 3, 10])
def test_a_repeated_mean_year_and_a_year_of_assumed_figures_are_not_stuck(load, network, years):
    year = network(1)[[*SITE, "month", "tmax", "tmin"]]
    season = np.cos(np.arange(12) / 6 * np.pi)
    year = year.assign(rh=(55 + 15 * season).round(), u2=(2.2 - 0.5 * season).round(2))
    table = pd.concat([year.assign(year=2000 + number) for number in range(years)])
    table.loc[table["year"] == 2001, ["rh", "u2"]] = 55, 2
    assert not load(table).findings


def test_no_sunshine_is_true_of_a_dark_winter_but_not_of_a_summer(daily, lost):
    days = daily(lon=10.7, lat=60.0, elevation=100).drop(columns="rs")
    days["sunshine"] = days["et0"] * 2 + days.index % 3
    december, summer = days["date"].dt.month == 12, days["date"].between("2019-06", "2019-08")
    table = changed(days, "sunshine", december | summer, lambda v: 0)
    assert (lost(table, "sunshine") == summer).all()


@pytest.mark.parametrize(("name", "value"), [("tmin", 0.0), ("tmax", 55.0), ("et0", 0.0)])
def test_one_wild_day(daily, lost, name, value):
    days = daily(lon=-60.0, lat=-3.1, elevation=60)
    day = days.index == 200
    assert (lost(changed(days, name, day, lambda v: value), name) == day).all()


@pytest.mark.parametrize(
    ("name", "factor"),
    [("ea", 0.33), ("rs", 0.5), ("et0", 1 / 25.4), ("et0", 0)],
)
def test_a_level_that_the_stations_own_record_rules_out(load, network, lost, name, factor):
    table = network()[[*SITE, "month", "et0"]] if name == "et0" else network()
    odd = table["station"] == "S03"
    table = changed(table, name, odd, lambda v: v * factor)
    assert (lost(table, name) == odd).all()
    assert list(load(table).findings[0].parts[1]) == ["S03"]
    assert not lost(table, name, no_screening=True).any()
    with pytest.raises(InputError, match=f"S03, January: {name} cannot be true.*--no-screening"):
        load(table, strict=True)


@pytest.mark.parametrize(("name", "factor"), [("u2", 3.6), ("u2", 0.1), ("et0", 1.8)])
def test_a_station_unlike_its_climate_and_neighbours_is_named_and_kept(load, network, name, factor):
    table = network()
    table = changed(table, name, table["station"] == "S03", lambda v: v * factor)
    stations = load(table, strict=True)
    assert stations.values(name) == pytest.approx(table[name])
    (finding,) = stations.findings
    assert (finding.code, list(finding.parts[1])) == ("unusual-level", ["S03"])


def test_a_sensor_that_is_stuck_for_most_of_a_short_record(daily, lost):
    days = daily().iloc[150:180].reset_index(drop=True)
    run = days.index >= 6
    assert (lost(changed(days, "u2", run, lambda v: 1.234), "u2") == run).all()


def test_a_dull_wet_october_keeps_its_radiation(daily, lost):
    days = daily().drop(columns="et0")
    october = days["date"].dt.to_period("M") == "2019-10"
    dull = changed(days, "rs", october, lambda v: v * 0.45)
    assert not lost(changed(dull, "tmax", october, lambda v: v - 4), "rs").any()


@pytest.mark.parametrize("wrong", [0, 75])
def test_a_stored_et0_goes_with_its_input_unless_it_was_made_without_it(daily, lost, wrong):
    days = daily().drop(columns="et0")
    summer = days["date"].between("2019-06-01", "2019-08-10")
    broken = changed(days, "u2", summer, lambda v: wrong)
    made_with_it = etmap.estimate_et0(changed(days, "u2", summer, lambda v: 0), no_screening=True)
    assert (lost(broken.assign(et0=made_with_it["et0"]), "et0") == summer).all()
    if wrong == 0:
        assert not lost(broken.assign(et0=etmap.estimate_et0(days)["et0"]), "et0").any()


def test_a_stored_et0_outlives_a_column_that_it_did_not_need(daily, lost):
    days = daily().drop(columns="u2")
    days["rh"] = np.where(days.index == 9, 150, 50 + days.index % 20)
    assert lost(days, "rh")[9]
    assert not lost(days, "et0").any()


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize(("name", "factor"), [("ea", 0.3), ("tmax", 1.5), ("et0", 2.2)])
def test_one_wrong_month(network, lost, count, name, factor):
    table = network(count)
    odd = (table["station"] == "S00") & (table["month"] == 7)
    assert (lost(changed(table, name, odd, lambda v: v * factor), name) == odd).all()


@pytest.mark.parametrize(("name", "factor"), [("u2", 3.6), ("rs", 1 / 3.6), ("et0", 2)])
def test_a_unit_that_changes_half_way(daily, lost, name, factor):
    days = daily()
    later = days["date"].dt.year == 2020
    assert (lost(changed(days, name, later, lambda v: v * factor), name) == later).all()


def test_a_year_of_one_thermometer_is_wrong_where_a_year_of_both_is_a_scenario(daily, lost):
    days = daily()[[*SITE, "date", "tmax", "tmin"]]
    later = days["date"].dt.year == 2020
    hotter = changed(days, "tmax", later, lambda v: v + 11)
    assert (lost(hotter, "tmax") == later).all()
    assert not lost(hotter, "tmin").any()
    assert not lost(changed(hotter, "tmin", later, lambda v: v + 9), "tmax").any()


def test_a_month_that_is_cold_by_day_and_by_night_is_weather(network, lost):
    table = network()[[*SITE, "month", "tmax", "tmin"]]
    for name in ("tmax", "tmin"):
        table = changed(table, name, table["month"] == 2, lambda v: v - 12)
    assert not lost(table, "tmax").any()


def test_humidity_is_refuted_by_the_nights_though_all_stations_agree(load, network):
    stations = load(network(lat=48.0, lon=1.5, elevation=140).eval("ea = ea / 3"))
    assert "ea" not in stations.records
    assert "odd-column" in codes(stations)


def test_the_next_route_to_humidity_takes_over(daily):
    days = daily().drop(columns="et0")
    log = np.log(days["ea"] / 0.6108)
    days["tdew"] = 237.3 * log / (17.27 - log)
    wrong = changed(days, "ea", days["date"].dt.month == 1, lambda v: v * 0.5)
    np.testing.assert_allclose(etmap.estimate_et0(wrong)["et0"], etmap.estimate_et0(days)["et0"])


def test_wrong_values_teach_nothing(network):
    table = network().drop(columns="et0")
    table.loc[table["station"] > "S07", ["ea", "u2", "rs"]] = np.nan
    odd = table["station"] == "S03"
    wrong = etmap.estimate_et0(changed(table, "ea", odd, lambda v: v / 3))
    blank = etmap.estimate_et0(changed(table, "ea", odd, lambda v: np.nan))
    np.testing.assert_allclose(wrong["et0"], blank["et0"])


@pytest.mark.parametrize("count", [1, 3, 12])
def test_a_scenario_is_kept(network, lost, count):
    table = network(count)
    warmer = table.eval("tmax = tmax + 6").eval("tmin = tmin + 6").eval("et0 = et0 * 1.3")
    for name in ("tmax", "tmin", "ea", "et0"):
        assert not lost(warmer, name).any()
    for factor in (0.5, 1.2, 1.8):
        stored = table[[*SITE, "month", "et0"]].eval(f"et0 = et0 * {factor}")
        assert not lost(stored, "et0").any()


@settings(max_examples=15)
@example(lat=12, values=[1])
@given(lat=st.integers(-60, 70), values=st.lists(st.integers(1, 12), min_size=1, max_size=8))
def test_round_figures_are_kept_anywhere(load, lat, values):
    table = pd.DataFrame(
        {"station": f"S{at}", "lat": lat, "lon": 20 + at / 2, "month": month, "et0": value}
        for at, value in enumerate(values)
        for month in range(1, 13)
    )
    assert load(table).values("et0").tolist() == table["et0"].tolist()


def test_et0_beyond_any_weather_is_refused_with_the_reason(load, network):
    with pytest.raises(InputError, match=r"Set aside et0.*S00.*--no-screening"):
        load(network(1)[[*SITE, "month", "et0"]].eval("et0 = et0 * 2.8"))


def test_a_range_that_may_be_of_extremes_is_named_and_kept(load, network):
    table = network()[[*SITE, "month", "tmax", "tmin"]]
    odd = table["station"] == "S03"
    table = changed(changed(table, "tmax", odd, lambda v: v + 6), "tmin", odd, lambda v: v - 6)
    stations = load(table, strict=True)
    assert stations.values("tmin") == pytest.approx(table["tmin"])
    assert (codes(stations), list(stations.findings[0].parts[1])) == (["wide-range"], ["S03"])


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_row_order_changes_nothing(load, network, seed):
    table, rng = network(), np.random.default_rng(seed)
    for name in ("ea", "u2", "et0"):
        table[name] *= rng.choice([1, 0.3, 2], len(table), p=[0.9, 0.05, 0.05])
    one, other = load(table), load(table.sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(one.records, other.records)
    assert {"odd-month"} <= set(codes(one)) == set(codes(other))


DESERT = {"lon": -112.0, "lat": 33.1, "elevation": 360}


def with_rh(days):
    return days.drop(columns=["ea", "et0"]).assign(
        rh=np.random.default_rng(1).uniform(65, 90, len(days)).round(1)
    )


@pytest.mark.parametrize("value", [96, 100])
def test_saturated_air_is_fog_for_a_fortnight_and_a_stuck_sensor_for_a_year(daily, lost, value):
    days = with_rh(daily())
    fog, year = days["date"].between("2019-01-05", "2019-01-18"), days["date"].dt.year == 2020
    assert (lost(changed(days, "rh", fog | year, lambda v: value), "rh") == year).all()


@pytest.mark.parametrize(("name", "value"), [("rh", 100), ("rh", 70), ("u2", 1)])
def test_a_year_of_one_figure_among_measured_months_is_stuck(network, load, name, value):
    year = network(1)[[*SITE, "month", "tmax", "tmin"]]
    table = pd.concat([year.assign(year=2000 + n) for n in range(5)], ignore_index=True)
    rng = np.random.default_rng(2)
    table = table.assign(rh=rng.uniform(60, 80, 60), u2=rng.uniform(1.5, 2.5, 60))
    fixed = table["year"] == 2002
    stuck = load(changed(table, name, fixed, lambda v: value))
    assert (np.isnan(stuck.values(name)) == fixed).all()
    assert (load(table.assign(**{name: value})).values(name) == value).all()


@pytest.mark.parametrize("last", ["2019-04-10", "2019-09-30"])
def test_a_dead_anemometer_with_noise(daily, lost, last):
    days = daily()
    dead = days["date"].between("2019-04-01", last)
    noise = np.random.default_rng(3).choice([0, 0.01, 0.02, 0.03], len(days))
    assert (lost(changed(days, "u2", dead, lambda v: noise), "u2") == dead).all()


@pytest.mark.parametrize("every", [4, 20])
def test_zeros_are_false_where_winds_are_light_but_never_nearly_calm(daily, lost, every):
    days, rng = daily(), np.random.default_rng(4)
    days["u2"] = (0.5 + rng.gamma(2, 0.4, len(days))).round(2)
    gaps = days.index % every == 0
    assert (lost(changed(days, "u2", gaps, lambda v: 0), "u2") == gaps).all()


@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_a_sheltered_site_keeps_its_calms(daily, lost, decimals):
    days = daily()
    days["u2"] = np.random.default_rng(5).exponential(0.8, len(days)).round(decimals)
    assert not lost(days, "u2").any()


@pytest.mark.parametrize("good", [[1.5, 1.2], [1.9, 1.6, 1.3], [1.5, 1.6, 1.4]])
def test_a_sensor_that_sticks_after_its_first_days(daily, lost, good):
    days = daily().iloc[120:212].reset_index(drop=True)
    days["u2"] = good + [0.4] * (len(days) - len(good))
    assert (lost(days, "u2") == (days.index >= len(good))).all()


@pytest.mark.parametrize(("night", "is_lost"), [(-9, False), (0, True)])
def test_a_cold_day_is_a_front_if_its_night_is_cold_too(daily, lost, night, is_lost):
    days = daily(**DESERT)[[*SITE, "date", "tmax", "tmin"]]
    october = days["date"].dt.to_period("M") == "2019-10"
    days.loc[october, "tmax"] = 33 + days.index[october] % 3
    days.loc[october, "tmin"] = 8 + days.index[october] % 3
    day = days["date"] == "2019-10-27"
    days.loc[day, ["tmax", "tmin"]] = 11, 9 + night
    assert (lost(days, "tmax") == (day & is_lost)).all()


@pytest.mark.parametrize(
    ("place", "last_rain", "first_lost"),
    [
        ({"lon": 5.2, "lat": 52.1, "elevation": 2}, "2019-12-25", "2020-01-01"),
        ({"lon": -60.0, "lat": -3.1, "elevation": 60}, "2019-12-05", "2019-12-06"),
    ],
)
def test_a_dead_gauge_leaves_an_ordinary_dry_spell_to_its_month(
    daily, lost, place, last_rain, first_lost
):
    days = daily(**place)
    days["rain"] = np.where(days["date"] <= last_rain, 3.0 + days.index % 7, 0)
    assert (lost(days, "rain") == (days["date"] >= first_lost)).all()


@pytest.mark.parametrize(("wind", "is_lost"), [(0.075, False), (0.015, True)])
def test_a_month_can_be_all_but_calm(network, lost, wind, is_lost):
    table = network(1).assign(u2=0.2 + np.arange(12) / 50).drop(columns="et0")
    january = table["month"] == 1
    assert (lost(changed(table, "u2", january, lambda v: wind), "u2") == (january & is_lost)).all()
