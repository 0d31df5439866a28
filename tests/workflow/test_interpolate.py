from io import StringIO

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine

import etmap
from etmap.errors import InputError


def test_values_at_places_from_the_command_line(cli, tmp_path, given_et0):
    given_et0((2, 60, 2), (0, 61, 6)).to_csv(tmp_path / "stations.csv", index=False)
    (tmp_path / "farms.csv").write_text(
        "Name;Latitude;Longitude\nHead works;60,0;0,0\n007;60,0;2,0\n"
    )
    at = ("--at", tmp_path / "farms.csv", "--interpolator", "idw")
    run = cli("interpolate", tmp_path / "stations.csv", *at)
    table = pd.read_csv(StringIO(run.out), dtype={"station": str})
    assert (
        " ".join(table.columns[:9]) == "station lat lon elevation month et0 method et0_low et0_high"
    )
    july = table.query("month == 7").set_index("station")
    assert july["et0"].to_dict() == pytest.approx({"Head works": 4, "007": 2}, abs=0.002)
    assert july.loc["Head works", "nearest_km"] == pytest.approx(111.2, abs=0.1)
    assert (table["et0_low"] < table["et0"]).all()
    assert (table["et0_low"] >= 0).all()


@pytest.mark.parametrize("interpolator", ["idw-climate", "idw", "idw-elevation", "kriging"])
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


def test_a_place_with_a_wrong_sign_gets_no_value(given_et0, caplog):
    places = pd.DataFrame({"station": ["right", "wrong"], "lat": [30, -30], "lon": 70.2})
    table = etmap.interpolate_at(given_et0((70, 30, 4), (70.5, 30, 5)), places)
    assert table.groupby("station")["et0_high"].count().to_dict() == {"right": 12, "wrong": 0}
    assert "no value: wrong" in caplog.text


def test_heights_of_places_that_cannot_be_right(given_et0, caplog, tmp_path):
    stations = given_et0((-103.2, 39, 4), (-102.8, 39, 5), elevation=[1500, 1300])
    places = pd.DataFrame({"station": ["unset", "zero", "feet"], "lat": 39, "lon": -103})
    stated = places.assign(elevation=[np.nan, 0, 4600])
    table = etmap.interpolate_at(stations, stated, interpolator="idw-elevation")
    means = table.groupby("station")[["elevation", "et0"]].mean()
    assert means.loc["zero"].tolist() == means.loc["unset"].tolist()
    assert "feet (4,600 m against" in caplog.text
    place = {"width": 4, "height": 4, "crs": 4326, "transform": Affine(1, 0, -105, 0, -1, 41)}
    with rasterio.open(tmp_path / "ft.tif", "w", count=1, dtype="int16", **place) as raster:
        raster.write(np.full((4, 4), 4600, "int16"), 1)
    with pytest.raises(InputError, match="look like feet"):
        etmap.interpolate_at(stations, places, interpolator="kriging", dem=tmp_path / "ft.tif")


def test_estimates_read_back_keep_their_error(colorado_csv):
    places = pd.DataFrame({"farm": ["Lamar"], "lat": 38.1, "lon": -102.6})
    direct = etmap.interpolate_at(colorado_csv, places)
    again = etmap.interpolate_at(etmap.estimate_et0(colorado_csv), places)
    assert again["et0_high"].to_numpy() == pytest.approx(direct["et0_high"], abs=0.01)
    assert set(again["name"]) == {"Lamar"}
