"""A calibration: each zone's model and the days behind it, and the file that keeps them."""

import json
from collections.abc import Iterable
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, ValidationError

from etmap.arrays import Array
from etmap.errors import Finding, ModelError
from etmap.greenhouse.auto import RECENT_DAYS, AutoModel, fit_auto
from etmap.greenhouse.days import FEWEST_DAYS, Days, KcCurve, Stored, day_date
from etmap.greenhouse.tvpd import SIGNIFICANCE, TvpdModel, davies_test, fit_tvpd, held_out_rmse
from etmap.messages import option
from etmap.settings.greenhouse import Basis

FORMAT_VERSION = 1
_LARGEST_FILE = 10_000_000  # bytes; a zone takes about 1,000


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lowest value comes first")
    return bounds


Range = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], AfterValidator(_ordered)]


class CalibrationRange(Stored):
    """The days that a model was calibrated on, with their lowest and highest values."""

    days: int = Field(ge=FEWEST_DAYS)
    first_day: date
    last_day: date
    radiation: Range
    vpd: Range
    uptake: Range

    @classmethod
    def of(cls, days: Days) -> Self:
        return cls(
            days=len(days),
            first_day=day_date(float(days.day.min())),
            last_day=day_date(float(days.day.max())),
            radiation=_range(days.radiation),
            vpd=_range(days.vpd),
            uptake=_range(days.uptake),
        )


class ZoneCalibration(Stored):
    """One zone's model. `davies_p` tests for a change with VPD, whether or not one is fitted."""

    equation: Annotated[AutoModel | TvpdModel, Field(discriminator="model")]
    davies_p: float | None = Field(ge=0, le=1)
    seen: CalibrationRange


class Calibration(Stored):
    """What `etmap greenhouse calibrate` saves.

    Attributes
    ----------
    basis : {"tray", "plant", "m²"} or None
        What the litres are for. With None, volumes are in the unit of the log.
    crop : KcCurve
        The crop coefficient through the season.
    zones : dict of str to ZoneCalibration
        For each zone, the `equation` of daily uptake in radiation (MJ/m²/day) and VPD (kPa),
        Davies' p-value for a breakpoint, and the range of the days that were `seen`.
    """

    format: Literal["etmap greenhouse calibration"] = "etmap greenhouse calibration"
    format_version: int = Field(default=FORMAT_VERSION, ge=1)
    basis: Basis | None
    crop: KcCurve
    zones: dict[str, ZoneCalibration] = Field(min_length=1)

    _findings: tuple[Finding, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was found while it was made. A file does not keep them."""
        return self._findings

    def noting(self, findings: Iterable[Finding]) -> Self:
        """The same with these findings."""
        noted = self.model_copy()
        noted._findings = tuple(findings)
        return noted

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Calibration) and dict(self) == dict(other)

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def calibrate_zone(days: Days, *, model: str, crop: KcCurve, area: float) -> ZoneCalibration:
    """Fit `tvpd` to all the days, or `auto` to the recent ones."""
    equation: AutoModel | TvpdModel
    if model == "tvpd":
        error = {"held_out_rmse": held_out_rmse(days, crop)}
        equation = fit_tvpd(days, crop, area=area).model_copy(update=error)
    else:
        days = days[-RECENT_DAYS:]
        equation = fit_auto(days, crop)
    reference = days.uptake / crop.coefficient(days.day)
    p = davies_test(uptake=reference, vpd=days.vpd, radiation=days.radiation)
    return ZoneCalibration(equation=equation, davies_p=p, seen=CalibrationRange.of(days))


def doubts(name: str, zone: ZoneCalibration) -> list[Finding]:
    """Reasons not to trust a free TVPD fit."""
    fit = zone.equation
    if not isinstance(fit, TvpdModel):
        return []
    reasons = {
        "a coefficient is negative": min(fit.c1, fit.c2, fit.d1, fit.d2) < 0,
        "Davies' test does not support the breakpoint": (
            fit.breakpoint is not None and (zone.davies_p is None or zone.davies_p >= SIGNIFICANCE)
        ),
        "its error on days left out is over a quarter of the highest uptake": (
            fit.held_out_rmse > zone.seen.uptake[1] / 4
        ),
    }
    found = "; ".join(reason for reason, holds in reasons.items() if holds)
    message = f"{name}: the tvpd fit is doubtful: {found}. {option('model', 'auto')} is safer."
    return [Finding("doubtful-tvpd", message, subject=name)] if found else []


def is_calibration_file(source: str | PathLike[str]) -> bool:
    """Whether a file is meant as a calibration and not as a log, whatever its name."""
    path = Path(source)
    if path.suffix.lower() == ".json":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"etmap greenhouse calibration" in file.read(200)


def load_calibration(path: Path) -> Calibration:
    """Read a calibration file."""
    remedy = "Make it again with `etmap greenhouse calibrate`."
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ModelError(f"{path} is too large to be a calibration. {remedy}")
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path} was made by a newer etmap. Upgrade etmap to read it.")
        return Calibration.model_validate(content)
    except OSError as error:
        raise ModelError(f"{path}: cannot read the calibration ({error.strerror}).") from error
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise ModelError(f"{path} is damaged or not a calibration ({fault}). {remedy}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ModelError(f"{path} is damaged or not a calibration. {remedy}") from error


def _range(values: Array) -> tuple[float, float]:
    return float(values.min()), float(values.max())
