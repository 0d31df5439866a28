import errno
import shutil

import pandas as pd
import pytest

import etmap
from etmap.export import netcdf

PLAN = pd.DataFrame({"crop": ["maize"], "planting": "1 May", "share": 100})
BOX = {"region": "71,30,72,31", "resolution": 0.5, "rasters_only": True, "annual_only": True}


def test_an_edited_workbook_is_kept_run_after_run(tmp_path):
    def run():
        return etmap.estimate_irrigation("world", PLAN, at="30,71", output=tmp_path, overwrite=True)

    run()
    (tmp_path / "water.xlsx").write_bytes(b"my sums")
    for _ in range(2):
        assert tmp_path / "water_new.xlsx" in run().files
    assert (tmp_path / "water.xlsx").read_bytes() == b"my sums"
    assert len(list(tmp_path.glob("*.xlsx"))) == 2


def test_an_edited_style_is_kept_as_a_copy(tmp_path):
    etmap.make_maps("world", output=tmp_path, **BOX)
    (tmp_path / "et0_annual.qml").write_text("my colours")
    etmap.make_maps("world", output=tmp_path, overwrite=True, **BOX)
    assert (tmp_path / "et0_annual_edited.qml").read_text() == "my colours"
    assert "my colours" not in (tmp_path / "et0_annual.qml").read_text("utf-8")


def test_an_edit_that_is_saved_during_a_run_is_kept(tmp_path):
    etmap.make_maps("world", output=tmp_path, **BOX)

    def edit_meanwhile(stage, *_):
        if stage == "Compressing":
            (tmp_path / "et0_annual.qml").write_text("my colours")

    etmap.make_maps("world", output=tmp_path, overwrite=True, progress=edit_meanwhile, **BOX)
    assert (tmp_path / "et0_annual_edited.qml").read_text() == "my colours"


def test_a_full_disk_is_not_called_a_lack_of_permission(tmp_path, monkeypatch):
    def as_the_library_fails(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(netcdf, "open_netcdf", as_the_library_fails)
    full = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(etmap.OutputError, match="Free some disk space"):
        etmap.make_maps("world", output=tmp_path, netcdf=True, **BOX)
