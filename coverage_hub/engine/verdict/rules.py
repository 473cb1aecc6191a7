"""The rules of the gate. Each gives a finding if the figures break it, whoever is to blame."""

from enum import Enum, auto
from fractions import Fraction

from msgspec.structs import replace

from coverage_hub.engine.account import Account, Kind, Lines, total
from coverage_hub.engine.config import Gate
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.functions import culprits
from coverage_hub.engine.verdict.comparison import LineStates
from coverage_hub.engine.verdict.findings import Finding, Outcome, Rule

_CLEARING = (Kind.GAINED, Kind.REMOVED, Kind.NO_LONGER_RELEVANT)


class Blame(Enum):
    """Which differences from the base are surely this change's doing."""

    EVERYTHING = auto()
    NEW_AND_UNALIGNED_LINES = auto()
    NEW_LINES = auto()
    NOTHING = auto()


def blame_for(*, approximate: bool, own_diff: bool, ancestry: bool) -> Blame:
    """Between an approximate base and the head lie other people's changes, which must not fail this one."""
    if not approximate:
        return Blame.EVERYTHING
    if own_diff:
        return Blame.NEW_LINES
    # A client that never sends ancestry never gets an exact base, and would otherwise never be gated.
    return Blame.NOTHING if ancestry else Blame.NEW_AND_UNALIGNED_LINES


def patch(gate: Gate, account: Account, more: LineStates | None = None, *, by_counts: bool = False) -> Finding | None:
    """On the account's new lines and `more`. `by_counts` adds the rise in uncovered lines of files with no source."""
    uncovered: Lines = account.lines(Kind.NEW, covered=False)
    covered = total(account.lines(Kind.NEW, covered=True))
    for path, states in (more or {}).items():
        covered += sum(states.values())
        if missing := [line for line, ran in states.items() if not ran]:
            uncovered[path] = sorted([*uncovered.get(path, ()), *missing])
    missed, counted = total(uncovered), []
    if by_counts:
        unaligned = account.effects()[Kind.UNALIGNED]
        covered += max(unaligned.covered, 0)
        if (rise := unaligned.relevant - unaligned.covered) > 0:
            missed += rise
            counted = [file.path for file in account.files if file.unaligned and file.missed_rose]
    if not breaks_patch(gate, covered, missed):
        return None
    finding = Finding(Rule.PATCH, Outcome.BROKEN, limit=gate.patch, missed=missed, covered=covered)
    lines = dict(sorted(uncovered.items()))
    return replace(finding, lines=lines, counted_files=tuple(counted), functions=tuple(culprits(account, lines)))


def breaks_patch(gate: Gate, covered: int, missed: int) -> bool:
    return missed > gate.patch_slack and Fraction(100 * covered, covered + missed) < _exact(gate.patch)


def lost_lines(gate: Gate, account: Account) -> Finding | None:
    lost = account.lines(Kind.LOST)
    if gate.lost_lines == "off" or total(lost) <= gate.lost_lines:
        return None
    finding = Finding(Rule.LOST_LINES, Outcome.BROKEN, limit=gate.lost_lines, missed=total(lost), lines=lost)
    return replace(finding, functions=tuple(culprits(account, lost)))


def minimum(gate: Gate, figure: Figure, account: Account, flaky_off: int = 0) -> Finding | None:
    """`flaky_off` counts the flaky lines that neither this build nor its base covered."""
    if gate.minimum is None:
        return None
    figure = _without_noise(figure, account, flaky_off)
    if figure.percent is None or figure.percent >= _exact(gate.minimum):
        return None
    return Finding(Rule.MINIMUM, Outcome.BROKEN, limit=gate.minimum, figure=figure)


def max_drop(gate: Gate, figure: Figure, account: Account) -> Finding | None:
    if gate.max_drop is None:
        return None
    figure = _without_layout(_without_noise(figure, account), account)
    if figure.delta is None or -figure.delta <= _exact(gate.max_drop):
        return None
    return Finding(Rule.MAX_DROP, Outcome.BROKEN, limit=gate.max_drop, figure=figure)


def ratchet(gate: Gate, account: Account) -> Finding | None:
    """Lines that flip, or that only layout or a wider measurement has added, are not the change's doing."""
    if not gate.ratchet:
        return None
    untested, unaligned = account.untested(), account.effects()[Kind.UNALIGNED]
    cleared = sum(line.kind in _CLEARING and line.was_covered is False for file in account.files for line in file.lines)
    if (rise := total(untested) - cleared + unaligned.relevant - unaligned.covered) <= 0:
        return None
    finding = Finding(Rule.RATCHET, Outcome.BROKEN, limit=0, missed=rise, lines=untested)
    return replace(
        finding, counted_files=tuple(file.path for file in account.files if file.unaligned and file.missed_rose)
    )


def holds_without(gate: Gate, finding: Finding, lines: int) -> bool:
    """Whether a rule that counts lines would hold with so many of the finding's left out."""
    if finding.limit is None:
        return False
    if finding.rule is Rule.PATCH:
        return not breaks_patch(gate, finding.covered, finding.missed - lines)
    return finding.rule in (Rule.LOST_LINES, Rule.RATCHET) and finding.missed - lines <= finding.limit


def _without_noise(figure: Figure, account: Account, flaky_off: int = 0) -> Figure:
    """The figure with flaky and unmeasured lines as the base had them, since neither kind may fail a build."""
    unmeasured = account.effects()[Kind.UNMEASURED]
    relevant, covered, branches = -unmeasured.relevant, flaky_off - unmeasured.covered, 0
    for file in account.files:
        flipped = [line for line in file.lines if line.kind is Kind.FLAKY and line.was_covered]
        covered += len(flipped)
        relevant += sum(line.covered is None for line in flipped)
        if flipped and len(flipped) == len(file.lines) and file.before and file.after:
            branches += max(file.before.covered_branches - file.after.covered_branches, 0)
    totals = replace(
        figure.totals,
        relevant_lines=figure.totals.relevant_lines + relevant,
        covered_lines=figure.totals.covered_lines + covered,
        covered_branches=figure.totals.covered_branches + branches,
    )
    return replace(figure, totals=totals)


def _without_layout(figure: Figure, account: Account) -> Figure:
    """A formatter that spreads an untested statement over more lines lowers the total, and that is no drop."""
    effects = [account.effects()[kind] for kind in (Kind.REFORMATTED, Kind.NOTHING_TO_TEST)]
    totals = replace(
        figure.totals,
        relevant_lines=figure.totals.relevant_lines - sum(each.relevant for each in effects),
        covered_lines=figure.totals.covered_lines - sum(each.covered for each in effects),
    )
    # These lines may excuse a fall, and never cause one.
    return max(figure, replace(figure, totals=totals), key=lambda each: each.delta or 0)


def _exact(threshold: float) -> Fraction:
    """As it was written: 0.1 is a tenth, not the nearest binary fraction."""
    return Fraction(str(threshold))
