"""`etmap et0`: ET0 at stations."""

from dataclasses import replace

import pandas as pd

from etmap.errors import announce
from etmap.estimate.results import Flag
from etmap.estimate.stations import estimate
from etmap.export.tables import delivered
from etmap.settings.base import with_keywords
from etmap.settings.estimating import Et0Settings
from etmap.workflow.stations import files_read, load_stations


@with_keywords(Et0Settings, "stations")
def estimate_et0(settings: Et0Settings) -> pd.DataFrame:
    """Grass-reference ET0 for each record of some stations, at the records' own time step.

    A record with temperature, humidity, wind and radiation gets FAO-56 Penman-Monteith (Allen and
    others, 1998, eq. 6). What a record lacks is estimated, and its value then has an interval.

    Returns
    -------
    DataFrame
        A row for each record: its station and time, `et0` in mm/day, the `method`, the 90 %
        interval `et0_low` to `et0_high`, and the vapour pressure (kPa), wind (m/s) and radiation
        (MJ/m²/day) that were used. ``attrs["findings"]`` holds the warnings.
    """
    records = load_stations(settings.stations, settings, need_position=False)
    announce(records.findings)
    estimates = estimate(records, settings)
    # With no report to hold it, the note that explains a lone month's value is shown too.
    announce(
        replace(finding, level="warning") if finding.code == Flag.NO_SOIL_HEAT.spelled else finding
        for finding in estimates.findings[len(records.findings) :]
    )
    return delivered(
        estimates.table,
        estimates.findings,
        settings,
        inputs=lambda: files_read(settings.stations, settings, settings.model),
    )
