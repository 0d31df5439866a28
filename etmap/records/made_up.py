"""Invented records to practise on, since no real series may ship with etmap."""

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.climate.world import world_climate

_WARMING_A_YEAR = 0.04  # °C


def made_up_years(normals: pd.DataFrame) -> pd.DataFrame:
    """Thirty warming years around real normals. Some stations open late, and some close early."""
    random, years = np.random.default_rng(0), np.arange(1991, 2021)
    chosen = normals["station"].unique()[::6]
    table = normals[normals["station"].isin(chosen)].drop(columns="name")
    table = table.merge(pd.DataFrame({"year": years}), how="cross")
    number, year = pd.factorize(table["station"])[0], table["year"].to_numpy()
    weather = random.normal(0, 1, (len(years), 12)) + random.normal(0, 0.4, (len(years), 1))
    heat = weather[year - years[0], table["month"] - 1] + _WARMING_A_YEAR * (year - years.mean())
    place = {name: table[name].to_numpy(float) for name in ("lon", "lat", "elevation")}
    usual_rain = 30 * world_climate(**place).rain[table["month"] - 1, np.arange(len(table))]
    table = table.assign(
        station=[f"made-up {n + 1:02d}" for n in number],
        tmax=table["tmax"] + 1.2 * heat + random.normal(0, 0.3, len(table)),
        tmin=table["tmin"] + 0.8 * heat + random.normal(0, 0.3, len(table)),
        rain=usual_rain * np.exp(-0.3 * heat) * random.gamma(8, 1 / 8, len(table)),
    )
    absent = ((number % 3 == 1) & (year < 2003)) | ((number % 3 == 2) & (year > 2010))
    columns = ["station", "lat", "lon", "elevation", "year", "month", "tmax", "tmin", "rain"]
    return table.loc[~absent, columns].round(dict.fromkeys(columns[6:], 1)).sort_values(columns[:6])


def made_up_days() -> pd.DataFrame:
    """Some years of daily weather at one farm on Colorado's plains."""
    random, dates = np.random.default_rng(1), pd.date_range("2017-01-01", "2024-06-30")
    summer, sun = (np.cos(2 * np.pi * (dates.day_of_year - x) / 365.25) for x in (200, 172))

    def spells(days: int) -> Array:
        """Noise of unit size that lingers for about so many days."""
        noise = pd.Series(random.normal(size=len(dates))).ewm(span=days, adjust=False).mean()
        return np.asarray(noise / noise.std())

    heat, cloud, wind = spells(7), spells(2), spells(2)
    site = {"station": "made-up farm", "lat": 38.5, "lon": -103.5, "elevation": 1400}
    weather = {
        "tmax": 20 + 13 * summer + 3 * heat - cloud,
        "tmin": 3 + 13 * summer + 2 * heat + 0.5 * cloud,
        "rh": np.clip(52 - 4 * summer + 8 * cloud - 4 * heat, 15, 98),
        "u2": 2.5 * np.exp(0.3 * wind),
        "rs": (21 + 10 * sun) * np.clip(0.82 - 0.1 * cloud, 0.3, 1),
    }
    return pd.DataFrame({**site, "date": dates, **{x: np.round(y, 1) for x, y in weather.items()}})
