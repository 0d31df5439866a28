from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etmap.greenhouse.advice import advise_zone
from etmap.greenhouse.calibration import calibrate_zone
from etmap.greenhouse.days import KcCurve


def advise(known, wanted, model="auto", fraction=0.2):
    zone = calibrate_zone(known, model=model, crop=KcCurve(), area=1.5)
    return advise_zone("north", zone, wanted, crop=KcCurve(), drainage_fraction=fraction)


@pytest.mark.parametrize("fraction", [0, 0.2, 0.35])
def test_the_target_fraction_is_what_drains(made_up, fraction):
    days = made_up(12)
    table, _ = advise(days[:10], days[10:], fraction=fraction)
    for end in ("", "_low", "_high"):
        drained = 1 - table[f"uptake{end}"] / table[f"irrigation{end}"]
        assert drained.to_numpy() == pytest.approx(fraction)


@pytest.mark.parametrize("model", ["auto", "tvpd"])
def test_the_interval_covers_about_nine_days_in_ten(made_up, model):
    covered = []
    for seed in range(80):
        days = made_up(18, noise=0.08, seed=seed)
        table, _ = advise(days[:15], days[15:], model)
        covered += list(
            (table.uptake_low < days.uptake[15:]) & (days.uptake[15:] < table.uptake_high)
        )
    assert 0.85 < np.mean(covered) < 0.99


def test_the_interval_widens_as_the_calibration_ages(made_up):
    days = made_up(10, noise=0.05)
    later = replace(days[np.array([3, 3])], day=days.day[-1] + np.array([1, 30]))
    table, _ = advise(days, later)
    assert table.uptake_high[1] > 1.03 * table.uptake_high[0]
    assert list(table["flags"]) == ["", "stale"]


def test_conditions_outside_the_calibration_are_flagged(made_up):
    days = made_up(10)
    wanted = replace(days[:3], radiation=np.array([8.0, 25, 8]), vpd=np.array([0.5, 0.5, 2]))
    table, findings = advise(days, wanted)
    assert list(table["flags"]) == ["", "radiation-outside", "vpd-outside"]
    assert "north, 2024-10-05: radiation" in findings[0].message


def test_a_wild_tvpd_prediction_is_held_and_says_so(made_up):
    days = made_up(6, lambda sun, air: 3 + 0 * sun)
    days = replace(days, vpd=np.linspace(0.10, 0.11, 6))
    table, _ = advise(days, replace(days[:1], vpd=np.array([2.0])), "tvpd")
    assert table.uptake[0] == pytest.approx(4.5)
    assert "limited" in table["flags"][0]


@given(
    rows=st.lists(
        st.tuples(st.floats(0, 45), st.floats(0, 10), st.floats(0.01, 50)), min_size=6, max_size=20
    ),
    model=st.sampled_from(["auto", "tvpd"]),
)
def test_advice_is_never_negative_or_wild(made_up, rows, model):
    radiation, vpd, uptake = np.round(rows, 3).T
    days = replace(made_up(len(rows)), radiation=radiation, vpd=vpd, uptake=uptake)
    [day] = advise(days[:-1], days[-1:], model)[0].itertuples()
    assert 0 <= day.uptake_low <= day.uptake <= day.uptake_high < np.inf
    assert uptake.min() / 6.001 <= day.uptake <= 4.501 * uptake.max()
