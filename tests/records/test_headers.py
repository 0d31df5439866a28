import pytest

from etmap.errors import InputError, SettingsError
from etmap.settings.reading import TableOptions
from etmap.tables.headers import Lexicon
from etmap.tables.spelling import find_unit, split_list
from etmap.variables import STATION_COLUMNS

LEXICON = Lexicon(STATION_COLUMNS, TableOptions())


@pytest.mark.parametrize(
    ("header", "variable", "unit", "height"),
    [
        ("Tmax (°F)", "tmax", "°F", None),
        ("T max [deg C]", "tmax", "°C", None),
        ("tmax_f", "tmax", "°F", None),
        ("Tmax °F", "tmax", "°F", None),
        ("Tmax (°C, 1991-2020)", "tmax", "°C", None),
        ("MaxTemp", "tmax", None, None),
        ("Mean daily maximum air temperature, K", "tmax", "K", None),
        ("Temperature (max, °C)", "tmax", "°C", None),
        ("Temperatura máxima (ºC)", "tmax", "°C", None),
        ("Température minimale (Â°C)", "tmin", "°C", None),
        ("Umidade relativa média %", "rh", "%", None),
        ("Humedad relativa mínima", "rh_min", None, None),
        ("Sunshine %", "sunshine", "%", None),
        ("Sunshine (hours/month)", "sunshine", "h/month", None),
        ("Durée d'insolation (h/j)", "sunshine", "h/day", None),
        ("rs (W/m2)", "rs", "W/m²", None),
        ("Rs (MJ m-2 d-1)", "rs", "MJ/m²/day", None),
        ("Radiación solar (MJ m⁻² día⁻¹)", "rs", "MJ/m²/day", None),
        ("Wind at 10 m (km/h)", "wind", "km/h", 10),
        ("Wind speed (10m, knots)", "wind", "knots", 10),
        ("wind_speed_10m_mean (mp/h)", "wind", "mph", 10),
        ("Velocidad del viento a 2,5 m (m s-1)", "wind", "m/s", 2.5),
        ("u10 m/s", "wind", "m/s", 10),
        ("WS10M (m/s)", "wind", "m/s", 10),
        ("u2 (km/day)", "u2", "km/day", 2),
        ("WS2M_MAX (m/s)", "wind_max", "m/s", 2),
        ("ET₀ (mm/month)", "et0", "mm/month", None),
        ("ETo in mm", "et0", "mm/day", None),
        ("ETo (in)", "et0", "in/day", None),
        ("Elev_ft", "elevation", "ft", None),
        ("Longitude (°W)", "lon", "°W", None),
    ],
)
def test_a_header_gives_variable_unit_and_height(header, variable, unit, height):
    column = LEXICON.match(header)
    assert (column.variable.name, column.unit and column.unit.name) == (variable, unit)
    assert column.height == height


@pytest.mark.parametrize(
    "header",
    [
        *("et0_flag", "ETr", "Net radiation", "Ra", "tmax_flag", "Soil temperature max"),
        *("apparent_temperature_max (°C)", "Wind direction", "VPD", "Pressure", "Mean", "n"),
        *("Tmax (record)x", "Extreme max temperature", "CLRSKY_SFC_SW_DWN"),
    ],
)
def test_a_lookalike_is_not_taken(header):
    assert LEXICON.match(header) is None


def test_every_alias_and_unit_spelling_leads_to_its_own_entry():
    for variable in STATION_COLUMNS.values():
        for alias in [variable.name, *split_list(variable.aliases)]:
            assert LEXICON.match(alias).variable is variable, alias
        for unit in variable.units:
            for spelling in [unit.name, *split_list(f"{unit.spellings}, {unit.amounts}")]:
                assert find_unit(spelling, variable.units) == unit, spelling


@pytest.mark.parametrize("option", ["tmax=Heat", "Heat=tmax", "TMAX = heat"])
def test_column_option_is_read_either_way_round(read, normals, assert_same, option):
    assert_same(read(normals.rename(columns={"tmax": "Heat"}), column=[option]), read(normals))


def test_column_option_undoes_a_swap(read, normals, assert_same):
    swapped = normals.rename(columns={"tmax": "tmin", "tmin": "tmax"})
    assert_same(read(swapped, column={"tmax": "tmin", "tmin": "tmax"}), read(normals))


def test_a_named_column_keeps_its_headers_unit(read, normals, assert_same):
    fahrenheit = normals.assign(tmax=normals["tmax"] * 1.8 + 32)
    renamed = fahrenheit.rename(columns={"tmax": "Heat (°F)"})
    assert_same(read(renamed, column=["tmax=Heat"]), read(normals))


def test_a_column_can_be_ignored(read, normals):
    assert "rh" not in read(normals.assign(rh=-5), column=["rh=none"]).records


def test_unit_option_leaves_declared_units_alone(load, save, normals):
    declared = save(normals.head(12).rename(columns={"u2": "wind at 2 m (m/s)"}), "a.csv")
    bare = save(normals.tail(12).assign(u2=1.85 * 86.4).rename(columns={"u2": "wind"}), "b.csv")
    assert load([declared, bare], unit=["wind=km/day"]).values("u2") == pytest.approx(1.85)


def test_unit_option_that_names_the_whole_header_overrules_it(read, normals):
    mislabelled = normals.assign(u2=172.8).rename(columns={"u2": "u2 (m/s)"})
    with pytest.raises(InputError, match=r'--unit "u2 \(m/s\)=km/day"'):
        read(mislabelled)
    assert read(mislabelled, unit=["u2 (m/s)=km/day"]).values("u2") == pytest.approx(2)


@pytest.mark.parametrize(
    "options", [{"unit": "wind=m/s at 10 m"}, {"unit": "wind=m/s", "wind_height": 10}]
)
def test_wind_is_brought_down_to_2_m(read, normals, options):
    stations = read(normals.assign(u2=3.2).rename(columns={"u2": "wind"}), **options)
    assert stations.values("u2") == pytest.approx(2.4, abs=0.01)  # FAO-56 Example 14
    assert not stations.findings


def test_an_assumed_or_unused_wind_height_is_reported(read, normals, said):
    run = normals.assign(u2=160).rename(columns={"u2": "Wind (km/day)"})
    assert "2 m" in said(read(run), "wind-height")
    with pytest.raises(InputError, match=r"--wind-height 10 .* --wind-height 2"):
        read(normals.rename(columns={"u2": "Wind (m/s)"}))
    stations = read(normals, wind_height=10)
    assert stations.values("u2") == pytest.approx(1.85)
    assert "--wind-height" in said(stations, "unused-option")


def test_a_bare_wind_beside_u2_is_not_asked_about(read, normals, assert_same):
    assert_same(read(normals.assign(wind=160)), read(normals))


@pytest.mark.parametrize(
    ("renamed", "options", "error", "message"),
    [
        ({"u2": "wind"}, {}, InputError, "--unit wind=m/s"),
        ({"u2": "wind (Beaufort)"}, {}, InputError, "'Beaufort'.*does not know"),
        ({"tmax": "TX", "rh": "Max temp"}, {}, InputError, "both 'TX' .* and 'Max temp'"),
        ({"rh": "TMAX"}, {}, InputError, "--column tmax=7"),
        ({"u2": "Max wind (m/s)"}, {"column": "wind=Max wind"}, InputError, "maximum wind"),
        ({}, {"column": "tmax=Tmxa"}, InputError, "no file has that column"),
        ({}, {"column": "heat=cold"}, SettingsError, "neither a variable nor a column"),
        ({}, {"unit": "tmaxx=F"}, SettingsError, "Did you mean tmax"),
        ({}, {"unit": "tmax=Réaumur"}, SettingsError, "Choose from °C, °F"),
        ({}, {"unit": "tmax"}, SettingsError, "--unit tmax: write NAME=VALUE"),
        ({}, {"lat": 95}, SettingsError, "--lat.*swapped"),
        ({}, {"stricct": True}, SettingsError, "Did you mean strict"),
    ],
)
def test_doubt_about_a_column_stops_the_run(read, normals, renamed, options, error, message):
    with pytest.raises(error, match=message):
        read(normals.rename(columns=renamed), **options)
