"""The one order of builds: ancestry, then commit date, then run.

The first two are folded into a position, so that a database can sort by an index. A commit's position is its date
in microseconds, raised where need be to lie above its parents', like the corrected dates of git's commit-graph.
A commit with no date is put where it arrived. A build has its commit's position, and runs break ties.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from coverage_hub.engine.graph import Graph, MemoryGraph

# How many of a branch's latest arrivals a run's number is compared with. CI may restart its numbering.
RECENT_RUNS = 60

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ROOM = 1000  # Left below a child, for the commits of a side branch that are reported later.


class Arrival(NamedTuple):
    """A build, for `replay`."""

    subject: str
    ref: Hashable  # Equal for builds whose runs can be compared.
    run: int | None
    at: int


def position_at(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)


def time_at(position: int) -> datetime:
    return _EPOCH + timedelta(microseconds=position)


def arrival_position(now: int, run: int | None, recent: Iterable[tuple[int | None, int]]) -> int:
    """For a build with no date: now, or before the `recent` runs and positions that overtook it."""
    numbered = [(other, position) for other, position in recent if other is not None]
    if run is None or not (later := [position for other, position in numbered if other > run]):
        return now
    ceiling = min(later)
    floor = max((position for other, position in numbered if other <= run), default=ceiling - 2000 * _ROOM)
    return (min(floor, ceiling) + ceiling) // 2


def place(graph: Graph, news: Collection[str], dates: Mapping[str, int], arrivals: Mapping[str, int]) -> dict[str, int]:
    """The positions that change, now that the graph has new links or `dates` for the commits in `news`."""
    placed: dict[str, int] = {}

    def positions(commits: Iterable[str]) -> list[int]:
        found = (placed[each] if each in placed else graph.position_of(each) for each in commits)
        return [each for each in found if each is not None]

    parents_first = list(_parents_first(graph, news))
    for commit in reversed(parents_first):
        if commit in dates:
            placed[commit] = dates[commit]
        elif graph.position_of(commit) is None:
            ceilings = [child - _ROOM for child in positions(graph.children_of(commit))]
            if ceilings := ceilings + ([arrivals[commit]] if commit in arrivals else []):
                placed[commit] = min(ceilings)
    for commit in parents_first:
        floors = (parent + 1 for parent in positions(graph.parents_of(commit) or ()))
        placed[commit] = max([*positions([commit]), *floors], default=0)
    _raise_descendants(graph, placed)
    return {commit: position for commit, position in placed.items() if position != graph.position_of(commit)}


def replay(builds: Sequence[Arrival], parents: Mapping[str, Sequence[str]]) -> tuple[list[int], MemoryGraph]:
    """The positions of builds that have no dates, given in the order of their arrival, and of their commits."""
    recent: defaultdict[Hashable, deque[tuple[int | None, int]]] = defaultdict(lambda: deque(maxlen=RECENT_RUNS))
    own, arrivals = [], dict[str, int]()
    for build in builds:
        own.append(position := arrival_position(build.at, build.run, recent[build.ref]))
        recent[build.ref].append((build.run, position))
        arrivals[build.subject] = min(position, arrivals.get(build.subject, position))
    graph = MemoryGraph(parents)
    linked = dict.fromkeys(each for commit in parents for each in (commit, *parents[commit]))
    graph.positions = place(graph, linked, {}, arrivals)
    return [graph.positions.get(build.subject, position) for build, position in zip(builds, own, strict=True)], graph


def _parents_first(graph: Graph, commits: Collection[str]) -> Iterator[str]:
    """Unlike graphlib, this goes on past a cycle, which a client can claim."""
    waiting, stack = set(commits), [(commit, False) for commit in commits]
    while stack:
        commit, parents_are_out = stack.pop()
        if parents_are_out:
            yield commit
        elif commit in waiting:
            waiting.remove(commit)
            stack += [(commit, True), *((parent, False) for parent in graph.parents_of(commit) or ())]


def _raise_descendants(graph: Graph, placed: dict[str, int]) -> None:
    # Taken in their former order, most commits are raised once.
    queue = sorted((position, 0, commit) for commit, position in placed.items())
    while queue:
        _, steps, commit = heapq.heappop(queue)
        if steps > len(placed):  # Only a cycle has a path that long.
            return
        for child in graph.children_of(commit):
            former = graph.position_of(child) or 0
            if placed.get(child, former) <= placed[commit]:
                placed[child] = placed[commit] + 1
                heapq.heappush(queue, (former, steps + 1, child))
