import numpy as np
import pandas as pd
import pytest

from etmap.greenhouse.statistics import classify, confusion, drained_fraction, watering_status


def test_days_are_labelled_by_what_would_have_drained():
    advised, uptake = np.array([[100.0, 100, 100, 100, 100, 0], [120, 96, 95, 65, 64, 1]])
    status = watering_status(drained_fraction(advised=advised, uptake=uptake))
    assert [label[0] for label in status] == list("uussou")


def test_classifiers_learn_a_real_pattern_and_the_commonest_class_does_not():
    drivers = np.random.default_rng(0).random((100, 2))
    status = np.where(drivers[:, 0] > 0.65, "under-watered", "sufficient")
    errors = confusion(classify(drivers, status)).groupby("classifier")["overall_error"].first()
    assert errors["commonest"] == pytest.approx(np.mean(status[20:] != "sufficient"))
    assert max(errors["forest"], errors["knn"]) < errors["commonest"] / 2


def test_the_matrix_has_actual_rows_and_foretold_columns():
    actual = ["over-watered", "sufficient", "sufficient", "sufficient"]
    guesses = pd.DataFrame({"classifier": "knn", "actual": actual, "predicted": "sufficient"})
    table = confusion(guesses).set_index(["classifier", "actual"])
    assert list(table.loc["knn", "over-watered"]) == [0, 1, 0, 1, 0.25]
