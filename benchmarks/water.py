"""Time and peak memory of `etmap water`: at one place, and on a million cells beside `etmap map`.

python benchmarks/water.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import COLORADO, ETMAP, STATIONS, hardware, median_of

FIVE_CROPS = """\
crop,planting,share
maize,1 May,35
wheat,20 Sep,25
alfalfa,,20
dry beans,1 Jun,10
potato,1 May,10
"""
MILLION_CELLS = ["--region", COLORADO, "--resolution", 0.0053]


def main() -> None:
    print(hardware())
    with TemporaryDirectory() as scratch:
        plan = Path(scratch, "plan.csv")
        plan.write_text(FIVE_CROPS, "utf-8")
        jobs = {"one place": ["water", "world", "--at", "11.4,37.1", "--crops", plan]}
        for name, source in (("stations", STATIONS), ("world", "world")):
            jobs[f"map, {name}"] = ["map", source, *MILLION_CELLS]
            jobs[f"water, {name}"] = ["water", source, *MILLION_CELLS, "--crops", plan]
        for number, (name, job) in enumerate(jobs.items()):
            timing = median_of(3, *ETMAP, *job, "-o", Path(scratch, str(number)), "--overwrite")
            print(f"| {name} | {timing.seconds:.1f} s | {timing.megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
