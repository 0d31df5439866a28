"""Write the made-up inputs of speed.py into a folder, or time a DataFrame of days.

It runs as a process of its own, because a child's peak memory starts from its parent's, and
because pyet needs an older pandas.
"""

import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import reading
from timing import BANDS, STATIONS


def colorado(folder):
    """The example's stations with their ET0 worked out, for etmap and for GDAL; and one alone."""
    import geopandas as gpd

    import etmap
    from etmap.physics.calendar import DAYS_IN_MONTH

    given = etmap.estimate_et0(STATIONS).iloc[:, :6].round({"et0": 2})
    given.to_csv(folder / "given.csv", index=False)
    table = given.pivot_table(index=["lon", "lat"], columns="month", values="et0")
    table = table.assign(annual=table @ DAYS_IN_MONTH).set_axis(BANDS, axis=1).reset_index()
    points = gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.lon, table.lat), crs=4326)
    points.to_file(folder / "points.gpkg")
    pd.read_csv(STATIONS)[:12].to_csv(folder / "one.csv", index=False)


def network(path, count):
    """Thermometers all over the western United States, near the world climate."""
    from etmap.climate.world import world_climate
    from etmap.spatial.elevation import open_dem

    random = np.random.default_rng(0)
    lon, lat = random.uniform([[-116], [33]], [[-96], [47]], (2, count)).round(4)
    sites = {"lat": lat, "lon": lon, "elevation": open_dem(None).sample(lon=lon, lat=lat).round()}
    climate = world_climate(**sites)
    months = pd.DataFrame({"month": range(1, 13)})
    table = pd.DataFrame(sites).rename("S{}".format).reset_index(names="station")
    table = table.merge(months, how="cross")
    for name in ("tmax", "tmin"):
        noisy = getattr(climate, name) + random.normal(0, 0.7, count)
        table[name] = (noisy.T.ravel() + random.normal(0, 0.3, len(table))).round(1)
    table.to_csv(path, index=False)


def districts(path, count, vertices):
    """Zones with winding borders that fill Colorado."""
    import geopandas as gpd
    import shapely

    frame = shapely.box(-109, 37, -102, 41)
    seeds = np.random.default_rng(0).uniform([-109, 37], [-102, 41], (count, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds))) & frame
    cells = shapely.segmentize(cells, shapely.length(cells).sum() / vertices)
    cells = shapely.transform(cells, lambda xy: xy + 0.003 * np.sin(150 * xy[:, ::-1]))
    names = [f"District {number}" for number in range(count)]
    gpd.GeoDataFrame({"name": names}, geometry=cells, crs=4326).to_file(path)


def by_pyet(days):
    import pyet

    days = days.set_index("date")
    weather = {name: days[name] for name in ("tmax", "tmin", "rs")}
    site = {"elevation": days["elevation"].iloc[0], "lat": np.radians(days["lat"].iloc[0])}
    humidity = {"rhmax": days["rh_max"], "rhmin": days["rh_min"]}
    return pyet.pm_fao56(
        (days["tmax"] + days["tmin"]) / 2, days["u2"], **weather, **humidity, **site
    )


def by_etmap(days):
    import etmap

    return etmap.estimate_et0(days)


def main(task):
    if work := {"pyet": by_pyet, "etmap": by_etmap}.get(task):
        days = reading.station(0, np.random.default_rng(0))[:9000]
        print(np.median(timeit.repeat(partial(work, days), number=1, repeat=21)))
        return
    folder = Path(task)
    colorado(folder)
    network(folder / "network.csv", 20_000)
    districts(folder / "districts.gpkg", 5000, 1_000_000)
    reading.station(0, np.random.default_rng(0)).to_csv(folder / "days.csv", index=False)


if __name__ == "__main__":
    main(sys.argv[1])
