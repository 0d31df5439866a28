"""The steps between weather and ET0, against values that are worked out by hand."""

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.estimate.model.intervals import STEP_HALF_WIDTHS
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.normals import soil_heat_of_year
from etmap.estimate.records import normals_of, weather_of
from etmap.records.read import read_stations
from etmap.settings.estimating import MethodSettings
from etmap.settings.reading import ReadOptions
from etmap.weather.dates import STEPS

SITE = {"station": "A", "lat": 38.75, "lon": -103.75, "elevation": 1350.0}
TMEAN = np.array([-1.0, 1, 5, 10, 15, 21, 24, 23, 18, 12, 4, 0])
YEAR = pd.DataFrame(SITE | {"month": range(1, 13), "tmax": TMEAN + 8, "tmin": TMEAN - 8})
DAY = pd.DataFrame(SITE | {"date": ["2001-07-15"], "tmax": 32.0, "tmin": 16.0})


@pytest.mark.parametrize(("records", "floor", "share"), [(DAY, 0.45, 0.26), (YEAR, 0.2, 0.25)])
def test_a_day_has_a_wider_interval_than_a_month(records, floor, share):
    table = etmap.estimate_et0(records, method="hargreaves")
    expected = floor + share * table["et0"]
    np.testing.assert_allclose(table["et0_high"] - table["et0"], expected, atol=2e-3)


def test_the_soil_takes_heat_in_spring_and_gives_it_back_in_autumn():
    """FAO-56 eq. 43, for January, April and October."""
    expected = [0.07 * (1 - 0), 0.07 * (15 - 5), 0.07 * (4 - 18)]
    of_records = weather_of(read_stations([YEAR], ReadOptions())).soil_heat
    np.testing.assert_allclose(of_records[[0, 3, 9]], expected, atol=1e-6)
    np.testing.assert_allclose(soil_heat_of_year(TMEAN, axis=0)[[0, 3, 9]], expected, atol=1e-6)


def test_a_months_record_counts_as_thirty_days_in_the_mean_year():
    days = pd.date_range("2002-07-01", periods=10)
    daily = pd.DataFrame(SITE | {"date": days, "tmax": 35.0 + np.tile([1, -1], 5)})
    daily["tmin"] = daily["tmax"] - 16
    stations = read_stations([YEAR.assign(year=2001), daily], ReadOptions())
    july = normals_of(stations, weather_of(stations)).weather.tmax[0, 6]
    assert july == pytest.approx((30 * 32 + 10 * 35) / 40)


def test_only_an_estimated_input_widens_a_days_interval():
    stations = read_stations([YEAR], ReadOptions())
    year = load_model(None).mean_year(normals_of(stations, weather_of(stations)), MethodSettings())
    july, daily = np.array([6]), STEPS.index("daily")

    def squared_width(*estimated):
        return year.half_widths(year.et0[0, july], july, step=daily, estimated=estimated) ** 2

    usual = year.errors.half_width[0, 6] ** 2
    of_wind = (year.errors.slopes[0, 6, 1] * STEP_HALF_WIDTHS[daily, 1]) ** 2
    assert squared_width(False, False, False) == pytest.approx(usual, rel=1e-4)
    assert squared_width(False, True, False) == pytest.approx(usual + of_wind, rel=1e-4)
