"""Names from release 0.1.0, kept as wrappers over `engine.verdict`."""

from collections.abc import Mapping

from coverage_hub.engine.account import Account
from coverage_hub.engine.config import Gate
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.verdict import rules, sentences
from coverage_hub.engine.verdict.result import Verdict
from coverage_hub.engine.verdict.rules import Blame, blame_for

__all__ = ["Blame", "Verdict", "blame_for", "judge", "together"]


def judge(gate: Gate, figure: Figure, account: Account, blame: Blame = Blame.EVERYTHING) -> Verdict:
    """The rules that `blame` allows, with no regard for doubts."""
    found = [rules.patch(gate, account, by_counts=blame is not Blame.NEW_LINES)] if blame is not Blame.NOTHING else []
    if blame is Blame.EVERYTHING:
        found += [rules.lost_lines(gate, account), *(r(gate, figure, account) for r in (rules.minimum, rules.max_drop))]
    reasons = [sentences.reason(each) for each in found if each]
    return Verdict(gate.informational or not reasons, reasons)


def together(overall: Verdict, components: Mapping[str, Verdict]) -> Verdict:
    """A component's failure is the build's. What the whole has already said is not said again."""
    reasons = [
        f"{name}: {r}" for name, verdict in components.items() for r in verdict.reasons if r not in overall.reasons
    ]
    return Verdict(overall.passed and all(each.passed for each in components.values()), overall.reasons + reasons)
