"""Small grids of one known climate, written as each publisher writes its own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

from etmap.climate.grids.read import open_grids
from etmap.climate.world import world_climate
from etmap.settings.reading import ReadOptions
from etmap.spatial.elevation import open_dem

FIELDS = ("tmax", "tmin", "ea", "u2", "rs", "rain")


@dataclass
class Truth:
    """The world climate on a few cells, by month, row from the south and column."""

    lon: np.ndarray
    lat: np.ndarray
    cell: float

    def __post_init__(self):
        lon, lat = np.meshgrid(self.lon, self.lat)
        self.elevation = open_dem(None).sample(lon=lon, lat=lat, cell_km=111.2 * self.cell)
        world = world_climate(lon=lon.ravel(), lat=lat.ravel(), elevation=self.elevation.ravel())
        for name in FIELDS:
            setattr(self, name, getattr(world, name).reshape(12, *lon.shape).astype(float))
        self.u10 = self.u2 * np.log(67.8 * 10 - 5.42) / 4.87

    @property
    def box(self):
        half = self.cell / 2
        return self.lon[0] - half, self.lat[0] - half, self.lon[-1] + half, self.lat[-1] + half

    def raster(self, path, values, *, scale=1, offset=0, labels=None, dtype="float32"):
        values = np.asarray(values).reshape(-1, len(self.lat), len(self.lon))[:, ::-1]
        path.parent.mkdir(parents=True, exist_ok=True)
        profile = {"count": len(values), "height": len(self.lat), "width": len(self.lon)}
        transform = rasterio.Affine(self.cell, 0, self.box[0], 0, -self.cell, self.box[3])
        profile |= {"crs": "EPSG:4326", "transform": transform, "dtype": dtype, "nodata": -9999}
        with rasterio.open(path, "w", **profile) as file:
            stored = np.nan_to_num((values - offset) / scale, nan=-9999)
            file.write((stored if dtype == "float32" else stored.round()).astype(dtype))
            file.scales, file.offsets = [scale] * len(values), [offset] * len(values)
            if labels:
                file.descriptions = labels
        return path

    def months(self, pattern, values, **how):
        """One raster a month, such as `folder / "tmax_{:02d}.tif"`."""
        for month, layer in enumerate(values, 1):
            self.raster(pattern.with_name(pattern.name.format(month)), layer, **how)

    def dataset(self, times, *, dims=("time", "lat", "lon"), **arrays):
        """Each array is (values, unit) or (values, attributes); twelve months fill any times."""
        months = xr.DataArray(times).dt.month.to_numpy() - 1
        variables = {
            name: (
                dims,
                values.copy() if len(values) == len(times) else values[months],
                said if isinstance(said, dict) else {"units": said},
            )
            for name, (values, said) in arrays.items()
        }
        return xr.Dataset(variables, dict(zip(dims, (times, self.lat, self.lon), strict=True)))

    def temperatures(self, times=None):
        times = pd.date_range("2001", periods=12, freq="MS") if times is None else times
        return self.dataset(times, tmax=(self.tmax, "degC"), tmin=(self.tmin, "degC"))


@pytest.fixture(scope="session")
def truth_at():
    def make(west, south, cell=0.5, columns=5, rows=4):
        return Truth(
            *(at + (np.arange(n) + 0.5) * cell for at, n in ((west, columns), (south, rows))), cell
        )

    return make


@pytest.fixture(scope="session")
def truth(truth_at):
    """Colorado, from the plains into the mountains."""
    return truth_at(-106, 38)


@pytest.fixture(scope="session")
def opened():
    def open_them(*sources, bounds=None, with_stations=False, **options):
        options = ReadOptions.checked(options)
        return open_grids(sources, options, bounds=bounds, with_stations=with_stations)

    return open_them


@pytest.fixture(scope="session")
def weather_in():
    def read(grids, bounds=None):
        block = grids.lattice.covering(bounds)
        weather = grids.weather(grids.dates, block, grids.heights(block, open_dem(None)))
        if rain := grids.series.get("rain"):
            weather["rain"] = rain.on(rain.dates, rain.step, rain.lattice.covering(bounds))
        return weather

    return read
