"""Keeping a few files open between reads, for the length of a run.

Opening a NetCDF file takes as long as reading a million values from it. Outside a run no file
stays open, since Windows could not then replace it.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any

_MOST_OPEN = 16  # two for each variable, as a read may cross from one year into the next
_OPEN: ContextVar[OrderedDict[str, tuple[Any, ExitStack]] | None] = ContextVar("open", default=None)
_ONE_AT_A_TIME = Lock()  # the NetCDF library is not safe in threads


@contextmanager
def files_kept_open() -> Iterator[None]:
    """Within this block, `opened` reuses the files that it opened last."""
    files: OrderedDict[str, tuple[Any, ExitStack]] = OrderedDict()
    token = _OPEN.set(files)
    try:
        yield
    finally:
        _OPEN.reset(token)
        with _ONE_AT_A_TIME:
            for _, closer in files.values():
                closer.close()


@contextmanager
def opened(path: str, open_it: Callable[[], AbstractContextManager[Any]]) -> Iterator[Any]:
    """A file, for one thread at a time."""
    files = _OPEN.get()
    with _ONE_AT_A_TIME:
        if files is None:
            with open_it() as file:
                yield file
            return
        if path not in files:
            closer = ExitStack()
            files[path] = closer.enter_context(open_it()), closer
        files.move_to_end(path)
        if len(files) > _MOST_OPEN:
            _, (_, oldest) = files.popitem(last=False)
            oldest.close()
        yield files[path][0]
