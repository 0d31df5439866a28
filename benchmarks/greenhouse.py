"""The greenhouse figures of docs/accuracy.md: python benchmarks/greenhouse.py DATA_FOLDER"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
import pandas as pd

import etmap
from etmap.greenhouse.advice import advise_zone
from etmap.greenhouse.backtest import WINDOW
from etmap.greenhouse.calibration import calibrate_zone
from etmap.greenhouse.days import KcCurve
from etmap.metrics import rmse

RECORDS = [("cucumber", "2018-10-02"), ("cucumber", None), ("tomato", None)]


def advice(known, wanted, model):
    zone = calibrate_zone(known, model=model, crop=KcCurve(), area=1.5)
    return advise_zone("", zone, wanted, crop=KcCurve(), drainage_fraction=0.2)[0]


def coverage(zones, model):
    """The share of next days inside the 90 % interval, calibrating on all earlier days."""
    inside = []
    for days in zones:
        for row in range(WINDOW, len(days)):
            [day] = advice(days[:row], days[row : row + 1], model).itertuples()
            inside.append(day.uptake_low <= days.uptake[row] <= day.uptake_high)
    return np.mean(inside)


def five_day_errors(zones, model):
    """The RMSE of advised uptake over the next ten days, from every run of five days."""
    return [
        rmse(observed=later.uptake, predicted=advice(days[start : start + 5], later, model).uptake)
        for days in zones
        for start in range(len(days) - 14)
        for later in [days[start + 5 : start + 15]]
    ]


def report(path, since):
    started = time.process_time()
    comparison = etmap.compare_greenhouse(path, since=since)
    print(f"\n{path.stem} from {since or 'its first day'}: {time.process_time() - started:.0f} s")
    print(comparison.rmse.round(3))
    rolling = comparison.rmse.loc["rolling"]
    print(f"rolling, auto / yesterday: {rolling['auto'] / rolling['yesterday']:.3f}")
    watering = comparison.watering.query("scheme == 'rolling'")
    print(pd.crosstab(watering["model"], watering["status"], normalize="index").round(3))
    print(comparison.confusion.groupby("classifier")["overall_error"].first().round(3))
    for model in ("auto", "tvpd"):
        errors = five_day_errors(comparison.days.values(), model)
        print(
            f"{model}: interval covers {coverage(comparison.days.values(), model):.3f}; "
            f"five-day RMSE mean {np.mean(errors):.2f}, worst {np.max(errors):.2f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds greenhouse/")
    folder = parser.parse_args().data / "greenhouse"
    logging.getLogger("etmap").setLevel(logging.ERROR)
    for name, first_day in RECORDS:
        report(folder / f"{name}.csv", first_day)
