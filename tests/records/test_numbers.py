import pytest
from hypothesis import given
from hypothesis import strategies as st

from etmap.errors import InputError
from etmap.tables.numbers import parse_numbers
from etmap.tables.values import parse_angle


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["1,250", "3,5"], None, [1.25, 3.5]),
        (["1,250", "3.5"], None, [1250, 3.5]),
        (["1.250", "3,5"], None, [1250, 3.5]),
        (["1.250", "850"], ",", [1250, 850]),
        (["1,250", "850"], ".", [1250, 850]),
        (["0,250", "1,250"], None, [0.25, 1.25]),
        (["1,250.5", "1.250,5", "1 250,5", "1\u202f250", "1'250"], None, [1250.5] * 3 + [1250] * 2),
        (
            ["−3.5", "+2", "3.5-", "1e2", ".5", "12.5*", "'-4"],
            None,
            [-3.5, 2, -3.5, 100, 0.5, 12.5, -4],
        ),
    ],
)
def test_numbers(cells, decimal, values):
    assert parse_numbers(cells, decimal=decimal).values.tolist() == values


@pytest.mark.parametrize(
    "cell", ["12.5.3", "1,25,0", "12-14", "<0.1", "(3.5)", "12 5", "1O", "3 x"]
)
def test_what_is_no_number_is_not_read_as_one(cell):
    assert parse_numbers([cell], decimal=".").unreadable.all()


def test_a_comma_that_could_be_either_asks(read):
    text = "lat;lon;elevation;month;tmax;tmin\n40;-4;1,130;1;7;-1\n"
    with pytest.raises(InputError, match=r"line 2.*1,130.*--decimal"):
        read(text)
    assert read(text, decimal="point").sites["elevation"].item() == 1130


@pytest.mark.parametrize(
    ("cell", "axis", "degrees"),
    [
        ("30°12'S", "lat", -30.2),
        ("30º 12′ 36″ N", "lat", 30.21),
        ("S 30 12", "lat", -30.2),
        ("30:12:00", "lat", 30.2),
        ("30d12m36s", "lat", 30.21),
        ("30d12m36sS", "lat", -30.21),
        ("301200N", "lat", 30.2),
        ("-0°30'", "lat", -0.5),
        ("30,2 Sur", "lat", -30.2),
        ("30,125", "lat", 30.125),
        ("4°42' O", "lon", -4.7),
        ("104.5W", "lon", -104.5),
        ("71.4 e", "lon", 71.4),
    ],
)
def test_coordinates(cell, axis, degrees):
    assert parse_angle(cell, axis) == pytest.approx(degrees)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("71.4E", "swapped"),
        ("-30.2N", "minus"),
        *((cell, "no coordinate") for cell in ("30°75'", "(30.2)", "30.12.36", "north", "30.5 12")),
    ],
)
def test_a_doubtful_latitude_is_refused(cell, cause):
    with pytest.raises(ValueError, match=cause):
        parse_angle(cell, "lat")


@given(st.integers(-89 * 3600, 89 * 3600))
def test_degrees_minutes_and_seconds_come_back(seconds):
    minutes, second = divmod(abs(seconds), 60)
    text = f"{minutes // 60}°{minutes % 60:02}'{second:02}\"{'S' if seconds < 0 else 'N'}"
    assert parse_angle(text, "lat") == pytest.approx(seconds / 3600)


def test_west_in_the_header_or_in_a_column_of_its_own(read, normals, assert_same):
    unsigned = normals.assign(lon=-normals["lon"])
    assert_same(read(unsigned.rename(columns={"lon": "Longitude (W)"})), read(normals))
    assert_same(read(normals.rename(columns={"lon": "Longitude (W)"})), read(normals))
    assert_same(read(unsigned.assign(**{"E/W": "W"})), read(normals))
    assert_same(read(normals.assign(lon=normals["lon"] + 360)), read(normals))


def test_a_unit_in_the_cells_is_the_columns_unit(read, normals, assert_same):
    feet = (normals["elevation"] / 0.3048).map("{:,.4f} ft".format)
    assert_same(read(normals.assign(elevation=feet)), read(normals))
    with pytest.raises(InputError, match="declared in m, but its cells say ft"):
        read(normals.assign(elevation=feet).rename(columns={"elevation": "elevation (m)"}))


@pytest.mark.parametrize("site", [{"Lat deg": 36, "Lat min": 51}, {"Lat (deg.min)": 36.51}])
def test_minutes_are_never_dropped_or_taken_for_hundredths(read, days, site):
    with pytest.raises(InputError, match="minutes"):
        read(days.drop(columns="lat").assign(**site))
