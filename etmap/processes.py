"""Local worker processes that cannot outlive the one that started them.

They are loky's, which are reached by pipes and so open no port.
"""

import _thread
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from threading import Event, Lock, Thread
from typing import Any

_SECONDS_TO_TIDY_UP = 10
_BUSY = Lock()  # held by a worker while it runs a task that must tidy up


def available_cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Lifeline:
    """A pipe through which nothing is sent. Workers end when it is cut, or this process dies."""

    def __init__(self) -> None:
        self._workers_end, self._own_end = Pipe(duplex=False)

    def new_worker(self) -> Any:
        """An executor of one process, which starts with its first task."""
        from loky import ProcessPoolExecutor

        return ProcessPoolExecutor(1, initializer=_leave_when_cut, initargs=(self._workers_end,))

    def cut(self) -> None:
        """End all the workers. A task under `interruptibly` is first interrupted, as by Ctrl-C."""
        self._own_end.close()

    @property
    def is_cut(self) -> bool:
        return self._own_end.closed


@contextmanager
def deaf_to_ctrl_c() -> Iterator[None]:
    """A worker that starts in this block inherits that, and so prints no traceback as it loads."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    _ignore_console_ctrl_c(True)
    try:
        yield
    finally:
        _ignore_console_ctrl_c(False)
        signal.signal(signal.SIGINT, handler)


def _ignore_console_ctrl_c(ignore: bool) -> None:
    """On Windows a new process inherits this setting, and not Python's handler."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, ignore)


def interruptibly(call: Callable[[], Any]) -> Any:
    """In a worker, run a task that needs time to undo its unfinished work."""
    with _BUSY:
        return call()


def _leave_when_cut(pipe: Any) -> None:
    """In a worker: until the pipe closes Ctrl-C is ignored, because the parent answers it."""
    closed = Event()

    def interrupt(number: int, frame: object) -> None:
        if closed.is_set() and _BUSY.locked():
            raise KeyboardInterrupt

    def watch() -> None:
        with suppress(EOFError, OSError):
            pipe.recv_bytes()
        if _BUSY.acquire(blocking=False):
            os._exit(0)
        closed.set()
        _thread.interrupt_main()
        _BUSY.acquire(timeout=_SECONDS_TO_TIDY_UP)
        os._exit(1)

    signal.signal(signal.SIGINT, interrupt)
    Thread(target=watch, daemon=True).start()
