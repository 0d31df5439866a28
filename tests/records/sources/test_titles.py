import pytest

YEAR = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"
MULTAN = {"lat": 30.2, "lon": 71.4, "elevation": 122}


def twelve(value):
    return ",".join([str(value)] * 12)


@pytest.mark.parametrize(
    "title",
    [
        "Altitude: 274 m.;Latitude: 10.20 °S;Longitude: 48.30 °W",
        "Altitude;274;m\nLatitude;10.20;°S\nLongitude;48.30;°W",
        "Latitude (S):;10.2\nLongitude (W):;48.3\nAltitude (ft):;900",
        "Lat 10.2 degrees South, Long 48.3 deg. West, Elev 900 (ft)",
        "Lat: 10° 12’ S  Long: 48° 18’ W  Height above sea level: 274 m",
        "Latitude (°): -10.2  Longitude (°): -48.3  Altitude (m): 274",
    ],
)
def test_a_position_in_the_title_keeps_its_hemisphere(read, title):
    site = read(f"{title}\nMonth;Tmax;Tmin\nJan;30.5;20\n").sites.iloc[0]
    assert (site["lat"], site["lon"]) == pytest.approx((-10.2, -48.3))
    assert site["elevation"] == pytest.approx(274, abs=0.5)
    assert site["elevation_source"] == "given"


def test_stations_one_under_another(read):
    stations = read(
        "Station: Multan\nLat 30.2 N, Lon 71.4 E\nMonth,Tmax,Tmin\nJan,21,5\nFeb,23,\n\n"
        "Station: Lahore\nLat 31.5 N, Lon 74.3 E\nMonth,Tmax,Tmin\nMar,27,13\n"
    )
    assert stations.sites["lat"].to_dict() == {"Lahore": 31.5, "Multan": 30.2}
    assert stations.records["station"].tolist() == ["Lahore", "Multan", "Multan"]
    assert stations.values("tmax").tolist() == [27, 21, 23]
    assert stations.sources[0].rows == 3


def test_variables_one_under_another_and_over_a_page_break(read):
    stations = read(
        f"Maximum temperature\nYear,{YEAR}\n2001,{twelve(30)}\n"
        f"Page 2\nYear,{YEAR}\n2002,{twelve(31)}\n\n"
        f"Minimum temperature\nYear,{YEAR}\n2001,{twelve(15)}\n2002,{twelve(16)}\n",
        **MULTAN,
    )
    assert stations.values("tmax").tolist() == [30] * 12 + [31] * 12
    assert stations.values("tmin").tolist() == [15] * 12 + [16] * 12


def test_rain_under_et0_is_not_et0(load, save):
    text = f"ETo\nYear,{YEAR}\n2001,{twelve(4)}\n\nRainfall\nYear,{YEAR}\n2002,{twelve(14)}\n"
    stations = load(save(text, "eto.csv"), **MULTAN)
    assert stations.records["et0"].dropna().tolist() == [4] * 12
    assert stations.values("rain")[12] == pytest.approx(14 / 31)


@pytest.mark.parametrize(
    "text",
    [
        "Month,Tmax (F),Tmin (F)\n1,68,41\nMonth,Tmax (C),Tmin (C)\n2,20,5\n",
        "Month,Tmax,Tmin\n,°F,°F\n1,68,41\nMonth,Tmax,Tmin\n,°C,°C\n2,20,5\n",
        "Month,Tmax,Tmin\n,°F,°F\n1,68,41\nMonth,Tmax,Tmin\n2,68,41\n",
    ],
)
def test_a_second_header_brings_its_own_units(read, text):
    assert read(text, **MULTAN).values("tmax") == pytest.approx([20, 20])
