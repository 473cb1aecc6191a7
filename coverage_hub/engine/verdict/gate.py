"""One gate's findings: what its rules see, weighed against the doubts. A doubt counts only if something is at stake."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from coverage_hub.engine.account import Account, Kind, total
from coverage_hub.engine.config import Gate
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.jobs import labels
from coverage_hub.engine.verdict import rules
from coverage_hub.engine.verdict.comparison import Comparison
from coverage_hub.engine.verdict.doubts import Doubts
from coverage_hub.engine.verdict.findings import Cause, Doubt, Finding, Outcome, Rule
from coverage_hub.engine.verdict.rules import Blame
from coverage_hub.engine.verdict.unmeasured import FlagsByFile

T = TypeVar("T")

# The client will never send what would settle these, so waiting for it is no use.
_NEVER_SETTLED = (Cause.NO_ANCESTRY, Cause.HIDDEN_MERGE)


@dataclass(frozen=True)
class GateCheck:
    gate: Gate
    figure: Figure
    comparison: Comparison
    doubts: Doubts
    owns: Callable[[str], bool] | None = None  # A component's files. None is the whole build.

    def findings(self, waive: Callable[[Finding], Finding]) -> list[Finding]:
        """For each rule, at most one that is waived, and the gravest of the others."""
        matches_a_file = self.figure.totals.files or self.account.files or self._ours(self.doubts.unmeasured)
        if self.owns and not matches_a_file:
            return [Finding(Rule.PATHS, Outcome.UNCHECKED, doubt=Doubt(Cause.NO_FILES))]
        of_the_run = list(map(waive, self._of_a_broken_run(self.doubts.run))) if self.doubts.run else []
        found = of_the_run or [waive(self._pinned(each)) for each in self._apparent]
        if not any(each.is_open for each in of_the_run):
            found = [*found, *map(waive, self._unsettled())]
        gravest_first = sorted(filter(self._matters, found), key=lambda each: list(Outcome).index(each.outcome))
        kept = {(each.rule, each.outcome is Outcome.WAIVED): each for each in reversed(gravest_first)}
        return [kept[rule, waived] for rule in Rule for waived in (False, True) if (rule, waived) in kept]

    def _matters(self, finding: Finding) -> bool:
        """Lost lines that the gate allows are reported as unchecked only if another rule depends on them."""
        gate, doubt = self.gate, finding.doubt
        if (finding.rule, finding.outcome, gate.lost_lines) != (Rule.LOST_LINES, Outcome.UNCHECKED, "off"):
            return True
        judges_the_total = gate.minimum is not None or gate.max_drop is not None or gate.ratchet
        return doubt == self.doubts.base or bool(judges_the_total and doubt and doubt.cause is Cause.CARRIED)

    @cached_property
    def account(self) -> Account:
        return self.comparison.account.select(self.owns) if self.owns else self.comparison.account

    def _patch(self) -> Finding | None:
        if self.doubts.diff_known:
            return rules.patch(self.gate, self.account, self._ours(self.comparison.patched))
        return rules.patch(self.gate, self.account, by_counts=True)

    @cached_property
    def _apparent(self) -> list[Finding]:
        """The rules that the figures break, whoever's doing that is."""
        gate, account = self.gate, self.account
        flaky_off = total(self._ours(self.comparison.flaky_off))
        found = [self._patch(), rules.lost_lines(gate, account), rules.minimum(gate, self.figure, account, flaky_off)]
        # Branch outcomes flip as lines do, so a fall with the same code is not this change's doing.
        if not self.doubts.same_code:
            found += [rules.max_drop(gate, self.figure, account), rules.ratchet(gate, account)]
        return [each for each in found if each and each.rule not in self._out_of_sight]

    @cached_property
    def _out_of_sight(self) -> list[Rule]:
        """The gate's rules that a run which cannot show a loss leaves unchecked."""
        gate, cause = self.gate, self.doubts.no_losses
        is_set = {
            Rule.LOST_LINES: True,
            Rule.MINIMUM: gate.minimum is not None and cause is Cause.PART_OF_SUITE,
            Rule.MAX_DROP: gate.max_drop is not None,
            Rule.RATCHET: gate.ratchet,
        }
        return [rule for rule in is_set if is_set[rule]] if cause else []

    def _of_a_broken_run(self, doubt: Doubt) -> Iterator[Finding]:
        """Nothing that such a run lacks can be blamed on the change."""
        yield from (each.doubted(Outcome.UNDECIDED, doubt) for each in self._apparent)
        lacks = self.account.lacks_coverage() or (self.doubts.run_is_short and not self.owns)
        if lacks and not self._apparent:
            yield Finding(Rule.LOST_LINES, Outcome.UNDECIDED, doubt=doubt, lines=self.account.lines(Kind.LOST))

    def _pinned(self, finding: Finding) -> Finding:
        """The finding stays broken if it is surely this change's doing."""
        doubts, of_the_total = self.doubts, finding.rule in (Rule.MINIMUM, Rule.MAX_DROP, Rule.RATCHET)
        if of_the_total and (stale := self._ours(doubts.stale) or self._carried_may_cover()):
            return finding.doubted(Outcome.UNDECIDED, _carried(stale))
        if finding.rule is Rule.PATCH and (shared := self._left_to_carried(finding)):
            return finding.doubted(Outcome.UNDECIDED, _carried(shared))
        if hidden := doubts.covered_by_others:
            may_be_flaky = Doubt(Cause.COVERED_BY_OTHERS, files=tuple(hidden))
            if of_the_total:
                return finding.doubted(Outcome.UNDECIDED, may_be_flaky)
            if finding.rule is Rule.LOST_LINES and rules.holds_without(self.gate, finding, total(hidden)):
                return finding.doubted(Outcome.UNCHECKED, may_be_flaky)
        in_own_diff = finding.rule is Rule.PATCH and doubts.blame is not Blame.NOTHING
        if finding.rule is Rule.MINIMUM or doubts.blame is Blame.EVERYTHING or in_own_diff:
            return finding
        doubt = doubts.base or Doubt(Cause.NO_BASE)
        return finding.doubted(Outcome.UNCHECKED if doubt.cause in _NEVER_SETTLED else Outcome.UNDECIDED, doubt)

    def _carried_may_cover(self) -> FlagsByFile:
        """The files that have uncovered new lines, and that a carried flag measures too."""
        uncovered = self.account.lines(Kind.NEW, covered=False).keys() | self._rises.keys()
        return {path: flags for path, flags in self.doubts.shared.items() if path in uncovered}

    @cached_property
    def _rises(self) -> dict[str, int]:
        """How many more lines are uncovered in each file that is compared by counts."""
        return {
            file.path: file.after.missed_lines - file.before.missed_lines
            for file in self.account.files
            if file.unaligned and file.missed_rose and file.before and file.after
        }

    def _left_to_carried(self, patch: Finding) -> FlagsByFile:
        """The files whose uncovered new lines a carried flag may cover, unless the others break the rule alone."""
        missed = {path: self._rises.get(path, 0) for path in patch.counted_files}
        missed |= {path: len(numbers) for path, numbers in patch.lines.items()}
        shared = {path: flags for path, flags in self.doubts.shared.items() if path in missed}
        in_doubt = sum(missed[path] for path in shared)
        return {} if rules.breaks_patch(self.gate, patch.covered + in_doubt, patch.missed - in_doubt) else shared

    def _unsettled(self) -> Iterator[Finding]:
        """Where the figures break no rule, but could not have shown it."""
        doubts = self.doubts
        if cause := doubts.no_losses:
            yield from (Finding(rule, Outcome.UNCHECKED, doubt=Doubt(cause)) for rule in self._out_of_sight)
        if unmeasured := self._ours(doubts.unmeasured):
            yield Finding(Rule.PATCH, Outcome.UNDECIDED, doubt=_carried(unmeasured))
        elif self.gate.minimum is not None and (stale := self._ours(doubts.stale)):
            yield Finding(Rule.MINIMUM, Outcome.UNCHECKED, doubt=_carried(stale))  # Other people's changes.
        yield from self._diluted_patch()
        if not doubts.no_losses:
            yield from self._on_a_doubtful_base()
            yield from self._without_sources()
        yield from self._newly_measured()
        if unread := self._ours(dict.fromkeys(self.comparison.unread)):
            yield Finding(Rule.PATCH, Outcome.UNCHECKED, doubt=Doubt(Cause.NO_SOURCES, files=tuple(unread)))
        if not self.owns:
            yield from self._of_the_whole_build()

    def _of_the_whole_build(self) -> Iterator[Finding]:
        """These hold for every component alike, and are said once."""
        doubts, retired = self.doubts, self.comparison.retired
        if doubts.base and doubts.base.cause not in (Cause.UNBUILT_BASE, Cause.UNKNOWN_START):
            yield Finding(Rule.LOST_LINES, Outcome.UNCHECKED, doubt=doubts.base)
            if doubts.base.cause is Cause.NO_BASE and not doubts.diff_known:
                yield Finding(Rule.PATCH, Outcome.UNCHECKED, doubt=doubts.base)
        if retired and self.account.effects()[Kind.UNMEASURED].covered:
            yield Finding(Rule.LOST_LINES, Outcome.UNCHECKED, doubt=Doubt(Cause.RETIRED_JOB, labels(retired)))
        if doubts.loose_tests:
            yield Finding(Rule.LOST_LINES, Outcome.UNCHECKED, doubt=_carried(doubts.loose_tests))
        if doubts.carried_blind:
            yield Finding(Rule.PATCH, Outcome.UNCHECKED, doubt=doubts.carried_blind)

    def _diluted_patch(self) -> Iterator[Finding]:
        """With no diff of its own, a change's uncovered lines may hide among other people's covered ones."""
        base, uncovered = self.doubts.base, self.account.lines(Kind.NEW, covered=False)
        at_stake = not self.doubts.diff_known and rules.breaks_patch(self.gate, 0, total(uncovered))
        if at_stake and base and base.cause is Cause.UNBUILT_BASE:
            yield Finding(Rule.PATCH, Outcome.UNDECIDED, doubt=base, lines=uncovered)

    def _on_a_doubtful_base(self) -> Iterator[Finding]:
        """The lines that the base lost, and this run lacks too, may be this change's loss."""
        gate, fall = self.gate, self.doubts.fall
        lacking, doubt = self._ours(fall.lacking), Doubt(Cause.DOUBTFUL_BASE, (self.doubts.base_commit,))
        outcome = Outcome.UNDECIDED if fall.lacks_a_mass else Outcome.UNCHECKED
        if gate.lost_lines != "off" and total(lacking) > gate.lost_lines:
            yield Finding(Rule.LOST_LINES, outcome, doubt=doubt, lines=lacking)
        elif gate.max_drop is not None and 100 * total(lacking) > gate.max_drop * self.figure.totals.relevant_lines:
            yield Finding(Rule.MAX_DROP, outcome, doubt=doubt)

    def _without_sources(self) -> Iterator[Finding]:
        """In a changed file with no source, an uncovered line may be old, new or lost."""
        patched = self.comparison.patched
        files = tuple(
            file.path
            for file in self.account.files
            if file.unaligned and file.after
            if file.after.missed_lines > sum(not ran for ran in patched[file.path].values())
        )
        if files and self.doubts.sources_due:
            doubt = Doubt(Cause.MISSING_SOURCES, self.doubts.lacking_sources, files)
            yield Finding(Rule.LOST_LINES, Outcome.UNDECIDED, doubt=doubt)
        elif files:
            yield Finding(Rule.LOST_LINES, Outcome.UNCHECKED, doubt=Doubt(Cause.NO_SOURCES, files=files))

    def _newly_measured(self) -> Iterator[Finding]:
        """The hub keeps the sources of measured files alone, so only a diff can tell such a file's new lines."""
        files = tuple(
            file.path
            for file in self.account.files
            if file.path in self.comparison.diff.unaligned and file.after and not file.before
            if file.after.missed_lines > self.gate.patch_slack
        )
        if files and not self.doubts.diff_known:
            yield Finding(Rule.PATCH, Outcome.UNCHECKED, doubt=Doubt(Cause.NEWLY_MEASURED, files=files))

    def _ours(self, by_path: Mapping[str, T]) -> dict[str, T]:
        return {path: value for path, value in by_path.items() if not self.owns or self.owns(path)}


def _carried(flags_by_file: FlagsByFile) -> Doubt:
    return Doubt(Cause.CARRIED, tuple(sorted(set().union(*flags_by_file.values()))), tuple(flags_by_file))
