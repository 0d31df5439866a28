import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.greenhouse.log import read_log, vapour_pressure_deficit
from etmap.settings.greenhouse import LogOptions

UPTAKE = [2.0, 2.1, 2.2, 2.3, 2.4, 2.5, 2.6, 2.7, 2.8, 2.9]


@pytest.fixture
def daily():
    return pd.DataFrame(
        {
            "date": pd.date_range("2025-03-13", periods=10),
            "irrigation": np.add(UPTAKE, 0.5),
            "drainage": 0.5,
            "radiation": np.linspace(8, 12.5, 10),
            "temperature": 25.0,
            "rh": np.linspace(50, 77, 10),
        }
    )


@pytest.fixture
def hourly():
    """Three days of 12 cool, damp, dark hours and 12 warm, dry, bright ones."""
    times = pd.date_range("2025-03-13", periods=72, freq="h")
    light = (times.hour >= 6) & (times.hour < 18)
    return pd.DataFrame(
        {
            "date": times,
            "irrigation": light * 0.25,
            "drainage": light * 0.05,
            "radiation (W/m2)": light * 250.0,
            "temperature": np.where(light, 30, 15),
            "rh": np.where(light, 50, 90),
        }
    )


def read(source, **options):
    log = read_log(source, LogOptions(**options))
    [days] = log.zones.values()
    return days, {finding.code: finding.message for finding in log.findings}


def test_uptake_and_vpd_are_worked_out_and_days_may_be_skipped_or_shuffled(daily):
    days, found = read(daily.iloc[[5, 0, 9, 0]])
    assert days.uptake == pytest.approx([2.0, 2.5, 2.9])
    assert days.vpd[0] == pytest.approx(3.168 / 2, abs=1e-3)  # FAO-56 Table 2.3 at 25 °C
    assert not found


def test_a_file_as_a_spreadsheet_saves_it(daily, tmp_path):
    daily.columns = ["Date", "Irrigation (L/m²)", "Drain (L/m²)", "Radiation", "Temp (°C)", "RH %"]
    text = daily.to_csv(sep=";", decimal=",", index=False, date_format="%d.%m.%Y")
    (tmp_path / "log.csv").write_text(f"Tomatoes, house 2\n\n{text}", encoding="cp1252")
    log = read_log(tmp_path / "log.csv", LogOptions())
    assert log.zones["greenhouse"].uptake == pytest.approx(UPTAKE)
    assert log.basis == "m²"


@pytest.mark.parametrize(
    ("unit", "basis", "litres"),
    [("mL/plant", "plant", 0.002), ("L/tray", "tray", 2), ("mm", "m²", 2), ("L", None, 2)],
)
def test_the_basis_comes_from_the_header(daily, unit, basis, litres):
    names = {name: f"{name} ({unit})" for name in ("irrigation", "drainage")}
    log = read_log(daily.rename(columns=names), LogOptions())
    assert (log.basis, log.zones["greenhouse"].uptake[0]) == (basis, pytest.approx(litres))


def test_bases_may_not_disagree(daily):
    with pytest.raises(InputError, match="per m² and per tray"):
        read(daily.rename(columns={"irrigation": "irrigation (L/tray)"}), basis="M2")


def test_drainage_as_a_percentage(daily):
    daily["drainage"] = 20.0
    assert read(daily, unit={"drainage": "%"})[0].uptake[0] == pytest.approx(2.0)
    with pytest.raises(InputError, match="percentage"):
        read(daily)


def test_drainage_above_irrigation_is_set_aside(daily):
    daily.loc[2, "drainage"] = 9
    days, found = read(daily)
    assert list(np.flatnonzero(np.isnan(days.uptake))) == [2]
    assert "2025-03-15" in found["drainage-above-irrigation"]
    with pytest.raises(InputError, match="drainage is above irrigation"):
        read(daily, strict=True)


@pytest.mark.parametrize(("rows", "value", "left"), [([3, 4, 5, 6], 81.5, 6), ([3], 100, 9)])
def test_days_with_a_stuck_humidity_sensor_are_set_aside(daily, rows, value, left):
    daily.loc[rows, "rh"] = value
    days, found = read(daily)
    assert len(days) == left
    assert "2025-03-16" in found["stuck-humidity"]


def test_a_sensor_stuck_throughout_is_reported_and_the_log_still_serves(daily):
    days, found = read(daily.assign(rh=70))
    assert (len(days), list(found)) == (10, ["stuck-humidity"])


@pytest.mark.parametrize(
    ("column", "value", "code"),
    [
        ("drainage", 0, "no-drainage"),
        ("irrigation", 29, "uptake-spike"),
        ("radiation", 95, "impossible-radiation"),
        ("radiation", np.nan, "conditions-missing"),
    ],
)
def test_other_faults_name_their_day(daily, column, value, code):
    daily.loc[4, column] = value
    assert "2025-03-17" in read(daily)[1][code]


@pytest.mark.parametrize(
    ("column", "factor"),
    [("radiation", 11.6), ("radiation", 100), ("rh", 0.01), ("temperature", 3)],
)
def test_an_undeclared_unit_is_refused(daily, column, factor):
    daily[column] *= factor
    with pytest.raises(InputError, match="--unit"):
        read(daily)


@pytest.mark.parametrize("column", ["date", "drainage", "radiation", "rh"])
def test_a_missing_column_is_named(daily, column):
    with pytest.raises(InputError, match=column):
        read(daily.drop(columns=column))


def test_a_day_given_twice_must_agree(daily):
    with pytest.raises(InputError, match="2025-03-13 appears again"):
        read(pd.concat([daily, daily[:1].assign(drainage=0.7)]))


def test_zones_are_kept_apart_whatever_their_case(daily):
    both = pd.concat(
        [
            daily.assign(zone=["north.", "North", "NORTH", "North", "North"] * 2),
            daily[:3].assign(zone="07"),
        ]
    )
    measured, [left_out] = read_log(both, LogOptions()).measured()
    assert {zone: len(days) for zone, days in measured.items()} == {"North": 10}
    assert "07 has 3 days" in left_out.message
    assert len(read(both, zone="NORTH", since="2025-03-20")[0]) == 3


def test_logger_rows_become_days_with_vpd_worked_out_first(hourly):
    days, found = read(hourly)
    assert days.uptake == pytest.approx([2.4] * 3)
    assert days.radiation == pytest.approx([10.8] * 3)
    assert days.vpd == pytest.approx([(4.243 * 0.5 + 1.705 * 0.1) / 2] * 3, abs=1e-3)
    assert days.vpd[0] > 1.3 * vapour_pressure_deficit(temperature=22.5, rh=70)
    assert not found


@pytest.mark.parametrize(
    ("header", "factor"),
    [
        ("radiation (MJ/m2)", 0.0036),
        ("radiation (J/cm2)", 0.36),
        ("radiation (MJ/m2/day)", 0.0864),
        ("radiation", 0.0864),
        ("radiation", 0.0036),
    ],
)
def test_amounts_of_radiation_are_added_and_rates_averaged(hourly, header, factor):
    hourly[header] = hourly.pop("radiation (W/m2)") * factor
    assert read(hourly)[0].radiation == pytest.approx([10.8] * 3)


def test_radiation_that_could_be_either_is_refused(hourly):
    hourly["radiation"] = hourly.pop("radiation (W/m2)") * 0.012
    with pytest.raises(InputError, match="amount or a rate"):
        read(hourly)


def test_a_part_of_a_day_is_not_taken_for_the_whole(hourly):
    days, found = read(hourly.drop([*range(9), *range(58, 63)]))
    assert list(days.dates.astype(str)) == ["2025-03-14"]
    assert "2025-03-13, 2025-03-15" in found["partial-day"]


def test_volumes_read_once_a_day_go_with_logged_conditions(hourly):
    morning = hourly["date"].dt.hour == 8
    hourly["irrigation"], hourly["drainage"] = np.where(morning, [[3.0], [0.6]], np.nan)
    assert read(hourly)[0].uptake == pytest.approx([2.4] * 3)


def test_a_change_of_logging_interval_loses_no_day(hourly):
    dense = hourly[48:].set_index("date").resample("10min").ffill().reset_index()
    days, _ = read(pd.concat([hourly[:48], dense]))
    assert days.radiation == pytest.approx([10.8] * 3, rel=0.04)


def test_a_running_total_is_not_added_up(hourly):
    hourly["irrigation"] = hourly.groupby(hourly["date"].dt.day)["irrigation"].cumsum()
    with pytest.raises(InputError, match="running total"):
        read(hourly)


def test_a_sensor_that_does_not_move_all_day_is_stuck(hourly):
    hourly.loc[24:47, "rh"] = 64
    assert "1 day (2025-03-14)" in read(hourly)[1]["stuck-humidity"]


def test_daily_notes_may_be_followed_by_a_logger(daily, hourly):
    notes = daily[:3].assign(date=pd.date_range("2025-03-10 08:00", periods=3))
    hourly["radiation"] = hourly.pop("radiation (W/m2)") * 0.0864
    days, found = read(pd.concat([notes, hourly]))
    assert days.uptake == pytest.approx([2.0, 2.1, 2.2, 2.4, 2.4, 2.4])
    assert not found


def test_a_meter_that_drops_out_does_not_shrink_the_days_total(hourly):
    hourly.loc[34:38, "irrigation"] = np.nan
    days, found = read(hourly)
    assert days.uptake == pytest.approx([2.4, np.nan, 2.4], nan_ok=True)
    assert "2025-03-14" in found["partial-day"]


def test_a_meter_fitted_at_noon_does_not_shrink_that_days_total(hourly):
    hourly.loc[:35, ["irrigation", "drainage"]] = np.nan
    assert read(hourly)[0].uptake == pytest.approx([np.nan, np.nan, 2.4], nan_ok=True)


@pytest.mark.parametrize("unit", ["mm/day", "L/m2/day", "L per plant per day"])
def test_a_loggers_volumes_per_day_are_averaged(hourly, unit):
    hourly[["irrigation", "drainage"]] *= 24
    days, _ = read(hourly, unit={"irrigation": unit, "drainage": unit})
    assert days.uptake == pytest.approx([2.4] * 3)


def test_a_days_total_on_each_of_its_rows_is_not_added_up(hourly):
    hourly[["irrigation", "drainage"]] = 3.0, 0.6
    with pytest.raises(InputError, match="L/day"):
        read(hourly)
    assert read(hourly, unit={"irrigation": "L/day"})[0].uptake == pytest.approx([2.4] * 3)


@pytest.mark.parametrize("unit", ["L", "L/day"])
def test_a_running_total_of_two_waterings_a_day_is_refused(hourly, unit):
    hourly["irrigation"] = 1.5 * hourly["date"].dt.hour.isin([9, 14])
    assert read(hourly)[0].uptake == pytest.approx([2.4] * 3)
    hourly["irrigation"] = hourly.groupby(hourly["date"].dt.day)["irrigation"].cumsum()
    with pytest.raises(InputError, match="running total"):
        read(hourly, unit={"irrigation": unit})


def test_the_days_radiation_so_far_is_not_averaged(hourly):
    amounts = hourly.pop("radiation (W/m2)") * 0.36
    hourly["radiation sum (J/cm2/day)"] = amounts.groupby(hourly["date"].dt.day).cumsum()
    with pytest.raises(InputError, match="running total"):
        read(hourly)


def test_daily_meter_readings_are_refused(daily):
    daily["radiation"] = [12, 6, 13, 14, 8, 12, 13, 7, 11, 12]
    daily[["irrigation", "drainage"]] = 500 + daily[["irrigation", "drainage"]].cumsum()
    with pytest.raises(InputError, match="meter's running total"):
        read(daily)


def test_a_percentage_noted_once_a_day_is_of_the_whole_day(hourly):
    hourly["drainage"] = np.where(hourly["date"].dt.hour == 23, 20, np.nan)
    assert read(hourly, unit={"drainage": "%"})[0].uptake == pytest.approx([2.4] * 3)


def test_a_loggers_undeclared_watts_are_refused(hourly):
    hourly["radiation"] = hourly.pop("radiation (W/m2)") / 2
    with pytest.raises(InputError, match="--unit radiation=W/m2"):
        read(hourly)


def test_volumes_with_no_basis_stay_as_logged(daily):
    daily["drainage"] *= 3785.412
    units = {"irrigation": "gal", "drainage": "mL"}
    assert read(daily, unit=units)[0].uptake == pytest.approx(UPTAKE)
    assert read(daily, unit=units, basis="tray")[0].uptake[0] == pytest.approx(7.571, abs=1e-3)


def test_a_volume_beside_gallons_is_not_taken_for_litres(daily):
    with pytest.raises(InputError, match="--unit drainage=gal/plant"):
        read(daily.rename(columns={"irrigation": "irrigation (gal/plant)"}))


def test_vpd_in_hectopascals_is_refused(daily):
    with pytest.raises(InputError, match="--unit vpd=hPa"):
        read(daily.assign(vpd=np.linspace(3.5, 8, 10)))


@pytest.mark.parametrize(
    ("slip", "code"),
    [
        ({"irrigation": 0, "drainage": 0}, "no-uptake"),
        ({"radiation": 0}, "no-radiation"),
        ({"drainage": np.nan}, "volume-missing"),
        ({"date": pd.Timestamp("2052-03-22")}, "stray-date"),
    ],
)
def test_a_day_that_was_not_really_measured_is_not_calibrated_on(daily, slip, code):
    for column, value in slip.items():
        daily.loc[9, column] = value
    log = read_log(daily, LogOptions())
    assert log.measured()[0]["greenhouse"].uptake == pytest.approx(UPTAKE[:9])
    assert [finding.code for finding in log.findings] == [code]


@pytest.mark.parametrize("title", ["Radiation in kWh/m2/day", "Units: kWh/m2/day"])
def test_a_title_gives_the_unit_of_radiation(daily, tmp_path, title):
    path = tmp_path / "log.csv"
    in_kwh = daily.assign(radiation=daily["radiation"] / 3.6)
    path.write_text(f"{title}\n{in_kwh.to_csv(index=False, lineterminator=chr(10))}")
    days = read_log(path, LogOptions()).zones["greenhouse"]
    assert days.radiation == pytest.approx(daily["radiation"])
