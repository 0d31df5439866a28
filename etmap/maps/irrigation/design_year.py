"""The year that irrigation is planned for, at any places."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from etmap.arrays import Array
from etmap.crops.climate import CropClimate
from etmap.errors import Finding, InputError
from etmap.maps import world
from etmap.maps.derived import DryYear, whole_years
from etmap.maps.inputs import Inputs
from etmap.maps.source import Source
from etmap.maps.stations.review import FAR_KM, OUT_OF_REACH_KM
from etmap.maps.stations.source import StationSource
from etmap.maps.timeline import MEAN_YEAR
from etmap.messages import option, percent
from etmap.physics.calendar import MONTH_NAMES
from etmap.settings.water import WaterSettings
from etmap.spatial.lattice import on_lattice
from etmap.spatial.places import Places

# ET0 and rain in mm/day, and the weather, each shaped (12, places). A dry year also holds the
# mean year's ET0 and rain, as `mean_et0` and `mean_rain`.
Months = dict[str, Array]
_FOR_KC = ("tmax", "tmin", "u2")
_FROM_WORLD = "etmap's world climate, with no local record"
_ROUGH_RAIN = "Its rain is rough, so add a rain gauge before you design with it."


@dataclass(frozen=True)
class Origins:
    """Where ET0 and rain come from, in words, and what the user should know of that."""

    et0: str
    rain: str
    findings: tuple[Finding, ...]

    def after(self, findings: Iterable[Finding]) -> "Origins":
        """The same, with earlier findings in front."""
        return replace(self, findings=(*findings, *self.findings))


@dataclass(frozen=True, eq=False)
class DesignYear:
    """The mean or the dry year, at any places."""

    inputs: Inputs
    et0: Source
    rain: Source
    rain_method: str
    origins: Origins
    mean: "DesignYear | None" = None  # of a dry year

    @classmethod
    def of(cls, inputs: Inputs, settings: WaterSettings, near: Places) -> "DesignYear":
        """The sources for places like those `near`."""
        et0, (rain, findings) = inputs.et0, rain_source(inputs, near)
        if MEAN_YEAR not in et0.timeline.spans:
            raise InputError(
                f"Irrigation need takes a whole year, and there is no ET0{_absent_months(et0)}."
            )
        period = f", {inputs.period}" if inputs.period else ""
        origins = Origins(
            origin_of(et0, "stations") + period + _error_of(et0, near),
            origin_of(rain, "rain gauges") + _error_of(rain, near),
            findings,
        )
        mean = cls(inputs, et0, rain, settings.effective_rain, origins)
        if not settings.dry_year:
            return mean
        series, years = inputs.series, settings.years
        et0, rain = (
            DryYear(own, whole_years(own, years, purpose=option("dry_year", True)), high=high)
            for own, high in ((series.et0, True), (series.rain or world.rain_of_world(), False))
        )
        return replace(mean, et0=et0, rain=rain, mean=mean)

    def at(self, places: Places) -> Months:
        """At a few places."""
        mean = self.mean._water(places) if self.mean else {}
        beside = {f"mean_{name}": values for name, values in mean.items()}
        return self._water(places) | beside | self.inputs.weather(places)

    def on_cells(self, places: Places) -> CropClimate:
        """At many. The weather only adjusts Kc a little, so a coarse lattice serves for it."""

        def weather(nodes: Places) -> Array:
            return np.concatenate(list(self.inputs.weather(nodes, *_FOR_KC).values()))

        parts = np.split(on_lattice(weather, places), len(_FOR_KC))
        months = self._water(places) | dict(zip(_FOR_KC, parts, strict=True))
        return crop_climate(months, self.rain_method)

    def _water(self, places: Places) -> Months:
        return {own.quantity.name: own.values(places, MEAN_YEAR) for own in (self.et0, self.rain)}


def crop_climate(months: Months, rain_method: str) -> CropClimate:
    """What of a year the crops need."""
    return CropClimate(
        **{name: months[name] for name in ("et0", *_FOR_KC)},
        rain_mm=months["rain"] * MEAN_YEAR.days[:, None],
        rain_method=rain_method,
    )


def mean_year(months: Months) -> Months:
    """The year that seasons are fitted to. A farmer's calendar is the same in a dry year."""
    return months | {name: months.get(f"mean_{name}", months[name]) for name in ("et0", "rain")}


def months_text(chosen: Iterable[object]) -> str:
    """` in Jun, Jul` for a flag for each month, and nothing if all are set or none."""
    names = [name[:3] for name, flag in zip(MONTH_NAMES, chosen, strict=True) if flag]
    return f" in {', '.join(names)}" if 0 < len(names) < 12 else ""


def _absent_months(source: Source) -> str:
    known = {month for span in source.timeline.spans for month in span.months}
    return months_text(month not in known for month in range(12))


def rain_source(inputs: Inputs, near: Places) -> tuple[Source, tuple[Finding, ...]]:
    """Recorded rain if there is a whole year of it within reach, or else the world climate's."""
    rain, why = inputs.rain, "There is no usable rain record"
    km = rain.distance_km(near) if isinstance(rain, StationSource) else np.zeros(1)
    if rain and MEAN_YEAR not in rain.timeline.spans:
        why, rain = f"The records have no rain{_absent_months(rain)}", inputs.background.rain
    elif km.min() > OUT_OF_REACH_KM:
        rain, why = inputs.background.rain, "There is no rain record near"
    if rain is None or rain.name == "world":
        message = f"{why}, so the world climate's rain is used. {_ROUGH_RAIN}"
        return world.rain_of_world(), (Finding("world-rain", message),)
    if isinstance(rain, StationSource) and (far := np.mean(km > FAR_KM)):
        part = f" of {percent(float(far))} of the places" if far < 1 else ""
        guide = (
            f", so rain there is mainly that of {rain.background.meaning}"
            if rain.background
            else ""
        )
        message = f"There is no rain record within {FAR_KM:g} km{part}{guide}."
        return rain, (Finding("far-from-gauges", message, "warning" if far > 0.2 else "note"),)
    return rain, ()


def origin_of(source: Source, stations: str) -> str:
    """Where a source's values come from, given what its stations are called."""
    if isinstance(source, StationSource):
        guide = f", guided by {source.background.meaning}" if source.background else ""
        return f"{stations}{guide}"
    return _FROM_WORLD if source.name == "world" else "climate grids"


def _error_of(source: Source, places: Places) -> str:
    """How far the annual total may be out at a typical one of the places, if that is known."""
    if not source.has_annual_error:
        return ""
    totals = MEAN_YEAR.days @ source.values(places, MEAN_YEAR)
    errors = source.annual_half_width(places)
    if not (known := np.isfinite(totals + errors)).any():
        return ""
    total, error = np.median(totals[known]), np.median(errors[known])
    typically = "typically " * (len(places) > 1)
    return (
        f"; {typically}{total:,.0f} mm in the mean year, within {error:,.0f} mm nine times in ten"
    )
