"""Measure the bundled model's accuracy and rewrite docs/accuracy.md.

    python benchmarks/accuracy.py DATA

DATA holds monthly/world.csv.gz and daily/. The whole of `etmap train`, with the calibration of its
intervals, is run again for each of ten held-out folds, which takes about 15 minutes of one core.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import StrictUndefined, Template

from etmap import metrics
from etmap.estimate import drivers
from etmap.estimate.methods import evaluate
from etmap.estimate.model.boosted import fit_boosted
from etmap.estimate.model.examples import FOLDS, Examples, folds_of
from etmap.estimate.model.intervals import ANNUAL_SHARE, LEVEL
from etmap.estimate.model.modelfile import BUNDLED_MODEL, load_model
from etmap.estimate.model.training import train
from etmap.estimate.weather import INPUT_FIELDS, weather_of
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.records.aggregate import to_monthly, to_normals
from etmap.records.stationset import StationSet
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations

HERE = Path(__file__).parent
LONG_RECORDS = ("davis", "de_bilt", "maricopa", "murcia", "palmas")
FOLD_SEED = 2024
DRAWS = 20
MEASURED = {
    "Temperature only": (),
    "+ radiation": ("rs",),
    "+ humidity": ("ea",),
    "+ humidity, radiation": ("ea", "rs"),
    "+ wind": ("u2",),
    "+ wind, radiation": ("u2", "rs"),
    "+ humidity, wind": ("ea", "u2"),
}


@dataclass
class Fold:
    """Observed stations, and a model that never saw them."""

    stations: StationSet
    model: object


def trial(stations, model=None, *, measured=(), full=()):
    """Each record's own ET0 beside estimates made without it; `full` stations keep everything."""
    weather, records = weather_of(stations), stations.records
    keeps = records["station"].isin(full).to_numpy()
    shown = records[["station", "step", "month", "year", "date", "tmax", "tmin"]].assign(
        **{n: np.where(keeps | (n in measured), getattr(weather, n), np.nan) for n in INPUT_FIELDS}
    )
    shown = replace(stations, records=shown)
    estimate, hargreaves, pmt = (
        evaluate(shown, method=method, model=model if method == "auto" else None)[0]
        for method in ("auto", "hargreaves", "pmt")
    )
    table = records[["station", "month"]].astype({"station": str})
    return table.assign(
        truth=stations.values("et0"),
        model=estimate.et0,
        half_width=estimate.half_width,
        hargreaves=hargreaves.et0,
        formula_half_width=hargreaves.half_width,
        pmt=pmt.et0,
        stand_ins=drivers.with_stand_ins(weather_of(shown)).penman_monteith(),
    )[~keeps].dropna()


def over(folds, **options):
    return pd.concat([trial(fold.stations, fold.model, **options) for fold in folds])


def summary(table):
    """Scores of a trial, under the names that the page's template uses."""
    error = table.drop(columns=["station", "month"]).sub(table["truth"], axis="index")
    names = ("model", "hargreaves", "pmt", "stand_ins")
    return {
        **{n: metrics.rmse(observed=table["truth"], predicted=table[n]) for n in names},
        **{f"{name}_bias": error[name].mean() for name in names},
        "stations": table["station"].nunique(),
        "half_width": table["half_width"].mean(),
        "covered": (error["model"].abs() <= table["half_width"]).mean(),
        **{
            f"{name}_covered": (error[name].abs() <= table["formula_half_width"]).mean()
            for name in ("hargreaves", "pmt")
        },
    }


def summaries(table, groups):
    return {name: summary(part) for name, part in table.groupby(table["station"].map(groups))}


def climates(examples):
    weather, humidity = examples.climate.weather, examples.drivers[..., 0].mean(axis=1)
    tmean = (weather.tmax + weather.tmin) / 2
    rules = {
        "Hot and dry": (humidity < 0.55) & (tmean.mean(axis=1) >= 18),
        "Cool and dry": humidity < 0.55,
        "Tropical": tmean.min(axis=1) >= 18,
        "Cold": tmean.min(axis=1) < -3,
    }
    return pd.Series(np.select(list(rules.values()), list(rules), "Temperate"), examples.ids)


def country_folds(countries, observed):
    """Whole countries, the largest first, each into the fold with the fewest stations so far."""
    sizes, fold_of = np.zeros(FOLDS), {}
    for country, size in pd.Series(observed + 0.1).groupby(countries).sum().nlargest(999).items():
        fold_of[country] = sizes.argmin()
        sizes[fold_of[country]] += size
    return np.array([fold_of[country] for country in countries])


def trained(examples):
    return train(examples, fit_boosted, seed=0, report=lambda done, total: None)


def held_out(world, examples, folds, pool):
    models = pool.map(trained, [examples[folds != fold] for fold in range(FOLDS)])
    return [
        Fold(world.select(examples.ids[examples.observed & (folds == fold)]), model)
        for fold, model in enumerate(models)
    ]


def annual(table):
    days = DAYS_IN_MONTH[table["month"] - 1]
    sums = table.drop(columns=["station", "month"]).mul(days, axis="index")
    sums = sums.groupby(table["station"]).sum()
    error = sums[["model", "hargreaves"]].sub(sums["truth"], axis="index")
    share = error["model"].abs() / sums["half_width"]
    return {
        **(error**2).mean() ** 0.5,
        "share": share.quantile(LEVEL),
        "covered": (share <= ANNUAL_SHARE).mean(),
    }


def part_year(folds, months):
    """Only so many months in a row, from a random first one."""

    def cut(stations):
        first = np.random.default_rng(0).integers(12, size=len(stations.sites))
        since = (stations.values("month") - first[stations.site_rows()]) % 12
        return stations.where(since < months)

    return summary(over([Fold(cut(fold.stations), fold.model) for fold in folds]))


def each_year_alone(months):
    """Whole years of a monthly series, each as a station of its own."""
    records = months.records.dropna(subset=["tmax", "tmin"])
    label = records["station"].astype(str) + "/" + records["year"].astype(str)
    records = records.assign(station=label)[label.map(label.value_counts()) == 12]
    ids = pd.Index(sorted(set(records["station"])))
    sites = months.sites.loc[[id_.rpartition("/")[0] for id_ in ids]].set_axis(ids)
    records = records.astype({"station": "category"}).sort_values(["station", "month"])
    return StationSet(sites, records.reset_index(drop=True))


def by_step(days):
    months = to_monthly(days)
    sets = {
        "Normals": to_normals(days),
        "Months of a series": months,
        "Months of a single year": each_year_alone(months),
        "Days": days,
    }
    return {step: summary(trial(stations)) for step, stations in sets.items()}


def with_full_neighbours(stations, model):
    """RMSE at the other stations when the stations of none, five or half of the places are full."""
    place = stations.sites[["lat", "lon"]].round(1).apply(tuple, axis="columns").factorize()[0]
    rng, places = np.random.default_rng(0), place.max() + 1
    row = {"stations": len(place)}
    for name, count in {"five": 5, "half": places // 2}.items():
        draws = [
            stations.sites.index[np.isin(place, rng.permutation(places)[:count])]
            for _ in range(DRAWS)
        ]
        after = pd.concat([trial(stations, model, full=full) for full in draws])
        alone = trial(stations, model)
        before = pd.concat([alone[~alone["station"].isin(full)] for full in draws])
        row[name] = {"before": summary(before), "after": summary(after)}
    return row


def measure(data, pool):
    read = partial(load_stations, options=ReadOptions())
    world = read(data / "monthly" / "world.csv.gz")
    examples = Examples.of(world)
    listing = pd.read_csv(data / "monthly" / "world.csv.gz", usecols=["station", "country"])
    country = listing.groupby("station")["country"].first().fillna("").reindex(examples.ids)
    cells = held_out(world, examples, folds_of(examples.places(1), FOLD_SEED), pool)
    abroad = held_out(world, examples, country_folds(country.to_numpy(), examples.observed), pool)
    spain = read(data / "daily" / "spain_network.csv.gz")
    long_records = read([data / "daily" / f"{name}.csv.gz" for name in LONG_RECORDS])

    local = {"Spanish irrigation network": with_full_neighbours(to_normals(spain), None)}
    for name in ("Iran", "Turkey"):
        ids = country.index[country.str.startswith(name)]
        (fold,) = (fold for fold in abroad if fold.stations.sites.index.isin(ids).any())
        local[name] = with_full_neighbours(fold.stations.select(ids), fold.model)
    distance = pd.concat(
        pd.Series(fold.model.domain.distance_km(seen.climate), seen.ids)
        for fold in abroad
        for seen in [examples[np.isin(examples.ids, fold.stations.sites.index)]]
    )
    bands = pd.cut(distance, [0, 200, 500, np.inf], labels=["0-200", "200-500", "Over 500"])
    near, far, climate = over(cells), over(abroad), climates(examples)
    return {
        "about": load_model().about,
        "megabytes": BUNDLED_MODEL.stat().st_size / 1e6,
        "cells": summary(near),
        "countries": summary(far),
        "inputs": {name: summary(over(cells, measured=kept)) for name, kept in MEASURED.items()},
        "climates": summaries(near, climate),
        "climates_abroad": summaries(far, climate),
        "distances": summaries(far, bands),
        "annual": annual(near),
        "annual_abroad": annual(far),
        "annual_share": ANNUAL_SHARE,
        "part_year": {months: part_year(cells, months) for months in (9, 6, 3, 1)},
        "networks": {
            "Spain, 13 stations": by_step(spain),
            "Five long records": by_step(long_records),
        },
        "local": local,
        "draws": DRAWS,
    }


def page(figures):
    source = (HERE / "accuracy.md.j2").read_text(encoding="utf-8")
    template = Template(
        source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return template.render(
        mm="{:.2f}".format,
        signed="{:+.2f}".format,
        percent=lambda share: f"{100 * share:.0f} %",
        **figures,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds monthly/ and daily/")
    parser.add_argument("--workers", type=int, default=2, help="folds trained at a time")
    parser.add_argument("--output", type=Path, default=HERE.parent / "docs" / "accuracy.md")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.workers) as pool:
        figures = measure(arguments.data, pool)
    arguments.output.write_text(page(figures), encoding="utf-8", newline="\n")
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
