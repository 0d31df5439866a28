import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etmap.errors import InputError
from etmap.forecast.backtest import backtest_series
from etmap.forecast.models import SHORT_RECORD_MODELS
from etmap.forecast.outlook import look_ahead
from etmap.settings.forecast import MODELS, ForecastSettings

WEEK = ForecastSettings()


def assert_sane(table):
    for low, middle, high in (("et0_low", "et0", "et0_high"), ("total_low", "total", "total_high")):
        assert ((table[low] >= 0) & table[middle].between(table[low], table[high])).all()
        assert np.isfinite(table[high]).all()
    assert table["total"].tolist() == pytest.approx([table["et0"].sum()] * len(table))


def test_the_forecast_is_the_one_that_a_backtest_scores(make):
    station = make.station(600)
    table = look_ahead(station.head(420), "auto", WEEK).table
    tested = backtest_series(station, ["auto"], WEEK).tables.predictions.groupby("horizon").first()
    assert table["date"].tolist() == tested["date"].tolist()
    assert table["et0"].tolist() == pytest.approx(tested["predicted"].tolist())
    assert table["et0_high"].tolist() == pytest.approx(tested["et0_high"].tolist())


def test_the_totals_interval_allows_for_errors_that_persist(make):
    def width(ar):
        anomaly = 0.3 * np.sqrt(1 - ar**2) * make.arma(14000, ar=ar)
        row = look_ahead(make.series(6 + anomaly), "climatology", WEEK).table.iloc[0]
        return (row["total_high"] - row["total_low"]) / (row["et0_high"] - row["et0_low"])

    lags = np.abs(np.subtract.outer(range(7), range(7)))
    assert width(0) == pytest.approx(np.sqrt(7), rel=0.15)
    assert width(0.8) == pytest.approx(np.sqrt(np.sum(0.8**lags)), rel=0.15)


def test_a_model_that_memorises_a_short_record_gets_no_false_confidence(make):
    series = make.series(6 + make.noise(200))
    row = look_ahead(series, "grnn", ForecastSettings(spread=0.001, days=1)).table.iloc[0]
    assert row["et0_high"] - row["et0_low"] > 3.29  # the noise's own 90 %


def test_blank_last_days_are_not_the_start(make):
    table = look_ahead(make.series([*make.season(59), np.nan, np.nan]), "auto", WEEK).table
    assert set(table["last_observed"]) == {pd.Timestamp("2001-02-28")}
    assert table["date"].tolist() == list(pd.date_range("2001-03-01", "2001-03-07"))


@pytest.mark.parametrize(
    ("days", "asked", "used"),
    [(364, "auto", "smoothing"), (365, "auto", "auto"), (90, "climatology", "mean")],
)
def test_a_short_record_gets_a_simpler_model(make, days, asked, used):
    assert set(look_ahead(make.station(days), asked, WEEK).table["model"]) == {used}


@pytest.mark.parametrize(
    ("values", "message"),
    [([4] * 29, "29 days.*at least 30"), ([4, np.nan] * 100, "too many gaps")],
)
def test_too_little_is_refused(make, values, message):
    with pytest.raises(InputError, match=message):
        look_ahead(make.series(values), "auto", WEEK)


@pytest.mark.parametrize("model", MODELS)
def test_a_constant_record_goes_on_as_it_was(make, model):
    days = 370 if model in SHORT_RECORD_MODELS else 60
    table = look_ahead(make.series(np.full(days, 3.0)), model, ForecastSettings(days=2)).table
    assert table[["et0_low", "et0", "et0_high"]].to_numpy() == pytest.approx(3, abs=1e-3)


def test_a_fall_to_zero_is_not_carried_below_it(make):
    series = make.series(np.linspace(5, 0, 60) + 0.01 * make.noise(60) ** 2)
    table = look_ahead(series, "arima", ForecastSettings(order="0,2,1")).table
    assert table["et0"].iloc[-1] == 0


@settings(max_examples=10)
@given(
    model=st.sampled_from(MODELS),
    days=st.sampled_from([60, 400]),
    offset=st.floats(-6, 3),
    missing=st.floats(0, 0.15),
    seed=st.integers(0, 99),
)
def test_forecasts_are_never_negative_and_lie_in_their_intervals(
    make, model, days, offset, missing, seed
):
    values = np.maximum(make.season(days) + offset + make.noise(days, seed), 0)
    values[1:][np.random.default_rng(seed).random(days - 1) < missing] = np.nan
    assert_sane(look_ahead(make.series(values), model, WEEK).table)
