"""The columns of a greenhouse log, for the shared table reader."""

from etmap.variables import CALENDAR, HUMIDITY, PRESSURE, TEMPERATURE, Unit, Variable, glossary

PERCENT = "%"
PER_DAY = "/day"


def _volume(name: str, words: str, litres: float) -> list[Unit]:
    """A volume by itself and on each basis, which its name keeps after the slash."""
    bases = {"": [""], "/tray": ["/tray", "/bag", "/slab"], "/plant": ["/plant"], "/m²": ["/m2"]}
    return [
        Unit(
            name + basis + period,
            ", ".join(word + spelling + period for word in words.split() for spelling in spellings),
            litres,
        )
        for period in ("", PER_DAY)
        for basis, spellings in bases.items()
    ]


VOLUME_UNITS = (
    *_volume("L", "l litre litres liter liters", 1),
    *_volume("mL", "ml cc", 0.001),
    *_volume("gal", "gal gallon gallons", 3.785412),
    Unit("mm"),
    Unit("mm" + PER_DAY),
)
# On a logger's rows a rate is averaged over the day, and an amount is added up.
_RATES = (
    Unit("MJ/m²/day", "mj/m2/d"),
    Unit("W/m²", "w", 0.0864),
    Unit("J/cm²/day", "", 0.01),
    Unit("kWh/m²/day", "", 3.6),
)
AMOUNTS = (
    Unit("MJ/m²", "mj"),
    Unit("kJ/m²", "", 0.001),
    Unit("J/cm²", "", 0.01),
    Unit("kWh/m²", "kwh", 3.6),
    Unit("Wh/m²", "", 0.0036),
)

# fmt: off
LOG_COLUMNS = glossary(
    *CALENDAR,
    Variable("zone", "zone", "compartment, house, greenhouse, section, bay, zona", kind="text"),
    Variable("uptake", "water uptake", "water uptake, water use, transpiration, et, etc, "
             "evapotranspiration, consumo", VOLUME_UNITS, (0, 1e7)),
    Variable("irrigation", "irrigation", "irrigation volume, water supply, supply, applied, "
             "water applied, riego", VOLUME_UNITS, (0, 1e7)),
    Variable("drainage", "drainage", "drainage volume, drain, leachate, runoff, drenaje",
             (*VOLUME_UNITS, Unit(PERCENT, "percent, pct")), (0, 1e7)),
    # The limits are a logger's: noon far exceeds a day's mean, and night reads a little below 0.
    Variable("radiation", "radiation", "solar radiation, global radiation, inside radiation, "
             "radiation sum, solar, rs, rn", (*_RATES, *AMOUNTS), (-2, 140)),
    Variable("vpd", "vapour pressure deficit", "vapour pressure deficit, dpv", PRESSURE, (0, 10)),
    Variable("temperature", "air temperature", "tmean, tavg, inside temperature", TEMPERATURE,
             (-10, 55)),
    Variable("rh", "relative humidity", "humidity, rhmean, inside humidity", HUMIDITY, (2, 105)),
)
# fmt: on
