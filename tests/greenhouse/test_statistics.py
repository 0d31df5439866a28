import numpy as np
import pytest
from scipy import stats

from etmap.greenhouse.statistics import correlations, one_to_one


def test_wald_tests_match_statsmodels():
    from statsmodels.regression.linear_model import OLS

    random = np.random.default_rng(0)
    observed = random.uniform(1, 4, 20)
    predicted = 0.3 + 0.9 * observed + random.normal(0, 0.2, 20)
    fit = OLS(predicted, np.column_stack([np.ones(20), observed])).fit()
    tests = ("const = 0", "x1 = 1", "const = 0, x1 = 1")
    expected = [*fit.params, *(float(fit.f_test(test).pvalue) for test in tests)]
    found = one_to_one(observed=observed, predicted=predicted)
    assert list(found.values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("observed", "predicted"), [([1, 2], [1, 3]), ([2, 2, 2], [1, 2, 3]), ([1, 2, 3], [1, 2, 3])]
)
def test_a_test_that_cannot_be_made_is_blank(observed, predicted):
    assert np.isnan(
        one_to_one(observed=np.array(observed), predicted=np.array(predicted))["p_line"]
    )


def test_correlations_match_scipy_and_skip_what_was_not_logged(made_up):
    days = made_up(15, noise=0.1)
    days.rh[:] = np.nan
    table = correlations(days).set_index("driver")
    assert list(table.index) == ["radiation", "vpd", "temperature", "day"]
    assert list(table.loc["vpd", ["r", "p"]]) == pytest.approx(
        stats.pearsonr(days.vpd, days.uptake)
    )
