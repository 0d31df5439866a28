import numpy as np
import pandas as pd
import pytest

from etmap import backtest_forecasts, estimate_et0, forecast_et0
from etmap.errors import InputError, OutputError

SITE = {"lat": 40.0, "lon": -105.0, "elevation": 1600.0}


def record(days, station="farm", *, end="2024-06-30", seed=0):
    """Made-up temperatures and, unrelated to them, ET0."""
    dates, rng = pd.date_range(end=end, periods=days), np.random.default_rng(seed)
    summer = -np.cos(2 * np.pi * dates.day_of_year / 365)
    tmax = 18 + 12 * summer + rng.normal(0, 2, days)
    return pd.DataFrame(
        {
            "station": station,
            "date": dates,
            "tmax": tmax,
            "tmin": tmax - rng.uniform(8, 15, days),
            "et0": 4 + 2 * summer + rng.uniform(-1, 1, days),
        }
    )


def et0_alone(*arguments, **keywords):
    return record(*arguments, **keywords).drop(columns=["tmax", "tmin"])


def test_et0_alone_needs_no_station_and_no_position():
    table = forecast_et0(et0_alone(500)[["date", "et0"]], days=3)
    assert table["date"].tolist() == list(pd.date_range("2024-07-01", periods=3))
    assert table["horizon"].tolist() == [1, 2, 3]
    assert table["et0"].tolist() == pytest.approx([6] * 3, abs=0.4)
    assert table["lat"].isna().all()


def test_weather_is_forecast_as_the_et0_that_etmap_gives_it():
    weather = record(100).drop(columns="et0").assign(**SITE)
    table = forecast_et0(weather, model="persistence")
    assert table["et0"].tolist() == pytest.approx([estimate_et0(weather)["et0"].iloc[-1]] * 7)


def test_absent_rows_are_gaps_like_blank_cells_in_any_order(caplog):
    whole = et0_alone(500)
    gap = whole.index.isin(range(470, 498))
    absent = forecast_et0(whole[~gap].sample(frac=1, random_state=0))
    assert "28 of 500 days" in caplog.text
    assert absent.equals(forecast_et0(whole.assign(et0=whole["et0"].mask(gap))))
    closed_up = whole[~gap].assign(date=whole["date"].to_numpy()[28:])
    assert not np.allclose(absent["et0"], forecast_et0(closed_up)["et0"], atol=0.01)


def test_a_network_gives_each_station_its_own_forecast_and_says_what_differs(caplog):
    stations = [
        et0_alone(500, "007").assign(**SITE),
        et0_alone(90, "young", seed=1).assign(**SITE | {"lat": 40.5}),
        et0_alone(400, "late", end="2024-06-20", seed=2).assign(**SITE | {"lat": 41}),
        et0_alone(10, "new", seed=3).assign(**SITE | {"lat": 41.5}),
    ]
    table = forecast_et0(pd.concat(stations, ignore_index=True))
    first = table.groupby("station").first()
    assert first["model"].to_dict() == {"007": "auto", "late": "auto", "young": "smoothing"}
    assert first["lat"].tolist() == [40, 41, 40.5]
    assert first.at["late", "date"] == pd.Timestamp("2024-06-21")
    for words in ("new is left out", "simpler model", "young: 90 days", "late: ends 2024-06-20"):
        assert words in caplog.text
    assert table.head(7).equals(forecast_et0(stations[0]))


def test_a_blank_end_is_reported(caplog):
    days = et0_alone(60)
    days.loc[58:, "et0"] = np.nan
    assert forecast_et0(days)["date"].iloc[0] == pd.Timestamp("2024-06-29")
    assert "starts from the last day that does (farm: 2024-06-28)" in caplog.text


def test_a_growing_season_record_warns_only_beyond_its_months(caplog):
    days = et0_alone(1200, end="2024-09-30")
    days = days[days["date"].dt.month.between(4, 9)]
    assert forecast_et0(days)["et0"].tolist() == pytest.approx([3.9] * 7, abs=0.5)
    assert "never covers" not in caplog.text
    forecast_et0(days, days=40)
    assert "never covers" in caplog.text


def test_the_csv_reads_back_as_a_daily_record(tmp_path):
    table = forecast_et0(et0_alone(60, "=farm").assign(**SITE), tmp_path / "week.csv")
    again = estimate_et0(tmp_path / "week.csv")
    assert set(again["station"]) == {"=farm"}
    assert again["date"].tolist() == table["date"].tolist()
    assert again["et0"].tolist() == pytest.approx(table["et0"].tolist(), abs=1e-3)


def test_later_temperatures_do_not_reach_a_backtest_through_estimated_et0(caplog):
    weather = record(600).drop(columns="et0").assign(**SITE)
    changed = weather.assign(tmax=weather["tmax"] + 5 * (weather.index >= 500))
    before, after = (
        backtest_forecasts(each, models="auto", days=1).predictions for each in (weather, changed)
    )
    earlier = before["date"] <= weather.at[500, "date"]
    assert before["predicted"][earlier].equals(after["predicted"][earlier])
    assert (before["predicted"][~earlier] != after["predicted"][~earlier]).all()
    assert "not strictly causal" not in caplog.text
    backtest_forecasts(weather.head(100), models="persistence", method="boosted")
    assert "not strictly causal" in caplog.text


def test_monthly_records_are_refused(colorado_csv):
    with pytest.raises(InputError, match="needs daily records"):
        forecast_et0(colorado_csv)


def test_nothing_is_written_unless_everything_can_be(tmp_path):
    (tmp_path / "week.png").write_bytes(b"mine")
    with pytest.raises(OutputError, match="--overwrite"):
        forecast_et0(et0_alone(60), tmp_path / "week.csv", plot=tmp_path / "week.png")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]


def test_the_record_is_never_overwritten_by_its_forecast(tmp_path):
    path = tmp_path / "farm.csv"
    et0_alone(60).to_csv(path, index=False)
    with pytest.raises(OutputError, match="is an input"):
        forecast_et0(path, path, overwrite=True)
    assert len(pd.read_csv(path)) == 60


def test_auto_beats_its_references_at_real_stations(shared_data):
    names = ("davis", "de_bilt", "maricopa", "murcia", "palmas")
    files = [shared_data / "daily" / f"{name}.csv.gz" for name in names]
    result = backtest_forecasts(files, models="auto")
    skill = result.scores.groupby("horizon")[["skill_arima", "skill_climatology"]].mean()
    assert skill.at[1, "skill_arima"] > 0.06
    assert (skill["skill_climatology"] > 0).all()
    coverage = result.coverage.groupby(["season", "horizon"])["coverage"].mean()
    assert coverage.between(0.85, 0.95).all()


def test_doubtful_last_days_are_reported(caplog):
    days = et0_alone(60)
    forecast_et0(days.assign(et0=days["et0"].mask(days.index == 20)))
    assert "For lack of an et0 value" in caplog.text
    assert not any(text in caplog.text for text in ("the same on", "Check its date", "itself"))
    forecast_et0(days.assign(et0=days["et0"].mask(days.index > 50, 0)))
    assert "the same on the last 7 days" in caplog.text
    days.loc[59, "date"] = pd.Timestamp("2042-06-30")
    forecast_et0(days)
    assert "Check its date (farm: 2042-06-30)" in caplog.text


def test_a_record_of_estimates_says_what_its_intervals_leave_out(caplog):
    forecast_et0(record(60).drop(columns="et0").assign(**SITE))
    assert "itself an estimate on most days at farm" in caplog.text


@pytest.mark.parametrize("wind", [{"site": "open"}, {"assume_wind": 6}])
def test_the_wind_that_a_record_lacks_can_be_chosen(wind):
    days = record(60).drop(columns="et0")
    week = forecast_et0(days, model="persistence", **SITE, **wind)
    assert week["et0"].iloc[0] == pytest.approx(estimate_et0(days, **SITE, **wind)["et0"].iloc[-1])
    assert week["et0"].iloc[0] > estimate_et0(days, **SITE)["et0"].iloc[-1]
