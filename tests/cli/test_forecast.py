import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from etmap.settings.forecast import MODELS


@pytest.fixture
def farm(tmp_path):
    path, dates = tmp_path / "farm.csv", pd.date_range(end="2024-06-30", periods=120)
    et0 = np.random.default_rng(0).uniform(3, 5, len(dates)).round(2)
    pd.DataFrame({"station": "$^$ farm", "date": dates, "et0": et0}).to_csv(path, index=False)
    return path


def table_of(run):
    assert run.code == 0, run.err
    return pd.read_csv(io.StringIO(run.out))


def test_prints_the_days_and_states_the_start_and_the_total(cli, farm, tmp_path):
    run = cli("forecast", farm, "--days", 3, "--plot", tmp_path / "week.png")
    table = table_of(run)
    assert table["date"].tolist() == ["2024-07-01", "2024-07-02", "2024-07-03"]
    assert "3-day total after 2024-06-30" in run.err
    assert f"{table['et0'].sum():.1f} mm" in run.err
    assert "simpler model" in run.err
    assert imread(tmp_path / "week.png").std() > 0


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        ("ARIMA", "--order 0,1,0"),
        ("ann", "--hidden 2"),
        ("grnn", "--spread 0.5"),
        ("anfis", "--membership Bell"),
        ("anfis", "--sets 2"),
    ],
)
def test_each_setting_reaches_its_model(cli, farm, model, flags):
    usual, changed = (
        table_of(cli("forecast", farm, "--model", model, *more)) for more in ([], flags.split())
    )
    assert set(changed["model"]) == {model.lower()}
    assert not usual["et0"].equals(changed["et0"])


def test_diagnostics_hold_the_coefficients_and_correlations(cli, farm, tmp_path):
    folder = tmp_path / "arima"
    assert cli("forecast", farm, "--model", "arima", "--diagnostics", folder).code == 0
    assert pd.read_csv(folder / "arima.csv")["term"].tolist() == ["mean", "ar1", "ma1", "variance"]
    assert pd.read_csv(folder / "autocorrelation.csv")["lag"].tolist() == list(range(1, 31))


def test_a_backtest_writes_its_folder_and_keeps_it_from_a_second_run(cli, farm, tmp_path):
    folder = tmp_path / "test"
    run = cli("forecast", farm, "--backtest", "-o", folder)
    assert "RMSE" in run.out
    predictions = pd.read_csv(folder / "predictions.csv")
    assert list(predictions)[:6] == ["station", "model", "horizon", "date", "observed", "predicted"]
    assert len(pd.read_csv(folder / "scores.csv")) == 7 * len(MODELS)
    pictures = {path.stem for path in folder.glob("*.png")}
    assert pictures == {"scatter", "taylor", "horizons", "autocorrelation"}

    again = ("forecast", farm, "--backtest", "--models", "persistence", "-o", folder)
    assert "--overwrite" in cli(*again).err
    assert cli(*again, "--overwrite").code == 0
    assert set(pd.read_csv(folder / "predictions.csv")["model"]) == {"persistence"}
    assert not (folder / "arima.csv").exists()


def test_a_backtest_without_a_folder_prints_its_scores(cli, farm):
    table = table_of(cli("forecast", farm, "--backtest", "--models", "grnn, auto", "--days", 1))
    assert table["model"].tolist() == ["grnn", "auto"]


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("--days 0", 2, "days"),
        ("--days 5000", 2, "60"),
        ("--model arma", 2, "Did you mean arima"),
        ("--models auto,ann", 2, "run a backtest"),
        ("--order 1,0", 2, "p,d,q"),
        ("--membership round", 2, "triangular"),
        ("--plot week.doc", 2, ".png"),
        ("--diagnostics out", 2, "--model arima"),
        ("--backtest --plot week.png", 2, "-o folder"),
        ("--model absent.etmodel", 1, "absent.etmodel"),
        ("--backtest --days 60", 1, "too short"),
    ],
)
def test_mistakes_are_explained(cli, farm, flags, code, words):
    run = cli("forecast", farm, *flags.split())
    assert (run.code, run.out) == (code, "")
    assert words in run.err
