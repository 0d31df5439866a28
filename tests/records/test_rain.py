import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etmap.errors import InputError
from etmap.workflow.stations import source_files

DAYS = np.tile([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 2)
PEN = '"Location 1","ALDER",40,33.10,"N.L.",-84.20," 01"\n' + "25 12 60 150 7 15 3.5\n" * 12
CLI = '"ALDER",""," 4",0,0,0,0,0,0,0\n' + "3.5\t62.00\t55.85\n" * 12
CRM = "CROPWAT 8.0 Rain data\nOther name\n 4 3\n 0 0\n" + ("-99.9 " * 6 + "62.0 55.8\n") * 12


@pytest.mark.parametrize(
    ("header", "written"),
    [
        *((header, 62) for header in ("rain", "Rainfall (mm)", "Precipitación", "P (mm)", "PRCP")),
        ("Precip (in)", 62 / 25.4),
        ("Pluie (cm)", 6.2),
        ("RR (0.1 mm)", 620),
        ("Chuva (mm/month)", 62),
        ("rain (mm/day)", 62 / DAYS),
    ],
)
def test_a_months_rain_is_its_total(read, normals, header, written):
    rain = read(normals.assign(**{header: written})).values("rain")
    assert rain == pytest.approx(62 / DAYS, rel=0.01)


def test_a_days_rain_with_traces_and_codes(read, days):
    written = ["T", "tr", "Ip", "<0.1", "-99", "999.9", "", *["12.5"] * 53]
    rain = read(days.assign(rain=written)).values("rain")
    assert rain[:8] == pytest.approx([0, 0, 0, 0, np.nan, np.nan, np.nan, 12.5], nan_ok=True)


def test_precipitation_comes_before_rain_alone(read, days):
    both = days.assign(**{"Total Rain (mm)": 1.0, "Total Precip (mm)": 3.0})
    assert read(both).values("rain") == pytest.approx(3)


def test_rain_with_no_unit_beside_fahrenheit_is_not_taken_for_millimetres(read, days, said):
    table = days.assign(tmax=days["tmax"] * 1.8 + 32, tmin=days["tmin"] * 1.8 + 32, precip=0.1)
    stations = read(table, unit="temperature=F")
    assert "rain" not in stations.records
    assert "--unit rain=in" in said(stations, "rain-column")
    assert read(table, unit=["temperature=F", "rain=in"]).values("rain") == pytest.approx(2.54)


ODD = st.sampled_from(["yes", "", "1,250", "-5", "1e9", "3 mm", "2 in", "inf", "0", "*", "99999"])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(ODD, min_size=1, max_size=4), st.sampled_from(["rain", "Rain (%)", "pr (mm/month)"])
)
def test_no_rain_column_stops_or_changes_the_rest(load, cells, header):
    table = pd.DataFrame({"lat": 36.8, "lon": -2.4, "elevation": 25, "tmax": [17, 18, 16, 19]})
    table = table.assign(tmin=[5, 4, 6, 3], date=pd.date_range("2020-01-05", periods=4))
    odd = load(table.assign(**{header: np.resize(cells, 4)}), strict=True)
    pd.testing.assert_frame_equal(odd.records.iloc[:, :7], load(table).records)
    assert not (odd.values("rain") < 0).any()


def test_gauges_count_only_when_asked_for(load, normals):
    gauge = normals.head(12)[["lat", "lon", "elevation", "month"]].assign(station="G", rain=31.0)
    own = normals.head(12)[["station", "month"]].assign(rain=62.0)
    stations = load([normals, own, gauge], strict=True)
    assert list(stations.sites.index) == ["0412", "0977"]
    assert stations.values("rain")[0] == 2
    assert load([normals, gauge], gauges=True).select(["G"]).values("rain")[0] == 1
    assert len(load(gauge, gauges=True).sites) == 1
    with pytest.raises(InputError, match="no tmax and tmin"):
        load(gauge)


def test_a_list_of_sites_may_have_a_yearly_rain(load, save, normals, assert_same, tmp_path):
    place = ["lat", "lon", "elevation"]
    save(normals.drop(columns=place), "in/records.csv")
    save(normals[["station", *place]].drop_duplicates().assign(rain=400), "in/sites.csv")
    assert_same(load(tmp_path / "in"), load(normals))


@pytest.mark.parametrize(
    ("station", "rain", "text"), [("a.pen", "a.cli", CLI), ("a.PEM", "a.CRM", CRM)]
)
def test_a_rain_file_joins_its_station(load, save, tmp_path, station, rain, text):
    paths = [save(PEN, station), save(text, rain)]
    for source in (paths[0], paths, tmp_path):
        stations = load(source)
        assert list(stations.sites.index) == ["ALDER"]
        assert stations.values("rain")[0] == 2
    assert source_files(paths[0]) == paths


def test_a_broken_rain_file_does_not_stop_its_station(load, save, said):
    save(CLI[:60], "a.cli")
    stations = load(save(PEN, "a.pen"))
    assert len(stations.records) == 12
    assert "a.cli" in said(stations, "file-skipped")
