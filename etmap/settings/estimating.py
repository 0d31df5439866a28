"""What decides ET0 at the stations, and how models of it are trained and compared."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import field_validator, model_validator

from etmap.learn.catalog import LEARNERS
from etmap.messages import option
from etmap.methods import BOOSTED, METHODS, REFERENCE_METHODS, methods_to_try
from etmap.settings.base import REQUIRED, Settings, Writing, declare, names_from
from etmap.settings.reading import StationInput

if TYPE_CHECKING:
    MethodName = str
    AnyMethodName = str
else:
    MethodName = Literal["auto", *REFERENCE_METHODS]
    AnyMethodName = Literal["auto", *METHODS]
FeatureSet = Literal["paper", "etmap"]
COMPARED_MODELS = (*LEARNERS, "hargreaves", "pmt", "boosted")
_FEATURES = "The inputs of the ten learners: Tmax and Tmin alone (paper), or etmap's features."


class WindSettings(Settings):
    """The wind of records that have none."""

    heading = "ET0 at the stations"

    site: Literal["farm", "open"] = declare(
        "farm", "Where wind is estimated for: farmland, or open ground such as an airport."
    )
    assume_wind: float | None = declare(
        None, "The wind at 2 m wherever none is measured.", metavar="M/S", ge=0, le=15
    )


class MethodSettings(WindSettings):
    """How ET0 is found from a record."""

    heading = WindSettings.heading

    method: AnyMethodName = declare(
        "auto",
        "How ET0 is found; auto takes the best that a record allows. The last four give potential "
        "evapotranspiration, and no ET0.",
    )
    model: Path | None = declare(
        None, "A model from `etmap train`, in place of the bundled one.", metavar="FILE"
    )
    warming: float = declare(
        0.0,
        "Warm the air by this much, with the same relative humidity, wind and radiation.",
        metavar="°C",
        ge=-10,
        le=10,
    )

    @model_validator(mode="after")
    def _model_is_used(self) -> Self:
        if self.model and BOOSTED not in methods_to_try(self.method):
            raise ValueError(
                f"{option('method', self.method)} uses no model. Drop {option('model')}, or use "
                "auto or boosted."
            )
        return self


class CheckSettings(MethodSettings, StationInput):
    """The options of `check_stations`."""


class Et0Settings(Writing, CheckSettings):
    """The options of `estimate_et0`."""


class _Fitting(Writing, StationInput):
    seed: int = declare(
        0, "The same stations and seed give the same result.", metavar="N", ge=0, lt=2**31
    )


class TrainSettings(_Fitting):
    """The options of `train_model`."""

    output: Path = declare(REQUIRED, "The model file to write.", metavar="MODEL", main=True)
    learner: str = declare(
        "boosted", f"boosted, or one of {', '.join(LEARNERS)}.", metavar="NAME", main=True
    )
    features: FeatureSet | None = declare(None, f"{_FEATURES} The default is paper.")
    quick: bool = declare(False, "A smaller boosted model, in about a fifth of the time.")

    @field_validator("learner")
    @classmethod
    def _known(cls, given: str) -> str:
        names = names_from([given], "learner", ("boosted", *LEARNERS))
        if len(names) > 1:
            raise ValueError("a model has one learner. `etmap compare` tests several")
        return names[0]

    @model_validator(mode="after")
    def _features_fit(self) -> Self:
        if self.learner == "boosted" and self.features == "paper":
            raise ValueError(
                f"boosted always uses etmap's features. Drop {option('features')}, or add "
                f"{option('learner')}."
            )
        return self


class CompareSettings(_Fitting):
    """The options of `compare_models`."""

    output: Path | None = declare(
        None, "The folder for the tables and figures.", metavar="DIR", main=True
    )
    models: tuple[str, ...] = declare(
        COMPARED_MODELS, "Which models to score.", metavar="A,B", main=True
    )
    features: FeatureSet = declare("paper", _FEATURES)
    test_stations: tuple[str, ...] = declare(
        (), "Test on these ids or names and train on the rest, just once.", metavar="A,B"
    )

    @field_validator("models")
    @classmethod
    def _known(cls, given: Any) -> tuple[str, ...]:
        return names_from(given, "model", COMPARED_MODELS)

    @field_validator("test_stations", mode="before")
    @classmethod
    def _as_texts(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else list(map(str, given))
