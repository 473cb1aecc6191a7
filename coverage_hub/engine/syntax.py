"""What a parser reports about a file. The engine has no parser of its own: `coverage_hub.syntax` supplies one."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct


class Function(Struct, frozen=True, array_like=True):
    name: str  # With the classes and functions around it, as in `Cart.refund`.
    first_line: int
    last_line: int
    body_line: int  # The first after its header. Many tools count the header as run when the file loads.

    def coverage(self, lines: Mapping[int, bool]) -> "Coverage":
        """Of its body, given whether each relevant line of the file is covered."""
        states = [lines[line] for line in range(self.body_line, self.last_line + 1) if line in lines]
        return Coverage(sum(states), len(states))


class Coverage(NamedTuple):
    covered_lines: int
    relevant_lines: int


class Syntax(Struct, frozen=True, array_like=True):
    """Every list is in the file's order, with the outer before the inner."""

    statements: list[tuple[int, int]] = []  # First and last lines.
    functions: list[Function] = []
    placeholders: list[int] = []  # The lines of bodies that only stand in for an abstract method's.
    body_lines: list[int] = []  # The first line of each statement within a function, named or not.


Parser = Callable[[str, bytes], Syntax | None]  # From a path and its content. None if the file has no known syntax.


def no_parser(path: str, source: bytes) -> None:
    return None


def innermost(spans: Iterable[tuple[int, int]]) -> dict[int, int]:
    """For each line, the index of the innermost span that holds it."""
    found: dict[int, int] = {}
    for index, (first, last) in enumerate(spans):
        found |= dict.fromkeys(range(first, last + 1), index)
    return found
