from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from etmap.greenhouse.days import KcCurve, day_date, day_number
from etmap.greenhouse.tvpd import LITRE_PRESSURE, TvpdModel, fit_tvpd, held_out_rmse
from etmap.settings.greenhouse import TRAY_AREA

# The paper's Table 1, calibrated on 25 days.
C25 = TvpdModel(breakpoint=0.38, c1=0.004739415, c2=0.464665031, d1=0.036491258, d2=0.097182653)


def test_the_pressure_of_water_is_the_papers():
    assert pytest.approx(0.0065378, abs=5e-8) == LITRE_PRESSURE / TRAY_AREA


@pytest.mark.parametrize(
    ("vpd", "radiation", "litres"),
    [
        (0.30, 4.9, 0.217478 + 0.929330),  # 0.004739415 × 45.8870 + 0.464665031 × 2
        (0.60, 9.8, 3.348948 + 0.388731),  # 0.036491258 × 91.7740 + 0.097182653 × 4
        (0.38, 2.45, 2.121001 + 0.097183),  # the breakpoint itself is in the upper regime
    ],
)
def test_equation_2_by_hand(vpd, radiation, litres):
    assert C25.reference(vpd=vpd, radiation=radiation) == pytest.approx(litres, rel=2e-5)


def test_kc_falls_from_topping_to_the_end_and_stays():
    crop = KcCurve(topping=date(2024, 11, 18), end=date(2024, 12, 18))
    days = day_number(crop.topping) + np.array([-9.0, 0, 15, 30, 99])
    assert crop.coefficient(days) == pytest.approx([1.4, 1.4, 1.05, 0.7, 0.7])


@pytest.mark.parametrize(
    "crop", [KcCurve(), KcCurve(topping=day_date(20_020), end=day_date(20_059))]
)
def test_known_coefficients_and_breakpoint_are_recovered(made_up, crop):
    days = made_up(60)
    fit = fit_tvpd(replace(days, uptake=C25.predict(days, crop)), crop)
    assert [fit.c1, fit.c2, fit.d1, fit.d2] == pytest.approx([C25.c1, C25.c2, C25.d1, C25.d2])
    assert days.vpd[days.vpd < 0.38].max() < fit.breakpoint < days.vpd[days.vpd >= 0.38].min()


def test_they_are_recovered_through_noise(made_up):
    days = made_up(300, lambda sun, air: 1.4 * C25.reference(vpd=air, radiation=sun), noise=0.03)
    fit = fit_tvpd(days, KcCurve())
    assert fit.breakpoint == pytest.approx(0.38, abs=0.01)
    assert [fit.c2, fit.d1] == pytest.approx([C25.c2, C25.d1], rel=0.03)


def test_area_rescales_the_vpd_coefficients_alone(made_up):
    days = made_up(20, noise=0.05)
    small, large = (fit_tvpd(days, KcCurve(), area=area) for area in (1, 2))
    assert (large.c1, large.c2) == pytest.approx((small.c1 / 2, small.c2))
    assert large.predict(days, KcCurve()) == pytest.approx(small.predict(days, KcCurve()))


def test_constant_vpd_has_no_breakpoint(made_up):
    days = made_up(8, lambda sun, air: 1 + 0.1 * sun)
    days = replace(days, vpd=np.full(8, 0.5))
    fit = fit_tvpd(days, KcCurve())
    assert fit.breakpoint is None
    assert fit.predict(days, KcCurve()) == pytest.approx(days.uptake)


def test_the_held_out_error_shows_what_a_close_fit_hides(made_up):
    days = made_up(5, noise=0.1)
    fitted = fit_tvpd(days, KcCurve()).predict(days, KcCurve())
    assert held_out_rmse(days, KcCurve()) > 2 * np.std(fitted - days.uptake)
