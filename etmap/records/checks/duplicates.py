"""One record for each station and time. Rows may repeat or complete each other."""

import numpy as np

from etmap.arrays import Indices, Mask
from etmap.errors import Finding, Question
from etmap.messages import counted, option
from etmap.records.checks import named
from etmap.records.rows import Rows
from etmap.records.sites import which_sheet
from etmap.tables.bounds import set_aside
from etmap.variables import WEATHER

ROUNDING = 0.051  # copies that differ by no more than this, or a tenth of it in kPa, agree


def merge_duplicates(rows: Rows, *, strict: bool) -> list[Finding]:
    """Sort the rows and merge those of one time. Values that disagree are set aside."""
    key = rows["station"].astype(np.int64)
    for part, size in (("step", 3), ("year", 2400), ("month", 13), ("day", 32)):
        key = key * size + rows[part]
    if (key[1:] < key[:-1]).any():
        order = np.argsort(key, kind="stable")
        rows.take(order)
        key = key[order]
    starts = np.flatnonzero(np.r_[True, key[1:] != key[:-1]])
    if len(starts) == len(rows):
        return []

    merged, first_clash, example = {}, len(rows), ""
    rain_clashes = np.zeros(0, dtype=np.intp)
    repeated, clashing = np.zeros((2, len(starts)), dtype=bool)
    for name in filter(rows.__contains__, WEATHER):
        low, high = np.fmin.reduceat(rows[name], starts), np.fmax.reduceat(rows[name], starts)
        clash = high - low > (ROUNDING / 10 if name == "ea" else ROUNDING)
        merged[name] = np.where(clash, np.nan, (low + high) / 2)
        repeated |= np.add.reduceat(~np.isnan(rows[name]), starts, dtype=np.int32) > 1
        if name == "rain":  # which must not stop a run that needs only ET0
            rain_clashes = rows["station"][starts[clash]]
            continue
        clashing |= clash
        if clash.any() and starts[clash][0] < first_clash:
            first_clash = starts[clash][0]
            example = _clash(rows, name, np.flatnonzero(key == key[first_clash]))
    findings = _findings(rows, starts, repeated & ~clashing, clashing, example, strict=strict)
    if rain_clashes.size:
        listed = named(rows.sites, np.isin(np.arange(len(rows.sites)), rain_clashes))
        before = "Set aside rain that is given twice for one time, with different values, at "
        findings.append(Finding.listing("conflicting-duplicate", before, listed))
    for name in merged:
        del rows.columns[name]
    rows.take(starts)
    rows.columns.update(merged)
    return findings


def _clash(rows: Rows, name: str, copies: Indices) -> str:
    values = rows[name][copies]
    one, other = sorted(copies[[np.nanargmin(values), np.nanargmax(values)]])
    return (
        f"{rows.describe(other)} is a duplicate with {name} {rows[name][other]:.6g}, in conflict "
        f"with {rows[name][one]:.6g} in {rows.place(one)}"
    )


def _findings(
    rows: Rows,
    starts: Indices,
    repeated: Mask,
    clashing: Mask,
    example: str,
    *,
    strict: bool,
) -> list[Finding]:
    findings = []
    if repeated.any():
        message = (
            f"{counted(int(repeated.sum()), 'record')} came more than once with the same values, "
            f"each counted once; the first is {rows.describe(starts[repeated][0])}."
        )
        findings.append(
            Finding("repeated-row", message, "note", subject=rows.place(starts[repeated][0]))
        )
    if not clashing.any():
        return findings
    station = rows["station"][starts]
    mostly = 2 * np.bincount(station, clashing) > np.bincount(station)
    if mostly.any():
        first = int(np.argmax(mostly))
        if question := _sheet_question(rows, first):
            raise question
        raise Question(
            f"{example}. Most times of {rows.label(first)} come more than once.",
            "If the rows are of several stations or years, add that column or point to it with "
            f"{option('column', {'station': 'HEADER'})} or {option('column', {'year': 'HEADER'})}. "
            "If they are hours, give their time in a column headed 'hour'; a day needs at least "
            "four.",
        )
    count = int(clashing.sum())
    place = rows.place(starts[clashing][0])
    conflict = set_aside(
        "conflicting-duplicate", example, count=count, strict=strict, subject=place
    )
    return [*findings, conflict]


def _sheet_question(rows: Rows, station: int) -> Question | None:
    """Which sheet is meant, if several that each have all the temperatures claim one station."""
    tables = [rows.tables[at] for at in np.unique(rows["source"][rows["station"] == station])]
    with_tmax = [table.origin.sheet for table in tables if "tmax" in table.columns]
    with_tmin = {table.origin.sheet for table in tables if "tmin" in table.columns}
    sheets = [sheet for sheet in dict.fromkeys(with_tmax) if sheet and sheet in with_tmin]
    if len(sheets) < 2:
        return None
    return which_sheet(sheets, "have different values for the same times")
