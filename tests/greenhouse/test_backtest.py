from dataclasses import replace

import numpy as np
import pytest

from etmap.greenhouse.backtest import (
    FIVE_DRIVERS,
    backtest,
    days_needed,
    drivers_of,
    fit_forest,
    forest_importance,
    predict_knn,
    splits,
)
from etmap.greenhouse.days import KcCurve
from etmap.greenhouse.log import read_log
from etmap.metrics import rmse
from etmap.settings.greenhouse import MODELS, SCHEMES, LogOptions


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_day_is_predicted_once_and_never_from_itself(scheme):
    for count in (days_needed(scheme), 31):
        pairs = list(splits(scheme, count))
        wanted = np.concatenate([rows for _, rows in pairs])
        assert len(set(wanted)) == len(wanted) > 0
        for known, rows in pairs:
            assert not set(known) & set(rows)
            assert scheme == "10-fold" or known.max() < rows.min()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("scheme", "changed"),
    [("first-5", slice(5, None)), ("rolling", slice(11, None)), ("10-fold", slice(11, 12))],
)
def test_a_prediction_owes_nothing_to_held_out_uptake(made_up, model, scheme, changed):
    days = made_up(13, noise=0.05)
    other = replace(days, uptake=days.uptake.copy())
    other.uptake[changed] *= 3
    first, second = (backtest(d, model=model, scheme=scheme, crop=KcCurve()) for d in (days, other))
    assert first.predicted[11] == second.predicted[11]


def test_yesterday_repeats_the_last_calibration_day(made_up):
    days = made_up(14)
    rolling = backtest(days, model="yesterday", scheme="rolling", crop=KcCurve())
    frozen = backtest(days, model="yesterday", scheme="first-5", crop=KcCurve())
    assert list(rolling.predicted) == list(days.uptake[9:-1])
    assert set(frozen.predicted) == {days.uptake[4]}


def test_knn_matches_a_leave_one_out_search(made_up):
    from sklearn.model_selection import GridSearchCV, LeaveOneOut
    from sklearn.neighbors import KNeighborsRegressor

    days = made_up(20, noise=0.2)
    drivers = drivers_of(days, ["radiation", "vpd"])
    scaled = drivers / drivers[:14].std(axis=0)
    search = GridSearchCV(
        KNeighborsRegressor(),
        {"n_neighbors": range(1, 10)},
        cv=LeaveOneOut(),
        scoring="neg_mean_squared_error",
    ).fit(scaled[:14], days.uptake[:14])
    predicted = predict_knn(drivers[:14], days.uptake[:14], drivers[14:])
    assert predicted == pytest.approx(search.predict(scaled[14:]))


def test_the_forest_agrees_with_scikit_learns(made_up):
    from sklearn.ensemble import RandomForestRegressor

    days = made_up(120, noise=0.05)
    drivers = drivers_of(days, ["radiation", "vpd"])
    theirs = RandomForestRegressor(random_state=0).fit(drivers[:80], days.uptake[:80])
    ours = fit_forest(drivers[:80], days.uptake[:80]).predict(drivers[80:])
    assert rmse(observed=theirs.predict(drivers[80:]), predicted=ours) < 0.15 * days.uptake.std()


def test_importance_singles_out_the_real_driver(made_up):
    days = made_up(60, lambda sun, air: 1 + air, noise=0.02)
    rise = dict(
        zip(
            FIVE_DRIVERS,
            forest_importance(drivers_of(days, FIVE_DRIVERS), days.uptake),
            strict=True,
        )
    )
    assert rise.pop("vpd") > 10 * max(rise.values())


@pytest.mark.parametrize(
    ("name", "since", "ratio"), [("cucumber", "2018-10-02", 0.75), ("tomato", None, 0.75)]
)
def test_auto_beats_yesterday_on_real_crops(shared_data, name, since, ratio):
    log = read_log(shared_data / "greenhouse" / f"{name}.csv", LogOptions(since=since))

    def error(model):
        runs = [
            backtest(d, model=model, scheme="rolling", crop=KcCurve()) for d in log.zones.values()
        ]
        return np.sqrt(np.mean(np.concatenate([run.predicted - run.observed for run in runs]) ** 2))

    assert error("auto") < ratio * error("yesterday")
