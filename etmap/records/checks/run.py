"""Every check, in the order that each needs."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding
from etmap.records.checks.duplicates import merge_duplicates
from etmap.records.checks.impossible import screen_pairs, screen_values
from etmap.records.checks.positions import Terrain, check_sites, contrary_seasons
from etmap.records.checks.units import unusual_levels
from etmap.records.checks.usable import usable_stations
from etmap.records.rows import Rows
from etmap.settings.reading import ReadOptions


def check_records(
    rows: Rows, options: ReadOptions, *, need_position: bool, terrain: Terrain | None
) -> tuple[pd.DataFrame, NDArray[np.bool_], list[Finding]]:
    """Sort and merge the rows, and blank their wrong values.

    Returns the sites of the usable stations, which of all the stations those are, and findings.
    """
    doubtful_lat, findings = contrary_seasons(rows)
    findings += screen_values(rows, doubtful_lat=doubtful_lat, strict=options.strict)
    findings += merge_duplicates(rows, strict=options.strict)
    findings += screen_pairs(rows, strict=options.strict)
    findings += unusual_levels(rows)
    usable, found = usable_stations(rows, options, need_position=need_position)
    sites, about_sites = check_sites(rows.sites[usable], terrain)
    return sites, usable, findings + found + about_sites
