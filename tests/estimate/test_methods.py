import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import etmap
from etmap.errors import InputError
from etmap.estimate import stations as at_stations
from etmap.estimate.stations import estimate
from etmap.metrics import rmse
from etmap.settings.estimating import MethodSettings

INPUTS = ["ea", "u2", "rs"]


def width(table):
    return table["et0_high"] - table["et0"]


def test_auto_chooses_for_each_record(read, network):
    year = network(1).assign(et0=np.nan)
    year.loc[[0, 1], "et0"] = 0.4
    year.loc[[1, 2], "u2"] = np.nan
    table = estimate(read(year)).table
    assert list(table.columns) == [
        *("station", "lat", "lon", "elevation", "month", "et0", "method", "et0_low", "et0_high"),
        *("name", "inputs", "flags", "ea_used", "u2_used", "rs_used"),
    ]
    assert table["method"][:3].tolist() == ["penman-monteith", "given", "boosted"]
    assert table["et0"][1] == 0.4
    assert table["et0_low"].notna().tolist() == [month == 3 for month in range(1, 13)]


def test_boosted_uses_temperatures_alone(read, network):
    full = network(8, wind=5).assign(et0=9.0)
    forced = estimate(read(full), MethodSettings(method="boosted")).table
    pd.testing.assert_frame_equal(forced, estimate(read(full.drop(columns=[*INPUTS, "et0"]))).table)
    assert set(forced["inputs"]) == {"temperature"}


def test_each_further_input_helps(read, network):
    full = network(4, wind=4)
    truth = estimate(read(full)).table["et0"]
    tables = [estimate(read(full.drop(columns=INPUTS[known:]))).table for known in range(3)]
    errors = [rmse(observed=truth, predicted=table["et0"]) for table in tables]
    assert errors[2] < errors[0] / 3
    assert width(tables[0]).mean() > width(tables[1]).mean() > width(tables[2]).mean()
    assert set(tables[2]["inputs"]) == {"temperature+humidity+wind"}


def test_a_gap_is_filled_from_the_stations_other_months(read, network):
    full = network(1, wind=4)
    july = full["month"] == 7
    truth, gap, never = (
        estimate(read(frame)).table["et0"][6]
        for frame in (full, full.assign(u2=full["u2"].mask(july)), full.drop(columns="u2"))
    )
    assert abs(gap - truth) < abs(never - truth) / 2


def test_full_neighbours_correct_the_estimates_and_distant_ones_do_not(read, network):
    full = network(16, wind=4.5)
    full.loc[full["station"] == "S15", "lon"] = -112.0
    bare = full["station"] >= "S10"
    mixed = full.copy()
    mixed.loc[bare, INPUTS] = np.nan
    truth, alone = (
        estimate(read(full), MethodSettings(method=m)).table["et0"] for m in ("auto", "boosted")
    )
    estimates = estimate(read(mixed))
    table, far = estimates.table, full["station"] == "S15"
    near = bare & ~far
    after, before = (rmse(observed=truth[near], predicted=e[near]) for e in (table["et0"], alone))
    assert after < before / 3
    assert set(table["flags"][near]) == {"local-correction"}
    np.testing.assert_allclose(table["et0"][far], alone[far], atol=0.001)
    assert any("Estimates are corrected" in finding.message for finding in estimates.findings)


@pytest.mark.parametrize("full", [4, 12])
def test_too_few_or_disagreeing_neighbours_correct_nothing(read, network, full):
    bare = network(full + 2).drop(columns=INPUTS)
    alone = estimate(read(bare)).table["et0"]
    number = bare["station"].str[1:].astype(int)
    factor = 1.2 if full == 4 else np.where(number % 2, 1.2, 0.8)
    table = estimate(read(bare.assign(et0=(alone * factor).where(number >= 2)))).table
    np.testing.assert_allclose(table["et0"][:24], alone[:24], atol=1e-4)


def test_missing_months_still_get_estimates_with_wider_intervals(read, network):
    year = network(1).drop(columns=INPUTS)
    whole = estimate(read(year)).table
    for months in ([1, 2, 3, 4, 8, 9, 10, 11, 12], [6, 7, 8]):
        kept = year["month"].isin(months)
        part = estimate(read(year[kept])).table
        np.testing.assert_allclose(part["et0"], whole["et0"][kept], rtol=0.12, atol=0.15)
        assert set(part["flags"]) == {"part-year"}
    assert width(part)[1] > width(whole)[6]


def test_unfamiliar_places_are_flagged_and_less_sure(read, network):
    year = network(1).drop(columns=INPUTS)
    home = estimate(read(year)).table
    summit = estimate(read(year.assign(elevation=6000.0)))
    ocean = estimate(read(year.assign(lon=-150.0))).table
    assert set(home["flags"]) == {""}
    assert set(summit.table["flags"]) == {"outside-training-range"}
    assert "outside-training-range" in [finding.code for finding in summit.findings]
    assert set(ocean["flags"]) == {"far-from-training"}
    assert (width(ocean) / ocean["et0"]).mean() > (width(home) / home["et0"]).mean()


def test_results_ignore_row_order_threads_and_blocks(read, network, monkeypatch):
    mixed = network(12, wind=4)
    mixed.loc[mixed["station"] >= "S08", INPUTS] = np.nan
    first = estimate(read(mixed)).table
    monkeypatch.setattr(at_stations, "_BLOCK", 7)
    with threadpool_limits(4):
        second = estimate(read(mixed.sample(frac=1, random_state=0))).table
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@settings(max_examples=20)
@given(
    lat=st.floats(-90, 90),
    lon=st.floats(-180, 180),
    elevation=st.floats(-400, 5000),
    months=st.dictionaries(
        st.integers(1, 12), st.tuples(st.floats(-40, 28), st.floats(0, 20)), min_size=1
    ),
)
def test_any_temperatures_anywhere_give_an_ordered_interval(read, lat, lon, elevation, months):
    rows = [{"month": m, "tmin": low, "tmax": low + rise} for m, (low, rise) in months.items()]
    stations = read(
        pd.DataFrame({"month": list(months), "et0": 1.0}), lat=lat, lon=lon, no_screening=True
    )
    records = stations.records.drop(columns="et0").merge(pd.DataFrame(rows), on="month")
    stations.sites["elevation"] = elevation
    table = estimate(stations.with_records(records)).table
    assert len(table) == len(months)
    assert table.eval("0 <= et0_low <= et0 < et0_high < 60").all()


def test_a_series_takes_soil_heat_from_its_own_neighbouring_months(read, network):
    normals = network(1)
    series = pd.concat([normals.assign(year=year) for year in (2000, 2001, 2002, 2004)])
    by_year = estimate(read(series)).table.pivot(index="year", columns="month", values="et0")
    np.testing.assert_allclose(by_year.loc[2001], estimate(read(normals)).table["et0"])
    assert by_year.loc[2004, 1] == by_year.loc[2000, 1] != by_year.loc[2001, 1]


def test_days_follow_their_own_temperatures_around_the_monthly_estimate(read, network, as_days):
    normals = network(1).drop(columns=INPUTS)
    days = as_days(normals)
    hot = days["date"] == "2020-07-15"
    days.loc[hot, "tmax"] += 6
    table, monthly = estimate(read(days)).table, estimate(read(normals)).table
    assert set(table["flags"]) == {"daily-estimate"}
    means = table.groupby(table["date"].dt.month)[["et0", "et0_high"]].mean()
    np.testing.assert_allclose(means["et0"], monthly["et0"], atol=0.25)  # a day has no soil heat
    assert (width(means).to_numpy() > width(monthly)).all()
    before, heat = table.set_index("date").loc["2020-07-14":"2020-07-15", "et0"]
    assert heat > before + 0.5


def test_a_few_days_are_not_taken_for_a_monthly_mean(read, network, as_days):
    week = as_days(network(1).drop(columns=INPUTS), "2020-07-03", "2020-07-09")
    estimates = estimate(read(week))
    pd.testing.assert_frame_equal(
        estimates.table, estimate(read(week), MethodSettings(method="pmt")).table
    )
    assert "pmt-fallback" in [finding.code for finding in estimates.findings]


def test_et0_alone_needs_no_position():
    table = etmap.estimate_et0(pd.DataFrame({"month": [1, 2], "et0": [-0.1, 2.0]}))
    assert table["et0"].tolist() == [0, 2]


def test_a_month_is_the_mean_of_its_days_and_says_what_it_mixes(read, mapped, network, as_days):
    days = as_days(network(2))
    days.loc[(days["station"] == "S01") & (days["date"] == "2020-03-05"), "u2"] = np.nan
    stations = read(days)
    daily = estimate(stations).table
    keys = [daily["station"], daily["date"].dt.year, daily["date"].dt.month]
    months = mapped(stations, each_year=True)
    np.testing.assert_allclose(months["et0"], daily.groupby(keys, observed=True)["et0"].mean())
    assert set(months["method"]) == {"penman-monteith"}
    [mixed] = months[months["flags"] != ""].itertuples()
    assert (mixed.station, mixed.year, mixed.month) == ("S01", 2020, 3)
    assert "mixed-methods" in mixed.flags


def test_normals_come_from_the_period_and_from_any_mix_of_steps(read, mapped, network, as_days):
    normals = network(3)[["station", "lat", "lon", "elevation", "month"]]
    first, second, third = (normals[normals["station"] == f"S0{n}"] for n in range(3))
    days = as_days(third)
    sources = [
        first.assign(et0=1.0),
        pd.concat([second.assign(year=2019, et0=2.0), second.assign(year=2020, et0=4.0)]),
        days.assign(et0=np.where(days["date"].dt.year == 2019, 5.0, 7.0)),
    ]
    for period, expected in [(None, [1, 3, 6]), ((2020, 2020), [1, 4, 7])]:
        table = mapped(read(sources), period=period)
        np.testing.assert_allclose(table["et0"], np.repeat(expected, 12))
    with pytest.raises(InputError, match="some are normals"):
        mapped(read(sources), each_year=True)


def test_normals_from_days_are_as_sure_as_normals(read, mapped, network, as_days):
    normals = network(1).drop(columns=INPUTS)
    from_days, direct = (mapped(read(f)) for f in (as_days(normals), normals))
    np.testing.assert_allclose(width(from_days), width(direct), rtol=0.15)
    pd.testing.assert_frame_equal(direct, estimate(read(normals)).table)
