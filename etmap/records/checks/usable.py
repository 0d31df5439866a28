"""Which stations have enough for ET0 or for rain, and what the others lack."""

import numpy as np

from etmap.arrays import Mask
from etmap.errors import Finding, InputError, Question, some_of
from etmap.messages import missing_temperatures, option
from etmap.records.checks import named
from etmap.records.rows import Rows
from etmap.settings.reading import ReadOptions
from etmap.tables.table import Table
from etmap.variables import TOTALS


def usable_stations(
    rows: Rows, options: ReadOptions, *, need_position: bool
) -> tuple[Mask, list[Finding]]:
    """The stations to keep. Without `need_position`, a latitude or a stored value is enough."""
    has_temperatures = _having(rows, "tmax", "tmin")
    has_totals = np.any([_having(rows, name) for name in TOTALS], axis=0)
    has_stored = _having(rows, "et0") | (has_totals & ~has_temperatures)
    has_lat, has_lon = (rows.sites[axis].notna().to_numpy() for axis in ("lat", "lon"))
    has_records = has_temperatures | has_stored
    if need_position:
        usable = has_records & has_lat & has_lon
    else:
        usable = has_records & (has_lat | has_stored)
    findings = []

    def report(code: str, stations: Mask, before: str, after: str) -> None:
        listed = named(rows.sites, stations)
        if not usable[stations].any():
            if options.strict:
                raise InputError(f"There is {before}{some_of(listed.values())}{after}")
            before = f"Left out, as there is {before}"
        findings.append(Finding.listing(code, before, listed, after))

    adrift = _having(rows, "tmean") & ~(has_lat & has_lon) & ~has_temperatures
    # Their rain alone must not hide that these stations can give no ET0.
    others = (has_records & ~adrift) | _having(rows, "et0")
    if adrift.any() and not others.any():
        table, names = _table_of(rows, adrift), some_of(named(rows.sites, adrift).values())
        raise Question(
            f"{table.name}: has no latitude and longitude for {names}, and a mean temperature "
            f"needs both. {_remedy(adrift, options)}"
        )
    if not has_records.any():
        raise _no_records(rows)
    if not has_records.all():
        has_mean = (_having(rows, "tmean") & ~has_records).any()
        after = ". A mean temperature needs the station's position." if has_mean else "."
        report("no-temperatures", ~has_records, "no usable tmax and tmin, and no et0, for ", after)
    lost = has_records & ~usable
    if lost.any():
        problem = "no longitude for " if has_lat[lost].all() else "no latitude and longitude for "
        if not usable.any():
            table, names = _table_of(rows, lost), some_of(named(rows.sites, lost).values())
            raise Question(f"{table.name}: has {problem}{names}. {_remedy(lost, options)}")
        report("no-position", lost, problem, f". {_remedy(lost, options)}")
    unplaced = usable & has_temperatures & ~has_lat
    if unplaced.any():
        after = f", only the stored ET0 can be used. {_remedy(unplaced, options)}"
        report("no-position", unplaced, "With no latitude for ", after)
    no_elevation = rows.sites["elevation"].isna().to_numpy()
    unknown = usable & has_temperatures & has_lat & ~has_lon & no_elevation
    if unknown.any():
        after = f", and no longitude to look one up by. {_remedy(unknown, options)}"
        report("no-elevation", unknown, "There is no elevation for ", after)
    return usable, findings


def _having(rows: Rows, *names: str) -> Mask:
    """The stations with at least one record that has all of these."""
    if not all(name in rows for name in names):
        return np.zeros(len(rows.sites), dtype=bool)
    return rows.per_station(~np.any([np.isnan(rows[name]) for name in names], axis=0)) > 0


def _no_records(rows: Rows) -> Question:
    table = rows.tables[int(rows["source"][0])]
    lacking = [name for name in ("tmax", "tmin") if not _having(rows, name).any()]
    if not lacking:
        return Question(
            f"{table.name}: no station has both tmax and tmin at one time.",
            "If they are in separate files, each needs a station column with the same ids.",
        )
    unused = table.unused if set(lacking) - table.columns.keys() else ()
    return Question(missing_temperatures(table.name, lacking, unused=unused))


def _remedy(lacking: Mask, options: ReadOptions) -> str:
    if options.sites is not None:
        return f"Add a row with the same id to {options.sites}."
    way = f"a table of them with {option('sites')}"
    if lacking.sum() == 1:
        way = f"{option('lat')}, {option('lon')} and {option('elevation')}"
    return f"Add lat, lon and elevation columns, or give {way}."


def _table_of(rows: Rows, stations: Mask) -> Table:
    return rows.tables[int(rows["source"][np.argmax(stations[rows["station"]])])]
