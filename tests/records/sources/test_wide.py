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
    assert_same(stations, read(normals.assign(rain=40.0)))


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
    with pytest.raises(InputError, match="--column tmax=cold"):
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


MONTHS = ",".join(ENGLISH)
NUMBERS = ",".join(map(str, range(1, 13)))
MULTAN = {"lat": 30.2, "lon": 71.4, "elevation": 122}


@pytest.mark.parametrize(
    "text",
    [
        f"Station,{',,'.join(ENGLISH)},\n{',Max,Min' * 12}\nA{',30,15' * 12}",
        f",Tmax{',' * 12}Tmin{',' * 11}\nStation,{MONTHS},{MONTHS}\nA{',30' * 12}{',15' * 12}",
        f",Rain{',' * 12}Tmax{',' * 12}Tmin\nStation{f',{NUMBERS}' * 3}\n"
        f"A{',9' * 12}{',30' * 12}{',15' * 12}",
        f"Element,{MONTHS},Year\nTmax{',30' * 13}\nTmin{',15' * 13}",
        f"Variable,{','.join('EFMAMJJASOND')}\nTmax{',30' * 12}\nTmin{',15' * 12}",
    ],
    ids=["under each month", "side by side", "after rain", "a Year of means", "Spanish initials"],
)
def test_other_yearbook_layouts(read, text):
    records = read(text, **MULTAN).records
    assert records[["step", "tmax", "tmin"]].to_numpy().tolist() == [["normal", 30, 15]] * 12


def test_a_year_from_july_to_june(read):
    text = f"ETo\nYear,{','.join(ENGLISH[6:] + ENGLISH[:6])}\n1999-00{',5' * 6}{',4' * 6}\n"
    records = read(text, **MULTAN).records
    assert records[["year", "month", "et0"]].iloc[[0, -1]].to_numpy().tolist() == [
        [1999, 7, 5],
        [2000, 6, 4],
    ]
    with pytest.raises(InputError, match="as 1999-2000 or 1998-1999"):
        read(text.replace("1999-00", "1999"), **MULTAN)
