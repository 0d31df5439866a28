"""The values on the maps, through the Python call; by plain IDW, which has exact answers."""

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr
from affine import Affine

import etmap
from etmap.cli.main import main
from etmap.errors import InputError, LimitError, SettingsError
from etmap.workflow import map_result as result_module

SQUARE = (70, 30, 71, 31)


@pytest.fixture
def draw(boundary):
    def run(stations, region=SQUARE, **options):
        region = region if isinstance(region, str) else boundary(region)
        return etmap.make_maps(
            stations, region, **{"resolution": 0.1, "interpolator": "idw", **options}
        )

    return run


@pytest.fixture
def network(given_et0):
    lon, lat, et0 = np.random.default_rng(0).uniform(
        [[69.8], [29.8], [3]], [[71.2], [31.2], [7]], (3, 20)
    )
    return given_et0(*zip(lon, lat, et0, strict=True))


def said(result):
    return {finding.code: finding.message for finding in result.findings}


def by_year(normals, *years):
    return pd.concat([normals.assign(year=year) for year in years], ignore_index=True)


def test_totals_count_each_months_days(draw, given_et0):
    stations = given_et0((70.5, 30.5, 5))
    assert (draw(stations).annual == 1825).all()
    in_depths = draw(stations, monthly_unit="mm/month")
    assert (in_depths.monthly[0] == 155).all()
    assert (in_depths.annual == 1825).all()
    assert in_depths.zones.loc[0, "mean_01_mm_day"] == pytest.approx(5)
    years = draw(by_year(stations, 1995, 1996), each_year=True)
    assert years.annual[:, 0, 0].tolist() == [1825, 1830]


def test_row_zero_is_the_north_and_the_surface_passes_the_stations_hull(draw, given_et0):
    january = draw(given_et0((70.5, 30.6, 2), (70.4, 30.4, 8), (70.6, 30.4, 8))).monthly[0]
    assert january[0].mean() < january[-1].mean()
    assert np.isfinite(january).all()


def test_stations_outside_the_boundary_count(draw, given_et0):
    assert draw(given_et0((70.5, 30.5, 2), (71.05, 30.5, 8))).monthly[0, 5, -1] > 7


def test_a_missing_month_is_never_a_zero(draw, given_et0):
    gappy = np.where(np.arange(12) == 2, np.nan, 8)
    months = draw(given_et0((70.2, 30.2, 4), (70.8, 30.8, gappy))).monthly
    assert (months[2] == 4).all()
    assert months[3].max() > 7


def test_a_lone_month_has_no_annual_map(draw, given_et0, tmp_path):
    stations = given_et0((70.5, 30.5, 5)).query("month == 4")
    result = draw(stations, output=tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.tif")) == [
        "et0_04.tif",
        "station_distance.tif",
    ]
    assert "no annual map" in said(result)["no-total"]
    assert result.zones[["annual_mm", "peak_month"]].isna().all(axis=None)


def test_stations_at_one_place_are_averaged(draw, given_et0):
    twins = draw(given_et0((70.2, 30.2, 2), (70.2, 30.2, 4), (70.8, 30.8, 8)))
    assert "S0 and S1" in said(twins)["same-place"]
    np.testing.assert_array_equal(
        twins.annual, draw(given_et0((70.2, 30.2, 3), (70.8, 30.8, 8))).annual
    )


@pytest.mark.parametrize("interpolator", ["idw-climate", "idw", "auto"])
def test_row_order_changes_no_byte(draw, network, tmp_path, interpolator):
    options = {"rasters_only": True, "interpolator": interpolator}
    draw(network, output=tmp_path / "a", **options)
    draw(network.sample(frac=1, random_state=1), output=tmp_path / "b", **options)
    first, second = ((tmp_path / name / "et0_annual.tif").read_bytes() for name in "ab")
    assert first == second


def test_threads_change_no_value(draw, network, monkeypatch):
    maps = []
    for threads in (1, 5):
        monkeypatch.setattr(result_module, "available_cores", lambda count=threads: count)
        maps.append(draw(network, resolution=0.004, interpolator="idw-climate").annual)
    np.testing.assert_array_equal(*maps)


def test_stations_out_of_reach_are_dropped_without_changing_the_map(draw, given_et0):
    rng = np.random.default_rng(2)
    lon, lat, et0 = rng.uniform([[40], [0], [2]], [[100], [60], [8]], (3, 150))
    stations = given_et0(*zip(lon, lat, et0, strict=True))
    result = draw(stations)
    assert len(result.accuracy.by_station) < 40
    place = pd.DataFrame({"station": ["corner"], "lon": [70.05], "lat": [30.95]})
    everyone = etmap.interpolate_at(stations, place, interpolator="idw")
    assert result.monthly[0, 0, 0] == pytest.approx(everyone["et0"][0], abs=0.001)


def test_far_from_data_is_a_warning_with_the_distance_or_blank(draw, given_et0):
    stations, region = given_et0((70, 30, 4), (70.1, 30, 5)), (70, 29.9, 75.3, 30.1)
    result = draw(stations, region)
    assert result.monthly.min() >= 4
    assert pytest.approx(500, abs=10) == int(
        said(result)["far-from-stations"].split(" km")[0].split()[-1]
    )
    blanked = draw(stations, region, max_distance="100km")
    distance = blanked.arrays["station_distance"]
    for name in ("et0_01", "et0_annual", "uncertainty_annual"):
        np.testing.assert_array_equal(np.isnan(blanked.arrays[name]), distance > 100)
    assert blanked.zones.loc[0, "mapped_percent"] == pytest.approx(21, abs=2)
    with pytest.raises(InputError, match="blank the whole map"):
        draw(stations, (74, 30, 75, 31), max_distance=50)


def test_a_region_on_the_other_side_of_the_world_is_refused(draw, given_et0):
    with pytest.raises(InputError, match="negative in the south and west"):
        draw(given_et0((70.5, 30.5, 4)), (-71, 30, -70, 31))


def test_the_surface_is_seamless_across_the_date_line(draw, given_et0):
    result = draw(given_et0((179.5, -17, 2), (-179.5, -17, 6)), (179, -17.5, 181, -16.5))
    assert result.grid.width == 20
    assert result.monthly[0] + result.monthly[0, :, ::-1] == pytest.approx(8, abs=0.002)


def test_zones_are_weighted_by_area_however_small(draw, given_et0, boundary):
    stations = given_et0((5, 5, np.arange(12) + 1.0), (5, 75, 0.5))
    shapes = [(0, 0, 10, 40.3), (3.0001, 20.4995, 3.0002, 20.4996), (8, 70, 12, 80), (50, 0, 51, 1)]
    zones = boundary(*shapes, name=["south", "plot", "half in", "elsewhere"])
    result = draw(stations, (0, 0, 10, 80), resolution=1, zones=zones)
    table, december = result.zones.set_index("zone"), result.monthly[11]
    weights = np.cos(np.radians(result.grid.y))
    assert table.loc["Region", "mean_12_mm_day"] == pytest.approx(
        np.average(december.mean(1), weights=weights), abs=1e-3
    )
    cover = np.clip(40.3 - (result.grid.y - 0.5), 0, 1)
    south = table.loc["south"]
    assert south["mean_12_mm_day"] == pytest.approx(
        np.average(december.mean(1), weights=weights * cover), abs=0.01
    )
    assert south["min_12_mm_day"] == december[cover > 0].min()
    assert south["peak_month"] == 12
    assert south["peak_grass_reference_l_s_ha"] == pytest.approx(south["mean_12_mm_day"] / 8.64)
    assert table.loc["plot", "mean_12_mm_day"] == pytest.approx(december[59, 2:4].mean(), abs=0.05)
    assert table["mapped_percent"].tolist() == [100, 100, 100, 50, 0]
    assert np.isnan(table.loc["elsewhere", "annual_mm"])
    assert "half in (50 %), elsewhere (0 %)" in said(result)["zones-partly-mapped"]


def test_a_regions_own_features_are_its_zones(given_et0, boundary):
    region = boundary((179, -17, 180, -16), (-180, -17, -179, -16), name=["west", "east"])
    stations = given_et0((179.5, -16.5, 2), (-179.5, -16.5, 6))
    zones = etmap.make_maps(stations, region, resolution="5km", interpolator="idw").zones
    assert zones["zone"].tolist() == ["Region", "west", "east"]
    assert zones["mean_01_mm_day"].tolist() == pytest.approx([4, 2.55, 5.45], abs=0.1)
    assert zones["area_km2"][1] == pytest.approx(11_815, rel=0.002)


def test_leave_one_out_errors_by_month_and_station(draw, given_et0):
    accuracy = draw(given_et0((70.2, 30.5, 4), (70.8, 30.5, 4 + np.arange(12) / 10))).accuracy
    assert accuracy.by_step["rmse"].tolist() == pytest.approx(np.arange(12) / 10)
    assert accuracy.by_station["bias"].tolist() == pytest.approx([0.55, -0.55])


def test_estimated_stations_widen_the_uncertainty(colorado_csv, colorado_boundary):
    estimated = etmap.make_maps(colorado_csv, colorado_boundary, resolution=0.25)
    as_measured = estimated.stations[["station", "lat", "lon", "elevation", "month", "et0"]]
    measured = etmap.make_maps(as_measured, colorado_boundary, resolution=0.25)
    widening = estimated.arrays["uncertainty_annual"] - measured.arrays["uncertainty_annual"]
    assert np.nanmin(widening) > 0
    assert np.nanmedian(widening) > 20


def write_dem(path, heights, transform, crs=4326):
    size = {"width": heights.shape[1], "height": heights.shape[0], "count": 1, "dtype": "float32"}
    with rasterio.open(path, "w", "GTiff", **size, crs=crs, transform=transform) as raster:
        raster.write(heights.astype("float32"), 1)
    return path


# Kriging and auto add the world climate's own fall with height, so they pass the made-up truth.
@pytest.mark.parametrize(
    ("interpolator", "least"), [("idw-elevation", 3.9), ("kriging", 3.6), ("auto", 3.6)]
)
def test_a_ridge_gets_less_than_its_valleys(draw, given_et0, tmp_path, interpolator, least):
    def ground(lon):
        return 3000 * np.exp(-(((lon - 70.5) / 0.2) ** 2))

    heights = np.tile(ground(np.arange(69.505, 71.5, 0.01)), (200, 1))
    dem = write_dem(tmp_path / "ridge.tif", heights, Affine(0.01, 0, 69.5, 0, -0.01, 31.5))
    lon = np.concatenate([np.linspace(70, 70.35, 10), np.linspace(70.65, 71, 10)])
    lat = np.random.default_rng(0).uniform(30, 31, 20)
    stations = given_et0(*zip(lon, lat, 7 - ground(lon) / 1000, strict=True), elevation=ground(lon))
    result = draw(stations, dem=dem, interpolator=interpolator, resolution=0.02)
    assert least < result.annual[:, 25].mean() / 365 < 4.7  # truly 4; the stations' least is 5.3
    assert result.job.stations.extrapolation.above_highest == pytest.approx(0.3, abs=0.03)


def test_a_dem_in_feet_or_elsewhere_is_refused(draw, given_et0, tmp_path):
    stations, region = given_et0((-103, 39, 4)), (-103.5, 38.5, -102.5, 39.5)
    feet = write_dem(tmp_path / "ft.tif", np.full((4, 4), 4600), Affine(1, 0, -105, 0, -1, 41))
    with pytest.raises(InputError, match="feet"):
        draw(stations, region, dem=feet, interpolator="kriging")
    with pytest.raises(InputError, match="no elevations in the region"):
        draw(given_et0((70.5, 30.5, 4)), dem=feet, interpolator="kriging")


def test_each_year_shares_one_scale_and_has_a_time_axis(draw, network, tmp_path):
    series = by_year(network, 1994, 1995, 1996).query("year < 1996 or month < 3")
    series = series.assign(et0=series["et0"] + series["year"] - 1994)
    result = draw(series, output=tmp_path, each_year=True, netcdf=True)
    styles = {
        (tmp_path / f"et0_{name}.qml").read_bytes() for name in ("1994_01", "1995_07", "1996_02")
    }
    assert len(styles) == 1
    assert sorted(path.name for path in tmp_path.glob("et0_*_annual.tif")) == [
        "et0_1994_annual.tif",
        "et0_1995_annual.tif",
    ]
    assert "1996" in said(result)["no-total"]
    assert result.zones["year"].tolist() == [1994, 1995, 1996]
    with xr.open_dataset(tmp_path / "et0.nc") as dataset:
        assert dataset.sizes["time"] == 26
        np.testing.assert_array_equal(
            dataset["et0"].sel(time="1995-07-01"), result.arrays["et0_1995_07"]
        )
        xr.testing.assert_equal(dataset["et0_annual"], result.to_xarray()["et0_annual"])


def test_normals_over_a_period(draw, given_et0):
    series = by_year(given_et0((70.5, 30.5, 0)), *range(2001, 2011))
    series = series.assign(et0=(series["year"] - 2000) / 2)
    assert draw(series).monthly[0, 0, 0] == 2.75
    late = draw(series, period="2006-2010")
    assert (late.monthly[0, 0, 0], late.job.tags["PERIOD"]) == (4, "2006-2010")


def test_a_forecast_maps_as_days_and_their_total(draw, tmp_path):
    days = pd.date_range("2024-06-20", periods=400)
    weather = np.random.default_rng(0).normal(5, 0.5, (2, 400))
    series = pd.concat(
        pd.DataFrame({"station": name, "lat": 30.5, "lon": lon, "date": days, "et0": et0})
        for name, lon, et0 in zip("AB", (70.25, 70.75), weather, strict=True)
    )
    series.to_csv(tmp_path / "series.csv", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(
            ["forecast", str(tmp_path / "series.csv"), "--days", "3", "-o", str(tmp_path / "f.csv")]
        )
    forecast = pd.read_csv(tmp_path / "f.csv").query("station == 'A'")

    result = draw(tmp_path / "f.csv", output=tmp_path / "maps", resolution=0.5)
    assert [layer.name for layer in result.layers][-3:] == [
        "et0_2025-07-27",
        "et0_total",
        "station_distance",
    ]
    on_station = draw(tmp_path / "f.csv", (70.24, 30.49, 70.26, 30.51), resolution=0.001)
    assert on_station.annual[10, 10] == pytest.approx(forecast["et0"].sum(), abs=0.01)
    one_day = draw(tmp_path / "f.csv", period="2025-07-26", rasters_only=True)
    assert list(one_day.arrays) == ["et0_2025-07-26"]
    with pytest.raises(InputError, match="they run from 2025-07-25 to 2025-07-27"):
        draw(tmp_path / "f.csv", period="2025-08-01")


def test_arrays_xarray_and_figures_without_touching_the_disk(
    network, boundary, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    disc = boundary(shapely.Point(70.5, 30.5).buffer(0.5))
    result = etmap.make_maps(network, disc, resolution=0.05)
    assert result.monthly.shape == (12, 20, 20)
    assert np.isnan(result.annual[0, 0])
    corner = result.to_xarray()["et0_annual"].sel(lon=70.525, lat=30.825, method="nearest")
    assert corner == result.annual[3, 10]
    axes = result.figure().axes[0]
    assert axes.get_aspect() == pytest.approx(1 / np.cos(np.radians(30.5)), rel=0.001)
    assert len(result.figure(monthly=True).axes) == 12
    assert not list(tmp_path.iterdir())


def test_too_much_for_memory_is_refused(draw, network, monkeypatch):
    monkeypatch.setattr(result_module, "MAX_VALUES_IN_MEMORY", 1000)
    with pytest.raises(LimitError, match="Write them to a folder"):
        draw(network).to_xarray()


def test_every_wrong_setting_is_listed(draw, network):
    with pytest.raises(SettingsError) as error:
        draw(network, neighbours=3, power=-1, period="last year", interpolator="spline")
    for expected in ("Did you mean neighbors", "--power -1", "1991-2020", "kriging"):
        assert expected in str(error.value)


def test_a_dem_clipped_to_untagged_zeros_has_no_pits(draw, given_et0, tmp_path):
    lon, heights = np.linspace(-103.4, -102.6, 8), np.linspace(1600, 1200, 8)
    stations = given_et0(*zip(lon, [39] * 8, 7 - heights / 500, strict=True), elevation=heights)
    maps = []
    for void in (np.nan, 0):
        ground = np.full((100, 100), 1400.0)
        ground[:, 60:] = void
        dem = write_dem(tmp_path / f"{void}.tif", ground, Affine(0.01, 0, -103.5, 0, -0.01, 39.5))
        region = (-103.5, 38.5, -102.5, 39.5)
        maps.append(draw(stations, region, dem=dem, interpolator="idw-elevation").annual)
    assert maps[1] == pytest.approx(maps[0])


def test_a_raster_of_something_else_is_not_taken_for_a_dem(draw, given_et0, tmp_path):
    stations, region = given_et0((-103, 39, 4)), (-103.5, 38.5, -102.5, 39.5)
    place = {"width": 4, "height": 4, "crs": 4326, "transform": Affine(1, 0, -105, 0, -1, 41)}
    with rasterio.open(tmp_path / "shade.tif", "w", count=1, dtype="uint8", **place) as raster:
        raster.write(np.full((4, 4), 180, "uint8"), 1)
    with pytest.raises(InputError, match="hillshade"):
        draw(stations, region, dem=tmp_path / "shade.tif", interpolator="kriging")
    slopes = write_dem(tmp_path / "slope.tif", np.full((4, 4), 3.5), place["transform"])
    assert "dem-differs" in said(draw(stations, region, dem=slopes, interpolator="kriging"))


def test_the_sea_around_islands_is_no_part_of_their_extrapolation(draw, given_et0):
    stations = given_et0((177.4, -17.8, 4), (178.5, -18.1, 4), (179.3, -16.5, 4), elevation=2)
    result = draw(stations, "Fiji", resolution=0.01)
    assert result.job.stations.extrapolation.below_lowest == 0
    lon, lat = np.meshgrid(result.grid.x, result.grid.y)
    hull = shapely.Polygon([(177.4, -17.8), (178.5, -18.1), (179.3, -16.5)])
    outside = ~shapely.contains_xy(hull, lon, lat)[np.isfinite(result.annual)]
    assert result.job.stations.extrapolation.outside_network == pytest.approx(
        outside.mean(), abs=0.04
    )


def test_maps_that_would_be_blank_are_refused(draw, given_et0, tmp_path):
    with pytest.raises(InputError, match="would be blank"):
        draw(given_et0((70.5, 30.5, 4)), output=tmp_path / "out", max_distance=1)
    assert not (tmp_path / "out").exists()


def test_a_crs_that_counts_westwards_has_netcdf_axes(draw, given_et0):
    result = draw(given_et0((19, -33, 4)), (18.5, -33.5, 19.5, -32.5), crs=2048, resolution="10km")
    dataset = result.to_xarray()
    assert (dataset["x"].attrs["axis"], dataset["y"].attrs["axis"]) == ("X", "Y")


def test_a_projected_figure_is_marked_in_true_degrees(draw, network):
    result = draw(network, resolution="5km")
    axes = result.figure().axes[0]
    ticks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    lon, _ = result.grid.to_degrees(np.array(ticks["71°E"]), np.array(axes.get_ylim()[0]))
    assert lon == pytest.approx(71, abs=0.001)
