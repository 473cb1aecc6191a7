"""What the three dialects share: each turns lines into rules of one form."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

MAX_PROBLEMS = 50
MAX_NAME = 255
MAX_PATTERN = 1024
EMAIL = r"[\w.+'%-]+@[\w-]+(?:\.[\w-]+)+"


@dataclass(frozen=True)
class Rule:
    """A path gets the owners of the last rule that matches it in each section, unless a rule there excludes it."""

    line: int
    expression: str  # RE2 searches the path for this.
    owners: tuple[str, ...] = ()
    section: str = ""
    excludes: bool = False


class LineError(Exception):
    """Skips the line, and says why."""


class Reader(ABC):
    root = "/"  # The dialect's expressions expect this in front of a path.

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.problems: list[str] = []
        self.line = 0

    def read(self, text: str) -> None:
        for line in map(str.strip, re.split(r"\r\n?|\n", text)):
            self.line += 1
            if line and not line.startswith("#"):
                try:
                    self.rules += self.rules_of(line)
                except LineError as error:
                    self.note(str(error))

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
