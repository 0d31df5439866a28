"""What a person sees on a terminal. Pipes get CSV, as the other tests show."""

import logging
import sys

import pandas as pd
import pytest

from etmap.errors import Finding, announce
from etmap.messages import aligned


@pytest.fixture
def terminal(cli, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        lines = cli(*arguments).out.splitlines()
        assert max(map(len, lines)) <= 80
        return [" ".join(line.split()) for line in lines]

    return run


def test_many_stations_get_a_line_each(terminal, tmp_path, given_et0):
    stations = given_et0(*[(70 + n / 10, 30, 4) for n in range(25)]).assign(name="Far away " * 9)
    stations.to_csv(tmp_path / "in.csv", index=False)
    lines = terminal("et0", tmp_path / "in.csv", "--no-screening")
    assert lines[1] == "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec mm/year"
    assert lines[2].endswith(" 4.0" * 12 + " 1,460")
    assert lines[-2:] == ["and 5 more lines", "Add -o FILE.csv for the whole table (300 rows)."]


def test_one_place_gets_its_months_intervals_and_year(terminal, cli, tmp_path):
    asked = ("interpolate", "world", "--at", "11.4,37.1")
    cli(*asked, "-o", tmp_path / "out.csv")
    table, lines = pd.read_csv(tmp_path / "out.csv"), terminal(*asked)
    july = table.iloc[6]
    shown = [float(word) for word in lines[8].split()[1:] if word != "to"]
    assert shown[:3] == pytest.approx([july.et0, july.et0_low, july.et0_high], abs=0.006)
    assert shown[3] == pytest.approx(july.rain, abs=0.6)
    year = table["et0"] @ [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    assert float(lines[-4].split()[2].replace(",", "")) == pytest.approx(year, abs=1)
    assert lines[-3] == f"Height from the DEM: 11.4, 37.1 ({july.elevation:,.0f} m)."
    assert "--at LAT,LON,ELEVATION" in lines[-2]


@pytest.fixture
def days_csv(tmp_path):
    dates = pd.date_range("2020-01-01", "2021-02-10")
    days = pd.DataFrame({"date": dates, "lat": 30, "lon": 70, "et0": 3 + dates.day % 2})
    days.assign(station="Farm").to_csv(tmp_path / "days.csv", index=False)
    return tmp_path / "days.csv"


def test_only_a_whole_year_of_days_has_a_total(terminal, days_csv):
    lines = terminal("et0", days_csv, "--no-screening")
    assert lines[2].endswith("3.5 1,285")
    assert lines[3] == "Farm 2021 3.5 3.5"


def test_a_forecast_lists_its_days(terminal, days_csv):
    lines = terminal("forecast", days_csv, "--no-screening")
    assert lines[2].startswith("Farm 2021-02-11 ")
    assert len(lines) == 10


def test_the_cucumber_log_gives_its_advice_after_a_few_warnings(terminal, shared_data, caplog):
    log = shared_data / "greenhouse" / "cucumber.csv"
    lines = terminal("greenhouse", "advise", log, "--radiation", 12, "--vpd", 0.7)
    assert lines[1] == "zone day uptake give 90 % interval"
    assert len(lines) == 9
    assert len([record for record in caplog.records if record.levelno >= logging.WARNING]) <= 5


def test_warnings_of_one_kind_are_grouped_by_their_subjects(caplog):
    dry = [Finding("dry", f"Zone {zone} was dry.", subject=zone) for zone in "ABC"]
    other = [Finding("dry", "The sensor is stuck."), Finding("hot", "D was hot.", subject="D")]
    announce(each.prefixed("Job 1: ", each.level) for each in (*dry, *other))
    assert caplog.messages == [
        "Job 1: Zone A was dry. Likewise, with their own figures: B, C.",
        "Job 1: The sensor is stuck.",
        "Job 1: D was hot.",
    ]


def test_what_the_subjects_share_is_named_once(caplog):
    subjects = [f"log.csv, {zone}" for zone in "ABC"]
    announce(Finding("dry", f"{subject}: dry.", subject=subject) for subject in subjects)
    assert caplog.messages == ["log.csv, A: dry. Likewise, with their own figures: B, C."]


def test_wide_letters_keep_columns_straight():
    rows = [("旁遮普", "1"), ("Sind", "20")]
    assert list(aligned(rows, numbers_from=1)) == ["  旁遮普   1", "  Sind    20"]
