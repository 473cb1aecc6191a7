"""Finding the builds whose results a change has made out of date. The caller holds the repository's lock."""

from collections.abc import Iterable

from coverage_hub.builds import dependencies
from coverage_hub.builds.batches import batched
from coverage_hub.builds.dependencies import News, Topic
from coverage_hub.builds.entries import entries_of, entry_of
from coverage_hub.builds.history import StoredHistory
from coverage_hub.builds.models import Build
from coverage_hub.builds.queue import judge_again
from coverage_hub.engine.entry import Entry
from coverage_hub.engine.inputs import is_outdated

RECONSIDERED = 100  # From release 0.1.0, which looked at this many of the latest builds.


def outdate_others(build: Build, history: StoredHistory, former: Entry | None = None) -> None:
    """For a build that is about to be deleted, or has a new result in place of `former`."""
    judge_again(build.dependants.all())
    news = [*dependencies.news_of(entry_of(build)), *(dependencies.news_of(former) if former else ())]
    announce(news, build, history)


def announce(news: Iterable[News], cause: Build, history: StoredHistory) -> None:
    """Most changes alter no result. An unaffected build may still have new dependencies."""
    concerned = dependencies.concerned(cause.repository_id, [*news, (Topic.ANYTHING.of(), None)]) - {cause.pk}
    for batch in batched(sorted(concerned)):
        outdated = []
        # A build that is not settled records its dependencies again when it is judged.
        builds = Build.objects.filter(pk__in=batch, settled=True, expired=False).exclude(inputs="")
        # A backfill is not a base for CI's earlier uploads, whose first build has asked about every older commit.
        for each in entries_of(builds.exclude(backfilled=False, pk__lt=cause.pk) if cause.backfilled else builds):
            asking = history.with_entry(each)
            if is_outdated(each, asking, cause.pk):
                outdated.append(each.id)
            else:
                dependencies.save(cause.repository_id, each.id, asking.asked, keep=Topic.SOURCE)
        judge_again(Build.objects.filter(pk__in=outdated))
