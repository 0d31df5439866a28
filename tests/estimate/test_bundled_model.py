"""These fail if the shipped model, or the recipe that makes it, gets worse."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from etmap.estimate.model.modelfile import BUNDLED_MODEL, load_model
from etmap.estimate.stations import evaluate
from etmap.metrics import rmse
from etmap.settings.estimating import MethodSettings


def test_its_size_and_its_own_record_of_held_out_error():
    about = load_model().about
    assert BUNDLED_MODEL.stat().st_size < 1e5  # too small for a table of stations
    assert about["held_out_degrees"] == 1
    assert about["scores"]["model"]["rmse"] < 0.45 * about["scores"]["hargreaves"]["rmse"]


def test_it_needs_no_library_that_is_slow_to_load(colorado_csv):
    script = (
        "import sys, etmap; etmap.estimate_et0(sys.argv[1]);"
        "print(*{'xgboost', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, colorado_csv], capture_output=True, check=True
    )
    assert not run.stdout.strip()


def test_the_example_stays_near_what_the_formulas_say_of_colorado(read, colorado_csv):
    stations = read(colorado_csv)
    model, pmt = (evaluate(stations, MethodSettings(method=m))[0] for m in ("boosted", "pmt"))
    assert 1.0 < model.et0.mean() / pmt.et0.mean() < 1.15
    assert np.corrcoef(model.et0, pmt.et0)[0, 1] > 0.97


@pytest.mark.parametrize(
    ("siting", "site", "share"), [("farm", "farm", 0.7), ("general", "open", 0.5)]
)
def test_it_still_fits_the_stations_that_it_was_trained_on(read, shared_data, siting, site, share):
    # No measure of accuracy: this catches features that have drifted from those it was trained on.
    networks = pd.read_csv(shared_data / "monthly" / "networks.csv.gz")
    stations = read(networks[networks["siting"] == siting])
    model, formula = (
        evaluate(stations, MethodSettings(method=method, site=site))[0].et0
        for method in ("boosted", "hargreaves")
    )
    truth = stations.values("et0")
    assert rmse(observed=truth, predicted=model) < share * rmse(observed=truth, predicted=formula)
