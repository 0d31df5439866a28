"""One made-up day, 15 June 2020, in each publisher's layout."""

import csv
import zipfile

import pandas as pd
import pytest

from etmap.errors import InputError

SITE = {"lat": 52.1, "lon": 5.2, "elevation": 4}
HEAT = {"tmax": 24.5, "tmin": 11}
WIND = {"u2": 2.99}  # 4 m/s at 10 m
KNMI = """# SOURCE: made up
# STN         LON(east)   LAT(north)  ALT(m)      NAME
# 901         5.200       52.100      4.00        Den Els
# FG        : Etmaalgemiddelde windsnelheid (in 0.1 m/s) / Daily mean windspeed (in 0.1 m/s)
# RH        : Etmaalsom van de neerslag (in 0.1 mm) (-1 voor <0.05 mm)
"""
DWD = """STATIONS_ID;MESS_DATUM;QN_3;  FX;  FM;QN_4; RSK;RSKF; SDK; VPM;  PM; TMK; UPM; TXK; TNK;eor
   9901;20200615;   10;  9.4;  4.0; 3;  1.5; 6; 9.000; 13.0;-999; 17.0; 65.00; 24.5; 11.0;eor
"""
DWD_DAY = HEAT | WIND | {"rh": 65, "ea": 1.3, "sunshine": 9, "rain": 1.5}
DSSAT = """*WEATHER DATA : Alder
@ INSI      LAT     LONG  ELEV   TAV   AMP REFHT WNDHT
  ALDR   52.100    5.200     4  10.0  16.0   2.0  10.0
"""
TOA5 = """"TOA5","Alder","CR1000","1","CR1000.Std.30","CPU:a.CR1","1","Daily"
"TIMESTAMP","RECORD","BattV_Min","PTemp_C_Max","AirTF_Max","AirTF_Min","SlrW_Avg","Rain_mm_Tot"
"TS","RN","Volts","Deg C","Deg F","Deg F","W/m^2","mm"
"","","Min","Max","Max","Min","Avg","Tot"
"2020-06-16 00:00:00",0,12.1,39,76.1,51.8,250,"NAN"
"""
DLY = "".join(
    f"NLM00009901202006{name}" + "-9999   " * 14 + f"{value:5} {failed}E" + "-9999   " * 16 + "\n"
    for name, value, failed in [("TMAX", 245, " "), ("TMIN", 110, " "), ("AWND", 400, "X")]
)
# The file's name, its text, and the weather in it. Those with a position come first.
PLACED = {
    "knmi.txt": (
        KNMI + "# STN,YYYYMMDD,DDVEC,   FG,   TG,   TN,   TX,   SQ,    Q,   RH,   UG,   UX, EV24\n"
        "  901,20200615,  210,   40,  170,  110,  245,   90, 2100,   -1,   65,     ,   38\n",
        HEAT | WIND | {"rh": 65, "sunshine": 9, "rs": 21, "rain": 0},
    ),
    "ALDR2001.WTH": (
        DSSAT + "@DATE  SRAD  TMAX  TMIN  RAIN  DEWP  WIND   PAR\n! a comment\n"
        "20167  21.0  24.5  11.0   1.5       345.6  40.0\n",
        HEAT | WIND | {"rs": 21, "rain": 1.5},
    ),
    "ALDR.WTH": (
        DSSAT + "@  DATE  SRAD  TMAX  TMIN  RAIN  TDEW\n2020167  21.0E 24.5  11.0 -99.0   9.0\n",
        HEAT | {"rs": 21, "tdew": 9},
    ),
    "POWER.WTH": (
        "@ INSI   WTHLAT   WTHLONG  WELEV  WNDHT\n  NASA   52.100     5.200   4.00      2\n"
        "@  DATE    T2M   TMIN   TMAX   RH2M   WIND\n2020167   17.0   11.0   24.5   65.0    2.4\n",
        HEAT | {"rh": 65, "u2": 2.4},
    ),
    "alder.met": (
        '[weather.met.weather]\n!station name = DEN ELS\n!from "Silo\nlatitude = 52.10 (DECIMAL '
        "DEGREES)\nlongitude = 5.20 (DECIMAL DEGREES)\n!elevation = 4 m\ntav = 10.1 (oC) ! mean\n"
        "! x, y\nyear day radn maxt mint rain evap vp wind code\n() () () () () () () () () ()\n"
        "2020 167 21.0 24.5 11.0 1.5 4.0 13.0 2.0 222222\n",
        HEAT | {"ea": 1.3, "u2": 2, "rs": 21, "rain": 1.5},
    ),
    "inmet.csv": (
        "Nome: ALDER\nCodigo Estacao: A901\nLatitude: 52.1\nLongitude: 5.2\nAltitude: 4\n\n"
        "Data Medicao;INSOLACAO TOTAL, DIARIO(h);PRECIPITACAO TOTAL, DIARIO (AUT)(mm);TEMPERATURA "
        "MAXIMA, DIARIA (AUT)(°C);TEMPERATURA MINIMA, DIARIA(°C);UMIDADE RELATIVA DO AR, MEDIA "
        "DIARIA(%);VENTO, RAJADA MAXIMA DIARIA (AUT)(m/s);VENTO, VELOCIDADE MEDIA DIARIA(m/s);\n"
        "2020-06-15;9;,5;24,5;11;65;null;4;\n",
        HEAT | WIND | {"rh": 65, "sunshine": 9, "rain": 0.5},
    ),
    "bdmep.txt": (
        "Latitude  (graus) : 52.10\nLongitude (graus) : 5.20\nAltitude  (metros): 4.00\n"
        "Estacao;Data;Hora;Precipitacao;TempMaxima;TempMinima;UmidadeRelativa;VelocidadeVento;"
        "Umidade Relativa Media;Velocidade do Vento Media;\n"
        "99001;15/06/2020;0000;;24.5;;80;1;65;4;\n99001;15/06/2020;1200;1.5;;11;70;2;;;\n"
        "</pre>\n",
        HEAT | WIND | {"rh": 65, "rain": 1.5},
    ),
    "access.csv": (
        "STATION,DATE,LATITUDE,LONGITUDE,ELEVATION,PRCP,TMAX,TMIN,ADPT,AWND,AWND_ATTRIBUTES\n"
        'NLM00009901,2020-06-15,52.1,5.2,4,"   15","  245","  110","   90","   40",",,W"\n',
        HEAT | WIND | {"tdew": 9, "rain": 1.5},
    ),
    "gsodr.csv": (
        "STNID,LATITUDE,LONGITUDE,ELEVATION,BEGIN,YEARMODA,TEMP,DEWP,WDSP,MXSPD,MAX,MIN,PRCP\n"
        "099010-99999,52.1,5.2,4,19730101,2020-06-15,17,9,4,7,24.5,11,1.5\n",
        HEAT | WIND | {"tdew": 9, "rain": 1.5},
    ),
    "france.csv": (
        "NUM_POSTE;NOM_USUEL;LAT;LON;ALTI;AAAAMMJJ;RR;QRR;TN;TX;FFM;FF2M;UM;INST;GLOT\n"
        "99001001;AULNE;52.1;5.2;4;20200615;1.5;1;11;24.5;4;;65;540;2100\n",
        HEAT | WIND | {"rh": 65, "sunshine": 9, "rs": 21, "rain": 1.5},
    ),
    "france_2m.csv": (
        "NUM_POSTE;NOM_USUEL;LAT;LON;ALTI;AAAAMMJJ;TN;QTN;TX;FFM;FF2M;FXY\n"
        "99001001;AULNE;52.1;5.2;4;20200615;11;1;24.5;;2.4;9.0\n",
        HEAT | {"u2": 2.4},
    ),
    "SUNH.WTH": (  # 55 % of a day of 16.5 hours
        DSSAT + "@DATE  TMAX  TMIN  SUNH\n20167  24.5r 11.0  55.0\n",
        HEAT | {"sunshine": 9.06},
    ),
    "agmip.wth": (
        DSSAT + "@DATE YYYY MM DD TMAX TMIN WIND\n2020167 2020 6 15 24.5 11.0 4.0\n",
        HEAT | WIND,
    ),
    "patched.met": (
        "latitude = 52.1\nlongitude = 5.2\n!elevation = 4\nyear day\tradn maxt mint\n"
        "2020\t167 21  24.5\t11 ! patched, by hand\n! 2020 168 lost\n",
        HEAT | {"rs": 21},
    ),
    "old_order.csv": (
        "STATION,ELEVATION,LATITUDE,LONGITUDE,DATE,PRCP,TMAX,TMIN,AWND\n"
        "GHCND:NLM00009901,4,52.1,5.2,20200615,15,245,110,40\n",
        HEAT | WIND | {"rain": 1.5},
    ),
    "labels.csv": (
        "Longitude,Latitude,Elevation\n5.2,52.1,4\nDAY,TMIN,TMAX\n2020-06-15,11,24.5\n",
        HEAT,
    ),
}
UNPLACED = {
    "produkt.txt": (DWD, DWD_DAY),
    "old.txt": (
        "Stations_ID; Mess_Datum; Qualitaets_Niveau; LUFTTEMPERATUR;DAMPFDRUCK;REL_FEUCHTE; "
        "WINDGESCHWINDIGKEIT; LUFTTEMPERATUR_MAXIMUM;LUFTTEMPERATUR_MINIMUM; WINDSPITZE_MAXIMUM; "
        "NIEDERSCHLAGSHOEHE;NIEDERSCHLAGSHOEHE_IND;SONNENSCHEINDAUER;eor\n"
        "  9901;20200615;  3; 17.0; 13.0; 65.00; 4.0; 24.5; 11.0; 9.4; 1.5; 1; 9.0;eor\n\x1a",
        DWD_DAY,
    ),
    "aemet.json": (
        '[ {"fecha": "2020-06-15", "indicativo": "0901", "prec": "Ip", "tmin": "11,0",\n'
        '"tmax": "24,5", "velmedia": "4,0", "racha": "9,4", "sol": "9,0", "hrMedia": "65"} ]',
        HEAT | WIND | {"rh": 65, "sunshine": 9, "rain": 0},
    ),
    "france_api.csv": (
        "POSTE;DATE;RR;TN;TX;FFM;UM\n99001001;20200615;1,5;11,0;24,5;4,0;65\n",
        HEAT | WIND | {"rh": 65, "rain": 1.5},
    ),
    "siar.csv": (
        "Fecha;Temp Max (ºC);Hora Tª Max;Temp Mín (ºC);Vel Viento (m/s);Vel V. Max (m/s);"
        "Rad (MJ/m2);P. Efect (mm);ET0 (mm)\n15/06/2020;24,5;14:30;11;2,4;6;21;0,1;4,1\n",
        HEAT | {"u2": 2.4, "rs": 21, "et0": 4.1},
    ),
    "logger.dat": (TOA5, HEAT | {"rs": 21.6}),
    "NLM00009901.dly": (DLY, HEAT),
    "renamed_dly.txt": (DLY, HEAT),
    "NLM00009901.csv": (
        "NLM00009901,20200615,TMAX,245,,,E,\nNLM00009901,20200615,TMIN,110,,,E,0700\n"
        "NLM00009901,20200615,SNWD,0,,,E,\nNLM00009901,20200615,PRCP,15,,,E,\n",
        HEAT | {"rain": 1.5},
    ),
    "Alder.Tnx": (
        "Alder\n 1 : Daily records\n 15 : First day\n 6 : First month\n 2020 : First year\n\n"
        " Tmin (C) TMax (C)\n========\n11.0\t24.5\n",
        HEAT,
    ),
    "meteostat.csv": (
        "date,tavg,tmin,tmax,prcp,wspd,wpgt,pres,tsun\n2020-06-15,63,51.8,76.1,0.1,8.95,20,1013,540\n",
        HEAT | WIND | {"sunshine": 9, "rain": 2.54},
    ),
    "cimis.csv": (
        "Stn Id,Stn Name,CIMIS Region,Date,Jul,ETo (in),qc,Precip (in),qc,Sol Rad (Ly/day),qc,Avg "
        "Vap Pres (mBars),Max Air Temp (F),Min Air Temp (F),Avg Wind Speed (mph),Wind Run (miles)\n"
        "901,Alder,Valley,6/15/2020,167,0.16, ,0.10, ,502, ,13.0,76.1,51.8,4.47,107.4\n",
        HEAT | {"ea": 1.3, "u2": 2, "rs": 21.02, "et0": 4.06, "rain": 2.54},
    ),
}


def weather(stations):
    assert [str(date.date()) for date in stations.records["date"]] == ["2020-06-15"]
    assert stations.sites.iloc[0][list(SITE)].to_dict() == SITE
    return pytest.approx(stations.records.iloc[0, 5:].to_dict(), abs=0.01)


@pytest.mark.parametrize("name", [*PLACED, *UNPLACED])
def test_a_day_as_published(load, save, name):
    text, expected = (PLACED | UNPLACED)[name]
    path = save(text, f"in/{name}")
    stations = load(path.parent, strict=True, **({} if name in PLACED else SITE))
    assert weather(stations) == expected
    assert not stations.findings


def test_a_loggers_file_saved_as_a_workbook(load, tmp_path):
    pd.DataFrame(csv.reader(TOA5.splitlines())).to_excel(
        tmp_path / "a.xlsx", header=False, index=False
    )
    stations = load(tmp_path / "a.xlsx", **SITE)
    assert weather(stations) == HEAT | {"rs": 21.6}
    assert list(stations.sites.index) == ["Alder"]


def test_dwds_zip_with_its_side_files(load, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "tageswerte.zip", "w") as archive:
        archive.writestr("produkt_klima_tag_19900101_20201231_09901.txt", DWD)
        archive.writestr("Metadaten_Parameter_klima_tag_09901.txt", "Stations_ID;Datum\n1;2;3;4\n")
        archive.writestr("readme.txt", "name;code\nsee;the;notes;1;2\n")
        archive.writestr(
            "Metadaten_Geographie_09901.txt",
            "Stations_id;Stationshoehe;Geogr.Breite;Geogr.Laenge;von_datum;bis_datum;Stationsname\n"
            " 9901; 90; 52.3; 5.4;19500101;19891231;Erle\n 9901; 4; 52.1; 5.2;19900101;   ;Erle\n",
        )
    stations = load(path)
    assert weather(stations) == DWD_DAY
    assert stations.label("9901") == "Erle (9901)"


def test_what_the_user_declares_wins(read):
    stations = read(DWD, **SITE, unit="wind=knots", wind_height=2, column="rh=none")
    expected = {name: value for name, value in DWD_DAY.items() if name != "rh"}
    assert weather(stations) == expected | {"u2": 2.06}


def test_a_few_shared_names_make_no_service(read):
    with pytest.raises(InputError, match="--unit wind="):
        read("date,max,min,dewp,wdsp\n2020-06-15,24.5,11,9,4\n", **SITE)


def test_ghcn_asks_where_the_values_do_not_tell(read, save):
    sites = save("station,lat,lon\nUSW00009901,45,-93\n", "sites.csv")
    with pytest.raises(InputError, match="several systems of units"):
        read("STATION,DATE,TMAX,TMIN\nUSW00009901,2020-03-15,30,18\n", sites=sites)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "STATION,DATE,AWND,AWND_ATTRIBUTES,EMXT,PRCP,PRCP_ATTRIBUTES,TMAX,TMAX_ATTRIBUTES,TMIN\n"
            'NLM00009901,2020-06,4.0,",W",31.2,60.5,",,X,W",24.5,"2,,,W",11.0\n',
            HEAT | WIND,
        ),
        (
            "STATIONS_ID;MESS_DATUM_BEGINN;MESS_DATUM_ENDE;MO_TX;MO_TN;MO_FK;MX_TX;MO_SD_S;MO_RR\n"
            + "".join(f"9901;20200{m}01;20200{m}30;24.5;11;2.5;31.2;270;60\n" for m in (6, 9)),
            HEAT | {"sunshine": 9, "rain": 2},
        ),
        (
            "NUM_POSTE;AAAAMM;RR;TX;TXAB;TXMIN;TN;TNMAX;TMMAX;TMMIN;UMM;FFM;INST;GLOT\n"
            "99001001;202006;60;24.5;31.2;15;11;17;23;12;65;4;16200;63000\n",
            HEAT | WIND | {"rh": 65, "sunshine": 9, "rs": 21, "rain": 2},
        ),
        (
            "fecha,indicativo,tm_max,ta_max,tm_min,p_mes,w_med,inso\n"
            "2020-6,0901,24.5,31.2(04),11,60,14.4,9\n2020-13,0901,15,33.0(04),6,800,15,5\n",
            HEAT | WIND | {"sunshine": 9, "rain": 2},
        ),
        (
            "Stn Id,CIMIS Region,Month Year,Total ETo (mm),qc,Avg Sol Rad (W/sq.m),qc,"
            "Avg Max Air Temp (C),Avg Min Air Temp (C)\n901,Valley,Jun 2020,123,K,243, ,24.5,11\n",
            HEAT | {"rs": 21, "et0": 4.1},
        ),
        (
            "time,tavg,tmin,tmax,prcp,wspd,pres,tsun\n"
            + "".join(f"2020-0{month}-01,17,11,24.5,60,14.4,1013,16200\n" for month in (6, 9)),
            HEAT | WIND | {"sunshine": 9, "rain": 2},
        ),
    ],
)
def test_a_month_as_published(read, text, expected):
    first = read(text, **SITE).records.iloc[0]
    assert (first["step"], first["month"]) == ("monthly", 6)
    assert first.iloc[5:].to_dict() == pytest.approx(expected, abs=0.01)


def test_inmets_hours_end_on_their_stamp(read):
    title = "REGIAO:;CO\nESTACAO:;ALDER\nCODIGO (WMO):;A901\nLATITUDE:;52,1\nLONGITUDE:;5,2\n"
    header = (
        "ALTITUDE:;4\nData;Hora UTC;PRECIPITAÇÃO TOTAL, HORÁRIO (mm);RADIACAO GLOBAL (Kj/m²);"
        "TEMPERATURA DO AR - BULBO SECO, HORARIA (°C);TEMPERATURA DO PONTO DE ORVALHO (°C);"
        "TEMPERATURA MÁXIMA NA HORA ANT. (AUT) (°C);TEMPERATURA MÍNIMA NA HORA ANT. (AUT) (°C);"
        "TEMPERATURA ORVALHO MAX. NA HORA ANT. (AUT) (°C);VENTO, RAJADA MAXIMA (m/s);"
        "VENTO, VELOCIDADE HORARIA (m/s);\n"
    )
    hours = "".join(
        f"2020/06/{15 + hour // 24};{hour % 24:02}00 UTC;{',5' if hour == 24 else 0};"
        f"{1750 if 6 < hour < 19 else -9999};17;9;{'24,5' if hour == 15 else 18};"
        f"{11 if hour == 5 else 16};10;9;4;\n"
        for hour in range(1, 25)
    )
    stations = read((title + header + hours).encode("cp1252"))
    assert weather(stations) == HEAT | WIND | {"tdew": 9, "rs": 21, "rain": 0.5}
    assert stations.label("A901") == "ALDER (A901)"


def test_meteo_frances_hours(read):
    hours = "".join(
        f"99001001;20200615{hour:02};4;200;{ {5: 11, 15: 24.5}.get(hour, 17) };9;20000;"
        f"{175 * (6 < hour < 19)}\n"
        for hour in range(24)
    )
    stations = read("NUM_POSTE;AAAAMMJJHH;FF;DD;T;TD;VV;GLO\n" + hours, **SITE)
    assert weather(stations) == HEAT | WIND | {"tdew": 9, "rs": 21}


def test_dwds_ten_minutes(read):
    stamps = pd.date_range("2020-06-15", periods=144, freq="10min")
    rows = "".join(
        f"9901;{at:%Y%m%d%H%M};3;{ {5: 11, 15: 24.5}.get(at.hour, 17) };30;9;eor\n" for at in stamps
    )
    stations = read("STATIONS_ID;MESS_DATUM;QN;TT_10;TM5_10;TD_10;eor\n" + rows, **SITE)
    assert weather(stations) == HEAT | {"tdew": 9}


def test_silos_site_stands_in_its_last_column(read):
    notes = ["name=ALDER", "latitude= 52.1", "longitude= 5.2", "elevation= 4.0 m"]
    rows = "".join(f"901,2020-06-1{n},24.5,0,11,13,45,{note}\n" for n, note in enumerate(notes))
    stations = read(
        "station,YYYY-MM-DD,max_temp,max_temp_source,min_temp,vp,rh_tmax,metadata\n" + rows
    )
    assert stations.sites.loc["901", ["name", *SITE]].tolist() == ["ALDER", *SITE.values()]
    assert stations.records.iloc[0, 5:].to_dict() == HEAT | {"ea": 1.3, "rh_min": 45}


@pytest.mark.parametrize(
    ("header", "dates", "first"),
    [
        ("Stn Id,CIMIS Region,Date", ["6/1/2020", "6/2/2020"], "2020-06-01"),
        ("IdEstacion,Velviento,Fecha", ["06/01/2020", "07/01/2020"], "2020-01-06"),
        ("Stn Id,CIMIS Region,Date", ["12/06/2020", "13/06/2020"], "2020-06-12"),
    ],
)
def test_a_services_order_of_dates_holds_unless_they_refute_it(read, header, dates, first):
    rows = "".join(f"901,2,{date},14.5,3\n" for date in dates)
    assert str(read(f"{header},tmax,tmin\n{rows}", **SITE).records["date"][0].date()) == first


def test_a_midnight_sample_is_not_the_days_mean(read, said):
    text = (
        "TOA5,Alder\nTIMESTAMP,RECORD,Temp_C_Max,AirT_Max,AirT_Min,RH,RH_Avg,WS\n"
        "TS,RN,Deg C,Deg C,Deg C,%,%,m/s\n,,Max,Max,Min,Smp,Avg,Smp\n"
        "2020-06-16 00:00:00,0,19,24.5,11,95,65,0.4\n"
    )
    stations = read(text, **SITE)
    assert weather(stations) == HEAT | {"rh": 65}
    assert "'WS (m/s) (Smp)'" in said(stations, "sampled-column")
    assert read(text, **SITE, column="rh=RH").values("rh") == [95]


def test_aquacrops_list_of_files_is_passed_over(load, save):
    save(UNPLACED["Alder.Tnx"][0], "in/Alder.Tnx")
    listing = save("Alder\n 7.1 : AquaCrop Version (August 2023)\nAlder.Tnx\n", "in/Alder.CLI")
    (note,) = load(listing.parent, **SITE).findings
    assert (note.code, note.level) == ("file-unused", "note")
    assert "Alder.CLI" in note.message
    with pytest.raises(InputError, match="Give their folder"):
        load(listing, **SITE)


@pytest.mark.parametrize("separator", [" ", ","])
def test_a_blank_line_under_columns_that_are_not_read(read, separator):
    rows = "".join(f"2020-06-1{day} 24.5 1.5 2.5 11\n" for day in range(3))
    stations = read(f"date tmax p q tmin\n{rows}\n".replace(" ", separator), **SITE)
    assert (len(stations.records), stations.findings) == (3, ())


def test_knmis_hours(read):
    hours = "".join(
        f"  901,20200615,{hour:5},   40,   90,{ {5: 110, 15: 245}.get(hour, 170):5},"
        f"{175 * (6 < hour < 19):5},   -1,   90\n"
        for hour in range(1, 25)
    )
    stations = read(KNMI + "# STN,YYYYMMDD,   HH,   FH,   DD,    T,    Q,   RH,   TD\n" + hours)
    assert weather(stations) == HEAT | WIND | {"tdew": 9, "rs": 21, "rain": 0}


def test_open_meteos_daily_section_among_many_places(read):
    places = "".join(f"{n},{40 + n / 100},5.2,4.0,0,GMT\n" for n in range(250))
    days = "".join(f"{n},2020-06-15,24.5,11\n" for n in range(250))
    stations = read(
        f"location_id,latitude,longitude,elevation,utc_offset_seconds,timezone\n{places}\n"
        "location_id,time,temperature_2m (°C)\n0,2020-06-15T00:00,12\n\n"
        f"location_id,time,temperature_2m_max (°C),temperature_2m_min (°C)\n{days}"
    )
    assert stations.sites["lat"].nunique() == len(stations.records) == 250
