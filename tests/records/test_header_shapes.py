import pandas as pd
import pytest

from etmap.errors import InputError, Question
from etmap.settings.reading import ReadOptions
from etmap.tables.cells import text_rows
from etmap.tables.files import find_files
from etmap.tables.formats.frames import read_frame
from etmap.tables.headers import Lexicon
from etmap.tables.read import read_cells
from etmap.variables import STATION_COLUMNS

ROWS = [[f"2021-06-0{day}", f"3{day}.5", f"2{day}.5", f"6{day}"] for day in range(1, 6)]
NAMES = ["date", "tmax", "tmin", "rh"]
UNKNOWN = ["Kun", "Issiq", "Sovuq", "Namlik"]


def lines(delimiter, start="", end=""):
    return "".join(f"{start}{delimiter.join(row)}{end}\n" for row in ROWS)


def lexicon(any_header):
    return Lexicon(STATION_COLUMNS, ReadOptions.checked({}), any_header=any_header)


@pytest.fixture
def split(save):
    """The headers of a text or file, and its rows with no blanks after the last header."""

    def run(content, *, any_header=False):
        path = save(content, "table.txt") if isinstance(content, str) else content
        (cells,) = read_cells(find_files(path)[0], lexicon(any_header))
        return cells.headers, [row[: len(cells.headers)] for row in text_rows(cells.body)]

    return run


LOGGER = """\
                  Temp     Hi    Low   Out  Wind  Wind           In
  Date    Time     Out   Temp   Temp   Hum Speed   Dir   Rain   Hum
-------------------------------------------------------------------
13/06/21 12:00a   30.4   30.6   30.1    63   7.9   WSW   0.00    40
13/06/21  1:00a   29.3   29.5   29.1    67   7.6   WSW   0.00    40
13/06/21  2:00a   28.6   28.8   28.1    69   7.6   WSW   0.00    40
"""
TABBED_LOGGER = (
    "\t\tTemp\tHi\tLow\tOut\tWind\tWind\t\tIn \n"
    "Date\tTime\tOut\tTemp\tTemp\tHum\tSpeed\tDir\tRain\tHum\n"
) + "".join("\t".join(line.split()) + "\n" for line in LOGGER.splitlines()[3:])


@pytest.mark.parametrize("any_header", [False, True])
@pytest.mark.parametrize("text", [LOGGER, TABBED_LOGGER], ids=["spaces", "tabs"])
def test_words_above_one_another_are_one_name(split, text, any_header):
    headers, rows = split(text, any_header=any_header)
    wanted = "Date,Time,Temp Out,Hi Temp,Low Temp,Out Hum,Wind Speed,Wind Dir,Rain,In Hum"
    assert headers == wanted.split(",")
    assert rows[0][:2] + rows[0][5:8] == ["13/06/21", "12:00a", "63", "7.9", "WSW"]


@pytest.mark.parametrize(
    ("header", "wanted"),
    [
        (",Max,Min,\nDate,Temp,Temp,RH", "Date,Max Temp,Min Temp,RH"),
        (",Max,Min,\n,Air,Air,\nDate,Temp,Temp,RH", "Date,Max Air Temp,Min Air Temp,RH"),
        ("Date,Temp,,RH\n,Max,Min,\n,°C,°C,%", "Date,Temp Max (°C),Temp Min (°C),RH (%)"),
        ("Date,Tmax,Tmin,RH,\n,,,07:00,13:00", "Date,Tmax,Tmin,RH 07:00,RH 13:00"),
        ("Date,Tmax,Tmin,RH\n(1),(2),(3),(4)", "Date,Tmax,Tmin,RH"),
        ("Kun,Issiq,Sovuq,Namlik\n1,2,3,4", "Kun,Issiq,Sovuq,Namlik"),
        (",Air,Air,Soil\nDate,Tmax,Tmin,Temp", "Date,Air Tmax,Air Tmin,Soil Temp"),
        (",,,9am,,3pm,\nDate,Tmax,Tmin,T,RH,T,RH", "Date,Tmax,Tmin,9am T,9am RH,3pm T,3pm RH"),
        ("Station,Alder,,\ndate,tmax,tmin,rh", "date,tmax,tmin,rh"),
    ],
)
def test_stacked_headers(split, header, wanted):
    headers, rows = split(f"{header}\n{lines(',')}", any_header=True)
    assert (headers, [row[:4] for row in rows]) == (wanted.split(","), ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "date tmax tmin rh\nF F %\n" + lines(" "),
        "date\t\ttmax\ttmin\trh\n\tF\tF\t%\n" + lines("\t"),
    ],
)
def test_a_short_row_of_units_goes_under_its_names(split, text):
    assert split(text) == (["date", "tmax (F)", "tmin (F)", "rh (%)"], ROWS)


def test_first_records_with_words_for_their_values_are_no_header(split):
    headers, rows = split("2021-05-31,Nulo,Nulo,Nulo\n" + lines(","), any_header=True)
    assert (headers, len(rows)) == ([""] * 4, 6)


def test_text_under_the_name_of_a_workbook(split, save):
    assert split(save("\t".join(NAMES) + "\n" + lines("\t"), "a.xls")) == (NAMES, ROWS)
    with pytest.raises(InputError, match="a web page with no table"):
        split(save("<html><table></table></html>", "a.xls"))


def test_fixed_width_with_blank_cells_and_spaces_in_names(split):
    headers, rows = split(
        "Daily report\n\n"
        "Station     Date        Max Temp  Min Temp   Evap   Rain\n"
        "=========   ==========  ========  ========   ====   ====\n"
        "El Aliso    2021-06-01      31.5      21.5           0.5\n"
        "El Aliso    2021-06-02                 9.5          12.5\n"
        "El Aliso    2021-06-03      33.5      23.5\n"
    )
    assert headers == ["Station", "Date", "Max Temp", "Min Temp", "Evap", "Rain"]
    assert rows[1] == ["El Aliso", "2021-06-02", "", "9.5", "", "12.5"]


@pytest.mark.parametrize("any_header", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "date\t\ttmax\ttmin\trh\n" + lines("\t"),
        ",date,tmax,tmin,rh\n" + lines(","),
        "No,date,tmax,tmin,rh\n" + lines(","),
        "# date tmax tmin rh\n" + lines(" "),
        "date,tmax,tmin,rh\n" + lines(",", end=","),
        "date,tmax,tmin,rh\n" + lines(";"),
        "date,tmax,tmin,rh\n" + lines(" "),
        "date tmax tmin rh\n" + lines("\t"),
        '"date,tmax,tmin,rh"\n' + lines(",", '"', '"'),
        "date,tmax,tmin,rh\n----,----,----,--\n" + lines(","),
    ],
)
def test_names_stand_over_their_values(split, text, any_header):
    assert split(text, any_header=any_header) == (NAMES, ROWS)


@pytest.mark.parametrize("delimiter", [",", " "])
def test_row_names_have_no_header(split, delimiter):
    headers, rows = split(delimiter.join(NAMES) + "\n" + lines(delimiter, f'"7"{delimiter}'))
    assert (headers, rows[0]) == (["", *NAMES], ["7", *ROWS[0]])


@pytest.mark.parametrize(
    "text",
    [
        "date,tmax,tmin\n" + lines(","),
        "date,tmax,tmean,tmin,rh\n" + lines(","),
        "date,,tmax,tmin,rh\n" + lines(",", end=","),
    ],
)
def test_an_unclear_shift_is_a_question_that_numbers_answer(split, save, load, text):
    with pytest.raises(Question, match="which value belongs to which name"):
        split(text)
    column = {"date": "1", "tmax": "2", "tmin": "3", "rh": "4"}
    records = load(save(text), column=column, lat=30.2, lon=71.4, elevation=120).records
    assert records[["tmax", "tmin"]].iloc[0].tolist() == [31.5, 21.5]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", " ", "   "])
@pytest.mark.parametrize("names", [UNKNOWN, [""] * 4], ids=["unknown", "none"])
def test_any_table_is_found_by_its_shape(split, delimiter, names):
    body = lines(delimiter) if delimiter == "," else lines(delimiter).replace(".", ",")
    title = f"Hisobot, 2021\nKenglik:{delimiter}30.2{delimiter}Uzunlik:{delimiter}71.4\n\n"
    header = delimiter.join(names) if any(names) else ""
    headers, rows = split(f"{title}{header}\n{body}\nManba: arxiv\n", any_header=True)
    assert headers == names
    assert [cell.replace(",", ".") for cell in rows[0]] == ROWS[0]


def test_a_workbook_with_unknown_names_and_units(split, tmp_path):
    grid = [
        ["Hisobot", "", "", ""],
        ["Stansiya", "Alder", "", ""],
        UNKNOWN,
        ["", "°C", "°C", "%"],
        *ROWS,
    ]
    pd.DataFrame(grid).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    wanted = ["Kun", "Issiq (°C)", "Sovuq (°C)", "Namlik (%)"]
    assert split(tmp_path / "a.xlsx", any_header=True) == (wanted, ROWS)


@pytest.mark.parametrize("names", [UNKNOWN, None])
def test_a_frame_keeps_every_row(names):
    cells = read_frame(pd.DataFrame(ROWS, columns=names), lexicon(True), "table", "table")
    assert (cells.headers, text_rows(cells.body)) == (names or [""] * 4, ROWS)


@pytest.mark.parametrize(
    ("header", "cause"), [("", r"no header row\. "), (",".join(UNKNOWN), "it has 'Kun, Issiq")]
)
def test_a_table_without_known_names_says_why(split, header, cause):
    with pytest.raises(InputError, match=cause):
        split(f"{header}\n{lines(',')}")
