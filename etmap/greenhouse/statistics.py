"""The TVPD study's statistics.

They are agreement with the 1:1 line, how uptake follows each driver, whether advice would have
under- or over-watered, and whether classifiers can predict that from the weather.
"""

from math import isqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.greenhouse.backtest import FIVE_DRIVERS, SEED
from etmap.greenhouse.days import Days

_LINE = ("intercept", "slope", "p_intercept", "p_slope", "p_line")
_ROUNDING = 1e-9

STATUSES = ("under-watered", "sufficient", "over-watered")
CLASSIFIERS = ("forest", "knn", "commonest")
FEWEST_LABELS = 10
_BLOCKS = 5
Labels = NDArray[np.str_]


def one_to_one(*, observed: Array, predicted: Array) -> dict[str, float]:
    """Predicted regressed on observed, with Wald tests of intercept 0, slope 1, and both."""
    from scipy.special import fdtrc

    result = dict.fromkeys(_LINE, np.nan)
    freedom = len(observed) - 2
    if freedom < 1 or not _varies(observed):
        return result
    design = np.column_stack([np.ones(len(observed)), observed])
    line = np.linalg.lstsq(design, predicted)[0]
    result.update(intercept=line[0], slope=line[1])
    variance = np.sum((predicted - design @ line) ** 2) / freedom
    if np.sqrt(variance) > _ROUNDING * np.abs(observed).max():
        departure, inverse = line - (0, 1), np.linalg.pinv(design)
        each = fdtrc(1, freedom, departure**2 / (variance * np.sum(inverse**2, axis=1)))
        both = fdtrc(2, freedom, np.sum((design @ departure) ** 2) / (2 * variance))
        result.update(p_intercept=each[0], p_slope=each[1], p_line=both)
    return result


def correlations(days: Days) -> pd.DataFrame:
    """Pearson's r of each driver with uptake, its p-value, and its r with the other drivers."""
    from scipy.special import betainc

    table = pd.DataFrame({name: getattr(days, name) for name in ("uptake", *FIVE_DRIVERS)})
    matrix = table.corr(min_periods=3).drop("uptake")
    count = table.count().drop("uptake")
    r = matrix.pop("uptake")
    p = betainc((count - 2) / 2, 0.5, (1 - r**2).clip(lower=0))
    found = pd.DataFrame({"days": count, "r": r, "p": p}).join(matrix.add_prefix("r_"))
    return found[count > 0].rename_axis("driver").reset_index()


def _varies(values: Array) -> bool:
    return bool(np.ptp(values) > _ROUNDING * np.abs(values).max())


def drained_fraction(*, advised: Array, uptake: Array) -> Array:
    """The TVPD study's eq. 5. It is negative where the crop wanted more, and NaN for no water."""
    return (advised - uptake) / np.where(advised > 0, advised, np.nan)


def watering_status(fraction: Array) -> Labels:
    """Under-watered below 5 % drainage or with no water at all, over-watered above 35 %."""
    under, sufficient, over = STATUSES
    return np.select([fraction > 0.35, fraction >= 0.05], [over, sufficient], under)


def classify(drivers: Array, status: Labels) -> pd.DataFrame:
    """classifier, actual, predicted: each fifth of the days is predicted from those before it."""
    tables = []
    for block in np.array_split(np.arange(len(status)), _BLOCKS)[1:]:
        earlier = slice(block[0])
        for name, guess in _guesses(drivers[earlier], status[earlier], drivers[block]).items():
            columns = {"classifier": name, "actual": status[block], "predicted": guess}
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def confusion(guesses: pd.DataFrame) -> pd.DataFrame:
    """For each classifier, a row for each actual status and a column for each predicted one."""
    rows = pd.MultiIndex.from_product([CLASSIFIERS, STATUSES], names=["classifier", "actual"])
    counts = guesses.value_counts().unstack("predicted", fill_value=0)
    counts = counts.reindex(index=rows, columns=list(STATUSES), fill_value=0)
    wrong = guesses["actual"] != guesses["predicted"]
    table = counts.rename_axis(columns=None).assign(
        class_error=wrong.groupby([guesses["classifier"], guesses["actual"]]).mean()
    )
    overall = wrong.groupby(guesses["classifier"]).mean().rename("overall_error")
    return table.reset_index().join(overall, on="classifier")


def _guesses(known: Array, status: Labels, wanted: Array) -> dict[str, Labels]:
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    classifiers = (
        RandomForestClassifier(random_state=SEED),
        make_pipeline(StandardScaler(), KNeighborsClassifier(isqrt(len(status)))),
        DummyClassifier(strategy="most_frequent"),
    )
    return {
        name: classifier.fit(known, status).predict(wanted)
        for name, classifier in zip(CLASSIFIERS, classifiers, strict=True)
    }
