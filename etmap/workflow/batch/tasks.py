"""The two kinds of task that a batch sends to its workers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Lock

from etmap.errors import EtmapError, Finding
from etmap.export.map_folder import write_map_folder
from etmap.export.run_record import Provenance
from etmap.maps.area import Area, region_of
from etmap.maps.job import MapJob
from etmap.maps.scales import sampled_spreads
from etmap.maps.stations.values import StationValues
from etmap.maps.statistics import Spread
from etmap.messages import as_job_key, spelling
from etmap.processes import available_cores
from etmap.records.stationset import StationSet
from etmap.settings.estimating import MethodSettings
from etmap.settings.mapping import MapSettings
from etmap.settings.reading import ReadOptions
from etmap.settings.water import WaterSettings
from etmap.settings.years import TimeSettings
from etmap.spatial.region import Region
from etmap.workflow.batch.jobs import Job
from etmap.workflow.inputs import plan_job, read_records
from etmap.workflow.scenario import station_values_for

# A task uses all the cores that it is given, and Matplotlib is not safe across threads.
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Prepared:
    """What a job shares with others: its stations' values, and the spreads that set its colours."""

    values: StationValues | None
    spreads: Mapping[str, Spread]


def reading_key(job: Job) -> str:
    """Equal for jobs that read the same stations in the same way."""
    options = job.settings.model_dump_json(include={"stations", *ReadOptions.model_fields})
    return repr((options, _needs_positions(job)))


def _needs_positions(job: Job) -> bool:
    return not isinstance(job.settings, WaterSettings) or job.settings.needs_positions


def prepare(jobs: Sequence[Job]) -> list[Prepared | EtmapError]:
    """For jobs of one `reading_key`, read the stations once and work out the rest once each."""
    with _ONE_AT_A_TIME, spelling(as_job_key):
        shared = _Shared(read_records(jobs[0].settings, need_position=_needs_positions(jobs[0])))
        return [shared.prepared(job) for job in jobs]


def map_job(
    job: Job, prepared: Prepared, provenance: Provenance, threads: int | None
) -> tuple[Finding, ...]:
    """Write one folder. It is safe to repeat, as it is when a worker dies."""
    with _ONE_AT_A_TIME, spelling(as_job_key):
        settings, threads = job.settings, threads or available_cores()
        if isinstance(settings, WaterSettings):
            from etmap.crops.plan_tables.read import read_plan
            from etmap.export.water_folder import Destination
            from etmap.workflow.water import study_water, with_own_soils

            region = None if settings.region is None else job.feature or region_of(settings)
            plan = read_plan(settings.crops, settings.date_order, reading=settings)
            folder = Destination(job.output, provenance, threads, refresh=True)
            settings = with_own_soils(settings, plan)
            return study_water(settings, plan, prepared.values, region, folder).findings
        maps = _plan(settings, prepared.values, job.feature or region_of(settings))
        maps = replace(maps, shared_spreads=prepared.spreads)
        write_map_folder(maps, settings, job.output, provenance, threads=threads, refresh=True)
        return maps.findings


def _plan(settings: MapSettings, values: StationValues | None, region: Region) -> MapJob:
    return plan_job(settings, values, Area.of(settings, region))


class _Shared:
    """Remembers what is worked out from one set of records."""

    def __init__(self, records: StationSet | None) -> None:
        self._records = records
        self._values: dict[str, StationValues | EtmapError | None] = {}
        self._spreads: dict[str, dict[str, Spread]] = {}

    def prepared(self, job: Job) -> Prepared | EtmapError:
        settings = job.settings
        if isinstance(settings, WaterSettings):
            from etmap.crops.plan_tables.read import read_plan
            from etmap.workflow.water import with_own_soils

            with suppress(EtmapError):  # the job itself will say what is wrong with its plan
                plan = read_plan(settings.crops, settings.date_order, reading=settings)
                settings = with_own_soils(settings, plan)
        if isinstance(values := self._estimated(settings), EtmapError):
            return values
        if (table := repr(job.wholes)) not in self._spreads:
            self._spreads[table] = self._widest_spreads(job.wholes)
        return Prepared(values, self._spreads[table])

    def _estimated(self, settings: MapSettings) -> StationValues | EtmapError | None:
        deciding = {
            *MethodSettings.model_fields,
            *TimeSettings.model_fields,
            "interpolator",
            "baseline",
        }
        own = [x.model_dump_json(include=deciding) for x in (settings, settings.year_by_year) if x]
        if (
            key := repr(
                (own, settings.wants_weather, settings.wants_real_days, settings.maps_a_change)
            )
        ) not in self._values:
            try:
                self._values[key] = (
                    station_values_for(self._records, settings) if self._records else None
                )
            except EtmapError as error:
                self._values[key] = error
        return self._values[key]

    def _widest_spreads(self, wholes: Sequence[MapSettings]) -> dict[str, Spread]:
        widest: dict[str, Spread] = {}
        for whole in wholes:
            if isinstance(values := self._estimated(whole), EtmapError):
                continue
            # A sample needs no zones, and the whole region may be too large for its parts' cells.
            coarse = whole.model_copy(update=dict.fromkeys(("resolution", "crs", "zones")))
            with suppress(EtmapError):  # the jobs that it concerns will say what is wrong
                for series, new in sampled_spreads(_plan(coarse, values, region_of(whole))).items():
                    low, high, error = zip(new, widest.get(series, new), strict=True)
                    widest[series] = Spread(min(low), max(high), max(error))
        return widest
