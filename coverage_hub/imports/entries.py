"""What both services' lists have in common, and which of their entries are points."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from coverage_hub.builds.submission import branch_name, commit_id
from coverage_hub.engine.errors import InputError
from coverage_hub.imports.models import ImportedPoint

_MOST_LINES = 2**31 - 1

# Neither list says that an entry is a pull request's. These are the signs that forges and CI services leave: the
# name of its ref, a fork's `owner:branch`, and the message of the merge that GitHub makes for testing.
_PULL_REQUEST_BRANCH = re.compile(r"(refs/)?(pull|merge-requests)/\d+(/\w+)?|\d+/merge|PR-\d+|.*:.*")
_TEST_MERGE = re.compile(r"Merge [0-9a-f]{40} into [0-9a-f]{40}")


class Entry(NamedTuple):
    """A commit of Codecov's, or a build of Coveralls'. An unfinished one has neither lines nor a percentage."""

    commit: str
    at: datetime
    branch: str
    message: str
    lines: tuple[int, int] | None = None  # Covered, and relevant.
    percent: float | None = None


class Page(NamedTuple):
    entries: Sequence[Entry]  # Newest first.
    total: int  # Entries in the whole list.
    pages: int


def point_of(entry: Entry) -> ImportedPoint | None:
    """None for a pull request's entry, and for one without a usable commit, branch or figure."""
    try:
        commit, branch = commit_id(entry.commit, "commit"), branch_name(entry.branch)
    except InputError:
        return None
    if not (commit and branch) or _PULL_REQUEST_BRANCH.fullmatch(branch) or _TEST_MERGE.match(entry.message):
        return None
    point = ImportedPoint(commit=commit, branch=branch, at=entry.at)
    if entry.lines:
        covered, relevant = entry.lines
        if not (relevant and 0 <= covered <= relevant <= _MOST_LINES):
            return None
        point.covered_lines, point.relevant_lines, point.percent = covered, relevant, 100 * covered / relevant
    elif entry.percent is not None and 0 <= entry.percent <= 100:
        point.percent = entry.percent
    else:
        return None
    return point
