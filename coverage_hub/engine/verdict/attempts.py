"""Which of a build's uploads count, and which are earlier attempts at the same job."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from coverage_hub.engine.account import total
from coverage_hub.engine.config import Gate
from coverage_hub.engine.jobs import current_jobs
from coverage_hub.engine.verdict.inputs import Job, LineData, Run

_MOST_EARLIER_ATTEMPTS = 50


def sort_attempts(jobs: Sequence[Job], reports: Mapping[str, LineData] | None = None) -> tuple[list[Job], list[Job]]:
    """The jobs that count, and the replaced ones.

    Give `reports` if the client names neither run nor attempt. A job that ran twice is then known by its report.
    """
    if reports is not None:
        jobs, repeated = _without_repeats(jobs, reports)
    else:
        repeated = []
    current = current_jobs(jobs)
    counting = {job.id for job in current}
    return current, [*repeated, *(job for job in jobs if job.id not in counting)]


def tests_failed(run: Run) -> bool:
    """Shards that share a name are all kept when one runs again, so only the last attempt under a name speaks."""
    last = {job.slot: job.attempt for job in sorted(run.jobs, key=lambda job: job.attempt)}
    return run.tests_failed or any(job.tests_failed and job.attempt == last[job.slot] for job in run.jobs)


def repeated_jobs(run: Run) -> list[tuple[Job, Job]]:
    """Each job with an earlier attempt at it. An attempt whose tests failed tells nothing."""
    holders = Counter(job.slot for job in run.jobs)
    current = {job.slot: job for job in run.jobs if holders[job.slot] == 1}
    earlier = (job for job in run.replaced if job.slot in current and not job.tests_failed)
    latest = sorted(earlier, key=lambda job: (job.attempt, job.slot, job.report))[-_MOST_EARLIER_ATTEMPTS:]
    return [(current[job.slot], job) for job in latest]


def _without_repeats(jobs: Sequence[Job], reports: Mapping[str, LineData]) -> tuple[list[Job], list[Job]]:
    kept: list[Job] = []
    repeated = []
    for job in sorted(jobs, key=lambda job: job.id):
        rivals = (each for each in kept if (each.slot, each.attempt) == (job.slot, job.attempt))
        if earlier := next((each for each in rivals if _same_job(reports[each.report], reports[job.report])), None):
            kept.remove(earlier)
            repeated.append(replace(earlier, attempt=earlier.attempt - 1))
        kept.append(job)
    return kept, repeated


def _same_job(one: LineData, other: LineData) -> bool:
    """Two runs of one job cover nearly the same lines, unless one stopped early. Two jobs each have their own."""
    if set(one.table.paths).isdisjoint(other.table.paths):
        return False
    smaller, larger = sorted((one, other), key=lambda each: each.table.totals.covered_lines)
    its_own, covered = total(smaller.outline().covered_beyond(larger.outline())), smaller.table.totals.covered_lines
    return 2 * its_own <= covered and not Gate().is_mass(its_own, covered)
