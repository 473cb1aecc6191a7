"""What the rules may ask about a repository's other builds.

Each abstract question has a small answer, however long the history is. `history.History` answers from memory, and the
hub from its database.
"""

from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import Any, Self

from coverage_hub.engine.entry import BY_RUN, Entry, are_twins
from coverage_hub.engine.flaky import MEMORY_BUILDS
from coverage_hub.engine.graph import Graph
from coverage_hub.engine.jobs import Slot, absent_jobs

MOST_TWINS = 8


class Earlier(Enum):
    """The senses in which one build can come before another."""

    IN_ORDER = auto()
    BY_RUN = auto()
    BY_ARRIVAL = auto()


class Past(Graph):
    default_branch: str

    @property
    @abstractmethod
    def has_one_run_counter(self) -> bool:
        """Jenkins numbers each branch's runs from 1, so that there they cannot be compared across branches."""

    @abstractmethod
    def with_entry(self, build: Entry) -> Self: ...

    @abstractmethod
    def without(self, build_id: int) -> Self: ...

    @abstractmethod
    def code_of(self, commit: str) -> str:
        """Its code digest, or ""."""

    @abstractmethod
    def at(self, commit: str) -> Sequence[Entry]: ...

    @abstractmethod
    def starting_with(self, prefix: str) -> Sequence[Entry]:
        """The builds of the commits whose ids start so."""

    @abstractmethod
    def with_code(self, code_digest: str) -> Sequence[Entry]: ...

    @abstractmethod
    def other_runs(self, build: Entry) -> Sequence[Entry]:
        """Other builds of its commit or of its code."""

    @abstractmethod
    def based_on(self, base: Entry, branch: str) -> Sequence[Entry]: ...

    @abstractmethod
    def line_of(self, build: Entry | None) -> Iterator[Entry]:
        """The build, its base, that one's base and so on, as far back as evidence is remembered."""

    @abstractmethod
    def earlier_on(self, branch: str, build: Entry, sense: Earlier) -> Iterator[Entry]:
        """Newest first."""

    @abstractmethod
    def oldest_first(self, branch: str) -> Iterator[Entry]: ...

    @abstractmethod
    def _flipped_near(self, build: Entry) -> Sequence[Entry]:
        """By id, the builds that saw lines flip: at least those that are within the flaky memory's reach."""

    @abstractmethod
    def _default_ids_near(self, build: Entry) -> Sequence[int]:
        """In order, the default branch's builds that are evidence: at least MEMORY_BUILDS on either side."""

    def order_of(self, build: Entry) -> tuple[int, Any]:
        """The key that sorts builds in the one order."""
        return build.position or 0, BY_RUN(build)

    def is_earlier(self, other: Entry, build: Entry, sense: Earlier) -> bool:
        if other.id == build.id:
            return False
        if sense is Earlier.IN_ORDER:
            return self.order_of(other) < self.order_of(build)
        return other.ran_before(build) if sense is Earlier.BY_RUN else other.id < build.id

    def newest(self, builds: Iterable[Entry], head: str = "") -> Entry | None:
        """The forge's head, else the last in order. Of one commit's builds, a trusted one from CI comes first."""
        latest_first = sorted(builds, key=self.order_of, reverse=True)
        vouched = {each.subject for each in latest_first if each.trusted}
        latest_first = [each for each in latest_first if each.trusted or each.subject not in vouched]
        by_ci = {each.subject for each in latest_first if not each.outside_ci}
        latest_first = [each for each in latest_first if not each.outside_ci or each.subject not in by_ci]
        if at_head := next((each for each in latest_first if head and head in (each.commit, each.head)), None):
            return at_head
        return (_pushed_back_to(latest_first) or latest_first[0]) if latest_first else None

    def same_code(self, build: Entry) -> list[tuple[Entry, int]]:
        """One build of this code for each distinct result, and how many builds ago it was."""
        found: dict[tuple[str, ...], tuple[Entry, int]] = {}
        for other in sorted(self.other_runs(build), key=lambda each: (abs(each.id - build.id), each.id)):
            if other.is_evidence and other.has_code_of(build):
                result = other.setup, other.coverage, ",".join(other.carried), other.standing.failures
                if result not in found and len(found) < 2 * MOST_TWINS:
                    found[result] = other, self._builds_between(other, build) if other.id < build.id else 0
        return [(other, age) for other, age in found.values() if age < MEMORY_BUILDS]

    def twins(self, build: Entry) -> list[tuple[Entry, int]]:
        """Builds of the same code and jobs that covered other lines, and how many builds ago each was."""
        return [(each, age) for each, age in self.same_code(build) if are_twins(build, each)]

    def witnesses(self, build: Entry, base: Entry | None = None) -> list[Entry]:
        """Builds that saw lines flip, apart from those whose evidence the base hands down."""
        flipped = [each for each in self._flipped_near(build) if each.is_evidence and each.id != build.id]
        handed_down = {each.id for each in self.line_of(base)} if flipped else set()
        latest = {
            each.standing.flips or each.id: each
            for each in flipped
            if each.id not in handed_down and self._builds_between(each, build) < MEMORY_BUILDS
        }
        return sorted(latest.values(), key=lambda each: each.id)[-MOST_TWINS:]

    def is_confirmed(self, doubtful: Entry, asking: Entry) -> bool:
        """Whether a second run of its commit, or the next build of its branch, lacks the same mass of lines."""
        if not doubtful.standing.doubtful:
            return False
        again = (each for each in self.at(doubtful.commit) if each.id != doubtful.id and each.setup == doubtful.setup)
        later = (each for branch in {doubtful.branch, self.default_branch} for each in self.based_on(doubtful, branch))
        # The asking build's own result is about to be replaced.
        lost_again = any(e.usable and e.standing.doubtful and e.has_losses and e.id != asking.id for e in again)
        return lost_again or any(e.usable and e.standing.confirms_base and e.id != asking.id for e in later)

    def retired_jobs(self, build: Entry, base: Entry) -> list[Slot]:
        """A job is retired once two default-branch builds in a row have done without it."""
        if not (build.is_on(self.default_branch) and (absent := absent_jobs(build.slots, base.slots))):
            return []
        missed: Counter[Slot] = Counter()
        for each in self.based_on(base, self.default_branch):
            if each.missing and each.commit != build.commit and self._came_before(each, build):
                missed |= Counter(each.missing)
        return sorted((missed & Counter(absent)).elements())

    def _came_before(self, other: Entry, build: Entry) -> bool:
        if build.parents:
            return self.is_ancestor(other.commit, build.commit)
        return self.is_earlier(other, build, Earlier.IN_ORDER)

    def _builds_between(self, other: Entry, build: Entry) -> int:
        """Builds of the default branch from the first of the two to arrive. The second counts even with no result."""
        first, second = sorted((other, build), key=lambda each: each.id)
        ids = self._default_ids_near(build)
        return bisect_left(ids, second.id) - bisect_right(ids, first.id) + second.is_on(self.default_branch)


def _pushed_back_to(latest_first: Sequence[Entry]) -> Entry | None:
    """CI starts a pull request's runs at its head, so a new run of a commit that it had left shows a force push."""
    tip = latest_first[0]
    if tip.pull_request is None:
        return None
    left = {each.subject for each in latest_first[1:] if each.ran_before(tip)} - {tip.subject}
    again = (each for each in latest_first if each.subject in left and tip.ran_before(each) and not each.outside_ci)
    return max(again, key=BY_RUN, default=None)
