"""Gross need, duty and flow, and the dry year as a percentile of each result."""

import numpy as np
import pytest

from etmap.crops.climate import CropClimate
from etmap.crops.demand import Delivery, Demand, over_years
from etmap.crops.local_seasons import LocalSeason
from etmap.crops.need import SchemeNeed
from etmap.crops.season import CropSeason, Paddy


def need_of(season, et0=5.0):
    """With no rain, and an ET0 for each year."""
    et0 = np.reshape(et0, (-1, 1, 1)) * np.ones((1, 12, 1))
    unknown = np.full_like(et0, np.nan)
    weather = dict.fromkeys(set(CropClimate.__dataclass_fields__) - {"rain_method"}, unknown)
    weather |= {"et0": et0, "rain": 0 * et0, "u2": np.full_like(et0, 2)}
    return SchemeNeed.of(
        [LocalSeason.everywhere(season)], CropClimate(**weather, rain_method="usda")
    )


def crop(**more):
    return CropSeason("crop", 0, (25, 25, 25, 25), (1, 1, 1), **more)


@pytest.mark.parametrize(
    ("season", "delivery", "gross"),
    [
        (crop(), Delivery(0.5), 500 / 0.5),
        (crop(), Delivery(0.5, 0.8), 500 / 0.5 / 0.8),
        (crop(efficiency=0.9), Delivery(0.5, 0.8), 500 / 0.9 / 0.8),
        (crop(paddy=Paddy(0, 0, 6)), Delivery(0.5, 0.8), (500 / 0.5 + 600) / 0.8),
        (crop(paddy=Paddy(0, 0, 6)), Delivery(0.5), (500 + 600) / 0.5),
    ],
)
def test_gross_need(season, delivery, gross):
    assert delivery.scheme_gross_mm(need_of(season)).sum() == pytest.approx(gross, rel=1e-5)


def test_half_the_hours_take_twice_the_flow_and_the_same_volume():
    whole, half = (
        Demand.of(np.array([0]), need_of(crop()), 100, Delivery(1, None, hours)).peak_rows()
        for hours in (24, 12)
    )
    assert whole["peak_decade_flow_m3_s"].item() == pytest.approx(0.005 * 1e6 / 86_400)
    assert half["peak_decade_flow_m3_s"] == pytest.approx(2 * whole["peak_decade_flow_m3_s"])
    assert half["annual_volume_m3"] == pytest.approx(whole["annual_volume_m3"])


def test_the_percentile_is_numpys():
    values = np.random.default_rng(0).random((30, 4, 5))
    values[values < 0.2] = np.nan
    np.testing.assert_allclose(over_years(values)[0], np.nanquantile(values, 0.8, axis=0))
    assert np.isnan(over_years(np.full((3, 1), np.nan))).all()


def test_zones_are_added_up_before_the_percentile():
    parts = [
        Demand.of(np.array([zone]), need_of(crop(), et0), 100, Delivery(1))
        for zone, et0 in enumerate([[2, 4, 6], [6, 4, 2]])
    ]
    total = Demand.total(parts, 2).peak_rows()
    assert over_years(total["annual_net_mm"]).item() == pytest.approx(400)
    assert total["area_ha"] == 200
