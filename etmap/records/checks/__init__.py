"""The checks of stations' records, which `run` puts in order, and how they name stations."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from etmap.arrays import Mask
from etmap.messages import station_label


def named(
    sites: pd.DataFrame, chosen: Mask, detail: Callable[[int], str] = lambda _: ""
) -> dict[str, str]:
    """Each chosen station's label by its id, followed by a detail for its position in `sites`."""
    ids, names = sites.index[chosen], sites["name"].to_numpy()[chosen]
    return {
        station: station_label(station, name) + detail(at)
        for at, station, name in zip(np.flatnonzero(chosen).tolist(), ids, names, strict=True)
    }
