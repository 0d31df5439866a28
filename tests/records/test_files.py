import gzip
import subprocess
import sys
import zipfile

import geopandas
import pandas as pd
import pytest
import xlwt

from etmap.errors import InputError, LimitError
from etmap.export.tables import csv_text
from etmap.tables import limits
from etmap.workflow.et0 import estimate_et0
from etmap.workflow.maps import make_maps
from etmap.workflow.stations import source_files


def as_points(table, crs=4326):
    points = geopandas.points_from_xy(table["lon"], table["lat"], crs=4326)
    return geopandas.GeoDataFrame(table.drop(columns=["lat", "lon"]), geometry=points).to_crs(crs)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_gz_folder_zip_and_wildcard(load, save, normals, assert_same, tmp_path):
    clean, text = load(normals), normals.to_csv(index=False)
    assert_same(load(save(gzip.compress(text.encode()), "s.CSV.GZ")), clean)
    save(normals.head(12), "in/a.csv")
    save(normals.tail(12).to_csv(index=False, sep="\t"), "in/deeper/b.tsv")
    for litter in ("in/~$book.xlsx", "in/.hidden.csv", "in/photo.jpg"):
        save(b"\0\1", litter)
    for sources in (tmp_path / "in", [tmp_path / "in" / "*.csv", tmp_path / "in"]):
        assert_same(stations := load(sources), clean, findings=["file-unused"])
        assert stations.findings[0].message.endswith("station records: photo.jpg.")
    assert [path.name for path in source_files(tmp_path / "in")] == ["a.csv", "b.tsv"]
    archive = zipped(tmp_path / "s.zip", {"x/s.csv": text, "__MACOSX/x/._s.csv": "\0"})
    assert_same(load(archive), clean)


def test_other_files_in_a_folder_are_skipped_aloud(load, save, normals, said, tmp_path):
    save(normals, "in/a.csv")
    save("Notes on the stations.", "in/readme.txt")
    assert "readme.txt" in said(load(tmp_path / "in"), "file-skipped")
    save(normals.rename(columns={"u2": "wind"}), "in/b.csv")
    with pytest.raises(InputError, match=r"b\.csv"):
        load(tmp_path / "in")


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_workbooks(load, days, assert_same, tmp_path, suffix):
    path = tmp_path / f"book.{suffix}"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Made up"]}).to_excel(book, sheet_name="Notes")
        days.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert_same(load(path), load(days))


@pytest.mark.parametrize("headers", [["Kuu", "Ylin", "Alin"], ["month", "Ylin", "Alin"]])
def test_a_sheet_of_numbers_is_not_skipped_silently(load, normals, said, tmp_path, headers):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        normals.to_excel(book, sheet_name="Spain", index=False)
        normals[["month", "tmax", "tmin"]].to_excel(book, sheet_name="Wien", header=headers)
    assert "[Wien]" in said(load(tmp_path / "book.xlsx"), "file-skipped")


def test_old_excel_with_numbers_for_ids(load, normals, assert_same, tmp_path):
    normals["station"] = normals["station"].astype(int)
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([list(normals), *normals.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(tmp_path / "old.xls")
    stations = load(tmp_path / "old.xls")
    assert stations.sites.index.tolist() == ["412", "977"]
    assert_same(stations, load(normals))


def test_a_sheet_for_each_station_and_one_of_sites(load, normals, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        for name, own in normals.groupby("name"):
            own[["month", "tmax", "tmin"]].to_excel(book, sheet_name=name, index=False)
        normals.iloc[::12, 1:5].to_excel(book, sheet_name="Sites", index=False)
    assert load(path).sites["elevation"].to_dict() == {"Almería": 25, "Ávila": 1130}
    assert load(path, sheet="ávila", sites=path).sites["elevation"].tolist() == [1130]
    with pytest.raises(InputError, match="Did you mean Ávila"):
        load(path, sheet="Avila")


@pytest.mark.parametrize(("suffix", "crs"), [("gpkg", 25830), ("shp", 3857), ("geojson", 4326)])
def test_point_layers_in_any_crs(load, normals, assert_same, tmp_path, suffix, crs):
    path = tmp_path / f"points.{suffix}"
    as_points(normals, crs).to_file(path)
    assert_same(load(path), load(normals))
    parts = {part.name: part.read_bytes() for part in source_files(path)}
    assert_same(load(zipped(tmp_path / "points.zip", parts)), load(normals))


def test_frames_are_read_and_left_alone(load, normals, assert_same):
    before = normals.copy()
    stations = load(normals)
    stations.records.loc[0, "tmax"] = 0
    assert_same(load(as_points(normals, 25830).set_index("station")), load(normals))
    assert_same(load(normals.convert_dtypes()), load(normals))
    pd.testing.assert_frame_equal(normals, before)


def test_a_series_of_et0(load, days):
    series = pd.Series(1.5, index=pd.DatetimeIndex(days["date"]), name="et0")
    assert load(series, need_position=False).records["date"].tolist() == days["date"].tolist()


def test_a_layer_must_be_points_with_a_crs(load, normals):
    layer = as_points(normals, 25830)
    with pytest.raises(InputError, match="CRS is missing"):
        load(layer.set_crs(None, allow_override=True))
    with pytest.raises(InputError, match="--region"):
        load(layer.set_geometry(layer.buffer(10)))


def test_etmaps_own_output_reads_back(read, normals, days):
    normals["station"] = normals["station"].replace({"0412": "=SUM(A1)", "0977": "-7"})
    written = estimate_et0([normals, days], method="hargreaves")
    again = read(csv_text(written))
    assert again.sites.index.tolist() == ["-7", "=SUM(A1)", "A1"]
    assert again.records["step"].value_counts().to_dict() == {
        "daily": 60,
        "normal": 24,
        "monthly": 0,
    }
    assert again.values("et0") == pytest.approx(written["et0"].to_numpy(), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.csv.gz", gzip.compress(b"month,tmax\n" * 99, mtime=0)[:-9], "cut short"),
        ("s.zip", b"PK\3\4 cut", "damaged"),
        ("s.xlsx", b"month,tmax", "workbook"),
        ("s.gpkg", b"month,tmax", "point layer"),
    ],
)
def test_damaged_files(load, save, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load(save(content, name))


def test_a_missing_file_or_an_empty_folder(load, save, normals, tmp_path):
    with pytest.raises(InputError, match="holds no file"):
        load(tmp_path)
    with pytest.raises(InputError, match=r"Did you mean stations\.csv"):
        load(save(normals).with_name("station.csv"))


@pytest.mark.parametrize(
    ("limit", "most", "what"),
    [
        ("MOST_ROWS", 23, "rows"),
        ("MOST_COLUMNS", 10, "columns"),
        ("MOST_STATIONS", 1, "stations"),
        ("MOST_BYTES", 1000, "bytes"),
    ],
)
def test_limits(load, save, normals, monkeypatch, tmp_path, limit, most, what):
    text = normals.to_csv(index=False)
    normals.to_excel(tmp_path / "s.xlsx", index=False)
    packed = save(gzip.compress(text.encode()), "s.gz"), zipped(tmp_path / "s.zip", {"s.csv": text})
    monkeypatch.setattr(limits, limit, most)
    for path in (save(text), tmp_path / "s.xlsx", *packed):
        with pytest.raises(LimitError, match=f"limit of {most:,} {what}"):
            load(path)


def test_rows_are_counted_over_all_files(load, save, normals, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 23)
    with pytest.raises(LimitError, match="files before it"):
        load([save(normals.head(12), "a.csv"), save(normals.tail(12), "b.csv")])


def test_a_plain_csv_loads_no_heavy_library(colorado_csv):
    script = (
        "import sys; from etmap.workflow.stations import ReadOptions, load_stations; "
        "load_stations(sys.argv[1], ReadOptions()); "
        "print({'geopandas', 'scipy', 'pooch', 'requests'} & sys.modules.keys())"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, colorado_csv], capture_output=True, check=True
    )
    assert run.stdout.strip() == b"set()"


@pytest.mark.parametrize("maps", [".", "maps/first"])
def test_earlier_results_in_a_folder_are_not_records(
    load, save, normals, assert_same, tmp_path, maps
):
    records = save(normals.drop(columns="u2"), "records.csv")
    make_maps(tmp_path, "Spain", tmp_path / maps, resolution=1)
    assert_same(load(tmp_path), load(records), findings=["file-unused"])
    assert source_files(tmp_path) == [records]

    save(csv_text(estimate_et0(records)), "et0.csv")
    assert_same(load(tmp_path), load(records), findings=["file-skipped", "file-unused"])
    records.unlink()
    assert "et0" in load(tmp_path).records


def test_a_station_on_a_steep_shore_is_not_put_on_the_sea_floor(load, normals):
    monterey = normals.head(12).drop(columns="elevation").assign(lat=36.8, lon=-121.8)
    assert 0 <= load(monterey).sites["elevation"].item() < 50
