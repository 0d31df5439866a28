import re

import pandas as pd
import pytest

from etmap import check_stations, estimate_et0


@pytest.fixture
def table():
    site = {"station": "007", "lat": 13.73, "lon": 100.5, "month": range(1, 13)}
    weather = {"Tmax (°F)": 91.4, "tmin": 24, "rh": [70] * 11 + [150], "sunshine": 7}
    return pd.DataFrame(site | weather | {"Wind at 10 m (km/h)": 9, "rain (mm)": 3})


def test_check_shows_columns_methods_and_findings(cli, table, tmp_path):
    table.to_csv(tmp_path / "s.csv", index=False)
    run = cli("check", tmp_path / "s.csv")
    assert (run.code, run.err) == (0, "")
    for line in (
        r"s\.csv: table, 12 rows",
        r"Tmax \(°F\) +maximum temperature +°F\n",
        r"tmin +minimum temperature +°C \(assumed\)",
        r"wind speed +km/h, at 10 m",
        r"rain \(mm\) +rain +mm/month",
        r"007 +13\.730 +100\.500 +-?\d+ \(DEM\) +12 normal.*penman-monteith 11, boosted 1",
        r"line 13: 007, December: rh 150 % is impossible",
    ):
        assert re.search(line, run.out), line
    assert cli("check", tmp_path / "s.csv", "--strict").code == 1


def test_the_difference_from_stored_et0(cli, table, tmp_path):
    table["rh"] = 70
    ours = estimate_et0(table)["et0"]
    table.assign(et0=ours - 0.1).to_csv(tmp_path / "s.csv", index=False)
    assert "bias +0.10, RMSE 0.10" in cli("check", tmp_path / "s.csv").out
    alfalfa = check_stations(table.assign(et0=ours * 1.25))
    assert "007 -20 %" in alfalfa.findings[-1].message


def test_stored_et0_is_not_compared_with_itself(table):
    station = check_stations(table.drop(columns="rh").assign(et0=9.0)).stations.iloc[0]
    assert station["method"] == "given"
    assert station["bias"] < -3


def test_what_was_read_shows_even_if_the_method_gives_nothing(cli, colorado_csv):
    run = cli("check", colorado_csv, "--method", "penman-monteith")
    assert "185 stations" in run.out
    assert "for lack of" in run.out


@pytest.mark.parametrize("command", ["check", "et0"])
@pytest.mark.parametrize("flags", [("--unit", "tmax"), ("--lat", "95"), ("--date-order", "dym")])
def test_a_wrong_reading_flag_is_a_usage_error(cli, colorado_csv, command, flags):
    run = cli(command, colorado_csv, *flags)
    assert run.code == 2
    assert run.err.startswith(f"error: {flags[0]}")


def test_a_zero_on_the_command_line_is_a_value(cli, tmp_path):
    rows = "".join(f"{month},30,22\n" for month in range(1, 13))
    (path := tmp_path / "equator.csv").write_text(f"month,tmax,tmin\n{rows}")
    run = cli("et0", path, "--lat", 0, "--lon", 9.5, "--elevation", 0)
    assert run.out.splitlines()[1].startswith("equator,0.0,9.5,0.0,1,")
