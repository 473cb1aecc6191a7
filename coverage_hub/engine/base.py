"""Which build to compare with, and why."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cache, partial
from itertools import groupby, islice
from typing import NamedTuple

from coverage_hub.engine.entry import BY_RUN, Entry
from coverage_hub.engine.graph import walk
from coverage_hub.engine.jobs import absent_jobs
from coverage_hub.engine.past import Earlier, Past

_MOST_ANCESTORS = 2000  # With no build among this many, the rest of the ancestry counts as unknown.
_SEARCHED_FOR_FLAG = 300  # Commits. A flag that is new would have all of a branch read.


class Reason(Enum):
    NAMED = "the base that the upload named"
    TARGET_PARENT = "the commit of the target branch that the tested merge was made from"
    MERGE_BASE = "the merge base with the target branch"
    PARENT = "the first parent"
    SAME_CODE = "a build of the same code as the commit this one started from, which has no build of its own"
    ANCESTOR = "the nearest ancestor that has a complete build"
    BEFORE_SKIP = "the nearest ancestor that has a build, as CI said that the commits since needed no tests"
    FAST_FORWARD = "the branch's last build before a fast-forward brought in another branch's commits"
    OWN_COMMIT = "the commit that the uncommitted changes were made on"
    PREVIOUS = "the branch's previous build, as no ancestor is known to have one"
    LATEST = "the latest build of the target or default branch, as no ancestor is known to have one"


class Choice(NamedTuple):
    base: Entry
    reason: Reason
    approximate: bool  # Other people's commits may lie between the two.


def choose_base(build: Entry, history: Past) -> Choice | None:
    """The first rule that finds a usable build wins."""
    found = _named(build, history) or _by_ancestry(build, history) or _by_branch(build, history)
    if found is None:
        return None
    base, reason = found
    if reason in (Reason.PARENT, Reason.ANCESTOR) and (earlier := _before_fast_forward(build, base, history)):
        base, reason = earlier, Reason.FAST_FORWARD
    if build.pull_request is not None:
        return Choice(base, reason, reason in (Reason.ANCESTOR, Reason.LATEST) or build.hidden_merge)
    # A push answers for every commit of its branch since the base, but not for those of the branch that it left.
    skips_others = reason is Reason.ANCESTOR and _fork_point(build, history, until=base.commit)
    return Choice(base, reason, reason is Reason.LATEST or bool(skips_others))


def start_of(build: Entry, history: Past) -> str:
    """The commit whose build would be this one's exact base, or "" if that is unknown."""
    if build.pull_request is None and (fork_point := _fork_point(build, history)):
        return fork_point
    return stated_start(build.pull_request, build.parents or (), build.head, build.merge_base)[0]


def _fork_point(build: Entry, history: Past, until: str = "") -> str:
    """The nearest first-parent ancestor that the default branch has too, if it comes before `until`."""
    if build.branch == history.default_branch:
        return ""
    on_default = _CommitsOf(history.default_branch, build, history)
    for commit in walk((build.parents or ())[:1], lambda commit: (history.parents_of(commit) or ())[:1]):
        if commit == until:
            break
        # The merge base also reveals commits of the default branch that no upload has named yet.
        if commit == build.merge_base or commit in on_default:
            return commit
    return ""


class _CommitsOf:
    """The commits that lead to a build of a branch. The search goes up, so an old commit costs no more than a new."""

    def __init__(self, branch: str, build: Entry, history: Past) -> None:
        self._branch, self._own, self._history = branch, build.commit, history
        self._dead_ends: set[str] = set()

    def __contains__(self, commit: str) -> bool:
        visited = []
        for each in walk(self._open([commit]), lambda each: self._open(self._history.children_of(each))):
            if any(build.is_on(self._branch) for build in self._history.at(each)):
                return True
            visited.append(each)
        self._dead_ends.update(visited)
        return False

    def _open(self, commits: Iterable[str]) -> Iterator[str]:
        """Once a change is merged, the branch has its commits too, which must not move its base."""
        for each in commits:
            if each not in self._dead_ends and each != self._own and not self._history.is_ancestor(self._own, each):
                yield each


Found = tuple[Entry, Reason] | None


def _named(build: Entry, history: Past) -> Found:
    if not (name := build.named_base):
        return None
    base = _best(build, history, history.starting_with(name))
    base = base or _latest(build, history, name)
    return (base, Reason.NAMED) if base else None


def _by_ancestry(build: Entry, history: Past) -> Found:
    if build.uncommitted and not build.pull_request and (base := _best(build, history, history.at(build.commit))):
        return base, Reason.OWN_COMMIT
    if not (origin := _origin(build, history)):
        return None
    start, reason = origin
    if base := _best(build, history, history.at(start)):
        return base, reason
    if base := _best(build, history, _stand_ins(start, build, history)):
        return base, Reason.ANCESTOR if reason is Reason.ANCESTOR else Reason.SAME_CODE
    only_skips = reason is not Reason.ANCESTOR
    for ancestor in islice(history.ancestors(start), _MOST_ANCESTORS):
        if base := _best(build, history, history.at(ancestor)):
            return base, Reason.BEFORE_SKIP if only_skips else Reason.ANCESTOR
        only_skips &= any(each.skipped and each.trusted for each in history.at(ancestor))
    return None


def _before_fast_forward(build: Entry, nearest: Entry, history: Past) -> Entry | None:
    """Compared with a build of the merged branch, the default branch would miss what that branch had lost by then."""
    branch = history.default_branch
    if not build.is_on(branch) or any(each.is_on(branch) for each in history.at(nearest.commit)):
        return None
    for ancestor in islice(history.ancestors(*build.parents or ()), _MOST_ANCESTORS):
        if base := _best(build, history, (each for each in history.at(ancestor) if each.is_on(branch))):
            return base
    return None


def _stand_ins(start: str, build: Entry, history: Past) -> list[Entry]:
    """The builds of the same code as `start`, apart from those that might take this build for their base in turn."""

    def started_from_this_code(other: Entry) -> bool:
        its_start, _ = stated_start(other.pull_request, other.parents or (), other.head, other.merge_base)
        return bool(build.code_digest) and history.code_of(its_start) == build.code_digest

    builds = history.with_code(history.code_of(start))
    return [each for each in builds if not started_from_this_code(each) or history.is_ancestor(each.commit, start)]


def stated_start(pull_request: int | None, parents: Sequence[str], head: str, merge_base: str) -> tuple[str, Reason]:
    """The commit that a change started from, or "" if these facts do not tell."""
    if pull_request is None:
        return parents[0] if parents else "", Reason.PARENT
    if len(parents) == 2 and head in parents:
        return parents[parents[0] == head], Reason.TARGET_PARENT
    return merge_base, Reason.MERGE_BASE


def _origin(build: Entry, history: Past) -> tuple[str, Reason] | None:
    start, reason = stated_start(build.pull_request, build.parents or (), build.head, build.merge_base)
    if start:
        return start, reason
    return _inferred_merge_base(build, history) if build.parents else None


def _inferred_merge_base(build: Entry, history: Past) -> tuple[str, Reason] | None:
    target = build.target or history.default_branch
    if next(history.oldest_first(target), None) is None:
        return None
    on_target = cache(_CommitsOf(target, build, history).__contains__)
    ours = list(walk(build.parents or (), lambda commit: () if on_target(commit) else history.parents_of(commit) or ()))
    shared = list(filter(on_target, ours))
    nearest = (commit for commit in shared if not any(history.is_ancestor(commit, other) for other in shared))
    if not (merge_base := next(nearest, None)):
        return None

    def is_own(commit: str) -> bool:
        return any(e.pull_request == build.pull_request or e.is_on(build.branch) for e in history.at(commit))

    # A commit in between may be one of the target's that has no build, unless the target went another way.
    all_own = all(is_own(commit) for commit in ours if commit not in shared)
    certain = all_own or any(map(on_target, history.children_of(merge_base)))
    return merge_base, Reason.MERGE_BASE if certain else Reason.ANCESTOR


def _by_branch(build: Entry, history: Past) -> Found:
    if build.parents is not None and _is_whole(history.ancestors(*build.parents), history):
        return None  # The whole ancestry is known, and holds no build.
    if build.pull_request is None:
        earlier = partial(history.earlier_on, build.branch, build, Earlier.IN_ORDER)
        # A second run of a commit is compared with the first run's base, or running it again would clear any fault.
        others = (each for each in earlier() if each.commit != build.commit)
        if base := _last(build, history, others) or _last(build, history, earlier()):
            return base, Reason.PREVIOUS
        if build.branch == history.default_branch:
            return None
    base = _latest(build, history, build.target) or _latest(build, history, history.default_branch)
    return (base, Reason.LATEST) if base else None


def _is_whole(ancestors: Iterable[str], history: Past) -> bool:
    return all(n < _MOST_ANCESTORS and history.parents_of(each) is not None for n, each in enumerate(ancestors))


def _latest(build: Entry, history: Past, branch: str) -> Entry | None:
    """The branch as it stood when this build ran. A pull request that ran before it had a build takes the first."""
    sense = Earlier.BY_RUN if build.parents is not None and history.has_one_run_counter else Earlier.BY_ARRIVAL
    base = _last(build, history, history.earlier_on(branch, build, sense))
    return base or (next(_usable(build, history, history.oldest_first(branch)), None) if build.pull_request else None)


def _last(build: Entry, history: Past, newest_first: Iterable[Entry]) -> Entry | None:
    """The best build of the newest commit that shares a flag, or else of the newest."""
    fallback = None
    commits = groupby(_usable(build, history, newest_first), key=lambda each: each.commit)
    for _, same_commit in islice(commits, _SEARCHED_FOR_FLAG):
        if (best := _best(build, history, same_commit)) and _shared_flags(build, best):
            return best
        fallback = fallback or best
    return fallback


def _best(build: Entry, history: Past, builds: Iterable[Entry]) -> Entry | None:
    """Of one commit's builds. A tie goes to the later run."""
    target = build.target or (history.default_branch if build.pull_request else build.branch)

    def merit(each: Entry) -> tuple[int, ...]:
        shared_flags, shared_jobs = _shared_flags(build, each), len({*build.slots} & {*each.slots})
        on_target = each.is_on(target) or (each.is_on(history.default_branch) and not build.target)
        return (
            bool(shared_flags),
            not each.outside_ci,
            on_target,
            shared_flags,
            shared_jobs,
            sum(slot.flag in build.flags for slot in each.slots),
            not each.standing.tests_failed,
            not each.pull_request,
        )

    return max(sorted(_usable(build, history, builds), key=BY_RUN, reverse=True), key=merit, default=None)


def _usable(build: Entry, history: Past, builds: Iterable[Entry]) -> Iterator[Entry]:
    for each in builds:
        suits = each.usable and each.id != build.id and _suits_backfill(build, each)
        if suits and not history.is_ancestor(build.commit, each.commit):
            yield each


def _suits_backfill(build: Entry, base: Entry) -> bool:
    """A backfill changes no result that CI has had, and its one command need not match CI's jobs."""
    if build.backfilled == base.backfilled:
        return True
    return (build.backfilled or base.id < build.id) and not absent_jobs(build.slots, base.slots)


def _shared_flags(build: Entry, candidate: Entry) -> int:
    return len(candidate.flags & {*build.own_flags, *build.carryforward})
