"""Mean humidity, blank rain, other calendars, and dates that a spreadsheet spoilt."""

import datetime

import numpy as np
import pandas as pd
import pytest
from convertdate import persian

from etmap.errors import InputError
from etmap.estimate.records import weather_of
from etmap.physics.other_calendars import to_gregorian

MULTAN = {"station": "A", "lat": 30.2, "lon": 71.4, "elevation": 120}
# At 25 and 18 °C and 68 %: FAO-56 Example 5, and 0.68 × e°(21.5 °C).
BY_BOOK, BY_ASCE = 1.779, 1.744
PEN = '"Location 1","B",10,5.00,"N.L.",10.00," 01"\n' + "25.0 18.0 68.0 150.0 7.0 18.0 4.0\n" * 12


def weather(dates):
    season = np.cos((dates.day_of_year.to_numpy() - 185) / 365 * 2 * np.pi)
    noise = np.random.default_rng(0).normal(0, 0.5, (2, len(dates)))
    tmax, tmin = 32 + 10 * season + noise[0], 18 + 11 * season + noise[1]
    return pd.DataFrame({**MULTAN, "date": dates, "tmax": tmax.round(1), "tmin": tmin.round(1)})


@pytest.mark.parametrize(
    ("rh_mean", "of_table", "of_pen"),
    [(None, BY_ASCE, BY_BOOK), ("asce", BY_ASCE, BY_ASCE), ("fao56", BY_BOOK, BY_BOOK)],
)
def test_only_faos_files_keep_eq_19_unless_told(save, load, said, rh_mean, of_table, of_pen):
    table = pd.DataFrame({**MULTAN, "month": range(1, 13), "tmax": 25, "tmin": 18, "rh": 68})
    stations = load([save(table), save(PEN, "b.pen")], rh_mean=rh_mean, no_screening=True)
    assert weather_of(stations).ea == pytest.approx([of_table] * 12 + [of_pen] * 12, abs=0.001)
    assert not said(stations, "unused-option")


def test_a_better_humidity_than_rh_is_left_alone(read, said, days):
    stations = read(days.assign(rh=60, ea=0.7), rh_mean="fao56", no_screening=True)
    assert weather_of(stations).ea == pytest.approx(0.7)
    assert "rh" in said(stations, "unused-option")


@pytest.mark.parametrize(
    "given", [{"rh_mean": "asce"}, {"blank_rain": "dry"}, {"calendar": "solar-hijri"}]
)
def test_an_option_with_nothing_to_act_on_is_named(read, days, given):
    assert [finding.idle_option for finding in read(days, **given).findings] == list(given)


@pytest.mark.parametrize("mark", ["", "-", "--"])
@pytest.mark.parametrize("step", ["D", "MS"])
def test_blanks_without_zeros_are_asked_about(read, said, mark, step):
    table = weather(pd.date_range("2001-01-01", "2004-12-31", freq=step))
    rain = np.random.default_rng(1).uniform(1, 9, len(table)).round(1) * (1 if step == "D" else 9)
    rain[np.arange(len(table)) % 3 > 0] = 0
    blank = table.assign(rain=[f"{value:.1f}" if value else mark for value in rain])
    with pytest.raises(InputError, match=r"blank.rain"):
        read(blank, gauges=True)
    for_et0 = read(blank)
    assert "rain" not in for_et0.records
    assert said(for_et0, "blank-rain")
    whole = read(table.assign(rain=rain)).values("rain")
    assert read(blank, blank_rain="dry").values("rain") == pytest.approx(whole)
    as_missing = read(blank, blank_rain="missing", no_screening=True, unit={"rain": "mm"})
    assert (np.isnan(as_missing.values("rain")) == (rain == 0)).all()


def test_blanks_among_zeros_are_missing(read):
    table = weather(pd.date_range("2001-01-01", periods=360))
    stations = read(table.assign(rain=np.resize([0, np.nan, 2.5, 0, 0.4, 0], 360)), gauges=True)
    assert np.isnan(stations.values("rain")).sum() == 60


@pytest.mark.parametrize("code", ["-99", "NA", "NaN"])
def test_codes_and_years_without_a_figure_are_not_dry(read, code):
    table = weather(pd.date_range("2001-01-01", "2002-12-31"))
    rain = [*np.resize(["", "3.5", "", code, "0.8"], 365), *[""] * 365]
    stations = read(table.assign(rain=rain).to_csv(index=False), blank_rain="dry")
    assert np.isnan(stations.values("rain")).sum() == 73 + 365


@pytest.mark.parametrize(
    ("calendar", "day", "gregorian"),
    [
        ("solar-hijri", (1395, 1, 1), datetime.date(2016, 3, 20)),
        ("solar-hijri", (1395, 12, 30), datetime.date(2017, 3, 20)),
        ("solar-hijri", (1396, 12, 30), None),
        ("ethiopian", (2016, 1, 1), datetime.date(2023, 9, 12)),
        ("ethiopian", (2015, 13, 6), datetime.date(2023, 9, 11)),
        ("ethiopian", (2016, 13, 6), None),
    ],
)
def test_days_of_other_calendars(calendar, day, gregorian):
    assert to_gregorian(calendar, *day) == gregorian


@pytest.mark.parametrize("form", ["{}/{:02}/{:02}", "{}{:02}{:02}", "{2}-{1}-{0}", "columns"])
def test_solar_hijri_dates_are_asked_about_and_converted(read, assert_same, form):
    table = weather(pd.date_range("2016-04-10", periods=20))
    days = [persian.from_gregorian(day.year, day.month, day.day) for day in table["date"]]
    other = table.assign(date=[form.format(*day) for day in days])
    if form == "columns":
        other = table.drop(columns="date").join(
            pd.DataFrame(days, columns=["year", "month", "day"])
        )
    with pytest.raises(InputError, match="solar-hijri"):
        read(other)
    assert_same(read(other, calendar="solar-hijri"), read(table))


@pytest.mark.parametrize(
    ("calendar", "start", "lengths"),
    [
        ("solar-hijri", "2017-03-21", [31] * 6 + [30] * 5 + [29]),
        ("ethiopian", "2017-09-11", [30] * 12),
    ],
)
def test_normals_of_other_calendars_are_asked_about_and_carried(read, calendar, start, lengths):
    table = weather(pd.date_range(start, periods=sum(lengths))).assign(rain=0.5)
    how = {"tmax": "mean", "tmin": "mean", "rain": "sum"}
    months = np.repeat(np.arange(1, 13), lengths)
    other = table.groupby(months).agg(how).assign(**MULTAN, month=range(1, 13))
    with pytest.raises(InputError, match=f"seasons are about.*{calendar}"):
        read(other)
    stations = read(other, calendar=calendar)
    true = table.groupby(table["date"].dt.month)["tmax"].mean().to_numpy()
    assert stations.values("tmax") == pytest.approx(true, abs=0.6)
    assert stations.values("rain") == pytest.approx(0.5, rel=0.01)
    assert not any(finding.idle_option for finding in stations.findings)
    with pytest.raises(InputError, match="twelve months"):
        read(other.iloc[1:], calendar=calendar)


@pytest.mark.parametrize("order", [None, "mdy"])
@pytest.mark.parametrize("start", ["2019-03-01", "2009-11-05"])
def test_dates_whose_month_became_the_year_stop_the_run(read, start, order):
    table = weather(pd.date_range(start, periods=150))
    spoilt = [f"{d:20%m-%d-%y}" if d.day <= 12 else f"{d:%m/%d/%y}" for d in table["date"]]
    with pytest.raises(InputError, match="spreadsheet takes the month for the year"):
        read(table.assign(date=spoilt), date_order=order)


def test_two_stars_are_one(save, load, days):
    assert len(load([save(days).with_name("**.csv")]).records) == len(days)
