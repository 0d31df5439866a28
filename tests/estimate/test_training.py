import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.errors import ModelError
from etmap.estimate.holdout import countries_of
from etmap.estimate.model.boosted import QUICK, fit_boosted
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.intervals import fit_factor
from etmap.estimate.model.learned import fit_learned
from etmap.estimate.model.measurements import (
    conditioned,
    error_covariance,
    remaining_covariance,
)
from etmap.estimate.model.modelfile import load_model, model_bytes
from etmap.estimate.model.training import from_temperatures, train
from etmap.metrics import rmse

STORED = Path(__file__).parent / "stored"
INPUTS = ["ea", "u2", "rs"]


@pytest.fixture(scope="module")
def windy(network, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "windy.etmodel"
    return etmap.train_model(network(wind=5), path, quick=True)


def test_a_model_learns_the_local_wind_and_holds_at_new_stations(windy, network):
    scores = windy.scores.set_index("model")["rmse"]
    assert list(scores.index) == ["yours", "bundled", "hargreaves", "pmt"]
    assert scores["yours"] < scores.drop("yours").min() / 3
    assert "better than the bundled model" in windy.verdict
    new = network(20, wind=5, seed=1)
    truth = etmap.estimate_et0(new)["et0"]
    table = etmap.estimate_et0(new.drop(columns=INPUTS), model=windy.path)
    assert rmse(observed=truth, predicted=table["et0"]) < 1.5 * scores["yours"]
    assert 0.7 < truth.between(table["et0_low"], table["et0_high"]).mean() < 1


def test_a_model_gives_the_wind_of_its_own_stations_at_any_site(windy, network):
    bare = network(4, seed=2).drop(columns=INPUTS)
    for site in ("farm", "open"):
        table = etmap.estimate_et0(bare, model=windy.path, site=site)
        assert table["u2_used"].mean() == pytest.approx(5, rel=0.1)


def test_a_learner_does_not_take_a_warmer_time_for_a_drier_place(network, tmp_path):
    path = etmap.train_model(
        network(), tmp_path / "m.etmodel", learner="tree", features="etmap"
    ).path
    bare = network(4, seed=2).drop(columns=INPUTS)
    typed = bare.assign(tmax=bare["tmax"] + 4, tmin=bare["tmin"] + 4)
    warmed = etmap.estimate_et0(bare, model=path, warming=4)["et0"].sum()
    assert etmap.estimate_et0(typed, model=path)["et0"].sum() == pytest.approx(warmed, rel=0.01)


def test_stations_of_one_country_are_held_out_together(read, network):
    # Ankara, Izmir's bay, Madrid, Mallorca, and Fiji on both sides of the date line.
    places = [(39.9, 32.9), (38.45, 27.0), (40.4, -3.7), (39.6, 3.0), (-17.8, 178), (-16.9, 180.05)]
    lat, lon = np.repeat(places, 12, axis=0).T
    stations = network(6).assign(lat=lat, lon=lon, et0=3).drop(columns=INPUTS)
    countries = countries_of(Examples.of(read(stations)))
    assert list(countries[::2]) == list(countries[1::2])
    assert set(countries) == {0, 1, 2}


def test_a_local_model_knows_when_it_is_abroad(windy, colorado_csv):
    table = etmap.estimate_et0(pd.read_csv(colorado_csv).head(12), model=windy.path)
    assert table["flags"].str.contains("far-from-training").all()


def test_the_same_stations_and_seed_give_the_same_file(windy, network, tmp_path):
    shuffled = network(wind=5).sample(frac=1, random_state=0)
    again = etmap.train_model(shuffled, tmp_path / "again", quick=True)
    assert again.path.read_bytes() == windy.path.read_bytes()
    assert model_bytes(load_model(again.path)) == windy.path.read_bytes()


def test_temperatures_and_et0_are_enough_to_learn_from_even_with_gaps(read, network):
    def examples(seed):
        bare = network(seed=seed).drop(columns=INPUTS).sample(frac=0.9, random_state=0)
        formula = etmap.estimate_et0(bare, method="hargreaves")
        stated = formula[["station", "month"]].assign(et0=1.25 * formula["et0"])
        return Examples.of(read(bare.merge(stated)))

    new = examples(1)
    predicted = from_temperatures(fit_boosted(examples(0), recipe=QUICK), new.features)
    assert rmse(observed=new.et0, predicted=predicted) < 0.15


def test_places_are_held_out_whole_and_only_observed_stations_are_scored(read, network):
    first = network(8).assign(quality="observed")
    twins = first.assign(station=first["station"] + "b", u2=9.0, quality="grid-wind")
    examples, seen = Examples.of(read(pd.concat([first, twins]))), []

    def fit(training):
        seen.append(set(training.ids))
        return fit_learned(training, name="tree", feature_set="paper")

    about = train(examples, fit, seed=0, report=lambda done, total: None).about
    assert (about["stations"], about["scored_stations"]) == (16, 8)
    assert about["scores"]["pmt"]["rmse"] < 0.3
    assert all(sum(id_ not in ids for ids in seen) == 1 for id_ in examples.ids)
    assert all((id_ in ids) == (f"{id_}b" in ids) for ids in seen for id_ in set(first["station"]))


def test_a_site_on_both_sides_of_a_cell_edge_is_held_out_whole(read, network):
    lats = np.repeat([37.995, 38.005, 36.5, 39.5, 40.5, 41.5], 12)
    examples, seen = Examples.of(read(network(6).assign(lat=lats, lon=33.5))), []

    def fit(training):
        seen.append(set(training.ids))
        return fit_learned(training, name="tree", feature_set="paper")

    train(examples, fit, seed=0, report=lambda done, total: None)
    assert all(("S00" in ids) == ("S01" in ids) for ids in seen)


def test_a_learner_is_trained_judged_plainly_and_used(cli, network, tmp_path):
    stations, model = tmp_path / "stations.csv", tmp_path / "tree.etmodel"
    network().to_csv(stations, index=False)
    run = cli("train", stations, "-o", model, "--learner", "tree")
    assert pd.read_csv(io.StringIO(run.out))["model"].tolist()[0] == "yours"
    assert "WORSE than" in run.err
    table = etmap.estimate_et0(stations, method="boosted", model=model)
    direct = load_model(model).predictor.regressor.predict(network()[["tmax", "tmin"]])
    np.testing.assert_allclose(table["et0"], direct, atol=1e-6)
    assert set(table["method"]) == {"tree"}
    assert "--overwrite" in cli("train", stations, "-o", model).err


@pytest.mark.parametrize(
    ("count", "dropped", "options", "code", "words"),
    [
        (4, [], [], 1, "at 4 places"),
        (8, INPUTS, [], 1, "nothing to train"),
        (8, [], ["--learner", "grn"], 2, "Did you mean grnn?"),
        (8, [], ["--features", "paper"], 2, "always uses etmap's features"),
        (8, [], ["--seed", "-1"], 2, "--seed"),
    ],
)
def test_refusals_leave_no_file(cli, network, tmp_path, count, dropped, options, code, words):
    network(count).drop(columns=dropped).to_csv(tmp_path / "stations.csv", index=False)
    run = cli("train", tmp_path / "stations.csv", "-o", tmp_path / "model", *options)
    assert run.code == code
    assert words in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["stations.csv"]


@pytest.mark.parametrize(
    ("version", "name", "rounding"),
    [(1, "boosted", 0.002), (1, "gmdh", 0.002), (2, "boosted", 1e-5), (2, "bundled", 1e-5)],
)
def test_files_of_earlier_formats_still_give_their_values(network, version, name, rounding):
    stations = network(1, seed=7).drop(columns=INPUTS)
    table = etmap.estimate_et0(stations, model=STORED / f"{name}_v{version}.etmodel")
    expected = json.loads((STORED / f"values_v{version}.json").read_text(encoding="utf-8"))[name]
    for column, values in expected.items():
        np.testing.assert_allclose(table[column], values, atol=rounding)


@pytest.mark.parametrize("degrees", [-2, 4])
def test_a_new_model_takes_no_warmer_time_for_a_drier_place(windy, network, degrees):
    bare = network(3, seed=2).drop(columns=INPUTS)
    typed = bare.assign(tmax=bare["tmax"] + degrees, tmin=bare["tmin"] + degrees)
    warmed = etmap.estimate_et0(bare, model=windy.path, warming=degrees)
    np.testing.assert_allclose(
        etmap.estimate_et0(typed, model=windy.path)["et0"], warmed["et0"], rtol=0.002
    )


def rewritten(data, changes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            if (content := changes.get(name, old.read(name))) is not None:
                new.writestr(name, content)
    return buffer.getvalue()


def array_file(values):
    buffer = io.BytesIO()
    np.save(buffer, values)
    return buffer.getvalue()


def array_claiming(size):
    buffer = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (size,)}
    np.lib.format.write_array_header_1_0(buffer, header)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"station,tmax\n",
        lambda data: data[: len(data) // 2],
        lambda data: data[:9000] + bytes(50) + data[9050:],
        lambda data: rewritten(data, {"model.json": b"[]"}),
        lambda data: rewritten(data, {"factor.npy": None}),
        lambda data: rewritten(data, {"trees/wind.ubj": b"not trees"}),
        lambda data: rewritten(data, {"trees/wind.ubj": b""}),
        lambda data: rewritten(data, {"factor.npy": array_file(np.array([print]))}),
        lambda data: rewritten(data, {"factor.npy": array_file(np.full(8, np.nan))}),
        lambda data: rewritten(data, {"factor.npy": array_claiming(10**11)}),
        lambda data: rewritten(data, {"smooth/trend.npy": array_file(np.zeros((5, 3)))}),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage):
    path = tmp_path / "broken.etmodel"
    path.write_bytes(damage((STORED / "boosted_v1.etmodel").read_bytes()))
    with pytest.raises(ModelError, match=r"broken\.etmodel is damaged"):
        load_model(path)


def test_a_file_of_format_1_keeps_its_values_in_the_present_format(network, tmp_path):
    old, new = STORED / "boosted_v1.etmodel", tmp_path / "new.etmodel"
    new.write_bytes(model_bytes(load_model(old)))
    header = json.loads(zipfile.Path(io.BytesIO(new.read_bytes()), "model.json").read_bytes())
    assert (header["format"], header["features"]["trees"][:2]) == (3, ["tmax", "tmin"])
    bare = network(2).drop(columns=INPUTS)
    pd.testing.assert_frame_equal(*(etmap.estimate_et0(bare, model=path) for path in (old, new)))


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    header = json.dumps({"kind": "etmap model", "format": 4}).encode()
    data = rewritten((STORED / "boosted_v1.etmodel").read_bytes(), {"model.json": header})
    (tmp_path / "new").write_bytes(data)
    with pytest.raises(ModelError, match="Upgrade etmap"):
        load_model(tmp_path / "new")


def test_conditioning_recovers_a_known_link():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(4000, 12, 3))
    errors[..., 2] = 0.6 * errors[..., 0] + 0.8 * errors[..., 2]
    measured = np.full((1, 12, 3), np.nan)
    measured[0, 3, 0] = 1
    covariance = error_covariance(errors)
    best = conditioned(np.zeros((1, 12, 3)), measured=measured, covariance=covariance)
    spread = remaining_covariance(~np.isnan(measured), covariance)
    np.testing.assert_allclose(best[0, 3:5], [[1, 0, 0.6], [0, 0, 0]], atol=0.02)
    np.testing.assert_allclose(np.diag(spread[0, 3]), [0, 1, 0.64], atol=0.02)


def test_the_interval_factor_recovers_a_known_growth():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([np.ones(20_000), rng.normal(size=(20_000, 6))])
    ratios = np.abs(rng.normal(size=20_000)) * 2 * np.exp(0.5 * inputs[:, 1])
    factor = fit_factor(inputs, ratios, weights=np.ones(20_000), stations=20_000)
    np.testing.assert_allclose(
        list(factor.values()), [np.log(2 * 1.645), 0.5, 0, 0, 0, 0, 0], atol=0.03
    )
