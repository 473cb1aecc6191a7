"""Weighing lost lines: a few may flip by chance and be excused, while a mass casts doubt on the run that lost it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from coverage_hub.engine import flaky
from coverage_hub.engine.account import Account, Kind, Lines, total
from coverage_hub.engine.diff import Side
from coverage_hub.engine.flaky import Evidence, Memory
from coverage_hub.engine.verdict import reruns
from coverage_hub.engine.verdict.comparison import Comparison
from coverage_hub.engine.verdict.inputs import Inputs


@dataclass(frozen=True)
class Weighed:
    account: Account  # With the flaky lines excused.
    memory: Memory
    has_losses: bool = False  # Before any was excused.
    lost_a_mass: bool = False
    flaky_off: Lines = field(default_factory=dict)  # Flaky lines that neither this build nor its base covered.
    known: Memory = field(default_factory=list)  # The evidence that may excuse, without this build's own losses.


def weigh(inputs: Inputs, comparison: Comparison, head: Side, flips: Sequence[Evidence]) -> Weighed:
    account, base, choice = comparison.account, inputs.base, inputs.related.choice
    if not (base and choice):
        return Weighed(account, flaky.remember(flips))

    def is_mass(lines: int) -> bool:
        return inputs.config.gate.is_mass(lines, base.totals.covered_lines)

    evidence = [*flips, *flaky.inherited(base.memory, comparison.diff)]
    if lost := account.lines(Kind.LOST):
        for witness in (inputs.judged[each.id] for each in inputs.related.witnesses if each.id in inputs.judged):
            evidence += reruns.borrowed(witness, lost, head.listing, inputs.sources)
    known = flaky.remember(evidence)
    excused, flaky_off = excused_by(known, account, head, inputs)
    # A loss that no test explains is evidence for later builds, and no excuse for itself.
    if lost and inputs.related.on_default_branch and not (is_mass(total(lost)) or inputs.tests.has_setbacks):
        evidence += flaky.losses(account, choice.base.id, inputs.build.id)
    lost_a_mass = is_mass(total(excused.lines(Kind.LOST)))
    return Weighed(excused, flaky.remember(evidence), bool(lost), lost_a_mass, flaky_off, known)


def excused_by(known: Memory, account: Account, head: Side, inputs: Inputs) -> tuple[Account, Lines]:
    """The account with its flaky lines excused, and the flaky lines that neither side covered. Never a mass."""
    gate, covered = inputs.config.gate, inputs.base.totals.covered_lines if inputs.base else 0
    excused, flaky_off = flaky.excuse(account, known), _uncovered_in_both(known, account, head)
    flipped = total(account.lines(Kind.LOST)) - total(excused.lines(Kind.LOST))
    return (
        account if gate.is_mass(flipped, covered) else excused,
        {} if gate.is_mass(flipped + total(flaky_off), covered) else flaky_off,
    )


def _uncovered_in_both(memory: Memory, account: Account, head: Side) -> Lines:
    lost, states = account.lines(Kind.LOST), cache(head.outline.lines)
    found: Lines = {}
    for path, line in flaky.flaky_lines(memory):
        if states(path).get(line) is False and line not in lost.get(path, ()):
            found.setdefault(path, []).append(line)
    return found
