import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from pykrige.ok3d import OrdinaryKriging3D
from pyproj import Geod

from etmap.spatial.elevation import sea_share
from etmap.spatial.interpolate.choice import choose
from etmap.spatial.interpolate.covariance import Covariance
from etmap.spatial.interpolate.idw import Idw, IdwSurface
from etmap.spatial.interpolate.idw_elevation import IdwElevation
from etmap.spatial.interpolate.kriging import Kriging, KrigingSurface
from etmap.spatial.interpolate.uncertainty import Uncertainty, student_factor
from etmap.spatial.places import EARTH_RADIUS_KM, Observations, Places

SPHERE = Geod(a=6371008.8, f=0)
METHODS = [Idw(), IdwElevation(Idw(neighbors=5)), Kriging(Covariance())]


def observe(lon, lat, values, elevation=0.0):
    places = Places.at(lon=np.array(lon), lat=np.array(lat), elevation=np.array(elevation))
    return Observations(places, np.array(values, float).reshape(len(places), -1))


def scatter(count, seed=0, size=3.0):
    rng = np.random.default_rng(seed)
    return 70 + size * rng.random(count), 30 + size * rng.random(count), 2500 * rng.random(count)


def brute_force(lon, lat, values, x, y, power, neighbors):
    known = np.isfinite(values)
    metres = SPHERE.inv(*np.broadcast_arrays(x[:, None], y[:, None], lon[known], lat[known]))[2]
    nearest = np.argsort(metres, axis=1)[:, :neighbors]
    weights = np.take_along_axis(metres, nearest, axis=1) ** -power
    return (weights * values[known][nearest]).sum(axis=1) / weights.sum(axis=1)


@pytest.mark.parametrize("count", [5, 40, 300])
@pytest.mark.parametrize("power", [2, 7])
def test_a_series_with_gaps_gets_each_months_own_nearest_stations(count, power):
    lon, lat, _ = scatter(count)
    random = np.random.default_rng(count)
    values = random.uniform(2, 6, (count, 24))
    values[1:][random.random((count - 1, 24)) > np.linspace(0.02, 1, 24)] = np.nan
    x, y = (np.append(a, b[:5]) for a, b in zip(scatter(400, seed=5), (lon, lat), strict=False))
    known, places = observe(lon, lat, values), Places.at(lon=x + 1e-7, lat=y)
    years = (known.layers(slice(first, first + 12)) for first in (0, 12))
    mapped = np.vstack([IdwSurface(Idw(power), year, True).predict(places) for year in years])
    exact = [brute_force(lon, lat, month, x + 1e-7, y, power, 12) for month in values.T]
    assert mapped == pytest.approx(np.array(exact), abs=1e-3)


def test_distance_is_great_circle_not_planar_degrees():
    surface = Idw().surface(observe([2, 0], [60, 61], [2, 6]))
    assert surface.predict(Places.at(lon=0, lat=60)) == pytest.approx(4.0, abs=0.002)


@given(
    seed=st.integers(0, 10**6),
    stations=st.integers(2, 300),
    size=st.sampled_from([0.01, 1.0, 40.0]),
    power=st.sampled_from([1.0, 2.0, 3.5, 10.0]),
    neighbors=st.sampled_from([1, 4, 12]),
)
def test_idw_equals_brute_force_with_gaps(seed, stations, size, power, neighbors):
    lon, lat, _ = scatter(stations, seed, size)
    values = np.random.default_rng(seed).uniform(1, 9, (stations, 3))
    values[::2, 1] = np.nan
    x, y, _ = scatter(300, seed + 1, size)
    mapped = (
        Idw(power, neighbors).surface(observe(lon, lat, values)).predict(Places.at(lon=x, lat=y))
    )
    for layer in range(3):
        expected = brute_force(lon, lat, values[:, layer], x, y, power, neighbors)
        assert mapped[layer] == pytest.approx(expected, abs=0.002)


def test_idw_equals_brute_force_where_tiles_are_split():
    lon, lat, _ = scatter(150, size=8)
    values = np.random.default_rng(1).uniform(1, 9, 150)
    x, y, _ = scatter(5000, 2, size=8)
    mapped = Idw().surface(observe(lon, lat, values)).predict(Places.at(lon=x, lat=y))[0]
    assert mapped == pytest.approx(brute_force(lon, lat, values, x, y, 2.0, 12), abs=0.002)


def test_idw_passes_through_its_stations():
    lon, lat, _ = scatter(40)
    known = observe(lon, lat, np.arange(40))
    assert Idw().surface(known).predict(known.places)[0] == pytest.approx(np.arange(40), abs=1e-4)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
@pytest.mark.parametrize("count", [4, 25])
def test_leave_one_out_equals_refitting(method, count):
    lon, lat, height = scatter(count)
    height[:2], height[2:4] = 0, 2500  # so that leaving one out does not move the limits
    values = np.column_stack([6 - height / 1500 + np.sin(lon), 4 + np.cos(lat)])
    values[3, 1] = np.nan
    known = observe(lon, lat, values, height)
    refitted = [
        method.surface(known[np.arange(count) != i]).predict(known.places[[i]])[:, 0]
        for i in range(count)
    ]
    expected = np.where(np.isnan(values), np.nan, refitted)
    # Kriging's slopes pivot on the stations' mean elevation, which moves a little.
    tolerance = 0.1 if method.name == "kriging" else 1e-4
    assert method.surface(known).leave_one_out() == pytest.approx(
        expected, abs=tolerance, nan_ok=True
    )


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_an_empty_layer_is_nan_and_a_lone_station_is_flat(method):
    surface = method.surface(observe([70], [30], [[4, np.nan]], 100))
    values = surface.predict(Places.at(lon=71, lat=31, elevation=3000))[:, 0]
    assert values == pytest.approx([4, np.nan], abs=1e-5, nan_ok=True)
    assert np.isnan(surface.leave_one_out()).all()


@pytest.mark.parametrize(
    ("name", "lapse", "tolerance"),
    [("idw", 0, 0.06), ("idw-elevation", 1, 0.06), ("kriging", 1, 0.02), ("auto", 1, 0.02)],
)
def test_a_known_surface_is_recovered(name, lapse, tolerance):
    def truth(lon, lat, height):
        return 6 + 0.5 * np.sin(lon) + 0.2 * (lat - 31) - lapse * height / 1000

    stations, targets = scatter(150), scatter(400, seed=5)
    known = observe(*stations[:2], truth(*stations), stations[2])
    surface = choose(name, Idw(), known)[0].surface(known)
    mapped = surface.predict(Places.at(lon=targets[0], lat=targets[1], elevation=targets[2]))[0]
    assert np.sqrt(np.mean((mapped - truth(*targets)) ** 2)) < tolerance


def test_kriging_agrees_with_pykrige():
    # On the equator, over a short way, the sphere is PyKrige's plane.
    rng = np.random.default_rng(3)
    lon, lat, height = rng.random((3, 60)) * [[0.5], [0.5], [2000]]
    values = 5 + np.sin(8 * lon) - height / 2000 + rng.normal(0, 0.1, 60)
    values_with_gaps = np.column_stack([values, np.where(np.arange(60) % 4, values, np.nan)])
    x, y, z = rng.uniform(0.1, 0.9, (3, 30)) * [[0.5], [0.5], [2000]]
    model = Covariance(range_km=30, range_m=1500, nugget=0.2, regional=0, lapse=0, coast=0)
    surface = Kriging(model).surface(observe(lon, lat, values_with_gaps, height))
    ours = surface.predict(Places.at(lon=x, lat=y, elevation=z))

    def scaled(lon, lat, height):
        return *(np.radians([lon, lat]) * EARTH_RADIUS_KM / 30), height / 1500

    for layer, column in enumerate(values_with_gaps.T):
        have = np.isfinite(column)
        theirs = OrdinaryKriging3D(
            *scaled(lon[have], lat[have], height[have]),
            column[have],
            variogram_model="exponential",
            variogram_parameters={"psill": 1, "range": 3, "nugget": 0.2},  # its range is 3 lengths
        ).execute("points", *scaled(x, y, z))[0]
        assert ours[layer] == pytest.approx(np.asarray(theirs), abs=2e-4)


@pytest.mark.parametrize("name", ["idw-elevation", "kriging"])
def test_values_stay_physical_far_above_the_highest_station(name):
    lon, lat, height = scatter(40)
    height = height / 2.5
    known = observe(lon, lat, 3 - 2 * height / 1000, height)
    ridge = Places.at(lon=np.full(3, 71.0), lat=31, elevation=np.array([900, 1200, 8000]))
    values = choose(name, Idw(), known)[0].surface(known).predict(ridge)[0]
    assert values[0] > values[1] >= values[2] > 0.39


def test_kriging_carries_a_coastal_effect_along_the_coast():
    lon, lat = np.random.default_rng(0).uniform([[12], [-27]], [[19], [-20]], (2, 400))
    share = sea_share(Places.at(lon=lon, lat=lat).xyz)  # Namibia
    lon, lat, share = (part[share < 0.6] for part in (lon, lat, share))
    inland, shore = np.flatnonzero(share < 0.05), np.flatnonzero(share > 0.25)
    stations = np.concatenate([inland[:40], shore[::2]])
    known = observe(lon[stations], lat[stations], 6 - 4 * share[stations])
    unseen = Places.at(lon=lon[shore[1::2]], lat=lat[shore[1::2]], elevation=0)
    mapped = choose("kriging", Idw(), known)[0].surface(known).predict(unseen)[0]
    assert np.abs(mapped - (6 - 4 * share[shore[1::2]])).mean() < 0.05
    assert sea_share(Places.at(lon=np.array([18, 0]), lat=-23).xyz) == pytest.approx([0, 1])


def test_flat_country_gets_no_trend_from_noise():
    lon, lat, height = scatter(20)
    known = observe(lon, lat, np.random.default_rng(0).normal(5, 0.3, 20), height / 250)
    assert abs(IdwElevation(Idw()).surface(known).slopes[0]) < 0.3


def test_auto_falls_back_to_idw_with_few_stations():
    lon, lat, height = scatter(6)
    chosen, findings = choose("auto", Idw(), observe(lon, lat, 6 - height / 1000, height))
    assert chosen == Idw()
    assert "so IDW" in findings[0].message


def test_kriging_in_patches_agrees_with_one_system_and_has_no_seam():
    lon, lat, height = scatter(1100, size=6)
    noise = np.random.default_rng(1).normal(0, 0.1, 1100)
    known = observe(lon, lat, 6 - height / 1000 + np.sin(2 * lon) * np.cos(lat) + noise, height)
    patches, whole = Kriging(Covariance()).surface(known), KrigingSurface(Covariance(), known)
    across = Places.at(lon=np.linspace(70, 76, 6000), lat=np.linspace(30, 36, 6000), elevation=900)
    gap = (patches.predict(across) - whole.predict(across))[0]
    assert 0 < np.abs(gap).max() < 0.05
    assert np.abs(np.diff(gap)).max() < 0.01
    assert np.std(patches.leave_one_out() - whole.leave_one_out()) < 0.02


def test_uncertainty_covers_held_out_places_and_includes_station_error():
    lon, lat, height = scatter(1500)
    rng = np.random.default_rng(8)
    truth = 1500 + 150 * np.sin(2 * lon) * np.cos(2 * lat) - height / 8 + rng.normal(0, 30, 1500)
    everywhere = observe(lon, lat, truth, height)
    known, unseen = everywhere[:150], everywhere[150:]
    surface = Idw().surface(known)
    misses = surface.leave_one_out() - known.values
    exact, rough = (
        Uncertainty(known, misses=misses, value_error=np.full_like(misses, own)).predict(
            unseen.places
        )
        for own in (0, 200)
    )
    covered = np.abs(surface.predict(unseen.places) - unseen.values.T) <= exact
    assert 0.85 < covered.mean() < 0.95
    assert rough == pytest.approx(np.hypot(exact, 200), rel=1e-4)


@pytest.mark.parametrize("freedom", [3, 4, 10, 500])
def test_the_interval_of_a_small_network_is_students(freedom):
    assert student_factor(freedom) == pytest.approx(scipy.stats.t.ppf(0.95, freedom), rel=0.005)
