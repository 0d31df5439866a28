"""Write `etmap/__init__.pyi`, from which editors show each function's options."""

import inspect
import re
from pathlib import Path

import etmap

STUB = Path(etmap.__file__).with_suffix(".pyi")
HEAD = """# Written by `python run.py stub` from the declarations in etmap/settings. Do not edit.
from collections.abc import Callable, Sequence
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Literal, overload

from pandas import DataFrame
from xarray import DataArray, Dataset

from etmap.settings.base import InMemory, Geometry
from etmap.settings.greenhouse import SavedCalibration
"""


def stub_text():
    """Classes are imported, and functions spelled out with every keyword."""
    public = {name: getattr(etmap, name) for name in etmap.__all__}
    classes = [f"from {x.__module__} import {n}" for n, x in public.items() if inspect.isclass(x)]
    functions = [_definition(name, x) for name, x in public.items() if inspect.isfunction(x)]
    names = f"__all__ = {etmap.__all__!r}\n__version__: str"
    return "\n".join([HEAD, *classes, names, *functions])


def _definition(name, function):
    """A function that gives a Dataset for a Dataset is written once for each kind of result."""
    text = (
        f'def {name}{_signature(function)}:\n    """{inspect.getdoc(function).splitlines()[0]}"""'
    )
    either = "-> 'DataFrame | Dataset'"
    if either not in text:
        return text
    of_dataset = re.sub(r"\((\w+): [^*]*\*", r"(\1: Dataset | DataArray, *", text, count=1)
    # A Dataset is `InMemory` too, so it must come first.
    forms = of_dataset.replace(either, "-> Dataset"), text.replace(either, "-> DataFrame")
    return "\n".join(f"@overload\n{form}" for form in forms)


def _signature(function):
    text = re.sub(r"<function \w+ at \w+>", "...", str(inspect.signature(function)))
    text = re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Za-z])", "", text).replace("NoneType", "None")
    text = re.sub(r"Union\[(tuple\[.*?\]), (Literal\[.*?\])\]", r"\1 | \2", text)
    return re.sub(r"Optional\[(Literal\[.*?\])\]", r"\1 | None", text)


if __name__ == "__main__":
    STUB.write_text(stub_text(), encoding="utf-8")
