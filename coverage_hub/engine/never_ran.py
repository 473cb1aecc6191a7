"""The functions that a change wrote or edited and no test ran, and the files where that is unknown."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from coverage_hub.engine.account import Account, FileChange, Kind
from coverage_hub.engine.diff import Side
from coverage_hub.engine.listing import Listing, same_content
from coverage_hub.engine.syntax import Function, Parser, innermost


class Obstacle(StrEnum):
    NO_SOURCE = "no_source"  # Of either version, so the edits are unknown.
    NO_PARSER = "no_parser"  # Its language has none, or the parser failed.
    NO_REPORT = "no_report"


class UnrunFunction(NamedTuple):
    path: str
    name: str
    first_line: int
    last_line: int
    is_new: bool
    changed_lines: int
    relevant_lines: int  # Of its body.


class NeverRan(NamedTuple):
    functions: list[UnrunFunction]  # The longest first.
    unread: dict[Obstacle, list[str]]


def never_ran(
    account: Account, base: Listing, head: Side, load: Callable[[Collection[str]], Mapping[str, bytes]], parser: Parser
) -> NeverRan:
    """`load` gives sources by digest, as far as they are known.

    The files are parsed again, since `FileChange.functions` is empty both where every function ran and where none
    could be found. It also leaves out a function of which only the header changed, as that runs when its file loads.
    """
    files = {file.path: file for file in account.files}
    versions = dict(_versions(files, base, head))
    sources = load({digest for digests in versions.values() for digest in digests})
    functions: list[UnrunFunction] = []
    unread: dict[Obstacle, list[str]] = {obstacle: [] for obstacle in Obstacle}
    for path, digests in versions.items():
        file = files.get(path)
        if not all(digest in sources for digest in digests) or (file and file.unaligned):
            unread[Obstacle.NO_SOURCE].append(path)
        elif file and (changed := [line.number for line in file.lines if line.kind is Kind.NEW]):
            if syntax := parser(path, sources[head.digest(path)]):
                states = head.outline.lines(path) or dict.fromkeys(changed, False)  # No report may name the file.
                functions += _unrun(file, syntax.functions, changed, states)
            else:
                unread[Obstacle.NO_PARSER].append(path)
    unread[Obstacle.NO_REPORT] = [path for path in account.unmeasured_files if path not in versions]
    functions.sort(key=lambda each: -each.relevant_lines)
    return NeverRan(functions, {obstacle: paths for obstacle, paths in unread.items() if paths})


def _versions(files: Mapping[str, FileChange], base: Listing, head: Side) -> Iterator[tuple[str, list[str]]]:
    """Each file that has uncovered lines and may have changed, with the digests of its versions."""
    missing_lines = [path for path, totals in head.outline.table if totals.missed_lines]
    for path in sorted([*missing_lines, *(path for path, file in files.items() if file.is_unreported)]):
        base_path = files[path].base_path if path in files else path
        if base_path is None:
            yield path, [head.digest(path)]
        elif not same_content(before := base.digests.get(base_path, ""), head.digest(path)):
            yield path, [before, head.digest(path)]


def _unrun(
    file: FileChange, functions: list[Function], changed: list[int], states: Mapping[int, bool]
) -> Iterator[UnrunFunction]:
    index_at = innermost((each.first_line, each.last_line) for each in functions)
    new = {(each.name, each.first_line) for each in file.functions if each.is_new}
    for function, count in Counter(functions[index_at[line]] for line in changed if line in index_at).items():
        name, first, body = function.name, function.first_line, function.coverage(states)
        if body.relevant_lines and not body.covered_lines:
            is_new = (name, first) in new
            yield UnrunFunction(file.path, name, first, function.last_line, is_new, count, body.relevant_lines)
