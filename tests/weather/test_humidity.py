import numpy as np
import pytest

from etmap.weather.humidity import ROUTES, vapour_pressure

# FAO-56 Example 5, and other kinds of humidity that each give a value of their own.
AIR = {"tmax": 25, "tmin": 18, "elevation": 0, "rh_max": 82, "rh_min": 54, "rh": 68}
AIR |= {"ea": 1.5, "tdew": 17, "specific_humidity": 0.01, "vpd": 1}


def test_each_value_takes_the_best_route_that_it_has():
    lost_in_turn = ["ea", "tdew", "rh_min", "specific_humidity", "rh_max", "rh", "vpd"]
    values = {name: np.full(len(ROUTES) + 1, float(value)) for name, value in AIR.items()}
    for turn, name in enumerate(lost_in_turn, 1):
        values[name][turn:] = np.nan
    expected = [1.5, 1.938, 1.702, 1.619, 1.692, 1.744, 1.616, np.nan]
    found = vapour_pressure(values.__getitem__, values)
    assert found == pytest.approx(expected, abs=0.001, nan_ok=True)


def test_humidity_over_saturation_is_saturation():
    values = {"tmin": np.array([18.0]), "rh_max": np.array([104.0])}
    assert vapour_pressure(values.__getitem__, values) == pytest.approx(2.064, abs=0.001)
