import numpy as np
import pandas as pd
import pytest

from etmap.crops.climate import minimum_humidity
from etmap.crops.need import climate_adjustment
from etmap.crops.season import curve_weights
from etmap.physics.air import saturation_pressure


@pytest.mark.parametrize(("u2", "rh_min", "expected"), [(1.3, 75, 1.07), (4.6, 44, 1.30)])
def test_example_27(u2, rh_min, expected):
    adjusted = 1.20 + climate_adjustment(u2=u2, rh_min=rh_min, height=2)
    assert adjusted == pytest.approx(expected, abs=0.005)


def test_example_28():
    kc = curve_weights((25, 25, 30, 20)) @ (0.15, 1.19, 0.35)
    assert kc[np.array([20, 40, 70, 95]) - 1] == pytest.approx([0.15, 0.77, 1.19, 0.56], abs=0.005)


def test_the_adjustment_keeps_to_the_books_ranges():
    beyond = climate_adjustment(u2=np.array([0.2, 9]), rh_min=np.array([95, 5]), height=25)
    at_limits = climate_adjustment(u2=np.array([1, 6]), rh_min=np.array([80, 20]), height=10)
    assert beyond == pytest.approx(at_limits)
    assert climate_adjustment(u2=5, rh_min=20, height=0) == 0


def test_minimum_humidity_is_equation_64():
    tmax, tmin = np.array([35.0, 5.0]), np.array([18.0, -12.0])
    expected = 100 * saturation_pressure(tmin) / saturation_pressure(tmax)
    assert minimum_humidity(tmax=tmax, tmin=tmin) == pytest.approx(expected)


def test_a_stage_may_be_empty():
    assert curve_weights((0, 0, 3, 0)) @ (0.4, 0.95, 0.9) == pytest.approx([0.95] * 3)


@pytest.mark.parametrize("seed", range(6))
def test_pyfao56_gives_the_same_curve(seed):
    pyfao56 = pytest.importorskip("pyfao56")
    random = np.random.default_rng(seed)
    days = [int(length) for length in random.integers(5, 40, 4)]
    kc = random.uniform((0.2, 0.8, 0.25), (0.8, 1.3, 1.0))
    u2, rh_min, height = random.uniform((1, 20, 0.3), (6, 80, 4))
    weather = pyfao56.Weather()
    weather.z, weather.lat, weather.wndht = 100, 30, 2
    row = [20, 30, 15, 1.5, 12, 90, rh_min, u2, 0, 5, "M"]
    index = [f"2021-{day:03d}" for day in range(1, sum(days) + 2)]
    weather.wdata = pd.DataFrame([row] * len(index), index=index, columns=weather.cnames)
    names = ("Kcmini", "Kcmmid", "Kcmend", "Lini", "Ldev", "Lmid", "Lend")
    crop = pyfao56.Parameters(**dict(zip(names, [*kc, *days], strict=True)), hmax=height)
    model = pyfao56.Model(index[0], index[-1], crop, weather, K_adj=True)
    model.run()

    kc[1:] += climate_adjustment(u2=u2, rh_min=rh_min, height=height) * (kc[1:] >= 0.45)
    # The oracle's first row is the day before planting, and it rounds its adjustment.
    oracle = model.odata["Kcm"].to_numpy(float)[1:]
    assert curve_weights(days) @ kc == pytest.approx(oracle, abs=1e-3)
