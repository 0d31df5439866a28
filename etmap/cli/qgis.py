"""The command line as the QGIS plugin runs it. Its side is `etmap.qgis_plugin.program`."""

import os
import signal
import threading
import time
from pathlib import Path

from etmap import __version__
from etmap.cli.console import STOP_FILE, say
from etmap.messages import Spelling, as_field, as_flag


def greet_caller() -> Spelling:
    """Answer the plugin if it started this run, and give the caller's way of naming options."""
    if STOP_FILE not in os.environ:
        return as_flag
    say(f"etmap: {__version__}")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # QGIS may have had it ignored
    threading.Thread(target=_await_cancel, args=[Path(os.environ[STOP_FILE])], daemon=True).start()
    return as_field


def _await_cancel(stop_file: Path) -> None:
    """Turn Cancel into Ctrl+C, which clears up. On Windows, QGIS itself could only kill us."""
    while not stop_file.exists():
        time.sleep(0.1)
    signal.raise_signal(signal.SIGINT)
