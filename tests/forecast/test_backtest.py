import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.forecast.backtest import backtest_series
from etmap.settings.forecast import MODELS, ForecastSettings

THREE_DAYS = ForecastSettings(days=3)


@pytest.mark.parametrize(
    ("days", "changed_from"),
    [(200, 140), (2200, 1800)],
    ids=["short, from the split", "long, from a later day"],
)
def test_changing_the_future_moves_no_earlier_forecast(make, days, changed_from):
    station, other = make.station(days), make.station(days, seed=1)
    station.et0[20:22] = station.et0[changed_from - 3 : changed_from] = np.nan
    later = np.arange(days) >= changed_from
    changed = make.series(
        np.where(later, 3 * other.et0, station.et0),
        u2=np.where(later, 5 * other.weather["u2"], station.weather["u2"]),
    )
    before, after = (
        backtest_series(series, MODELS, THREE_DAYS).tables for series in (station, changed)
    )

    table = before.predictions
    made_on = table["date"] - pd.to_timedelta(table["horizon"], unit="D")
    earlier = made_on < station.dates(np.array(changed_from))
    columns = ["predicted", "et0_low", "et0_high"]
    assert set(table.loc[earlier, "model"]) == set(MODELS)
    assert table.loc[earlier, columns].equals(after.predictions.loc[earlier, columns])
    assert before.scores.filter(like="fit_").equals(after.scores.filter(like="fit_"))
    moved = (table["predicted"] != after.predictions["predicted"]).groupby(table["model"]).any()
    assert moved.drop("climatology").all()


def test_rows_name_the_day_forecast_and_leave_out_gaps(make):
    values = np.arange(100.0)
    values[80] = np.nan
    table = backtest_series(make.series(values), ["persistence"], THREE_DAYS).tables.predictions
    day = (table["date"] - pd.Timestamp("2001-01-01")).dt.days
    origin = day - table["horizon"]
    assert day[table["horizon"] == 1].tolist() == [*range(70, 80), *range(81, 100)]
    assert origin.min() == 69
    assert table["observed"].tolist() == day.tolist()
    assert table["predicted"].tolist() == origin.replace(80, 79).tolist()


def test_scores_follow_from_the_predictions(make):
    station, models = make.station(200), ["persistence", "arima", "climatology"]
    tables = backtest_series(station, models, THREE_DAYS).tables
    rows = tables.predictions.query("horizon == 2")
    error = ((rows["predicted"] - rows["observed"]) ** 2).groupby(rows["model"]).mean() ** 0.5
    score = tables.scores.set_index(["model", "horizon"]).loc["persistence", 2]
    assert score["rmse"] == pytest.approx(error["persistence"])
    assert score["skill_arima"] == pytest.approx(1 - error["persistence"] / error["arima"])
    assert score["skill_climatology"] == pytest.approx(1 - score["rmse"] / error["climatology"])
    assert score["fit_mae"] == pytest.approx(np.abs(station.et0[2:140] - station.et0[:138]).mean())
    alone = backtest_series(station, ["persistence"], THREE_DAYS).tables.scores
    assert alone.equals(tables.scores.head(3))


def test_intervals_cover_each_season_though_summer_varies_more(make):
    table = backtest_series(make.station(7000), ["auto"], THREE_DAYS).tables.coverage
    assert len(table) == 4 * 4
    assert table["coverage"].between(0.85, 0.95).all()
    width = table.groupby("season")["width"].mean()
    assert width["JJA"] > 2 * width["DJF"]


def test_intervals_widen_when_the_weather_turns_unsettled(make):
    noise = make.noise(3000) * np.where(np.arange(3000) < 2400, 0.1, 0.4)
    series = make.series(make.season(3000) + noise)
    rows = backtest_series(series, ["climatology"], THREE_DAYS).tables.predictions
    rows = rows[rows["date"] > series.dates(np.array(2450))]
    assert rows["observed"].between(rows["et0_low"], rows["et0_high"]).mean() > 0.75


def test_a_model_that_cannot_be_fitted_is_left_out_with_its_reason(make):
    values = 5 + make.noise(200)
    values[::4] = np.nan
    test = backtest_series(make.series(values), ["auto", "grnn"], THREE_DAYS)
    assert set(test.tables.scores["model"]) == {"auto"}
    assert "without a gap" in test.failures["grnn"]


@pytest.mark.parametrize(
    ("days", "ahead", "message"), [(40, 3, "first 70 %.* 28 days"), (60, 20, "last 30 %")]
)
def test_a_part_that_is_too_short_is_refused(make, days, ahead, message):
    with pytest.raises(InputError, match=message):
        backtest_series(make.station(days), ["auto"], ForecastSettings(days=ahead))
