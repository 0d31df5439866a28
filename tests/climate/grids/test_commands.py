"""Grids in, maps and tables out."""

import json

import numpy as np
import pandas as pd
import pytest
import rasterio

import etmap
from etmap.errors import InputError, SettingsError

YEARS = pd.date_range("2001", periods=144, freq="MS")


def band(folder, name):
    with rasterio.open(folder / f"{name}.tif") as raster:
        return raster.read(1, masked=True).filled(np.nan), raster.transform


@pytest.fixture(scope="module")
def offset(truth_at):
    """Cells whose edges are no multiples of their size, as ERA5's are not."""
    return truth_at(-105.25, 38.25)


def full(truth, times=YEARS[:12]):
    inputs = {"ea": (truth.ea, "kPa"), "u2": (truth.u2, "m/s"), "rs": (truth.rs, "MJ/m2/day")}
    return truth.temperatures(times).merge(
        truth.dataset(times, rain=(truth.rain, "mm/day"), **inputs)
    )


def test_a_folder_of_geotiffs_is_mapped_on_its_own_cells(cli, offset, tmp_path):
    for name in ("tmax", "tmin"):
        offset.months(tmp_path / "in" / f"{name}_{{}}.tif", getattr(offset, name))
    box = ",".join(map(str, offset.box))
    run = cli("map", tmp_path / "in", f"--region={box}", "-o", tmp_path / "out")
    assert run.code == 0, run.err
    july, transform = band(tmp_path / "out", "et0_07")
    assert transform[:6] == (0.5, 0, -105.25, 0, -0.5, 40.25)
    site = {"lat": offset.lat[0], "lon": offset.lon[0], "elevation": offset.elevation[0, 0]}
    normals = {"month": range(1, 13), "tmax": offset.tmax[:, 0, 0], "tmin": offset.tmin[:, 0, 0]}
    station = etmap.estimate_et0(pd.DataFrame(site | normals))
    assert july[-1, 0] == pytest.approx(station["et0"][6], rel=0.002)
    assert (band(tmp_path / "out", "uncertainty_annual")[0] > 20).all()
    assert "tmin_12.tif" in json.dumps(json.loads((tmp_path / "out" / "run.json").read_text()))


def test_a_series_gets_trends_changes_and_rain(offset, tmp_path):
    dataset = full(offset, YEARS)
    for name in ("tmax", "tmin"):
        dataset[name] += (dataset["time"].dt.year - 2001) / 10
    options = {"variability": True, "period": "2002-2012", "baseline": "2001-2003"}
    etmap.make_maps(dataset, offset.box, tmp_path, rasters_only=True, **options)
    trend, change = band(tmp_path, "et0_trend")[0], band(tmp_path, "et0_change")[0]
    assert (trend > 30).all()
    np.testing.assert_allclose(change, trend / 2, rtol=0.05)
    np.testing.assert_allclose(band(tmp_path, "rain_07")[0], offset.rain[6, ::-1] * 31, rtol=0.01)


def test_stations_correct_a_biased_grid(truth):
    lon, lat = np.meshgrid(truth.lon[::2], truth.lat[::3])
    at = pd.DataFrame({"name": list("abcdef"), "lon": lon.ravel(), "lat": lat.ravel()})
    alone = etmap.interpolate_at(full(truth), at)
    stations = alone[["name", "lat", "lon", "elevation", "month"]].assign(et0=alone["et0"] / 1.2)
    beyond = stations[:12].assign(name="beyond", lat=41.0)
    result = etmap.make_maps([pd.concat([stations, beyond]), full(truth)], truth.box)
    bias = result.job.stations.background_bias
    np.testing.assert_allclose(bias["bias_percent"], [20] * 6, atol=0.2)
    assert (bias["left_out_rmse"] < bias["grid_rmse"] / 3).all()
    assert "beyond" in next(f.message for f in result.findings if f.code == "outside-grids")
    between = [etmap.interpolate_at(x, "39,-104.3") for x in (full(truth), [stations, full(truth)])]
    np.testing.assert_allclose(between[1]["et0"], between[0]["et0"] / 1.2, rtol=0.03)
    assert (between[1]["et0_high"] > between[1]["et0"]).all()
    with pytest.raises(InputError, match="have November, December, and the grids do not"):
        etmap.make_maps([stations, full(truth, YEARS[:10])], truth.box)
    with pytest.raises(SettingsError, match="uses the stations alone"):
        etmap.make_maps([stations, full(truth)], truth.box, interpolator="idw")


def test_irrigation_need_takes_the_grids_rain_to_their_edges(truth):
    plan = pd.DataFrame({"crop": ["maize"], "planting": ["1 May"], "share": [100]})
    wet, dry = full(truth), full(truth)
    dry["rain"] *= 0.5
    needs = [etmap.estimate_irrigation(x, plan, region=truth.box) for x in (wet, dry)]
    assert needs[1].scheme["net_mm"].sum() > needs[0].scheme["net_mm"].sum() + 50


def test_gaps_in_the_grids_are_told(truth):
    dataset = full(truth)
    [coarse] = etmap.make_maps(dataset, truth.box).findings
    assert "only 5 × 4 cells" in coarse.message
    dataset["u2"][:, :, :4] = np.nan
    result = etmap.make_maps(dataset, (-106, 38, -100.5, 40), resolution=0.5)
    first, second, _ = (finding.message for finding in result.findings)
    assert "no temperatures, and so no ET0, for 55" in first
    assert "no wind for 80" in second
