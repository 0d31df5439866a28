"""What the pictures show."""

import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from threading import Event

import numpy as np
import pytest
import shapely
from matplotlib.colors import to_hex
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text

import etmap
from etmap import threads
from etmap.export.figures.canvas import Page, image_of
from etmap.export.figures.fonts import DEFAULT_FAMILY, families_for
from etmap.export.figures.map_view import NO_VALUE

PLAIN = {"interpolator": "idw", "no_screening": True}


def pixels(figure, dpi=100):
    return np.asarray(image_of(figure, dpi=dpi))


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


def test_a_place_has_the_colour_of_its_class(given_et0, boundary):
    stations = given_et0((70.1, 30.1, 3), (70.9, 30.15, 4), (70.2, 30.7, 6))
    shape = shapely.box(70, 30, 71, 31) - shapely.box(70.35, 30.35, 70.45, 30.45)
    result = etmap.make_maps(stations, boundary(shape), resolution=0.02, max_distance=45, **PLAIN)
    figure, scale = result.figure(), result.summary.scales["et0_annual"]
    image, axes = pixels(figure), figure.axes[0]

    def colour(lon, lat):
        x, y = axes.transData.transform((lon, lat)).astype(int)
        return to_hex(image[-y, x] / 255)

    for lon, lat in [(70.05, 30.05), (70.95, 30.05), (70.15, 30.79)]:
        value = result.to_xarray()["et0_annual"].sel(lon=lon, lat=lat, method="nearest")
        assert colour(lon, lat) == next(x.colour for x in scale.classes if value <= x.upper)
    assert colour(70.9, 30.9) == NO_VALUE
    assert colour(70.4, 30.4) not in (*scale.colours, NO_VALUE)
    assert "no value" in words(figure)


def test_a_map_names_its_zones_stations_isolines_and_source(given_et0, boundary):
    stations = given_et0((70.1, 30.1, 3), (70.9, 30.9, 6))
    region = boundary((70, 30, 70.5, 31), (70.5, 30, 71, 31), name=["West $1 $2", "East"])
    result = etmap.make_maps(stations, region, resolution=0.05, title="Two canals", **PLAIN)
    figure = result.figure()
    for expected in ("Two canals", "West $1 $2", "East", "S0", "S1", "Source: 2 stations"):
        assert expected in words(figure)
    along_lines = {text.get_text() for text in figure.texts if text.get_rotation()}
    assert len(along_lines & set(result.summary.scales["et0_annual"].labels)) >= 2


def test_hills_are_shaded_and_the_world_climate_is_owned_up_to():
    result = etmap.make_maps("world", "70,33,75,37", resolution=0.25)
    figure = result.figure()
    assert "rests on the world climate" in words(figure)
    assert "rests on the world climate" in words(result.figure(monthly=True))
    shaded = figure.axes[0].images[0].make_image(None)[0].reshape(-1, 4)
    assert len(np.unique(shaded, axis=0)) > 4 * len(result.summary.scales["et0_annual"].colours)


def test_no_text_runs_off_the_page(given_et0, boundary):
    long = "Feasibility Study of the WARM WATER Main Canal and Its Command, " * 3
    region = boundary((70, 26, 70.3, 34))
    options = {"title": long, "author": long[:90], "resolution": 0.1}
    result = etmap.make_maps(given_et0((70.1, 30.1, 3)), region, **options, **PLAIN)
    for figure in (result.figure(), result.figure(monthly=True)):
        pixels(figure)
        for text in filter(Text.get_text, figure.texts):
            assert all(
                figure.bbox.contains(*corner) for corner in text.get_window_extent().corners()
            )


@pytest.mark.parametrize(
    "shape",
    [
        shapely.box(70.001, 30.001, 70.002, 30.002),
        shapely.box(69, 30, 72, 30.01),
        shapely.MultiPolygon([shapely.box(x, x - 40, x + 1e-4, x - 39.9999) for x in (69, 72)]),
    ],
    ids=["one cell", "one row", "two specks"],
)
def test_awkward_regions_are_drawn(given_et0, boundary, shape):
    result = etmap.make_maps(given_et0((70.1, 30.1, 3)), boundary(shape), resolution=0.1, **PLAIN)
    assert min(pixels(result.figure(), dpi=50).shape[:2]) > 150


@pytest.mark.parametrize("name", ["旁遮普省", "السند", "ٹھٹھہ ہے", "पंजाब"])
def test_a_name_is_written_in_one_font_that_has_its_letters(require, name):
    family = families_for(name)[0]
    require(family != DEFAULT_FAMILY or name == "السند", "needs the Noto fonts")
    assert all(get_font(findfont(family)).get_char_index(ord(letter)) for letter in name)
    page = Page(2, 0.5, ())
    page.write(0.1, 0.2, name, 12)
    with warnings.catch_warnings(action="error"):
        page.figure.savefig(BytesIO(), format="png")


def test_arabic_is_joined_and_runs_from_the_right():
    page = Page(2, 0.6, ())
    page.write(0.2, 0.3, "لببب", 30)  # a tall letter, and then three low ones
    ink = pixels(page.figure)[:, :, 0] < 128
    columns = np.flatnonzero(ink.any(axis=0))
    assert (np.diff(columns) == 1).all()
    assert ink[ink.any(axis=1).argmax()].argmax() > columns.mean()


def test_threads_are_not_limited_in_the_middle_of_an_import(monkeypatch):
    """The two together can deadlock."""
    importing, events = Event(), []

    def slow_import(name):
        importing.set()
        time.sleep(0.1)
        events.append("imported")

    monkeypatch.setattr(threads, "import_module", slow_import)
    monkeypatch.setattr(
        "threadpoolctl.threadpool_limits", lambda *_, **__: events.append("limited")
    )
    with ThreadPoolExecutor(1) as pool:
        pool.submit(threads.import_alongside, "matplotlib")
        importing.wait()
        threads.one_thread()
    assert events == ["imported", "limited"]


def test_no_month_of_a_flat_map_has_a_pattern(given_et0, boundary):
    months = np.linspace(1, 6.5, 12)  # each on a break between classes
    stations = given_et0((71.45, 30.2, months - 0.01), (71.55, 30.2, months + 0.01))
    result = etmap.make_maps(stations, boundary((71.4, 30.1, 71.6, 30.3)), resolution=0.01, **PLAIN)
    for axes in result.figure(monthly=True).axes:
        colours = np.unique(axes.images[0].make_image(None)[0].reshape(-1, 4), axis=0)
        assert len(colours) == 2  # the region's, and the page's
