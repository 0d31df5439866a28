"""Compare the interpolators, and check the uncertainty map, at stations that were held out.

    python benchmarks/interpolators.py DATA

DATA holds monthly/world.csv.gz and daily/spain_network.csv.gz. Every setting, and `auto`'s
choice, comes from the other nine tenths of a network. It prints the tables of
docs/interpolation.md.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import etmap
from etmap.maps.stations import Field
from etmap.maps.stations.network import Network
from etmap.maps.stations.values import station_values
from etmap.maps.timeline import Timeline
from etmap.metrics import rmse
from etmap.physics import calendar, radiation, reference
from etmap.settings.mapping import SourceSettings
from etmap.settings.reading import ReadOptions
from etmap.spatial.elevation import bundled_dem
from etmap.spatial.interpolate.choice import choose
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.places import Observations, Places
from etmap.workflow.stations import load_stations

NAMES = ("idw", "idw-elevation", "kriging", "auto")
FOLDS, FEWEST_STATIONS = 10, 20


def national_networks(data: Path) -> dict[str, pd.DataFrame]:
    """One record for each site, the later where it has two, so that none predicts itself."""
    world = pd.read_csv(data / "monthly" / "world.csv.gz")
    sites = world.drop_duplicates("station").sort_values(["period", "station"], ascending=False)
    xyz = Places.at(lon=sites["lon"].to_numpy(), lat=sites["lat"].to_numpy()).xyz
    repeats = np.tril(xyz @ xyz.T > np.cos(10 / 6371), -1).any(axis=1)  # within 10 km
    world = world[world["station"].isin(sites["station"][~repeats])]
    world = world.assign(et0_low=np.nan, et0_high=np.nan)
    return {
        name: rows for name, rows in world.groupby("country") if len(rows) >= 12 * FEWEST_STATIONS
    }


def network_of(table: pd.DataFrame) -> tuple[Network, Timeline]:
    timeline = Timeline.of(table)
    return Network.of(table, timeline, bundled_dem()), timeline


def folds(count: int) -> list[np.ndarray]:
    order = np.random.default_rng(0).permutation(count) % FOLDS
    return [order == fold for fold in range(FOLDS)]


def fitted(name: str, known: Observations):
    return choose(name, Idw(), known)[0].fit(known)


def held_out(
    name: str, table: pd.DataFrame, truth: np.ndarray | None = None
) -> tuple[float, float]:
    """Monthly RMSE, and the share of annual totals within the uncertainty map's interval."""
    network, timeline = network_of(table)
    everything = network.observations
    truth = everything.values if truth is None else truth
    predicted, half_width = np.empty(truth.shape), np.empty(len(truth))
    for unseen in folds(len(truth)):
        rest = network.keeping(~unseen)
        field = Field(rest, timeline, choose(name, Idw(), rest.observations)[0], None)
        places = everything.places[unseen]
        predicted[unseen] = field.surface(timeline.runs[0]).predict(places).T
        half_width[unseen] = field.error_sheet().evaluate(places)[-1]
    covered = np.abs(timeline.totals(predicted - truth))[:, 0] <= half_width
    return rmse(observed=truth, predicted=predicted), covered.mean()


def with_background(table: pd.DataFrame) -> dict[str, float]:
    """A quarter of the stations are full and the rest have thermometers; RMSE at unseen places."""
    ra = radiation.extraterrestrial_radiation(
        lat=table["lat"], day=calendar.mid_month_day(table["month"])
    )
    formula = reference.hargreaves(tmax=table["tmax"], tmin=table["tmin"], ra=ra)
    # The offset keeps the ratio tame in cold months.
    truth, background = (
        network_of(t)[0].observations for t in (table, table.assign(et0=formula + 1))
    )
    ratio = Observations(truth.places, (truth.values + 1) / background.values)
    full = np.random.default_rng(1).permutation(len(truth)) % 4 == 0
    results = {name: np.empty(truth.values.shape) for name in ("alone", "ratio", "filled")}
    for unseen in folds(len(truth)):
        places, sparse = truth.places[unseen], full & ~unseen
        ratios = fitted("auto", ratio[sparse])
        results["alone"][unseen] = fitted("auto", truth[sparse]).predict(places).T
        sharpened = ratios.predict(places) * fitted("auto", background[~unseen]).predict(places)
        results["ratio"][unseen] = sharpened.T - 1
        corrected = ratios.predict(truth.places).T * background.values - 1
        filled = Observations(truth.places, np.where(full[:, None], truth.values, corrected))
        results["filled"][unseen] = fitted("auto", filled[~unseen]).predict(places).T
    errors = {name: rmse(observed=truth.values, predicted=guess) for name, guess in results.items()}
    return {name: error / errors["alone"] for name, error in errors.items()}


def from_estimates(records: Path | pd.DataFrame, model: Path | None = None) -> tuple[int, float]:
    """Coverage of true ET0 at unseen places, by maps that were made from temperatures alone."""
    stations = load_stations(records, ReadOptions())
    truth, estimates = (
        station_values(stations, settings).table
        for settings in (
            SourceSettings(method="given"),
            SourceSettings(method="boosted", model=model),
        )
    )
    values = network_of(truth)[0].observations.values
    return len(values), held_out("idw", estimates, values)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--train",
        type=Path,
        metavar="MODEL",
        help="also score six countries with a model trained without them, kept in this file",
    )
    arguments = parser.parse_args()
    networks = national_networks(arguments.data)
    ratios, coverage, sizes = {}, {}, {}
    print("| Network | Stations | `idw`, mm/day | `idw-elevation` | `kriging` | `auto` |")
    print("|---|--:|--:|--:|--:|--:|")
    for country, table in networks.items():
        errors, coverage[country] = np.transpose([held_out(name, table) for name in NAMES])
        ratios[country], sizes[country] = [errors[0], *(errors[1:] / errors[0])], len(table) // 12
        print(f"| {country} | {sizes[country]} |", *(f"{x:.2f} |" for x in ratios[country]))
    print("| **Mean** | |", *(f"**{x:.2f}** |" for x in np.mean(list(ratios.values()), axis=0)))

    pooled = np.average(list(coverage.values()), axis=0, weights=list(sizes.values()))
    print(
        f"\nCoverage at {sum(sizes.values())} stations:",
        dict(zip(NAMES, pooled.round(3).tolist(), strict=True)),
    )
    print(
        "By network:",
        np.min(list(coverage.values()), axis=0),
        "to",
        np.max(list(coverage.values()), axis=0),
    )
    print(
        "From estimates, Spain's irrigation network:",
        from_estimates(arguments.data / "daily" / "spain_network.csv.gz"),
    )
    if arguments.train:
        world = pd.read_csv(arguments.data / "monthly" / "world.csv.gz")
        abroad = ("Iran", "Turkey", "Japan", "Argentina", "Germany", "Rep. Korea")
        if not arguments.train.exists():
            etmap.train_model(world[~world["country"].isin(abroad)], arguments.train)
        for country in abroad:
            observed = networks[country].query("quality == 'observed'")
            if len(observed) >= 12 * FOLDS:
                print(f"From estimates, {country}:", from_estimates(observed, arguments.train))

    dense = [with_background(table) for table in networks.values() if len(table) >= 12 * 50]
    print(
        f"\nWith a background, {len(dense)} networks:",
        pd.DataFrame(dense).mean().round(2).to_dict(),
    )


if __name__ == "__main__":
    main()
