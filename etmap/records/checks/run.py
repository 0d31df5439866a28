"""Every check, in the order that each needs."""

import numpy as np
import pandas as pd

from etmap.arrays import Mask
from etmap.errors import Finding, InputError
from etmap.records.checks.climates import StationClimates
from etmap.records.checks.copies import copied_positions
from etmap.records.checks.duplicates import merge_duplicates
from etmap.records.checks.impossible import screen_pairs, screen_values
from etmap.records.checks.positions import (
    Terrain,
    check_sites,
    contrary_seasons,
    minutes_as_decimals,
)
from etmap.records.checks.screening import screen_stations
from etmap.records.checks.units import unusual_levels
from etmap.records.checks.usable import usable_stations
from etmap.records.mean_temperature import drop_spare_means, fill_extremes
from etmap.records.rows import Rows
from etmap.settings.reading import ReadOptions


def check_records(
    rows: Rows, options: ReadOptions, *, need_position: bool, terrain: Terrain | None
) -> tuple[pd.DataFrame, Mask, list[Finding]]:
    """Sort and merge the rows, and blank their wrong values.

    Returns the sites of the usable stations, which of all the stations those are, and findings.
    """
    findings = drop_spare_means(rows)
    contrary, on_seasons = contrary_seasons(rows)
    findings += on_seasons
    stop = need_position and not options.no_screening
    findings += minutes_as_decimals(rows.sites, options, stop=stop)
    sites, misplaced, about_sites = check_sites(rows.sites, terrain)
    climate = StationClimates.at(sites, doubtful_lat=contrary, misplaced=misplaced)
    findings += screen_values(rows, climate, options)
    findings += merge_duplicates(rows, strict=options.strict)
    findings += fill_extremes(rows, sites)
    findings += screen_pairs(rows, strict=options.strict)
    if not (options.no_screening or options.calendar):
        as_placed = climate
        if contrary.any():  # another calendar can look like the other hemisphere
            no_doubt = np.zeros_like(contrary)
            as_placed = StationClimates.at(sites, doubtful_lat=no_doubt, misplaced=misplaced)
        as_placed.refuse_shifted_seasons(rows)
    copied, screened = np.zeros(len(sites), dtype=bool), list[Finding]()
    if need_position and not options.no_screening:
        copied, screened = copied_positions(rows, climate, terrain, strict=options.strict)
    if not options.no_screening:
        screened += screen_stations(rows, climate, strict=options.strict)
        screened += unusual_levels(rows, climate)
    try:
        usable, found = usable_stations(rows, options, need_position=need_position)
        usable = usable & ~copied
        if not usable.any():
            raise InputError("No station is left.")
    except InputError as error:
        # What was set aside is usually the reason that nothing is left.
        reasons = [finding.message for finding in screened if finding.code != "unusual-level"]
        error.args = ("\n".join([str(error), *reasons]),)
        raise
    for finding in about_sites:
        if about_kept := finding.among(sites.index[usable]):
            found.append(about_kept)
    return sites[usable], usable, findings + screened + found
