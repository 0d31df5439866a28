"""Cloud-Optimized GeoTIFFs from a stream of strips.

GDAL writes a COG only as a copy of a finished raster. So strips go to flat scratch files, with
their overviews averaged on the way, and a VRT presents each layer to GDAL for compressing.
"""

import errno
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import rasterio
import rasterio.shutil

from etmap.arrays import Array
from etmap.maps.layers import Layer
from etmap.maps.statistics import Statistics
from etmap.maps.strips import STRIP_ROWS, Strip
from etmap.spatial.grid import Grid

NODATA = -9999.0
BYTES_PER_CELL = 4 * 4 / 3  # of scratch space, for one layer with its overviews
_BLOCK = 256
_SMALLEST_OVERVIEW = 512
_CACHE_BYTES = 64 * 2**20
_CREATION = {
    "driver": "COG",
    "compress": "DEFLATE",
    # Values are rounded, so this packs them about as small as the default, four times as fast.
    "level": 1,
    "predictor": "STANDARD",
    "blocksize": _BLOCK,
    "overviews": "FORCE_USE_EXISTING",
    "bigtiff": "IF_SAFER",
}


@contextmanager
def compressors(threads: int) -> Iterator[Executor]:
    """The threads that finish GeoTIFFs."""
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES), ThreadPoolExecutor(threads) as pool:
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


class GeoTiffWriter:
    """Writes one group's layers. Give it every strip in order, then call `finish`."""

    def __init__(self, layers: tuple[Layer, ...], grid: Grid, scratch: Path) -> None:
        self._layers, self._scratch = layers, scratch
        self._levels = [grid]
        while (
            max(self._levels[-1].width, self._levels[-1].height) > _SMALLEST_OVERVIEW
            and 2 ** len(self._levels) <= STRIP_ROWS
        ):
            self._levels.append(self._levels[-1].coarsened(2))
        self.statistics = {layer: Statistics() for layer in layers}

    def add(self, strip: Strip) -> None:
        """Append a strip to each layer and to its overviews."""
        for layer, values in zip(self._layers, strip.values, strict=True):
            known = np.isfinite(values)
            if known.all():  # which saves three copies
                cells = stored = sums = values
            else:
                cells = values[known]
                stored, sums = np.where(known, values, NODATA), np.where(known, values, 0)
            self.statistics[layer].add(cells)
            self._append(layer, 0, stored)
            counts = known.astype(np.float32)
            for level in range(1, len(self._levels)):
                sums, counts = _halved(sums), _halved(counts)
                means = sums / np.maximum(counts, 1)
                means[counts == 0] = NODATA
                self._append(layer, level, means)

    def finish(self, folder: Path, tags: Mapping[str, str], pool: Executor) -> Iterator[None]:
        """Start compressing each layer into `folder`. The result yields as each is done."""

        def write(layer: Layer) -> None:
            self._compress(layer, folder / f"{layer.name}.tif", tags)

        # Backwards, since the total comes last and takes the longest.
        return pool.map(write, reversed(self._layers))

    def _append(self, layer: Layer, level: int, values: Array) -> None:
        with self._file(layer, level, ".raw").open("ab") as file:
            file.write(np.ascontiguousarray(values, "<f4").data)

    def _file(self, layer: Layer, level: int, ending: str) -> Path:
        return self._scratch / f"{layer.name}-{level}{ending}"

    def _compress(self, layer: Layer, target: Path, tags: Mapping[str, str]) -> None:
        for level in range(len(self._levels)):
            dataset = self._virtual(layer, level) if level else self._described(layer, tags)
            self._file(layer, level, ".vrt").write_bytes(tostring(dataset, encoding="utf-8"))
        try:
            with rasterio.Env(GDAL_PAM_ENABLED=False, GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
                rasterio.shutil.copy(self._file(layer, 0, ".vrt"), target, **_CREATION)
                _check_last_tile(target)
        except Exception as error:  # rasterio has no public class for the errors of GDAL's copy
            raise OSError(errno.EIO, f"{target.name} could not be completed") from error
        for level in range(len(self._levels)):
            self._file(layer, level, ".raw").unlink()

    def _virtual(self, layer: Layer, level: int) -> Element:
        grid = self._levels[level]
        dataset = Element("VRTDataset", rasterXSize=str(grid.width), rasterYSize=str(grid.height))
        band = SubElement(
            dataset, "VRTRasterBand", dataType="Float32", band="1", subClass="VRTRawRasterBand"
        )
        raw = self._file(layer, level, ".raw").name
        SubElement(band, "SourceFilename", relativeToVRT="1").text = raw
        SubElement(band, "ByteOrder").text = "LSB"
        SubElement(band, "NoDataValue").text = str(NODATA)
        return dataset

    def _described(self, layer: Layer, tags: Mapping[str, str]) -> Element:
        grid, dataset = self._levels[0], self._virtual(layer, 0)
        band = dataset[0]
        SubElement(dataset, "SRS").text = grid.crs.to_wkt()
        SubElement(dataset, "GeoTransform").text = ",".join(map(str, grid.transform.to_gdal()))
        _metadata(dataset, tags)
        SubElement(band, "Description").text = layer.title
        SubElement(band, "UnitType").text = layer.unit
        if (cells := self.statistics[layer]).count:
            figures = {
                "MINIMUM": cells.minimum,
                "MAXIMUM": cells.maximum,
                "MEAN": cells.mean,
                "STDDEV": cells.deviation,
                "VALID_PERCENT": 100 * cells.count / (grid.width * grid.height),
            }
            _metadata(band, {f"STATISTICS_{key}": f"{x:.12g}" for key, x in figures.items()})
        for level in range(1, len(self._levels)):
            overview = SubElement(band, "Overview")
            source = self._file(layer, level, ".vrt").name
            SubElement(overview, "SourceFilename", relativeToVRT="1").text = source
            SubElement(overview, "SourceBand").text = "1"
        return dataset


def _metadata(parent: Element, items: Mapping[str, str]) -> None:
    block = SubElement(parent, "Metadata")
    for key, text in items.items():
        SubElement(block, "MDI", key=key).text = text


def _halved(values: Array) -> Array:
    """Sums of blocks of two by two; an odd edge has what there is."""
    rows = values[::2].copy()
    rows[: len(values) // 2] += values[1::2]
    blocks = rows[:, ::2].copy()
    blocks[:, : values.shape[1] // 2] += rows[:, 1::2]
    return blocks


def _check_last_tile(path: Path) -> None:
    """GDAL can return without an error when the disk fills as it closes a file."""
    with rasterio.open(path) as raster:
        column, row = (raster.width - 1) // _BLOCK, (raster.height - 1) // _BLOCK
        offset, size = (
            int(raster.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", bidx=1) or 0)
            for item in ("OFFSET", "SIZE")
        )
    if not size or path.stat().st_size < offset + size:
        raise OSError(errno.ENOSPC, f"{path.name} was cut short")
