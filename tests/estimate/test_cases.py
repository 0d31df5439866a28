"""Faults seen in other tools, each run from a file to the printed table."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.metrics import rmse

# FAO-56 Example 17, which gives 5.755 mm/day with no soil heat flux.
BANGKOK = {"station": "B", "lat": 13.73, "lon": 100.5, "elevation": 2, "month": 4}
BANGKOK |= {"tmax": 34.8, "tmin": 25.6, "ea": 2.85, "u2": 2, "sunshine": 8.5}
INPUTS = ["ea", "u2", "sunshine"]


def bangkok(*without, **changes):
    return {name: value for name, value in (BANGKOK | changes).items() if name not in without}


def year_of(record, **march):
    return [record | {"month": month} | (march if month == 3 else {}) for month in range(1, 13)]


@pytest.fixture
def et0(cli, tmp_path):
    def run(rows, *options):
        pd.DataFrame(rows).to_csv(tmp_path / "stations.csv", index=False)
        result = cli("et0", tmp_path / "stations.csv", *options)
        result.table = pd.read_csv(io.StringIO(result.out)) if result.code == 0 else None
        return result

    return run


@pytest.mark.parametrize(
    "record",
    [
        bangkok(),
        bangkok("ea", rh=66.4),
        bangkok("ea", tdew=23.24),
        bangkok("ea", rh_max=90, rh_min=49.4),
        bangkok("ea", rh_max=86.8),
        bangkok("ea", **{"rh (fraction)": 0.664}),
        bangkok("u2", **{"wind (km/day)": 172.8}),
        bangkok("u2", **{"Wind at 10 m (m/s)": 2.674}),
        bangkok("sunshine", **{"rs (W/m2)": 262.2}),
        bangkok("tmax", "tmin", **{"tmax (K)": 307.95, "tmin (K)": 298.75}),
        bangkok("tmax", "tmin", **{"tmax (°F)": 94.6, "tmin (°F)": 78.1}),
        # Where there are several routes the best one is taken, and the record's own ET0 is not.
        bangkok(tdew=15, rh=40, et0=7.01),
        bangkok("ea", tdew=23.24, rh_max=60, rh_min=30),
        bangkok("ea", rh_max=90, rh_min=49.4, rh=40),
        bangkok(rs=22.65, sunshine=3),
    ],
)
def test_a_lone_month_by_every_route(et0, record):
    run = et0([record])
    [row] = run.table.itertuples()
    assert (row.et0, row.method) == (pytest.approx(5.755, abs=0.02), "penman-monteith")
    assert row.flags == "no-soil-heat"
    assert "G = 0" in run.err


@pytest.mark.parametrize(
    "record",
    [
        bangkok(u2=172.8),
        bangkok(tmax=307.95, tmin=298.75),
        bangkok(tmax=94.6, tmin=78.1),
        bangkok("ea", rh=0.664),
    ],
)
def test_an_undeclared_unit_is_refused(et0, record):
    run = et0([record])
    assert (run.code, run.out) == (1, "")
    assert "unit" in run.err


@pytest.mark.parametrize(
    "rows", [year_of(bangkok(tmax=25.6, tmin=34.8)), [bangkok(lat=95, lon=13)]]
)
def test_swapped_columns_are_refused(et0, rows):
    run = et0(rows)
    assert run.code == 1
    assert "swapped" in run.err


def test_the_month_before_gives_the_books_soil_heat_flux(et0):
    april = et0([bangkok(month=3, tmax=33.8, tmin=24.6), bangkok()]).table.iloc[1]
    assert april["et0"] == pytest.approx(5.72, abs=0.01)


def test_latitude_is_in_degrees(et0):
    assert et0([bangkok(lat=1.3)]).table["et0"][0] == pytest.approx(5.67, abs=0.02)


@pytest.mark.parametrize(("method", "expected"), [("pmt", 4.56), ("hargreaves", 5.03)])
def test_example_20_without_sunshine(et0, method, expected):
    lyon = bangkok(*INPUTS, lat=45.72, lon=4.8, elevation=200, month=7, tmax=26.6, tmin=14.8)
    [row] = et0([lyon], "--method", method).table.itertuples()
    assert (row.et0, row.method) == (pytest.approx(expected, abs=0.02), method)
    assert row.et0_low < row.et0 < row.et0_high


def test_example_18_is_a_day(et0):
    uccle = {"lat": 50.8, "lon": 4.35, "elevation": 100, "date": "2023-07-06", "sunshine": 9.25}
    uccle |= {"tmax": 21.5, "tmin": 12.3, "rh_max": 84, "rh_min": 63, "Wind at 10 m (km/h)": 10}
    table = et0([uccle], "--step", "daily").table
    assert (table["date"][0], table["et0"][0]) == ("2023-07-06", pytest.approx(3.88, abs=0.02))


@pytest.mark.parametrize("method", ["auto", "penman-monteith", "boosted", "hargreaves", "pmt"])
def test_polar_night_and_day_are_finite(et0, method):
    place = {"lat": 70, "lon": 25, "ea": 0.2, "sunshine": 0}
    night = bangkok(**place, month=12, tmax=-5, tmin=-11)
    day = bangkok(**place | {"ea": 0.7, "sunshine": 9}, month=6, tmax=13, tmin=6)
    june, december = et0([night, day], "--method", method).table["et0"]
    assert 0 <= december < 0.7 < 1.5 < june < 4.5


def test_one_month_with_tmax_below_tmin_is_set_aside(et0):
    run = et0(year_of(bangkok(name="Multan"), tmax=5, tmin=8))
    assert run.table["month"].tolist() == [1, 2, *range(4, 13)]
    assert "Multan" in run.err
    assert "March" in run.err


def test_one_stations_gaps_leave_the_rest_alone(et0):
    run = et0([bangkok(), bangkok(station="C", lat=14, sunshine=None)])
    full, short = run.table.itertuples()
    assert "For lack of radiation, ET0 is estimated at C in April." in run.err
    assert (full.et0, full.method) == (pytest.approx(5.755, abs=0.02), "penman-monteith")
    assert (short.method, short.inputs) == ("boosted", "temperature+humidity+wind")
    assert short.et0_low < short.et0 < short.et0_high
    assert short.et0 == pytest.approx(5.755, abs=0.6)


@pytest.mark.parametrize("march", [{"rh": None}, {"u2": -99}, {"rh": 150}, {"sunshine": 20}])
def test_only_the_month_with_a_gap_is_estimated_and_it_says_so(et0, march):
    record = bangkok("ea", rh=66.4)
    whole, run = et0(year_of(record)).table, et0(year_of(record, **march))
    estimated = run.table["method"] == "boosted"
    assert run.table["month"][estimated].tolist() == [3]
    assert run.table["et0"][~estimated].equals(whole["et0"][~estimated])
    assert run.table["et0"][2] == pytest.approx(whole["et0"][2], abs=0.3)
    assert "ET0 is estimated at B in March" in run.err


def test_et0_is_never_negative(et0):
    frozen = bangkok(*INPUTS, lat=50, month=1, tmax=-20, tmin=-30)
    [row] = et0([frozen], "--method", "hargreaves").table.itertuples()
    assert row.et0 == row.et0_low == 0


def test_plain_numbers_in_python():
    table = etmap.estimate_et0(pd.DataFrame([BANGKOK]))
    assert table["et0"][0] == pytest.approx(5.755, abs=0.02)
    assert [finding.code for finding in table.attrs["findings"]] == ["no-soil-heat"]


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--method", "penman-monteith"], 1, "for lack of humidity or wind or radiation"),
        (["--method", "given"], 1, "--method auto"),
        (["--method", "hargraves"], 2, "Did you mean hargreaves?"),
        (["--method", "pmt", "--model", "mine"], 2, "uses no model"),
        (["--model", "absent.etmodel"], 1, "no such model file"),
    ],
)
def test_what_cannot_be_done_is_explained(et0, options, code, words):
    run = et0([bangkok(*INPUTS)], *options)
    assert run.code == code
    assert words in run.err


def test_full_or_given_records_load_no_model(tmp_path):
    rows = [*year_of(bangkok()), *year_of(bangkok(*INPUTS, station="G", lat=14, et0=5))]
    pd.DataFrame(rows).to_csv(tmp_path / "stations.csv", index=False)
    script = (
        "import sys, etmap\n"
        "print(*sorted(set(etmap.estimate_et0(sys.argv[1])['method'])))\n"
        "print(*{'xgboost', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path / "stations.csv"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["given", "penman-monteith"]


def test_srinagar_matches_climwat(shared_data):
    path = shared_data / "formats" / "SRINAGAR.pen"
    ours, stored = (etmap.estimate_et0(path, method=method) for method in ("auto", "given"))
    assert set(ours["method"]) == {"penman-monteith"}
    assert np.array_equal(ours["month"], range(1, 13))
    assert rmse(observed=stored["et0"], predicted=ours["et0"]) < 0.15
