"""The weather services and programs whose tables etmap knows, with what their headers mean.

A header that is not listed under its service is read as in any other table. Listed headers are
compared without their brackets, and `|` parts several of them. A unit that a header or the user
states comes before the one given here.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from etmap.records.sources import adjustments, reanalysis
from etmap.tables.cells import Cells, Clock
from etmap.tables.headers import Meanings
from etmap.tables.names import header_key


@dataclass(frozen=True, eq=False)
class Service:
    """One publisher's layout."""

    name: str
    marks: str = ""  # headers that only it has together: `A + B | C + D`
    # A tuple holds a meaning for each system of units that it comes in, the usual one first.
    columns: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    # Patterns of `header_key`, the likeliest first. Of two sensors for one thing, one is read.
    patterns: Mapping[str, str] = field(default_factory=dict)
    wind_height: float | None = 10.0  # m
    clock: Clock = field(default_factory=Clock)
    missing: tuple[float, ...] = ()
    title: str = ""  # words above the header that mark it too
    has_usual_units: bool = True  # or etmap asks, where the values do not tell
    user_sets_units: bool = False  # so that none may be assumed
    confirm: Callable[[Cells], bool] = lambda _: True
    adjust: Callable[[Cells], Cells] = lambda cells: cells  # any meanings that it sets come first

    def meanings(self, headers: Sequence[str]) -> list[Meanings]:
        """What its headers mean, in each of its systems of units."""
        fitted: dict[str, str] = {}
        for (pattern, meant), key in product(self.patterns.items(), map(header_key, headers)):
            if key not in fitted and re.fullmatch(pattern, key):
                fitted[key] = "" if meant in fitted.values() else meant
        return [{**fitted, **system} for system in self._systems]

    @cached_property
    def _systems(self) -> list[Meanings]:
        by_system = [meant for meant in self.columns.values() if isinstance(meant, tuple)]
        count = max(map(len, by_system), default=1)
        return [
            {
                header_key(header): meant if isinstance(meant, str) else meant[system]
                for headers, meant in self.columns.items()
                for header in headers.split("|")
            }
            for system in range(count)
        ]

    @cached_property
    def _marks(self) -> list[set[str]]:
        return [set(map(header_key, mark.split("+"))) for mark in self.marks.split("|") if mark]

    def is_marked(self, keys: set[str]) -> bool:
        """Whether it has headers with these keys."""
        return any(mark <= keys for mark in self._marks)


_AIR = r"(?:airt(?:e?mp(?:erature)?)?|t(?:emp)?air|ta|hmpt(?:emp)?)[cf]?"
_PROBE = r"temp(?:erature)?[cf]?"  # which may as well be in soil or water
_HUMIDITY = r"(?:(?:air)?rh|relhum[a-z]*|hum(?:idity|air))"
_WIND = r"(?:ws|wspd|wind(?:sp(?:ee)?d?|velocity))(?:ms|mph|kph|kmh|knots?)?"
# fmt: off
GSOD = Service(
    "NOAA GSOD",
    "MAX + MIN + DEWP + WDSP + MXSPD | MAX + MIN + DEWP + WDSP + TEMP | MAX + MIN + FRSHTT",
    {
        "STNID": "station", "YEARMODA": "date", "BEGIN | END | ES | GUST": "",
        "SLP | STP | VISIB | SNDP | FRSHTT": "",
        "MAX": ("tmax (°F)", "tmax (°C)"),
        "MIN": ("tmin (°F)", "tmin (°C)"),
        "DEWP": ("tdew (°F)", "tdew (°C)"),
        "WDSP": ("wind (knots)", "wind (m/s)"),
        "PRCP": ("rain (in)", "rain (mm)"),
    },
    missing=(9999.9, 999.9, -999.9, 99.99), adjust=adjustments.gsod,
)
# Daily records and monthly summaries: "standard" or "metric" as ordered, and tenths as archived.
GHCN = Service(
    "NOAA GHCN",
    "STATION + DATE + TMAX | STATION + DATE + TMIN | STATION + DATE + PRCP"
    "| ID + DATE + TMAX + TMIN",
    {
        "TMAX": ("tmax (°F)", "tmax (°C)", "tmax (0.1 °C)"),
        "TMIN": ("tmin (°F)", "tmin (°C)", "tmin (0.1 °C)"),
        "AWND": ("wind (mph)", "wind (m/s)", "wind (0.1 m/s)"),
        "PRCP": ("rain (in)", "rain (mm)", "rain (0.1 mm)"),
        "ADPT": ("", "", "tdew (0.1 °C)"),  # not always converted with the rest
        "RHAV": "rh (%)", "RHMX": "rh_max (%)", "RHMN": "rh_min (%)", "TSUN": "sunshine (min)",
        "EMXT | EMNT | EMXP | TOBS": "",
    },
    missing=(-9999,), has_usual_units=False,
    confirm=adjustments.has_ghcn_ids, adjust=adjustments.ghcn,
)
OPEN_METEO = Service(
    "Open-Meteo", title="utc_offset_seconds",
    # Every download numbers its places from 0, so the number is no id.
    columns={"location_id": "", "precipitation | precipitation_sum": "rain"},
    adjust=adjustments.open_meteo,
)
SERVICES = (
    GSOD,
    GHCN,
    OPEN_METEO,
    Service(
        "NASA POWER", "T2M_MAX + T2M_MIN | T2M_MAX + LAT + LON + YEAR | T2M_MIN + LAT + LON + YEAR",
        {"WS2M": "u2 (m/s)", "WS10M": "wind (m/s, 10 m)", "HR": "time",
         "PRECTOTCORR | PRECTOT": "rain (mm/day)"},
        wind_height=None, missing=(-999,), title="nasa/power", adjust=adjustments.nasa_power,
    ),
    Service("AQUASTAT", title="coordinates:", wind_height=2, adjust=adjustments.aquastat,
            confirm=lambda cells: "elevation:" in cells.title.lower()),
    Service(
        "Meteostat bulk", "temp + temp_source + wspd_source | tmax + tmax_source + prcp_source",
        {"tmax": "tmax (°C)", "tmin": "tmin (°C)", "temp": "tmean (°C)", "rhum": "rh (%)",
         "wspd": "wind (km/h)", "prcp": "rain (mm)", "tsun": "sunshine (min)",
         "txmn | txmx | pres | snwd | wdir | cldc | coco": ""},
        {".*source": ""}, clock=Clock(in_utc=True),
    ),
    Service(
        "Meteostat", "wspd + wpgt + tsun | wspd + prcp + tsun | wspd + wpgt + prcp + pres",
        {
            "tmax": ("tmax (°C)", "tmax (°F)", "tmax (K)"),
            "tmin": ("tmin (°C)", "tmin (°F)", "tmin (K)"),
            "temp": ("tmean (°C)", "tmean (°F)", "tmean (K)"),
            "dwpt": ("tdew (°C)", "tdew (°F)", "tdew (K)"),
            "wspd": ("wind (km/h)", "wind (mph)", "wind (m/s)"),
            "prcp": ("rain (mm)", "rain (in)", "rain (mm)"),
            "tsun": "sunshine (min)", "txmn | txmx | pres | snow | snwd | wdir | coco": "",
        },
    ),
    Service("Daymet", "dayl + srad + yday", {"srad | dayl": ""}, title="daymet",
            adjust=adjustments.daymet),
    Service(
        "KNMI", "STN + YYYYMMDD",
        {
            "STN": "station", "YYYYMMDD": "date", "HH | H": "time",
            "TX": "tmax (0.1 °C)", "TN": "tmin (0.1 °C)", "T | TG": "tmean (0.1 °C)",
            "TD": "tdew (0.1 °C)", "UG | U": "rh (%)", "UX": "rh_max (%)", "UN": "rh_min (%)",
            "FG | FH": "wind (0.1 m/s)", "Q": "rs (J/cm²)", "SQ": "sunshine (0.1 h)",
            "RH | RD": "rain (0.1 mm)",
            # Makkink's evaporation is not FAO's ET0. The others would pass for other things.
            "EV24 | FF | DD | VV | Y | DR | TXH | TNH | DDVEC | FHVEC | PG | PX | PN | P": "",
        },
        {"(fh|fx|t10n|vv|[pu][xn]h|rhx).*": ""},
        clock=Clock(in_utc=True), adjust=adjustments.knmi,
    ),
    Service(
        "DWD", "STATIONS_ID + MESS_DATUM | STATIONS_ID + MESS_DATUM_BEGINN",
        {
            "MESS_DATUM | MESS_DATUM_BEGINN": "date",
            "TXK | MO_TX | LUFTTEMPERATUR_MAXIMUM": "tmax (°C)",
            "TNK | MO_TN | LUFTTEMPERATUR_MINIMUM": "tmin (°C)",
            "TMK | MO_TT | TT_TU | TT_10 | LUFTTEMPERATUR": "tmean (°C)", "TD_10": "tdew (°C)",
            "UPM | RF_TU | RF_10 | REL_FEUCHTE": "rh (%)", "VPM | DAMPFDRUCK": "ea (hPa)",
            "FM | F | FF_10 | WINDGESCHWINDIGKEIT": "wind (m/s)",
            "SDK | SD_STRAHL | MO_SD_S | SD_10 | SONNENSCHEINDAUER": "sunshine (h)",
            "SD_SO | SD_LBERG": "sunshine (min)",
            "FG_STRAHL | FG_LBERG | GS_10 | GLOBAL_STRAHLUNG": "rs (J/cm²)",
            "ATMO_LBERG | FD_LBERG | ZENIT | MESS_DATUM_WOZ": "",
            "RSK | RS | R1 | MO_RR | RWS_10 | NIEDERSCHLAGSHOEHE": "rain (mm)",
            "MESS_DATUM_ENDE | MO_FK | FX | TGK | RSKF | PM | NM | SHK_TAG | D | WRTR": "",
        },
        {"mx.*|.*ind|.*ind10|(pp|tm5|dd|ds|ls|rwsdau)10|qualitaets.*|windspitze.*": ""},
        clock=Clock(in_utc=True), missing=(-999,), adjust=adjustments.dwd,
    ),
    Service(
        "DWD positions", "Stations_id + Geogr.Breite + Geogr.Laenge | Stations_id + geoBreite",
        {"Geogr.Breite | geoBreite": "lat", "Geogr.Laenge | geoLaenge": "lon",
         "Stationshoehe": "elevation (m)", "Stationsname": "name", "von_datum | bis_datum": ""},
        adjust=adjustments.dwd_positions,
    ),
    Service(
        "INMET",
        "Data Medicao | Estacao + Data + TempMaxima | Estacao + Data + TempMaximaMedia"
        "| Temp. Ins. + Umi. Ins. | TEMPERATURA DO AR - BULBO SECO, HORARIA",
        {
            "Data | Data Medicao": "date (dd/mm/yyyy)", "Hora | Hora UTC | Hora Medicao": "time",
            "TEMPERATURA MÁXIMA NA HORA ANT.": "tmax (°C)",
            "TEMPERATURA MÍNIMA NA HORA ANT.": "tmin (°C)",
            "TEMPERATURA DO AR - BULBO SECO, HORARIA | Temp. Ins.": "tmean (°C)",
            "UMIDADE RELATIVA DO AR, HORARIA | Umi. Ins.": "rh (%)",
            "UMIDADE REL. MAX. NA HORA ANT. | Umi. Max.": "rh_max (%)",
            "UMIDADE REL. MIN. NA HORA ANT. | Umi. Min.": "rh_min (%)",
            "Pto Orvalho Ins.": "tdew (°C)", "RADIACAO GLOBAL | Radiacao": "rs (kJ/m²)",
            "VENTO, VELOCIDADE HORARIA | Vel. Vento | Velocidade do Vento Media"
            "| VelocidadeVentoMedia": "wind (m/s)",
            "PRECIPITAÇÃO TOTAL, HORÁRIO": "rain (mm)",
            "Insolacao | InsolacaoTotal": "sunshine (h)",
            # Single readings, beside the day's means.
            "UmidadeRelativa | VelocidadeVento | TempBulboSeco": "",
        },
        clock=Clock(in_utc=True, marks_end=True), missing=(-9999,), adjust=adjustments.inmet,
    ),
    Service(
        "Météo-France",
        "NUM_POSTE + AAAAMMJJ | NUM_POSTE + AAAAMM | NUM_POSTE + AAAAMMJJHH | POSTE + DATE + FFM",
        {
            "AAAAMMJJHH": "date", "TX": "tmax (°C)", "TN": "tmin (°C)", "T | TM": "tmean (°C)",
            "U | UM | UMM": "rh (%)", "UX": "rh_max (%)", "UN": "rh_min (%)", "TD": "tdew (°C)",
            "TSV | TSVM": "ea (hPa)", "FF | FFM": "wind (m/s)", "FF2 | FF2M": "u2 (m/s)",
            "INS | INST": "sunshine (min)", "GLO | GLOT": "rs (J/cm²)", "RR | RR1": "rain (mm)",
            "ETPMON | VV": "",
        },
        # Quality codes, counts, and the times, directions and values of extremes.
        {"(q|nb|h|dd|dx|fx|t[xnm]).*|.*(ab|dat)": ""},
        adjust=adjustments.meteo_france,
    ),
    Service(
        "AEMET", "indicativo + fecha + velmedia | indicativo + fecha + tm_max",
        {"velmedia": "wind (m/s)", "w_med": "wind (km/h)", "p_mes": "rain (mm)",
         "inso": "sunshine (h/day)"},
        {"(hora|pres|ta|q).*|dir": ""},
        adjust=adjustments.aemet,
    ),
    Service(
        "SiAR", "IdEstacion + Velviento | Velviento + EtPMon | Velviento + P. Efect",
        {"Fecha": "date (dd/mm/yyyy)", "Dia": "doy", "HoraMin": "time", "Velviento": "wind (m/s)",
         "EtPMon": "et0 (mm)", "IdProvincia | DirViento | PePMon | P. Efect": ""},
        wind_height=2,
    ),
    Service("SIAM Murcia", "ESTACION + FECHA + VVMED", {"VVMED": "wind (m/s)"}, wind_height=2),
    Service(
        "CIMIS", "Stn Id + CIMIS Region | Station Number + CIMIS Region",
        {"Date": "date (mm/dd/yyyy)", "Month Year": "date", "Jul": "", "Total ETo": "et0",
         "Avg Vap Pres | Vap Pres": "ea"},
        wind_height=2, adjust=adjustments.cimis,
    ),
    Service(
        "SILO", "max_temp + max_temp_source",
        {"vp": "ea (hPa)", "radiation": "rs (MJ/m²)", "rh_tmin": "rh_max (%)",
         "rh_tmax": "rh_min (%)"},
        {".*source": ""}, adjust=adjustments.silo,
    ),
    Service(
        "SILO", "Date2 + T.Max + T.Min",
        {"T.Max": "tmax (°C)", "T.Min": "tmin (°C)", "Rain": "rain (mm)", "Radn": "rs (MJ/m²)",
         "VP": "ea (hPa)", "RHminT": "rh_max (%)", "RHmaxT": "rh_min (%)", "FAO56": "et0 (mm)",
         "Day | Date2 | Evap | Smx | Smn | Srn | Sev | Ssl | Svp | Ssp | Ses | Sp": ""},
    ),
    Service(
        "BoM daily observations", "Minimum temperature + 9am Temperature + 3pm Temperature",
        {"Rainfall": "rain (mm)", "Evaporation | Time of maximum wind gust": ""},
        {".*(gust|cloudamount|direction|mslpressure)": ""}, adjust=adjustments.bom_observations,
    ),
    Service(
        "BoM latest observations", "history_product + aifstime_utc + air_temp",
        {"aifstime_local | local_date_time_full": "date", "air_temp": "tmean (°C)",
         "dewpt": "tdew (°C)", "rel_hum": "rh (%)", "wind_spd_kmh": "wind (km/h)",
         "sort_order | wmo | aifstime_utc | delta_t | wind_spd_kt | vis_km": ""},
        # Its rain is the total since 9 am.
        {"(local(9am|datetime$)|duration|rain|cloud|gust|press|swell|apparent).*": ""},
    ),
    Service(
        "BoM",
        "Product code + Bureau of Meteorology station number | Product code + Station number"
        "| IDCJAC0001 | IDCJAC0002 | IDCJAC0003 | IDCJAC0004",
        {
            # With the months across, only the product's code names the variable.
            "IDCJAC0001": "rain (mm/month)", "IDCJAC0002": "tmax (°C)",
            "IDCJAC0003": "rs (MJ/m²/day)", "IDCJAC0004": "tmin (°C)",
            "Bureau of Meteorology station number | Station number": "station",
            "Maximum temperature | Mean maximum temperature": "tmax (°C)",
            "Minimum temperature | Mean minimum temperature": "tmin (°C)",
            "Rainfall amount": "rain (mm)", "Monthly Precipitation Total": "rain (mm/month)",
            "Daily global solar exposure": "rs (MJ/m²)",
            "Product code | Quality | Period over which rainfall was measured": "",
        },
        {"daysofaccumulation.*": ""}, adjust=adjustments.bom_variable,
    ),
    Service(
        "BMKG",
        "RH_avg + ss + ff_avg | Tanggal + RH_avg + RR | Tanggal + Tn + Tx + RR"
        "| Tanggal + WMO ID + Suhu Maksimum",
        {
            "Tanggal": "date (dd/mm/yyyy)", "WMO ID": "station", "Nama Stasiun": "name",
            "Tx | Suhu Maksimum": "tmax (°C)", "Tn | Suhu Minimum": "tmin (°C)",
            "Tavg | Suhu Rata-rata": "tmean (°C)", "RH_avg | Kelembaban Rata-rata": "rh (%)",
            "RR | Curah Hujan": "rain (mm)", "ss | Lama Penyinaran": "sunshine (h)",
            "ff_avg": "wind (m/s)", "Kecepatan Angin Rata-rata": "wind",
            "ff_x | ddd_x | ddd_car | Kecepatan Angin Terbesar": "",
        },
        {"arahangin.*": ""}, missing=(8888, 9999), adjust=adjustments.bmkg,
    ),
    Service(
        "SMN Mexico", "FECHA + PRECIP + EVAP + TMAX + TMIN",
        {"FECHA": "date (dd/mm/yyyy)", "PRECIP": "rain (mm)", "EVAP": "",
         "TMAX": "tmax (°C)", "TMIN": "tmin (°C)"},
        wind_height=None, adjust=adjustments.smn,
    ),
    Service(
        "SWAT CFSR", "Max Temperature + Min Temperature + Wind + Relative Humidity + Solar",
        {"Date": "date (mm/dd/yyyy)", "Max Temperature": "tmax (°C)",
         "Min Temperature": "tmin (°C)", "Precipitation": "rain (mm)", "Wind": "wind (m/s)",
         "Relative Humidity": "rh (fraction)", "Solar": "rs (MJ/m²)"},
        missing=(-99,), confirm=adjustments.has_humidity_as_fraction,
    ),
    Service(
        "Weather Underground",
        "Max TemperatureC + Min TemperatureC + Mean Humidity"
        "| Max TemperatureF + Min TemperatureF + Mean Humidity",
        {
            "Max TemperatureC": "tmax (°C)", "Max TemperatureF": "tmax (°F)",
            "Min TemperatureC": "tmin (°C)", "Min TemperatureF": "tmin (°F)",
            "MeanDew PointC": "tdew (°C)", "MeanDew PointF": "tdew (°F)",
            "Mean Wind SpeedKm/h": "wind (km/h)", "Mean Wind SpeedMPH": "wind (mph)",
            "Precipitationmm": "rain (mm)", "PrecipitationIn": "rain (in)",
        },
        # The date is headed by the time zone, and `Dew PointC` is the day's highest.
        {
            "(?!lat|alt)[a-z]{1,4}t|utc|msk|wib|wita": "date",
            "(min)?dewpoint[cf]|meantemp.*|max(wind|gust).*|.*(pressure|visibility).*": "",
            "cloudcover|winddir.*": "",
        },
    ),
    Service(
        "Weather Underground, personal station",
        "TemperatureHighC + TemperatureLowC | TemperatureHighF + TemperatureLowF",
        {
            "TemperatureHighC": "tmax (°C)", "TemperatureHighF": "tmax (°F)",
            "TemperatureLowC": "tmin (°C)", "TemperatureLowF": "tmin (°F)",
            "DewpointAvgC": "tdew (°C)", "DewpointAvgF": "tdew (°F)",
            "HumidityHigh": "rh_max (%)", "HumidityAvg": "rh (%)", "HumidityLow": "rh_min (%)",
            "WindSpeedAvgKMH": "wind (km/h)", "WindSpeedAvgMPH": "wind (mph)",
            "PrecipitationSumCM": "rain (cm)", "PrecipitationSumIn": "rain (in)",
        },
        {"temperatureavg.|dewpoint(high|low).|pressure.*|.*speedmax.*": ""}, wind_height=None,
    ),
    Service(
        "Visual Crossing", "tempmax + tempmin + feelslikemax",
        {
            "tempmax": ("tmax (°C)", "tmax (°F)"), "tempmin": ("tmin (°C)", "tmin (°F)"),
            "dew": ("tdew (°C)", "tdew (°F)"), "precip": ("rain (mm)", "rain (in)"),
            "windspeedmean": "wind",  # in km/h or mph beside °C
            "windspeed": "wind_max", "solarradiation": "rs (W/m²)",
            "windspeedmax | windspeedmin | windgust | winddir | solarenergy | cloudcover": "",
        },
        {"feelslike.*|precip(prob|cover|type)|.*pressure|snow.*|visibility|uvindex": ""},
    ),
    Service(
        "TuTiempo", "VV + V + VM",
        {"T | ta": "tmean (°C)", "tmax | tx": "tmax (°C)", "tmin | tn": "tmin (°C)", "H": "rh (%)",
         "V": "wind (km/h)", "PP": "rain (mm)",
         "VV | VM | VG | SLP | STP | RA | SN | TS | FG": ""},  # VV is the visibility
        adjust=adjustments.tutiempo,
    ),
    Service(
        "rp5", "T + U + DD + Ff + ff10",
        {"T": "tmean (°C)", "U": "rh (%)", "Ff": "wind (m/s)", "Tx": "tmax (°C)", "Tn": "tmin (°C)",
         # Its sums of rain overlap, and its dew point repeats the humidity.
         "RRR | tR | Td | DD | VV | ff10 | ff3 | P | Po | P0 | Pa | Tg | E | sss": ""},
        {"(localtime|местноевремя).*": "date (dd/mm/yyyy)"},
    ),
    Service(
        "Davis WeatherLink", "Temp Out + Hi Temp + Low Temp | Temp Out + Out Hum",
        {
            "Temp Out": "tmean", "Hi Temp": "tmax", "Low Temp": "tmin", "Out Hum": "rh (%)",
            "Wind Speed": "wind", "Rain": "rain", "Solar Rad.": "rs (W/m²)",
            # Its dew point and wind run repeat the above. Its ET is not FAO's daily one.
            "Dew Pt. | ET | Bar | Rain Rate | Solar Energy | Hi Speed | Hi Dir | Hi Solar Rad.": "",
        },
        {"(in|heat|cool|thw|thsw|uv|hiuv|iss|arc|soil|leaf).*|wind(dir|run|chill|samp|tx)": ""},
        wind_height=None, clock=Clock(marks_end=True), user_sets_units=True,
    ),
    Service(
        "AgERA5", "Temperature_Air_2m_Max_24h | Temperature_Air_2m_Min_24h",
        {
            "valid_time | time": "date",
            "Temperature_Air_2m_Max_24h": ("tmax (K)", "tmax (°C)"),
            "Temperature_Air_2m_Min_24h": ("tmin (K)", "tmin (°C)"),
            "Dew_Point_Temperature_2m_Mean | Dew_Point_Temperature_2m_Mean_24h":
                ("tdew (K)", "tdew (°C)"),
            "Derived_Relative_Humidity_2m_Max_24h": "rh_max (%)",
            "Derived_Relative_Humidity_2m_Min_24h": "rh_min (%)",
            "Vapour_Pressure_Mean | Vapour_Pressure_Mean_24h": "ea (hPa)",
            "Wind_Speed_10m_Mean | Wind_Speed_10m_Mean_24h": "wind (m/s)",
            "Solar_Radiation_Flux": "rs (J/m²)", "Precipitation_Flux": "rain (mm)",
            "ReferenceET_PenmanMonteith_FAO56": "et0 (mm)",
        },
        {"(temperatureair|vapourpressuredeficit|relativehumidity2m|cloud|snow).*": ""},
        adjust=reanalysis.earth_engine,
    ),
    # Scripts often turn ERA5's kelvin into °C and keep the names. Its other units are then unknown.
    Service(
        "Copernicus ERA5",
        "valid_time + t2m | valid_time + d2m | valid_time + u10 | valid_time + ssrd"
        "| valid_time + tp",
        {
            "valid_time": "date", "t2m": ("tmean (K)", "tmean (°C)"),
            "d2m": ("tdew (K)", "tdew (°C)"),
            "ssrd": ("rs (J/m²)", "rs"), "tp": ("rain (m)", "rain"),
            "u10 | v10": "",  # `wind` reads them as a pair
            "u100 | v100 | sp | msl | skt | sst | strd | number | expver": "",
        },
        clock=Clock(in_utc=True), user_sets_units=True, adjust=reanalysis.copernicus,
    ),
    Service(
        "Earth Engine ERA5",
        "temperature_2m_max + dewpoint_temperature_2m | temperature_2m + dewpoint_temperature_2m"
        "| temperature_2m_max + total_precipitation_sum | maximum_2m_air_temperature"
        "| temperature_2m_max + surface_solar_radiation_downwards_sum"
        "| system:index + temperature_2m_max | system:index + temperature_2m"
        "| system:index + total_precipitation_sum",
        {
            "system:time_start": "date",
            "temperature_2m_max | maximum_2m_air_temperature": ("tmax (K)", "tmax (°C)"),
            "temperature_2m_min | minimum_2m_air_temperature": ("tmin (K)", "tmin (°C)"),
            "temperature_2m | mean_2m_air_temperature": ("tmean (K)", "tmean (°C)"),
            "dewpoint_temperature_2m | dewpoint_2m_temperature": ("tdew (K)", "tdew (°C)"),
            "surface_solar_radiation_downwards | surface_solar_radiation_downwards_sum"
            "| surface_solar_radiation_downwards_hourly": ("rs (J/m²)", "rs"),
            "total_precipitation | total_precipitation_sum | total_precipitation_hourly":
                ("rain (m)", "rain"),
        },
        {"(dewpoint|[uv]component|surface|total).*(min|max)": ""},
        clock=Clock(in_utc=True), user_sets_units=True, adjust=reanalysis.earth_engine_era5,
    ),
    Service(
        "Campbell TOA5", "TIMESTAMP + RECORD | TIMESTAMP + AirTC_Max | TIMESTAMP + AirTC_Avg",
        {"TIMESTAMP": "date", "RECORD": ""},
        {
            f"{_AIR}max": "tmax", f"{_AIR}min": "tmin", f"{_AIR}avg": "tmean", _AIR: "tmean",
            f"{_PROBE}max": "tmax", f"{_PROBE}min": "tmin", f"{_PROBE}(avg)?": "tmean",
            f"{_HUMIDITY}max": "rh_max", f"{_HUMIDITY}min": "rh_min",
            f"{_HUMIDITY}avg": "rh", _HUMIDITY: "rh",
            "(td|t?dewp(oin)?t?)[cf]?avg": "tdew", "(vp|vap[a-z]*|e)(kpa)?avg": "ea",
            f"{_WIND}(avg|swvt|wvc)": "wind", _WIND: "wind",
            "(slr|solar|srad|rs(?!o)|(rad)?swin)[a-z]*(avg|tot)": "rs", "sunhrstot": "sunshine (h)",
            "(rain|precip)(mm|in)?tot": "rain", "etos?(mm)?(tot)?": "et0 (mm)",
            # When an extreme fell, the spread of the readings, and the logger's own state.
            ".*(tmx|tmn|std)|(batt|ptemp|winddir).*": "",
        },
        wind_height=None, clock=Clock(marks_end=True), missing=(-7999, 7999, -6999, 6999),
        title="toa5", confirm=adjustments.is_from_logger, adjust=adjustments.toa5,
    ),
    Service(
        "APSIM", "radn + maxt + mint",
        {"radn": "rs (MJ/m²)", "vp": "ea (hPa)", "wind": "wind (m/s)", "rain": "rain (mm)",
         "rhmint": "rh_max (%)", "rhmaxt": "rh_min (%)", "code | evap | pan": ""},
        wind_height=2,
    ),
    # Its wind is at 2 m. Its workbooks, text files and frames each have other units.
    Service("PCSE", "DAY + IRRAD + VAP", {"DAY": "date", "SNOWDEPTH": ""},
            wind_height=2, user_sets_units=True,
            confirm=lambda cells: cells.column("date") is None and cells.column("month") is None),
    Service("Earth Engine", "system:index + .geo", wind_height=None,
            adjust=reanalysis.earth_engine),
)
# fmt: on


def meanings_of(headers: Sequence[str]) -> Meanings:
    """What a row of headers means, if it may be a service's."""
    keys = set(map(header_key, headers))
    for service in SERVICES:
        if service.is_marked(keys):
            return service.meanings(headers)[0]
    return {}


def service_of(cells: Cells) -> Service | None:
    """The service that a table comes from."""
    keys, title = set(map(header_key, cells.headers)), cells.title.lower()
    for service in SERVICES:
        is_in_title = service.title and service.title in title
        if (service.is_marked(keys) or is_in_title) and service.confirm(cells):
            return service
    return None
