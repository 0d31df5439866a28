"""What a map can show. Scales, file names, zone columns and NetCDF attributes come from this."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any

DRY_YEAR_SHARE = 0.8  # of the years are no drier than the dry year

# fmt: off
# Stops of viridis and of magma reversed (both CC0): perceptually uniform and colour-blind safe.
VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30",
           "#fde725")
MAGMA = ("#fcfdbf", "#fecc8f", "#fd9a6a", "#f4675c", "#d5446d", "#aa337d", "#7c2382", "#52137c",
         "#251255")
# From cool to hot through a pale middle. Its many hues keep the twelve months apart on one scale,
# also for colour-blind readers, and it is light enough to carry labels and hill shading.
COOL_TO_HOT = ("#4a62ad", "#5b9bcb", "#9ed0de", "#d9edd2", "#fbf0ab", "#fbc873", "#f29150",
               "#d9523a", "#9e1f36")
# ColorBrewer's YlGnBu, YlOrBr and RdBu (Cynthia Brewer, Apache 2.0).
BLUES = ("#ffffd9", "#edf8b1", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#253494",
         "#081d58")
BROWNS = ("#ffffe5", "#fff7bc", "#fee391", "#fec44f", "#fe9929", "#ec7014", "#cc4c02", "#993404",
          "#662506")
BLUE_TO_RED = ("#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582",
               "#d6604d", "#b2182b")
# fmt: on


@dataclass(frozen=True)
class Quantity:
    """A thing that has a value at every place."""

    name: str  # in file, column and variable names
    label: str  # in legends
    meaning: str  # in titles and metadata
    unit: str
    colours: tuple[str, ...] = VIRIDIS
    measured_at: str = "stations"  # as sentences call them
    summed: bool = False  # a rate in mm/day, whose steps add up; otherwise they are averaged
    signed: bool = False  # it can be below zero
    diverging: bool = False  # its scale is centred on zero
    classes: tuple[tuple[float, str], ...] = ()  # each one's upper limit and name
    levels: int = 1024  # to a unit, in rasters; rounding makes the files a quarter of the size
    flow_column: str = ""  # of zones.csv, for its peak rate in l/s/ha
    zonal: bool = True  # whether its mean over a zone means anything
    about_trust: bool = False  # it says how far to trust the other maps
    # CF's standard names, of its rate and of its depth in mm.
    cf_names: tuple[str, str] | None = None

    @property
    def short_name(self) -> str:
        """As it stands inside a sentence: `ET0`, `rain`."""
        return self.label if self.label.isupper() else self.label.lower()

    def uncertainty(self, unit: str) -> "Quantity":
        """The half-width of the 90 % interval of this quantity's annual value."""
        return replace(
            DISTANCE,
            name="uncertainty_annual",
            label=f"Annual {self.label}, 90 % half-width",
            meaning=f"half-width of the 90 % interval of annual {self.label}",
            unit=unit,
            levels=DISTANCE.levels if self.summed else self.levels,
        )

    def change(self, period: str, baseline: str) -> "Quantity":
        """The annual value of one period less that of another."""
        return self._annual(
            "change",
            f"{self.label} change, {period} less {baseline}",
            f"change in annual {self.label}, {period} less {baseline}",
            colours=BLUE_TO_RED,
            signed=True,
            diverging=True,
        )

    def trend(self) -> "Quantity":
        """Sen's slope of the annual value. A zone has a trend of its own, and no mean of these."""
        unit = f"{'mm/year' if self.summed else self.unit} per decade"
        look = {"colours": BLUE_TO_RED, "signed": True, "diverging": True, "levels": 256}
        label, meaning = f"{self.label} trend", f"trend of annual {self.label}"
        return self._annual("trend", label, meaning, unit=unit, zonal=False, **look)

    def from_temperatures(self) -> "Quantity":
        """A trend or a change of values whose humidity, wind or radiation is estimated."""
        part = "the part that temperature explains"
        return replace(self, label=f"{self.label}, {part}", meaning=f"{self.meaning}: {part}")

    def trend_p(self) -> "Quantity":
        """The chance of so clear a trend where there is none."""
        return self._annual(
            "trend_p",
            f"{self.label} trend, p",
            f"significance of the trend of annual {self.label} (Mann-Kendall p)",
            unit="",
            colours=("#252525", "#737373", "#bdbdbd", "#f0f0f0"),
            classes=(
                (0.01, "p < 0.01"),
                (0.05, "p < 0.05"),
                (0.1, "p < 0.1"),
                (inf, "no trend shown"),
            ),
            levels=2**20,
            zonal=False,
        )

    def dependable(self) -> "Quantity":
        """The annual value that is not exceeded in four years of five."""
        meaning = f"annual {self.label} that is not exceeded in four years of five"
        return self._annual("annual_p80", f"{self.label} in a dry year", meaning, zonal=False)

    def _annual(self, name: str, label: str, meaning: str, **changes: Any) -> "Quantity":
        annual = replace(
            self, name=f"{self.name}_{name}", label=label, meaning=meaning, cf_names=None
        )
        if self.summed:
            annual = replace(annual, unit="mm/year", levels=16)
        return replace(annual, **changes)


ET0 = Quantity(
    "et0",
    "ET0",
    "grass reference evapotranspiration",
    "mm/day",
    COOL_TO_HOT,
    summed=True,
    flow_column="peak_grass_reference_l_s_ha",
    # The rate is named as in xclim, which then takes 1 mm for 1 kg/m².
    cf_names=(
        "water_potential_evapotranspiration_flux",
        "lwe_thickness_of_water_potential_evaporation_amount",
    ),
)
RAIN = Quantity(
    "rain",
    "Rain",
    "rain",
    "mm/day",
    BLUES,
    "rain gauges",
    summed=True,
    levels=64,
    cf_names=("lwe_precipitation_rate", "lwe_thickness_of_precipitation_amount"),
)
# What is mapped beside ET0 wherever stations or grids have it, under its name in `variables`.
MEASURED = (RAIN,)
DEFICIT = Quantity(
    "deficit_annual",
    "Deficit",
    "annual deficit of effective rain below ET0",
    "mm/year",
    BROWNS,
    levels=16,
)
ARIDITY = Quantity(
    "aridity",
    "Aridity index",
    "aridity index (rain over ET0)",
    "",
    ("#8c510a", "#d8b365", "#f6e8c3", "#c7eae5", "#35978f"),
    # UNEP, World Atlas of Desertification (1992).
    classes=(
        *((0.05, "hyper-arid"), (0.2, "arid"), (0.5, "semi-arid")),
        *((0.65, "dry sub-humid"), (inf, "humid")),
    ),
    levels=4096,
)
# The inputs of Penman-Monteith.
WEATHER = (
    Quantity("tmax", "Tmax", "maximum temperature", "°C", signed=True),
    Quantity("tmin", "Tmin", "minimum temperature", "°C", signed=True),
    Quantity("ea", "Vapour pressure", "vapour pressure", "kPa"),
    Quantity("u2", "Wind", "wind speed at 2 m", "m/s"),
    Quantity("rs", "Radiation", "solar radiation", "MJ/m²/day"),
)
DISTANCE = Quantity(
    "station_distance",
    "Distance to the nearest station",
    "distance to the nearest station",
    "km",
    MAGMA,
    levels=16,
    zonal=False,
    about_trust=True,
)
