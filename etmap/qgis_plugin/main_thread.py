"""Tools run in the background, but only the main thread may touch the project or open a window."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from qgis.PyQt.QtCore import QObject, QThread, pyqtSignal, pyqtSlot

Result = TypeVar("Result")


class _MainThread(QObject):
    """Does what it is asked in the thread that loaded the plugin."""

    asked = pyqtSignal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.asked.connect(self.answer)

    @pyqtSlot(object, object)  # type: ignore[untyped-decorator]
    def answer(self, work: Callable[[], Any], result: Future[Any]) -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)


_MAIN_THREAD = _MainThread()


def in_main_thread(work: Callable[[], Result]) -> Result:
    """Have the main thread do some work, and wait for it."""
    result: Future[Result] = Future()
    _MAIN_THREAD.asked.emit(work, result)
    return result.result()


def is_in_background() -> bool:
    """Whether the caller runs in another thread than the main one."""
    return bool(QThread.currentThread() != _MAIN_THREAD.thread())
