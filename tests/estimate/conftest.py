import numpy as np
import pandas as pd
import pytest

from etmap.maps.stations.values import station_values
from etmap.physics import air, radiation
from etmap.physics.calendar import mid_month_day
from etmap.quantities import ET0
from etmap.settings.mapping import SourceSettings
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations


@pytest.fixture(scope="session")
def read():
    return lambda source, **options: load_stations(source, ReadOptions(**options))


@pytest.fixture(scope="session")
def mapped():
    """The stations' ET0 at the step of a map."""

    def table(stations, **options):
        settings = SourceSettings.checked({"stations": "-", "interpolator": "idw", **options})
        return station_values(stations, settings).table(ET0)

    return table


@pytest.fixture(scope="session")
def network():
    """Made-up normals with every input, at stations scattered over Anatolia."""

    def make(count=16, *, wind=2.0, seed=0):
        rng = np.random.default_rng(seed)

        def each(low, high):
            return np.repeat(rng.uniform(low, high, count), 12)

        month = np.tile(np.arange(1, 13), count)
        lat, lon, elevation = each(37.5, 40.5), each(30, 36), each(800, 1200)
        summer = -np.cos(2 * np.pi * (month - 1) / 12)
        tmean, spread = each(10, 13) + 11 * summer, each(10, 14) + 3 * summer
        tmin = tmean - spread / 2
        ra = radiation.extraterrestrial_radiation(lat=lat, day=mid_month_day(month))
        return pd.DataFrame(
            {
                "station": np.repeat([f"S{number:02}" for number in range(count)], 12),
                "lat": lat,
                "lon": lon,
                "elevation": elevation,
                "month": month,
                "tmax": tmin + spread,
                "tmin": tmin,
                "ea": air.saturation_pressure(tmin - 1 - summer) * each(0.95, 1.05),
                "u2": wind * each(0.9, 1.1),
                "rs": 0.16 * np.sqrt(spread) * ra * each(0.97, 1.03),
            }
        )

    return make


@pytest.fixture(scope="session")
def as_days():
    """Normals spread over every day of some years, with the same values all month."""

    def spread(normals, first="2019-01-01", last="2020-12-31"):
        dates = pd.date_range(first, last)
        days = pd.DataFrame({"date": dates, "month": dates.month})
        return normals.merge(days, on="month").drop(columns="month")

    return spread
