import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError

SITE = ["station", "name", "lat", "lon", "elevation"]


def test_row_order_changes_nothing(read, normals, assert_same):
    assert_same(read(normals.sample(frac=1, random_state=0)), read(normals))


def test_positions_from_a_second_table(read, load, save, normals, assert_same):
    records, sites = normals.drop(columns=SITE[1:]), normals[SITE].drop_duplicates()
    assert_same(read(records, sites=save(sites, "sites.csv")), read(normals))
    assert_same(load([records, sites]), read(normals))
    without_zeros = save(sites.assign(station=[412, 977], date="1961-01-01"), "sites.csv")
    assert_same(read(records, sites=without_zeros), read(normals))


def test_sites_are_found_by_name_too(read, save, normals):
    sites = save("Name;Latitude;Longitude\nALMERIA;36,85;-2,4\navila;40,65;-4,7\n", "sites.csv")
    stations = read(normals.drop(columns=["lat", "lon"]), sites=sites)
    assert stations.sites["lat"].tolist() == [36.85, 40.65]


def test_a_station_with_no_position(read, save, normals, said):
    records, sites = normals.drop(columns=SITE[1:]), save(normals[SITE].head(1), "sites.csv")
    stations = read(records, sites=sites)
    assert stations.sites.index.tolist() == ["0412"]
    assert "0977" in said(stations, "no-position")
    with pytest.raises(InputError, match="0977"):
        read(records, sites=sites, strict=True)
    with pytest.raises(InputError, match="--sites"):
        read(records)
    with pytest.raises(InputError, match="--lat is for one station"):
        read(records, lat=36.85, lon=-2.4)


def test_et0_alone_needs_no_position_unless_asked(read, days):
    series = days[["date"]].assign(et0=1.5)
    assert not read(series, need_position=False).findings
    with pytest.raises(InputError, match="--lat"):
        read(series)


def test_nameless_files_under_lat_are_one_record(load, save, days):
    weather = days[["date", "tmax", "tmin"]]
    files = [save(weather.head(31), "january.csv"), save(weather.tail(29), "february.csv")]
    stations = load(files, lat=36.85, lon=-2.4, elevation=25)
    assert (len(stations.sites), len(stations.records)) == (1, 60)


def test_options_overrule_a_lone_stations_position_aloud(read, days, said):
    stations = read(days, elevation=60)
    assert stations.sites["elevation"].item() == 60
    assert "overrules the 25" in said(stations, "position-replaced")


def test_files_complete_each_other(load, save, normals, assert_same):
    heat = save(normals[[*SITE, "month", "tmax", "tmin"]], "a.csv")
    rest = save(normals[["station", "month", "rh", "u2", "sunshine"]], "b.csv")
    assert_same(load([heat, rest]), load(normals))


def test_a_station_in_two_files_counts_once(load, save, normals, assert_same):
    moved = normals.head(5).assign(lat=36.851)
    both = load([save(normals, "a.csv"), save(moved, "b.csv")])
    assert_same(both, load(normals), findings=["repeated-row"])


def test_conflicting_duplicates(read, normals, said):
    table = pd.concat([normals, normals.iloc[[2]].assign(tmax=25.5)])
    stations = read(table)
    assert np.isnan(stations.values("tmax")).nonzero()[0].tolist() == [2]
    assert "line 26" in said(stations, "conflicting-duplicate")
    assert "line 4" in said(stations, "conflicting-duplicate")
    with pytest.raises(InputError, match="conflict"):
        read(table, strict=True)


def test_stations_under_an_unknown_header_are_not_blended(read, normals):
    table = normals[["station", "month", "tmax", "tmin"]].rename(columns={"station": "Kennung"})
    with pytest.raises(InputError, match="one station, but there are 2"):
        read(table, lat=36.85, lon=-2.4)


def test_one_id_at_two_places_is_refused(read, normals):
    with pytest.raises(InputError, match=r"line 14: station X is at 40\.65.*line 2"):
        read(normals.assign(station="X"))


def test_namesakes_stay_apart(read, normals, said):
    stations = read(normals.drop(columns="station").assign(name="San Juan"))
    assert stations.sites["lat"].tolist() == [36.85, 40.65]
    assert "San Juan" in said(stations, "same-name")
    assert len(read(normals.drop(columns=["station", "name"])).sites) == 2


def test_letter_case_and_row_numbers_make_no_stations(read, normals):
    one = normals.head(12).drop(columns="station")
    assert read(one.assign(name=["ALMERÍA "] * 2 + ["Almería"] * 10)).sites.index.tolist() == [
        "Almería"
    ]
    assert read(one.assign(id=range(12))).sites.index.tolist() == ["Almería"]


@pytest.mark.parametrize("blank", [np.nan, -99.9, -9999])
def test_a_missing_elevation_comes_from_the_dem(read, normals, said, blank):
    stations = read(normals.assign(elevation=[25] * 12 + [blank] * 12))
    assert stations.sites["elevation_source"].tolist() == ["given", "dem"]
    assert stations.sites.loc["0977", "elevation"] == pytest.approx(1130, abs=100)
    assert "Ávila" in said(stations, "elevation-from-dem")


@pytest.mark.parametrize(
    ("wrong", "code", "message"),
    [
        ({"lat": -40.65}, "season", "other hemisphere"),
        ({"lat": -40.65}, "position", "latitude's sign changed"),
        ({"lon": 4.7}, "position", "longitude's sign changed"),
        ({"lat": -4.7, "lon": 40.65}, "position", "swapped"),
        ({"elevation": 3707}, "elevation", "feet"),
    ],
)
def test_a_doubtful_site_warns_and_is_kept(read, normals, said, wrong, code, message):
    table = normals.tail(12).assign(**wrong)
    stations = read(table)
    assert message in said(stations, code)
    assert stations.sites.iloc[0][list(wrong)].to_dict() == wrong
    assert stations.values("sunshine").tolist() == table["sunshine"].tolist()


def test_a_sign_that_lands_on_land_shows_against_the_network(read, normals, said):
    places = [(30.2, 71.4), (31.5, 72.3), (29.4, 71.7), (31.4, -73.1), (30.7, 73.1)]
    table = pd.concat(
        normals.head(12).assign(station=f"S{lat}", lat=lat, lon=lon, elevation=150)
        for lat, lon in places
    )
    assert "S31.4" in said(read(table), "position")


def test_minutes_typed_as_decimals_show_in_a_network(read, colorado_csv):
    table = pd.read_csv(colorado_csv)
    assert not read(table).findings
    for axis in ("lat", "lon"):
        table[axis] = (np.trunc(table[axis]) + np.fmod(table[axis], 1) * 0.59).round(2)
    with pytest.raises(InputError, match="30°45'"):
        read(table)


def test_x_and_y_are_coordinates_only_as_a_pair(read, days, assert_same):
    assert_same(read(days.rename(columns={"lon": "X", "lat": "Y"})), read(days))
    with pytest.raises(InputError, match="no longitude"):
        read(days.rename(columns={"lon": "x"}))


def test_sites_may_be_a_dataframe(normals, load, assert_same):
    sites = normals[["station", "lat", "lon", "elevation"]].drop_duplicates()
    records = normals.drop(columns=["lat", "lon", "elevation"])
    assert_same(load(records, sites=sites), load(normals))
