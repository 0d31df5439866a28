import io
import json
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.errors import LimitError, SettingsError
from etmap.greenhouse import comparison

DAY = ("--radiation", 10, "--vpd", 0.5, "--date", "2025-04-23")


@pytest.fixture
def frame():
    """A made-up log in which uptake is 0.4 + 0.15 radiation + 0.8 VPD."""
    random = np.random.default_rng(0)
    radiation, vpd = random.uniform(3, 16, 22), random.uniform(0.1, 1, 22)
    return pd.DataFrame(
        {
            "date": pd.date_range("2025-04-01", periods=22),
            "uptake": (0.4 + 0.15 * radiation + 0.8 * vpd) * random.normal(1, 0.02, 22),
            "radiation": radiation,
            "vpd": vpd,
        }
    ).round({"uptake": 4, "radiation": 4, "vpd": 4})


@pytest.fixture
def log(frame, tmp_path):
    frame.to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


def table(run):
    assert run.code == 0, run.err
    return pd.read_csv(io.StringIO(run.out))


@pytest.mark.parametrize("model", ["auto", "tvpd"])
def test_calibrate_then_advise(cli, log, model):
    saved = log.with_name("crop.cal")
    run = cli("greenhouse", "calibrate", log, "-o", saved, "--model", model, "--basis", "tray")
    assert "Davies' test p =" in run.err
    run = cli("greenhouse", "advise", saved, *DAY)
    [day] = table(run).itertuples()
    assert (day.uptake, day.irrigation) == pytest.approx((2.3, 2.3 / 0.8), rel=0.07)
    assert (day.unit, day.model) == ("L/tray", model)
    assert "uptake / (1 - 0.2), so that 20 % of it drains" in run.err


def test_calibrate_prints_the_file_with_the_crop_and_area(cli, log):
    crop = ("--topping", "2025-04-10", "--end", "2025-05-10")
    run = cli("greenhouse", "calibrate", log, "--model", "tvpd", "--area", 2, *crop)
    stored = json.loads(run.out)
    assert stored["crop"]["topping"] == "2025-04-10"
    assert stored["zones"]["greenhouse"]["equation"]["area"] == 2


def test_advice_straight_from_the_log_is_that_of_its_calibration(frame):
    day = {"radiation": 10, "temperature": 22, "rh": 80}
    direct = etmap.advise_irrigation(frame, **day)
    assert direct.equals(etmap.advise_irrigation(etmap.calibrate_greenhouse(frame), **day))
    assert direct["vpd"][0] == pytest.approx(2.644 * 0.2, abs=1e-3)
    assert abs((direct["date"][0].date() - date.today()).days) <= 1


def test_the_logs_open_rows_are_advised(frame):
    truth = frame["uptake"][20:].to_numpy()
    advice = etmap.advise_irrigation(frame.assign(uptake=frame["uptake"][:20]))
    assert advice["uptake"].to_numpy() == pytest.approx(truth, rel=0.1)


def test_each_zone_gets_its_own_advice(frame):
    both = pd.concat([frame.assign(zone="a"), frame.assign(zone="b", uptake=2 * frame["uptake"])])
    calibration = etmap.calibrate_greenhouse(both)
    conditions = frame[-1:].drop(columns="uptake")
    a, b = etmap.advise_irrigation(calibration, conditions)["uptake"]
    assert b == pytest.approx(2 * a)
    assert list(etmap.advise_irrigation(calibration, conditions.assign(zone="B"))["uptake"]) == [b]


def test_compare_writes_tables_and_plots(cli, frame, log):
    frame.assign(zone="=A$1^$").to_csv(log, index=False)
    folder = log.with_name("out")
    run = cli("greenhouse", "compare", log, "-o", folder)
    assert run.code == 0
    assert "too few for first-25" in run.err
    predictions = pd.read_csv(folder / "predictions.csv")
    assert list(predictions) == ["zone", "model", "scheme", "date", "observed", "predicted"]
    assert set(predictions["zone"]) == {"'=A$1^$"}
    scores = pd.read_csv(folder / "scores.csv").set_index(["model", "scheme"])
    assert len(scores) == 5 * 6
    rolling = predictions.query("model == 'auto' and scheme == 'rolling'")
    error = np.sqrt(np.mean((rolling["predicted"] - rolling["observed"]) ** 2))
    assert scores.loc[("auto", "rolling"), "rmse"] == pytest.approx(error, abs=1e-3)
    assert error < scores.loc[("yesterday", "rolling"), "rmse"] / 4
    assert len(pd.read_csv(folder / "confusion.csv")) == 9
    assert len(list(folder.glob("*.png"))) == 6
    assert "--overwrite" in cli("greenhouse", "compare", log, "-o", folder).err


def test_all_drivers_reach_the_learners_and_zones_are_pooled(frame):
    frame = frame.assign(temperature=15 + 4 * frame["uptake"], rh=np.linspace(60, 80, 22))
    both = pd.concat([frame.assign(zone="a"), frame[:12].assign(zone="b")])
    two, five = (
        etmap.compare_greenhouse(both, models="knn", schemes="first-10", all_drivers=choice)
        for choice in (False, True)
    )
    assert not two.predictions.equals(five.predictions)
    assert five.importance["driver"].nunique() == 5
    assert five.scores.set_index("zone")["days"].to_dict() == {"a": 12, "b": 2, "all zones": 14}


def test_a_comparison_past_the_limit_is_refused(frame, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_DAYS", 20)
    with pytest.raises(LimitError, match="--since"):
        etmap.compare_greenhouse(frame)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("calibrate", "--since", "2025-04-20"), 1, "3 days with uptake"),
        (("calibrate", "--zone", "greenhous"), 1, "Did you mean greenhouse?"),
        (("calibrate", "--topping", "2025-04-20"), 2, "both --topping and --end"),
        (("calibrate", "--since", "04/05/2025"), 2, "--since 04/05/2025: write the day as"),
        (("calibrate", "--model", "forest"), 2, "--model"),
        (("calibrate", "--basis", "acre"), 2, "--basis"),
        (("calibrate", "-o", "log.csv", "--overwrite"), 1, "is an input"),
        (("advise", *DAY, "-o", "log.csv", "--overwrite"), 1, "is an input"),
        (("advise",), 1, "no day to advise"),
        (("advise", "--radiation", 10), 2, "--vpd or both"),
        (("advise", "--radiation", 250, "--vpd", 1), 2, "sum in MJ/m²"),
        (("advise", *DAY, "--drainage-fraction", 20), 2, "0.2 for 20 %"),
        (("compare", "-o", "out", "--models", "forrest"), 2, "Did you mean forest?"),
        (("compare", "-o", "out", "--all-drivers"), 1, "needs temperature and rh"),
    ],
)
def test_mistakes_are_explained(cli, log, monkeypatch, arguments, code, message):
    monkeypatch.chdir(log.parent)
    run = cli("greenhouse", arguments[0], log, *arguments[1:])
    assert (run.code, run.out) == (code, "")
    assert message in run.err


def test_one_guess_at_vpd_may_serve_several_coming_days(frame):
    coming = frame.index >= 17
    log = frame.assign(uptake=frame["uptake"].mask(coming), vpd=frame["vpd"].mask(coming, 0.5))
    assert len(etmap.advise_irrigation(log)) == 5
    assert len(etmap.advise_irrigation(frame, log.drop(columns="uptake"))) == 22


def test_options_for_the_logs_volumes_do_not_trouble_a_table_of_conditions(frame):
    week = frame.drop(columns="uptake")[-3:]
    renamed = frame.rename(columns={"uptake": "Opname"})
    advice = etmap.advise_irrigation(renamed, week, column={"uptake": "Opname"})
    assert advice.equals(etmap.advise_irrigation(frame, week))


def test_a_final_kc_is_not_silently_ignored(cli, log):
    run = cli("greenhouse", "calibrate", log, "--kc-end", 0.5)
    assert (run.code, "--topping" in run.err) == (2, True)


@pytest.mark.parametrize("fraction", ["20", np.int64(20), np.float32(1)])
def test_a_percentage_of_any_type_is_no_fraction(frame, fraction):
    with pytest.raises(SettingsError, match="give a fraction"):
        etmap.advise_irrigation(frame, radiation=10, vpd=0.5, drainage_fraction=fraction)


def test_the_day_may_come_with_a_time(frame):
    advice = etmap.advise_irrigation(frame, radiation=10, vpd=0.5, date=datetime(2025, 4, 23, 7))
    assert advice["date"].tolist() == [pd.Timestamp("2025-04-23")]
