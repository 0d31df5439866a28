"""A scenario: today's climate from the stations, changed month by month as a model's changes.

A climate model is often far out at a place, but its change is worth more than its level. So only
the change is taken from it (the delta method).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.errors import Finding
from etmap.maps.area import RegionSample
from etmap.maps.source import Review, Source
from etmap.maps.timeline import MEAN_YEAR, TimeSpan
from etmap.quantities import ET0, Quantity
from etmap.spatial.lattice import Lattice
from etmap.spatial.places import Places
from etmap.tables.spelling import words

_SHIFTED = ("tmax", "tmin")  # by the model's difference; the rest change by its ratio
# A month with almost nothing in the baseline, in mm/day, could give any ratio. Both
# limits are round figures, which only a desert's rain or a polar winter's ET0 meets.
_LEAST_BASE, _MOST_RATIO = 0.1, 4.0


@dataclass(frozen=True, eq=False)
class Member:
    """One run of a climate model: its sources of the mean year, then and now."""

    period: Mapping[Quantity, Source]
    baseline: Mapping[Quantity, Source]

    def change(self, quantity: Quantity, places: Places) -> Array:
        """The difference or the ratio, (month, place). It varies slowly, so a lattice serves."""
        lattice = Lattice.around(places)
        change = lattice.interpolate(self._change(quantity, lattice.nodes))
        if (at_edge := np.isnan(change).any(axis=0)).any():
            change[:, at_edge] = self._change(quantity, places[at_edge])
        return change

    def _change(self, quantity: Quantity, places: Places) -> Array:
        new, old = (x[quantity].values(places, MEAN_YEAR) for x in (self.period, self.baseline))
        if quantity.name in _SHIFTED:
            return np.asarray(new - old)
        return np.asarray(np.minimum(1 + (new - old) / np.maximum(old, _LEAST_BASE), _MOST_RATIO))


@dataclass(frozen=True, eq=False)
class Scenario:
    """The mean change of some members from a baseline to a period."""

    members: Mapping[str, Member]
    period: str
    baseline: str
    findings: Sequence[Finding] = ()

    def each_member(self) -> dict[str, "Scenario"]:
        """The scenario of each member alone, if there are several."""
        if len(self.members) == 1:
            return {}
        return {name: replace(self, members={name: x}) for name, x in self.members.items()}

    def changes(self, quantity: Quantity) -> bool:
        """Whether every member has the quantity in both times."""
        return all(quantity in x.period and quantity in x.baseline for x in self.members.values())

    def applied(self, quantity: Quantity, places: Places, today: Array, months: list[int]) -> Array:
        """Values whose last axes are some calendar months (from 0) and the places, as changed."""
        if not self.changes(quantity):
            return today

        def change_of(member: Member) -> Array:
            key = member, quantity
            return places.remembered(key, None, lambda: member.change(quantity, places))

        change = np.mean([change_of(member) for member in self.members.values()], axis=0)
        change = change[months].astype(today.dtype)
        return np.asarray(today + change if quantity.name in _SHIFTED else today * change)

    @property
    def in_words(self) -> str:
        """To follow the name of today's source."""
        whose = "the grids" if len(self.members) == 1 else f"the mean of {len(self.members)} runs"
        return f"with the monthly change of {whose} from {self.baseline} to {self.period}"


def member_stem(name: str) -> str:
    """A member as part of the name of a column or a file: `member_2`, `member_miroc6`."""
    return "_".join(["member", *words(name.removeprefix("member "))])


class ChangedSource(Source):
    """Today's source under a scenario. Its intervals are today's, and lack the model's error."""

    def __init__(self, today: Source, scenario: Scenario) -> None:
        self.today, self._scenario = today, scenario
        self.quantity, self.timeline, self.name = today.quantity, today.timeline, today.name
        self.origin = f"{today.origin}, {scenario.in_words}"
        self.description = f"{today.description}, {scenario.in_words}"
        self.summary = f"{today.summary}, {scenario.in_words}"
        self.period, self.is_local = scenario.period, today.is_local

    def _values(self, places: Places, span: TimeSpan) -> Array:
        return self._changed(self.today.values, places, span)

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        return self._changed(self.today.half_widths, places, span)

    def _changed(
        self, of_today: Callable[[Places, TimeSpan], Array], places: Places, span: TimeSpan
    ) -> Array:
        return self._scenario.applied(self.quantity, places, of_today(places, span), span.months)

    def annual_half_width(self, places: Places) -> Array:
        return np.asarray(self.today.annual_half_width(places) * self._ratios(places).mean(axis=0))

    def _ratios(self, places: Places) -> Array:
        ones = np.ones((12, len(places)), np.float32)
        return self._scenario.applied(self.quantity, places, ones, MEAN_YEAR.months)

    def unseen_share(self, places: Places) -> Array:
        return self.today.unseen_share(places)

    def nearest_km(self, places: Places, span: TimeSpan) -> Array:
        return self.today.nearest_km(places, span)

    def reaches(self, places: Places, span: TimeSpan) -> Mask:
        return self.today.reaches(places, span)

    def stations_affecting(self, places: Places, slack_km: float = 0.0) -> "pd.Series[bool]":
        return self.today.stations_affecting(places, slack_km)

    def findings_at(self, places: Places, names: Sequence[str]) -> list[Finding]:
        return [*self.today.findings_at(places, names), *self._beyond_grids(places)]

    def review(self, sample: RegionSample) -> Review:
        review = self.today.review(sample)
        findings = [*review.findings, *self._beyond_grids(sample.land)]
        return replace(review, source=self, findings=findings)

    def _beyond_grids(self, places: Places) -> list[Finding]:
        if self.quantity != ET0 or not len(places):
            return []
        if np.isfinite(self._ratios(places)).all():
            return []
        message = "The scenario's grids, or one of its runs, lack some places, which get no value."
        return [Finding("grid-gaps", message)]
