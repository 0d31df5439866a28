from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from etmap.climate.world import BUNDLED_PATH, sheltered, world_climate
from etmap.climate.world.splines import FIELDS, STEPS, Splines, read_splines, write_splines
from etmap.estimate.world import world_weather
from etmap.physics.calendar import DAYS_IN_MONTH

ANYWHERE = {
    "lon": st.floats(-360, 360),
    "lat": st.floats(-90, 90),
    "elevation": st.floats(-400, 8800),
}


def world_et0(**place):
    return world_weather(**place).penman_monteith()


def annual(lon, lat, elevation, **options):
    return (DAYS_IN_MONTH @ world_et0(lon=lon, lat=lat, elevation=elevation, **options)).item()


def test_the_file_is_small():
    assert BUNDLED_PATH.stat().st_size < 6e6


@pytest.mark.parametrize(
    ("place", "low", "high"),
    [
        pytest.param((38.75, 9.03, 2350), 1250, 1450, id="Addis Ababa"),
        pytest.param((44.0, 6.0, 300), 1850, 2300, id="Ogaden"),
        pytest.param((76.0, 35.8, 5200), 600, 850, id="Karakoram"),
        pytest.param((-77.0, -12.0, 100), 950, 1250, id="Lima"),
        pytest.param((-149.5, -17.6, 5), 1300, 1750, id="Tahiti"),
        pytest.param((-38.0, 72.5, 3200), 0, 200, id="Greenland"),
    ],
)
def test_well_known_places(place, low, high):
    assert low < annual(*place) < high


@settings(derandomize=True, deadline=None, max_examples=40)
@given(**ANYWHERE)
def test_the_weather_is_possible_and_continuous_everywhere(lon, lat, elevation):
    here = world_climate(lon=lon, lat=lat, elevation=elevation)
    assert (here.tmax > here.tmin).all()
    assert all((values >= 0).all() for values in (here.ea, here.u2, here.rs, here.rain))
    assert (here.rs <= here.ra).all()
    beside = annual(lon - 1e-4, lat * (1 - 1e-6), elevation + 0.1)
    assert annual(lon, lat, elevation) == pytest.approx(beside, abs=1)


def test_a_place_gets_one_value_in_any_company_and_by_any_longitude():
    together = world_et0(lon=[10, -170, np.nan], lat=[50, 66, 0], elevation=100)
    assert together[:, 1] == pytest.approx(world_et0(lon=190, lat=66, elevation=100)[:, 0])
    assert np.isnan(together[:, 2]).all()


def test_an_unknown_elevation_is_the_ground():
    lhasa = world_climate(lon=91.1, lat=29.7, elevation=np.nan)
    assert 0 < lhasa.fields["tmean"].mean() < 9


def test_farmland_shelters_only_strong_wind():
    assert sheltered(np.tile([1.0, 1.5, 3.5], (12, 1)))[0] == pytest.approx([1.0, 1.5, 2.2])
    yuma = (-114.6, 32.7, 60)
    assert annual(*yuma) < 0.93 * annual(*yuma, site="open")
    assert annual(*yuma, assume_wind=2) == annual(*yuma, assume_wind=2, site="open")


@pytest.fixture(scope="module")
def fitting():
    """The code that fits the climate, which is beside `rebuild.py` and is not installed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        return import_module("world_fit.fitting")


@pytest.fixture(scope="module")
def stations(fitting):
    rng = np.random.default_rng(0)
    lon, lat, elevation = rng.uniform([[0], [44], [0]], [[4], [48], [1500]], (3, 60))
    return replace(fitting.Points.at(lon=lon, lat=lat, elevation=elevation), record=np.ones(60))


def test_leaving_a_group_out_equals_fitting_without_it(fitting, stations):
    Process, Term = fitting.Process, fitting.Term
    terms = [Term("level", 100, 2), Term("height", np.inf, 1), Term("record", 3, 1)]
    values = np.random.default_rng(1).normal(size=(60, 2))
    values[::7, 1] = np.nan
    groups = np.arange(60) % 4
    without = Process(terms, stations[groups != 2], values[groups != 2]).predictor()
    (left_out,) = Process(terms, stations, values).left_out([groups])
    assert left_out[groups == 2] == pytest.approx(without(stations[groups == 2].today()))


def test_stations_draw_the_splines_to_their_lapse_rate(fitting, stations):
    values = np.ones((60, len(FIELDS) - 1, 12))
    values[:, 0] = 15 - 6 * stations.height[:, None]
    farm = np.arange(60) < 5
    fitted = fitting.fit_stations(Splines.zeros(), stations, values, farm=farm, near=stations)
    found = fitted.at(lon=stations.lon, lat=stations.lat, elevation=stations.height * 1000)
    assert np.abs(found[:, 0] - values[:, 0]).mean() < 0.7


def test_the_climate_is_the_same_to_the_last_bit_on_any_number_of_threads():
    lon, lat = np.random.default_rng(0).uniform((60, 20), (80, 40), (500, 2)).T
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(read_splines(BUNDLED_PATH).at(lon=lon, lat=lat, elevation=np.zeros(500)))
    np.testing.assert_array_equal(*found)


def test_the_file_keeps_coefficients_to_their_step(tmp_path):
    splines = Splines.zeros()
    splines.detail.nodes[280, 380, :12] = np.linspace(-30, 30, 12)
    write_splines(splines, tmp_path / "world.zip")
    place = {"lon": np.array([10.0]), "lat": np.array([50.0]), "elevation": np.zeros(1)}
    found = read_splines(tmp_path / "world.zip").at(**place)[0, 0]
    assert found == pytest.approx(np.linspace(-30, 30, 12), abs=STEPS["tmean"])
