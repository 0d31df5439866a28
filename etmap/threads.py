"""Limiting the threads of numerical libraries, and importing on a thread, safely together.

On Linux, threadpoolctl holds the loader's lock and waits for Python's, while the import of a
compiled module does the reverse. In two threads at once they would wait for ever.
"""

from contextlib import AbstractContextManager
from importlib import import_module
from threading import Lock

_LOADER = Lock()


def one_thread(libraries: str | None = None) -> AbstractContextManager[object]:
    """For a `with` block in which `blas`, or every numerical library, keeps to one thread."""
    from threadpoolctl import threadpool_limits

    with _LOADER:
        limits: AbstractContextManager[object] = threadpool_limits(1, user_api=libraries)
    return limits


def import_alongside(module: str) -> None:
    """Import a module while other threads are at work."""
    with _LOADER:
        import_module(module)
