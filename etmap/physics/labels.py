"""Equations that keep xarray's labels and pandas' index."""

import functools
import sys
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np

from etmap.arrays import Array

Inputs = ParamSpec("Inputs")
_PLAIN = frozenset({np.ndarray, np.float64, np.float32, float, int})


def keeps_labels(equation: Callable[Inputs, Array]) -> Callable[Inputs, Array]:
    """Let an equation that works element by element take DataArrays, Series and DataFrames.

    They are matched by their labels, as in arithmetic, and the result is of their kind. It has no
    name or attributes, since those of an input would give it the wrong unit.
    """

    @functools.wraps(equation)
    def call(*arguments: Any, **keywords: Any) -> Any:
        inputs = (*arguments, *keywords.values())
        if _PLAIN.issuperset(map(type, inputs)):
            return equation(*arguments, **keywords)

        def on_arrays(*arrays: Any) -> Array:
            named = dict(zip(keywords, arrays[len(arguments) :], strict=True))
            return equation(*arrays[: len(arguments)], **named)

        if any(_is(each, "xarray", "DataArray") for each in inputs):
            return _by_dimension(on_arrays, inputs)
        if any(map(_is_pandas, inputs)):
            return _by_index(on_arrays, inputs)
        return equation(*arguments, **keywords)

    return call


def _is(value: object, library: str, kind: str) -> bool:
    """Nothing can be of a library that has not been imported."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def _is_pandas(value: object) -> bool:
    return _is(value, "pandas", "Series") or _is(value, "pandas", "DataFrame")


def _by_dimension(equation: Callable[..., Array], inputs: tuple[Any, ...]) -> Any:
    import xarray as xr

    # An equation may leave an input out of its result, and with it a dimension.
    def in_full(*arrays: Any) -> Array:
        values, shape = np.asarray(equation(*arrays)), np.broadcast_shapes(*map(np.shape, arrays))
        return values if values.shape == shape else np.broadcast_to(values, shape).copy()

    arrays = [xr.DataArray(each) if _is_pandas(each) else each for each in inputs]
    result = xr.apply_ufunc(in_full, *arrays, join="inner", dask="parallelized", keep_attrs=True)
    result.name, result.attrs = None, {}  # the coordinates keep theirs
    return result


def _by_index(equation: Callable[..., Array], inputs: tuple[Any, ...]) -> Any:
    import pandas as pd

    labelled = sorted(filter(_is_pandas, inputs), key=lambda each: -each.ndim)
    axes = list(labelled[0].axes)
    for each in labelled:
        for at, labels in zip(_axes_of(each, labelled[0]), each.axes, strict=True):
            if not labels.equals(axes[at]):
                axes[at] = axes[at].union(labels)

    def aligned(each: Any) -> Any:
        if not _is_pandas(each):
            return each
        places = _axes_of(each, labelled[0])
        for own, at in enumerate(places):
            if not each.axes[own].equals(axes[at]):
                each = each.reindex(axes[at], axis=own)
        values = each.to_numpy(dtype=float, na_value=np.nan)
        return values[:, None] if len(axes) == 2 and places == [0] else values

    values = equation(*map(aligned, inputs))
    if np.shape(values) != tuple(map(len, axes)):
        return values  # a plain array has added an axis, which has no labels
    return pd.Series(values, *axes) if len(axes) == 1 else pd.DataFrame(values, *axes)


def _axes_of(each: Any, widest: Any) -> list[int]:
    """A Series runs along a DataFrame's columns if it has their labels, or else down its rows."""
    if each.ndim < widest.ndim and not each.index.equals(widest.index):
        return [int(each.index.isin(widest.columns).any())]
    return list(range(each.ndim))
