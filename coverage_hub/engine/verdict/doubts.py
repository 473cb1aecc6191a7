"""What stands between a build's figures and a sure verdict, whichever gate is asked."""

from dataclasses import dataclass, field, replace

from coverage_hub.engine.account import Account, Kind, Lines, total
from coverage_hub.engine.jobs import labels
from coverage_hub.engine.verdict import outcomes
from coverage_hub.engine.verdict.comparison import Comparison
from coverage_hub.engine.verdict.doubtful_base import BaseFall
from coverage_hub.engine.verdict.evidence import Weighed
from coverage_hub.engine.verdict.findings import Cause, Doubt
from coverage_hub.engine.verdict.inputs import Inputs, Job
from coverage_hub.engine.verdict.reruns import Reruns
from coverage_hub.engine.verdict.result import Measurement
from coverage_hub.engine.verdict.rules import Blame, blame_for
from coverage_hub.engine.verdict.unmeasured import (
    FlagsByFile,
    Unmeasured,
    changes_since_base,
    classify,
    ran_and_left_out,
)


@dataclass(frozen=True)
class Doubts:
    blame: Blame
    run: Doubt | None  # The run may not have been whole.
    run_is_short: bool  # Another run of the same code covered a mass of lines more.
    same_code: bool  # Only documentation differs from the base.
    base: Doubt | None  # The base is absent, approximate, or from a run whose tests failed.
    fall: BaseFall  # The base's own run may not have been whole.
    base_commit: str
    diff_known: bool  # The client gave the change's own diff.
    sources_due: bool  # The client sends sources, or a forge does.
    lacking_sources: tuple[str, ...]  # The commits, this one and the base's, of which a changed source is missing.
    carried_blind: Doubt | None = None  # Flags were carried with no file list to tell what has changed.
    # Changed files that only a carried flag would have measured, with those flags: since the base, and in this change.
    stale: FlagsByFile = field(default_factory=dict)
    unmeasured: FlagsByFile = field(default_factory=dict)
    shared: FlagsByFile = field(default_factory=dict)  # These two are as in `Unmeasured`.
    loose_tests: FlagsByFile = field(default_factory=dict)
    no_losses: Cause | None = None  # As in `Inputs`.
    covered_by_others: Lines = field(default_factory=dict)  # A gated flag lost these, and they may be flaky.


def find_doubts(
    inputs: Inputs, measured: Measurement, comparison: Comparison, weighed: Weighed, fall: BaseFall, reruns: Reruns
) -> Doubts:
    run, choice = inputs.run, inputs.related.choice
    left_out, blind = _left_out(inputs, measured, comparison)
    # A finish call that reports failed tests may well mean those of the job that never uploaded.
    failed = run.tests_failed and outcomes.newly_failed(inputs)
    stale = {**left_out.files, **(left_out.loose_tests if failed else {})}

    def own(flags_by_file: FlagsByFile) -> FlagsByFile:
        by_others = run.patch is not None and inputs.approximate
        return {path: flags for path, flags in flags_by_file.items() if not by_others or path in (run.patch or ())}

    return Doubts(
        blame=_blame(inputs),
        run=_about_run(inputs, comparison, weighed, reruns),
        run_is_short=bool(reruns.fuller_run),
        same_code=_runs_the_bases_code(inputs, weighed.account),
        base=_about_base(inputs, weighed.account),
        fall=fall,
        base_commit=choice.base.commit[:7] if choice else "",
        diff_known=run.patch is not None,
        sources_due=run.sends_sources or run.patch is not None,
        lacking_sources=_lacking_sources(inputs, measured, comparison),
        carried_blind=blind,
        stale=stale,
        unmeasured=own(stale),
        shared=left_out.shared,
        loose_tests=own(left_out.loose_tests),
        no_losses=inputs.no_losses,
    )


def _left_out(inputs: Inputs, measured: Measurement, comparison: Comparison) -> tuple[Unmeasured, Doubt | None]:
    run, base = inputs.run, inputs.base
    if not (measured.carried and base):
        return Unmeasured(), None
    ran, jobs = ran_and_left_out(inputs, measured.carried)
    if run.tree.whole and base.tree.whole:
        found = changes_since_base(inputs, base, ran, jobs)
        # Codecov's clients list the files, and not what they hold.
        has_digests = all(run.tree.digests.values()) and all(base.tree.digests.values())
        if has_digests or not jobs:
            return found, None
    else:
        found = classify({path for each in measured.carried for path in each.changed}, (), ran, jobs, inputs.config)
    blind = Doubt(Cause.NO_FILE_LIST, tuple(sorted({each.job.slot.flag for each in measured.carried})))
    return replace(found, shared={**found.shared, **_shared_by_counts(jobs, comparison)}), blind


def _shared_by_counts(left_out: list[Job], comparison: Comparison) -> FlagsByFile:
    """Where no digest shows that a carried flag's file has changed, the lines that a report lists for it may."""
    found: dict[str, set[str]] = {}
    for job in left_out:
        for path in sorted(comparison.diff.unaligned.intersection(job.listing.digests)):
            found.setdefault(path, set()).add(job.slot.flag)
    return found


def _blame(inputs: Inputs) -> Blame:
    build = inputs.build
    if inputs.base is None or (inputs.approximate and build.pull_request is None):
        return Blame.NOTHING
    own_diff = inputs.run.patch is not None
    return blame_for(approximate=inputs.approximate, own_diff=own_diff, ancestry=build.parents is not None)


def _about_run(inputs: Inputs, comparison: Comparison, weighed: Weighed, reruns: Reruns) -> Doubt | None:
    fuller_run, arrived = reruns.fuller_run, [job.slot for job in inputs.run.jobs]
    missing = Doubt(Cause.MISSING_JOB, labels(comparison.absent, arrived)) if comparison.absent else None
    if missing and weighed.account.lacks_coverage():
        return missing
    if outcomes.newly_failed(inputs):
        return Doubt(Cause.TESTS_FAILED)
    if inputs.base and weighed.lost_a_mass and _runs_the_bases_code(inputs, weighed.account):
        fuller_run = fuller_run or f"build {inputs.base.number}"
    if fuller_run:
        return Doubt(Cause.CUT_SHORT, (fuller_run,))
    if reruns.run_with_more_tests:
        return Doubt(Cause.FEWER_TESTS, (reruns.run_with_more_tests,))
    # An absent job that cost no old line might still have covered the new ones, unless it was only renamed.
    known = {job.slot for job in inputs.base.jobs} if inputs.base else set()
    return missing if all(job.slot in known for job in inputs.run.jobs) else None


def _runs_the_bases_code(inputs: Inputs, account: Account) -> bool:
    build, choice = inputs.build, inputs.related.choice
    return (
        choice is not None and build.has_code_of(choice.base) and not any(file.source_changed for file in account.files)
    )


def _about_base(inputs: Inputs, account: Account) -> Doubt | None:
    build, related = inputs.build, inputs.related
    if inputs.base is None or related.choice is None:
        # The default branch's first build says so in its headline.
        return None if related.on_default_branch else Doubt(Cause.NO_BASE, (build.target or related.default_branch,))
    if not inputs.approximate:
        base, gained = related.choice.base, total(account.lines(Kind.GAINED))
        was_short = base.standing.tests_failed and inputs.config.gate.is_mass(gained, inputs.base.totals.covered_lines)
        failed_alike = base.standing.failures == outcomes.failure_digest(inputs.run) != ""
        return Doubt(Cause.FAILED_BASE, (base.commit[:7],)) if was_short and not failed_alike else None
    if build.hidden_merge:
        return Doubt(Cause.HIDDEN_MERGE)
    if build.parents is None:
        return Doubt(Cause.NO_ANCESTRY)
    return Doubt(Cause.UNBUILT_BASE, (related.start[:7],)) if related.start else Doubt(Cause.UNKNOWN_START)


def _lacking_sources(inputs: Inputs, measured: Measurement, comparison: Comparison) -> tuple[str, ...]:
    base, choice, changes = inputs.base, inputs.related.choice, comparison.diff
    if not (base and choice):
        return ()
    versions = (
        (choice.base.commit, base.listing, [changes.base_paths.get(path, path) for path in changes.unaligned]),
        (inputs.build.commit, measured.listing, changes.unaligned),
    )
    return tuple(
        commit[:7]
        for commit, listing, paths in versions
        if any(listing.digests.get(path, "") not in inputs.sources for path in paths)
    )
