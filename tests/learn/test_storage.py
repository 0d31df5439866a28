import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etmap.errors import ModelError
from etmap.learn.storage import load_learner

# One file for each kind of predictor in format 1, fitted to y = x0² + x1. Never write them again:
# they stand for the files that users keep.
STORED = Path(__file__).parent / "stored"
POINTS = [[1.2, 1.8], [1.5, 1.5], [1.9, 1.1]]
PREDICTIONS = {
    "tree-boost": [3.3197045, 3.7713632, 4.5856302],
    "grnn": [3.1741642, 3.7962256, 4.4969915],
    "svm": [3.2402185, 3.7498633, 4.7104293],
    "mlp": [3.2390429, 3.7460838, 4.7104416],
    "cascade": [3.2513337, 3.7359134, 4.6907837],
    "gmdh": [3.2400018, 3.7500012, 4.7099978],
    "gep": [3.2400002, 3.75, 4.7099998],
}


def edited(name, **changes):
    with np.load(STORED / f"{name}.npz") as stored:
        arrays = {**stored, **changes}
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize("name", PREDICTIONS)
def test_format_1_still_predicts_what_it_did(name):
    predictor = load_learner((STORED / f"{name}.npz").read_bytes())
    assert predictor.predict(POINTS) == pytest.approx(PREDICTIONS[name], abs=1e-6)


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(ModelError, match=r"format 2.*Upgrade"):
        load_learner(edited("mlp", format=2))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("mlp", {"kind": "oracle"}),
        ("mlp", {"core.output": np.zeros(99)}),
        ("mlp", {"target.scale": np.nan}),
        ("mlp", {"core.output": np.array([{}], dtype=object)}),
        ("gep", {"core.genes": np.array([["+", "x0"]])}),
        ("gmdh", {"core.sources": np.array([[0, 50]])}),
        ("tree-boost", {"core.left": np.array([0]), "core.right": np.array([0])}),
    ],
)
def test_arrays_that_do_not_fit_together_are_damage(name, changes):
    with pytest.raises(ModelError, match="damaged"):
        load_learner(edited(name, **changes))


@given(st.integers(0, 2000))
def test_a_file_cut_short_is_damage(length):
    with pytest.raises(ModelError, match="damaged"):
        load_learner((STORED / "grnn.npz").read_bytes()[:length])


@given(st.integers(0, 2000), st.integers(1, 255))
def test_a_changed_byte_never_changes_a_prediction(position, change):
    data = bytearray((STORED / "mlp.npz").read_bytes())
    data[position] ^= change
    try:
        predictor = load_learner(bytes(data))
    except ModelError:
        return
    assert predictor.predict(POINTS) == pytest.approx(PREDICTIONS["mlp"], abs=1e-6)


@pytest.mark.parametrize("x", [[[1.0]], [1.0, 2.0], [[1.0, np.nan]]])
def test_a_loaded_learner_refuses_inputs_that_it_cannot_use(x):
    with pytest.raises(ValueError, match="inputs"):
        load_learner((STORED / "tree-boost.npz").read_bytes()).predict(x)
