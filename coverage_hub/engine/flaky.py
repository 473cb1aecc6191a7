"""Which lines flip by themselves.

Each build keeps a memory: its base's, followed through the diff, plus what the build itself saw.
Being derived, it is the same in whatever order the builds arrived.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from coverage_hub.engine.account import Account, FileChange, Kind, LineChange, Lines
from coverage_hub.engine.diff import Diff, Side
from coverage_hub.engine.listing import Listing, same_content

MEMORY_BUILDS = 50


class Seen(StrEnum):
    FLIP = "flip"  # The line differed between two builds of the same code with the same jobs.
    LOSS = "loss"  # It lost coverage on the default branch while its file stayed the same.


class Evidence(Struct, frozen=True, array_like=True, order=True):
    path: str
    line: int
    seen: Seen
    covered_in: int  # Build ids.
    missed_in: int
    age: int = 0  # In builds.


Memory = list[Evidence]


def flips(build: Side, build_id: int, twin: Side, twin_id: int, age: int = 0) -> Iterator[Evidence]:
    """The lines that only one of two builds of the same code covered."""
    yield from flipped(only_covered_by(build, twin), build_id, twin_id, age)
    yield from flipped(only_covered_by(twin, build), twin_id, build_id, age)


def only_covered_by(one: Side, other: Side) -> Lines:
    """In the files that are not known to differ between the two."""
    found = one.outline.covered_beyond(other.outline).items()
    return {path: lines for path, lines in found if same_content(one.digest(path), other.digest(path)) is not False}


def flipped(lines: Lines, covered_in: int, missed_in: int, age: int) -> list[Evidence]:
    return [Evidence(path, line, Seen.FLIP, covered_in, missed_in, age) for path in lines for line in lines[path]]


def losses(account: Account, base_id: int, build_id: int) -> Iterator[Evidence]:
    for file in account.files:
        if not file.source_changed:
            lost = (line.number for line in file.lines if line.kind is Kind.LOST)
            yield from (Evidence(file.path, line, Seen.LOSS, base_id, build_id) for line in lost)


def inherited(memory: Memory, diff: Diff) -> Iterator[Evidence]:
    """The base's evidence, one build older and where its lines are now. An edited line starts afresh."""
    for evidence in memory:
        if place := diff.follow(evidence.path, evidence.line):
            yield replace(evidence, path=place[0], line=place[1], age=evidence.age + 1)


def borrowed(memory: Memory, theirs: Listing, ours: Listing) -> Iterator[Evidence]:
    """The flips that a build on another branch saw for itself, in files that are the same here."""
    for each in memory:
        firsthand = each.seen is Seen.FLIP and not each.age
        if firsthand and same_content(theirs.digests.get(each.path), ours.digests.get(each.path)):
            yield replace(each, age=1)


def remember(evidence: Iterable[Evidence]) -> Memory:
    """Keep, for each line, the freshest flip and the two freshest losses that have not expired."""
    by_line = defaultdict(list)
    for each in sorted(evidence, key=lambda each: (each.age, each)):
        if each.age < MEMORY_BUILDS:
            by_line[each.path, each.line, each.seen].append(each)
    return sorted(each for (*_, seen), kept in by_line.items() for each in kept[: 2 if seen is Seen.LOSS else 1])


def flaky_lines(memory: Memory) -> dict[tuple[str, int], list[Evidence]]:
    """One flip is proof. One loss is not: it may be a regression that was reverted."""
    by_line = defaultdict(list)
    for evidence in memory:
        by_line[evidence.path, evidence.line].append(evidence)
    return {place: found for place, found in by_line.items() if len(found) > 1 or found[0].seen is Seen.FLIP}


def excuse(account: Account, memory: Memory) -> Account:
    """Reclass the lost and gained lines that are known to flip."""
    if not (flaky := flaky_lines(memory)):
        return account

    def reclassed(file: FileChange, line: LineChange) -> LineChange:
        known = line.kind in (Kind.LOST, Kind.GAINED) and (file.path, line.line) in flaky
        return replace(line, kind=Kind.FLAKY) if known else line

    files = [replace(file, lines=[reclassed(file, line) for line in file.lines]) for file in account.files]
    return replace(account, files=files)
