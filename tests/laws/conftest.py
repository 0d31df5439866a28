"""The laws that hold for every source, command and front end, a file for each.

Where the cases are many, a seeded sample runs. With ETMAP_LAWS=all, every one does.
"""

import hashlib

import pytest

from etmap.records.sources import wmo_download

from . import made_up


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
