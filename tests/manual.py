"""Runs the commands that the manual shows. It is slow, so pytest collects it only by name."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import etmap

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```sh\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
# Installing is tried by `.ci/run` itself, and each page starts with the example in place.
NOT_RUN = re.compile(r"\s*(pipx? |uv |brew |git |python run\.py|etmap init \.(\s|$))")
    r"\s*(pipx? install|uv tool|brew |git clone|python run\.py|etmap init \.(\s|$))"
)


def commands(page):
    lines = (x for _, block in BLOCK.findall(page.read_text("utf-8")) for x in block.splitlines())
    return [line for line in lines if not NOT_RUN.match(line)]


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if commands(page)]


def test_the_readme_shows_commands():
    assert ROOT / "README.md" in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_of_a_page_run_in_order(page, tmp_path, shared_data):
    etmap.init_example(tmp_path)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ETMAP_WMO_SOURCE": str(shared_data / "wmo"),
    }
    shell = ["bash", "-e", "-x", "-o", "pipefail", "-c", "\n".join(commands(page))]
    done = subprocess.run(shell, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
