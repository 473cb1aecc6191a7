"""What to test first: the functions that have the most untested lines and change the most often.

A function's score is its uncovered lines, times one more than the number of recent changes to it. A file's own two
counts bound the scores of its functions, so files are read in that order, and only until no other could make the list.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from coverage_hub.builds import blobs, sources, teams
from coverage_hub.builds.models import Build
from coverage_hub.builds.models.build import DATED_AT
from coverage_hub.engine import wording
from coverage_hub.engine.account import Account, Kind
from coverage_hub.engine.syntax import Function, innermost
from coverage_hub.insights.rollups import builds_up_to
from coverage_hub.syntax.client import parser

DAYS = 90
MOST_FUNCTIONS = 50

_MOST_CHANGES = 300
_MOST_PARSES = 1000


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
    return _rank(build, build.fingerprint, build.codeowners, team, timezone.now().date())


@lru_cache(maxsize=32)
def _rank(build: Build, _fingerprint: str, _codeowners: str, team: str, today: date) -> Priorities:
    table, owners = blobs.packed(build.report).table, teams.owners_of(build)
    edits, changes = _recent_edits(build, today - timedelta(DAYS))
    files = table.select(teams.files_of(build, team)) if team else table
    bounds = {path: totals.missed_lines * (1 + len(edits[path])) for path, totals in files if totals.missed_lines}
    found: list[Priority] = []
    unread = parses = 0
    for path in sorted(bounds, key=lambda path: (-bounds[path], path)):
        if len(found) == MOST_FUNCTIONS and found[-1].score >= bounds[path]:
            break
        if parses >= _MOST_PARSES:
            return Priorities(found, changes, unread, is_cut_short=True)
        parses += 1 + len(edits[path])
        if (functions := _functions(build.repository_id, build.listing, path)) is None:
            unread += 1
            continue
        changed = Counter(name for edit in edits[path] for name in _edited(build.repository_id, edit))
        for function, missed, relevant in _untested(functions, blobs.packed(build.report).outline().lines(path)):
            place = path, function.name, function.first_line, function.last_line
            found.append(Priority(*place, missed, relevant, changed[function.name], owners.of(path) if owners else ()))
        found = sorted(found, key=lambda each: (-each.score, each.path, each.first_line))[:MOST_FUNCTIONS]
    return Priorities(found, changes, unread, is_cut_short=False)


def _recent_edits(latest: Build, since: date) -> tuple[defaultdict[str, list[_Edit]], int]:
    """By each file's present name, and how many changes were looked at. Moving or reformatting a line is no edit."""
    rows = builds_up_to(latest).values_list(DATED_AT, "base_id", "account", "listing")[:_MOST_CHANGES]
    # Runs that share a base share their edits, so only the latest counts.
    recent = {base: blob_names for at, base, *blob_names in reversed(rows) if at.date() > since and blob_names[0]}
    accounts = blobs.values((account for account, _ in recent.values()), Account)
    edits: defaultdict[str, list[_Edit]] = defaultdict(list)
    for digest, listing in recent.values():
        account = accounts[digest]
        edits |= {file.path: edits.pop(file.renamed_from, []) for file in account.files if file.renamed_from}
        for path, lines in account.lines(Kind.NEW).items():
            edits[path].append(_Edit(listing, path, lines))
    return edits, len(recent)


def _edited(repository_id: int, edit: _Edit) -> set[str]:
    functions = _functions(repository_id, edit.listing, edit.path) or []
    holder = innermost((each.first_line, each.last_line) for each in functions)
    return {functions[holder[line]].name for line in edit.lines if line in holder}


def _untested(functions: Sequence[Function], covered: Mapping[int, bool]) -> Iterator[tuple[Function, int, int]]:
    """With their uncovered and relevant lines. A line of an inner function counts for that one alone."""
    holder = innermost((each.first_line, each.last_line) for each in functions)
    states = defaultdict(list)
    for line, ran in covered.items():
        if line in holder and line >= functions[holder[line]].body_line:
            states[holder[line]].append(ran)
    return ((functions[index], its.count(False), len(its)) for index, its in states.items() if not all(its))


def _functions(repository_id: int, listing: str, path: str) -> list[Function] | None:
    digest = blobs.listing(listing).digests.get(path, "")
    source = sources.load(repository_id, [digest]).get(digest)
    syntax = None if source is None else parser(settings.LIMITS)(path, source)
    return syntax.functions if syntax else None
