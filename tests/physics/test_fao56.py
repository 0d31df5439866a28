"""Every printed intermediate of FAO-56's Examples 17, 18 and 20 (pages 70 to 78)."""

import json
from pathlib import Path

import numpy as np
import pytest
import refet
from hypothesis import given
from hypothesis import strategies as st

from etmap.physics import air, calendar, radiation, reference

BOOK = json.loads((Path(__file__).parents[1] / "data" / "fao56_examples.json").read_text("utf-8"))


def work_out(name):
    site = BOOK[name]["inputs"]
    heat = {"tmax": site["tmax"], "tmin": site["tmin"]}
    sky = {"lat": site["lat"], "day": site["doy"]}
    ra, daylight = radiation.extraterrestrial_radiation(**sky), radiation.daylight_hours(**sky)
    soil_heat = 0.0
    if name == "example17":
        ea, u2 = site["ea"], site["u2"]
        soil_heat = radiation.monthly_soil_heat(
            previous=site["tmonth_prev"], current=site["tmonth"], following=np.nan
        )
    elif name == "example18":
        ea = air.vapour_pressure_from_rh_extremes(
            **heat, rh_max=site["rhmax"], rh_min=site["rhmin"]
        )
        u2 = air.wind_at_2m(site["wind_kmh"] / 3.6, height=site["wind_height"])
    else:
        ea, u2 = air.saturation_pressure(site["tmin"]), reference.DEFAULT_WIND
    if "sunshine_h" in site:
        rs = radiation.radiation_from_sunshine(
            sunshine=site["sunshine_h"], daylight=daylight, ra=ra
        )
    else:
        rs = radiation.radiation_from_temperature(**heat, ra=ra)
    rso = radiation.clear_sky_radiation(ra=ra, elevation=site["elev"])
    place = {"ra": ra, "elevation": site["elev"]}
    return {
        "delta": air.saturation_slope((site["tmax"] + site["tmin"]) / 2),
        "P": air.air_pressure(site["elev"]),
        "gamma": air.psychrometric_constant(air.air_pressure(site["elev"])),
        "es": air.mean_saturation_pressure(**heat),
        "ea": ea,
        "u2": u2,
        "Ra": ra,
        "N": daylight,
        "Rs": rs,
        "Rso": rso,
        "Rns": radiation.net_shortwave(rs),
        "Rnl": radiation.net_longwave(**heat, ea=ea, rs=rs, rso=rso),
        "Rn": radiation.net_radiation(**heat, ea=ea, rs=rs, rso=rso),
        "G": soil_heat,
        "ETo": reference.penman_monteith(**heat, **place, ea=ea, u2=u2, rs=rs, soil_heat=soil_heat),
        "ETo_u2_1": reference.pmt(**heat, **place, u2=1),
        "ETo_u2_3": reference.pmt(**heat, **place, u2=3),
        "ETo_hargreaves": reference.hargreaves(**heat, ra=ra),
    }


@pytest.mark.parametrize(
    ("example", "quantity"),
    [(name, key) for name in BOOK if name.startswith("example") for key in BOOK[name]["printed"]],
)
def test_printed_value(example, quantity):
    printed = BOOK[example]["printed"][quantity]
    last_digit = 10.0 ** -len(str(float(printed)).split(".")[1])
    assert work_out(example)[quantity] == pytest.approx(printed, abs=last_digit)


def test_temperature_only_methods_on_example_20():
    heat = {"tmax": 26.6, "tmin": 14.8}
    ra = radiation.extraterrestrial_radiation(lat=45.72, day=196)
    assert reference.pmt(**heat, ra=ra, elevation=200) == pytest.approx(4.56, abs=0.01)
    assert reference.hargreaves(**heat, ra=ra) == pytest.approx(5.03, abs=0.01)


def test_humidity_routes_of_examples_4_and_5():
    bulbs = air.vapour_pressure_from_psychrometer(tdry=25.6, twet=19.5, pressure=87.9)
    assert bulbs == pytest.approx(1.91, abs=0.005)
    assert air.vapour_pressure_from_rh_mean(tmax=25, tmin=18, rh=68) == pytest.approx(
        1.78, abs=0.005
    )
    assert air.vapour_pressure_from_rh_max(tmin=18, rh_max=82) == pytest.approx(1.69, abs=0.005)


def test_island_radiation():
    assert radiation.radiation_on_islands(np.array([30, 2])) == pytest.approx([17, 0])


def test_polar_night_and_day():
    sky = {"lat": 70, "day": np.array([349, 166])}
    ra, daylight = radiation.extraterrestrial_radiation(**sky), radiation.daylight_hours(**sky)
    assert ra == pytest.approx([0, 42.5], abs=0.05)
    assert daylight == pytest.approx([0, 24])
    rs = radiation.radiation_from_sunshine(sunshine=0, daylight=daylight, ra=ra)
    et0 = reference.penman_monteith(tmax=2, tmin=-3, ea=0.4, u2=4, rs=rs, ra=ra, elevation=10)
    assert np.isfinite(et0).all()


def test_cold_month_is_zero_not_negative():
    ra = radiation.extraterrestrial_radiation(lat=50, day=15)
    assert reference.hargreaves(tmax=-20, tmin=-30, ra=ra) == 0


def test_reversed_temperatures_give_no_number():
    assert np.isnan(reference.hargreaves(tmax=5, tmin=8, ra=20))
    assert np.isnan(reference.pmt(tmax=5, tmin=8, ra=20, elevation=0))


def test_soil_heat_uses_the_neighbours_that_exist():
    flux = radiation.monthly_soil_heat(
        previous=np.array([14.1, 14.1, np.nan, np.nan]),
        current=16.1,
        following=np.array([18.8, np.nan, 18.8, np.nan]),
    )
    assert flux == pytest.approx([0.329, 0.28, 0.378, 0])


def test_calendar():
    assert calendar.mid_month_day(4) == 105
    assert calendar.days_in_month(np.arange(1, 13)).sum() == 365
    assert list(calendar.days_in_month(2, np.array([1900, 1996, 2000, 2023]))) == [28, 29, 29, 28]


@given(
    lat=st.floats(-60, 60),
    day=st.integers(1, 365),
    tmin=st.floats(-5, 28),
    spread=st.floats(2, 20),
    u2=st.floats(0.2, 8),
    clearness=st.floats(0.1, 0.8),
    elevation=st.floats(0, 3000),
)
def test_agrees_with_refet(lat, day, tmin, spread, u2, clearness, elevation):
    ra = radiation.extraterrestrial_radiation(lat=lat, day=day)
    weather = {"tmin": tmin, "tmax": tmin + spread, "rs": clearness * ra}
    weather["ea"] = 0.8 * air.saturation_pressure(tmin)
    theirs = refet.Daily(**weather, uz=u2, zw=2, elev=elevation, lat=lat, doy=day, method="asce")
    ours = reference.penman_monteith(**weather, u2=u2, ra=ra, elevation=elevation)
    assert ours == pytest.approx(max(theirs.eto().item(), 0), abs=0.01)


def test_the_dew_point_reverses_the_saturation_curve():
    assert air.dew_point(air.saturation_pressure([-20, 0, 15])) == pytest.approx([-20, 0, 15])
