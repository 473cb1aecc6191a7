"""Working out one build's result: load its inputs, call `engine.verdict.decide`, and turn the answer into rows."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field

from django.conf import settings
from django.utils import timezone

from coverage_hub.builds import assemble, blobs, loading, results, slices, teams
from coverage_hub.builds.history import history_around
from coverage_hub.builds.models import Build, FileRecord, Job, Slice, State
from coverage_hub.engine import config, verdict
from coverage_hub.engine.account import Account, Kind
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.past import Past
from coverage_hub.engine.testing.changes import Changes
from coverage_hub.engine.testing.suite import Batch, Suite, merge
from coverage_hub.engine.verdict import waiving
from coverage_hub.engine.verdict.claims import Claim
from coverage_hub.engine.verdict.findings import Cause
from coverage_hub.engine.verdict.result import Verdict
from coverage_hub.engine.verdict.wanted import changed_sources

MOST_NAMED_FILES = 100


@dataclass
class Outcome:
    """The rows that go with a build's result. None is saved yet."""

    jobs: list[Job] = field(default_factory=list)
    slices: list[Slice] = field(default_factory=list)
    file_records: list[FileRecord] = field(default_factory=list)
    lacking_sources: set[str] = field(default_factory=set)  # Their digests, if they hold the verdict up.


def evaluate(build: Build, history: Past) -> Outcome:
    """Sets the build's result fields, in memory."""
    batches = results.batches_of(build)
    jobs, replaced = loading.sort_jobs(build, batches)
    same_jobs = build.summed == sorted(job.report for job in jobs)
    had_ended = same_jobs and build.state in (State.COMPLETE, State.INCOMPLETE)
    former = build.report, build.listing
    build.clear_result()
    try:
        config.parse(build.own_config or "")  # A file fetched from the forge was not validated at upload time.
    except InputError as error:
        build.state, build.error = State.FAILED, error.message.replace("\0", "")
        return Outcome()
    if not jobs and not build.carryforward:
        return _without_jobs(build, batches)

    inputs = loading.load_inputs(build, jobs, replaced, history, had_ended=had_ended, results=batches)
    result = _decide(inputs, build, history)
    if not result.measurement.slots:
        return _without_jobs(build, batches)
    # Until the last job has come, an absent test may be no more than late.
    results.note(build, Changes(inputs.run.suite, Suite()) if result.state.value == State.PENDING else inputs.tests)
    _note_measurement(build, result, filtered=bool(inputs.config.ignore))
    _keep_names(build, *former)
    _note_judgement(build, result)

    jobs += [assemble.carried_row(build, each) for each in result.measurement.carried]
    for job, figure in zip(jobs, result.jobs, strict=False):  # A pending build has no figures for its jobs yet.
        job.figure = figure
    parts = [
        *slices.rows(build, Slice.Kind.FLAG, result.flags),
        *slices.rows(build, Slice.Kind.COMPONENT, result.components),
    ]
    if build.state != State.PENDING:
        parts += teams.note(build, result)
    held_up = any(each.doubt and each.doubt.cause is Cause.MISSING_SOURCES for each in result.findings)
    lacking = changed_sources(inputs).difference(inputs.sources) if held_up else set()
    return Outcome(jobs, parts, slices.file_records(build, result.account or Account()), lacking)


def claim(build: Build) -> Claim | None:
    """What a waiver of the build accepts: its findings with every line. None if they are no longer those stored."""
    history, batches, again = history_around(build), results.batches_of(build), copy(build)
    inputs = loading.load_inputs(again, *loading.sort_jobs(again, batches), history, had_ended=True, results=batches)
    result = _decide(inputs, again, history)
    # Today's rules may word an old result differently, and then the maintainer has still seen its lines.
    seen = [(each.rule, each.lines) for each in build.findings if each.is_open and not each.recorded]
    now = [(each.rule, each.lines) for each in result.findings if each.is_open]
    return waiving.claim_of(inputs, result) if now and seen in ([], now) else None


def _decide(inputs: verdict.Inputs, build: Build, history: Past) -> verdict.Result:
    result = verdict.decide(inputs)
    if result.account and result.has_losses and inputs.related.witnesses:
        lost = result.account.lines(Kind.LOST) | result.account.lines(Kind.FLAKY)
        inputs = loading.with_witnesses(inputs, build.repository_id, lost, result.measurement.listing)
        result = verdict.decide(inputs)
    if result.faults and (inputs := loading.with_waivers(inputs, result, build, history)).waivers:
        result = verdict.decide(inputs)
    return result


def _without_jobs(build: Build, batches: Sequence[Batch]) -> Outcome:
    results.note(build, Changes(merge(batches), Suite()))
    sent_coverage = build.uploads.filter(job__isnull=False).exists()
    if build.skipped and not sent_coverage:
        build.state, build.verdict = State.SKIPPED, Verdict(passed=True)
    elif sent_coverage or not build.has_results:
        build.state = State.FAILED
    elif build.finished or timezone.now() >= build.last_upload_at + settings.BUILD_DEADLINE:
        build.state, build.error = State.FAILED, "test results came, but no coverage report"
    return Outcome()


def _note_measurement(build: Build, result: verdict.Result, *, filtered: bool) -> None:
    measured = result.measurement
    base, is_total = build.base or Build(), not (measured.carried or filtered)
    build.report = build.running_total if is_total else blobs.put_report(measured.report, base.report)
    build.listing = blobs.put_listing(measured.listing, build.tree or base.listing)
    build.slots, build.carried = list(measured.slots), sorted({each.job.slot.flag for each in measured.carried})
    build.figure, build.setup, build.coverage = result.figure, measured.setup, measured.coverage


def _keep_names(build: Build, report: str, listing: str) -> None:
    """The same content may get another digest, which would have every later build of the branch judged again."""
    if listing not in ("", build.listing) and blobs.listing(listing) == blobs.listing(build.listing):
        build.listing = listing
    if report and build.report not in (report, build.running_total) and blobs.holds_same_report(report, build.report):
        build.report = report


def _note_judgement(build: Build, result: verdict.Result) -> None:
    build.state, build.verdict, build.findings = result.state.value, result.verdict, list(result.findings)
    build.missing, build.timed_out = list(result.missing), result.timed_out
    build.standing, build.has_flips, build.has_losses = result.standing, result.has_flips, result.has_losses
    build.partial = result.standing.partial
    build.memory = blobs.put_value(result.memory) if result.memory else ""
    build.doubted = blobs.put_value(result.doubted) if result.doubted else ""
    if account := result.account:
        build.account, build.change = blobs.put_value(account), account.change()
        build.unmeasured_files = account.unmeasured_files[:MOST_NAMED_FILES]
