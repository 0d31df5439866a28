"""Measure maps at stations that were held out, and print tables for docs/accuracy.md.

    python benchmarks/interpolators.py DATA

DATA is as for rebuild.py. The world climate and the model are rebuilt without the network that is
tested. That takes about ten minutes of one core.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import rebuild

import etmap
from etmap.maps import world
from etmap.maps.stations.source import StationSource
from etmap.maps.stations.values import StationTable
from etmap.maps.timeline import MEAN_YEAR
from etmap.quantities import ET0, RAIN
from etmap.settings.mapping import SourceSettings
from etmap.spatial.elevation import open_dem
from etmap.spatial.neighbours import nearest_km
from etmap.spatial.places import Places

NAMES = ("idw", "idw-climate", "idw-elevation", "kriging", "auto")
FEWEST_STATIONS, FOLDS, DRAWS, REBUILDS = 13, 10, 10, 4
SAME_SITE_KM, ABOVE_M = 10, 500
GROUPS = ("farms", "INMET", "WMO 1991-2020", "WMO 1961-1990")


def places_of(table):
    return Places.of(table[::12])


def networks_of(table):
    """Stations whose inputs were all measured, by group and by network or country."""
    table = table[table["quality"] == "observed"]
    of_wmo = table["network"] == "wmo"
    automatic = np.where(table["siting"] == "farm", "farms", "INMET")
    group = ("WMO " + table["period"]).where(of_wmo, automatic)
    for key, rows in table.groupby([group, table["country"].where(of_wmo, table["network"])]):
        xyz = places_of(rows).xyz
        # A site that is listed twice must not predict itself.
        repeats = np.tril(xyz @ xyz.T > np.cos(SAME_SITE_KM / 6371), -1).any(axis=1)
        if (~repeats).sum() >= FEWEST_STATIONS:
            yield key, rows[np.repeat(~repeats, 12)]


def splits(elevation):
    """Each test's name, the stations that make the map, and those at which it is scored."""
    random, count = np.random.default_rng(0), len(elevation)
    fold = random.permutation(count) % FOLDS
    for number in range(FOLDS):
        yield "whole", fold != number, fold == number
    for size, test in ((8, "eight"), (1, "one")):
        for _ in range(DRAWS):
            chosen = random.permutation(count) < size
            yield test, chosen, ~chosen
    low = elevation <= np.median(elevation)
    if (high := elevation >= elevation[low].max() + ABOVE_M).sum() >= 3:
        yield "lowland", low, high


def trials(quantity, shown, truth, names, site="farm"):
    """A row for each month of each held-out station, with the map's miss there."""
    places, values = places_of(truth), rebuild.by_month(truth, quantity.name)
    days = MEAN_YEAR.weights(quantity)
    for test, given, unseen in splits(places.elevation):
        for name in names if test == "whole" else [x for x in names if x != "auto"]:
            settings = SourceSettings(stations=[shown], interpolator=name, site=site)
            guide = world.world_sources(settings)[quantity]
            known, at = shown[np.repeat(given, 12)], places[unseen]
            source = StationSource(quantity, StationTable(known), settings, open_dem(None), guide)
            miss = source.values(at, MEAN_YEAR).T - values[unseen]
            covered = np.abs(miss) <= source.half_widths(at, MEAN_YEAR).T
            yield pd.DataFrame(
                {
                    "test": test,
                    "name": name,
                    "squared": (miss**2).mean(axis=1),
                    "months": covered.mean(axis=1),
                    "years": np.abs(miss @ days) <= source.annual_half_width(at),
                }
            )


def network_trials(rows):
    """Of maps from measured ET0, from thermometers alone, and from rain gauges."""
    sites = rows[["station", "lat", "lon", "elevation", "month"]].assign(name=rows["station"])
    site = "farm" if (rows["siting"] == "farm").all() else "open"
    thermometers = sites.assign(tmax=rows["tmax"], tmin=rows["tmin"])
    estimated = etmap.estimate_et0(thermometers, site=site, no_screening=True)
    gauges = sites.assign(rain=rows["rain"] / MEAN_YEAR.days[rows["month"] - 1])
    gauges = gauges[gauges.groupby("station")["rain"].transform("count") == 12]
    found = {
        "ET0": trials(ET0, sites.assign(et0=rows["et0"]), rows, NAMES),
        "temperatures": trials(ET0, estimated, rows, NAMES[:2], site),
    }
    if len(gauges) >= 12 * FEWEST_STATIONS:
        found["rain"] = trials(RAIN, gauges, gauges, NAMES[:2])
    return pd.concat([pd.concat(each).assign(of=name) for name, each in found.items()])


def measure(data, cru_fit):
    table, cru = rebuild.station_table(data), rebuild.cru_splines(data, cru_fit)
    networks, results = list(networks_of(table)), []
    for first in range(REBUILDS):
        tested = networks[first::REBUILDS]
        rows = pd.concat([rows for _, rows in tested])
        held = table["country"].isin(rows["country"].dropna())
        held |= np.repeat(nearest_km(places_of(table).xyz, places_of(rows).xyz) < SAME_SITE_KM, 12)
        with rebuild.without(cru, table, held):
            for (group, name), rows in tested:
                results.append(network_trials(rows).assign(group=group, network=name))
    return pd.concat(results)


def show(results):
    keys = ["of", "test", "group", "network", "name"]
    rmse = results.groupby(keys)["squared"].mean().unstack() ** 0.5
    shares = rmse.div(rmse["idw"], axis="index").assign(idw=rmse["idw"])[list(NAMES)]
    clean = shares.drop(GROUPS[-1], level="group")
    print("Plain IDW's RMSE in mm/day, and the others as a share of it. Means of networks.")
    for part, by in ((clean, keys[:2]), (shares, keys[:3])):
        means = part.groupby(by).mean().assign(networks=part.groupby(by).size())
        print(means.round(2).to_string(), end="\n\n")
    print(shares.loc["ET0", "whole"].round(2).to_string(), end="\n\n")
    print("Share of held-out values within the 90 % interval, without 1961-1990.")
    scored = results[results["group"] != GROUPS[-1]]
    default = scored.query("name == 'idw-climate' and test == 'whole'")
    for part, by in ((scored, ["name", "of", "test"]), (default, ["of", "group"])):
        print(part.groupby(by)[["months", "years"]].mean().round(2).to_string(), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--cru-fit", type=Path, help="a file in which to keep the fit to CRU")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        show(measure(arguments.data, arguments.cru_fit or Path(scratch, "cru.zip")))


if __name__ == "__main__":
    main()
