"""Which stations have enough for ET0, and what the others lack."""

import numpy as np
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, some_of
from etmap.messages import counted, missing_temperatures
from etmap.records.rows import Rows
from etmap.settings.reading import ReadOptions
from etmap.tables.table import Table

_Mask = NDArray[np.bool_]


def usable_stations(
    rows: Rows, options: ReadOptions, *, need_position: bool
) -> tuple[_Mask, list[Finding]]:
    """The stations to keep. Without `need_position`, a latitude or a stored ET0 is enough."""
    has_temperatures, has_et0 = _having(rows, "tmax", "tmin"), _having(rows, "et0")
    has_lat, has_lon = (rows.sites[axis].notna().to_numpy() for axis in ("lat", "lon"))
    has_records = has_temperatures | has_et0
    usable = has_records & (has_lat & has_lon if need_position else has_lat | has_et0)
    findings = []
    if not has_records.all():
        findings.append(_without_temperatures(rows, ~has_records, options))
    if (lost := has_records & ~usable).any():
        what = "longitude" if has_lat[lost].all() else "latitude and longitude"
        problem = f"no {what} for {_names(rows, lost)}. {_remedy(lost, options)}"
        if not usable.any():
            raise InputError(f"{_table_of(rows, lost).name}: has {problem}")
        findings.append(_left_out("no-position", f"There is {problem}", lost, options))
    if (unplaced := usable & has_temperatures & ~has_lat).any():
        message = (
            f"With no latitude for {_names(rows, unplaced)}, only the stored ET0 can be used. "
            + _remedy(unplaced, options)
        )
        findings.append(Finding("no-position", message))
    no_height = usable & has_temperatures & has_lat & ~has_lon & rows.sites["elevation"].isna()
    if no_height.any():
        message = (
            f"There is no elevation for {_names(rows, no_height)}, and no longitude to look one "
            f"up by. {_remedy(no_height, options)}"
        )
        findings.append(Finding("no-elevation", message))
    return usable, findings


def _having(rows: Rows, *names: str) -> _Mask:
    """The stations with at least one record that has all of these."""
    if not all(name in rows for name in names):
        return np.zeros(len(rows.sites), dtype=bool)
    return rows.per_station(~np.any([np.isnan(rows[name]) for name in names], axis=0)) > 0


def _without_temperatures(rows: Rows, lost: _Mask, options: ReadOptions) -> Finding:
    table = _table_of(rows, lost)
    mean = table.columns["tmean"].header if "tmean" in table.columns else None
    if lost.all():
        lacking = [name for name in ("tmax", "tmin") if not _having(rows, name).any()]
        if not lacking:
            raise InputError(
                f"{table.name}: no station has both tmax and tmin at one time. If they are in "
                "separate files, each needs a station column with the same ids."
            )
        unused = table.unused if set(lacking) - table.columns.keys() else ()
        raise InputError(missing_temperatures(table.name, lacking, mean=mean, unused=unused))
    problem = f"There is no tmax and tmin, and no et0, for {_names(rows, lost)}."
    hint = " A mean temperature is not enough." if mean else ""
    return _left_out("no-temperatures", problem + hint, lost, options)


def _left_out(code: str, problem: str, lost: _Mask, options: ReadOptions) -> Finding:
    if options.strict:
        raise InputError(problem)
    return Finding(code, f"Left out {counted(int(lost.sum()), 'station')}. {problem}")


def _remedy(lacking: _Mask, options: ReadOptions) -> str:
    if options.sites is not None:
        return f"Add a row with the same id to {options.sites}."
    if lacking.sum() == 1:
        return "Add lat, lon and elevation columns, or give --lat, --lon and --elevation."
    return "Add lat, lon and elevation columns, or give a table of them with --sites."


def _names(rows: Rows, stations: _Mask) -> str:
    return some_of(map(rows.label, np.flatnonzero(stations)))


def _table_of(rows: Rows, stations: _Mask) -> Table:
    return rows.tables[int(rows["source"][np.argmax(stations[rows["station"]])])]
