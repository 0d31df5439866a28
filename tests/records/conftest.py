import numpy as np
import pandas as pd
import pytest

from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations


def made_up_station(station, name, lat, lon, elevation, warmth):
    season = -np.cos(np.arange(12) / 6 * np.pi)
    return pd.DataFrame(
        {
            "station": station,
            "name": name,
            "lat": lat,
            "lon": lon,
            "elevation": elevation,
            "month": range(1, 13),
            "tmax": (warmth + 9 * season).round(1),
            "tmin": (warmth - 15 + 8 * season).round(1),
            "rh": (55 - 10 * season).round(),
            "u2": 1.85,
            "sunshine": (8 + season).round(1),
        }
    )


@pytest.fixture
def normals():
    """A full year at two made-up stations."""
    almeria = made_up_station("0412", "Almería", 36.85, -2.4, 25, warmth=24)
    avila = made_up_station("0977", "Ávila", 40.65, -4.7, 1130, warmth=16)
    return pd.concat([almeria, avila], ignore_index=True)


@pytest.fixture
def days():
    """Sixty days at one made-up station."""
    wobble = np.sin(np.arange(60))
    site = {"station": "A1", "lat": 36.85, "lon": -2.4, "elevation": 25}
    weather = {"tmax": (17 + 2 * wobble).round(1), "tmin": (4 - 3 * wobble).round(1)}
    return pd.DataFrame({**site, "date": pd.date_range("2020-01-01", periods=60), **weather})


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a frame to a file."""

    def write(content, name="stations.csv", encoding="utf-8"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, lineterminator="\n")
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def load():
    def run(sources, *, need_position=True, gauges=False, **options):
        return load_stations(
            sources,
            ReadOptions.checked(options),
            need_position=need_position,
            gauges=gauges,
        )

    return run


@pytest.fixture
def read(save, load):
    """Save as a file, and read that."""
    return lambda content, **options: load(save(content), **options)


@pytest.fixture(scope="session")
def assert_same():
    def check(got, wanted, *, findings=()):
        pd.testing.assert_frame_equal(got.sites, wanted.sites, atol=1e-4)
        pd.testing.assert_frame_equal(got.records, wanted.records, atol=1e-4)
        assert [finding.code for finding in got.findings] == list(findings)

    return check


@pytest.fixture(scope="session")
def said():
    """The messages of the findings that have a code, joined."""
    return lambda stations, code: " ".join(f.message for f in stations.findings if f.code == code)
