"""Records with a mean temperature, and at most one extreme."""

import numpy as np
import pandas as pd
import pytest

from etmap.climate.world import world_climate
from etmap.errors import InputError
from etmap.estimate.stations import estimate
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations

SITE = {"lat": 30.2, "lon": 71.4, "elevation": 122.0}
TMEAN = np.array([13, 16, 21, 28, 33, 35, 34, 33, 31, 26, 20, 15.0])


def year(**columns):
    return pd.DataFrame({"station": "A", **SITE, "month": range(1, 13), **columns})


def read(*tables, **options):
    return load_stations(list(tables), ReadOptions(**options), need_position=False)


def test_the_range_is_the_world_climates_and_that_is_said():
    stations = read(year(tmean=TMEAN))
    usual = world_climate(**SITE).fields["range"][:, 0]
    assert stations.values("tmax") == pytest.approx(TMEAN + usual / 2)
    assert stations.values("tmin") == pytest.approx(TMEAN - usual / 2)
    assert "mean-temperature" in {finding.code for finding in stations.findings}


def test_one_extreme_gives_the_other_even_from_another_table():
    stations = read(year(tmean=TMEAN), year(tmin=TMEAN - 6))
    assert stations.values("tmax") == pytest.approx(TMEAN + 6)


def test_a_station_with_both_extremes_goes_by_them_and_its_neighbour_by_its_mean():
    full = year(tmax=TMEAN + 7, tmin=TMEAN - 6, tmean=TMEAN)
    stations = read(pd.concat([full, year(tmean=TMEAN).assign(station="B", lat=30.5)]))
    assert stations.values("tmin")[:12] == pytest.approx(TMEAN - 6)
    assert estimate(stations).table["flags"].tolist() == [""] * 12 + ["mean-temperature"] * 12


@pytest.mark.parametrize("others", [{}, {"rh": 55, "u2": 1.5, "sunshine": 8}])
def test_the_interval_is_wider_than_with_the_same_range_measured(others):
    from_mean = read(year(tmean=TMEAN, **others))
    measured = read(year(**from_mean.records[["tmax", "tmin"]], **others))
    wide, narrow = estimate(from_mean).table, estimate(measured).table
    assert wide["et0"].tolist() == pytest.approx(narrow["et0"].tolist())
    assert (wide["et0_high"] > narrow["et0_high"].fillna(narrow["et0"])).all()


def test_columns_that_look_like_the_extremes_are_proposed(tmp_path):
    path = tmp_path / "a.csv"
    year(tmean=TMEAN, Ylin=TMEAN + 7.5, Alin=TMEAN - 7).to_csv(path, index=False)
    with pytest.raises(InputError, match="tmax") as error:
        read(path)
    assert error.value.proposal["column"] == {"tmax": "7", "tmin": "8"}
    assert read(path, column={"tmean": "tmean"}).values("tmean") == pytest.approx(TMEAN)


def test_a_cold_places_fahrenheit_is_asked_about():
    cold = year(tmean=[-9, -7, 3, 18, 35, 47, 52, 49, 39, 22, 5, -4])
    with pytest.raises(InputError, match="°F"):
        read(cold.assign(lat=68.0, lon=-133.0, tmean=cold["tmean"] + 4))


def test_one_reading_a_day_is_no_mean():
    dates = pd.date_range("2021-06-01 15:00", periods=30)
    with pytest.raises(InputError):
        read(pd.DataFrame({"date": dates, "temperature": 38 + np.sin(range(30)), **SITE}))


def test_a_mean_needs_a_longitude():
    with pytest.raises(InputError, match="a mean temperature needs both"):
        read(year(tmean=TMEAN).drop(columns="lon"))
