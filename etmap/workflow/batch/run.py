"""`etmap batch`: many map jobs, of which any may fail, and only the changed are redone."""

from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from etmap.errors import EtmapError, Finding, announce, most_serious_first
from etmap.export.ownership import is_current
from etmap.export.run_record import Provenance, sha256
from etmap.messages import Progress, silent
from etmap.settings.base import with_keywords
from etmap.settings.batch import BatchSettings
from etmap.workflow.batch.job_file import read_job_file, refuse_mistakes, shared_outputs
from etmap.workflow.batch.jobs import Job, expand
from etmap.workflow.batch.tasks import Prepared, map_job, prepare, reading_key
from etmap.workflow.batch.workers import Workers, start_workers
from etmap.workflow.provenance import provenance_of


@dataclass
class Outcome:
    """What became of one job."""

    name: str
    output: str
    status: Literal["waiting", "done", "skipped", "failed"] = "waiting"
    error: str | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def warnings(self) -> list[str]:
        """The findings' messages."""
        return [finding.message for finding in self.findings]

    def fail(self, error: BaseException) -> None:
        """Record why the job failed."""
        self.status = "failed"
        if isinstance(error, EtmapError | OSError):
            self.error = str(error)
        else:
            self.error = f"{type(error).__name__}: {error}"


@dataclass(frozen=True)
class BatchSummary:
    """Each job's outcome, in the order of the job file."""

    jobs: list[Outcome]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those of all the jobs that were done."""
        return most_serious_first(finding for job in self.jobs for finding in job.findings)

    @property
    def counts(self) -> dict[str, int]:
        """How many jobs were done, were skipped, and failed."""
        tally = Counter(str(job.status) for job in self.jobs)
        return {status: tally[status] for status in ("done", "skipped", "failed")}

    def to_json(self) -> dict[str, Any]:
        """The summary as plain data."""
        keys = ("name", "output", "status", "error", "warnings")
        return {**self.counts, "jobs": [{k: getattr(job, k) for k in keys} for job in self.jobs]}


@dataclass(frozen=True)
class _Pending:
    """A job that is not up to date."""

    job: Job
    provenance: Provenance
    outcome: Outcome


@dataclass(frozen=True)
class _Task:
    """A call for a worker, the jobs that fail with it, and what follows from its result."""

    call: Callable[[], Any]
    jobs: list[_Pending]
    then: Callable[[Any], list["_Task"]]


@with_keywords(BatchSettings, "job_file")
def run_batch(settings: BatchSettings, *, progress: Progress = silent) -> BatchSummary:
    """Run a job file. A failed job is reported in the summary, not raised."""
    outcomes, jobs = _expand_all(settings.job_file, settings.overwrite)
    digest = cache(sha256)
    sharing: dict[str, list[_Pending]] = {}
    for number, (job, outcome) in enumerate(jobs):
        progress("Looking for changes", number, len(jobs))
        try:
            provenance = provenance_of(job.settings, job.output, part=job.part, digest=digest)
            if is_current(job.output, provenance.fingerprint):
                outcome.status = "skipped"
            else:
                sharing.setdefault(reading_key(job), []).append(_Pending(job, provenance, outcome))
        except (EtmapError, OSError) as error:
            outcome.fail(error)

    def report() -> None:
        progress("Mapping", sum(job.status != "waiting" for job in outcomes), len(outcomes))

    if sharing:
        with start_workers(settings.workers, settings.scheduler) as pool:
            _work(deque(_estimate_task(group, pool) for group in sharing.values()), pool, report)
    return BatchSummary(outcomes)


def _expand_all(path: Path, overwrite: bool) -> tuple[list[Outcome], list[tuple[Job, Outcome]]]:
    outcomes, jobs = [], []
    for table in read_job_file(path):
        if overwrite:
            table = table.model_copy(update={"overwrite": True})
        try:
            for job in expand(table):
                outcomes.append(Outcome(job.name, str(job.output)))
                jobs.append((job, outcomes[-1]))
        except (EtmapError, OSError) as error:
            outcomes.append(Outcome(str(table.name), str(table.output)))
            outcomes[-1].fail(error)
    refuse_mistakes(path, shared_outputs([(job.name, job.output) for job, _ in jobs]))
    return outcomes, jobs


def _estimate_task(group: list[_Pending], pool: Workers) -> _Task:
    def then(results: list[Prepared | EtmapError]) -> list[_Task]:
        tasks, told = [], set[Finding]()
        for pending, prepared in zip(group, results, strict=True):
            if isinstance(prepared, EtmapError):
                pending.outcome.fail(prepared)
            else:
                tasks.append(_map_task(pending, prepared, pool, told))
        return tasks

    return _Task(partial(prepare, [pending.job for pending in group]), group, then)


def _map_task(pending: _Pending, prepared: Prepared, pool: Workers, told: set[Finding]) -> _Task:
    def then(findings: tuple[Finding, ...]) -> list[_Task]:
        pending.outcome.status = "done"
        pending.outcome.findings = findings
        # Jobs that share their stations share those findings, which are told once.
        of_stations = prepared.values.findings if prepared.values else ()
        shared = [each for each in findings if each in of_stations]
        untold = [each for each in shared if each not in told]
        prefix = f"{pending.job.name}: "
        of_job = [each.prefixed(prefix, each.level) for each in findings if each not in shared]
        announce(untold + of_job)
        told.update(shared)
        return []

    call = partial(map_job, pending.job, prepared, pending.provenance, pool.threads)
    return _Task(call, [pending], then)


def _work(queue: deque[_Task], pool: Workers, report: Callable[[], None]) -> None:
    """Keep the workers full. Maps go ahead of further reading, which saves memory."""
    running: dict[Future[Any], _Task] = {}
    while queue or running:
        report()
        while queue and len(running) < pool.width:
            task = queue.popleft()
            running[pool.submit(task.call)] = task
        # On Windows a wait with no end cannot be interrupted by Ctrl-C.
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            task = running.pop(future)
            try:
                queue.extendleft(reversed(task.then(future.result())))
            except Exception as error:
                for pending in task.jobs:
                    pending.outcome.fail(error)
