"""The zip that carries etmap, and the private environment, made from tiny made-up wheels."""

import io
import json
import os
import shutil
import sys
import threading
import tomllib
import zipfile
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import Mock

import pytest

import etmap
from etmap.qgis_plugin.environment import Environment
from etmap.qgis_plugin.failures import SetupError, explained
from etmap.qgis_plugin.interpreter import python_candidates
from etmap.workflow.plugin.wheel import WHEEL_NAME, zipped


def wheel(name, needs="", main=""):
    info = f"{name}-1.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n"
    if needs:
        metadata += f"Requires-Dist: {needs}\n"
    files = {
        f"{name}/__init__.py": "",
        f"{name}/__main__.py": main,
        f"{info}/METADATA": metadata,
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    return zipped({path: text.encode() for path, text in files.items()})


def environment_for(folder, main="import first, second"):
    path = folder / "etmap-1-py3-none-any.whl"
    path.write_bytes(wheel("etmap", "first", main))
    return Environment(folder / "profile é", path)


def feedback(is_cancelled=lambda: False):
    return Mock(isCanceled=is_cancelled)


def left_in(folder):
    return sorted(path.name for path in folder.rglob("*"))


class Index(BaseHTTPRequestHandler):
    """A package index that can stall on one file, and a proxy that refuses everything."""

    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.login = self.headers["Proxy-Authorization"]
        name = self.path.rstrip("/").rpartition("/")[2]
        if self.path.startswith("http"):
            self.send_error(407)
        elif name == self.server.stalls_on:
            self.server.has_stalled.set()
            self.rfile.read(1)  # until pip hangs up
        elif name.endswith(".whl"):
            needs = "second" if name.startswith("first") else ""
            self.send(wheel(name.partition("-")[0], needs), "application/zip")
        else:
            self.send(f'<a href="/{name}-1-py3-none-any.whl">1</a>'.encode(), "text/html")

    def send(self, body, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def index(monkeypatch):
    """The only index that pip knows."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        server.asked, server.stalls_on, server.has_stalled = [], None, threading.Event()
        for name in list(os.environ):
            if name.startswith("PIP_") or name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}/simple")
        monkeypatch.setenv("PIP_RETRIES", "0")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    with zipfile.ZipFile(etmap.write_plugin(tmp_path_factory.mktemp("zip") / "a.zip")) as archive:
        yield archive


def test_the_zip_carries_etmap_with_its_data_example_and_requirements(plugin):
    carried = zipfile.ZipFile(io.BytesIO(plugin.read(f"etmap_qgis/{WHEEL_NAME}")))
    wanted = ["__main__.py", "data/world_climate.zip", "data/example/plan.csv"]
    assert {f"etmap/{name}" for name in wanted} < set(carried.namelist())
    assert not [name for name in carried.namelist() if "pycache" in name or "direct_url" in name]
    metadata = message_from_bytes(carried.read(f"etmap-{etmap.__version__}.dist-info/METADATA"))
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    required = [line for line in metadata.get_all("Requires-Dist") if "extra ==" not in line]
    assert len(required) == len(project["project"]["dependencies"])
    assert any("/pymeeus-" in name for name in plugin.namelist())  # PyPI has no wheel of it
    assert metadata.get_all("Version") == [etmap.__version__]


def test_a_cancelled_setup_resumes_and_a_newer_zip_renews_it(tmp_path, index, monkeypatch):
    monkeypatch.setenv("PIP_TARGET", str(tmp_path / "packages of QGIS"))
    first = environment_for(tmp_path)
    index.stalls_on = "second-1-py3-none-any.whl"
    with pytest.raises(SetupError, match="Cancelled"):
        first.make(feedback(index.has_stalled.is_set), {})
    assert left_in(first.home) == ["downloads", "first-1-py3-none-any.whl"]

    index.stalls_on = None
    assert first.make(feedback(), {}) == first.program()
    assert index.asked.count("/first-1-py3-none-any.whl") == 1
    assert not (tmp_path / "packages of QGIS").exists()

    index.asked.clear()
    newer = environment_for(tmp_path, "import second  # newer")
    assert newer.program() is None
    assert newer.is_renewal()
    assert newer.make(feedback(), {}).answer("import etmap.__main__; print(1)") == "1"
    assert index.asked == []
    assert not first.folder.exists()


def test_a_full_disk_or_an_old_python_is_told_before_any_download(tmp_path, index, monkeypatch):
    environment = environment_for(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: Mock(free=50e6))
    with pytest.raises(SetupError, match="50 MB are free"):
        environment.make(feedback(), {})
    with monkeypatch.context() as old, pytest.raises(SetupError, match=r"3\.9.*current QGIS"):
        old.setattr(sys, "version_info", (3, 9, 5))
        environment.make(feedback(), {})
    assert left_in(environment.home) == ["downloads"]
    assert index.asked == []


@pytest.mark.parametrize(
    ("printed", "advice"),
    [
        ("OSError: [Errno 28] No space left on device", "disk is full"),
        ("NewConnectionError('Name or service not known')", "no network"),
        ("connection broken by 'ProxyError('Cannot connect', NewConnectionError", "proxy refused"),
        ("connection error: SSLError(CERTIFICATE_VERIFY_FAILED)", "certificate"),
        ("(from versions: none)", "no wheel of rasterio>=1.4"),
    ],
)
def test_the_cause_is_told_and_not_pips_last_line(printed, advice):
    assert advice in str(explained(f"{printed}\nNo matching distribution found for rasterio>=1.4"))


@pytest.mark.parametrize(
    ("qgis", "prefix", "python"),
    [
        ("bin/qgis-bin.exe", "apps/Python312", "apps/Python312/python.exe"),
        ("Contents/MacOS/QGIS", "Contents/Frameworks", "Contents/MacOS/python3.12"),
        ("Contents/MacOS/QGIS", "Contents/Resources", "Contents/MacOS/bin/python3"),
        ("usr/bin/qgis", "usr", "usr/bin/python3.12"),
    ],
)
def test_python_is_found_where_the_executable_is_qgis(tmp_path, qgis, prefix, python):
    for name in (qgis, python):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert python_candidates(tmp_path / qgis, tmp_path / prefix, (3, 12)) == [tmp_path / python]


def test_a_colleague_is_offered_the_setup_which_uses_qgiss_proxy(
    tmp_path, plugin, index, run_in_qgis
):
    plugin.extractall(tmp_path / "plugins")
    folder = tmp_path / "plugins/etmap_qgis"
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["made_by"]["package"] = str(tmp_path / "another computer")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / WHEEL_NAME).unlink()
    environment_for(folder)
    (tmp_path / "port").write_text(str(index.server_port))

    seen = run_in_qgis("set_up.py", tmp_path)
    assert "qgis_process run etmap:setup" in seen["script"]
    assert "first" in seen["question"]
    assert " MB" in seen["question"]
    assert "Nothing was downloaded" in seen["declined"]
    assert "proxy refused" in seen["agreed"]
    assert index.login == "Basic bWU6cEBzcy8="  # me:p@ss/
    assert seen["left"] == ["downloads"]
