"""Where a batch's tasks run: in this process, in local workers, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ParamSpec, TypeVar

from etmap.errors import Finding, InputError, SettingsError, announce
from etmap.maps.strips import available_cores
from etmap.messages import option

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
LOOPBACK = "127.0.0.1"
_CLUSTER_WIDTH = 256
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """An executor, how many tasks to keep in it, and each task's threads (None for all cores)."""

    executor: Executor
    width: int = 1
    threads: int | None = None

    def submit(self, call: Callable[[], Value]) -> Future[Value]:
        """Start a task. Whatever goes wrong, a lost cluster too, comes out of its future."""
        try:
            return self.executor.submit(call)
        except Exception as error:
            failed: Future[Value] = Future()
            failed.set_exception(error)
            return failed


class InThisProcess(Executor):
    """Runs each task as it is submitted, where Ctrl-C can stop it at once."""

    def submit(
        self, fn: Callable[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Value]:
        future: Future[Value] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def check_choice(workers: int | None, scheduler: str | None) -> None:
    """Refuse a choice of workers that cannot work."""
    if (scheduler or (workers or 1) > 1) and not find_spec("distributed"):
        raise SettingsError(
            f"{option('workers')} and {option('scheduler')} need Dask: pip install distributed"
        )


@contextmanager
def start_workers(workers: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Start or reach the workers, and let go of them afterwards."""
    if not scheduler and (workers or 1) == 1:
        yield Workers(InThisProcess())
        return
    from distributed import Client

    with ExitStack() as stack:
        address = scheduler or stack.enter_context(_local_cluster(workers or 1))
        try:
            client = stack.enter_context(
                Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            )
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
        if not client.nthreads():
            announce([Finding("no-workers", f"Waiting for a worker to join {address}.")])
        # Writing a folder is a side effect, so equal calls must not be merged or remembered.
        executor = client.get_executor(pure=False)
        if workers:
            yield Workers(executor, 2 * workers, max(available_cores() // workers, 1))
        else:
            yield Workers(executor, _CLUSTER_WIDTH)


def _local_cluster(workers: int) -> Any:
    from distributed import LocalCluster

    # Dask runs whatever it is sent, so nothing may listen beyond this machine. Even with no
    # dashboard, the scheduler serves HTTP, by default on every interface.
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )
