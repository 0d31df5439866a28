"""`etmap map`."""

from typing import Annotated, Any

from typer import Option

from etmap.cli import options
from etmap.cli.console import progress_bar, say
from etmap.cli.reading import with_reading_options
from etmap.messages import counted


@with_reading_options
def command(
    stations: options.Stations,
    region: Annotated[
        str,
        Option(metavar="FILE|COUNTRY", help="A boundary file, or a country's name or ISO code."),
    ],
    output: options.OutputFolder = options.DEFAULT_MAP_FOLDER,
    resolution: Annotated[
        str | None, Option(metavar="SIZE", help="Cell size, in degrees (0.01) or as 1km or 250m.")
    ] = None,
    crs: Annotated[
        str | None, Option("--crs", metavar="CRS", help="The maps' CRS, such as EPSG:32643.")
    ] = None,
    method: options.Method = "auto",
    model: options.Model = None,
    period: options.Period = None,
    each_year: options.EachYear = False,
    each_day: options.EachDay = False,
    interpolator: options.Interpolator = "idw",
    power: options.Power = 2,
    neighbors: options.Neighbors = 12,
    dem: options.Dem = None,
    max_distance: options.MaxDistance = None,
    where: Annotated[
        str | None,
        Option(metavar="FILTER", help="Pick the region's features: name=Punjab, or SQL."),
    ] = None,
    zones: Annotated[
        str | None, Option(metavar="FILE", help="Polygons to summarise in zones.csv.")
    ] = None,
    zone_field: Annotated[
        str | None, Option(metavar="FIELD", help="The field that names the zones.")
    ] = None,
    monthly_unit: Annotated[str, Option(metavar="UNIT", help="mm/day or mm/month.")] = "mm/day",
    rasters_only: Annotated[
        bool, Option("--rasters-only", help="Only the ET0 GeoTIFFs, their styles and run.json.")
    ] = False,
    netcdf: Annotated[bool, Option("--netcdf", help="Also write et0.nc.")] = False,
    overwrite: options.Overwrite = False,
    **reading: Any,
) -> None:
    """Make monthly and annual ET0 maps. STATIONS may be `wmo`, for the WMO's normals."""
    settings = options.passed_on(locals())
    from etmap.workflow.maps import make_maps

    with progress_bar() as progress:
        result = make_maps(**settings, progress=progress)
    grid = result.grid
    rasters = counted(len(result.layers), "raster")
    say(f"Wrote {rasters} of {grid.width} x {grid.height} cells to {output}")
    if not rasters_only:
        if result.accuracy.stations:
            say(f"Leave-one-out error: {result.accuracy.rmse:.2f} mm/day (RMSE)")
        say(f"Open {output / 'et0.qgz'} in QGIS, or {output / 'report.html'} in a browser.")
