"""One variable of one file, whatever the file's format."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from etmap.arrays import Array, Indices
from etmap.climate.grids.lattice import Block, GridLattice
from etmap.errors import InputError
from etmap.weather.dates import Dates

# Called with the records, rows and columns as the file numbers them.
WindowReader = Callable[[Indices, slice, slice], Array]
# Called with an array's name and its file's; gives the variable that the user says it is.
Chooser = Callable[[str, str], str | None]
_SCENARIO = re.compile(r"(?<![a-z])(?:ssp\d{3}|rcp\d\d)(?!\d)")


@dataclass(frozen=True, eq=False)
class Cube:
    """Values by record, row and column, and what the file says about them."""

    file: str  # its whole path, which tells namesakes apart
    label: str  # the file as messages name it
    name: str
    variable: str | None  # None if it is nothing that etmap uses
    unit: str
    about: str  # its descriptions and its file's name, in lower case
    lattice: GridLattice
    dates: Dates  # one 0 if it has no time
    reader: WindowReader
    hours: Array | None = None  # since 1970 in UTC, where the file has a clock
    calendar: str = "standard"
    climate_model: str = ""
    member: str = ""  # of an ensemble on an axis, where all its members are read
    shares_file: bool = False  # with other arrays, which the file's name may speak of instead

    def __str__(self) -> str:
        return self.label if self.name in self.label else f"{self.label} ({self.name})"

    @property
    def scenario(self) -> str | None:
        """Such as `ssp245`."""
        return next(iter(_SCENARIO.findall(self.about)), None)

    def without(self, marks: Sequence[float]) -> "Cube":
        """The same, with no data wherever it holds one of these values."""

        def reader(records: Indices, rows: slice, columns: slice) -> Array:
            values = self.reader(records, rows, columns)
            return np.where(np.isin(values, np.array(marks, np.float32)), np.nan, values)

        return replace(self, reader=reader) if marks else self

    def read(self, records: Indices, block: Block) -> Array:
        """Unpacked values in the file's unit, as float32 with NaN for no data."""
        rows = self.lattice.file_rows[block.rows]
        columns = self.lattice.file_columns.take(block.columns, mode="wrap")
        parts = []
        for run in np.split(columns, np.flatnonzero(np.abs(np.diff(columns)) > 1) + 1):
            try:
                stored = self.reader(records, _span(rows), _span(run))
            except (OSError, RuntimeError) as error:
                raise InputError(
                    f"{self.label}: is damaged or cut short. Copy it again."
                ) from error
            parts.append(stored[:, _within(rows)][:, :, _within(run)])
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)


def _span(indices: Indices) -> slice:
    return slice(int(indices.min()), int(indices.max()) + 1)


def _within(indices: Indices) -> slice | Indices:
    """Where indices lie in their span; a slice where it can be, which copies nothing."""
    for step in (1, -1):
        if (np.diff(indices) == step).all():
            return slice(None, None, step)
    return np.asarray(indices - indices.min())
