"""Naming the functions that hold a change's untested lines."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from coverage_hub.engine.account import Account, FunctionChange, Lines
from coverage_hub.engine.code import SourceFile
from coverage_hub.engine.syntax import Function, innermost


class Culprit(Struct, frozen=True):
    """A function that holds some of a finding's lines."""

    path: str
    function: FunctionChange
    lines: int


def changed_functions(
    file: SourceFile, untested: Iterable[int], states: Mapping[int, bool], is_new: Callable[[int], bool]
) -> list[FunctionChange]:
    """The functions with `untested` lines. `states` says whether each relevant line of the file is covered."""

    def change(function: Function) -> FunctionChange:
        name, first, last = function.name, function.first_line, function.last_line
        body = (line for line in range(function.body_line, last + 1) if line in states and file.has_code(line))
        return FunctionChange(name, first, last, is_new(first) and all(map(is_new, body)), *function.coverage(states))

    return list(map(change, dict.fromkeys(filter(None, map(file.function_at, untested)))))


def culprits(account: Account, lines: Lines) -> list[Culprit]:
    """The one with the most of these lines comes first."""
    found = (
        Culprit(file.path, function, count)
        for file in account.files
        if file.path in lines
        for function, count in Counter(holders(file.functions, lines[file.path]).values()).items()
    )
    return sorted(found, key=lambda each: -each.lines)


def holders(functions: Iterable[FunctionChange], lines: Iterable[int]) -> dict[int, FunctionChange]:
    """The innermost function around each line that lies in one."""
    outer_first = sorted(functions, key=lambda each: (each.first_line, -each.last_line))
    index_at = innermost((each.first_line, each.last_line) for each in outer_first)
    return {line: outer_first[index_at[line]] for line in lines if line in index_at}
