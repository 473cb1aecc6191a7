"""How each test of a run ended."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from msgspec import Struct

from coverage_hub.engine import codec

MOST_NAME_CHARACTERS = 500
MOST_MESSAGE_CHARACTERS = 500
MOST_MESSAGES = 1000


class Status(IntEnum):
    """The values are stored. Where jobs disagree about a test, the highest stands."""

    SKIPPED = 0
    PASSED = 1
    FLAKY = 2  # It failed, and then passed on the same code.
    FAILED = 3
    RELAPSED = 4  # It passed, and then failed on the same code.
    UNLOADED = 5  # Not a test but a suite that failed to load, so that its tests are absent.

    @property
    def is_failure(self) -> bool:
        return self >= Status.FAILED

    @property
    def word(self) -> str:
        return "failed" if self.is_failure else self.name.lower()


WORDS = ("failed", "flaky", "skipped", "passed")

Statuses = dict[str, Status]  # By the test's name.


@dataclass
class Results:
    """What a results file says."""

    statuses: Statuses = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)  # Why a test failed, or failed at first.
    warnings: list[str] = field(default_factory=list)
    is_partial: bool = False  # Another file of the same upload could not be read.


class Counts(Struct, frozen=True):
    passed: int = 0  # Includes tests that passed on a retry.
    failed: int = 0
    skipped: int = 0

    @classmethod
    def of(cls, statuses: Statuses) -> "Counts":
        held = Counter(statuses.values())
        failed = sum(count for status, count in held.items() if status.is_failure)
        return cls(held[Status.PASSED] + held[Status.FLAKY], failed, held[Status.SKIPPED])

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped


def bounded_name(name: str) -> str:
    """One line that is short enough for a URL and an index. Long names that differ stay different."""
    if not name.isprintable():
        name = "".join(each if each.isprintable() else repr(each)[1:-1] for each in name)
    if len(name) > MOST_NAME_CHARACTERS:
        return f"{name[: MOST_NAME_CHARACTERS - 9]}\N{HORIZONTAL ELLIPSIS}{codec.digest(name)[:8]}"
    return name
