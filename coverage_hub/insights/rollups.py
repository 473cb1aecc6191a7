"""Summing up the default branch for each period, so that ranking thousands of repositories reads no build."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

from coverage_hub.builds import refs
from coverage_hub.builds.models import Branch, Build, Slice
from coverage_hub.engine.figure import Figure
from coverage_hub.insights import history, series
from coverage_hub.insights.history import Point
from coverage_hub.insights.models import PERIODS, Refresh, Rollup
from coverage_hub.repos.models import Repository
from coverage_hub.work import leases, tasks

_Counts = tuple[int, int]  # Covered and relevant.


def on_build_changed(build: Build, **_: object) -> None:
    if build.settled and build.pull_request is None and build.branch == build.repository.default_branch:
        request(build.repository)


def on_branch_saved(instance: Branch, update_fields: Collection[str] | None, **_: object) -> None:
    """The forge can move a branch with no build, as by a reset."""
    if "forge_head" in (update_fields or ()) and instance.name == instance.repository.default_branch:
        request(instance.repository)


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


def _rollups(latest: Build, today: date) -> Iterator[Rollup]:
    points = list(history.points(latest, since=today - timedelta(max(PERIODS))))
    if not points:
        return
    daily = _last_of_each_day([each for each in points if each.is_sound], today)
    counts: defaultdict[str, dict[int, _Counts]] = defaultdict(dict)
    count_branches = latest.figure.count_branches  # For every day, so that switching it is no rise or fall.
    counts[""] = {each.id: _counts(each.figure, count_branches) for each in daily}
    if latest.codeowners:
        slices = Slice.objects.filter(build__in={each.id for each in daily}, kind=Slice.Kind.TEAM)
        for team, build_id, figure in slices.values_list("name", "build", "figure"):
            counts[team][build_id] = _counts(figure, count_branches)

    for days in PERIODS:
        within = [each for each in points if each.at.date() > today - timedelta(days)]
        for team, by_build in counts.items():
            if not by_build.get(points[0].id, (0, 0))[1]:
                continue
            values = _filled([by_build.get(each.id) for each in daily[-days - 1 :]])
            new = [_new_lines(each, team) for each in within if each.is_a_change]
            first = next(each for each in daily if by_build.get(each.id, (0, 0))[1])
            yield Rollup(
                repository_id=latest.repository_id,
                team=team,
                days=days,
                build=latest,
                covered=values[-1][0],
                relevant=values[-1][1],
                covered_before=values[0][0],
                relevant_before=values[0][1],
                known_days=min(days, (today - first.at.date()).days),
                builds=len(within),
                new_lines=sum(lines for lines, _ in new),
                new_covered=sum(covered for _, covered in new),
                series=series.pack(values),
            )


def _last_of_each_day(points: Sequence[Point], today: date) -> list[Point]:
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


def _counts(figure: Figure, count_branches: bool) -> _Counts:
    totals = figure.totals
    if count_branches:
        return totals.covered_lines + totals.covered_branches, totals.relevant_lines + totals.branches
    return totals.covered_lines, totals.relevant_lines


def _new_lines(point: Point, team: str) -> tuple[int, int]:
    """How many there are, and how many of them are covered."""
    if team or not point.change:
        return point.new_by_team.get(team, (0, 0))
    return point.change.new_lines, point.change.new_covered
