"""Where a batch's tasks run: in this process, in local processes, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from queue import LifoQueue
from typing import Any

from etmap.errors import EtmapError, Finding, InputError, SettingsError, announce
from etmap.messages import option
from etmap.processes import Lifeline, available_cores, interruptibly

Call = Callable[[], Any]
_ATTEMPTS = 3
_TASKS_ON_A_CLUSTER = 256
_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class Workers:
    """How to start a task, how many to keep going, and each one's threads (None for all cores)."""

    start: Callable[[Call], Future[Any]]
    width: int = 1
    threads: int | None = None

    def submit(self, call: Call) -> Future[Any]:
        """Start a task. Whatever goes wrong, a lost cluster too, comes out of its future."""
        try:
            return self.start(call)
        except Exception as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed


@contextmanager
def start_workers(workers: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Start or reach the workers, and let go of them afterwards."""
    if scheduler:
        with _cluster(scheduler) as client:
            if not client.nthreads():
                announce([Finding("no-workers", f"Waiting for a worker to join {scheduler}.")])
            # Writing a folder is a side effect, so equal calls must not be merged or remembered.
            yield Workers(client.get_executor(pure=False).submit, _TASKS_ON_A_CLUSTER)
    elif workers and workers > 1:
        with _local_processes(workers) as start:
            yield Workers(start, workers, max(available_cores() // workers, 1))
    else:
        yield Workers(_run_here)


def _run_here(call: Call) -> Future[Any]:
    """Run a task in this thread, where Ctrl-C can stop it at once."""
    future: Future[Any] = Future()
    future.set_result(call())
    return future


def _cluster(address: str) -> Any:
    if not find_spec("distributed"):
        raise SettingsError(f"{option('scheduler')} needs Dask: pip install distributed")
    from distributed import Client

    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error


@contextmanager
def _local_processes(count: int) -> Iterator[Callable[[Call], Future[Any]]]:
    """A death fails every task of a loky pool, so each process is a pool to itself.

    A thread then runs the task again in a new one.
    """
    lifeline = Lifeline()

    def run(call: Call) -> Any:
        process = idle.get()
        try:
            for _ in range(_ATTEMPTS):
                if lifeline.is_cut:
                    break
                with suppress(BrokenExecutor):
                    return process.submit(interruptibly, call).result()
                process.shutdown()
                process = lifeline.new_worker()
        finally:
            idle.put(process)
        raise EtmapError(
            f"Its worker died {_ATTEMPTS} times. Lower {option('workers')} if memory is short."
        )

    idle: LifoQueue[Any] = LifoQueue()
    for _ in range(count):
        idle.put(lifeline.new_worker())
    threads = ThreadPoolExecutor(count)
    try:
        with warnings.catch_warnings():
            # loky renews a process that has grown large, which harms no task.
            warnings.filterwarnings("ignore", "A worker (stopped|was restarted)", UserWarning)
            yield lambda call: threads.submit(run, call)
    finally:
        lifeline.cut()
        threads.shutdown(cancel_futures=True)
        while not idle.empty():
            idle.get().shutdown()
