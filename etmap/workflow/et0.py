"""`etmap et0`: ET0 at stations."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from etmap.climate.grids.sources import is_dataset, split_sources
from etmap.errors import announce
from etmap.estimate.results import Flag
from etmap.estimate.stations import estimate
from etmap.export.tables import delivered
from etmap.settings.base import with_keywords
from etmap.settings.estimating import Et0Settings
from etmap.workflow.labelled.frames import labelled_like
from etmap.workflow.stations import files_read, load_stations

if TYPE_CHECKING:
    import xarray as xr


@with_keywords(Et0Settings, "stations")
def estimate_et0(settings: Et0Settings) -> "pd.DataFrame | xr.Dataset":
    """Grass-reference ET0 for each record of some stations, at the records' own time step.

    A record with temperature, humidity, wind and radiation gets FAO-56 Penman-Monteith (Allen and
    others, 1998, eq. 6). What a record lacks is estimated, and its value then has an interval.

    Returns
    -------
    DataFrame
        A row for each record: its station and time, `et0` in mm/day, the `method`, the 90 %
        interval `et0_low` to `et0_high`, and the vapour pressure (kPa), wind (m/s) and radiation
        (MJ/m²/day) that were used. ``attrs["findings"]`` holds the warnings. For a lone
        DataFrame, the rows have its labels, so ``df["et0"] = result.et0`` is right.
        If its rows are not records, such as hours, the index is the station and the time.
    Dataset
        For a lone Dataset of grids or series: `et0`, `et0_low` and `et0_high` on its coordinates.
    """
    lone = settings.stations[0] if len(settings.stations) == 1 else None
    if is_dataset(lone) and split_sources([lone])[1]:
        from etmap.workflow.labelled.datasets import et0_on_grid

        return et0_on_grid(lone, settings)
    records = load_stations(settings.stations, settings, need_position=False)
    announce(records.findings)
    estimates = estimate(records, settings)
    # With no report to hold it, the note that explains a lone month's value is shown too.
    announce(
        replace(finding, level="warning") if finding.code == Flag.NO_SOIL_HEAT.spelled else finding
        for finding in estimates.findings[len(records.findings) :]
    )
    table = delivered(
        estimates.table,
        estimates.findings,
        settings,
        inputs=lambda: files_read(settings.stations, settings, settings.model),
    )
    if is_dataset(lone):
        from etmap.workflow.labelled.datasets import et0_on_series

        return et0_on_series(lone, records, table)
    if isinstance(lone, pd.DataFrame):
        return labelled_like(lone, records, table)
    return table
