"""Stations as findings list them."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.messages import station_label


def named(
    sites: pd.DataFrame, chosen: NDArray[np.bool_], detail: Callable[[int], str] = lambda _: ""
) -> dict[str, str]:
    """Each chosen station's label by its id, followed by a detail for its position in `sites`."""
    ids, names = sites.index[chosen], sites["name"].to_numpy()[chosen]
    return {
        station: station_label(station, name) + detail(at)
        for at, station, name in zip(np.flatnonzero(chosen).tolist(), ids, names, strict=True)
    }
