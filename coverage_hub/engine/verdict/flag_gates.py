"""A flag's gate judges the report of that flag's jobs alone, against the same jobs of the base."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from coverage_hub.engine import flaky
from coverage_hub.engine.account import Account, Kind, Lines, total, union, without
from coverage_hub.engine.config import Gate
from coverage_hub.engine.diff import Side
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.flaky import Memory
from coverage_hub.engine.jobs import Slot, labels
from coverage_hub.engine.report import Report, merge_all
from coverage_hub.engine.verdict.comparison import compare_with_base
from coverage_hub.engine.verdict.doubtful_base import BaseFall
from coverage_hub.engine.verdict.doubts import Doubts
from coverage_hub.engine.verdict.evidence import excused_by
from coverage_hub.engine.verdict.findings import Cause, Doubt, Finding, Outcome, Rule
from coverage_hub.engine.verdict.gate import GateCheck
from coverage_hub.engine.verdict.inputs import Inputs, Job, Unpacked
from coverage_hub.engine.verdict.measurement import with_carried
from coverage_hub.engine.verdict.result import Measurement
from coverage_hub.engine.verdict.unmeasured import FlagsByFile

_BASES_PART = "the base's part"  # In place of a report's digest.


@dataclass(frozen=True)
class AbsentFlag:
    """In place of a `GateCheck`, for a gated flag that no job has."""

    gate: Gate
    missing: Sequence[Slot]  # Its jobs that the base had, and that this build has to have.
    account: Account = field(default_factory=Account)

    def findings(self, waive: Callable[[Finding], Finding]) -> list[Finding]:
        if self.missing:
            return [waive(Finding(Rule.PATHS, Outcome.UNDECIDED, doubt=Doubt(Cause.MISSING_JOB, labels(self.missing))))]
        return [Finding(Rule.PATHS, Outcome.UNCHECKED, doubt=Doubt(Cause.NO_JOBS))]


def check_of(
    flag: str, figure: Figure | None, inputs: Inputs, measured: Measurement, known: Memory, whole: GateCheck
) -> GateCheck | AbsentFlag:
    """`figure` is the flag's, if it ran. `measured`, the flaky lines in `known` and `whole` are the whole build's."""
    gate = inputs.config.flags[flag].gate
    if figure is None:
        return AbsentFlag(gate, [slot for slot in whole.comparison.absent if flag in slot.flags])
    inputs = _narrowed(inputs, flag)
    carried = [each for each in measured.carried if flag in each.job.slot.flags]
    slots = [slot for slot in measured.slots if flag in slot.flags]
    measured = replace(measured, report=with_carried(inputs.run.report, carried, inputs), slots=slots, carried=carried)
    head = Side(Unpacked(measured.report).outline(), measured.listing)
    comparison = compare_with_base(inputs, measured, head)
    hidden = _covered_by_others(comparison.account, whole.account)
    if whole.doubts.same_code:  # With the same code, they can only have flipped.
        known = [*known, *flaky.flipped(hidden, 0, 0, 0)]
    account, flaky_off = excused_by(known, comparison.account, head, inputs)
    comparison = replace(comparison, account=account, flaky_off=flaky_off)
    doubts = _its_doubts(whole.doubts, flag, account, inputs)
    if inputs.base and not inputs.config.gate.is_mass(total(hidden), inputs.base.totals.covered_lines):
        doubts = replace(doubts, covered_by_others=without(hidden, account.lines(Kind.FLAKY)))
    return GateCheck(gate, figure, comparison, doubts, _any_file)


def _covered_by_others(account: Account, whole: Account) -> Lines:
    """The hub learns which lines flip from the whole report, so a loss that another flag hides may be such a flip."""
    unchanged = account.select({file.path for file in account.files if not file.source_changed}.__contains__)
    return without(unchanged.lines(Kind.LOST), union(whole.lines(Kind.LOST), whole.lines(Kind.FLAKY)))


def _narrowed(inputs: Inputs, flag: str) -> Inputs:
    def merged(jobs: list[Job]) -> Report:
        return merge_all(inputs.reports[job.report].report() for job in jobs)

    ours = [job for job in inputs.run.jobs if flag in job.slot.flags]
    # A new file that this flag's report does not name may well be another flag's.
    config = structs.replace(inputs.config, gate=structs.replace(inputs.config.gate, unreported_files="ignore"))
    narrowed = replace(inputs, config=config, run=replace(inputs.run, jobs=ours, report=merged(ours)))
    if not (inputs.base and inputs.related.choice):
        return narrowed
    theirs = [job for job in inputs.base.jobs if flag in job.slot.flags]
    report = merged(theirs).select(config.measures)
    base = replace(inputs.base, jobs=theirs, report=_BASES_PART, totals=report.totals)
    judged = {**inputs.judged, inputs.related.choice.base.id: base}
    return replace(narrowed, judged=judged, reports={**inputs.reports, _BASES_PART: Unpacked(report)})


def _its_doubts(doubts: Doubts, flag: str, account: Account, inputs: Inputs) -> Doubts:
    """That another flag was carried casts no doubt on this one."""

    def its(files: FlagsByFile) -> FlagsByFile:
        return {path: flags for path, flags in files.items() if any(flag in Slot(each).flags for each in flags)}

    stale, unmeasured, shared = its(doubts.stale), its(doubts.unmeasured), its(doubts.shared)
    if not inputs.run.jobs:  # Another flag's measuring these files does not help.
        stale, unmeasured = {**stale, **shared}, {**unmeasured, **shared}
    base, lost = inputs.base, total(account.lines(Kind.LOST))
    if base and doubts.same_code and inputs.config.gate.is_mass(lost, base.totals.covered_lines):
        doubts = replace(doubts, run=doubts.run or Doubt(Cause.CUT_SHORT, (f"build {base.number}",)))
    return replace(doubts, stale=stale, unmeasured=unmeasured, shared=shared, fall=BaseFall())


def _any_file(path: str) -> bool:
    return True
