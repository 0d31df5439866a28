"""Time and peak memory of map jobs, from the example to 100 million cells.

    python benchmarks/map_scale.py DATA

DATA holds monthly/colorado_1948_1997.csv.gz. The largest job needs 8 GB of free disk.
"""

import argparse
import math
import random
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import COLORADO, ETMAP, STATIONS, given_et0, hardware, median_of


def made_up_network(path: Path, count: int) -> Path:
    """Stations all over Colorado, with a smooth ET0 and some noise."""
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        print("station,lat,lon,month,et0", file=file)
        for number in range(count):
            lat, lon = chance.uniform(36.5, 41.5), chance.uniform(-109.5, -101.5)
            for month in range(1, 13):
                et0 = 4 - 2 * math.cos(month * math.pi / 6) + math.sin(lat * lon / 30) / 2
                noisy = et0 + chance.uniform(-0.2, 0.2)
                print(f"S{number},{lat:.4f},{lon:.4f},{month},{noisy:.2f}", file=file)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
    arguments = parser.parse_args()
    print(hardware())
    print(f"| `etmap --help` | {median_of(9, *ETMAP, '--help').seconds:.2f} s | |")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        given, bare = given_et0(folder), "--rasters-only"
        series = arguments.data / "monthly" / "colorado_1948_1997.csv.gz"
        crowd = {count: made_up_network(folder / f"{count}.csv", count) for count in (5000, 10000)}
        jobs = {
            "the README's example": [STATIONS, "--interpolator", "auto"],
            "the same with plain IDW": [STATIONS],
            "600 monthly maps, rasters only": [series, "--each-year", bare],
            "10,000 stations, rasters only": [crowd[10000], bare],
            "10,000 stations, full run": [crowd[10000]],
            "kriging 5,000 stations, full run": [crowd[5000], "--interpolator", "kriging"],
            "2.8 million cells, rasters only": [given, "--resolution", 0.00316, bare],
            "28 million cells, rasters only": [given, "--resolution", 0.001, bare],
            "2.8 million cells, full run": [given, "--resolution", 0.00316],
            "28 million cells, full run": [given, "--resolution", 0.001],
            "100 million cells, rasters only": [given, "--resolution", 0.00053, bare],
        }
        for name, job in jobs.items():
            if arguments.only in name:
                command = [*ETMAP, "map", *job, "--region", COLORADO, "-o", folder / "out"]
                runs = 1 if name.startswith(("100 ", "600 ", "kriging")) else 3
                timing = median_of(runs, *command, "--overwrite")
                print(
                    f"| {name} | {timing.seconds:.1f} s | {timing.megabytes:.0f} MB |", flush=True
                )
                shutil.rmtree(folder / "out")


if __name__ == "__main__":
    main()
