"""`etmap map`: station records in, maps out."""

from pathlib import Path
from typing import Any

from etmap.errors import announce
from etmap.export.folder import RUN_RECORD, refuse_existing
from etmap.export.map_folder import publish
from etmap.export.netcdf import require_netcdf
from etmap.maps.area import Area
from etmap.maps.job import Plan
from etmap.maps.station_values import station_values
from etmap.maps.strips import available_cores
from etmap.messages import Progress, silent
from etmap.settings.base import validated
from etmap.settings.mapping import MapSettings
from etmap.spatial.boundaries import Boundary
from etmap.workflow.map_result import MapResult
from etmap.workflow.provenance import IN_MEMORY, Provenance
from etmap.workflow.stations import Sources, load_stations


def make_maps(
    stations: Sources,
    region: Boundary,
    output: str | Path | None = None,
    *,
    zones: "Boundary | None" = None,
    progress: Progress = silent,
    **options: Any,
) -> MapResult:
    """Map ET0 over a region, and write a map folder if there is an `output`.

    Stations are paths or (Geo)DataFrames; the region and zones are paths or GeoDataFrames, and
    the region may be a country. Options are named as the flags are: `resolution="1km"`.
    """
    sources = stations if isinstance(stations, list | tuple) else [stations]
    named = {"stations": list(map(_name, sources)), "region": _name(region), "zones": _name(zones)}
    settings = validated(MapSettings, {**options, **named, "output": output})
    if settings.netcdf:
        require_netcdf()
    if settings.output:
        refuse_existing(settings.output, [RUN_RECORD], overwrite=settings.overwrite)
    progress("Reading", 0, 3)
    area = Area.read(settings, region, zones)
    records = load_stations(stations, settings, near=area.region.bounds)
    progress("Estimating ET0 at the stations", 1, 3)
    values = station_values(records, settings)
    del records  # a long daily series is by far the largest thing held
    announce(values.findings)
    progress("Fitting the surface", 2, 3)
    result = MapResult(Plan.make(settings, area, values), threads=available_cores())
    announce(result.findings[len(values.findings) :])
    if settings.output:
        provenance = Provenance.of(settings, settings.output)
        publish(result, settings.output, provenance, refresh=False, progress=progress)
    return result


def _name(source: object) -> str | None:
    if source is None:
        return None
    return str(source) if isinstance(source, str | Path) else IN_MEMORY
