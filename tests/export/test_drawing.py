import pandas as pd
import pytest
import shapely

import etmap
from etmap.__main__ import _figures_of
from etmap.export.figures import drawing
from etmap.export.pictures import picture_of


@pytest.mark.parametrize(
    ("words", "figures"),
    [("map a.csv", "maps"), ("water", "water"), ("map --rasters-only", None), ("et0", None)],
)
def test_a_process_is_started_only_where_there_is_something_to_draw(words, figures):
    assert _figures_of(words.split()) == figures


def test_a_second_process_draws_the_same_pictures(given_et0, boundary):
    stations = given_et0((70.1, 30.1, 3), (70.9, 30.15, 4), (70.2, 30.7, 6))
    region = boundary(shapely.box(70, 30, 71, 31))
    maps = etmap.make_maps(stations, region, resolution=0.1, interpolator="idw", no_screening=True)
    plan = pd.DataFrame({"crop": ["maize"], "planting": ["1 May"]})
    study = etmap.estimate_irrigation("world", plan, at="11.4,37.1")
    figures = {
        "maps.series_map": picture_of(maps.summary, "et0_annual"),
        "water.calendar_and_duty": study,
    }

    def pictures():
        asked = [drawing.drawn(name, content, dpi=40) for name, content in figures.items()]
        return [png.result() for png in asked]

    with drawing.drawing_process("maps"):
        assert not drawing.is_drawn_here()
        there = pictures()
    assert drawing.is_drawn_here()
    assert there == pictures()
