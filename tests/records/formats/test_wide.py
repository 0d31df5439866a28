import pandas as pd
import pytest

from etmap.errors import InputError

SITE = ["station", "name", "lat", "lon", "elevation"]
ENGLISH = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
PORTUGUESE = ["JAN", "FEV", "MAR", "ABR", "MAI", "JUN", "JUL", "AGO", "SET", "OUT", "NOV", "DEZ"]
ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]


def yearbook(normals, months=ENGLISH, keys=SITE):
    long = normals.melt([*keys, "month"], var_name="Element")
    wide = long.pivot_table("value", [*keys, "Element"], "month").set_axis(months, axis="columns")
    return wide.assign(Annual=wide.mean(axis="columns")).reset_index()


@pytest.mark.parametrize("months", [ENGLISH, PORTUGUESE, ROMAN, list("JFMAMJJASOND"), range(1, 13)])
def test_months_across(read, normals, assert_same, months):
    assert_same(read(yearbook(normals, months)), read(normals))


def test_a_yearbook_as_printed(read, normals, assert_same):
    table = yearbook(normals.assign(Rain=40.0, u2=normals["u2"] * 3.6)).astype(object)
    table.insert(6, "Unit", table["Element"].map({"u2": "km/h", "tmax": "°C", "Rain": "mm"}))
    table["Element"] = table["Element"].replace(
        {"tmax": "Mean max. temperature", "rh": "Humidity (%)"}
    )
    table.loc[table["station"].duplicated(), SITE] = ""
    stations = read(f"Table 4. Climate\n\n{table.to_csv(index=False, sep=';')}\nSource: yearbook\n")
    assert_same(stations, read(normals))
    assert "Rain (mm)" in stations.sources[0].unused


def test_years_down_and_months_across(read, normals, assert_same):
    series = pd.concat([normals.assign(year=2019), normals.assign(year=2020, rh=50)])
    assert_same(read(yearbook(series, keys=[*SITE, "year"])), read(series))


def test_a_sheet_or_file_for_each_variable(load, save, normals, assert_same, tmp_path):
    heat = normals[[*SITE, "month", "tmax", "tmin"]]
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, own in yearbook(heat).groupby("Element"):
            own = own.drop(columns="Element")
            own.to_excel(book, sheet_name=name, index=False)
            save(own, f"named/{name}_1991-2020.csv")
            save(own, f"unnamed/{'hot' if name == 'tmax' else 'cold'}.csv")
    assert_same(load(tmp_path / "book.xlsx"), load(heat))
    assert_same(load(tmp_path / "named"), load(heat))
    with pytest.raises(InputError, match='--column "tmax=cold"'):
        load(tmp_path / "unnamed")
    assert_same(load(tmp_path / "unnamed", column=["tmax=hot", "tmin=cold"]), load(heat))


@pytest.mark.parametrize(
    "form", ["{name}_{number}", "{name}{number:02}", "{month} {name}", "{name}_{month}"]
)
def test_a_column_for_each_variable_and_month(read, normals, assert_same, form):
    wide = normals.pivot_table(["tmax", "tmin", "rh", "u2", "sunshine"], SITE, "month")
    wide.columns = [
        form.format(name=name, number=at, month=ENGLISH[at - 1]) for name, at in wide.columns
    ]
    assert_same(read(wide.reset_index()), read(normals))


def test_a_row_for_each_value(read, days, assert_same):
    tidy = days.melt(["station", "lat", "lon", "elevation", "date"], var_name="element")
    assert_same(read(tidy), read(days))
