import numpy as np
import pandas as pd
import pytest

from etmap.errors import InputError
from etmap.workflow.et0 import estimate_et0

# FAO-56 Example 17, which gives 5.755 mm/day with no soil heat flux.
BANGKOK = {"lat": 13.73, "lon": 100.5, "elevation": 2, "month": 4, "tmax": 34.8, "tmin": 25.6}
BANGKOK |= {"ea": 2.85, "u2": 2, "sunshine": 8.5}


def bangkok(replaced, columns):
    kept = {name: value for name, value in BANGKOK.items() if name not in replaced.split()}
    return pd.DataFrame([kept | columns])


@pytest.mark.parametrize(
    ("replaced", "columns", "units", "hint"),
    [
        ("u2", {"u2": 172.8}, {"u2": "km/day"}, "km/day"),
        ("u2", {"wind": 172.8}, {"wind": "km/day"}, "--unit wind="),
        ("tmax tmin", {"tmax": 307.95, "tmin": 298.75}, {"tmax": "K", "tmin": "K"}, "ture=K"),
        ("tmax tmin", {"tmax": 94.6, "tmin": 78.1}, {"tmax": "°F", "tmin": "°F"}, "ture=F"),
        ("tmax tmin", {"tmax": 348, "tmin": 256}, {"tmax": "0.1 C", "tmin": "0.1 C"}, "0.1 °C"),
        ("ea", {"rh": 0.664}, {"rh": "fraction"}, "rh=fraction"),
        ("ea", {"ea": 28.5}, {"ea": "mbar"}, "ea=hPa"),
        ("sunshine", {"rs": 262.2}, {"rs": "W/m2"}, "rs=W/m2"),
        ("sunshine", {"rs": 6.293}, {"rs": "kWh/m2/day"}, "rs=kWh/m2/day"),
        ("sunshine", {"sunshine": 255}, {"sunshine": "h/month"}, "sunshine=h/month"),
        ("sunshine", {"sunshine": 69.05}, {"sunshine": "%"}, "%"),
        ("sunshine", {"sunshine": 0.6905}, {"sunshine": "fraction"}, "sunshine=fraction"),
    ],
)
def test_a_unit_is_right_if_declared_and_refused_if_not(replaced, columns, units, hint):
    table = bangkok(replaced, columns)
    in_header = table.rename(columns={name: f"{name} ({unit})" for name, unit in units.items()})
    assert estimate_et0(in_header)["et0"].item() == pytest.approx(5.755, abs=0.02)
    assert estimate_et0(table, unit=units)["et0"].item() == pytest.approx(5.755, abs=0.02)
    with pytest.raises(InputError, match=hint):
        estimate_et0(table)


def test_et0_as_a_months_total(read):
    site = {"lat": 30, "lon": 71, "elevation": 130}
    text = "year,month,ETo (mm/month)\n2020,2,145\n2021,2,140\n,2,140\n"
    assert read(text, **site).values("et0") == pytest.approx(5)
    assert read(text.replace("/month", ""), **site).values("et0") == pytest.approx(5)
    for unit in ("", " (mm/day)"):
        with pytest.raises(InputError, match=r"Try adding: --unit .*=mm/month"):
            read(text.replace(" (mm/month)", unit), **site)
    with pytest.raises(InputError, match="is a day, but"):
        read("date,ETo (mm/month)\n2020-02-20,145\n", **site)
    with pytest.raises(InputError, match="et0=in/day"):
        read("month,et0\n6,0.31\n7,0.29\n", **site)


@pytest.mark.parametrize(
    ("lat", "tmax", "tmin", "months"),
    [
        (64.8, [1, 10, 25, 45, 61, 72, 73, 66, 55, 32, 11, 5], -19, range(1, 13)),  # half possible
        (71.3, [-7, -8, -6, 9, 26, 41, 47, 44, 36, 22, 6, -2], -11, range(1, 13)),  # all possible
        (39.7, [43, 45], -26, [12, 1]),  # a winter that could be a desert's summer
    ],
)
def test_fahrenheit_is_caught_in_cold_places(load, lat, tmax, tmin, months):
    table = pd.DataFrame({"month": months, "tmax": tmax, "tmin": np.add(tmax, tmin)})
    with pytest.raises(InputError, match="°F"):
        load(table, lat=lat, lon=-105)
    if max(tmax) > 57:
        with pytest.raises(InputError, match="°F"):
            load(table, lat=lat, lon=-105, unit="temperature=C")
    assert load(table, lat=lat, lon=-105, unit="temperature=F").values("tmax").max() < 25


@pytest.mark.parametrize(
    "unit", ["temperature=F", "rs=W/m2", "sunshine=h/month", "et0=mm/month", "ea=hPa"]
)
def test_a_unit_meant_for_another_file_does_not_spoil_a_clean_one(read, normals, unit):
    with pytest.raises(InputError, match=r"far too low.*in its header"):
        read(normals.assign(rs=12, et0=3, ea=0.5), unit=unit)


def test_the_unit_of_a_bare_wind_does_not_reach_u2(load, save, normals):
    bare = normals.tail(12).assign(u2=1.85 * 3.6).rename(columns={"u2": "wind"})
    files = [save(normals.head(12), "a.csv"), save(bare, "b.csv")]
    assert load(files, unit="wind=km/h", wind_height=2).values("u2") == pytest.approx(1.85)


def test_one_station_in_fahrenheit_loses_its_possible_values_too(read, normals, said):
    others = [normals.head(12).assign(station=f"S{number}") for number in range(8)]
    odd = normals.tail(12).assign(
        tmax=lambda t: t["tmax"] * 1.8 + 32, tmin=lambda t: t["tmin"] * 1.8 + 32
    )
    stations = read(pd.concat([*others, odd]))
    assert "0977" not in stations.sites.index
    assert "Ávila (0977)" in said(stations, "station-column")


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("u2", -99, "missing-code"),
        ("u2", 99.9, "missing-code"),
        ("rh", 150, "impossible-value"),
        ("sunshine", 20, "impossible-value"),
        ("sunshine", np.inf, "impossible-value"),
        ("rh", "5O", "not-a-number"),
    ],
)
def test_an_isolated_bad_value_is_set_aside_and_its_month_estimated(
    save, load, normals, said, name, value, code
):
    table = normals.head(12).astype({name: object})
    table.loc[2, name] = value
    path = save(table)
    stations = load(path)
    assert np.isnan(stations.values(name)).tolist() == [month == 3 for month in range(1, 13)]
    assert "stations.csv, line 4" in said(stations, code)
    methods = estimate_et0(path)["method"].tolist()
    assert methods == ["penman-monteith"] * 2 + ["boosted"] + ["penman-monteith"] * 9
    with pytest.raises(InputError, match=r"line 4.*--strict"):
        load(path, strict=True)


def test_a_declared_code_passes_quietly(read, normals):
    normals.loc[2, "u2"], normals.loc[3, "rh"] = -99, 88.8
    stations = read(normals, missing=["-99", "88.8"], strict=True)
    assert stations.records[["u2", "rh"]].isna().sum().tolist() == [1, 1]
    assert not stations.findings


def test_values_that_only_look_like_codes_are_kept(read, normals):
    table = normals.head(12).assign(rh=99.9, u2=99, tmin=-99, lon=-99.9, elevation=999)
    stations = read(table, unit={"u2": "km/day", "tmin": "0.1 C"})
    assert stations.records[["rh", "u2", "tmin"]].notna().all(axis=None)
    assert stations.sites[["lon", "elevation"]].iloc[0].tolist() == [-99.9, 999]


def test_like_findings_are_grouped(read, days, said):
    stations = read(days.assign(rh=[150] * 7 + [103] * 53))
    assert len(stations.findings) == 1
    assert "6 more like it" in said(stations, "impossible-value")
    assert np.nanmax(stations.values("rh")) == 100


def test_tmax_below_tmin_in_one_month(read, normals, said):
    normals.loc[2, ["tmax", "tmin"]] = 5, 8
    stations = read(normals)
    assert stations.records.loc[2, ["tmax", "tmin"]].isna().all()
    assert "line 4: Almería (0412), March: tmax 5 is below tmin 8" in said(
        stations, "contradiction"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.rename(columns={"tmax": "tmin", "tmin": "tmax"}), "columns swapped"),
        (lambda t: t.assign(rh_max=30, rh_min=80), "columns swapped"),
        (lambda t: t.assign(ea=5.5), "--unit ea="),
        (lambda t: t.assign(rs=0), "--column rs=none"),
        (lambda t: t.assign(lat=95), "lat and lon swapped"),
        (lambda t: t.assign(lat=4078000, lon=553000), "point layer"),
        (lambda t: t.assign(elevation=11300), "elevation=ft"),
    ],
)
def test_a_column_that_is_wrong_throughout_is_refused(read, normals, change, message):
    with pytest.raises(InputError, match=message):
        read(change(normals))


def test_radiation_above_clear_sky_is_valid(read, days):
    assert not read(days.assign(rs=15.5)).findings  # Rso is 12.4 on the first day


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda t: t.assign(u2=9), "unusual-level"),
        (lambda t: t.assign(tmin=t["tmin"] - 12), "wide-range"),
        (lambda t: t.assign(tmax=t["tmax"] + 16, tmin=t["tmin"] + 16), "unusual-level"),
    ],
)
def test_unusual_means_warn_and_are_kept(read, normals, change, code):
    stations = read(change(normals.tail(12)))
    assert code in [finding.code for finding in stations.findings]
    assert stations.records[["tmax", "tmin", "u2"]].notna().all(axis=None)
