"""One value for each station and month, from any mix of time steps: what a map is drawn from."""

from dataclasses import replace

import numpy as np

from etmap.errors import InputError
from etmap.estimate.methods import evaluate
from etmap.estimate.results import INPUTS, SOURCES, USED, Estimates, Flag, Results, table_of
from etmap.messages import option
from etmap.records.aggregate import to_monthly, to_normals, within_period
from etmap.records.stationset import StationSet
from etmap.settings.estimating import MethodSettings


def estimate_monthly(
    stations: StationSet,
    settings: MethodSettings | None = None,
    *,
    period: tuple[int, int] | None = None,
    each_year: bool = False,
    common_period: bool = False,
) -> Estimates:
    """Normals or, with `each_year`, a monthly series.

    ET0 is worked out for each record and then averaged, so a month is the mean of the days that
    `estimate` gives. It carries the method of most of them. For `common_period`, see `to_normals`.
    """
    if each_year or not common_period:
        stations = within_period(stations, period)
    step = "monthly" if each_year else "normal"
    results, findings = evaluate(stations, settings or MethodSettings(), finest_step=step)
    averageable = _as_records(stations.with_findings(findings), results)
    if each_year and (averageable.records["step"] == "normal").any():
        raise InputError(
            f"{option('each_year', True)} needs a year or a date on every record, but some are "
            "normals. Leave those out, or drop it."
        )
    if each_year:
        means = to_monthly(averageable)
    else:
        means = to_normals(averageable, period, common_period=common_period)
    return Estimates(table_of(means, _as_results(means, results.model_name)), means.findings)


def _as_records(stations: StationSet, results: Results) -> StationSet:
    """Results as records, with each label that occurs as a column of 0 and 1 to be averaged."""
    labels = {name: results.by(name) for name in SOURCES}
    labels |= {name: results.inputs >> bit & 1 > 0 for bit, name in enumerate(INPUTS)}
    labels |= {str(flag.name): results.flagged(flag) for flag in Flag}
    records = stations.records[["station", "step", "month", "year", "date"]].assign(
        et0=results.et0,
        half_width=np.nan_to_num(results.half_width),
        **dict(zip(USED, results.used, strict=True)),
        **{name: chosen.astype(np.float32) for name, chosen in labels.items() if chosen.any()},
    )
    return replace(stations, records=records).where(~results.open())


def _as_results(means: StationSet, model_name: str) -> Results:
    def shares(*names: str) -> np.ndarray:
        return np.nan_to_num(np.column_stack([means.values(name) for name in names]))

    def bits(chosen: np.ndarray) -> np.ndarray:
        return np.packbits(chosen, axis=1, bitorder="little")[:, 0]

    methods, half_width = shares(*SOURCES), means.values("half_width")
    results = Results(
        et0=means.values("et0"),
        half_width=np.where(half_width > 0, half_width, np.nan),
        method=methods.argmax(axis=1).astype(np.uint8),
        inputs=bits(shares(*INPUTS) >= 0.5),
        flags=bits(shares(*(str(flag.name) for flag in Flag)) > 0),
        used=np.stack([means.values(name) for name in USED]),
        model_name=model_name,
    )
    results.flag((methods > 0).sum(axis=1) > 1, Flag.MIXED_METHODS)
    return results
