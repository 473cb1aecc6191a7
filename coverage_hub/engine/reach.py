"""Which builds a waiver reaches: those of its own change, and those that merge that change."""

import re
from collections.abc import Callable
from typing import NamedTuple

from coverage_hub.engine.entry import Entry
from coverage_hub.engine.footprint import Footprint
from coverage_hub.engine.past import Past

MERGE_QUEUE = "gh-readonly-queue/"


class Origin(NamedTuple):
    """The change that a waiver was granted for."""

    commit: str  # The pull request's head, if a merge of it was tested.
    branch: str  # Empty for a fork's, whose name means nothing here.
    pull_request: int | None
    target: str
    start: str  # The commit of its base, or "".
    footprint: Footprint
    only_for_target: bool = False  # The signer is known only to have the right to merge into `target`.
    latest_footprint: Callable[[], Footprint] = Footprint  # Of the pull request's latest push.
    first_waived_on: Callable[[str], Entry | None] = lambda branch: None


class Candidate(NamedTuple):
    """A build with an open finding."""

    build: Entry
    base: Entry | None
    footprint: Footprint = Footprint()
    message: str = ""


def reaches(origin: Origin, candidate: Candidate, history: Past) -> bool:
    build, base = candidate.build, candidate.base
    if origin.only_for_target and _destination(build, origin, history) != origin.target:
        return False
    if build.pull_request is not None and build.pull_request == origin.pull_request:
        return True
    if not build.trusted:
        return False
    if build.subject == origin.commit and None in (build.pull_request, origin.pull_request):
        return True
    if any(_leads_to(build.commit, each, history) for each in (origin.start, origin.commit)):
        return False
    if base and _is_spent(origin, base, candidate.footprint, history):
        return False
    if build.branch == origin.branch != origin.target and None in (build.pull_request, origin.pull_request):
        # A branch's name may be used again for other work.
        return history.is_ancestor(origin.commit, build.commit) or origin.footprint.overlaps(candidate.footprint)
    is_release = build.branch == origin.target != build.target  # Such as from develop to main.
    return (build.pull_request is None or is_release) and _merges(candidate, origin, history)


def _destination(build: Entry, origin: Origin, history: Past) -> str:
    """The branch that the build's result guards."""
    if build.pull_request is not None:
        return build.target or history.default_branch
    if build.branch.startswith(MERGE_QUEUE):
        return build.branch.removeprefix(MERGE_QUEUE).rpartition("/")[0]
    return history.default_branch if build.branch == origin.branch != origin.target else build.branch


def _is_spent(origin: Origin, base: Entry, footprint: Footprint, history: Past) -> bool:
    """Once the base holds the change, losing the same lines another time fails again."""
    if _leads_to(origin.commit, base.commit, history):
        return True
    merge = origin.first_waived_on(base.branch) if base.branch != origin.branch else None
    if merge and merge.commit == base.commit:  # It may have been only the first commit of a rebase.
        return not origin.footprint.shares_lines_with(footprint)
    return bool(merge and history.order_of(merge) < history.order_of(base))


def _merges(candidate: Candidate, origin: Origin, history: Past) -> bool:
    """A squash or a rebase leaves no ancestry. Its code, its number in the message, or its footprint identify it."""
    build = candidate.build
    if history.is_ancestor(origin.commit, build.commit) or _brings_its_merge(candidate, origin, history):
        return True
    if origin.branch == origin.target and origin.pull_request is None:
        return False
    return (
        _has_its_code(build, origin, history)
        or _has_its_number(candidate.message, origin)
        or origin.footprint.is_repeated_by(candidate.footprint)
        or (
            origin.footprint.overlaps(candidate.footprint)
            and origin.latest_footprint().is_repeated_by(candidate.footprint)
        )
    )


def _brings_its_merge(candidate: Candidate, origin: Origin, history: Past) -> bool:
    """Whether the target's squash of the change lies between the base and this build."""
    merge, base = origin.first_waived_on(origin.target), candidate.base
    if not merge or (base and _leads_to(merge.commit, base.commit, history)):
        return False
    return _leads_to(merge.commit, candidate.build.commit, history)


def _has_its_code(build: Entry, origin: Origin, history: Past) -> bool:
    others = history.other_runs(build)
    if origin.pull_request:
        return any(each.pull_request == origin.pull_request for each in others)
    return any(each.is_on(origin.branch) for each in others)


def _has_its_number(message: str, origin: Origin) -> bool:
    """As forges write it in a squash, and not as people do in "Follow up on #12"."""
    number = origin.pull_request
    return bool(number and re.search(rf"(\([#!]{number}\)|^See merge request \S*!{number})$", message, re.MULTILINE))


def _leads_to(older: str, newer: str, history: Past) -> bool:
    return older == newer or history.is_ancestor(older, newer)
