"""Headers, units, months and titles in every language, and the names that loggers give."""
# ruff: noqa: RUF001

import pytest
from babel import Locale

from etmap.greenhouse.log import LOG_COLUMNS
from etmap.records.layouts.titles import _name_in, _position_in
from etmap.settings.reading import TableOptions
from etmap.tables.headers import Lexicon
from etmap.tables.spelling import is_note, is_summary, is_total, month_named, plain
from etmap.tables.titles import label_of, time_in, wind_height_in
from etmap.variables import STATION_COLUMNS, vocabulary

LEXICON = Lexicon(STATION_COLUMNS, TableOptions())
HEADERS = """
Suhu Udara Maksimum (°C) | tmax °C
Kelembapan rata-rata (%) | rh %
Curah Hujan (mm) | rain mm/day
Lamanya penyinaran matahari (jam) | sunshine h/day
Kecepatan angin (km/jam) | wind km/h
MAKSIMUM_SICAKLIK_C | tmax °C
MİNİMUM SICAKLIK °C | tmin °C
Ortalama En Yüksek Sıcaklık (°C) | tmax °C
ORTALAMA_RÜZGÂR_HIZI (m÷sn) | wind m/s
Günlük Toplam Yağış (mm=kg÷m²) | rain mm/day
Günlük Toplam Güneşlenme Süresi (saat) | sunshine h/day
ميانگين حداكثر دما (درجه سانتي\u200cگراد) | tmax °C
بارندگی (میلی\u200cمتر) | rain mm/day
بارش (میلیمتر) | rain mm/day
سرعت باد در ارتفاع ۱۰ متری (متر بر ثانیه) | wind m/s 10.0
درجة الحرارة الصغرى (°م) | tmin °C
الرطوبة النسبية ٪ | rh %
سرعة الرياح (كم/ساعة) | wind km/h
Максимальная температура воздуха, °С | tmax °C
Тмин (С) | tmin °C
Сумма осадков, мм | rain mm/day
Скорость ветра на высоте 10 м, м/с | wind m/s 10.0
Скорость ветра (м/c) | wind m/s
Суммарная радиация, МДж/м² | rs MJ/m²/day
日最高气温（℃） | tmax °C
最低气温(0.1℃) | tmin 0.1 °C
平均相对湿度％ | rh %
10米风速（米/秒） | wind m/s 10.0
降水量mm | rain mm/day
日照时数/小时 | sunshine h/day
Tageshöchsttemperatur [°C] | tmax °C
Lufttemperaturminimum | tmin
relative Luftfeuchtigkeit (%) | rh %
Windgeschwindigkeit in 10 m Höhe (km/h) | wind km/h 10.0
Globalstrahlung (J/cm²) | rs J/cm²/day
Taupunkttemperatur | tdew
Temperatura massima dell'aria (°C) | tmax °C
Velocità media del vento (m/s) | wind m/s
Quota (m) | elevation
velmedia | wind
A1: Rainfall | rain
Port 2: Solar Radiation (W/m2) | rs W/m²
Temp, °C (LGR S/N: 1000001, SEN S/N: 1000001) | tmean °C
RH, % (LGR S/N: 1000001, SEN S/N: 1000001) | rh %
Wind Speed (S-WSB 1000001:2000002-1), mph | wind mph
Date Time, GMT+05:00 | date
Date-Time (UTC-5) | date
Max TemperatureC | tmax °C
MinTempF | tmin °F
Mean Wind SpeedKm/h | wind km/h
Max Wind SpeedKm/h | wind_max km/h
Precipitationmm | rain mm/day
PrecipitationIn | rain in/day
Temp Out | tmean
Out Hum | rh
Hi Temp | tmax
AirTC_Avg | tmean °C
AirTF_Max | tmax °F
WS_ms_Avg | wind m/s
Rain_mm_Tot | rain mm/day
°F Air Temperature | tmean °F
"""


def test_headers_give_their_variable_unit_and_height():
    expected = dict(line.split(" | ") for line in HEADERS.strip().splitlines())
    found = {}
    for header in expected:
        if column := LEXICON.match(header):
            facts = [column.variable.name, column.unit and column.unit.name, column.height]
            found[header] = " ".join(map(str, filter(None, [*facts, column.note])))
    assert found == expected


def test_extremes_soil_indoors_and_words_of_two_meanings_do_not_decide():
    headers = [
        *("En Yüksek Sıcaklık", "Aylık Maksimum Sıcaklık", "Абсолютный максимум", "极端最高气温"),
        *("月最高气温", "حداکثر مطلق دما", "Monatshöchsttemperatur", "Suhu tertinggi"),
        *("Bodentemperatur", "Toprak sıcaklığı", "Температура почвы", "地表温度", "دمای خاک"),
        *("Suhu tanah", "Innentemperatur", "In Temp", "Temp In", "In Hum", "A2: Soil Temperature"),
        *("Ort", "Quota", "HI", "Güneş", "Windrichtung", "净辐射", "TXK", "ppm", "Tmax_Dec"),
        *("PTemp_C_Avg", "RainM", "Rain Rate", "Speed"),
    ]
    assert [header for header in headers if LEXICON.match(header)] == []


@pytest.mark.parametrize(
    "header", ["Temp, °C (LGR S/N: 1000001, LBL: Soil)", "Широта (сажени)", "Осадки (вёдра)"]
)
def test_an_unknown_word_in_brackets_is_not_dropped(header):
    column = LEXICON.match(header)
    assert column is None or column.note


def test_a_greenhouse_does_not_take_the_air_outside_for_its_own():
    lexicon = Lexicon(LOG_COLUMNS, TableOptions())
    assert lexicon.match("Suhu udara").variable.name == "temperature"
    assert not lexicon.matches(["Temp Out", "Outside humidity", "Außentemperatur"])


@pytest.mark.parametrize("kind", ["column", "word", "unit", "month"])
def test_no_word_has_two_meanings(kind):
    meanings = {}
    for meant, words in vocabulary(kind).items():
        for word in words:
            assert meanings.setdefault(plain(word), meant) == meant, word


def test_months_are_those_of_cldr():
    for language in (
        "en",
        "es",
        "fr",
        "pt",
        "id",
        "tr",
        "fa",
        "ar",
        "ar_SY",
        "ru",
        "zh",
        "de",
        "it",
    ):
        for forms in Locale.parse(language).months.values():
            for number, name in [*forms["wide"].items(), *forms["abbreviated"].items()]:
                assert month_named(name) == number, name
    assert [month_named(name) for name in ("KASIM", "ARALIK", "Nop", "VII")] == [11, 12, 11, 7]
    assert not any(map(month_named, ["jui", "Aral", "Otto", "Temp"]))


@pytest.mark.parametrize(
    ("name", "rest", "year", "month"),
    [
        ("Agu 2019", "", 2019, 8),
        ("март 2019 г.", "", 2019, 3),
        ("2019年3月", "", 2019, 3),
        ("2019年", "", 2019, 0),
        ("Konya Şubat 2019", "Konya", 2019, 2),
        ("Des Moines 2019", "Des Moines", 2019, 0),
    ],
)
def test_a_name_gives_its_time(name, rest, year, month):
    label = label_of(name)
    assert (label.rest, label.year, label.month) == (rest, year, month)


@pytest.mark.parametrize(
    ("title", "name", "position"),
    [
        ("Nama Stasiun\t: Citeko\nLintang\t: 6.7 LS\nBujur\t: 106.9 BT", "Citeko", "6.7 S|106.9 E"),
        ("Kode Stasiun: 9\nStasiun: Bogor\nLintang Selatan: 6.5", "Bogor", "6.5 S"),
        ("İSTASYON ADI: Iğdır\nEnlem: 39,9 Boylam: 44,0 Rakım: 856 m", "Iğdır", "39,9|44,0|856 m"),
        ("نام ايستگاه: یزد\nعرض جغرافيايي: ۳۱٫۹ درجه شمالی", "یزد", "31.9° N"),
        ("Станция: Нукус\nШирота 42.5 с.ш., высота, м: 75", "Нукус", "42.5 N|75 m"),
        ("站名：兰州，北纬36度03分，东经103.9°，海拔1517米", "兰州", "36°03'|103.9°|1517 m"),
        ("站名：兰州，纬度：36.05", "兰州", "36.05"),
        ("Breite: 52,4 N Länge: 13,1 O", None, "52,4 N|13,1 E"),
        ("Latitudine 42 N Longitudine 9 O", None, "42 N|9 W"),
        ("Lat 10.2degS Lon 30 degs E", None, "10.2° S|30° E"),
        ("Enlem: 39 derece 54 dakika", None, ""),
    ],
)
def test_a_title_gives_station_and_position(title, name, position):
    rows = [line.split("\t") for line in title.splitlines()]
    assert "|".join(_position_in(rows).values()) == position
    assert _name_in(rows) == name


def test_other_words_around_a_table():
    assert time_in([["TAHUN : 2019"], ["BULAN : MEI"]]).month == 5
    assert wind_height_in([["Скорость ветра на высоте 10 м"]]) == 10
    assert is_summary("YILLIK")
    assert is_total("Rata-rata")
    assert is_note("Источник: ежегодник")


@pytest.mark.parametrize(
    ("language", "names"),
    [
        ("tr", ["Ay", "Maksimum Sıcaklık", "Minimum Sıcaklık"]),
        ("ru", ["Месяц", "Макс. температура, °С", "Мин. температура, °С"]),
        ("zh", ["月份", "平均最高气温（℃）", "平均最低气温（℃）"]),
        ("ar_SY", ["الشهر", "الحرارة العظمى", "الحرارة الصغرى"]),
    ],
)
def test_a_translated_table_gives_the_same_records(read, normals, assert_same, language, names):
    months = normals["month"].map(dict(Locale.parse(language).months["stand-alone"]["wide"]))
    headers = dict(zip(["month", "tmax", "tmin"], names, strict=True))
    assert_same(read(normals.assign(month=months).rename(columns=headers)), read(normals))
