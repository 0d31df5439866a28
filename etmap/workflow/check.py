"""What etmap makes of station records and climate grids, before anything is computed from them."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from etmap.arrays import Indices
from etmap.climate.grids.sources import split_sources
from etmap.errors import Finding, InputError, some_of
from etmap.estimate.results import Results
from etmap.estimate.stations import evaluate
from etmap.methods import GIVEN, PENMAN_MONTEITH
from etmap.records.stationset import SourceReading, StationSet
from etmap.settings.base import with_keywords
from etmap.settings.estimating import CheckSettings
from etmap.workflow.stations import Sources, load_stations

# Penman-Monteith agrees with itself to a few percent; alfalfa's ET is a fifth or more higher.
NOTABLE_DIFFERENCE = 0.15


@dataclass(frozen=True, eq=False)
class StationCheck:
    """What was read, what each station will get, and what looks wrong.

    Attributes
    ----------
    sources : tuple of SourceReading
        For each file or sheet: its layout, and how each column was understood.
    stations : DataFrame
        Indexed by id. It has each station's name and position, `step`, `first`, `last`, `records`
        and `method`; and against any ET0 that the input stores, `compared`, and `bias` and `rmse`
        in mm/day.
    findings : tuple of Finding
        The warnings and notes.
    grids : DataFrame
        A row for each variable that is read from climate grids.
    """

    sources: tuple[SourceReading, ...]
    stations: pd.DataFrame
    findings: tuple[Finding, ...]
    grids: pd.DataFrame = field(default_factory=pd.DataFrame)


@with_keywords(CheckSettings, "stations")
def check_stations(settings: CheckSettings) -> StationCheck:
    """Read records and grids as the other commands do, and tell how they were understood."""
    stations, sources = split_sources(settings.stations)
    check = _check_records(stations, settings) if stations else StationCheck((), pd.DataFrame(), ())
    if not sources:
        return check
    from etmap.climate.grids.read import open_grids
    from etmap.maps.grids.inputs import for_method

    grids = open_grids(sources, settings, with_stations=bool(stations))
    grids, notes = for_method(grids, settings, guide=bool(stations))
    return replace(check, grids=grids.table(), findings=(*check.findings, *grids.findings, *notes))


def _check_records(sources: Sources, settings: CheckSettings) -> StationCheck:
    records = load_stations(sources, settings, need_position=False)
    results, notes = _results(records, settings)
    table = records.sites.join(_spans(records)).assign(method=_methods(records, results))
    findings = [*records.findings, *notes]
    if "et0" in records.records:
        if results.by(GIVEN).any():
            # Or the stored values would be compared with themselves.
            weather = replace(records, records=records.records.drop(columns="et0"))
            results, _ = _results(weather, settings.model_copy(update={"method": "auto"}))
        differences, found = _against_stored(records, results)
        table, findings = table.join(differences), findings + found
    return StationCheck(records.sources, table, tuple(findings))


def _results(records: StationSet, settings: CheckSettings) -> tuple[Results, list[Finding]]:
    """When nothing can be computed, seeing what was read is the way to find out why."""
    try:
        return evaluate(records, settings)
    except InputError as error:
        return Results.empty(len(records.records)), [Finding("no-et0", str(error))]


def _spans(stations: StationSet) -> pd.DataFrame:
    records = stations.records
    first, last = (records.drop_duplicates("station", keep=end) for end in ("first", "last"))
    steps = records.drop_duplicates(["station", "step"]).astype({"step": str})
    spans = {
        "step": steps.groupby("station", observed=True)["step"].agg(", ".join).to_numpy(),
        "first": _times(first),
        "last": _times(last),
        "records": np.bincount(stations.site_rows()),
    }
    return pd.DataFrame(spans, index=stations.sites.index)


def _times(records: pd.DataFrame) -> list[str]:
    return [
        {
            "normal": f"month {row.month}",
            "monthly": f"{row.year}-{row.month:02}",
            "daily": str(row.date)[:10],
        }[row.step]
        for row in records.itertuples()
    ]


def _methods(stations: StationSet, results: Results) -> list[str]:
    """For each station its one method, or each method with its number of records."""
    names = [*results.method_names, "none"]
    method = np.where(results.open(), len(names) - 1, results.method)
    cells = stations.site_rows() * len(names) + method
    counts = np.bincount(cells, minlength=len(stations.sites) * len(names)).reshape(-1, len(names))

    def text(by_method: Indices) -> str:
        used = [at for at in np.argsort(-by_method) if by_method[at]]
        if len(used) == 1:
            return str(names[used[0]])
        return ", ".join(f"{names[at]} {by_method[at]:,}" for at in used)

    return [text(by_method) for by_method in counts]


def _against_stored(stations: StationSet, results: Results) -> tuple[pd.DataFrame, list[Finding]]:
    stored = stations.values("et0")
    error = results.et0 - stored
    rows = pd.DataFrame({"error": error, "square": error**2, "stored": stored})
    rows["full"] = results.by(PENMAN_MONTEITH)
    by_station = rows.groupby(stations.site_rows())
    means = rows.where(rows["error"].notna()).astype(float).groupby(stations.site_rows()).mean()
    table = pd.DataFrame(
        {
            "compared": by_station["error"].count(),
            "bias": means["error"],
            "rmse": means["square"] ** 0.5,
        }
    ).set_axis(stations.sites.index)
    # An estimate from temperatures alone may be this far off without anything being wrong.
    share = (means["error"] / means["stored"]).where(means["full"] > 0.5).to_numpy()
    far = np.flatnonzero(np.abs(share) > NOTABLE_DIFFERENCE)
    if not far.size:
        return table, []
    names = some_of(f"{stations.label(table.index[at])} {100 * share[at]:+.0f} %" for at in far)
    message = (
        f"Penman-Monteith differs much from the stored ET0: {names}. Check the units and the "
        "wind's height, and whether the stored values are for alfalfa rather than grass."
    )
    return table, [Finding("differs-from-stored", message)]
