import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

import etmap
from etmap.errors import SettingsError

BOX = (-104, 38, -102, 40)
BASINS = gpd.GeoDataFrame(
    {"name": ["Upper", "Lower"]},
    geometry=[
        shapely.Polygon([(-103.9, 38.1), (-102.8, 38.3), (-103.4, 39.7)]),
        shapely.box(-102.9, 38.6, -102.2, 39.4),
    ],
    crs=4326,
)


def grids(start="1991-01-01", end="1992-12-31", calendar="standard"):
    time = xr.date_range(start, end, calendar=calendar)
    day = xr.DataArray(time).dt.dayofyear.to_numpy()[:, None, None]
    a, b, c, d, e, f = np.random.default_rng(1).random((6, len(time), 4, 4))
    season = -np.cos(2 * np.pi * (day + 10) / 365)
    fields = {
        "tmax": (17 + 12 * season + 6 * a, "degC"),
        "tmin": (12 * season + 6 * b, "degC"),
        "rh": (40 + 30 * c, "%"),
        "wind": (2 + 3 * d, "m/s"),
        "rs": ((16 + 8 * season) * (0.7 + 0.4 * e), "MJ/m2/day"),
        "rain": (np.maximum(30 * f - 20, 0), "mm/day"),
    }
    variables = {k: (("time", "lat", "lon"), x, {"units": u}) for k, (x, u) in fields.items()}
    centres = 0.25 + 0.5 * np.arange(4)
    return xr.Dataset(variables, {"time": time, "lat": 38 + centres, "lon": -104 + centres})


def gauges(days):
    """Two stations whose ET0 is the number of the year, counted from 1990."""
    table = pd.DataFrame({"station": ["A", "B"], "lat": [38.5, 39.5], "lon": [-103.5, -102.5]})
    table = table.merge(pd.DataFrame({"date": days}), how="cross")
    return table.assign(et0=table["date"].dt.year - 1989.0, elevation=1300)


def said(table):
    return " ".join(finding.message for finding in table.attrs["findings"])


@pytest.mark.parametrize("source", ["grids", "world", "stations"])
def test_a_basin_has_the_mean_of_its_map(source, colorado_csv):
    given, options = {
        "grids": (grids(), {}),
        "world": ("world", {"resolution": 0.1}),
        "stations": (colorado_csv, {"resolution": 0.1, "method": "hargreaves"}),
    }[source]
    table = etmap.interpolate_at(given, BASINS, **options)
    zones = etmap.make_maps(given, BOX, zones=BASINS, **options).zones.set_index("zone")
    for name, months in table.groupby("station"):
        expected = [zones.loc[name, f"mean_{month:02d}_mm_day"] for month in range(1, 13)]
        assert months["et0"].to_numpy() == pytest.approx(expected, abs=0.001)
    basis = {"grids": "penman-monteith", "world": "estimate", "stations": "estimate (hargreaves)"}
    assert set(table["basis"]) == {basis[source]}


def test_days_of_a_long_series_are_those_of_the_cells():
    data, cell = grids(), shapely.box(-103.5, 38.5, -103, 39)
    data["wind"][400, 1, 1] = np.nan
    table = etmap.interpolate_at(data, cell, each_day=True)
    assert table["rain"].to_numpy() == pytest.approx(data["rain"][:, 1, 1], abs=1e-4)
    assert table.index[table["basis"] == "estimate"].tolist() == [400]
    point = etmap.interpolate_at(data, (38.75, -103.25, table["elevation"][0]), each_day=True)
    assert point["et0"].to_numpy() == pytest.approx(table["et0"], abs=0.002)
    week = etmap.interpolate_at(data, cell, period="1992-02-01/1992-02-07")
    assert week["et0"].to_numpy() == pytest.approx(table["et0"][396:403], abs=1e-5)


def test_gaps_and_cover_are_named():
    shapes = [shapely.box(-103, 38, -101, 39), shapely.box(-90, 38, -89, 39)]
    shapes.append(shapely.Point(-103.3, 39.3).buffer(0.0005))
    basins = gpd.GeoDataFrame({"name": ["Half", "Away", "Plot"]}, geometry=shapes, crs=4326)
    table = etmap.interpolate_at(grids(calendar="noleap"), basins, each_day=True)
    assert table.groupby("station")["et0"].agg(["size", "count"]).T.to_dict("list") == {
        "Away": [731, 0],
        "Half": [731, 730],
        "Plot": [731, 730],
    }
    for words in ("1992-02-29", "29 February", "Half (50 %)", "no ET0 at all for Away"):
        assert words in said(table)


def test_water_years():
    stations = gauges(pd.date_range("1990-01-01", "1993-12-31"))
    options = {"period": "1990-10/1992-09", "interpolator": "idw", "no_screening": True}
    months = etmap.interpolate_at(stations, BASINS[:1], each_year=True, **options)
    assert months["et0"].to_numpy() == pytest.approx([1] * 3 + [2] * 12 + [3] * 9)
    for interpolator in ("idw", "idw-climate"):
        options["interpolator"] = interpolator
        mean = etmap.interpolate_at(stations, (38.5, -103.5, 1300), **options)
        assert mean["et0"].to_numpy() == pytest.approx([2.5] * 9 + [1.5] * 3, abs=0.01)
    options["period"] = "1990-11/1991-02"
    winter = etmap.interpolate_at(stations, (38.5, -103.5, 1300), **options)
    assert winter["et0"].to_numpy() == pytest.approx([2, 2, 1, 1], abs=0.01)
    with pytest.raises(SettingsError, match="1990-10/2020-09"):
        etmap.interpolate_at(stations, BASINS, period="2010-11")


def test_years_of_days_between_stations():
    days = pd.date_range("1990-01-01", "1991-12-31").delete([40, 41])
    table = etmap.interpolate_at(
        gauges(days), BASINS[:1], each_day=True, interpolator="idw", no_screening=True
    )
    assert table["et0"].sum() == pytest.approx(363 + 2 * 365)
    assert len(table) == 730
    assert "2 days (1990-02-10 to 1990-02-11)" in said(table)


def test_each_format_holds_the_table(tmp_path):
    BASINS.to_crs(32613).to_file(tmp_path / "basins.gpkg")
    options = {"at": tmp_path / "basins.gpkg", "each_year": True, "period": "1991-10/1992-09"}
    table = etmap.interpolate_at(grids(), **options, output=tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), table)
    etmap.interpolate_at(grids(), **options, output=tmp_path / "out.nc")
    stored = xr.load_dataset(tmp_path / "out.nc").sel(station="Lower", time="1992-02-01")
    row = table.query("station == 'Lower' and month == 2").iloc[0]
    assert float(stored["rain"] - stored["et0"]) == pytest.approx(
        row["rain"] / 29 - row["et0"], abs=1e-5
    )
    assert stored["rain"].attrs["standard_name"] == "lwe_precipitation_rate"
    assert stored["et0"].attrs["cell_methods"] == "time: mean area: mean"


def test_other_formulas_and_estimates_are_labelled(tmp_path):
    data, output = grids(end="1991-12-31"), tmp_path / "oudin.nc"
    table = etmap.interpolate_at(data, BASINS, method="oudin", each_day=True, output=output)
    assert set(table["basis"]) == {"oudin"}
    assert xr.load_dataset(output)["et0"].attrs["long_name"].endswith("by Oudin")
    data["tmean"] = ((data["tmax"] + data["tmin"]) / 2).assign_attrs(units="degC")
    table = etmap.interpolate_at(data.drop_vars(["tmax", "tmin"]), BASINS, each_day=True)
    assert set(table["basis"]) == {"estimate"}
