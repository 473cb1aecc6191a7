"""Loading what `engine.verdict.decide` needs to judge one build."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.conf import settings
from django.utils import timezone
from msgspec import structs

from coverage_hub.builds import assemble, blobs, configs, reaching, sources
from coverage_hub.builds.history import entry_of
from coverage_hub.builds.models import Build, Job, RetiredJob, Slice
from coverage_hub.builds.results import suite_as_base
from coverage_hub.engine import config
from coverage_hub.engine.account import Lines
from coverage_hub.engine.jobs import Slot
from coverage_hub.engine.listing import Listing
from coverage_hub.engine.past import Past
from coverage_hub.engine.reach import Candidate
from coverage_hub.engine.related import Related, related_to
from coverage_hub.engine.report import Report
from coverage_hub.engine.testing.suite import Batch
from coverage_hub.engine.verdict import attempts, progress, reruns, waiving, wanted
from coverage_hub.engine.verdict import inputs as values
from coverage_hub.engine.verdict.inputs import Inputs, Judged, Run
from coverage_hub.engine.verdict.result import Result
from coverage_hub.syntax.client import parser


def sort_jobs(build: Build, results: Sequence[Batch] = ()) -> tuple[list[Job], list[values.Job]]:
    """The rows of the jobs that count, and the replaced attempts."""
    rows = {row.pk: row for row in build.jobs.filter(upload__isnull=False).exclude(report="")}
    jobs = [replace(job_of(row), totals=row.totals) for row in rows.values()]  # With ignored files, as its report is.
    may_repeat = len(jobs) > 1 and not (build.run or build.parallel)
    current, replaced = attempts.sort_attempts(jobs, blobs.packed, may_repeat=may_repeat, results=results)
    # A backfill is redone because its command was wrong, so the earlier attempt is no evidence.
    return [rows[job.id] for job in current], [] if build.backfilled else replaced


def load_inputs(
    build: Build,
    jobs: Sequence[Job],
    replaced: Sequence[values.Job],
    history: Past,
    *,
    had_ended: bool,
    results: Sequence[Batch] = (),
) -> Inputs:
    """Also notes on the build, in memory, its base, its configuration and its running total."""
    build.slots = sorted(job.slot for job in jobs)
    build.hidden_merge = assemble.hides_a_merge(build, jobs)
    build.may_carry = []
    related = _relate(build, history)
    build.config = configs.text_for(build, build.base)
    if may_carry := config.parse(build.config).carryforward:  # Only the base tells which configuration applies.
        build.may_carry = sorted(may_carry)
        related = _relate(build, history)
    entry, base = structs.replace(entry_of(build), base_id=None), build.base

    donors = {each.id for each in related.donors.values()}
    judged = {
        each.pk: judged_of(each, donates=True)
        for each in Build.objects.filter(pk__in=donors).exclude(pk=build.base_id or 0)
    }
    if base:
        judged[base.pk] = replace(judged_of(base, donates=bool(donors)), suite=suite_as_base(base))
    run = replace(_run(build, jobs, replaced), had_ended=had_ended, results=results)
    inputs = Inputs(entry, run, config.parse(build.config), timezone.now(), related, judged, retired_since(base))
    if progress.is_waiting(inputs):
        return inputs
    others = Build.objects.filter(pk__in={each.id for each, _ in related.same_code} - judged.keys())
    inputs = replace(inputs, judged=judged | {each.pk: judged_of(each) for each in others})
    inputs = replace(inputs, reports=blobs.packed_many(wanted.wanted_reports(inputs)))
    known = sources.load(build.repository_id, wanted.wanted_sources(inputs))
    by_test = blobs.by_test(wanted.wanted_by_test(inputs))
    return replace(inputs, sources=known, parser=parser(settings.LIMITS), by_test=by_test)


def _relate(build: Build, history: Past) -> Related:
    build.base = None
    related = related_to(entry_of(build), history)
    if choice := related.choice:
        build.base = Build.objects.get(pk=choice.base.id)
        build.base_rule, build.approximate = choice.reason.name, choice.approximate
    return related


def with_witnesses(inputs: Inputs, repository_id: int, lost: Lines, listing: Listing) -> Inputs:
    """Most builds lose no line, so what other branches saw flip is loaded only for those that do."""
    rows = Build.objects.filter(pk__in=[each.id for each in inputs.related.witnesses if each.id not in inputs.judged])
    judged = {**inputs.judged, **{row.pk: witness_of(row) for row in rows}}
    digests = (reruns.sources_to_borrow(judged[each.id], lost, listing) for each in inputs.related.witnesses)
    return replace(
        inputs, judged=judged, sources={**inputs.sources, **sources.load(repository_id, set().union(*digests))}
    )


def with_waivers(inputs: Inputs, result: Result, build: Build, history: Past) -> Inputs:
    """Most builds have no open finding, so waivers are loaded only for those that do."""
    base = inputs.related.choice and inputs.related.choice.base
    candidate = Candidate(inputs.build, base, waiving.footprint_of(inputs, result), build.message)
    if not (waivers := reaching.waivers_for(build.repository_id, candidate, history)):
        return inputs
    known = sources.load(build.repository_id, waiving.sources_to_follow(waivers, result))
    return replace(inputs, waivers=waivers, sources={**inputs.sources, **known})


def job_of(row: Job, *, with_listing: bool = False) -> values.Job:
    listing = blobs.listing(row.listing) if with_listing else Listing()
    content = row.unpacked_content or row.content
    # A job that was carried from a build that has since been deleted is still a carried one.
    carried_from = row.carried_from_id or (row.build_id if row.upload_id is None else None)
    return values.Job(
        row.pk,
        row.slot,
        row.report,
        row.figure.totals,
        row.attempt,
        content,
        row.tests_failed,
        carried_from,
        listing,
        row.by_test,
    )


def judged_of(build: Build, *, donates: bool = False) -> Judged:
    """`donates` if jobs may be carried from it."""
    jobs = [job_of(row, with_listing=donates) for row in build.jobs.filter(current=True)]
    flags: Iterable[Slice] = build.slices.filter(kind=Slice.Kind.FLAG) if any(job.slot.flag for job in jobs) else ()
    return replace(
        witness_of(build),
        tree=blobs.listing(build.tree),
        jobs=jobs,
        totals=build.figure.totals,
        flags={each.name: each.figure.totals for each in flags},
        doubted=blobs.lines(build.doubted),
        parallel=build.parallel,
        finished=build.finished,
        waived_minimum=waiving.waived_minimum(build.findings),
    )


def witness_of(build: Build) -> Judged:
    return Judged(build.number, build.report, blobs.listing(build.listing), memory=blobs.memory(build.memory))


def _run(build: Build, jobs: Sequence[Job], replaced: Sequence[values.Job]) -> Run:
    return Run(
        jobs=list(map(job_of, jobs)),
        report=assemble.add_up(build, jobs) if jobs else Report(),
        listing=assemble.listing_of(build, jobs),
        tree=blobs.listing(build.tree),
        replaced=replaced,
        patch=blobs.patch(build.patch) if build.patch else None,
        sends_sources=build.sends_sources,
        tests_failed=build.tests_failed,
        parallel=build.parallel,
        finished=build.finished,
        codecov=build.codecov,
        deadline=build.last_upload_at + settings.BUILD_DEADLINE,
        timed_out=build.timed_out,
    )


def retired_since(base: Build | None) -> list[Slot]:
    """A base that began after a job was retired has it again on purpose."""
    if base is None:
        return []
    since = RetiredJob.objects.filter(repository=base.repository_id, created_at__gt=base.created_at)
    return [Slot(each.flag, each.name) for each in since]
