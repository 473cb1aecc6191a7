"""Coverage over time. Only complete, trusted builds that are no pull request's are points.

Imported points lead up to them, and end where they begin.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, chain, groupby, pairwise
from math import ceil, floor
from typing import NamedTuple

import numpy as np
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from numpy.typing import NDArray

from coverage_hub.builds.models import Build, Slice
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH, DATED_AT, NEWEST_FIRST, OLDEST_FIRST
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.verdict.result import Verdict
from coverage_hub.imports import history
from coverage_hub.imports.models import ImportedPoint
from coverage_hub.repos.models import Repository
from coverage_hub.web.sampling import MOST_POINTS, sample

SPARKLINE_POINTS = 20

RANGES = {"recent": "Recent", "30d": "30 days", "90d": "90 days", "1y": "Year", "all": "All"}
_DAYS = {"30d": 30, "90d": 90, "1y": 365}
_EVEN_SHARE = 0.1  # Of the width, so that commits of one minute can still be told apart.
_STEPS = (0.25, 0.5, 1, 2, 5, 10, 20, 25)


class Point(NamedTuple):
    build_id: int
    number: str
    at: datetime
    figure: Figure
    failed: bool


class Stretch(NamedTuple):
    """One service's part of a chart."""

    service: str
    line: str
    end: float


class Chart:
    """Places are in percent of the plot, from its top left, so that it stretches and its text does not.

    Imported points come first. `sampled_from` and `imported` count the builds and imported points in the range, and
    the first is 0 if every build is shown.
    """

    def __init__(
        self,
        points: Sequence[Point | ImportedPoint],
        sampled_from: int = 0,
        *,
        by_time: bool = False,
        imported: int = 0,
    ) -> None:
        self.points, self.latest, self.sampled_from, self.imported = points, points[-1], sampled_from, imported
        self.builds = [point for point in points if isinstance(point, Point)]
        self.has_failures = any(point.failed for point in self.builds)
        values = [_percent(point.figure) if isinstance(point, Point) else point.percent for point in points]
        ticks = round_ticks(min(values), max(values))
        self._low, self._high = ticks[0], ticks[-1]
        self.ticks = [(f"{tick:g}%", self._y(tick)) for tick in ticks]
        self.column = 100 / len(points)
        xs = [self.column / 2 + (100 - self.column) * share for share in _shares(points, by_time=by_time)]
        self.places = [(x, self._y(value)) for x, value in zip(xs, values, strict=True)]
        self.columns = list(pairwise([0, *((left + right) / 2 for left, right in pairwise(xs)), 100]))
        self._first_build = len(points) - len(self.builds)

    @property
    def line(self) -> str:
        return _line(self.places[self._first_build :])

    @property
    def area(self) -> str:
        return f"{self.places[self._first_build][0]:.2f},100 {self.line} {self.places[-1][0]:.2f},100"

    @property
    def stretches(self) -> list[Stretch]:
        """No line joins one to the next or to the builds, since a step there is no change in coverage."""
        found, start = [], 0
        for service, run in groupby(each.get_service_display() for each in self.points if not isinstance(each, Point)):
            end = start + len(list(run))
            found.append(Stretch(service, _line(self.places[start:end]), round(self.columns[end - 1][1], 2)))
            start = end
        return found

    def _y(self, value: float) -> float:
        return round(100 * (self._high - value) / (self._high - self._low), 2)


def chart(
    repository: Repository,
    branch: str,
    span: str,
    part: Slice | None = None,
    imported: Sequence[QuerySet[ImportedPoint]] = (),
) -> Chart | None:
    """A range that has too many points is sampled. "Recent" has no time axis. `imported` is from `imported_history`."""
    since = timezone.now() - timedelta(_DAYS[span]) if span in _DAYS else None
    most = MOST_POINTS if span == "recent" else None
    builds, count = _sampled_builds(_points().filter(repository=repository, branch=branch), part, since, most)
    points: list[Point | ImportedPoint] = list(builds)
    imported_count = 0
    for stretch in () if part else imported:
        room = None if most is None else most - len(points)
        earlier, among = _sampled_imports(stretch.filter(at__gte=since) if since else stretch, branch, room)
        points[:0] = earlier
        imported_count += among
    if not points:
        return None
    return Chart(points, count if count > len(builds) else 0, by_time=span != "recent", imported=imported_count)


def imported_history(repository: Repository, branch: str, services: set[str]) -> list[QuerySet[ImportedPoint]]:
    """The imported points from before the branch's first build, newest service first.

    Services that ran beside the hub counted differently, and their points would make the line zigzag.
    """
    if not services:
        return []
    points, before = history.of_branch(repository, branch), None
    builds = _points().filter(repository=repository, branch=branch).order_by(*OLDEST_FIRST)
    if first := builds.values_list("commit", DATED_AT).first():
        # A build that has no commit date is dated by its arrival, and the service may know better.
        twins = repository.imported_points.filter(commit=first[0]).values_list("at", flat=True)
        before = min([first[1], *twins])
    return history.stretches(points, services, before)


def _sampled_builds(
    builds: QuerySet[Build], part: Slice | None, since: datetime | None, most: int | None
) -> tuple[list[Point], int]:
    """Oldest first, and how many they stand for. A part fails with its build, or by a gate of its own."""
    if since:
        builds = builds.alias(at=DATED_AT).filter(at__gte=since)
    has_part = Q(slices__kind=part.kind, slices__name=part.name) if part else Q()
    figure, own_verdict = ("slices__figure", ["slices__verdict"]) if part else ("figure", [])
    newest_first = builds.filter(has_part).order_by(*NEWEST_FIRST).values_list("id", figure, "verdict", *own_verdict)
    measured = (row for row in newest_first[:most].iterator() if row[1].totals.relevant_lines)
    ids, percents, failures = _columns(((row[0], _percent(row[1]), _failed(row[2:])) for row in measured), width=3)
    kept = ids[sample(percents, np.flatnonzero(failures).tolist())].astype(int).tolist()
    oldest_first = Build.objects.filter(has_part, pk__in=kept).order_by(*OLDEST_FIRST)
    rows = oldest_first.values_list("id", "number", DATED_AT, figure, "verdict", *own_verdict)
    return [Point._make([*row[:4], _failed(row[4:])]) for row in rows], len(ids)


def _sampled_imports(points: QuerySet[ImportedPoint], branch: str, most: int | None) -> tuple[list[ImportedPoint], int]:
    """Oldest first, and how many they stand for."""
    newest_first = points.order_by("-at", "-id").values_list("id", "percent")[:most]
    ids, percents = _columns(newest_first, width=2)
    kept = ids[sample(percents)].astype(int).tolist()
    shown = list(history.without_builds(ImportedPoint.objects.filter(pk__in=kept), branch).order_by("at", "id"))
    return shown, len(ids) - len(kept) + len(shown)


def sparklines(repositories: Sequence[Repository]) -> dict[int, str]:
    """The points of an SVG polyline in a 100 by 100 box, for each repository's default branch. Two queries."""
    own = _points().filter(repository=OuterRef("pk"), branch=OuterRef("default_branch")).order_by(*NEWEST_FIRST)
    oldest = Subquery(own.values("position")[SPARKLINE_POINTS - 1 : SPARKLINE_POINTS])
    wanted = Q(pk__in=[])
    for pk, branch, since in Repository.objects.filter(pk__in=[each.pk for each in repositories]).values_list(
        "pk", "default_branch", oldest
    ):
        wanted |= Q(repository=pk, branch=branch, position__gte=since or 0)
    series = defaultdict(list)
    for *_, pk, figure in sorted(_points().filter(wanted).values_list(*OLDEST_FIRST, "repository", "figure")):
        if (percent := figure.percent) is not None:
            series[pk].append(float(percent))
    return {pk: _polyline(values[-SPARKLINE_POINTS:]) for pk, values in series.items() if len(values) > 1}


def _points() -> QuerySet[Build]:
    return Build.objects.filter(COUNTS_FOR_BRANCH, pull_request=None)


def _columns(newest_first: Iterable[Sequence[float]], width: int) -> NDArray[np.float64]:
    """An array for each column, oldest first."""
    return np.fromiter(chain.from_iterable(newest_first), float).reshape(-1, width)[::-1].T


def _failed(verdicts: Sequence[Verdict | None]) -> bool:
    return False in [verdict.passed for verdict in verdicts if verdict]


def _percent(figure: Figure) -> float:
    """As `Figure.percent`, whose exact fractions are too slow for every build of a long history."""
    totals = figure.totals
    if figure.count_branches:
        return 100 * (totals.covered_lines + totals.covered_branches) / (totals.relevant_lines + totals.branches)
    return 100 * totals.covered_lines / totals.relevant_lines


def _line(places: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in places)


def _shares(points: Sequence[Point | ImportedPoint], *, by_time: bool) -> list[float]:
    """How far along the axis each point lies, from 0 to 1. One that is dated before its ancestor stays after it."""
    even = [index / max(len(points) - 1, 1) for index in range(len(points))]
    times = list(accumulate((point.at for point in points), max))
    if not (by_time and (length := times[-1] - times[0])):
        return even
    timed = ((time - times[0]) / length for time in times)
    return [_EVEN_SHARE * one + (1 - _EVEN_SHARE) * other for one, other in zip(even, timed, strict=True)]


def _polyline(values: Sequence[float]) -> str:
    middle, height = (min(values) + max(values)) / 2, max(max(values) - min(values), 1)
    step = 100 / (len(values) - 1)
    return " ".join(f"{n * step:.1f},{50 - 100 * (value - middle) / height:.1f}" for n, value in enumerate(values))


def round_ticks(low: float, high: float) -> list[float]:
    """Round values that enclose the data and span a point at least, so that noise looks like noise."""
    margin = max(1 - (high - low), 0) / 2
    low, high = max(low - margin, 0), min(high + margin, 100)
    step = next(step for step in _STEPS if ceil(high / step) - floor(low / step) <= 4)
    return [index * step for index in range(floor(low / step), ceil(high / step) + 1)]
