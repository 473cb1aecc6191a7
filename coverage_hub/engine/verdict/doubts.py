"""What stands between a build's figures and a sure verdict, whichever gate is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from coverage_hub.engine.account import Account
from coverage_hub.engine.listing import changed_paths
from coverage_hub.engine.verdict import attempts
from coverage_hub.engine.verdict.carryforward import unmeasured_changes
from coverage_hub.engine.verdict.comparison import Comparison
from coverage_hub.engine.verdict.evidence import BaseDoubt, Weighed
from coverage_hub.engine.verdict.findings import Cause, Doubt
from coverage_hub.engine.verdict.inputs import Inputs
from coverage_hub.engine.verdict.result import Measurement
from coverage_hub.engine.verdict.rules import Blame, blame_for


@dataclass(frozen=True)
class Doubts:
    blame: Blame
    run: Doubt | None  # The run may not have been whole.
    run_is_short: bool  # Another run of the same code covered a mass of lines more.
    base: Doubt | None  # The base is absent or approximate.
    fall: BaseDoubt  # The base's own run may not have been whole.
    base_commit: str
    diff_known: bool  # The client gave the change's own diff.
    sources_due: bool  # The client sends sources, or a forge does.
    lacking_sources: tuple[str, ...]  # The commits, this one and the base's, of which a changed source is missing.
    carried_blind: Doubt | None = None  # Flags were carried with no file list to tell what has changed.
    # Changed files that only a carried flag would have measured, with those flags: since the base, and in this change.
    stale: Mapping[str, set[str]] = field(default_factory=dict)
    unmeasured: Mapping[str, set[str]] = field(default_factory=dict)


def find_doubts(
    inputs: Inputs, measured: Measurement, comparison: Comparison, weighed: Weighed, fall: BaseDoubt, fuller_run: str
) -> Doubts:
    run, base, choice = inputs.run, inputs.base, inputs.related.choice
    stale, blind = {}, None
    if measured.carried and base and run.tree.whole and base.tree.whole:
        changed = changed_paths(base.tree, run.tree)
        stale = unmeasured_changes(changed, changed - base.tree.digests.keys(), inputs, measured.carried)
    elif measured.carried and base:
        changed = {path for each in measured.carried for path in each.changed}
        stale = unmeasured_changes(changed, (), inputs, measured.carried)
        blind = Doubt(Cause.NO_FILE_LIST, tuple(sorted({each.job.slot.flag for each in measured.carried})))
    own = run.patch if inputs.approximate and run.patch is not None else stale
    return Doubts(
        blame=_blame(inputs),
        run=_about_run(inputs, comparison, weighed, fuller_run),
        run_is_short=bool(fuller_run),
        base=_about_base(inputs),
        fall=fall,
        base_commit=choice.base.commit[:7] if choice else "",
        diff_known=run.patch is not None,
        sources_due=run.sends_sources or run.patch is not None,
        lacking_sources=_lacking_sources(inputs, measured, comparison),
        carried_blind=blind,
        stale=stale,
        unmeasured={path: flags for path, flags in stale.items() if path in own},
    )


def _blame(inputs: Inputs) -> Blame:
    build = inputs.build
    if inputs.base is None or (inputs.approximate and build.pull_request is None):
        return Blame.NOTHING
    own_diff = inputs.run.patch is not None
    return blame_for(approximate=inputs.approximate, own_diff=own_diff, ancestry=build.parents is not None)


def _about_run(inputs: Inputs, comparison: Comparison, weighed: Weighed, fuller_run: str) -> Doubt | None:
    missing = Doubt(Cause.MISSING_JOB, tuple(slot.label for slot in comparison.absent)) if comparison.absent else None
    if missing and weighed.account.lacks_coverage():
        return missing
    if attempts.tests_failed(inputs.run):
        return Doubt(Cause.TESTS_FAILED)
    if inputs.base and weighed.lost_a_mass and _runs_the_bases_code(inputs, weighed.account):
        fuller_run = fuller_run or f"build {inputs.base.number}"
    if fuller_run:
        return Doubt(Cause.CUT_SHORT, (fuller_run,))
    # An absent job that cost no old line might still have covered the new ones, unless it was only renamed.
    known = {job.slot for job in inputs.base.jobs} if inputs.base else set()
    return missing if all(job.slot in known for job in inputs.run.jobs) else None


def _runs_the_bases_code(inputs: Inputs, account: Account) -> bool:
    build, choice = inputs.build, inputs.related.choice
    return (
        choice is not None and build.has_code_of(choice.base) and not any(file.source_changed for file in account.files)
    )


def _about_base(inputs: Inputs) -> Doubt | None:
    build, related = inputs.build, inputs.related
    if inputs.base is None:
        # The default branch's first build says so in its headline.
        return None if related.on_default_branch else Doubt(Cause.NO_BASE, (build.target or related.default_branch,))
    if not inputs.approximate:
        return None
    if build.hidden_merge:
        return Doubt(Cause.HIDDEN_MERGE)
    if build.parents is None:
        return Doubt(Cause.NO_ANCESTRY)
    return Doubt(Cause.UNBUILT_BASE, (related.start[:7] or "a commit",))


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
