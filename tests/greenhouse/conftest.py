import numpy as np
import pytest

from etmap.greenhouse.days import Days


@pytest.fixture(scope="session")
def made_up():
    """Days of random weather, with uptake from `law(radiation, vpd)` and relative noise."""

    def make(count, law=lambda sun, air: 0.4 + 0.15 * sun + 0.8 * air, *, noise=0.0, seed=0):
        random = np.random.default_rng(seed)
        radiation, vpd = random.uniform(3, 16, count), random.uniform(0.1, 1.0, count)
        return Days(
            day=20_000.0 + np.arange(count),
            radiation=radiation,
            vpd=vpd,
            uptake=law(radiation, vpd) * (1 + noise * random.standard_normal(count)),
            temperature=random.uniform(18, 26, count),
            rh=random.uniform(60, 90, count),
        )

    return make
