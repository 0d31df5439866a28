"""A quantity that no writer has heard of goes through all of them."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

from etmap import MapResult
from etmap.export.map_folder import write_map_folder
from etmap.export.run_record import Provenance
from etmap.maps.area import Area, RegionSample, region_of
from etmap.maps.job import MapJob
from etmap.maps.layers import LayerGroup
from etmap.maps.stations.source import StationSource
from etmap.maps.stations.values import StationTable
from etmap.maps.timeline import MEAN_YEAR
from etmap.quantities import Quantity
from etmap.settings.mapping import MapSettings
from etmap.spatial.elevation import open_dem

CHILL = Quantity("chill", "Chill", "chill of the night", "K", signed=True, diverging=True)
SWING = Quantity("swing", "Swing", "swing of the chill", "K")


def chill_job(boundary, **options):
    """-2 in the west to -1 in the east, and 0.1 more each month."""
    lon, lat = np.random.default_rng(1).uniform([[69.9], [28.9]], [[71.1], [30.1]], (2, 60))
    sites = pd.DataFrame({"station": range(60), "name": "", "lon": lon, "lat": lat})
    table = sites.merge(pd.DataFrame({"month": range(1, 13)}), how="cross")
    table = table.assign(
        elevation=100.0, method="given", chill=table.eval("lon - 72.1 + month / 10")
    )
    region = boundary((70, 29, 70.5, 30), (70.5, 29, 71, 30), name=["West", "East"])
    given = {"stations": "none", "region": region, "resolution": 0.05, "netcdf": True}
    settings, dem = MapSettings.checked(given | options), open_dem(None)
    area, source = (
        Area.of(settings, region_of(settings)),
        StationSource(CHILL, StationTable(table), settings, dem),
    )
    swing = LayerGroup.derived(
        [SWING], lambda places: [np.ptp(source.values(places, MEAN_YEAR), axis=0)]
    )
    groups = (LayerGroup.joined([LayerGroup.of(source, MEAN_YEAR), swing]),)
    return MapJob(area, dem, {CHILL: source.review(RegionSample(area, dem))}, groups), settings


@pytest.mark.parametrize("interpolator", ["idw-climate", "idw", "idw-elevation", "kriging", "auto"])
def test_its_sign_survives_every_interpolator(boundary, interpolator):
    job, _ = chill_job(boundary, interpolator=interpolator)
    january = MapResult(job).arrays["chill_01"]
    assert january.mean(axis=0) == pytest.approx(job.area.grid.x - 72, abs=0.12)


def test_every_writer_takes_it(boundary, tmp_path):
    job, settings = chill_job(boundary)
    write_map_folder(job, settings, tmp_path, Provenance((), {}, []), threads=1)
    with rasterio.open(tmp_path / "chill_annual.tif") as raster:
        assert raster.descriptions == ("Chill annual (K)",)
        assert raster.read(1).mean() == pytest.approx(-0.95, abs=0.03)  # a mean, and no sum
    with xr.open_dataset(tmp_path / "chill.nc") as dataset:
        assert dataset["chill"].attrs["units"] == "K"
        assert dataset["swing"].to_numpy() == pytest.approx(1.1, abs=0.01)
    zones = pd.read_csv(tmp_path / "zones.csv", index_col="zone")
    assert zones["mean_01_k"].tolist() == pytest.approx([-1.5, -1.75, -1.25], abs=0.06)
    assert zones["swing_k"].tolist() == pytest.approx([1.1] * 3, abs=0.01)
    assert 'classificationMin="-' in (tmp_path / "chill_01.qml").read_text(encoding="utf-8")
    project = zipfile.ZipFile(tmp_path / "chill.qgz").read("chill.qgs").decode()
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Chill January" in project
    assert "Chill of the night" in report
    assert "mm/" not in project + re.sub(r"data:image[^\"]*", "", report)
    written = json.loads((tmp_path / "run.json").read_bytes())["outputs"]
    assert {"chill_annual.png", "chill_monthly.png", "stations.gpkg"} <= written.keys()
    assert not [name for name in written if "et0" in name]
