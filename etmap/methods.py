"""The ways to find ET0, in one table. Options, stations, grids and reports all go by it.

To add a formula, write it in `physics.reference` or `physics.potential` and give it a row here.
"""

from dataclasses import dataclass
from typing import Literal

# What Penman-Monteith needs beside temperatures, and what messages call each.
INPUT_WORDS = {"ea": "humidity", "u2": "wind", "rs": "radiation"}
INPUTS = tuple(INPUT_WORDS)


@dataclass(frozen=True)
class Interval:
    """The half-width of a 90 % interval, as mm/day plus a share of the value."""

    floor: float
    share: float


# For formulas that know nothing of their own error. The monthly one holds nine in ten of
# Hargreaves' errors at the WMO stations, and the daily one those at five long records.
_ROUGH = {"monthly": Interval(0.2, 0.25), "daily": Interval(0.45, 0.26)}
# What a daily range that was not measured adds, in quadrature, for normals, months and days. Chosen
# so that the intervals hold nine in ten of the errors in benchmarks/mean_temperature.py.
UNMEASURED_RANGE_SHARES = (0.05, 0.08, 0.23)


@dataclass(frozen=True, eq=False)
class Method:
    """One way to find ET0.

    Attributes
    ----------
    name, title
        As options and tables write it, and as sentences do.
    explanation
        For the report, whose references the numbers in brackets are.
    equation
        A function of `physics.reference` or `physics.potential`, whose arguments are named as the
        fields of `Weather`. With None, the value is the record's own.
    measured
        The `INPUTS` that it takes from a record, when it is asked for by name.
    estimates_by
        Where the other inputs come from.
    intervals
        By time step, unless the model works them out.
    is_reference
        Whether it gives grass-reference ET0. If not, it gives a potential evapotranspiration.
    """

    name: str
    title: str
    explanation: str
    equation: str | None
    measured: tuple[str, ...] = ()
    estimates_by: Literal["model", "stand-ins"] | None = None
    intervals: dict[str, Interval] | None = None
    is_reference: bool = True

    @property
    def meaning(self) -> str:
        """What its values are, for titles and metadata."""
        if self.is_reference:
            return "grass reference evapotranspiration"
        return f"potential evapotranspiration by {self.title}"

    @property
    def caution(self) -> str:
        """What a reader must know of values that are not `is_reference`."""
        return (
            f"These values are {self.meaning}, and not grass-reference ET0. Do not use them with "
            "crop coefficients."
        )

    @property
    def is_estimate(self) -> bool:
        """Whether its values have an error of their own, beside that of the instruments."""
        return self.estimates_by is not None or self.intervals is not None


PENMAN_MONTEITH = Method(
    "penman-monteith",
    "Penman-Monteith",
    "the FAO-56 equation [1] on measured temperature, humidity, wind and radiation or sunshine.",
    equation="penman_monteith",
    measured=INPUTS,
)
BOOSTED = Method(
    "boosted",
    "the boosted model",
    "Penman-Monteith [1], with the humidity, wind or radiation that a station lacks estimated by a "
    "gradient-boosted model [2] from what it does record. Mapping from such estimates follows [3].",
    equation="penman_monteith",
    estimates_by="model",
)
HARGREAVES = Method(
    "hargreaves",
    "Hargreaves",
    "equation 52 of FAO-56 [1], from temperatures alone.",
    equation="hargreaves",
    intervals=_ROUGH,
)
PMT = Method(
    "pmt",
    "Penman-Monteith with FAO-56's stand-ins",
    "Penman-Monteith with FAO-56's stand-ins for humidity, wind and radiation [1].",
    equation="penman_monteith",
    estimates_by="stand-ins",
    intervals=_ROUGH,
)
GIVEN = Method("given", "the records' own ET0", "as the input states it.", equation=None)
PRIESTLEY_TAYLOR = Method(
    "priestley-taylor",
    "Priestley-Taylor",
    "Priestley and Taylor (1972), with a coefficient of 1.26 and the net radiation of FAO-56 [1].",
    equation="priestley_taylor",
    measured=("ea", "rs"),
    is_reference=False,
)
MAKKINK = Method(
    "makkink",
    "Makkink",
    "Makkink's formula with a coefficient of 0.65, from temperature and radiation or sunshine.",
    equation="makkink",
    measured=("rs",),
    is_reference=False,
)
OUDIN = Method(
    "oudin",
    "Oudin",
    "Oudin and others (2005), from mean temperature and latitude.",
    equation="oudin",
    is_reference=False,
)
THORNTHWAITE = Method(
    "thornthwaite",
    "Thornthwaite",
    "Thornthwaite (1948), from mean temperature, with the heat index of the whole record.",
    equation="thornthwaite",
    is_reference=False,
)
METHODS = {
    method.name: method
    for method in (
        *(PENMAN_MONTEITH, BOOSTED, HARGREAVES, PMT, GIVEN),
        *(PRIESTLEY_TAYLOR, MAKKINK, OUDIN, THORNTHWAITE),
    )
}
REFERENCE_METHODS = tuple(name for name, method in METHODS.items() if method.is_reference)
EXACT_METHODS = tuple(name for name, method in METHODS.items() if not method.is_estimate)


def methods_to_try(name: str) -> tuple[Method, ...]:
    """For the value of the `method` option: each record gets the first of these that it can."""
    if name == "auto":
        return PENMAN_MONTEITH, GIVEN, BOOSTED, PMT
    if METHODS[name] is BOOSTED:
        return BOOSTED, PMT  # the model needs a position and a monthly mean
    return (METHODS[name],)


def potential_method(name: str) -> Method | None:
    """The method that a value of the `method` option names, unless that gives ET0."""
    method = METHODS.get(name)
    return None if method is None or method.is_reference else method


def inputs_used(name: str) -> tuple[str, ...]:
    """The measured `INPUTS` that count under a value of the `method` option."""
    return INPUTS if name == "auto" else METHODS[name].measured
