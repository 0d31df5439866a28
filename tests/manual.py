"""Runs the manual's commands and code. It is slow, so pytest collects it only by name."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import etmap

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```sh\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
CODE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
TABLE = re.compile(r"^```csv (\S+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Installing is tried by `.ci/run` itself, and each page starts with the example in place.
NOT_RUN = re.compile(r"\s*(pipx? |uv |brew |git |python run\.py|etmap init \.(\s|$))")


def commands(page):
    lines = (x for _, block in BLOCK.findall(page.read_text("utf-8")) for x in block.splitlines())
    return [line for line in lines if not NOT_RUN.match(line)]


def programs(page):
    if os.name != "nt":
        return [["bash", "-e", "-x", "-o", "pipefail", "-c", "\n".join(commands(page))]]
    lines = [shlex.split(line, comments=True) for line in commands(page)]
    if any(words[0] != "etmap" or {"|", ">"} & set(words) for words in lines if words):
        pytest.skip("the page's commands need bash")
    return [[sys.executable, "-m", *words] for words in lines if words]


def code(page):
    return "\n".join(CODE.findall(page.read_text("utf-8")))


PAGES = [x for x in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if commands(x) or code(x)]


def test_the_readme_shows_commands():
    assert ROOT / "README.md" in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_of_a_page_run_in_order(page, tmp_path, shared_data):
    etmap.init_example(tmp_path)
    for name, text in TABLE.findall(page.read_text("utf-8")):
        (tmp_path / name).write_text(text, "utf-8")
    # It stands for the reader's own stations that have every input.
    world = pd.read_csv(shared_data / "monthly" / "world.csv.gz").query("quality == 'observed'")
    sudan = world.query("country == 'Sudan' and period == '1991-2020'")
    sudan.to_csv(tmp_path / "stations.csv", index=False)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ETMAP_WMO_SOURCE": str(shared_data / "wmo"),
    }
    for command in (*programs(page), [sys.executable, "-c", code(page)]):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]


def test_the_page_on_python_names_all_that_is_published():
    text = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in etmap.__all__ if not re.search(rf"\b{name}\b", text)] == []
