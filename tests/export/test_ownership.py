"""A map touches only the files that etmap has a record of writing."""

import json

import pytest
import rasterio

import etmap
from etmap.errors import OutputError

PAM = '<PAMDataset><PAMRasterBand band="1">{}</PAMRasterBand></PAMDataset>'
STATISTICS = PAM.format(
    "<Description>ET0 January (mm/day)</Description>"
    "<Histograms><HistItem><HistMin>1</HistMin><HistCounts>4|2</HistCounts></HistItem></Histograms>"
    '<Metadata><MDI key="STATISTICS_MAXIMUM">9</MDI></Metadata>'
)
NOTES = PAM.format('<Metadata><MDI key="CHECKED_BY">survey office</MDI></Metadata>')


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def run(tmp_path, given_et0):
    """Run a job into `out` with some ET0, and give its outcome."""

    def batch(et0=4, full=False, **options):
        given_et0((70.2, 30.2, et0), (70.8, 30.8, 5)).to_csv(tmp_path / "in.csv", index=False)
        (tmp_path / "jobs.toml").write_text(
            '[[job]]\nstations = "in.csv"\nregion = "70,30,71,31"\noutput = "out"\n'
            f"resolution = 0.25\nrasters_only = {json.dumps(not full)}"
        )
        return etmap.run_batch(tmp_path / "jobs.toml", **options).jobs[0]

    return batch


@pytest.fixture
def no_pictures(monkeypatch):
    """Of the files beside the rasters only the project is written, which is much quicker."""
    from etmap.export import map_folder

    def write(summary, path):
        path.write_text(str(summary.zone_table["area_km2"].size) + path.name)

    monkeypatch.setattr(map_folder, "_usual_writers", lambda *_, **__: {"et0.qgz": write})


@pytest.mark.parametrize("name", ["et0.qgz", "et0_annual.tif", "et0_01.qml", "run.json"])
def test_a_users_file_with_a_results_name_stays(out, given_et0, name):
    (out / name).write_text("mine")
    with pytest.raises(OutputError, match=f"{name}, which etmap has no record of writing"):
        etmap.make_maps(given_et0((70.5, 30.5, 4)), (70, 30, 71, 31), out, overwrite=True)
    assert {path.name: path.read_text() for path in out.iterdir()} == {name: "mine"}


@pytest.mark.parametrize("text", ["mine", STATISTICS, NOTES])
@pytest.mark.parametrize("overwrite", [False, True])
def test_the_sidecar_of_no_recorded_raster_stays(run, out, caplog, text, overwrite):
    (out / "et0_01.tif.aux.xml").write_text(text)
    assert run(overwrite=overwrite).status == "done"
    assert (out / "et0_01.tif.aux.xml").read_text() == text
    assert "etmap did not write et0_01.tif.aux.xml" in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [("et0_01.tif.ovr", "old"), ("et0_01.tif.aux.xml", PAM.format("<Scale>10</Scale>"))],
)
def test_a_users_sidecar_that_would_change_the_values_stops_the_run(run, out, name, text):
    (out / name).write_text(text)
    assert name in run(overwrite=True).error
    assert [path.name for path in out.iterdir()] == [name]


@pytest.mark.parametrize("overwrite", [False, True])
def test_saved_statistics_go_with_their_raster_and_notes_stay(run, out, overwrite):
    run(et0=4)
    (out / "et0_01.tif.aux.xml").write_text(STATISTICS)
    (out / "et0_02.tif.aux.xml").write_text(NOTES)
    (out / "et0_03.tif.ovr").write_text("pyramids")
    assert run(et0=3, overwrite=overwrite).status == "done"
    assert [path.name for path in out.glob("*.tif.*")] == ["et0_02.tif.aux.xml"]
    with rasterio.open(out / "et0_01.tif") as raster:
        assert float(raster.tags(1)["STATISTICS_MAXIMUM"]) <= 5


def test_a_project_saved_in_qgis_is_kept_through_every_rerun(run, out, caplog, no_pictures):
    def projects():
        return {path.name: path.read_text() == "my layout" for path in out.glob("*.qgz")}

    run(4, full=True)
    (out / "et0.qgz").write_text("my layout")
    assert run(4, full=True).status == "skipped"
    for et0, overwrite in ((3, False), (2, True)):
        assert run(et0, full=True, overwrite=overwrite).status == "done"
        assert projects() == {"et0.qgz": True, "et0_new.qgz": False}
    assert "This run's is et0_new.qgz" in caplog.text
    run(4, overwrite=True)
    assert projects() == {"et0.qgz": True}
    (out / "et0.qgz").rename(out / "mine.qgz")
    run(4, full=True)
    assert projects() == {"mine.qgz": True, "et0.qgz": False}
