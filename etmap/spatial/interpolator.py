"""What every interpolator offers."""

from typing import Protocol

from etmap.physics.arrays import Array
from etmap.spatial.places import Observations, Places


class Surface(Protocol):
    """An interpolator fitted to observations. A layer with no observation is NaN."""

    def predict(self, places: Places) -> Array:
        """Values at any places, a row for each layer."""

    def leave_one_out(self) -> Array:
        """Each observation as the other places predict it, shaped like the observations."""


class Interpolator(Protocol):
    """A method with all its settings fixed."""

    @property
    def name(self) -> str:
        """Its name as an option."""

    @property
    def uses_elevation(self) -> bool:
        """Whether places need an elevation."""

    def describe(self) -> str:
        """The method and its settings in words."""

    def fit(self, observations: Observations) -> Surface:
        """The surface through or near the observations."""
