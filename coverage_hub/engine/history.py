"""A repository's recent builds and commits, as plain values that the rules can be asked about."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, cmp_to_key

from msgspec import Struct

from coverage_hub.engine.flaky import MEMORY_BUILDS
from coverage_hub.engine.jobs import Slot, absent_jobs

MOST_TWINS = 8


class Standing(Struct, frozen=True, omit_defaults=True):
    """How far other builds may rely on one."""

    undecided: bool = False  # It has ended as incomplete.
    partial: bool = False  # Its run did not measure all that it should have, so it is no base and no badge.
    tests_failed: bool = False
    cut_short: bool = False  # Another run of the same code covered a mass of lines more.
    doubtful: bool = False  # It lacks a mass of lines, and a crash that nobody reported would look the same.
    confirms_base: bool = False  # It lacks what its doubtful base lacked.
    flips: str = ""  # A digest of the lines that it saw flip.


class Entry(Struct, frozen=True):
    """One build. Ids rise in the order in which builds were first seen."""

    id: int
    commit: str
    branch: str = ""
    pull_request: int | None = None
    target: str = ""
    run_order: int | None = None  # The run, if it is a number.
    trusted: bool = True
    complete: bool = True
    slots: Sequence[Slot] = ()
    missing: Sequence[Slot] = ()  # Only once it has ended without them.
    carryforward: Sequence[str] = ()  # The flags that its finish call asked for...
    carried: Sequence[str] = ()  # ...and those that were filled.

    parents: Sequence[str] | None = None
    head: str = ""  # The pull request's head; if it is not `commit`, a merge was tested.
    merge_base: str = ""
    named_base: str = ""
    code_digest: str = ""
    hidden_merge: bool = False  # The client named the head, but may have tested a merge.

    base_id: int | None = None
    setup: str = ""  # Equal for builds that measured the same things.
    coverage: str = ""  # Equal for builds that covered the same lines.
    has_flips: bool = False
    has_losses: bool = False
    fingerprint: str = ""  # Changes whenever anything that another build reads from this one does.
    inputs: str = ""  # A digest of all that this one read from others.
    standing: Standing = Standing()
    uncommitted: bool = False  # It measured a work tree that differed from `commit`. It is then not `trusted`.
    outside_ci: bool = False  # It names neither a run nor a CI service.
    skipped: bool = False

    @property
    def usable(self) -> bool:
        """Whether it can be a base. A whole run can be one even while its own verdict waits for a better base."""
        return self._has_ended and self.trusted and not self.standing.partial

    @property
    def is_evidence(self) -> bool:
        """Whether other runs of its code are held against it. Its verdict plays no part, as theirs may decide that."""
        return self._has_ended and self.trusted and not self.standing.tests_failed

    @property
    def _has_ended(self) -> bool:
        return self.complete or self.standing.undecided

    @property
    def flags(self) -> set[str]:
        return {slot.flag for slot in self.slots}

    @property
    def own_flags(self) -> set[str]:
        return self.flags.difference(self.carried)

    def is_on(self, branch: str) -> bool:
        return self.trusted and self.pull_request is None and self.branch == branch != ""

    def has_code_of(self, other: "Entry") -> bool:
        """Whether both tested the same files, documentation aside."""
        unsure = self.hidden_merge or other.hidden_merge or self.uncommitted or other.uncommitted
        return not unsure and (self.commit == other.commit or self.code_digest == other.code_digest != "")

    def ran_before(self, other: "Entry") -> bool:
        if self.run_order is None or other.run_order is None or self.run_order == other.run_order:
            return self.id < other.id
        return self.run_order < other.run_order


def are_twins(build: Entry, other: Entry) -> bool:
    """Whether two runs of the same code ran the same jobs, and may have covered other lines."""
    if build.outside_ci != other.outside_ci:  # Someone's own machine may run only a part of the suite.
        return False
    if build.carryforward or other.carryforward:
        return bool(flags_run_alike(build, other))
    return build.setup == other.setup and build.coverage != other.coverage


def flags_run_alike(build: Entry, other: Entry) -> set[str]:
    """The flags under which both builds ran the same jobs themselves."""

    def jobs(each: Entry, flag: str) -> list[Slot]:
        return sorted(slot for slot in each.slots if slot.flag == flag)

    return {flag for flag in build.own_flags & other.own_flags if jobs(build, flag) == jobs(other, flag)}


def _run_comparison(one: Entry, other: Entry) -> int:
    return -1 if one.ran_before(other) else 1


BY_RUN = cmp_to_key(_run_comparison)


@dataclass(frozen=True)
class History:
    builds: Sequence[Entry]  # By id.
    parents: Mapping[str, Sequence[str]] = field(default_factory=dict)
    code_digests: Mapping[str, str] = field(default_factory=dict)
    default_branch: str = "main"

    @cached_property
    def by_id(self) -> dict[int, Entry]:
        return {build.id: build for build in self.builds}

    @cached_property
    def has_one_run_counter(self) -> bool:
        """Jenkins numbers each branch's runs from 1, so that there they cannot be compared across branches."""
        runs = {(build.run_order, build.branch) for build in self.builds if build.run_order and build.trusted}
        return len(runs) == len({run for run, _ in runs})

    def with_entry(self, build: Entry) -> "History":
        return replace(self, builds=[build if each.id == build.id else each for each in self.builds])

    def without(self, build_id: int) -> "History":
        return replace(self, builds=[each for each in self.builds if each.id != build_id])

    def at(self, commit: str) -> Sequence[Entry]:
        return self._by_commit.get(commit, ())

    def with_code(self, code_digest: str) -> Sequence[Entry]:
        return self._by_code.get(code_digest, ()) if code_digest else ()

    def on(self, branch: str) -> Sequence[Entry]:
        return self._by_branch.get(branch, ()) if branch else ()

    def ancestors(self, *commits: str) -> Iterator[str]:
        """These commits, then their known ancestors, nearest first."""
        return _walk(commits, self.parents)

    def descendants(self, commit: str) -> Iterator[str]:
        walk = _walk([commit], self._children)
        next(walk)
        return walk

    def newest(self, builds: Iterable[Entry], head: str = "") -> Entry | None:
        """The forge's head, else the descendant, else the higher run number, else the one first seen later."""
        latest_first = sorted(builds, key=BY_RUN, reverse=True)
        vouched = {build.head or build.commit for build in latest_first if build.trusted}
        latest_first = [each for each in latest_first if each.trusted or (each.head or each.commit) not in vouched]
        by_ci = {build.head or build.commit for build in latest_first if not build.outside_ci}
        latest_first = [each for each in latest_first if not each.outside_ci or (each.head or each.commit) not in by_ci]
        commits = {build.head or build.commit for build in latest_first}
        at_head = (build for build in latest_first if head and head in (build.commit, build.head))
        tips = (b for b in latest_first if commits.isdisjoint(self.descendants(b.head or b.commit)))
        return next(at_head, None) or next(tips, None) or next(iter(latest_first), None)

    def same_code(self, build: Entry) -> list[tuple[Entry, int]]:
        """One build of this code for each distinct result, and how many builds ago it was."""
        others = {each.id: each for each in (*self.at(build.commit), *self.with_code(build.code_digest))}
        found: dict[tuple[str, str, str], tuple[Entry, int]] = {}
        for other in sorted(others.values(), key=lambda each: (abs(each.id - build.id), each.id)):
            if other.id != build.id and other.is_evidence and other.has_code_of(build):
                result = other.setup, other.coverage, ",".join(other.carried)
                if result not in found and len(found) < 2 * MOST_TWINS:
                    found[result] = other, self._builds_between(other, build)
        return [(other, age) for other, age in found.values() if age < MEMORY_BUILDS]

    def twins(self, build: Entry) -> list[tuple[Entry, int]]:
        """Builds of the same code and jobs that covered other lines, and how many builds ago each was."""
        return [(each, age) for each, age in self.same_code(build) if are_twins(build, each)]

    def witnesses(self, build: Entry, base: Entry | None = None) -> list[Entry]:
        """Builds that saw lines flip, apart from those whose evidence the base hands down."""
        handed_down = {each.id for each in self.line_of(base)} if self._flipped else set()
        latest = {
            each.standing.flips or each.id: each
            for each in self._flipped
            if each.id != build.id and each.id not in handed_down
            if max(self._builds_between(each, build), self._builds_between(build, each)) < MEMORY_BUILDS
        }
        return sorted(latest.values(), key=lambda each: each.id)[-MOST_TWINS:]

    def line_of(self, build: Entry | None) -> Iterator[Entry]:
        """The build, its base, that one's base and so on, as far back as evidence is remembered."""
        for _ in range(MEMORY_BUILDS):
            if build is None:
                return
            yield build
            build = self.by_id.get(build.base_id or 0)

    def is_confirmed(self, doubtful: Entry, asking: Entry) -> bool:
        """Whether a second run of its commit, or the next build of its branch, lacks the same mass of lines."""
        if not doubtful.standing.doubtful:
            return False
        again = (each for each in self.at(doubtful.commit) if each.id != doubtful.id and each.setup == doubtful.setup)
        # The asking build's own word is about to be replaced.
        later = (e for e in (*self.on(doubtful.branch), *self.on(self.default_branch)) if e.id != asking.id)
        lost_again = any(e.usable and e.standing.doubtful and e.has_losses and e.id != asking.id for e in again)
        return lost_again or any(e.usable and e.base_id == doubtful.id and e.standing.confirms_base for e in later)

    def retired_jobs(self, build: Entry, base: Entry) -> list[Slot]:
        """A job is retired once two default-branch builds in a row have done without it."""
        if not build.is_on(self.default_branch):
            return []
        since_base = [e for e in self.on(self.default_branch) if e.missing and e.base_id == base.id]
        ancestors = set(self.ancestors(build.commit)) if since_base else set()
        earlier = (e for e in since_base if (e.commit in ancestors if build.parents else e.ran_before(build)))
        missed: Counter[Slot] = Counter()
        for each in earlier:
            missed |= Counter(each.missing if each.commit != build.commit else ())
        return sorted((missed & Counter(absent_jobs(build.slots, base.slots))).elements())

    def _builds_between(self, earlier: Entry, later: Entry) -> int:
        """Builds of the default branch since `earlier`. `later` is counted even before it has a result."""
        between = bisect_left(self._default_ids, later.id) - bisect_right(self._default_ids, earlier.id)
        return between + later.is_on(self.default_branch) if later.id > earlier.id else 0

    @cached_property
    def _default_ids(self) -> list[int]:
        return sorted(each.id for each in self.on(self.default_branch) if each.is_evidence)

    @cached_property
    def _by_commit(self) -> dict[str, list[Entry]]:
        return self._grouped(lambda build: build.commit)

    @cached_property
    def _by_code(self) -> dict[str, list[Entry]]:
        return self._grouped(lambda build: build.code_digest)

    @cached_property
    def _by_branch(self) -> dict[str, list[Entry]]:
        return self._grouped(lambda build: build.branch if build.is_on(build.branch) else "")

    @cached_property
    def _flipped(self) -> list[Entry]:
        return [build for build in self.builds if build.is_evidence and build.has_flips]

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for commit, parents in self.parents.items():
            for parent in parents:
                children[parent].append(commit)
        return children

    def _grouped(self, key: Callable[[Entry], str]) -> dict[str, list[Entry]]:
        groups = defaultdict(list)
        for build in self.builds:
            groups[key(build)].append(build)
        return groups


def _walk(starts: Iterable[str], edges: Mapping[str, Sequence[str]]) -> Iterator[str]:
    queue = deque(dict.fromkeys(starts))
    seen = set(queue)
    while queue:
        yield (commit := queue.popleft())
        for neighbour in edges.get(commit, ()):
            if neighbour not in seen:
                seen.add(neighbour)
                queue.append(neighbour)
