"""The laws that hold for every source, command and front end, a file for each.

Where the cases are many, a seeded sample runs. With ETMAP_LAWS=all, every one does.
"""

import hashlib
from fnmatch import fnmatchcase

import pytest

from etmap.records.sources import wmo_download

from . import made_up
from .breaches import BREACHES


@pytest.fixture(scope="session")
def district(tmp_path_factory):
    folder = tmp_path_factory.mktemp("district")
    made_up.write_all(folder)
    return folder


@pytest.fixture(autouse=True)
def _in_the_district(district, monkeypatch):
    """Files go by their bare names, and `wmo` is the made-up local copy."""
    monkeypatch.chdir(district)
    monkeypatch.setenv("ETMAP_WMO_SOURCE", str(district / "wmo_tables"))
    for table in (district / "wmo_tables").iterdir():
        digest = hashlib.sha256(table.read_bytes()).hexdigest()
        monkeypatch.setitem(wmo_download.SHA256, table.name, digest)


@pytest.fixture(autouse=True)
def _known_breaches(request):
    name = request.node.name.replace("[", " ").rstrip("]")
    for reason, patterns in BREACHES.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            request.applymarker(pytest.mark.xfail(strict=False, reason=reason))
