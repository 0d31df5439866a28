"""WMO's 1991-2020 normals: a table for each variable, with doubtful stations set aside."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.messages import counted
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.tables.cells import Cells
from etmap.tables.files import InputFile, read_text

Bounds = tuple[float, float, float, float]  # west, south, east, north; east may pass 180

MARGIN_KM = 300
FEWEST_STATIONS = 12
# Mean daily ranges in °C. The widest that can be believed, in high deserts, is a little over 21.
WIDEST_RANGE, WIDEST_NATIONAL_RANGE, NARROWEST_RANGE = 22.0, 18.0, 1.5
WMO_PERIOD = "1991-2020"
WMO_LAYOUT = f"WMO {WMO_PERIOD}"
_ELEMENTS = {3: "tmax (°C)", 4: "tmin (°C)", 7: "ea (hPa)", 8: "sunshine (h/month)"}
_TMAX, _TMIN = _ELEMENTS[3], _ELEMENTS[4]
_SITE = ["station", "name", "lat", "lon"]
_MONTHS = list(range(1, len(DAYS_IN_MONTH) + 1))
_MISSING = -99.9
_KM_PER_DEGREE = 111.2


def is_wmo_table(file: InputFile) -> bool:
    """Whether a file has the name that WMO gives its tables."""
    return file.suffix == ".csv" and file.stem.lower().startswith("wmo_normals_")


def read_wmo(files: Iterable[InputFile], near: Bounds | None) -> tuple[Cells, list[Finding]]:
    """The trustworthy stations in and around a box, or everywhere."""
    rows = pd.concat([_rows(file) for file in files], ignore_index=True)
    rows = rows[rows["element"].isin(_ELEMENTS)].drop_duplicates(["element", *_SITE])
    tables = {_ELEMENTS[key]: part.set_index(_SITE) for key, part in rows.groupby("element")}
    if not {_TMAX, _TMIN} <= tables.keys():
        raise InputError("WMO's normals need both the TMAX and the TMIN table. Give both files.")
    ranges = (tables[_TMAX][_MONTHS] - tables[_TMIN][_MONTHS]).mean(axis="columns").dropna()
    sites = tables[_TMAX].loc[ranges.index, ["country", "elevation"]].assign(range=ranges)
    sites = sites.reset_index().assign(id=_unique_ids, doubt=_doubts)
    if near is not None:
        sites = sites[_is_near(sites, near)]
    trusted = sites[sites["doubt"] == ""]
    keys = pd.MultiIndex.from_frame(trusted[_SITE])
    site_columns = trusted[["id", "name", "lat", "lon", "elevation"]]
    body = site_columns.iloc[np.repeat(np.arange(len(trusted)), 12)].assign(
        month=np.tile(_MONTHS, len(trusted)),
        **{name: table[_MONTHS].reindex(keys).to_numpy().ravel() for name, table in tables.items()},
    )
    headers = ["station", *body.columns[1:]]
    body = body.set_axis(range(len(headers)), axis="columns")
    body.index = np.repeat(tables[_TMAX]["line"].reindex(keys).to_numpy(), 12)
    cells = Cells("WMO normals", "wmo", headers, body, layout=WMO_LAYOUT)
    return cells, _doubt_findings(sites)


def _rows(file: InputFile) -> pd.DataFrame:
    rows = []
    for number, line in enumerate(read_text(file).open(), 1):
        fields = line.split(",")
        if number == 1 or not line.strip(", \n"):
            continue
        try:
            # A name may hold a comma, so the months and the year's value count from the right.
            name, values = ",".join(fields[8:-13]).strip(' "'), fields[-13:-1]
            site = [fields[2].strip(), name, *map(float, fields[4:7]), fields[7].strip()]
            rows.append(
                [number, int(fields[0]), *site, *(float(v.strip() or "nan") for v in values)]
            )
        except (ValueError, IndexError):
            raise InputError(
                f"{file.name}, line {number}: is not in WMO's layout. Download the file again."
            ) from None
    table = pd.DataFrame(
        rows, columns=["line", "element", *_SITE, "elevation", "country", *_MONTHS]
    )
    table[_MONTHS] = table[_MONTHS].where(table[_MONTHS] != _MISSING)
    return table.assign(elevation=table["elevation"].where(table["elevation"] > -450))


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
        "an impossible position": (sites["lat"].abs() > 90) | (sites["lon"].abs() > 180),
        "daily ranges too wide to be means (probably monthly extremes)": (
            (sites["range"] > WIDEST_RANGE) | (national > WIDEST_NATIONAL_RANGE)
        ),
        "next to no daily range": sites["range"] < NARROWEST_RANGE,
    }
    return pd.Series(np.select(list(reasons.values()), list(reasons), ""), index=sites.index)


def _is_near(sites: pd.DataFrame, near: Bounds) -> pd.Series:
    """Within the margin of a box, or as far as it takes to find enough trusted stations."""
    west, south, east, north = near
    past_west = (sites["lon"] - west) % 360
    across = np.minimum(past_west - (east - west), 360 - past_west).clip(lower=0)
    along = np.maximum(south - sites["lat"], sites["lat"] - north).clip(lower=0)
    km = _KM_PER_DEGREE * np.hypot(across * np.cos(np.radians(sites["lat"])), along)
    enough = km[sites["doubt"] == ""].nsmallest(FEWEST_STATIONS).max()
    return km <= max(MARGIN_KM, enough)


def _doubt_findings(sites: pd.DataFrame) -> list[Finding]:
    findings = []
    for doubt, doubtful in sites[sites["doubt"] != ""].groupby("doubt"):
        by_country = "; ".join(
            f"{country.replace('_', ' ')}: {some_of(own['name'], len(own))}"
            for country, own in doubtful.groupby("country")
        )
        message = f"Set aside {counted(len(doubtful), 'WMO station')} with {doubt}. {by_country}."
        findings.append(Finding("doubtful-station", message))
    return findings
