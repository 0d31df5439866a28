"""`etmap interpolate`: ET0 at the user's own places, by the code that draws the maps."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, announce
from etmap.export.tables import delivered
from etmap.maps.heights import at_other_heights, widened
from etmap.maps.inputs import Inputs
from etmap.maps.source import Source
from etmap.maps.timeline import TimeSpan
from etmap.quantities import MEASURED
from etmap.settings.base import with_keywords
from etmap.settings.interpolating import InterpolateSettings
from etmap.spatial.elevation import open_dem
from etmap.spatial.places import Places
from etmap.workflow.inputs import open_inputs, read_values
from etmap.workflow.places import places_at
from etmap.workflow.provenance import input_files


@with_keywords(InterpolateSettings, "stations", "at")
def interpolate_at(settings: InterpolateSettings) -> pd.DataFrame:
    """ET0 at places of your own, by the code that draws the maps.

    A place without an elevation takes the DEM's, and its interval allows for the error of that.

    Returns
    -------
    DataFrame
        A row for each place and month (or day): `et0` in mm/day, its 90 % interval `et0_low` to
        `et0_high`, `nearest_km` to a station and, if a source has it, `rain` in mm for the step.
        `elevation_source` says whether the height was ``given`` or is that of the ``dem``.
        ``attrs["findings"]`` holds the warnings.
    """
    sites, findings = places_at(settings.at, settings, open_dem(settings.dem))
    inputs = open_inputs(settings, read_values(settings), Places.of(sites).bounds)
    findings += findings_at(sites, inputs)
    table, gaps = _table(sites, inputs)
    announce([*findings, *gaps])
    others = settings.at, *(path for _, path in input_files(settings))
    return delivered(table, [*findings, *gaps], settings, inputs=lambda: others)


def findings_at(sites: pd.DataFrame, inputs: Inputs) -> list[Finding]:
    """What bears on the values at some places. It refuses places that cannot be meant."""
    places, names = Places.of(sites), list(sites["name"])
    findings = inputs.et0.findings_at(places, names)
    if inputs.settings.dem:
        findings += inputs.dem.check(lon=places.lon, lat=places.lat)[1]
    sources = [inputs.et0]
    for quantity in MEASURED:
        if source := inputs.source(quantity):
            sources.append(source)
            if not inputs.has_stations(quantity):  # gauges would repeat what the stations said
                findings += source.findings_at(places, names)
    return [*inputs.findings_near(places, sources), *findings]


def _table(sites: pd.DataFrame, inputs: Inputs) -> tuple[pd.DataFrame, list[Finding]]:
    places, source, timeline = Places.of(sites), inputs.et0, inputs.et0.timeline

    def column(by_step_and_place: Callable[[Places, TimeSpan], Any], at: Places = places) -> Array:
        rows = [by_step_and_place(at, span) for span in timeline.spans]
        return np.concatenate(rows).T.ravel().astype(float)

    in_reach = column(source.reaches) > 0
    et0, half_width = np.where(in_reach, column(source.values), np.nan), column(source.half_widths)
    others = [column(source.values, at) for at in at_other_heights(sites, inputs.dem)]
    below, above = widened(et0, half_width, others)
    table = sites.merge(timeline.times, how="cross").assign(
        et0=et0,
        method=source.name,
        et0_low=np.maximum(et0 - below, 0),
        et0_high=et0 + above,
    )
    table = table.assign(name=table.pop("name"), nearest_km=column(source.nearest_km))
    findings = []
    for quantity in MEASURED:
        if measured := inputs.source(quantity):
            values = column(partial(_as_in_files, measured))
            table[quantity.name] = np.where(in_reach, values, np.nan)
            if lacking := measured.timeline.lacking(timeline):
                message = f"The records lack {quantity.short_name} for some of the time{lacking}."
                findings.append(Finding(f"no-{quantity.name}", message))
    return table.assign(elevation_source=table.pop("elevation_source")), findings


def _as_in_files(source: Source, places: Places, span: TimeSpan) -> Array:
    """A rate such as rain is in mm for each step, and a step that the source lacks is NaN."""
    values = np.full((len(span.steps), len(places)), np.nan)
    for held in source.timeline.spans:
        rows = [span.steps.index(step) for step in held.steps if step in span.steps]
        if rows and held.year == span.year:
            known = np.where(source.reaches(places, held), source.values(places, held), np.nan)
            values[rows] = known[[step in span.steps for step in held.steps]]
    return values * span.days[:, None] if source.quantity.summed else values
