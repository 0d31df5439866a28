"""How much a value may be out at a place whose height was taken from the DEM."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Places


def at_other_heights(sites: pd.DataFrame, dem: Dem) -> list[Places]:
    """The sites at their lowest and at their highest plausible height.

    Only those whose `elevation_source` is ``dem`` move. If there are none, the list is empty.
    """
    places, guessed = Places.of(sites), (sites["elevation_source"] == "dem").to_numpy()
    if not guessed.any():
        return []
    moved = []
    for heights in dem.plausible_heights(lon=places.lon[guessed], lat=places.lat[guessed]):
        elevation = places.elevation.copy()
        elevation[guessed] = heights
        moved.append(replace(places, elevation=elevation))
    return moved


def widened(values: Array, half_widths: Array, others: Sequence[Array]) -> tuple[Array, Array]:
    """How far a 90 % interval reaches below and above, given the values at the `others` heights.

    The error of the height is independent of the source's, so their squares add.
    """
    every = np.array([values, *others])
    below, above = values - np.fmin.reduce(every), np.fmax.reduce(every) - values
    return np.hypot(half_widths, below), np.hypot(half_widths, above)
