import pytest

from etmap.errors import InputError


def rows(normals, first, second):
    return "".join(
        "".join(f"{value:10.2f}" for value in (row[first], row[second], row.rh, 172.8, 7, 12, 3))
        + "\r\n"
        for _, row in normals.head(12).iterrows()
    )


@pytest.fixture
def pen(normals):
    return '"Location 1","ALMERIA",25,36.85,"N.L.",-2.40," 01"\r\n' + rows(normals, "tmax", "tmin")


@pytest.fixture
def pem(normals):
    head = "CROPWAT 8.0 Climate data\n 0   3\nSpain\nALMERIA\n25.00\n  36.85   -2.40\n"
    return head + rows(normals, "tmin", "tmax")


def test_climwat(load, save, pen, normals):
    stations = load(save(pen, "A.PEN"))
    assert stations.sites.loc["ALMERIA"].tolist() == ["ALMERIA", 36.85, -2.4, 25, "given"]
    assert stations.values("tmax").tolist() == normals["tmax"].head(12).tolist()
    assert stations.records.iloc[0][["u2", "sunshine", "rs", "et0"]].tolist() == pytest.approx(
        [2, 7, 12, 3]
    )


@pytest.mark.parametrize("lat", ['36.85,"S.L."', '-36.85,"S.L."', '-36.85,"N.L."'])
def test_south_by_tag_or_sign(load, save, pen, lat):
    assert load(save(pen.replace('36.85,"N.L."', lat), "a.pen")).sites["lat"].item() == -36.85


@pytest.mark.parametrize("name", ["a.PEM", "a.pen"])
def test_cropwat_has_tmin_first(load, save, pen, pem, assert_same, name):
    assert_same(load(save(pem, name)), load(save(pen, "b.pen")))


def test_an_export_folders_rain_files_are_no_stations(load, save, pen, tmp_path):
    files = [save(pen, "out/a.pen"), save('"ALMERIA","",0\n' + "1\t2\t3\n" * 12, "out/a.cli")]
    for source in (tmp_path / "out", files):
        stations = load(source)
        assert (len(stations.sites), stations.findings) == (1, ())


def test_options_for_other_files_leave_the_fixed_units_alone(load, save, pen):
    assert load(save(pen, "a.pen"), unit=["wind=m/s", "u2=m/s"], wind_height=10).values(
        "u2"
    ) == pytest.approx(2)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-72], "11 months"),
        (lambda text: text[:-15], "line 13: has 6 values"),
        (lambda text: text.partition("\n")[2], "line 1: a CLIMWAT file starts"),
    ],
)
def test_a_damaged_pen(load, save, pen, damage, message):
    with pytest.raises(InputError, match=message):
        load(save(damage(pen), "a.pen"))
