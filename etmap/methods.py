"""The ways to find ET0, in one table. Options, stations, grids and reports all go by it.

To add a formula, write its function in `physics.reference` and give it a row here.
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
        A function of `physics.reference`, whose arguments are named as the fields of `Weather`.
        With None, the value is the record's own.
    measured
        The `INPUTS` that it takes from a record, when it is asked for by name.
    estimates_by
        Where the other inputs come from.
    intervals
        By time step, unless the model works them out.
    """

    name: str
    title: str
    explanation: str
    equation: str | None
    measured: tuple[str, ...] = ()
    estimates_by: Literal["model", "stand-ins"] | None = None
    intervals: dict[str, Interval] | None = None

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
METHODS = {method.name: method for method in (PENMAN_MONTEITH, BOOSTED, HARGREAVES, PMT, GIVEN)}
EXACT_METHODS = tuple(name for name, method in METHODS.items() if not method.is_estimate)


def methods_to_try(name: str) -> tuple[Method, ...]:
    """For the value of the `method` option: each record gets the first of these that it can."""
    if name == "auto":
        return PENMAN_MONTEITH, GIVEN, BOOSTED, PMT
    if METHODS[name] is BOOSTED:
        return BOOSTED, PMT  # the model needs a position and a monthly mean
    return (METHODS[name],)


def inputs_used(name: str) -> tuple[str, ...]:
    """The measured `INPUTS` that count under a value of the `method` option."""
    return INPUTS if name == "auto" else METHODS[name].measured
