"""ET0 at stations."""

from pathlib import Path
from typing import Any

import pandas as pd

from etmap.errors import announce
from etmap.estimate.methods import check_method, estimate
from etmap.settings.base import validated
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import Sources, load_stations


def estimate_et0(
    stations: Sources, *, method: str = "auto", model: Path | str | None = None, **reading: Any
) -> pd.DataFrame:
    """Grass-reference ET0 in mm/day for each record, at the records' own time step.

    Args:
        stations: Files, folders, zips or (Geo)DataFrames.
        method: `auto`, `penman-monteith`, `boosted`, `hargreaves`, `pmt` or `given`.
        model: A file from `train_model`, in place of the bundled model.
        **reading: The fields of `ReadOptions`, such as `lat`, `unit` and `column`.

    Returns:
        The table that `etmap et0` prints. Its `attrs["findings"]` holds the warnings.
    """
    check_method(method, model)
    records = load_stations(stations, validated(ReadOptions, reading), need_position=False)
    announce(records.findings)
    estimates = estimate(records, method=method, model=Path(model) if model else None)
    announce(estimates.findings[len(records.findings) :])
    estimates.table.attrs["findings"] = estimates.findings
    return estimates.table
