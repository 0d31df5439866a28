import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from etmap.greenhouse.tvpd import best_breakpoint, davies_test


def p_value(days):
    return davies_test(uptake=days.uptake, vpd=days.vpd, radiation=days.radiation)


@given(seed=st.integers(0, 10_000), count=st.integers(6, 30))
def test_no_other_split_leaves_less_error(made_up, seed, count):
    days = made_up(count, noise=0.2, seed=seed)
    terms = np.column_stack([days.vpd, days.radiation])

    def error(split):
        sides = (days.vpd < split, days.vpd >= split)
        return sum(np.linalg.lstsq(terms[side], days.uptake[side])[1][0] for side in sides)

    found = best_breakpoint(terms=terms, target=days.uptake, vpd=days.vpd, fewest=3)
    assert error(found) == pytest.approx(min(map(error, np.sort(days.vpd)[3:-2])))


@pytest.mark.parametrize(("count", "least"), [(6, 0.002), (10, 0.02), (25, 0.03), (100, 0.03)])
def test_davies_holds_its_false_alarm_rate(count, least):
    random, alarms = np.random.default_rng(count), []
    for _ in range(2000):
        vpd = random.uniform(0.1, 1, count)
        radiation = 3 + 8 * vpd + random.uniform(0, 5, count)
        uptake = 0.5 + vpd + 0.1 * radiation + random.normal(0, 0.2, count)
        alarms.append(davies_test(uptake=uptake, vpd=vpd, radiation=radiation) < 0.05)
    assert least < np.mean(alarms) < 0.06  # two standard errors above 5 %


def test_davies_finds_a_real_bend(made_up):
    def bent(sun, air):
        return 0.1 * sun + 4 * np.minimum(air, 0.5)

    found = [p_value(made_up(25, bent, noise=0.05, seed=seed)) < 0.05 for seed in range(50)]
    assert np.mean(found) > 0.9


def test_with_one_possible_knot_davies_is_the_t_test():
    random = np.random.default_rng(1)
    vpd, radiation, uptake = np.repeat([0.2, 0.5, 0.9], 4), random.random(12), random.random(12)
    design = np.column_stack([np.ones(12), vpd, radiation, np.maximum(vpd - 0.5, 0)])
    fit, squares = np.linalg.lstsq(design, uptake)[:2]
    t = fit[3] / np.sqrt(squares[0] / 8 * np.linalg.inv(design.T @ design)[3, 3])
    expected = 2 * stats.t.sf(abs(t), 8)
    assert davies_test(uptake=uptake, vpd=vpd, radiation=radiation) == pytest.approx(expected)


def test_davies_on_an_exact_line_and_on_too_few_days(made_up):
    assert p_value(made_up(12)) == 1
    assert p_value(made_up(4, noise=0.1)) is None
