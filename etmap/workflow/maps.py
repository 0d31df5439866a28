"""`etmap map`: records in, maps out."""

from etmap.errors import announce
from etmap.export.folder import RUN_RECORD, refuse_existing
from etmap.export.map_folder import write_map_folder
from etmap.maps.area import Area, region_of
from etmap.messages import Progress, silent
from etmap.processes import available_cores
from etmap.settings.base import with_keywords
from etmap.settings.mapping import MapSettings
from etmap.workflow.inputs import plan_job, read_values
from etmap.workflow.map_result import MapResult
from etmap.workflow.provenance import provenance_of


@with_keywords(MapSettings, "stations", "region", "output")
def make_maps(settings: MapSettings, *, progress: Progress = silent) -> MapResult:
    """Map ET0 over a region, and write a map folder if there is an `output`.

    Returns
    -------
    MapResult
        The maps as arrays, the zones' table, the errors at stations and the findings. Without an
        `output`, no cell is worked out until it is asked for.
    """
    if settings.output:
        refuse_existing(settings.output, [RUN_RECORD], overwrite=settings.overwrite)
    progress("Reading", 0, 3)
    area = Area.of(settings, region_of(settings))
    progress("Estimating ET0 at the stations", 1, 3)
    values = read_values(settings)
    progress("Fitting the surface", 2, 3)
    job = plan_job(settings, values, area)
    announce(job.findings)
    if not (folder := settings.output):
        return MapResult(job)
    provenance, threads = provenance_of(settings, folder), available_cores()
    written = write_map_folder(
        job, settings, folder, provenance, threads=threads, progress=progress
    )
    return MapResult(job, *written)
