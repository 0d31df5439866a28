"""How many good records the screening leaves alone, and how many seeded faults it catches.

    python benchmarks/screening.py DATA_FOLDER

The folder is that of the test data (see docs/development.md).
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from etmap.errors import InputError
from etmap.settings.reading import ReadOptions
from etmap.variables import WEATHER
from etmap.workflow.stations import load_stations

GOOD = [
    "monthly/world.csv.gz",
    "monthly/colorado_1948_1997.csv.gz",
    *(f"daily/{name}.csv.gz" for name in ("davis", "de_bilt", "maricopa", "murcia", "palmas")),
    "monthly/networks.csv.gz",
    "daily/spain_network.csv.gz",
    "series/arizona.csv.gz",
    "wmo",
]
SITE = ["station", "lat", "lon", "elevation"]
# A variable, and what is added to it (temperatures) or what it is multiplied by.
SIZES = [
    ("tmax", (5, 10, 15)),
    ("ea", (0.7, 0.5, 0.33)),
    ("rs", (0.7, 0.5, 0.28)),
    ("u2", (0, 1.94, 3.6)),
    ("et0", (0, 0.04, 0.5, 1.3, 2, 3)),
]


def read(table, **options):
    return load_stations(table, ReadOptions(**options), need_position=False)


def untouched(path):
    """The number of records, and the share of them that lose no value."""
    given, screened = read(path, no_screening=True).records, read(path).records
    key = ["station", "year", "month", "date"]
    both = given.merge(screened, how="left", on=key, suffixes=("", " screened"))
    names = [name for name in WEATHER if name in given]
    lost = [both[name].notna() & both[f"{name} screened"].isna() for name in names]
    return len(given), 1 - np.any(lost, axis=0).mean()


def seeded(table, name, size, chosen):
    """The table with a fault in some rows. A given ET0 has no other column to be judged by."""
    table = table[[*SITE, *{"month", "date"} & set(table), name]] if name == "et0" else table
    wrong = table[name] + size if name == "tmax" else table[name] * size
    return table.assign(**{name: table[name].mask(chosen, wrong)})


def caught(table, name, chosen):
    """The shares of the chosen rows whose value is not used, and is either that or warned of.

    A refusal counts for all of them.
    """
    try:
        stations = read(table)
    except InputError:
        return 1.0, 1.0
    records, key = stations.records, ["station", "date" if "date" in table else "month"]
    used = records.dropna(subset=name)[key] if name in records else records[key].head(0)
    used = table.loc[chosen, key].merge(used.astype({"station": str}))
    warnings = [
        found for found in stations.findings if found.code in ("unusual-level", "wide-range")
    ]
    unnoticed = ~used["station"].isin([station for found in warnings for station in found.parts[1]])
    return 1 - len(used) / chosen.sum(), 1 - unnoticed.sum() / chosen.sum()


def percents(shares):
    """`14 %`, with the share that is at least warned of in brackets, where that is larger."""
    aside, noticed = np.round(100 * np.mean(shares, axis=0))
    return f"{aside:.0f} % ({noticed:.0f} %)" if noticed > aside else f"{aside:.0f} %"


def faults(folder):
    network = pd.read_csv(folder / "monthly/networks.csv.gz").drop(columns=["years", "rain"])
    number = pd.factorize(network["station"])[0]
    days = pd.read_csv(folder / "daily/spain_network.csv.gz", parse_dates=["date"])
    days = days.rename(columns={"rs (W/m2)": "rs"}).eval("rs = rs * 0.0864")
    days = days.assign(ea=0.6108 * np.exp(17.27 * days["tmin"] / (days["tmin"] + 237.3)))
    days = days.eval("ea = ea * rh_max / 100").drop(columns=["rh_max", "rh_min"])
    alone = [
        record[record["date"].dt.year.between(2019, 2021)] for _, record in days.groupby("station")
    ]
    alone = [record for record in alone if len(record) > 700]
    one_in_ten = number % 10 == 0
    one_month = one_in_ten & (network["month"] == number // 10 % 12 + 1)
    kinds = {
        "A station among others": [(network, one_in_ten)],
        "One of its months": [(network, one_month)],
        "A station alone": [(record, record["date"].notna()) for record in alone],
        "One of its years": [(record, record["date"].dt.year == 2020) for record in alone],
        "One July": [(record, record["date"].dt.to_period("M") == "2020-07") for record in alone],
    }
    print("| Fault |", " | ".join(kinds), "|\n|---|" + "---|" * len(kinds))
    for name, sizes in SIZES:
        for size in sizes:
            cells = [
                percents(
                    [caught(seeded(t, name, size, at), name, at) for t, at in trials if at.any()]
                )
                for trials in kinds.values()
            ]
            fault = f"`{name}` {'+' if name == 'tmax' else '×'} {size}"
            print(f"| {fault} |", " | ".join(cells), "|")
    for length in (5, 10, 30):
        shares = []
        for record in alone:
            for name, _ in SIZES:
                run = record.index.isin(record.index[500 : 500 + length])
                stuck = record.assign(**{name: record[name].mask(run, record[name].iloc[500])})
                shares.append(caught(stuck, name, run))
        print(f"Stuck for {length} days: {percents(shares)} caught")


def cost(table):
    """The CPU time in ms that screening adds to reading a table."""
    seconds = {True: [], False: []}
    for skip in (True, False) * 5:
        start = time.process_time()
        read(table, no_screening=skip)
        seconds[skip].append(time.process_time() - start)
    return 1000 * (min(seconds[False]) - min(seconds[True]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name in GOOD:
        count, share = untouched(folder / name)
        print(f"{name}: {100 * share:.2f} % of {count:,} records untouched")
    faults(folder)
    print(f"9,000 days: {cost(pd.read_csv(folder / GOOD[3], nrows=9000)):.0f} ms")
    world = pd.read_csv(folder / GOOD[0])
    copies = (
        world.assign(station=world["station"] + f"-{n}", lat=world["lat"] + n / 100)
        for n in range(7)
    )
    many = pd.concat(copies, ignore_index=True)
    print(f"{many['station'].nunique():,} stations: {cost(many):.0f} ms")


if __name__ == "__main__":
    main()
