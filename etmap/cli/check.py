"""`etmap check`."""

import math
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from etmap.cli.flags import with_flags
from etmap.errors import some_of
from etmap.messages import aligned, counted
from etmap.settings.estimating import CheckSettings
from etmap.variables import STATION_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

    from etmap.records.stationset import SourceReading
    from etmap.tables.names import ColumnReading


@with_flags(CheckSettings, "stations")
def command(**given: Any) -> None:
    """Show what was read, in which units, what each station will get, and what looks wrong."""
    from etmap.workflow.check import check_stations

    check = check_stations(**given)
    lines = [*_sources(check.sources), *_stations(check.stations), *_grids(check.grids)]
    lines.append(counted(len(check.findings), "finding") if check.findings else "No findings.")
    lines += [f"  - {finding.message}" for finding in check.findings]
    sys.stdout.write("\n".join(lines) + "\n")


def _sources(sources: Sequence["SourceReading"]) -> Iterator[str]:
    """Files with the same columns are shown together."""
    alike: dict[Any, list[SourceReading]] = {}
    for source in sources:
        alike.setdefault((source.layout, source.columns, source.unused), []).append(source)
    for (layout, columns, unused), files in alike.items():
        rows = counted(sum(source.rows for source in files), "row")
        yield f"{some_of((source.name for source in files), 3)}: {layout}, {rows}"
        yield from aligned([("column", "read as", "unit"), *map(_column, columns)])
        if unused:
            yield f"  Not used: {some_of(unused, 30)}"
        yield ""


def _column(column: "ColumnReading") -> tuple[str, str, str]:
    variable = STATION_COLUMNS[column.variable]
    if variable.stand_in:
        return column.header, f"{variable.meaning} (used only without tmax and tmin)", ""
    unit = column.unit
    if unit and not column.declared and variable.kind == "number":
        unit += " (assumed)"
    if column.height and variable.name in ("u2", "wind"):
        unit += f", at {column.height:g} m"
    return column.header or "(no header)", variable.meaning, unit


def _stations(table: "pd.DataFrame") -> Iterator[str]:
    if table.empty:
        return
    is_compared = "compared" in table and table["compared"].any()
    rows = [["station", "name", "lat", "lon", "elevation", "records", "method"]]
    if is_compared:
        rows[0].append("etmap - stored ET0 (mm/day)")
    for site in table.itertuples():
        source = " (DEM)" if site.elevation_source == "dem" else ""
        rows.append(
            [
                site.Index,
                "" if site.name == site.Index else site.name,
                _number(site.lat, ".3f"),
                _number(site.lon, ".3f"),
                _number(site.elevation, ".0f") + source,
                f"{site.records:,} {site.step}, {site.first} to {site.last}",
                site.method,
            ]
        )
        if is_compared and site.compared:
            rows[-1].append(f"bias {site.bias:+.2f}, RMSE {site.rmse:.2f}")
    yield counted(len(table), "station")
    yield from aligned(rows)
    yield ""


def _grids(table: "pd.DataFrame") -> Iterator[str]:
    if not table.empty:
        yield "Climate grids"
        yield from aligned([list(table.columns), *table.astype(str).to_numpy().tolist()])
        yield ""


def _number(value: float, form: str) -> str:
    return "?" if math.isnan(value) else format(value, form)
