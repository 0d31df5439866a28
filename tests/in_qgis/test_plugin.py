"""The plugin in real QGIS. One QGIS process does everything in `use_plugin.py`."""

import json
import shutil
import subprocess
import zipfile
from dataclasses import astuple

import pandas as pd
import pytest
import rasterio

import etmap
from etmap.settings.area import Box
from etmap.workflow.plugin.toolbox import TOOLS

MAPS = "etmap: maps é"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, colorado_csv):
    folder = tmp_path_factory.mktemp("plugin")
    zipfile.ZipFile(etmap.write_plugin(folder / "etmap_qgis.zip")).extractall(folder / "plugins")
    stations = pd.read_csv(colorado_csv).head(20 * 12)
    stations.loc[6, "tmax"] = 250
    stations.to_csv(folder / "-stations.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def seen(run_in_qgis, folder):
    return run_in_qgis("use_plugin.py", folder)


def test_every_declared_option_has_a_field(folder):
    manifest = json.loads((folder / "plugins/etmap_qgis/manifest.json").read_bytes())
    for tool, written in zip(TOOLS, manifest["tools"], strict=True):
        names = [field["name"] for field in written["fields"]]
        assert len(set(names)) == len(names)
        assert {*names, "OUTPUT", "OVERWRITE"} >= set(map(str.upper, tool.settings.model_fields))


def test_only_a_zip_is_written_and_none_is_replaced_unasked(cli, tmp_path):
    assert ".zip" in cli("plugin", "-o", tmp_path / "plugin").err
    assert cli("plugin", "-o", tmp_path / "a.zip").code == 0
    assert "--overwrite" in cli("plugin", "-o", tmp_path / "a.zip").err


def test_few_fields_are_in_front(seen):
    assert seen["in front"]["check"] == ["STATIONS", "FILES", "PUBLIC_DATA"]
    assert {"REGION", "COUNTRY", "RESOLUTION", "OUTPUT"} < set(seen["in front"]["map"])
    assert max(map(len, seen["in front"].values())) < 20


def test_text_that_looks_like_a_flag_or_a_command_stays_text(seen, folder):
    assert "20 stations" in seen["check"]["outputs"]["REPORT"]
    assert "20 stations" in seen["check"]["info"]
    assert not (folder / "x").exists()


def test_messages_name_the_fields(seen):
    assert seen["wrong"]["error"].startswith("“Wind height” = 500: ")
    assert "Fill in “Region” or “Country or province” or “Extent”" in seen["empty"]["error"]
    assert seen["both"]["error"] == "Fill in “Region” or “Country or province”, not both."


def test_only_the_selected_stations_are_used(seen, folder):
    west = pd.read_csv(folder / "-stations.csv").query("lon < -105")
    expected = etmap.estimate_et0(west, method="hargreaves")
    table = pd.read_csv(folder / "et0.csv")
    assert list(table["et0"]) == pytest.approx(list(expected["et0"]), abs=1e-3, nan_ok=True)
    layer = seen["et0"]["project"]["groups"]["etmap: et0.csv"]["et0"]
    assert layer == {"renderer": "singleSymbol", "valid": True, "features": len(table)}


def test_a_map_of_an_unsaved_selection_loads_styled_with_progress_and_findings(seen):
    run = seen["map"]
    annual = run["project"]["groups"][MAPS]["ET0 annual"]
    assert annual == {"renderer": "singlebandpseudocolor", "valid": True, "columns": 60 // 2}
    assert len(set(run["percent"])) > 2
    assert len(set(run["stages"])) > 2
    assert any("250" in warning for warning in run["warnings"])


def test_a_second_run_closes_and_replaces_the_loaded_results(seen):
    assert {"et0_annual.tif", "stations.gpkg"} < set(seen["open when loaded"])
    assert seen["again"]["stages"]
    assert seen["again"]["open"] == []
    first, second = seen["map"]["project"], seen["again"]["project"]
    assert second["groups"].keys() == first["groups"].keys()
    assert second["layouts"] == first["layouts"] == [MAPS]
    assert second["layers"] == first["layers"] + 1  # two polygons are also zones
    assert second["groups"][MAPS]["ET0 annual"]["columns"] == 66


def test_cancel_leaves_the_earlier_results_whole_and_loaded(seen):
    assert seen["cancel"]["error"] == "Cancelled."
    assert seen["after cancel"] == {"same": True, "left": []}
    assert seen["cancel"]["project"] == seen["again"]["project"]


def test_edited_results_are_not_replaced_unasked(seen):
    assert seen["edited"]["error"].startswith("et0_07.qml, stations.gpkg in ")
    assert "“Overwrite”" in seen["edited"]["error"]


def test_the_world_climate_is_mapped_over_a_canvas_extent(seen):
    with rasterio.open(seen["extent"]["outputs"]["ANNUAL"]) as raster:
        assert raster.bounds == pytest.approx((-107.8, 38.1, -105.1, 39.5), abs=0.21)
    assert "etmap: extent" not in seen["extent"]["project"]["groups"]


def test_crop_water_at_a_clicked_point(seen):
    scheme = pd.read_csv(seen["water"]["outputs"]["SCHEME"])
    plan = pd.DataFrame({"crop": ["maize"], "planting": "1 May", "share": 100})
    expected = etmap.estimate_irrigation("world", plan, at="38.5,-103", efficiency=0.5).scheme
    assert list(scheme["gross_mm"]) == pytest.approx(list(expected["gross_mm"]), abs=0.01)
    assert scheme["gross_mm"].sum() > 500
    assert list(seen["water"]["project"]["groups"]["etmap: water"]) == [
        "Point",
        "decades",
        "scheme",
    ]
    assert seen["point"] == {
        "at": "Point (-103 38.5)",
        "peak_duty_l_s_ha": pytest.approx(scheme["duty_l_s_ha"].max()),
        "maize: irrigation_mm": pytest.approx(scheme["net_mm"].sum(), abs=0.01),
    }


@pytest.mark.parametrize(
    ("form", "edges"),
    [
        ("Fiji's grid", (176.85, -18.81, 181.60, -16.08)),  # by PROJ's own bounds
        ("Pacific Mercator", (170, 0, 190, 10.07)),
        ("panned west", (170, 0, 190, 10)),
        ("wide", (-120, 0, 120, 10)),
        ("over the globe", (-180, 0, 180, 10)),
        ("pole", (-180, -90, 180, -80.91)),
    ],
)
def test_an_extent_is_no_wider_than_it_was_drawn(seen, form, edges):
    (flag,) = seen["arguments"][form]
    assert astuple(Box.parse(flag.removeprefix("--region="))) == pytest.approx(edges, abs=0.02)


def test_provinces_hidden_options_and_faulty_plans(seen):
    arguments = seen["arguments"]
    assert (arguments["provinces"], arguments["hidden"]) == (["--zones=provinces"], ["--netcdf"])
    assert "needs 4 cells" in arguments["short row"]
    assert arguments["two plans"] == "Fill in “Crops” or “Typed plan”, not both."


def test_a_typed_rain_fed_plan_shows_and_prints_its_yield_loss_upright(seen):
    page = seen["rain-fed print"]
    assert seen["rain-fed map"] == ["Yield loss of maize"]
    assert next(filter(None, page["legend"])) == "Yield loss of maize"
    assert page["texts"]["subtitle"].startswith("Yield that maize loses")
    assert page["page"] == [210, 297]


def test_an_edited_layout_prints_the_next_runs_duty_under_its_true_captions(seen):
    page = seen["edited print"]
    assert page["texts"]["title"] == "Mine"
    assert page["texts"]["subtitle"].startswith("Duty in the peak month, at 40 % efficiency")
    heading, first_class, *_ = filter(None, page["legend"])
    assert heading.startswith("Peak duty at 40 %")
    assert first_class.endswith("l/s/ha")


def test_a_model_passes_the_annual_map_on(seen):
    assert 900 < seen["model"]["outputs"]["CHILD_RESULTS"]["mean"]["MEAN"] < 1400


@pytest.mark.parametrize("case", ["uninstalled", "QGIS's Python"])
def test_a_wrong_path_says_where_to_correct_it(seen, case):
    assert "Cannot run etmap at" in seen[case]["error"]
    assert "Providers > etmap" in seen[case]["error"]


def test_qgis_process(folder, tmp_path, qgis_python, qgis_environment, require):
    environment = qgis_environment(tmp_path) | {"QGIS_PLUGINPATH": str(folder / "plugins")}
    # Debian's wrapper adds a flag that its own program refuses.
    found = (shutil.which(f"qgis_process{end}", path=qgis_python.parent) for end in (".bin", ""))
    program = require(next(filter(None, found), None), "needs qgis_process")
    job = ["STATIONS=-stations.csv", "METHOD=pmt", "UNIT=temperature=C", f"OUTPUT={tmp_path}/a.csv"]
    for command in (["plugins", "enable", "etmap_qgis"], ["run", "etmap:et0", "--", *job]):
        done = subprocess.run([program, *command], cwd=folder, env=environment, capture_output=True)
    assert (tmp_path / "a.csv").exists(), done.stderr.decode()
    assert set(pd.read_csv(tmp_path / "a.csv")["method"].dropna()) == {"pmt"}
