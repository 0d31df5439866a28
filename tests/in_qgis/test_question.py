"""The dialog for a table that cannot be read, and the options that its choices give."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.proposals.columns import Meaning
from etmap.proposals.preview import ColumnPreview, TablePreview, as_plain
from etmap.qgis_plugin.choices import TableChoices
from etmap.tables.headers import find_unit
from etmap.variables import STATION_COLUMNS

PLACE = {"lat": 40.5, "lon": -105.1, "elevation": 1500}
VARIABLES = {"tmax": {"group": "temperature"}, "tmin": {"group": "temperature"}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("question")
    zipfile.ZipFile(etmap.write_plugin(folder / "etmap_qgis.zip")).extractall(folder / "plugins")
    random, days = np.random.default_rng(1), pd.date_range("2020-01-01", "2020-12-31")
    mean = 9 - 12 * np.cos((np.arange(len(days)) - 15) / 58) + random.normal(0, 3, len(days))
    table = pd.DataFrame(
        {
            "Wann": days.strftime("%Y-%m-%d"),
            "<b>Haut</b>": mean + random.uniform(5, 10, len(days)),
            "Bas": mean - random.uniform(5, 10, len(days)),
            "rh": random.uniform(30, 75, len(days)),
            "wind": random.gamma(6, 0.55, len(days)),
        }
    ).round(1)
    table.to_csv(folder / "logger.csv", index=False)
    for name, headers in {
        "one": ["Wann", "Haut", "Bas"],
        "other": ["Quan", "Alto", "Bajo"],
    }.items():
        short = table.iloc[:, :3].set_axis(headers, axis=1).assign(station=name, **PLACE)
        short.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def seen(run_in_qgis, folder):
    return run_in_qgis("answer_questions.py", folder)


def test_the_dialog_shows_the_table_and_marks_what_is_proposed(seen):
    first = seen["answered"]["questions"][0]
    assert first["in main thread"]
    assert first["fields"].items() >= dict.fromkeys(PLACE, "").items()
    assert first["headers"] == ["Wann", "<b>Haut</b>", "Bas", "rh", "wind"]
    assert first["meanings"][1] == "maximum temperature?"
    assert first["meanings"][3] == "mean relative humidity"
    assert "Open questions:" in first["text"]
    assert "2020-01-01" not in first["text"]  # the table is shown once
    assert first["units"][4] == "m/s?"


def test_crop_water_shows_the_fields_that_apply_or_hold_a_value(seen):
    first, later = set(seen["crop water"]["at first"]), set(seen["crop water"]["later"])
    assert {"SOIL", "IRRIGATE", "POINT", "HOURS"} < first
    assert not first & {"RESOLUTION", "PROVINCES", "LAT", "COLUMN", "DEPTH", "NETCDF"}
    assert {"RESOLUTION", "PROVINCES", "LAT"} < later
    assert not later & {"LON", "NETCDF"}


def test_the_plans_table_gives_and_shows_the_parameter(seen):
    rows = ["maize", "1 May", "60", "", "citrus (20% canopy, bare)", "", "4", ""]
    assert seen["crop water"]["typed"] == rows
    assert seen["crop water"]["recalled"] == ["rice", "1 Jun", "100", ""]


def test_a_second_question_keeps_the_answers_to_the_first(seen):
    second = seen["answered"]["questions"][1]
    assert second["meanings"][1] == "maximum temperature"
    assert second["meanings"][3].startswith("not used")
    assert (second["units"][4], second["fields"]["wind_height"]) == ("knots", "3")


def test_the_choices_give_the_numbers_of_the_same_options(seen, folder):
    expected = etmap.estimate_et0(
        folder / "logger.csv",
        column={"date": 1, "tmax": 2, "tmin": 3, "rh": "none"},
        unit={"wind": "knots"},
        wind_height=3,
        **PLACE,
    )
    table = pd.read_csv(folder / "answered.csv")
    assert list(table["et0"]) == pytest.approx(list(expected["et0"]), abs=1e-3)
    assert {"tmax=2", "rh=none", "5=knots"} <= set(seen["answered"]["log"].splitlines())


def test_cancel_ends_the_run_with_the_error(seen, folder):
    assert len(seen["cancelled"]["questions"]) == 1
    assert "Open questions:" in seen["cancelled"]["log"]
    assert not (folder / "cancelled.csv").exists()


@pytest.mark.parametrize("run", ["batch", "model"])
def test_a_batch_or_a_model_gets_the_text_alone(seen, run):
    assert seen[run]["questions"] == []
    assert "Open questions:" in seen[run]["log"]
    assert '"tables"' not in seen[run]["log"]


def test_the_column_field_takes_a_number_and_a_name_several_times(seen, folder):
    assert seen["typed"]["questions"] == []
    assert pd.read_csv(folder / "typed.csv").groupby("station")["et0"].count().tolist() == [366] * 2


def test_every_unit_on_offer_is_one_that_etmap_reads(folder):
    manifest = json.loads((folder / "plugins/etmap_qgis/manifest.json").read_bytes())
    for name, variable in manifest["variables"].items():
        for unit in variable["units"]:
            assert find_unit(unit, STATION_COLUMNS[name].units).name in (unit, f"{unit}/day")


def reading_of(*tables, given=None, **proposed):
    def column(number, header, variable):
        return ColumnPreview(number, header, (), Meaning(variable) if variable else None)

    previews = as_plain(
        [
            TablePreview(f"table {at}", [column(n, *x) for n, x in enumerate(table.items(), 1)])
            for at, table in enumerate(tables, 1)
        ]
    )
    return TableChoices({"tables": previews, "options": proposed}, given or {}, VARIABLES)


def test_an_unchanged_dialog_gives_the_proposal():
    proposal = {"column": {"date": ["A", "B"]}, "unit": {"wind": "km/h"}, "wind_height": 10}
    assert reading_of({"A": "date"}, given={"missing": ["x"]}, **proposal).options({}) == {
        "missing": ["x"],
        "column": ["date=A", "date=B"],
        "unit": ["wind=km/h"],
        "wind_height": ["10"],
    }


def test_a_change_replaces_what_was_given_or_proposed():
    reading = reading_of(
        {"A": "tmax", "B": "tmin", "C": "rain"},
        given={"column": ["tmax=a"]},
        column={"tmin": "2", "rain": "3"},
        unit={"temperature": "F"},
    )
    for column, choice in zip(
        reading.columns, [("tmin", "K"), ("tmax", "K"), ("", "")], strict=True
    ):
        column.chosen_variable, column.chosen_unit = choice
    assert reading.options({}) == {"column": ["tmin=1", "tmax=2", "3=none"], "unit": ["1=K", "2=K"]}


def test_clearing_a_column_of_one_table_spares_the_other(folder):
    reading = reading_of({"Humidity": "rh"}, {"rh": "rh"})
    reading.columns[0].chosen_variable = ""
    table = pd.read_csv(folder / "logger.csv").iloc[:, :4].assign(**PLACE)
    for name, header in {"cleared": "Humidity", "kept": "rh"}.items():
        named = table.set_axis(["date", "tmax", "tmin", header, *PLACE], axis=1)
        named.assign(station=name).to_csv(folder / f"{name}.csv", index=False)
    files = [folder / "cleared.csv", folder / "kept.csv"]
    et0 = etmap.estimate_et0(files, **reading.options({})).set_index("station")["et0"]
    without_rh = etmap.estimate_et0(files[0], column={"rh": "none"})["et0"]
    with_rh = etmap.estimate_et0(files[1])["et0"]
    assert list(et0["cleared"]) == pytest.approx(list(without_rh))
    assert list(et0["kept"]) == pytest.approx(list(with_rh))
    assert list(with_rh) != pytest.approx(list(without_rh))


def test_one_header_cannot_have_two_meanings():
    reading = reading_of({"X": "", "A": ""}, {"X": ""})
    reading.columns[0].chosen_variable = "rain"
    assert "table 2" in reading.conflict()
    reading.columns[2].chosen_variable = "rain"
    assert not reading.conflict()
