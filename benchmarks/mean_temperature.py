"""Measure ET0 from a mean temperature alone, at WMO stations whose place is left out.

    python benchmarks/mean_temperature.py DATA

DATA and the folds are those of accuracy.py. The mean is midway between the true Tmax and Tmin,
which Hargreaves is given. The long records are not left out; they show single months and days.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import rebuild
from accuracy import FOLD_SEED, LONG_RECORDS

from etmap.estimate.holdout import FOLDS, folds_of, joined, places_of
from etmap.estimate.stations import estimate
from etmap.records.aggregate import to_monthly
from etmap.settings.estimating import MethodSettings
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations

GIVEN = {"both extremes": ["tmax", "tmin"], "mean and tmax": ["tmean", "tmax"], "mean": ["tmean"]}


def trials(table, times, site):
    """Estimates from each set of columns, beside Hargreaves and the table's own ET0."""
    table = table.assign(tmean=(table["tmax"] + table["tmin"]) / 2).astype({"station": str})
    keys = ["station", *times]

    def estimated(columns, method):
        shown = table[[*keys, "lat", "lon", "elevation", *columns]]
        stations = load_stations(shown, ReadOptions(no_screening=True))
        found = estimate(stations, MethodSettings(method=method, site=site)).table
        return found.astype({"station": str}).set_index(keys)

    known = {
        "truth": table.set_index(keys)["et0"],
        "hargreaves": estimated(GIVEN["both extremes"], "hargreaves")["et0"],
    }
    return pd.concat(
        estimated(columns, "auto")[["et0", "et0_high"]].assign(**known, given=name).dropna()
        for name, columns in GIVEN.items()
    )


def report(title, table):
    print(title)
    for name, part in table.groupby("given", sort=False):
        error, half_width = part["et0"] - part["truth"], part["et0_high"] - part["et0"]
        rmse, baseline = np.sqrt(
            [(error**2).mean(), ((part["hargreaves"] - part["truth"]) ** 2).mean()]
        )
        covered = (error.abs() <= half_width).mean()
        print(
            f"  {name:14} {len(part):7,} values, RMSE {rmse:.3f} mm/day, {rmse / baseline:.3f} of "
            f"Hargreaves', {covered:.1%} within ±{half_width.mean():.2f}",
            flush=True,
        )


def long_records(data):
    months, days = [], []
    for name, site in LONG_RECORDS.items():
        daily = load_stations(data / "daily" / f"{name}.csv.gz", ReadOptions())
        for found, stations, times in (
            (months, to_monthly(daily), ["year", "month"]),
            (days, daily, ["date"]),
        ):
            found.append(trials(stations.records.join(stations.sites, on="station"), times, site))
    report("Months of five long records", pd.concat(months))
    report("Days of five long records", pd.concat(days))


def wmo_normals(data, cru):
    table = rebuild.station_table(data)
    examples = rebuild.examples_of(table)
    same_place = joined(examples, np.arange(len(examples)))
    by_place = folds_of(places_of(examples)[0], FOLD_SEED)
    scored = (table["quality"] == "observed") & (table["network"] == "wmo")
    parts = []
    for fold in range(FOLDS):
        held = by_place == fold
        with rebuild.without(cru, table, np.repeat(np.isin(same_place, same_place[held]), 12)):
            parts.append(trials(table[np.repeat(held, 12) & scored], ["month"], "open"))
    report("WMO's normals, with the place left out", pd.concat(parts))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds climate/, monthly/, daily/")
    parser.add_argument("--cru-fit", type=Path, help="a file in which to keep the fit to CRU")
    arguments = parser.parse_args()
    long_records(arguments.data)
    wmo_normals(arguments.data, rebuild.cru_splines(arguments.data, arguments.cru_fit))


if __name__ == "__main__":
    main()
