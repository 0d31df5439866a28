import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import rasterio

import etmap
from etmap.errors import InputError, SettingsError

DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
# Kc 1 through June, so that the need can be worked out by hand.
JUNE = {"crop": "test crop", "planting": "1 Jun", "days": 30, "kc_ini": 1, "kc_mid": 1, "kc_end": 1}
FLAT = pd.DataFrame([JUNE | {"share": 50}])
INDUS = pd.DataFrame(
    {
        "crop": ["wheat", "Cotton", "paddy"],
        "planting": ["15 Nov", "1 May", "1 Jul"],
        "share": [60, 40, 20],
    }
)
AS_GIVEN = {"no_screening": True, "effective_rain": "100%"}


def station(name="A", *, lon=71.0, lat=30.0, et0=6.0, rain_mm_day=1.0, **more):
    rain = {} if rain_mm_day is None else {"rain": rain_mm_day * DAYS}
    site = {"station": name, "lat": lat, "lon": lon, "elevation": 120}
    return pd.DataFrame({**site, "month": range(1, 13), "et0": et0, **rain, **more})


def series(name="A", years=11):
    """ET0 rises from 4 to 6 mm/day over eleven years, while rain falls from 2 to 0."""
    return pd.concat(
        station(name, et0=4 + 0.2 * n, rain_mm_day=2 - 0.2 * n, year=2000 + n) for n in range(years)
    )


def codes(result):
    return {finding.code for finding in result.findings}


def test_the_scheme_by_hand():
    result = etmap.estimate_irrigation(station(), FLAT, efficiency="50%", area_ha=200, **AS_GIVEN)
    june = result.scheme.set_index("month").loc[6]
    expected = {"net_mm": 75, "gross_mm": 150, "duty_l_s_ha": 0.5787, "flow_m3_s": 0.11574}
    assert dict(june[list(expected)]) == pytest.approx(expected, rel=1e-3)
    assert june["volume_m3"] == pytest.approx(300_000, rel=1e-3)
    assert result.scheme["net_mm"].sum() == june["net_mm"]
    peak = result.peaks.iloc[0]
    assert (peak["peak_month"], peak["efficiency"]) == (6, 0.5)
    assert "world-rain" not in codes(result)


def test_each_station_is_a_zone_with_its_own_values():
    stations = pd.concat([station("A"), station("B", et0=3.0), station("C", lon=72, et0=9.0)])
    crops = etmap.estimate_irrigation(stations, FLAT, **AS_GIVEN).crops
    assert dict(crops[["zone", "irrigation_mm"]].to_numpy()) == pytest.approx(
        {"A": 150, "B": 60, "C": 240}, rel=1e-3
    )


def test_stations_of_one_name_stay_apart():
    stations = pd.concat([station("1"), station("2", lon=72)]).assign(name="Twin")
    peaks = etmap.estimate_irrigation(stations, FLAT, **AS_GIVEN).peaks
    assert list(peaks["zone"]) == ["Twin (1)", "Twin (2)"]


@pytest.mark.parametrize("at_places", [False, True])
def test_kc_follows_the_stations_wind_and_humidity(at_places):
    maize = pd.DataFrame([{"crop": "maize", "planting": "1 Apr"}])
    # FAO-56 Example 27, where these temperatures give a lowest humidity of 75 % and of 44 %.
    stations = pd.concat(
        [
            station("Taipei", tmax=30.0, tmin=25.08, u2=1.3),
            station("Mocha", lon=72, tmax=30.0, tmin=16.41, u2=4.6),
        ]
    )
    at = stations[["station", "lat", "lon", "elevation"]].drop_duplicates() if at_places else None
    crops = etmap.estimate_irrigation(stations, maize, at=at, **AS_GIVEN).crops.set_index("zone")
    assert dict(crops["kc_mid_used"]) == pytest.approx({"Taipei": 1.07, "Mocha": 1.30}, abs=0.005)


@pytest.mark.parametrize("where", [{}, {"at": (30, 71, 120)}])
def test_kc_is_adjusted_with_the_measured_humidity(where):
    plan = FLAT.assign(kc_mid=1.2, height=3)
    weather = {"tmax": 30.0, "tmin": 20.0, "u2": 2.0}
    kc_mid = [
        etmap.estimate_irrigation(station(**weather, **more), plan, **where, **AS_GIVEN).crops
        for more in ({"ea": 1.06}, {})
    ]
    # The lowest humidity is 25 % by FAO-56 eq. 63, and 55 % by eq. 64.
    assert [crops["kc_mid_used"].item() for crops in kc_mid] == pytest.approx(
        [1.28, 1.16], abs=0.003
    )


def test_measured_weather_is_shown_though_et0_is_given():
    given = station(tmax=30.0, tmin=15.0, rh=55.0, sunshine=7.0)
    climate = etmap.estimate_irrigation(given, FLAT, **AS_GIVEN).climate
    shown = climate[["et0_mm_day", "rh", "sunshine"]].to_numpy()
    assert shown == pytest.approx(np.tile([6, 55, 7], (12, 1)), rel=1e-3)


def test_without_a_rain_record_the_world_climates_is_used_and_named():
    own = etmap.estimate_irrigation(station(rain_mm_day=None), FLAT, **AS_GIVEN)
    world = etmap.estimate_irrigation("world", FLAT, at=(30, 71, 120))
    assert "world-rain" in codes(own) & codes(world)
    assert own.climate["rain_mm"].to_numpy() == pytest.approx(world.climate["rain_mm"], rel=1e-3)
    assert "world climate" in own.rain_from


def test_a_station_without_rain_takes_that_of_a_gauge_nearby():
    gauge = station("G", lon=71.001, rain_mm_day=2.0).drop(columns="et0")
    result = etmap.estimate_irrigation([station(rain_mm_day=None), gauge], FLAT, **AS_GIVEN)
    assert list(result.crops["zone"]) == ["A"]
    assert result.crops["irrigation_mm"].item() == pytest.approx(120, rel=0.01)
    assert "rain-from-elsewhere" in codes(result)


def test_a_station_needs_no_position_if_its_record_is_whole(tmp_path):
    unplaced = station(tmax=30.0, tmin=15.0).drop(columns=["lat", "lon", "elevation"])
    result = etmap.estimate_irrigation(unplaced, FLAT, output=tmp_path, **AS_GIVEN)
    assert result.crops["irrigation_mm"].item() == pytest.approx(150, rel=1e-3)
    with pytest.raises(InputError, match=r"A \(no rain\).*--lat and --lon"):
        etmap.estimate_irrigation(unplaced.drop(columns="rain"), FLAT, **AS_GIVEN)


def test_et0_and_rain_alone_serve_as_they_do_in_cropwat(tmp_path):
    southern = 5 + 3 * np.cos(np.arange(12) * np.pi / 6)
    bare = station(et0=southern).drop(columns=["lat", "lon", "elevation"])
    plan = pd.DataFrame([{"crop": "apple", "share": 100}])
    result = etmap.estimate_irrigation(bare, plan, output=tmp_path, **AS_GIVEN)
    assert result.crops["kc_mid_used"].item() == pytest.approx(0.95)
    assert result.crops["planting"].item() == "30 Aug"
    assert "no-temperatures" in codes(result)


def test_a_station_with_a_month_missing_is_left_out():
    stations = pd.concat([station("A"), station("B", lon=72).iloc[1:]])
    result = etmap.estimate_irrigation(stations, FLAT, **AS_GIVEN)
    assert list(result.peaks["zone"]) == ["A"]
    assert "B (no ET0 in Jan; no rain in Jan)" in str(result.findings)
    with pytest.raises(InputError, match="there is no ET0 in Jan, Feb"):
        etmap.estimate_irrigation(station().iloc[2:], FLAT, at="30,71", **AS_GIVEN)


def test_one_file_of_rain_goes_with_one_station():
    rain = pd.DataFrame({"station": "G", "month": range(1, 13), "rain": 2.0 * DAYS})
    alone = etmap.estimate_irrigation([station(rain_mm_day=None), rain], FLAT, **AS_GIVEN)
    assert alone.crops["irrigation_mm"].item() == pytest.approx(120, rel=1e-3)
    assert "world-rain" not in codes(alone)
    two = [station(name, lon=lon, rain_mm_day=None) for name, lon in (("A", 71), ("B", 72))]
    assert "rain-unplaced" in codes(etmap.estimate_irrigation([*two, rain], FLAT, **AS_GIVEN))


def test_a_place_where_the_seasons_overlap_is_left_out():
    places = pd.DataFrame({"name": ["hills", "plain"], "lat": [35.3, 31.4], "lon": [75.6, 73.1]})
    plan = INDUS[:2].assign(planting=["15 Nov", "15 Mar"], share=60)
    result = etmap.estimate_irrigation("world", plan, at=places)
    plain = etmap.estimate_irrigation("world", plan, at=places[1:])
    pd.testing.assert_frame_equal(result.peaks, plain.peaks, rtol=1e-4)
    assert "overlap in their climate: hills" in str(result.findings)
    with pytest.raises(InputError, match="for hills: the crops take 120 %"):
        etmap.estimate_irrigation("world", plan, at=places[:1])


@pytest.mark.parametrize("where", [{}, {"at": "30,71,120"}, {"region": (70.9, 29.9, 71.1, 30.1)}])
def test_a_dry_year_keeps_the_mean_years_seasons(where):
    # The mean year is humid, and the dry year a desert's.
    years = pd.concat(station(rain_mm_day=9.0 * (n > 3), year=2000 + n) for n in range(11))
    plan = pd.DataFrame({"crop": ["maize", "sorghum"], "planting": "1 Apr", "share": 50})
    options = AS_GIVEN | where | {"interpolator": "idw"}
    options |= {"resolution": 0.1} if "region" in where else {}
    mean, dry = (
        etmap.estimate_irrigation(years, plan, dry_year=is_dry, **options).crops
        for is_dry in (False, True)
    )
    assert list(dry["stages_from"]) == list(mean["stages_from"])


@pytest.mark.parametrize("where", [{}, {"at": "30,71,120"}, {"region": (70.9, 29.9, 71.1, 30.1)}])
def test_a_dry_year_has_the_dependable_et0_and_rain(where):
    options = AS_GIVEN | where | {"interpolator": "idw"}
    options |= {"resolution": 0.1} if "region" in where else {}
    mean = etmap.estimate_irrigation(series(), FLAT, **options)
    dry = etmap.estimate_irrigation(series(), FLAT, dry_year=True, **options)
    assert mean.crops["irrigation_mm"].item() == pytest.approx(30 * (5 - 1), rel=2e-3)
    assert dry.crops["irrigation_mm"].item() == pytest.approx(30 * (5.6 - 0.4), rel=2e-3)


@pytest.mark.parametrize("at", [None, "30,71"])
@pytest.mark.parametrize(
    ("stations", "reason"),
    [
        (station(), "these are normals"),
        (series(years=4), "at least 10"),
        (series().drop(columns="rain"), "[Rr]ain"),
    ],
)
def test_a_dry_year_is_refused_with_the_reason(stations, reason, at):
    with pytest.raises(InputError, match=f"--dry-year.*{reason}"):
        etmap.estimate_irrigation(stations, FLAT, dry_year=True, at=at, **AS_GIVEN)


def test_need_is_worked_out_before_it_is_averaged():
    # One half is dry and the other has rain to spare, so their mean climate would need nothing.
    stations = pd.concat(
        [station("dry", lon=70, rain_mm_day=0), station("wet", lon=72, rain_mm_day=12)]
    )
    nearest = {"interpolator": "idw", "neighbors": 1, "resolution": 0.25}
    result = etmap.estimate_irrigation(
        stations, FLAT, region=(70, 29.5, 72, 30.5), **nearest, **AS_GIVEN
    )
    assert result.crops["irrigation_mm"].item() == pytest.approx(90, rel=0.01)
    assert set(np.unique(result.maps.arrays["irrigation_test_crop"])) == {0, 180}


@pytest.mark.parametrize("plan", [INDUS.assign(days=[165, 195, 135]), INDUS])
def test_a_cell_has_the_need_of_a_place_at_its_centre(tmp_path, boundary, plan):
    zones = boundary((71, 30, 71.25, 30.5), (71.25, 30, 71.5, 30.5), name=["West", "East"])
    region = etmap.estimate_irrigation(
        "world", plan, region=zones, resolution=0.25, output=tmp_path
    )
    place = etmap.estimate_irrigation("world", plan, at=(30.375, 71.125))

    def cells(name):
        with rasterio.open(tmp_path / f"{name}.tif") as raster:
            return raster.read(1)

    for crop, need in place.crops[["crop", "irrigation_mm"]].to_numpy():
        assert cells(f"irrigation_{crop.lower()}")[0, 0] == pytest.approx(need, rel=0.005)
    assert cells("duty_peak")[0, 0] == pytest.approx(place.peaks["peak_duty_l_s_ha"][0], rel=0.005)
    west = pd.read_csv(tmp_path / "decades.csv").query("zone == 'West' and crop == 'wheat'")
    assert west["irrigation_mm"].sum() == pytest.approx(
        cells("irrigation_wheat")[:, 0].mean(), 1e-3
    )
    assert list(region.peaks["zone"])[1:] == ["West", "East"]
    assert {"et0_annual.tif", "et0.qgz", "zones.csv", "water.xlsx", "site_west.cli"} <= {
        f.name for f in region.files
    }
    assert "Net need of paddy" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_crop_in_the_wrong_season_is_pointed_out():
    plan = pd.DataFrame([{"crop": "maize", "planting": "15 Oct"}])
    assert "too-cold" in codes(etmap.estimate_irrigation("world", plan, at=(40, -104)))
    assert "too-cold" not in codes(etmap.estimate_irrigation("world", plan, at=(-34, -60)))


def test_areas_give_the_shares_and_the_schemes_size():
    plan = INDUS.drop(columns="share").assign(**{"area (ha)": [600, 400, 200]})
    by_area = etmap.estimate_irrigation(station(), plan, **AS_GIVEN)
    by_share = etmap.estimate_irrigation(station(), INDUS, area_ha=1000, **AS_GIVEN)
    assert by_area.area_ha == 600  # the paddy is cut before the wheat is sown
    assert by_area.scheme["flow_m3_s"].to_numpy() == pytest.approx(by_share.scheme["flow_m3_s"])
    with pytest.raises(InputError, match="120 % of the land"):
        etmap.estimate_irrigation(station(), plan, area_ha=500, **AS_GIVEN)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"efficiency": 0}, "from 0.1 to 1"),
        ({"efficiency": 1.6}, "from 0.1 to 1"),
        ({"effective_rain": "scs"}, "Choose usda"),
        ({"at": "30,71", "region": "Pakistan"}, "not both"),
        ({"resolution": "1km"}, "--resolution is for maps"),
        ({"period": "2020-01-01/2020-01-09"}, "whole years"),
        ({"each_year": True}, "not a setting"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(SettingsError, match=message):
        etmap.estimate_irrigation("world", FLAT, **options)


@pytest.mark.parametrize(
    "given",
    [
        {"rasters_only": True},
        {"colour_range": "0,10"},
        {"monthly_unit": "mm/month"},
        {"interpolator": "kriging"},
        {"power": 3},
        {"neighbors": 4},
        {"max_distance": 50},
    ],
)
def test_an_option_that_stations_do_not_use_is_named(given):
    findings = etmap.estimate_irrigation(station(), FLAT, **given, **AS_GIVEN).findings
    (message,) = (finding.message for finding in findings if finding.code == "unused-option")
    assert message.startswith("--" + next(iter(given)).replace("_", "-"))


def test_options_that_are_used_are_not_named():
    at = etmap.WaterSettings.checked({"stations": "wmo", "crops": FLAT, "at": "30,71", "power": 3})
    region = at.model_copy(update={"at": None, "region": "Nepal", "rasters_only": True})
    assert at.unused_options() == region.unused_options() == []


def test_summer_maize_counts_in_the_duty():
    def peak(maize):
        plan = pd.DataFrame({"crop": ["wheat", maize], "planting": ["15 Nov", "15 Jun"]})
        return etmap.estimate_irrigation(station(), plan.assign(share=50), **AS_GIVEN).peaks

    pd.testing.assert_frame_equal(peak("Maize (Sum.)"), peak("maize"))


def test_a_decade_has_the_mean_kc_of_its_days_and_the_stage_of_its_last():
    stages = {"days_ini": 8, "days_dev": 10, "days_mid": 9, "days_late": 1}
    plan = pd.DataFrame([JUNE | stages | {"planting": "6 Jun", "days": 28, "kc_ini": 0.5}])
    decades = etmap.estimate_irrigation(station(), plan, **AS_GIVEN).decades
    assert list(decades["days"]) == [5, 10, 10, 3]
    assert list(decades["kc"]) == pytest.approx([0.5, 0.64, 0.985, 1])
    assert list(decades["stage"]) == ["initial", "development", "mid-season", "late"]


@pytest.mark.parametrize("where", [{}, {"at": "30,71,120"}])
def test_normals_and_one_long_gauge_give_a_dry_year(where):
    gauge = series("G").drop(columns="et0").assign(lon=71.1)
    dry = etmap.estimate_irrigation([station(), gauge], FLAT, dry_year=True, **where, **AS_GIVEN)
    # One year in five has two fifths of the mean rain.
    assert dry.crops["irrigation_mm"].item() == pytest.approx(30 * (6 - 0.4), rel=0.01)


def test_a_dry_years_rain_is_that_of_a_year_and_not_of_twelve_dry_months():
    # Each year has its rain in another month.
    years = [
        station(rain_mm_day=(np.arange(12) == n) * 300 / DAYS, year=2001 + n) for n in range(12)
    ]
    dry = etmap.estimate_irrigation(pd.concat(years), FLAT, dry_year=True, **AS_GIVEN)
    assert dry.climate["rain_mm"].sum() == pytest.approx(300, rel=0.01)


def test_a_calendar_cell_with_an_impossible_season_is_passed_over():
    plan = pd.DataFrame({"crop": ["cotton"], "planting": "1 Nov", "share": 100})
    assert etmap.estimate_irrigation("world", plan, at=(10.75, -2.25)).crops["days"].item() > 150


def test_a_rotation_in_hectares_takes_its_land_once():
    plan = pd.DataFrame(
        {"crop": ["rice", "wheat"], "planting": ["1 Jul", "1 Nov"], "area (ha)": 100}
    )
    assert etmap.estimate_irrigation("world", plan, at=(31.4, 73.1)).area_ha == 100


def test_brackets_may_give_the_year_or_the_way_of_watering():
    crops = {"crop": ["banana (1st year)", "tomato (drip)"], "planting": "1 Mar", "share": 50}
    result = etmap.estimate_irrigation("world", pd.DataFrame(crops), at=(10.75, -2.25))
    assert list(result.crops["fao56_entry"]) == ["banana year 1", "tomato"]


def test_a_supply_in_thousands_is_refused():
    supply = pd.DataFrame({"month": range(1, 13), "Flow (1000 cusecs)": 2})
    with pytest.raises(InputError, match="multiples"):
        etmap.estimate_irrigation(station(), FLAT, area_ha=100, supply=supply, **AS_GIVEN)


def test_a_stations_dry_month_rests_on_the_years_that_it_has():
    stations = pd.concat([series("A"), series("B").assign(lon=72)])
    gap = (stations["station"] == "B") & (stations["year"] == 2010) & (stations["month"] == 6)
    dry = etmap.estimate_irrigation(
        stations[~gap], FLAT, dry_year=True, interpolator="idw", **AS_GIVEN
    )
    june = dry.climate.query("month == 6")
    assert list(june["et0_mm_day"]) == pytest.approx([5.6, 5.44])
    assert list(june["rain_mm"]) == pytest.approx([30 * 0.4, 30 * 0.56], rel=0.003)  # leap days


def test_a_zone_with_no_need_is_named(boundary):
    zones = boundary((70.9, 29.9, 71.1, 30.1), (72.9, 29.9, 73.1, 30.1), name=["Near", "Far"])
    options = {"region": zones, "resolution": 0.1, "max_distance": 50, "interpolator": "idw"}
    result = etmap.estimate_irrigation(station(), FLAT, **options, **AS_GIVEN)
    assert list(result.peaks["zone"])[1:] == ["Near"]
    assert "every crop's season: Far" in str(result.findings)


def test_the_world_climate_needs_a_place():
    with pytest.raises(InputError, match="--at LAT,LON or --region"):
        etmap.estimate_irrigation("world", FLAT)


class TestFolder:
    NAME = '=Río <b>Sur</b>, "7"'

    @pytest.fixture(scope="class")
    @classmethod
    def result(cls, tmp_path_factory):
        place = pd.DataFrame([{"name": cls.NAME, "lat": -34.2, "lon": -70.8}])
        plan = pd.DataFrame({"crop": ["maize", "alfalfa"], "planting": ["15 Oct", ""], "share": 50})
        folder = tmp_path_factory.mktemp("water")
        return etmap.estimate_irrigation("world", plan, at=place, efficiency=0.45, output=folder)

    @staticmethod
    def file(result, pattern):
        (path,) = (path for path in result.files if path.match(pattern))
        return path

    def test_the_tables_have_their_fixed_columns(self, result):
        decades, scheme = (
            pd.read_csv(self.file(result, f"{n}.csv")) for n in ("decades", "scheme")
        )
        assert (
            ",".join(decades)
            == "zone,crop,month,decade,days,kc,etc_mm,effective_rain_mm,irrigation_mm"
        )
        assert (
            ",".join(scheme) == "zone,month,net_mm,gross_mm,duty_l_s_ha,flow_m3_s,volume_m3,area_ha"
        )
        assert scheme["flow_m3_s"].isna().all()
        assert decades["irrigation_mm"].sum() / 2 == pytest.approx(scheme["net_mm"].sum(), rel=1e-4)

    def test_the_workbook_holds_the_tables_and_keeps_text_as_text(self, result):
        book = openpyxl.load_workbook(self.file(result, "water.xlsx"))
        cells = [cell for sheet in book for row in sheet for cell in row]
        assert {cell.data_type for cell in cells if cell.value == self.NAME} == {"s"}
        assert book["Peaks"]["A2"].value == self.NAME
        assert "45 %" in [cell.value for cell in book["Summary"]["B"]]
        scheme = pd.read_excel(self.file(result, "water.xlsx"), "Scheme", engine="openpyxl")
        assert scheme["duty_l_s_ha"].to_numpy() == pytest.approx(
            result.scheme["duty_l_s_ha"], abs=1e-5
        )

    def test_the_pages_show_the_figures_and_keep_text_as_text(self, result):
        report, sheet = (
            self.file(result, p).read_text("utf-8") for p in ("report.html", "site*.html")
        )
        assert f"{result.peaks['peak_duty_l_s_ha'][0]:.2f} l/s/ha" in report
        assert "efficiency of 45 %" in report
        assert f"{result.climate['et0_mm'].sum():,.0f} mm/year" in sheet
        assert "<b>Sur</b>" not in report + sheet

    def test_the_climwat_files_are_read_back(self, result):
        files = [self.file(result, "*.pen"), self.file(result, "*.cli")]
        again = etmap.estimate_irrigation(files, FLAT)
        assert list(again.places[["lat", "lon"]].iloc[0]) == [-34.2, -70.8]
        for name, close in {"et0_mm_day": 0.03, "rain_mm": 0.01, "tmin": 0.051, "u2": 0.01}.items():
            assert again.climate[name].to_numpy() == pytest.approx(result.climate[name], abs=close)
        assert "world-rain" not in codes(again)


def test_the_command_shows_its_choices_and_the_efficiency(cli, tmp_path):
    plan = etmap.init_example(tmp_path).with_name("plan.csv")
    arguments = ("water", "world", "--at", "11.4,37.1", "--crops", plan, "-o", tmp_path / "out")
    run = cli(*arguments)
    assert run.code == 0
    assert "efficiency of 60 %" in run.out
    assert "maize (" in run.out
    assert "land preparation" not in run.out
    assert "world climate's rain is used" in run.err
    record = json.loads((tmp_path / "out" / "run.json").read_text(encoding="utf-8"))
    assert [each["role"] for each in record["inputs"]] == ["crops"]
    assert "--overwrite" in cli(*arguments).err
    plan.write_text("crop,planting,percolation\nrice,1 Jul,4\n", encoding="utf-8")
    assert "4 mm/day for percolation" in cli(*arguments, "--overwrite").out
