from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.errors import InputError
from etmap.estimate.stations import estimate
from etmap.estimate.world import world_half_width, world_weather
from etmap.physics import air

INPUTS = ["ea", "u2", "rs"]
USED = ["ea_used", "u2_used", "rs_used"]


@pytest.fixture(scope="module")
def plains(network):
    """A station in windy Kansas, with every input."""
    return network(1, wind=3).assign(lon=-100.0)


def test_farmland_has_less_wind_and_only_less_wind(plains):
    bare = plains.drop(columns=INPUTS)
    farm, airport = etmap.estimate_et0(bare), etmap.estimate_et0(bare, site="open")
    assert (farm["u2_used"] < 0.8 * airport["u2_used"]).all()
    assert farm["et0"].mean() < 0.93 * airport["et0"].mean()
    pd.testing.assert_frame_equal(farm[USED[::2]], airport[USED[::2]])


@pytest.mark.parametrize("options", [{"site": "open"}, {"assume_wind": 1}])
def test_measured_wind_is_never_altered(plains, options):
    windy = plains.drop(columns=["ea", "rs"])
    table = etmap.estimate_et0(windy, **options)
    np.testing.assert_allclose(table["u2_used"], plains["u2"])
    np.testing.assert_allclose(table["et0"], etmap.estimate_et0(windy)["et0"])


@pytest.mark.parametrize("method", ["auto", "boosted", "pmt", "penman-monteith"])
def test_an_assumed_wind_is_used_as_it_is_on_every_day(plains, as_days, method):
    days = as_days(plains.drop(columns="u2"), "2020-06-01", "2020-07-31")
    days["tmax"] += days["date"].dt.day % 3
    table = etmap.estimate_et0(days, method=method, assume_wind=1.25)
    assert set(table["u2_used"]) == {1.25}
    assert not table["inputs"].str.contains("wind").any()


@pytest.mark.parametrize("warming", [0, 2])
def test_the_inputs_shown_give_the_estimate(plains, warming):
    bare = plains.drop(columns=INPUTS)
    table = etmap.estimate_et0(bare, warming=warming)
    bare[["tmax", "tmin"]] += warming
    again = etmap.estimate_et0(
        bare.assign(**dict(zip(INPUTS, table[USED].to_numpy().T, strict=True)))
    )
    assert set(again["method"]) == {"penman-monteith"}
    np.testing.assert_allclose(again["et0"], table["et0"])


def test_normals_carry_the_mean_inputs(read, mapped, plains, as_days):
    table = mapped(read(as_days(plains)))
    np.testing.assert_allclose(table[USED], plains[INPUTS])


def test_a_model_of_ones_own_is_not_sheltered_again(plains):
    model, bare = (
        Path(__file__).parent / "stored" / "boosted_v1.etmodel",
        plains.drop(columns=INPUTS),
    )
    farm, airport = (etmap.estimate_et0(bare, model=model, site=s) for s in ("farm", "open"))
    pd.testing.assert_frame_equal(farm, airport)


def test_a_rainy_station_gets_moister_air(read, plains):
    stations = read(plains.drop(columns=INPUTS))
    dry, wet = (
        estimate(stations.with_records(stations.records.assign(rain=r))).table for r in (0.3, 4.0)
    )
    assert (wet["ea_used"] > dry["ea_used"]).all()
    assert 0.85 < wet["et0"].mean() / dry["et0"].mean() < 1


def test_rows_of_rain_alone_get_no_et0_and_no_complaint(read, plains):
    stations = read(plains)
    records = stations.records.assign(rain=1.0)
    records.loc[3, ["tmax", "tmin", *INPUTS]] = np.nan
    estimates = estimate(stations.with_records(records))
    assert len(estimates.table) == 11
    assert "no-et0" not in [finding.code for finding in estimates.findings]


def test_unread_columns_are_named_only_when_an_input_is_estimated(plains):
    def said(frame):
        findings = etmap.estimate_et0(frame).attrs["findings"]
        return " ".join(
            finding["message"] for finding in findings if finding["code"] == "unread-columns"
        )

    assert "'Anemo 3'" in (message := said(plains.rename(columns={"u2": "Anemo 3"})))
    assert "column" in message
    assert not said(plains.assign(**{"Anemo 3": 2.5}))


def test_warming_holds_relative_humidity_wind_and_radiation(plains):
    now, later = (etmap.estimate_et0(plains, warming=degrees) for degrees in (0, 2))
    tmax, tmin = plains["tmax"].to_numpy(), plains["tmin"].to_numpy()
    before, after = (air.mean_saturation_pressure(tmax=tmax + d, tmin=tmin + d) for d in (0, 2))
    np.testing.assert_allclose(later["ea_used"] / after, now["ea_used"] / before)
    pd.testing.assert_frame_equal(now[USED[1:]], later[USED[1:]])
    assert "relative humidity" in str(later.attrs["findings"])


@pytest.mark.parametrize(
    ("dropped", "method"),
    [
        (INPUTS, "auto"),
        (INPUTS, "pmt"),
        (INPUTS, "hargreaves"),
        ([], "given"),
        (["tmax", "tmin", *INPUTS], "auto"),
    ],
)
def test_every_method_warms_about_as_penman_monteith_does(plains, dropped, method):
    def growth(frame, **options):
        now, later = (etmap.estimate_et0(frame, warming=d, **options)["et0"].sum() for d in (0, 2))
        return later / now

    stated = (
        plains.assign(et0=etmap.estimate_et0(plains)["et0"])
        if "tmax" in dropped or not dropped
        else plains
    )
    assert growth(stated.drop(columns=dropped), method=method) == pytest.approx(
        growth(plains), abs=0.012
    )


def test_given_et0_with_no_position_cannot_be_warmed():
    with pytest.raises(InputError, match="needs the position"):
        etmap.estimate_et0(pd.DataFrame({"month": [1, 2], "et0": [1.0, 2.0]}), warming=2)


def test_a_warming_series_has_the_trend_of_penman_monteith(plains):
    years = [
        plains.assign(year=2000 + n, tmax=plains["tmax"] + n, tmin=plains["tmin"] + n)
        for n in range(3)
    ]
    totals = etmap.estimate_et0(pd.concat(years).drop(columns=INPUTS)).groupby("year")["et0"].sum()
    now, later = (etmap.estimate_et0(plains, warming=d)["et0"].sum() for d in (0, 2))
    assert totals[2002] / totals[2000] == pytest.approx(later / now, abs=0.01)


def test_months_that_state_et0_correct_those_that_do_not(plains):
    bare, summer = plains.drop(columns=INPUTS), plains["month"].between(6, 8)
    truth = 1.25 * etmap.estimate_et0(bare)["et0"]
    filled = etmap.estimate_et0(bare.assign(et0=truth.mask(summer)))["et0"]
    np.testing.assert_allclose(filled[summer], truth[summer], rtol=0.05)


def test_a_few_days_of_wind_count_for_the_other_days(plains, as_days):
    days = as_days(plains.drop(columns="u2"), "2020-06-01", "2020-06-30")
    alone = etmap.estimate_et0(days)["u2_used"].mean()
    table = etmap.estimate_et0(days.assign(u2=pd.Series([5.2, 4.7, 5.1, 4.9, 5.3, 4.8])))
    assert (alone + 5) / 2 < table["u2_used"][6:].mean() < 5


@pytest.mark.parametrize("site", ["farm", "open"])
@pytest.mark.parametrize("degrees", [-3, 1, 4])
@pytest.mark.parametrize("place", [(52.1, 5.2, 2), (30.2, 71.4, 120), (-10.2, -48.3, 280)])
def test_typing_warmer_temperatures_equals_warming(place, degrees, site):
    lat, lon, elevation = place
    usual, days = (
        world_weather(lon=lon, lat=lat, elevation=elevation),
        pd.date_range("2001", "2002"),
    )
    warmth, spread = np.random.default_rng(0).uniform(-3, 3, (2, len(days)))
    tmax, tmin = usual.tmax[days.month - 1, 0] + warmth, usual.tmin[days.month - 1, 0] + warmth
    bare = pd.DataFrame({"date": days, "tmax": tmax + spread / 2, "tmin": tmin - spread / 2})
    typed = bare.assign(tmax=bare["tmax"] + degrees, tmin=bare["tmin"] + degrees)
    options = {"lat": lat, "lon": lon, "elevation": elevation, "site": site}
    warmed = etmap.estimate_et0(bare, warming=degrees, **options)
    assert etmap.estimate_et0(typed, **options)["et0"].sum() == pytest.approx(
        warmed["et0"].sum(), rel=0.002
    )


def test_adding_future_years_leaves_the_past(plains):
    past = pd.concat(plains.drop(columns=INPUTS).assign(year=year) for year in (2001, 2002))
    future = past.assign(year=past["year"] + 80, tmax=past["tmax"] + 4, tmin=past["tmin"] + 4)
    together = etmap.estimate_et0(pd.concat([past, future])).query("year < 2050")
    assert together["et0"].sum() == pytest.approx(etmap.estimate_et0(past)["et0"].sum(), rel=0.01)


def test_where_no_network_is_known_thermometers_are_no_surer_than_the_world_climate():
    def shares_of_the_worlds_interval(lat, lon):
        usual = world_weather(lon=lon, lat=lat, elevation=300)
        year = pd.DataFrame(
            {"month": range(1, 13), "tmax": usual.tmax[:, 0], "tmin": usual.tmin[:, 0]}
        )
        table = etmap.estimate_et0(year, lat=lat, lon=lon, elevation=300, site="open")
        return (table["et0_high"] - table["et0"]) / world_half_width(table["et0"], elevation=300)

    assert shares_of_the_worlds_interval(-2, 22).min() > 0.99  # the Congo
    assert shares_of_the_worlds_interval(35.5, 137).max() < 0.9  # Japan
