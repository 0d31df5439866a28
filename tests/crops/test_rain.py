import numpy as np
import pytest

from etmap.crops.rain import effective_rain
from etmap.errors import SettingsError


@pytest.mark.parametrize(
    ("method", "rain", "expected"),
    [
        ("usda", [0, 100, 250, 400], [0, 84, 150, 165]),
        ("dependable", [10, 50, 70, 200], [0, 20, 32, 136]),
        ("80%", [0, 100], [0, 80]),
        ("0.8", [100], [80]),
        (" 70 ", [100], [70]),
        ("0%", [100], [0]),
    ],
)
def test_formulas(method, rain, expected):
    assert effective_rain(np.array(rain), method) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["usda", "dependable", "80%"])
def test_effective_rain_rises_with_rain_and_never_passes_it(method):
    rain = np.linspace(0, 2000, 4001, dtype=np.float32)
    effective = effective_rain(rain, method)
    assert effective.dtype == np.float32
    assert (np.diff(effective) >= 0).all()
    assert ((effective >= 0) & (effective <= rain)).all()
    assert np.isnan(effective_rain(np.nan, method))


@pytest.mark.parametrize("method", ["usdaa", "120%", "-5", ""])
def test_an_unknown_method_is_refused(method):
    with pytest.raises(SettingsError, match="Choose usda, dependable"):
        effective_rain(10.0, method)
