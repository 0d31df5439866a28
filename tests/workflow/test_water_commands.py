"""Command areas with their own plans and areas, which add up at the headworks."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely

import etmap
from etmap.maps.irrigation.climate import ClimateSources
from etmap.spatial.elevation import open_dem

PLAN = pd.DataFrame(
    [("Head", "wheat", "15 Nov", "20 Apr", 300), ("Tail", "cotton", "1 May", "10 Nov", 100)],
    columns=["zone", "crop", "planting", "harvest", "area (ha)"],
)
PLACES = pd.DataFrame(
    {"name": ["Head", "Tail"], "lat": 30.7, "lon": [72.91, 72.93], "elevation": 165}
)


def water(crops, **options):
    return etmap.estimate_irrigation("world", crops, **options)


@pytest.fixture
def polygons(tmp_path):
    features = [
        {
            "type": "Feature",
            "properties": {"name": name, "CCA_ha": area},
            "geometry": shapely.box(west, 30.69, west + 0.02, 30.71).__geo_interface__,
        }
        for name, area, west in [("Head", 400, 72.9), ("Tail", 200, 72.92)]
    ]
    path = tmp_path / "commands.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_each_command_is_as_if_alone_and_they_add_up(polygons):
    study = water(PLAN, region=polygons)
    assert study.peaks[["zone", "area_ha"]].to_numpy().tolist() == [
        ["Head", 400],
        ["Tail", 200],
        ["Total", 600],
    ]
    head, tail, total = study.scheme_decades["flow_m3_s"].to_numpy().reshape(3, 36)
    np.testing.assert_allclose(total, head + tail)
    alone = water(PLAN[1:].drop(columns="zone"), at="30.7,72.93")
    np.testing.assert_allclose(tail, alone.scheme_decades["flow_m3_s"], rtol=0.02)
    assert study.maps.job.area.grid.cell == 0.001


@pytest.mark.parametrize("where", ["at", "region"])
def test_each_result_is_a_percentile_of_the_years(where, polygons, monkeypatch):
    """Of eleven years and a gap, the third driest is the dry one."""
    factors = np.array(
        [0.8, 1.2, np.nan, 1.4, 0.9, 0.7, 0.6, 0.5, 1.3, 1.0, 0.95, 0.85], np.float32
    )
    zones = {"at": PLACES} if where == "at" else {"region": polygons}
    mean = water(PLAN, **zones)

    def in_years(climate):
        arrays = {name: x for name, x in vars(climate).items() if isinstance(x, np.ndarray)}
        arrays = {name: arrays[name].repeat(len(factors), axis=0) for name in arrays}
        return replace(climate, **arrays | {"et0": arrays["et0"] * factors[:, None, None]})

    in_cells, at_places = ClimateSources.in_cells, ClimateSources.at_places

    def cells_in_years(self, cells, **options):
        return in_years(in_cells(self, cells, **options))

    def places_in_years(*arguments):
        climate = at_places(*arguments)
        return replace(climate, design=in_years(climate.design))

    monkeypatch.setattr(ClimateSources, "in_cells", cells_in_years)
    monkeypatch.setattr(ClimateSources, "at_places", places_in_years)
    dry = water(PLAN, **zones)
    np.testing.assert_allclose(dry.crops["etc_mm"], 1.2 * mean.crops["etc_mm"], rtol=1e-4)
    assert (dry.peaks["peak_flow_m3_s"] > 1.19 * mean.peaks["peak_flow_m3_s"]).all()


MAIZE = pd.DataFrame({"crop": ["maize"], "planting": ["15 Mar"]})


def need_at(study, lat, lon):
    maps = study.maps.to_xarray()
    return maps["irrigation_maize"].sel(lat=lat, lon=lon, method="nearest").item()


@pytest.mark.parametrize("plan", [MAIZE, MAIZE.assign(planting=None)])
def test_a_cell_has_its_own_season_whatever_the_region(plan):
    small, large = (
        need_at(water(plan, region=region, resolution="0.1"), -3.45, 37.35)
        for region in ("37.3,-3.5,37.5,-3.3", "35,-5,40,2")
    )
    assert small == large
    height = open_dem(None).sample(lon=[37.35], lat=[-3.45], cell_km=11).item()
    place = water(plan, at=(-3.45, 37.35, height)).crops["irrigation_mm"].item()
    assert place == pytest.approx(small, rel=0.005)


def test_a_map_is_blank_where_the_crop_cannot_ripen():
    study = water(MAIZE.assign(planting="1 May"), region="-106.5,39,-103,40", resolution="0.1")
    assert np.isnan(need_at(study, 39.55, -105.85))  # the Rockies, at 3,500 m
    assert need_at(study, 39.55, -103.55) > 400
    assert "cannot-ripen" in {finding.code for finding in study.findings}
    mapped = study.maps.to_xarray()["irrigation_maize"].mean().item()
    assert study.crops["irrigation_mm"].item() == pytest.approx(mapped, rel=0.02)


def test_a_map_has_no_duty_where_a_place_would_refuse_the_plan():
    plan = pd.DataFrame({"crop": ["wheat", "rice"], "share": 100})
    with pytest.raises(etmap.InputError, match="200 % of the land"):
        water(plan, at=(27.95, 75.55))
    study = water(plan, region="72,27,77,32", resolution="0.1")
    duty = study.maps.to_xarray()["duty_peak"]
    assert np.isnan(duty.sel(lat=27.95, lon=75.55, method="nearest"))
    assert "plan-does-not-fit" in {finding.code for finding in study.findings}


def test_places_share_a_plan_by_their_own_areas():
    study = water(PLAN.drop(columns="zone"), at=PLACES.assign(area_ha=[450, 150]))
    assert list(study.peaks["area_ha"]) == [450, 150, 600]
    np.testing.assert_allclose(study.crops["share_percent"], [50, 100 / 6] * 2)


def test_places_have_their_crops_in_their_own_fields():
    places = PLACES.join(PLAN.drop(columns="zone"))
    study = water(places, at=places)
    assert list(study.crops["zone"] + " " + study.crops["crop"]) == ["Head wheat", "Tail cotton"]
    assert list(study.peaks["area_ha"]) == [300, 100, 400]


def test_one_place_serves_all_the_zones():
    assert list(water(PLAN, at="30.7,72.9,165").peaks["area_ha"]) == [300, 100, 400]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (PLAN.assign(zone=["Head", "Tale"]), "no polygon or place is called Tale"),
        (PLAN.assign(zone=["Head", ""]), "has no zone"),
        (PLAN.drop(columns="area (ha)").assign(share=50), "without the area of Head"),
    ],
)
def test_a_total_that_would_be_wrong_is_refused(plan, message):
    with pytest.raises(etmap.InputError, match=message):
        water(plan, at=PLACES)
