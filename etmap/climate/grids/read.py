"""From the user's sources to `ClimateGrids`: what each file holds, and whether it is enough."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np

from etmap.arrays import Array, Indices
from etmap.climate.grids.agreement import check_temperatures, outdated_humidity, require_one_run
from etmap.climate.grids.choices import Choices, variable_called
from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.cube import Cube
from etmap.climate.grids.from_mean import extremes_from_mean
from etmap.climate.grids.geotiff import raster_cubes
from etmap.climate.grids.lattice import FILL_CELLS
from etmap.climate.grids.publishers import VARIABLES, period_in, where_to_download
from etmap.climate.grids.series import GridSeries
from etmap.climate.grids.sources import grid_files, is_dataset
from etmap.climate.grids.units import Probe, settle
from etmap.errors import Finding, InputError, SettingsError, some_of
from etmap.messages import option, unused_option
from etmap.settings.reading import ReadOptions
from etmap.spatial.region import Bounds
from etmap.tables.spelling import squashed
from etmap.variables import GRID_VARIABLES
from etmap.weather import dates
from etmap.weather.humidity import ROUTES, routes_among
from etmap.weather.measures import TEMPERATURES

STANDARD_WIND_HEIGHT = 10.0  # m; that of weather services, and so of nearly every grid
# The words by which `unit` speaks of all the variables that have one of etmap's units.
_UNIT_GROUPS = {
    "°C": "temperature",
    "%": "humidity",
    "kPa": "pressure",
    "m/s": "speed",
    "MJ/m²/day": "radiation",
    "m": "height",
}
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
STATED_HEIGHT = re.compile(r"(?<![\d.])(2|10|50|100)[ _-]?m(?:et(?:re|er)s?)?(?![a-z/]| s)")
# CMIP and CHELSA, E-OBS, CRU, gridMET and WorldClim, whose files do not always say so.
AT_STANDARD_HEIGHT = re.compile(r"sfcwind|^(fg|wnd)\b|(?<![a-z])vs(?![a-z])|wc2")


def open_grids(
    sources: Sequence[Any],
    options: ReadOptions,
    *,
    bounds: Bounds | None = None,
    with_stations: bool = False,
) -> ClimateGrids:
    """Find out what files, folders, zips and Datasets hold, from a few values in the region.

    Parameters
    ----------
    sources
        Paths and xarray Datasets.
    options
        The user's names, units, marks for no data and wind height.
    bounds
        The region's west, south, east and north in degrees. By default, the whole grid.
    with_stations
        Whether the run has stations too. The options are then about their tables, and only fill
        in what a grid leaves unsaid.

    Returns
    -------
    A series for each variable that is used, with its unit settled, and the findings.
    """
    cubes, unread, other_files = read_cubes(sources, options, with_stations=with_stations)
    return grids_of(cubes, unread, other_files, options, bounds, with_stations=with_stations)


def grids_of(
    cubes: list[Cube],
    unread: list[str],
    other_files: list[Finding],
    options: ReadOptions,
    bounds: Bounds | None,
    *,
    with_stations: bool,
) -> ClimateGrids:
    """The same from what `read_cubes` gave."""
    by_variable, findings = _by_variable(cubes)
    _require_temperatures(by_variable, cubes, unread)
    require_one_run(by_variable)
    for name, finding in outdated_humidity(by_variable).items():
        del by_variable[name]
        findings.append(finding)
    probes, elsewhere = _probes(by_variable, bounds)
    findings += elsewhere
    used, notes = _with_units(_useful(probes), options, binding=not with_stations)
    if lacking := [name for name in TEMPERATURES if _is_mean(used[name])]:
        extremes, note = extremes_from_mean(used, lacking)
        used |= extremes
        notes.append(note)
    if len(lacking) < len(TEMPERATURES):
        notes += check_temperatures(probes, used)
    shared, gaps = _shared_dates(used)
    given_height = None if with_stations else options.wind_height
    if given_height and "wind" not in used:
        findings.append(unused_option("wind_height", "the grids have no wind"))
    height, assumed = _wind_height(used.get("wind"), given_height)
    findings += [*notes, *gaps, *assumed, *_unused(cubes, unread, used), *other_files]
    period = period_in(used["tmax"].cubes[0].about) if used["tmax"].step == "normal" else None
    if options.rh_mean and "rh" not in used and not with_stations:
        findings.append(unused_option("rh_mean", "the grids have no mean rh"))
    return ClimateGrids(
        used,
        shared,
        bounds,
        height,
        period,
        tuple(findings),
        options.no_screening,
        rh_mean=options.rh_mean or "asce",
    )


def read_cubes(
    sources: Sequence[Any],
    options: ReadOptions,
    *,
    with_stations: bool = False,
    every_member: bool = False,
) -> tuple[list[Cube], list[str], list[Finding]]:
    """Every array of the sources, the grid files that gave none, and findings on other files."""
    choose = Choices(options, with_stations=with_stations, every_member=every_member)
    files, findings = grid_files(sources)
    cubes, unread = [], []
    for file in files:
        if file.kind == "grib":
            raise InputError(f"{file.name}: is GRIB. Download it again with NetCDF as the format.")
        if file.kind == "raster":
            found = raster_cubes(file, choose)
        else:
            from etmap.climate.grids.netcdf import file_cubes

            found = file_cubes(file, choose)
        cubes += found
        if not found:
            unread.append(file.base_name)
    for dataset in filter(is_dataset, sources):
        from etmap.climate.grids.netcdf import dataset_cubes

        cubes += dataset_cubes(dataset, choose)
    codes = () if with_stations else options.missing
    marks = [float(code) for code in codes if _NUMBER.fullmatch(code)]
    return [cube.without(marks) for cube in choose.applied(cubes, unread)], unread, findings


def _by_variable(cubes: list[Cube]) -> tuple[dict[str, list[Cube]], list[Finding]]:
    """The cubes of each variable, with those that follow from others added."""
    held: dict[str, list[Cube]] = defaultdict(list)
    for cube in cubes:
        held[cube.variable or ""].append(cube)
    for variable, group in held.items():  # a yearly raster often comes with the months
        dated = [cube for cube in group if len(cube.dates) > 1 or dates.month_of(cube.dates).all()]
        if dated and variable != "elevation":
            held[variable] = dated
    hourly = [cube for cube in held["tmean"] if _is_hourly(cube)]
    if hourly and not (held["tmax"] and held["tmin"]):
        held["tmax"] = held["tmin"] = hourly
    for name in TEMPERATURES:
        held[name] = held[name] or held["tmean"]  # until `extremes_from_mean` takes it over
    findings: list[Finding] = []
    if not held["wind"]:
        held["wind"], findings = _wind_speeds(held["wind_east"], held["wind_north"])
    if len(held["elevation"]) > 1 or any(len(cube.dates) > 1 for cube in held["elevation"]):
        # ERA5 repeats it for every hour, and a folder may also hold a fine DEM.
        cell = held["tmax"][0].lattice.cell_km if held["tmax"] else 1
        nearest = min(held["elevation"], key=lambda c: abs(np.log(c.lattice.cell_km / cell)))
        held["elevation"] = [replace(nearest, dates=np.zeros(1, int), hours=None)]
    usable = [name for name in VARIABLES if held[name] and not GRID_VARIABLES[name].stand_in]
    return {name: held[name] for name in usable}, findings


def _wind_speeds(eastward: list[Cube], northward: list[Cube]) -> tuple[list[Cube], list[Finding]]:
    """The wind's speed from its components, if they are hourly."""
    speeds = [
        replace(east, reader=partial(_speed, east, north))
        for east in eastward
        for north in northward
        if np.array_equal(east.dates, north.dates) and east.lattice is north.lattice
    ]
    if all(map(_is_hourly, speeds)):
        return speeds, []
    message = (
        f"{speeds[0]} is not used: a day's or a month's mean of the wind's components "
        "understates its speed. Download the wind speed, or the components for every hour."
    )
    return [], [Finding("grid-unused", message)]


def _is_mean(extreme: GridSeries) -> bool:
    return extreme.cubes[0].variable == "tmean" and extreme.readings_a_day == 1


def _is_hourly(cube: Cube) -> bool:
    return cube.hours is not None and len(np.unique(cube.dates)) < len(cube.dates)


def _speed(east: Cube, north: Cube, records: Indices, rows: slice, columns: slice) -> Array:
    return np.hypot(east.reader(records, rows, columns), north.reader(records, rows, columns))


def _require_temperatures(
    held: dict[str, list[Cube]], cubes: list[Cube], unread: list[str]
) -> None:
    if not (lacking := [name for name in ("tmax", "tmin") if name not in held]):
        return
    names = list(dict.fromkeys(cube.name for cube in cubes))
    found = some_of([*names, *unread], 8) or "no grid"
    where = f"{cubes[0].label}: holds" if len({c.file for c in cubes}) == 1 else "The grids hold"
    raise InputError(
        f"{where} no {' and no '.join(lacking)} (found: {found}). ET0 needs both the maximum and "
        f"the minimum temperature, or the mean. {where_to_download(names)} If it is there under "
        f"another name, point to it or its file with {option('column', {lacking[0]: 'NAME'})}."
    )


def _probes(
    by_variable: dict[str, list[Cube]], bounds: Bounds | None
) -> tuple[dict[str, Probe], list[Finding]]:
    """A sample of each variable in the region, and findings on those that have no values there."""
    west, _, east, _ = bounds or by_variable["tmax"][0].lattice.bounds
    middle = ((west + east) / 2 + 180) % 360 - 180
    probes, findings = {}, []
    for variable, cubes in by_variable.items():
        series = GridSeries.join(variable, cubes, lon=middle)
        if probe := _probe(series, bounds):
            probes[variable] = probe
        elif variable in ("tmax", "tmin"):
            raise InputError(f"{series}: has no values in the region. {_extent(series)}")
        else:
            message = f"{series} has no values in the region, and is not used. {_extent(series)}"
            findings.append(Finding("grid-unused", message))
    return probes, findings


def _probe(series: GridSeries, bounds: Bounds | None) -> Probe | None:
    """From the region, or else from the coast whose values are carried out to it."""
    region = series.lattice.covering(bounds)
    with_coast = series.lattice.covering(bounds, margin=FILL_CELLS)
    if region is None or with_coast is None:
        return None
    return Probe.take(series, region) or Probe.take(series, with_coast)


def _extent(series: GridSeries) -> str:
    west, south, east, north = series.lattice.bounds
    return f"It lies from longitude {west:.4g} to {east:.4g}, latitude {south:.4g} to {north:.4g}."


def _useful(probes: dict[str, Probe]) -> dict[str, Probe]:
    """Less all but the best route to humidity, and a DEM that is not the grids' own."""
    routes = routes_among(probes)
    spare = {name for route in ROUTES for name in route}.difference(*routes[:1])
    if "elevation" in probes:
        ratio = probes["elevation"].series.lattice.cell_km / probes["tmax"].series.lattice.cell_km
        if not 2 / 3 < ratio < 3 / 2:
            spare.add("elevation")
    return {name: probe for name, probe in probes.items() if name not in spare}


def _with_units(
    probes: dict[str, Probe], options: ReadOptions, *, binding: bool
) -> tuple[dict[str, GridSeries], list[Finding]]:
    """Each probe's series with its unit settled."""

    def names_of(series: GridSeries) -> list[str]:
        """What `unit` may call it, the most specific name first."""
        group = _UNIT_GROUPS.get(GRID_VARIABLES[series.variable].unit, series.variable)
        aliases = [key for key in options.unit if variable_called(key) == series.variable]
        if series.cubes[0].variable == "tmean":
            aliases += [key for key in options.unit if variable_called(key) == "tmean"]
        aliases.sort(key=lambda key: squashed(key) == group)
        return [squashed(name) for name in (series.cubes[0].name, series.variable, *aliases, group)]

    def given(series: GridSeries) -> str | None:
        units = {squashed(key): text for key, text in options.unit.items()}
        return next((units[name] for name in names_of(series) if name in units), None)

    known = {name for probe in probes.values() for name in names_of(probe.series)}
    for key, unit_text in options.unit.items():
        if binding and squashed(key) not in known:
            raise SettingsError(
                f"{option('unit', {key: unit_text})}: no grid that is used is called {key!r}. "
                f"Choose from temperature, {', '.join(probes)}."
            )

    # The two temperatures are judged together, and a unit that is given for one holds for both.
    tmax, tmin = probes["tmax"].series, probes["tmin"].series
    units_given = {given(tmax), given(tmin)} - {None}
    together = tmax.cubes[0].unit == tmin.cubes[0].unit and len(units_given) < 2
    groups = [["tmax", "tmin"]] if together else [["tmax"], ["tmin"]]
    groups += [[name] for name in probes if name not in ("tmax", "tmin")]
    used: dict[str, GridSeries] = {}
    findings = []
    for names in groups:
        text = next(filter(None, (given(probes[name].series) for name in names)), None)
        unit, notes = settle([probes[name] for name in names], text, binding=binding)
        used |= {name: replace(probes[name].series, unit=unit) for name in names}
        findings += notes
    return used, findings


def _shared_dates(used: dict[str, GridSeries]) -> tuple[dates.Dates, list[Finding]]:
    """The dates that have both temperatures, and what the other variables lack of them."""
    tmax, tmin = used["tmax"], used["tmin"]
    shared = np.intersect1d(tmax.dates, tmin.dates)
    if not shared.size:
        raise InputError(
            f"{tmax} ({tmax.span()}) and {tmin} ({tmin.span()}) share no date. Download both "
            "temperatures for the same time."
        )
    findings = []
    if alone := [dates.date_label(int(date)) for date in np.setxor1d(tmax.dates, tmin.dates)]:
        message = f"Left out {some_of(alone)}, which the grids have only one temperature for."
        findings.append(Finding("grid-dates", message))
    for name, series in used.items():
        if name in ("tmax", "tmin", "elevation"):
            continue
        step = min(series.step, tmax.step, key=dates.STEPS.index)
        lacking = ~np.isin(dates.coarsened(shared, step), dates.coarsened(series.dates, step))
        if lacking.any():
            labels = [dates.date_label(int(date)) for date in shared[lacking]]
            message = f"The grids have temperatures but no {name} for {some_of(labels)}."
            findings.append(Finding("grid-dates", message))
    if tmax.readings_a_day > 1 and tmax.step != "daily":
        message = (
            f"{tmax} has one mean day for each month. Its range of temperature is less than that "
            "of real days, so ET0 is somewhat low. Daily or hourly files are better."
        )
        findings.append(Finding("grid-dates", message))
    return shared, findings


def _wind_height(wind: GridSeries | None, given: float | None) -> tuple[float, list[Finding]]:
    if wind is None or given:
        return given or STANDARD_WIND_HEIGHT, []
    cube = wind.cubes[0]
    # In a raster's name, such as WorldClim's, 10m is the size of a cell.
    about = re.sub(r"wc2[._]\d_[\d.]+m", "", cube.about)
    if cube.shares_file:
        about = about.replace(PurePath(cube.file).name.lower(), "")
    # The name comes first, as arithmetic on an array keeps the descriptions of the old one.
    for text in (about.strip().partition(" ")[0], about):
        if stated := STATED_HEIGHT.search(text) or re.search(r"\b(?:u|si)(2|10)(?!\d)", text):
            return float(stated[1]), []
    if AT_STANDARD_HEIGHT.search(cube.about):
        return STANDARD_WIND_HEIGHT, []
    message = (
        f"The wind of {cube} is taken to be at {STANDARD_WIND_HEIGHT:g} m, as in most grids. If it "
        f"is not, give its height, as in {option('wind_height', 2)}."
    )
    return STANDARD_WIND_HEIGHT, [Finding("grid-wind-height", message)]


def _unused(cubes: list[Cube], unread: list[str], used: dict[str, GridSeries]) -> list[Finding]:
    read = {(cube.file, cube.name) for series in used.values() for cube in series.cubes}
    if "wind" in used and used["wind"].cubes[0].variable == "wind_east":
        read |= {(cube.file, cube.name) for cube in cubes if cube.variable == "wind_north"}
    names = [str(cube) for cube in cubes if (cube.file, cube.name) not in read] + unread
    message = f"Grids that are not used: {some_of(dict.fromkeys(names), 8)}."
    return [Finding("grid-unused", message, level="note")] if names else []
