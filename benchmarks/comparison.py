"""The figures of docs/comparison.md: python benchmarks/comparison.py DATA [--world]

DATA is the folder of real records, with monthly/world.csv.gz. The run fails if the comparison on
22 stations takes two minutes or more.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

PAPER_STATIONS = 22
MOST_SECONDS = 120


def run(records: pd.DataFrame, features: str) -> tuple[pd.DataFrame, float]:
    """The scores of the whole command as a user runs it, figures included, and its seconds."""
    with TemporaryDirectory() as folder:
        stations, output = Path(folder, "stations.csv"), Path(folder, "comparison")
        records.to_csv(stations, index=False, encoding="utf-8")
        program = [sys.executable, "-m", "etmap"]
        start, cpu_start = time.perf_counter(), os.times().children_user
        subprocess.run(
            [*program, "compare", stations, "-o", output, "--features", features],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        seconds, cpu = time.perf_counter() - start, os.times().children_user - cpu_start
        print(f"--features {features}: {seconds:.0f} s, {cpu:.0f} s of CPU", flush=True)
        return pd.read_csv(output / "scores.csv", index_col="model"), seconds


def report(records: pd.DataFrame) -> float:
    """Print a table for both sets of inputs, and return the longer time."""
    print(f"\n{records['station'].nunique():,} stations")
    paper, paper_seconds = run(records, "paper")
    etmap, etmap_seconds = run(records, "etmap")
    table = paper[["rmse", "mae", "bias", "nse", "train_rmse"]].join(
        etmap[["rmse", "train_rmse"]].add_suffix("_etmap")
    )
    print(table.to_string(float_format="%.2f", na_rep=""), flush=True)
    return max(paper_seconds, etmap_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--world", action="store_true", help="also use every observed station")
    arguments = parser.parse_args()

    world = pd.read_csv(arguments.data / "monthly" / "world.csv.gz").query("quality == 'observed'")
    # Pakistan has no observed record, and Iran is its best-covered neighbour.
    iran = world.query("country == 'Iran' and period == '1991-2020'")
    drawn = iran["station"].drop_duplicates().sample(PAPER_STATIONS, random_state=0)
    seconds = report(iran[iran["station"].isin(drawn)])
    if arguments.world:
        report(world)
    if seconds >= MOST_SECONDS:
        sys.exit(f"{PAPER_STATIONS} stations took {seconds:.0f} s; the target is {MOST_SECONDS} s.")


if __name__ == "__main__":
    main()
