import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etmap.forecast.series import ahead, carried, fading_mean, fading_sum, recent

NAN = np.nan
gappy = st.lists(st.floats(0, 15) | st.just(NAN), min_size=1, max_size=30).map(np.array)


def test_gaps_take_the_earlier_value_never_the_later():
    values = np.array([NAN, 4, NAN, NAN, 9])
    assert carried(values, before=1).tolist() == [1, 4, 4, 4, 9]
    assert carried(values, before=0, fade=0.5).tolist() == [0, 4, 2, 1, 9]


def test_recent_looks_back_and_ahead_looks_forward():
    values = np.array([1.0, 2, 3])
    assert recent(values, 2, before=0).tolist() == [[1, 0], [2, 1], [3, 2]]
    np.testing.assert_array_equal(ahead(values, np.array([0, 1]), 2), [[2, 3], [3, NAN]])


def test_a_gap_does_not_drag_a_mean_towards_zero():
    assert fading_mean(np.array([5, NAN, NAN, 5]), 7) == pytest.approx(5)


@given(gappy, gappy)
def test_looking_back_ignores_what_follows(past, future):
    for look in (
        lambda values: carried(values, before=0, fade=0.6),
        lambda values: recent(values, 3, before=0),
        lambda values: fading_sum(values, 7),
        lambda values: fading_mean(values, 7),
    ):
        np.testing.assert_array_equal(look(np.r_[past, future])[: len(past)], look(past))


def test_seasons_need_a_year_that_is_mostly_there(make):
    assert make.series(np.ones(365)).shows_seasons
    assert not make.series(np.ones(364)).shows_seasons
    assert not make.series(np.r_[np.ones(100), np.full(300, NAN), np.ones(100)]).shows_seasons
