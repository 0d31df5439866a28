"""Hourly and logger rows, reduced to days."""

import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.tables.timing.times import read_clock

SITE = {"lat": 36.85, "lon": -2.4, "elevation": 25}


def readings(step="h", days=3):
    """12 to 28 °C, 500 W/m² for 12 hours, and 6 mm of rain, on each day from 1 June."""
    times = pd.date_range("2020-06-01", f"2020-06-{days + 1:02}", freq=step, inclusive="left")
    hour = times.hour + times.minute / 60
    return pd.DataFrame(
        {
            "date": times,
            "Temperature": 20 - 8 * np.cos((hour - 3) / 12 * np.pi),
            "rh": 60.0,
            "u2": 1 + (hour >= 12) * 2.0,
            "Radiation (W/m2)": np.where((hour >= 6) & (hour < 18), 500.0, -1),
            "rain": (hour == 6) * 6.0,
        }
    )


DAY = {"tmax": 28, "tmin": 12, "rh": 60, "ea": 1.48, "u2": 2, "rs": 21.6, "rain": 6}


def assert_days(stations, dates=(1, 2, 3), **changed):
    assert stations.records["date"].dt.day.tolist() == list(dates)
    for name, value in (DAY | changed).items():
        assert stations.values(name) == pytest.approx(value, rel=0.01), name


@pytest.mark.parametrize("step", ["10min", "h", "3h"])
def test_readings_become_days(read, step):
    assert_days(read(readings(step), **SITE))


def test_stations_are_reduced_apart_in_any_order(load):
    both = pd.concat(
        [readings().assign(station="A", **SITE), readings().assign(station="B", u2=4.0, **SITE)]
    )
    stations = load(both.sample(frac=1, random_state=0))
    assert_days(stations.select(["A"]))
    assert_days(stations.select(["B"]), u2=4)


@pytest.mark.parametrize("form", ["{}", "{:02}00", "{}:00"])
def test_hour_24_closes_its_day(read, form):
    table = readings()
    table["hour"] = (table["date"].dt.hour + 1).map(form.format)
    assert_days(read(table.assign(date=table["date"].dt.date), **SITE))


def test_amounts_are_added_and_blank_nights_are_dark(read):
    table = readings()
    flux = table.pop("Radiation (W/m2)")
    assert_days(read(table.assign(**{"rs (kJ/m2)": flux.where(flux > 0) * 3.6}), **SITE))


def test_a_day_may_lose_one_hour_but_not_two(read, said):
    stations = read(readings().drop([22, 30, 31]), **SITE)
    assert stations.records["date"].dt.day.tolist() == [1, 3]
    assert "2020-06-02" in said(stations, "partial-day")


def test_a_wild_reading_is_not_the_days_maximum(read):
    table = readings()
    table.loc[1, "Temperature"] = 85
    assert read(table, **SITE).values("tmax") == pytest.approx(28)


def test_four_temperatures_a_day_do_not_give_its_extremes(read):
    with pytest.raises(InputError, match="no tmax and tmin"):
        read(readings("6h"), **SITE)


def test_radiation_needs_its_unit(read):
    with pytest.raises(InputError, match="--unit rs=W/m2"):
        read(readings().rename(columns={"Radiation (W/m2)": "rs"}), **SITE)


@pytest.mark.parametrize("total", ["cumsum", "sum"])
def test_the_days_total_on_each_row_is_not_added_up(read, said, total):
    table = readings()
    table["rain"] = table.groupby(table["date"].dt.day)["rain"].transform(total)
    stations = read(table, **SITE)
    assert "rain" not in stations.records
    assert "'rain' is the total" in said(stations, "rain-column")


def test_hours_in_utc_far_from_greenwich_get_local_days(load):
    table = readings().assign(lat=35.7, lon=135.0, elevation=50)
    table["date"] = table["date"].dt.tz_localize("Asia/Tokyo").dt.tz_convert("UTC")
    assert_days(load(table))


def test_the_time_of_an_extreme_does_not_make_hours_of_days(read, days, assert_same):
    several = pd.concat(days.assign(station=name) for name in "ABCDE")
    assert_same(read(several.assign(Hora=np.resize([24, 5, 15, 9, 3, 1, 2], 300))), read(several))


def test_two_stations_hours_need_a_column_that_names_them(read):
    with pytest.raises(InputError, match="several stations"):
        read(pd.concat([readings(), readings().assign(u2=4.0)]), **SITE)


def test_a_scrap_of_a_day_stops_a_run_only_if_it_is_all(load, save):
    scrap = save(readings(days=4).tail(9), "b.csv")
    assert_days(load([save(readings(), "a.csv"), scrap], **SITE))
    with pytest.raises(InputError, match="no whole day"):
        load(scrap, **SITE)


def one_reading_a_day(days, share, wind="u2"):
    """Rows stamped at 23:00, whose temperature lies that far from tmin to tmax."""
    temperature = days["tmin"] + share * (days["tmax"] - days["tmin"])
    stamps = days["date"] + pd.Timedelta(hours=23)
    speeds = 2 + np.sin(np.arange(60) / 2)
    return days.assign(date=stamps, Temp=temperature, rh=80 + speeds, **{wind: speeds})


def test_one_reading_a_day_gives_the_vapour_pressure_and_no_wind(read, days, said):
    table = one_reading_a_day(days, 0.25)
    stations = read(table)
    assert {"u2", "rh"}.isdisjoint(stations.records)
    saturated = 0.6108 * np.exp(17.27 * table["Temp"] / (table["Temp"] + 237.3))
    assert stations.values("ea") == pytest.approx(saturated * table["rh"] / 100, rel=1e-3)
    assert "'u2', which is not used" in said(stations, "one-reading")


@pytest.mark.parametrize(("share", "wind"), [(0.45, "u2"), (0.25, "Mean wind 2m (m/s)")])
def test_daily_means_with_a_time_of_day_are_kept(read, days, share, wind):
    table = one_reading_a_day(days, share, wind)
    assert read(table).values("u2") == pytest.approx(table[wind])


def twice_a_day(days, morning, afternoon):
    """The days' rows at 09:00 and 15:00, each with its own humidity."""
    at_hours = [days.assign(time="09:00", rh=morning), days.assign(time="15:00", rh=afternoon)]
    return pd.concat(at_hours).sort_index(kind="stable")


@pytest.mark.parametrize(("first", "second", "name"), [(80, 50, "ea"), (50, 80, "rh")])
def test_humidity_in_two_rows_a_day_is_as_in_two_columns(read, days, first, second, name):
    wobble = np.arange(len(days)) % 5
    in_rows = read(twice_a_day(days, first + wobble, second - wobble * 2))
    in_columns = read(days.assign(**{"rh 09:00": first + wobble, "rh 15:00": second - wobble * 2}))
    assert in_rows.records[name].notna().all()
    assert in_rows.records[name].tolist() == pytest.approx(in_columns.records[name].tolist())
    assert {finding.code for finding in in_rows.findings} <= {"few-readings", "fixed-hours"}


def test_two_rows_of_a_day_that_are_in_conflict_are_named(read, days, said):
    rows = twice_a_day(days, 80, 50).reset_index(drop=True)
    rows.loc[3, "tmax"] += 4
    assert "2020-01-02 is a duplicate with tmax" in said(read(rows), "conflicting-duplicate")


@pytest.mark.parametrize(
    ("written", "minutes"),
    [(["9", "9.25", "9.5"], [540, 555, 570]), (["9", "9.25", "9.30"], [540, 565, 570])],
)
def test_quarters_are_decimal_hours(written, minutes):
    clock = read_clock(None, pd.Series(written))
    assert (clock // np.timedelta64(1, "m")).tolist() == minutes


def test_a_days_only_reading_is_not_its_extremes(read, days, said):
    days.loc[7, "tmin"] = days.loc[7, "tmax"]
    stations = read(days)
    assert stations.records["tmax"].count() == stations.records["tmin"].count() == len(days) - 1
    assert "copied into both" in said(stations, "contradiction")


def test_a_daily_mean_on_every_hour_is_refused(read):
    with pytest.raises(InputError, match="equals tmin 21, as in most rows"):
        read(readings().assign(Temperature=21), **SITE)


def test_the_ambient_temperature_is_the_airs(read):
    table = readings().rename(columns={"Temperature": "AMBIENT_TEMPERATURE"})
    records = read(table.assign(MODULE_TEMPERATURE=45), **SITE).records
    assert records["tmax"].tolist() == pytest.approx([28] * 3)


def test_boms_latest_observations_have_local_days_and_a_mast(read):
    true = readings()
    table = pd.DataFrame(
        {
            "history_product": "IDS60910",
            "aifstime_utc": (true["date"] - pd.Timedelta(hours=10)).dt.strftime("%Y%m%d%H%M%S"),
            "aifstime_local": true["date"].dt.strftime("%Y%m%d%H%M%S"),
            "air_temp": true["Temperature"],
            "wind_spd_kmh": true["u2"] * 3.6,
        }
    )
    records = read(table, **SITE).records
    assert records["date"].dt.day.tolist() == [1, 2, 3]
    assert records["u2"].tolist() == pytest.approx([2 * 0.748] * 3, abs=0.01)
