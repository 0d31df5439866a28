import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.settings.reading import TableOptions
from etmap.tables.read import read_tables
from etmap.variables import CALENDAR, TEMPERATURE, Variable, glossary


def with_dates(days, dates):
    return days.head(len(dates)).assign(date=dates)


def dates_of(stations):
    return stations.records["date"].dt.strftime("%Y-%m-%d").tolist()


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y%j"),
        *("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%A, %d %B %Y", "%Y-%m-%dT23:30:00-05:00"),
        *("%d/%m/%Y 7:00 AM", "%Y-%m-%d 24:00"),
    ],
)
def test_date_spellings(read, days, assert_same, spelling):
    assert_same(read(days.assign(date=days["date"].dt.strftime(spelling))), read(days))


def test_dates_in_several_columns_or_under_another_header(read, load, days, assert_same):
    clean, date, rest = read(days), days["date"].dt, days.drop(columns="date")
    assert_same(read(rest.assign(Año=date.year, Mes=date.month, Día=date.day)), clean)
    assert_same(read(rest.assign(Year=date.year, Month=date.month_name(), Date=date.day)), clean)
    assert_same(read(rest.assign(date=date.strftime("%Y%m%d.0"))), clean)
    assert_same(read(rest.assign(YEAR=date.year, DOY=date.day_of_year)), clean)
    assert_same(read(rest.assign(Day=date.strftime("%d/%m/%Y"))), clean)
    assert_same(read(rest.assign(date=43831 + days.index), date_order="excel"), clean)
    assert_same(read(rest.set_axis(days["date"].rename(None)).to_csv()), clean)
    assert_same(load(days.set_index("date").tz_localize("Asia/Tokyo")), clean)


@pytest.mark.parametrize(
    "dates",
    [
        ["03/04/2020"],
        ["03/04/2020", "04/04/2020", "05/04/2020"],
        [f"01/{number:02}/2020" for number in range(1, 13)],
        ["25/03/20"],
    ],
)
def test_an_order_that_nothing_settles_is_asked_for(read, days, dates):
    with pytest.raises(InputError, match=r"line \d: the date .* --date-order"):
        read(with_dates(days, dates))


def test_the_option_or_the_header_settles_the_order(read, days):
    one = with_dates(days, ["03/04/2020"])
    assert dates_of(read(one, date_order="dmy")) == ["2020-04-03"]
    assert dates_of(read(one, date_order="mdy")) == ["2020-03-04"]
    assert dates_of(read(one.rename(columns={"date": "Fecha (dd/mm/aaaa)"}))) == ["2020-04-03"]


def test_two_orders_in_one_column_are_refused(read, days):
    with pytest.raises(InputError, match="date"):
        read(with_dates(days, ["25/03/2020", "03/26/2020", "27/03/2020", "28/03/2020"]))


def test_dates_that_a_spreadsheet_half_converted_are_refused(read, days):
    date = days["date"].dt
    swapped = date.strftime("%Y-%d-%m").where(date.day <= 12, date.strftime("%d/%m/%Y"))
    with pytest.raises(InputError, match="swaps day and month"):
        read(days.assign(date=swapped))


def test_one_slip_does_not_turn_days_into_years(read, days, said):
    dates = days["date"].dt.strftime("%d/%m/%y").copy()
    dates[40] = "31/02/20"
    stations = read(days.assign(date=dates))
    assert set(stations.records["year"]) == {2020}
    assert "line 42: '31/02/20' is no date" in said(stations, "bad-date")


def test_two_digit_years_cross_the_century(read, days):
    dates = ["29/12/99", "30/12/99", "31/12/99", "01/01/00", "02/01/00"]
    assert dates_of(read(with_dates(days, dates)))[2:4] == ["1999-12-31", "2000-01-01"]
    assert dates_of(read(with_dates(days, ["25/12/48"]))) == ["1948-12-25"]


@pytest.mark.parametrize(
    ("frequency", "spelling"),
    [
        *(("MS", spelling) for spelling in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y-%m", "%Y%m")),
        *(("ME", spelling) for spelling in ("%Y-%m-%d", "%d/%m/%y", "%b-%y", "%B %Y", "%m/%Y")),
    ],
)
@pytest.mark.parametrize("header", ["date", "month"])
def test_a_stamp_means_its_whole_month(read, days, assert_same, frequency, spelling, header):
    stamps = pd.date_range("2019-01-01", periods=24, freq=frequency)
    rest = days.head(24).drop(columns="date")
    stamped = read(rest.assign(**{header: stamps.strftime(spelling)}))
    assert_same(stamped, read(rest.assign(year=stamps.year, month=stamps.month)))
    assert set(stamped.records["step"]) == {"monthly"}


def test_a_doubtful_step_is_reported_and_can_be_set(read, days, said):
    lone = with_dates(days, ["2020-04-01"])
    assert "--step monthly" in said(read(lone), "time-step")
    assert read(lone, step="monthly").records["step"].item() == "monthly"
    assert dates_of(read(with_dates(days, ["2020-01-31", "2020-02-01"]))) == [
        "2020-01-31",
        "2020-02-01",
    ]
    middles = with_dates(days, [f"2020-{month:02}-15" for month in range(1, 13)])
    assert "--step daily" in said(read(middles), "time-step")
    assert set(read(middles, step="daily").records["step"]) == {"daily"}


def test_a_year_typed_once_holds_for_its_months(read, days):
    months = days.head(24).drop(columns="date").assign(month=[*range(1, 13)] * 2)
    years = ["2019", *[""] * 11, "2020", *[""] * 11]
    assert read(months.assign(year=years)).records["year"].tolist() == [2019] * 12 + [2020] * 12


@pytest.mark.parametrize(
    "text",
    [
        "Timestamp;Air (°F)\n25/03/2020 2:30 pm;68,0\n",
        "date,time,air\n2020-03-25,14:30,20\n",
        "year,doy,time,air\n2020,85,1430,20\n",
    ],
)
def test_another_glossary_keeps_the_time_of_day(save, text):
    columns = glossary(
        *CALENDAR, Variable("inside", "air", "air temperature, tair, air", TEMPERATURE)
    )
    (table,) = read_tables(save(text), columns, TableOptions())
    assert table.frame["date"].item() == pd.Timestamp("2020-03-25 14:30")
    assert table.frame["inside"].item() == pytest.approx(20)


@pytest.mark.parametrize(
    "zone", ["Asia/Karachi", "Asia/Kathmandu", "Europe/London", "Pacific/Fiji"]
)
def test_months_exported_in_utc_do_not_slip_back(load, read, days, zone):
    local = pd.date_range("2020-01-01", periods=12, freq="MS", tz=zone)
    utc = local.tz_convert("UTC")
    text = utc.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    site = {"lon": min(local[0].utcoffset().total_seconds() / 240 - 1, 179)}
    for stations in (
        load(with_dates(days, utc).assign(**site)),
        *(read(with_dates(days, own).assign(**site)) for own in (text, local)),
    ):
        assert stations.records["month"].tolist() == list(range(1, 13))


@pytest.mark.parametrize("time", ["T00:00:00Z", "T23:59:59Z", " 23:00"])
def test_other_times_on_the_last_day_mean_that_month(read, days, time):
    ends = pd.date_range("2020-01-01", periods=12, freq="ME").strftime(f"%Y-%m-%d{time}")
    assert read(with_dates(days, ends)).records["month"].tolist() == list(range(1, 13))
