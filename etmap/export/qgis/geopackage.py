"""Stations, region and zones as one GeoPackage whose layers carry their styles."""

import errno
from pathlib import Path

import pandas as pd
import shapely

from etmap.export.qgis.style import document, vector_style
from etmap.maps.job import MapJob
from etmap.maps.summary import Summary
from etmap.spatial.region import Feature

GEOPACKAGE = "stations.gpkg"


def vector_layers(job: MapJob) -> list[str]:
    """The names of a job's layers in the GeoPackage, topmost first."""
    return [*["stations"] * bool(job.stations), *["zones"] * bool(job.area.zones), "region"]


def write_geopackage(summary: Summary, path: Path) -> None:
    """Write the stations, zones and region."""
    import geopandas as gpd
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    region, zones, layers = summary.job.area.region, summary.job.area.zones, {}
    if summary.job.stations:
        sites = summary.job.stations.sites
        points = shapely.points(region.nearby_longitudes(sites["lon"].to_numpy()), sites["lat"])
        layers["stations"] = gpd.GeoDataFrame(sites.round(6), geometry=points, crs=4326)
    for name, areas in {"zones": zones, "region": (Feature(region.name, region.outline),)}.items():
        if areas:
            names, outlines = [area.name for area in areas], [area.outline for area in areas]
            layers[name] = gpd.GeoDataFrame({"name": names}, geometry=outlines, crs=4326)
    styles = pd.DataFrame(
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": list(layers),
            "f_geometry_column": "geom",
            "styleName": "etmap",
            "styleQML": [document(vector_style(name)).decode() for name in layers],
            "useAsDefault": True,
            # QGIS sorts by this column, and ignores a table that lacks it.
            "update_time": pd.Timestamp("2000-01-01", tz="UTC"),
            **dict.fromkeys(("styleSLD", "description", "owner", "ui"), ""),
        }
    )
    try:
        for name, table in {**layers, "layer_styles": styles}.items():
            # Older GDAL warns at each opening of a later version.
            pyogrio.write_dataframe(table, path, layer=name, dataset_options={"VERSION": "1.2"})
    except (DataSourceError, DataLayerError) as error:
        raise OSError(errno.EIO, f"{path.name} could not be completed") from error
