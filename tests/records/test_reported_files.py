"""Files of the kinds that other tools were reported to misread."""

import pytest

import etmap
from etmap.errors import InputError

GEORGIA = {"lat": 33.1, "lon": -84.2, "elevation": 40}
DE_BILT = {"lat": 52.11, "lon": 5.18, "elevation": 4}


@pytest.fixture(scope="module")
def cases(shared_data):
    return shared_data / "cases"


@pytest.mark.parametrize(
    ("name", "options", "et0"),
    [
        ("knmi-daily/in.txt", {"lat": 52.3, "lon": 5.4, "elevation": 5, "rh_mean": "fao56"}, 5.19),
        ("dwd-zip/in.zip", {}, 5.19),
        ("unused-english-headers/in.csv", {}, 7.52),
        ("services/gsod_metric.csv", {}, 1.85),
        ("services/gsodr.csv", {}, 1.85),
        ("services/ghcn_access.csv", {}, 1.8),
    ],
)
def test_mean_et0(cases, name, options, et0):
    assert etmap.estimate_et0(cases / name, **options)["et0"].mean() == pytest.approx(et0, abs=0.1)


@pytest.mark.parametrize(
    ("name", "options", "first", "rows", "variables"),
    [
        ("dssat-wth/ALDR9902.WTH", {}, "1999-06-01", 6, "rs rain"),
        ("dssat-wth/ALDR9901.WTH", {}, "1999-06-01", 6, "rs rain"),
        ("spaces-last-column-unused/rain.txt", GEORGIA, "2021-06-01", 6, "rain"),
        ("aquacrop-tnx/Alder.Tnx", GEORGIA, "1999-06-01", 6, ""),
        ("toa5-midnight-stamp/in.dat", GEORGIA, "1999-06-01", 6, "rh_max rh_min u2 rs"),
        ("toa5-midnight-stamp/airt.dat", GEORGIA, "1999-06-01", 6, ""),
        ("apsim-silo-met/code.met", {}, "2021-01-01", 24, "ea rs"),
        ("apsim-silo-met/quote.met", {}, "2021-01-01", 24, "ea rs"),
        ("position-not-read/bdmep.txt", {}, "1999-06-15", 6, ""),
        ("position-not-read/labels_above.csv", {}, "1999-06-01", 6, ""),
        ("station-name-in-title", {}, "2001-07-01", 44, ""),
        ("repeated-side-headers/daily.csv", GEORGIA, "1999-06-01", 6, ""),
        ("spaces-last-column-unused/flag.txt", GEORGIA, "2021-06-01", 6, ""),
        ("services/om_hourly_and_daily.csv", {}, "2010-01-01", 7, "u2 rs"),
        ("zeros/utc.csv", {}, "2010-01-01", 40, "u2 rs"),
    ],
)
def test_one_stations_days(load, cases, name, options, first, rows, variables):
    stations = load(cases / name, **options)
    assert (len(stations.sites), len(stations.records)) == (1, rows)
    assert str(stations.records["date"][0].date()) == first
    assert {"tmax", "tmin", *variables.split()} <= set(stations.records)


@pytest.mark.parametrize(
    ("name", "site"),
    [("bdmep.txt", [-12.4, -45.1, 520]), ("labels_above.csv", list(GEORGIA.values()))],
)
def test_a_position_above_the_table(load, cases, name, site):
    assert load(cases / "position-not-read" / name).sites.iloc[0][list(GEORGIA)].tolist() == site


@pytest.mark.parametrize(("name", "total"), [("byyear", 693), ("bymonth", 675)])
def test_month_totals(load, cases, name, total):
    records = load(cases / "month-totals" / name).records
    assert records.groupby("month")["et0"].mean().mean() * 365 == pytest.approx(total, rel=0.01)


def test_meteostats_monthly_sunshine_is_in_minutes_a_month(load, cases):
    stations = load(cases / "services/meteostat1_monthly.csv", **DE_BILT)
    assert stations.values("sunshine")[0] == pytest.approx(3684 / 60 / 31)


def test_noaas_monthly_wind_is_used(load, cases):
    assert load(cases / "services/gsom.csv").records["u2"].notna().all()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("services/power_monthly_nasapowerR.csv", "extremes"),
        ("services/pts_bad.shp", "UTF-8"),
        ("yyddd-read-as-excel-serial/in.csv", "--date-order yyddd"),
    ],
)
def test_refused_with_the_cause(load, cases, name, message):
    with pytest.raises(InputError, match=message):
        load(cases / name)
