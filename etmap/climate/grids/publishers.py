"""What publishers call each variable, the units that they use, and what to download from them."""

import re
from itertools import pairwise

from etmap.tables.spelling import split_list, squashed
from etmap.variables import HEIGHT, HUMIDITY, PRESSURE, RADIATION, SPEED, TEMPERATURE, Unit

# fmt: off
# CF's standard names, then CMIP, E-OBS, ERA5, AgERA5, CRU TS, gridMET, Daymet, TerraClimate,
# WorldClim, CHELSA, NASA POWER and CHIRPS, where they differ.
_NAMES = {
    "tmax": "tasmax, tasmaxAdjust, tx, mx2t, t2m max, Temperature_Air_2m_Max_24h, tmx, tmmx, "
            "daily_maximum_temperature, tmax, max_temp, maximum temperature, temperature_2m_max",
    "tmin": "tasmin, tasminAdjust, tn, mn2t, t2m min, Temperature_Air_2m_Min_24h, tmn, tmmn, "
            "daily_minimum_temperature, tmin, min_temp, minimum temperature, temperature_2m_min",
    "tmean": "air_temperature, tas, tasAdjust, tg, t2m, 2t, Temperature_Air_2m_Mean_24h, tmp, "
             "tavg, tmean, temp, temperature, temperature_2m",
    "ea": "water_vapor_partial_pressure_in_air, Vapour_Pressure_Mean, Vapour_Pressure_Mean_24h, "
          "vap, vp, vapr, ea",
    "tdew": "dew_point_temperature, tdps, d2m, 2d, Dew_Point_Temperature_2m_Mean, "
            "Dew_Point_Temperature_2m_Mean_24h, dewpoint_temperature_2m, tdmean, tdew, t2mdew, "
            "dewpoint, dewpoint temperature",
    "rh_max": "hursmax, Derived_Relative_Humidity_2m_Max_24h, rmax, "
              "daily_maximum_relative_humidity, rh_max",
    "rh_min": "hursmin, Derived_Relative_Humidity_2m_Min_24h, rmin, "
              "daily_minimum_relative_humidity, rh_min",
    "rh": "relative_humidity, hurs, hursAdjust, rhs, hu, reh, rh, rh2m",
    "specific_humidity": "specific_humidity, huss, sph, daily_mean_specific_humidity, qv2m",
    "vpd": "water_vapor_saturation_deficit_in_air, mean_vapor_pressure_deficit, "
           "daily_mean_vapor_pressure_deficit, vpd",
    "wind": "wind_speed, sfcWind, sfcWindAdjust, fg, si10, 10si, Wind_Speed_10m_Mean, "
            "Wind_Speed_10m_Mean_24h, wnd, vs, daily_mean_wind_speed, ws, wind, ws10m, ws2m, u2",
    "wind_east": "eastward_wind, uas, u10, 10u, u_component_of_wind_10m",
    "wind_north": "northward_wind, vas, v10, 10v, v_component_of_wind_10m",
    "rs": "surface_downwelling_shortwave_flux_in_air, surface_downwelling_shortwave_flux, rsds, "
          "rsdsAdjust, qq, ssrd, msdwswrf, avg_sdswrf, Solar_Radiation_Flux, "
          "daily_mean_shortwave_radiation_at_surface, srad, allsky_sfc_sw_dwn, rs, "
          "solar radiation",
    "rain": "precipitation_flux, precipitation_amount, lwe_precipitation_rate, "
            "lwe_thickness_of_precipitation_amount, pr, prAdjust, rr, tp, mtpr, avg_tprate, pre, "
            "prcp, ppt, prec, precip, precipitation, prectotcorr, chirps, rain, rainfall",
    "elevation": "surface_altitude, surface_geopotential, geopotential, orog, elevation, z, elv, "
                 "elev, alt, altitude, dem",
}

UNITS = {
    "temperature": (
        *TEMPERATURE,
        Unit("0.1 K", "k/10, tenths k", 0.1, -2731.5),
        Unit("0.01 °C", "c/100", 0.01),
    ),
    "humidity": (*HUMIDITY, Unit("fraction", "1", 100), Unit("0.01 %", "", 0.01)),
    "pressure": (*PRESSURE, Unit("0.1 Pa", "", 1e-4)),
    "specific_humidity": (Unit("kg/kg", "1"), Unit("g/kg", "", 0.001)),
    "speed": (*SPEED, Unit("0.01 m/s", "", 0.01), Unit("0.001 m/s", "", 0.001)),
    "radiation": (*RADIATION, Unit("J/m²/hour", "", 24e-6), Unit("0.1 W/m²", "", 0.00864)),
    "rain": (
        Unit("mm/day", "kg/m2/day"),
        Unit("mm/month", "mm/m, kg/m2/month", per="month"),
        Unit("mm/s", "kg/m2/s", 86_400),
        Unit("mm/hour", "kg/m2/hour", 24),
        Unit("m/day", "", 1000),
        Unit("m/hour", "", 24_000),
        Unit("m/s", "", 86_400_000),
        Unit("in/day", "", 25.4),
        Unit("in/month", "", 25.4, per="month"),
        Unit("0.1 mm/month", "", 0.1, per="month"),
        Unit("0.01 mm/month", "", 0.01, per="month"),
    ),
    "height": (*HEIGHT, Unit("m²/s²", "", 1 / 9.80665)),  # the last is ERA5's geopotential
}
# Amounts that fell in a record's own hour, day or month, in mm.
AMOUNTS = (
    Unit("mm", "kg/m2, millimeters, millimetres"),
    Unit("m", "m of water equivalent", 1000),
    Unit("cm", "", 10),
    Unit("in", "inch, inches", 25.4),
    Unit("0.1 mm", "tenths mm", 0.1),
)

# Each variable's kind of unit, and its possible values in the first unit of that kind.
KINDS = {
    "tmax": ("temperature", -85, 62), "tmin": ("temperature", -92, 48),
    "tdew": ("temperature", -95, 40),
    "rh": ("humidity", 0, 150), "rh_max": ("humidity", 0, 150), "rh_min": ("humidity", 0, 150),
    "ea": ("pressure", 0, 7), "vpd": ("pressure", 0, 15),
    "specific_humidity": ("specific_humidity", 0, 0.05),
    "wind": ("speed", 0, 60), "rs": ("radiation", -0.1, 50), "rain": ("rain", -0.1, 2000),
    "elevation": ("height", -11_000, 9000),
}

_DOWNLOADS = {
    "t2m, 2t, tp, ssrd, d2m": "From ERA5, download the hourly 2 m temperature, or the daily "
        "maximum and minimum of its daily statistics, or AgERA5. Its monthly means have neither.",
    "Temperature_Air_2m_Mean_24h, Temperature_Air_2m_Max_Day_Time, "
    "Temperature_Air_2m_Min_Night_Time": "From AgERA5, download the 24-hour maximum and minimum.",
    "T2M, T2M_MAX, T2M_MIN": "From NASA POWER, download the daily T2M_MAX and T2M_MIN.",
    "tas, tasmax, tasmin, pr": "From CMIP, CORDEX or CHELSA, download tasmax and tasmin.",
    "tg, tx, tn, rr": "From E-OBS, download tx and tn.",
    "tmp, tmx, tmn, pre": "From CRU TS, download tmx and tmn.",
}
POWER_MONTHS = (
    "NASA POWER's monthly T2M_MAX and T2M_MIN are the hottest and coldest hours of a month, and "
    "not the means of its days. Download the daily files."
)
# fmt: on

_VARIABLE_OF = {
    squashed(name): variable for variable, names in _NAMES.items() for name in split_list(names)
}
VARIABLES = tuple(_NAMES)
# What the daily extremes of a variable are, where a file gives them the variable's own name.
# Those of any other variable are of no use, and must not pass for its mean.
_EXTREMES = {"tmean": ("tmax", "tmin"), "rh": ("rh_max", "rh_min")}
_HAS_NO_EXTREMES = (None, "elevation", *_EXTREMES["tmean"], *_EXTREMES["rh"])
# Words that mark a spread, a change or a record, and not the weather itself.
_NOT_WEATHER = re.compile(
    r"(?<![a-z])(spread|anomaly|anomalies|anom|stdev|gust|(soil|skin)[ _]temperature)(?![a-z])"
)
_ARC_MINUTES = re.compile(r"(\d|(?<!\d)(5|10)[ _-]|arc[ _-]?)min(?![a-z])")


def variable_named(name: str) -> str | None:
    """The variable that a publisher's name stands for."""
    return _VARIABLE_OF.get(squashed(name))


def variable_in(text: str) -> str | None:
    """The variable that the name of a raster or of a band tells of, as in `tmax_01`."""
    words = re.findall(r"(?<![a-z\d])[a-z][a-z\d]*", text.lower())
    # Two words say more than one: a dewpoint temperature is no temperature.
    named = {variable_named(first + second) for first, second in pairwise(words)} - {None}
    if not named:
        named = {variable_named(w) or variable_named(w.rstrip("0123456789")) for w in words}
    return next((variable for variable in VARIABLES if variable in named), None)


def identify(name: str, *, descriptions: list[str], file_name: str) -> str | None:
    """The variable that an array holds, from its name, its descriptions and its file's name."""
    variable = next(filter(None, map(variable_named, [name, *descriptions])), None)
    about = " ".join([name, *descriptions, file_name]).lower()
    if _NOT_WEATHER.search(about) or re.search(r"(maximum|minimum) over (days|years)", about):
        return None
    if variable in _HAS_NO_EXTREMES:
        return variable
    highest, lowest = _EXTREMES.get(str(variable), (None, None))
    for text in [name, *descriptions, file_name]:
        words = re.findall(r"[a-z]+", _ARC_MINUTES.sub(" ", text.lower()))
        named = {variable_named(word) for word in words} - {None}
        high = highest in named or not {"max", "maximum"}.isdisjoint(words)
        low = lowest in named or not {"min", "minimum"}.isdisjoint(words)
        if high != low:
            return highest if high else lowest
    return variable


def where_to_download(names: list[str]) -> str:
    """Where to get both temperatures, for someone who has arrays of these names."""
    for known, advice in _DOWNLOADS.items():
        if not set(split_list(known)).isdisjoint(names):
            return advice
    return "Download the publisher's tmax and tmin."
