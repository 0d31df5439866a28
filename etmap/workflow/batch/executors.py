"""Where a batch's tasks run: in this process, in local workers, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ParamSpec, TypeVar

from etmap.errors import Finding, InputError, SettingsError, announce
from etmap.maps.strips import available_cores
from etmap.messages import option
from etmap.workflow.batch.processes import LocalProcesses

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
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


@contextmanager
def start_workers(workers: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Start or reach the workers, and let go of them afterwards."""
    if scheduler:
        with _client(scheduler) as client:
            if not client.nthreads():
                announce([Finding("no-workers", f"Waiting for a worker to join {scheduler}.")])
            # Writing a folder is a side effect, so equal calls must not be merged or remembered.
            yield Workers(client.get_executor(pure=False), _CLUSTER_WIDTH)
    elif workers and workers > 1:
        with LocalProcesses(workers) as executor:
            yield Workers(executor, workers, max(available_cores() // workers, 1))
    else:
        yield Workers(InThisProcess())


def _client(address: str) -> Any:
    if not find_spec("distributed"):
        raise SettingsError(f"{option('scheduler')} needs Dask: pip install distributed")
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
