"""Layouts of web archives and of services' own workbooks, each with a trap of its own."""

import numpy as np
import pandas as pd
import pytest

from etmap.climate.world import world_climate
from etmap.errors import InputError
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations

SITE = {"lat": 36.85, "lon": -2.4, "elevation": 25}


def load(paths, **options):
    paths = paths if isinstance(paths, list) else [paths]
    return load_stations(paths, ReadOptions.checked(options), need_position=False)


def as_proposed(paths, **options):
    with pytest.raises(InputError) as refusal:
        load(paths, **options)
    assert refusal.value.proposal
    return load(paths, **options, **refusal.value.proposal).records


@pytest.fixture
def weather():
    rng = np.random.default_rng(1)
    tmax = (17 + rng.normal(0, 2, 59)).round(1)
    tmin = (tmax - rng.uniform(6, 11, 59)).round(1)
    dates = pd.date_range("2021-01-01", periods=59)
    return pd.DataFrame({"date": dates, "tmax": tmax, "tmin": tmin})


@pytest.fixture
def readings(weather):
    """Every third hour, with the day's extremes at 3:00 and 15:00."""
    warmth = np.array([0.2, 0, 0.1, 0.5, 0.85, 1, 0.7, 0.4])
    low, high = (weather[[name]].to_numpy() for name in ("tmin", "tmax"))
    times = pd.date_range("2021-01-01", periods=8 * len(weather), freq="3h")
    return pd.Series((low + warmth * (high - low)).round(1).ravel(), times)


def assert_extremes(records, weather):
    assert records["date"].tolist() == weather["date"].tolist()
    np.testing.assert_allclose(records[["tmax", "tmin"]], weather[["tmax", "tmin"]], atol=1e-4)


@pytest.mark.parametrize("names", [("TM", "Tm"), ("tx", "tn")])
def test_tutiempos_vv_is_no_wind(save, weather, names):
    table = weather.rename(columns=dict(zip(("tmax", "tmin"), names, strict=True)))
    speed = 9 + np.arange(59) % 5
    records = load(save(table.assign(VV=6.3, V=speed, VM=speed + 9)), **SITE).records
    assert_extremes(records, weather)
    np.testing.assert_allclose(records["u2"], speed / 3.6 * 0.748, rtol=1e-3)


def test_rp5_is_read_without_its_visibility_and_its_overlapping_rain(save, weather, readings):
    step = np.arange(len(readings))
    table = pd.DataFrame({"Local time in Almeria": readings.index.strftime("%d.%m.%Y %H:%M")})
    table = table.assign(T=readings.to_numpy(), U=60 + step % 11, DD="Calm, no wind")
    table = table.assign(Ff=2 + step % 3, ff10="", VV=10.0, RRR=step % 2)
    records = load(save(table[::-1]), **SITE).records
    assert_extremes(records, weather)
    assert records["u2"].mean() == pytest.approx(3 * 0.748, abs=0.01)
    assert "rain" not in records


def test_extremes_of_the_last_24_hours_give_way_to_the_readings(save, weather, readings):
    window = readings.rolling("24h")
    table = pd.DataFrame({"temp": readings, "tmax": window.max(), "tmin": window.min()})
    stations = load(save(table.reset_index(names="date")), **SITE)
    assert_extremes(stations.records, weather)
    assert "carried-extreme" in {finding.code for finding in stations.findings}


@pytest.mark.parametrize("of_day", ["{}", "cum{}"])
def test_extremes_of_the_day_itself_come_before_the_readings(save, weather, readings, of_day):
    days = readings.groupby(readings.index.date)
    high, low = (days.transform(of_day.format(name)) for name in ("max", "min"))
    table = pd.DataFrame({"temp": readings, "tmax": high + 1.5, "tmin": low - 1.5})
    records = load(save(table.reset_index(names="date")), **SITE).records
    assert_extremes(records.assign(tmax=records["tmax"] - 1.5, tmin=records["tmin"] + 1.5), weather)


def test_a_months_extremes_are_not_taken_for_its_means(save):
    site = {"lat": 38.6, "lon": 27.4, "elevation": 70}
    climate = world_climate(**{name: np.array([value]) for name, value in site.items()})
    table = pd.DataFrame({"month": range(1, 13), "tmax": climate.tmax[:, 0] + 6})
    path = save(table.assign(tmin=climate.tmin[:, 0] - 6).round(1))
    with pytest.raises(InputError, match="each month's highest and lowest"):
        load(path, **site)
    assert len(load(path, **site, no_screening=True).records) == 12


@pytest.mark.parametrize(("above", "low_above", "is_doubted"), [(2.5, 0, 1), (0, 0, 0), (2, 2, 0)])
def test_a_network_whose_tmax_alone_is_high_is_doubted(save, said, above, low_above, is_doubted):
    sites = pd.DataFrame({"lat": 23 + np.arange(6) / 3, "lon": 89.5, "elevation": 15.0})
    climate = world_climate(**{name: sites[name].to_numpy() for name in sites})
    table = sites.reset_index(names="station").merge(pd.Series(range(1, 13), name="month"), "cross")
    table["tmax"] = (climate.tmax.T.ravel() + above).round(1)
    table["tmin"] = (climate.tmin.T.ravel() + low_above).round(1)
    assert ("each month's highest" in said(load(save(table)), "wide-range")) == is_doubted


def test_a_sheet_of_wind_among_others_like_it_gets_its_unit(tmp_path):
    climate = world_climate(**{name: np.array([value]) for name, value in SITE.items()})
    wind = 2.8 + np.arange(12) % 3 / 5
    sheets = {"Tmax": climate.tmax[:, 0], "Tmin": climate.tmin[:, 0], "Wind speed": wind}
    months = pd.date_range("2021", periods=12, freq="MS").strftime("%b")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, values in sheets.items():
            table = pd.DataFrame([values.round(1)], pd.Index([2021], name="Year"), months)
            table.to_excel(book, sheet_name=name)
    records = as_proposed(tmp_path / "book.xlsx", **SITE)
    np.testing.assert_allclose(records["u2"], wind * 0.748, rtol=1e-3)


def test_a_station_for_air_quality_is_proposed_a_tall_mast(save, readings):
    hours = readings.resample("h").interpolate().round(1)
    table = pd.DataFrame({"TEMP": hours, "PM2.5": 35, "WSPM": 2 + np.arange(len(hours)) % 19 / 10})
    records = as_proposed(save(table.reset_index(names="date")), **SITE)
    assert records["u2"].mean() == pytest.approx(2.9 * 0.748, abs=0.02)


def test_rain_does_not_hide_that_a_mean_temperature_lacks_a_position(save, weather):
    table = weather[["date"]].assign(tmean=weather["tmax"] - 4, rain=np.arange(59) % 4)
    with pytest.raises(InputError, match="a mean temperature needs both"):
        load(save(table))


def test_a_web_pages_header_may_have_lost_its_merged_cells(save, weather):
    title = "Latitud :,36°51',Longitud :,2°24' W,Altitud :,25 msnm.\n"
    header = "AÑO / MES / DÍA,TEMPERATURA (°C),PRECIPITACIÓN (mm/día)\nMAX,MIN\n"
    rows = weather.assign(rain=0).to_csv(index=False, header=False, lineterminator="\n")
    assert_extremes(as_proposed(save(title + header + rows), **SITE), weather)


@pytest.mark.parametrize("cell", ["{tmax}℃/{tmin}℃", "{tmin}~{tmax}"])
def test_two_temperatures_in_a_cell_are_proposed_as_the_extremes(save, weather, cell):
    pairs = [cell.format(**day) for day in weather.to_dict("records")]
    assert_extremes(as_proposed(save(weather[["date"]].assign(气温=pairs)), **SITE), weather)


@pytest.mark.parametrize("label", ["{:02}", "{}:00"])
def test_hours_may_run_across(save, weather, readings, label):
    hours = [label.format(hour % 24) for hour in range(18, 42, 3)]
    table = pd.DataFrame(readings.to_numpy().reshape(-1, 8), weather["date"], hours).reset_index()
    assert_extremes(load(save(table, "temperature.csv"), **SITE).records, weather)
    assert_extremes(as_proposed(save(table, "table1.csv"), **SITE), weather)


@pytest.mark.parametrize("name", ["{}.csv", "Coast_{}_1.csv"])
def test_files_of_days_across_are_joined_whatever_their_element_code(save, weather, name):
    paths = []
    for code, variable in enumerate(("tmax", "tmin")):
        days = weather.assign(
            month=weather["date"].dt.strftime("%Y-%m"), day=weather["date"].dt.day
        )
        table = days.pivot_table(variable, "month", "day").reset_index(names="Ano.mes")
        table.insert(0, "Code", code)
        table.insert(0, "Station ID", "A1")
        paths.append(save(table, name.format(variable)))
    records = load(paths, **SITE).records if name == "{}.csv" else as_proposed(paths, **SITE)
    assert_extremes(records, weather)


def test_a_position_may_say_whose_it_is(save, weather):
    place = {"Station.Latitude": 36.85, "site_lon": -2.4, "Altitud estación (m)": 25}
    sites = load(save(weather.assign(**place))).sites
    assert sites[list(SITE)].iloc[0].to_dict() == SITE


def test_bare_titles_name_stations_only_where_the_times_come_again(save, weather):
    def stacked(first, second):
        tables = [table.to_csv(index=False, lineterminator="\n") for table in (first, second)]
        return save(f"Lower Farm,,\n{tables[0]},,\nUpper Farm,,\n{tables[1]}")

    with pytest.raises(InputError, match="there are 2: Lower Farm, Upper Farm"):
        load(stacked(weather, weather.assign(tmax=weather["tmax"] - 1)), **SITE)
    assert_extremes(load(stacked(weather[:30], weather[30:]), **SITE).records, weather)


def with_notes_beside(weather, lat):
    notes = [("Latitude", lat), ("Longitude", "-2.4"), ("Elevation:", "25 m"), ("Tx: maximum", "")]
    beside = pd.DataFrame(notes, columns=["Station name", "Lower Farm"])
    return pd.concat([weather.assign(**{"": ""}), beside], axis="columns").assign(**{" ": ""})


def test_a_stations_name_and_position_may_stand_beside_its_table(save, weather):
    stations = load(save(with_notes_beside(weather, "36.85")))
    assert stations.sites[["name", *SITE]].to_dict("records") == [{"name": "Lower Farm", **SITE}]
    assert_extremes(stations.records, weather)


def test_options_mend_a_titles_latitude_that_lost_its_decimal_point(save, weather):
    path = save(with_notes_beside(weather, "368.500"))
    with pytest.raises(InputError, match="is impossible"):
        load(path)
    sites = load(path, lat=36.85, lon=-2.4).sites
    assert sites[list(SITE)].iloc[0].to_dict() == SITE


def test_columns_of_the_site_may_follow_an_empty_one(save, weather):
    table = weather.assign(**{"": "", "station": "Lower Farm"}, **SITE)
    assert load(save(table)).sites.loc["Lower Farm", list(SITE)].to_dict() == SITE


def test_a_winds_height_may_be_in_centimetres(weather, read):
    winds = {"Wind_Speed_1000cm (m/s)": 3.0, "Wind_Speed_200cm (m/s)": 2.0}
    stations = read(weather.assign(**winds, Temp_50cm=9.0), **SITE, no_screening=True)
    assert stations.records["u2"].to_numpy() == pytest.approx(2, abs=0.01)


def test_rain_by_the_hour_is_a_rate_whatever_the_step(read):
    stamps = pd.date_range("2021-01-01", periods=96, freq="15min")
    table = pd.DataFrame({"date": stamps, "temp": 8 + stamps.hour / 3})
    table["Rain/hour (mm)"] = np.where(stamps.hour == 5, 4.0, 0)
    assert read(table, **SITE).records["rain"].tolist() == pytest.approx([4])


def test_a_clock_needs_no_leading_zeros(read):
    stamps = pd.date_range("2021-01-01", periods=288, freq="5min")
    dates = [f"2021-01-01 {stamp.hour}:{stamp.minute}:0" for stamp in stamps]
    records = read(pd.DataFrame({"date": dates, "temp": 8 + stamps.hour / 2}), **SITE).records
    assert records[["tmax", "tmin"]].to_numpy().tolist() == [[19.5, 8]]


def test_a_word_between_two_columns_goes_with_the_name_that_it_starts(read):
    lines = [
        "               Solar Hi Solar  Solar",
        "      Date    Energy    Rad.    Rad.   Tmax   Tmin",
    ]
    lines += [
        f"2021-01-0{day}      4.27    330      9.{day}   17.{day}    6.{day}" for day in (1, 2, 3)
    ]
    assert read("\n".join(lines), **SITE).records["rs"].tolist() == pytest.approx([9.1, 9.2, 9.3])


@pytest.mark.parametrize(("header", "name"), [("vapr", "ea"), ("当天雨量", "rain")])
def test_further_words(weather, read, header, name):
    values = np.resize([0.6, 0.7, 0.8], len(weather))
    assert read(weather.assign(**{header: values}), **SITE).records[name].notna().all()


def test_a_note_beside_the_table_keeps_the_sign_and_unit_in_its_next_cell(save, weather):
    notes = [("Latitude", "36.85", "N"), ("Longitude", "2.4", "W"), ("Elevation", "82", "ft")]
    beside = pd.DataFrame(notes, columns=["Station name", "Lower Farm", " "])
    sites = load(save(pd.concat([weather.assign(**{"": ""}), beside], axis="columns"))).sites
    assert sites[list(SITE)].iloc[0].to_dict() == pytest.approx(SITE, abs=0.01)


@pytest.mark.parametrize("hemispheres", [False, True])
def test_a_column_of_records_may_follow_the_notes_beside_the_table(save, weather, hemispheres):
    notes = {"Station name": ["Latitude", "Longitude"], "Lower Farm": ["36.85", "-2.4"]}
    if hemispheres:
        notes |= {"Lower Farm": ["36.85", "2.4"], " ": ["N", "W"]}
    table = pd.concat([weather.assign(**{"": ""}), pd.DataFrame(notes)], axis="columns")
    rh = 60 + np.arange(len(table)) % 9
    stations = load(save(table.assign(rh=rh)))
    assert stations.sites[["lat", "lon"]].iloc[0].tolist() == [36.85, -2.4]
    assert stations.records["rh"].tolist() == rh.tolist()


def test_a_key_to_the_columns_beside_the_table_is_no_station(save, weather):
    key = pd.DataFrame({"Column": ["station", "lat"], "Meaning": ["its name", "degrees north"]})
    table = weather.assign(station="Lower Farm", **SITE, **{"": ""})
    sites = load(save(pd.concat([table, key], axis="columns"))).sites
    assert "its name" not in sites.to_string()


def test_a_logger_that_measures_carbon_dioxide_is_still_proposed_a_low_mast(save, readings):
    hours = readings.resample("h").interpolate().round(1)
    wind = 2 + np.arange(len(hours)) % 19 / 10
    table = pd.DataFrame({"temp": hours, "CO2 (ppm)": 420, "Wind speed (m/s)": wind})
    records = as_proposed(save(table.reset_index(names="date")), **SITE)
    assert records["u2"].mean() == pytest.approx(2.9, abs=0.03)


def test_a_column_of_weekdays_does_not_make_a_table_pcses(weather, read):
    table = weather.assign(Day="Fri", **{"Irrad (MJ/m2)": 9.0, "Vap (kPa)": 0.7})
    assert_extremes(read(table, **SITE, no_screening=True).records, weather)
