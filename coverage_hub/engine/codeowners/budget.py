"""Bounds the work that a file's rules can cause.

RE2 takes time in proportion to a path's length, times the size of the expressions that the path keeps in play. A rule
is in play only below the folder that it starts with, so each folder has a budget. Sizes are in RE2's instructions.
"""

import re
from collections import Counter
from os.path import commonprefix

from coverage_hub.engine.codeowners.rule import LineError, Rule, options
from coverage_hub.engine.limits import MEGABYTE

_PER_FOLDER = 20_000
_PER_FILE = 1_000_000
_PER_RULE = 10
_PER_UNICODE_CLASS = 1000
_MEMORY_PER_RULE = MEGABYTE
_NO_WILDCARDS = re.compile(r"\^?(?:\\\W|[^\\.*+?()\[\]{}|^$])*+(?:\$|\(\?:/\|\$\))?")


class Budget:
    def __init__(self) -> None:
        self._by_place: Counter[bytes] = Counter()
        self._total = 0

    @property
    def is_spent(self) -> bool:
        return self._total > _PER_FILE

    def charge(self, rule: Rule) -> None:
        """Raises LineError if the rule's expression is invalid, or costs more than is left."""
        if _NO_WILDCARDS.fullmatch(rule.expression):
            # RE2 merges plain names into a tree, so they compete only with their own repetitions.
            place, size = rule.expression.encode(), 0
        else:
            place, size = self._measure(rule.expression)
        size += _PER_RULE + len(rule.owners)
        self._total += size
        if self._by_place[place] + size > _PER_FOLDER:
            raise LineError("too many patterns apply to the same folder; start this one with a deeper folder")
        self._by_place[place] += size

    def _measure(self, expression: str) -> tuple[bytes, int]:
        """The folder that every match starts with, and the expression's size."""
        import re2

        # A class such as \pL is slow to parse, even where it adds nothing to the size.
        self._total += len(expression) + _PER_UNICODE_CLASS * expression.lower().count(r"\p")
        try:
            compiled = re2.compile(expression, options(_MEMORY_PER_RULE))
        except re2.error as error:
            # RE2 follows its reason with a colon and a piece of the pattern.
            reason = error.args[0].decode(errors="replace").partition(":")[0]
            self._total += _PER_FOLDER if "too large" in reason else _PER_RULE
            raise LineError(f"the pattern is not a regular expression that RE2 can run ({reason})") from None
        try:
            start = commonprefix(compiled.possiblematchrange(100))  # noqa: RUF071 (the cut at a slash follows)
        except re2.error:
            start = b""
        return (start or b"").rpartition(b"/")[0], compiled.programsize
