"""One invented district on Colorado's plains, as each kind of source would hold it.

A new kind of source joins the laws with a line in `SOURCES`, and a new measured quantity with a
line in `UNITS` and its values in `weather`.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import xarray as xr

CELL = 0.5
LON, LAT = -104.25 + CELL * np.arange(4), 38.25 + CELL * np.arange(3)
BOX = (-104.5, 38.0, -102.5, 39.5)
TIMES = {
    "normals": pd.date_range("2001", periods=12, freq="MS"),
    "months": pd.date_range("2001", "2010-12", freq="MS"),  # a dry year or a trend takes ten years
    "days": pd.date_range("2003", "2005-12-31"),
}
UNITS = {
    "tmax": "degC",
    "tmin": "degC",
    "rain": "mm",
    "ea": "kPa",
    "u2": "m/s",
    "rs": "MJ/m2/day",
}
INPUTS = {"temperatures": ["tmax", "tmin", "rain"], "all": list(UNITS)}
PLAN = "crop,planting,share\nmaize,1 May,60\nalfalfa,,30\n"


def ground(lon, lat):
    """A plane, so that a place has one height in cells of any size."""
    return 1400 - 250 * (lon + 103.5) + 60 * (lat - 38.75)


def weather(step, inputs="all", seed=0):
    """A grid with warm and cool years, weather that the cells share, and noise in each cell."""
    random, times = np.random.default_rng(seed), TIMES[step]
    height = ground(LON[None, :], LAT[:, None])
    shape = (len(times), *height.shape)
    day = times.day_of_year.to_numpy() + (0 if step == "days" else 14)
    day = day[:, None, None]
    size = {"normals": 0.3, "months": 0.5, "days": 1.0}[step]

    def noise():
        shared = random.normal(size=(len(times), 1, 1))
        return size * np.clip(shared + 0.3 * random.normal(size=shape), -2.5, 2.5)

    years = times.year.to_numpy() - times.year[0]
    warm_year = 1.5 * np.sin(2.0 * years)[:, None, None]
    summer = np.cos(2 * np.pi * (day - 200) / 365)
    mean = 11 + 12.5 * summer - 0.0065 * (height - 1400) + warm_year + 2.5 * noise()
    half_range = 8.3 + noise()
    dew_point = mean - half_range - 2 + 0.7 * noise()
    rain = (1.1 + 0.8 * summer) * np.exp(0.5 * noise())
    if step == "days":
        rain *= 4 * (random.random((len(times), 1, 1)) < 0.25)
    else:
        rain *= times.days_in_month.to_numpy()[:, None, None]
    values = {
        "tmax": mean + half_range,
        "tmin": mean - half_range,
        "rain": rain,
        "ea": 0.6108 * np.exp(17.27 * dew_point / (dew_point + 237.3)),
        "u2": 3 * np.exp(0.25 * noise()),
        "rs": (17 + 8.5 * np.cos(2 * np.pi * (day - 172) / 365)) * (1 + 0.06 * noise()),
    }
    axis = {"month": times.month} if step == "normals" else {"time": times}
    grid = xr.Dataset(coords=axis | {"lat": LAT, "lon": LON})
    for name in INPUTS[inputs]:
        grid[name] = ((*axis, "lat", "lon"), values[name].round(2), {"units": UNITS[name]})
    grid["elevation"] = (("lat", "lon"), height, {"units": "m"})
    return grid


def cells():
    """The cells' centres as a table of places, row by row from the south-west."""
    lon, lat = (axis.ravel() for axis in np.meshgrid(LON, LAT))
    names = [f"S{number:02}" for number in range(len(lon))]
    return pd.DataFrame({"station": names, "lat": lat, "lon": lon, "elevation": ground(lon, lat)})


def as_stations(grid, which=slice(None)):
    """The same numbers as a table, with a station in the middle of each cell."""
    table = cells().iloc[which].merge(grid.drop_vars("elevation").to_dataframe().reset_index())
    if "time" in table:
        time = table.pop("time").dt
        if (time.day == 1).all():
            table = table.assign(year=time.year, month=time.month)
        else:
            table = table.assign(date=time.strftime("%Y-%m-%d"))
    return table.rename(columns={name: f"{name} ({unit})" for name, unit in UNITS.items()})


def network(step, inputs):
    """Six stations that differ from the grids. In a series, one opens late and one closes early."""
    table = as_stations(weather(step, inputs, seed=1), [0, 2, 5, 7, 8, 11])
    if step == "normals":
        return table
    elapsed = table.groupby("station").cumcount() / len(TIMES[step])
    not_yet_open = (table["station"] == "S02") & (elapsed < 0.3)
    closed = (table["station"] == "S08") & (elapsed >= 0.7)
    return table[~(not_yet_open | closed)]


@dataclass(frozen=True)
class Source:
    """What a user names as the source, and the finest step of the result."""

    names: tuple[str, ...]
    step: str = "normals"


SOURCES = {
    "stations-normals": Source(("normals_temperatures.csv",)),
    "stations-months": Source(("months_temperatures.csv",), "months"),
    "stations-days": Source(("days_all.csv",), "days"),
    **{
        f"grids-{step}-{inputs}": Source((f"{step}_{inputs}.nc",), step)
        for step in TIMES
        for inputs in INPUTS
    },
    "world": Source(("world",)),
    "wmo": Source(("wmo",)),
    "mixed-normals": Source(("normals_all.csv", "normals_temperatures.nc")),
    "mixed-months": Source(("months_temperatures.csv", "months_all.nc"), "months"),
    "mixed-wmo": Source(("normals_temperatures.csv", "wmo")),
}
# One of each kind, for tests in which the step and the inputs matter less.
KINDS = {
    "stations": "stations-months",
    "grids": "grids-months-temperatures",
    "world": "world",
    "wmo": "wmo",
    "mixed": "mixed-normals",
}


def write_all(folder: Path):
    """Every file of `SOURCES`, with two DEMs, `plan.csv` and the folder `wmo_tables`."""
    for step in TIMES:
        for inputs in INPUTS:
            weather(step, inputs).to_netcdf(folder / f"{step}_{inputs}.nc")
            network(step, inputs).to_csv(folder / f"{step}_{inputs}.csv", index=False)
    (folder / "plan.csv").write_text(PLAN)
    _write_dem(folder / "dem.tif", raised=0)
    _write_dem(folder / "higher_dem.tif", raised=300)
    _write_wmo(folder / "wmo_tables")


def _write_dem(path, raised):
    """Its pixels of 1° are larger than any map's cells, so they are never averaged."""
    lon, lat = np.meshgrid(np.arange(-107.5, -99), np.arange(42.5, 35, -1))
    transform = rasterio.Affine(1, 0, -108, 0, -1, 43)
    profile = {"crs": "EPSG:4326", "transform": transform, "count": 1, "dtype": "float32"}
    with rasterio.open(path, "w", height=len(lat), width=lat.shape[1], **profile) as raster:
        raster.write((ground(lon, lat) + raised).astype("float32"), 1)


def _write_wmo(folder):
    grid = weather("normals", seed=2)
    elements = {
        "TMAX": (3, grid["tmax"]),
        "TMIN": (4, grid["tmin"]),
        "MNVP": (7, 10 * grid["ea"]),
        "TSUN": (8, 130 + 7 * grid["rs"]),
        "PRCP": (1, grid["rain"]),
    }
    folder.mkdir()
    for name, (element, values) in elements.items():
        lines = ["Elem,Rgn,ID,WIGOS_ID,Latitude,Longitude,Elevation,Country,Station,Jan,...,Annual"]
        gauges = [8] if name == "PRCP" else []
        for site in cells().iloc[[1, 3, 4, 6, 9, 10, *gauges]].itertuples():
            months = ",".join(f"{x:.1f}" for x in values.sel(lat=site.lat, lon=site.lon).values)
            place = f"{site.lat},{site.lon},{site.elevation},United_States,Town {site.Index}"
            lines.append(f"{element:03},4,{72400 + site.Index:08},0-0,{place},{months},-99.9")
        (folder / f"wmo_normals_9120_{name}.csv").write_text("\n".join(lines))
