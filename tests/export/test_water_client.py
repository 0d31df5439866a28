"""The workbook, picture and report that an irrigation study's client gets."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import etmap
from etmap.errors import Finding
from etmap.export.report.page import significant
from etmap.export.water_client import client_notes
from etmap.export.water_workbook import write_water_workbook
from etmap.messages import as_flag, as_job_key, as_keyword, unused_option

PLAN = pd.DataFrame(
    {
        "crop": ["rice", "wheat", "sugarcane"],
        "planting": ["1 Jul", "15 Nov", "15 Feb"],
        "harvest": ["31 Oct", "20 Apr", "15 Apr"],
        "share": [50, 60, 30],
        "efficiency": [0.8, None, None],
    }
)
SCHEME = {"at": (30.7, 73), "efficiency": 0.6, "conveyance": 0.8, "hours": 16, "area_ha": 900}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    supply = pd.DataFrame({"month": range(1, 13), "flow (l/s)": 1200})
    folder = tmp_path_factory.mktemp("water")
    return etmap.estimate_irrigation("world", PLAN, **SCHEME, supply=supply, output=folder)


def file_of(study, name):
    return next(path for path in study.files if path.name == name)


def calculated(sheet, address):
    """A cell's value by its formula, which is near enough to Python."""
    content = sheet[address]
    if isinstance(content, tuple):
        return np.array([calculated(sheet, cell.coordinate) for (cell,) in content])
    if content.data_type != "f":
        return content.value
    if "!" in content.value:
        other, address = content.value[1:].split("!")
        return calculated(sheet.parent[other.strip("'")], address)
    code = re.sub(r"[A-Z]+\d+(:[A-Z]+\d+)?", r"at('\g<0>')", content.value[1:].replace("$", ""))
    names = {"at": lambda other: calculated(sheet, other), "SUMPRODUCT": np.dot}
    return eval(code, names | {"IF": lambda test, yes, no: yes if test else no})


def last_flows(sheet):
    """The periods' flows in the sheet's last block."""
    assert sheet.cell(sheet.max_row, 1).value == "Flow, m³/s"
    return [calculated(sheet, cell.coordinate) for cell in sheet[sheet.max_row][3:]]


@pytest.mark.parametrize(
    ("name", "table"), [("By month", "scheme"), ("By ten days", "scheme_decades")]
)
def test_the_formulas_and_their_stored_results_give_the_flow(study, name, table):
    for stored in (True, False):
        sheet = openpyxl.load_workbook(file_of(study, "water.xlsx"), data_only=stored)[name]
        assert last_flows(sheet) == pytest.approx(list(getattr(study, table)["flow_m3_s"]), 1e-5)
    assert not [cell for cell in sheet["A"] if "adjustment" in str(cell.value)]


def test_changed_cells_give_the_flow_of_a_new_run(study):
    sheet = openpyxl.load_workbook(file_of(study, "water.xlsx"))["By month"]
    sheet["B3"], sheet["B4"], sheet["B5"], sheet["B11"] = 0.5, 0.9, 12, 2000
    changed = {"efficiency": 0.5, "conveyance": 0.9, "hours": 12, "area_ha": 2000}
    again = etmap.estimate_irrigation("world", PLAN, **SCHEME | changed)
    assert last_flows(sheet) == pytest.approx(list(again.scheme["flow_m3_s"]), 1e-5)
    ten_day = list(again.scheme_decades["flow_m3_s"])
    assert last_flows(sheet.parent["By ten days"]) == pytest.approx(ten_day, 1e-5)


def test_the_report_has_the_ten_day_peak_and_hides_nothing_from_print(study):
    report, peak = file_of(study, "report.html").read_text("utf-8"), study.peaks.iloc[0]
    assert f"<b>{peak['peak_decade_flow_m3_s']:.2f} m³/s</b>" in report
    assert "60 to 80 %, a conveyance of 80 %, running 16 hours a day" in report
    assert "<details" not in report
    assert not re.search(r"--[a-z]|site=|`", report)
    assert file_of(study, "calendar.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(file_of(study, "scheme_decades.csv"))) == 36


def test_the_short_months_are_written_and_marked(study):
    short = (study.scheme["flow_m3_s"] > 1.2).sum()
    assert 0 < short == (pd.read_csv(file_of(study, "supply.csv"))["shortfall_m3_s"] > 0).sum()
    assert file_of(study, "report.html").read_text("utf-8").count('<tr class="short">') == short


@pytest.mark.parametrize("spell", [as_flag, as_keyword, as_job_key])
def test_notes_keep_the_facts_and_lose_the_options(spell):
    advice = f"Wind is estimated. For airports, use {spell('site', 'open')}. It is 2.5 m/s."
    fact = f"{spell('max_distance', None)} blanks 3 % of the cells."
    findings = [Finding("a", advice), Finding("b", fact), unused_option("site", "there is wind")]
    assert [note.message for note in client_notes(findings)] == [
        "Wind is estimated. It is 2.5 m/s.",
        "“Max distance” blanks 3 % of the cells.",
    ]


def test_figures_keep_three_digits():
    values = [12345.6, 9.996, 0.04149, 0, np.nan]
    assert list(map(significant, values)) == ["12,300", "10.0", "0.0415", "0", "–"]


@pytest.mark.parametrize("dry_year", [False, True])
def test_the_headworks_flow_is_a_formula_of_the_commands(tmp_path, dry_year):
    months = pd.MultiIndex.from_product([range(2001, 2013), range(1, 13)], names=["year", "month"])
    rain = np.random.default_rng(0).gamma(2, 20, len(months))
    gauge = months.to_frame(index=False).assign(station="G", lat=30.7, lon=73, rain=rain)
    plan = PLAN.drop(columns="share").assign(zone=["A", "A", "B"], **{"area (ha)": [500, 600, 300]})
    study = etmap.estimate_irrigation(
        ["world", gauge], plan, at=(30.7, 73), conveyance=0.8, dry_year=dry_year
    )
    write_water_workbook(study, tmp_path / "water.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "water.xlsx")["By month"]
    total = study.scheme.query("zone == 'Total'")["flow_m3_s"]
    assert last_flows(sheet) == pytest.approx(list(total), 1e-5)
    assert any("adjustment" in str(cell.value) for cell in sheet["A"]) == dry_year
