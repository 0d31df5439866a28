"""Years, months and days in QGIS, where its temporal controller steps through them.

Every QGIS can step through layers, but hundreds of them open slowly and crowd the panel. So a
long series besides the main one is a single layer, a virtual raster with a band for each step.
QGIS steps through bands from version 3.38.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from etmap.export.geotiff import NODATA
from etmap.export.qgis.elements import element, moment
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer
from etmap.maps.summary import Summary

FIRST_TO_STEP_BANDS = 33800  # as QGIS numbers its versions
_MOST_LAYERS = 60
# A step's unit as the controller names it, and the form in which the layout prints a step.
_STEPS = {"year": ("y", "yyyy"), "month": ("mon", "MMMM yyyy"), "day": ("d", "d MMMM yyyy")}


@dataclass(frozen=True)
class Series:
    """Layers that share a colour scale, as the project shows them."""

    name: str
    layers: Sequence[Layer]
    step: str  # year, month or day
    is_stacked: bool

    @classmethod
    def all_of(cls, job: MapJob) -> list["Series"]:
        """A job's series, first the one that the project opens on."""
        series = job.series
        foremost = (*job.featured, job.total_series, job.source.quantity.name)
        main = [name for name in foremost if name in series]
        found: list[Series] = []
        for name in main + [name for name in series if name not in main]:
            layers = series[name]
            step = job.source.timeline.step if layers[0].kind == "step" else "year"
            is_stacked = len(layers) > _MOST_LAYERS and any(other.is_dated for other in found)
            found.append(cls(name, layers, step, is_stacked))
        return found

    @property
    def is_dated(self) -> bool:
        """Whether there is time to step through."""
        return len(self.layers) > 1 and self.layers[0].start is not None

    @property
    def title(self) -> str:
        """`ET0 by month`, or the label of a lone layer."""
        first = self.layers[0]
        return f"{first.quantity.label} by {self.step}" if len(self.layers) > 1 else first.label

    @property
    def stack_file(self) -> str:
        """The name of the virtual raster."""
        return f"{self.name}_by_{self.step}.vrt"

    @property
    def date_format(self) -> str:
        """How QGIS is to print one step."""
        return _STEPS[self.step][1]

    def period(self, layer: Layer, *, until: str = "23:59:59") -> tuple[str, str]:
        """The start of a layer's first day, and a time of its last."""
        assert layer.start
        last = layer.start + timedelta(days=layer.days - 1)
        if self.step == "year":
            last = date(layer.start.year, 12, 31)
        return moment(layer.start), moment(last, until)

    def layer_times(self, layer: Layer) -> Element:
        """When one of the layers shows."""
        start, end = self.period(layer)
        fixed = element("fixedRange", element("start", start), element("end", end))
        return element("temporal", fixed, enabled=1, mode=0)

    def band_times(self) -> Element:
        """When each band of the virtual raster shows."""
        ranges = (
            element("range", band=band, begin=begin, end=end, includeBeginning=1, includeEnd=1)
            for band, (begin, end) in enumerate(map(self.period, self.layers), start=1)
        )
        return element("temporal", element("ranges", *ranges), enabled=1, mode=3)

    def clock(self) -> tuple[Element, Element]:
        """The project's time settings, and those that switch its temporal controller on."""
        # QGIS takes all years to be equally long, and would add a step if the last day were whole.
        start = self.period(self.layers[0])[0]
        end = self.period(self.layers[-1], until="01:00:00")[1]
        whole = element("TemporalRange", element("start", start), element("end", end))
        settings = element(
            "ProjectTimeSettings", whole, timeStep=1, timeStepUnit=_STEPS[self.step][0], frameRate=1
        )
        controller = element(
            "TemporalControllerWidget",
            element("NavigationMode", "1", type="int"),
            element("StartDateTime", start, type="QString"),
            element("EndDateTime", end, type="QString"),
        )
        return settings, controller

    def write_stack(self, summary: Summary, path: Path) -> None:
        """Write the virtual raster. It describes its files, so that GDAL need not open them all."""
        grid = summary.job.area.grid
        bands = (
            element(
                "VRTRasterBand",
                element("Description", layer.title),
                element("NoDataValue", str(NODATA)),
                element(
                    "SimpleSource",
                    element("SourceFilename", f"{layer.name}.tif", relativeToVRT=1),
                    element("SourceBand", "1"),
                    element(
                        "SourceProperties",
                        RasterXSize=grid.width,
                        RasterYSize=grid.height,
                        DataType="Float32",
                    ),
                ),
                dataType="Float32",
                band=band,
            )
            for band, layer in enumerate(self.layers, start=1)
        )
        dataset = element(
            "VRTDataset",
            element("SRS", grid.crs.to_wkt()),
            element("GeoTransform", ",".join(map(str, grid.transform.to_gdal()))),
            *bands,
            rasterXSize=grid.width,
            rasterYSize=grid.height,
        )
        path.write_bytes(tostring(dataset, encoding="utf-8"))
