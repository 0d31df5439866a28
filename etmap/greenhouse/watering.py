"""Whether advice would have under- or over-watered, and whether the weather foretells it."""

from math import isqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.greenhouse.learners import SEED

STATUSES = ("under-watered", "sufficient", "over-watered")
CLASSIFIERS = ("forest", "knn", "commonest")
FEWEST_LABELS = 10
_BLOCKS = 5
Labels = NDArray[np.str_]


def drained_fraction(*, advised: Array, uptake: Array) -> Array:
    """The TVPD study's eq. 5. It is negative where the crop wanted more, and NaN for no water."""
    return (advised - uptake) / np.where(advised > 0, advised, np.nan)


def watering_status(fraction: Array) -> Labels:
    """Under-watered below 5 % drainage or with no water at all, over-watered above 35 %."""
    under, sufficient, over = STATUSES
    return np.select([fraction > 0.35, fraction >= 0.05], [over, sufficient], under)


def classify(drivers: Array, status: Labels) -> pd.DataFrame:
    """classifier, actual, predicted: each fifth of the days is foretold from those before it."""
    blocks = np.array_split(np.arange(len(status)), _BLOCKS)[1:]
    return pd.concat(
        pd.DataFrame({"classifier": name, "actual": status[block], "predicted": guess})
        for block in blocks
        for name, guess in _guesses(drivers[: block[0]], status[: block[0]], drivers[block]).items()
    )


def confusion(guesses: pd.DataFrame) -> pd.DataFrame:
    """For each classifier, a row for each actual status and a column for each foretold one."""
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
