"""Made-up values in each service's layout. test_real_files.py reads the real downloads."""

import pytest

from etmap.errors import InputError

POWER = """-BEGIN HEADER-
NASA/POWER Source Native Resolution Data
Location: latitude  -12.05   longitude -75.2
elevation from MERRA-2: Average for 0.5 x 0.625 degree lat/lon region = 3900.5 meters
parameter(s):
T2M_MAX      MERRA-2 Temperature at 2 Meters Maximum (C)
T2M_MIN      MERRA-2 Temperature at 2 Meters Minimum (C)
WS10M        MERRA-2 Wind Speed at 10 Meters (m/s)
ALLSKY_SFC_SW_DWN  All Sky Surface Shortwave Downward Irradiance (kW-hr/m^2/day)
-END HEADER-
"""
GHCN = """"STATION","DATE","AWND","TMAX","TMAX_ATTRIBUTES","TMIN"
"USW00099999","2021-05-02","7.16","50",",,W","41"
"USW00099999","2021-05-03","7.16","59",",X,W","41"
"""


def first(stations):
    site = stations.sites.iloc[0][["lat", "lon", "elevation"]].to_dict()
    return pytest.approx(site | stations.records.iloc[0, 5:].dropna().to_dict(), abs=0.01)


def test_nasa_power_by_day(read):
    header = "YEAR,DOY,T2M_MAX,T2M_MIN,WS10M,ALLSKY_SFC_SW_DWN\n"
    stations = read(POWER + header + "2020,60,18,4,3.2,5\n2020,61,18,4,-999,5\n", strict=True)
    site = {"lat": -12.05, "lon": -75.2, "elevation": 3900.5}
    assert first(stations) == site | {"tmax": 18, "tmin": 4, "u2": 2.39, "rs": 18}
    assert str(stations.records["date"][0].date()) == "2020-02-29"


def test_nasa_power_by_month(read):
    values = {"T2M_MAX": 18, "T2M_MIN": 4, "ALLSKY_SFC_SW_DWN": 5}
    rows = [f"{name},2020{f',{value}' * 13}" for name, value in values.items()]
    header = "PARAMETER,YEAR,JAN,FEB,MAR,APR,MAY,JUN,JUL,AUG,SEP,OCT,NOV,DEC,ANN"
    with pytest.raises(InputError, match="extremes"):
        read(POWER + "\n".join([header, *rows]))


def test_gsod_is_in_us_units(read):
    stations = read(
        "STATION,DATE,LATITUDE,LONGITUDE,ELEVATION,TEMP,DEWP,WDSP,MXSPD,MAX,MIN\n"
        "01999099999,1995-05-02,59.9,10.7,30,45,32,6.22,15,50,41\n"
        "01999099999,1995-05-03,59.9,10.7,30,45,9999.9,999.9,15,50,41\n",
        strict=True,
    )
    site = {"lat": 59.9, "lon": 10.7, "elevation": 30}
    assert first(stations) == site | {"tmax": 10, "tmin": 5, "tdew": 0, "u2": 2.39}
    assert stations.sites.index.item() == "01999099999"


def test_gsods_older_files_have_the_flag_after_the_rain(read):
    text = "STN,YEARMODA,MAX,MIN,PRCP,FRSHTT\n"
    text += "19990,19950502,50,41, 0.50G,010000\n19990,19950503,52,40, 0.00I,000000\n"
    stations = read(text + "19990,19950504,53,42,NA,000000\n", lat=59.9, lon=10.7, elevation=30)
    assert stations.records["rain"].fillna(-1).tolist() == pytest.approx([12.7, -1, -1])
    assert "no number" not in str(stations.findings)


@pytest.mark.parametrize("unit", [[], ["temperature=F", "wind=mph"]])
def test_ghcn_in_standard_units(read, unit):
    site = {"lat": 47.6, "lon": -122.3, "elevation": 50}
    stations = read(GHCN, **site, unit=unit)
    assert first(stations) == site | {"tmax": 10, "tmin": 5, "u2": 2.39}
    assert stations.records["tmax"].isna().tolist() == [False, True]


def test_meteostat(read):
    site = {"lat": 48.2, "lon": 16.4, "elevation": 180}
    text = "date,tavg,tmin,tmax,prcp,wspd,wpgt,tsun\n2021-05-02 00:00:00,9,5,14,0,11.52,40,390\n"
    assert first(read(text, **site)) == site | {
        "tmax": 14,
        "tmin": 5,
        "u2": 2.39,
        "sunshine": 6.5,
        "rain": 0,
    }


def test_open_meteo_with_two_places_and_only_the_maximum_wind(read, said):
    stations = read(
        "location_id,latitude,longitude,elevation,utc_offset_seconds,timezone\n"
        "0,48.2,16.4,180.0,0,GMT\n1,47.5,19.05,110.0,0,GMT\n\n"
        "location_id,time,temperature_2m_max (°C),temperature_2m_min (°C),"
        "wind_speed_10m_max (km/h)\n"
        "0,2021-05-02,14,5,30\n1,2021-05-02,16,6,30\n"
    )
    assert stations.sites["elevation"].tolist() == [110, 180]
    assert stations.values("tmax").tolist() == [16, 14]
    assert "u2" not in stations.records
    assert "wind_speed_10m_max" in said(stations, "maximum-wind")


@pytest.mark.parametrize(
    ("written", "lat", "lon"),
    [("9.1-7.4", 9.1, 7.4), ("-9.1--37.4", -9.1, -37.4), ("9.1--7.4", 9.1, -7.4)],
)
def test_aquastats_hyphen_is_a_separator(read, written, lat, lon):
    stations = read(
        f"Coordinates: {written} - Elevation: 400 m\n"
        "Tmp. min.,Tmp. max.,Sun shine,ETo,ETo\n°C,°C,%,mm/m,mm/d\n" + "20,31,50,124,4.1\n" * 12
    )
    assert stations.sites.iloc[0][["lat", "lon", "elevation"]].tolist() == [lat, lon, 400]
    assert stations.values("sunshine").mean() == pytest.approx(6, abs=0.02)
    assert stations.records["month"].tolist() == list(range(1, 13))


@pytest.mark.parametrize(
    "title",
    [
        "Lat 40.65 N  Long 4.7 W  Alt. 1130 m",
        "Latitude: 40°39'N; Longitude: 4°42'W; Elevation: 1130",
        "LATITUDE:;40,65\nLONGITUDE:;-4,7\nALTITUDE:;1130",
        "Latitud;40 39 N\nLongitud;4,7;O\nAltitud;1130 m",
    ],
)
def test_a_position_above_the_table(read, title):
    stations = read(f"{title}\nmonth;tmax;tmin\n7;29;13\n")
    assert first(stations) == {"lat": 40.65, "lon": -4.7, "elevation": 1130, "tmax": 29, "tmin": 13}


@pytest.mark.parametrize(
    "title", ["Lat;40;39;Lon;4;42", "Lat 40 39, Lon 4 42", "Lat 40-42, Lon 3-5"]
)
def test_a_position_that_is_only_half_understood_is_not_used(read, title):
    with pytest.raises(InputError, match="no latitude"):
        read(f"{title}\nmonth;tmax;tmin\n7;29;13\n")


def test_daymet_radiation_is_a_mean_over_daylight(read):
    text = (
        "Latitude: 40.5  Longitude: -105.0\nDaymet Software Version 4.0\n"
        "year,yday,dayl (s),srad (W/m^2),tmax (deg c),tmin (deg c)\n2020,170,50000,400,28,12\n"
    )
    assert read(text).values("rs") == pytest.approx([20])
    assert "rs" not in read(text.replace("dayl (s)", "swe")).records
