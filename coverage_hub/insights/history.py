"""A branch's complete builds, dated by their commits, in the one order."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain, islice
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from coverage_hub.builds.models import Build
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH, DATED_AT, NEWEST_FIRST, up_to
from coverage_hub.engine.account import Change
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.order import position_at, time_at
from coverage_hub.engine.verdict.findings import Cause

_MOST_MISDATED = 100  # Builds in a row whose dates put them before the period.
_CLOCK_SKEW = timedelta(hours=1)


class Point(NamedTuple):
    at: datetime
    is_a_change: bool  # False for a second run of a commit, and for a commit that a force push dropped.
    is_sound: bool  # False for a run that a later one replaced, or showed to have been cut short.
    id: int
    figure: Figure
    change: Change | None
    new_by_team: dict[str, tuple[int, int]]
    account: str
    listing: str


_STORED = Point._fields[3:]


def points(latest: Build, since: date, most: int | None = None) -> Iterator[Point]:
    """Newest first, down to the last one of that day or before. None is dated after the one that follows it."""
    columns = "position", "dated", "created_at", "backfilled", "base_id", "base__position", "commit", "standing"
    builds = _builds_up_to(latest).annotate(dated=DATED_AT).values_list(*columns, "findings", *_STORED, named=True)
    start = position_at(datetime.combine(since + timedelta(1), time.min, UTC))
    rows = chain(builds.filter(position__gte=start)[:most], builds.filter(position__lt=start)[:_MOST_MISDATED])

    at, compared_down_to, commits = timezone.now(), latest.position, set()
    followers: dict[int | None, Any] = {}  # By their base.
    for row in islice(rows, most):
        # A commit that is dated before its parent has a wrong date, so it counts from when CI built it.
        is_misdated = time_at(row.position) - row.dated > _CLOCK_SKEW and not row.backfilled
        at = min(at, row.created_at if is_misdated else min(row.created_at, time_at(row.position)))
        if is_a_change := row.position <= compared_down_to and row.base_id not in followers:
            compared_down_to = row.position if row.base__position is None else row.base__position
            followers[row.base_id] = row
        is_sound = row.commit not in commits and not (row.id in followers and _was_short(row, followers[row.id]))
        commits.add(row.commit)
        yield Point(at, is_a_change, is_sound, *(getattr(row, column) for column in _STORED))
        if is_sound and at.date() <= since:
            return


def _was_short(build: Any, follower: Any) -> bool:
    """The build that was compared with it won back a mass of lines, as after a crash."""
    if build.standing.doubtful:
        return not follower.standing.confirms_base
    return any(each.doubt and each.doubt.cause is Cause.FAILED_BASE for each in follower.findings)


def _builds_up_to(latest: Build) -> QuerySet[Build]:
    """The latest may itself have become a pull request's."""
    builds = Build.objects.filter(
        COUNTS_FOR_BRANCH, up_to(latest), repository=latest.repository_id, branch=latest.branch
    )
    return (builds.filter(pull_request=None) | builds.filter(pk=latest.pk)).order_by(*NEWEST_FIRST)
