"""Model files: a zip of JSON, NumPy arrays and XGBoost's UBJ, versioned and with no pickle."""

import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from etmap.errors import ModelError
from etmap.estimate import drivers
from etmap.estimate.model.boosted import Boosted, load_trees
from etmap.estimate.model.domain import Domain
from etmap.estimate.model.learned import Learned
from etmap.estimate.model.smooth import Smooth
from etmap.estimate.model.trained import Model, Predictor
from etmap.estimate.normals import Normals
from etmap.estimate.weather import INPUT_FIELDS, Weather
from etmap.learn.storage import DAMAGE, dump_learner, load_learner

FORMAT = 1
BUNDLED_MODEL = Path(__file__).parents[2] / "data" / "boosted.etmodel"
_KIND = "etmap model"
_MOST_BYTES = 500_000_000  # unpacked; a hundred times the bundled model


def model_bytes(model: Model) -> bytes:
    """The content of a model file; the same model always gives the same bytes."""
    predictor = model.predictor
    header = {"kind": _KIND, "format": FORMAT, "learner": predictor.name, "about": model.about}
    arrays: dict[str, Any] = {"covariance": model.covariance, "factor": model.factor}
    arrays |= {f"domain/{name}": values for name, values in vars(model.domain).items()}
    if isinstance(predictor, Boosted):
        arrays |= {f"smooth/{name}": values for name, values in vars(predictor.smooth).items()}
        members = {
            f"trees/{name}.ubj": bytes(trees.save_raw("ubj"))
            for name, trees in zip(drivers.NAMES, predictor.trees, strict=True)
        }
    else:
        header["features"] = predictor.feature_set
        members = {"learner.npz": dump_learner(predictor.regressor)}
    members |= {f"{name}.npy": _array_bytes(values) for name, values in arrays.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in {"model.json": json.dumps(header, indent=1).encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load_model(path: Path | None = None) -> Model:
    """The model in a file, or the bundled one."""
    if path is None:
        return _bundled_model()
    if not path.is_file():
        raise ModelError(f"{path}: no such model file. `etmap train` makes one.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("too large")
            model = _read(archive)
        if path != BUNDLED_MODEL:
            _try_out(model)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error
    except DAMAGE as error:
        raise ModelError(
            f"{path} is damaged, or is not a model from `etmap train`. Copy it again or retrain it."
        ) from error
    return model


@cache
def _bundled_model() -> Model:
    return load_model(BUNDLED_MODEL)


def _read(archive: zipfile.ZipFile) -> Model:
    def array(name: str) -> Any:
        values = np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
        if not np.isfinite(values).all():
            raise ValueError(f"{name} holds no number")
        return values.item() if values.ndim == 0 else values

    header = json.loads(archive.read("model.json"))
    if header["kind"] != _KIND:
        raise ValueError("another kind of file")
    if header["format"] > FORMAT:
        raise ModelError(
            f"this model has format {header['format']}, from a newer etmap; this one reads up to "
            f"{FORMAT}. Upgrade etmap to use it."
        )
    predictor: Predictor
    if header["learner"] == Boosted.name:
        trees = tuple(load_trees(archive.read(f"trees/{name}.ubj")) for name in drivers.NAMES)
        predictor = Boosted(trees, Smooth(**_parts(Smooth, "smooth", array)))
    else:
        regressor = load_learner(archive.read("learner.npz"))
        predictor = Learned(header["learner"], header["features"], regressor)
    domain = Domain(**_parts(Domain, "domain", array))
    return Model(predictor, domain, array("covariance"), array("factor"), header["about"])


def _try_out(model: Model) -> None:
    """Parts that do not fit together should fail here, and not halfway through a map."""
    month = np.ones((1, 12))
    usual = {"tmax": 25, "tmin": 15, "ra": 30, "elevation": 100, "soil_heat": 0}
    usual_year = {name: value * month for name, value in usual.items()}
    weather = Weather(**usual_year, **dict.fromkeys(INPUT_FIELDS, np.nan * month))
    year = model.mean_year(Normals(np.zeros(1), np.zeros(1), weather, month > 0, np.nan * month))
    if not np.isfinite(year.et0 + year.half_width).all():
        raise ValueError("it predicts no number")


def _parts(kind: type, folder: str, array: Callable[[str], Any]) -> dict[str, Any]:
    return {field.name: array(f"{folder}/{field.name}") for field in fields(kind)}


def _array_bytes(values: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, values, allow_pickle=False)
    return buffer.getvalue()
