import json
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS, Geod
from shapely import box

from etmap.errors import InputError, LimitError, SettingsError
from etmap.maps.area import Area
from etmap.maps.zonal import area_km2, parts_in
from etmap.settings.area import AreaSettings, Resolution
from etmap.spatial.boundaries import boundary_files, read_region
from etmap.spatial.grid import Grid

PROVINCES = Path(__file__).parents[1] / "data" / "pakistan_provinces.geojson"


def frame(*shapes, crs=4326, **fields):
    return gpd.GeoDataFrame(fields, geometry=list(shapes), crs=crs)


def grid_of(shape, resolution=None, crs=None):
    region = read_region(frame(shape))
    return Grid.covering(region, resolution and Resolution.parse(resolution), crs and CRS(crs))


def mask_of(shape, resolution):
    grid = grid_of(shape, resolution)
    return Area(read_region(frame(shape)), grid).mask(range(grid.height))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("pakistan", "Pakistan"),
        ("PAK", "Pakistan"),
        ("au", "Australia"),
        ("NA", "Namibia"),
        ("cote d'ivoire", "Ivory Coast"),
        ("Türkiye", "Turkey"),
        ("SSD", "South Sudan"),
    ],
)
def test_country_by_name_or_code(text, name):
    assert read_region(text).name == name


def test_a_folder_named_like_the_country_does_not_hide_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Chile").mkdir()
    assert read_region("Chile").name == "Chile"
    assert boundary_files("Chile") == []


def test_a_near_miss_gets_suggestions():
    with pytest.raises(InputError, match="Did you mean Pakistan"):
        read_region("Pakstan")


@pytest.mark.parametrize(("country", "most"), [("Fiji", 10), ("Russia", 175), ("New Zealand", 30)])
def test_the_date_line_gives_a_compact_grid(country, most):
    left, _, right, _ = Grid.covering(read_region(country)).bounds
    assert left < 180 < right < left + most


def test_one_polygon_across_the_date_line_however_it_is_written():
    across = box(179, -17, 181, -16)
    jumping = shapely.Polygon([(179, -17), (-179, -17), (-179, -16), (179, -16)])
    split = box(179, -17, 180, -16) | box(-180, -17, -179, -16)
    for written in (frame(across), frame(jumping), frame(split), frame(across).to_crs(3460)):
        assert read_region(written).bounds == pytest.approx(across.bounds, abs=0.01)


def test_western_longitudes_stay_negative():
    assert read_region(frame(box(250, 30, 255, 35))).bounds == (-110, 30, -105, 35)
    assert read_region(frame(box(-180, -60, 180, 60))).bounds == (-180, -60, 180, 60)


@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson", "fgb", "kml"])
def test_any_vector_format_in_any_crs(tmp_path, ending):
    path = tmp_path / f"basin.{ending}"
    frame(box(70, 30, 71, 31), name=["Kabul é"]).to_crs(32642).to_file(path)
    region = read_region(path)
    assert region.bounds == pytest.approx((70, 30, 71, 31), abs=0.002)
    assert region.name == "Kabul é"


def test_a_shapefile_without_its_prj_is_not_guessed(tmp_path):
    frame(box(70, 30, 71, 31)).to_crs(32642).to_file(tmp_path / "basin.shp")
    assert tmp_path / "basin.prj" in boundary_files(tmp_path / "basin.shp")
    (tmp_path / "basin.prj").unlink()
    with pytest.raises(InputError, match=r"has no CRS.*\.prj"):
        read_region(tmp_path / "basin.shp")


def test_several_layers_need_a_choice(tmp_path):
    path = tmp_path / "all.gpkg"
    frame(box(0, 0, 1, 1)).to_file(path, layer="north")
    frame(box(5, 5, 6, 6)).to_file(path, layer="south")
    with pytest.raises(InputError, match="north, south"):
        read_region(path)
    assert read_region(f"{path}|layername=south").bounds == (5, 5, 6, 6)


def test_files_that_are_no_boundary(tmp_path):
    (tmp_path / "junk.geojson").write_text("not json")
    with pytest.raises(InputError, match="cannot be read as a boundary"):
        read_region(tmp_path / "junk.geojson")
    with pytest.raises(InputError, match="no polygons"):
        read_region(frame(shapely.Point(1, 2)))


@pytest.mark.parametrize("ending", ["geojson", "gpkg", None])
def test_features_that_are_left_out_or_repaired_are_named(tmp_path, ending):
    shapes = {
        "farm": box(0, 0, 1, 1),
        "well": shapely.Point(0.3, 0.3),
        "canal": shapely.LineString([(0, 0), (1, 1)]),
        "unsurveyed": None,
        "sliver": shapely.Polygon([(0, 0), (1, 1), (2, 2)]),
        "bow tie": shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]),
    }
    source = frame(*shapes.values(), name=list(shapes), side=["east"] * 2 + ["west"] * 4)
    if ending:
        source.to_file(tmp_path / f"zones.{ending}")
        source = tmp_path / f"zones.{ending}"
    region = read_region(source).beside(read_region("Fiji"))
    assert [feature.name for feature in region.features] == ["farm", "bow tie"]
    left_out, repaired = (finding.message for finding in region.findings)
    assert "well (a point), canal (an open line), unsurveyed (no shape)" in left_out
    assert "sliver (a collapsed polygon)" in left_out
    assert repaired.endswith("repaired: bow tie.")
    (in_the_east,) = read_region(source, where="side=east").findings
    assert in_the_east.message.endswith("left out: well (a point).")


@pytest.mark.parametrize("ids", [(7, 3), ("a", "b")])
def test_geojson_ids_pick_and_name_features(tmp_path, ids):
    features = [
        {"type": "Feature", "id": id_, "geometry": box(west, 0, west + 1, 1).__geo_interface__}
        for west, id_ in enumerate(ids)
    ]
    path = tmp_path / "fields.json"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), "utf-8-sig")
    (feature,) = read_region(path, where=f"id={ids[1]}", label="id").features
    assert (feature.name, feature.outline.bounds[0]) == (str(ids[1]), 1)


def test_a_closed_line_is_a_boundary():
    assert read_region(frame(box(0, 0, 2, 1).boundary)).outline.area == 2


@pytest.mark.parametrize(
    "where", ["name=Punjab", "NAME = punjab", "name IN ('Punjab')", 'name="Punjab"', "name==Punjab"]
)
def test_where_picks_features(where):
    assert [feature.name for feature in read_region(PROVINCES, where=where).features] == ["Punjab"]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("name=Punjap", "Did you mean Punjab"),
        ("state=Punjab", "no field state"),
        ("name = 'Nowhere'", "no feature matches"),
        ("name LIKE", "FIELD=VALUE"),
    ],
)
def test_where_that_finds_nothing_says_why(where, message):
    with pytest.raises(InputError, match=message):
        read_region(PROVINCES, where=where)


def test_features_get_distinct_names():
    shapes = [box(i, 0, i + 1, 1) for i in range(3)]
    region = read_region(frame(*shapes, country=["X"] * 3, NAME_1=["A\0", "a", None]))
    assert [feature.name for feature in region.features] == ["A (1)", "a (2)", "3"]


def test_holes_islands_and_invalid_rings():
    assert mask_of(box(0, 0, 3, 3) - box(1, 1, 2, 2), "0.25").sum() == 8 * 16
    assert mask_of(box(0, 0, 2, 2) | box(5.1, 0.1, 5.11, 0.11), "0.5")[-1, -1]
    bow_tie = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    assert read_region(frame(bow_tie)).outline.area == pytest.approx(2)


def test_a_region_smaller_than_a_cell_has_that_cell():
    assert mask_of(box(70.01, 30.01, 70.02, 30.02), "1").tolist() == [[True]]


def test_the_cell_size_is_kept_and_the_extent_grows():
    grid = grid_of(box(0, 0, 1, 1), "0.3")
    assert (grid.cell, grid.width, grid.height) == (0.3, 4, 4)
    assert grid_of(box(0.3, 0.3, 0.9, 0.6), "0.1").width == 6


@given(
    west=st.floats(-170, 160),
    south=st.floats(-70, 60),
    size=st.floats(0.01, 9),
    cell=st.sampled_from([0.004, 0.01, 0.3, 1]),
)
def test_grids_cover_their_region_on_a_shared_lattice(west, south, size, cell):
    shape = box(west, south, west + size, south + size)
    grid = grid_of(shape, str(cell))
    assert box(*grid.bounds).buffer(1e-5).covers(shape)
    corner = np.array([grid.left, grid.top]) / cell
    assert corner == pytest.approx(corner.round(), abs=1e-6)


def test_a_length_picks_a_local_equal_area_crs():
    grid = grid_of(box(70, 60, 71, 61), "1km")
    assert grid.cell == 1000
    assert grid.cell_areas() == pytest.approx(1, rel=0.01)


def test_a_crs_in_feet_keeps_the_length():
    assert grid_of(box(-105, 39, -104, 40), "1km", "EPSG:2232").cell == pytest.approx(
        3280.83, abs=0.01
    )


@pytest.mark.parametrize(
    ("resolution", "crs"),
    [
        ("1000", None),
        ("0", None),
        ("-1", None),
        ("fine", None),
        ("1,000m", None),
        ("1km", "EPSG:4326"),
        ("0.01", "EPSG:32642"),
        ("1km", "EPSG:99999"),
    ],
)
def test_a_resolution_that_cannot_be_kept_is_refused(resolution, crs):
    with pytest.raises(SettingsError):
        AreaSettings.checked({"region": "Peru", "resolution": resolution, "crs": crs})


def test_too_many_cells_are_refused():
    with pytest.raises(LimitError, match="coarser"):
        grid_of(box(60, 20, 80, 40), "1m")


@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson"])
def test_a_selection_is_titled_as_what_was_selected(tmp_path, ending):
    shapes = [box(i, 0, i + 1, 1) for i in range(4)]
    path = tmp_path / f"counties.{ending}"
    frame(*shapes, NAME_0="Kenya", NAME_1=["Kisii", "Lamu", "Lamu", "Murang'a"]).to_file(path)
    for where, name, west in (
        ("NAME_1 LIKE 'Kis%'", "Kisii", 0),
        ("NAME_1=Lamu", "Lamu", 1),
        ("NAME_1=Murang'a", "Murang'a", 3),
        ("NAME_1 <> 'Lamu'", "Kisii and Murang'a", 0),
        ("NAME_1 <> 'Kisii'", "3 areas of counties", 1),
    ):
        region = read_region(path, where=where)
        assert (region.name, region.bounds[0]) == (name, west)
    with pytest.raises(InputError, match=r"cannot apply --where.*NAME_0, NAME_1"):
        read_region(path, where="county IN ('Lamu')")


def test_a_series_of_shapes_is_a_boundary():
    assert read_region(frame(box(0, 0, 2, 1)).geometry).bounds == (0, 0, 2, 1)


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("France", (-5, 41, 10, 51)),
        ("NL", (3, 51, 7, 54)),
        ("Norway", (5, 58, 31, 71)),
        ("reunion", (55, -21, 56, -21)),
        ("GUF", (-55, 2, -52, 6)),
    ],
)
def test_overseas_territories_are_regions_of_their_own(text, bounds):
    assert read_region(text).bounds == pytest.approx(bounds, abs=0.51)


def test_an_island_cut_by_the_date_line_is_one_piece():
    taveuni = read_region("Fiji").outline & box(179.8, -17.1, 180.3, -16.75)
    assert taveuni.covers(shapely.LineString([(179.97, -16.87), (180.03, -16.87)]))


def test_a_remote_island_does_not_tilt_the_projection():
    grid = Grid.covering(read_region("Chile"), Resolution.parse("50km"))
    assert grid.to_degrees(np.zeros(1), np.zeros(1))[0] == pytest.approx(-70)


@pytest.mark.parametrize(
    "bounds", [(-170, -60, 170, 60), (-170, 0, 170, 10), (-179, -56, 179, 72), (-160, 0, 160, 1)]
)
def test_a_wide_box_is_not_turned_inside_out(bounds):
    assert read_region(frame(box(*bounds))).bounds == bounds


def test_a_coarse_outline_that_only_makes_sense_across_the_date_line():
    ring = [(160, 0), (165, -5), (-170, -4), (-165, 20), (-175, -2), (170, 15)]
    assert read_region(frame(shapely.Polygon(ring))).bounds == (160, -5, 195, 20)


def test_the_area_of_the_world_and_of_most_of_it():
    assert area_km2(box(-180, -90, 180, 90)) == pytest.approx(510_065_622)
    assert area_km2(box(-135, -90, 135, 90)) == pytest.approx(0.75 * 510_065_622)


@given(lon=st.floats(-180, 180), lat=st.floats(-80, 80), radius=st.floats(0.001, 9))
def test_areas_agree_with_the_geodesic_ones(lon, lat, radius):
    disc = shapely.orient_polygons(shapely.Point(lon, lat).buffer(radius).segmentize(0.05))
    geodesic = Geod(ellps="WGS84").geometry_area_perimeter(disc)[0] / 1e6
    assert area_km2(disc) == pytest.approx(geodesic, rel=1e-4)


def test_the_kml_folder_that_holds_polygons_is_the_boundary(tmp_path):
    path = tmp_path / "farm.kml"
    ring = "<LinearRing><coordinates>1,1 3,1 3,2 1,1</coordinates></LinearRing>"
    shapes = {
        "pins": "<Point><coordinates>9,9</coordinates></Point>",
        "fields": f"<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>",
    }
    folders = (
        f"<Folder><name>{name}</name><Placemark>{shape}</Placemark></Folder>"
        for name, shape in shapes.items()
    )
    path.write_text(
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{"".join(folders)}</Document></kml>'
    )
    region = read_region(path)
    assert region.bounds == (1, 1, 3, 2)
    assert "left out: pins" in region.findings[0].message


def test_shapefiles_in_a_folder_of_a_zip_made_on_a_mac(tmp_path):
    def zipped(**layers):
        for name, shape in layers.items():
            frame(shape).to_file(tmp_path / f"{name}.shp")
        with zipfile.ZipFile(tmp_path / "límites.zip", "w") as archive:
            for file in sorted(set(tmp_path.iterdir()) - {Path(archive.filename)}):
                archive.write(file, f"Córdoba/{file.name}")
                archive.writestr(f"__MACOSX/Córdoba/._{file.name}", b"\0\5\26\7")
        return archive.filename

    assert read_region(zipped(east=box(5, 5, 6, 6), wells=shapely.Point(0, 0))).bounds[0] == 5
    both = zipped(west=box(1, 1, 2, 2))
    with pytest.raises(InputError, match=r"several layers \(east, west\)"):
        read_region(both)
    assert read_region(f"{both}|layername=west").bounds[0] == 1


@pytest.mark.parametrize("name", ["folders.kml", "insub.zip"])
def test_boundaries_as_they_were_reported(shared_data, name):
    assert read_region(shared_data / "cases" / "services" / name).outline.area > 0


def test_geojson_reads_the_same_with_and_without_gdal():
    direct, by_gdal = read_region(PROVINCES), read_region(gpd.read_file(PROVINCES))
    assert direct.features == by_gdal.features
    assert not direct.findings


def test_a_cell_too_small_for_arithmetic_is_refused(cli):
    run = cli("map", "any.csv", "--region", "Peru", "--resolution", "1e-320", "-o", "maps")
    assert "--resolution 1e-320: it must be above zero" in run.err


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("snapped", [False, True])
def test_zones_are_cut_as_by_a_plain_intersection(seed, snapped):
    random = np.random.default_rng(seed)
    discs = shapely.buffer(shapely.points(random.uniform(0, 8, (24, 2))), 1.2, quad_segs=24)
    whole = shapely.union_all(discs[:18]) - shapely.union_all(discs[18:])
    whole = shapely.set_precision(shapely.set_precision(whole, 0.1 * snapped), 0)
    west, south = random.integers(-3, 10, (2, 60))
    zones = box(west, south, west + 1, south + random.integers(1, 4, 60))
    differences = shapely.symmetric_difference(
        shapely.buffer(parts_in(whole, zones), 0), shapely.buffer(zones & whole, 0)
    )
    assert shapely.area(differences).max() < 1e-9
