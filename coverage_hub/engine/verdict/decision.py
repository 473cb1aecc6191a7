"""From a build's inputs to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from coverage_hub.engine import codec
from coverage_hub.engine.account import Kind, union, without
from coverage_hub.engine.config import Gate, flag_scope
from coverage_hub.engine.diff import Side
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.history import Standing
from coverage_hub.engine.jobs import absent_jobs
from coverage_hub.engine.verdict import figures, flag_gates, outcomes, progress, sentences
from coverage_hub.engine.verdict.causes import with_causes
from coverage_hub.engine.verdict.comparison import Comparison, compare_with_base
from coverage_hub.engine.verdict.doubtful_base import revisit_base
from coverage_hub.engine.verdict.doubts import Doubts, find_doubts
from coverage_hub.engine.verdict.evidence import weigh
from coverage_hub.engine.verdict.findings import Cause, Finding, Outcome
from coverage_hub.engine.verdict.gate import GateCheck
from coverage_hub.engine.verdict.inputs import Inputs, LineData, Unpacked
from coverage_hub.engine.verdict.measurement import measure
from coverage_hub.engine.verdict.reruns import compare_reruns
from coverage_hub.engine.verdict.result import Measurement, Part, Result, State, Verdict
from coverage_hub.engine.verdict.waiving import Waivers, fault_of


def decide(inputs: Inputs) -> Result:
    measured = measure(inputs)
    figure = Figure(measured.report.totals, count_branches=inputs.config.count_branches)
    if not measured.slots:
        return Result(State.FAILED, measured, figure)
    if progress.is_waiting(inputs):
        expected = absent_jobs(measured.slots, progress.awaited_slots(inputs))
        return Result(State.PENDING, measured, figure, missing=expected)
    return _judge(inputs, measured, structs.replace(figure, before=inputs.base and inputs.base.totals))


def _judge(inputs: Inputs, measured: Measurement, figure: Figure) -> Result:
    config, base, data = inputs.config, inputs.base, Unpacked(measured.report)
    head = Side(data.outline(), measured.listing)
    reruns = compare_reruns(inputs, measured, head)
    comparison = compare_with_base(inputs, measured, head)
    weighed = weigh(inputs, comparison, head, reruns.flips)
    comparison = replace(comparison, account=weighed.account, flaky_off=weighed.flaky_off)
    fall = revisit_base(inputs, measured, comparison.diff, head)
    doubts = find_doubts(inputs, measured, comparison, weighed, fall, reruns)

    component_figures, component_checks = _components(inputs, data, comparison, doubts)
    whole = GateCheck(config.gate, figure, comparison, doubts)
    checks: dict[str, GateCheck | flag_gates.AbsentFlag] = {"": whole, **component_checks}
    jobs = _reports_by_job(inputs, measured)
    flags = figures.flag_figures(jobs, figure.totals, base.flags if base else {}, config)
    for flag in sorted(config.flags):
        checks[flag_scope(flag)] = flag_gates.check_of(flag, flags.get(flag), inputs, measured, weighed.known, whole)
    waivers = Waivers(inputs, head)
    found = {
        scope: check.findings(partial(waivers.applied, scope=scope, gate=check.gate, account=check.account))
        for scope, check in checks.items()
    }
    verdicts = {scope: _verdict(checks[scope].gate, findings) for scope, findings in found.items()}
    findings = _without_repeats(found)
    verdict = _together(list(verdicts.values()), findings)

    # A waiver lets a broken run pass, and does not make it whole.
    causes = {each.doubt.cause for each in findings if each.doubt and each.outcome is not Outcome.UNCHECKED}
    broken_run = doubts.run is not None and doubts.run.cause in causes
    state = State.COMPLETE if verdict else State.INCOMPLETE
    doubted = union(weighed.account.lines(Kind.LOST) if weighed.lost_a_mass else {}, fall.handed_on)
    doubted = without(doubted, union(*(each.lines for each in found[""] if each.outcome is Outcome.WAIVED)))
    seen = sorted({(each.path, each.line, head.digest(each.path)) for each in reruns.flips if not each.age})
    return Result(
        state,
        measured,
        figure,
        missing=comparison.absent if Cause.MISSING_JOB in causes else (),
        timed_out=progress.timed_out(inputs),
        verdict=verdict,
        findings=[with_causes(each, weighed.account, inputs).shortened() for each in findings],
        account=weighed.account if base else None,
        jobs=figures.job_figures(jobs, base.jobs if base else (), config),
        flags={flag: Part(each, verdicts.get(flag_scope(flag))) for flag, each in flags.items()},
        components={name: Part(each, verdicts.get(name)) for name, each in component_figures.items()},
        standing=Standing(
            undecided=state is State.INCOMPLETE,
            partial=broken_run or bool(doubts.stale),
            tests_failed=outcomes.tests_failed(inputs.run),
            cut_short=doubts.run_is_short,
            doubtful=bool(doubted),
            confirms_base=fall.confirmed,
            flips=codec.digest(seen) if seen else "",
            failures=outcomes.failure_digest(inputs.run),
            passed=outcomes.passed_by_flag(inputs.run),
        ),
        memory=weighed.memory,
        doubted=doubted,
        has_flips=bool(seen),
        has_losses=weighed.has_losses,
        faults=[
            fault_of(each, scope, checks[scope].account) for scope in found for each in found[scope] if each.is_open
        ],
    )


def _components(
    inputs: Inputs, head: LineData, comparison: Comparison, doubts: Doubts
) -> tuple[dict[str, Figure], dict[str, GateCheck]]:
    before = inputs.reports[inputs.base.report] if inputs.base else None
    found, checks = {}, {}
    for name, component in inputs.config.components.items():
        owns = figures.files_of(component, comparison.diff.renamed)
        found[name] = figures.component_figure(owns, head, before, inputs.config)
        if component.gate:
            checks[name] = GateCheck(component.gate, found[name], comparison, doubts, owns)
    return found, checks


def _verdict(gate: Gate, findings: Sequence[Finding]) -> Verdict | None:
    """None while a finding is undecided and no other fails the gate."""
    reasons = [sentences.reason(each) for each in findings if each.outcome is Outcome.BROKEN]
    if gate.informational or reasons:
        return Verdict(gate.informational, reasons)
    return None if any(each.outcome is Outcome.UNDECIDED for each in findings) else Verdict(True)


def _together(verdicts: Sequence[Verdict | None], findings: Sequence[Finding]) -> Verdict | None:
    """A component's or a flag's failure is the build's."""
    failed = any(each and not each.passed for each in verdicts)
    if not failed and None in verdicts:
        return None
    return Verdict(not failed, [sentences.reason(each) for each in findings if each.outcome is Outcome.BROKEN])


def _without_repeats(found: Mapping[str, Sequence[Finding]]) -> list[Finding]:
    """A component does not say again what the whole build has said."""
    whole = found[""]
    scoped = ((scope, each) for scope, findings in found.items() for each in findings)
    return [structs.replace(each, scope=scope) for scope, each in scoped if not scope or each not in whole]


def _reports_by_job(inputs: Inputs, measured: Measurement) -> figures.Measured:
    own = [(job.slot, inputs.reports[job.report]) for job in inputs.run.jobs]
    return own + [
        (each.job.slot, inputs.reports[each.job.report] if each.followed is None else Unpacked(each.followed))
        for each in measured.carried
    ]
