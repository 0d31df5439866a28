import io
import math

import numpy as np
import pandas as pd
import pytest
import rasterio

from etmap import compare_models, estimate_et0, train_model
from etmap.errors import LimitError
from etmap.learn import catalog
from etmap.learn.catalog import LEARNERS
from etmap.settings.estimating import COMPARED_MODELS as MODELS
from etmap.workflow import compare

QUICK = {
    "tree": {"folds": 2},
    "tree-boost": {"min_trees": 15, "max_trees": 15, "learning_rate": 0.3},
    "forest": {"trees": 10},
    "mlp": {"hidden": (3,), "penalties": (0.01,), "solver": "scaled", "iterations": 50},
    "cascade": {"max_units": 2, "epochs": 20, "penalties": (0.01,)},
    "rbf": {"radii": (2.0,), "penalties": (0.01,)},
    "gep": {"generations": 8, "linking": "add"},
    "gmdh": {"neurons": 3},
    "svm": {"kind": "epsilon", "kernel": "polynomial", "folds": 2},
}


@pytest.fixture
def quick_learners(monkeypatch):
    for name, settings in QUICK.items():
        monkeypatch.setitem(catalog._RECIPES, name, (*catalog._RECIPES[name][:2], settings))


@pytest.fixture(scope="module")
def records(colorado_csv):
    """Real temperatures at twelve stations, with an ET0 that follows a known law."""
    table = pd.read_csv(colorado_csv, dtype={"station": str})
    table = table[table["station"].isin(table["station"].unique()[::16])]
    law = 0.004 * (table["tmax"] + 8) ** 2 + 0.03 * (table["tmax"] - table["tmin"])
    return table.assign(et0=law).reset_index(drop=True)


@pytest.fixture(scope="module")
def stations_csv(records, tmp_path_factory):
    path = tmp_path_factory.mktemp("compare") / "stations.csv"
    records.to_csv(path, index=False)
    return path


def test_the_whole_comparison_on_a_fixed_split(
    cli, records, stations_csv, quick_learners, tmp_path
):
    tested = list(records["station"].unique()[:3])
    run = cli("compare", stations_csv, "-o", tmp_path, "--test-stations", ",".join(tested))
    assert run.code == 0, run.err
    assert {path.name for path in tmp_path.iterdir()} == set(compare.FILES)
    assert all(model in run.out and f"% {model}\n" in run.err for model in MODELS)
    assert (tmp_path / "formulas.txt").read_text(encoding="utf-8") in run.out

    scores = pd.read_csv(tmp_path / "scores.csv", index_col="model")
    assert list(scores)[:7] == ["rmse", "mae", "bias", "r", "r2", "nse", "train_rmse"]
    assert sorted(scores.index) == sorted(MODELS)
    assert scores["rmse"].is_monotonic_increasing
    assert (scores.loc[list(LEARNERS), "nse"] > 0.97).all()
    assert set(scores.index[scores["train_rmse"].isna()]) == {"hargreaves", "pmt"}

    predictions = pd.read_csv(tmp_path / "predictions.csv", dtype={"station": str})
    errors = predictions.eval("predicted - observed").groupby(predictions["model"])
    assert dict(errors.mean()) == pytest.approx(dict(scores["bias"]), abs=2e-4)
    rmse = errors.agg(lambda error: math.sqrt((error**2).mean()))
    assert dict(rmse) == pytest.approx(dict(scores["rmse"]), abs=2e-4)

    means = pd.read_csv(tmp_path / "station_means.csv", dtype={"station": str}, index_col="station")
    truth = records.groupby("station")["et0"].mean()[tested]
    assert dict(means["observed"]) == pytest.approx(dict(truth), abs=1e-4)
    svm = predictions.query("model == 'svm'").groupby("station")["predicted"].mean()
    assert dict(means["svm"]) == pytest.approx(dict(svm), abs=2e-4)


def test_a_held_out_stations_et0_never_reaches_its_own_prediction(records, quick_learners):
    station = records["station"].iloc[0]
    changed = records.assign(et0=records["et0"] + 1.5 * (records["station"] == station))
    models = "tree,grnn,gmdh"  # each chooses settings, and all ten take the same path
    before, after = (
        compare_models(table, models=models).predictions.set_index(["station", "model", "month"])
        for table in (records, changed)
    )
    moved = (after["predicted"] - before["predicted"]).abs().groupby("station").max()
    assert moved[station] == 0
    assert moved.max() > 0.1


def test_boosted_is_retrained_without_the_test_station_and_sees_only_its_temperatures(records):
    station = records["station"].iloc[0]
    windy = records.assign(u2=np.where(records["station"] == station, 6.0, np.nan))
    windy["et0"] += 1.5 * (records["station"] == station)
    before, after = (
        compare_models(table, models="boosted", test_stations=station).predictions
        for table in (records, windy)
    )
    assert list(after["predicted"]) == list(before["predicted"])
    assert list(after["observed"]) == pytest.approx(list(before["observed"] + 1.5))


@pytest.mark.parametrize("method", ["hargreaves", "pmt"])
def test_the_equations_are_those_of_etmap_et0(records, method):
    predictions = compare_models(records, models=method).predictions
    table = estimate_et0(records, method=method)
    assert list(predictions["predicted"]) == pytest.approx(list(table["et0"]))


def test_etmaps_features_see_what_two_temperatures_cannot(records, quick_learners):
    high_and_windy = records.assign(et0=records["et0"] + records["elevation"] / 1000)
    tested = records["station"].unique()[:3]
    paper, etmap = (
        compare_models(high_and_windy, models="cascade", features=features, test_stations=tested)
        for features in ("paper", "etmap")
    )
    assert etmap.scores.at[0, "rmse"] < 0.6 * paper.scores.at[0, "rmse"]
    assert [run.scores.at[0, "inputs"] for run in (paper, etmap)] == ["tmax tmin", "etmap"]


@pytest.mark.parametrize("name", ["gep", "gmdh"])
def test_the_printed_formula_is_the_model_that_train_saves(name, records, quick_learners, tmp_path):
    formula = compare_models(records, models=name).formulas[name]
    train_model(records, tmp_path / "model", learner=name)
    hotter = records.drop(columns="et0").assign(tmax=records["tmax"] + 12, tmin=records["tmin"] + 9)

    def by_hand(row):
        values = {"tmax": row["tmax"], "tmin": row["tmin"]}
        exec(formula, dict(vars(math)), values)
        return values["et0"]

    table = estimate_et0(hotter, model=tmp_path / "model")
    assert list(table["et0"]) == pytest.approx(list(hotter.apply(by_hand, axis=1)), abs=1e-3)


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_can_be_saved_and_mapped(
    name, cli, records, stations_csv, colorado_boundary, quick_learners, tmp_path
):
    model, bare = tmp_path / "mine.etmodel", tmp_path / "temperatures.csv"
    records.drop(columns="et0").to_csv(bare, index=False)
    assert cli("train", stations_csv, "--learner", name, "-o", model).code == 0

    table = pd.read_csv(io.StringIO(cli("et0", bare, "--model", model).out))
    assert np.abs(table["et0"] - records["et0"]).mean() < 0.15

    region = ("--region", colorado_boundary, "--resolution", 0.5, "--rasters-only")
    run = cli("map", bare, "--model", model, *region, "-o", tmp_path / "maps")
    assert run.code == 0, run.err
    with rasterio.open(tmp_path / "maps" / "et0_01.tif") as raster:
        january = raster.read(1, masked=True)
    assert january.mean() == pytest.approx(table.query("month == 1")["et0"].mean(), abs=0.15)


def test_gaps_and_stations_with_nothing_to_score_are_left_out_and_named(records):
    first, second = records["station"].unique()[:2]
    gone = (records["station"] == first) | ((records["station"] == second) & (records["month"] > 9))
    result = compare_models(records.assign(et0=records["et0"].mask(gone)), models="grnn")
    assert result.scores.loc[0, ["stations", "records"]].tolist() == [11, 129]
    assert result.station_means.set_index("station").at[second, "months"] == 9
    assert any(f.code == "not-compared" and first in f.message for f in result.findings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--models", "svm,forrest"], "Did you mean forest"),
        (["--features", "all"], "choose from paper, etmap"),
        (["--seed", "-1"], "--seed=-1: it should be greater"),
        (["--test-stations", "Atlantis"], "no station is called 'Atlantis'"),
    ],
)
def test_wrong_usage_is_explained_and_writes_nothing(cli, stations_csv, tmp_path, options, message):
    run = cli("compare", stations_csv, "-o", tmp_path / "out", *options)
    assert (run.code, message in run.err) == (2, True)
    assert not (tmp_path / "out").exists()


def test_temperatures_alone_cannot_be_scored(cli, colorado_csv, tmp_path):
    run = cli("compare", colorado_csv, "-o", tmp_path)
    assert (run.code, "ET0 to score against" in run.err) == (1, True)


def test_earlier_results_are_kept_unless_overwritten(cli, stations_csv, tmp_path):
    assert cli("compare", stations_csv, "-o", tmp_path, "--models", "gmdh").code == 0
    assert (tmp_path / "formulas.txt").exists()
    command = ("compare", stations_csv, "-o", tmp_path, "--models", "PMT")
    run = cli(*command)
    assert (run.code, "--overwrite" in run.err, "% pmt" in run.err) == (1, True, False)
    assert cli(*command, "--overwrite").code == 0
    assert not (tmp_path / "formulas.txt").exists()


def test_too_many_stations_are_refused(records, monkeypatch):
    monkeypatch.setattr(compare, "MOST_STATIONS", 11)
    with pytest.raises(LimitError, match="up to 11 stations, not 12"):
        compare_models(records)


def test_real_days_are_compared_by_their_mean_year(shared_data):
    daily = shared_data / "daily"
    result = compare_models(
        daily / "spain_network.csv.gz", sites=daily / "spain_sites.csv", models="grnn,hargreaves"
    )
    assert result.scores["records"].tolist() == [13 * 12] * 2
    published = pd.read_csv(daily / "spain_network.csv.gz").groupby("station")["et0"].mean()
    assert list(result.station_means["observed"]) == pytest.approx(list(published), rel=0.05)


def test_options_that_no_chosen_model_takes_are_named(records, quick_learners, tmp_path):
    def unused(result):
        return " ".join(each.message for each in result.findings if each.code == "unused-option")

    assert "features" in unused(compare_models(records, models="pmt", features="etmap"))
    assert not unused(compare_models(records, models="tree", features="etmap"))
    assert "quick" in unused(train_model(records, tmp_path / "model", learner="tree", quick=True))
