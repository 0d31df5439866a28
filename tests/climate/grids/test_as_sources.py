"""Each cell gets what a station with its climate would get."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import etmap
from etmap.climate.grids import series
from etmap.climate.grids.read import open_grids
from etmap.errors import InputError
from etmap.maps.grids import tiles
from etmap.maps.grids.inputs import GridInputs
from etmap.maps.inputs import Inputs
from etmap.maps.stations.values import station_values
from etmap.maps.timeline import MEAN_YEAR, TimeSpan
from etmap.physics.calendar import days_in_month
from etmap.quantities import ET0, RAIN
from etmap.settings.mapping import MapSettings
from etmap.spatial.elevation import open_dem
from etmap.spatial.places import Places
from etmap.workflow.stations import load_stations

UNITS = {"tmax": "degC", "tmin": "degC", "ea": "kPa", "u2": "m/s", "rs": "MJ/m2/day"}
UNITS |= {"rain": "mm/day"}
TIMES = {
    "daily": pd.date_range("2003-01-01", "2004-12-31"),
    "monthly": pd.date_range("2003", periods=36, freq="MS"),
}


def weather_series(truth, times, names):
    """The mean year with weather on top, which is the same in every cell."""
    chance = np.random.default_rng(1)
    warmth, spread, damp, gusts, sun, wet = chance.uniform(-1, 1, (6, len(times), 1, 1))
    own = {name: getattr(truth, name)[times.month - 1] for name in UNITS}
    own["tmax"] += 4 * warmth + 3 * spread
    own["tmin"] += 4 * warmth - 2 * spread
    for name, change in {"ea": 0.2 * damp, "u2": gusts / 2, "rs": 0.1 * sun, "rain": wet}.items():
        own[name] *= 1 + change
    return truth.dataset(times, **{name: (own[name], UNITS[name]) for name in names.split()})


def cells_of(truth):
    lon, lat = np.meshgrid(truth.lon, truth.lat)
    return Places.at(lon=lon, lat=lat, elevation=truth.elevation)


def as_stations(truth, dataset):
    cells = {"station": np.arange(truth.elevation.size) + 100, "elevation": truth.elevation}
    cells = {name: (("lat", "lon"), v.reshape(truth.elevation.shape)) for name, v in cells.items()}
    table = dataset.assign(cells).to_dataframe().reset_index()
    table = table.rename(columns={"time": "date", "rain": "rain (mm/day)"})
    if dataset["time"].dt.day.max() == 1:
        dates = table.pop("date")
        table = table.assign(year=dates.dt.year, month=dates.dt.month)
    return table


def inputs_of(truth, dataset, *, with_stations=False, **options):
    settings = MapSettings.checked({"stations": [dataset], "region": truth.box, **options})
    grids = open_grids([dataset], settings, bounds=truth.box)
    dem = open_dem(None)
    return Inputs(settings, dem, None, GridInputs(grids, settings, dem, [6] * with_stations))


def everything(source, places):
    return np.concatenate([source.values(places, span) for span in source.timeline.spans])


@pytest.fixture(scope="module")
def six(truth_at):
    return truth_at(-106, 38, columns=3, rows=2)


@pytest.mark.parametrize(
    ("step", "names", "options"),
    [
        ("daily", "tmax tmin ea u2 rs", {}),
        ("daily", "tmax tmin rain", {}),
        ("daily", "tmax tmin rs", {"each_year": True, "warming": 2}),
        ("daily", "tmax tmin ea u2 rs", {"method": "hargreaves", "warming": 2}),
        ("monthly", "tmax tmin ea u2 rs", {"each_year": True}),
        ("monthly", "tmax tmin ea rain", {"period": "2004-2005", "site": "open"}),
        ("monthly", "tmax tmin", {"each_year": True, "assume_wind": 3}),
        ("monthly", "tmax tmin u2", {"method": "pmt"}),
        ("daily", "tmax tmin rain", {"period": "2004"}),
    ],
)
def test_cells_get_what_stations_get(six, step, names, options, monkeypatch):
    monkeypatch.setattr(series, "VALUES_AT_ONCE", 1000)
    dataset = weather_series(six, TIMES[step], names)
    source = inputs_of(six, dataset, **options).et0
    settings = source.settings
    stations = load_stations(as_stations(six, dataset), settings)
    table = station_values(stations, settings).table(ET0)
    expected = table["et0"].to_numpy().reshape(6, -1).T
    np.testing.assert_allclose(everything(source, cells_of(six)), expected, rtol=1e-4)
    if source.method.is_estimate:
        widths = source.half_widths(cells_of(six), source.timeline.spans[0])
        theirs = (table["et0_high"] - table["et0"]).to_numpy().reshape(6, -1).T[:12]
        np.testing.assert_allclose(widths, theirs, rtol=0.02)


def test_days_and_their_intervals_are_a_stations(six):
    dataset = weather_series(six, TIMES["daily"], "tmax tmin")
    inputs = inputs_of(six, dataset, period="2004-02-20/2004-03-25")
    table = etmap.estimate_et0(as_stations(six, dataset))
    table = table[table["date"].between("2004-02-20", "2004-03-25")]
    et0, high = (table[name].to_numpy().reshape(6, -1).T for name in ("et0", "et0_high"))
    np.testing.assert_allclose(everything(inputs.et0, cells_of(six)), et0, rtol=1e-4)
    widths = inputs.et0.half_widths(cells_of(six), inputs.et0.timeline.spans[0])
    np.testing.assert_allclose(widths, high - et0, rtol=1e-3)
    assert inputs.et0.period == "2004-02-20 to 2004-03-25"


def test_a_month_needs_enough_days_in_each_cell(six):
    dataset = weather_series(six, TIMES["daily"][:90], "tmax tmin ea u2 rs")
    dataset["tmax"][3:8, 0, 0] = dataset["tmax"][3:7, 0, 1] = np.nan
    inputs = inputs_of(six, dataset.isel(time=slice(75)), each_year=True)
    assert np.isnan(everything(inputs.et0, cells_of(six))).nonzero() == ([0], [0])
    assert "Left out 1 month" in inputs.findings_near(cells_of(six), [])[0].message


def test_a_360_day_year_gets_the_real_years_sun(six):
    days = xr.date_range("2050-01-01", periods=360, calendar="360_day", use_cftime=True)
    real = pd.date_range("2050-01-01", "2050-12-31")
    model, usual = (inputs_of(six, six.temperatures(times)).et0 for times in (days, real))
    np.testing.assert_allclose(*(everything(s, cells_of(six)) for s in (model, usual)), rtol=0.002)


def test_rain_is_a_mean_rate(six):
    dataset = weather_series(six, TIMES["monthly"], "tmax tmin rain")
    lengths = days_in_month(TIMES["monthly"].month, TIMES["monthly"].year)[:, None, None]
    totals = dataset.assign(rain=(dataset["rain"] * lengths).assign_attrs(units="mm"))
    rain = inputs_of(six, totals, each_year=True).source(RAIN)
    np.testing.assert_allclose(
        everything(rain, cells_of(six)), dataset["rain"].data.reshape(36, 6), rtol=1e-5
    )


def test_temperatures_are_carried_to_a_places_height(six):
    inputs = inputs_of(six, six.temperatures(), resolution="1km")
    places = Places.at(
        lon=six.lon[1],
        lat=np.full(2, six.lat[0]),
        elevation=six.elevation[0, 1] + np.array([0, 1000]),
    )
    np.testing.assert_allclose(
        inputs.weather(places)["tmax"], six.tmax[:, 0, 1:2] - [0, 6.5], atol=1e-3
    )


def test_fine_maps_have_no_steps_no_seams_and_no_holes_at_coasts(truth, monkeypatch):
    dataset = truth.temperatures()
    dataset["tmax"][:, :, 3:] = np.nan
    line = Places.at(lon=np.linspace(-106, -104, 400), lat=39.1, elevation=1500)
    et0 = inputs_of(truth, dataset, resolution="1km").et0.values(line, MEAN_YEAR)
    assert np.abs(np.diff(et0[6])).max() < 0.05  # neighbouring cells differ by 0.3 or so
    for name, value in {"_ROWS": 1, "_COLUMNS": 2, "_BYTES_FOR_SERIES": 1}.items():
        monkeypatch.setattr(tiles, name, value)
    tiled = inputs_of(truth, dataset, resolution="1km").et0.values(line, MEAN_YEAR)
    np.testing.assert_allclose(tiled, et0, rtol=1e-5)


def test_the_grids_own_cells_keep_their_gaps_and_nothing_is_made_up_beyond(truth):
    dataset = truth.temperatures()
    dataset["tmax"][:, :, 3:] = np.nan
    source = inputs_of(truth, dataset).et0
    gaps = np.isnan(source.values(cells_of(truth), MEAN_YEAR)).reshape(12, 4, 5)
    np.testing.assert_array_equal(gaps, np.isnan(dataset["tmax"]))
    assert np.isnan(source.values(Places.at(lon=0, lat=0, elevation=0), MEAN_YEAR)).all()


def test_a_cell_among_many_has_the_value_that_it_has_alone(truth_at):
    truth = truth_at(-107, 38, cell=0.02, columns=130, rows=70)
    dataset = truth.temperatures()
    dataset["tmin"] -= np.sin(9 * dataset["lon"]) * np.cos(7 * dataset["lat"])
    source, cells = inputs_of(truth, dataset).et0, cells_of(truth)
    alone = source.values(cells[::911], MEAN_YEAR)
    np.testing.assert_allclose(source.values(cells, MEAN_YEAR)[:, ::911], alone, rtol=1e-5)


def test_a_guide_answers_for_other_years_with_its_mean_year(six):
    source = inputs_of(six, six.temperatures(), with_stations=True, each_year=True).et0
    places = cells_of(six)
    other = source.values(places, TimeSpan.of_months([6, 7], 1980))
    np.testing.assert_array_equal(other, source.values(places, MEAN_YEAR)[5:7])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": "1961-1990"}, "No grid falls in 1961-1990, only in 2001-01 to 2001-12"),
        ({"each_day": True}, "only from daily grids"),
        ({"method": "penman-monteith"}, "needs grids of humidity, wind and radiation"),
    ],
)
def test_what_the_grids_cannot_give_is_refused(six, options, message):
    with pytest.raises(InputError, match=message):
        inputs_of(six, six.temperatures(), **options).source(ET0)


def test_a_thread_that_waits_for_the_model_holds_up_no_tile(six, monkeypatch):
    source = inputs_of(six, weather_series(six, TIMES["daily"], "tmax tmin"), each_year=True).et0
    first, second = source.timeline.spans
    source.values(cells_of(six), first)
    waiting, finished, sample = threading.Event(), threading.Event(), source.tiles.sample

    def slowly(places, key, work_out):
        if key == "mean year" and not waiting.is_set():
            waiting.set()
            assert finished.wait(30)
        return sample(places, key, work_out)

    monkeypatch.setattr(source.tiles, "sample", slowly)
    with ThreadPoolExecutor(1) as pool:
        held_up = pool.submit(source.values, cells_of(six), first)
        assert waiting.wait(30)
        source.values(cells_of(six), second)
        finished.set()
        assert np.isfinite(held_up.result()).all()
