"""Every sheet, table, row and reading option is used, named in a finding, or stops the run."""

import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.physics.calendar import MONTH_NAMES
from etmap.records.site_lists import read_places
from etmap.settings.reading import TableOptions

PLACE = {"lat": 36.85, "lon": -2.4, "elevation": 25}


@pytest.fixture
def book(tmp_path):
    def write(**sheets):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
            for name, table in sheets.items():
                table.to_excel(writer, sheet_name=name, index=False)
        return tmp_path / "book.xlsx"

    return write


@pytest.fixture
def hours():
    stamps = pd.date_range("2020-06-01", periods=72, freq="h")
    warmth = (22 - 6 * np.cos(stamps.hour / 12 * np.pi)).to_numpy().round(1)
    return pd.DataFrame({"station": "A1", **PLACE, "date": stamps, "temp": warmth, "rh": 50.0})


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"column": {"rhh": "none"}}, "--column rhh=none"),
        ({"column": {"rs": "none"}}, "--column rs=none"),
        ({"unit": {"rs": "W/m2"}}, "--unit rs="),
        ({"sheet": "Data"}, "--sheet Data"),
        ({"date_order": "dmy"}, "--date-order dmy"),
        ({"decimal": "comma"}, "--decimal comma"),
        ({"encoding": "cp1251"}, "--encoding cp1251"),
        ({"wind_height": 10}, "--wind-height"),
        ({"step": "daily"}, "--step daily"),
    ],
)
def test_an_option_with_nothing_to_act_on_is_named(normals, load, said, options, flag):
    assert flag in said(load(normals, **options), "unused-option")


def test_options_that_act_are_not_named(days, read, load, book):
    typed = days.assign(date=days["date"].dt.strftime("%d/%m/%Y"), Humidity=50, odd=1)
    options = {"date_order": "dmy", "decimal": "point", "column": {"rh": "none", "odd": "none"}}
    assert not read(typed, encoding="utf-8", step="daily", **options).findings
    typed = typed.astype({"tmax": str})  # a workbook's true numbers have no mark
    assert not load(book(Data=typed, Old=typed), sheet="data", **options).findings


@pytest.mark.parametrize(
    ("elevation", "decimal", "acts"),
    [("1250", "comma", False), ("1,250", "comma", True), ("1.250", "comma", True)],
)
def test_a_decimal_mark_acts_where_a_number_depends_on_it(days, read, elevation, decimal, acts):
    findings = read(days.assign(elevation=elevation), decimal=decimal).findings
    assert ("unused-option" not in [finding.code for finding in findings]) == acts


def test_a_total_among_the_records_is_named_and_one_under_them_is_not(days, read, said):
    table = days.astype({"date": str})
    table.loc[[10, 59], "date"] = "Total"
    assert "(line 12)" in said(read(table), "summary-row")


def test_a_filled_column_without_a_header_is_named(days, read):
    stations = read(days.assign(**{"": 55.5}))
    assert stations.sources[0].unused_numeric == ("column 8 (no header)",)


def test_a_named_column_that_gives_way_is_named(days, read, said):
    table = days.assign(low=1.5, high=2.5)
    stations = read(
        table, column={"u2": "low", "wind": "high"}, unit={"wind": "m/s"}, wind_height=10
    )
    assert "--column u2=low" in said(stations, "unused-option")


def test_a_table_of_other_sites_is_named(days, load, said):
    stations = load(days, sites=pd.DataFrame([{"station": "B7", **PLACE}]))
    assert "B7" in said(stations, "unused-sites")


def test_every_skipped_file_is_named(days, save, load, said):
    save("a,b\n1,2\n", "in/first.csv")
    save("a,b\n1,2\n", "in/second.csv")
    message = said(load(save(days, "in/days.csv").parent), "file-skipped")
    assert "first.csv" in message
    assert "second.csv" in message


def test_a_side_file_of_a_service_is_named(days, save, load, said):
    save("Stations_ID;Geraet\n1;PT 100\n", "in/Metadaten_Geraete_1.txt")
    assert "Metadaten_Geraete_1" in said(load(save(days, "in/days.csv").parent), "file-unused")


def test_skipped_sheets_are_named_with_their_cause(days, book, load, said):
    wet = days[["station", "date"]].assign(**{"rain (buckets)": 1})
    as_text = pd.DataFrame({"a": ["1.5"] * 9, "b": ["2.5"] * 9})
    message = said(load(book(Wet=wet, Odd=as_text, Days=days)), "file-skipped")
    assert all(word in message for word in ("[Wet]", "buckets", "[Odd]"))


def test_a_skipped_sheet_of_sites_is_named(days, book, load, said):
    good = pd.DataFrame([{"station": "A1", **PLACE}])
    sites = book(Good=good, Bad=good[["station", "lat"]])
    assert "[Bad]" in said(load(days, sites=sites), "file-skipped")


def test_a_layer_without_points_is_named(days, tmp_path, load, said):
    import geopandas
    import pyogrio

    points = geopandas.points_from_xy(days["lon"], days["lat"], crs=4326)
    geopandas.GeoDataFrame(days, geometry=points).to_file(tmp_path / "a.gpkg", layer="days")
    pyogrio.write_dataframe(days, tmp_path / "a.gpkg", layer="more_days")
    assert "more_days" in said(load(tmp_path / "a.gpkg"), "file-skipped")


def test_unread_variables_of_a_wide_table_are_named(normals, load, said):
    year = normals.head(12)
    rows = {"tmax": year["tmax"], "tmin": year["tmin"], "rain (buckets)": year["rh"]}
    wide = pd.DataFrame(rows).set_axis(MONTH_NAMES).T.reset_index(names="element")
    assert "buckets" in said(load(wide.assign(**PLACE)), "file-skipped")
    assert not load(wide.assign(**PLACE), column={"rain": "none"}).findings

    rows = {"tmax": year["tmax"], "tmin": year["tmin"], "hum": year["rh"], "snow": year["rh"]}
    flat = {f"{name}_{at + 1}": value for name in rows for at, value in rows[name].items()}
    assert "snow" in load(pd.DataFrame([PLACE | flat])).sources[0].unused


def test_a_table_of_rain_alone_is_named(days, save, load, said):
    gauge = days.drop(columns=["tmax", "tmin"]).assign(station="G", rain=1)
    assert "gauge.csv" in said(load([save(days), save(gauge, "gauge.csv")]), "rain-only")


def test_a_second_table_of_other_variables_is_refused(days, read):
    first = days[["date", "tmax", "tmin"]].head(30).to_csv(index=False)
    second = days[["date"]].tail(30).assign(rs=14, u2=2).to_csv(index=False)
    with pytest.raises(InputError, match="line 32: a second header has 'rs' where"):
        read(first + second, **PLACE)


def test_a_bad_date_is_named_whatever_the_station_is_called(days, read, said):
    table = days.assign(station="Media Luna", date=days["date"].astype(str))
    table.loc[5, "date"] = "2020-01-36"
    assert "2020-01-36" in said(read(table), "bad-date")


def test_a_bad_date_is_named_on_a_row_of_rain_alone(days, read, said):
    table = days.assign(date=days["date"].astype(str), rain=1)
    table.loc[5, ["date", "tmax", "tmin"]] = "2020-01-36", np.nan, np.nan
    assert "2020-01-36" in said(read(table), "bad-date")


def test_a_place_without_a_position_is_named(save):
    path = save("name,lat,lon\nFarm A,30,70\nFarm B,,\nFarm C,31,71\nSource: survey,,\n")
    places, (finding,) = read_places(path, TableOptions())
    assert places["name"].tolist() == ["Farm A", "Farm C"]
    assert "no position: Farm B." in finding.message


def test_an_impossible_hour_is_named(hours, read, said):
    hours.loc[30, "temp"] = 85
    assert "line 32" in said(read(hours), "impossible-value")
    with pytest.raises(InputError, match="line 32"):
        read(hours, strict=True)


def test_an_unreadable_hour_is_named(hours, read, said):
    hours = hours.astype({"temp": object})
    hours.loc[30, "temp"] = "2o.5"
    assert "2o.5" in said(read(hours), "tmean-column")


def test_a_repeated_hour_is_named(hours, read, said):
    again = pd.concat([hours, hours.loc[[2]].assign(temp=15)])
    assert "line 4" in said(read(again), "repeated-time")
