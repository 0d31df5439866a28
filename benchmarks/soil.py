"""The soil's balance: monthly means against real days, and its speed beside pyfao56.

python benchmarks/soil.py DAILY_RECORDS...

The records need ten or more years of days, with rain. The first is timed, and has plain columns.
"""

import logging
import sys
import time

import numpy as np
import pandas as pd
import pyfao56
from timing import hardware

import etmap
from etmap.physics.calendar import DAYS_IN_MONTH

PLAN = pd.DataFrame(
    {
        "crop": ["maize", "wheat", "tomato", "olive", "alfalfa"],
        "planting": ["15 Apr", "1 Dec", "15 Mar", None, None],
        "share": 20,
    }
)
SOILS = ("sand", "loam")
TIMED_YEARS = 30


def as_normals(study: etmap.WaterResult) -> pd.DataFrame:
    """The mean year that a study used, as a table of stations."""
    months = study.climate.merge(study.places, on="zone")
    rain = months["rain_mm"] / DAYS_IN_MONTH[months["month"] - 1]
    columns = ["station", "lat", "lon", "elevation", "month", "tmax", "tmin", "u2", "rh"]
    return months[columns].assign(et0=months["et0_mm_day"], **{"rain (mm/day)": rain})


def errors(records: list[str]) -> pd.DataFrame:
    """For each station, crop and soil, the mean need by real days and by the months' means."""
    rows = []
    for soil in SOILS:
        for record in records:
            by_days = etmap.estimate_irrigation(record, PLAN, soil=soil)
            by_means = etmap.estimate_irrigation(as_normals(by_days), PLAN, soil=soil)
            both = by_days.crops[["zone", "crop"]].assign(
                soil=soil,
                days=by_days.crops["irrigation_mm"],
                means=by_means.crops["irrigation_mm"],
            )
            rows.append(both)
    table = pd.concat(rows)
    return table.assign(percent=100 * (table["means"] / table["days"] - 1))


def thirty_years(record: str) -> pd.DataFrame:
    """One station's days, repeated until they fill the years."""
    days = pd.read_csv(record, parse_dates=["date"])
    days = days[days["station"] == days["station"].iloc[0]].set_index("date")
    days = days[["tmax", "tmin", "rain"]].asfreq("D").ffill()
    dates = pd.date_range("1991-01-01", f"{1990 + TIMED_YEARS}-12-31")
    by_date = days.set_index([days.index.year, days.index.day_of_year])
    years = days.index.year.unique()[1:-1]
    wanted = zip(years[dates.year % len(years)], np.minimum(dates.day_of_year, 365), strict=True)
    table = by_date.loc[list(wanted)].reset_index(drop=True)
    table = table.assign(station="timed", date=dates, lat=32.3, lon=-110.9, elevation=700)
    return table.assign(et0=etmap.estimate_et0(table)["et0"].to_numpy())


def with_pyfao56(days: pd.DataFrame) -> None:
    """The same orchard, year by year, irrigated when half its water is used."""
    weather = pyfao56.Weather()
    weather.z, weather.lat, weather.wndht = 700, 32.3, 2
    given = {"Tmax": days["tmax"], "Tmin": days["tmin"], "Rain": days["rain"], "ETref": days["et0"]}
    table = pd.DataFrame(given).reindex(columns=weather.cnames).assign(MorP="M", RHmin=30, Wndsp=2)
    weather.wdata = table.set_index(days["date"].dt.strftime("%Y-%j"))
    for year in days["date"].dt.year.unique():
        first, last = f"{year}-001", f"{year}-365"
        rule = pyfao56.AutoIrrigate()
        rule.addset(first, last, mad=0.5)
        crop = pyfao56.Parameters(Lini=60, Ldev=90, Lmid=120, Lend=95, Zrini=1.2, Zrmax=1.2)
        pyfao56.Model(first, last, crop, weather, autoirr=rule).run()


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    logging.disable(logging.WARNING)
    records = sys.argv[1:]
    table = errors(records)
    print("| Crop | Cases | Bias, % | Largest error, % | Within 10 % |\n|---|--:|--:|--:|--:|")
    for crop, percent in table.groupby("crop", sort=False)["percent"]:
        worst = percent.iloc[percent.abs().argmax()]
        within = (percent.abs() <= 10).sum()
        print(f"| {crop} | {len(percent)} | {percent.mean():+.1f} | {worst:+.1f} | {within} |")
    print(table[table["percent"].abs() > 10].round().to_string(index=False))

    days, citrus = thirty_years(records[0]), pd.DataFrame({"crop": ["citrus"], "share": 100})
    ours = min(seconds(lambda: etmap.estimate_irrigation(days, citrus, soil="loam")) for _ in "abc")
    theirs = seconds(lambda: with_pyfao56(days))
    print(hardware())
    print(f"{TIMED_YEARS} years of days: etmap {ours:.2f} s, pyfao56 {theirs:.1f} s")


if __name__ == "__main__":
    main()
