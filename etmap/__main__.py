"""The `etmap` process, also started by `python -m etmap`."""

import atexit
import gc

from etmap.cli.main import main


def run() -> None:
    """Run the command line in a process of its own."""
    # Searching the libraries' objects for garbage, as they load and again at exit, would take a
    # sixth of a short run. Older generations follow soon, so a batch's figures are still freed.
    gc.set_threshold(100_000, 1, 1)
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    run()
