from io import StringIO

import numpy as np
import pandas as pd
import pytest
import shapely

import etmap
from etmap.errors import InputError


def test_values_at_places_from_the_command_line(cli, tmp_path, given_et0):
    given_et0((2, 60, 2), (0, 61, 6)).to_csv(tmp_path / "stations.csv", index=False)
    (tmp_path / "farms.csv").write_text(
        "Name;Latitude;Longitude\nHead works;60,0;0,0\n007;60,0;2,0\n"
    )
    run = cli("interpolate", tmp_path / "stations.csv", "--at", tmp_path / "farms.csv")
    table = pd.read_csv(StringIO(run.out), dtype={"station": str})
    assert (
        " ".join(table.columns[:9]) == "station lat lon elevation month et0 method et0_low et0_high"
    )
    july = table.query("month == 7").set_index("station")
    assert july["et0"].to_dict() == pytest.approx({"Head works": 4, "007": 2}, abs=0.002)
    assert july.loc["Head works", "nearest_km"] == pytest.approx(111.2, abs=0.1)
    assert (table["et0_low"] < table["et0"]).all()
    assert (table["et0_low"] >= 0).all()


@pytest.mark.parametrize("interpolator", ["idw", "idw-elevation", "kriging"])
def test_places_agree_with_the_map(colorado_csv, colorado_boundary, boundary, interpolator):
    options = {"method": "hargreaves", "interpolator": interpolator}
    result = etmap.make_maps(colorado_csv, colorado_boundary, resolution=0.05, **options)
    cells = [(10, 20), (40, 55), (70, 120)]
    points = [shapely.Point(result.grid.x[column], result.grid.y[row]) for row, column in cells]
    table = etmap.interpolate_at(colorado_csv, boundary(*points).to_crs(32613), **options)
    expected = [result.monthly[:, row, column] for row, column in cells]
    assert table["et0"].to_numpy() == pytest.approx(np.ravel(expected), abs=0.001)


def test_places_far_from_stations(given_et0, caplog):
    stations = given_et0((70, 30, 4), (70.5, 30, 5))
    places = pd.DataFrame({"station": ["near", "far"], "lat": [30, 34], "lon": [70.2, 70]})
    etmap.interpolate_at(stations, places)
    assert "far (445 km)" in caplog.text
    blanked = etmap.interpolate_at(stations, places, max_distance=100).groupby("station")["et0"]
    assert blanked.count().to_dict() == {"near": 12, "far": 0}
    with pytest.raises(InputError, match="swapped"):
        etmap.interpolate_at(stations, places.rename(columns={"lat": "lon", "lon": "lat"}))
