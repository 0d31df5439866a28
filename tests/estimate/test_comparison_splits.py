import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etmap.errors import InputError, SettingsError
from etmap.estimate.holdout import cross_validation, fixed_split
from etmap.estimate.model.examples import Examples
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations

NAMES = ["Gilgit", "Multan", "Karachi, Airport", "Skardu", "Quetta", "Multan"]


def stations_at(lats, **columns):
    ids = [f"{number:03}" for number in range(len(lats))]
    sites = pd.DataFrame({"station": ids, "lat": lats, "lon": 70.5, "elevation": 200, **columns})
    months = pd.DataFrame({"month": range(1, 13)}).eval("tmax = 36 - abs(month - 7) * 2")
    months = months.eval("tmin = tmax - 12").eval("et0 = tmax / 6")
    stations = load_stations(sites.merge(months, how="cross"), ReadOptions())
    return Examples.of(stations), stations


@pytest.fixture(scope="module")
def named():
    return stations_at([26.5, 27.5, 28.5, 29.5, 30.5, 31.5], name=NAMES)


@settings(max_examples=10)
@given(st.lists(st.floats(25, 32), max_size=8), st.integers(0, 99))
def test_each_station_is_tested_once_and_never_beside_a_twin(others, seed):
    # The last two are one site, a kilometre apart across the edge of a cell.
    lats = np.array([*others, 26.5, 31.5, 33.5, 29.995, 30.005])
    splits = cross_validation(stations_at(lats)[0], seed=seed).splits
    assert (sum(split.test for split in splits) == 1).all()
    for split in splits:
        assert np.abs(lats[split.test, None] - lats[split.train]).min() * 111.2 > 4.99


def test_a_small_network_is_held_out_by_smaller_cells():
    holdout = cross_validation(stations_at(30.05 + 0.15 * np.arange(6))[0], seed=0)
    assert holdout.description == "held out by 0.1° cells in 5 folds"


def test_only_observed_stations_are_tested():
    examples, stations = stations_at([26, 27, 28, 29], quality=["observed"] * 3 + ["gridded wind"])
    splits = cross_validation(examples, seed=0).splits
    assert [(split.test[3], split.train[3]) for split in splits] == [(False, True)] * 3
    with pytest.raises(InputError, match="Cannot test on 003"):
        fixed_split(examples, stations, ["003"])


def test_two_places_are_too_few():
    with pytest.raises(InputError, match=r"3 places or more.*2 places"):
        cross_validation(stations_at([26, 26.01, 28])[0], seed=0)


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["000,003"], ["000", "003"]),
        ([" gilgit , SKARDU,"], ["000", "003"]),
        (["Karachi, Airport", "Quetta"], ["002", "004"]),
        (["Multan"], ["001", "005"]),
    ],
)
def test_test_stations_go_by_id_or_name(named, entries, expected):
    (split,) = fixed_split(*named, entries).splits
    assert list(named[0].ids[split.test]) == expected
    assert (split.train == ~split.test).all()


@pytest.mark.parametrize(
    ("entry", "error", "message"),
    [
        ("Gilgitt", SettingsError, "Did you mean Gilgit"),
        (",", SettingsError, "names no station"),
        ("000,001,002,003,004", InputError, "leaves 1 station to train on"),
    ],
)
def test_a_fixed_split_that_cannot_work_is_explained(named, entry, error, message):
    with pytest.raises(error, match=message):
        fixed_split(*named, [entry])


def test_a_test_stations_twin_is_not_trained_on():
    holdout = fixed_split(*stations_at([26, 26.01, 28, 29]), ["000"])
    assert list(holdout.splits[0].train) == [False, False, True, True]
    assert "001" in holdout.findings[0].message


def test_a_few_distant_stations_are_held_out_by_whole_degrees():
    holdout = cross_validation(stations_at(30.5 + 2 * np.arange(3))[0], seed=0)
    assert holdout.description == "held out by 1° cells in 3 folds"
