"""Places that state no height: it is shown, its error is counted, and `water` may ask for it."""

import numpy as np
import pandas as pd
import pytest
import rasterio
from affine import Affine

import etmap
from etmap.cli.readable import et0_lines
from etmap.errors import InputError
from etmap.spatial.elevation import open_dem

SION = "46.22,7.33"
MAIZE = pd.DataFrame({"crop": ["maize"], "planting": ["15 May"], "share": [100]})


@pytest.fixture
def fine_dem(tmp_path):
    """The valley floor at Sion, in cells of 100 m."""
    path, cells = tmp_path / "floor.tif", Affine(0.001, 0, 7.3, 0, -0.001, 46.25)
    shape = {"width": 60, "height": 60, "count": 1, "dtype": "float32"}
    with rasterio.open(path, "w", crs=4326, transform=cells, **shape) as raster:
        raster.write(np.full((1, 60, 60), 482, np.float32))
    return path


@pytest.mark.parametrize("name", ["networks.csv.gz", "colorado_1948_1997.csv.gz"])
def test_plausible_heights_hold_at_stations_that_were_not_fitted(shared_data, name):
    sites = pd.read_csv(shared_data / "monthly" / name).drop_duplicates("station")
    lon, lat = sites[["lon", "lat"]].to_numpy().T
    low, high = open_dem(None).plausible_heights(lon=lon, lat=lat)
    assert 0.87 < sites["elevation"].between(low, high).mean() < 0.96


def test_a_fine_dem_narrows_the_heights_only_where_it_has_cells(fine_dem):
    at = {"lon": np.array([7.33, 7.88]), "lat": np.array([46.22, 46.29])}
    fine = np.ptp(open_dem(fine_dem).plausible_heights(**at), axis=0)
    coarse = np.ptp(open_dem(None).plausible_heights(**at), axis=0)
    assert fine[0] < 30 < 300 < coarse[0]
    assert fine[1] == pytest.approx(coarse[1])


def test_a_guessed_height_is_shown_and_widens_the_interval_towards_the_valley():
    guessed = etmap.interpolate_at("world", at=SION)
    stated = etmap.interpolate_at("world", at=f"{SION},{guessed['elevation'][0]:.3f}")
    assert set(guessed["elevation_source"]) == {"dem"}
    assert set(stated["elevation_source"]) == {"given"}
    assert "(1,263 m)" in "".join(et0_lines(guessed))
    assert "DEM" not in "".join(et0_lines(stated))
    july = (guessed.filter(like="et0") - stated.filter(like="et0")).iloc[6]
    assert july["et0"] == pytest.approx(0, abs=1e-4)
    assert july["et0_high"] > 0.03 > -july["et0_low"] >= 0


def test_water_asks_for_the_height_of_a_valley(fine_dem):
    with pytest.raises(InputError, match=r"1,263 m in the DEM.*46.22,7.33,ELEVATION"):
        etmap.estimate_irrigation("world", MAIZE, at=SION)
    stated = etmap.estimate_irrigation("world", MAIZE, at=f"{SION},482")
    fine = etmap.estimate_irrigation("world", MAIZE, at=SION, dem=fine_dem)
    assert "Height" not in stated.assumptions
    assert "482 m" in fine.assumptions["Height"]
    assert fine.peaks["annual_net_mm"][0] == pytest.approx(stated.peaks["annual_net_mm"][0])


def test_water_names_only_the_places_concerned():
    places = pd.DataFrame(
        [
            ("Rocky Ford", 38.05, -103.7),
            ("Multan", 30.2, 71.47),
            ("Cordoba", 37.86, -4.8),
            ("Munich", 48.1, 11.6),  # hardly any need
            ("Sion", 46.22, 7.33),
        ],
        columns=["name", "lat", "lon"],
    )
    with pytest.raises(InputError, match=r"height of Sion \(1,263 m in the DEM\)\..*column"):
        etmap.estimate_irrigation("world", MAIZE, at=places)


def test_a_station_that_states_no_height_is_said_to_have_the_dems(given_et0):
    station = given_et0((-103.7, 38.05, 4)).drop(columns="elevation", errors="ignore")
    study = etmap.estimate_irrigation(station, MAIZE)
    assert "1,296 m" in study.assumptions["Height"]
