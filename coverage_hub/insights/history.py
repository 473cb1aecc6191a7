"""A branch's complete builds, dated by their commits, in the one order."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain, islice
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from coverage_hub.builds.models import Build
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH, DATED_AT, NEWEST_FIRST, up_to
from coverage_hub.engine.account import Change
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.order import position_at, time_at

_MOST_MISDATED = 100  # Builds in a row whose dates put them before the period.
_CLOCK_SKEW = timedelta(hours=1)


class Point(NamedTuple):
    at: datetime
    is_a_change: bool  # False for a second run of a commit, and for a commit that a force push dropped.
    id: int
    figure: Figure
    change: Change | None
    new_by_team: dict[str, tuple[int, int]]
    account: str
    listing: str


def points(latest: Build, since: date, most: int | None = None) -> Iterator[Point]:
    """Newest first, down to the last one of that day or before. None is dated after the one that follows it."""
    columns = "position", DATED_AT, "created_at", "backfilled", "base_id", "base__position", *Point._fields[2:]
    builds = _builds_up_to(latest).values_list(*columns)
    start = position_at(datetime.combine(since + timedelta(1), time.min, UTC))
    rows = chain(builds.filter(position__gte=start)[:most], builds.filter(position__lt=start)[:_MOST_MISDATED])

    at, compared_down_to, bases = timezone.now(), latest.position, set()
    for position, dated_at, created_at, backfilled, base_id, base_position, *rest in islice(rows, most):
        # A commit that is dated before its parent has a wrong date, so it counts from when CI built it.
        is_misdated = time_at(position) - dated_at > _CLOCK_SKEW and not backfilled
        at = min(at, created_at if is_misdated else min(created_at, time_at(position)))
        if is_a_change := position <= compared_down_to and base_id not in bases:
            compared_down_to = position if base_position is None else base_position
            bases.add(base_id)
        yield Point(at, is_a_change, *rest)
        if at.date() <= since:
            return


def _builds_up_to(latest: Build) -> QuerySet[Build]:
    """The latest may itself have become a pull request's."""
    builds = Build.objects.filter(
        COUNTS_FOR_BRANCH, up_to(latest), repository=latest.repository_id, branch=latest.branch
    )
    return (builds.filter(pull_request=None) | builds.filter(pk=latest.pk)).order_by(*NEWEST_FIRST)
