"""Which build to compare with, and why."""

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from coverage_hub.engine.history import BY_RUN, Entry, History


class Reason(Enum):
    NAMED = "the base that the upload named"
    TARGET_PARENT = "the commit of the target branch that the tested merge was made from"
    MERGE_BASE = "the merge base with the target branch"
    PARENT = "the first parent"
    SAME_CODE = "a build of the same code as the commit this one started from, which has no build of its own"
    ANCESTOR = "the nearest ancestor that has a complete build"
    BEFORE_SKIP = "the nearest ancestor that has a build, as CI said that the commits since needed no tests"
    OWN_COMMIT = "the commit that the uncommitted changes were made on"
    PREVIOUS = "the branch's previous build, as no ancestor is known to have one"
    LATEST = "the latest build of the target or default branch, as no ancestor is known to have one"


class Choice(NamedTuple):
    base: Entry
    reason: Reason
    approximate: bool  # Other people's commits may lie between the two.


def choose_base(build: Entry, history: History) -> Choice | None:
    """The first rule that finds a usable build wins."""
    found = _named(build, history) or _by_ancestry(build, history) or _by_branch(build, history)
    if found is None:
        return None
    base, reason = found
    if build.pull_request is not None:
        return Choice(base, reason, reason in (Reason.ANCESTOR, Reason.LATEST) or build.hidden_merge)
    # A push answers for every commit of its branch since the base, but not for those of the branch that it left.
    skips_others = reason is Reason.ANCESTOR and _fork_point(build, history, until=base.commit)
    return Choice(base, reason, reason is Reason.LATEST or bool(skips_others))


def start_of(build: Entry, history: History) -> str:
    """The commit whose build would be this one's exact base, or "" if that is unknown."""
    if build.pull_request is None and (fork_point := _fork_point(build, history)):
        return fork_point
    return stated_start(build.pull_request, build.parents or (), build.head, build.merge_base)[0]


def _fork_point(build: Entry, history: History, until: str = "") -> str:
    """The nearest first-parent ancestor that the default branch has too, if it comes before `until`."""
    if build.branch == history.default_branch:
        return ""
    # The merge base also reveals commits of the default branch that no upload has named yet.
    on_default = _commits_of(history.default_branch, build, history) | {build.merge_base}
    commit = next(iter(build.parents or ()), "")
    for _ in range(len(history.parents) + 1):
        if not commit or commit == until or commit in on_default:
            break
        commit = next(iter(history.parents.get(commit, ())), "")
    return commit if commit != until and commit in on_default else ""


def _commits_of(branch: str, build: Entry, history: History) -> set[str]:
    # Once a change is merged, the branch has its commits too, which must not move its base.
    merged = {build.commit, *history.descendants(build.commit)}
    return set(history.ancestors(*(each.commit for each in history.on(branch) if each.commit not in merged)))


Found = tuple[Entry, Reason] | None


def _named(build: Entry, history: History) -> Found:
    if not (name := build.named_base):
        return None
    base = _best(build, history, (each for each in history.builds if each.commit.startswith(name)))
    base = base or _latest(build, history, name)
    return (base, Reason.NAMED) if base else None


def _by_ancestry(build: Entry, history: History) -> Found:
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
    for ancestor in history.ancestors(start):
        if base := _best(build, history, history.at(ancestor)):
            return base, Reason.BEFORE_SKIP if only_skips else Reason.ANCESTOR
        only_skips &= any(each.skipped and each.trusted for each in history.at(ancestor))
    return None


def _stand_ins(start: str, build: Entry, history: History) -> list[Entry]:
    """The builds of the same code as `start`, apart from those that might take this build for their base in turn."""
    builds = history.with_code(history.code_digests.get(start, ""))
    ancestors = set(history.ancestors(start)) if builds else set()

    def started_from_this_code(other: Entry) -> bool:
        its_start, _ = stated_start(other.pull_request, other.parents or (), other.head, other.merge_base)
        return history.code_digests.get(its_start) == build.code_digest

    return [each for each in builds if each.commit in ancestors or not started_from_this_code(each)]


def stated_start(pull_request: int | None, parents: Sequence[str], head: str, merge_base: str) -> tuple[str, Reason]:
    """The commit that a change started from, or "" if these facts do not tell."""
    if pull_request is None:
        return parents[0] if parents else "", Reason.PARENT
    if len(parents) == 2 and head in parents:
        return parents[parents[0] == head], Reason.TARGET_PARENT
    return merge_base, Reason.MERGE_BASE


def _origin(build: Entry, history: History) -> tuple[str, Reason] | None:
    start, reason = stated_start(build.pull_request, build.parents or (), build.head, build.merge_base)
    if start:
        return start, reason
    return _inferred_merge_base(build, history) if build.parents else None


def _inferred_merge_base(build: Entry, history: History) -> tuple[str, Reason] | None:
    on_target = _commits_of(build.target or history.default_branch, build, history)
    ours = list(history.ancestors(*build.parents or ()))
    shared = [commit for commit in ours if commit in on_target]
    older = {parent for commit in shared for parent in history.parents.get(commit, ())}
    if not (merge_base := next((commit for commit in shared if commit not in older), None)):
        return None

    def is_own(commit: str) -> bool:
        return any(e.pull_request == build.pull_request or e.is_on(build.branch) for e in history.at(commit))

    # A commit in between may be one of the target's that has no build, unless the target went another way.
    target_moved_on = not on_target.isdisjoint(history.descendants(merge_base))
    certain = target_moved_on or all(is_own(commit) for commit in ours if commit not in on_target)
    return merge_base, Reason.MERGE_BASE if certain else Reason.ANCESTOR


def _by_branch(build: Entry, history: History) -> Found:
    if build.parents is not None and all(c in history.parents for c in history.ancestors(*build.parents)):
        return None  # The whole ancestry is known, and holds no build.
    if build.pull_request is None:
        earlier = [each for each in history.on(build.branch) if each.id != build.id and each.ran_before(build)]
        # A second run of a commit is held against what the first was, or running it again would clear any fault.
        others = [each for each in earlier if each.commit != build.commit]
        if base := _last(build, history, others) or _last(build, history, earlier):
            return base, Reason.PREVIOUS
        if build.branch == history.default_branch:
            return None
    base = _latest(build, history, build.target) or _latest(build, history, history.default_branch)
    return (base, Reason.LATEST) if base else None


def _latest(build: Entry, history: History, branch: str) -> Entry | None:
    """The branch as it stood when this build ran. A pull request that ran before it had a build takes a later one."""
    builds = [each for each in history.on(branch) if each.usable and each.id != build.id]
    if build.parents is not None and history.has_one_run_counter:
        before, later = [each for each in builds if each.ran_before(build)], builds
    else:
        before, later = [each for each in builds if each.id < build.id], builds[:1]
    return _last(build, history, before or (later if build.pull_request else []))


def _last(build: Entry, history: History, builds: Iterable[Entry]) -> Entry | None:
    usable = _usable(build, history, builds)
    newest = history.newest([each for each in usable if _shared_flags(build, each)] or usable)
    return newest and _best(build, history, (each for each in usable if each.commit == newest.commit))


def _best(build: Entry, history: History, builds: Iterable[Entry]) -> Entry | None:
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


def _usable(build: Entry, history: History, builds: Iterable[Entry]) -> list[Entry]:
    usable = [each for each in builds if each.usable and each.id != build.id]
    later = set(history.descendants(build.commit)) if usable else set()
    return [each for each in usable if each.commit not in later]


def _shared_flags(build: Entry, candidate: Entry) -> int:
    return len(candidate.flags & {*build.own_flags, *build.carryforward})
