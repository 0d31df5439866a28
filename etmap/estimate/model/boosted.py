"""The `boosted` predictor: XGBoost trees for each driver, averaged with a smooth model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from etmap.arrays import Array
from etmap.errors import ModelError
from etmap.estimate import drivers
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.features import Features, matrix
from etmap.estimate.model.smooth import Smooth, fit_smooth
from etmap.estimate.normals import Normals

if TYPE_CHECKING:
    from types import ModuleType

    from xgboost import Booster

TREE_SHARE = 1 / 3  # the smooth model is better near its data, the trees far from it
_TREE_SETTINGS = {
    "max_depth": 7,
    "subsample": 0.7,
    "colsample_bynode": 0.2,
    "max_bin": 64,
    "nthread": 1,  # the same trees on any machine
}


@dataclass(frozen=True)
class Effort:
    """How much work goes into a fit."""

    rounds: int
    learning_rate: float
    wave_blocks: int


FULL = Effort(rounds=200, learning_rate=0.08, wave_blocks=24)
QUICK = Effort(rounds=40, learning_rate=0.25, wave_blocks=4)


@dataclass(frozen=True)
class Boosted:
    """Estimates humidity, wind and radiation from temperatures and place."""

    name: ClassVar[str] = "boosted"
    trees: tuple["Booster", ...]
    smooth: Smooth

    def predict(self, normals: Normals, features: Features) -> tuple[Array, Array]:
        """Drivers by station and month, and the ET0 to add to what they give: here, none."""
        stand_ins, table = _stand_ins(normals), _tree_table(features)
        from_trees = np.column_stack([trees.inplace_predict(table) for trees in self.trees])
        blend = TREE_SHARE * from_trees.reshape(stand_ins.shape)
        blend = blend + (1 - TREE_SHARE) * self.smooth.predict(features, stand_ins)
        return blend, np.zeros(normals.recorded.shape)


def fit_boosted(examples: Examples, *, seed: int = 0, quick: bool = False) -> Boosted:
    """Fit the predictor. `quick` takes about a fifth of the time, for a little more error."""
    effort = QUICK if quick else FULL
    known = ~np.isnan(examples.et0)
    # An error in a driver costs more where ET0 is high.
    weights = (examples.weights[:, None] * (examples.features.monthly["formula_mean"] + 1))[known]
    table = _tree_table(examples.features)[known.ravel()]
    trees = tuple(
        _fit_trees(table, target, weights / weights.mean(), effort=effort, seed=seed)
        for target in examples.drivers[known].T
    )
    smooth = fit_smooth(
        examples.features,
        _stand_ins(examples.normals),
        targets=np.where(known[..., None], examples.drivers, np.nan),
        weights=examples.weights,
        blocks=min(effort.wave_blocks, 1 + len(examples) // 25),
        seed=seed,
    )
    return Boosted(trees, smooth)


def load_trees(data: bytes) -> "Booster":
    """Trees from XGBoost's UBJ format."""
    if not data.startswith(b"{"):  # on empty data XGBoost would abort the process
        raise ValueError("not UBJ")
    trees: Booster = _xgboost().Booster({"nthread": 1}, model_file=bytearray(data))
    return trees


def _fit_trees(
    table: Array, target: Array, weights: Array, *, effort: Effort, seed: int
) -> "Booster":
    xgboost = _xgboost()
    data = xgboost.QuantileDMatrix(
        table, target, weight=weights, max_bin=_TREE_SETTINGS["max_bin"], nthread=1
    )
    settings = {"eta": effort.learning_rate, "min_child_weight": min(20, len(table) / 20)}
    trees: Booster = xgboost.train(_TREE_SETTINGS | settings | {"seed": seed}, data, effort.rounds)
    return trees


def _tree_table(features: Features) -> Array:
    return matrix(features.columns() | features.diagonals()).astype(np.float32)


def _stand_ins(normals: Normals) -> Array:
    return drivers.drivers_of(drivers.with_stand_ins(normals.weather.temperatures_only()))


def _xgboost() -> "ModuleType":
    try:
        import xgboost
    except ValueError as error:  # its own error when the compiled library cannot load
        raise ModelError(
            "XGBoost cannot load its library. On macOS, run `brew install libomp`. "
            "Only training, and models from etmap's first release, need it."
        ) from error
    return xgboost
