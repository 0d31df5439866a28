"""Records as offices file them: by sheet, year and month, with their units in a title."""

import datetime
import time

import openpyxl
import pandas as pd
import pytest

from etmap.errors import InputError

PLACE = ["Lat 36.85 N, Lon 2.4 W, Alt 25 m"]
HERE = {"lat": 36.85, "lon": -2.4, "elevation": 25}
SITES = "station,lat,lon,elevation\nA,36.85,-2.4,25\nB,36.9,-2.3,60\n"


def months(tmax=20, **more):
    return [["Month", "Tmax", "Tmin", *more]] + [[m, tmax, 9, *more.values()] for m in range(1, 13)]


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def tmax_by(stations, *keys):
    return stations.records.groupby(list(keys), observed=True)["tmax"].mean().to_dict()


@pytest.fixture
def book(tmp_path):
    def write(sheets, name="Almeria.xlsx", hidden=(), stray=None):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in rows:
                sheet.append(row)
            if stray:
                sheet[stray] = " "
        workbook.save(tmp_path / name)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["{}", "Year {}", "Almeria {}", "Datos {}"])
def test_a_sheet_for_each_year(load, book, name):
    path = book({name.format(2019): [PLACE, *months(20)], name.format(2020): months(21)})
    assert tmax_by(load(path), "station", "year") == {("Almeria", 2019): 20, ("Almeria", 2020): 21}


@pytest.mark.parametrize("name", ["{0}_{1}.csv", "{0}{1}.csv", "{0}/{1}.csv", "{1}/{0}.csv"])
def test_a_file_for_each_station_and_year(load, save, tmp_path, name):
    wanted = {("A", 2019): 20, ("A", 2020): 21, ("B", 2019): 22, ("B", 2020): 23}
    for key, tmax in wanted.items():
        save(text(months(tmax)), "in/" + name.format(*key))
    assert tmax_by(load(tmp_path / "in", sites=save(SITES)), "station", "year") == wanted


def test_a_table_for_each_year_with_februarys_own_length(read):
    tables = [[[f"Year: {y}"], *months(**{"ETo (mm/month)": 58})] for y in (2019, 2020)]
    records = read(text(tables[0] + tables[1]), **HERE).records
    assert records.query("month == 2")["et0"].tolist() == pytest.approx([58 / 28, 2])


def test_a_position_in_cells_above_another_line_of_the_title(read):
    title = [["Lat 30.2 N", "Lon 71.4 E", "Alt 122 m"], ["Year: 2019"]]
    sites = read(text([*title, *months()])).sites
    assert sites[["lat", "lon", "elevation"]].to_numpy().tolist() == [[30.2, 71.4, 122]]


@pytest.mark.parametrize("header", ["Day", "Date"])
def test_a_sheet_for_each_month(load, book, header):
    days = [PLACE, [header, "Tmax", "Tmin"], *([day, 17, 6] for day in range(1, 29))]
    stations = load(book({"Feb": days, "Marzo": days}, "Almeria 2019.xlsx"))
    assert stations.sites.index.tolist() == ["Almeria"]
    assert stations.records["date"].iloc[[0, -1]].astype(str).tolist() == [
        "2019-02-01",
        "2019-03-28",
    ]


def test_a_copied_sheet_that_kept_its_title(load, book):
    rows = [PLACE, ["Year: 2019"], *months()]
    with pytest.raises(InputError, match="title says year 2019, but the sheet is named '2020'"):
        load(book({"2019": rows, "2020": rows}))


@pytest.mark.parametrize(
    "names", [("north_2023", "south_2024"), ("a_2023-05-01", "a_2024-06-02"), ("20001", "20012")]
)
def test_other_numbers_in_names_are_no_years(load, save, names):
    stations = load([save(text([PLACE, *months()]), f"{name}.csv") for name in names])
    assert tuple(stations.sites.index) == names
    assert set(stations.records["step"]) == {"normal"}


def test_stations_named_like_times(load, book):
    listed = [["station", "lat", "lon"], [2001, 36.85, -2.4], [2002, 37.5, -2.4]]
    for sheets in (
        {"2001": months(20), "2002": months(21), "Sites": listed},
        {"2001": [PLACE, *months(20)], "2002": [["Lat 37.5 N Lon 2.4 W"], *months(21)]},
    ):
        wanted = {("2001", "normal"): 20, ("2002", "normal"): 21}
        assert tmax_by(load(book(sheets)), "station", "step") == wanted
    by_doy = [PLACE, ["Year", "Day", "Tmax", "Tmin"], *([2019, d, 17, 6] for d in range(1, 41))]
    stations = load(book({"Mayo": by_doy, "Mar del Plata": by_doy}))
    assert stations.sites.index.tolist() == ["Mar del Plata", "Mayo"]
    assert set(stations.records["month"]) == {1, 2}


def test_a_book_for_each_station_and_a_sheet_for_each_variable(load, book, save):
    humidity = [["Month", "RH"], *([month, 60] for month in range(1, 13))]
    books = [
        book({"Temp": months(t), "Hum": humidity}, f"{n}.xlsx") for n, t in [("A", 20), ("B", 21)]
    ]
    stations = load(books, sites=save(SITES))
    assert tmax_by(stations, "station", "rh") == {("A", 60): 20, ("B", 60): 21}


def test_hidden_records_are_skipped_aloud_and_hidden_sites_used(load, book, said):
    sites = [row.split(",") for row in SITES.split()]
    path = book({"A": months(20), "B": months(21), "Sites": sites}, hidden=("B", "Sites"))
    assert tmax_by(stations := load(path), "station") == {"A": 20}
    assert "[B]: hidden" in said(stations, "file-skipped")
    assert tmax_by(load(path, sheet="B", sites=path), "station") == {"B": 21}


def test_cells_formatted_as_percent_or_time(load, book):
    rows = months(**{"RH (%)": 0.55, "Sunshine": datetime.time(8, 30)})
    records = load(book({"Data": rows}), **HERE).records
    assert records[["rh", "sunshine"]].mean().tolist() == pytest.approx([55, 8.5])


def test_an_id_that_lost_its_zeros_in_one_sheet(load, book):
    sheets = {"2019": months(station=412), "2020": months(station="0412")}
    assert tmax_by(load(book(sheets), **HERE), "station", "year").keys() == {
        ("0412", 2019),
        ("0412", 2020),
    }
    sheets["Sites"] = [["station", "lat", "lon"], [412, 36.85, -2.4], ["0412", 37.5, -2.4]]
    assert load(book(sheets)).sites["lat"].to_dict() == {"0412": 37.5, "412": 36.85}


def test_stray_cells_and_row_numbers(load, book, said):
    rows = [[], [], *([None, *row] for row in months())]
    rows[4][2] = "dry"
    stations = load(book({"Data": rows}, stray="XFD300"), **HERE)
    assert "row 5: Tmax 'dry'" in said(stations, "not-a-number")


COLD_DAYS = "date,tmax,tmin,wind\n" + "".join(f"2020-03-0{day},32,23,9\n" for day in range(1, 6))


@pytest.mark.parametrize(
    ("above", "below", "tmax", "u2"),
    [
        ("Temperatures in °F; wind in km/h", "", 0, 2.5),
        ("(c) Met office. Temperature (F); wind in km/h", "", 0, 2.5),
        ("Units: deg F and km/h", "", 0, 2.5),
        ("", "Note: degrees Fahrenheit. Wind in km/h at 10 m.", 0, 1.87),
        ("Wind (km/h)\nM/s Langley Farms; days over 90 °F are marked", "", 32, 2.5),
    ],
)
def test_units_in_a_title_or_note(read, above, below, tmax, u2):
    records = read(
        f"{above}\n{COLD_DAYS}{below}", **HERE, wind_height=None if " at " in above + below else 2
    ).records
    assert records[["tmax", "u2"]].mean().tolist() == pytest.approx([tmax, u2], abs=0.01)


def test_two_units_in_a_title_are_asked_about(read):
    content = f"Converted from °F to °C; wind in km/h\n{COLD_DAYS}"
    with pytest.raises(InputError, match="notes name °C and °F"):
        read(content, **HERE)
    assert read(content, unit=["temperature=C"], wind_height=2, **HERE).records["tmax"].mean() == 32


def test_the_first_titles_unit_holds_for_the_tables_under_it(read):
    tables = [[f"Station: {name}"] for name in "AB"]
    rows = [["Temperatures in °F"], tables[0], PLACE, *months(68), tables[1], PLACE, *months(77)]
    assert tmax_by(read(text(rows)), "station") == pytest.approx({"A": 20, "B": 25})


def test_a_numbered_title_names_the_variable(read):
    table = "Table 3. Reference ET (mm/day)\nYear,Jan,Feb,Mar\n2019,1.5,2,3\n"
    assert read(table, **HERE).records["et0"].tolist() == [1.5, 2, 3]


@pytest.mark.parametrize(
    "content",
    ["x" + " _" * 30_000 + "\nYear,Jan,Feb,Mar\n2019,1,2,3", "lat,lon\n" + "1" * 60_000 + "x,1"],
    ids=["title", "coordinate"],
)
def test_a_very_long_cell_is_refused_quickly(read, content):
    start = time.process_time()
    with pytest.raises(InputError):
        read(content)
    assert time.process_time() - start < 5


def test_what_an_index_holds(load, days, assert_same):
    one = days.drop(columns="station").set_index("date")
    assert_same(load(pd.concat({"A1": one.rename_axis(None)})), load(days))
    assert_same(load(days.set_index("date").rename_axis("valid")), load(days))
    means = one.groupby([one.index.year, one.index.month]).median()
    assert load(means).records[["year", "month"]].to_numpy().tolist() == [[2020, 1], [2020, 2]]
    assert list(means.index.names) == ["date", "date"]


@pytest.mark.parametrize(
    ("stamp", "span"),
    [
        ("YS", "years"),
        ("YE", "years"),
        ("QS", "quarters"),
        ("QE", "quarters"),
        ("QS-DEC", "quarters"),
    ],
)
def test_longer_means_do_not_pass_for_a_month(load, days, stamp, span):
    means = days.head(5).assign(date=pd.date_range("2001", periods=5, freq=stamp))
    with pytest.raises(InputError, match=f"means of {span}"):
        load(means)
    assert set(load(means, step="monthly").records["step"]) == {"monthly"}


def test_quarters_do_not_hide_among_files_of_months(load, save, days):
    months = days.head(12).assign(date=pd.date_range("2001", periods=12, freq="MS"))
    quarters = months.assign(station="B2", date=pd.date_range("2001", periods=12, freq="QS"))
    with pytest.raises(InputError, match=r"b\.csv.*means of quarters"):
        load([save(months, "a.csv"), save(quarters, "b.csv")])
