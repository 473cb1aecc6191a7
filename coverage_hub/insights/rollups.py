"""Summing up the default branch for each period, so that ranking thousands of repositories reads no build."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from coverage_hub.builds import refs
from coverage_hub.builds.models import Build, Slice
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH, DATED_AT, NEWEST_FIRST, up_to
from coverage_hub.engine.account import Change
from coverage_hub.engine.figure import Figure
from coverage_hub.insights import series
from coverage_hub.insights.models import PERIODS, Refresh, Rollup
from coverage_hub.repos.models import Repository
from coverage_hub.work import leases, tasks

_PAGE = 500

_Counts = tuple[int, int]  # Covered and relevant.


class _Point(NamedTuple):
    id: int
    at: datetime
    base_id: int | None
    figure: Figure
    change: Change | None
    new_by_team: dict[str, tuple[int, int]]

    def new_lines(self, team: str) -> tuple[int, int]:
        """And how many of them are covered."""
        if team or not self.change:
            return self.new_by_team.get(team, (0, 0))
        return self.change.new_lines, self.change.new_covered


def on_build_changed(build: Build, **_: object) -> None:
    if build.settled and build.pull_request is None and build.branch == build.repository.default_branch:
        request(build.repository)


def on_build_deleted(build: Build, **_: object) -> None:
    request(build.repository)


def on_repository_saved(instance: Repository, update_fields: Collection[str] | None, **_: object) -> None:
    if "default_branch" in (update_fields or ()):
        request(instance)


def request(repository: Repository) -> None:
    Refresh.objects.bulk_create([Refresh(repository=repository)], ignore_conflicts=True)
    tasks.request(Refresh.objects.filter(repository=repository))


def refresh(row: Refresh) -> None:
    repository, today = row.repository, timezone.now().date()
    branch = refs.find_branch(repository)
    rollups = list(_rollups(branch.measured, today)) if branch and branch.measured else []
    # Once its last build has left the longest period, time changes nothing.
    tomorrow = datetime.combine(today + timedelta(1), time.min, UTC) if any(each.builds for each in rollups) else None
    with leases.completing(row, again_at=tomorrow) as up_to_date:
        # A newer request may be for the deletion of the very build that these name.
        if up_to_date or Build.objects.filter(pk__in={each.build_id for each in rollups}).exists():
            Rollup.objects.filter(repository=repository).delete()
            Rollup.objects.bulk_create(rollups)


def give_up(row: Refresh) -> None:
    with leases.completing(row, again_at=timezone.now() + timedelta(hours=1)):
        pass


def builds_up_to(latest: Build) -> QuerySet[Build]:
    """The complete builds of its branch, newest first. It may itself have become a pull request's."""
    builds = Build.objects.filter(
        COUNTS_FOR_BRANCH, up_to(latest), repository=latest.repository_id, branch=latest.branch
    )
    return (builds.filter(pull_request=None) | builds.filter(pk=latest.pk)).order_by(*NEWEST_FIRST)


def _rollups(latest: Build, today: date) -> Iterator[Rollup]:
    points = _points(latest, since=today - timedelta(max(PERIODS)))
    if not points:
        return
    daily = _last_of_each_day(points, today)
    counts: defaultdict[str, dict[int, _Counts]] = defaultdict(dict)
    counts[""] = {each.id: _counts(each.figure) for each in daily}
    if latest.codeowners:
        slices = Slice.objects.filter(build__in={each.id for each in daily}, kind=Slice.Kind.TEAM)
        for team, build_id, figure in slices.values_list("name", "build", "figure"):
            counts[team][build_id] = _counts(figure)

    for days in PERIODS:
        within = [each for each in points if each.at.date() > today - timedelta(days)]
        # Runs that share a base share their new lines, so only the latest counts.
        changes = {each.base_id: each for each in reversed(within)}.values()
        for team, by_build in counts.items():
            if not by_build.get(points[0].id, (0, 0))[1]:
                continue
            values = _filled([by_build.get(each.id) for each in daily[-days - 1 :]])
            new = [each.new_lines(team) for each in changes]
            yield Rollup(
                repository_id=latest.repository_id,
                team=team,
                days=days,
                build=latest,
                covered=values[-1][0],
                relevant=values[-1][1],
                covered_before=values[0][0],
                relevant_before=values[0][1],
                builds=len(within),
                new_lines=sum(lines for lines, _ in new),
                new_covered=sum(covered for _, covered in new),
                series=series.pack(values),
            )


def _points(latest: Build, since: date) -> list[_Point]:
    """Newest first, down to the last one of that day or before. None is dated after the one that follows it."""
    rows = builds_up_to(latest).values_list("id", DATED_AT, "base_id", "figure", "change", "new_by_team")
    points: list[_Point] = []
    at = timezone.now()
    for start in count(0, _PAGE):
        page = list(map(_Point._make, rows[start : start + _PAGE]))
        for point in page:
            points.append(point._replace(at=(at := min(at, point.at))))
            if at.date() <= since:
                return points
        if len(page) < _PAGE:
            break
    return points


def _last_of_each_day(points: Sequence[_Point], today: date) -> list[_Point]:
    """Oldest first. The first build stands in for the days before it, so that a new repository is no rise or fall."""
    found, index = [], 0
    for days_ago in range(max(PERIODS) + 1):
        while index < len(points) - 1 and points[index].at.date() > today - timedelta(days_ago):
            index += 1
        found.append(points[index])
    return found[::-1]


def _filled(values: Sequence[_Counts | None]) -> list[_Counts]:
    """A day on which a team had no measured line takes the next that has, and the last day always does."""
    found: list[_Counts] = []
    for value in reversed(values):
        found.append(value if value and value[1] else found[-1])
    return found[::-1]


def _counts(figure: Figure) -> _Counts:
    totals = figure.totals
    if figure.count_branches:
        return totals.covered_lines + totals.covered_branches, totals.relevant_lines + totals.branches
    return totals.covered_lines, totals.relevant_lines
