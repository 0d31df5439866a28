"""Forecasts, greenhouse commands and comparisons use each option, zone and station, or name it."""

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.messages import option


def said(result, code):
    findings = result.attrs["findings"] if isinstance(result, pd.DataFrame) else result.findings
    return " ".join(finding.message for finding in findings if finding.code == code)


@pytest.fixture
def days():
    dates = pd.date_range(end="2024-06-30", periods=120)
    et0 = np.random.default_rng(0).uniform(3, 5, len(dates)).round(2)
    return pd.DataFrame({"station": "farm", "date": dates, "et0": et0})


@pytest.fixture
def log():
    random = np.random.default_rng(0)
    radiation, vpd = random.uniform(3, 16, 44), random.uniform(0.1, 1, 44)
    return pd.DataFrame(
        {
            "zone": np.repeat(["north", "south"], 22),
            "date": np.tile(pd.date_range("2025-04-01", periods=22), 2),
            "uptake": 0.4 + 0.15 * radiation + 0.8 * vpd,
            "radiation": radiation,
            "vpd": vpd,
        }
    )


@pytest.mark.parametrize(
    ("name", "value", "model"),
    [
        ("order", "2,0,1", "arima"),
        ("hidden", 2, "ann"),
        ("spread", 0.5, "arima-grnn"),
        ("membership", "bell", "anfis"),
        ("sets", 2, "anfis"),
    ],
)
def test_an_option_of_another_forecast_model(days, name, value, model):
    given = {name: value, "days": 1}
    assert name in said(etmap.forecast_et0(days, **given), "unused-option")
    assert not said(etmap.forecast_et0(days, model=model, **given), "unused-option")


def test_a_backtest_always_uses_the_order_as_arima_is_its_reference(days):
    test = etmap.backtest_forecasts(days, models="persistence", order="1,0,0", hidden=2, days=1)
    assert "hidden" in said(test, "unused-option")
    assert "order" not in said(test, "unused-option")


@pytest.mark.parametrize(("name", "value"), [("site", "open"), ("assume_wind", 3)])
def test_a_wind_option_where_no_wind_is_estimated(days, name, value):
    assert option(name) in said(etmap.forecast_et0(days, **{name: value}), "unused-option")
    weather = days.drop(columns="et0").assign(tmax=20 + days["et0"], tmin=5 + days["et0"])
    weather = weather.assign(lat=38.5, lon=-121.8, elevation=18)
    assert not said(etmap.forecast_et0(weather, **{name: value}), "unused-option")


def test_two_model_files_for_one_forecast(cli):
    run = cli("forecast", "days.csv", "--model", "a.etmodel", "--et0-model", "b.etmodel")
    assert run.code != 0
    assert "give one file" in run.err


def test_monthly_rows_beside_a_stations_days(days):
    months = pd.DataFrame({"station": "farm", "year": 2020, "month": range(1, 13)})
    months["et0"] = np.linspace(3, 5, 12)
    assert "farm" in said(etmap.forecast_et0([days, months]), "months-not-used")
    assert not said(etmap.forecast_et0(days), "months-not-used")


def test_a_backtest_names_unread_columns_where_it_lacks_an_input(days):
    weather = days.drop(columns="et0").assign(tmax=20 + days["et0"], tmin=5 + days["et0"])
    weather["sensor7"] = -5000 * days["et0"]  # which fits no input, and so is not proposed
    test = etmap.backtest_forecasts(
        weather, models="persistence", days=1, lat=38.5, lon=-121.8, elevation=18
    )
    assert "sensor7" in said(test, "unread-columns")


def test_an_area_without_tvpd(log):
    assert "area" in said(etmap.calibrate_greenhouse(log, area=2), "unused-option")
    assert not said(etmap.calibrate_greenhouse(log, area=2, model="tvpd"), "unused-option")


def test_humidity_beside_a_vpd(log):
    day = {"radiation": 10, "temperature": 23, "rh": 75}
    unused = said(etmap.advise_irrigation(log, vpd=0.5, **day), "unused-option")
    assert "temperature" in unused
    assert "rh" in unused
    assert not said(etmap.advise_irrigation(log, **day), "unused-option")


def test_a_zone_with_no_day_to_advise(log):
    log.loc[21, "uptake"] = np.nan
    advice = etmap.advise_irrigation(log)
    assert advice["zone"].tolist() == ["north"]
    assert "south" in said(advice, "zone-left-out")
    assert not said(etmap.advise_irrigation(log, zone="north"), "zone-left-out")


def test_a_zone_that_the_conditions_lack(log):
    calibration, conditions = etmap.calibrate_greenhouse(log), log.drop(columns="uptake").tail(2)
    assert "north" in said(etmap.advise_irrigation(calibration, conditions), "zone-left-out")
    assert not said(etmap.advise_irrigation(calibration, conditions, zone="south"), "zone-left-out")


def test_a_zone_that_ends_before_since(log):
    calibration = etmap.calibrate_greenhouse(log.head(30), since="2025-04-10")
    assert list(calibration.zones) == ["north"]
    assert "south" in said(calibration, "zone-left-out")


def test_a_zone_too_short_to_classify(log):
    comparison = etmap.compare_greenhouse(log.head(36), models="auto", schemes="rolling")
    assert not comparison.confusion.empty
    assert "south" in said(comparison, "not-classified")


def test_a_crop_coefficient_that_no_compared_model_takes(log):
    given = {"zone": "north", "schemes": "first-5", "topping": "2025-04-10", "end": "2025-05-01"}
    assert said(etmap.compare_greenhouse(log, models="knn", **given), "unused-option")
    assert not said(etmap.compare_greenhouse(log, models="tvpd", **given), "unused-option")
