"""Measure the world climate and the bundled model, and rewrite their part of docs/accuracy.md.

    python benchmarks/accuracy.py DATA

DATA is as for rebuild.py, with daily/ too. Both are rebuilt without each of fifteen sets of
stations, and tested there. That takes about six minutes of one core.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import rebuild
from jinja2 import StrictUndefined, Template

from etmap import metrics
from etmap.climate import world
from etmap.estimate import drivers
from etmap.estimate.holdout import FOLDS, countries_of, folds_of, joined, places_of
from etmap.estimate.records import weather_of
from etmap.estimate.stations import evaluate
from etmap.estimate.world import world_half_width, world_rain_factor, world_weather
from etmap.maps.source import ANNUAL_SHARE
from etmap.methods import INPUTS
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.records.aggregate import to_monthly, to_normals
from etmap.settings.estimating import MethodSettings
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "accuracy.md"
BY_HAND = "<!-- The rest of this page is edited by hand"
FOLD_SEED = 2024
DRAWS = 20
FARMS = {"arizona_azmet": "Arizona", "california_cimis": "California", "spain_siar": "Spain"}
LONG_RECORDS = {
    "davis": "farm",
    "de_bilt": "open",
    "maricopa": "farm",
    "murcia": "farm",
    "palmas": "open",
}
MEASURED = {
    "Rain": ("rain",),
    "Radiation": ("rs",),
    "Humidity": ("ea",),
    "Humidity and radiation": ("ea", "rs"),
    "Wind": ("u2",),
    "Wind and radiation": ("u2", "rs"),
    "Humidity and wind": ("ea", "u2"),
}
COLUMNS = "station lat lon elevation month tmax tmin ea u2 rs rain et0"
MONTHS_KNOWN = (6, 3, 1)


def trial(stations, site, *, measured=(), full=(), warming=0):
    """Each record's own ET0 beside estimates made without it; `full` stations keep everything."""
    known, records = (
        vars(weather_of(stations)) | {"rain": stations.values("rain")},
        stations.records,
    )
    keeps = records["station"].isin(full).to_numpy()
    shown = records[["station", "step", "month", "year", "date", "tmax", "tmin"]].assign(
        **{n: np.where(keeps | (n in measured), known[n], np.nan) for n in (*INPUTS, "rain")}
    )
    shown = replace(stations, records=shown)
    model, hargreaves = (
        evaluate(shown, MethodSettings(method=method, site=site, warming=warming))[0]
        for method in ("auto", "hargreaves")
    )
    table = records[["station", "year", "month"]].astype({"station": str})
    return table.assign(
        truth=stations.values("et0"),
        model=model.et0,
        half_width=model.half_width,
        hargreaves=hargreaves.et0,
        formula_half_width=hargreaves.half_width,
        stand_ins=drivers.with_stand_ins(weather_of(shown)).penman_monteith(),
    )[~keeps].dropna(subset=["truth", "model"])


def world_trial(stations, site):
    """The same with the world climate alone in the place of the model, and with its rain."""
    place = {name: stations.sites[name].to_numpy() for name in ("lon", "lat", "elevation")}
    et0 = world_weather(**place, site=site).penman_monteith()
    rain = world.world_climate(**place).rain
    cells = stations.records["month"].to_numpy() - 1, stations.site_rows()
    columns = {
        "model": et0[cells],
        "half_width": world_half_width(et0, elevation=place["elevation"])[cells],
        "rain": rain[cells],
        "true_rain": stations.values("rain"),
    }
    table = trial(stations, site)
    return table.assign(**{name: values[table.index] for name, values in columns.items()})


def part_year(stations, months):
    """Only so many months in a row, from a random first one."""
    first = np.random.default_rng(0).integers(12, size=len(stations.sites))
    return stations.where((stations.values("month") - first[stations.site_rows()]) % 12 < months)


def trials(stations):
    """Every test of some held-out stations, by its name."""
    return {
        **{site: trial(stations, site) for site in ("farm", "open")},
        **{f"world {site}": world_trial(stations, site) for site in ("farm", "open")},
        **{name: trial(stations, "open", measured=kept) for name, kept in MEASURED.items()},
        **{months: trial(part_year(stations, months), "open") for months in MONTHS_KNOWN},
    }


def with_full_neighbours(stations):
    """Trials of the other stations, before and after five or half of the places are made full."""
    place = stations.sites[["lat", "lon"]].round(1).apply(tuple, axis="columns").factorize()[0]
    rng, places, alone, result = (
        np.random.default_rng(0),
        place.max() + 1,
        trial(stations, "farm"),
        {},
    )
    for name, count in {"five": 5, "half": places // 2}.items():
        draws = [
            stations.sites.index[np.isin(place, rng.permutation(places)[:count])]
            for _ in range(DRAWS)
        ]
        before = pd.concat([alone[~alone["station"].isin(full)] for full in draws])
        after = pd.concat([trial(stations, "farm", full=full) for full in draws])
        result[name] = {"before": summary(before), "after": summary(after)}
    return result


def summary(table):
    """Scores of a trial, under the names that the page's template uses."""
    names = ("model", "hargreaves", "stand_ins")
    error = table[list(names)].sub(table["truth"], axis="index")
    scores = {name: metrics.rmse(observed=table["truth"], predicted=table[name]) for name in names}
    return scores | {
        "share": scores["model"] / scores["hargreaves"],
        "bias": error["model"].mean(),
        "stations": table["station"].nunique(),
        "half_width": table["half_width"].mean(),
        "covered": (error["model"].abs() <= table["half_width"]).mean(),
        "formula_covered": (error["hargreaves"].abs() <= table["formula_half_width"]).mean(),
    }


def totals(table, by):
    """In mm, from months."""
    days = DAYS_IN_MONTH[table["month"] - 1]
    values = table[["truth", "model", "half_width", "hargreaves"]].mul(days, axis="index")
    groups = values.groupby([table[name] for name in by])
    return groups.sum()[groups.size() == 12]


def annual(table):
    sums = totals(table, ["station"])
    error = sums[["model", "hargreaves"]].sub(sums["truth"], axis="index")
    covered = error["model"].abs() <= ANNUAL_SHARE * sums["half_width"]
    return {**(error**2).mean() ** 0.5, "covered": covered.mean()}


def rain_scores(table):
    table = table.dropna(subset="true_rain")
    truth, rain, factor = table["true_rain"], table["rain"], world_rain_factor(table["rain"])
    sums = table.groupby("station")[["rain", "true_rain"]].sum()
    return {
        "covered": truth.between(rain / factor, rain * factor).mean(),
        "annual_error": (sums["rain"] / sums["true_rain"] - 1).abs().median(),
    }


def long_record(days, site):
    """By step, and how the years' totals move: mm a decade, and the gain for 2 °C."""
    months = trial(to_monthly(days), site)
    years = totals(months, ["year"])
    trends = {name: 10 * np.polyfit(years.index.astype(float), years[name], 1)[0] for name in years}
    full, warm = (
        evaluate(days, MethodSettings(method="penman-monteith", warming=degrees))[0].et0
        for degrees in (0, 2)
    )
    return {
        "site": site,
        "years": len(years),
        "normals": summary(trial(to_normals(days), site)),
        "months": summary(months),
        "days": summary(daily := trial(days, site)),
        "trend": trends,
        "swing": years.std().to_dict(),
        "correlation": years.corr()["truth"].to_dict(),
        "warming": {
            "truth": np.nanmean(warm) / np.nanmean(full) - 1,
            "model": trial(days, site, warming=2)["model"].mean() / daily["model"].mean() - 1,
        },
    }


def climates(examples):
    weather, humidity = examples.normals.weather, examples.drivers[..., 0].mean(axis=1)
    tmean = (weather.tmax + weather.tmin) / 2
    rules = {
        "Hot and dry": (humidity < 0.55) & (tmean.mean(axis=1) >= 18),
        "Cool and dry": humidity < 0.55,
        "Tropical": tmean.min(axis=1) >= 18,
        "Cold": tmean.min(axis=1) < -3,
    }
    return pd.Series(np.select(list(rules.values()), list(rules), "Temperate"), examples.ids)


def country_folds(countries, scored):
    """Whole countries, the largest first, each into the fold with the fewest stations so far."""
    sizes, fold_of = np.zeros(FOLDS), {}
    for country, size in pd.Series(scored + 0.1).groupby(countries).sum().nlargest(999).items():
        fold_of[country] = sizes.argmin()
        sizes[fold_of[country]] += size
    return np.array([fold_of[country] for country in countries])


def measure(data, cru):
    """Trials by what was held out and by name, and the figures that need no more sorting."""
    table = rebuild.station_table(data)
    examples, sites = rebuild.examples_of(table), table.groupby("station").first()
    scored = (sites["quality"] == "observed").to_numpy()
    stations = load_stations(table.loc[np.repeat(scored, 12), COLUMNS.split()], ReadOptions())
    same_place = joined(examples, np.arange(len(examples)))

    def with_twins(chosen):
        return np.isin(same_place, same_place[chosen])

    by_place = folds_of(places_of(examples)[0], FOLD_SEED)
    by_country = country_folds(joined(examples, countries_of(examples)), scored)
    networks = {name: (sites["network"] == name).to_numpy() for name in (*FARMS, "brazil_inmet")}
    neighbours = {FARMS[name]: networks[name] for name in FARMS}
    neighbours |= {name: scored & (sites["country"] == name) for name in ("Iran", "Turkey")}
    held_out = {
        "places": [by_place == fold for fold in range(FOLDS)],
        "countries": [by_country == fold for fold in range(FOLDS)],
        "networks": list(networks.values()),
    }
    found, local = {}, {}
    for kind, folds in held_out.items():
        parts = []
        for held in folds:
            print(f"Without {held.sum()} stations, by {kind}", flush=True)
            with rebuild.without(cru, table, np.repeat(with_twins(held), 12)):
                parts.append(trials(stations.select(sites.index[held])))
                for name, members in neighbours.items():
                    if kind == "countries" and held[members].mean() > 0.5:
                        local[name] = with_full_neighbours(
                            stations.select(sites.index[members & held])
                        )
        found[kind] = {name: pd.concat(part[name] for part in parts) for name in parts[0]}

    long = {n: load_stations(data / "daily" / f"{n}.csv.gz", ReadOptions()) for n in LONG_RECORDS}
    there = pd.concat(days.sites for days in long.values()).assign(period="")
    gaps = table[["lat", "lon"]].to_numpy()[:, None] - there[["lat", "lon"]].to_numpy()
    beside = np.abs(gaps).max(axis=-1).min(axis=-1) < 0.5
    with rebuild.without(cru, table, beside, near=there.loc[there.index.repeat(12)]):
        long = {name: long_record(days, LONG_RECORDS[name]) for name, days in long.items()}
    return found, sites.assign(climate=climates(examples)), {"local": local, "long": long}


def page(found, sites, figures):
    wmo = sites["network"] == "wmo"
    groups = {
        **{name: sites["network"] == network for network, name in FARMS.items()},
        "farms": sites["siting"] == "farm",
        "India": wmo & (sites["country"] == "India"),
        "INMET": sites["network"] == "brazil_inmet",
        "WMO": wmo,
        **{period: sites["period"] == period for period in ("1991-2020", "1961-1990")},
        **{name: wmo & (sites["climate"] == name) for name in sites["climate"].unique()},
    }

    def part(held_out, test, group):
        table = found[held_out][test]
        return table[table["station"].map(groups[group])]

    source = (HERE / "accuracy.md.j2").read_text(encoding="utf-8")
    template = Template(
        source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return template.render(
        score=lambda *which: summary(part(*which)),
        annual=lambda *which: annual(part(*which)),
        rain=lambda *which: rain_scores(part(*which)),
        mm="{:.2f}".format,
        signed="{:+z.2f}".format,
        percent=lambda share: f"{100 * share:.0f} %",
        farms=FARMS.values(),
        measured=MEASURED,
        months_known=MONTHS_KNOWN,
        draws=DRAWS,
        annual_share=ANNUAL_SHARE,
        **figures,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds climate/, monthly/, daily/")
    parser.add_argument("--cru-fit", type=Path, help="a file in which to keep the fit to CRU")
    parser.add_argument("--output", type=Path, default=PAGE)
    arguments = parser.parse_args()
    scores = measure(arguments.data, rebuild.cru_splines(arguments.data, arguments.cru_fit))
    written = PAGE.read_text(encoding="utf-8")
    text = page(*scores) + written[written.index(BY_HAND) :]
    arguments.output.write_text(text, encoding="utf-8", newline="\n")
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
