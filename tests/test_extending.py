"""A new formula and a new measured quantity need only the rows that docs/development.md names."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import etmap

# By file: the text to write before, and what to write.
ADDITIONS = {
    "physics/reference.py": ("def pmt(", "def sunny(*, rs):\n    return 0.25 * rs\n\n\n"),
    "methods.py": (
        "EXACT_METHODS =",
        'METHODS["sunny"] = Method("sunny", "Sunny", "", "sunny", ("rs",), intervals=_ROUGH)\n',
    ),
    "variables.py": (
        'Variable("et0_low"',
        'Variable("pan", "pan evaporation", "", DEPTH, (0, 40), grid_names="epan"),\n',
    ),
    "quantities.py": (
        "DEFICIT =",
        'MEASURED += (Quantity("pan", "Pan", "pan evaporation", "mm/day", summed=True),)\n',
    ),
}
UNITS = {"tmax": "degC", "tmin": "degC", "rs": "MJ/m2/day", "ea": "kPa", "pan": "mm"}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A folder with a copy of etmap that has the additions."""
    folder = tmp_path_factory.mktemp("extended")
    shutil.copytree(Path(etmap.__file__).parent, folder / "etmap")
    for name, (anchor, addition) in ADDITIONS.items():
        path = folder / "etmap" / name
        source = path.read_text("utf-8")
        assert source.count(anchor) == 1
        path.write_text(source.replace(anchor, addition + anchor), "utf-8")
    return folder


@pytest.mark.parametrize(("file", "step"), [("in.csv", "MS"), ("in.nc", "MS"), ("in.nc", "D")])
def test_both_reach_a_place(extended, file, step):
    times = pd.date_range("2001-06-01", "2001-08-31", freq=step, name="time")
    wobble = np.random.default_rng(0).uniform(-1, 1, (5, len(times)))
    table = pd.DataFrame(wobble.T * [3, 2, 3, 0.2, 2] + [31, 15, 24, 1.3, 8], times, list(UNITS))
    if step == "MS":
        table["pan"] *= times.days_in_month
    place = pd.DataFrame({"station": ["A"], "lat": 38.75, "lon": -103.75, "elevation": 1350.0})
    place.to_csv(extended / "place.csv", index=False)
    if file == "in.csv":
        records = table.rename(columns={"pan": "pan (mm)"}).assign(year=2001, month=times.month)
        place.merge(records, how="cross").to_csv(extended / file, index=False)
    else:
        grid = xr.Dataset(table).expand_dims(lat=[38.25, 38.75], lon=[-103.75, -103.25])
        for name, unit in UNITS.items():
            grid[name].attrs["units"] = unit
        grid = grid.assign(elevation=(("lat", "lon"), np.full((2, 2), 1350.0), {"units": "m"}))
        grid.transpose("time", ...).to_netcdf(extended / file)

    command = f"-m etmap interpolate {file} --at place.csv --method sunny --each-year -o out.csv"
    (extended / "out.csv").unlink(missing_ok=True)
    run = subprocess.run(
        [sys.executable, *command.split()],
        cwd=extended,
        env=os.environ | {"PYTHONPATH": str(extended)},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert run.returncode == 0, run.stderr
    assert "humidity" not in run.stderr  # which the formula does not use
    found, by_month = pd.read_csv(extended / "out.csv"), table.groupby(times.month)
    np.testing.assert_allclose(found["et0"], 0.25 * by_month["rs"].mean(), rtol=2e-3)
    np.testing.assert_allclose(found["pan"], by_month["pan"].sum(), rtol=2e-3)
