"""Model files: a zip of JSON and NumPy arrays, versioned and with no pickle.

- `model.json` has the format, the learner, its features' names, the intervals' coefficients, the
  seed and the held-out scores.
- `trees/`, `trend/` and `waves/` hold `boosted`: XGBoost's trees and the smooth model.
- `learner.npz` holds any other learner. `grnn`, `rbf` and `svm` keep training rows in it.
- `covariance.npy` is of the drivers' errors at held-out stations.
- `familiarity.npy`, in the bundled model, is how well fully measured stations cover each place.
- `domain/` has the range of the inputs, and which 2° cells held a station.

Formats 1 and 2 are those of etmap 0.1 and 0.2, and still give the numbers that they gave then.
"""

import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from etmap.climate import world
from etmap.climate.world.lattice import NodeGrid
from etmap.errors import ModelError
from etmap.estimate import drivers
from etmap.estimate.model.boosted import Boosted, trees_from_ubj
from etmap.estimate.model.intervals import Domain
from etmap.estimate.model.learned import Learned
from etmap.estimate.model.smooth import Trend, Waves
from etmap.estimate.model.trained import Model, Predictor
from etmap.estimate.normals import Normals
from etmap.learn.predictors.trees import TreeSum
from etmap.learn.storage import DAMAGE, dump_learner, load_learner, part_of
from etmap.messages import option
from etmap.settings.estimating import MethodSettings

FORMAT = 3
BUNDLED_MODEL = Path(__file__).parents[2] / "data" / "boosted.etmodel"
_KIND = "etmap model"
_MOST_BYTES = 500_000_000  # unpacked; a hundred times the largest that training writes


def model_bytes(model: Model) -> bytes:
    """The content of a model file; the same model always gives the same bytes."""
    predictor = model.predictor
    header = {
        "kind": _KIND,
        "format": FORMAT,
        "world_climate": world.VERSION,
        "learner": predictor.name,
        "features": predictor.inputs,
        "open_wind": model.open_wind,
        "levelled": predictor.levelled,
        "factor": model.factor,
        "about": model.about,
    }
    members = {"model.json": json.dumps(header, indent=1).encode()}
    parts: dict[str, Any] = {"domain": model.domain}
    if isinstance(predictor, Boosted):
        parts["trend"] = predictor.trend
        if predictor.waves:
            parts["waves"] = predictor.waves
        parts |= {f"trees/{n}": t for n, t in zip(drivers.NAMES, predictor.trees, strict=True)}
    else:
        members["learner.npz"] = dump_learner(predictor.regressor)
    arrays = {
        f"{folder}/{field.name}": getattr(part, field.name)
        for folder, part in parts.items()
        for field in fields(part)
    }
    arrays["covariance"] = model.covariance
    if model.familiarity:
        arrays["familiarity"] = model.familiarity.nodes
    for name, values in arrays.items():
        np.save(buffer := io.BytesIO(), values, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load_model(path: Path | None = None) -> Model:
    """The model in a file, or the bundled one."""
    if path is None:
        return bundled_model()
    if not path.is_file():
        raise ModelError(f"{option('model', path)}: no such model file. `etmap train` makes one.")
    try:
        model = _read(path)
        _try_out(model)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error
    except (*DAMAGE, AttributeError) as error:
        raise ModelError(
            f"{path} is damaged, or is not a model from `etmap train`. Copy it again or retrain it."
        ) from error
    return model


@cache
def bundled_model() -> Model:
    """The model that ships with etmap."""
    return _read(BUNDLED_MODEL)


def _read(path: Path) -> Model:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise ValueError("too large")
        header = json.loads(archive.read("model.json"))
        if header["kind"] != _KIND:
            raise ValueError("another kind of file")
        if header["format"] > FORMAT or header.get("world_climate", 0) > world.VERSION:
            raise ModelError("this model is from a newer etmap. Upgrade etmap to use it.")
        arrays = {
            name.removesuffix(".npy").replace("/", "."): _array(archive.read(name))
            for name in archive.namelist()
            if name.endswith(".npy")
        }
        if header["format"] == 1:
            header, arrays = from_format_1(header, arrays, archive.read)
        predictor: Predictor
        levelled = header["format"] >= 3 and header["levelled"]
        if header["learner"] == Boosted.name:
            predictor = Boosted(
                inputs={part: tuple(names) for part, names in header["features"].items()},
                trees=tuple(part_of(TreeSum, f"trees.{name}", arrays) for name in drivers.NAMES),
                trend=part_of(Trend, "trend", arrays),
                waves=part_of(Waves, "waves", arrays) if "waves.seed" in arrays else None,
                levelled=levelled,
            )
        else:
            regressor = load_learner(archive.read("learner.npz"))
            predictor = Learned(header["learner"], tuple(header["features"]), regressor, levelled)
    return Model(
        predictor,
        domain=part_of(Domain, "domain", arrays),
        covariance=arrays["covariance"],
        factor=header["factor"],
        about=header["about"],
        open_wind=header["open_wind"],
        familiarity=NodeGrid(arrays["familiarity"]) if "familiarity" in arrays else None,
    )


def _array(data: bytes) -> Any:
    values = np.load(io.BytesIO(data), allow_pickle=False)
    if not np.isfinite(values).all():
        raise ValueError("an array holds no number")
    return values


def _try_out(model: Model) -> None:
    """Parts that do not fit together should fail here, and not halfway through a map."""
    place, month = np.zeros(1), np.ones((1, 12))
    normals = Normals.of(lon=place, lat=place, elevation=place, tmax=25 * month, tmin=15 * month)
    year = model.mean_year(normals, MethodSettings.model_construct())
    if not np.isfinite(year.et0 + year.errors.half_width).all():
        raise ValueError("it predicts no number")


_STATION = """
    tmax tmin range ra formula_mean formula_ratio sea_level_tmean warming curvature brightening
    range_before range_after tmean_anomaly range_anomaly tmax_below_peak tmin_below_peak
    elevation abs_lat annual_tmean annual_swing highest_tmax highest_tmin lowest_tmin mean_range
    least_range greatest_range range_swing range_with_warmth range_with_sun seasonal_lag
    continentality sea_local exposure_local relief_local sea_district exposure_district
    relief_district sea_region exposure_region relief_region sea_far
"""
_FEATURE_SETS = {"paper": "tmax tmin", "etmap": f"{_STATION} x y z"}
_BOOSTED_INPUTS = {
    "start": "",
    "trees": f"{_STATION} x y z x+1y x-1y x+1z x-1z y+1z y-1z",
    "trend": f"stand_in_humidity stand_in_wind stand_in_radiation {_STATION}",
}
_FACTOR_TERMS = "constant distance relief elevation range warmth wind_measured et0"
_RENAMED = {
    "smooth.trend_low": "trend.low",
    "smooth.trend_high": "trend.high",
    "smooth.trend": "trend.coefficients",
}


def from_format_1(
    header: dict[str, Any], arrays: dict[str, Any], read: Callable[[str], bytes]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header and arrays. `read` gives the file's other members."""
    factor = dict(zip(_FACTOR_TERMS.split(), arrays["factor"].tolist(), strict=True))
    header = header | {"factor": factor, "open_wind": False}
    if header["learner"] != Boosted.name:
        return header | {"features": _FEATURE_SETS[header["features"]].split()}, arrays
    arrays = {_RENAMED.get(name, name).replace("smooth", "waves"): v for name, v in arrays.items()}
    for driver in drivers.NAMES:
        trees = trees_from_ubj(read(f"trees/{driver}.ubj"))
        arrays |= {f"trees.{driver}.{name}": np.asarray(v) for name, v in vars(trees).items()}
    features = {part: names.split() for part, names in _BOOSTED_INPUTS.items()}
    return header | {"features": features}, arrays
