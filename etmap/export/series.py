"""The series of places or polygons as CSV, Parquet or CF NetCDF."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from etmap import __version__
from etmap.errors import OutputError
from etmap.export.tables import write_csv
from etmap.methods import potential_method
from etmap.physics.calendar import days_in_month
from etmap.quantities import ET0, MEASURED

if TYPE_CHECKING:
    import xarray as xr

_RATE = "mm day-1"
_OF_SITES = {
    "station": {"long_name": "place or polygon", "cf_role": "timeseries_id"},
    "name": {"long_name": "name"},
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
    "elevation": {"standard_name": "surface_altitude", "units": "m"},
    "area_km2": {"long_name": "area", "units": "km2"},
    "elevation_source": {"long_name": "source of the elevation"},
}
_ABOUT_ET0 = {
    "et0_low": {"long_name": "lower end of the 90 % interval of ET0", "units": _RATE},
    "et0_high": {"long_name": "upper end of the 90 % interval of ET0", "units": _RATE},
    "nearest_km": {"long_name": "distance to the nearest station", "units": "km"},
    "covered_percent": {"long_name": "share of the area that has an ET0", "units": "percent"},
}


def writer_for(output: Path, method: str) -> Callable[[pd.DataFrame, Path], None]:
    """The writer that a file's name asks for. Any name but those of the other two means CSV."""
    ending = output.suffix.lower()
    if ending in (".nc", ".nc4"):
        return partial(_write_netcdf, method=method)
    if ending not in (".parquet", ".pq"):
        return write_csv
    if find_spec("pyarrow") is None:
        raise OutputError("Parquet needs pyarrow. Run `pip install pyarrow`, or write .csv or .nc.")
    return _write_parquet


def series_dataset(table: pd.DataFrame, method: str) -> "xr.Dataset":
    """The table of `interpolate_at` as CF time series, by station and time.

    Rain is a rate in mm/day as ET0 is, so that one can be taken from the other. `method` is the
    option's value, which decides what `et0` is called.
    """
    import xarray as xr

    from etmap.export.netcdf import cf_attributes

    formula = potential_method(method)
    et0 = replace(ET0, meaning=formula.meaning) if formula else ET0
    keys = [name for name in ("date", "year", "month") if name in table]
    times = table[keys].drop_duplicates()
    about = {
        "Conventions": "CF-1.8",
        "featureType": "timeSeries",
        "title": et0.meaning,
        "history": f"Made by etmap {__version__}.",
        "source": str(table["method"].iloc[0]),
        "comment": "\n".join(finding.message for finding in table.attrs.get("findings", ())),
    }
    dataset = xr.Dataset(attrs=about)
    for name, attributes in _OF_SITES.items():
        if name in table:
            dataset.coords[name] = (
                "station",
                table[name].iloc[:: len(times)].to_numpy(),
                attributes,
            )
    axis, days = _add_times(dataset, times)

    def add(name: str, values: Any, attributes: dict[str, Any]) -> None:
        dataset[name] = (("station", axis), values.reshape(-1, len(times)), attributes)

    for quantity in (et0, *MEASURED):
        if quantity.name not in table:
            continue
        attributes = {"long_name": quantity.meaning, "units": _RATE} | cf_attributes(
            quantity, _RATE
        )
        if "area_km2" in table and "cell_methods" in attributes:
            attributes["cell_methods"] += " area: mean"
        # A scenario's members and their spread are columns that start with the quantity's name.
        starts = f"{quantity.name}_member_", f"{quantity.name}_spread"
        for name in (quantity.name, *(x for x in table if x.startswith(starts))):
            rates = table[name].to_numpy(np.float32).reshape(-1, len(times))
            if quantity in MEASURED and quantity.summed:
                rates = rates / days.astype(np.float32)
            add(name, rates, attributes if name == quantity.name else {"units": _RATE})
    for name, attributes in _ABOUT_ET0.items():
        if name in table and table[name].notna().any():
            add(name, table[name].to_numpy(np.float32), attributes)
    basis = table["basis"].astype("category").cat
    words = ("_".join(text.replace("(", "").rstrip(")").split()) for text in basis.categories)
    flags = {
        "long_name": "whether ET0 is Penman-Monteith or an estimate",
        "flag_values": np.arange(-1, len(basis.categories), dtype=np.int8),
        "flag_meanings": " ".join(["no_value", *words]),
    }
    add("basis", basis.codes.to_numpy(np.int8), flags)
    return dataset


def _add_times(dataset: "xr.Dataset", times: pd.DataFrame) -> tuple[str, Any]:
    """Give the axis's name, and each step's length in days."""
    from etmap.export.netcdf import add_time_axis

    days: Any
    if "date" in times:
        starts, days = times["date"].to_numpy("datetime64[s]"), np.ones(len(times))
    elif "year" in times:
        year, month = times["year"].to_numpy(int), times["month"].to_numpy(int)
        months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
        starts, days = months.astype("datetime64[s]"), days_in_month(month, year)
    else:
        month = times["month"].to_numpy(np.int32)
        dataset.coords["month"] = ("month", month, {"long_name": "month of the year", "units": "1"})
        return "month", days_in_month(month, np.nan)
    add_time_axis(dataset, "time", starts, days.tolist())
    return "time", days


def _write_netcdf(table: pd.DataFrame, path: Path, *, method: str) -> None:
    from xarray.backends import NetCDF4DataStore

    from etmap.export.netcdf import new_netcdf

    with new_netcdf(path) as file:
        series_dataset(table, method).dump_to_store(NetCDF4DataStore(file))  # type: ignore[no-untyped-call]


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    table.to_parquet(path, index=False)
