"""Which of a build's uploads count, and which are earlier attempts at the same job."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from coverage_hub.engine.account import total
from coverage_hub.engine.config import Gate
from coverage_hub.engine.jobs import current_jobs
from coverage_hub.engine.testing.suite import Batch, failing_in
from coverage_hub.engine.verdict.inputs import Job, LineData, Run

_MOST_EARLIER_ATTEMPTS = 50
_MOST_SHARDS_TRIED = 4  # The candidates nearest in size.
# The configuration follows from the base, which follows from the jobs, so these are always the default thresholds.
_NOISE = Gate()

Load = Callable[[str], LineData]  # A report by its digest.


def sort_attempts(
    jobs: Sequence[Job], load: Load, *, may_repeat: bool = False, results: Sequence[Batch] = ()
) -> tuple[list[Job], list[Job]]:
    """The jobs that count, and the replaced ones.

    `may_repeat` if the client names neither run nor attempt. A job that ran twice is then known by its report.
    """
    kept, repeated = _without_repeats(jobs, load) if may_repeat else (jobs, [])
    current = _without_rerun_shards(current_jobs(kept), load, results)
    counting = {job.id for job in current}
    return current, [*repeated, *(job for job in kept if job.id not in counting)]


def repeated_jobs(run: Run) -> list[tuple[Job, Job]]:
    """Each job with an earlier attempt at it."""
    holders = Counter(job.slot for job in run.jobs)
    current = {job.slot: job for job in run.jobs if holders[job.slot] == 1}
    earlier = (job for job in run.replaced if job.slot in current)
    latest = sorted(earlier, key=lambda job: (job.attempt, job.slot, job.report))[-_MOST_EARLIER_ATTEMPTS:]
    return [(current[job.slot], job) for job in latest]


def _without_repeats(jobs: Sequence[Job], load: Load) -> tuple[list[Job], list[Job]]:
    kept: list[Job] = []
    repeated = []
    latest: dict[object, Job] = {}
    for job in sorted(jobs, key=_in_order):
        kind = job.slot, job.attempt, *load(job.report).table.paths
        if earlier := latest.get(kind):
            lacking, covered = _lacking(job, earlier, load), earlier.totals.covered_lines
            if 2 * lacking <= covered and not _NOISE.is_mass(lacking, covered):
                kept.remove(earlier)
                repeated.append(replace(earlier, attempt=earlier.attempt - 1))
        kept.append(job)
        latest[kind] = job
    return kept, repeated


def _without_rerun_shards(jobs: Sequence[Job], load: Load, results: Sequence[Batch]) -> list[Job]:
    """Among shards that share a name, a later attempt replaces one just like it, or else one whose tests failed."""
    first_attempt = min((job.attempt for job in jobs), default=1)
    kept = {job.id: job for job in jobs}
    for job in sorted((job for job in jobs if job.attempt > first_attempt), key=_in_order):
        earlier = [each for each in kept.values() if each.slot == job.slot and each.attempt < job.attempt]
        earlier.sort(key=lambda each: (abs(each.totals.covered_lines - job.totals.covered_lines), each.content))
        alike = (each for each in earlier[:_MOST_SHARDS_TRIED] if _is_same_shard(job, each, load))
        failed = (each for each in earlier if each.tests_failed or _own_results_fail(each, results))
        if replaced := next(alike, None) or next(failed, None):
            del kept[replaced.id]
    return list(kept.values())


def _own_results_fail(job: Job, results: Sequence[Batch]) -> bool:
    return any(failing_in(each.statuses) for each in results if each.job == job.id)


def _is_same_shard(one: Job, other: Job, load: Load) -> bool:
    """Different shards share the lines that run on import, so these two must agree on all but a few."""
    differing = _lacking(one, other, load) + _lacking(other, one, load)
    return differing <= min(_NOISE.noise_lines, one.totals.covered_lines // 20)


def _lacking(job: Job, other: Job, load: Load) -> int:
    """How many lines only `other` covers."""
    return total(load(other.report).outline().covered_beyond(load(job.report).outline()))


def _in_order(job: Job) -> tuple[int, int]:
    return job.attempt, job.id
