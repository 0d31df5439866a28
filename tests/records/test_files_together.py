"""Files that share a header are read alike, and files are read as they come."""

import zipfile

import geopandas
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.workflow.stations import source_files

SITE = {"lat": 52.1, "lon": 5.2, "elevation": 4}
TOTALS = [9.4, 16.9, 45.2, 80.8, 90.0, 120.7, 130.0, 81.9, 53.4, 34.0, 14.3, 8.0]


def save_each(save, table, by):
    return [save(own, f"in/part{number}.csv") for number, (_, own) in enumerate(table.groupby(by))]


@pytest.mark.parametrize("months", [range(12), [0], [10, 11]])
def test_a_winters_totals_are_totals(load, save, months):
    dates = pd.date_range("2010-01-01", periods=12, freq="MS")
    table = pd.DataFrame({"station": "A", **SITE, "year": 2010, "month": dates.month})
    files = save_each(save, table.assign(**{"ET0 (mm)": TOTALS}).iloc[months], "month")
    assert load(files).values("et0") == pytest.approx((TOTALS / dates.days_in_month)[months])


def test_a_file_for_each_month_or_each_day_keeps_its_step(load, save, days):
    months = days.head(3).assign(date=pd.date_range("2020-01-01", periods=3, freq="MS"))
    assert set(load(save_each(save, months, "date")).records["step"]) == {"monthly"}
    some = days.iloc[[0, 1, 31]]
    stations = load(save_each(save, some, "date"))
    assert set(stations.records["step"]) == {"daily"}
    assert not stations.findings


def test_one_file_shows_the_others_order_of_day_and_month(load, save, days, assert_same):
    written = days.assign(date=days["date"].dt.strftime("%m/%d/%Y"))
    files = save_each(save, written, written.index > 4)
    assert_same(load(files), load(days))
    with pytest.raises(InputError, match="--date-order"):
        load(files[0])


def test_five_digits_are_no_date_unless_asked(read, load, days, assert_same, tmp_path):
    by_year = days.assign(date=days["date"].dt.strftime("%y%j"))
    with pytest.raises(InputError, match="--date-order yyddd or --date-order excel"):
        read(by_year)
    assert_same(read(by_year, date_order="yyddd"), load(days))
    counted = days.assign(date=43831 + days.index)
    with pytest.raises(InputError, match="add --date-order excel"):
        read(counted)
    counted.to_excel(tmp_path / "book.xlsx", index=False)
    assert_same(load(tmp_path / "book.xlsx"), load(days))


@pytest.mark.parametrize(("zone", "hour"), [("Europe/Madrid", 0), ("UTC", 12), ("UTC", 18)])
def test_days_stamped_in_utc_are_the_local_days(read, load, days, assert_same, zone, hour):
    stamps = (days["date"] + pd.Timedelta(hours=hour)).dt.tz_localize(zone).dt.tz_convert("UTC")
    assert_same(read(days.assign(date=stamps.dt.strftime("%Y-%m-%dT%H:%M:%SZ"))), load(days))


@pytest.mark.parametrize("last", ["flag", "pressure"])
def test_spaces_with_an_unknown_last_column(read, load, days, assert_same, last):
    table = days.assign(**{last: "M" if last == "flag" else 1013.5})
    assert_same(read(table.to_csv(index=False, sep=" ")), load(days))


def test_repeated_headers_that_say_when_an_extreme_fell(read):
    text = "Año;Mes;T.Max.Med;T.Min.Med;T.Max.Abs;Día;T.Min.Abs;Día\n1999;6;24,1;11,2;31;21;5;3\n"
    assert read(text, **SITE).records["step"].item() == "monthly"


def test_the_title_names_the_station_of_yearly_files(load, save):
    title = '"Station Name","ALDER"\n"Latitude","52.1"\n"Longitude","5.2"\n"Elevation","4"\n\n'
    files = [
        save(f"{title}Date/Time,Max Temp,Min Temp\n{year}-07-02,24,11\n", f"eng-0101{year}.csv")
        for year in (2001, 2002)
    ]
    assert list(load(files).sites.index) == ["ALDER"]


def test_unread_columns_of_numbers_are_listed(read, days):
    more = {"Kosteus": 61.5, "ea_used": 1.1, "u2_used": 2.0, "rs_used": 9.0, "qc": 1, "by": "JS"}
    stations = read(days.assign(**more, Paiste=9))
    assert stations.sources[0].unused_numeric == ("Kosteus", "Paiste")
    assert list(stations.records.columns[5:]) == ["tmax", "tmin"]


def test_names_in_a_zip_from_a_mac(load, tmp_path):
    name = "Córdoba.csv".encode()
    with zipfile.ZipFile(path := tmp_path / "mac.zip", "w") as archive:
        archive.writestr(
            "x" * len(name), "lat,lon,elevation,month,tmax,tmin\n37.9,-4.8,90,7,36,19\n"
        )
    path.write_bytes(path.read_bytes().replace(b"x" * len(name), name))
    assert list(load(path).sites.index) == ["Córdoba"]


@pytest.fixture
def points(normals):
    at = geopandas.points_from_xy(normals["lon"], normals["lat"])
    return geopandas.GeoDataFrame(normals.drop(columns=["lat", "lon"]), geometry=at, crs=4326)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_paths_are_plain_paths(load, points, tmp_path, monkeypatch, name):
    (tmp_path / "GIS").mkdir()
    points.to_file(tmp_path / "GIS" / name)
    (tmp_path / "GIS").rename(tmp_path / "!GIS")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert len(load(f"~/!GIS/{name}").records) == 24
    assert set(source_files(tmp_path / "!GIS")) == set((tmp_path / "!GIS").iterdir())


def test_a_shapefile_in_another_encoding_than_it_says(load, points, tmp_path):
    points.to_file(tmp_path / "a.shp", encoding="cp1252")
    (tmp_path / "a.cpg").write_text("UTF-8")
    with pytest.raises(InputError, match="as UTF-8"):
        load(tmp_path / "a.shp")


def test_a_gridded_climate_is_no_station(load, save):
    for source in ("world", save(b"CDF", "tmax.nc")):
        with pytest.raises(InputError, match="etmap map, interpolate or water"):
            load(source)
