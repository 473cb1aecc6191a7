"""What each result was read from, so that a change reaches only the builds that it affects.

A build that asks the history a question depends on a span of one topic. News is a point in a topic.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto

from django.db.models import Q

from coverage_hub.builds.batches import batched
from coverage_hub.builds.models import Dependency
from coverage_hub.engine.entry import Entry

LOWEST, HIGHEST = -(2**63), 2**63 - 1
WHOLE = LOWEST, HIGHEST
PREFIX_LENGTH = 4  # The shortest commit id that a client may give.

Spans = dict[str, tuple[int, int]]  # By topic.
News = tuple[str, int | None]  # A topic, and the point if it has any.


class Topic(StrEnum):
    COMMIT = auto()  # Its parents, position and code digest, and its builds.
    CHILDREN = auto()  # Of a commit.
    PREFIX = auto()  # The builds of the commits whose ids start so.
    RUNS = auto()  # The builds of a commit, by id.
    CODE = auto()  # The builds with a code digest, by id.
    BASED_ON = auto()  # The builds of branches that are compared with a build.
    ORDER = auto()  # A branch's builds, by position.
    ARRIVAL = auto()  # A branch's builds, by id.
    RUN_NUMBER = auto()  # A branch's builds, by run.
    FLIPS = auto()  # The builds that saw lines flip, by id.
    SOURCE = auto()  # A source file that was lacking, by digest. With no digest, any.
    ANYTHING = auto()  # For a result that is older than these records.

    def of(self, name: object = "") -> str:
        return f"{self}:{name}"


def news_of(build: Entry) -> Iterator[News]:
    """The topics whose answers hold this build."""
    yield Topic.COMMIT.of(build.commit), None
    yield Topic.PREFIX.of(build.commit[:PREFIX_LENGTH]), None
    yield Topic.RUNS.of(build.commit), build.id
    if build.code_digest:
        yield Topic.CODE.of(build.code_digest), build.id
    if build.base_id and build.is_on(build.branch):
        yield Topic.BASED_ON.of(build.base_id), None
    if build.has_flips:
        yield Topic.FLIPS.of(), build.id
    if build.branch:
        yield Topic.ORDER.of(build.branch), build.position
        yield Topic.ARRIVAL.of(build.branch), build.id
    if build.branch and build.run_order is not None:
        yield Topic.RUN_NUMBER.of(build.branch), build.run_order


def concerned(repository_id: int, news: Iterable[News]) -> set[int]:
    """The ids of the builds that depend on any of this."""
    own, news = Dependency.objects.filter(repository_id=repository_id), set(news)
    wanted = [Q(topic__in=batch) for batch in batched(topic for topic, point in news if point is None)]
    wanted += [Q(topic=topic, low__lte=point, high__gte=point) for topic, point in news if point is not None]
    found: set[int] = set()
    for batch in batched(wanted, 20):  # Unlike an OR, each part of a union uses the whole index.
        first, *rest = (own.filter(each).values_list("build", flat=True) for each in batch)
        found.update(first.union(*rest, all=True))
    return found


def lacking(repository_id: int, digests: Iterable[str]) -> set[int]:
    """The ids of the builds whose verdicts wait for any of these sources."""
    return concerned(repository_id, ((Topic.SOURCE.of(each), None) for each in ("", *digests)))


def rename_branch(repository_id: int, old: str, new: str) -> None:
    for topic in (Topic.ORDER, Topic.ARRIVAL, Topic.RUN_NUMBER):
        Dependency.objects.filter(repository_id=repository_id, topic=topic.of(old)).update(topic=topic.of(new))


def save(repository_id: int, build_id: int, spans: Spans, *, keep: Topic | None = None) -> None:
    """Replace what the build depends on, apart from the topics of one kind."""
    rows = Dependency.objects.filter(build=build_id).values_list("pk", "topic", "low", "high")
    stored = {(topic, (low, high)): pk for pk, topic, low, high in rows if not (keep and topic.startswith(keep.of()))}
    for batch in batched(stored[each] for each in stored.keys() - spans.items()):
        Dependency.objects.filter(pk__in=batch).delete()
    Dependency.objects.bulk_create(
        Dependency(repository_id=repository_id, build_id=build_id, topic=topic, low=low, high=high)
        for topic, (low, high) in spans.items() - stored.keys()
    )
