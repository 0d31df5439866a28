"""Made-up weather in the layouts of national services, farm loggers, programs and reanalyses."""

import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError, Question

SITE = {"lat": 52.1, "lon": 5.2, "elevation": 4}
HEAT = {"tmax": 24.5, "tmin": 11}
WIND = {"u2": 2.99}  # 4 m/s at 10 m
POINT = '"{""type"":""Point"",""coordinates"":[5.2,52.1]}"'
SMN_TITLE = "ESTACIÓN  : 9001\nNOMBRE    : EL ALISO\nCVE-OMM   : Nulo\n\n"
DSSAT = "@ INSI      LAT     LONG  ELEV\n  ALDR   52.100    5.200     4\n"
PYFAO56 = (
    "pyfao56: FAO-56 Evapotranspiration in Python\nWeather Data\n"
    "           {} Reference crop - Short ('S') or Tall ('T')\n"
    "   4.0000000 Weather station elevation (z) (m)\n"
    "  52.1000000 Weather station latitude (decimal degrees)\n"
    "  10.0000000 Wind speed measurement height (m)\n\nDaily weather data:\n"
    "Year-DOY   Srad   Tmax   Tmin   Vapr   Tdew  RHmax  RHmin  Wndsp   Rain  ETref   MorP\n"
    "2020-167  21.00  24.50  11.00    NaN   9.00    NaN    NaN   4.00   1.50   4.20      M\n"
)
DSC = (
    "Alder\nNowhere\n 52.10 : Latitude\n 5.20 : Longitude\n 4 : Altitude\n {} : data\n"
    " {} : From Date\n 31 12 2020 : To Date\n 0.0008 : psychrometer\n 10.0 : height wind\n"
)
DAYS = {
    "bmkg.csv": (
        "Tanggal,Tn,Tx,Tavg,RH_avg,RR,ss,ff_x,ddd_x,ff_avg,ddd_car\n"
        "15-06-2020,11,24.5,17,65,8888,9,7,120,4,SE\n\nKeterangan :\n8888: data tidak terukur\n",
        HEAT | WIND | {"rh": 65, "sunshine": 9, "rain": 0},
    ),
    "bmkg_capitals.csv": (
        "TANGGAL,TN,TX,TAVG,RH_AVG,RR,SS,FF_X,DDD_X,FF_AVG,DDD_CAR\n"
        "15-06-2020,11,24.5,17,-,9999,8888,7,120,4,C\n",
        HEAT | WIND,
    ),
    "bmkg_words.csv": (
        "Nama Stasiun,WMO ID,Tanggal,Suhu Minimum (°C),Suhu Maksimum (°C),Lama Penyinaran (jam),"
        "Kecepatan Angin Rata-rata (knot),Kecepatan Angin Terbesar (knot)\n"
        "Contoh,90001,15/06/2020,11,24.5,9,7.775,15\n",
        HEAT | WIND | {"sunshine": 9},
    ),
    "smn.txt": (
        SMN_TITLE + "FECHA\t\tPRECIP\tEVAP\tTMAX\tTMIN\n\t\t(mm)\t(mm)\t(°C )\t(°C)\n"
        "2020-06-15\tNULO\tNULO\t24.5\t11\n",
        HEAT,
    ),
    "smn_spaces.txt": (
        SMN_TITLE + "           PRECIP  EVAP   TMAX   TMIN\n  FECHA     (MM)   (MM)   (°C)   (°C)\n"
        "15/06/2020  1.5   Nulo    24.5   11\n--------------------------------------\n",
        HEAT | {"rain": 1.5},
    ),
    "IDCJDW9001.202006.csv": (
        '"Daily Weather Observations for Alder, Victoria for June 2020"\n\n'
        ",Date,Minimum temperature (°C),Maximum temperature (°C),Rainfall (mm),"
        "Speed of maximum wind gust (km/h),9am Temperature (°C),9am relative humidity (%),"
        "9am wind speed (km/h),3pm Temperature (°C),3pm relative humidity (%),"
        "3pm wind speed (km/h)\n,2020-06-15,11,24.5,1.5,50,15.0,80,Calm,23.0,50,28.8\n",
        HEAT | WIND | {"ea": 1.385, "rain": 1.5},
    ),
    "swat.csv": (
        '"Date","Longitude","Latitude","Elevation","Max Temperature","Min Temperature",'
        '"Precipitation","Wind","Relative Humidity","Solar"\n'
        "6/15/2020,5.2,52.1,4,24.5,11,1.5,4,0.65,21,\n",
        HEAT | WIND | {"rh": 65, "rs": 21, "rain": 1.5},
    ),
    **{
        f"airport{zone}.txt": (
            f"\n{zone},Max TemperatureC,Mean TemperatureC,Min TemperatureC,Dew PointC,MeanDew "
            "PointC,Min DewpointC, Mean Humidity, Max Wind SpeedKm/h, Mean Wind SpeedKm/h,"
            "Precipitationmm,WindDirDegrees<br />\n2020-6-15,24.5,18,11,12,9,6,65,30,14.4,1.5,-1"
            "<br />\n<!-- 0.262:0 -->\n",
            HEAT | WIND | {"tdew": 9, "rh": 65, "rain": 1.5},
        )
        for zone in ("PKST", "+0430")
    },
    "personal.csv": (
        "Date,TemperatureHighF,TemperatureAvgF,TemperatureLowF,DewpointHighF,DewpointAvgF,"
        "PrecipitationSumIn<br>\n2020-6-15,76.1,64,51.8,55,48.2,0.1\n<br>\n",
        HEAT | {"tdew": 9, "rain": 2.54},
    ),
    "grass.wth": (
        PYFAO56.format("S"),
        HEAT | WIND | {"tdew": 9, "rs": 21, "et0": 4.2, "rain": 1.5},
    ),
    "remark.WTH": (
        DSSAT + "@DATE  SRAD  TMAX  TMIN  RAIN\n20167  21.0  24.5  11.0   1.5  2 gauges re-read\n",
        HEAT | {"rs": 21, "rain": 1.5},
    ),
    "remark_after_gap.WTH": (
        DSSAT + "@DATE  SRAD  TMAX  TMIN  RAIN\n20167        24.5  11.0   1.5  estimated\n",
        HEAT | {"rain": 1.5},
    ),
    "earth_engine.csv": (
        "system:index,dewpoint_temperature_2m,surface_solar_radiation_downwards_sum,"
        "temperature_2m_max,temperature_2m_min,total_precipitation_sum,u_component_of_wind_10m,"
        f"v_component_of_wind_10m,.geo\n20200615_0,282.15,2.1E7,297.65,284.15,0.0015,-2.4,3.2,{POINT}",
        HEAT | WIND | {"tdew": 9, "rs": 21, "rain": 1.5},
    ),
    "earth_engine_dry.csv": (
        "system:index,date,temperature_2m_max,temperature_2m_min,total_precipitation_sum,.geo\n"
        f"0,2020-06-15,297.65,284.15,-1.2E-8,{POINT}",
        HEAT | {"rain": 0},
    ),
    "agera5.csv": (
        "valid_time,Wind_Speed_10m_Mean_24h,Temperature_Air_2m_Max_24h,Temperature_Air_2m_Min_24h,"
        "Precipitation_Flux,Solar_Radiation_Flux,Vapour_Pressure_Mean_24h\n"
        "2020-06-15,4,297.65,284.15,1.5,21000000,13\n",
        HEAT | WIND | {"ea": 1.3, "rs": 21, "rain": 1.5},
    ),
    "climate_model.csv": (
        "latitude,longitude,elevation,utc_offset_seconds\n52.1,5.2,4,0\n\n"
        "time,temperature_2m_max_EC_Earth3P_HR (°C),temperature_2m_min_EC_Earth3P_HR (°C),"
        "wind_speed_10m_mean_EC_Earth3P_HR (km/h),shortwave_radiation_sum_EC_Earth3P_HR (MJ/m²),"
        "relative_humidity_2m_mean_EC_Earth3P_HR (%),precipitation_sum_EC_Earth3P_HR (mm)\n"
        "2020-06-15,24.5,11.0,14.4,21.0,65,1.5\n",
        HEAT | WIND | {"rh": 65, "rs": 21, "rain": 1.5},
    ),
    "silo.txt": (
        "Date Day Date2 T.Max Smx T.Min Smn Radn Ssl VP Svp RHmaxT RHminT FAO56\n"
        "(yyyymmdd) () (ddmmyyyy) (oC) () (oC) () (MJ/m2) () (hPa) () (%) (%) (mm)\n"
        "20200615 167 15-06-2020 24.5 25 11.0 25 21.0 25 13.0 25 42.0 99.0 4.2\n",
        HEAT | {"rh_max": 99, "rh_min": 42, "ea": 1.3, "rs": 21, "et0": 4.2},
    ),
    "meteostat_bulk.csv": (
        "year,month,day,temp,temp_source,tmin,tmax,rhum,wspd,wspd_source,tsun\n"
        "2020,6,15,17,metar,11,24.5,65,14.4,metar,540\n",
        HEAT | WIND | {"rh": 65, "sunshine": 9},
    ),
}
HOURS = pd.date_range("2020-06-15", periods=24, freq="h")
TEMPERATURES = np.array([{5: 11, 15: 24.5}.get(hour, 17) for hour in range(24)])
SUNLIT = (HOURS.hour > 6) & (HOURS.hour < 19)


def weather(stations):
    """The first day's values."""
    first = stations.records.iloc[0]
    assert str(first["date"].date()) == "2020-06-15"
    return pytest.approx(first.iloc[5:].dropna().to_dict(), abs=0.01)


def site(stations):
    assert len(stations.sites) == 1
    return stations.sites.iloc[0][list(SITE)].to_dict()


@pytest.mark.parametrize("name", DAYS)
def test_a_day_in_a_known_layout(save, load, name):
    text, expected = DAYS[name]
    assert weather(load(save(text, name), strict=True, **SITE)) == expected


def test_smns_altitude_has_a_comma_for_thousands(read):
    title = "LATITUD   : 024.807°\nLONGITUD  : -107.555°\nALTITUD   :   1,024 msnm\n"
    stations = read(title + DAYS["smn_spaces.txt"][0].replace(".5", "  "))
    assert site(stations) == {"lat": 24.807, "lon": -107.555, "elevation": 1024}


def test_earth_engines_position_is_in_its_geometry(read):
    stations = read(f"system:index,tmax,tmin,elevation,.geo\n20200615,24.5,11,4,{POINT}")
    assert (site(stations), weather(stations)) == (SITE, HEAT)


def test_earth_engines_monthly_extremes_are_refused(read):
    with pytest.raises(InputError, match="month's extremes"):
        read("system:index,month,temperature_2m_max,temperature_2m_min\n202006,6,305,278\n", **SITE)


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("since_midnight", [False, True])
def test_era5s_amounts_by_the_hour_or_since_midnight(read, since_midnight, every):
    times = pd.date_range("2020-06-14 01:00", periods=72, freq="h")
    sunlit = (times.hour > 6) & (times.hour < 19)
    amounts = pd.DataFrame({"ssrd": 1.75e6 * sunlit, "tp": 0.0005 * sunlit})
    if since_midnight:
        amounts = amounts.groupby(np.arange(72) // 24).cumsum()
    kelvin = np.where(times.hour < 12, 284.15, 297.65)
    table = amounts.assign(valid_time=times, t2m=kelvin, u10=-2.4, v10=3.2)
    records = read(table[times.hour % every == 0], **SITE).records.set_index("date")
    day = records.loc["2020-06-15", ["tmax", "tmin", "u2", "rs", "rain"]].to_dict()
    assert day == pytest.approx(HEAT | WIND | {"rs": 21, "rain": 6}, abs=0.01)


def test_era5s_rain_beside_celsius_needs_its_unit(read, said):
    text = "date,temperature_2m_max,temperature_2m_min,total_precipitation_sum\n"
    text += "2020-06-15,24.5,11,0.4"
    stations = read(text, **SITE)
    assert weather(stations) == HEAT
    assert "states no unit" in said(stations, "rain-column")
    assert weather(read(text, unit={"rain": "mm"}, **SITE)) == HEAT | {"rain": 0.4}


def test_the_files_of_one_copernicus_download_are_one_station(save, load):
    place = {"valid_time": HOURS, "latitude": 52.1, "longitude": 5.2}
    groups = {"temperature": {"t2m": TEMPERATURES + 273.15}, "wind": {"u10": -2.4, "v10": 3.2}}
    files = [
        save(pd.DataFrame(place | values), f"reanalysis-era5-land-timeseries-sfc-{group}x1.csv")
        for group, values in groups.items()
    ]
    assert weather(load(files)) == HEAT | WIND


def test_two_climate_models_are_the_users_choice(read):
    header = ",".join(
        f"temperature_2m_{end}_{model} (°C)"
        for model in ("MRI_AGCM3_2_S", "NICAM16_8S")
        for end in ("max", "min")
    )
    place = "latitude,longitude,elevation,utc_offset_seconds\n52.1,5.2,4,0\n\n"
    with pytest.raises(Question, match="NICAM16_8S"):
        read(f"{place}time,{header}\n2020-06-15,24.5,11,26,12\n")


def test_dwds_hours_of_radiation_join_its_other_hours(save, load):
    air = "".join(f"9901;{at:%Y%m%d%H};{TEMPERATURES[at.hour]}\n" for at in HOURS)
    sun = "".join(
        f"9901;{at:%Y%m%d%H}:39;{175.0 * lit};{45 * lit};{at + pd.Timedelta('1h'):%Y%m%d%H}:00\n"
        for at, lit in zip(HOURS, SUNLIT, strict=True)
    )
    files = [
        save("STATIONS_ID;MESS_DATUM;TT_TU\n" + air, "tu.txt"),
        save("STATIONS_ID;MESS_DATUM;FG_LBERG;SD_LBERG;MESS_DATUM_WOZ\n" + sun, "st.txt"),
    ]
    assert weather(load(files, **SITE)) == HEAT | {"sunshine": 9, "rs": 21}


def test_davis_leaves_its_units_to_the_user(read):
    rows = "".join(
        f"{at:%d/%m/%y}\t{at:%H:%M}\t{heat}\t{heat}\t{heat}\t7.2\t20.9\t{486.1 * lit}\t30.1\t40\n"
        for at, heat, lit in zip(HOURS + pd.Timedelta("1h"), TEMPERATURES, SUNLIT, strict=True)
    )
    text = (
        "\t\tTemp\tHi\tLow\tWind\tHi\tSolar\tIn \tIn\n"
        "Date\tTime\tOut\tTemp\tTemp\tSpeed\tSpeed\tRad.\tTemp\tHum\n" + rows
    )
    with pytest.raises(Question, match="unit"):
        read(text, date_order="dmy", **SITE)
    units = {"temperature": "C", "wind": "km/h"}
    stations = read(text, date_order="dmy", unit=units, wind_height=2, **SITE)
    assert weather(stations) == HEAT | {"u2": 2, "rs": 21}


def test_boms_files_of_one_variable_each(save, load, said):
    columns = {
        "10": ("Maximum temperature (Degree C),Days of accumulation of maximum temperature",
               ["24.5,1", ",", "29,2"]),
        "11": ("Minimum temperature (Degree C),Days of accumulation of minimum temperature",
               ["11,1", "12,1", "10,1"]),
        "09": ("Rainfall amount (millimetres),Period over which rainfall was measured (days)",
               ["1.5,1", ",", "8,2"]),
        "16": ("Daily global solar exposure (MJ/m*m)", ["21", "20", "19"]),
    }  # fmt: skip
    note = (
        "Bureau of Meteorology station number: 9001\nStation name: ALDER\n"
        "Latitude (decimal degrees, south negative): 52.1\n"
        "Longitude (decimal degrees, east positive): 5.2\n"
        "Height of station above mean sea level (metres): 4\n"
    )
    for code, (header, values) in columns.items():
        rows = [f"IDCJAC00{code},009001,2020,06,{15 + n},{v}" for n, v in enumerate(values)]
        header = f"Product code,Bureau of Meteorology station number,Year,Month,Day,{header}"
        save("\n".join([header, *rows]), f"IDCJAC00{code}_009001_1800_Data.csv")
        folder = save(note, f"IDCJAC00{code}_009001_1800_Note.txt").parent
    stations = load(folder)
    assert (site(stations), weather(stations)) == (SITE, HEAT | {"rs": 21, "rain": 1.5})
    assert stations.records["rain"].tolist() == [1.5, 4, 4]
    assert stations.records["tmax"].count() == 1
    assert "several days" in said(stations, "flagged-value")


def test_swats_headers_over_percentages_are_not_its_layout(read):
    text = DAYS["swat.csv"][0].replace("0.65", "65")
    with pytest.raises(Question, match="Wind"):
        read(text)


def test_pyfao56s_tall_reference_is_not_et0(save, load, said):
    stations = load(save(PYFAO56.format("T"), "tall.wth"), need_position=False)
    assert stations.sites.iloc[0][["lat", "elevation"]].tolist() == [52.1, 4]
    assert "et0" not in stations.records
    assert said(stations, "alfalfa")


@pytest.mark.parametrize("given", ["Alder.DSC", "Alder.DTA", ""])
def test_the_eto_calculators_pair_of_files(save, load, given):
    save(DSC.format(1, "14 6 2020"), "Alder.DSC")
    folder = save("Nr 103 101 202 302 401 501\n2 11 24.5 65 345.6 9 -999.0\n", "Alder.DTA").parent
    stations = load(folder / given, strict=True)
    assert (site(stations), weather(stations)) == (SITE, HEAT | WIND | {"rh": 65, "sunshine": 9})


def test_the_eto_calculators_ten_days_and_lone_files_are_refused(save, load):
    values = save("Nr 103 101\n1 11 24.5\n", "Alder.DTA")
    with pytest.raises(InputError, match="Put both in one folder"):
        load(values)
    save(DSC.format(2, "1 6 2020"), "Alder.DSC")
    with pytest.raises(InputError, match="10-day"):
        load(values)


@pytest.mark.parametrize("month", ["@  MTH", "@MONTH"])
def test_dssats_mean_months(save, load, month):
    means = "".join(f"{n:6}  21.0  24.5  11.0  60.0 -99.0\n" for n in range(1, 13))
    generator = "".join(f"{n:6}  30.0   5.0\n" for n in range(1, 13))
    text = (
        f"*CLIMATE : Alder\n{DSSAT}\n*MONTHLY AVERAGES\n{month}  SAMN  XAMN  NAMN  RTOT  SHMN\n"
        f"{means}\n*WGEN PARAMETERS\n@  MTH  XDMN  NAMN\n{generator}"
    )
    stations = load(save(text, "ALDR.CLI"), no_screening=True)
    june = stations.records.set_index("month").loc[6, ["tmax", "tmin", "rs", "rain"]]
    assert (site(stations), june.to_dict()) == (SITE, HEAT | {"rs": 21, "rain": 2})


@pytest.mark.parametrize(
    "text",
    [
        "NUM_POSTE;AAAAMMJJ;TN;QTN;TX;QTX;UM;QUM\n99001001;20200615;11;9;24.5;1;65;2\n",
        "Stn Id,CIMIS Region,Date,Max Air Temp (C),qc,Min Air Temp (C),qc,Avg Rel Hum (%),qc\n"
        "901,Valley,6/15/2020,24.5,R,11,Y,65,S\n",
    ],
)
def test_values_that_their_service_doubts_are_left_out(read, said, text):
    stations = read(text, **SITE)
    assert weather(stations) == HEAT
    assert "left out 1 value" in said(stations, "flagged-value")
