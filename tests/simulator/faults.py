"""Deliberate faults in the rules. A simulator that misses one of them proves little."""

import inspect
import textwrap
from contextlib import contextmanager
from typing import NamedTuple

from coverage_hub.builds import judge
from coverage_hub.engine.config import Gate
from coverage_hub.engine.history import Entry
from coverage_hub.engine.verdict import (
    attempts,
    carryforward,
    comparison,
    doubtful_base,
    outcomes,
    reruns,
    rules,
    unmeasured,
    waiving,
)


class Fault(NamedTuple):
    function: object
    right: str
    wrong: str
    seed: int  # The first history that shows it.

    @contextmanager
    def put_in(self):
        """The function object stays the same, so the fault reaches every module that imported it."""
        source, code, scope = textwrap.dedent(inspect.getsource(self.function)), self.function.__code__, {}
        assert source.count(self.right) == 1, f"{self.function.__name__} has changed: put the fault in anew"
        exec(source.replace(self.right, self.wrong).removeprefix("@property\n"), self.function.__globals__, scope)
        self.function.__code__ = scope[self.function.__name__].__code__
        try:
            yield
        finally:
            self.function.__code__ = code


IN_THE_ENGINE = {
    "nothing is ever blamed": Fault(rules.blame_for, "if not approximate:", "return Blame.NOTHING\n    if False:", 0),
    "an approximate base counts as exact": Fault(rules.blame_for, "if not approximate:", "if True:", 42),
    "the minimum is not checked": Fault(rules.minimum, "if gate.minimum is None:", "if True:", 1),
    "flakiness is not borrowed": Fault(reruns.borrowed, "if firsthand else", "if False else", 36),
    "earlier attempts are no evidence": Fault(attempts.repeated_jobs, "for job in latest]", "for job in ()]", 36),
    "a run cut short goes unnoticed": Fault(
        reruns.compare_reruns, "if gate.is_mass(total(other.only_there)", "if min(0", 89
    ),
    "a mass of lines flips by chance": Fault(Gate.is_mass, "return lines > self.noise_lines", "return False", 64),
    "failed tests are ignored": Fault(outcomes.tests_failed, "return bool(", "return False and bool(", 2),
    "a missing job is ignored": Fault(comparison.compare_with_base, "        absent,\n", "        (),\n", 19),
    "changed code is carried": Fault(unmeasured.classify, "in sorted(changed)", "in ()", 27),
    "a renamed flag is carried": Fault(carryforward.taken_over, "if not newcomers:", "if True:", 36),
    "a doubtful base is believed": Fault(
        doubtful_base.revisit_base, "if not (base and base.doubted):", "if True:", 16064
    ),
    "a waiver's lines are not followed": Fault(
        waiving.Waivers._followed, "        return {}\n", "        return {}\n    return named\n", 1
    ),
    "a waiver covers any line": Fault(waiving.Waivers._followed, "return found", "return among", 0),
    "a broken run is a base": Fault(Entry.usable.fget, " and not self.standing.partial", "", 41),
}

STALE_RESULT_IS_SAVED = Fault(judge._commit, "if build.inputs and inputs_of", "if False and inputs_of", 367)
