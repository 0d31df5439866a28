import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.errors import InputError
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.variables import WEATHER


@pytest.fixture(scope="module")
def cases(shared_data):
    return shared_data / "cases"


@pytest.fixture(scope="module")
def wmo(load, shared_data):
    return load(shared_data / "wmo")


def annual(source):
    return etmap.estimate_et0(source)["et0"] @ DAYS_IN_MONTH


def test_a_dead_anemometer(cases):
    table = etmap.estimate_et0(cases / "stuck-wind-zero/in.csv")
    assert (table["method"] == "penman-monteith").tolist() == [True] * 5 + [False] * 25
    assert table["et0"].mean() == pytest.approx(7.52, rel=0.03)


def test_a_dew_point_of_zeros_gives_way_to_the_humidity(cases):
    table = etmap.estimate_et0(cases / "dewpoint-all-zero/in.csv", rh_mean="fao56")
    assert table["et0"].mean() == pytest.approx(7.52, abs=0.02)


@pytest.mark.parametrize(
    ("name", "true"), [("given_zero", "ref"), ("wind_zero", "ref"), ("sun_zero", "sun")]
)
def test_zeros_for_missing(cases, name, true):
    zeros = pd.read_csv(cases / f"zeros/{name}.csv")
    assert annual(zeros) == annual(zeros.replace(0, np.nan))
    assert annual(zeros) == pytest.approx(annual(cases / f"zeros/{true}.csv"), rel=0.03)


def test_inches_a_month_are_asked_about(cases):
    with pytest.raises(InputError, match="--unit et0=in/month"):
        etmap.estimate_et0(cases / "zeros/inch.csv")


@pytest.mark.parametrize(("name", "wrong"), [("zero", 12), ("onein", 12), ("x2", 0), ("jan10", 1)])
def test_wild_et0(load, cases, name, wrong):
    stations = load(cases / f"wild-et0/{name}.csv")
    assert np.isfinite(stations.values("et0")).sum() == 324 - wrong
    assert "Eads 2S" in stations.findings[0].message


def test_alfalfa_is_not_taken_for_grass(cases):
    table = etmap.estimate_et0(cases / "etref-is-alfalfa/in.csv")
    assert "given" not in set(table["method"])
    assert table["et0"].mean() < 8


def test_degrees_dot_minutes(load, cases):
    with pytest.raises(InputError, match="None of their 40"):
        load(cases / "degrees-dot-minutes/in.csv")


def test_cold_air_in_a_hollow_is_real(load, shared_data):
    table = pd.read_csv(shared_data / "monthly/colorado_1948_1997.csv.gz").query("year > 1984")
    records = load(table).records.set_index(["station", "year", "month"])
    assert records.loc[("US058184", 1986, 12), "tmin"] == -31.4  # Taylor Park


def test_remote_stations_and_islands_are_real(wmo, said):
    assert "StationNord" not in said(wmo, "odd-column")
    doubted = said(wmo, "position")
    assert "MARBLE_POINT" in doubted  # which is at 163.75 east
    assert not any(name in doubted for name in ("PUDUCHERRY", "Hachijojima", "Rottnest"))


def test_wmos_vapour_pressure(wmo):
    has_ea = wmo.records.groupby("station", observed=True)["ea"].count() > 0
    has_ea = has_ea.set_axis(wmo.sites["name"])
    wrong = ["CASABLANCAANFA", "RABATSALE", "KENITRA", "FESSAIS", "MARRAKECH", "Cabrera", "Tarawa"]
    wrong += ["ERRACHIDIA", "GUELMIM", "LAAYOUNE", "DAKHLA", "OUJDA", "IFRANE", "BOUARFA"]
    assert not has_ea[wrong].any()
    assert has_ea[["MELILLA", "Tamanrasset", "Najran", "Bam", "LHASA", "IZANA"]].all()


def test_wmos_summits_keep_their_dry_air_and_their_little_rain(wmo):
    records = wmo.records.assign(name=wmo.sites["name"].to_numpy()[wmo.site_rows()])
    assert records.query("name == 'IZANA'")["ea"].count() == 12
    rain = records.query("name == 'MAUNA_LOA_5_NNE'")["rain"]
    assert rain.to_numpy() @ DAYS_IN_MONTH == pytest.approx(363, abs=1)


@pytest.fixture
def command(cli, tmp_path):
    """The table that a command writes with no options but those given."""

    def run(*arguments):
        path = tmp_path / "out.csv"
        assert cli(*arguments, "-o", path).code == 0
        return pd.read_csv(path)

    return run


@pytest.mark.parametrize(("name", "total"), [("turkana_net", 3060), ("calama_net", 2394)])
def test_true_extremes_keep_their_et0(command, cases, name, total):
    path = cases / f"true-extremes/{name}.csv"
    table = command("et0", path, "--rh-mean", "fao56")  # as the totals were worked out
    station = pd.read_csv(path)["station"][0]
    et0 = table.loc[table["station"] == station, "et0"]
    assert et0.to_numpy() @ DAYS_IN_MONTH == pytest.approx(total, rel=0.03)


def test_the_atacamas_wide_range_is_kept(command, cases):
    assert command("et0", cases / "true-extremes/canchones_mild.csv")["et0"].count() == 12


def test_a_stored_et0_goes_with_the_dead_wind_that_it_was_made_from(command, cases):
    path = cases / "stored-et0-from-bad-inputs/dead_wind.csv"
    spoilt = pd.read_csv(path)["u2"] == 0
    assert spoilt.sum() == 71
    assert command("et0", path)["et0"][spoilt].mean() == pytest.approx(7.39, rel=0.05)


def test_izana_keeps_the_et0_of_its_dry_air(command, shared_data):
    table = command("interpolate", shared_data / "wmo", "--at", "28.309,-16.499,2371")
    assert table.set_index("month").loc[7, "et0"] == pytest.approx(6.89, rel=0.02)


def test_wmos_extremes_and_copied_coordinates(wmo):
    names = set(wmo.sites["name"])
    assert not names & {"Ulaanbaatar", "YerevanAgro", "Kosti", "Atbara"}
    assert names >= {"ElObeid", "RAIPUR", "RAIPUR_MANA"}


def test_a_failing_pyranometer_and_a_wild_night(load, shared_data):
    site = {"lat": 39.503, "lon": -119.738, "elevation": 1338, "wind_height": 2}
    unit = {"temperature": "F", "wind": "mph", "rs": "langley"}
    path = shared_data / "formats/faulty_sensors.csv"
    days, given = (
        load(path, **site, unit=unit, no_screening=keep).records.set_index("date")
        for keep in (False, True)
    )
    assert days.loc["2018-10":"2019-04", "rs"].isna().mean() > 0.6
    assert np.isnan(days.loc["2020-05-26", "tmin"])
    pd.testing.assert_frame_equal(days["2011":"2017"], given["2011":"2017"])


@pytest.mark.parametrize(
    "name", ["monthly/world.csv.gz", "monthly/networks.csv.gz", "daily/spain_network.csv.gz"]
)
def test_good_records_stay(load, shared_data, name):
    table = pd.read_csv(shared_data / name)
    given, screened = (
        load(table, need_position=False, no_screening=keep).records.filter(WEATHER)
        for keep in (True, False)
    )
    assert given.count().sum() - screened.count().sum() < 0.01 * len(given)
