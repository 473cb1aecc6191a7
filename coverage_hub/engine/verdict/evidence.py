"""Weighing lost lines: a few may flip by chance and be excused, while a mass casts doubt on the run that lost it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from coverage_hub.engine import flaky
from coverage_hub.engine.account import Account, Kind, Lines, total
from coverage_hub.engine.diff import Diff, Side
from coverage_hub.engine.flaky import Evidence, Memory
from coverage_hub.engine.verdict import attempts, reruns
from coverage_hub.engine.verdict.comparison import Comparison
from coverage_hub.engine.verdict.inputs import Inputs
from coverage_hub.engine.verdict.result import Measurement


@dataclass(frozen=True)
class Weighed:
    account: Account  # With the flaky lines excused.
    memory: Memory
    has_losses: bool = False  # Before any was excused.
    lost_a_mass: bool = False


def weigh(inputs: Inputs, comparison: Comparison, head: Side, flips: Sequence[Evidence]) -> Weighed:
    account, base, choice = comparison.account, inputs.base, inputs.related.choice
    if not (base and choice):
        return Weighed(account, flaky.remember(flips))

    def is_mass(lines: int) -> bool:
        return inputs.config.gate.is_mass(lines, base.totals.covered_lines)

    evidence = [*flips, *flaky.inherited(base.memory, comparison.diff)]
    if lost := account.lines(Kind.LOST):
        for witness in (inputs.judged[each.id] for each in inputs.related.witnesses if each.id in inputs.judged):
            evidence += reruns.borrowed(witness, lost, head.listing, inputs)
    excused = flaky.excuse(account, flaky.remember(evidence))
    if is_mass(total(lost) - total(excused.lines(Kind.LOST))):
        excused = account
    # A loss is evidence for later builds, and no excuse for itself.
    if inputs.related.on_default_branch and not is_mass(total(lost)):
        evidence += flaky.losses(account, choice.base.id, inputs.build.id)
    return Weighed(excused, flaky.remember(evidence), bool(lost), is_mass(total(excused.lines(Kind.LOST))))


@dataclass(frozen=True)
class BaseDoubt:
    """What became of the mass of lines that a doubtful base lost."""

    confirmed: bool = False  # This run lacks them too, so the base's run was whole.
    lacking: Lines = field(default_factory=dict)  # Set if a mass came back: these lines did not.
    lacks_a_mass: bool = False
    handed_on: Lines = field(default_factory=dict)  # The lines that are as doubtful here as they were there.


def revisit_base(inputs: Inputs, measured: Measurement, changes: Diff, head: Side) -> BaseDoubt:
    base = inputs.base
    if not (base and base.doubted):
        return BaseDoubt()
    won, lacking = _follow(base.doubted, changes, head)
    covered = base.totals.covered_lines + total(base.doubted)

    def is_mass(lines: Lines) -> bool:
        return inputs.config.gate.is_mass(total(lines), covered)

    carried = {path for each in measured.carried for path in each.listing.digests}
    failed = attempts.tests_failed(inputs.run)
    not_run = {path: lines for path, lines in lacking.items() if failed or path in carried}
    confirmed = not is_mass(won) and not is_mass(not_run)
    if confirmed or inputs.related.base_confirmed:
        return BaseDoubt(confirmed)
    if not is_mass(won):
        return BaseDoubt(handed_on=not_run)
    return BaseDoubt(False, lacking, is_mass(lacking), lacking if is_mass(lacking) else {})


def _follow(lines: Lines, changes: Diff, head: Side) -> tuple[Lines, Lines]:
    """Where these lines of the base are now: the covered ones, and the uncovered ones."""
    by_path = defaultdict(list)
    for path, numbers in lines.items():
        for place in filter(None, (changes.follow(path, number) for number in numbers)):
            by_path[place[0]].append(place[1])
    covered: Lines = {}
    uncovered: Lines = {}
    for path, numbers in sorted(by_path.items()):
        states = head.outline.lines(path)
        for number in sorted(numbers):
            (covered if states.get(number) else uncovered).setdefault(path, []).append(number)
    return covered, uncovered
