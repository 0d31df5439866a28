import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import etmap
from etmap.crops.soil.balance import Depletion, daily_balance, leaching_fraction
from etmap.crops.soil.days import Record
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.settings.water import available_water

EXAMPLES = json.loads((Path(__file__).parents[1] / "data" / "fao56_soil_examples.json").read_text())
AS_GIVEN = {"no_screening": True}
FLAT = {"crop": "test", "planting": "1 May", "share": 100, "days": 100, "root_m": 0.8}
FLAT |= {"kc_ini": 1.2, "kc_mid": 1.2, "kc_end": 1.2, "depletion": 0.4, "ky": 1.25, "ece": 2}


def rainfed(etc, rain, taw, p, start):
    column = np.ones((len(etc), 1))
    return daily_balance(
        etc=column * np.reshape(etc, (-1, 1)),
        rain=column * np.reshape(rain, (-1, 1)),
        taw=column * taw,
        raw=column * taw * p,
        grown_taw=np.array([taw]),
        start=Depletion(np.array([start]), np.zeros(1), np.array([taw])),
        trigger=column * np.inf,
    )


def normals(et0=5.0, rain_mm=0.0):
    months = {"month": range(1, 13), "et0": et0, "rain (mm/day)": rain_mm / DAYS_IN_MONTH}
    return pd.DataFrame({"station": "A", "lat": 30.0, "lon": 71.0, "elevation": 100, **months})


def real_days(first="2001", last="2012", seed=0):
    random, dates = np.random.default_rng(seed), pd.date_range(first, f"{last}-12-31")
    summer = np.sin((dates.day_of_year - 105) / 58.1)
    wetness = random.uniform(0.3, 2, 40)[dates.year - 2000]
    rain = random.gamma(0.8, 12, len(dates)) * (random.random(len(dates)) < 0.15 * wetness)
    days = {"date": dates, "et0": 4 + 2 * summer + random.random(len(dates)), "rain": rain.round(1)}
    return pd.DataFrame({"station": "A", "lat": 30.0, "lon": 71.0, "elevation": 100, **days})


def study(records=None, plan=FLAT, **options):
    records = normals() if records is None else records
    options = {"soil": 200, **AS_GIVEN, **options}
    return etmap.estimate_irrigation(records, pd.DataFrame([plan]), **options)


def closure(balance):
    given = balance["rain_mm"] + balance["irrigation_mm"]
    return given - balance["eta_mm"] - balance["drainage_mm"] - balance["storage_change_mm"]


@pytest.mark.parametrize("crop", ["onion", "tomato", "maize"])
def test_example_36(crop):
    example = EXAMPLES["36"]
    root_m, p = example["crops"][crop]
    for soil, mm_per_m in enumerate(example["mm_per_m"].values()):
        plan = FLAT | {"root_m": root_m, "depletion": p}
        day = study(plan=plan, soil=mm_per_m).soil.course.iloc[50]
        assert day["taw_mm"] == pytest.approx(example["taw"][crop][soil])
        assert day["raw_mm"] == pytest.approx(example["raw"][crop][soil], abs=0.5)


def test_example_37():
    example = EXAMPLES["37"]
    etc = np.full(10, example["et0"] * example["kc"])
    days = rainfed(etc, 0, float(example["taw"]), example["p"], float(example["dr_initial"]))
    assert days.eta[:, 0] == pytest.approx(example["etc_adj"], abs=0.06)
    assert days.root_zone[:, 0] == pytest.approx(example["dr_end"], abs=0.06)
    whole = study(irrigate="none", start_depletion=100 * 55 / 160).soil.course
    assert whole["depletion_mm"][:10].tolist() == pytest.approx(example["dr_end"], abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_pyfao56_has_the_same_balance_under_a_full_canopy(seed):
    pyfao56 = pytest.importorskip("pyfao56")
    days = real_days("2001", "2001", seed).iloc[120:220]
    weather = pyfao56.Weather()
    weather.z, weather.lat, weather.wndht = 100, 30, 2
    table = pd.DataFrame({"Rain": days["rain"], "ETref": days["et0"]}).reindex(
        columns=weather.cnames
    )
    weather.wdata = table.assign(MorP="M", RHmin=45, Wndsp=2).set_index(
        days["date"].dt.strftime("%Y-%j")
    )
    shape = {"Kcbini": 1.199, "Kcbmid": 1.2, "Kcbend": 1.2, "Lini": 1, "Ldev": 1, "Lmid": 200}
    soil = {"thetaFC": 0.32, "thetaWP": 0.12, "theta0": 0.3, "Zrini": 0.8, "Zrmax": 0.8}
    no_evaporation = {"Ze": 1e-4, "REW": 1e-3}  # the dual Kc leaves it out of the stress
    crop = pyfao56.Parameters(**shape, **soil, pbase=0.4, **no_evaporation)
    model = pyfao56.Model(*weather.wdata.index[[0, -1]], crop, weather, cons_p=True)
    model.run()
    oracle = model.odata[["ETc", "ETa", "DP", "Dr"]].astype(float)

    ours = rainfed(oracle["ETc"], days["rain"], 160.0, 0.4, 16.0)
    assert oracle["ETa"].sum() < 0.8 * oracle["ETc"].sum()
    assert ours.eta.sum() == pytest.approx(oracle["ETa"].sum(), rel=0.005)
    assert ours.root_zone[:, 0] == pytest.approx(oracle["Dr"].to_numpy(), abs=1)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    crop=st.sampled_from(["maize", "wheat", "olive", "apple", "sugarcane", "onion"]),
    month=st.sampled_from(["Jan", "Apr", "Nov"]),
    soil=st.integers(30, 300),
    rule=st.sampled_from([{}, {"irrigate": "none"}, {"irrigate": "every:9"}, {"depth": 45}]),
    more=st.sampled_from([{}, {"start_depletion": 60}, {"water_ec": 2}]),
    has_days=st.booleans(),
)
def test_the_balance_closes(crop, month, soil, rule, more, has_days):
    if rule == {"irrigate": "none"} and "water_ec" in more:
        more = {}
    records = real_days(last="2003") if has_days else normals(4, np.arange(12) * 12.0)
    plan = {"crop": crop, "planting": f"10 {month}", "share": 100}
    found = study(records, plan, soil=soil, **rule, **more)
    balance = found.balance
    assert closure(balance).abs().max() < 0.1
    assert (balance["eta_mm"] <= balance["etc_mm"] + 0.01).all()
    assert found.schedule["net_mm"].sum() == pytest.approx(balance["irrigation_mm"].sum(), abs=0.1)
    need = balance["irrigation_mm"].mean()
    assert found.decades["irrigation_mm"].sum() == pytest.approx(need, abs=0.1)


def test_the_root_zone_is_refilled_when_its_readily_available_water_is_used():
    found = study(start_depletion=0, efficiency=0.5)
    assert list(found.schedule["date"][:2]) == ["12 May", "23 May"]
    assert found.schedule["net_mm"].tolist() == pytest.approx([66] * 9)
    assert found.schedule["gross_mm"].tolist() == pytest.approx([132] * 9)
    assert found.balance["yield_loss_percent"].item() == pytest.approx(0, abs=1e-3)


def test_fields_take_turns_so_the_canal_has_no_spikes():
    deep = study(plan=FLAT | {"root_m": 2}, start_depletion=0)
    assert deep.schedule["net_mm"].min() > 160
    steady = 6 / 0.6 / 8.64
    assert deep.peaks["peak_decade_duty_l_s_ha"].item() == pytest.approx(steady, rel=0.01)


def test_a_fixed_turn_and_depth_can_fall_short():
    found = study(irrigate="every 20 days", depth=50, start_depletion=0)
    assert list(found.schedule["date"]) == ["1 May", "21 May", "10 Jun", "30 Jun", "20 Jul"]
    assert set(found.schedule["net_mm"].round(3)) == {50}
    season = found.balance.iloc[0]
    loss = 125 * (1 - season["eta_mm"] / 600)
    assert 30 < season["yield_loss_percent"] == pytest.approx(loss)


def test_the_soil_starts_as_the_climate_leaves_it():
    desert = study(irrigate="none").balance.iloc[0]
    assert desert["eta_mm"] < 1
    wet_winter = study(normals(5, np.array([300.0] * 4 + [0] * 8)), irrigate="none").balance
    assert wet_winter["eta_mm"].item() == pytest.approx(160, rel=0.15)


def test_leaching_is_added_only_where_drainage_does_not_give_it():
    assert leaching_fraction(water_ec=2, tolerated_ec=2) == 0.25
    fresh, salty = (study(start_depletion=0, water_ec=ec).balance.iloc[0] for ec in (0, 2))
    assert salty["drainage_mm"] / salty["irrigation_mm"] == pytest.approx(0.25)
    assert salty["irrigation_mm"] == pytest.approx(fresh["irrigation_mm"] / 0.75)
    monsoon = normals(5, np.array([0.0] * 9 + [600, 600, 0]))
    washed = [study(monsoon, water_ec=ec).crops["irrigation_mm"].item() for ec in (0, 2)]
    assert washed[0] == washed[1]


@pytest.mark.parametrize("where", [{}, {"at": (30.0, 71.0, 100)}])
def test_real_days_give_each_season_its_own_weather(where):
    days = real_days()
    found = study(days, FLAT | {"planting": "1 Dec"}, **where)
    assert list(found.balance["year"]) == list(range(2001, 2012))
    by_date = days.set_index("date")
    for season in found.balance.itertuples():
        own = by_date.loc[f"{season.year}-12-01" : f"{season.year + 1}-03-10"]
        assert season.rain_mm == pytest.approx(own["rain"].sum(), rel=0.01)
    assert found.schedule["date"].str.fullmatch(r"20\d\d-\d\d-\d\d").all()
    wettest = found.soil.course["rain_mm"].max()
    assert np.isclose(days["rain"], wettest, rtol=0.01).any()


def test_short_gaps_cost_no_season_and_long_ones_are_named():
    days = real_days()
    whole = study(days).balance
    gappy = days.assign(rain=days["rain"].mask((days.index % 97 == 0) & (days["rain"] == 0)))
    assert study(gappy).balance["rain_mm"].tolist() == pytest.approx(whole["rain_mm"].tolist())
    summers_lost = days["date"].dt.month.eq(6) & (days["date"].dt.year > 2004)
    broken = study(days.assign(rain=days["rain"].mask(summers_lost)))
    assert list(broken.balance["year"]) == [2001, 2002, 2003, 2004]
    assert "few-seasons" in {finding.code for finding in broken.findings}


def test_only_a_season_that_happened_has_a_year():
    days, winter = real_days().set_index("date"), FLAT | {"planting": "1 Dec"}
    two_winters = study(days["2003-07":"2005-06"].reset_index(), winter).balance
    assert list(two_winters["year"]) == [2003, 2004]
    assert two_winters["rain_mm"][1] == pytest.approx(days["2004-12":"2005-03-10"]["rain"].sum())
    assert study(days["2003":"2003"].reset_index(), winter).balance["year"].isna().all()


def test_an_irrigation_before_planting_is_in_the_balance():
    found = study(plan=FLAT | {"preparation_mm": 250})
    assert found.schedule["net_mm"][0] == pytest.approx(250)
    assert found.balance["irrigation_mm"][0] == pytest.approx(found.crops["irrigation_mm"][0])
    assert abs(closure(found.balance)[0]) < 0.1


def test_a_field_of_map_codes_does_not_turn_the_soil_on():
    plan = pd.DataFrame({"crop": ["olive"], "share": 100})
    places = pd.DataFrame({"lat": 30, "lon": [71, 72], "soil": [23, 57]})
    assert etmap.estimate_irrigation("world", plan, at=places).soil is None
    named = etmap.estimate_irrigation("world", plan, at=places.assign(soil=["sand", "silt"]))
    assert list(named.soil.summary["soil_mm_m"]) == [80, 180]


def test_the_dry_year_is_that_of_the_seasons():
    found = study(real_days(), dry_year=True)
    expected = found.balance["irrigation_mm"].quantile(0.8)
    assert found.crops["irrigation_mm"].item() == pytest.approx(expected, rel=1e-4)
    assert found.peaks["annual_net_mm"].item() == pytest.approx(expected, rel=1e-4)


def test_a_daily_grid_gives_the_balance_of_a_station():
    days = (
        real_days(last="2002").drop(columns="et0").assign(tmax=lambda x: 30 + x.index % 5, tmin=15)
    )
    grid = days.set_index("date")[["tmax", "tmin", "rain"]].rename_axis("time").to_xarray()
    grid = grid.expand_dims(lat=[29.5, 30, 30.5], lon=[70.5, 71, 71.5]).transpose("time", ...)
    grid["rain"].attrs["units"], grid["tmax"].attrs["units"] = "mm/day", "degC"
    grid["tmin"].attrs["units"] = "degC"
    options = {"method": "hargreaves", "irrigate": "none"}
    of_grid = study(grid.copy(deep=True), at=(30.0, 71.0), **options).balance
    of_station = study(days, **options).balance
    assert of_grid["eta_mm"].tolist() == pytest.approx(of_station["eta_mm"].tolist(), rel=0.01)


def test_invented_years_keep_the_mean_rain():
    rain = np.random.default_rng(1).uniform(0, 8, (1, 12, 3))
    years = Record((), np.ones_like(rain), rain).with_invented_years()
    assert years.daily_rain.sum(axis=0) / len(years.rain) == pytest.approx(
        DAYS_IN_MONTH @ rain[0], rel=1e-5
    )


def test_paddy_keeps_its_method():
    rice = {"crop": "rice", "planting": "1 Jul", "share": 100, "days": 120}
    with_soil, without = (study(real_days(), rice, soil=soil) for soil in ("clay", None))
    assert with_soil.crops["irrigation_mm"].item() == without.crops["irrigation_mm"].item()
    assert with_soil.balance is None
    assert "paddy-has-no-balance" in {finding.code for finding in with_soil.findings}


def test_a_rows_soil_comes_before_a_zones_and_that_before_the_option():
    places = pd.DataFrame({"name": ["A", "B"], "lat": 30, "lon": [71, 72], "soil": ["sand", None]})
    plan = pd.DataFrame({"crop": ["olive", "citrus"], "share": 50, "soil": ["Silty clay", None]})
    found = etmap.estimate_irrigation("world", plan, at=places, soil="120 mm/m")
    assert list(found.soil.summary["soil_mm_m"]) == [160, 80, 160, 120]
    with pytest.raises(etmap.InputError, match="no soil for citrus in B"):
        etmap.estimate_irrigation("world", plan, at=places)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"soil": "lome"}, "Did you mean"),
        ({"soil": 0.15}, "mm per metre"),
        ({"irrigate": "every:0"}, "a turn of 1 to"),
        ({"depth": -5}, "depth"),
        ({"start_depletion": 0.5}, "it is in %"),
        ({"irrigate": "none", "depth": 30}, "does not go with"),
        ({"soil": None, "water_ec": 2}, "needs a soil"),
        ({"water_ec": 9}, "too salty"),
    ],
)
def test_what_is_impossible_is_refused(options, message):
    with pytest.raises(etmap.EtmapError, match=message):
        study(**options)


def test_textures_are_read_however_they_are_typed():
    assert {available_water(x) for x in ("Silt clay loam", "silty_clay-loam", "LOAM soil")} == {155}


@pytest.mark.parametrize("rule", ["depletion", "none"])
def test_a_cell_has_the_balance_of_a_place(rule, tmp_path):
    plan, options = (
        pd.DataFrame({"crop": ["olive"], "share": 100}),
        {"soil": "loam", "irrigate": rule},
    )
    region = etmap.estimate_irrigation(
        "world", plan, region="71,30,71.5,30.5", resolution=0.25, output=tmp_path, **options
    )
    place = etmap.estimate_irrigation("world", plan, at=(30.375, 71.125), **options).balance
    cells = region.maps.arrays
    assert cells["irrigation_olive"][0, 0] == pytest.approx(place["irrigation_mm"].item(), rel=0.01)
    assert cells["yield_loss_olive"][0, 0] == pytest.approx(place["yield_loss_percent"][0], abs=0.5)
    assert closure(pd.read_csv(tmp_path / "balance.csv")).abs().max() < 0.1
    assert "The soil" in (tmp_path / "report.html").read_text("utf-8")
