"""The glossary: each variable's name, units and possible range, and the words for them.

The words are in `data/words.csv`, with a row for each meaning and a column for each language. Unit
spellings are comma-separated. Both are matched without regard to letter case, accents or
punctuation. Tables and climate grids share the variables: one that has `grid_names` is read from
grids too.
"""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

FOOT = 0.3048  # in m
KNOT, MILE_AN_HOUR = 1852 / 3600, 0.44704  # in m/s
Kind = Literal["number", "angle", "text", "date", "time", "month", "integer"]


@dataclass(frozen=True)
class Unit:
    """A unit, and the way to the canonical one: `(value + offset) * scale`."""

    name: str
    spellings: str = ""
    scale: float = 1.0
    offset: float = 0.0
    # "month": a month's total, to divide by its days. "daylight": a share of the day's length.
    per: Literal["month", "daylight"] | None = None
    amounts: str = ""  # spellings that name no period, and so mean the row's own: `mm`, `MJ/m²`
    is_amount: bool = field(default=False, compare=False)  # it was written in one of those


@dataclass(frozen=True, eq=False)
class Variable:
    """A column that a table may hold. The first of its units is the canonical one."""

    name: str
    meaning: str
    aliases: str = ""  # its other names, comma-separated, the preferred first
    units: tuple[Unit, ...] = ()
    limits: tuple[float, float] = (float("-inf"), float("inf"))
    kind: Kind = "number"
    needs_unit: bool = False  # no unit is safe to assume
    stand_in: bool = False  # known by name, but read only where nothing better is there
    optional: bool = False  # a column that cannot be read is left out, and stops nothing
    grid_names: str = ""  # what the publishers of climate grids call it

    @property
    def unit(self) -> str:
        """The canonical unit's name."""
        return self.units[0].name if self.units else ""


Glossary = Mapping[str, Variable]


def glossary(*variables: Variable) -> Glossary:
    """Index variables by name."""
    return {variable.name: variable for variable in variables}


@cache
def _word_rows() -> list[dict[str, str]]:
    rows: list[dict[str, str]] = []
    for name in ("words.csv", "months.csv"):
        with (Path(__file__).parent / "data" / name).open(encoding="utf-8-sig", newline="") as file:
            rows += csv.DictReader(file, restval="")
    return rows


@cache
def vocabulary(kind: str, *languages: str) -> dict[str, list[str]]:
    """The words for each meaning of one kind.

    Parameters
    ----------
    kind
        `column` for whole names of a column, `word` for words within such names, `unit` for words
        within units, `title` for labels above a table, `row` for labels of rows that are no
        records, `other` for words of columns that etmap has no use for, or `month`.
        Words whose meaning is "" say nothing.
    *languages
        Codes such as `en`. With none, the words of every language are given.
    """
    found: dict[str, list[str]] = {}
    for row in _word_rows():
        if row["kind"] == kind:
            cells = ";".join(row[language] for language in languages or list(row)[2:])
            found.setdefault(row["meaning"], []).extend(
                word.strip() for word in cells.split(";") if word.strip()
            )
    return found


def _with_aliases(*variables: Variable) -> tuple[Variable, ...]:
    """The variables with their names from the table of words. One that has them stays itself."""
    names = vocabulary("column")
    return tuple(
        each if each.aliases else replace(each, aliases=", ".join(names.get(each.name, [])))
        for each in variables
    )


# fmt: off
TEMPERATURE = (
    Unit("°C", "c, oc, celsius, centigrade, centigrados"),
    Unit("°F", "f, of, fahrenheit", 5 / 9, -32),
    Unit("K", "kelvin", 1, -273.15),
    Unit("0.1 °C", "tenths c, tenths of c, c/10, 1/10 c", 0.1),
)
HUMIDITY = (
    Unit("%", "percent, pct, perc, 0-100"),
    Unit("fraction", "frac, 0-1, ratio", 100),
)
PRESSURE = (
    Unit("kPa"),
    Unit("hPa", "mb, mbar, mbars, millibar, millibars", 0.1),
    Unit("Pa", "", 0.001),
    Unit("mmHg", "torr", 0.133322),
)
SPEED = (
    Unit("m/s", "ms, mps"),
    Unit("km/day", "kmd", 1 / 86.4, amounts="km"),
    Unit("km/h", "kmh, kph, kmph", 1 / 3.6),
    Unit("knots", "knot, kn, kt, kts, nudos, noeuds", KNOT),
    Unit("mph", "mp/h, mi/h, miles/h", MILE_AN_HOUR),
    Unit("miles/day", "mi/day, mpd", MILE_AN_HOUR / 24, amounts="miles, mi"),
    Unit("0.1 m/s", "tenths m/s", 0.1),
    Unit("ft/s", "fps", FOOT),
)
SUNSHINE = (
    Unit("h/day", amounts="h"),
    Unit("h/month", "", per="month"),
    Unit("%", "percent, pct, % of day", 0.01, per="daylight"),
    Unit("fraction", "frac, 0-1, n/N", per="daylight"),
    Unit("min/day", "", 1 / 60, amounts="min, mins, minutes"),
    Unit("min/month", "", 1 / 60, per="month"),
    Unit("s/day", "", 1 / 3600, amounts="s"),
    Unit("0.1 h", "", 0.1, amounts="0.1 h, tenths h"),
)
RADIATION = (
    Unit("MJ/m²/day", amounts="mj/m2, mj"),
    Unit("W/m²", "w", 0.0864),
    Unit("kWh/m²/day", "kw-hr/m2/day", 3.6, amounts="kwh/m2, kwh"),
    Unit("langley/day", "langleys/day, ly/day, cal/cm2/day", 0.041868,
         amounts="langley, langleys, ly, cal/cm2"),
    Unit("J/cm²/day", "", 0.01, amounts="j/cm2"),
    Unit("kJ/m²/day", "", 0.001, amounts="kj/m2"),
    Unit("Wh/m²/day", "", 0.0036, amounts="wh/m2"),
    Unit("J/m²/day", "", 1e-6, amounts="j/m2"),
    Unit("kW/m²", "kw", 86.4),
    Unit("MJ/m²/h", "mj/h", 24),
    Unit("MJ/m²/month", "", per="month"),
    Unit("kWh/m²/month", "", 3.6, per="month"),
)
DEPTH = (
    Unit("mm/day", amounts="mm, l/m2, kg/m2, mm=kg/m2"),
    Unit("mm/month", "mm/m", per="month"),
    Unit("in/day", "inch/day, inches/day", 25.4, amounts="in, inch, inches"),
    Unit("in/month", "inch/month, inches/month", 25.4, per="month"),
    Unit("0.1 mm", "", 0.1, amounts="0.1 mm, tenths mm"),
    Unit("cm/day", "", 10, amounts="cm"),
    Unit("mm/h", "", 24),
    Unit("m/day", "", 1000, amounts="m, m of water equivalent"),
)
DEGREES_DOT_MINUTES = Unit("dd.mm")  # 30.45 for 30°45'
LATITUDE = (
    Unit("°N", "°, north, dd, decimal, dms"),
    Unit("°S", "south, sur, sud, sul", -1),
    DEGREES_DOT_MINUTES,
    Unit("radians", "rad", 57.29577951308232),
)
LONGITUDE = (
    Unit("°E", "°, east, dd, decimal, dms"),
    Unit("°W", "west, o, oeste, ouest", -1),
    DEGREES_DOT_MINUTES,
    Unit("radians", "rad", 57.29577951308232),
)
HEIGHT = (
    Unit("m", "masl, m asl, m amsl, m msl, msnm, m snm"),
    Unit("ft", "feet, foot, ft asl", FOOT),
)
# Further units that models and packed rasters are stored in. No station's table has them.
_GRID_UNITS = {
    TEMPERATURE: (Unit("0.1 K", "k/10, tenths k", 0.1, -2731.5), Unit("0.01 °C", "c/100", 0.01)),
    HUMIDITY: (Unit("fraction", "1", 100), Unit("0.01 %", "", 0.01)),
    PRESSURE: (Unit("0.1 Pa", "", 1e-4),),
    SPEED: (Unit("0.01 m/s", "", 0.01), Unit("0.001 m/s", "", 0.001)),
    RADIATION: (Unit("J/m²/hour", "", 24e-6), Unit("0.1 W/m²", "", 0.00864)),
    DEPTH: (
        Unit("mm/day", "kg/m2/day", amounts="millimeters, millimetres"),
        Unit("mm/month", "kg/m2/month", per="month"),
        Unit("mm/h", "kg/m2/hour", 24),
        Unit("mm/s", "kg/m2/s", 86_400),
        Unit("m/hour", "", 24_000),
        Unit("m/s", "", 86_400_000),
        Unit("0.1 mm/month", "", 0.1, per="month"),
        Unit("0.01 mm/month", "", 0.01, per="month"),
    ),
    HEIGHT: (Unit("m²/s²", "", 1 / 9.80665),),  # ERA5's geopotential
}

CALENDAR = _with_aliases(
    Variable("date", "date", kind="date"),
    Variable("time", "time of day", kind="time"),
    Variable("year", "year", kind="integer"),
    Variable("month", "month", kind="month"),
    Variable("day", "day of the month", kind="integer"),
    Variable("doy", "day of the year", kind="integer"),
)
DATE, TIME, YEAR, MONTH, DAY, DOY = CALENDAR
TIMING = frozenset(variable.name for variable in CALENDAR)

# `grid_names` are CF's standard names, then those of CMIP, E-OBS, ERA5, AgERA5, CRU TS, gridMET,
# Daymet, TerraClimate, WorldClim, CHELSA, NASA POWER and CHIRPS, where they differ.
STATION_COLUMNS = glossary(*_with_aliases(
    Variable("station", "station id", kind="text"),
    Variable("name", "station name", kind="text"),
    Variable("lat", "latitude", units=LATITUDE, kind="angle"),
    Variable("lon", "longitude", units=LONGITUDE, kind="angle"),
    Variable("north_south", "hemisphere of the latitude", kind="text"),
    Variable("east_west", "hemisphere of the longitude", kind="text"),
    Variable("elevation", "elevation", units=HEIGHT, limits=(-450, 8850),
             grid_names="surface_altitude, surface_geopotential, geopotential, orog, z, elv, "
             "elev, alt, altitude, dem"),
    DATE, replace(TIME, optional=True), YEAR, MONTH, DAY, DOY,
    Variable("tmax", "maximum temperature", units=TEMPERATURE, limits=(-85, 57),
             grid_names="tasmax, tasmaxAdjust, tx, mx2t, t2m max, Temperature_Air_2m_Max_24h, "
             "tmx, tmmx, daily_maximum_temperature, max_temp, maximum temperature, "
             "temperature_2m_max"),
    Variable("tmin", "minimum temperature", units=TEMPERATURE, limits=(-90, 43),
             grid_names="tasmin, tasminAdjust, tn, mn2t, t2m min, Temperature_Air_2m_Min_24h, "
             "tmn, tmmn, daily_minimum_temperature, min_temp, minimum temperature, "
             "temperature_2m_min"),
    Variable("rh", "mean relative humidity", units=HUMIDITY, limits=(1, 105),
             grid_names="relative_humidity, hurs, hursAdjust, rhs, hu, reh, rh2m"),
    Variable("rh_max", "maximum relative humidity", units=HUMIDITY, limits=(2, 105),
             grid_names="hursmax, Derived_Relative_Humidity_2m_Max_24h, rmax, "
             "daily_maximum_relative_humidity"),
    Variable("rh_min", "minimum relative humidity", units=HUMIDITY, limits=(1, 105),
             grid_names="hursmin, Derived_Relative_Humidity_2m_Min_24h, rmin, "
             "daily_minimum_relative_humidity"),
    Variable("ea", "vapour pressure", units=PRESSURE, limits=(1e-4, 6),
             grid_names="water_vapor_partial_pressure_in_air, Vapour_Pressure_Mean, "
             "Vapour_Pressure_Mean_24h, vap, vp, vapr"),
    Variable("tdew", "dew point", units=TEMPERATURE, limits=(-90, 36),
             grid_names="dew_point_temperature, tdps, d2m, 2d, Dew_Point_Temperature_2m_Mean, "
             "Dew_Point_Temperature_2m_Mean_24h, dewpoint_temperature_2m, tdmean, t2mdew, "
             "dewpoint, dewpoint temperature"),
    Variable("u2", "wind speed at 2 m", units=SPEED, limits=(0, 30)),
    Variable("wind", "wind speed", units=SPEED, limits=(0, 40),
             needs_unit=True,
             grid_names="wind_speed, sfcWind, sfcWindAdjust, fg, si10, 10si, "
             "Wind_Speed_10m_Mean, Wind_Speed_10m_Mean_24h, wnd, vs, daily_mean_wind_speed, ws, "
             "ws10m, ws2m, u2"),
    Variable("sunshine", "sunshine", units=SUNSHINE, limits=(0, 24)),
    Variable("rs", "solar radiation", units=RADIATION, limits=(0, 50),
             grid_names="surface_downwelling_shortwave_flux_in_air, "
             "surface_downwelling_shortwave_flux, rsds, rsdsAdjust, qq, ssrd, msdwswrf, "
             "avg_sdswrf, Solar_Radiation_Flux, daily_mean_shortwave_radiation_at_surface, srad, "
             "allsky_sfc_sw_dwn, solar radiation"),
    Variable("et0", "reference evapotranspiration", units=DEPTH, limits=(-1, 25)),
    Variable("rain", "rain", units=DEPTH, limits=(0, 2000), optional=True,
             grid_names="precipitation_flux, precipitation_amount, lwe_precipitation_rate, "
             "lwe_thickness_of_precipitation_amount, pr, prAdjust, rr, tp, mtpr, avg_tprate, "
             "pre, prcp, ppt, prec, precip, precipitation, prectotcorr, chirps, rainfall"),
    Variable("et0_low", "low end of ET0's 90 % interval", units=DEPTH[:1], limits=(0, 50)),
    Variable("et0_high", "high end of ET0's 90 % interval", units=DEPTH[:1], limits=(0, 50)),
    Variable("quality", "quality label", kind="text"),
    Variable("tmean", "mean temperature", units=TEMPERATURE, limits=(-90, 57),
             stand_in=True, optional=True,
             grid_names="air_temperature, tas, tasAdjust, tg, t2m, 2t, "
             "Temperature_Air_2m_Mean_24h, tmp, tavg, temp, temperature, temperature_2m"),
    Variable("wind_max", "maximum wind", units=SPEED,
             stand_in=True, optional=True),
))
_ONLY_IN_GRIDS = (
    Variable("specific_humidity", "specific humidity", "",
             (Unit("kg/kg", "1"), Unit("g/kg", "", 0.001)), (0, 0.05),
             grid_names="huss, sph, daily_mean_specific_humidity, qv2m"),
    Variable("vpd", "vapour pressure deficit", "", PRESSURE, (0, 15),
             grid_names="water_vapor_saturation_deficit_in_air, mean_vapor_pressure_deficit, "
             "daily_mean_vapor_pressure_deficit"),
    Variable("wind_east", "eastward wind", "", SPEED, stand_in=True,
             grid_names="eastward_wind, uas, u10, 10u, u_component_of_wind_10m"),
    Variable("wind_north", "northward wind", "", SPEED, stand_in=True,
             grid_names="northward_wind, vas, v10, 10v, v_component_of_wind_10m"),
)
GRID_VARIABLES = glossary(*(
    replace(variable, units=variable.units + _GRID_UNITS.get(variable.units, ()))
    for variable in (*STATION_COLUMNS.values(), *_ONLY_IN_GRIDS)
    if variable.grid_names
))
# fmt: on

# The weather that a StationSet holds, in canonical units.
WEATHER = tuple(
    name
    for name, variable in STATION_COLUMNS.items()
    if variable.kind == "number" and name not in ("elevation", "wind", "wind_max")
)
# The columns that tell of weather, used or not, and those that tell of the station.
MEASURED = frozenset({*WEATHER, "wind", "wind_max"})
# Depths of water that a gauge or a pan adds up, so that `mm` on a month's row is its total.
TOTALS = tuple(name for name in WEATHER if STATION_COLUMNS[name].units == DEPTH and name != "et0")
SITE = ("station", "name", "lat", "lon", "elevation")
