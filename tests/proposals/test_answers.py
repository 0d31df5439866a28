"""A table that cannot be read gets one answer, and its `Try:` line gives the true values."""

import calendar
import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.cli.console import command_line, with_flags_added
from etmap.errors import Question
from etmap.estimate.world import world_weather
from etmap.physics.air import saturation_pressure
from etmap.proposals.answer import _units
from etmap.proposals.columns import Meaning
from etmap.proposals.preview import ColumnPreview, TablePreview
from etmap.proposals.trial import Trial, try_reading
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations

PLACE = {"lat": 30.2, "lon": 71.4, "elevation": 120.0}
AT = ["--lat", 30.2, "--lon", 71.4, "--elevation", 120]


def year(seed=0):
    """A year of days near the world climate, in which clear days have a wide range."""
    random, days = np.random.default_rng(seed), pd.date_range("2021-01-01", "2021-12-31")
    usual, month = world_weather(**PLACE), days.month - 1
    warm, clear, windy, moist = random.normal(0, 1, (4, len(days)))
    table = pd.DataFrame({"date": days.strftime("%Y-%m-%d")})
    table["tmax"] = usual.tmax[month, 0] + 1.5 * warm + clear
    table["tmin"] = usual.tmin[month, 0] + 1.5 * warm - clear
    rh = 100 * usual.ea[month, 0] / saturation_pressure((table["tmax"] + table["tmin"]) / 2)
    table["rh"] = np.clip(rh - 3 * clear + 3 * moist, 10, 98)
    table["u2"] = usual.u2[month, 0] * np.exp(0.3 * windy - 0.1 * clear)
    table["rs"] = usual.rs[month, 0] * np.clip(1 + 0.1 * clear, 0.5, 1.13)
    return table.round(1)


def et0_of(table):
    return etmap.estimate_et0(table, **PLACE)["et0"].to_numpy()


@pytest.fixture
def follow(cli):
    """Run a command that must fail, then its `Try:` line. Gives the refusal and the ET0."""

    def run(*arguments):
        refusal = cli("et0", *arguments)
        assert refusal.code == 1
        assert refusal.err.startswith("error: ")
        assert "warning:" not in refusal.err
        line = refusal.err.splitlines()[-1]
        assert line.startswith("Try: etmap et0 ")
        second = cli(*shlex.split(line, posix=True)[2:])
        assert second.code == 0, second.err
        return refusal.err, pd.read_csv(io.StringIO(second.out))["et0"].to_numpy()

    return run


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command_line, "__kwdefaults__", {"windows": False})


@pytest.mark.parametrize(
    ("seed", "scale", "offset"), [(0, 1, 0), (1, 1.8, 32), (2, 1, 273.15), (3, 10, 0)]
)
def test_unknown_headers_in_any_order_and_unit(follow, seed, scale, offset):
    true = year(seed).drop(columns="u2")
    table = true.assign(rs=true["rs"] / 0.0864, pressure=990 + np.arange(365) % 9)
    table[["tmax", "tmin"]] = true[["tmax", "tmin"]] * scale + offset
    table = table.sample(frac=1, axis="columns", random_state=seed)
    table.columns = ["yksi", "kaksi", "kolme", "neljä", "viisi", "kuusi"]
    table.to_csv("my file.csv", index=False)
    assert follow("my file.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


def test_no_header_with_its_position_among_the_columns(follow):
    true = year()[["date", "tmax", "tmin"]]
    day = pd.to_datetime(true["date"]).dt
    keys = pd.DataFrame({"id": 90001, "y": day.year, "m": day.month, "d": day.day})
    table = keys.join(true[["tmin", "tmax"]]).assign(lon=71.4, lat=30.2, elevation=120)
    table.to_csv("a.txt", sep=" ", header=False, index=False)
    assert follow("a.txt")[1] == pytest.approx(et0_of(true), abs=0.002)


def test_every_question_comes_at_once(follow):
    true = year()
    table = true.assign(rh=true["rh"] / 100, u2=true["u2"] * 3.6 / 0.748)
    table.rename(columns={"u2": "wind"}).to_csv("a.csv", index=False)
    refusal, et0 = follow("a.csv", *AT)
    assert et0 == pytest.approx(et0_of(true), abs=0.01)
    assert "The values cannot decide, so the usual answer is proposed: --wind-height 10" in refusal
    assert "5  wind" in refusal


@pytest.mark.parametrize("twin", ["hum_percent", "hum"])
def test_of_twin_columns_the_one_that_fits_is_proposed(follow, twin):
    table = year().rename(columns={"rh": "hum"})
    table.insert(1, twin, 100, allow_duplicates=True)
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(year()), abs=0.002)


def test_files_that_differ_are_described_by_their_headers(follow):
    true = year()[["date", "tmax", "tmin"]]
    true[:181].set_axis(["päivä", "ylin", "alin"], axis=1).to_csv("a.csv", index=False)
    later = true[181:][["tmin", "tmax", "date"]]
    later.set_axis(["kylmin", "it's warm", "aika"], axis=1).to_csv("b.csv", index=False)
    assert follow("a.csv", "b.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


def test_a_missing_fact_comes_first_and_gets_no_line(cli):
    year().rename(columns={"u2": "wind"}).to_csv("a.csv", index=False)
    refusal = cli("et0", "a.csv").err
    assert "has no latitude and longitude" in refusal.splitlines()[0]
    assert "--unit wind=" in refusal
    assert "Try" not in refusal


def test_a_mean_temperature_is_never_proposed_as_an_extreme(cli):
    table = year().assign(keski=lambda t: (t["tmax"] + t["tmin"]) / 2)
    table[["date", "keski", "rh"]].to_csv("a.csv", index=False)
    refusal = cli("et0", "a.csv", *AT).err
    assert "no tmax and tmin" in refusal.splitlines()[0]
    assert refusal.endswith("--elevation 120 --column tmean=2\n")


def test_no_line_is_offered_for_values_that_do_not_fit_the_place(cli):
    year()[["date", "tmax", "tmin"]].rename(columns={"date": "aika"}).to_csv("a.csv", index=False)
    refusal = cli("et0", "a.csv", "--lat=-45", "--lon=170", "--no-screening")
    assert "does not fit the climate" in refusal.err
    assert "Try" not in refusal.err


@pytest.mark.parametrize(("header", "options"), [("alin", ["--column=tmin=none"]), ("maa 5cm", [])])
def test_a_column_that_is_ruled_out_is_not_proposed(cli, header, options):
    year()[["date", "tmax", "tmin"]].rename(columns={"tmin": header}).to_csv("a.csv", index=False)
    refusal = cli("et0", "a.csv", *AT, *options).err
    assert "has no tmin" in refusal.splitlines()[0]
    assert "Try" not in refusal


def test_a_sunrise_is_not_the_time_of_a_row(follow):
    table = year().rename(columns={"u2": "wind (m/s)"}).assign(nousu="06:32")
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[0].endswith("--elevation 120 --wind-height 10\n")


def test_a_wind_direction_headed_dd_is_no_day(follow):
    true = year().assign(month=lambda t: t["date"].str[5:7].astype(int)).drop(columns="date")
    true = true.groupby("month", as_index=False).mean().assign(year=2021)
    true.assign(dd=np.linspace(100.5, 280, 12).round(2)).to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


@pytest.mark.parametrize(("step", "unit"), [(1.609344, "km/h"), (0.44704, "m/s")])
def test_steps_of_whole_mph_show_the_unit_of_a_wind(follow, step, unit):
    speeds = np.random.default_rng(0).integers(1, 11, 365) * step
    year().drop(columns="u2").assign(wind=speeds.round(1)).to_csv("a.csv", index=False)
    assert f"--unit wind={unit} --wind-height" in follow("a.csv", *AT)[0]


@pytest.mark.parametrize("step", [1.609344, 1.852])
def test_steps_of_mph_or_knots_show_in_whole_km_an_hour(follow, step):
    counts = np.random.default_rng(0).choice([0, 1, 2], 365, p=[0.3, 0.6, 0.1])
    counts[:9] = range(9)
    year().drop(columns="u2").assign(wind=(counts * step).round()).to_csv("a.csv", index=False)
    assert "--unit wind=km/h --wind-height" in follow("a.csv", *AT)[0]


@pytest.mark.parametrize("header", ["pressure", "PRESSUREAVG", "kosteus indoor", "Rso", "PM2.5"])
def test_a_header_that_names_something_else_is_not_proposed(header):
    result = etmap.estimate_et0(year().rename(columns={"rh": header}), **PLACE)
    assert {x.code for x in result.attrs["findings"]}.isdisjoint({"column-proposed"})


def test_a_height_and_a_statistic_may_be_glued_to_a_name():
    names = {"tmax": "TEMP2MMAX", "tmin": "TEMP2MMIN", "rh": "RELHUM2MAVG", "u2": "WSPD2MAVG"}
    table = year().rename(columns=names).assign(WSPD10MAVG=9.9, WSPD2MMAX=12.0)
    result = etmap.estimate_et0(table, **PLACE, unit={"wind": "m/s"})
    assert result["et0"].to_numpy() == pytest.approx(et0_of(year()))


def test_a_time_may_stand_before_its_date():
    table = year().assign(date=lambda t: "09:00  " + t["date"])
    assert et0_of(table) == pytest.approx(et0_of(year()))


def test_a_code_with_digits_is_not_taken_for_the_date(follow):
    true = year()[["date", "tmax", "tmin"]]
    table = true.rename(columns={"date": "aika"}).assign(aika=lambda t: t["aika"] + " 00:00:00:00")
    table.insert(0, "tuote", "IDQ60910")
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


def test_a_wind_that_fits_no_unit_is_left_out(follow):
    true = year().drop(columns="u2")
    true.assign(wind=0).to_csv("a.csv", index=False)
    refusal, et0 = follow("a.csv", *AT)
    assert refusal.endswith("--column wind=none\n")
    assert et0 == pytest.approx(et0_of(true), abs=0.002)


def test_visual_crossings_wind_is_a_maximum():
    table = year().rename(columns={"tmax": "tempmax", "tmin": "tempmin", "u2": "windspeed"})
    result = etmap.estimate_et0(table.assign(feelslikemax=40), **PLACE)
    assert result["et0"].to_numpy() == pytest.approx(et0_of(year().drop(columns="u2")))


def test_python_gets_the_proposal_as_options():
    true = year()[["date", "tmax", "tmin"]]
    table = true.set_axis(["päivä", "ylin", "alin"], axis=1)
    with pytest.raises(etmap.UnreadTableError, match="Try adding: --column date=1") as refusal:
        etmap.estimate_et0(table, **PLACE)
    et0 = etmap.estimate_et0(table, **PLACE, **refusal.value.proposal)["et0"]
    assert et0.to_numpy() == pytest.approx(et0_of(true))


def test_an_unread_column_that_fits_an_input_is_proposed_and_not_used():
    table = year().rename(columns={"rh": "kosteus"})
    result = etmap.estimate_et0(table, **PLACE)
    (finding,) = (x for x in result.attrs["findings"] if x.code == "column-proposed")
    assert "--column rh=4" in finding.message
    assert "humidity" not in result["inputs"].iloc[0]


def test_a_job_file_takes_numbers_and_several_headers(cli, tmp_path):
    true = year().assign(station="A", **PLACE)
    true[:181].rename(columns={"date": "x1", "tmax": "x2"}).to_csv("a.csv", index=False)
    true[181:].rename(columns={"date": "x3", "tmax": "x4"}).to_csv("b.csv", index=False)
    (tmp_path / "jobs.toml").write_text(
        '[[job]]\noutput = "out"\nstations = ["a.csv", "b.csv"]\nregion = "71,30,72,31"\n'
        'resolution = 0.5\nrasters_only = true\ncolumn = { tmax = 2, date = ["x1", "x3"] }\n'
    )
    run = cli("batch", "jobs.toml")
    assert run.code == 0, run.err
    assert list(tmp_path.rglob("et0_annual.tif"))


def test_options_go_before_a_double_dash():
    added = with_flags_added(["et0", "--", "-a.csv"], {"column": {"date": ["A", "B"]}})
    assert added == ["et0", "--column", "date=A", "--column", "date=B", "--", "-a.csv"]


def test_a_windows_line_quotes_what_its_shells_act_on():
    arguments = ["C:\\data\\a.csv", "rh=R&H", "C:\\my data\\", 'x="y"', "wind=km/h"]
    expected = 'C:\\data\\a.csv "rh=R&H" "C:\\my data\\\\" "x=""y""" wind=km/h'
    assert command_line(arguments, windows=True) == expected


def test_o_is_east_in_a_german_column():
    table = year()[["date", "tmax", "tmin"]].assign(Breite="30,2 N", Länge="71,4 O")
    assert etmap.estimate_et0(table)["lon"].iloc[0] == 71.4


def proposal_in(run):
    """The options that a run's warning gives for columns that were not read."""
    assert run.code == 0, run.err
    return shlex.split(re.search(r"(?:they hold|If it is), add (.*?)\.(?:\s|$)", run.err)[1])


def test_the_options_for_unread_columns_give_the_true_values(cli):
    true = year()
    table = true.assign(u2=true["u2"] * 3.6 / 0.748, rs=true["rs"] / 0.0864)
    names = {"rh": "kosteus", "u2": "tuuli (km/h)", "rs": "säteily"}
    table.rename(columns=names).to_csv("a.csv", index=False)
    first = cli("et0", "a.csv", *AT)
    assert "the usual answer is proposed: --wind-height 10" in first.err
    second = cli("et0", "a.csv", *AT, *proposal_in(first))
    assert pd.read_csv(io.StringIO(second.out))["et0"].to_numpy() == pytest.approx(
        et0_of(true), abs=0.01
    )


def test_a_doubtful_column_gets_all_the_options_that_it_needs(cli):
    june = year()[151:181].drop(columns=["rh", "rs"])
    june.assign(u2=june["u2"] * 3.6 / 0.748).rename(columns={"u2": "tuuli"}).to_csv(
        "a.csv", index=False
    )
    first = cli("et0", "a.csv", *AT)
    assert "Its values fit other things too" in first.err
    second = cli("et0", "a.csv", *AT, *proposal_in(first))
    assert "temperature+wind" in second.out


def test_an_input_that_only_one_station_lacks_is_proposed():
    tables = [year().assign(station="A", **PLACE), year(1).assign(station="B", **PLACE)]
    tables[1] = tables[1].rename(columns={"rh": "kosteus"})
    findings = load_stations(tables, ReadOptions()).findings
    assert any("--column rh=kosteus" in finding.message for finding in findings)


def test_unread_rain_is_proposed_where_rain_is_needed():
    random = np.random.default_rng(0)
    table = year().assign(sade=(random.exponential(6, 365) * (random.random(365) < 0.1)).round(1))
    findings = load_stations(table, ReadOptions(**PLACE), gauges=True).findings
    assert any("--column rain=7" in finding.message for finding in findings)


@pytest.mark.parametrize("header", ["station", "remark"])
def test_of_a_sheet_for_each_station_the_one_that_fits_the_position_is_proposed(follow, header):
    true = year()[["date", "tmax", "tmin"]]
    with pd.ExcelWriter("a.xlsx") as book:
        hills = true.assign(tmax=true["tmax"] - 12, tmin=true["tmin"] - 12)
        hills.assign(**{header: "A"}).to_excel(book, sheet_name="Murree", index=False)
        true.assign(**{header: "B"}).to_excel(book, sheet_name="Multan", index=False)
    refusal, et0 = follow("a.xlsx", *AT)
    assert refusal.endswith("--sheet Multan\n")
    assert et0 == pytest.approx(et0_of(true), abs=0.002)


LABELS = {"tmin": "alin", "tmax": "ylin", "rh": "kosteus"}


def normals():
    table = year()
    months = table.groupby(pd.to_datetime(table["date"]).dt.month.rename("month"))
    return months[list(LABELS)].mean().round(1)


def months_across(table):
    return table.rename(columns=LABELS, index=lambda month: calendar.month_abbr[month]).T


def test_unknown_labels_of_months_across(follow):
    months_across(normals()).to_csv("a.csv", index_label="suure")
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(normals().reset_index()), abs=0.002)


def test_unknown_names_of_a_sheet_for_each_variable(follow):
    with pd.ExcelWriter("a.xlsx") as book:
        for label, row in months_across(normals()).iterrows():
            row.to_frame(2021).T.to_excel(book, sheet_name=label, index_label="Year")
    true = normals().reset_index().assign(year=2021)
    assert follow("a.xlsx", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


def test_unknown_labels_of_days_across(follow):
    true = year()[["date", *LABELS]]
    day = pd.to_datetime(true["date"]).dt
    table = true.drop(columns="date").rename(columns=LABELS)
    long = table.assign(vuosi=day.year, kk=day.month, day=day.day).melt(["vuosi", "kk", "day"])
    wide = long.rename(columns={"variable": "suure"}).set_index(["vuosi", "kk", "suure", "day"])
    wide["value"].unstack().to_csv("a.csv")
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


def test_an_unknown_label_beside_known_ones_is_proposed(cli):
    table = months_across(normals()).rename(index={"ylin": "tmax", "alin": "tmin"})
    table.to_csv("a.csv", index_label="variable")
    assert proposal_in(cli("et0", "a.csv", *AT)) == ["--column", "rh=kosteus"]


@pytest.mark.parametrize(("highest", "is_proposed"), [(13.2, True), (11.9, False)])
def test_sunshine_stops_just_short_of_the_days_length(highest, is_proposed):
    hours = np.random.default_rng(3).normal(9.5, 1.2, 30).round(1).clip(max=11.9)
    hours[10] = highest  # of 13.9; the other days could as well be mm from a pan
    june = year()[151:181].drop(columns="rs").assign(aurinko=hours)
    findings = load_stations(june, ReadOptions(**PLACE)).findings
    assert any("they hold, add --column sunshine=6" in x.message for x in findings) == is_proposed


def test_a_proposed_column_is_not_also_listed_as_unread():
    result = etmap.estimate_et0(year().rename(columns={"rh": "kosteus"}), **PLACE)
    codes = {finding.code for finding in result.attrs["findings"]}
    assert codes & {"column-proposed", "unread-columns"} == {"column-proposed"}


def test_the_preview_shows_the_units_that_cells_state(follow):
    true = year()[["date", "tmax", "tmin"]]
    table = true.assign(Wind=(year()["u2"] * 2.2).round(1).astype(str) + " mph")
    table[["tmax", "tmin"]] = (true[["tmax", "tmin"]] * 1.8 + 32).round(1).astype(str) + " °F"
    table.to_csv("a.csv", index=False)
    refusal, _ = follow("a.csv", *AT)
    assert "maximum temperature (°F)" in refusal
    assert "wind speed (mph)" in refusal


def test_copies_from_other_days_are_not_proposed(follow):
    true = year()[["date", "tmax", "tmin"]]
    table = true[["date"]].copy()
    for header, name in {"ylin": "tmax", "alin": "tmin"}.items():
        for lag in (1, 2, 3):
            table[f"{header}_{lag}"] = true[name].shift(lag).bfill()
        table[header] = true[name]
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=1e-3)


def test_a_sheet_that_names_no_station_beside_one_that_does(follow):
    true = year()[["date", "tmax", "tmin"]]
    with pd.ExcelWriter("a.xlsx") as book:
        true.to_excel(book, sheet_name="raw", index=False)
        true.assign(station="Alder").to_excel(book, sheet_name="tidy", index=False)
    refusal, et0 = follow("a.xlsx", *AT)
    assert refusal.splitlines()[-1].endswith("--sheet raw")
    assert et0 == pytest.approx(et0_of(true), abs=1e-3)


def test_the_extremes_of_humidity_are_proposed_together():
    table = year()
    rh = table.pop("rh")
    table = table.assign(kmax=(rh + 15).clip(upper=100), kmin=year(1)["rh"] - 12)
    findings = etmap.estimate_et0(table, **PLACE).attrs["findings"]
    (finding,) = (x for x in findings if x.code == "column-proposed")
    assert "they hold, add --column rh_max=6 --column rh_min=7" in finding.message


def test_a_percentage_is_no_temperature(cli):
    table = year()[["date", "tmax"]].assign(**{"Temperature % of data": year()["tmin"]})
    table.to_csv("a.csv", index=False)
    refusal = cli("et0", "a.csv", *AT)
    assert "has no tmin" in refusal.err
    assert "Try:" not in refusal.err


def test_the_columns_of_another_place_are_not_proposed(follow):
    true, other = year()[["date", "tmax", "tmin"]], year(1)
    table = true.rename(columns={"tmax": "ylin_Alder", "tmin": "alin_Alder"})
    table = table.assign(ylin_Birch=other["tmax"] + 25, Humidity_B=other["rh"])
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=1e-3)


def test_dates_under_name(follow):
    true = year()[["date", "tmax", "tmin"]]
    true.rename(columns={"date": "Name"}).to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=1e-3)


def test_years_under_time(follow):
    true = year()[["date", "tmax", "tmin"]]
    dates = pd.DatetimeIndex(true["date"])
    table = true.drop(columns="date").assign(Day=dates.day, Month=dates.month, Time=dates.year)
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=1e-3)


def test_local_dates_come_before_those_in_utc(follow):
    true = year()[["date", "tmax", "tmin"]]
    table = true.rename(columns={"date": "seen_here"})
    table.insert(0, "seen_utc", pd.to_datetime(true["date"]) - pd.Timedelta(hours=5))
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[0].splitlines()[-1].endswith("--column date=2")


def test_two_variables_in_one_unit_have_their_own_rivals():
    readings = {
        "rain": Meaning("rain", "in/day", "in/day", rival_unit="cm/day"),
        "et0": Meaning("et0", "in/day", "in/day"),
    }
    columns = tuple(ColumnPreview(1, name.upper(), (), x) for name, x in readings.items())
    trial = Trial([TablePreview("a.csv", columns)], {"unit": dict.fromkeys(readings, "in/day")})
    of_rain, of_et0 = _units(trial, only_undecided=False)
    assert "cm/day fits too" in of_rain
    assert "The values fit that" in of_et0


def test_the_columns_of_a_forecast_are_not_proposed():
    days = year().head(7)
    table = days[["date"]].assign(et0=et0_of(days), horizon=range(1, 8), u2_used=days["u2"])
    table.to_csv("a.csv", index=False)
    stations = load_stations("a.csv", ReadOptions(**PLACE))
    assert "column-proposed" not in {finding.code for finding in stations.findings}
    assert not stations.sources[0].unused_numeric


@pytest.mark.parametrize(("header", "unit"), [("Pluie (mm)", "month"), ("rain (mm/day)", "day")])
def test_rain_of_months_is_shown_as_it_is_read(follow, header, unit):
    true = year()
    months = true.groupby(true["date"].str[:7])[["tmax", "tmin", "u2"]].mean().reset_index()
    months.rename(columns={"u2": "wind"}).assign(**{header: 3}).to_csv("a.csv", index=False)
    assert f"  rain (mm/{unit})\n" in follow("a.csv", *AT)[0]


@pytest.mark.parametrize("hour", ["{:02}:00", "{}"])
def test_hours_across_under_an_unknown_date_header(follow, hour):
    true = year()[["date", "tmax", "tmin"]].head(40)
    table = pd.DataFrame({"päivä": true["date"]})
    for at, share in enumerate(np.interp(range(24), [0, 5, 14, 23], [0.3, 0, 1, 0.35])):
        table[hour.format(at)] = true["tmin"] + share * (true["tmax"] - true["tmin"])
    table.to_csv("temperature.csv", index=False)
    refusal, et0 = follow("temperature.csv", *AT)
    assert "has hours across" in refusal.splitlines()[0]
    assert et0 == pytest.approx(et0_of(true), abs=0.002)


def test_a_lone_mean_temperature_is_proposed(follow):
    days = year()
    true = days[["date"]].assign(tmean=(days["tmax"] + days["tmin"]) / 2)
    true.rename(columns={"tmean": "keski"}).to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


@pytest.mark.parametrize("name", ["tmax", "tmin", "rs"])
def test_no_other_lone_column_is_proposed_as_the_mean(cli, name):
    year()[["date", name]].rename(columns={name: "arvo"}).to_csv("a.csv", index=False)
    refusal = cli("et0", "a.csv", *AT)
    assert refusal.code == 1
    assert "Try:" not in refusal.err


def test_unknown_ids_part_stations_that_share_a_position(follow):
    june = year()[151:181]
    rows = [
        [name, station, lat, 71.4, 120, 2021, 6, *(june[name] + warmer)]
        for station, lat, warmer in [("A", 30.2, 0), ("B", 30.2, 1), ("C", 30.3, 0)]
        for name in ("tmax", "tmin")
    ]
    headers = ["suure", "asema", "lat", "lon", "elevation", "year", "month", *range(1, 31)]
    pd.DataFrame(rows, columns=headers).assign(**{"31": ""}).to_csv("a.csv", index=False)
    et0 = follow("a.csv")[1]
    assert len(et0) == 90
    assert et0[:30] == pytest.approx(et0_of(june[["date", "tmax", "tmin"]]), abs=0.002)


def test_a_2_in_the_header_of_the_wind_proposes_that_height(follow):
    year().rename(columns={"tmax": "ylin", "u2": "W2AVG (m/s)"}).to_csv("a.csv", index=False)
    refusal, et0 = follow("a.csv", *AT)
    assert refusal.rstrip().endswith("--wind-height 2")
    assert et0 == pytest.approx(et0_of(year()), abs=0.002)


def test_a_table_of_pcse_has_its_radiation_read_and_its_wind_at_2_m(follow):
    true = year().drop(columns="rh").assign(ea=1.0 + np.arange(365) % 5 / 10)
    table = true.assign(rs=true["rs"] * 1000)
    table.columns = [
        "DAY", "TMAX (Celsius)", "TMIN (Celsius)", "WIND (m/sec)", "IRRAD (kJ/m2/day or hours)",
        "VAP (kPa)",
    ]  # fmt: skip
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


def test_dust_is_no_run_of_wind(follow):
    table = year().rename(columns={"date": "aika"})
    table.assign(u2=table["u2"] * 86.4).rename(columns={"u2": "PM10"}).to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(year().drop(columns="u2")), abs=0.002)


def test_winds_at_fixed_hours_are_proposed_one_unit(follow):
    true = year()
    speed = true["u2"] * 3.6 / 0.748
    table = true.drop(columns="u2").assign(Wind9am=0.8 * speed, Wind3pm=1.2 * speed)
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.01)


def hours(days):
    """Readings through some days, under a sky that is clear by day."""
    true = year().set_index("date").loc[days]
    stamps = pd.date_range(days[0], periods=24 * len(days), freq="h")
    sun = np.maximum(np.sin(np.pi * (stamps.hour.to_numpy() - 6) / 12), 0)
    low, high, rs = (true[name].to_numpy().repeat(24) for name in ("tmin", "tmax", "rs"))
    watts = rs / 0.0864 * sun / sun.mean()
    return pd.DataFrame({"date": stamps, "temp": low + (high - low) * sun, "rs": watts.round()})


def test_a_loggers_unclear_dates_are_proposed_as_days_in_a_row(follow):
    table = hours(["2021-06-05", "2021-06-06", "2021-06-07"]).drop(columns="rs")
    table.to_csv("a.csv", index=False, date_format="%m/%d/%Y %H:%M")
    assert "--date-order mdy" in follow("a.csv", *AT)[0].splitlines()[-1]


def test_an_answer_gains_nothing_by_losing_a_column():
    table = hours(["2021-12-01", "2021-12-02", "2021-12-03"])
    table.assign(rs=table["rs"] * 0.7).to_csv("a.csv", index=False)
    options = ReadOptions.checked(PLACE)

    def read(given):
        if not given.unit.get("humidity"):
            answers = [{"unit": {"humidity": unit}} for unit in ("%", "fraction")]
            raise Question("Which?", answers=answers)
        if given.unit["humidity"] == "fraction" and "rs" not in dict(given.column_pairs):
            raise Question("Leave it out?", answers=[{"column": {"rs": "none"}}])
        return load_stations(["a.csv"], given)

    assert "column" not in try_reading(["a.csv"], options, read).proposal


@pytest.mark.parametrize(("step", "height"), [(1852 / 3600, 10), (0.5, 2)])
def test_hourly_winds_in_whole_knots_are_an_airports(follow, step, height):
    table = hours(["2021-07-06", "2021-07-07", "2021-07-08"]).drop(columns="rs")
    table["wind (m/s)"] = (np.random.default_rng(0).integers(1, 12, 72) * step).round(1)
    table.to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[0].endswith(f"--wind-height {height}\n")


def test_the_numbers_on_a_sheet_of_notes_are_not_proposed(follow):
    true = year().drop(columns=["u2", "rs"])
    notes = pd.DataFrame({"kohta": ["a", "b", "c"], "ylin": [35, 36, 34], "alin": [20, 22, 19]})
    with pd.ExcelWriter("a.xlsx") as book:
        true.rename(columns={"date": "aika"}).to_excel(book, sheet_name="data", index=False)
        notes.to_excel(book, sheet_name="about", index=False)
    refusal, et0 = follow("a.xlsx", *AT)
    assert refusal.splitlines()[-1].count("--column") == 1
    assert et0 == pytest.approx(et0_of(true), abs=0.002)


def test_no_date_order_is_offered_in_which_some_dates_do_not_exist(follow):
    table = hours(["2021-02-12", "2021-02-13"]).drop(columns="rs")
    table.to_csv("a.csv", index=False, date_format="%d/%m/%y %H:%M")
    refusal, et0 = follow("a.csv", *AT)
    assert refusal.endswith("--date-order dmy\n")
    assert "mdy" not in refusal
    assert len(et0) == 2


def test_the_dates_of_records_are_not_proposed_as_those_of_normals(follow):
    days = year()
    true = days.groupby(days["date"].str[5:7].astype(int).rename("month"))[["tmax", "tmin"]].mean()
    true = true.round(1).reset_index()
    table = true.rename(columns={"tmax": "ylin", "tmin": "alin"})
    table["MaxTempDate"] = [f"{day}-{1950 + 2 * day}" for day in range(3, 27, 2)]
    table.to_csv("a.csv", index=False)
    refusal, et0 = follow("a.csv", *AT)
    assert "--column date" not in refusal
    assert et0 == pytest.approx(et0_of(true), abs=0.002)


def test_a_speed_is_proposed_where_wind_heads_the_direction(follow):
    table = year().drop(columns="u2")
    table["Wind"] = np.resize(["North", "NNE", "SW"], len(table))
    table["Speed (km/h)"] = (3.6 * year()["u2"]).round(1)
    table.to_csv("a.csv", index=False)
    refusal, et0 = follow("a.csv", *AT, "--wind-height", 2)
    assert refusal.endswith("--column wind=7\n")
    assert et0 == pytest.approx(et0_of(year()), abs=0.05)


def test_a_letter_that_cannot_be_the_unit_does_not_name_the_airs_temperature(follow):
    true = hours(["2021-07-06", "2021-07-07", "2021-07-08"]).drop(columns="rs")
    kelvin = true["temp"] + 273.15
    true[["date"]].assign(T_C=kelvin + 3, T_A1=kelvin).to_csv("a.csv", index=False)
    assert follow("a.csv", *AT)[1] == pytest.approx(et0_of(true), abs=0.002)


def test_a_lone_column_that_may_be_the_mean_is_asked_about(cli):
    mean = (24.5 + np.random.default_rng(0).normal(0, 0.7, 365)).round(1)
    year()[["date"]].assign(arvo=mean).to_csv("a.csv", index=False)
    refusal = cli("et0", "a.csv", "--lat", -6.6, "--lon", 106.8, "--elevation", 250).err
    assert "Is column 2 the mean temperature?" in refusal
    assert "Try:" not in refusal


def test_a_position_that_lacks_its_signs_is_asked_for(cli, follow):
    days = year()[:31]
    table = days[["date"]].assign(ylin=days["tmax"] + 14, alin=days["tmin"] + 14)
    rows = table.round(1).to_csv(index=False, lineterminator="\n")
    Path("a.csv").write_text(f"Lat 31.5, Lon 64.2, Alt 400 m\n{rows}")
    refusal = cli("et0", "a.csv").err
    assert "lack an S or a W" in refusal.splitlines()[0]
    assert "Try:" not in refusal
    assert len(follow("a.csv", "--lat", -31.5, "--lon", -64.2)[1]) == 31
