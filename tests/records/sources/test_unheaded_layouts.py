"""Layouts in which no header names the variables: SWAT, Meteostat's bulk files, BoM's months."""

import shutil

import pandas as pd
import pytest

from etmap.errors import InputError

SITE = {"lat": 52.1, "lon": 5.2, "elevation": 4}
SWAT = {"tmax": 24.5, "tmin": 11, "rain": 1.5, "rh": 65, "rs": 21, "u2": 2.99}


def first_record(stations, names):
    return stations.records.iloc[0][list(names)].astype(float).to_dict()


@pytest.mark.parametrize(
    "names",
    [
        ["t52152", "p52152", "r52152", "s52152", "w52152"],
        ["tmp_Alder", "pcp_Alder", "hmd_Alder", "slr_Alder", "Alder_wind"],
    ],
)
def test_swat_2012_joins_a_file_for_each_variable(save, load, names):
    values = {"tmp": "24.5,11", "pcp": "1.5", "rh": "0.65", "solar": "21", "wind": "4"}
    for name, (word, value) in zip(names, values.items(), strict=True):
        missing = "-99,-99" if word == "tmp" else "-99.0"
        save(f"20200615\r\n{value}\r\n{missing}\r\n{value}\r\n", f"swat/{name}.txt")
        path = save(f"ID,NAME,LAT,LONG,ELEVATION\n1,{name},52.1,5.2,4\n", f"swat/{word}.txt")
    stations = load(path.parent, wind_height=10)
    assert stations.sites[list(SITE)].to_dict("records") == [SITE]
    assert first_record(stations, SWAT) == pytest.approx(SWAT, abs=0.01)
    assert stations.records.dropna(subset="tmax")["date"].dt.day.tolist() == [15, 17]


def test_swat_plus_joins_files_by_their_position(save, load):
    values = {"a.tmp": "24.5 11", "b.pcp": "1.5", "c.hmd": "0.65", "d.slr": "21", "e.wnd": "4"}
    top = "made up\nnbyr tstep lat lon elev\n 1 0 52.100 5.200 4.000"
    files = [save(f"{top}\n2020 167 {value}\n", name) for name, value in values.items()]
    stations = load(files, wind_height=10)
    assert stations.sites[list(SITE)].to_dict("records") == [SITE]
    assert first_record(stations, SWAT) == pytest.approx(SWAT, abs=0.01)
    assert stations.records["date"].tolist() == [pd.Timestamp("2020-06-15")]
    with pytest.raises(InputError, match="how high the wind"):
        load(files)


def test_swat_plus_in_a_folder_or_zip(save, load, tmp_path):
    values = {"a.tem": "24.5 11", "b.pcp": "1.5", "c.hmd": "0.65", "d.slr": "21", "e.wnd": "4"}
    top = "made up\nnbyr tstep lat lon elev\n 1 0 52.100 5.200 4.000"
    for name, value in values.items():
        save(f"{top}\n2020 167 {value}\n", f"swat/{name}")
    folder = save("date,tmax,tmin\n2020-06-15,30,20\n", "swat/unsaved.tmp").parent
    for source in (folder, shutil.make_archive(tmp_path / "swat", "zip", folder)):
        stations = load(source, wind_height=10)
        assert len(stations.records) == 1
        assert first_record(stations, SWAT) == pytest.approx(SWAT, abs=0.01)
    assert load(folder / "unsaved.tmp", **SITE).values("tmax").tolist() == [30]


def test_a_swat_file_whose_name_tells_no_variable_is_not_guessed(save, load, said):
    save("20200615\n24.5,11\n24.5,11\n", "swat/alder.txt")
    folder = save("20200615\n21\n20\n", "swat/s1.txt").parent
    assert "s1.txt" in said(load(folder, **SITE), "file-skipped")
    assert load(folder, **SITE, column={"rs": "s1"}).records["rs"].tolist() == [21, 20]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("20200615\n24.5,11\n\n24.5,11\n", "blank line"),
        ("20200615\n24.5,11\n24.5\n", "line 3"),
        ("20201315\n24.5,11\n24.5,11\n", "first date"),
    ],
)
def test_a_swat_file_with_doubtful_dates_is_refused(save, load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(save(text, "tmp1.txt"), **SITE)


@pytest.mark.parametrize(
    "text",
    [
        "2020-06-15,17.0,11.0,24.5,1.5,,120,14.4,,1013.2,540\n",
        "2020,6,17.0,11.0,24.5,45.0,14.4,1013.2,16200\n",
    ],
)
def test_meteostats_days_and_months_need_no_header(save, load, text):
    wanted = {"tmax": 24.5, "tmin": 11, "rain": 1.5, "u2": 2.99, "sunshine": 9}
    stations = load(save(text, "06260.csv"), **SITE)
    assert first_record(stations, wanted) == pytest.approx(wanted, abs=0.01)
    with pytest.raises(InputError, match="taken for"):
        load(save(text, "mine.csv"), **SITE)


def test_meteostats_hours_are_in_utc(save, load):
    hours = pd.date_range("2020-06-14", periods=72, freq="h")
    peak = pd.Timestamp("2020-06-14 23:00")  # the next morning in the east
    rows = (
        f"{hour:%Y-%m-%d,%H},{31.0 if hour == peak else 22.0 + hour.hour % 5},15.0,65,0.0,,120,"
        "14.4,,1013.2,,3\n"
        for hour in hours
    )
    records = load(save("".join(rows), "47662.csv"), lat=35.7, lon=139.8, elevation=20).records
    assert records.set_index("date")["tmax"].idxmax() == pd.Timestamp("2020-06-15")


def test_boms_product_code_names_the_months_across(save, load):
    header = (
        "Product code,Station Number,Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Annual"
    )
    for code, value in {1: 93, 2: 24.5, 3: 11.5, 4: 14}.items():
        row = f"IDCJAC000{code},066062,2020,{f'{value},' * 11}null,null"
        path = save(f"{header}\n{row}\n", f"bom/IDCJAC000{code}_066062_Data12.csv")
    stations = load(path.parent, lat=-33.9, lon=151.2, elevation=39)
    wanted = {"tmax": 24.5, "tmin": 14, "rain": 3, "rs": 11.5}
    assert stations.sites.index.tolist() == ["066062"]
    assert first_record(stations, wanted) == pytest.approx(wanted)
