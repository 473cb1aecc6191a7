"""The one form that every dialect's lines take."""

from dataclasses import dataclass
from typing import Any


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


def options(memory: int) -> Any:
    """RE2's options. It is imported late, as most repositories have no CODEOWNERS."""
    import re2

    chosen = re2.Options()
    chosen.log_errors = False
    chosen.never_capture = True
    chosen.max_mem = memory
    return chosen
