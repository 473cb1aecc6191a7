"""The result of a comparison: every line that differs between two reports, each in one class."""

from collections import Counter
from collections.abc import Callable, Iterator
from enum import StrEnum

from msgspec import Struct

from coverage_hub.engine.totals import Totals

Lines = dict[str, list[int]]


class Kind(StrEnum):
    NEW = "new"
    REMOVED = "removed"
    MOVED = "moved"
    LOST = "lost"
    GAINED = "gained"
    FLAKY = "flaky"
    UNMEASURED = "unmeasured"
    UNALIGNED = "unaligned"
    NEWLY_MEASURED = "newly_measured"
    NO_LONGER_RELEVANT = "no_longer_relevant"
    REFORMATTED = "reformatted"
    NOTHING_TO_TEST = "nothing_to_test"


class LineChange(Struct, frozen=True, array_like=True, gc=False):
    """One line on both sides. A number is None where the line does not exist, a state where it is not relevant."""

    kind: Kind
    line: int | None
    base_line: int | None
    covered: bool | None
    was_covered: bool | None
    moved_from: str | None = None  # A moved line may also be lost or gained; it then has that kind.

    @property
    def number(self) -> int:
        return self.line or self.base_line or 0


class FunctionChange(Struct, frozen=True, array_like=True):
    """A function of the head that has uncovered new lines, or lost ones."""

    name: str
    first_line: int
    last_line: int
    is_new: bool
    covered_lines: int  # Of its body.
    relevant_lines: int


class FileChange(Struct, frozen=True, array_like=True):
    path: str
    base_path: str | None  # None for an added file, and another path for a renamed one.
    before: Totals | None
    after: Totals | None
    source_changed: bool
    lines: list[LineChange]  # Unchanged lines are left out.
    unaligned: bool = False  # Changed, but its source is unknown: only `before` and `after` are known.
    functions: list[FunctionChange] = []

    @property
    def renamed_from(self) -> str:
        return self.base_path if self.base_path and self.base_path != self.path else ""

    @property
    def is_unreported(self) -> bool:
        """Whether it is a new file that no report names."""
        return self.base_path is None and self.after is None

    @property
    def missed_rose(self) -> bool:
        return (self.after or Totals()).missed_lines > (self.before or Totals()).missed_lines


class Change(Struct, frozen=True):
    """The counts of an account."""

    new_lines: int = 0
    new_covered: int = 0
    new_files: int = 0
    moved_lines: int = 0
    removed_lines: int = 0
    lost_lines: int = 0
    lost_files: int = 0
    gained_lines: int = 0
    flaky_lines: int = 0
    unmeasured_lines: int = 0
    unaligned_files: int = 0
    reformatted_lines: int = 0


class Effect(Struct, array_like=True):
    """What one class of lines did to the totals."""

    lines: int = 0
    relevant: int = 0
    covered: int = 0


class Account(Struct, frozen=True):
    files: list[FileChange] = []
    unmeasured_files: list[str] = []  # Changed source files that no report describes.

    def select(self, wanted: Callable[[str], bool]) -> "Account":
        return Account([file for file in self.files if wanted(file.path)], list(filter(wanted, self.unmeasured_files)))

    def lines(self, kind: Kind, *, covered: bool | None = None) -> Lines:
        """Line numbers by path, optionally only the covered or the uncovered ones."""
        found: Lines = {}
        for path, line in self._lines():
            # A new line of a file that no report names has no state, and is uncovered.
            if line.kind is kind and covered in (None, bool(line.covered) if kind is Kind.NEW else line.covered):
                found.setdefault(path, []).append(line.number)
        return found

    def untested(self) -> Lines:
        """The lines that this change has left uncovered: new ones, and lost ones."""
        return union(self.lines(Kind.NEW, covered=False), self.lines(Kind.LOST))

    def lacks_coverage(self) -> bool:
        """Whether anything is gone that an absent job could explain."""
        gone = any(line.kind in (Kind.LOST, Kind.UNMEASURED) for _, line in self._lines())
        return gone or any(file.unaligned and file.missed_rose for file in self.files)

    def effects(self) -> dict[Kind, Effect]:
        """These add up exactly to the change in relevant and in covered lines."""
        effects = {kind: Effect() for kind in Kind}
        for _, line in self._lines():
            effect = effects[line.kind]
            effect.lines += 1
            effect.relevant += (line.covered is not None) - (line.was_covered is not None)
            effect.covered += bool(line.covered) - bool(line.was_covered)
        unaligned = effects[Kind.UNALIGNED]
        for file in self.files:
            if file.unaligned:
                before, after = file.before or Totals(), file.after or Totals()
                unaligned.lines += after.relevant_lines
                unaligned.relevant += after.relevant_lines - before.relevant_lines
                unaligned.covered += after.covered_lines - before.covered_lines
        return effects

    def change(self) -> Change:
        kinds = Counter(line.kind for _, line in self._lines())
        return Change(
            new_lines=kinds[Kind.NEW],
            new_covered=total(self.lines(Kind.NEW, covered=True)),
            new_files=len(self.lines(Kind.NEW)),
            moved_lines=sum(bool(line.moved_from) and line.covered is not None for _, line in self._lines()),
            removed_lines=kinds[Kind.REMOVED],
            lost_lines=kinds[Kind.LOST],
            lost_files=len(self.lines(Kind.LOST)),
            gained_lines=kinds[Kind.GAINED],
            flaky_lines=kinds[Kind.FLAKY],
            unmeasured_lines=kinds[Kind.UNMEASURED],
            unaligned_files=sum(file.unaligned for file in self.files),
            reformatted_lines=sum(
                line.kind is Kind.REFORMATTED and line.covered is not None for _, line in self._lines()
            ),
        )

    def _lines(self) -> Iterator[tuple[str, LineChange]]:
        return ((file.path, line) for file in self.files for line in file.lines)


def union(*parts: Lines) -> Lines:
    paths = sorted({path for part in parts for path in part})
    return {path: sorted({line for part in parts for line in part.get(path, ())}) for path in paths}


def without(lines: Lines, others: Lines) -> Lines:
    kept = {path: sorted(set(numbers).difference(others.get(path, ()))) for path, numbers in lines.items()}
    return {path: numbers for path, numbers in kept.items() if numbers}


def total(lines: Lines) -> int:
    return sum(map(len, lines.values()))
