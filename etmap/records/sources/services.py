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

from etmap.records.sources import adjustments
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
            "SD_SO": "sunshine (min)", "FG_STRAHL | GS_10 | GLOBAL_STRAHLUNG": "rs (J/cm²)",
            "RSK | RS | R1 | MO_RR | RWS_10 | NIEDERSCHLAGSHOEHE": "rain (mm)",
            "MESS_DATUM_ENDE | MO_FK | FX | TGK | RSKF | PM | NM | SHK_TAG | D | WRTR": "",
        },
        {"mx.*|.*ind|.*ind10|(pp|tm5|dd|ds|ls|rwsdau)10|qualitaets.*|windspitze.*": ""},
        clock=Clock(in_utc=True), missing=(-999,),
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
        wind_height=2,
    ),
    Service(
        "SILO", "max_temp + max_temp_source",
        {"vp": "ea (hPa)", "radiation": "rs (MJ/m²)", "rh_tmin": "rh_max (%)",
         "rh_tmax": "rh_min (%)"},
        {".*source": ""}, adjust=adjustments.silo,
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
