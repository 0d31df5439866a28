"""Fitted learners as bytes: a NumPy `.npz` archive of plain arrays, with no pickle.

The archive holds `format`, `kind`, and the fields of a `Predictor` under `inputs.`, `target.` and
`core.`. Reading it needs no scikit-learn, so it outlives the version that trained it.
"""

import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from etmap.errors import ModelError
from etmap.learn.predictors.frame import Frame, Predictor
from etmap.learn.predictors.genes import Chromosome
from etmap.learn.predictors.kernels import KernelAverage, KernelSum
from etmap.learn.predictors.networks import Cascade, Perceptron, PolynomialNetwork
from etmap.learn.predictors.trees import TreeSum

if TYPE_CHECKING:
    from etmap.learn.base import Learner

FORMAT = 1

_CORES: dict[str, type] = {
    "tree-sum": TreeSum,
    "kernel-average": KernelAverage,
    "kernel-sum": KernelSum,
    "perceptron": Perceptron,
    "cascade": Cascade,
    "polynomial-network": PolynomialNetwork,
    "chromosome": Chromosome,
}
_KINDS = {core: kind for kind, core in _CORES.items()}
# What unpacking a damaged archive can raise.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    MemoryError,  # an array's header may claim any size
    TypeError,
    ValueError,
)


def dump_learner(fitted: "Learner | Predictor") -> bytes:
    """What a fitted learner, or one that was loaded, needs in order to predict."""
    predictor = fitted if isinstance(fitted, Predictor) else fitted.predictor_
    arrays: dict[str, Any] = {"format": FORMAT, "kind": _KINDS[type(predictor.core)]}
    for part, value in vars(predictor).items():
        arrays |= {f"{part}.{name}": array for name, array in vars(value).items()}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def load_learner(data: bytes) -> Predictor:
    """The learner that `dump_learner` wrote. Raises ModelError if it is damaged or too new."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as arrays:
            return _read(arrays)
    except DAMAGE as error:
        raise ModelError("The saved learner is damaged. Copy it again, or retrain it.") from error


def _read(arrays: Mapping[str, Any]) -> Predictor:
    if (version := int(arrays["format"])) > FORMAT:
        raise ModelError(
            f"The saved learner has format {version}, and this etmap reads up to {FORMAT}. "
            "Upgrade etmap to use it."
        )
    predictor = Predictor(
        inputs=part_of(Frame, "inputs", arrays),
        target=part_of(Frame, "target", arrays),
        core=part_of(_CORES[str(arrays["kind"])], "core", arrays),
    )
    # Arrays that do not fit together should fail here, not halfway through a map.
    corners = np.stack([predictor.inputs.low, predictor.inputs.high])
    if not np.isfinite(predictor.predict(corners)).all():
        raise ValueError("The learner predicts no number.")
    return predictor


def part_of(kind: type, prefix: str, arrays: Mapping[str, Any]) -> Any:
    """A dataclass of arrays, from those named `prefix.field`."""
    values = {field.name: arrays[f"{prefix}.{field.name}"] for field in fields(kind)}
    return kind(**{name: v.item() if v.ndim == 0 else v for name, v in values.items()})
