"""Local workers: spawned processes that are reached by pipes, and so open no port."""

import _thread
import os
import signal
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from multiprocessing.connection import Connection
from queue import LifoQueue
from threading import Event, Lock, Thread
from typing import ParamSpec, TypeVar

from etmap.errors import EtmapError
from etmap.messages import option

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
ATTEMPTS = 3
_SECONDS_TO_TIDY_UP = 10
_BUSY, _DISMISSED = Lock(), Event()  # of a worker


class LocalProcesses(Executor):
    """Runs a task again if its process dies.

    A death breaks a whole `ProcessPoolExecutor`, so each worker has a pool of its own.
    """

    def __init__(self, workers: int) -> None:
        self._spawn = get_context("spawn")
        # Nothing is sent. Workers leave when it closes, as it also does if this process is killed.
        self._watched, self._lifeline = self._spawn.Pipe(duplex=False)
        self._waiters = ThreadPoolExecutor(workers)
        self._idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()
        for _ in range(workers):
            self._idle.put(self._worker())

    def submit(
        self, fn: Callable[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Value]:
        return self._waiters.submit(self._run, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop all workers. One that is busy is interrupted, and undoes its unfinished work."""
        self._lifeline.close()
        self._waiters.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().shutdown()
        self._watched.close()

    def _worker(self) -> ProcessPoolExecutor:
        """It starts with its first task."""
        return ProcessPoolExecutor(1, self._spawn, _enlist, (self._watched,))

    def _run(self, task: Callable[[], Value]) -> Value:
        worker = self._idle.get()
        try:
            for _ in range(ATTEMPTS):
                if self._lifeline.closed:
                    break
                with suppress(BrokenProcessPool):
                    return worker.submit(_work, task).result()
                worker.shutdown()
                worker = self._worker()
        finally:
            self._idle.put(worker)
        raise EtmapError(
            f"Its worker died {ATTEMPTS} times. Lower {option('workers')} if memory is short. A "
            'script must call run_batch under `if __name__ == "__main__":`.'
        )


def _enlist(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and watch for its word."""

    def interrupt(number: int, frame: object) -> None:
        if _DISMISSED.is_set() and _BUSY.locked():
            raise KeyboardInterrupt

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        if _BUSY.acquire(blocking=False):
            os._exit(0)
        _DISMISSED.set()
        _thread.interrupt_main()
        _BUSY.acquire(timeout=_SECONDS_TO_TIDY_UP)
        os._exit(1)

    signal.signal(signal.SIGINT, interrupt)
    Thread(target=watch, daemon=True).start()


def _work(task: Callable[[], Value]) -> Value:
    with _BUSY:
        return task()
