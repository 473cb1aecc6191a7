"""What the three dialects share in turning lines into rules."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

from coverage_hub.engine.codeowners.budget import Budget
from coverage_hub.engine.codeowners.rule import LineError, Rule

MAX_PROBLEMS = 50
MAX_NAME = 255
MAX_PATTERN = 1024
EMAIL = r"[\w.+'%-]+@[\w-]+(?:\.[\w-]+)+"


class Reader(ABC):
    root = "/"  # The dialect's expressions expect this in front of a path.

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.problems: list[str] = []
        self.line = 0

    def read(self, text: str) -> None:
        budget = Budget()
        for line in map(str.strip, re.split(r"\r\n?|\n", text)):
            self.line += 1
            if not line or line.startswith("#"):
                continue
            if budget.is_spent:
                self.problems.append(f"line {self.line}: the file has too many patterns, so the rest is not read")
                break
            try:
                rules = list(self.rules_of(line))
                for rule in rules:
                    budget.charge(rule)
            except LineError as error:
                self.note(str(error))
            else:
                self.rules += rules

    @abstractmethod
    def rules_of(self, line: str) -> Iterable[Rule]: ...

    def note(self, problem: str) -> None:
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(f"line {self.line}: {problem}")
        elif len(self.problems) == MAX_PROBLEMS:
            self.problems.append(f"line {self.line}: further problems are not listed")


def split(line: str) -> tuple[str, str]:
    """A line's pattern, which ends at the first space that no backslash escapes, and the rest."""
    pattern, *rest = re.split(r"(?<!\\)\s", line, maxsplit=1)
    return checked(pattern), "".join(rest)


def checked(pattern: str) -> str:
    if len(pattern) > MAX_PATTERN:
        raise LineError(f"the pattern is longer than {MAX_PATTERN} characters")
    return pattern


def is_name(word: str, form: re.Pattern[str]) -> bool:
    return len(word) <= MAX_NAME and form.fullmatch(word) is not None


def quoted(word: str) -> str:
    """A user's word, made short and printable for a message."""
    return repr(word if len(word) <= 60 else word[:60] + "…")
