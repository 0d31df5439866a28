"""What `run.json` says of an irrigation study."""

import json

import numpy as np
import xarray as xr

import etmap


def test_it_names_a_zone_without_need_and_no_option_that_the_plan_used(tmp_path, boundary):
    axes = {"month": range(1, 13), "lat": np.arange(30, 32, 0.25), "lon": np.arange(70, 75, 0.25)}
    ones = xr.DataArray(np.ones((12, 8, 20)), axes)
    grids = xr.Dataset(
        {"tmax": 30 * ones, "tmin": 15 * ones, "rain": 20 * ones.where(ones.lon < 72)}
    )
    grids["rain"].attrs["units"] = "mm/month"
    (tmp_path / "plan.csv").write_text("crop;planting;area (ha)\nwheat;15 Nov;1,250")
    zones = boundary((70.2, 30.2, 71, 31), (73.8, 30.2, 74.5, 31))
    etmap.estimate_irrigation(
        grids,
        tmp_path / "plan.csv",
        region=zones,
        zones=zones,
        decimal="point",
        output=tmp_path / "out",
    )
    record = json.loads((tmp_path / "out" / "run.json").read_bytes())
    codes = {finding["code"] for finding in record["warnings"]}
    assert "zone-without-need" in codes
    assert "unused-option" not in codes
