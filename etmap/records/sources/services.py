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
from etmap.tables.headers import Meanings, header_key


@dataclass(frozen=True, eq=False)
class Service:
    """One publisher's layout."""

    name: str
    marks: str = ""  # headers that only it has together: `A + B | C + D`
    # A tuple holds a meaning for each system of units that it comes in, the usual one first.
    columns: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    # For headers that users name: patterns of `header_key`. Of two sensors the first is read.
    patterns: Mapping[str, str] = field(default_factory=dict)
    wind_height: float | None = 10.0  # m
    clock: Clock = field(default_factory=Clock)
    missing: tuple[float, ...] = ()
    title: str = ""  # words above the header that mark it too
    has_usual_units: bool = True  # or etmap asks, where the values do not tell
    confirm: Callable[[Cells], bool] = lambda _: True
    adjust: Callable[[Cells], Cells] = lambda cells: cells

    def meanings(self, headers: Sequence[str]) -> list[Meanings]:
        """What its headers mean, in each of its systems of units."""
        fitted: dict[str, str] = {}
        for key, (pattern, meant) in product(map(header_key, headers), self.patterns.items()):
            if key not in fitted and re.fullmatch(pattern, key):
                fitted[key] = "" if meant in fitted.values() else meant
        return [{**own, **fitted} for own in self._systems]

    @cached_property
    def _systems(self) -> list[Meanings]:
        count = max([1, *(len(own) for own in self.columns.values() if isinstance(own, tuple))])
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
        return [set(map(header_key, own.split("+"))) for own in self.marks.split("|") if own]

    def is_marked(self, keys: set[str]) -> bool:
        """Whether it has headers with these keys."""
        return any(own <= keys for own in self._marks)


_AIR = r"(?:airt(?:e?mp)?|t(?:emp)?air|ta|temp(?:erature)?|hmpt(?:emp)?)[cf]?"
_HUMIDITY = r"(?:rh|relhum[a-z]*|humidity)"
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
        clock=Clock(in_utc=True), adjust=adjustments.knmi,
    ),
    Service(
        "DWD", "STATIONS_ID + MESS_DATUM | STATIONS_ID + MESS_DATUM_BEGINN",
        {
            "MESS_DATUM | MESS_DATUM_BEGINN": "date",
            "TXK | MO_TX | LUFTTEMPERATUR_MAXIMUM": "tmax (°C)",
            "TNK | MO_TN | LUFTTEMPERATUR_MINIMUM": "tmin (°C)",
            "TMK | MO_TT | TT_TU | LUFTTEMPERATUR": "tmean (°C)",
            "UPM | RF_TU | REL_FEUCHTE": "rh (%)", "VPM | DAMPFDRUCK": "ea (hPa)",
            "FM | F | WINDGESCHWINDIGKEIT": "wind (m/s)",
            "SDK | SD_STRAHL | MO_SD_S | SONNENSCHEINDAUER": "sunshine (h)",
            "SD_SO": "sunshine (min)", "FG_STRAHL | GLOBAL_STRAHLUNG": "rs (J/cm²)",
            "RSK | RS | R1 | MO_RR | NIEDERSCHLAGSHOEHE": "rain (mm)",
            "MESS_DATUM_ENDE | MO_FK | MX_TX | MX_TN | FX | TGK | RSKF | PM | NM | SHK_TAG": "",
        },
        clock=Clock(in_utc=True), missing=(-999,),
    ),
    Service(
        "DWD positions", "Stations_id + Geogr.Breite + Geogr.Laenge | Stations_id + geoBreite",
        {"Geogr.Breite | geoBreite": "lat", "Geogr.Laenge | geoLaenge": "lon",
         "Stationshoehe": "elevation (m)", "Stationsname": "name"},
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
        "Météo-France", "NUM_POSTE + AAAAMMJJ",
        {"FFM": "wind (m/s)", "FF2M": "", "UM": "rh (%)", "UX": "rh_max (%)", "UN": "rh_min (%)",
         "TSVM": "ea (hPa)", "INST": "sunshine (min)", "GLOT": "rs (J/cm²)", "ETPMON": ""},
    ),
    Service("AEMET", "indicativo + fecha + velmedia", {"velmedia": "wind (m/s)"}),
    Service("SiAR", "IdEstacion + Velviento | Velviento + DirViento + EtPMon",
            {"Velviento": "wind (m/s)"}, wind_height=2),
    Service("SIAM Murcia", "ESTACION + FECHA + VVMED", {"VVMED": "wind (m/s)"}, wind_height=2),
    Service("CIMIS", "Stn Id + CIMIS Region", {"Jul": "", "Avg Vap Pres | Vap Pres": "ea"},
            wind_height=2),
    Service(
        "Campbell TOA5", "TIMESTAMP + RECORD | TIMESTAMP + AirTC_Max | TIMESTAMP + AirTC_Avg",
        {"TIMESTAMP": "date", "RECORD": ""},
        {
            f"{_AIR}max": "tmax", f"{_AIR}min": "tmin", f"{_AIR}(avg)?": "tmean",
            f"{_HUMIDITY}max": "rh_max", f"{_HUMIDITY}min": "rh_min", f"{_HUMIDITY}(avg)?": "rh",
            "(td|dewp(oin)?t?)[cf]?avg": "tdew", "(vp|vap[a-z]*|e)(kpa)?avg": "ea",
            "(ws|wspd|windsp(ee)?d?)(ms|mph|kph|kmh|knots)?(avg|swvt|wvc)?": "wind",
            "(slr|solar|srad|rs(?!o))[a-z]*(avg|tot)": "rs",
            "(rain|precip)(mm|in)?tot": "rain", "etos?(mm)?(tot)?": "et0 (mm)",
            ".*(tmx|tmn)|(batt|ptemp).*": "",  # when an extreme fell, and the logger's own state
        },
        wind_height=None, clock=Clock(marks_end=True), missing=(-7999, 7999, -6999, 6999),
        title="toa5", confirm=adjustments.is_from_logger, adjust=adjustments.toa5,
    ),
    Service(
        "APSIM", "radn + maxt + mint",
        {"radn": "rs (MJ/m²)", "vp": "ea (hPa)", "wind": "wind (m/s)", "rain": "rain (mm)",
         "rhmint": "rh_max (%)", "rhmaxt": "rh_min (%)", "code | evap": ""},
        wind_height=2,
    ),
)
# fmt: on


def meanings_of(headers: Sequence[str]) -> Meanings:
    """What a row of headers means, if it may be a service's."""
    keys = set(map(header_key, headers))
    return next((own.meanings(headers)[0] for own in SERVICES if own.is_marked(keys)), {})


def service_of(cells: Cells) -> Service | None:
    """The service that a table comes from."""
    keys, title = set(map(header_key, cells.headers)), cells.title.lower()
    marked = (own for own in SERVICES if own.is_marked(keys) or (own.title and own.title in title))
    return next((own for own in marked if own.confirm(cells)), None)
