import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.physics.calendar import DAYS_IN_MONTH

SITE = ["station", "lat", "lon", "elevation"]


@pytest.mark.parametrize(
    ("name", "factor", "unit"),
    [
        ("u2", 3.6, "km/h"),
        ("rs", 1 / 3.6, "kWh/m2/day"),
        ("et0", 1 / 25.4, "in/day"),
        ("et0", DAYS_IN_MONTH / 25.4, "in/month"),
        ("ea", 10, "hPa"),
    ],
)
def test_the_unit_that_is_offered_gives_the_true_values(load, network, name, factor, unit):
    true = network(1)
    table = true.assign(**{name: true[name] * factor})
    with pytest.raises(InputError, match=f"Try adding: --unit {name}={unit}"):
        load(table)
    assert load(table, unit={name: unit}).values(name) == pytest.approx(true[name], rel=0.01)


def test_one_station_in_another_unit_is_asked_about_unless_the_unit_is_stated(load, network):
    table = network(lon=129.7, lat=62.0, elevation=100).query("month in (4, 5, 9, 10)")
    table = table[[*SITE, "month", "tmax", "tmin"]].assign(tmax=lambda t: t["tmax"].clip(upper=14))
    table.loc[table["station"] == "S03", ["tmax", "tmin"]] *= 1.8
    table.loc[table["station"] == "S03", ["tmax", "tmin"]] += 32
    with pytest.raises(InputError, match=r"at S03\. Is it in °F there\?.*--unit temperature=C"):
        load(table)
    assert load(table, unit="temperature=C").values("tmax") == pytest.approx(table["tmax"])


def test_one_stations_wind_is_asked_about_unless_it_is_named_u2(load, network, said):
    table = network().drop(columns="et0")
    table.loc[table["station"] == "S03", "u2"] *= 3.6
    with pytest.raises(InputError, match=r"at S03\. Is it in km/h there\?.*--unit u2=m/s"):
        load(table.rename(columns={"u2": "ws2m"}))
    assert "S03 (is it in km/h?)" in said(load(table), "unusual-level")
    assert "km/h" not in said(load(table, unit="u2=m/s"), "unusual-level")


def test_a_wind_that_stands_out_from_a_sheltered_network_is_named(load, network):
    table = network().drop(columns="et0")
    table["u2"] *= np.where(table["station"] == "S03", 1.8, 0.5)
    (finding,) = load(table).findings
    assert (finding.code, list(finding.parts[1])) == ("unusual-level", ["S03"])


def test_a_unit_that_is_merely_possible_is_not_offered(load, network):
    with pytest.raises(InputError, match="another variable") as refusal:
        load(network(1).eval("rs = rs * 2.8"))
    assert "--unit" not in str(refusal.value)


def test_a_cold_fortnight_in_fahrenheit(load, daily):
    days = daily(lon=-97.0, lat=48.0, elevation=260).head(15)[[*SITE, "date", "tmax", "tmin"]]
    with pytest.raises(InputError, match="temperature=F"):
        load(days.eval("tmax = tmax * 1.8 + 32").eval("tmin = tmin * 1.8 + 32"))


def test_a_wrong_elevation_is_not_blamed_on_the_temperatures(load, network):
    table = network()
    stations = load(table.assign(elevation=table["elevation"].mask(table.index < 12, 6000)))
    assert [finding.code for finding in stations.findings] == ["elevation"]


def test_a_polder_is_not_in_the_sea(load, network):
    assert not load(network(1, lon=4.783, lat=52.917, elevation=1)).findings


@pytest.fixture
def towns(network):
    """Two towns, the second under the coordinates of the first."""
    here = network(1, lon=-3.7, lat=40.4, elevation=650).assign(name="Madrid")
    there = network(1, lon=-6.0, lat=37.4, elevation=10).assign(name="Sevilla", station="S01")
    return pd.concat([here, there.assign(lon=-3.7, lat=40.4)], ignore_index=True)


def test_of_two_towns_at_one_point_the_one_that_fits_is_kept(load, towns, said):
    stations = load(towns)
    assert stations.sites["name"].tolist() == ["Madrid"]
    assert "Sevilla (S01) has those of Madrid" in said(stations, "copied-position")
    assert len(load(towns, no_screening=True).sites) == 2
    assert len(load(towns, need_position=False).sites) == 2
    with pytest.raises(InputError, match="same coordinates"):
        load(towns, strict=True)


def test_both_are_left_out_if_neither_fits_better(load, towns, network):
    apart = np.where(towns["name"] == "Madrid", 2, -2)
    both = pd.concat([towns.head(12)] * 2, ignore_index=True).assign(**towns[["station", "name"]])
    both = both.assign(tmax=both["tmax"] + apart, tmin=both["tmin"] + apart)
    other = network(1, lon=-3.0, lat=40.0).assign(station="S02")
    assert load(pd.concat([both, other])).sites.index.tolist() == ["S02"]


def test_one_town_twice_is_kept(load, towns):
    assert len(load(towns.replace({"Sevilla": "MADRID Retiro"})).sites) == 2
    twice = pd.concat([towns.head(12)] * 2, ignore_index=True).assign(**towns[["station", "name"]])
    assert len(load(twice).sites) == 2


def test_minutes_as_decimals_show_in_a_small_network_but_not_on_a_grid(load, network, said):
    table = network(14)
    axes = table[["lat", "lon"]]
    typed = table.assign(**(np.trunc(axes) + np.fmod(axes, 1) * 0.6).round(4))
    with pytest.raises(InputError, match=r"--unit lat=dd\.mm --unit lon=dd\.mm"):
        load(typed)
    assert "degrees and minutes?" in said(load(typed, need_position=False), "position")
    assert not load(typed, unit="lat=decimal").findings
    answered = load(typed, unit={"lat": "dd.mm", "lon": "dd.mm"})
    pd.testing.assert_frame_equal(answered.sites, load(table).sites, atol=1e-3, rtol=0)
    with pytest.raises(InputError, match="60 minutes or more"):
        load(table, unit="lat=dd.mm")
    assert not said(load(table.assign(**(axes * 2).round() / 2)), "position")


def test_cold_nights_at_one_station_are_kept_where_warm_ones_are_not(lost, network):
    table = network()
    for change, count in ((-12, 0), (12, 1)):
        changed = table.assign(tmin=table["tmin"] + change * (table.index == 6))
        assert lost(changed.drop(columns=["ea", "et0"]), "tmin").sum() == count
