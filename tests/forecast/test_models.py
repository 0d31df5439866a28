"""Each model, on a process whose best forecast is known."""

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

from etmap.errors import ModelError
from etmap.forecast.arima import Arima, correlations
from etmap.forecast.models import Fitter, Hybrid, paper_grnn
from etmap.forecast.series import ahead
from etmap.settings.forecast import ForecastSettings


def later_forecasts(name, series, *, fit_days, days=1, **settings):
    fitted = Fitter(series.head(fit_days), ForecastSettings(days=days, **settings)).fit(name)
    origins = np.arange(fit_days, len(series) - days)
    return fitted.predict(series, origins, days), origins


def later_errors(name, series, **arguments):
    predicted, origins = later_forecasts(name, series, **arguments)
    observed = ahead(series.et0, origins, predicted.shape[1])
    return np.sqrt(np.nanmean((predicted - observed) ** 2, axis=0))


def test_persistence_repeats_the_last_value_known(make):
    predicted, _ = later_forecasts(
        "persistence", make.series([1, 2, np.nan, 4, 5, 6]), fit_days=1, days=2
    )
    assert predicted.tolist() == [[2, 2], [2, 2], [4, 4]]


def test_climatology_recovers_the_yearly_cycle(make):
    truth = make.season(2200)
    series = make.series(truth + 0.3 * make.noise(2200))
    predicted, origins = later_forecasts("climatology", series, fit_days=1800, days=30)
    assert predicted == pytest.approx(ahead(truth, origins, 30), abs=0.08)


def test_smoothing_follows_a_change_of_level_that_the_mean_misses(make):
    series = make.series(np.repeat([3, 6], 100) + 0.2 * make.noise(200))
    smoothed, _ = later_forecasts("smoothing", series, fit_days=150, days=7)
    mean, _ = later_forecasts("mean", series, fit_days=150, days=7)
    assert smoothed == pytest.approx(6, abs=0.4)
    assert mean == pytest.approx(4, abs=0.05)


def test_arima_recovers_its_coefficients_across_gaps(make):
    values = 6 + 0.5 * make.arma(2000, ar=0.8, ma=-0.4)
    values[make.noise(2000, seed=1) > 1] = np.nan
    table = Arima.fit(make.series(values)).coefficients.set_index("term")
    truth = {"mean": 6, "ar1": 0.8, "ma1": -0.4, "variance": 0.25}
    for term, value in truth.items():
        assert abs(table.at[term, "coefficient"] - value) < 3 * table.at[term, "standard_error"]
    assert (table["standard_error"] < 0.06).all()
    assert (table["p_value"] < 0.01).all()


@pytest.mark.parametrize("order", [(1, 0, 1), (2, 0, 0), (1, 1, 1), (0, 0, 0)])
def test_arima_forecasts_and_responses_equal_statsmodels(make, order):
    values = 6 + make.arma(300, ar=0.7, ma=-0.3)
    values[[50, 297]] = np.nan
    series = make.series(values)
    model, oracle = Arima.fit(series, order), ARIMA(values, order=order).fit()
    assert model.predict(series, np.array([299]), 5)[0] == pytest.approx(oracle.forecast(5))
    assert model.responses(5) == pytest.approx(oracle.impulse_responses(4))


def test_aic_finds_a_second_order_process(make):
    values = 8 + lfilter([1], [1, -1.2, 0.7], make.noise(400))
    model = Arima.fit(make.series(values), "aic")
    assert model.order[0] >= 2
    assert model.responses(3) == pytest.approx([1, 1.2, 0.74], abs=0.15)


def test_correlations_of_a_first_order_process(make):
    series = make.series(6 + make.arma(3000, ar=0.7))
    table = correlations(Arima.fit(series, (1, 0, 0)), series).head(3)
    assert table["acf"].tolist() == pytest.approx([0.7, 0.49, 0.343], abs=0.05)
    assert table["pacf"].tolist() == pytest.approx([0.7, 0, 0], abs=0.05)
    assert table["residual_acf"].tolist() == pytest.approx([0, 0, 0], abs=0.05)


@pytest.fixture(scope="module")
def logistic_map(make):
    """Chaos that a linear model cannot foresee, though each day fixes the next."""
    values = [0.3]
    for _ in range(799):
        values.append(3.99 * values[-1] * (1 - values[-1]))
    return make.series(2 + 5 * np.array(values))


@pytest.mark.parametrize("name", ["ann", "grnn", "anfis", "arima-ann", "arima-grnn", "arima-anfis"])
def test_learners_foresee_the_logistic_map_and_arima_cannot(logistic_map, name):
    linear = later_errors("arima", logistic_map, fit_days=600, days=2)
    learned = later_errors(name, logistic_map, fit_days=600, days=2)
    assert (linear > 1.5).all()
    assert (learned / linear < [0.2, 0.35]).all()


def test_a_hybrid_carries_a_foreseen_residual_into_later_days(make):
    class Constant:
        def predict(self, inputs):
            return np.ones(len(inputs))

    series, origin = make.series(6 + make.arma(200, ar=0.5)), np.array([199])
    arima = Arima.fit(series, (1, 0, 0))
    (ar,) = arima.terms
    added = Hybrid(arima, Constant()).predict(series, origin, 3) - arima.predict(series, origin, 3)
    assert added[0] == pytest.approx([1, 1 + ar, 1 + ar + ar**2])


def test_the_grnn_spread_is_the_papers(make):
    x = np.random.default_rng(0).uniform(1, 9, (50, 1))
    weights = np.exp(-(((x[:, 0] - 4) / np.ptp(x) / 0.1) ** 2))
    predicted = paper_grnn(x[:, 0], spread=0.1).fit(x, x[:, 0] ** 2).predict([[4]])
    assert predicted == pytest.approx(np.average(x[:, 0] ** 2, weights=weights))


def test_learners_never_close_up_gaps_to_make_examples(make):
    values = 5 + make.noise(200)
    values[::4] = np.nan
    with pytest.raises(ModelError, match="without a gap"):
        Fitter(make.series(values), ForecastSettings()).fit("ann")


def test_auto_reaches_the_best_possible_error_on_a_seasonal_process(make):
    series = make.series(make.season(3600) + 0.4 * make.arma(3600, ar=0.6))
    best = 0.4 * np.sqrt(np.cumsum(0.36 ** np.arange(5)))
    assert later_errors("auto", series, fit_days=2400, days=5) == pytest.approx(best, rel=0.04)


def test_auto_uses_weather_that_foretells_et0(make):
    station = make.station(2000)
    informed = later_errors("auto", station, fit_days=1500)
    assert informed < 0.65 * later_errors("auto", make.series(station.et0), fit_days=1500)


def test_auto_falls_back_on_et0_alone_when_the_weather_stops(make):
    station = make.station(900)
    station.weather["u2"][800:] = np.nan
    predicted, _ = later_forecasts("auto", station, fit_days=800)
    assert predicted == pytest.approx(
        later_forecasts("auto", make.series(station.et0), fit_days=800)[0]
    )
