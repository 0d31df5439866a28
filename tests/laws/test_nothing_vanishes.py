"""Law 3: whatever is given changes the result, is named in a finding, or stops the run.

The options are read from their declarations. A new switch, choice or number with a default joins
by itself, and any other option fails here until it has a line in `TRIALS`.
"""

import json
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely

import etmap

from . import made_up
from .made_up import KINDS, SOURCES
from .running import (
    COMMANDS,
    EVERY_CASE,
    PLACES,
    REGION,
    call,
    cases,
    findings_of,
    flag_of,
    some,
    takes,
    write_job,
)


@dataclass(frozen=True)
class Outcome:
    numbers: list
    said: frozenset[str]

    @classmethod
    def of(cls, command, names, **options):
        result = call(command, names, **options)
        said = frozenset(finding.message for finding in findings_of(result))
        return cls([pd.DataFrame(part) for part in COMMANDS[command].numbers(result)], said)

    def differs_from(self, other):
        if len(self.numbers) != len(other.numbers):
            return True
        return not all(map(pd.DataFrame.equals, self.numbers, other.numbers))


def leaves_a_trace(name, without, command, names, **options):
    """Whether a run stops, names something, or differs from the run `without` it."""
    try:
        outcome = Outcome.of(command, names, **options)
    except etmap.EtmapError:
        return True
    return outcome.differs_from(without) or any(name in x for x in outcome.said - without.said)


# Files and zip members


def stations(which, years=slice("2001", "2002")):
    grid = made_up.weather("months", "temperatures").sel(time=years)
    return made_up.as_stations(grid, which).to_csv(index=False).encode()


def grids(names, years=slice("2001", "2002")):
    return made_up.weather("months")[names].sel(time=years)


FIRST_FILES = {
    "stations": ("first.csv", lambda: stations([0, 5])),
    "grids": ("first.nc", lambda: grids(["tmax", "tmin", "rain"])),
}
FURTHER_FILES = {
    "more.csv": lambda: stations([7]),
    "normals_with_metadata.csv": lambda: stations([7]),
    "later/first.csv": lambda: stations([0, 5], slice("2003", "2004")),
    "later/first.nc": lambda: grids(["tmax", "tmin", "rain"], slice("2003", "2004")),
    "wind.nc": lambda: grids(["u2"]),
    "snow.nc": lambda: grids(["rain"]).rename(rain="snow_depth"),
    "notes.txt": lambda: b"The screen was moved in May.",
    "survey.pdf": lambda: b"%PDF-1.4\n\0\1\2",
    "empty.csv": lambda: b"",
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        content.to_netcdf(path)


def packed(folder, packing):
    if packing == "folder":
        return folder
    archive = shutil.make_archive(str(folder), "zip", folder)
    if packing == "zip":
        return Path(archive)
    # The zip lies beside the first file, which was unpacked from it.
    beside = folder.with_name("downloads")
    beside.mkdir(exist_ok=True)
    shutil.copy(next(folder.glob("first.*")), beside)
    shutil.copy(archive, beside)
    return beside


@pytest.fixture(scope="module")
def first_file_alone(tmp_path_factory):
    @cache
    def outcome(first, packing, command):
        (name, content), folder = FIRST_FILES[first], tmp_path_factory.mktemp(first) / "records"
        write(folder / name, content())
        return Outcome.of(command, [packed(folder, packing)])

    return outcome


def file_cases():
    if EVERY_CASE:
        axes = FIRST_FILES, FURTHER_FILES, ["folder", "zip", "both"], COMMANDS
        return cases(*axes, allowed=lambda first, _, __, command: takes(command, first))
    sample = cases(["stations"], FURTHER_FILES, ["folder", "zip", "both"], ["interpolate"])
    return [
        *sample,
        ("grids", "normals_with_metadata.csv", "folder", "interpolate"),
        ("grids", "snow.nc", "folder", "interpolate"),
        ("grids", "later/first.nc", "both", "check"),
    ]


@pytest.mark.parametrize(("first", "further", "packing", "command"), file_cases())
def test_a_file(first, further, packing, command, first_file_alone, tmp_path):
    (name, content), folder = FIRST_FILES[first], tmp_path / "records"
    write(folder / name, content())
    write(folder / further, FURTHER_FILES[further]())
    without = first_file_alone(first, packing, command)
    assert leaves_a_trace(Path(further).name, without, command, [packed(folder, packing)])


@pytest.mark.parametrize("first", some(FIRST_FILES, "grids"))
def test_files_beside_earlier_results(first, tmp_path):
    name, content = FIRST_FILES[first]
    write(tmp_path / name, content())
    options = {"output": tmp_path, "overwrite": True, "rasters_only": True, "annual_only": True}
    once, twice = (call("map", [tmp_path], **options).annual for _ in range(2))
    np.testing.assert_array_equal(twice, once)


# Rows of a plan, places and zones

PLAN_ROWS = [
    "Maize (Sum.),15 Jun,10",
    "choy sum,15 Jun,10",
    "maize,1 May,10",
    "sorghum,1 Jun,",
    "sorghum,1 Jun,0",
    "sorghum,,10",
    "moonflower,1 Jun,10",
    "Total,,90",
]


@cache
def plain(command, source, **options):
    return Outcome.of(command, SOURCES[source].names, **options)


@pytest.mark.parametrize("row", PLAN_ROWS)
def test_a_plan_row(row, tmp_path):
    (tmp_path / "plan.csv").write_text(f"{made_up.PLAN}{row}\n")
    crop, without = row.split(",")[0], plain("water", "world")
    assert leaves_a_trace(crop, without, "water", ["world"], crops=tmp_path / "plan.csv")


@pytest.mark.parametrize("command", ["interpolate", "water"])
@pytest.mark.parametrize("row", ["twin,38.55,-103.95", "west,38.6,-103.9", "unplaced,,"])
def test_a_place(row, command, tmp_path):
    (tmp_path / "places.csv").write_text(f"{PLACES.to_csv(index=False)}{row}\n")
    name, without = row.split(",")[0], plain(command, "world")
    assert leaves_a_trace(name, without, command, ["world"], at=tmp_path / "places.csv")


ZONES = {
    "farm": shapely.box(-104.3, 38.2, -103.7, 38.8),
    "overlap": shapely.box(-104.3, 38.2, -103.7, 38.8),
    "garden": shapely.box(-103.51, 38.51, -103.509, 38.511),
    "abroad": shapely.box(-101, 38, -100.5, 38.5),
    "bowtie": shapely.Polygon([(-103.6, 38.2), (-103.3, 38.5), (-103.3, 38.2), (-103.6, 38.5)]),
    "borehole": shapely.Point(-103.9, 38.5),
    "ditch": shapely.LineString([(-104, 38.3), (-103.5, 38.7)]),
    "unsurveyed": None,
}


@pytest.fixture
def zones_file(tmp_path):
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": x and x.__geo_interface__}
        for name, x in ZONES.items()
    ]
    path = tmp_path / "zones.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def assert_all_zones_in(names, findings):
    said = " ".join(finding.message for finding in findings)
    assert [zone for zone in ZONES if zone not in names and zone not in said] == []


@pytest.mark.parametrize("option", ["zones", "region"])
@pytest.mark.parametrize("command", ["map", "water"])
def test_a_zone(command, option, zones_file):
    options = {"region": REGION, "resolution": "0.3", option: zones_file}
    if command == "map":
        result = call("map", ["world"], **options)
        assert_all_zones_in(set(result.zones["zone"]), result.findings)
    else:
        result = call("water", ["world"], at=None, **options)
        assert_all_zones_in(set(result.scheme["zone"]), result.findings)


def test_a_zone_of_a_batch(zones_file, tmp_path):
    options = {"region": zones_file, "each_feature": "name", "output": tmp_path / "maps"}
    options |= {"resolution": "0.3", "rasters_only": True, "annual_only": True}
    summary = etmap.run_batch(write_job(tmp_path / "jobs.toml", ["world"], options))
    assert_all_zones_in({Path(job.output).name for job in summary.jobs}, summary.findings)


# Options

# A value that is valid, and that differs from what the district's files say or etmap assumes.
TRIALS = {
    "area_ha": 500,
    "assume_wind": 4,
    "at": "38.6,-103.6",
    "author": "A. Khan",
    "baseline": "2003-2004",
    "colour_range": "1000,2000",
    "column": {"rain": "none"},
    "conveyance": 0.8,
    "crs": "EPSG:4269",
    "date_order": "mdy",
    "decimal": "comma",
    "dem": "higher_dem.tif",
    "depth": 40,
    "effective_rain": "50%",
    "elevation": 900,
    "encoding": "utf-16",
    "irrigate": "every:14",
    "lat": 38.6,
    "lon": -103.6,
    "max_distance": 20,
    "neighbors": 2,
    "method": "hargreaves",
    "model": "plan.csv",  # stops the run if it is opened
    "missing": "33.33",
    "period": "2004",
    "region": "-104.1,38.4,-103.2,39",
    "resolution": "0.2",
    "season": {"summer": "4-9"},
    "sheet": "Daily",
    "sites": made_up.cells().assign(elevation=900.0),
    "soil": "loam",
    "start_depletion": 50,
    "supply": "plan.csv",  # stops the run if it is opened
    "title": "Arkansas valley",
    "unit": {"rain": "cm"},
    "warming": 2,
    "water_ec": 2,
    "where": "name=farm",
    "wind_height": 10,
    "wmo_source": "no_such_folder",  # likewise
    "zone_field": "name",
    "zones": "Canada",
}
# These change no number, so each has a test below.
OF_FILES = {"output", "overwrite", "netcdf", "rasters_only", "colour_range", "title", "author"}
IN_RASTERS = ("netcdf", "colour_range")  # these show with the rasters alone, which are quick
# These act only on records that are odd in some way, so they are tried on such records.
OF_ODD_RECORDS = {"strict", "no_screening", "missing", "date_order"}
DECLARED = {
    command: {each.name: each for each in COMMANDS[command].settings.declarations()}
    for command in COMMANDS
}
# The tests above are of the sources and the plan.
OPTIONS = sorted(set().union(*DECLARED.values()) - OF_FILES - {"stations", "crops"})


def trial_value(declared):
    if declared.name in TRIALS:
        return TRIALS[declared.name]
    if declared.annotation is bool:
        return not declared.default
    if declared.choices:
        return next(choice for choice in declared.choices if choice != declared.default)
    if isinstance(declared.default, int | float) and declared.default:
        return type(declared.default)(declared.default * 0.75)
    pytest.fail(f"Give {declared.name} a value in TRIALS.")


def applies(option, kind, command):
    if option in OF_ODD_RECORDS and kind in ("wmo", "mixed"):
        return False
    return option in DECLARED[command] and takes(command, kind)


def option_cases():
    """Options are most easily lost where there are no stations, so all are tried there."""
    if EVERY_CASE:
        return cases(OPTIONS, KINDS, COMMANDS, allowed=applies)
    shared = [option for option in OPTIONS if option in DECLARED["interpolate"]]
    others = [option for option in OPTIONS if option not in shared]
    return [
        *((option, kind, "interpolate") for option in shared for kind in ("grids", "world")),
        *((x, "stations", "et0" if x in DECLARED["et0"] else "interpolate") for x in shared),
        *((x, "world", "map" if x in DECLARED["map"] else "water") for x in others),
    ]


@cache
def odd_records(kind):
    """With an impossible day, a stuck thermometer, a code for a missing value, and dd/mm/yyyy."""
    grid = made_up.weather("days", "temperatures").sel(time="2004")
    grid["tmax"].values[[190, 200], 0, 0] = 75, 33.33
    grid["tmax"].values[100:160, 0, 0] = 24.5
    if kind == "grids":
        return grid
    table = made_up.as_stations(grid, [0, 5])
    return table.assign(date=pd.to_datetime(table["date"]).dt.strftime("%d/%m/%Y"))


@cache
def plain_of_odd_records(command, kind):
    return Outcome.of(command, [odd_records(kind)])


@pytest.mark.parametrize(("option", "kind", "command"), option_cases())
def test_an_option(option, kind, command):
    if option in OF_ODD_RECORDS and kind != "world":
        names, without = [odd_records(kind)], plain_of_odd_records(command, kind)
    else:
        names, without = SOURCES[KINDS[kind]].names, plain(command, KINDS[kind])
    trial = {option: trial_value(DECLARED[command][option])}
    assert leaves_a_trace(flag_of(option), without, command, names, **trial)


@pytest.mark.parametrize("option", OPTIONS)
def test_the_trial_value_is_valid(option):
    """Or the run would stop for that reason alone, and its test could not fail."""
    command = next(command for command in COMMANDS if option in DECLARED[command])
    given = {"stations": "world", option: trial_value(DECLARED[command][option])}
    COMMANDS[command].settings.checked(COMMANDS[command].needs | given)


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    """The names of a run's files with the bytes of those that hold no time, and its findings."""

    @cache
    def written(command, **options):
        folder = tmp_path_factory.mktemp(command)
        said = {x.message for x in call(command, ["world"], output=folder, **options).findings}
        timeless = (".tif", ".qml", ".csv", ".html")
        return {x.name: x.suffix in timeless and x.read_bytes() for x in folder.iterdir()}, said

    return written


@pytest.mark.parametrize("command", some(["map", "water"], "map"))
@pytest.mark.parametrize("option", some(sorted(OF_FILES - {"output", "overwrite"}), *IN_RASTERS))
def test_an_option_of_the_folder(option, command, folder_of):
    base = {"rasters_only": True} if command == "map" and option in IN_RASTERS else {}
    files, said = folder_of(command, **base)
    try:
        changed = folder_of(command, **base, **{option: trial_value(DECLARED[command][option])})
    except etmap.SettingsError:
        return
    assert changed[0] != files or any(flag_of(option) in message for message in changed[1] - said)


@pytest.mark.parametrize(
    "command", some([x for x in COMMANDS if "overwrite" in DECLARED[x]], "interpolate")
)
def test_output_and_overwrite(command, tmp_path):
    names = ["world" if takes(command, "world") else "normals_all.csv"]
    options = {"output": tmp_path / "result"} | ({"rasters_only": True} if command == "map" else {})
    call(command, names, **options)
    with pytest.raises(etmap.OutputError, match="--overwrite"):
        call(command, names, **options)
    call(command, names, **options, overwrite=True)
