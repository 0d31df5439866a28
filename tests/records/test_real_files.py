"""Files as their publishers deliver them, against answers that owe nothing to this reader."""

import re

import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.metrics import rmse
from etmap.workflow.check import check_stations
from etmap.workflow.et0 import estimate_et0

US_UNITS = {"temperature": "F", "wind": "mph"}
DAVIS = {"lat": 38.536, "lon": -121.776, "elevation": 18}
MURCIA = {"lat": 37.699, "lon": -1.238, "elevation": 175}
DAVIS_UNITS = US_UNITS | {"rs": "langley", "ea": "mbar", "et0": "in"}


@pytest.fixture(scope="module")
def formats(shared_data):
    return shared_data / "formats"


def test_maricopa_matches_ref_et(shared_data):
    folder = shared_data / "reference"
    lines = (folder / "maricopa_refet.out").read_text(encoding="latin-1").splitlines()
    ref_et = np.array(
        [float(line.rstrip()[-5:]) for line in lines if re.match(r" *\d+ +\d+ +20\d\d ", line)]
    )
    site = {"lat": 33.069, "lon": -111.97, "elevation": 361}
    ours = estimate_et0(folder / "maricopa_inputs.csv", **site, unit="wind=m/s", wind_height=3)
    assert set(ours["method"]) == {"penman-monteith"}
    assert rmse(observed=ref_et, predicted=ours["et0"].to_numpy()) <= 0.01


def test_the_spanish_network_matches_its_published_et0(shared_data):
    path = shared_data / "daily" / "spain_network.csv.gz"
    published = pd.read_csv(path, parse_dates=["date"])
    both = estimate_et0(path, method="penman-monteith").merge(published, on=["station", "date"])
    assert len(both) > 0.99 * len(published)
    assert (both["et0_x"] - both["et0_y"]).abs().median() <= 0.04


@pytest.mark.parametrize(
    ("name", "options", "records", "most"),
    [
        ("SRINAGAR.pen", {}, 12, 0.15),
        ("aquastat_point.csv", {}, 12, 0.1),
        ("siam_murcia.csv", MURCIA, 5231, 0.1),
    ],
)
def test_full_records_give_their_stored_et0(formats, name, options, records, most):
    station = check_stations(formats / name, **options).stations.iloc[0]
    assert station["records"] == records
    assert station["method"].startswith("penman-monteith")
    assert station["rmse"] <= most


@pytest.mark.parametrize(
    ("name", "options", "clean"),
    [
        ("cimis_davis.csv", DAVIS | {"unit": DAVIS_UNITS}, "davis"),
        ("siam_murcia.csv", MURCIA, "murcia"),
    ],
)
def test_a_networks_export_equals_its_cleaned_copy(
    load, shared_data, formats, name, options, clean
):
    cleaned = pd.read_csv(shared_data / "daily" / f"{clean}.csv.gz", parse_dates=["date"])
    both = load(formats / name, **options).records.merge(cleaned, on="date")
    assert len(both) > 0.98 * len(cleaned)
    for variable in ("tmax", "tmin", "u2", "rs"):
        assert (both[f"{variable}_x"] - both[f"{variable}_y"]).abs().quantile(0.999) < 0.03


@pytest.mark.parametrize(
    ("name", "options", "raw", "columns", "site"),
    [
        (
            "nasa_power_crete.csv",
            {},
            {"skiprows": 13},
            {"tmin": "T2M_MIN", "rs": "ALLSKY_SFC_SW_DWN * 3.6"},
            (35.03, 24.83, 253.32),
        ),
        (
            "gsod_01224099999.csv",
            {},
            {"na_values": [9999.9, 999.9]},
            {
                "tmax": "(MAX - 32) / 1.8",
                "tdew": "(DEWP - 32) / 1.8",
                "u2": "WDSP * 0.5144 * 0.748",
            },
            (62.47, 6.22, 50),
        ),
        (
            "ghcnd_cdo_sitka_2021.csv",
            {"lat": 57.05, "lon": -135.36, "elevation": 4, "unit": US_UNITS},
            {},
            {"tmin": "(TMIN - 32) / 1.8", "u2": "AWND * 0.447 * 0.748"},
            (57.05, -135.36, 4),
        ),
        (
            "meteostat_export.csv",
            {"lat": 38, "lon": 23.7, "elevation": 90},
            {},
            {"tmax": "tmax", "u2": "wspd / 3.6 * 0.748"},
            (38, 23.7, 90),
        ),
        (
            "open-meteo_bangkok_daily_metric.csv",
            {},
            {"skiprows": 4, "header": None, "names": list("abcdefghijkl")},
            {"tmax": "b", "tmin": "c", "sunshine": "k / 3600"},
            (13.74, 100.5, 7),
        ),
        (
            "open-meteo_berlin_daily_imperial.csv",
            {},
            {"skiprows": 4, "header": None, "names": list("abcdefghijklmnopqrstu")},
            # Its last day has one hour, which stands under both tmax and tmin.
            {"tmax": "(c.where(c > d) - 32) / 1.8", "rs": "t", "et0": "u * 25.4"},
            (52.55, 13.41, 38),
        ),
    ],
)
def test_downloads(load, formats, name, options, raw, columns, site):
    stations, table = load(formats / name, **options), pd.read_csv(formats / name, **raw)
    assert stations.sites.iloc[0][["lat", "lon", "elevation"]].tolist() == pytest.approx(
        site, abs=0.01
    )
    assert set(stations.records["step"]) == {"daily"}
    for variable, formula in columns.items():
        np.testing.assert_allclose(stations.values(variable), table.eval(formula), atol=0.01)


def test_berlins_maximum_wind_is_not_used(load, formats, said):
    stations = load(formats / "open-meteo_berlin_daily_imperial.csv")
    assert "u2" not in stations.records
    assert said(stations, "maximum-wind")


def test_cropwat_with_et0_alone(formats):
    table = estimate_et0(formats / "BULUNGUR.PMM", lat=39.76, lon=67.27)
    stored = np.loadtxt(formats / "BULUNGUR.PMM", skiprows=6)[:, -1]
    assert set(table["method"]) == {"given"}
    assert table["et0"].tolist() == stored.tolist()


def test_faulty_sensors(load, formats, said):
    site = {"lat": 39.503, "lon": -119.738, "elevation": 1338}
    stations = load(formats / "faulty_sensors.csv", **site, unit=US_UNITS | {"rs": "langley"})
    assert "-9999" in said(stations, "missing-code")
    assert "rs" in said(stations, "impossible-value")
    assert stations.records["tmin"].min() > -30
    assert stations.records["rs"].max() < 43


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("SRINAGAR.cli", {}, "no tmax and tmin"),
        ("BULUNGUR.CRM", {}, "no tmax and tmin"),
        ("BULUNGUR.PMM", {}, "no latitude and longitude"),
        ("meteostat_export.csv", {}, "--lat"),
        ("ghcnd_cdo_sitka_2021.csv", {}, "no latitude"),
        ("faulty_sensors.csv", {}, "--unit wind="),
        ("cimis_davis.csv", DAVIS, "--unit wind="),
        (
            "cimis_davis.csv",
            DAVIS | {"unit": "wind=mph"},
            "Try adding:(?=.*ure=F)(?=.*ea=hPa)(?=.*langley)(?=.*et0=in/day)",
        ),
    ],
)
def test_incomplete_files_say_what_is_missing(load, formats, name, options, message):
    with pytest.raises(InputError, match=message):
        load(formats / name, **options)


@pytest.mark.parametrize(
    "name", ["monthly/pakistan.csv", "monthly/colorado_1948_1997.csv.gz", "daily"]
)
def test_clean_records_raise_no_alarm(load, shared_data, name):
    assert load(shared_data / name, strict=True, no_screening=True).findings == ()


def test_a_download_of_means_alone_is_enough(load, formats, said):
    stations = load(formats / "nasa_power_edited.csv")
    days = stations.records.dropna(subset="tmean")
    assert (days["tmax"] > days["tmean"]).all()
    assert "daily range" in said(stations, "mean-temperature")
