"""Time and memory to read daily rows and compute their ET0.

    python benchmarks/reading.py [--rows 1000000 5000000]

The weather is made up. Each run is a fresh process, so the figures include Python's start.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

DAYS = pd.date_range("1995-01-01", periods=10_000)
KINDS = {
    "all inputs": ["tmax", "tmin", "rh_max", "rh_min", "u2", "rs"],
    "temperatures only": ["tmax", "tmin"],
}
RUN = """
import resource, sys, time, etmap
rows = len(etmap.estimate_et0(sys.argv[1]))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(rows, time.process_time(), peak * (1 if sys.platform == "darwin" else 1024))
"""


def station(number, random):
    season = -np.cos(2 * np.pi * (DAYS.day_of_year.to_numpy() - 15) / 365)
    noise = random.normal(size=(5, len(DAYS)))
    tmin = 8 + 9 * season + 2 * noise[0]
    weather = {
        "tmax": tmin + 11 + 2 * np.abs(noise[1]),
        "tmin": tmin,
        "rh_max": 90 - 5 * np.abs(noise[2]),
        "rh_min": 30 + 5 * np.abs(noise[2]),
        "u2": 1 + np.abs(noise[3]),
        "rs": (16 + 9 * season) * (1 - 0.1 * np.abs(noise[4])),
    }
    site = {"lat": random.uniform(37.5, 41), "lon": random.uniform(-6, -2), "elevation": 700}
    return pd.DataFrame({"station": f"S{number:04}", **site, "date": DAYS, **weather}).round(
        dict.fromkeys(weather, 2) | {"lat": 4, "lon": 4}
    )


def write(path, rows, columns):
    random = np.random.default_rng(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        for number in range(rows // len(DAYS)):
            table = station(number, random)[
                ["station", "lat", "lon", "elevation", "date", *columns]
            ]
            table.to_csv(file, index=False, header=number == 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 5_000_000])
    sizes = parser.parse_args().rows
    print("| Input | Rows | File, MB | Wall, s | CPU, s | Peak memory, GB |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "daily.csv")
        for kind, columns in KINDS.items():
            for size in sizes:
                write(path, size, columns)
                start = time.perf_counter()
                run = subprocess.run(
                    [sys.executable, "-c", RUN, path], capture_output=True, check=True
                )
                wall = time.perf_counter() - start
                rows, cpu, peak = map(float, run.stdout.split())
                figures = f"{wall:.1f} | {cpu:.1f} | {peak / 1e9:.2f}"
                print(f"| {kind} | {rows:,.0f} | {path.stat().st_size / 1e6:.0f} | {figures} |")


if __name__ == "__main__":
    main()
