"""Results get passed on, so they name files and never the folders of the user's computer."""

import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

Value = TypeVar("Value")
_WINDOWS_FOLDERS = re.compile(r"""(?:\b[A-Za-z]:|\\)\\(?:[^\\/:*?"<>|\n]+\\)*""")
_ROOT = re.compile(r"""(?<![^\s"'(\[{=])(?:[A-Za-z]:)?/(?=[^/\s])""")


def without_folders(value: Value) -> Value:
    """A text, or plain data that holds texts, with each absolute path cut to its last part."""
    cut: Any = value
    if isinstance(value, Mapping):
        cut = {key: without_folders(part) for key, part in value.items()}
    elif isinstance(value, list | tuple):
        cut = [without_folders(part) for part in value]
    elif isinstance(value, os.PathLike) or (
        type(value) is str and not str(value).startswith("data:")
    ):
        cut = _without_posix_folders(_WINDOWS_FOLDERS.sub("", str(value)))
    return cut  # type: ignore[no-any-return]


def _without_posix_folders(text: str) -> str:
    # Names may hold spaces and prose holds slashes, so only the disk can tell where folders end.
    for root in reversed(list(_ROOT.finditer(text))):
        start, end = root.start(), root.end()
        while (slash := text.find("/", end)) > 0 and os.path.isdir(text[start:slash]):  # noqa: PTH112
            end = slash + 1
        if end > root.end():
            text = text[:start] + text[end:]
    return text
