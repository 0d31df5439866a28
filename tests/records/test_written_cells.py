"""Months in any language, words around values, half clocks, web pages and soil temperatures."""

import numpy as np
import pandas as pd
import pytest
from babel import Locale

from etmap.errors import InputError
from etmap.settings.reading import TableOptions
from etmap.tables.read import read_tables
from etmap.tables.timing.dates import parse_dates
from etmap.tables.timing.month_names import months_among
from etmap.variables import STATION_COLUMNS

SITE = {"lat": 36.85, "lon": -2.4, "elevation": 25}


def month_names(language, width="wide"):
    return [Locale.parse(language).months["format"][width][month] for month in range(1, 13)]


@pytest.mark.parametrize("language", ["nl", "hr", "cs", "fi", "hi", "vi", "sw", "th", "uz", "el"])
@pytest.mark.parametrize("width", ["wide", "abbreviated"])
def test_a_column_of_months_may_be_in_any_language(read, normals, language, width):
    named = read(normals.assign(month=month_names(language, width) * 2))
    assert named.values("tmax").tolist() == normals["tmax"].tolist()


def test_months_across_may_be_in_any_language(read, normals):
    rows = normals[:12][["tmax", "tmin"]].T.set_axis(month_names("pl"), axis="columns")
    stations = read(rows.reset_index(names="variable"), **SITE)
    assert stations.values("tmax").tolist() == normals["tmax"][:12].tolist()


def test_the_other_months_show_what_a_name_means():
    assert months_among(["rujan", "listopad"])["listopad"] == 10
    assert months_among(["říjen", "listopad"])["listopad"] == 11
    assert months_among(["listopad"]) == {}
    assert months_among(["Jan", "Feb", "Avg"]) == {"Jan": 1, "Feb": 2}


@pytest.mark.parametrize(
    ("text", "day", "hour"),
    [
        ("5 maart 2020", (2020, 3, 5), 0),
        ("5 января 2020 года", (2020, 1, 5), 0),
        ("2020年3月", (2020, 3, 0), 0),
        ("5 ъъъ 2020", None, 0),
        ("Kamis, 10 Juni 2021", (2021, 6, 10), 0),
        ("10JUN2021:09:00:00", (2021, 6, 10), 9),
        ("2021-06-10T09", (2021, 6, 10), 9),
        ("10-Jun-21 09.30.00.000 PM", (2021, 6, 10), 21.5),
        ("2021年06月10日09时", (2021, 6, 10), 9),
        ("Total Jan 2020", None, 0),
        ("As of 11:00 PM, Thu Sep 27 2018", (2018, 9, 27), 23),
        ("Thu Sep 27 23:00:00 PKT 2018", (2018, 9, 27), 23),
        ("Thu Sep 27 2018 23:00:00 GMT+0500 (Pakistan Standard Time)", (2018, 9, 27), 23),
    ],
)
def test_dates_among_words(text, day, hour):
    assert parse_dates([text], None) == ([day], [hour * 3600])


@pytest.mark.parametrize(
    ("calendar", "dates", "first"),
    [
        ("solar-hijri", "{} فروردین 1400", "2021-03-21"),
        ("solar-hijri", "{} Ordibehesht 1400", "2021-04-21"),
        ("ethiopian", "Tikimt {} 2010", "2017-10-11"),
        ("ethiopian", "{} መስከረም 2010", "2017-09-11"),
    ],
)
@pytest.mark.parametrize("in_parts", [False, True])
def test_named_months_of_other_calendars(read, days, calendar, dates, first, in_parts):
    table = days[:20].assign(date=[dates.format(day) for day in range(1, 21)])
    if in_parts:
        month, year = dates.replace("{}", "").split()
        table = table.drop(columns="date").assign(year=year, month=month, day=range(1, 21))
    with pytest.raises(InputError, match=calendar):
        read(table)
    found = read(table, calendar=calendar).records["date"]
    assert found.tolist() == pd.date_range(first, periods=20).tolist()


def test_normals_under_solar_hijri_names(read, normals):
    names = "Farvardin Ordibehesht Khordaad Tir Mordad Shahrivar Mehr Aban Azar Dei Bahman Esfand"
    numbered = normals.assign(month=(normals["month"] - 4) % 12 + 1)
    named = numbered.assign(month=np.take(names.split(), numbered["month"] - 1))
    with pytest.raises(InputError, match="solar-hijri"):
        read(named)
    found, expected = (read(table, calendar="solar-hijri") for table in (named, numbered))
    assert found.values("tmax") == pytest.approx(expected.values("tmax"))


@pytest.mark.parametrize("form", ["{} °F at 4:34 PM", "{}°F (16:34)", "{} F 16:34", "{} °F (0 °C)"])
def test_an_extreme_may_have_its_time(read, days, form):
    written = {name: (days[name] * 1.8 + 32).round(2).map(form.format) for name in ("tmax", "tmin")}
    assert read(days.assign(**written)).values("tmax") == pytest.approx(days["tmax"])


@pytest.mark.parametrize("form", ["{}°", '="{}"'])
def test_marks_around_a_number(read, days, form):
    written = days.assign(tmax=days["tmax"].map(form.format))
    assert read(written).values("tmax") == pytest.approx(days["tmax"])


def test_a_date_in_a_footnote_is_no_record():
    days, _ = parse_dates(["2020-01-01", "2020-01-02", "Printed 2020-02-05 10:00"], None)
    assert days == [(2020, 1, 1), (2020, 1, 2), None]


@pytest.mark.parametrize(
    "clocks",
    [
        ["0.30", "14.00"],
        ["0,5", "14"],
        ["0.020833", "0.583333"],
        ["003000", "140000"],
        ["0h30", "14h"],
    ],
)
def test_forms_of_a_time_of_day(save, clocks):
    rows = "".join(f"2020-06-01;{clock};20\n" for clock in clocks)
    (table,) = read_tables(save(f"date;time;tmax\n{rows}"), STATION_COLUMNS, TableOptions())
    assert table.frame["date"].dt.strftime("%H:%M").tolist() == ["00:30", "14:00"]


def test_a_date_may_be_typed_once_a_day(read):
    table = few_readings()
    dates = table["date"].dt.strftime("%Y-%m-%d")
    typed = table.assign(date=dates.mask(dates.duplicated()), time=table["date"].dt.hour)
    assert read(typed, **SITE).values("u2") == pytest.approx([2] * 5)


def test_lists_in_cells_are_named_as_the_cause(read, days):
    with pytest.raises(InputError, match="several numbers in each cell"):
        read(days.drop(columns=["tmax", "tmin"]).assign(Temperature="[19.0, 13.5, 8.0]"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("first_hour", [0, 1])
def test_a_clock_without_am_or_pm(read, order, first_hour):
    hours = np.tile(np.arange(24) + first_hour, 3)
    table = pd.DataFrame(
        {
            "date": pd.date_range("2020-06-01", periods=3).repeat(24),
            "time": [f"{(hour - 1) % 12 + 1}:00" for hour in hours],
            "Temperature": 20 - 8 * np.cos((hours - 3) / 12 * np.pi),
        }
    )
    stations = read(table[::order], **SITE)
    assert stations.values("tmax") == pytest.approx([28] * 3)
    assert stations.values("tmin") == pytest.approx([12] * 3)


def few_readings():
    hours = np.add.outer(np.arange(5) * 24, [6, 13, 18]) + np.arange(5)[:, None] % 2
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2020-06-01") + pd.to_timedelta(hours.ravel(), "h"),
            "Temperature": [15, 25, 20] * 5,
            "rh": [88, 47.4, 64.2] * 5,  # 1.5 kPa at each
            "u2": [1, 3, 2] * 5,
            "tmax": [None, None, 27] * 5,
            "tmin": [14, None, None] * 5,
        }
    )


def test_three_readings_a_day_give_humidity_and_wind(read):
    stations = read(few_readings(), **SITE)
    for name, value in {"tmax": 27, "tmin": 14, "ea": 1.5, "u2": 2}.items():
        assert stations.values(name) == pytest.approx([value] * 5, abs=0.01)


def test_three_readings_a_day_give_no_extremes(read):
    with pytest.raises(InputError, match="fewer than 4 readings"):
        read(few_readings().drop(columns=["tmax", "tmin"]), **SITE)


def test_a_web_page_under_a_workbooks_name(load, save):
    rows = "".join(f"<tr><td>007<td>2020-06-{day}<td>86,9<td>&nbsp;59" for day in range(10, 20))
    page = (
        "<html><h1>Lat 36.85 N, Lon 2.4 W, Alt 25 m</h1><table>"
        "<tr><th rowspan=2>Station<th rowspan=2>Date<th colspan=2>Temperature<br>(&deg;F)"
        f"<tr><th>Max<th>Min{rows}</table>"
    )
    stations = load([save(page, "export.xls")])
    assert stations.sites.index.tolist() == ["007"]
    assert stations.values("tmax") == pytest.approx([30.5] * 10)


@pytest.mark.parametrize(
    "header",
    [
        ",Soil,\nDate,Tmax,Tmin",
        ",Soil,Soil\nDate,Tmax,Tmin",
        ",,Soil 5 cm\nDate,Tmax,Tmin",
        "Date,Soil temperature,\n,Tmax,Tmin",
        ",Indoor,\nDate,Tmax,Tmin\n,°C,°C",
    ],
)
def test_the_soils_temperature_is_not_the_airs(read, days, header):
    rows = days[["date", "tmax", "tmin"]].to_csv(index=False, header=False)
    with pytest.raises(InputError):
        read(f"{header}\n{rows}", **SITE)


@pytest.mark.parametrize("upper", [",,,Soil,", ",Air,,Soil,", ",Soil Research Farm,,,"])
def test_the_airs_temperature_is_read_beside_the_soils(read, days, upper):
    rows = days[["date", "tmax", "tmin"]].assign(a=30, b=20).to_csv(index=False, header=False)
    lower = "Date,Tmax,Tmin,a,b" if "Farm" in upper else "Date,Tmax,Tmin,Tmax,Tmin"
    assert read(f"{upper}\n{lower}\n{rows}", **SITE).values("tmax") == pytest.approx(days["tmax"])


@pytest.mark.parametrize("header", ["Tmax/Tmin", "Max / Min Temp (°C)", "Temperature low/high"])
def test_both_extremes_in_one_cell(read, days, assert_same, header):
    high, low = days["tmax"].astype(str), days["tmin"].astype(str)
    pairs = low + " / " + high if "low" in header else high + "/" + low
    table = days.drop(columns=["tmax", "tmin"]).assign(**{header: pairs})
    assert_same(read(table), read(days))


def test_a_lone_number_among_pairs_is_neither_extreme(read, days, said):
    pairs = (days["tmax"].astype(str) + "/" + days["tmin"].astype(str)).mask(days.index == 3, "15")
    stations = read(days.drop(columns=["tmax", "tmin"]).assign(**{"Tmax/Tmin": pairs}))
    assert stations.records[["tmax", "tmin"]].count().tolist() == [59, 59]
    assert "line 5" in said(stations, "not-a-number")


@pytest.mark.parametrize("header", ["säteily", "SÄTEILY", "SolarDaily"])
def test_the_last_letters_of_a_word_are_no_unit(read, days, header):
    rs = 8 + np.sin(np.arange(60))
    stations = read(days.assign(**{header: rs}), column={"rs": header})
    assert stations.values("rs") == pytest.approx(rs)


@pytest.mark.parametrize("header", ["sadeIn", "sade_in", "dailyrainin"])
def test_a_unit_that_is_set_off_from_an_unknown_name(read, days, header):
    stations = read(days.assign(**{header: (days.index == 3) * 0.5}), column={"rain": header})
    assert stations.values("rain").max() == pytest.approx(12.7)


@pytest.mark.parametrize("form", ["%d/%m/2563", "2563-%m-%d", "parts"])
def test_years_of_the_buddhist_era(read, days, assert_same, form):
    dates = days["date"].dt
    if form == "parts":
        table = days.drop(columns="date").assign(year=2563, month=dates.month, day=dates.day)
    else:
        table = days.assign(date=dates.strftime(form))
    assert_same(read(table), read(days), findings=["buddhist-years"])
