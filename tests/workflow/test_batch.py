import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import etmap
from etmap.errors import InputError
from etmap.settings.base import declare
from etmap.settings.mapping import MapSettings
from etmap.workflow.batch import tasks
from etmap.workflow.batch.job_file import read_job_file
from etmap.workflow.batch.jobs import expand, folder_name
from etmap.workflow.provenance import provenance_of

DEFAULTS = """
[defaults]
stations = "data/stations.csv"
region = "data/districts.geojson"
resolution = 0.1
rasters-only = true
"""


@pytest.fixture
def jobs(tmp_path, given_et0, boundary):
    """Write a job file beside two years of records and two districts."""
    (tmp_path / "data").mkdir()
    normals = given_et0((70.2, 30.2, 3), (71.8, 30.8, 5), (71, 30.5, 4))
    series = pd.concat([normals.assign(year=2001), normals.assign(year=2002, et0=6.0)])
    series.to_csv(tmp_path / "data" / "stations.csv", index=False)
    districts = boundary((70, 30, 71, 31), (71, 30, 72, 31), name=["../Up:per", "CON"], code=[7, 8])
    districts.to_file(tmp_path / "data" / "districts.geojson")

    def write(text, encoding="utf-8"):
        (tmp_path / "jobs.toml").write_text(DEFAULTS + text, encoding)
        return tmp_path / "jobs.toml"

    return write


def statuses(path, **options):
    return [job.status for job in etmap.run_batch(path, **options).jobs]


def test_init_then_the_example_twice(cli, tmp_path):
    assert cli("init", tmp_path / "new").code == 0
    first, second = (json.loads(cli("batch", tmp_path / "new" / "jobs.toml").out) for _ in range(2))
    assert (first["done"], second["skipped"]) == (1, 1)
    assert (tmp_path / "new" / "rasters" / "report.html").exists()
    assert "--overwrite" in cli("init", tmp_path / "new").err


def test_features_times_periods_read_and_estimate_once(jobs, tmp_path, monkeypatch):
    calls = []
    for name in ("read_records", "station_values_for"):
        real = getattr(tasks, name)
        monkeypatch.setattr(
            tasks, name, lambda *a, n=name, f=real, **k: calls.append(n) or f(*a, **k)
        )
    summary = etmap.run_batch(
        jobs('[[job]]\noutput = "maps"\neach_feature = true\nperiods = [2001, 2002]')
    )
    assert summary.counts == {"done": 4, "skipped": 0, "failed": 0}
    assert calls == ["read_records", "station_values_for", "station_values_for"]
    folders = {path.parent.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("run.json")}
    assert folders == {
        f"maps/{name}/{year}" for name in ("_Up_per", "_CON") for year in (2001, 2002)
    }
    grid = json.loads((tmp_path / "maps/_CON/2002/run.json").read_text("utf-8"))["grid"]
    assert (grid["left"], grid["width"]) == (71, 10)


def test_the_folders_of_one_job_share_their_colours(jobs, tmp_path):
    def styles(name):
        return [path.read_text("utf-8") for path in (tmp_path / name).rglob("et0_annual.qml")]

    apart = '[[job]]\noutput = "apart/{}"\nwhere = "code={}"\nperiod = {}\n'
    together = '[[job]]\noutput = "together"\neach_feature = true\nperiods = [2001, 2002]\n'
    path = jobs(together + apart.format("a", 7, 2001) + apart.format("b", 8, 2002))
    assert set(statuses(path)) == {"done"}
    shared = styles("together")
    assert (len(shared), len(set(shared)), len(set(styles("apart")))) == (4, 1, 2)
    shutil.rmtree(tmp_path / "together" / "_CON" / "2001")
    assert statuses(path).count("done") == 1
    assert styles("together") == shared


def test_output_templates(jobs, tmp_path):
    text = (
        '[[job]]\noutput = "m/{period}-d{feature}"\neach_feature = "code"\nperiods = ["2001-2002"]'
    )
    (table,) = read_job_file(jobs(text))
    assert [job.output for job in expand(table)] == [tmp_path / f"m/2001-2002-d{n}" for n in (7, 8)]


def test_every_mistake_is_listed_before_any_work(jobs, tmp_path):
    text = """
neighbours = 4
[[job]]
output = "a"
[[job]]
name = "second"
power = "high"
[[job]]
output = "c/{feature}"
[[jobs]]
"""
    with pytest.raises(InputError) as error:
        etmap.run_batch(jobs(text))
    message = str(error.value)
    assert message.count("[defaults]: neighbours is not a setting. Did you mean neighbors?") == 1
    for expected in (
        'job 2 (second): power = "high"',
        "output is missing",
        "job 3: output",
        "Did you mean job?",
    ):
        assert expected in message
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[job]]\noutput = "a"\n[[job]]\noutput = "./A"', "same output"),
        ('[[job]]\noutput = "a"\nperiods = [2001]\n[[job]]\noutput = "a/2001"', "same output"),
        ('[[job]]\noutput = "C:\\Users\\me"', "Windows path"),
        ('[[job]]\noutput = "maps\\test"', "Windows path"),
        ('[[job]]\noutput = "a"\nstations = ["data\\new.csv"]', "Windows path"),
        ('[[job]]\noutput = "a"\nefficiency = 0.5', "crops is missing"),
        ('[[job]]\noutput = "a"\neach_year = true\nperiods = "2001-07-01"', "2001-07-01"),
        ('[job]\noutput = "a"', "two pairs of brackets"),
    ],
)
def test_a_faulty_job_file(cli, jobs, text, message):
    run = cli("batch", jobs(text))
    assert run.code == 1
    assert message in run.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_file_as_notepad_saves_it(jobs, tmp_path, encoding):
    assert statuses(jobs("[[job]]\noutput = 'maps\\Almería'", encoding)) == ["done"]
    assert (tmp_path / "maps" / "Almería" / "et0_01.tif").exists()


def test_a_stored_job_file_opens_and_a_newer_one_is_refused(tmp_path):
    tables = read_job_file(Path(__file__).parents[1] / "data" / "jobs_v1.toml")
    assert [len(list(expand(table))) for table in tables] == [1, 16, 1]
    assert (tables[0].unit, tables[2].stations, tables[2].region) == (
        {"wind": "km/day"},
        ("wmo",),
        "Chile",
    )
    (tmp_path / "jobs.toml").write_text("version = 2")
    with pytest.raises(InputError, match="Upgrade etmap"):
        read_job_file(tmp_path / "jobs.toml")


def test_a_failed_job_does_not_stop_the_rest(cli, jobs):
    run = cli(
        "batch",
        jobs("""
[[job]]
output = "no-stations"
stations = "absent.csv"
[[job]]
output = "no-region"
region = "absent.shp"
each_feature = true
[[job]]
output = "no-years"
period = "1950-1960"
[[job]]
output = "fine"
"""),
    )
    summary = json.loads(run.out)
    assert (run.code, summary["failed"], summary["done"]) == (1, 3, 1)
    for job, cause in zip(summary["jobs"], ("absent.csv", "absent.shp", "1950"), strict=False):
        assert cause in job["error"]
        assert f"error: {job['name']}: {job['error']}" in run.err


def test_a_rerun_redoes_only_what_changed(jobs, tmp_path):
    two = '[[job]]\noutput = "a"\n[[job]]\noutput = "b"\n'
    assert statuses(jobs(two)) == ["done", "done"]
    assert statuses(jobs(two)) == ["skipped", "skipped"]
    path = jobs(two + "power = 3")
    assert statuses(path) == ["skipped", "done"]
    (tmp_path / "a" / "et0_05.tif").unlink()
    assert statuses(path) == ["done", "skipped"]
    stations = tmp_path / "data" / "stations.csv"
    stations.write_text(stations.read_text().replace(",6.0", ",7.0"))
    assert statuses(path) == ["done", "done"]
    moved = shutil.copytree(tmp_path, tmp_path.with_name(tmp_path.name + "-moved"))
    assert statuses(moved / "jobs.toml") == ["skipped", "skipped"]


def test_an_edited_result_is_kept_until_overwrite(jobs, tmp_path):
    path = jobs('[[job]]\noutput = "a"')
    statuses(path)
    (tmp_path / "a" / "et0_05.qml").write_text("my colours")
    (outcome,) = etmap.run_batch(path).jobs
    assert "et0_05.qml" in outcome.error
    assert (tmp_path / "a" / "et0_05.qml").read_text() == "my colours"
    assert statuses(path, overwrite=True) == ["done"]


@given(st.text())
def test_any_name_makes_one_plain_folder(name):
    folder = folder_name(name)
    assert Path(folder).parts == (folder,)
    assert folder.strip(" .") == folder
    assert not set(folder) & set('<>:"/\\|?*\0')


def test_keys_and_values_as_people_type_them(jobs):
    (table,) = read_job_file(
        jobs('[[job]]\nName = 2020\nOutput = "a"\nmonthly_unit = "mm / Month"')
    )
    assert (table.name, table.output.name, table.monthly_unit) == ("2020", "a", "mm/month")


@pytest.mark.parametrize("given", ["sites/sites.shp", "sites"])
def test_a_change_to_any_file_of_the_sites_redoes_the_job(jobs, tmp_path, given):
    import geopandas as gpd

    def save(elevation):
        points = gpd.points_from_xy([70.2, 71.8, 71], [30.2, 30.8, 30.5])
        fields = {"station": ["S0", "S1", "S2"], "elevation": elevation}
        gpd.GeoDataFrame(fields, geometry=points, crs=4326).to_file(tmp_path / "sites/sites.shp")

    (tmp_path / "sites").mkdir()
    path = jobs(f'[[job]]\noutput = "a"\nsites = "{given}"')
    save(100)
    assert statuses(path) + statuses(path) == ["done", "skipped"]
    save(900)  # only the .dbf changes
    assert statuses(path) == ["done"]


def test_a_change_to_a_tile_of_the_dem_redoes_the_job(jobs, tmp_path):
    import numpy as np
    import rasterio
    import rasterio.shutil

    def save(height):
        place = {"crs": 4326, "transform": rasterio.Affine(1, 0, 69, 0, -1, 32)}
        with rasterio.open(
            tmp_path / "tile.tif", "w", "GTiff", 4, 3, 1, dtype="int16", **place
        ) as f:
            f.write(np.full((1, 3, 4), height, "int16"))

    save(300)
    rasterio.shutil.copy(tmp_path / "tile.tif", tmp_path / "dem.vrt", driver="VRT")
    path = jobs('[[job]]\noutput = "a"\ndem = "dem.vrt"\ninterpolator = "idw-elevation"')
    assert statuses(path) + statuses(path) == ["done", "skipped"]
    save(400)
    assert statuses(path) == ["done"]


def test_climate_grids_and_options_yet_to_come_are_hashed(tmp_path):
    class Later(MapSettings):
        soils: Path | None = declare(None, "A soil map.")

    (tmp_path / "era5").mkdir()
    names = ["era5/t2m_2001.nc", "era5/tmax_01.bil", "era5/tmax_01.hdr", "soils.dat"]
    for name in names:
        (tmp_path / name).write_text(name)
    given = {"stations": [tmp_path / "era5", "world"], "soils": tmp_path / "soils.dat"}
    record = provenance_of(Later.checked(given | {"region": "Peru"}), tmp_path)
    assert sorted(each["file"] for each in record.inputs) == names
    assert (record.settings["stations"], record.settings["soils"]) == (["era5", "world"], names[3])


def test_a_job_with_a_plan_is_etmap_water(tmp_path):
    (tmp_path / "plan.csv").write_text("crop,planting,share\nwheat,15 Nov,100")
    job = '[[job]]\nstations = "world"\ncrops = "plan.csv"\nefficiency = 0.5\nrasters_only = true\n'
    path = tmp_path / "jobs.toml"
    path.write_text(
        f'{job}output = "canal"\nregion = [71, 30, 72, 31]\nresolution = 0.5\n'
        f'{job}output = "farm"\nat = [30.5, 71.5]'
    )
    assert statuses(path) + statuses(path) == ["done", "done", "skipped", "skipped"]
    assert (tmp_path / "canal" / "duty_peak.tif").exists()
    alone = etmap.estimate_irrigation(
        "world", tmp_path / "plan.csv", at="30.5,71.5", efficiency=0.5
    )
    gross = pd.read_csv(tmp_path / "farm" / "scheme.csv")["gross_mm"]
    assert list(gross) == pytest.approx(list(alone.scheme["gross_mm"]), abs=1e-3)
    (tmp_path / "plan.csv").write_text("crop,planting,share\nwheat,1 Dec,100")
    assert statuses(path) == ["done", "done"]
