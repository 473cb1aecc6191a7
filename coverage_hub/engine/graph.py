"""Commits and their ancestry. A walk goes no further than its question needs."""

from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

_MOST_BETWEEN = 500


class Graph(ABC):
    @abstractmethod
    def parents_of(self, commit: str) -> Sequence[str] | None:
        """None if nobody has reported them."""

    @abstractmethod
    def children_of(self, commit: str) -> Sequence[str]: ...

    @abstractmethod
    def position_of(self, commit: str) -> int | None:
        """Higher than any ancestor's. None for a commit with no date and no known parent or child."""

    def ancestors(self, *commits: str) -> Iterator[str]:
        """These commits, then their known ancestors, nearest first."""
        return walk(commits, lambda commit: self.parents_of(commit) or ())

    def descendants(self, commit: str) -> Iterator[str]:
        found = walk([commit], self.children_of)
        next(found)
        return found

    def is_ancestor(self, older: str, newer: str) -> bool:
        """Only the commits that lie between the two positions are visited."""
        if older == newer or (floor := self.position_of(older)) is None:
            return False

        def is_later(commit: str) -> bool:
            return (position := self.position_of(commit)) is not None and position > floor

        if not (is_later(newer) and self.children_of(older)):
            return False
        return older in walk([newer], lambda commit: (is_later(commit) and self.parents_of(commit)) or ())

    def is_surely_no_ancestor(self, older: str, newer: str) -> bool:
        """False also if it could lie behind a commit whose parents are unknown, or far behind."""
        if (floor := self.position_of(older)) is None:
            return False

        def may_lead_there(commit: str) -> bool:
            return (position := self.position_of(commit)) is None or position >= floor

        between = walk([newer], lambda commit: filter(may_lead_there, self.parents_of(commit) or ()))
        return all(
            n < _MOST_BETWEEN and each != older and self.parents_of(each) is not None for n, each in enumerate(between)
        )


class MemoryGraph(Graph):
    def __init__(self, parents: Mapping[str, Sequence[str]]) -> None:
        self.positions: dict[str, int] = {}
        self._parents, self._children = parents, defaultdict(list)
        for commit, its_parents in parents.items():
            for parent in its_parents:
                self._children[parent].append(commit)

    def parents_of(self, commit: str) -> Sequence[str] | None:
        return self._parents.get(commit)

    def children_of(self, commit: str) -> Sequence[str]:
        return self._children.get(commit, ())

    def position_of(self, commit: str) -> int | None:
        return self.positions.get(commit)


def walk(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """Breadth first."""
    queue = deque(dict.fromkeys(starts))
    seen = set(queue)
    while queue:
        yield (commit := queue.popleft())
        for neighbour in neighbours(commit):
            if neighbour not in seen:
                seen.add(neighbour)
                queue.append(neighbour)
