"""How often the values alone propose the right meaning and unit for a column.

    python benchmarks/proposals.py DATA

Real records lose their headers, get other units, and are shuffled among columns that etmap has no
use for. The daily records are those from which the shapes' bounds were taken. The normals are not.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from etmap.physics import air, radiation
from etmap.proposals.preview import preview_tables
from etmap.settings.reading import ReadOptions

UNITS = {
    "tmax": {"°C": (1, 0), "F": (1.8, 32), "0.1C": (10, 0), "K": (1, 273.15)},
    "rh": {"%": (1, 0)},
    "wind": {"m/s": (1, 0), "km/h": (3.6, 0), "km/day": (86.4, 0)},
    "rs": {"MJ/m²/day": (1, 0), "W/m2": (1 / 0.0864, 0)},
}


def records(data: Path, random: np.random.Generator) -> Iterator[tuple[str, pd.DataFrame]]:
    files = [*(data / "daily").glob("*.gz"), data / "series" / "arizona.csv.gz"]
    for path in sorted(files):
        table = pd.read_csv(path).rename(columns={"rs (W/m2)": "watts"})
        for _, station in list(table.groupby("station"))[:6]:
            for days in (31, 31, 365, 365):
                first = random.integers(len(station) - days)
                yield f"{days} days", station.iloc[first : first + days]
    normals = pd.read_csv(data / "monthly" / "world.csv.gz").query("quality == 'observed'")
    stations = [station for _, station in normals.groupby("station") if len(station) == 12]
    for at in random.choice(len(stations), 100, replace=False):
        yield "normals", stations[at]


def disguised(station: pd.DataFrame, random: np.random.Generator) -> dict[tuple[str, str], object]:
    """By variable and unit, the columns. Those that should be taken for nothing have no unit."""
    true = station.assign(wind=station["u2"] * random.choice([1, 1.33]))
    if "watts" in true:
        true["rs"] = true["watts"] * 0.0864
    tmean = (true["tmax"] + true["tmin"]) / 2
    if "ea" in true:
        true["rh"] = np.minimum(100 * true["ea"] / air.saturation_pressure(tmean), 100)
    columns = {}
    for name, units in UNITS.items():
        unit = random.choice(list(units))
        scale, offset = units[unit]
        for each in ("tmax", "tmin") if name == "tmax" else (name,):
            if each in true:
                columns[each, unit] = true[each] * scale + offset
        if name == "tmax":
            columns["tmean", ""] = tmean * scale + offset
    if random.random() < 0.5:  # sunshine in place of radiation, by Ångström's formula
        day = (
            true["month"] * 30 - 15
            if "month" in true
            else pd.to_datetime(true["date"]).dt.day_of_year
        )
        sun = {"lat": true["lat"].to_numpy(), "day": day.to_numpy()}
        share = (true["rs"] / radiation.extraterrestrial_radiation(**sun) - 0.25) / 0.5
        columns = {key: values for key, values in columns.items() if key[0] != "rs"}
        columns["sunshine", "h/day"] = share.clip(0, 0.95) * radiation.daylight_hours(**sun)
    others = {
        "pressure": random.normal(1000, 4, len(true)),
        "direction": random.uniform(0, 360, len(true)),
    }
    if "et0" in true:
        others["evaporation"] = 1.25 * true["et0"]
    if "ea" in true:
        others["vapour"] = 10 * true["ea"]
    columns |= {(name, ""): values for name, values in others.items() if random.random() < 0.5}
    if "rain" in true:
        columns["rain", "any"] = true["rain"]
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    random, counts = np.random.default_rng(0), Counter()
    for kind, station in records(parser.parse_args().data, random):
        columns = disguised(station, random)
        order = [list(columns)[at] for at in random.permutation(len(columns))]
        table = pd.DataFrame(
            {f"q{'q' * at}": np.round(columns[key], 2) for at, key in enumerate(order)}
        )
        table["when"] = station["date" if "date" in station else "month"]
        site = station.iloc[0][["lat", "lon", "elevation"]].astype(float).to_dict()
        (preview,) = preview_tables([table], ReadOptions(**site))
        for (name, unit), column in zip(order, preview.columns, strict=False):
            reading = column.reading
            if reading is None or reading.is_doubtful:
                outcome = "left out" if unit else "right"
            elif reading.variable != name:
                outcome = f"wrong: {reading.variable}"
            else:
                outcome = (
                    "right" if unit in (reading.unit, reading.typed_unit, "any") else "wrong unit"
                )
            counts[kind, name, outcome] += 1
    print(pd.Series(counts).unstack(fill_value=0).to_string())


if __name__ == "__main__":
    main()
