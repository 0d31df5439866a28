"""Accuracy, interval coverage and speed of `etmap forecast`, for docs/accuracy.md.

    python benchmarks/forecast.py DATA [accuracy] [others] [short] [speed]

DATA holds daily/NAME.csv.gz for each of `STATIONS` and for spain_network, and formats/.
"""

import argparse
import logging
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from etmap import backtest_forecasts, forecast_et0
from etmap.forecast.backtest import Backtest

STATIONS = ("davis", "de_bilt", "maricopa", "murcia", "palmas")
OTHER_FILES = ("nasa_power_crete.csv", "open-meteo_berlin_daily_imperial.csv")


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='%.3f')}", flush=True)


def five(data: Path) -> list[Path]:
    return [data / "daily" / f"{name}.csv.gz" for name in STATIONS]


def et0_alone(paths: list[Path]) -> pd.DataFrame:
    return pd.concat(pd.read_csv(path, usecols=["station", "date", "et0"]) for path in paths)


def summarise(label: str, result: Backtest) -> None:
    """`auto` against both references, and how often its intervals hold."""
    errors = result.scores.pivot_table("rmse", "horizon", "model")
    ratios = {f"auto/{name}": errors["auto"] / errors[name] for name in ("arima", "climatology")}
    show(f"{label}: ratio of mean RMSE, by days ahead", pd.DataFrame(ratios).T)
    coverage = result.coverage.query("model == 'auto'")
    show("Coverage, mean of stations", coverage.pivot_table("coverage", "season", "horizon"))
    daily = coverage.query("horizon != 'total'")
    show("Daily coverage, all horizons", daily.pivot_table("coverage", "station", "season"))


def accuracy(data: Path) -> None:
    result = backtest_forecasts(five(data))
    scores = result.scores
    show("RMSE, mean of stations", scores.pivot_table("rmse", "model", "horizon", sort=False))
    next_day = scores.query("horizon == 1")
    columns = ["fit_rmse", "mae", "r2", "nse", "skill_arima", "coverage"]
    show("One day ahead", next_day.groupby("model", sort=False)[columns].mean())
    show("Skill over ARIMA", next_day.pivot_table("skill_arima", "model", "station", sort=False))
    summarise("Five stations", result)
    models = "auto,arima,climatology"
    summarise("ET0 alone", backtest_forecasts(et0_alone(five(data)), models=models))
    far = backtest_forecasts(five(data), models="auto,climatology", days=60).scores
    errors = far.pivot_table("rmse", "horizon", "model")
    show("auto/climatology, days 1 to 60", (errors["auto"] / errors["climatology"]).describe())


def others(data: Path) -> None:
    models = "auto,arima,climatology"
    spain = backtest_forecasts(data / "daily" / "spain_network.csv.gz", models=models)
    summarise("Spain", spain)
    for name in OTHER_FILES:
        summarise(name, backtest_forecasts(data / "formats" / name, models=models))


def short(data: Path) -> None:
    """Real forecasts from pieces of the records, against the week that followed each piece."""
    records = et0_alone(five(data)).dropna().astype({"date": "datetime64[us]"})
    rng, rows = np.random.default_rng(0), {}
    for length in (45, 120, 300, 500):
        pieces, weeks = [], []
        for station, record in records.groupby("station"):
            for end in rng.choice(np.arange(length, len(record) - 7), 60, replace=False):
                named = record.iloc[end - length : end + 7].assign(station=f"{station}{end}")
                pieces.append(named.iloc[:length])
                weeks.append(named.iloc[length:].rename(columns={"et0": "observed"}))
        for model in ("auto", "persistence"):
            table = forecast_et0(pd.concat(pieces), model=model).merge(pd.concat(weeks))
            whole = table.groupby("station").filter(lambda week: len(week) == 7)
            total = whole.groupby("station")["observed"].transform("sum")
            rows[length, model] = {
                "rmse": ((table["et0"] - table["observed"]) ** 2).mean() ** 0.5,
                "daily": table["observed"].between(table["et0_low"], table["et0_high"]).mean(),
                "total": total.between(whole["total_low"], whole["total_high"]).mean(),
            }
    show("By days of record: RMSE over the week, and coverage", pd.DataFrame(rows).T)


def speed(data: Path) -> None:
    """Whole commands, start-up included, on De Bilt's last 20 years."""
    with TemporaryDirectory() as folder:
        record = pd.read_csv(data / "daily" / "de_bilt.csv.gz").tail(7305)
        record.to_csv(Path(folder, "in.csv"), index=False)
        rows = {}
        for flags in ("--plot week.png", "--model arima-grnn", "--backtest -o test"):
            command = [sys.executable, "-m", "etmap", "forecast", "in.csv", *flags.split()]
            start, before = time.perf_counter(), os.times()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            cpu = sum(os.times()[2:4]) - sum(before[2:4])
            rows[flags] = {"wall": time.perf_counter() - start, "cpu": cpu}
    show("Seconds", pd.DataFrame(rows).T)


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, others, short, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    arguments = parser.parse_args()
    logging.getLogger("etmap").setLevel(logging.ERROR)
    for name in arguments.parts or parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
