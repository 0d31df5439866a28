"""The table of `etmap interpolate`: a row for each place and date, and the gaps named."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices, Mask
from etmap.errors import Finding, LimitError, some_of
from etmap.maps.grids.et0 import GridEt0
from etmap.maps.heights import widened
from etmap.maps.inputs import Inputs
from etmap.maps.scenario import member_stem
from etmap.maps.series.values import Fields
from etmap.maps.source import Source
from etmap.messages import between, counted, option
from etmap.methods import BOOSTED, EXACT_METHODS, METHODS, PENMAN_MONTEITH, potential_method
from etmap.physics.calendar import MONTH_NAMES
from etmap.quantities import ET0, MEASURED, Quantity
from etmap.settings.years import Period

MAX_ROWS = 30_000_000
_TRIFLE = 0.005  # of a polygon's area, or of the stations' weight


def series_table(
    sites: pd.DataFrame,
    inputs: Inputs,
    fields_of: Callable[..., Fields],
    other_heights: Sequence[Array] = (),
) -> tuple[pd.DataFrame, list[Finding]]:
    """ET0 and what is measured beside it, with the findings about their gaps.

    Parameters
    ----------
    sites
        A row for each place or polygon. Its columns are repeated for each step.
    inputs
        The sources.
    fields_of
        `values.at_places` or `values.area_means`, with all but the source given.
    other_heights
        ET0 by step and place at other plausible heights, which widen its interval.
    """
    source, formula = inputs.et0, potential_method(inputs.settings.method)
    times = _every_step(source.timeline.times, inputs.settings.span)
    if len(times) * len(sites) > MAX_ROWS:
        raise LimitError(
            f"That is {len(times) * len(sites):,} rows, and one run takes {MAX_ROWS:,}. Give fewer "
            f"places at a time, or narrow it with {option('period')}."
        )
    fields, rows = fields_of(source), _rows_in(times, source)
    unknown = np.full_like(fields["value"], np.nan)

    def column(values: Array) -> Array:
        return _on_rows(values, rows).T.ravel()

    et0 = column(fields["value"])
    half_width = column(fields.get("half_width", unknown))
    below, above = widened(et0, half_width, [column(values) for values in other_heights])
    site, step = np.divmod(np.arange(len(et0)), len(times))
    columns = {
        name: sites[name].array.take(site) for name in ("station", "lat", "lon", "elevation")
    }
    columns |= {str(name): values.array.take(step) for name, values in times.items()}
    columns |= {
        "et0": et0,
        "method": formula.name if formula else source.name,  # so that it is never read as ET0
        "et0_low": np.maximum(et0 - below, 0),
        "et0_high": et0 + above,
        "name": sites["name"].array.take(site),
        "nearest_km": column(fields.get("nearest_km", unknown)),
    }
    findings = _gaps(ET0, fields, rows, times, sites)
    for quantity in MEASURED:
        if measured := inputs.source(quantity):
            values, found = _measured(measured, fields_of, times, sites)
            columns[quantity.name] = values.T.ravel()
            findings += found
    for name in sites.columns.difference(list(columns)):
        columns[name] = sites[name].array.take(site)
    if "covered" in fields:
        columns["covered_percent"] = np.nan_to_num(100 * column(fields["covered"])).round(1)
    estimated = column(fields.get("estimated", unknown))
    columns["basis"] = _basis(inputs, estimated, known=~np.isnan(et0))
    columns |= _of_members(inputs, fields_of, times, sites)
    return pd.DataFrame(columns, copy=False), findings


def _of_members(
    inputs: Inputs, fields_of: Callable[..., Fields], times: pd.DataFrame, sites: pd.DataFrame
) -> dict[str, Array]:
    """Of a scenario with several members, each one's values, and the highest less the lowest."""
    columns: dict[str, Array] = {}
    for quantity in (ET0, *MEASURED):
        each = {}
        for name, member in inputs.members.items():
            if source := member.source(quantity):
                if quantity == ET0:
                    rates = fields_of(source, values_only=True)["value"]
                    values = _on_rows(rates, _rows_in(times, source))
                else:
                    values = _measured(source, fields_of, times, sites)[0]
                each[f"{quantity.name}_{member_stem(name)}"] = values.T.ravel()
        if each:
            columns |= {f"{quantity.name}_spread": np.ptp(list(each.values()), axis=0), **each}
    return columns


def _every_step(held: pd.DataFrame, period: Period | None) -> pd.DataFrame:
    """Each day or month of the period, or else from the first to the last that is held."""
    if "date" in held:
        first, last = (period.first, period.last) if period else held["date"].iloc[[0, -1]]
        end = np.datetime64(last, "D") + np.timedelta64(1, "D")
        days = np.arange(np.datetime64(first, "D"), end)
        return pd.DataFrame({"date": days.astype("datetime64[s]")}).astype(held.dtypes)
    if "year" not in held:
        return held
    ends = held[["year", "month"]].iloc[[0, -1]].to_numpy(int).tolist()
    if period:
        ends = [[end.year, end.month] for end in (period.first, period.last)]
    start, end = (12 * year + month - 1 for year, month in ends)
    year, month = np.divmod(np.arange(start, end + 1), 12)
    return pd.DataFrame({"year": year, "month": month + 1}).astype(held.dtypes)


def _rows_in(times: pd.DataFrame, source: Source) -> Indices:
    """Where each step stands in a source's timeline, or -1."""
    held = source.timeline.times
    if list(held) != list(times):  # a mean year is no value for a real month or day
        return np.full(len(times), -1)
    return np.asarray(pd.MultiIndex.from_frame(held).get_indexer(pd.MultiIndex.from_frame(times)))


def _on_rows(values: Array, rows: Indices) -> Array:
    chosen = values[rows].astype(float, copy=False)
    chosen[rows < 0] = np.nan
    return chosen


def _measured(
    source: Source, fields_of: Callable[..., Fields], times: pd.DataFrame, sites: pd.DataFrame
) -> tuple[Array, list[Finding]]:
    """By step and site. A rate such as rain is in mm for each step."""
    fields, rows = fields_of(source, values_only=True), _rows_in(times, source)
    values = fields["value"]
    if source.quantity.summed:
        values = values * np.concatenate([span.days for span in source.timeline.spans])[:, None]
    return _on_rows(values, rows), _gaps(source.quantity, fields, rows, times, sites)


def _basis(inputs: Inputs, estimated: Array, *, known: Mask) -> pd.Categorical:
    """Whether each ET0 is Penman-Monteith or an estimate, given the `estimated` share of it."""
    source, exact = inputs.et0, [PENMAN_MONTEITH.name]
    if inputs.stations and inputs.has_stations(ET0):
        methods = set(inputs.stations.table(ET0)["method"].dropna().unique())
        exact = [name for name in EXACT_METHODS if name in methods]
        usually_exact = len(exact) == len(methods)
    else:
        usually_exact = isinstance(source, GridEt0) and not source.method.is_estimate
    estimate = "estimate"
    if (asked := METHODS.get(inputs.settings.method)) and asked is not BOOSTED:
        exact, estimate = [asked.name], f"estimate ({asked.name})"
    share = np.nan_to_num(estimated, nan=0 if usually_exact else 1)
    codes = np.where(known, np.digitize(share, [_TRIFLE, 1 - _TRIFLE]), -1)
    labels = [" and ".join(exact) or PENMAN_MONTEITH.name, "partly estimate", estimate]
    return pd.Categorical.from_codes(codes, pd.Index(labels)).remove_unused_categories()


def _gaps(
    quantity: Quantity, fields: Fields, rows: Indices, times: pd.DataFrame, sites: pd.DataFrame
) -> list[Finding]:
    """The steps and the sites with no value, and the polygons that have one only in part."""
    what, names, findings = quantity.short_name, sites["name"].to_numpy(), []
    empty = np.isnan(_on_rows(fields["value"], rows))
    never, for_all = np.asarray(empty.all(axis=0)), np.asarray(empty.all(axis=1))
    if for_all.any() and (not never.all() or (rows < 0).any()):
        message = f"The records lack {what} for some of the time: {_runs(times, for_all)}."
        findings.append(Finding(f"no-{quantity.name}", message))
    if never.any() and (rows >= 0).any():
        message = f"There is no {what} at all for {some_of(names[never])}."
        findings.append(Finding(f"no-{quantity.name}", message))
    local: Any = empty & ~never & ~for_all[:, None]
    if local.any():
        where, when = some_of(names[local.any(axis=0)]), _runs(times, local.any(axis=1))
        findings.append(Finding("gaps", f"There are gaps in the {what} of {where}: {when}."))
    if "covered" in fields:
        findings += _partly_covered(what, fields["covered"], names)
    return findings


def _partly_covered(what: str, covered: Array, names: Array) -> list[Finding]:
    least, most = np.where(covered > 0, covered, 1).min(axis=0), covered.max(axis=0)
    listed = [
        f"{name} ({between(round(100 * low), round(100 * high), ' to ')} %)"
        for name, low, high in zip(names, least, most, strict=True)
        if low < 1 - _TRIFLE
    ]
    if not listed:
        return []
    message = (
        f"Only a part of these polygons has {what}, and their means are of that part: "
        f"{some_of(listed, 12)}."
    )
    return [Finding("partly-covered", message)]


def _runs(times: pd.DataFrame, chosen: Mask) -> str:
    """Some steps in words, such as `4 days (1992-02-29, 1993-05-01 to 1993-05-03)`."""

    def label(row: int) -> str:
        if "date" in times:
            return f"{times['date'].iloc[row]:%Y-%m-%d}"
        month = MONTH_NAMES[int(times["month"].iloc[row]) - 1]
        return f"{month} {times['year'].iloc[row]:.0f}" if "year" in times else month

    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    runs = (between(label(first), label(stop - 1), " to ") for first, stop in edges.tolist())
    count = counted(int(chosen.sum()), "day" if "date" in times else "month")
    return f"{count} ({some_of(runs, 10)})"
