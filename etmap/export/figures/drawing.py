"""Drawing figures as PNGs, on the other core if a process was started for that.

Loading Matplotlib and drawing take half of a short run, and threads cannot share them out. This
module loads neither Matplotlib nor NumPy, so that the process can start before anything else.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from threading import Lock

_PROCESS: ContextVar["_DrawingProcess | None"] = ContextVar("drawing_process", default=None)


def drawn(figure: str, *arguments: object, dpi: int) -> Future[bytes]:
    """The PNG of a function of this package, such as `water.calendar_and_duty`."""
    if process := _PROCESS.get():
        return process.submit(figure, arguments, dpi)
    return _draw(figure, arguments, dpi)


def is_drawn_here() -> bool:
    """Whether this process must load Matplotlib itself."""
    return _PROCESS.get() is None


@contextmanager
def drawing_process(module: str) -> Iterator[None]:
    """Within the block, a second process draws. It loads a module of this package at once."""
    try:
        process = _DrawingProcess(module)
    except OSError:  # some computers allow no further process
        yield
        return
    token = _PROCESS.set(process)
    try:
        yield
    finally:
        _PROCESS.reset(token)
        process.stop()


class _DrawingProcess:
    """It ends when its input closes, so it cannot outlive this process."""

    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        # Asking does not wait for answers, so one figure is drawn while another is compressed.
        self._asking, self._hearing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._in_turn, self._is_stopped = Lock(), False

    def submit(self, figure: str, arguments: tuple[object, ...], dpi: int) -> Future[bytes]:
        with self._in_turn:
            self._asking.submit(self._ask, figure, arguments, dpi)
            return self._hearing.submit(self._hear, figure, arguments, dpi)

    def _ask(self, figure: str, arguments: tuple[object, ...], dpi: int) -> None:
        assert self._process.stdin
        try:
            pickle.dump((figure, arguments, dpi), self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()
        except Exception:
            self._process.kill()  # or its answer would be awaited for ever

    def _hear(self, figure: str, arguments: tuple[object, ...], dpi: int) -> bytes:
        assert self._process.stdout
        try:
            return bytes(pickle.load(self._process.stdout))
        except (OSError, EOFError, pickle.PickleError):
            if self._is_stopped:
                raise
            # Drawn here, it works or tells why not.
            return _draw(figure, arguments, dpi).result()

    def stop(self) -> None:
        self._is_stopped = True
        for thread in (self._asking, self._hearing):
            thread.shutdown(wait=False, cancel_futures=True)
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()


def _draw(figure: str, arguments: tuple[object, ...], dpi: int) -> Future[bytes]:
    from etmap.export.figures.canvas import png_of

    module, _, function = figure.partition(".")
    return png_of(getattr(import_module(f"{__package__}.{module}"), function)(*arguments), dpi=dpi)


def _serve(module: str) -> None:
    gc.set_threshold(100_000, 1, 1)  # seldom, but a batch's figures are still freed
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    import_module(f"{__package__}.{module}")
    gc.freeze()

    def answer(png: Future[bytes]) -> None:
        try:
            pickle.dump(png.result(), answers)
            answers.flush()
        except Exception:
            os._exit(1)  # or the next answer would be taken for this one

    with suppress(EOFError), ThreadPoolExecutor(1) as answering:
        while True:
            answering.submit(answer, _draw(*pickle.load(sys.stdin.buffer)))


if __name__ == "__main__":
    _serve(sys.argv[1])
