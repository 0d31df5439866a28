import datetime

import pandas as pd
import pytest

from etmap.crops.decades import date_label
from etmap.crops.plan_tables.read import read_plan
from etmap.errors import InputError
from etmap.settings.reading import TableOptions

EXPECTED = [("wheat", "15 Nov", 0.6), ("cotton", "1 May", 0.4)]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "plan.csv").write_text(text, encoding="utf-8")
        return read_plan(tmp_path / "plan.csv", **options)

    return read


def summary(plan):
    return [
        (row.label.lower(), date_label(row.planting), round(row.share, 6)) for row in plan.crops
    ]


@pytest.mark.parametrize(
    "text",
    [
        "crop,planting,share\nwheat,15 Nov,60\ncotton,1 May,40\n",
        "Crop,Sowing date,Area (%)\nWheat,Nov 15,60%\nCotton,May 1st,40 %\n",
        "crop;planting;share\nwheat;15/11;0,6\ncotton;01/05;0,4\n",
        "crop,planting,%\nwheat,15 Nov,60\ncotton,1 May,40\n",
        "crop,planting,share\n,(day/month),(%)\nwheat,15/11,60\ncotton,1/5,40\n",
        "crop,planting,share\nwheat,11/15,0.6\ncotton,5/1,0.4\n",
        "crop\tplanting\t% of area\nwheat\t2025-11-15\t60\ncotton\t2026-05-01 00:00:00\t40\n",
        "crop,planting,share\nwheat,15-Nov-25,60\ncotton,01-May,40\n",
        "crop,planting,share\nwheat,15.11.2025,60\ncotton,1.5.2026,40\n",
        "crop,planting,share\nwheat,45976,60\ncotton,46143,40\n",
        "crop,planting,share\nwheat,mid-November,60\ncotton,start of May,40\n",
        "Cultivo;Fecha de siembra;Superficie (%)\nwheat;15 de noviembre;60\ncotton;1 mayo;40\n",
        "Canal 7: cropping plan,,,\n,,,\nNo,Crop,Planting,Share\n,Rabi,,\n1,wheat,15 Nov,60\n,,,\n"
        "2,cotton,1 May,40\n,Total,,100\nSource: field survey,,,\n",
    ],
)
def test_plans_as_people_type_them(read, text):
    assert summary(read(text)) == EXPECTED


def test_workbooks_and_frames(tmp_path):
    dates = [datetime.datetime(2025, 11, 15), datetime.datetime(2026, 5, 1)]
    frame = pd.DataFrame({"Crop": ["wheat", "cotton"], "Planting": dates, "Share (%)": [0.6, 0.4]})
    frame.to_excel(tmp_path / "plan.xlsx", startrow=2, index=False)
    for source in (frame, frame.set_index("Crop"), tmp_path / "plan.xlsx"):
        assert summary(read_plan(source)) == EXPECTED


def test_a_first_row_with_no_plain_number_is_still_a_crop(read):
    plan = read("crop,planting,share\nalfalfa,,20%\nwheat,15 Nov,60%\n")
    assert [(row.crop, row.share) for row in plan.crops] == [("alfalfa", 0.2), ("wheat", 0.6)]


def test_an_ambiguous_date_is_asked_about(read):
    text = "crop,planting,share\nwheat,01/11,60\n"
    with pytest.raises(InputError, match=r"line 2: .* 11 Jan or 1 Nov.*--date-order dmy"):
        read(text)
    assert summary(read(text, date_order="mdy")) == [("wheat", "11 Jan", 0.6)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("wheat,31 Nov,60", "line 2: planting '31 Nov' is no date"),
        ("wheat,11,60", "is no date"),
        ("onion,,60", "onion has no planting date"),
        ("wheat,15 Nov,60\ncotton,1 May,", "line 3: cotton has no share"),
        ("wheat,15 Nov,60\ncotton,,", "line 3: cotton has no share"),
        ("wheat,15 Nov,sixty", "share 'sixty' is no number"),
        ("wheat,15 Nov,160", "should be from 0 to 100 %"),
        ("wheat,15 Nov,-5", "impossible"),
        ("wheat,15 Nov,0", "nothing is grown"),
        ("wheat,15 Nov,60\ncotton,1 May,0.4", "could be 0.4 % or 40 %"),
        ("wheat,15/11,60\ncotton,5/13,40", "not in the same order"),
        ("wheat,15/11,60\ncotton,2026-01-05,40", "line 3: .* swaps day and month"),
        ("Rabi wheat,,\ncotton,1 May,40", "Rabi wheat has no share"),
        (",15 Nov,60", "no crop"),
        ("wheat,15 Nov,60\n,December,20", "line 3: has a planting date but no crop"),
        ("wheat,15 Nov,50\nchoy sum,15 Jun,50", "line 3: there is no crop 'choy sum'"),
        ("", "holds no plan"),
    ],
)
def test_a_bad_row_stops_the_run(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(f"crop,planting,share\n{rows}\n")


def test_a_table_with_no_header_is_told_what_it_needs(read):
    with pytest.raises(InputError, match="needs a header with crop, planting and share"):
        read("wheat,15 Nov,60\n")


def test_overrides_with_their_units(read):
    plan = read(
        "crop,planting,share,Kc mid,Initial (days),Height (cm),Percolation (mm/day),kc_edn\n"
        "rice,1 Jul,50,1.1,20,90,3,1\nwheat,1 Dec,50,,-,,,\n"
    )
    assert plan.crops[0].figures == pytest.approx(
        {"kc_mid": 1.1, "days_ini": 20, "height": 0.9, "percolation_mm_day": 3}
    )
    assert plan.crops[1].figures == {}
    assert "not used: kc_edn" in plan.findings[0].message


@pytest.mark.parametrize(
    ("planting", "harvest", "days"),
    [
        ("15 Feb", "15 Nov", 274),
        ("15 Feb", "15 Mar", 394),
        ("2026-02-15", "2026-03-15", 394),
        ("2026-10-01", "2026-02-15", 503),
        ("1 Mar", "1 Mar", 365),
        ("2025-03-01", "2026-04-30", 426),
    ],
)
def test_a_harvest_date_gives_the_length(read, planting, harvest, days):
    plan = read(f"crop,planting,harvest\nsugarcane,{planting},{harvest}\n")
    assert (plan.crops[0].figures, plan.crops[0].share) == ({"days": days}, 1)


@pytest.mark.parametrize(
    ("header", "cells", "days"),
    [
        ("harvest", "14 Apr", 151),
        ("harvest", "2026-04-14", 151),
        ("Duration (months)", "5", 152),
        ("duration", "20 weeks", 140),
        ("harvest,days", "April,160", 160),
    ],
)
def test_ways_to_give_a_seasons_length(read, header, cells, days):
    plan = read(f"crop,planting,{header}\nwheat,2026-11-15,{cells}\n")
    assert round(plan.crops[0].figures["days"]) == days


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("duration\nwheat,15 Nov,5", "5 days is too short for wheat"),
        ("harvest\nwheat,15 Nov,15 Dec", "31 days is too short for wheat"),
        ("days,kc1,kc2,kc3\nteff,1 Jul,4,1,1,1", "4 days is too short for teff"),
        ("harvest,days\nwheat,15 Nov,30 Apr,120", "120 days, but harvest '30 Apr' gives it 167"),
        ("Duration (decades)\nwheat,15 Nov,15", "is in a unit .* Give it in days"),
    ],
)
def test_a_doubtful_length_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(f"crop,planting,{text}\n")


def test_cells_that_do_not_apply_to_a_crop_are_named_and_not_used(read):
    plan = read(
        "No.,crop,planting,share,harvest,percolation\n1,rice,1 Jul,30,,2\n2,wheat,1 Dec,30,,2\n"
        "3,date palm,1 Mar,10,15 Aug,\n4,apple,,10,15 Sep,\n"
    )
    assert [row.figures for row in plan.crops] == [{"percolation_mm_day": 2}, {}, {}, {}]
    number, wheat, dates, apple = (finding.message for finding in plan.findings)
    assert number.endswith("not used: No..")
    assert "line 3: percolation was not used, as wheat is not flooded" in wheat
    assert "date palm needs water all year" in dates
    assert "apple has no date" in apple


@pytest.mark.parametrize(
    ("header", "share", "doubted"),
    [("Area", "30", True), ("Area", "30%", False), ("Area", "80", False), ("Area %", "30", False)],
)
def test_areas_with_no_unit_may_be_hectares(read, header, share, doubted):
    plan = read(f"crop,planting,{header}\nwheat,15 Nov,{share}\ncotton,1 May,20\n")
    assert [finding.code for finding in plan.findings] == ["plan-area-unit"] * doubted


def test_areas_in_place_of_shares(read):
    plan = read('crop,planting,Area (ha)\nwheat,15 Nov,"1,200"\ncotton,1 May,800\n')
    assert plan.in_hectares
    assert [row.share for row in plan.crops] == [1200, 800]


def test_the_same_crop_twice_keeps_both(read):
    plan = read("crop,planting,share\nmaize,1 Feb,30\nMaize,15 Jul,30\nmaize,15 Jul,10\n")
    assert [row.label for row in plan.crops] == [
        *("maize 1 Feb", "Maize 15 Jul (2)", "maize 15 Jul (3)")
    ]


@pytest.mark.parametrize("name", ["Maize (Sum.)", "choy sum", "maize (high intensity)"])
def test_a_crop_is_not_taken_for_a_total(read, name):
    plan = read(
        "crop,planting,share,days,kc1,kc2,kc3\nwheat,15 Nov,50,,,,\n"
        f"{name},15 Jun,50,90,0.7,1,0.9\nSum,,100,,,,\n"
    )
    assert [row.crop for row in plan.crops] == ["wheat", name]


@pytest.mark.parametrize(
    ("row", "level"),
    [
        ("Total,,100", "note"),
        ("Cropping intensity,,140", "note"),
        ("Kharif,,", "note"),
        ("Source: field survey,,", "note"),
        ("fallow,1 May,40", "note"),
        ("choy sum,,40", "warning"),
        ("Citrus total,,40", "warning"),
        (",,40", "warning"),
    ],
)
def test_a_row_that_is_passed_over_is_named(read, row, level):
    plan = read(f"crop,planting,share\nwheat,15 Nov,60\n{row}\ncotton,1 May,40\n")
    (finding,) = plan.findings
    assert summary(plan) == EXPECTED
    assert finding.level == level
    assert "line 3: the row '" + row.strip(",").split(",")[0] in finding.message


@pytest.mark.parametrize(
    ("header", "cell", "level"),
    [
        ("Remarks", "late", "note"),
        ("Season", "rabi", "note"),
        ("Seasonal Kc", "0.9", "warning"),
        ("area (ha)", "600", "warning"),
        ("harvest", "all year", "warning"),
    ],
)
def test_a_column_that_is_passed_over_is_named(read, header, cell, level):
    (finding,) = read(f"crop,planting,share,{header}\nwheat,15 Nov,60,{cell}\n").findings
    assert header in finding.message
    assert finding.level == level


def test_every_unknown_column_is_named(read):
    headers = [f"extra {letter}" for letter in "abcdefgijk"]
    plan = read(f"crop,planting,{','.join(headers)}\nwheat,15 Nov{',7' * len(headers)}\n")
    assert all(header in str(plan.findings) for header in headers)


def test_a_sheet_beside_the_plan_is_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "plan.xlsx") as book:
        orchards = pd.DataFrame({"crop": ["apple"], "share": [20]})
        orchards.to_excel(book, sheet_name="Orchards", index=False)
        fields = pd.DataFrame({"crop": ["wheat"], "planting": ["15 Nov"], "share": [60]})
        fields.to_excel(book, sheet_name="Fields", index=False)
    plan = read_plan(tmp_path / "plan.xlsx")
    assert summary(plan) == EXPECTED[:1]
    assert "Orchards" in plan.findings[0].message


def test_acres_and_feet(read):
    (wheat,) = read("crop,planting,acres,height (ft)\nwheat,15 Nov,640,3\n").crops
    assert (wheat.share, wheat.figures["height"]) == pytest.approx((259.0, 0.9144), abs=1e-3)


@pytest.mark.parametrize(("part", "day"), [("early", 5), ("mid", 15), ("late", 25), ("end of", 28)])
def test_parts_of_a_month(read, part, day):
    assert summary(read(f"crop,planting\nwheat,{part} Nov\n")) == [("wheat", f"{day} Nov", 1)]


@pytest.mark.parametrize(("decimal", "hectares"), [("comma", 1.25), ("point", 1250)])
def test_the_decimal_mark_settles_an_area(read, decimal, hectares):
    text = "crop;planting;area (ha)\nwheat;15 Nov;1,250"
    plan = read(text, reading=TableOptions(decimal=decimal))
    assert (plan.crops[0].share, plan.used_options) == (hectares, {"decimal"})


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_the_encoding_reaches_a_plan_that_is_not_utf8(tmp_path, encoding):
    (tmp_path / "plan.csv").write_text("crop,planting,share,цвет\nwheat,15 Nov,60,1", encoding)
    plan = read_plan(tmp_path / "plan.csv", reading=TableOptions(encoding="cp1251"))
    assert ["цвет" in finding.message for finding in plan.findings] == [True]


def test_the_sheet_chooses_a_plan_unless_it_is_the_records(tmp_path):
    def planted(sheet, **shares):
        with pd.ExcelWriter(tmp_path / "plan.xlsx") as book:
            for name, share in shares.items():
                plan = {"crop": ["wheat"], "planting": ["15 Nov"], "share": [share]}
                pd.DataFrame(plan).to_excel(book, sheet_name=name, index=False)
        plan = read_plan(tmp_path / "plan.xlsx", reading=TableOptions(sheet=sheet))
        return plan.crops[0].share, plan.used_options

    assert planted("new", Old=40, New=60) == (0.6, {"sheet"})
    assert planted("Weather", Old=40) == (0.4, set())


def test_a_filled_column_without_a_header_is_named(read):
    plan = read("crop,planting,share,,\nwheat,15 Nov,60,,12")
    assert ["column 5 (no header)" in finding.message for finding in plan.findings] == [True]
