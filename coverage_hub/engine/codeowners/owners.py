"""Matches a path against all rules at once. RE2 never backtracks, so it reads each path once."""

from functools import lru_cache

from coverage_hub.engine.codeowners.rule import Rule, options
from coverage_hub.engine.limits import MEGABYTE

_MAX_MEMORY = 128 * MEGABYTE


class Owners:
    """Who owns each path, by one CODEOWNERS file."""

    def __init__(self, rules: list[Rule], problems: list[str], root: str) -> None:
        import re2

        self.problems = problems
        self._root = root
        # A pattern that a section repeats replaces the earlier one, even if that was an exclusion.
        by_expression: dict[str, dict[str, Rule]] = {}
        for rule in rules:
            by_expression.setdefault(rule.expression, {})[rule.section] = rule
        self._rules = [list(sections.values()) for sections in by_expression.values()]
        self._expressions = re2.Set.SearchSet(options(_MAX_MEMORY))
        try:
            for expression in by_expression:
                self._expressions.Add(expression)
            self._expressions.Compile()
        except re2.error:
            self.problems.append("the patterns are too large to match, so the file is not used")
            self._rules = []
        self._owners = lru_cache(maxsize=16_384)(self._combine)

    def of(self, path: str) -> tuple[str, ...]:
        """The path's owners, sorted and in lower case."""
        if not self._rules:
            return ()
        matches = self._expressions.Match((self._root + path).encode(errors="replace"))
        return self._owners(tuple(matches)) if matches else ()

    def _combine(self, matches: tuple[int, ...]) -> tuple[str, ...]:
        rules = (rule for index in matches for rule in self._rules[index])
        winners = {rule.section: rule for rule in sorted(rules, key=lambda rule: (rule.excludes, rule.line))}
        return tuple(sorted({name.lower() for rule in winners.values() for name in rule.owners}))
