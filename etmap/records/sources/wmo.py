"""WMO's 1991-2020 normals: a table for each variable, with doubtful stations set aside."""

import io
from collections.abc import Iterable

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError
from etmap.physics.air import saturation_pressure
from etmap.tables.cells import Cells
from etmap.tables.files import InputFile, read_text

# Mean daily ranges in °C. The widest that can be believed, in high deserts, is a little over 21.
WIDEST_RANGE, WIDEST_NATIONAL_RANGE, NARROWEST_RANGE = 22.0, 18.0, 1.5
# A daily range under 11 °C goes with moist air. At such stations, a country's vapour pressure is at
# least 0.7 of saturation at tmin in WMO's tables, except for Morocco's 0.4.
MOIST_RANGE, DRIEST_MOIST_AIR, FEWEST_WITNESSES = 11.0, 0.55, 3
WMO_PERIOD = "1991-2020"
WMO_LAYOUT = f"WMO {WMO_PERIOD}"
_ELEMENTS = {
    3: "tmax (°C)",
    4: "tmin (°C)",
    7: "ea (hPa)",
    8: "sunshine (h/month)",
    1: "rain (mm/month)",
}
_TMAX, _TMIN, _EA, _RAIN = (_ELEMENTS[key] for key in (3, 4, 7, 1))
_SITE = ["station", "name", "lat", "lon"]
_MONTHS = list(range(1, 13))
_MISSING = -99.9


def is_wmo_table(file: InputFile) -> bool:
    """Whether a file has the name that WMO gives its tables."""
    return file.suffix == ".csv" and file.stem.lower().startswith("wmo_normals_")


def read_wmo(
    files: Iterable[InputFile], *, gauges: bool
) -> tuple[Cells, pd.DataFrame, list[Finding]]:
    """The trustworthy stations, the sites of the others, and why. `gauges` adds those of rain."""
    rows = pd.concat([_rows(file) for file in files], ignore_index=True)
    rows = rows[rows["element"].isin(_ELEMENTS)].drop_duplicates(["element", *_SITE])
    rows["site"] = rows.groupby(_SITE, sort=False, dropna=False).ngroup()
    tables = {_ELEMENTS[key]: part.set_index("site") for key, part in rows.groupby("element")}
    if not {_TMAX, _TMIN} <= tables.keys():
        raise InputError("WMO's normals need both the TMAX and the TMIN table. Give both files.")
    ranges = (tables[_TMAX][_MONTHS] - tables[_TMIN][_MONTHS]).mean(axis="columns").dropna()
    sites = tables[_TMAX].loc[ranges.index].assign(range=ranges, id=_unique_ids, doubt=_doubts)
    kept = sites[sites["doubt"] == ""]
    values = {name: table[_MONTHS].reindex(kept.index) for name, table in tables.items()}
    doubtful = sites[sites["doubt"] != ""]
    findings = _doubt_findings(doubtful)
    if _EA in values:
        too_dry = _in_too_dry_countries(kept, ea=values[_EA], tmin=values[_TMIN])
        values[_EA] = values[_EA][~too_dry]
        if too_dry.any():
            before = "Set aside WMO's vapour pressure where a whole country's is far too low: "
            findings.append(Finding.listing("odd-column", before, _labels(kept[too_dry])))
    if gauges and _RAIN in tables:
        wet = tables[_RAIN].drop(kept.index, errors="ignore").dropna(subset=_MONTHS, how="all")
        wet = wet[_is_placed(wet)]
        # Stations keep their ids, whether or not the gauges are read.
        ids = _unique_ids(pd.concat([sites, wet.drop(sites.index, errors="ignore")]))
        taken = ids.astype(object).isin(sites["id"])  # Arrow's strings are far slower
        ids = sites["id"].combine_first(ids.where(~taken, ids + "-rain"))
        kept = pd.concat([kept, wet.assign(id=ids.reindex(wet.index))])
        values[_RAIN] = tables[_RAIN][_MONTHS]
    columns = {
        "station": pd.Categorical(kept["id"]).repeat(12),
        "name": pd.Categorical(kept["name"]).repeat(12),
        **{name: kept[name].to_numpy().repeat(12) for name in ("lat", "lon", "elevation")},
        "month": np.tile(_MONTHS, len(kept)),
        **{name: table.reindex(kept.index).to_numpy().ravel() for name, table in values.items()},
    }
    body = pd.DataFrame(dict(enumerate(columns.values())), index=kept["line"].to_numpy().repeat(12))
    cells = Cells("WMO normals", "wmo", list(columns), body, layout=WMO_LAYOUT)
    return cells, doubtful.set_index("id")[["lat", "lon"]], findings


def _rows(file: InputFile) -> pd.DataFrame:
    lines = enumerate(read_text(file, "utf-8").open(), 1)
    rows = {number: line.split(",") for number, line in lines if number > 1 and line.strip(", \n")}
    # A name may hold a comma, so the months and the year's value count from the right.
    texts = [(*fields[2:3], ",".join(fields[8:-13]), *fields[7:8]) for fields in rows.values()]
    numbers = "\n".join(",".join([*row[:1], *row[4:7], *row[-13:-1]]) for row in rows.values())
    try:
        table = pd.read_csv(
            io.StringIO(numbers),
            names=["element", "lat", "lon", "elevation", *_MONTHS],
            dtype=float,
            skipinitialspace=True,
        )
        columns = zip(*texts, strict=True)
        for name, column in zip(("station", "name", "country"), columns, strict=True):
            table[name] = [text.strip(' "') for text in column]
    except ValueError:
        raise InputError(
            f"{file.label}: is not in WMO's layout. Download the file again."
        ) from None
    table[_MONTHS] = table[_MONTHS].where(table[_MONTHS] != _MISSING)
    return table.assign(
        line=list(rows), elevation=table["elevation"].where(table["elevation"] > -450)
    )


def _is_placed(sites: pd.DataFrame) -> pd.Series:
    return (sites["lat"].abs() <= 90) & (sites["lon"].abs() <= 180)


def _unique_ids(sites: pd.DataFrame) -> pd.Series:
    """Some countries' numbers clash with others', and 99999999 stands for none."""
    ids = sites["station"].where(
        ~sites["station"].duplicated(keep=False), sites["station"] + "-" + sites["name"]
    )
    repeat = ids.groupby(ids).cumcount()
    return ids.where(repeat == 0, ids + "-" + (repeat + 1).astype(str))


def _doubts(sites: pd.DataFrame) -> pd.Series:
    national = sites.groupby("country")["range"].transform("median")
    reasons = {
        "an impossible position": ~_is_placed(sites),
        "daily ranges too wide to be means (probably monthly extremes)": (
            (sites["range"] > WIDEST_RANGE) | (national > WIDEST_NATIONAL_RANGE)
        ),
        "next to no daily range": sites["range"] < NARROWEST_RANGE,
    }
    return pd.Series(np.select(list(reasons.values()), list(reasons), ""), index=sites.index)


def _in_too_dry_countries(
    sites: pd.DataFrame, *, ea: pd.DataFrame, tmin: pd.DataFrame
) -> pd.Series:
    """The stations with vapour pressure (hPa) in countries where even the moist places are dry.

    A desert station cannot show the fault, but one service worked out all of a country's table.
    """
    saturation = (ea / 10 / saturation_pressure(tmin.to_numpy())).median(axis="columns")
    witnesses = saturation.where(sites["range"] < MOIST_RANGE).groupby(sites["country"])
    is_too_dry = witnesses.transform("median") < DRIEST_MOIST_AIR
    is_shown = witnesses.transform("count") >= FEWEST_WITNESSES
    return is_too_dry & is_shown & ea.notna().any(axis="columns")


def _labels(sites: pd.DataFrame) -> dict[str, str]:
    names = sites["name"] + " (" + sites["country"].str.replace("_", " ") + ")"
    return dict(zip(sites["id"], names, strict=True))


def _doubt_findings(sites: pd.DataFrame) -> list[Finding]:
    findings = []
    for doubt, doubtful in sites.groupby("doubt"):
        before = f"Set aside the temperatures of WMO stations with {doubt}: "
        findings.append(Finding.listing("doubtful-station", before, _labels(doubtful)))
    return findings
