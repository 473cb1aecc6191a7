"""Growing the commit graph, and keeping each build at its place in the one order.

A commit's parents, date and code are set only once. The caller holds the repository's lock.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict
from datetime import datetime, timedelta

from django.db.models import Max, QuerySet
from django.utils import timezone

from coverage_hub.builds import outdating, refs
from coverage_hub.builds.batches import batched
from coverage_hub.builds.dependencies import News, Topic, news_of
from coverage_hub.builds.entries import entries_of, entry_of, run_number
from coverage_hub.builds.graph import Node, StoredGraph
from coverage_hub.builds.history import history_around
from coverage_hub.builds.models import Build, Commit, Edge
from coverage_hub.builds.models.build import NEWEST_FIRST
from coverage_hub.builds.submission import Facts
from coverage_hub.engine import order
from coverage_hub.engine.graph import walk

MOST_COMMITS = 1000  # From one upload.
_LONGEST_RUN = timedelta(days=1) // timedelta(microseconds=1)  # From a commit to its upload, as positions count.


def place_on_arrival(build: Build) -> None:
    """For a build that is about to be created. Its commit's position outweighs this one."""
    builds, run = Build.objects.filter(repository=build.repository_id), run_number(build.run)
    of_its_ref = builds.filter(branch=build.branch, pull_request=build.pull_request).order_by("-id")
    recent = of_its_ref.values_list("run", "position")[: order.RECENT_RUNS] if run is not None else ()
    runs = [(run_number(other), position) for other, position in recent]
    build.position = order.arrival_position(order.position_at(build.created_at), run, runs)
    if run is None:
        run = builds.filter(commit=build.commit).aggregate(highest=Max("run_rank", default=0))["highest"]
    build.run_rank = -1 if build.backfilled else run or 0  # CI's build of a commit sorts last.


def record(build: Build, facts: Facts) -> bool:
    """Whether the graph has grown or the build has moved. An untrusted build adds nothing to the graph."""
    growth, tomorrow = _Growth(build), timezone.now() + timedelta(days=1)
    dates = {sha: date for sha, date in facts.dates.items() if date < tomorrow}
    if build.trusted:
        own = {} if build.parents is None else {build.commit: build.parents}
        growth.add(own | facts.ancestry, facts.code_digests | {build.commit: build.code_digest}, dates)
    subject, former = build.subject, build.position
    if moved := _take_place(build, growth.graph.node(subject), dates.get(subject)):
        growth.follow_force_push()
        Build.objects.filter(pk=build.pk).update(position=build.position, committed_at=build.committed_at)
        growth.moves.append((build, former))
    growth.carry_undated_along()
    if growth.news:
        history = history_around(build)
        outdating.announce(growth.news, build, history)
        one_of_each_ref = {(each.branch, each.pull_request): each for each, _ in growth.moves if each.fingerprint}
        for each in one_of_each_ref.values():
            refs.follow(each, history)
    return growth.grew or moved


class _Growth:
    """What one upload or one answer of a forge adds to the graph."""

    def __init__(self, build: Build) -> None:
        self.graph, self.grew = StoredGraph(build.repository_id), False
        self.news: list[News] = []
        self.moves: list[tuple[Build, int]] = []  # Builds that have moved, each with its former position.
        self._build, self._repository_id = build, build.repository_id

    def add(self, parents: Mapping[str, list[str]], codes: Mapping[str, str], dates: Mapping[str, datetime]) -> None:
        named = list(dict.fromkeys([*filter(codes.get, codes), *parents, *dates]))[:MOST_COMMITS]
        self.graph.load(named)
        nodes = self.graph.nodes
        linked = {sha: parents[sha] for sha in named if sha in parents and nodes[sha].parents is None}
        coded = [sha for sha in named if codes.get(sha) and not nodes[sha].code_digest]
        dated = {sha: dates[sha] for sha in named if sha in dates and not nodes[sha].committed_at}
        if not (linked or coded or dated):
            return
        self.grew = bool(linked or coded)
        for sha in coded:
            nodes[sha].code_digest = codes[sha]
        self._link(linked)
        placed = self._place([*linked, *(each for its in linked.values() for each in its), *dated], dated)
        for sha in dated:
            nodes[sha].committed_at = dated[sha]
        self._settle(placed, {*linked, *coded, *dated})

    def follow_force_push(self) -> None:
        """A later and higher run of a commit that the tip surely does not hold is the new tip, whatever its date."""
        build, subject = self._build, self._build.subject
        # A commit with children is part of another line of history, all of which would have to move.
        if (run := run_number(build.run)) is None or not build.trusted or self.graph.children_of(subject):
            return
        ahead = self._of_ref(build).filter(position__gte=build.position).exclude(pk=build.pk)
        for tip in entries_of(ahead.order_by(*NEWEST_FIRST)[:1]):
            overtaken = tip.id < build.pk and (tip.run_order or run) < run
            if overtaken and self.graph.is_surely_no_ancestor(subject, tip.subject):
                self._settle(order.place(self.graph, [subject], {subject: (tip.position or 0) + 1}, {}))
                _take_place(build, self.graph.node(subject))

    def carry_undated_along(self) -> None:
        """A build that moves back to its commit's date must not pass those that arrived while its CI ran.

        They have no date, and were committed before they arrived too. Such a build may be of the very commit that
        this one replaced.
        """
        graph, wanted = self.graph, dict[str, int]()
        for build, former in self.moves:
            if build.position >= former or not build.committed_at or build.backfilled or not build.trusted:
                continue
            span = build.position, min(former, build.position + _LONGEST_RUN)
            passed = self._of_ref(build).filter(position__range=span, committed_at=None).order_by(*NEWEST_FIRST)
            tips = [head or commit for commit, head in passed.values_list("commit", "head")]

            def undated_parents(commit: str, floor: int = build.position) -> list[str]:
                nodes = ((parent, graph.node(parent)) for parent in graph.parents_of(commit) or ())
                return [parent for parent, node in nodes if not node.committed_at and (node.position or 0) >= floor]

            for steps, commit in enumerate(walk(tips, undated_parents), 1):
                wanted[commit] = min(build.position - steps, wanted.get(commit, build.position))
        if wanted:
            self._settle(order.place(graph, wanted, wanted, {}))

    def _link(self, parents: Mapping[str, list[str]]) -> None:
        edges = {(parent, child) for child in parents for parent in parents[child]}
        Edge.objects.bulk_create(Edge(repository_id=self._repository_id, parent=p, child=c) for p, c in sorted(edges))
        self.news += ((Topic.CHILDREN.of(parent), None) for parent, _ in edges)
        for sha in parents:
            self.graph.nodes[sha].parents = parents[sha]

    def _place(self, commits: list[str], dates: Mapping[str, datetime]) -> dict[str, int]:
        graph, now, own = self.graph, timezone.now(), self._build
        graph.load(commits)
        graph.load_children(commits)
        # A clock that is a little ahead must not put its commit after those that come next.
        at = {sha: order.position_at(date) for sha, date in dates.items() if date <= now}
        unplaced = {sha for sha in commits if graph.position_of(sha) is None and sha not in at}
        arrivals: dict[str, int] = {}
        for build in (own, *(each for builds in self._builds_of(unplaced) for each in builds)):
            arrivals[build.subject] = min(build.position, arrivals.get(build.subject, build.position))
        return order.place(graph, dict.fromkeys(commits), at, arrivals)

    def _settle(self, positions: Mapping[str, int], changed: Collection[str] = ()) -> None:
        for sha, position in positions.items():
            self.graph.node(sha).position = position
        self._save({*positions, *changed})
        self._move_builds({*positions, *changed})

    def _save(self, commits: set[str]) -> None:
        rows = (Commit(repository_id=self._repository_id, sha=sha, **asdict(self.graph.node(sha))) for sha in commits)
        Commit.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["repository", "sha"], update_fields=Node.__slots__
        )
        self.news += ((Topic.COMMIT.of(sha), None) for sha in commits)

    def _move_builds(self, commits: set[str]) -> None:
        moved = []
        for build in (each for builds in self._builds_of(commits) for each in builds):
            former = build.position
            if _take_place(build, self.graph.node(build.subject)):
                moved.append(build)
                self.moves.append((build, former))
                self.news += news_of(entry_of(build))
        Build.objects.bulk_update(moved, ["position", "committed_at"], batch_size=100)

    def _of_ref(self, build: Build) -> QuerySet[Build]:
        builds = Build.objects.filter(repository=self._repository_id, trusted=True, uncommitted=False)
        return builds.filter(branch=build.branch, pull_request=build.pull_request)

    def _builds_of(self, commits: set[str]) -> Iterator[QuerySet[Build]]:
        others = Build.objects.filter(repository=self._repository_id).exclude(pk=self._build.pk)
        for batch in batched(commits):
            yield others.filter(commit__in=batch).exclude(head__gt="")  # Negated, so that no plan takes its index.
            yield others.filter(head__in=batch)


def _take_place(build: Build, commit: Node, stated_date: datetime | None = None) -> bool:
    """Whether that changed the build, which is not saved."""
    before = build.position, build.committed_at
    build.position = build.position if commit.position is None else commit.position
    build.committed_at = commit.committed_at or build.committed_at or stated_date
    return (build.position, build.committed_at) != before
