"""The learners in docs/accuracy.md: python benchmarks/comparison.py DATA [--world]

DATA is the folder of real records, as for rebuild.py. The run fails if the comparison on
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
import rebuild

import etmap

STUDY_STATIONS = 22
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


def report(records: pd.DataFrame, cru: object) -> float:
    """Print a table for both sets of inputs, and return the longer time."""
    print(f"\n{records['station'].nunique():,} stations")
    paper, paper_seconds = run(records, "paper")
    ours, our_seconds = run(records, "etmap")
    # The bundled world climate has seen these stations, so `boosted` starts from CRU's alone.
    with rebuild.in_place_of_bundled(cru):
        fair = etmap.compare_models(records, models="boosted").scores.set_index("model")
    for scores in (paper, ours):
        scores.update(fair)
    table = paper[["rmse", "mae", "bias", "nse", "train_rmse"]].join(
        ours[["rmse", "train_rmse"]].add_suffix("_etmap")
    )
    print(table.to_string(float_format="%.2f", na_rep=""), flush=True)
    return max(paper_seconds, our_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--world", action="store_true", help="also use every observed station")
    parser.add_argument("--cru-fit", type=Path, help="a file in which to keep the fit to CRU")
    arguments = parser.parse_args()
    cru = rebuild.cru_splines(arguments.data, arguments.cru_fit)

    world = pd.read_csv(arguments.data / "monthly" / "world.csv.gz").query("quality == 'observed'")
    # Pakistan has no observed record, and Iran is its best-covered neighbour.
    iran = world.query("country == 'Iran' and period == '1991-2020'")
    drawn = iran["station"].drop_duplicates().sample(STUDY_STATIONS, random_state=0)
    seconds = report(iran[iran["station"].isin(drawn)], cru)
    if arguments.world:
        report(world, cru)
    if seconds >= MOST_SECONDS:
        sys.exit(f"{STUDY_STATIONS} stations took {seconds:.0f} s; the target is {MOST_SECONDS} s.")


if __name__ == "__main__":
    main()
