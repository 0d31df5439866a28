import numpy as np
import pytest

from etmap.spatial.neighbours import lie_within
from etmap.spatial.places import arc_km, unit_vectors


@pytest.mark.parametrize(("lon", "lat"), [(70, 30), (179.5, -17), (0, 88)])
def test_targets_within_a_distance_are_those_that_brute_force_finds(lon, lat):
    random = np.random.default_rng(1)
    stations = unit_vectors(
        lon=lon + random.uniform(-2, 2, 40), lat=lat + random.uniform(-1, 1, 40)
    )
    targets = unit_vectors(
        lon=lon + random.uniform(-12, 12, 2000), lat=np.minimum(lat + random.normal(0, 6, 2000), 90)
    )
    km = arc_km(np.linalg.norm(targets[:, None] - stations, axis=-1).min(axis=1))
    assert 0 < (km <= 300).sum() < len(km)
    np.testing.assert_array_equal(lie_within(targets, stations, 300), km <= 300)
    assert not lie_within(-targets, stations, 300).any()
