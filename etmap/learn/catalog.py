"""The ten learners by name. Importing this loads none of them.

They are those of the study that mapped ET0 in Pakistan (Water 14(10), 1666).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from etmap.errors import check_choice

if TYPE_CHECKING:
    from etmap.learn.base import Learner

# The module, the class, and the settings in which that study departs from the class's defaults.
_RECIPES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "tree": ("trees", "PrunedTree", {}),
    "tree-boost": ("trees", "TreeBoost", {}),
    "forest": ("trees", "Forest", {}),
    "mlp": ("networks", "MLP", {}),
    "grnn": ("kernels", "GRNN", {"kernel": "auto", "per_input": True}),
    "cascade": ("networks", "CascadeCorrelation", {}),
    "rbf": ("kernels", "RBFNetwork", {}),
    "gep": ("gep", "GEP", {}),
    "gmdh": ("gmdh", "GMDH", {}),
    "svm": ("kernels", "SVM", {}),
}

LEARNERS = tuple(_RECIPES)


def make_learner(name: str, *, seed: int = 0, **settings: Any) -> "Learner":
    """An unfitted scikit-learn estimator. Pass `groups` to its `fit` where rows come in groups."""
    check_choice("learner", name, LEARNERS)
    module, estimator, defaults = _RECIPES[name]
    build = getattr(import_module(f"etmap.learn.{module}"), estimator)
    learner: Learner = build(**{"random_state": seed, **defaults, **settings})
    return learner
