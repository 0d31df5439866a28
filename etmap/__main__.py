"""The `etmap` process, also started by `python -m etmap`."""

import atexit
import gc
import os
import signal
import sys
from contextlib import ExitStack

from etmap.export.figures.drawing import drawing_process
from etmap.processes import available_cores


def run() -> None:
    """Run the command line in a process of its own."""
    # Searching the libraries' objects for garbage, as they load and again at exit, would take a
    # sixth of a short run. Older generations follow soon, so a batch's figures are still freed.
    gc.set_threshold(100_000, 1, 1)
    atexit.register(gc.freeze)
    # etmap uses threads of its own. Those that NumPy starts would only spin, and slow its loading.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _run_command()
    except KeyboardInterrupt:  # while the libraries load; later, the command line answers it
        sys.exit(128 + signal.SIGINT)


def _run_command() -> None:
    with ExitStack() as running:
        if (figures := _figures_of(sys.argv[1:])) and available_cores() > 1:
            running.enter_context(drawing_process(figures))
        from etmap.cli.main import main

        main()


def _figures_of(words: list[str]) -> str | None:
    """The module of figures that a command will need, judged before anything slow is loaded."""
    if not words or {"--rasters-only", "--help", "-h"} & set(words):
        return None
    return {"map": "maps", "water": "water"}.get(words[0])


if __name__ == "__main__":
    run()
