"""Season lengths against real crop calendars, with each country left out of the fit.

python benchmarks/seasons.py CALENDARS.csv [--write CROP_CALENDAR.nc]

The table has the seasons of Sacks et al. (2010). `--write` rebuilds the bundled model from it, and
packs the GGCMI calendar. That calendar drew on the same seasons, so the model is also scored alone.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from etmap.climate.world import world_climate
from etmap.crops import local_calendar
from etmap.crops.catalogue import catalogue
from etmap.crops.decades import YEAR
from etmap.crops.local_calendar import OVERWINTERING, LengthModel, season_length, warmth_features
from etmap.crops.stages import GrowingClimate, best_fit
from etmap.physics.reference import hargreaves

WIDEST_WINDOW = 70  # days; a season with vaguer dates is not scored, and has half weight in the fit
RIDGE = 0.3


def read_seasons(path: Path) -> pd.DataFrame:
    """The seasons of etmap's crops, each with the climate of the crop's land."""
    seasons = pd.read_csv(path)
    seasons = seasons[seasons["crop"].isin({crop.calendar for crop in catalogue()})]
    lon, lat, tmean = seasons[["lon", "lat", "tmean"]].to_numpy().T
    world = world_climate(lon=lon, lat=lat, elevation=np.nan)
    temperature = world.fields["tmean"] + np.nan_to_num(tmean - world.fields["tmean"].mean(axis=0))
    et0 = hargreaves(tmax=world.tmax, tmin=world.tmin, ra=world.ra)
    dryness = np.maximum(1 - world.rain.sum(axis=0) / et0.sum(axis=0), 0)
    climates = [
        GrowingClimate.of_one(temperature[:, row], dryness[row], lat[row], lon[row])
        for row in range(len(seasons))
    ]
    planting = (seasons[["planting_day"]].to_numpy(int) - 1) % YEAR
    return seasons.assign(
        climate=climates,
        planting=list(planting),
        features=[warmth_features(*pair)[:, 0] for pair in zip(planting, climates, strict=True)],
        is_sharp=seasons[["planting_window", "harvest_window"]].le(WIDEST_WINDOW).all(axis=1),
    )


def fit(seasons: pd.DataFrame) -> LengthModel:
    """A ridge regression, reweighted towards the least absolute error."""
    crops = pd.get_dummies(seasons["crop"])
    features = np.column_stack([np.ones(len(seasons)), np.stack(seasons["features"])])
    overwinters = seasons["crop"].isin(OVERWINTERING).to_numpy()[:, None]
    design = np.column_stack(
        [crops.to_numpy(float), features * overwinters, features * ~overwinters]
    )
    log_days = np.log(seasons["days"].to_numpy())
    middle = np.median(log_days)
    weights = trust = np.where(seasons["is_sharp"], 1, 0.5)
    for _ in range(8):
        weighted = design.T * weights
        normal = weighted @ design + RIDGE * np.eye(design.shape[1])
        solution = np.linalg.solve(normal, weighted @ (log_days - middle))
        weights = trust * 0.1 / np.maximum(abs(log_days - middle - design @ solution), 0.05)
    own, winter, others = np.split(solution, np.cumsum([crops.shape[1], features.shape[1]]))
    levels = middle + own + np.where(crops.columns.isin(OVERWINTERING), winter[0], others[0])
    # A crop with few seasons may be grown both faster and slower than any of them.
    days = seasons.groupby("crop")["days"]
    return LengthModel(
        levels=dict(zip(crops.columns, levels.round(4).tolist(), strict=True)),
        limits={
            crop: [min(each.min(), 90), round(min(1.1 * each.max(), YEAR))] for crop, each in days
        },
        overwintering=winter[1:].round(4).tolist(),
        others=others[1:].round(4).tolist(),
    )


def tabled_days(crop: str, planting: np.ndarray, climate: GrowingClimate) -> float:
    """The length of the row of FAO-56's Table 11 that fits best."""
    rows = [row for entry in catalogue() if entry.calendar == crop for row in entry.stage_lengths]
    if not rows:
        return np.nan
    best, _ = best_fit(rows, planting, climate)
    return sum(rows[best.item()].days)


def errors(seasons: pd.DataFrame) -> pd.DataFrame:
    """Each method's error in days, for every season with sharp dates."""
    rows = []
    for country, left_out in seasons[seasons["is_sharp"]].groupby("country"):
        rest = seasons[seasons["country"] != country]
        model, medians = fit(rest), rest.groupby("crop")["days"].median()
        for season in left_out.itertuples():
            crop, planting, climate = season.crop, season.planting, season.climate
            days = {
                "The crop's median": medians[crop],
                "The best row of Table 11": tabled_days(crop, planting, climate),
                "The model alone": model.days(crop, planting, climate)[0],
                "The calendar and the model": season_length(crop, planting, climate, model)[0],
            }
            rows.append(pd.Series(days) - season.days)
    return pd.DataFrame(rows)


def pack_calendar(path: Path) -> None:
    """One member for each layer, so that a crop reads only its own."""
    import xarray as xr

    layers = {}
    with xr.open_dataset(path, decode_timedelta=False) as calendar:
        for name in sorted(set().union(*local_calendar.LAYERS.values())):
            layer = calendar.sel(crop=name, system=["ir", "rf"])
            cells = np.array([layer["planting_day"] - 1, layer["length"]])
            layers[name] = np.where(np.isfinite(cells).all(axis=0), cells, 0).astype(np.int16)
    np.savez_compressed(local_calendar.CALENDAR_PATH, **layers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seasons", type=Path)
    parser.add_argument("--write", type=Path, metavar="CROP_CALENDAR.nc")
    arguments = parser.parse_args()
    seasons = read_seasons(arguments.seasons)
    if arguments.write:
        pack_calendar(arguments.write)
        model = json.dumps(asdict(fit(seasons)), indent=1)
        local_calendar.MODEL_PATH.write_text(model + "\n", "utf-8")
    print("| Method | Seasons | Mean error, days | Bias, days |\n|---|--:|--:|--:|")
    for method, error in errors(seasons).items():
        print(f"| {method} | {error.count()} | {error.abs().mean():.1f} | {error.mean():+.1f} |")


if __name__ == "__main__":
    main()
