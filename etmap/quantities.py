"""What a map can show. Scales, file names, zone columns and NetCDF attributes come from this."""

from dataclasses import dataclass, replace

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
# fmt: on


@dataclass(frozen=True)
class Quantity:
    """A thing that has a value at every place."""

    name: str  # in file, column and variable names
    label: str  # in legends
    meaning: str  # in titles and metadata
    unit: str
    colours: tuple[str, ...] = VIRIDIS
    summed: bool = False  # a rate in mm/day, whose steps add up; otherwise they are averaged
    signed: bool = False  # it can be below zero
    diverging: bool = False  # its scale is centred on zero
    classes: tuple[tuple[float, str], ...] = ()  # each one's upper limit and name
    levels: int = 1024  # to a unit, in rasters; rounding makes the files a quarter of the size
    cf_name: str = ""
    flow_column: str = ""  # of zones.csv, for its peak rate in l/s/ha
    zonal: bool = True  # whether its mean over a zone means anything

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


ET0 = Quantity(
    "et0",
    "ET0",
    "grass reference evapotranspiration",
    "mm/day",
    COOL_TO_HOT,
    summed=True,
    flow_column="peak_grass_reference_l_s_ha",
)
RAIN = Quantity("rain", "Rain", "precipitation", "mm/day", summed=True)
DISTANCE = Quantity(
    "station_distance",
    "Distance to the nearest station",
    "distance to the nearest station",
    "km",
    MAGMA,
    levels=16,
    zonal=False,
)
