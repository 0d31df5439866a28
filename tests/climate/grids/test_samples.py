"""Publishers' real files are read rightly, or refused with what they lack."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio
import xarray as xr

from etmap.climate.grids.read import read_cubes
from etmap.climate.grids.series import GridSeries
from etmap.climate.grids.units import Probe, settle
from etmap.errors import InputError
from etmap.settings.reading import ReadOptions

MADRID = (-3.625, 40.375) * 2


@pytest.fixture
def samples(shared_data):
    return shared_data / "grids"


def test_eobs(samples, opened, weather_in):
    grids = opened(samples / "eobs")
    assert list(grids.dates) == [20180606, 20180607, 20180608]
    assert grids.lattice.own_cells()[1:] == (0.25, (-40.5, 25.25))
    assert set(grids.series) == {"tmax", "tmin", "rh", "wind", "rs", "elevation"}
    weather = weather_in(grids, MADRID)
    for name, short, factor in [("tmax", "tx", 1), ("u2", "fg", 0.748), ("rs", "qq", 0.0864)]:
        with xr.open_dataset(next((samples / "eobs").glob(f"{short}_*"))) as dataset:
            y, x = dataset[short].dims[-2:]
            stored = dataset[short].sel({x: MADRID[0], y: MADRID[1]}, method="nearest").squeeze()
            np.testing.assert_allclose(weather[name].ravel(), stored * factor, rtol=1e-3)
    moscow_and_beyond = weather_in(grids, (39.875, 55.125, 40.125, 55.125))["u2"][0, 0]
    assert list(np.isnan(moscow_and_beyond)) == [False, True]


@pytest.mark.parametrize(("model", "days"), [("CanESM2", 365), ("HadGEM2-CC", 360)])
def test_cmip(samples, opened, weather_in, model, days):
    grids = opened(samples / "cmip" / f"*day_{model}*")
    weather = weather_in(grids)
    assert (len(grids.dates), grids.calendar) == (days, f"{days}_day")
    assert 15 < np.nanmean(weather["tmax"]) < 25
    assert 2 < np.nanmean(weather["rain"]) < 5


def test_envirem_is_in_tenths_and_its_months_are_in_order(samples, opened, weather_in):
    grids = opened(samples / "envirem")
    with rasterio.open(samples / "envirem" / "tmax_10.tif") as raster:
        october = raster.read(1, masked=True).filled(np.nan)[::-1] / 10
    np.testing.assert_allclose(weather_in(grids)["tmax"][9], october, atol=1e-4)
    assert grids.series["rain"].unit.name == "mm/month"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("cmip", "differ in calendar.*one model"),
        ("other/lcc_km.nc", r"no tmax and no tmin \(found: prcp\)"),
        ("other/wc2.1_10m_prec_01.tif", "no tmax and no tmin"),
        ("dem", "no tmax and no tmin"),
    ],
)
def test_the_others_say_what_they_lack(samples, opened, source, message):
    with pytest.raises(InputError, match=message):
        opened(samples / source)


@pytest.mark.parametrize(
    ("source", "place", "lowest", "highest"),
    [
        ("era5/data_stream-moda_stepType-avgad.nc", (105.75, 21), 4, 7),  # Hanoi
        ("other/bcsd_obs_1999.nc", (-78.6875, 35.8125), 3, 5),  # Raleigh
        ("other/wc2.1_10m_prec_01.tif", (106.75, -6.25), 9, 14),  # Jakarta in January
    ],
)
def test_their_rain_is_read_in_mm_a_day(samples, source, place, lowest, highest):
    cubes, *_ = read_cubes([samples / source], ReadOptions())
    series = GridSeries.join("rain", [cube for cube in cubes if cube.variable == "rain"])
    block = series.lattice.covering(place * 2)
    unit, findings = settle([Probe.take(series, block)], None, binding=True)
    rain = replace(series, unit=unit).on(series.dates, series.step, block)
    assert lowest < rain.mean() < highest
    assert not findings


def test_daymets_kilometres_are_placed(samples):
    [cube], *_ = read_cubes([samples / "other" / "lcc_km.nc"], ReadOptions())
    assert cube.lattice.cell_km == 1
    assert cube.lattice.bounds == pytest.approx((-109.7, 35.6, -101.8, 41.4), abs=0.2)


@pytest.mark.parametrize(
    "source", ["cmip/tas_Amon*", "era5/data_stream*", "other/bcsd_obs_1999.nc"]
)
def test_a_mean_temperature_is_enough(samples, opened, source):
    grids = opened(samples / source)
    assert grids.from_mean
    assert "mean-temperature" in {finding.code for finding in grids.findings}
