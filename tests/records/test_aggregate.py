import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etmap.errors import InputError
from etmap.records.aggregate import to_monthly, to_normals
from etmap.records.read import read_stations
from etmap.settings.reading import ReadOptions


def stations_of(*tables):
    placed = [table.assign(lat=5.0, lon=20.0) for table in tables]
    return read_stations(placed, ReadOptions(no_screening=True))


def series(station, years):
    """Each month's tmax counts its year from 2000."""
    times = pd.MultiIndex.from_product([years, range(1, 13)], names=["year", "month"])
    table = times.to_frame(index=False)
    return table.assign(station=station, tmax=table["year"] - 1980.0, tmin=10.0)


@given(st.sets(st.integers(1, 29), max_size=13), st.booleans())
def test_a_month_needs_all_but_ten_days_and_no_gap_of_five(gaps, rows_absent):
    dates = pd.date_range("2020-01-01", "2020-02-29")
    table = pd.DataFrame({"date": dates, "tmax": 10.0 + dates.day / 2, "tmin": 5.0})
    is_gap = (dates.month == 2) & dates.day.isin(gaps)
    table = table[~is_gap] if rows_absent else table.assign(tmax=table["tmax"].mask(is_gap))
    months = to_monthly(stations_of(table)).records.set_index("month")["tmax"].dropna()
    complete = len(gaps) <= 10 and not any(set(range(day, day + 5)) <= gaps for day in gaps)
    expected = {1: 18.0} | (
        {2: 10 + np.mean(list(set(range(1, 30)) - gaps)) / 2} if complete else {}
    )
    assert months.to_dict() == pytest.approx(expected)


def test_too_few_days_for_any_month(days):
    with pytest.raises(InputError, match="No month can be averaged"):
        to_monthly(stations_of(days.head(9)))


def test_normals_need_five_years(said):
    stations = stations_of(series("long", range(2000, 2020)), series("short", range(2000, 2004)))
    normals = to_normals(stations, None)
    assert normals.sites.index.tolist() == ["long"]
    assert normals.values("tmax").tolist() == [29.5] * 12
    assert set(normals.records["step"]) == {"normal"}
    assert "short" in said(normals, "short-record")


def test_a_short_period_needs_half_of_its_years():
    stations = stations_of(series("long", range(2000, 2020)), series("short", range(2000, 2004)))
    assert set(to_normals(stations, (2002, 2005)).values("tmax")) == {23.5, 22.5}


def test_a_period_that_the_records_miss(said):
    stations = stations_of(
        series("A", range(2015, 2020)), series("B", range(1985, 1990)).assign(tmax=20)
    )
    normals = to_normals(stations, (1991, 2020))
    assert "5 years of 1991-2020" in said(normals, "period")
    assert "B" in said(normals, "outside-period")
    with pytest.raises(InputError, match="run from 1985 to 2019"):
        to_normals(stations, (1931, 1960))


def test_steps_mix_and_the_users_own_normals_stand(days):
    own = series("A", [2000]).drop(columns="year").assign(tmax=33.0)
    normals = to_normals(stations_of(own, series("A", [2020]), days), None)
    assert normals.select(["A"]).values("tmax").tolist() == [33] * 12
    assert normals.select(["A1"]).records["month"].tolist() == [1, 2]
