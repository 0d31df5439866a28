import numpy as np
import pytest
import rasterio
from affine import Affine
from pyproj import Transformer

from etmap.errors import InputError
from etmap.spatial.elevation import bundled_dem, open_dem


def write(path, heights, transform, crs="EPSG:4326", nodata=None, unit=None):
    shape = {"height": heights.shape[0], "width": heights.shape[1], "count": 1}
    with rasterio.open(
        path, "w", "GTiff", **shape, dtype="float32", crs=crs, transform=transform, nodata=nodata
    ) as raster:
        raster.write(heights.astype("float32"), 1)
        raster.units = (unit,)
    return open_dem(path)


def test_bundled_heights_on_land_at_sea_and_past_the_date_line():
    dem = bundled_dem()
    assert dem.sample(lon=-104.9, lat=39.74) == pytest.approx(1620, abs=80)
    assert dem.sample(lon=-30, lat=0) == 0
    assert dem.sample(lon=255.1, lat=39.74) == pytest.approx(dem.sample(lon=-104.9, lat=39.74))
    assert np.isfinite(dem.sample(lon=np.array([180, -180]), lat=np.array([90, -90]))).all()


@pytest.mark.parametrize("nodata", [-32768, None], ids=["tagged", "untagged"])
@pytest.mark.parametrize("cell_km", [0, 0.5])
def test_a_projected_raster_with_voids(tmp_path, nodata, cell_km):
    slope = np.tile(1000 + np.arange(1200.0), (700, 1))
    slope[300:306, 600:606] = -32768
    corner = Affine(30, 0, 500_000, 0, -30, 3_400_000)
    dem = write(tmp_path / "dem.tif", slope, corner, "EPSG:32642", nodata)
    columns = np.array([100.5, 511.9, 603.5, 1100.5])
    to_degrees = Transformer.from_crs(32642, 4326, always_xy=True).transform
    lon, lat = to_degrees(500_000 + 30 * columns, np.full(4, 3_400_000 - 30 * 303))
    assert dem.sample(lon=lon, lat=lat, cell_km=cell_km) == pytest.approx(999.5 + columns, abs=3)


def test_the_bundled_raster_answers_beyond_the_users(tmp_path):
    dem = write(
        tmp_path / "dem.tif", np.full((9, 9), 1000), Affine(0.1, 0, 10, 0, -0.1, 50), unit="ft"
    )
    heights = dem.sample(lon=np.array([10.5, -104.9]), lat=np.array([49.5, 39.74]))
    assert heights == pytest.approx([304.8, float(open_dem(None).sample(lon=-104.9, lat=39.74))])


def test_rasters_that_cannot_be_used(tmp_path):
    (tmp_path / "junk.tif").write_text("junk")
    with pytest.raises(InputError, match="cannot be read"):
        open_dem(tmp_path / "junk.tif").sample(lon=0, lat=0)
    with pytest.raises(InputError, match="no CRS"):
        write(tmp_path / "a.tif", np.ones((2, 2)), Affine(2, 0, 0, 0, -2, 0), None).sample(
            lon=0, lat=0
        )
    with pytest.raises(InputError, match="no such"):
        open_dem(tmp_path / "absent.tif")


def test_maps_have_no_sea_floor_on_their_coasts_but_keep_true_depressions():
    lon, lat = np.meshgrid(np.arange(178.4, 180, 0.02), np.arange(-17, -16.1, 0.02))
    assert open_dem(None).sample(lon=lon, lat=lat).min() == 0  # Vanua Levu
    lon, lat = np.array([35.5, 35.55, -115.8]), np.array([31.5, 31.9, 33.3])
    assert (open_dem(None).sample(lon=lon, lat=lat) < [-200, -200, -40]).all()


def test_the_bundled_mountains_stand_where_a_finer_raster_has_them(shared_data):
    lon, lat = np.random.default_rng(0).uniform([[-109], [37]], [[-102], [41]], (2, 2000))
    finer = open_dem(shared_data / "grids" / "dem" / "dem_colorado_prism_2.5min.tif")
    gaps = open_dem(None).sample(lon=lon, lat=lat) - finer.sample(lon=lon, lat=lat)
    assert np.abs(gaps).mean() < 45  # 6 km out of place, it is over twice that


@pytest.mark.parametrize("dem", [bundled_dem(), open_dem(None)], ids=["stored", "corrected"])
def test_heights_all_over_the_world_are_those_read_window_by_window(dem, monkeypatch):
    lon, lat = np.random.default_rng(0).uniform([-180, -90], [180, 90], (50_000, 2)).T
    from_memory = dem.sample(lon=lon, lat=lat)
    monkeypatch.setattr("etmap.spatial.elevation._MANY_CHUNKS", np.inf)
    assert from_memory.min() < 0 < from_memory.max()
    np.testing.assert_array_equal(from_memory, dem.sample(lon=lon, lat=lat))
