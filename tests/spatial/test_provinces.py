import zipfile

import pytest
import shapely

import etmap
from etmap.spatial.boundaries import read_region, read_zones

KML = """<?xml version="1.0" encoding="UTF-8"?><kml xmlns="http://www.opengis.net/kml/2.2">
<Document><Placemark><name>Intake</name><Point><coordinates>71.4,30.2,0</coordinates></Point>
</Placemark></Document></kml>"""


@pytest.mark.parametrize("name", ["Punjab, Pakistan", "pk-pb", "Punjab Province,PK"])
def test_a_province_by_name_or_code(name):
    region = read_region(name)
    assert region.name == "Punjab"
    assert region.bounds == pytest.approx((69.3, 27.7, 75.4, 34.0), abs=0.2)


@pytest.mark.parametrize(
    ("name", "lon", "lat"),
    [("Tungurahua", -78.62, -1.25), ("RU-MOW", 37.62, 55.75), ("Lima, Peru", -77.03, -12.05)],
)
def test_a_province_holds_its_capital(name, lon, lat):
    assert shapely.contains_xy(read_region(name).outline, lon, lat)


def test_a_name_that_two_countries_share_gets_a_question():
    with pytest.raises(etmap.InputError, match=r"Punjab, India.*IN-PB") as refusal:
        read_region("Punjab")
    assert "Punjab, Pakistan" in str(refusal.value)
    with pytest.raises(etmap.InputError, match=r"Did you mean.*Sindh"):
        read_region("Sindhh, Pakistan")
    assert read_region("Georgia").bounds[0] > 0  # the country


@pytest.mark.parametrize(
    ("region", "names"),
    [("Sindh", {"Sindh"}), ("74,31,75,31.6", {"Punjab (IN-PB)", "Punjab (PK-PB)"}), ("Fiji", None)],
)
def test_the_provinces_of_a_region(region, names):
    area = read_region(region)
    zones = read_zones("provinces", area, label=None)
    assert names is None or {zone.name for zone in zones.features} == names
    assert zones.outline.intersection(area.outline).area > 0.75 * area.outline.area


@pytest.mark.parametrize(
    "typed",
    [
        "30°12'N, 71°24'E",
        "30 12 N 71 24 E",
        "71°24′0″E 30°12′0″N",
        "N30°12' E71°24'",
        "30.2 71.4",
        "E71.4 N30.2 200",
        "30 12 n 71 24 e",
    ],
)
def test_a_place_in_degrees_and_minutes(typed):
    place = etmap.interpolate_at("world", typed).iloc[0]
    assert (place["lat"], place["lon"]) == pytest.approx((30.2, 71.4))


def test_places_in_a_kmz(tmp_path):
    with zipfile.ZipFile(tmp_path / "places.kmz", "w") as archive:
        archive.writestr("doc.kml", KML)
    place = etmap.interpolate_at("world", tmp_path / "places.kmz").iloc[0]
    assert (place["name"], place["lat"], place["elevation_source"]) == ("Intake", 30.2, "dem")


@pytest.mark.parametrize(("at", "is_at_sea"), [("24.6,66.5", True), ("24.8,67.0", False)])
def test_a_place_in_the_sea_is_noticed(at, is_at_sea):
    codes = {finding.code for finding in etmap.interpolate_at("world", at).attrs["findings"]}
    assert ("place-at-sea" in codes) == is_at_sea
