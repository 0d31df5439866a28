"""Map folders in real QGIS, which calls a layer valid however wrongly it is drawn."""

import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from matplotlib.image import imread

import etmap

TITLE = "<a & b> [% 1 + 1 %] $CURRENT_DATE"
SITES = pd.DataFrame({"station": list("ABC"), "lon": [179, -179, 179.5], "lat": [-17, -16, -15.5]})


@pytest.fixture(scope="module")
def folder(tmp_path_factory, colorado_folder):
    """The example, and Fiji across the date line: projected, by year and by day."""
    folder = tmp_path_factory.mktemp("projects")
    shutil.copytree(colorado_folder, folder / "colorado")  # QGIS writes beside its files
    halves = [shapely.box(178.5, -17.5, 180, -15), shapely.box(180, -17.5, 181.5, -15)]
    region = gpd.GeoDataFrame({"name": ["West", "<East>"]}, geometry=halves, crs=4326)

    def records(**times):
        rows = SITES.merge(pd.DataFrame(times), how="cross").assign(elevation=0)
        return rows.assign(et0=2 + rows["station"].map("ABC".index) / 2 + rows.pop("more"))

    months = pd.date_range("1990", "1995-12", freq="MS")
    years = records(year=months.year, month=months.month, more=(months.year - 1990) / 2)
    days = records(date=pd.date_range("1993", periods=4), more=range(4))
    fiji = {"region": region, "interpolator": "idw", "no_screening": True}
    etmap.make_maps(
        years, output=folder / "projected", resolution="4km", title=TITLE, author="\x0b\x01", **fiji
    )
    etmap.make_maps(years, output=folder / "years", resolution=0.04, each_year=True, **fiji)
    etmap.make_maps(days, output=folder / "days", resolution=0.04, each_day=True, **fiji)
    return folder


@pytest.fixture(scope="module")
def seen(run_in_qgis, folder):
    return run_in_qgis("open_projects.py", folder)


def share_drawn_right(seen, layer, raster, picture):
    """Of the pixels in the region, the share with the colour of their value's class."""
    left, bottom, right, top = seen["view"]
    rows, columns = np.random.default_rng(0).integers([[600], [800]], size=(2, 1200))
    x, y = left + (columns + 0.5) / 800 * (right - left), top - (rows + 0.5) / 600 * (top - bottom)
    with rasterio.open(raster) as cells:
        values = np.ravel(list(cells.sample(zip(x, y, strict=True))))
    assert (values > 0).sum() > 500  # the region fills the view
    limits, colours, _ = zip(*seen["layers"][layer]["classes"], strict=True)
    expected = np.array(colours)[np.searchsorted(limits, values)]
    errors = np.abs(imread(picture)[rows, columns, :3] - expected).max(axis=1)
    return np.mean(errors[values > 0] < 0.01)  # the rest lie under markers, names and outlines


@pytest.mark.parametrize(
    ("name", "layer", "raster", "picture"),
    [
        ("colorado", "ET0 annual", "et0_annual", "canvas"),
        ("projected", "ET0 annual", "et0_annual", "canvas"),
        ("years", "ET0 annual 1993", "et0_1993_annual", "later"),
        ("days", "ET0 1993-01-03", "et0_1993-01-03", "later"),
    ],
)
def test_the_canvas_shows_the_right_map(seen, folder, name, layer, raster, picture):
    files = folder / name / f"{raster}.tif", folder / name / f"{picture}.png"
    assert share_drawn_right(seen[name], layer, *files) > 0.75


def test_the_months_show_the_band_of_the_time_or_in_older_qgis_the_first(seen, folder):
    year = 1993 if seen["years"]["steps through bands"] else 1990
    files = folder / "years" / f"et0_{year}_01.tif", folder / "years" / "month.png"
    assert share_drawn_right(seen["years"], "ET0 by month", *files) > 0.75


def test_the_moved_project_opens_on_the_annual_map(seen):
    colorado = seen["colorado"]
    assert {layer["crs"] for layer in (colorado, *colorado["layers"].values())} == {"EPSG:4326"}
    assert colorado["showing"] == ["Stations", "Region", "ET0 annual"]
    assert "Lambert" in seen["projected"]["wkt"]


def test_legends_list_classes_with_units_and_the_months_share_theirs(seen):
    layers = seen["colorado"]["layers"]
    assert layers["ET0 January"]["classes"] == layers["ET0 July"]["classes"]
    for name, unit in {"ET0 annual": " mm/year", "ET0 July": " mm/day"}.items():
        limits, _, labels = zip(*layers[name]["classes"], strict=True)
        assert len(labels) > 4
        assert all(label.endswith(unit) for label in labels)
        assert limits[-1] == np.inf  # QGIS would hide a cell above the last class


def test_files_opened_alone_have_the_projects_style(seen):
    colorado = seen["colorado"]
    assert colorado["lone raster"] == colorado["layers"]["ET0 July"]
    assert colorado["lone stations"] == colorado["layers"]["Stations"]
    assert colorado["lone stations"]["renderer"] == "categorizedSymbol"


def test_stations_and_zones_are_labelled(seen):
    assert {"A", "B", "C", "West"} < set(seen["projected"]["labels"])
    assert 30 < len(seen["colorado"]["labels"]) <= 100


@pytest.mark.parametrize("name", ["projected", "years"])
def test_zones_carry_their_statistics(seen, folder, name):
    west = pd.read_csv(folder / name / "zones.csv").query("zone == 'West'")
    carried = seen[name]["layers"]["Zones"]["first"]
    assert carried["name"] == "West"
    for column in ("area_km2", "annual_mm", "mean_07_mm_day"):
        assert carried[column] == pytest.approx(west[column].mean(), abs=2e-3)


def test_the_layout_prints_whichever_map_is_switched_on(seen, folder):
    colorado = seen["colorado"]
    page, july = colorado["print"], colorado["print of July"]
    assert (folder / "colorado" / "print.pdf").stat().st_size > 20_000
    assert page["texts"]["title"] == "Colorado"
    assert page["texts"]["subtitle"].startswith("Annual grass reference evapotranspiration")
    assert " stations" in page["texts"]["source"]
    assert page["has arrow"]
    assert 50 <= page["bar km"] <= 150
    labels = [label for _, _, label in colorado["layers"]["ET0 annual"]["classes"]]
    assert list(filter(None, page["legend"])) == ["ET0 annual", *labels, "ET0 estimated", "Region"]
    assert (page["page"], page["grid"]) == ([297, 210], [True, "EPSG:4326", 1])
    assert "ET0 July" in july["legend"]
    assert "ET0 annual" not in july["legend"]
    assert "Annual" not in july["texts"]["subtitle"]


def test_a_title_stays_text(seen):
    assert seen["projected"]["print"]["texts"]["title"] == TITLE


def test_years_are_stepped_through_and_their_months_are_one_layer(seen, folder):
    years = seen["years"]
    assert (years["time step"], seen["days"]["time step"]) == ("years", "days")
    assert years["print"]["texts"]["subtitle"].endswith(", 1990")
    assert sum(label.startswith("up to") for label in years["print"]["legend"]) == 1
    assert years["layers"]["ET0 by month"]["bands"] == 72
    assert len(years["layers"]) < 40
    with (
        rasterio.open(folder / "years" / "et0_by_month.vrt") as stack,
        rasterio.open(folder / "years" / "et0_1993_02.tif") as month,
    ):
        assert stack.transform == month.transform
        assert np.array_equal(stack.read(3 * 12 + 2), month.read(1))
