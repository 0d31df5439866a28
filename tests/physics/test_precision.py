import numpy as np
import pytest
import refet
from hypothesis import given
from hypothesis import strategies as st

from etmap.physics import air, precision, radiation, reference


def weather(shape, dtype=float):
    chance = np.random.default_rng(0)
    tmin = chance.uniform(-10, 25, shape)
    arrays = {
        "tmax": tmin + chance.uniform(2, 18, shape),
        "tmin": tmin,
        "ea": air.saturation_pressure(tmin) * chance.uniform(0.4, 1, shape),
        "u2": chance.uniform(0.3, 7, shape),
        "rs": chance.uniform(3, 12, shape),
    }
    return {name: values.astype(dtype) for name, values in arrays.items()}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_large_grid_keeps_its_precision_and_agrees_with_refet(dtype):
    grid = weather((40, 50, 60), dtype)
    lat, day = np.linspace(-35, 35, 50)[:, None], np.arange(1, 361, 9)[:, None, None]
    elevation = np.linspace(0, 3000, 60)
    ra = radiation.extraterrestrial_radiation(lat=lat, day=day)
    et0 = reference.penman_monteith(**grid, ra=ra, elevation=elevation)
    wind = grid.pop("u2")
    theirs = refet.Daily(**grid, uz=wind, zw=2, elev=elevation, lat=lat, doy=day).eto()
    assert et0.dtype == dtype
    assert np.abs(et0 - np.maximum(theirs, 0)).max() < 0.01


@given(st.lists(st.tuples(st.integers(1, 7), st.booleans()), max_size=4), st.integers(1, 40))
def test_blocks_of_any_size_give_what_numpy_gives(axes, size):
    shape, broadcast = [n for n, _ in axes], [n if whole else 1 for n, whole in axes][1:]
    chance = np.random.default_rng(size)
    first, second = chance.random(shape), chance.random(broadcast)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(precision, "_BLOCK_BYTES", 8 * size)
        result = precision.in_blocks(lambda a, b, c: a * b + c, first, second, 2)
    np.testing.assert_array_equal(result, first * second + 2)


def test_ten_grams_of_water_in_a_kilogram_of_air_at_sea_level():
    ea = air.vapour_pressure_from_specific_humidity(0.01, pressure=101.3)
    assert ea == pytest.approx(1.619, abs=0.001)
