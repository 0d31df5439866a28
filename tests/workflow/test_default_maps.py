"""The default map: stations as ratios to the world climate, and that climate alone."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import etmap
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.spatial.lattice import on_lattice
from etmap.spatial.places import Places

PUNJAB = pd.DataFrame(
    [("Plain", 31.5, 73.0, 180), ("Hill", 33.6, 73.1, 540), ("Desert", 29.4, 71.7, 110)],
    columns=["station", "lat", "lon", "elevation"],
)


def annual(table):
    return (table["et0"] * DAYS_IN_MONTH[table["month"] - 1]).groupby(table["station"]).sum()


def world_at(places, **options):
    return etmap.interpolate_at("world", places, **options)


def stations_at(places, ratios):
    """Stations that read so many times the world climate."""
    table = world_at(places)[["station", "lat", "lon", "elevation", "month", "et0"]]
    return table.assign(et0=table["et0"] * np.repeat(ratios, 12))


def test_the_world_alone_knows_highlands_from_deserts_and_says_what_it_is():
    places = pd.DataFrame(
        [("Addis", 9.03, 38.75, 2355), ("Ogaden", 6.0, 44.0, 400), ("Karakoram", 35.9, 76.0, 4800)],
        columns=list(PUNJAB),
    )
    table = world_at(places)
    assert annual(table).to_dict() == pytest.approx(
        {"Addis": 1350, "Ogaden": 2050, "Karakoram": 700}, rel=0.16
    )
    assert ((table["et0_high"] - table["et0"]) / table["et0"]).min() > 0.07
    assert "no local station" in table.attrs["findings"][0].message


@pytest.mark.parametrize("at", ["11.4,37.1", "11.4, 37.1, 1800", "11.4N 37.1E", (11.4, 37.1)])
def test_one_place_may_be_typed(at):
    table = world_at(at)
    assert table.loc[0, ["lat", "lon"]].tolist() == [11.4, 37.1]
    assert table.loc[0, "elevation"] == pytest.approx(1900, abs=300)


def test_a_place_at_sea_is_named_and_a_polder_is_not():
    codes = {at: [x.code for x in world_at(at).attrs["findings"]] for at in ("34,18", "52.5,5.5")}
    assert "place-at-sea" in codes["34,18"]
    assert "place-at-sea" not in codes["52.5,5.5"]


def test_a_map_of_the_world_climate_needs_no_data(cli, tmp_path):
    run = cli("map", "world", "--region", "Ethiopia", "--resolution", 0.25, "-o", tmp_path)
    assert run.code == 0
    assert "no local station" in run.err
    assert "nine times in ten" in run.err
    written = json.loads((tmp_path / "run.json").read_bytes())["outputs"]
    assert {"uncertainty_annual.tif", "rain_07.tif", "aridity.tif", "report.html"} <= written.keys()


@pytest.mark.parametrize(
    "options", [{"each_year": True}, {"period": "1995"}, {"variability": True}]
)
def test_the_world_has_no_years(options):
    with pytest.raises(etmap.InputError, match="one mean year"):
        etmap.make_maps("world", "Nepal", **options)


def test_it_passes_through_the_stations_and_can_be_checked_by_hand():
    ratios = np.array([1.1, 0.9, 1.2])
    stations = stations_at(PUNJAB, ratios)
    assert etmap.interpolate_at(stations, PUNJAB)["et0"].to_numpy() == pytest.approx(
        stations["et0"], abs=1e-4
    )
    peak = pd.DataFrame([("Peak", 34.5, 73.5, 2500)], columns=list(PUNJAB))
    km = 6371.0088 * np.arccos(Places.of(PUNJAB).xyz @ Places.of(peak).xyz[0])
    weights = 1 / (km**2 + ((2500 - PUNJAB["elevation"]) / 10) ** 2)
    ratio = 1 + (np.average(ratios, weights=weights) - 1) / (1 + (km.min() / 400) ** 2)
    mapped = etmap.interpolate_at(stations, peak)
    assert mapped["et0"].to_numpy() == pytest.approx(ratio * world_at(peak)["et0"], rel=2e-4)
    assert set(mapped["method"]) == {"idw-climate"}


def test_far_from_stations_it_becomes_the_world_climate_with_that_interval():
    far = pd.DataFrame([("Lima", -12.0, -77.0, 100)], columns=list(PUNJAB))
    mapped = etmap.interpolate_at([stations_at(PUNJAB, [1.3] * 3), "world"], far)
    for column in ("et0", "et0_high"):
        assert mapped[column].to_numpy() == pytest.approx(world_at(far)[column], rel=0.005)


@pytest.mark.parametrize("interpolator", ["idw-climate", "idw", "idw-elevation", "kriging", "auto"])
def test_a_place_gets_one_value_whatever_is_asked_for_with_it(interpolator):
    random = np.random.default_rng(3)
    lon, lat = random.uniform([[60], [22]], [[85], [36]], (2, 45))
    sites = pd.DataFrame({"station": map(str, range(45)), "lat": lat, "lon": lon})
    stations, options = (
        stations_at(sites, random.normal(1, 0.1, 45)),
        {"interpolator": interpolator},
    )
    places = pd.DataFrame({"station": ["here", "far"], "lat": [30.25, 25], "lon": [70.25, 84]})
    alone = etmap.interpolate_at(stations, places[:1], **options)["et0"].to_numpy()
    together = etmap.interpolate_at(stations, places, **options)["et0"][:12]
    assert together.to_numpy() == pytest.approx(alone, abs=1e-4)
    for box, column in (((70.24, 30.24, 70.26, 30.26), 0), ((70.24, 30.24, 80, 30.26), 0)):
        cells = etmap.make_maps(stations, box, resolution=0.02, **options).monthly
        assert cells[:, 0, column] == pytest.approx(alone, abs=0.002)


def test_distance_and_uncertainty_count_only_stations_that_have_the_month():
    sites = pd.DataFrame({"station": ["near", "far"], "lat": [30.5, 30.5], "lon": [70.5, 77.0]})
    whole = stations_at(sites, [1.0, 1.0])
    gappy = whole.query("station == 'far' or 4 <= month <= 9")
    full, result = (etmap.make_maps(x, (70, 30, 71, 31), resolution=0.25) for x in (whole, gappy))
    assert result.arrays["station_distance"].min() > 550
    assert (result.arrays["uncertainty_annual"] > full.arrays["uncertainty_annual"]).all()
    assert "far-from-stations" in {finding.code for finding in result.findings}
    nearest = etmap.interpolate_at(gappy, "30.5,70.6").set_index("month")["nearest_km"]
    assert nearest[[1, 7]].tolist() == pytest.approx([613, 9.6], rel=0.01)


def test_a_winter_with_only_far_stations_is_near_the_truth_and_says_so(shared_data):
    case = shared_data / "cases" / "far-winter"
    far, near = (
        etmap.make_maps(case / name, case / "r.geojson", resolution=0.1)
        for name in ("s2.csv", "ref.csv")
    )
    assert np.nanmean(far.monthly[0]) == pytest.approx(np.nanmean(near.monthly[0]), abs=0.3)
    assert np.nanmin(far.arrays["station_distance"]) > 700
    assert far.findings[0].message.startswith("In some months")


def test_wmo_gives_one_value_and_warns_only_of_stations_that_matter(shared_data):
    source = {"wmo_source": str(shared_data / "wmo")}
    addis = etmap.interpolate_at("wmo", "9.25,38.75", **source)
    result = etmap.make_maps("wmo", "Ethiopia", resolution=0.5, **source)
    row, column = np.argmin(abs(result.grid.y - 9.25)), np.argmin(abs(result.grid.x - 38.75))
    assert annual(addis).item() == pytest.approx(1350, rel=0.12)
    assert result.annual[row, column] == pytest.approx(annual(addis).item(), rel=0.04)
    assert result.job.review.world_share > 0.5
    assert result.findings[0].level == "serious"
    assert "Armenia" not in " ".join(finding.message for finding in result.findings)
    assert result.stations["station"].nunique() < 200


@given(st.floats(-200, 200), st.floats(-89, 89), st.floats(-400, 8000), st.sampled_from([3, 900]))
def test_the_lattice_is_exact_for_a_field_that_is_linear(lon, lat, elevation, count):
    def field(places):
        return np.array([places.lat / 10 + places.elevation / 1000, np.ones(len(places))])

    spread = np.linspace(0, 0.3, count)
    places = Places.at(lon=lon + spread, lat=lat + spread, elevation=elevation + 900 * spread)
    assert on_lattice(field, places) == pytest.approx(field(places), abs=1e-4)
