"""What to test first: the functions that have the most untested lines and change the most often.

A function's score is its uncovered lines, times one more than the number of recent changes to it. A file's own two
counts bound the scores of its functions, so files are read in that order, and only until no other could make the list.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from coverage_hub.builds import blobs, sources, teams
from coverage_hub.builds.models import Build
from coverage_hub.engine import wording
from coverage_hub.engine.account import Account, Kind
from coverage_hub.engine.syntax import Function, innermost
from coverage_hub.insights import history
from coverage_hub.syntax.client import parser

DAYS = 90
MOST_FUNCTIONS = 50

_MOST_CHANGES = 300
_MOST_PARSES = 1000

_Change = tuple[str, str]  # The digests of a build's account and listing.
_Identity = tuple[str, int]  # A function's name, and how many functions before it in the file have that name.


class Priority(NamedTuple):
    path: str
    name: str
    first_line: int
    last_line: int
    missed_lines: int
    relevant_lines: int
    changes: int
    teams: Sequence[str]

    @property
    def score(self) -> int:
        return self.missed_lines * (1 + self.changes)

    @property
    def reason(self) -> str:
        missed, lines = self.missed_lines, wording.count(self.relevant_lines, "line")
        untested = f"{missed} of its {lines} {'is' if missed == 1 else 'are'} untested"
        if missed == self.relevant_lines:
            untested = f"It never runs ({lines})"
        times = {0: "has not changed", 1: "changed once"}.get(self.changes, f"changed {self.changes} times")
        return f"{untested}, and it {times} lately."


class Priorities(NamedTuple):
    functions: Sequence[Priority]
    changes: int  # How many changes of the branch "lately" covers.
    unread_files: int  # These have uncovered lines, and no source or no known language.
    is_cut_short: bool  # Files that were not reached may hold functions that belong in the list.


class _Edit(NamedTuple):
    """One change's new lines in a file, under the name and in the version that it had then."""

    listing: str
    path: str
    lines: Sequence[int]


def rank(build: Build, team: str = "") -> Priorities:
    since = timezone.now().date() - timedelta(DAYS)
    recent = (each for each in history.points(build, since, _MOST_CHANGES) if each.at.date() > since)
    changes = tuple((each.account, each.listing) for each in recent if each.is_a_change and each.account)
    return _rank(build, team, changes, _version=(build.fingerprint, build.revision, build.codeowners))


@lru_cache(maxsize=32)
def _rank(build: Build, team: str, changes: Sequence[_Change], _version: object) -> Priorities:
    table, owners = blobs.packed(build.report).table, teams.owners_of(build)
    edits = _edits(changes)
    files = table.select(teams.files_of(build, team)) if team else table
    bounds = {path: totals.missed_lines * (1 + len(edits[path])) for path, totals in files if totals.missed_lines}
    found: list[Priority] = []
    unread = parses = 0
    for path in sorted(bounds, key=lambda path: (-bounds[path], path)):
        if len(found) == MOST_FUNCTIONS and found[-1].score >= bounds[path]:
            break
        if parses >= _MOST_PARSES:
            return Priorities(found, len(changes), unread, is_cut_short=True)
        parses += 1 + len(edits[path])
        if (functions := _functions(build.repository_id, build.listing, path)) is None:
            unread += 1
            continue
        changed = Counter(each for edit in edits[path] for each in _edited(build.repository_id, edit))
        identities = _identities(functions)
        for index, missed, relevant in _untested(functions, blobs.packed(build.report).outline().lines(path)):
            function, times = functions[index], changed[identities[index]]
            place = path, function.name, function.first_line, function.last_line
            found.append(Priority(*place, missed, relevant, times, owners.of(path) if owners else ()))
        found = sorted(found, key=lambda each: (-each.score, each.path, each.first_line))[:MOST_FUNCTIONS]
    return Priorities(found, len(changes), unread, is_cut_short=False)


def _edits(newest_first: Sequence[_Change]) -> defaultdict[str, list[_Edit]]:
    """By each file's present name. Moving or reformatting a line is no edit."""
    accounts = blobs.values((account for account, _ in newest_first), Account)
    edits: defaultdict[str, list[_Edit]] = defaultdict(list)
    for digest, listing in reversed(newest_first):
        account = accounts[digest]
        edits |= {file.path: edits.pop(file.renamed_from, []) for file in account.files if file.renamed_from}
        for path, lines in account.lines(Kind.NEW).items():
            edits[path].append(_Edit(listing, path, lines))
    return edits


def _edited(repository_id: int, edit: _Edit) -> set[_Identity]:
    functions = _functions(repository_id, edit.listing, edit.path) or []
    holder = innermost((each.first_line, each.last_line) for each in functions)
    identities = _identities(functions)
    return {identities[holder[line]] for line in edit.lines if line in holder}


def _identities(functions: Sequence[Function]) -> list[_Identity]:
    """Overloads share a name, and so do a property's getter and setter."""
    seen: defaultdict[str, Iterator[int]] = defaultdict(count)
    return [(each.name, next(seen[each.name])) for each in functions]


def _untested(functions: Sequence[Function], covered: Mapping[int, bool]) -> Iterator[tuple[int, int, int]]:
    """Their indexes, uncovered and relevant lines. A line of an inner function counts for that one alone."""
    holder = innermost((each.first_line, each.last_line) for each in functions)
    states = defaultdict(list)
    for line, ran in covered.items():
        if line in holder and line >= functions[holder[line]].body_line:
            states[holder[line]].append(ran)
    return ((index, its.count(False), len(its)) for index, its in states.items() if not all(its))


def _functions(repository_id: int, listing: str, path: str) -> list[Function] | None:
    digest = blobs.listing(listing).digests.get(path, "")
    source = sources.load(repository_id, [digest]).get(digest)
    syntax = None if source is None else parser(settings.LIMITS)(path, source)
    return syntax.functions if syntax else None
