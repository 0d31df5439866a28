"""The two kinds of task that a batch sends to its workers."""

from collections.abc import Sequence
from threading import Lock

from etmap.errors import EtmapError, Finding
from etmap.export.map_folder import write_map_folder
from etmap.export.netcdf import require_netcdf
from etmap.export.run_record import Provenance
from etmap.maps.area import Area, region_of
from etmap.maps.job import MapJob
from etmap.maps.stations.values import StationValues, station_values
from etmap.maps.strips import available_cores
from etmap.messages import as_job_key, spelling
from etmap.settings.estimating import MethodSettings
from etmap.settings.mapping import TimeSettings
from etmap.settings.reading import ReadOptions
from etmap.workflow.batch.jobs import Job
from etmap.workflow.inputs import open_inputs, read_records

# A task uses all the cores that it is given, and Matplotlib is not safe across threads.
_ONE_AT_A_TIME = Lock()


def reading_key(job: Job) -> str:
    """Equal for jobs that read the same stations in the same way."""
    return job.settings.model_dump_json(include={"stations", *ReadOptions.model_fields})


def estimate_key(job: Job) -> str:
    """Equal for jobs that, having read the same, need the same station values."""
    deciding = {*MethodSettings.model_fields, *TimeSettings.model_fields, "interpolator"}
    settings, yearly = job.settings, job.settings.year_by_year
    own = [each.model_dump_json(include=deciding) for each in (settings, yearly) if each]
    return repr((own, settings.wants_weather))


def estimate_shared(jobs: Sequence[Job]) -> dict[str, StationValues | EtmapError | None]:
    """Read the jobs' stations once, and estimate once for each `estimate_key`."""
    first = jobs[0]
    with _ONE_AT_A_TIME, spelling(as_job_key):
        stations = read_records(first.settings)
        results: dict[str, StationValues | EtmapError | None] = {}
        for key, job in {estimate_key(job): job for job in jobs}.items():
            try:
                results[key] = stations and station_values(stations, job.settings)
            except EtmapError as error:
                results[key] = error
        return results


def map_job(
    job: Job, values: StationValues | None, provenance: Provenance, threads: int | None
) -> tuple[Finding, ...]:
    """Write one folder. It is safe to repeat, as it is when a worker dies."""
    if job.settings.netcdf:
        require_netcdf()
    with _ONE_AT_A_TIME, spelling(as_job_key):
        settings = job.settings
        area = Area.of(settings, job.feature or region_of(settings))
        maps = MapJob.plan(settings, area, open_inputs(settings, values, area.region.bounds))
        threads = threads or available_cores()
        write_map_folder(maps, settings, job.output, provenance, threads=threads, refresh=True)
        return maps.findings
