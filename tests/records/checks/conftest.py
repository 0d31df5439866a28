import numpy as np
import pandas as pd
import pytest

from etmap.climate.world import world_climate
from etmap.physics.reference import penman_monteith

INPUTS = ("tmax", "tmin", "ea", "u2", "rs")


@pytest.fixture(scope="session")
def network():
    """Normals like those of the place, with a little noise, at stations around a point."""

    def make(count=12, *, lon=-4.0, lat=40.0, elevation=700.0, seed=0):
        rng = np.random.default_rng(seed)
        lon, lat = (degrees + rng.uniform(-1, 1, count) * (count > 1) for degrees in (lon, lat))
        climate = world_climate(lon=lon, lat=lat, elevation=elevation)
        noise = {name: rng.normal(size=(12, count)) for name in INPUTS}
        weather = {name: getattr(climate, name) * (1 + 0.02 * noise[name]) for name in INPUTS}
        weather["et0"] = penman_monteith(**weather, ra=climate.ra, elevation=elevation)
        return pd.DataFrame(
            {
                "station": np.repeat([f"S{number:02}" for number in range(count)], 12),
                "lat": lat.repeat(12),
                "lon": lon.repeat(12),
                "elevation": elevation,
                "month": np.tile(np.arange(1, 13), count),
                **{name: values.T.ravel().round(2) for name, values in weather.items()},
            }
        )

    return make


@pytest.fixture(scope="session")
def daily(network):
    """Two years of days at one station, changing from day to day as weather does."""

    def make(**place):
        dates, rng = pd.date_range("2019-01-01", "2020-12-31"), np.random.default_rng(1)
        days = pd.DataFrame({"date": dates, "month": dates.month})
        days = days.merge(network(1, **place), on="month").drop(columns="month")
        warmth = rng.normal(0, 2.5, len(days))
        for name in ("tmax", "tmin"):
            days[name] = (days[name] + warmth).round(1)
        days["ea"] *= np.exp(0.07 * warmth)
        for name in ("ea", "u2", "rs", "et0"):
            days[name] = (days[name] * rng.uniform(0.8, 1.2, len(days))).round(2)
        return days

    return make


@pytest.fixture(scope="session")
def lost(load):
    """Which of a sorted table's values of a variable are not used."""

    def find(table, name, **options):
        stations = load(table, **options)
        key = ["station", "date" if "date" in table else "month"]
        used = stations.records[key].assign(used=~np.isnan(stations.values(name)))
        merged = table[key].merge(used.astype({"station": str}), how="left")
        return ~merged["used"].eq(True).to_numpy()

    return find
