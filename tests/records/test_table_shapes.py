"""Tables of other shapes: wind as u and v, loggers, fixed hours, and days across or down."""

import pytest

from etmap.physics.air import wind_at_2m
from etmap.records.read import read_stations
from etmap.settings.reading import ReadOptions


@pytest.fixture
def read(tmp_path):
    def stations(lines, name="farm.csv", **options):
        path = tmp_path / name
        path.write_text("\n".join(lines), encoding="utf-8")
        site = {"lat": 30.2, "lon": 71.4, "elevation": 120}
        return read_stations([path], ReadOptions(**site | options))

    return stations


def days(headers, cells):
    return [
        f"date,tmax,tmin,{headers}",
        *(f"2021-06-1{day},4{day},2{day},{cells}" for day in range(3)),
    ]


@pytest.mark.parametrize(
    ("headers", "speed", "height"),
    [
        ("u10,v10", 5, 10),
        ("U2M,V2M", 5, 2),
        ("uas,vas", 5, 10),
        ("u_component_of_wind_10m,v_component_of_wind_10m", 5, 10),
        ("wind_u_component_10m (km/h),wind_v_component_10m (km/h)", 5 / 3.6, 10),
    ],
)
def test_the_speed_comes_from_both_components(read, headers, speed, height):
    records = read(days(headers, "-3,4")).records
    assert records["u2"].tolist() == pytest.approx(
        [float(wind_at_2m(speed, height=height))] * 3, rel=1e-3
    )


def test_a_speed_comes_before_components_and_they_can_be_left_out(read):
    assert read(days("u10,v10,u2", "-3,4,1.5")).records["u2"].tolist() == [1.5] * 3
    assert "u2" not in read(days("u10,v10", "-3,4"), column={"wind": "none"}).records


def test_opposite_winds_of_a_day_do_not_cancel(read):
    rows = [f"2021-06-13 {hour}:00,{25 + hour / 2},{3 * (-1) ** hour},4" for hour in range(24)]
    records = read(["time,temp,u10,v10", *rows]).records
    assert records["u2"].item() == pytest.approx(wind_at_2m(5, height=10))
