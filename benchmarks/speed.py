"""Time etmap beside its peers and beside itself, and print tables for docs/accuracy.md.

    python benchmarks/speed.py DATA [--only TEXT]

DATA holds monthly/colorado_1948_1997.csv.gz and wmo/. It needs GDAL's programs and uv on the PATH,
8 GB of free disk, and about ten minutes. On a larger machine, use `taskset -c 0,1`.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import (
    ALGORITHMS,
    BANDS,
    COLORADO,
    ETMAP,
    FINE,
    ROOT,
    STATIONS,
    gdal_grid,
    hardware,
    timed,
)

ROUNDS = 3
INPUTS = Path(__file__).with_name("speed_inputs.py")
BARE, PLAIN = ["--rasters-only"], ["--interpolator", "idw"]


def gdal_loop(folder, algorithm):
    """Seconds for GDAL to make the clipped COGs that etmap has just made."""
    grid = json.loads((folder / "out" / "run.json").read_bytes())["grid"]
    clip = ["-cutline", COLORADO, "-dstnodata", -9999, "-multi", "-wo", "NUM_THREADS=2"]
    cog = ["-of", "COG", "-co", "COMPRESS=DEFLATE", "-co", "PREDICTOR=YES", "-co", "NUM_THREADS=2"]
    seconds, whole = 0.0, folder / "whole.tif"
    for band in BANDS:
        seconds += gdal_grid(folder / "points.gpkg", band, ALGORITHMS[algorithm], grid, whole)
        seconds += timed("gdalwarp", "-overwrite", *clip, *cog, whole, folder / "cut.tif").seconds
    return seconds


def afresh(words):
    """Time a command whose output is not there yet, as removing another's would count too."""
    if "-o" in words:
        shutil.rmtree(words[words.index("-o") + 1], ignore_errors=True)
    return timed(*words)


def in_a_dataframe(program):
    with_pyet = ["uv", "run", "--quiet", "--no-project", "--with", "pyet", "python"]
    python = with_pyet if program == "pyet" else [sys.executable]
    return float(subprocess.check_output([*python, INPUTS, program]))


def jobs(folder, data):
    """Pairs that take turns, each a function that gives seconds; and commands by themselves."""
    given, plan, out = folder / "given.csv", ROOT / "stations" / "plan.csv", folder / "out"
    series, network = data / "monthly" / "colorado_1948_1997.csv.gz", folder / "network.csv"

    def command(*words, to=out):
        return [*ETMAP, *words, "-o", to, "--overwrite"]

    def colorado(source, *options, task="map"):
        return command(task, source, "--region", COLORADO, *options)

    def seconds(words):
        return lambda: afresh(words).seconds

    table = partial(command, to=folder / "out.csv")
    fine, years = (
        colorado(given, "--resolution", FINE, *BARE),
        colorado(series, "--each-year", *BARE),
    )
    one = table("et0", folder / "one.csv")
    pairs = {
        f"13 fine maps by `idw`; GDAL `{name}`": (
            seconds([*fine, *PLAIN]),
            partial(gdal_loop, folder, name),
        )
        for name in ALGORITHMS
    } | {
        "13 fine maps by `idw`; by the default": (seconds([*fine, *PLAIN]), seconds(fine)),
        "13 fine maps; 650 maps of 50 years": (seconds(fine), seconds(years)),
        "The same two by `idw`": (seconds([*fine, *PLAIN]), seconds([*years, *PLAIN])),
        "One station by Hargreaves; by the model": (
            seconds([*one, "--method", "hargreaves"]),
            seconds(one),
        ),
        "The example, rasters only; in full": (
            seconds(colorado(STATIONS, *BARE)),
            seconds(colorado(STATIONS)),
        ),
        "9,000 days in a DataFrame; by pyet": (
            partial(in_a_dataframe, "etmap"),
            partial(in_a_dataframe, "pyet"),
        ),
    }
    wmo = ["wmo", "--wmo-source", data / "wmo"]
    alone = {
        "`--help`": [*ETMAP, "--help"],
        "`crops`": [*ETMAP, "crops"],
        "`plugin`": command("plugin", to=folder / "plugin.zip"),
        "`check`, the example": [*ETMAP, "check", STATIONS],
        "`et0`, 20,000 stations with temperatures": table("et0", network),
        "`interpolate world`, one place": table("interpolate", "world", "--at", "11.4,37.1"),
        "`interpolate wmo`, one place": table("interpolate", *wmo, "--at", "11.4,37.1"),
        "`forecast`, from 27 years of days": command(
            "forecast", folder / "days.csv", to=folder / "f"
        ),
        "`map world`, Ethiopia": command("map", "world", "--region", "Ethiopia"),
        "`map wmo`, Pakistan": command("map", *wmo, "--region", "Pakistan"),
        "`map`, the example by `kriging`": colorado(STATIONS, "--interpolator", "kriging"),
        "`map`, 20,000 stations": colorado(network),
        "`map`, 20,000 stations by `kriging`": colorado(network, "--interpolator", "kriging"),
        "`map --variability`, 50 years": colorado(series, "--variability"),
        "`map`, 5,000 zones with a million vertices": command(
            "map", given, "--region", folder / "districts.gpkg"
        ),
        "`water`, the example": colorado(STATIONS, "--crops", plan, task="water"),
        "`map`, 28 million cells": colorado(given, "--resolution", 0.001),
        "`map`, 100 million cells, rasters only": colorado(given, "--resolution", 0.00053, *BARE),
    }
    return pairs, alone


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    arguments = parser.parse_args()
    print(hardware())
    with TemporaryDirectory() as scratch:
        timed(sys.executable, INPUTS, scratch)
        pairs, alone = jobs(Path(scratch), arguments.data)
        print("\n| Work | First, s | Second, s | Second / first |\n|---|--:|--:|--:|")
        for name, pair in pairs.items():
            if arguments.only in name:
                rounds = [[run() for run in pair] for _ in range(ROUNDS)]
                first, second = map(statistics.median, zip(*rounds, strict=True))
                print(f"| {name} | {first:.3g} | {second:.3g} | {second / first:.2f} |", flush=True)
        print("\n| Command | Seconds | Processor seconds | Peak memory, MB |\n|---|--:|--:|--:|")
        for name, words in alone.items():
            if arguments.only in name:
                runs = [afresh(words)]
                runs += [afresh(words) for _ in range(ROUNDS - 1) if runs[0].seconds < 10]
                run = statistics.median_low(runs)
                figures = f"{run.seconds:.1f} | {run.processor:.1f} | {run.megabytes:.0f}"
                print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
