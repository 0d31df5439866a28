import pandas as pd
import shapely

import etmap
from etmap.export.figures import drawing
from etmap.export.pictures import sheet_of

COLUMNS = ["rain_mm", "effective_rain_mm", "et0_mm", "tmax", "tmin"]
MONTHS = pd.DataFrame({name: range(12) for name in COLUMNS})


def test_a_second_process_draws_the_same_picture(monkeypatch):
    here = drawing.drawn("water.climate_by_month", MONTHS, dpi=50).result()
    with drawing.drawing_process("water"):
        monkeypatch.setattr(drawing, "_draw", None)  # so that nothing is drawn in this process
        assert drawing.drawn("water.climate_by_month", MONTHS, dpi=50).result() == here


def test_a_process_that_fails_costs_no_picture():
    with drawing.drawing_process("no_such_module"):
        assert drawing.drawn("water.climate_by_month", MONTHS, dpi=50).result()[1:4] == b"PNG"


def test_answers_keep_their_order_around_what_cannot_be_sent():
    tables = [MONTHS, MONTHS * 2, MONTHS.assign(note=[lambda: None] * 12), MONTHS * 3]

    def pictures():
        asked = [drawing.drawn("water.climate_by_month", table, dpi=20) for table in tables]
        return [picture.result() for picture in asked]

    with drawing.drawing_process("water"):
        there = pictures()
    assert there == pictures()


def test_a_second_process_draws_the_same_map(given_et0, boundary, monkeypatch):
    stations = given_et0((70.1, 30.1, 3), (70.9, 30.15, 4), (70.2, 30.7, 6))
    region = boundary(shapely.box(70, 30, 71, 31))
    with drawing.drawing_process("maps"), monkeypatch.context() as patch:
        patch.setattr(drawing, "_draw", None)
        maps = etmap.make_maps(
            stations, region, resolution=0.1, interpolator="idw", no_screening=True
        )
        sheet = sheet_of(maps.summary, "et0_annual")
        there = drawing.drawn("maps.series_map", sheet, dpi=40).result()
    assert there == drawing.drawn("maps.series_map", sheet, dpi=40).result()
