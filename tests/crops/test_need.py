from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etmap.crops.climate import CropClimate
from etmap.crops.decades import date_label, day_of_year, decade_rates, decade_totals
from etmap.crops.demand import Delivery
from etmap.crops.local_seasons import LocalSeason, SeasonKinds
from etmap.crops.need import SchemeNeed, adjusted_kc, crop_need, too_cold
from etmap.crops.plan import check_land
from etmap.crops.season import CropSeason, Paddy, curve_weights
from etmap.errors import InputError
from etmap.physics.calendar import DAYS_IN_MONTH

FLAT = CropSeason("flat", day_of_year(1, 1), (10, 10, 10, 1), (1, 1, 1))


def climate(et0=5.0, rain=0.0, tmax=30.0, tmin=16.7, u2=2.0, method="100%"):
    given = {"et0": et0, "rain": rain / DAYS_IN_MONTH, "tmax": tmax, "tmin": tmin, "u2": u2}
    months = {name: np.full(12, values, float)[None, :, None] for name, values in given.items()}
    return CropClimate(**months, rain_method=method)


def monthly(season, weather):
    return SchemeNeed.of([LocalSeason.everywhere(season)], weather).net_mm[0, :, 0]


@pytest.mark.parametrize("planting", ["01-01", "01-02", "03-01"])
def test_cropwat_tables(shared_data, planting):
    table = pd.read_csv(shared_data / "crops" / "cropwat_tomato.csv").query("planting == @planting")

    def year(*december_to_july):
        return [*december_to_july[1:], *[december_to_july[-1]] * 4, december_to_july[0]]

    weather = climate(
        et0=year(3.52, 4.01, 4.42, 4.30, 3.79, 3.90, 3.24, 3.14),
        tmin=year(8.8, 9.2, 9.6, 10.0, 9.8, 9.4, 8.8, 8.5),
        tmax=year(26.5, 27.6, 28.9, 30.1, 29.5, 28.3, 26.3, 25.5),
        u2=np.array(year(61, 69, 78, 61, 52, 61, 61, 61)) / 86.4,
        rain=year(105.7, 46.9, 41.0, 97.5, 153.9, 92.4, 10.0, 8.0),
    )
    day = day_of_year(*map(int, planting.split("-")))
    tomato = CropSeason("tomato", day, (30, 40, 45, 30), (0.6, 1.15, 0.8), height=0.6)
    need = crop_need(tomato.decades, weather)

    assert list(tomato.decades.days[:, 0]) == list(table["days"])
    assert list(tomato.decades.decade) == list(3 * table["month"] + table["decade"] - 4)
    assert need.etc[0, :, 0] == pytest.approx(table["etc_mm_dec"].to_numpy(), abs=0.5)
    assert need.etc.sum() == pytest.approx(table["etc_mm_dec"].sum(), rel=0.01)
    whole = ((table["month"] <= 5) & (table["days"] >= 8)).to_numpy()
    whole = whole & (tomato.decades.rain_share[:, 0] == 1)
    rain = table["eff_rain_mm_dec"].to_numpy()
    effective = need.rain
    assert effective[0, whole, 0] == pytest.approx(rain[whole], abs=0.11)
    irrigation = table["irr_req_mm_dec"].to_numpy()
    assert need.irrigation[0, whole, 0] == pytest.approx(irrigation[whole], abs=0.6)


def test_outer_decades_lean_to_the_neighbouring_months():
    et0 = np.array([6.0, 3, *[0] * 9, 9])[:, None]
    assert decade_rates(et0)[:3, 0] == pytest.approx([7, 6, 5])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.just(0.0) | st.floats(0.01, 900), min_size=12, max_size=12))
def test_decades_keep_each_months_rain(rain):
    decades = decade_totals(np.array(rain)[None, :, None])
    assert decades.min() >= 0
    assert decades.reshape(12, 3).sum(axis=1) == pytest.approx(rain)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 364), st.lists(st.integers(1, 180), min_size=4, max_size=4))
def test_no_day_of_a_season_is_lost(planting, stage_days):
    season = CropSeason("any", planting, tuple(stage_days), (0.3, 1.2, 0.5))
    assert season.decades.days.sum() == sum(stage_days)
    expected = 5 * (curve_weights(stage_days) @ season.kc).sum()
    assert crop_need(season.decades, climate()).etc.sum() == pytest.approx(expected, rel=1e-5)


def test_box_15_leaves_a_low_kc_end_alone():
    bean = CropSeason("bean", 0, (25, 25, 30, 20), (0.15, 1.15, 0.35), height=0.4)
    kc = adjusted_kc(bean.decades, climate(tmax=30, tmin=10.55, u2=2.2))  # RHmin 30
    assert kc[0, :, 0] == pytest.approx([0.15, 1.19, 0.35], abs=0.005)


def test_each_stage_has_its_own_weather():
    season = CropSeason("maize", 0, (31, 28, 31, 30), (0.3, 1.2, 0.6), height=3)
    calm, windy = climate(), climate(u2=[6, 6, 4, 3, *[6] * 8])
    assert (adjusted_kc(season.decades, windy) - adjusted_kc(season.decades, calm))[
        0, :, 0
    ] == pytest.approx([0, 0.08, 0.04], abs=1e-6)


def test_surplus_rain_is_not_carried_over():
    two_months = replace(FLAT, stage_days=(10, 10, 29, 10))
    need = monthly(two_months, climate(rain=[900, *[0] * 11]))
    assert need[:2] == pytest.approx([0, 140])


def test_a_part_decade_has_its_part_of_the_rain():
    five_days = replace(FLAT, planting=day_of_year(6, 16), stage_days=(1, 1, 2, 1))
    assert monthly(five_days, climate(rain=60))[5] == pytest.approx(25 - 10)


def test_a_season_crosses_the_new_year():
    need = monthly(replace(FLAT, planting=day_of_year(12, 22)), climate())
    assert need == pytest.approx([105, *[0] * 10, 50])


def test_paddy_adds_preparation_the_water_layer_and_percolation():
    rice = replace(FLAT, planting=day_of_year(7, 1), paddy=Paddy())
    assert monthly(rice, climate())[4:8] == pytest.approx([0, 200, 100 + 31 * (5 + 6), 0])
    assert monthly(rice, climate(rain=60))[5] == pytest.approx(140)


@pytest.mark.parametrize("days", [365, 405, 720])
def test_a_long_season_never_takes_more_than_its_land(days):
    cane = replace(FLAT, planting=64, stage_days=(50, 50, days - 150, 50))
    check_land([cane], "plan")
    assert crop_need(cane.decades, climate()).irrigation.sum() == pytest.approx(5 * days)
    assert monthly(cane, climate()).sum() == pytest.approx(5 * 365, rel=1e-5)


def test_one_litre_a_second_on_a_hectare_is_8_64_mm_a_day():
    assert Delivery(1).duty(np.full((1, 12, 1), 8.64 * 30))[0, 3, 0] == pytest.approx(1)


def test_shares_may_pass_the_land_only_in_turn():
    wheat = CropSeason("wheat", day_of_year(11, 15), (25, 35, 65, 40), (1, 1, 1), share=0.7)
    cotton = CropSeason("cotton", day_of_year(5, 1), (30, 50, 60, 55), (1, 1, 1), share=0.6)
    check_land([wheat, cotton], "plan")
    with pytest.raises(InputError, match=r"130 % of the land from 15 Nov to 25 Nov: wheat 70 %"):
        check_land([wheat, replace(cotton, planting=day_of_year(5, 15))], "plan")


def test_places_and_years_do_not_affect_each_other():
    random = np.random.default_rng(1)
    ranges = {"et0": (1, 9), "rain": (0, 10), "tmax": (25, 40), "tmin": (5, 20), "u2": (0, 7)}
    months = {
        name: random.uniform(*limits, (3, 12, 5)).astype(np.float32)
        for name, limits in ranges.items()
    }
    months["et0"][..., 0] = np.nan
    rice = CropSeason("rice", 300, (30, 30, 60, 30), (1.05, 1.2, 0.75), 1, paddy=Paddy())
    seasons = [LocalSeason.everywhere(rice)]
    together = SchemeNeed.of(seasons, CropClimate(**months, rain_method="usda"))
    one = {name: values[1:2, :, 3:4] for name, values in months.items()}
    alone = SchemeNeed.of(seasons, CropClimate(**one, rain_method="usda"))
    assert together.net_mm.dtype == np.float32
    assert np.isnan(together.net_mm[..., 0]).all()
    assert together.net_mm[1, :, 3] == pytest.approx(alone.net_mm[0, :, 0], abs=1e-3)
    for name in ("kc", "etc", "irrigation"):
        among, apart = (getattr(need.crops[0], name) for need in (together, alone))
        assert among[1, :, 3] == pytest.approx(apart[0, :, 0], abs=1e-3)


def test_days_give_the_need_of_their_months():
    months = climate(et0=np.arange(2, 14), rain=np.arange(12) * 9, u2=np.arange(12) / 2)
    days = {
        name: np.repeat(getattr(months, name), DAYS_IN_MONTH.astype(int), axis=1)
        for name in ("et0", "rain", "tmax", "tmin", "u2")
    }
    days["rain"][0, 31:59] = 0
    days["rain"][0, 58] = 9  # all February's rain in one storm
    maize = CropSeason("maize", 20, (30, 40, 50, 30), (0.3, 1.2, 0.6), height=2)
    assert monthly(maize, replace(months, **days)) == pytest.approx(monthly(maize, months))


@pytest.mark.parametrize(("kc_end", "adjusted"), [(0.44, 0.44), (0.45, 0.53)])
def test_kc_end_is_adjusted_from_0_45(kc_end, adjusted):
    season = replace(FLAT, kc=(1, 1, kc_end), height=3)
    windy = climate(u2=4, tmax=np.nan)
    assert adjusted_kc(season.decades, windy)[0, 2, 0] == pytest.approx(adjusted)


@pytest.mark.parametrize(
    ("stage_days", "cold_month", "temperature", "is_cold"),
    [
        ((31, 28, 31, 30), 3, 4.5, True),
        ((31, 28, 31, 30), 3, 5.5, False),
        ((31, 28, 31, 30), 2, -5, False),
        ((31, 28, 31, 275), 3, 2, False),
        ((31, 28, 31, 275), 3, -1, True),
    ],
)
def test_only_a_cold_mid_season_counts(stage_days, cold_month, temperature, is_cold):
    mean = np.where(np.arange(1, 13) == cold_month, temperature, 20)
    weather = climate(tmax=mean + 5, tmin=mean - 5)
    season = LocalSeason.everywhere(replace(FLAT, stage_days=stage_days))
    assert too_cold(season, weather).item() == is_cold


def test_a_winter_cereal_ripens_after_a_cold_mid_season():
    weather = climate(tmax=[0, 0, 5, *[20] * 9], tmin=[-5, -5, 0, *[10] * 9])
    barley = replace(FLAT, stage_days=(31, 28, 31, 30), overwinters=True)
    assert not too_cold(LocalSeason.everywhere(barley), weather).item()


def test_whether_a_crop_ripens_does_not_depend_on_the_other_places():
    kinds = SeasonKinds([replace(FLAT, stage_days=(0, 0, 365, 0)), FLAT])
    both = LocalSeason(kinds, np.arange(2), np.ones(2, bool))
    assert list(too_cold(both, climate(tmax=7, tmin=-3).at([0, 0]))) == [False, True]


def test_dryness_is_the_share_of_et0_that_rain_leaves_uncovered():
    north = np.array([30.0])
    assert climate(et0=5, rain=DAYS_IN_MONTH).growing(north, north).dryness == pytest.approx(0.8)
    assert climate(et0=5, rain=900).growing(north, north).dryness == 0


def test_shares_may_pass_the_land_only_by_their_rounding():
    check_land([replace(FLAT, share=0.334)] * 3, "plan")
    with pytest.raises(InputError, match="101 % of the land"):
        check_land([replace(FLAT, share=0.505)] * 2, "plan")


def test_a_whole_month_has_its_whole_rain():
    assert monthly(FLAT, climate(rain=62))[0] == pytest.approx(31 * 5 - 62)


def test_dates_are_labelled_as_written():
    assert [date_label(day_of_year(*date)) for date in [(1, 1), (2, 29), (12, 31)]] == [
        *("1 Jan", "28 Feb", "31 Dec")
    ]
