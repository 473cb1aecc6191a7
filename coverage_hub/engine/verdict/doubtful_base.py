"""A base that lost a mass of lines may have been cut short. The next run on top of it shows whether it was."""

from collections import defaultdict
from dataclasses import dataclass, field

from coverage_hub.engine.account import Lines, total
from coverage_hub.engine.diff import Diff, Side
from coverage_hub.engine.verdict import outcomes
from coverage_hub.engine.verdict.inputs import Inputs
from coverage_hub.engine.verdict.result import Measurement


@dataclass(frozen=True)
class BaseFall:
    """What became of the mass of lines that a doubtful base lost."""

    confirmed: bool = False  # This run lacks them too, so the base's run was whole.
    lacking: Lines = field(default_factory=dict)  # Set if some came back: these lines did not.
    lacks_a_mass: bool = False
    handed_on: Lines = field(default_factory=dict)  # The lines that are as doubtful here as they were there.


def revisit_base(inputs: Inputs, measured: Measurement, changes: Diff, head: Side) -> BaseFall:
    base = inputs.base
    if not (base and base.doubted):
        return BaseFall()
    won, lacking = _follow(base.doubted, changes, head)
    covered = base.totals.covered_lines + total(base.doubted)

    def is_mass(lines: Lines) -> bool:
        return inputs.config.gate.is_mass(total(lines), covered)

    carried = {path for each in measured.carried for path in each.listing.digests}
    failed = outcomes.newly_failed(inputs)
    not_run = {path: lines for path, lines in lacking.items() if failed or path in carried}
    confirmed = not is_mass(won) and not is_mass(not_run)
    if inputs.related.base_confirmed:
        return BaseFall(confirmed)
    if confirmed:
        # A pull request confirms nothing for others, and a few lines that came back are worth reporting.
        return BaseFall(confirmed, lacking if won and inputs.build.pull_request else {})
    if not is_mass(won):
        return BaseFall(handed_on=not_run)
    return BaseFall(False, lacking, is_mass(lacking), lacking if is_mass(lacking) else {})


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
