from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etmap.greenhouse.auto import fit_auto
from etmap.greenhouse.days import KcCurve, day_date

CROP = KcCurve(kc=1)


def test_a_known_line_is_recovered(made_up):
    [line] = fit_auto(made_up(30, noise=0.01), CROP).lines
    assert line.per_radiation == pytest.approx(0.15, rel=0.08)
    assert (line.base, line.per_vpd) == pytest.approx((0.4, 0.8), abs=0.12)


def test_five_days_are_always_enough_for_a_sane_fit(made_up):
    for seed in range(40):
        days, truth = made_up(25, noise=0.08, seed=seed), made_up(25, seed=seed)
        error = fit_auto(days[:5], CROP).predict(days[5:], CROP) - truth.uptake[5:]
        assert np.sqrt(np.mean(error**2)) < 0.2 * truth.uptake.mean()


def test_a_growing_crop_is_followed(made_up):
    days = made_up(41, noise=0.02)
    days = replace(days, uptake=days.uptake * 1.03 ** np.arange(41))
    assert fit_auto(days[:40], CROP).predict(days[40:], CROP) == pytest.approx(
        days.uptake[40:], rel=0.1
    )


@pytest.mark.parametrize("row", [0, 7, 14])
@pytest.mark.parametrize("slip", [0, 10])
def test_one_wrong_reading_moves_the_advice_little(made_up, row, slip):
    days = made_up(16, noise=0.03)
    clean = fit_auto(days[:15], CROP).predict(days[15:], CROP)
    days.uptake[row] *= slip
    assert fit_auto(days[:15], CROP).predict(days[15:], CROP) == pytest.approx(clean, rel=0.12)


def test_a_breakpoint_is_taken_only_where_the_days_show_one(made_up):
    def closing(sun, air):
        return np.where(air < 0.55, 0.15 * sun + 3 * air, 0.1 * sun + 0.8 * air)

    assert fit_auto(made_up(30, closing, noise=0.03), CROP).breakpoint == pytest.approx(0.55, 0.1)
    assert fit_auto(made_up(10, closing, noise=0.03), CROP).breakpoint is None
    for seed in range(25):
        assert fit_auto(made_up(30, noise=0.08, seed=seed), CROP).breakpoint is None


def test_a_falling_kc_carries_into_later_days(made_up):
    crop, days = KcCurve(topping=day_date(20_010), end=day_date(20_040)), made_up(41)
    days = replace(days, uptake=days.uptake * crop.coefficient(days.day))
    predicted = fit_auto(days[:20], crop).predict(days[20:], crop)
    assert predicted == pytest.approx(days.uptake[20:], rel=0.06)


@given(seed=st.integers(0, 999), factor=st.floats(0.01, 1000))
def test_the_unit_of_volume_makes_no_difference(made_up, seed, factor):
    days = made_up(8, noise=0.1, seed=seed)
    scaled = fit_auto(replace(days, uptake=days.uptake * factor), CROP).predict(days, CROP)
    assert scaled == pytest.approx(factor * fit_auto(days, CROP).predict(days, CROP))
