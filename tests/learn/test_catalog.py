import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

from etmap.errors import SettingsError
from etmap.learn.catalog import LEARNERS, make_learner
from etmap.learn.storage import dump_learner, load_learner

# The estimator checks fit each learner about a hundred times.
QUICK = {
    "tree": {"folds": 2},
    "tree-boost": {"min_trees": 3, "max_trees": 3, "learning_rate": 0.5, "folds": 2},
    "forest": {"trees": 5},
    "mlp": {"hidden": (3,), "penalties": (0.1,), "iterations": 10, "folds": 2},
    "grnn": {},
    "cascade": {"max_units": 1, "epochs": 5, "penalties": (0.1,), "folds": 2},
    "rbf": {"radii": (2.0,), "penalties": (0.1, 1.0), "folds": 2},
    "gep": {"generations": 4, "population": 30},
    "gmdh": {"neurons": 2, "max_layers": 2, "folds": 2},
    "svm": {"kind": "nu", "kernel": "linear", "folds": 2},
}
each_learner = pytest.mark.parametrize("name", LEARNERS)


def quick(name, **options):
    return make_learner(name, **QUICK[name], **options)


@pytest.fixture(scope="module")
def plane():
    x = np.random.default_rng(0).uniform([10, -5], [40, 25], (80, 2))
    return x, 0.2 * x[:, 0] - 0.1 * x[:, 1] + 1


def test_the_catalog_holds_the_papers_ten():
    assert " ".join(LEARNERS) == "tree tree-boost forest mlp grnn cascade rbf gep gmdh svm"


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(SettingsError, match=r"no learner 'lstm'.*tree-boost"):
        make_learner("lstm")


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("grnn", "kernel"),
        ("svm", "kernel"),
        ("svm", "kind"),
        ("mlp", "solver"),
        ("cascade", "activation"),
        ("gep", "linking"),
        ("gep", "operators"),
    ],
)
def test_an_unknown_choice_is_refused(name, setting, plane):
    with pytest.raises(ValueError, match=f"{setting} must be"):
        make_learner(name, **{setting: "magic"}).fit(*plane)


@each_learner
def test_passes_scikit_learns_estimator_checks(name):
    results = check_estimator(quick(name), on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 40


@each_learner
def test_a_saved_learner_predicts_exactly_the_same(name, plane):
    x, y = plane
    learner = quick(name).fit(x, y)
    data = dump_learner(learner)
    np.testing.assert_array_equal(load_learner(data).predict(x + 0.3), learner.predict(x + 0.3))
    assert dump_learner(quick(name).fit(x, y)) == data


@each_learner
def test_absurd_inputs_give_bounded_predictions(name, plane):
    x, y = plane
    predicted = quick(name).fit(x, y).predict([[1e9, -1e9], [-1e9, 1e9], [0, 0]])
    assert np.all(np.abs(predicted - (y.max() + y.min()) / 2) <= 0.7 * np.ptp(y) + 1e-9)


@each_learner
@settings(max_examples=6)
@given(rows=st.integers(1, 12), levels=st.integers(1, 3), seed=st.integers(0, 99))
def test_tiny_samples_full_of_ties_still_fit(name, rows, levels, seed):
    table = np.random.default_rng(seed).integers(levels, size=(rows, 4))
    x, y, groups = table[:, :2], table[:, 2], table[:, 3]
    predictor = load_learner(dump_learner(quick(name).fit(x, y, groups)))
    assert np.all(np.abs(predictor.predict(x) - y.mean()) <= 1.2 * np.ptp(y) + 1e-9)


def test_a_large_training_set_is_thinned(plane):
    assert len(make_learner("grnn", max_rows=30).fit(*plane).predictor_.core.patterns) == 30


def test_naming_and_loading_learners_leaves_scikit_learn_alone():
    code = (
        "import sys, etmap.learn.catalog; assert 'numpy' not in sys.modules; "
        "import etmap.learn.storage; assert 'sklearn' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
