import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import etmap
from etmap.cli.main import main
from etmap.messages import as_flag, spelling

ROOT = Path(__file__).parents[1]

# Test processes already fill the cores; threads on top of that only spin against each other.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _options_as_flags():
    """Most tests call Python, and look for remedies as the command line words them."""
    with spelling(as_flag):
        yield


@pytest.fixture(scope="session")
def require():
    """Skip a test whose data or program is absent, except in CI, where that is a failure."""

    def check(present, reason):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
        return present

    return check


@pytest.fixture(scope="session")
def shared_data(require):
    """The folder of real records that may not be redistributed."""
    folder = Path(os.environ.get("ETMAP_TEST_DATA", ROOT.parent / "shared" / "data"))
    require(folder.is_dir(), f"needs the real records in {folder} (set ETMAP_TEST_DATA)")
    return folder


@pytest.fixture(scope="session")
def colorado_csv():
    return ROOT / "stations" / "colorado_1961_1990.csv"


@pytest.fixture(scope="session")
def colorado_boundary():
    return ROOT / "stations" / "colorado.geojson"


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the etmap program in this process: `cli("et0", path).out`."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def given_et0():
    """Build normals with given ET0 from (lon, lat, value) or (lon, lat, twelve values)."""

    def build(*stations, elevation=0.0):
        heights = np.broadcast_to(elevation, len(stations))
        return pd.DataFrame(
            {
                "station": f"S{number}",
                "lat": lat,
                "lon": lon,
                "elevation": heights[number],
                "month": month,
                "et0": et0,
            }
            for number, (lon, lat, values) in enumerate(stations)
            for month, et0 in enumerate(np.broadcast_to(values, 12).astype(float), start=1)
        )

    return build


@pytest.fixture
def boundary():
    """Build a GeoDataFrame from shapes, or from (west, south, east, north) boxes."""
    import geopandas as gpd
    import shapely

    def build(*shapes, crs=4326, **fields):
        shapes = [shapely.box(*each) if isinstance(each, tuple) else each for each in shapes]
        return gpd.GeoDataFrame(fields, geometry=shapes, crs=crs)

    return build


@pytest.fixture(scope="session")
def colorado_folder(tmp_path_factory, colorado_csv, colorado_boundary):
    """The example's full map folder, moved since it was written. Do not change it."""
    root = tmp_path_factory.mktemp("colorado")
    etmap.make_maps(colorado_csv, colorado_boundary, root / "written", netcdf=True)
    return (root / "written").rename(root / "moved é")
