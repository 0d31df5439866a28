"""What the point tables of Earth Engine and Copernicus need beyond a map of their columns."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import InputError
from etmap.records.sources.adjustments import numbers_under, with_numbers
from etmap.tables.cells import Cells, cell_text, distinct, where_text
from etmap.tables.names import header_key

_POINT = re.compile(r'"coordinates" *: *\[ *([-\d.eE]+) *, *([-\d.eE]+)')
# An image is named after its day or hour. Joins of collections put numbers before and after it.
_IMAGE_TIME = re.compile(r"(?:^|_)((?:19|20)\d\d)([01]\d)([0-3]\d)(?:T(\d\d))?(?:_|$)")
_IMAGE_MONTH = re.compile(r"(?:19|20)\d\d[01]\d(?:_|$)")
# Each amount that ERA5 adds up, with the rate that one J/m² or one m in an hour makes.
_AMOUNTS = {
    **dict.fromkeys(["ssrd", "surface_solar_radiation_downwards"], ("rs (W/m²)", 1 / 3600)),
    **dict.fromkeys(["tp", "total_precipitation"], ("rain (mm/h)", 1000)),
}
_ROUNDING = 1e-4  # of the largest total: how far a packed total may fall without a new start


def earth_engine(cells: Cells) -> Cells:
    """The position is GeoJSON in `.geo`, and the date may be only in the name of each image."""
    places = cells.column(".geo")
    has_position = any(cells.position(name) is not None for name in ("lat", "latitude"))
    if places is not None and not has_position:
        lon, lat = (_parts(places, _POINT, group) for group in (r"\1", r"\2"))
        if any(lat):
            cells = cells.with_columns({"lat": lat, "lon": lon})
    for header in ("system:index", "id"):
        images = cells.column(header)
        if images is None or not where_text(images.iloc[:1], _IMAGE_TIME.search).any():
            continue
        ignored = [header]
        if cells.column("date") is None:
            cells = cells.with_columns({"date": _parts(images, _IMAGE_TIME, r"\1-\2-\3 \4")})
            ignored += ["time", "system:time_start"]
        return replace(cells, meanings=dict.fromkeys(map(header_key, ignored), ""))
    return cells


def earth_engine_era5(cells: Cells) -> Cells:
    """ERA5's bands, by the day or the hour."""
    images = cells.column("system:index")
    by_month = images is not None and where_text(images.iloc[:1], _IMAGE_MONTH.match).any()
    if by_month and any("max" in header for header in cells.headers):
        raise InputError(
            f"{cells.name}: in Earth Engine's monthly ERA5, the highest and lowest temperatures "
            "are the month's extremes, not the means of its days. Export the daily data instead."
        )
    cells = earth_engine(cells)
    if by_hour := _with_hourly_rates(cells, "date"):
        return by_hour
    for name in ("total_precipitation_sum", "total_precipitation"):
        if (rain := numbers_under(cells, name)) is not None:
            cells = with_numbers(cells, name, np.where(rain < 0, 0, rain))  # packing leaves -1e-8
    return cells


def copernicus(cells: Cells) -> Cells:
    """ERA5's hours. On a row for a day or month, `ssrd` and `tp` may be sums or hourly means."""
    lat, lon = cells.column("latitude"), cells.column("longitude")
    if cells.stem.startswith("reanalysis-") and lat is not None and lon is not None:
        # A download has a file for each group of variables, and their names name no station.
        place = f"{cell_text(lat.iloc[0])}, {cell_text(lon.iloc[0])}"
        cells = replace(cells, origin=replace(cells.origin, station=place))
    by_hour = _with_hourly_rates(cells, "valid_time")
    return by_hour or replace(cells, meanings={"ssrd": "", "tp": ""})


def _parts(column: pd.Series, pattern: re.Pattern[str], template: str) -> NDArray[np.object_]:
    """What a pattern finds in each cell, written after a template."""
    codes, cells = distinct(column)
    found = (pattern.search(cell_text(cell)) for cell in cells)
    texts = [match.expand(template).strip() if match else "" for match in found]
    # An hour needs its minutes to be read as a time.
    texts = [f"{text}:00" if " " in text else text for text in texts]
    return np.asarray(np.take(np.array(texts, dtype=object), codes))


def _with_hourly_rates(cells: Cells, time_header: str) -> Cells | None:
    """Radiation and rain as rates, or None if the rows are days or longer.

    ERA5 gives the amount of the last hour. ERA5-Land, except as a time series, gives the total
    since 00 UTC, and at 00 UTC that of the whole day before.
    """
    stamps = cells.column(time_header)
    if stamps is None:
        return None
    codes, texts = distinct(stamps)
    parsed = pd.to_datetime(
        list(map(cell_text, texts)), format="ISO8601", errors="coerce", utc=True
    )
    times = pd.Series(parsed[codes])
    if times.dt.hour.nunique() < 2:
        return None
    temperatures = (numbers_under(cells, name) for name in ("t2m", "temperature_2m"))
    if any((values < 100).any() for values in temperatures if values is not None):
        return cells  # a script has changed the units
    axes = (cells.column(name) for name in ("latitude", "longitude", "lat", "lon"))
    place = [axis.to_numpy() for axis in axes if axis is not None]
    step = times.drop_duplicates().sort_values().diff().median()
    day = (times - pd.Timedelta(seconds=1)).dt.floor("D")
    follows = times.groupby([day, *place]).diff() == step
    for name, (header, scale) in _AMOUNTS.items():
        given = [key for key in (f"{name}_hourly", name) if cells.position(key) is not None]
        if not given:
            continue
        amounts = pd.Series(numbers_under(cells, given[0]))
        rise = amounts.groupby([day, *place]).diff().where(follows)
        if rise.max() > 0 and rise.min() >= -_ROUNDING * amounts.max():
            amounts = rise.mask(times - day == step, amounts) / (step / pd.Timedelta(hours=1))
        cells = cells.with_columns({header: amounts.clip(lower=0).to_numpy() * scale})
        ignored = dict.fromkeys(map(header_key, given), "")
        cells = replace(cells, meanings={**cells.meanings, **ignored})
    return cells
