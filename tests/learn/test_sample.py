import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from etmap.learn.base import Sample


@given(st.lists(st.integers(0, 9), min_size=2, max_size=40), st.integers(2, 5))
def test_each_row_is_held_out_once_and_groups_stay_whole(groups, folds):
    rows = np.arange(len(groups), dtype=float)
    sample = Sample(rows[:, None], rows, np.array(groups))
    splits = list(sample.splits(folds, np.random.default_rng(0)))
    assert sorted(np.concatenate([held.y for _, held in splits])) == list(rows)
    for rest, held in splits:
        assert 0 < len(rest) == len(sample) - len(held)
        assert len(set(groups)) == 1 or not set(rest.groups) & set(held.groups)
