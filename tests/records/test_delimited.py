import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from etmap.errors import EtmapError, InputError
from etmap.records.read import read_stations
from etmap.settings.reading import ReadOptions

HEADERS = {
    "station": ["station", "Station ID", "Estación"],
    "lat": ["lat", "Latitude", "Latitud"],
    "lon": ["lon", "Longitude", "Long."],
    "elevation": ["elevation", "Altitude"],
    "month": ["month", "Mes", "Mois"],
    "date": ["date", "Fecha"],
    "tmax": ["tmax", "Max. temp", "Température maximale"],
    "tmin": ["tmin", "T min", "Temperatura mínima"],
}
MONTHS = [
    [str(month) for month in range(1, 13)],
    pd.date_range("2001-01", periods=12, freq="MS").month_name().tolist(),
    ["ene", "feb", "mar", "abr", "may", "jun", "jul", "ago", "sep", "oct", "nov", "dic"],
    [
        "janv.",
        "févr.",
        "mars",
        "avr.",
        "mai",
        "juin",
        "juil.",
        "août",
        "sept.",
        "oct.",
        "nov.",
        "déc.",
    ],
]
IDS = [
    "007",
    "NA",
    "null",
    "1e5",
    "São Tomé",
    'St. "X"',
    "a;b,c",
    "-1",
    "=1+1",
    "nan",
    "1.50",
    "True",
]
reusing_files = settings(max_examples=40, suppress_health_check=list(HealthCheck))


@st.composite
def tables(draw):
    """Two stations' temperatures, with a gap."""
    ids = sorted(draw(st.lists(st.sampled_from(IDS), min_size=2, max_size=2, unique=True)))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    start = draw(st.dates(pd.Timestamp("1950").date(), pd.Timestamp("2024").date()))
    times = draw(
        st.sampled_from([{"month": range(1, 13)}, {"date": pd.date_range(start, periods=35)}])
    )
    table = pd.concat(
        pd.DataFrame(
            {"station": station, "lat": random.uniform(-9, 9), "lon": random.uniform(-179, 179)}
            | {"elevation": int(random.integers(0, 3000)), **times}
        )
        for station in ids
    ).round({"lat": 3, "lon": 3})
    table["tmin"] = random.uniform(-3, 3, len(table)).round(1) + 0.05
    table["tmax"] = np.where(np.arange(len(table)) == 3, np.nan, table["tmin"] + 12)
    return table.reset_index(drop=True)


@st.composite
def saved(draw, table):
    """The table as someone might have saved it."""

    def pick(*choices):
        return draw(st.sampled_from(choices))

    delimiter, mark = pick((",", "."), (";", ","), ("\t", "."), ("\t", ","), (",", ","), ("|", "."))
    unit, gap = pick("°C", "°F"), pick("", "NA", "-", "n/a", "-999", "-99.9", "M")
    cells = table.astype(object)
    for name in ("tmax", "tmin"):
        values = table[name] * 1.8 + 32 if unit == "°F" else table[name]
        cells[name] = values.map(lambda v: (gap if np.isnan(v) else f"{v:.2f}").replace(".", mark))
    for name, letters in (("lat", "NS"), ("lon", "EW")):
        form = pick("{0:.3f}", "{1:.3f} {2}", "{1:.3f}°{2}")
        cells[name] = [
            form.format(v, abs(v), letters[v < 0]).replace(".", mark) for v in table[name]
        ]
    if "month" in table:
        names = pick(*MONTHS)
        cells["month"] = [names[month - 1] for month in table["month"]]
    else:
        cells["date"] = table["date"].dt.strftime(
            pick("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y")
        )
    cells = cells[draw(st.permutations(list(table)))]
    case = pick(str.upper, str.lower, str.title)
    header = [case(pick(*HEADERS[name])) for name in cells]
    units = [unit if name in ("tmax", "tmin") else "" for name in cells]
    head = pick(
        [header, units], [[f"{h} ({u})" if u else h for h, u in zip(header, units, strict=True)]]
    )
    rows = cells.to_numpy().tolist()
    rows.insert(draw(st.integers(0, len(rows))), pick([], [""] * len(header)))
    title = pick(
        [], [["Climate, 1991-2020; all stations"], []], [["Station", "list"], ["Year", "2020"]]
    )
    footer = pick([], [[], ["Source: the weather service"]])
    stream = io.StringIO()
    quoting, ending = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), pick("\n", "\r\n", "\r")
    writer = csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows([*title, *head, *rows, *footer])
    return stream.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))


@reusing_files
@given(st.data())
def test_any_dialect_reads_back_unchanged(save, data):
    table = data.draw(tables())
    stations = read_stations([save(data.draw(saved(table)))], ReadOptions(no_screening=True))
    assert stations.records["station"].tolist() == table["station"].tolist()
    for name in ("lat", "lon", "elevation"):
        np.testing.assert_allclose(stations.site_values(name), table[name], atol=1e-9)
    for name in ("tmax", "tmin"):
        np.testing.assert_allclose(stations.values(name), table[name], atol=1e-9)
    time = "month" if "month" in table else "date"
    assert stations.records[time].tolist() == table[time].tolist()
    assert {finding.code for finding in stations.findings} <= {"missing-code"}


@reusing_files
@given(st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(save, data):
    content = bytearray(data.draw(saved(data.draw(tables()))))
    for _ in range(3):
        at = data.draw(st.integers(0, min(len(content), 400)))
        content[at : at + data.draw(st.integers(0, 30))] = data.draw(
            st.sampled_from([b"", b'"', b"\n", b",", b";", b"\0", b"\xff", b"9" * 25, b"-", b"(x)"])
        )
    path = save(bytes(content))
    try:
        assert not read_stations([path], ReadOptions()).records.empty
    except EtmapError as error:
        assert path.name in str(error)


def test_an_annual_row_and_totals_are_no_records(read, normals, assert_same):
    annual = normals.head(1).assign(month="Annual")
    total = normals.head(1).assign(station="Average", name="", lat=38.7, month=1)
    assert_same(read(pd.concat([annual, normals, total])), read(normals))


def test_a_station_named_on_its_first_row_only(read, normals, assert_same):
    sparse = normals.astype(object)
    sparse.loc[sparse["month"] > 1, ["station", "name", "lat", "lon", "elevation"]] = ""
    assert_same(read(sparse), read(normals))


def test_max_and_min_under_merged_cells(read):
    stations = read(
        "Month,Humidity,,Temperature,\n,Max,Min,Max,Min\n,%,%,°F,°F\nJul,90,40,86,59\n",
        lat=40, lon=-4, elevation=700,
    )  # fmt: skip
    assert stations.records.iloc[0, 5:].to_dict() == {
        "tmax": 30,
        "tmin": 15,
        "rh_max": 90,
        "rh_min": 40,
    }


def test_columns_set_apart_by_spaces(read, days, assert_same):
    assert_same(read(days.to_string(index=False)), read(days))
    days.loc[5, "tmax"] = np.nan
    lined_up = read(days.to_string(index=False, na_rep=""))
    pd.testing.assert_frame_equal(lined_up.records, read(days).records)
    with pytest.raises(InputError, match=r"line 7.*Write NA"):
        read(days.to_csv(index=False, sep=" ").replace("  ", " "))


def test_files_joined_end_to_end(read, normals, assert_same):
    first, second = normals.head(12), normals.tail(12)
    assert_same(read(first.to_csv(index=False) + second.to_csv(index=False)), read(normals))
    reordered = second[[*second.columns[:-3], "u2", "rh", "sunshine"]]
    assert_same(read(first.to_csv(index=False) + reordered.to_csv(index=False)), read(normals))
    with pytest.raises(InputError, match="line 14: a second header"):
        read(first.to_csv(index=False) + second.iloc[:, ::-1].to_csv(index=False))


@pytest.mark.parametrize("line", [2, 30, 250])
@pytest.mark.parametrize("cells", ["17,5,4", "17,5,4,2,1"])
def test_a_row_with_too_many_values_is_refused(read, line, cells):
    rows = [f"{day:%Y-%m-%d},17,4" for day in pd.date_range("2020-01-01", periods=300)]
    rows[line - 2] = f"2019-01-01,{cells}"
    with pytest.raises(InputError, match=f"line {line}: has more values"):
        read("\n".join(["date,tmax,tmin", *rows]), lat=40, lon=-4)


@pytest.mark.parametrize("rows", [[3], [3, 9]])
def test_a_stray_quote_does_not_swallow_rows(read, normals, rows):
    lines = normals.to_csv(index=False).splitlines()
    for row in rows:
        lines[row] = lines[row].replace("Alm", '"Alm')
    with pytest.raises(InputError, match="line 4: a quotation mark"):
        read("\n".join(lines))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("month,tmax,tmin\n", "no records"),
        ("1,30.5,12\n2,31,13\n", "no header row"),
        ("tmax,tmin\n30,12\n", "no date or month column"),
        ("month,tmax,tmin\nWinter,30,12\n", "'Winter' is no month"),
        ("month,day,tmax,tmin\n1,1,30,12\n", "no year"),
        ("month,rain\n1,30\n", "--column tmax=HEADER"),
        ("month,tmax,Night\n1,20,5\n", "no tmin.*not recognised: Night"),
        ("month,tmax,tmin\n1,hot,5\n", "line 2: tmax 'hot' is no number"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
    ],
)
def test_what_cannot_be_read_says_why(read, content, message):
    with pytest.raises(InputError, match=f"stations.csv.*{message}"):
        read(content, lat=30, lon=70)


def test_another_code_page_by_option(load, save, normals):
    path = save(normals.head(12).assign(name="Ташкент"), encoding="cp1251")
    assert load(path, encoding="cp1251").sites["name"].item() == "Ташкент"
    assert load(path).values("tmax").tolist() == normals["tmax"].head(12).tolist()


def test_a_short_row_is_reported(read, normals, said):
    stations = read(normals.to_csv(index=False).strip().removesuffix(",7.1"))
    assert "line 25: has fewer values" in said(stations, "short-row")
    assert not read(normals.assign(sunshine=normals["sunshine"].shift())).findings


def test_a_column_headed_by_a_number(read, normals, assert_same):
    assert_same(read(normals.assign(**{"2020": "x"})), read(normals))


def test_prose_is_no_table(read):
    with pytest.raises(InputError, match="no header row"):
        read("Each station has a month and tmax and tmin\nfrom 1991 to 2020 or 1961 to 1990\n")
