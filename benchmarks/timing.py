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


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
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
    return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def median_of(runs: int, *command: object) -> Timing:
    """The middle of several runs."""
    return sorted(timed(*command) for _ in range(runs))[runs // 2]


def given_et0(folder: Path) -> Path:
    """Write Colorado's stations with their ET0 already worked out."""
    # In another process, since a child's peak memory starts from its parent's.
    timed(*ETMAP, "et0", STATIONS, "-o", folder / "estimated.csv")
    rows = (folder / "estimated.csv").read_text("utf-8").splitlines()
    text = "".join(",".join(row.split(",")[:6]) + "\n" for row in rows)
    (folder / "given.csv").write_text(text, "utf-8")
    return folder / "given.csv"


def hardware() -> str:
    return f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}"
