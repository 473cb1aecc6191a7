"""Holding findings against waivers. A waiver covers the lines that it named, wherever they are now, and no others."""

from collections.abc import Collection, Iterable
from functools import cache

from msgspec.structs import replace

from coverage_hub.engine.account import Account, Kind, Lines, total, union, without
from coverage_hub.engine.config import Gate
from coverage_hub.engine.diff import Side, diff, digests_to_load
from coverage_hub.engine.entry import Entry
from coverage_hub.engine.footprint import Footprint
from coverage_hub.engine.functions import culprits
from coverage_hub.engine.listing import Listing, changed_paths
from coverage_hub.engine.outline import Outline
from coverage_hub.engine.report import Report
from coverage_hub.engine.verdict import rules
from coverage_hub.engine.verdict.claims import Claim, Fault, Waiver
from coverage_hub.engine.verdict.findings import Cause, Finding, Outcome, Rule, Signature
from coverage_hub.engine.verdict.inputs import Inputs
from coverage_hub.engine.verdict.result import Result

_BROKEN_RUN = (Cause.TESTS_FAILED, Cause.CUT_SHORT, Cause.FEWER_TESTS)
_UNSURE_BASE = (Cause.UNBUILT_BASE, Cause.UNKNOWN_START, Cause.DOUBTFUL_BASE, Cause.NO_BASE)
_OF_THE_TOTAL = (Rule.MINIMUM, Rule.MAX_DROP)


def fault_of(finding: Finding, scope: str, account: Account) -> Fault:
    """A rule about the total names no lines, so it applies to every line that the change left uncovered."""
    of_the_total = finding.rule in _OF_THE_TOTAL
    counted = (file for file in account.files if file.unaligned and file.missed_rose)
    missed = {
        file.path: file.after.missed_lines
        for file in counted
        if file.after and (of_the_total or file.path in finding.counted_files)
    }
    lines = account.untested() if of_the_total else finding.lines
    rise = finding.missed if finding.rule is Rule.RATCHET else 0
    return Fault(scope, finding.rule, finding.doubt, lines, missed, finding.limit, rise)


def claim_of(inputs: Inputs, result: Result) -> Claim:
    """What a waiver of this result accepts."""
    named = union(*(each.lines for each in result.faults))
    relevant = _relevant(named, Outline.of(result.measurement.report))
    return Claim(list(result.faults), _code_of(inputs.build), relevant, footprint_of(inputs, result))


def footprint_of(inputs: Inputs, result: Result) -> Footprint:
    run, base = inputs.run, inputs.base
    by_lists = changed_paths(base.tree, run.tree) if base and base.tree.whole and run.tree.whole else ()
    by_patch = (each.lines for each in result.faults if each.rule is Rule.PATCH)
    untested = union((result.account or Account()).lines(Kind.NEW, covered=False), *by_patch)
    return Footprint.of(run.patch or by_lists, result.measurement.listing, untested, inputs.sources)


def sources_to_follow(waivers: Iterable[Waiver], result: Result) -> set[str]:
    """The sources needed to find the waivers' lines among this result's faults."""
    now = _side(union(*(each.lines for each in result.faults)), result.measurement.listing)
    return set[str]().union(*(digests_to_load(_side(each.claim.relevant, each.listing), now) for each in waivers))


class Waivers:
    """A build's waivers, as its findings meet them."""

    def __init__(self, inputs: Inputs, head: Side) -> None:
        self._inputs, self._head = inputs, head
        self._diff = cache(
            lambda index, paths: diff(
                _side(inputs.waivers[index].claim.relevant, inputs.waivers[index].listing),
                _side(_relevant({path: [1] for path in paths}, head.outline), head.listing),
                inputs.sources,
            )
        )

    def applied(self, finding: Finding, scope: str, gate: Gate, account: Account) -> Finding:
        """The finding as WAIVED, or with only the lines that no waiver covers."""
        if not finding.is_open:
            return finding
        if inherited := self._of_the_base(finding, scope, account):
            return replace(finding, outcome=Outcome.WAIVED, waivers=inherited)
        if not self._inputs.waivers:
            return finding
        signatures, left = self._left_of(fault_of(finding, scope, account))
        if not signatures:
            return finding
        covered = without(finding.lines, left.lines)
        accepted = total(covered)
        if finding.rule is Rule.RATCHET:  # Lines that the change covered elsewhere had offset some of the named ones.
            accepted = min(accepted, self._accepted_rise(signatures))
        # A few other lines are acceptable if the gate would allow them by themselves.
        if not left.missed and (not left.lines or rules.holds_without(gate, finding, accepted)):
            return replace(_about(covered, finding, account), outcome=Outcome.WAIVED, waivers=signatures)
        if not covered:
            return finding
        return replace(_about(left.lines, finding, account), waivers=signatures, waived_lines=total(covered))

    def _left_of(self, fault: Fault) -> tuple[tuple[Signature, ...], Fault]:
        """The waivers that cover any of the fault, and what they leave of it."""
        signatures: list[Signature] = []
        left = fault
        for index, waiver in enumerate(self._inputs.waivers):
            named = [each for each in waiver.claim.faults if self._bears_on(each, fault, waiver)]
            lines = without(left.lines, self._followed(index, union(*(each.lines for each in named)), fault.lines))
            missed = {path: n for path, n in left.missed.items() if all(n > e.missed.get(path, -1) for e in named)}
            has_no_place = not (fault.lines or fault.missed or signatures)
            is_named = has_no_place and any(each.scope == fault.scope for each in named)
            if is_named or (lines, missed) != (left.lines, left.missed):
                signatures.append(waiver.signature)
                left = replace(left, lines=lines, missed=missed)
        return tuple(signatures), left

    def _accepted_rise(self, signatures: Collection[Signature]) -> int:
        claims = (each.claim for each in self._inputs.waivers if each.signature in signatures)
        return sum(max(fault.rise for fault in claim.faults) for claim in claims)

    def _bears_on(self, named: Fault, fault: Fault, waiver: Waiver) -> bool:
        if named.rule is not fault.rule or (fault.rule in _OF_THE_TOTAL and named.scope != fault.scope):
            return False
        if fault.rule is Rule.MINIMUM and (fault.limit or 0) > (named.limit or 100):
            return False
        is_same_code = waiver.claim.code == _code_of(self._inputs.build)
        then, now = (each.doubt and each.doubt.cause for each in (named, fault))
        # Whoever waives a broken run takes its lines not to be lost, and so accepts no later loss of them.
        if then in _BROKEN_RUN and now is not then and not is_same_code:
            return False
        # At worst these doubts mean that the finding's lines are broken. Any other may hide lines that nobody has seen.
        if now is None or (now in (*_BROKEN_RUN, *_UNSURE_BASE) and fault.lines):
            return True
        return named.doubt == fault.doubt and is_same_code

    def _followed(self, index: int, named: Lines, among: Lines) -> Lines:
        """Where the named lines are now. An edited line is another line, and a reformatted one may be several."""
        if not (named and among):
            return {}
        changes, found = self._diff(index, tuple(among)), Lines()
        for path, numbers in named.items():
            alignment = changes.alignments.get(now := changes.renamed.get(path, path))
            for number in numbers:
                if alignment and number in alignment.links:
                    found.setdefault(now, []).extend(alignment.links[number])
                elif place := changes.follow(path, number):
                    found.setdefault(place[0], []).append(place[1])
        return found

    def _of_the_base(self, finding: Finding, scope: str, account: Account) -> tuple[Signature, ...]:
        """A total that was accepted below the minimum is the new normal, for as long as no change makes it worse."""
        base, figure = self._inputs.base, finding.figure
        if not (base and figure and finding.rule is Rule.MINIMUM and scope in base.waived_minimum):
            return ()
        fault = fault_of(finding, scope, account)
        is_worse = (figure.delta or 0) < 0 and (fault.lines or fault.missed)
        limit, signatures = base.waived_minimum[scope]
        return () if is_worse or finding.doubt or (finding.limit or 0) > limit else signatures


def waived_minimum(findings: Iterable[Finding]) -> dict[str, tuple[float, tuple[Signature, ...]]]:
    """For each scope whose minimum is waived, that minimum and its waivers."""
    waived = (each for each in findings if (each.rule, each.outcome) == (Rule.MINIMUM, Outcome.WAIVED))
    return {each.scope: (each.limit or 100, each.waivers) for each in waived}


def _about(lines: Lines, finding: Finding, account: Account) -> Finding:
    return replace(finding, lines=lines, functions=tuple(culprits(account, lines)) if finding.functions else ())


def _code_of(build: Entry) -> str:
    return build.code_digest or build.commit


def _relevant(named: Lines, outline: Outline) -> Lines:
    """The relevant lines of the named files. A file that is in no report has only its named lines."""
    return {path: list(outline.lines(path)) or lines for path, lines in named.items()}


def _side(relevant: Lines, listing: Listing) -> Side:
    """Only the files that matter, since the two builds may be far apart."""
    return Side(Outline.of(Report.of({path: dict.fromkeys(lines, 0) for path, lines in relevant.items()})), listing)
