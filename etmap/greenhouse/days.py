"""What the uptake models share: a zone's days as plain arrays, and the crop coefficient."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from etmap.arrays import Array
from etmap.settings.greenhouse import KcSettings

if TYPE_CHECKING:
    import pandas as pd

FEWEST_DAYS = 5
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True, kw_only=True)
class Days:
    """Days in time order, numbered by `day_number`, with NaN for what was not logged.

    Radiation is in MJ/m²/day, VPD in kPa, temperature in °C and relative humidity in %. Uptake is
    in litres a day, or in the log's unit if it does not say what the litres are for.
    """

    day: Array
    radiation: Array
    vpd: Array
    uptake: Array
    temperature: Array
    rh: Array

    @classmethod
    def from_table(cls, table: "pd.DataFrame") -> "Days":
        """From one zone's rows of a daily log."""
        names = ["radiation", "vpd", "uptake", "temperature", "rh"]
        values = table.reindex(columns=names).to_numpy(dtype=float)
        day = table["date"].to_numpy("datetime64[D]").astype(float)
        return cls(day=day, **dict(zip(names, values.T, strict=True)))

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Days":
        return Days(**{name: values[rows] for name, values in vars(self).items()})

    @property
    def dates(self) -> NDArray[np.datetime64]:
        return self.day.astype("int64").astype("datetime64[D]")


def day_number(when: date) -> int:
    """Days since 1970."""
    return (when - _EPOCH).days


def day_date(number: float) -> date:
    """The inverse of `day_number`."""
    return _EPOCH + timedelta(days=int(number))


class Stored(BaseModel):
    """Frozen and checked, so that a damaged file cannot turn into advice."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class KcCurve(KcSettings):
    """The crop coefficient through the season."""

    def coefficient(self, day: Array) -> Array:
        """Kc on each day (eq. 4 of the TVPD study, by the calendar and not by observation)."""
        if self.topping is None or self.end is None:
            return np.full(len(day), self.kc)
        span = [day_number(self.topping), day_number(self.end)]
        return np.asarray(np.interp(day, span, [self.kc, self.kc_end]))
