"""Timing whole processes, for the map benchmarks. Peak memory needs Linux or macOS."""

import os
import platform
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STATIONS = ROOT / "stations" / "colorado_1961_1990.csv"
COLORADO = ROOT / "stations" / "colorado.geojson"
ETMAP = [sys.executable, "-m", "etmap"]
FINE = 0.004  # degrees: 1.75 million cells in Colorado
BANDS = [f"et0_{month:02d}" for month in range(1, 13)] + ["et0_annual"]
ALGORITHMS = {
    "invdistnn": "invdistnn:power=2:radius=1.5:max_points=12",
    "invdist": "invdist:power=2",
}


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    processor: float
    megabytes: float


def timed(*command: object) -> Timing:
    """Run a command that must succeed."""
    # Compiled bytecode is kept, as it is for an installed package.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment
    )
    messages = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{command} failed:\n{messages}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Timing(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def median_of(runs: int, *command: object) -> Timing:
    """The middle of several runs."""
    return sorted(timed(*command) for _ in range(runs))[runs // 2]


def gdal_grid(points: Path, band: str, algorithm: str, grid: dict, target: Path) -> float:
    """Seconds to interpolate one band onto a grid, which is as `run.json` describes it."""
    left, top, width, height = (grid[key] for key in ("left", "top", "width", "height"))
    right, bottom = left + width * grid["cell"], top - height * grid["cell"]
    frame = ["-txe", left, right, "-tye", top, bottom, "-outsize", width, height, "-ot", "Float32"]
    options = ["--config", "GDAL_NUM_THREADS", 2, "-zfield", band, "-a", algorithm]
    return timed("gdal_grid", *options, *frame, points, target).seconds


def hardware() -> str:
    return f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}"
