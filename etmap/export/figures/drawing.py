"""Drawing figures as PNGs, on the other core if a process was started for that.

Loading Matplotlib and drawing take half of a short run, and threads cannot share them out. This
module loads neither Matplotlib nor NumPy, so that the process can start before anything else.
"""

import gc
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING

from etmap.processes import Lifeline, deaf_to_ctrl_c

if TYPE_CHECKING:
    from PIL.Image import Image

_PROCESS: ContextVar[Executor | None] = ContextVar("drawing_process", default=None)


def drawn(figure: str, *arguments: object, dpi: int) -> Future[bytes]:
    """The PNG of a function of this package, such as `water.calendar_and_duty`.

    It is compressed on a thread, while the next figure is drawn.
    """
    if process := _PROCESS.get():
        image = process.submit(_draw, figure, arguments, dpi)
    else:
        image = Future()
        image.set_result(_draw(figure, arguments, dpi))
    thread = ThreadPoolExecutor(1)
    png = thread.submit(lambda: png_of(image.result(), dpi=dpi))
    thread.shutdown(wait=False)
    return png


def png_of(image: "Image", *, dpi: int) -> bytes:
    """An image as the bytes of a file."""
    image.save(png := BytesIO(), "png", dpi=(dpi, dpi), compress_level=2)
    return png.getvalue()


def is_drawn_here() -> bool:
    """Whether this process must load Matplotlib itself."""
    return _PROCESS.get() is None


@contextmanager
def drawing_process(module: str) -> Iterator[None]:
    """Within the block, a second process draws. It loads a module of this package at once."""
    with ExitStack() as ending:
        with suppress(OSError):  # some computers allow no further process
            lifeline = Lifeline()
            process = lifeline.new_worker()
            ending.callback(process.shutdown)
            ending.callback(lifeline.cut)
            with deaf_to_ctrl_c():
                process.submit(_load, module)
            ending.callback(_PROCESS.reset, _PROCESS.set(process))
        yield


def _load(module: str) -> None:
    gc.set_threshold(100_000, 1, 1)  # seldom, as the libraries' objects are no garbage
    import_module(f"{__package__}.{module}")
    gc.freeze()


def _draw(figure: str, arguments: tuple[object, ...], dpi: int) -> "Image":
    from etmap.export.figures.canvas import image_of

    module, _, name = figure.partition(".")
    make = getattr(import_module(f"{__package__}.{module}"), name)
    return image_of(make(*arguments), dpi=dpi)
