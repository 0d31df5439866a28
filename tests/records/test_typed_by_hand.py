import shutil

import geopandas
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.records.site_lists import read_places
from etmap.settings.reading import TableOptions

MULTAN = {"lat": 30.2, "lon": 71.4, "elevation": 122}


@pytest.mark.parametrize(
    "rows",
    [
        "A,30,71,,,\n,,,1,20,5\n,,,2,20,5\nB,31,74,,,\n,,,3,20,5",
        "A,30,71,1,20,5\n,,,2,20,5\nB,31,74,Annual,30,15\n,,,3,20,5",
        "A,30,71,1,20,5\nSource: yearbook,,,,,\n,,,2,20,5\nB,31,74,3,20,5",
        "A,30,71,1,20,5\n-do-,30,71,2,20,5\nB,31,74,3,20,5",
        "A,30,71,1,20,5\ná.,30,71,2,20,5\nB,31,74,3,20,5",
    ],
    ids=["heading rows", "named on its Annual row", "a note", "ditto", "another spelling"],
)
def test_rows_find_their_station(read, rows):
    stations = read(f"Station,Lat,Lon,Month,Tmax,Tmin\n{rows}\n")
    assert stations.records["station"].tolist() == ["A", "A", "B"]
    assert stations.sites["lat"].tolist() == [30, 31]


@pytest.mark.parametrize("header", ["", "Hem"])
def test_a_hemisphere_in_the_next_cell(read, header):
    site = read(f"Lat,{header},Lon,{header},Month,Tmax,Tmin\n10.2,S,48.3,W,1,30,20\n").sites
    assert site[["lat", "lon"]].to_numpy().tolist() == [[-10.2, -48.3]]


def test_minutes_under_a_merged_header_are_not_dropped(read):
    with pytest.raises(InputError, match="minutes of 'Lat'"):
        read("Lat,,Lon,,Month,Tmax,Tmin\n30,45,71,50,1,20,5\n")


@pytest.mark.parametrize("form", ["%d-%b", "%b %d"])
def test_days_without_a_year_are_not_months_of_many_years(read, form):
    dates = pd.date_range("2020-03-25", periods=10)
    table = pd.DataFrame({"date": dates.strftime(form), "tmax": 25, "tmin": 12})
    with pytest.raises(InputError, match="no year"):
        read(table, **MULTAN)
    assert read(table.assign(year=2020), **MULTAN).records["date"].tolist() == dates.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "Fecha;Tª máx. (ºC);Tª mín. (ºC)\nmartes, 3 de marzo de 2020;21'5;5",
        "Fecha;Temperatura media de las máximas;Temperatura media de las mínimas\n"
        "2020-03-03;21,5;5",
        "Data Medicao;TEMPERATURA MAXIMA, DIARIA (AUT)(°C);TEMPERATURA MINIMA, DIARIA (AUT)(°C)\n"
        "terça-feira, 3 de março de 2020;21,5;5",
        "AAAAMMJJ;TX;TN\n20200303;21.5;5",
        "Date;Tx;Tn\nmardi 3 mars 2020;21,5;5",
        "Date,High (F),Low (F)\n3/3/2020,70.7,41",
        ",Temperature (°F),\nDate,Max,Min\n2020-03-03,70.7,41",
    ],
)
def test_one_day_in_several_countries(read, text):
    record = read(text, **MULTAN).records.iloc[0]
    assert record["date"] == pd.Timestamp("2020-03-03")
    assert (record["tmax"], record["tmin"]) == pytest.approx((21.5, 5))


def test_headers_that_differ_only_in_case(read):
    stations = read("Mes;TM;Tm\n1;20;5\n", column=["tmax=TM", "tmin=Tm"], **MULTAN)
    assert stations.records[["tmax", "tmin"]].to_numpy().tolist() == [[20, 5]]


def test_totals_of_a_month_need_no_option(read):
    stations = read("Month,Tmax,Tmin,Sunshine (h),ETo (in)\n4,35,20,240,6\n", **MULTAN)
    assert stations.records[["sunshine", "et0"]].iloc[0].tolist() == pytest.approx([8, 5.08])
    with pytest.raises(InputError, match="cannot be sunshine"):
        read("Date,Tmax,Tmin,Sunshine (h)\n2020-04-20,35,20,240\n", **MULTAN)


@pytest.mark.parametrize(
    ("headers", "values", "height"),
    [("Wind at 33 ft (m/s)", "4", 10.06), ("WS50M (m/s),WS10M (m/s)", "6,4", 10)],
)
def test_wind_from_higher_up(read, headers, values, height):
    stations = read(f"Month,Tmax,Tmin,{headers}\n1,20,5,{values}\n", **MULTAN)
    assert stations.values("u2") == pytest.approx([2.99], abs=0.01)
    assert stations.sources[0].columns[-1].height == pytest.approx(height, abs=0.01)


def test_every_part_of_a_shapefile_named(load, normals, tmp_path):
    points = geopandas.points_from_xy(normals.pop("lon"), normals.pop("lat"), crs=4326)
    geopandas.GeoDataFrame(normals, geometry=points).to_file(tmp_path / "stations.shp")
    assert len(load(list(tmp_path.iterdir())).records) == 24
    with pytest.raises(InputError, match=r"Give the \.shp"):
        load(tmp_path / "stations.dbf")


def test_a_zip_inside_a_zip(load, save, normals, tmp_path):
    shutil.make_archive(tmp_path / "b" / "inner", "zip", save(normals, "a/stations.csv").parent)
    with pytest.raises(InputError, match="zip inside a zip"):
        load(shutil.make_archive(tmp_path / "outer", "zip", tmp_path / "b"))


@pytest.mark.parametrize("count", [1, 5])
def test_sites_in_degrees_and_minutes_are_no_row_of_units(save, count):
    rows = "".join(f"Farm {number};37°{number}0'N;4°30' O\n" for number in range(count))
    places, _ = read_places(save(f"Nombre;Latitud;Longitud\n{rows}"), TableOptions())
    assert places["lat"].tolist() == pytest.approx([37 + number / 6 for number in range(count)])
    assert (places["lon"] == -4.5).all()


def test_a_first_day_with_units_in_its_cells_is_no_row_of_units(read):
    text = "Date,Tmax,Tmin\n" + "".join(f"{day} March 2020,2{day} °C,5 °C\n" for day in range(2, 8))
    assert read(text, **MULTAN).values("tmax").tolist() == [22, 23, 24, 25, 26, 27]


def with_notes_sheet(path, records, notes):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(notes).to_excel(book, sheet_name="Notes", index=False, header=False)
        records.to_excel(book, sheet_name="Data", index=False)
    return path


@pytest.mark.parametrize("sheet", [None, "Data"])
@pytest.mark.parametrize(
    "notes",
    [
        [["Temperatures in °C"], ["Wind in km/h"]],
        [["Column", "Unit"], ["tmax", "°C"], ["tmin", "°C"], ["u2", "km/h"]],
        [
            ["Variable", "Description", "Units"],
            ["u2", "Wind speed", "km/h"],
            ["rh", "Humidity", "%"],
        ],
    ],
)
def test_units_on_a_notes_sheet_count(load, normals, tmp_path, notes, sheet):
    book = with_notes_sheet(tmp_path / "book.xlsx", normals.assign(u2=1.85 * 3.6), notes)
    pd.testing.assert_frame_equal(load(book, sheet=sheet).records, load(normals).records)


def test_wind_said_to_be_converted_is_not_converted_again(load, normals, assert_same, tmp_path):
    notes = [["Wind in m/s, measured by an anemometer at 10 m and converted to 2 m"]]
    book = with_notes_sheet(tmp_path / "book.xlsx", normals.rename(columns={"u2": "Wind"}), notes)
    assert_same(load(book), load(normals))


def test_the_hour_of_reading_does_not_pass_for_humidity(read, days):
    with pytest.raises(InputError, match="may be hours"):
        read(days.assign(Hr=9))
    assert read(days.assign(Hr=9), column={"rh": "none"}).records.get("rh") is None
    assert set(read(days.assign(Hr=20), unit={"rh": "%"}).records["rh"]) == {20}
    assert set(read(days.assign(Hr=55)).records["rh"]) == {55}


@pytest.mark.parametrize(
    "note",
    [
        "Wind in m/s at 10 m. Temperatures adjusted to 2 m",
        "Wind in m/s at 10 m, temperatures adjusted to 2 m",
        "Wind in m/s at 10 m, not converted to 2 m",
        "Wind in m/s at 10 m, and must be converted to 2 m",
    ],
)
def test_wind_still_at_its_height_is_converted(load, normals, tmp_path, note):
    book = with_notes_sheet(
        tmp_path / "book.xlsx", normals.rename(columns={"u2": "Wind"}), [[note]]
    )
    assert load(book).values("u2") == pytest.approx(1.85 * 0.748, abs=0.001)
