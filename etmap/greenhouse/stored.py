"""The base of everything that a calibration file holds."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """Frozen and checked, so that a damaged file cannot turn into advice."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
