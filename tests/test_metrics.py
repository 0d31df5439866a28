import numpy as np
import pytest

from etmap.metrics import scores


def test_scores_by_hand_with_a_missing_pair():
    score = scores(observed=[1, 2, 3, np.nan], predicted=[2, 3, 4, 9])
    assert score == pytest.approx({"rmse": 1, "mae": 1, "bias": 1, "r": 1, "r2": 1, "nse": -0.5})


def test_undefined_scores_are_nan():
    assert np.isnan(scores(observed=[1, 2], predicted=[3, 3])["r"])
    assert np.isnan(scores(observed=[], predicted=[])["rmse"])
