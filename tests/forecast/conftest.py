import numpy as np
import pytest
from scipy.signal import lfilter

from etmap.forecast.series import DailySeries


class Make:
    """Series from processes whose best forecasts are known."""

    def series(self, et0, **weather):
        return DailySeries(np.datetime64("2001-01-01"), np.asarray(et0, dtype=float), weather)

    def noise(self, days, seed=0):
        return np.random.default_rng(seed).normal(size=days)

    def arma(self, days, *, ar, ma=0.0, seed=0):
        return lfilter([1, ma], [1, -ar], self.noise(days, seed))

    def season(self, days):
        """From 2 mm/day on 1 January to 8 in July."""
        return 5 - 3 * np.cos(2 * np.pi * np.arange(days) / 365.2425)

    def station(self, days, seed=0):
        """Seasonal ET0, more variable in summer, which follows yesterday's wind."""
        wind = self.arma(days + 1, ar=0.3, seed=seed + 100)
        anomaly = 0.8 * wind[:-1] + 0.5 * self.noise(days, seed)
        return self.series(self.season(days) * (1 + 0.12 * anomaly), u2=(2 + 0.3 * wind[1:]) ** 2)


@pytest.fixture(scope="session")
def make():
    return Make()
