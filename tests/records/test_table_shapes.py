"""Tables of other shapes: wind as u and v, loggers, fixed hours, and days across or down."""

import numpy as np
import pandas as pd
import pytest

from etmap.errors import Question
from etmap.physics.air import saturation_pressure, wind_at_2m
from etmap.records.read import read_stations
from etmap.settings.reading import ReadOptions


@pytest.fixture
def read(tmp_path):
    def stations(lines, name="farm.csv", **options):
        path = tmp_path / name
        path.write_text("\n".join(lines), encoding="utf-8")
        site = {"lat": 30.2, "lon": 71.4, "elevation": 120}
        return read_stations([path], ReadOptions(**site | options))

    return stations


def days(headers, cells):
    return [
        f"date,tmax,tmin,{headers}",
        *(f"2021-06-1{day},4{day},2{day},{cells}" for day in range(3)),
    ]


@pytest.mark.parametrize(
    ("headers", "speed", "height"),
    [
        ("u10,v10", 5, 10),
        ("U2M,V2M", 5, 2),
        ("uas,vas", 5, 10),
        ("u_component_of_wind_10m,v_component_of_wind_10m", 5, 10),
        ("wind_u_component_10m (km/h),wind_v_component_10m (km/h)", 5 / 3.6, 10),
    ],
)
def test_the_speed_comes_from_both_components(read, headers, speed, height):
    records = read(days(headers, "-1.4,4.8")).records
    assert records["u2"].tolist() == pytest.approx(
        [float(wind_at_2m(speed, height=height))] * 3, rel=1e-3
    )


def test_a_speed_comes_before_components_and_they_can_be_left_out(read):
    assert read(days("u10,v10,u2", "-3,4,1.5")).records["u2"].tolist() == [1.5] * 3
    assert "u2" not in read(days("u10,v10", "-3,4"), column={"wind": "none"}).records


def test_opposite_winds_of_a_day_do_not_cancel(read):
    rows = [f"2021-06-13 {hour}:00,{25 + hour / 2},{3 * (-1) ** hour},4" for hour in range(24)]
    records = read(["time,temp,u10,v10", *rows]).records
    assert records["u2"].item() == pytest.approx(wind_at_2m(5, height=10))


@pytest.mark.parametrize(
    "hours",
    [("9am", "3pm"), ("0830", "1730"), ("07h", "14h"), ("07:00", "14:00"), ("07", "14"),
     ("morning", "evening"), ("I", "II"), ("(9 a.m.)", "(3 p.m.)"), ("03 UTC", "12 UTC")],
)  # fmt: skip
@pytest.mark.parametrize("form", ["{name} {hour} ({unit})", "{name}_{hour} [{unit}]"])
def test_each_hour_gives_a_vapour_pressure_at_its_own_temperature(read, hours, form):
    names = {"Temp": "°C", "RH": "%", "Wind": "km/h"}
    headers = [form.format(name=n, hour=h, unit=u) for h in hours for n, u in names.items()]
    records = read(days(",".join(headers), "30,60,Calm,38,35,18"), wind_height=2).records
    wanted = (saturation_pressure(30) * 0.6 + saturation_pressure(38) * 0.35) / 2
    assert records["ea"][0] == pytest.approx(wanted)
    assert records["u2"][0] == pytest.approx(2.5, rel=1e-3)


@pytest.mark.parametrize("headers", ["RH I,RH II", "RH-I (%),RH-II (%)", "RH1,RH2", "RHI,RHII"])
def test_morning_and_afternoon_humidity_go_with_tmin_and_tmax(read, headers):
    wanted = (saturation_pressure(20) * 0.9 + saturation_pressure(40) * 0.3) / 2
    assert read(days(headers, "90,30")).records["ea"][0] == pytest.approx(wanted)


def test_hours_in_utc_without_temperatures_give_a_mean_humidity(read):
    assert read(days("RH 0000 UTC,RH 1200 UTC", "70,30")).records["rh"][0] == 50


def test_a_wet_bulb_is_read_at_the_pressure_of_its_station(read):
    lines = days("Dry bulb 0830,Wet bulb 0830", "25.6,19.5")
    wanted = 2.267 - 0.0008 * 87.9 * 6.1  # FAO-56 example 4, in a screen
    assert read(lines, elevation=1200).records["ea"][0] == pytest.approx(wanted, abs=0.002)


def test_one_hour_of_wind_and_soil_depths_are_not_the_weather_of_the_day(read):
    records = read(days("3pm wind (m/s),humidity 10,humidity 20", "5,30,35")).records
    assert {"u2", "ea", "rh"}.isdisjoint(records)


def test_a_bad_reading_does_not_hide_in_the_mean_of_hours(read):
    lines = days("Temp 9am,RH 9am,Temp 3pm,RH 3pm", "30,60,38,35")
    lines[1] = lines[1].replace(",35", ",135")
    stations = read(lines)
    assert stations.records["ea"][0] == pytest.approx(saturation_pressure(30) * 0.6)
    assert "impossible-value" in [finding.code for finding in stations.findings]


HOURS = pd.date_range("2021-06-13", periods=48, freq="h")
STAMPS = {
    "date,time": lambda t: f"{t:%d/%m/%Y},{t:%I:%M}{t.strftime('%p')[0].lower()}",
    "date,hour": lambda t: f"{t:%Y-%m-%d},{t:%I %p}",
    "date": lambda t: f"{t:%Y-%m-%d %I%p}",
    "timestamp": lambda t: f"{t.timestamp():.0f}",
    "time": lambda t: f"{t.timestamp() * 1000:.0f}",
    "datetime": lambda t: f"{t:%Y%m%d%H}",
    "PKT": lambda t: f"{t:%Y%m%d%H%M%S}",
}


@pytest.mark.parametrize("header", STAMPS)
def test_a_loggers_times_in_any_form(read, header):
    rows = [f"{STAMPS[header](time)},{20 + time.hour / 2 + time.day - 13},50" for time in HOURS]
    records = read([f"{header},temp,rh", *rows]).records
    assert records["date"].tolist() == list(HOURS[::24])
    assert records[["tmin", "tmax"]].to_numpy().tolist() == [[20, 31.5], [21, 32.5]]


@pytest.mark.parametrize("header", ["Year-DOY", "", "GMT+5"])
def test_a_year_and_its_day(read, header):
    records = read([f"tmax,{header},tmin", "30,2021-151,20", "31,2021-152,21"]).records
    assert records["date"].astype(str).tolist() == ["2021-05-31", "2021-06-01"]


def test_days_of_no_year_are_a_question(read):
    with pytest.raises(Question, match="no year"):
        read(["doy,tmax,tmin", "1,20,5", "2,21,6"])


def test_persian_digits(read):
    lines = ["date,tmax,tmin", "۱۳۹۵/۰۱/۰۱,25,10", "۱۳۹۵/۰۱/۰۲,26,11"]  # noqa: RUF001
    with pytest.raises(Question, match="Solar Hijri"):
        read(lines)
    assert read(lines, calendar="solar-hijri").records["date"][0] == pd.Timestamp("2016-03-20")


def warmth(variable, month, day):
    return {"tmax": 22, "tmin": 6}[variable] + month + day / 10


def assert_first_quarter(stations):
    records = stations.records
    assert records["date"].tolist() == list(pd.date_range("2001-01-01", "2001-03-31"))
    for name in ("tmax", "tmin"):
        wanted = warmth(name, records["month"], records["date"].dt.day)
        np.testing.assert_allclose(records[name], wanted)
    assert "bad-date" not in [finding.code for finding in stations.findings]


@pytest.mark.parametrize("header", ["{0}", "d{0}", "Value{0},Flag{0}"])
@pytest.mark.parametrize(("time", "cell"), [("year,month", "2001,{}"), ("date", "2001-0{}")])
def test_days_across(read, header, time, cell):
    flag = ",0" if "Flag" in header else ""
    lines = [f"element,{time}," + ",".join(header.format(day) for day in range(1, 32))]
    for name in ("tmax", "tmin"):
        for month in (1, 2, 3):
            values = ",".join(f"{warmth(name, month, day)}{flag}" for day in range(1, 32))
            lines.append(f"{name},{cell.format(month)},{values}")
    assert_first_quarter(read(lines))


def test_a_run_of_days_for_each_variable(read):
    across = [(name, day) for name in ("tmax", "tmin") for day in range(1, 32)]
    lines = ["year,month," + ",".join(f"{name}_{day}" for name, day in across)]
    for month in (1, 2, 3):
        lines.append(f"2001,{month}," + ",".join(str(warmth(n, month, day)) for n, day in across))
    assert_first_quarter(read(lines))


def days_down(name, corner):
    rows = [[day, *(warmth(name, month, day) for month in (1, 2, 3))] for day in range(1, 32)]
    return [f"{corner},Jan,Feb,Mar", *(",".join(map(str, row)) for row in rows), "Mean,9,9,9"]


@pytest.mark.parametrize("corner", ["Day", "Date", "", "No."])
def test_days_down_with_a_block_for_each_variable(read, corner):
    lines = ["Maximum temperature 2001", *days_down("tmax", corner)]
    lines += ["Minimum temperature 2001", *days_down("tmin", corner)]
    assert_first_quarter(read(lines))


def test_days_down_with_a_workbook_for_each_variable_and_a_sheet_for_each_year(tmp_path):
    for name in ("tmax", "tmin"):
        header, *rows = (line.split(",") for line in days_down(name, "Day"))
        sheet = pd.DataFrame(rows, columns=header)
        sheet.to_excel(tmp_path / f"{name}.xlsx", sheet_name="2001", index=False)
    assert_first_quarter(read_stations([tmp_path], ReadOptions(lat=30, lon=71, elevation=120)))


def test_days_of_no_variable_are_a_question(read):
    with pytest.raises(Question, match="no cell says"):
        read(["Year: 2001", *days_down("tmax", "Day")])


def test_solar_hijri_days_across_keep_the_31st_of_their_second_month(read):
    lines = ["element,year,month," + ",".join(map(str, range(1, 32)))]
    for name in ("tmax", "tmin"):
        for month in (2, 7):
            values = ",".join(str(warmth(name, 9, day)) for day in range(1, 32))
            lines.append(f"{name},1395,{month},{values}")
    stations = read(lines, calendar="solar-hijri")
    assert len(stations.records) == 31 + 30
    assert "bad-date" not in [finding.code for finding in stations.findings]


@pytest.mark.parametrize("mean", ["NORMAL", "Mean"])
def test_extremes_beside_normals_are_not_tmax(read, mean):
    season = np.array([0, 2, 6, 11, 16, 19, 20, 17, 13, 9, 4, 1])
    lines = ["Station: Alder"]
    for title, base in (("Maximum temperature", 22), ("Minimum temperature", 7)):
        lines += [title, "Months,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"]
        for label, more in ((mean, 0), ("Monthly maximum", 3), ("Daily minimum", -4)):
            lines.append(f"{label}," + ",".join(map(str, season + base + more)))
    records = read(lines).records
    assert records["tmax"].tolist() == (season + 22).tolist()
    assert records["tmin"].tolist() == (season + 7).tolist()


def test_solar_hijri_months_are_shared_out_by_their_days(read):
    lines = ["year,month,tmax,tmin,rain", "1395,1,26,12,31", "1395,2,32,18,62", "1395,3,38,24,0"]
    records = read(lines, calendar="solar-hijri").records
    # The months begin on 20 March, 20 April and 21 May.
    assert records[["year", "month"]].to_numpy().tolist() == [[2016, 4], [2016, 5]]
    assert records["tmax"].tolist() == pytest.approx([26 + 6 * 11 / 30, 32 + 6 * 11 / 31])
    assert records["rain"].tolist() == pytest.approx([(19 + 22) / 30, 40 / 31])


def test_ethiopian_months_are_shared_out_by_their_days(read):
    records = read(
        ["date,tmax,tmin", "2010-04,20,5", "2010-05,23.1,6"], calendar="ethiopian"
    ).records
    assert records[["year", "month"]].to_numpy().tolist() == [[2018, 1]]  # Tir begins on the 9th
    assert records["tmax"].item() == pytest.approx(22.3)


def test_labels_that_end_in_their_years(read, normals):
    true = normals[:12].assign(rs=np.linspace(9, 14, 12))
    labels = {
        "Mean maximum temperature (Degrees C)": true["tmax"],
        "Highest temperature (Degrees C)": true["tmax"] + 9,
        "Mean minimum temperature (Degrees C)": true["tmin"],
        "Mean daily solar exposure (MJ/(m*m))": true["rs"],
    }
    table = pd.DataFrame(labels).add_suffix(" for years 1941 to 2022 ").T
    table.columns = pd.date_range("2001", periods=12, freq="MS").month_name()
    table = table.reset_index(names="Statistic Element")
    records = read(table.to_csv(index=False).splitlines(), no_screening=True).records
    for name in ("tmax", "tmin", "rs"):
        assert records[name].tolist() == pytest.approx(true[name].tolist())
