"""ET0 of records, in a form that can be averaged into months and normals with all its labels."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.estimate.results import MEASURES, USED, Codes, Flag, Results, table_of
from etmap.estimate.stations import evaluate
from etmap.methods import METHODS
from etmap.records.stationset import StationSet
from etmap.settings.estimating import MethodSettings

_FLAG_NAMES = [flag.spelled for flag in Flag]


@dataclass(frozen=True, eq=False)
class Et0Records:
    """Stations whose records hold their ET0, with each label as a column of 0 and 1.

    ET0 is worked out for each record and then averaged, so a month is the mean of its days.
    """

    stations: StationSet
    model_name: str

    @classmethod
    def of(cls, stations: StationSet, settings: MethodSettings, *, step: str) -> "Et0Records":
        """The half-widths are those of means over this `step`."""
        results, findings = evaluate(stations, settings, finest_step=step)
        labels = {name: results.by(method) for name, method in METHODS.items()}
        labels |= {name: results.inputs >> bit & 1 > 0 for bit, name in enumerate(MEASURES)}
        labels |= {flag.spelled: results.flagged(flag) for flag in Flag}
        records = stations.records[["station", "step", "month", "year", "date"]].assign(
            et0=results.et0,
            half_width=np.nan_to_num(results.half_width),
            **dict(zip(USED, results.used, strict=True)),
            **{name: rows.astype(np.float32) for name, rows in labels.items() if rows.any()},
        )
        stations = replace(stations, records=records).with_findings(findings)
        return cls(stations.where(~results.open()), results.model_name)

    def table(self, means: StationSet) -> pd.DataFrame:
        """The output table of the averaged `stations`. A mean has its commonest method."""

        def shares(*names: str) -> Array:
            return np.nan_to_num(np.column_stack([means.values(name) for name in names]))

        def bits(chosen: Mask) -> Codes:
            return np.asarray(chosen @ 2 ** np.arange(chosen.shape[1]), np.uint16)

        methods, half_width = shares(*METHODS), means.values("half_width")
        results = Results(
            et0=means.values("et0"),
            half_width=np.where(half_width > 0, half_width, np.nan),
            method=methods.argmax(axis=1).astype(np.uint16),
            inputs=bits(shares(*MEASURES) >= 0.5),
            flags=bits(shares(*_FLAG_NAMES) > 0),
            used=np.stack([means.values(name) for name in USED]),
            model_name=self.model_name,
        )
        results.flag((methods > 0).sum(axis=1) > 1, Flag.MIXED_METHODS)
        return table_of(means, results)
