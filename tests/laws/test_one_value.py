"""Law 1: a place and time has one value, however it is asked for.

Crops' seasons are not held to it, so `water` is compared by its climate.
"""

import io
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import rasterio

import etmap

from . import made_up
from .made_up import KINDS, SOURCES
from .running import (
    PLACES,
    REGION,
    as_flags,
    assert_same,
    call,
    cases,
    findings_of,
    some,
    takes,
    write_job,
)

VALUES = ["et0", "et0_low", "et0_high", "rain"]
SERIES = [name for name, source in SOURCES.items() if source.step != "normals"]
DAILY = [name for name, source in SOURCES.items() if source.step == "days"]
CSV_STEP = 0.001
MAPS = {
    "small": {"region": REGION, "resolution": "0.3"},
    "large": {"region": "-104.6,37.9,-102.4,39.6", "resolution": "0.02"},
}


def run(command, source, **options):
    return call(command, SOURCES[source].names, dem="dem.tif", **options)


@cache
def at_places(source, **options):
    """What every other way of asking is compared with."""
    table = run("interpolate", source, **options)
    assert table[["et0", "rain"]].notna().all(axis=None)
    return table


@cache
def mapped(source, which, **options):
    return run("map", source, **MAPS[which], **options)


def in_cell(maps, name, place):
    (row,) = np.flatnonzero(np.isclose(maps.grid.y, place.lat, rtol=0, atol=1e-6))
    (column,) = np.flatnonzero(np.isclose(maps.grid.x, place.lon, rtol=0, atol=1e-6))
    return maps.arrays[name][row, column]


def raster_step(maps, name):
    (layer,) = (layer for layer in maps.layers if layer.name == name)
    return 1 / layer.quantity.levels


def assert_map_holds(maps, table, places):
    for place in places.itertuples():
        for quantity in ("et0", "rain"):
            names = [f"{quantity}_{month:02}" for month in range(1, 13)]
            assert_same(
                [in_cell(maps, name, place) for name in names],
                table.loc[table["station"] == place.station, quantity],
                rounded_to=raster_step(maps, names[0]),
            )


@pytest.mark.parametrize(
    ("source", "command"),
    cases(some(SOURCES, *KINDS.values(), "grids-days-all"), ["interpolate", "water"]),
)
def test_a_place_alone(source, command):
    together = at_places(source).query("station == 'middle'")
    alone = run(command, source, at=PLACES[2:3])
    if command == "water":
        assert_same(alone.climate[["et0_mm_day", "rain_mm"]], together[["et0", "rain"]])
    else:
        assert_same(alone[VALUES], together[VALUES])


@pytest.mark.parametrize(("source", "which"), cases(SOURCES, MAPS))
def test_region_and_cell_size(source, which):
    assert_map_holds(mapped(source, which), at_places(source), PLACES[:3])


@pytest.mark.parametrize("source", some(SOURCES, "stations-months", "grids-normals-all"))
def test_derived_maps(source):
    small, large = (mapped(source, which) for which in MAPS)
    assert list(small.arrays) == list(large.arrays)
    for layer in small.layers:
        found = [
            [in_cell(x, layer.name, at) for at in PLACES[:3].itertuples()] for x in (small, large)
        ]
        # Both are rounded, and a total adds up the rounding of all its days.
        days = 365 if layer.kind == "total" else 1
        assert_same(*found, rounded_to=2 * days * raster_step(small, layer.name))


def interpolators():
    return next(x.choices for x in etmap.MapSettings.declarations() if x.name == "interpolator")


@pytest.mark.parametrize("interpolator", some(interpolators(), "kriging"))
def test_any_interpolator(interpolator):
    maps = mapped("stations-normals", "small", interpolator=interpolator)
    assert_map_holds(maps, at_places("stations-normals", interpolator=interpolator), PLACES[:3])


@pytest.mark.parametrize(
    "source", some(SERIES, "stations-months", "grids-months-temperatures", "grids-days-all")
)
@pytest.mark.parametrize("quantity", ["et0", "rain"])
def test_a_year_alone(quantity, source):
    """2004 is a leap year, and a warm one."""
    years = at_places(source, each_year=True)
    alone = at_places(source, period="2004")
    assert_same(alone[quantity], years.loc[years["year"] == 2004, quantity])


@pytest.mark.parametrize("source", some(SERIES, "stations-months", "grids-months-temperatures"))
def test_a_year_among_fewer_years(source):
    years = at_places(source, each_year=True)
    fewer = run("interpolate", source, each_year=True, period="2004-2005")
    assert_same(fewer[VALUES], years.loc[years["year"].isin([2004, 2005]), VALUES])


@pytest.mark.parametrize("source", some(DAILY, "stations-days", "grids-days-temperatures"))
def test_a_day_alone(source):
    days = run("interpolate", source, each_day=True, period="2003")
    alone = run("interpolate", source, period="2003-07-10")
    assert_same(alone[VALUES], days.loc[days["date"] == "2003-07-10", VALUES])


@pytest.mark.parametrize("step", some(made_up.TIMES, "months"))
def test_other_stations(step):
    together = call("et0", [f"{step}_temperatures.csv"]).query("station == 'S02'")
    records = made_up.network(step, "temperatures").query("station == 'S02'")
    assert_same(call("et0", [records])[VALUES[:3]], together[VALUES[:3]])


def test_et0_check_and_map_agree_at_the_stations():
    names = SOURCES["mixed-wmo"].names
    table = call("et0", names).set_index(["station", "month"])
    behind_the_map = call("map", names).stations.set_index(["station", "month"])
    assert_same(behind_the_map[VALUES[:3]], table.loc[behind_the_map.index, VALUES[:3]])
    methods = table["method"].groupby("station", observed=True).first()
    assert call("check", names).stations["method"].to_dict() == methods.to_dict()


# The options of each command that writes a folder, and the file that is compared.
FOLDERS = {
    "map": ({**MAPS["small"], "rasters_only": True}, "et0_annual.tif"),
    "water": ({"at": "38.55,-103.95", "crops": "plan.csv", "efficiency": 0.5}, "scheme.csv"),
}
FRONT_ENDS = ["et0-flags", "interpolate-flags", "map-flags", "map-job", "water-flags", "water-job"]


def front_end_cases():
    def allowed(source, front_end):
        return takes(front_end.split("-")[0], source)

    sample = cases(KINDS.values(), FRONT_ENDS[:4], allowed=allowed)
    return some(cases(SOURCES, FRONT_ENDS, allowed=allowed), *sample, ("world", "water-job"))


@pytest.mark.parametrize(("source", "front_end"), front_end_cases())
def test_front_ends(source, front_end, cli, tmp_path):
    """The same numbers and the same findings as from Python."""
    (command, end), names = front_end.split("-"), SOURCES[source].names
    options = {"warming": 1.5}
    if command not in FOLDERS:
        if command == "interpolate":
            options["at"] = "38.55,-103.95"
        printed, table = cli(command, *names, *as_flags(options)), call(command, names, **options)
        numbers = table.select_dtypes("number")
        found = pd.read_csv(io.StringIO(printed.out))[numbers.columns]
        assert_same(found, numbers, rounded_to=CSV_STEP)
        shown = [finding for finding in findings_of(table) if finding.level != "note"]
        assert all(finding.message[:30] in " ".join(printed.err.split()) for finding in shown)
        return

    options |= FOLDERS[command][0]
    result, written = call(command, names, **options), tmp_path / "out" / FOLDERS[command][1]
    options["output"] = written.parent
    if end == "job":
        ran = cli("batch", write_job(tmp_path / "jobs.toml", names, options))
    else:
        ran = cli(command, *names, *as_flags(options))
    assert ran.code == 0, ran.err
    if command == "map":
        with rasterio.open(written) as raster:
            assert_same(raster.read(1, masked=True).filled(np.nan), result.annual)
    else:
        assert_same(
            pd.read_csv(written)["gross_mm"], result.scheme["gross_mm"], rounded_to=CSV_STEP
        )
    recorded = json.loads(written.with_name("run.json").read_text("utf-8"))["warnings"]
    assert {x["code"] for x in recorded} >= {finding.code for finding in result.findings}
