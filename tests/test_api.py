"""What Python callers and their editors see."""

import ast
import inspect
import json
import pickle
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.errors import Finding
from etmap.messages import as_flag, as_job_key, as_keyword, spelling

FUNCTIONS = [name for name in etmap.__all__ if name.islower()]
SOURCE = Path(etmap.__file__).parent


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_shows_every_option_with_its_type(name):
    parameters = inspect.signature(getattr(etmap, name)).parameters.values()
    assert not [p for p in parameters if p.kind is p.VAR_KEYWORD or p.annotation is p.empty]


def test_flags_keywords_and_job_keys_are_the_same(cli):
    from etmap.workflow.batch.job_file import JobTable

    keywords = inspect.signature(etmap.make_maps).parameters.keys() - {"progress"}
    flags = set(re.findall(r"(?m)^  (?:-\w, )?--([a-z-]+)", cli("map", "--help").out))
    assert {flag.replace("-", "_") for flag in flags} == keywords - {"stations"} | {"help"}
    assert keywords <= JobTable.model_fields.keys()


def test_the_stub_for_editors_is_up_to_date():
    def definitions(text):
        nodes = ast.parse(text).body
        return [ast.dump(n) for n in nodes if isinstance(n, ast.FunctionDef | ast.Assign)]

    stub = runpy.run_path(str(Path(__file__).with_name("stub.py")))
    stored = stub["STUB"].read_text(encoding="utf-8")
    assert definitions(stored) == definitions(stub["stub_text"]()), "python run.py stub"


@pytest.mark.parametrize(
    ("style", "remedy"),
    [
        (as_flag, "--unit wind=m/s"),
        (as_keyword, 'unit={"wind": "m/s"}'),
        (as_job_key, 'unit = { "wind" = "m/s" }'),
    ],
)
def test_a_message_names_an_option_as_the_caller_would(style, remedy):
    table = pd.DataFrame({"month": [1], "tmax": 20, "tmin": 9, "wind": 3})
    with spelling(style), pytest.raises(etmap.InputError, match=re.escape(remedy)):
        etmap.estimate_et0(table, lat=30)


def test_no_message_below_the_command_line_spells_a_flag():
    front_ends = {"cli", "__main__.py", "qgis_plugin"}
    for path in SOURCE.rglob("*.py"):
        if front_ends.isdisjoint(path.parts):
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
            texts = [
                n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings
            ]
            assert not [text for text in texts if re.search(r"(^|\s)--[a-z]{2}", str(text))], path


def test_words_may_be_in_any_case_and_sites_a_table():
    table = pd.DataFrame({"station": "A", "month": range(1, 13), "tmax": 25, "tmin": 12})
    sites = pd.DataFrame({"station": ["A"], "lat": 10.0, "lon": 38.0, "elevation": 2000})
    assert set(etmap.estimate_et0(table, sites=sites, method="PMT")["method"]) == {"pmt"}
    checked = etmap.check_stations(table, sites=sites, method=" Pmt")
    assert checked.stations.loc["A", "method"] == "pmt"
    result = etmap.make_maps(table, "Ethiopia", sites=sites, method="PMT", resolution=1)
    assert set(result.stations["method"]) == {"pmt"}


def test_findings_travel_with_their_table(tmp_path):
    table = pd.DataFrame({"month": range(1, 13), "tmax": [-99, *[25] * 11], "tmin": 12})
    result = etmap.estimate_et0(table, lat=10, elevation=0, method="hargreaves")
    findings = result.attrs["findings"]
    assert findings[0].code == "missing-code"
    result.to_parquet(tmp_path / "et0.parquet")
    restored = pd.read_parquet(tmp_path / "et0.parquet").attrs["findings"]
    assert restored == json.loads(json.dumps(findings))
    assert restored[0]["message"] == findings[0].message
    assert pickle.loads(pickle.dumps(findings)) == findings


def test_a_listing_can_be_narrowed_to_some_stations():
    finding = Finding.listing("odd", "Odd at ", {"1": "Multan", "2": "Quetta"})
    assert finding.among({"2"}).message == "Odd at Quetta."
    assert finding.among({"3"}) is None


def test_a_map_result_describes_and_shows_itself(given_et0, boundary):
    stations = given_et0((70.2, 30.2, 4), (70.8, 30.8, 5))
    result = etmap.make_maps(stations, boundary((70, 30, 71, 31)), resolution=0.1)
    assert isinstance(result, etmap.MapResult)
    assert "10 x 10 cells; 2 stations" in repr(result)
    assert result._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", [etmap.Idw, etmap.IdwElevation, etmap.Kriging])
@pytest.mark.parametrize("offset", [-2.0, -0.5, 3.0])
def test_interpolators_work_alone_on_values_of_either_sign(kind, offset):
    lon, lat = np.random.default_rng(0).uniform([[70], [29]], [[71], [30]], (2, 40))
    model = kind().fit(list(lon), list(lat), offset + lon - 70)
    x, y = np.meshgrid([70.25, 70.5, 70.75], [29.4, 29.6])
    assert model.predict(x, y) == pytest.approx(offset + x - 70, abs=0.13)


def test_no_folder_is_crowded_and_no_class_name_means_two_things():
    modules = [path for path in SOURCE.rglob("*.py") if path.name != "__init__.py"]
    assert pd.Series([path.parent for path in modules]).value_counts().max() < 20
    texts = (path.read_text(encoding="utf-8") for path in modules)
    names = pd.Series(
        [name for text in texts for name in re.findall(r"(?m)^class ([A-Z]\w+)", text)]
    )
    assert not names[names.duplicated()].tolist()
