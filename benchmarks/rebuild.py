"""Rebuild the bundled world climate, and the boosted model that starts from it.

    python benchmarks/rebuild.py DATA

DATA holds climate/cru_points.csv.gz, monthly/world.csv.gz and monthly/networks.csv.gz. It takes
about three minutes of one core and 3 GB of memory.
"""

import argparse
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from world_fit import fitting
from world_fit.points import Points, cell_heights

from etmap.climate import world
from etmap.climate.world.splines import FIELDS, read_splines, write_splines
from etmap.estimate.drivers import drivers_of
from etmap.estimate.holdout import countries_of, folds_of, joined, places_of
from etmap.estimate.model import modelfile
from etmap.estimate.model.boosted import BUNDLED, fit_boosted
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.features import Features
from etmap.estimate.model.intervals import Domain, familiarity_of
from etmap.estimate.model.trained import on_farmland
from etmap.estimate.model.training import HeldOut, calibrated, held_out, interval_factor
from etmap.estimate.normals import Normals
from etmap.physics import air, radiation
from etmap.physics.calendar import DAYS_IN_MONTH, mid_month_day

FARM_EVIDENCE = 30  # the farm stations are in three networks, and far from independent


def by_month(table, name):
    return table[name].to_numpy().reshape(-1, 12)


def fields_of(table):
    """Values by place, field and month, from a table with twelve rows for each place."""
    tmax, tmin = table["tmax"], table["tmin"]
    ra = radiation.extraterrestrial_radiation(lat=table["lat"], day=mid_month_day(table["month"]))
    fields = pd.DataFrame(
        {
            "tmean": (tmax + tmin) / 2,
            "range": tmax - tmin,
            "humidity": table["ea"] / air.mean_saturation_pressure(tmax=tmax, tmin=tmin),
            "wind": np.sqrt(table["u2"]),
            "radiation": (table["rs"] + 0.5) / (ra + 1),
            "rain": np.sqrt(table["rain"] / DAYS_IN_MONTH[table["month"] - 1]),
        }
    )
    return np.stack([by_month(fields, name) for name in FIELDS[:-1]], axis=1)


def fit_cru(data):
    cru = pd.read_csv(data / "climate" / "cru_points.csv.gz")
    # The cells' centres. A place on an edge is in the cell to its south or east.
    cru["lon"], cru["lat"] = (
        (np.floor(cru["lon"] * 6) + 0.5) / 6,
        (np.ceil(cru["lat"] * 6) - 0.5) / 6,
    )
    ra = radiation.extraterrestrial_radiation(lat=cru["lat"], day=mid_month_day(cru["month"]))
    cru["ea"] = cru["rh"] / 100 * air.saturation_pressure((cru["tmax"] + cru["tmin"]) / 2)
    cru["u2"] = air.wind_at_2m(cru["wind10"], height=10)
    cru["rs"] = radiation.radiation_from_sunshine(sunshine=cru["sun_percent"], daylight=100, ra=ra)
    lon, lat = (by_month(cru, name)[:, 0] for name in ("lon", "lat"))
    points = Points.at(lon=lon, lat=lat, elevation=cell_heights(lon=lon, lat=lat))
    return fitting.fit_grid(points, fields_of(cru))


def cru_splines(data, kept=None):
    """The fit to CRU alone. It is the slow part, so it can be `kept` in a file."""
    with TemporaryDirectory() as scratch:
        path = kept or Path(scratch, "cru.zip")
        if not path.exists():
            write_splines(fit_cru(data), path)
        splines = read_splines(path)
    for lattice in vars(splines).values():
        lattice.read_all()
    return splines


def station_table(data):
    """Both station tables, without the values that they took from CRU."""
    wmo = pd.read_csv(data / "monthly" / "world.csv.gz").assign(network="wmo", siting="general")
    networks = pd.read_csv(data / "monthly" / "networks.csv.gz").assign(quality="observed")
    table = pd.concat([wmo, networks]).sort_values(["station", "month"], ignore_index=True)
    table.loc[table["quality"].isin(["grid-wind", "grid-both"]), "u2"] = np.nan
    table.loc[table["quality"].isin(["grid-sun", "grid-both"]), "rs"] = np.nan
    return table


def points_of(table):
    lon, lat, elevation = (by_month(table, name)[:, 0] for name in ("lon", "lat", "elevation"))
    past = by_month(table, "period")[:, 0] == "1961-1990"
    points = Points.at(lon=lon, lat=lat, elevation=elevation)
    return replace(points, past=past.astype(float), record=np.ones(len(lon)))


def on_farms(table):
    return by_month(table, "siting")[:, 0] == "farm"


def fit_world(cru, table, *, near=None):
    """With a table as `near`, the result holds only at its stations, and comes far sooner."""
    near = None if near is None else points_of(near)
    return fitting.fit_stations(
        cru, points_of(table), fields_of(table), farm=on_farms(table), near=near
    )


def examples_of(table):
    """The stations as the model learns from them. It learns the wind of open sites only."""
    names = ("tmax", "tmin", "ea", "u2", "rs", "et0")
    means = {name: by_month(table, name).copy() for name in names}
    means["rain"] = by_month(table, "rain") / DAYS_IN_MONTH
    means["u2"][on_farms(table)] = np.nan
    lon, lat, elevation = (by_month(table, name)[:, 0] for name in ("lon", "lat", "elevation"))
    normals = Normals.of(lon=lon, lat=lat, elevation=elevation, **means)
    return Examples(
        ids=by_month(table, "station")[:, 0],
        normals=normals,
        features=Features(normals),
        et0=means["et0"],
        drivers=drivers_of(normals.weather),
        observed=(by_month(table, "quality")[:, 0] == "observed") & ~on_farms(table),
        # Automatic networks are most like users' stations, and owe nothing to CRU.
        weights=np.where(by_month(table, "network")[:, 0] == "wmo", 1.0, 4.0),
    )


def fit_model(cru, table, *, seed=0):
    """The model learns from what the world climate would be at each station without that station.

    Its intervals are fitted to held-out places and to held-out countries.
    """
    examples, fit = examples_of(table), partial(fit_boosted, seed=seed, recipe=BUNDLED)
    places, degrees = places_of(examples)
    groupings = (places, joined(examples, countries_of(examples)))
    left_out = fitting.left_out(
        cru, points_of(table), fields_of(table), farm=on_farms(table), groupings=groupings
    )
    views = []
    for values in left_out:
        climate = world.WorldClimate.of(values.astype(float), lat=examples.normals.lat)
        views.append(replace(examples, features=Features(examples.normals, climate)))
    predictor = fit(views[0])
    trials = [held_out(views[0], folds_of(places, seed), fit)]
    # The correction has a few dozen numbers, which no single country sways, so it is not refitted.
    abroad = groupings[1]
    distance_km = np.empty(len(examples))
    for country in np.unique(abroad):
        others = Domain.around(examples.normals[abroad != country])
        distance_km[abroad == country] = others.distance_km(examples.normals[abroad == country])
    trials.append(HeldOut(*predictor.predict(views[1].features), distance_km))
    model = calibrated(predictor, examples, trials, held_out_degrees=degrees, seed=seed)
    farms = replace(examples, observed=on_farms(table))
    # Most farms are far from these networks, however near other stations are.
    sheltered = [
        replace(trials[0], drivers=on_farmland(trial.drivers, predictor.view(view.features)))
        for trial, view in zip(trials, views, strict=True)
    ]
    on_farm = interval_factor(farms, sheltered, model.covariance, evidence=FARM_EVIDENCE)
    extra = {f"farm_{term}": on_farm[term] - usual for term, usual in model.factor.items()}
    full = examples.normals[by_month(table, "quality")[:, 0] == "observed"]
    familiarity = familiarity_of(full.lon, full.lat)
    return replace(model, factor=model.factor | extra, open_wind=True, familiarity=familiarity)


@contextmanager
def without(cru, table, held, *, near=None):
    """Make etmap use a climate and a model that never saw the rows `held`.

    They hold only at the stations of those rows, or of the table `near`.
    """
    with (
        in_place_of_bundled(
            fit_world(cru, table[~held], near=table[held] if near is None else near)
        ),
        patch.object(modelfile, "bundled_model", return_value=fit_model(cru, table[~held])),
    ):
        yield


@contextmanager
def in_place_of_bundled(splines):
    """Make etmap use another world climate, such as one that never saw the stations of a test."""
    with patch.object(world, "bundled_splines", lambda: splines):
        yield


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds climate/ and monthly/")
    parser.add_argument("--cru-fit", type=Path, help="a file in which to keep the fit to CRU")
    parser.add_argument("--model-only", action="store_true", help="keep the world climate as it is")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cru = cru_splines(arguments.data, arguments.cru_fit)
    table = station_table(arguments.data)
    if not arguments.model_only:
        write_splines(fit_world(cru, table), world.BUNDLED_PATH)
    model = fit_model(cru, table, seed=arguments.seed)
    modelfile.BUNDLED_MODEL.write_bytes(modelfile.model_bytes(model))
    print(f"Wrote {modelfile.BUNDLED_MODEL}: {model.about}")


if __name__ == "__main__":
    main()
