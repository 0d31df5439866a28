"""Talking to the caller. Results go to stdout or a file; messages and progress go to stderr.

The caller may be the QGIS plugin, whose side is `etmap.qgis_plugin.program`.
"""

import json
import logging
import os
import re
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etmap import __version__
from etmap.errors import UnreadTableError
from etmap.messages import Progress, Spelling, as_field, as_flag, pairs_of, silent

if TYPE_CHECKING:
    import pandas as pd

# The QGIS plugin sets this variable, and makes the file that it names to cancel the run.
STOP_FILE = "ETMAP_QGIS_STOP_FILE"


def say(message: str) -> None:
    """Tell the user something, on stderr."""
    sys.stderr.write(message + "\n")


def say_unread(error: UnreadTableError, arguments: Sequence[str]) -> None:
    """Show why a table cannot be read, and last the command that would read it."""
    if STOP_FILE in os.environ:
        say(f"table: {json.dumps(error.preview)}")
        say(f"error: {error}")
        return
    say(f"error: {error.report}")
    if error.proposal:
        say(f"Try: etmap {command_line(with_flags_added(arguments, error.proposal))}")


def with_flags_added(arguments: Sequence[str], options: Mapping[str, Any]) -> list[str]:
    """A command's arguments with more options, which must stand before any `--`."""
    added = []
    for name, value in options.items():
        for text in pairs_of(value) if isinstance(value, Mapping) else [str(value)]:
            added += [as_flag(name, None), text]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *added, *arguments[end:]]


def command_line(arguments: Sequence[str], *, windows: bool = os.name == "nt") -> str:
    """Arguments as one line that the user's shell splits into the same again."""
    if not windows:
        return shlex.join(arguments)
    # Python's own quoting leaves bare what cmd and PowerShell act on, such as & and brackets.
    quoted = []
    for text in arguments:
        if not re.fullmatch(r"[\w./\\:=-]+", text):
            text = '"' + re.sub(r'(\\*)("|$)', r"\1\1\2\2", text, count=text.count('"') + 1) + '"'
        quoted.append(text)
    return " ".join(quoted)


class WarningPrinter(logging.Handler):
    """Shows findings. It looks stderr up each time, as a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        say(f"warning: {record.getMessage()}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback: a bar on a terminal, lines for the QGIS plugin, nothing in a log."""
    if STOP_FILE in os.environ:
        yield lambda stage, done, total: say(f"progress: {100 * done // max(total, 1)}% {stage}")
        return
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def print_table(table: "pd.DataFrame") -> None:
    """Write a table to stdout as CSV."""
    from etmap.export.tables import csv_text

    sys.stdout.write(csv_text(table))


def show_table(
    table: "pd.DataFrame",
    written_to: str | None,
    readable: Callable[["pd.DataFrame"], Iterable[str]],
) -> None:
    """Unless a table was written to a file, print it: `readable` on a terminal, or else as CSV."""
    if written_to:
        say(f"Wrote {written_to}")
    elif sys.stdout.isatty():
        sys.stdout.writelines(line + "\n" for line in readable(table))
    else:
        print_table(table)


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
