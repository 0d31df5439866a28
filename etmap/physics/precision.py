"""What keeps the equations fast on large grids: single precision, and blocks that fit a cache."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from etmap.arrays import Array, Values

_BLOCK_BYTES = 2**18  # of each of an equation's dozen scratch arrays


def reals(values: Values) -> Array:
    """Numbers of any kind as a float array; float32, as grids come, stays float32.

    Parameters
    ----------
    values : array_like
        In any unit and shape, which the result keeps.
    """
    values = np.asarray(values)
    return values if values.dtype == np.float32 else values.astype(float, copy=False)


def in_blocks(equation: Callable[..., Array], *inputs: Values) -> Array:
    """Work out an equation a block at a time, so that its scratch arrays stay in the cache.

    Parameters
    ----------
    equation : callable
        Takes an array for each input, and works element by element.
    *inputs : array_like
        In the equation's units. The first one sets the precision.

    Returns
    -------
    ndarray
        The equation's values, in the shape to which the inputs broadcast.
    """
    dtype = reals(inputs[0]).dtype
    arrays = [np.asarray(values, dtype) for values in inputs]
    shape, size = np.broadcast(*arrays).shape, _BLOCK_BYTES // dtype.itemsize
    if math.prod(shape) <= size:
        return np.asarray(equation(*arrays))
    arrays = [array.reshape((1,) * (len(shape) - array.ndim) + array.shape) for array in arrays]
    result = np.empty(shape, dtype)
    for block in _blocks(shape, size):
        result[block] = equation(*(_part(array, block) for array in arrays))
    return result


def _part(array: Array, block: tuple[slice, ...]) -> Array:
    """An axis that broadcasts is left whole, so that a constant stays one number."""
    cuts = zip(block, array.shape, strict=False)
    return array[tuple(cut if length > 1 else slice(None) for cut, length in cuts)]


def _blocks(shape: tuple[int, ...], size: int) -> Iterator[tuple[slice, ...]]:
    """Slices of the leading axes that each take at most `size` elements."""
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= size)
    step = size // math.prod(shape[axis + 1 :])
    for outer in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            yield (*(slice(at, at + 1) for at in outer), slice(start, start + step))
