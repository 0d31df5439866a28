"""The layout of `zones.csv`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.maps.layers import Sheet

LITRES_PER_SECOND_HECTARE = 10_000 / 86_400  # of 1 mm/day
CAVEAT = (
    "Grass-reference demand before crop coefficient, rain and irrigation efficiency; "
    "not a canal duty"
)


@dataclass(frozen=True)
class ZoneValues:
    """One sheet's statistics, with a row for each zone and a column for each layer."""

    mean: Array
    minimum: Array
    maximum: Array
    mapped_share: Array  # of each zone's area, in its emptiest layer


def zone_rows(
    sheet: Sheet, values: ZoneValues, *, names: Sequence[str], areas: Array, step: str
) -> pd.DataFrame:
    """A row for each zone. Steps are in mm/day whatever the rasters' unit."""
    statistics = {"mean": values.mean, "min": values.minimum, "max": values.maximum}
    steps = [layer for layer in sheet.layers if layer.kind == "step"]
    to_rate = np.array([layer.depth_per_rate for layer in steps])
    columns: dict[str, Any] = {"zone": names}
    if sheet.year is not None:
        columns["year"] = sheet.year
    columns |= {"area_km2": areas, "mapped_percent": np.round(100 * values.mapped_share)}
    has_total = len(steps) < len(sheet.layers)
    total = "annual" if step == "month" else "total"
    for statistic, table in statistics.items():
        name = f"{total}_mm" if statistic == "mean" else f"{total}_{statistic}_mm"
        columns[name] = table[:, -1].round(1) if has_total else np.nan
    keys = [layer.key for layer in steps]
    columns |= peaks(values.mean[:, : len(steps)] / to_rate, keys, step)
    columns["note"] = CAVEAT
    for statistic, table in statistics.items():
        rates = table[:, : len(steps)] / to_rate
        columns |= {f"{statistic}_{key}_mm_day": rates[:, i] for i, key in enumerate(keys)}
    return pd.DataFrame(columns)


def peaks(rates: Array, keys: Sequence[str], step: str) -> dict[str, Any]:
    """Columns for each zone's highest mean rate. A year with a month missing has no known peak."""
    months = keys[0].isdigit()
    highest = rates.max(axis=1) if len(keys) == 12 or not months else np.full(len(rates), np.nan)
    when = pd.Series(np.array(keys)[rates.argmax(axis=1)]).where(np.isfinite(highest))
    return {
        f"peak_{step}": (when.astype("Int64") if months else when).array,
        "peak_mm_day": highest,
        "peak_grass_reference_l_s_ha": highest * LITRES_PER_SECOND_HECTARE,
    }
