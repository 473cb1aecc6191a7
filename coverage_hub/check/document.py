"""A check's result as JSON. The keys that a build has too are as the API gives them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from msgspec import to_builtins
from msgspec.structs import asdict, replace

from coverage_hub.check.changed_tests import tests_of_changed_lines
from coverage_hub.check.judging import Checked
from coverage_hub.engine import wording
from coverage_hub.engine.account import Account, Change, Kind
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.verdict import sentences
from coverage_hub.engine.verdict.findings import MOST_NAMES, Cause, Finding, first_lines
from coverage_hub.engine.verdict.result import State

Json = dict[str, Any]

_KNOWN_FROM_GIT = ("new_lines", "new_covered", "new_files", "moved_lines", "reformatted_lines", "unaligned_files")


def document(checked: Checked, warnings: Sequence[str]) -> Json:
    inputs, result = checked.inputs, checked.result
    account, change = result.account or Account(), _change(checked)
    missing = [slot.label for slot in result.missing]
    figure = _comparable(result.figure, checked)
    is_complete = result.state is State.COMPLETE
    return {
        "state": result.state.value,
        "headline": _headline(figure, checked)
        if is_complete
        else sentences.of_an_incomplete_build(figure, result.findings, missing),
        "summary": wording.summary(figure.totals, change),
        "totals": {**asdict(figure.totals), "percent": _number(figure.percent)},
        "base": _base(checked),
        "change": change and {"delta": _number(figure.delta), **asdict(change)},
        "verdict": to_builtins(result.verdict),
        "findings": list(map(_finding, result.findings)),
        "lines": {
            "uncovered_new": first_lines(account.lines(Kind.NEW, covered=False)),
            "lost": first_lines(account.lines(Kind.LOST)),
            "flaky": first_lines(account.lines(Kind.FLAKY)),
        },
        "components": [
            {"name": name, "headline": _headline(part.figure, checked), "verdict": to_builtins(part.verdict)}
            for name, part in result.components.items()
        ],
        "unmeasured_files": account.unmeasured_files[:MOST_NAMES],
        "carried_flags": sorted({each.job.slot.flag for each in result.measurement.carried}),
        "failing_tests": inputs.run.suite.failing[:MOST_NAMES],
        "tests_of_changed_lines": tests_of_changed_lines(inputs, account),
        "warnings": list(warnings),
    }


def _comparable(figure: Figure, checked: Checked) -> Figure:
    """A part of the suite, or a base that git alone gave, makes no difference worth showing."""
    return replace(figure, before=None) if checked.inputs.no_losses else figure


def _headline(figure: Figure, checked: Checked) -> str:
    if not (cause := checked.inputs.no_losses) or figure.percent is None:
        return figure.headline
    why = "with no base" if cause is Cause.NO_HUB else "from a part of the suite"
    return f"{wording.figure(figure.percent, wording.HEADLINE)}%, {why}"


def _change(checked: Checked) -> Change | None:
    change = checked.result.account.change() if checked.result.account else None
    if change and checked.inputs.no_losses is Cause.NO_HUB:
        return Change(**{name: getattr(change, name) for name in _KNOWN_FROM_GIT})
    return change


def _base(checked: Checked) -> Json | None:
    choice = checked.inputs.related.choice
    if not choice or checked.inputs.no_losses is Cause.NO_HUB:
        return None
    base, reason, approximate = choice
    return {"id": base.id, "commit": base.commit, "reason": reason.value, "approximate": approximate}


def _finding(finding: Finding) -> Json:
    return {
        "rule": finding.rule.value,
        "outcome": finding.outcome.value,
        "scope": finding.scope or None,
        "cause": finding.doubt and finding.doubt.cause.value,
        "message": sentences.message(finding),
        "functions": [
            {
                "name": each.function.name,
                "path": each.path,
                "first_line": each.function.first_line,
                "last_line": each.function.last_line,
                "lines": each.lines,
                "fault": sentences.fault(finding, each),
            }
            for each in finding.functions
        ],
        "lines": finding.lines,
        "tests": [{"name": each.name, "fate": each.fate.value} for each in finding.tests],
        "teams": list(finding.teams),
        "causes": sentences.causes(finding),
        "waivers": list(map(asdict, finding.waivers)),
    }


def _number(value: Fraction | None) -> float | None:
    return None if value is None else float(value)
