"""Stations, region and zones as one GeoPackage whose layers carry their styles."""

import errno
from pathlib import Path
from xml.etree.ElementTree import Element

import pandas as pd
import shapely
from pyproj import CRS

from etmap.companions import plain_target
from etmap.export.qgis.elements import area_style, document, station_style
from etmap.maps.job import MapJob
from etmap.maps.summary import Summary
from etmap.spatial.grid import WGS84

GEOPACKAGE = "stations.gpkg"
_VERSION = {"VERSION": "1.2"}  # older GDAL warns at each opening of a later one
# In place of the time of writing. Equal input gives equal bytes, and the plugin can tell an edit.
_UNEDITED = "2000-01-01T00:00:00.000Z"


def vector_styles(job: MapJob) -> dict[str, list[Element]]:
    """The style of each of a job's layers in the GeoPackage, topmost first."""
    styles = {}
    if job.stations:
        styles["stations"] = station_style(set(job.stations.sites["source"]))
    if job.area.zones:
        styles["zones"] = area_style(is_zone=True)
    return styles | {"region": area_style(is_zone=False)}


def vector_crs(job: MapJob) -> CRS:
    """Longitude and latitude, or the map's CRS for a region beyond 180°, which QGIS would cut."""
    _, _, east, _ = job.area.region.bounds
    return job.area.grid.crs if east > 180 else WGS84


def write_geopackage(summary: Summary, path: Path) -> None:
    """Write the stations, and the zones and region with their statistics."""
    import geopandas as gpd
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    job, region = summary.job, summary.job.area.region
    outlines = [region.outline, *(zone.outline for zone in job.area.zones)]
    areas = gpd.GeoDataFrame(_statistics(summary), geometry=outlines, crs=4326)
    layers = {"region": areas.iloc[:1].assign(name=region.name), "zones": areas.iloc[1:]}
    if job.stations:
        sites = job.stations.sites
        points = shapely.points(region.nearby_longitudes(sites["lon"].to_numpy()), sites["lat"])
        layers["stations"] = gpd.GeoDataFrame(sites.round(6), geometry=points, crs=4326)
    if (crs := vector_crs(job)).is_projected:
        layers = {name: layer.to_crs(crs) for name, layer in layers.items()}
    styles = vector_styles(job)
    layers["layer_styles"] = pd.DataFrame(
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": list(styles),
            "f_geometry_column": "geom",
            "styleName": "etmap",
            "styleQML": [document(*style).decode() for style in styles.values()],
            "useAsDefault": True,
            # QGIS sorts by this column, and ignores a table that lacks it.
            "update_time": pd.Timestamp(_UNEDITED),
            **dict.fromkeys(("styleSLD", "description", "owner", "ui"), ""),
        }
    )
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": _UNEDITED})
    try:
        with plain_target(path) as plain:
            for name in (*styles, "layer_styles"):
                pyogrio.write_dataframe(layers[name], plain, layer=name, dataset_options=_VERSION)
    except (DataSourceError, DataLayerError) as error:
        raise OSError(errno.EIO, f"{path.name} could not be completed") from error
    finally:
        pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": None})


def _statistics(summary: Summary) -> pd.DataFrame:
    """The columns of `zones.csv`, for the region and each zone. Several years give their mean."""
    table, names = summary.zone_table, summary.job.area.zone_names
    if len(table) > len(names):
        table = table.select_dtypes("float").groupby(table.index % len(names)).mean()
    table = table.drop(columns="zone", errors="ignore")
    table = table.astype(dict.fromkeys(table.select_dtypes("float"), float)).round(3)
    return pd.concat([pd.DataFrame({"name": names}), table], axis=1)
