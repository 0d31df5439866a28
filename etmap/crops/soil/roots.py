"""What the balance needs to know of a crop and its soil."""

from collections.abc import Mapping
from dataclasses import dataclass

from etmap.crops.catalogue import Crop
from etmap.errors import InputError

SOIL_COLUMNS = ("soil", "root_m", "root_start_m", "depletion", "ky", "ece")
SEEDLING_ROOT_M = 0.25  # also the depth to which a fallow dries
_USUAL_DEPLETION, _USUAL_KY = 0.5, 1.0  # FAO-56's for many crops, and a loss in proportion


@dataclass(frozen=True)
class RootZone:
    """A crop's roots in a soil."""

    soil_mm_m: float  # available water
    irrigated_m: float  # the grown roots' depth; Table 22's least is for irrigated crops
    rainfed_m: float
    start_m: float | None  # at planting, or None if they do not grow
    depletion: float  # p, the share of the available water that is used without stress
    is_tabled_depletion: bool  # so it is for 5 mm/day, and is adjusted
    ky: float
    is_usual_ky: bool  # FAO-56 has none for the crop
    tolerated_ec: float | None  # dS/m

    @classmethod
    def of(cls, crop: Crop, given: Mapping[str, float], place: str) -> "RootZone":
        """FAO-56's figures, with a plan row's own in place of any of them."""
        depths = (given["root_m"],) * 2 if "root_m" in given else crop.root_m
        if not depths:
            raise InputError(f"{place}: the soil's balance needs the crop's `root_m`, in metres.")
        grows = "root_m" not in given and not crop.is_perennial
        start_m = given.get("root_start_m", SEEDLING_ROOT_M if grows else None)
        if given.get("root_start_m", 0) > depths[0]:
            raise InputError(f"{place}: `root_start_m` is deeper than the grown roots, `root_m`.")
        return cls(
            given["soil"],
            irrigated_m=depths[0],
            rainfed_m=depths[1],
            start_m=start_m,
            depletion=given.get("depletion", crop.depletion or _USUAL_DEPLETION),
            is_tabled_depletion="depletion" not in given,
            ky=given.get("ky", crop.ky or _USUAL_KY),
            is_usual_ky="ky" not in given and crop.ky is None,
            tolerated_ec=given.get("ece", crop.tolerated_ec),
        )

    def grown_m(self, *, irrigated: bool) -> float:
        """The depth of the grown roots."""
        return self.irrigated_m if irrigated else self.rainfed_m
