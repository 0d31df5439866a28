"""These fail if the shipped model, or the recipe that makes it, gets worse."""

import numpy as np
import pytest

from etmap.estimate.holdout import folds_of
from etmap.estimate.methods import evaluate
from etmap.estimate.model.boosted import fit_boosted
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.modelfile import BUNDLED_MODEL, load_model
from etmap.estimate.model.training import from_temperatures, scores_on
from etmap.metrics import rmse
from etmap.records.aggregate import to_normals
from etmap.settings.estimating import MethodSettings


@pytest.fixture(scope="module")
def world(read, shared_data):
    return Examples.of(read(shared_data / "monthly" / "world.csv.gz"))


def test_its_size_and_its_own_record_of_held_out_error():
    about = load_model().about
    assert BUNDLED_MODEL.stat().st_size < 5e6
    assert (about["scored_stations"], about["held_out_degrees"]) == (1002, 1)
    assert about["scores"]["model"]["rmse"] < 0.55 * about["scores"]["hargreaves"]["rmse"]


def test_it_holds_no_table_of_stations():
    model = load_model()
    arrays = [*vars(model.predictor.smooth).values(), *vars(model.domain).values()]
    assert all(model.about["stations"] not in np.shape(array) for array in arrays)


def test_the_example_stays_near_what_the_formulas_say_of_colorado(read, colorado_csv):
    stations = read(colorado_csv)
    model, pmt = (evaluate(stations, MethodSettings(method=m))[0] for m in ("boosted", "pmt"))
    # High, dry and windy: more than pmt's 2 m/s and saturated nights allow, but not by half.
    assert 1.0 < model.et0.mean() / pmt.et0.mean() < 1.3
    assert np.corrcoef(model.et0, pmt.et0)[0, 1] > 0.97


@pytest.mark.parametrize(("step", "limit"), [(to_normals, 0.58), (lambda days: days, 0.82)])
def test_it_beats_hargreaves_on_a_network_that_it_never_saw(read, shared_data, step, limit):
    spain = step(read(shared_data / "daily" / "spain_network.csv.gz"))
    model, formula = (
        rmse(
            observed=spain.values("et0"), predicted=evaluate(spain, MethodSettings(method=m))[0].et0
        )
        for m in ("boosted", "hargreaves")
    )
    assert model < min(formula, limit)


def test_it_still_fits_the_stations_that_it_was_trained_on(world):
    # No measure of accuracy: this catches features that have drifted from those it was trained on.
    et0 = from_temperatures(load_model().predictor, world.normals, world.features)
    assert scores_on(world, et0)["rmse"] < 0.2


def test_the_recipe_holds_at_unseen_places(world):
    out = folds_of(world.cells(1), seed=1) == 0
    predictor, unseen = fit_boosted(world[~out], quick=True), world[out]
    model = scores_on(unseen, from_temperatures(predictor, unseen.normals, unseen.features))
    assert model["rmse"] < 0.62 * scores_on(unseen, unseen.normals.weather.hargreaves())["rmse"]
