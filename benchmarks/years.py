"""Figures for docs/accuracy.md: changes where stations come and go, trends, and dry years.

    python benchmarks/years.py DATA_FOLDER

The folder is that of the test data (see docs/development.md).
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd

import etmap
from etmap.estimate.variation import SPREADS
from etmap.maps.trends import FEWEST_YEARS, dependable, trend

COLORADO = Path(__file__).parents[1] / "stations" / "colorado.geojson"
HALVES = {"baseline": "1948-1972", "period": "1973-1997"}
LONG_RECORDS = ("davis", "de_bilt", "maricopa", "murcia", "palmas")
SITE = ["station", "lat", "lon", "elevation"]


def rms(values):
    return float(np.sqrt(np.nanmean(np.square(values))))


def in_both_halves(records):
    """The records of stations that have five years of every month in each half."""
    counts = records.groupby(["station", records["year"] > 1972, "month"]).size()
    fewest = counts.unstack([1, 2], fill_value=0).min(axis="columns")
    return records[records["station"].map(fewest) >= 5]


def station_noise(records):
    """How far a station's own change lies from that of the stations around it."""
    et0 = etmap.estimate_et0(records)
    means = et0.groupby([*SITE, "month", et0["year"] > 1972], observed=True)["et0"].mean()
    change = 365.25 * means.unstack().diff(axis="columns")[True].groupby(SITE, observed=True).mean()
    lon, lat = (change.index.get_level_values(name).to_numpy() for name in ("lon", "lat"))
    from_others = [
        etmap.Idw().fit(lon[others], lat[others], change[others]).predict(x, y)
        for x, y, others in zip(lon, lat, ~np.eye(len(change), dtype=bool), strict=True)
    ]
    return change.mean(), rms(change - np.array(from_others))


def colorado(data):
    every = pd.read_csv(data / "monthly" / "colorado_1948_1997.csv.gz")
    common = in_both_halves(every)
    mean, noise = station_noise(common)
    print(f"{common['station'].nunique()} common stations: change {mean:.1f}, noise {noise:.1f} mm")
    rows, reference = [], None
    for records, method in ((common, "idw-climate"), (every, "idw-climate"), (every, "idw")):
        options = {"region": COLORADO, "resolution": 0.05, "interpolator": method}
        change = etmap.make_maps(records, **options, **HALVES).arrays["et0_change"]
        region = etmap.make_maps(records, **options, variability=True).zones.iloc[0]
        before, after = (etmap.make_maps(records, **options, period=x) for x in HALVES.values())
        reference = change if reference is None else reference
        rows.append(
            {
                "stations": records["station"].nunique(),
                "interpolator": method,
                "mean change": np.nanmean(change),
                "lowest": np.nanmin(change),
                "highest": np.nanmax(change),
                "rms from common": rms(change - reference),
                "most from common": np.nanmax(np.abs(change - reference)),
                "two runs, rms": rms(after.annual - before.annual - reference),
                "trend a decade": region["trend_mm_decade"],
                "p": region["trend_p"],
            }
        )
    return pd.DataFrame(rows)


def false_alarms(series=20_000):
    """The % of series with no trend that get p < 0.05, here and by the plain test."""
    random, rows = np.random.default_rng(0), []
    for count in (10, 20, 30, 50):
        for persistence in (0, 0.3, 0.6):
            values = random.normal(size=(count + 50, series))
            for year in range(1, len(values)):
                values[year] += persistence * values[year - 1]
            values, years = values[50:], np.arange(count)
            score = sum(np.sign(values[n:] - values[n]).sum(axis=0) for n in years)
            plain = np.abs(score) - 1 > 1.96 * np.sqrt(count * (count - 1) * (2 * count + 5) / 18)
            rising = values + 2 * np.std(values) * years[:, None] / (count - 1)
            alarms, found = (100 * np.mean(trend(years, x)[1] < 0.05) for x in (values, rising))
            rows.append((count, persistence, alarms, 100 * plain.mean(), found))
    return pd.DataFrame(rows, columns=["years", "lag 1", "etmap", "plain", "finds a 2 sd rise"])


def series_of(data):
    """For each long record: its network, and its ET0 with all inputs and from thermometers."""
    files = {"Arizona": "series/arizona", "Spain": "daily/spain_network"}
    for network, path in [*files.items(), *(("Five others", f"daily/{x}") for x in LONG_RECORDS)]:
        days = pd.read_csv(data / f"{path}.csv.gz").drop(columns=["et0", "rain"], errors="ignore")
        measured = etmap.estimate_et0(days, method="penman-monteith")
        bare = days.assign(date=pd.to_datetime(days["date"]))[[*SITE, "date", "tmax", "tmin"]]
        estimated = etmap.estimate_et0(bare.merge(measured[["station", "date"]]))
        for _, truth in whole_years(measured).groupby("station", observed=True):
            yield network, truth, whole_years(estimated).loc[truth.index]


def whole_years(et0):
    """By station and year, the months of the years that have 20 days of each."""
    months = et0.groupby(["station", et0["date"].dt.year, et0["date"].dt.month], observed=True)[
        "et0"
    ]
    return months.mean().where(months.size() >= 20).unstack().dropna()


def dry_years(data):
    """The dry year's excess over the mean in %, with the unseen spread fitted to other networks."""
    records, rows = list(series_of(data)), []
    for network, truth, estimate in records:
        if len(truth) < FEWEST_YEARS:
            continue
        others = [(x, y) for name, x, y in records if name != network]
        row = {"network": network}
        for over, pick in (("year", mean_of_months), ("month", peak_month)):
            pairs = [(pick(x, x), pick(y, x)) for x, y in others]
            spread = np.sqrt(np.mean([(x.var() - y.var()) / y.mean() for x, y in pairs]))
            true, seen = (pick(x, truth).to_numpy() for x in (truth, estimate))
            row |= {
                f"{over}: spread": spread,
                f"{over}: true": 100 * (dependable(true) / true.mean() - 1),
                f"{over}: thermometers": 100 * (dependable(seen) / seen.mean() - 1),
            }
            for name, each in (("held out", spread), ("as shipped", SPREADS[over])):
                dry = dependable(seen, unseen=each * np.sqrt(seen.mean()))
                row[f"{over}: {name}"] = 100 * (dry / seen.mean() - 1)
        rows.append(row)
    return pd.DataFrame(rows).groupby("network").mean().T.reset_index()


def mean_of_months(months, truth):
    return months.mean(axis="columns")


def peak_month(months, truth):
    return months[truth.mean().idxmax()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    logging.getLogger("etmap").setLevel(logging.ERROR)
    for table in (colorado(data), false_alarms(), dry_years(data)):
        print(table.to_string(index=False, float_format="{:.3g}".format), end="\n\n")
