"""Repositories and teams, ranked by how their coverage has moved. The caller passes those that the visitor may read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Self

from django.db.models import Count, Expression, F, FilteredRelation, FloatField, Max, Q, QuerySet, Sum
from django.db.models.functions import Cast, Lower, NullIf

from coverage_hub.engine.figure import Figure
from coverage_hub.engine.totals import Totals, percent
from coverage_hub.insights import series
from coverage_hub.insights.models import Rollup
from coverage_hub.repos.models import Repository

SORTS = ("change", "coverage", "new", "name")  # Each puts the worst first, and with "-" before it the best.
FILTERS = {"all": "All", "falling": "Falling", "rising": "Rising", "unmeasured": "No figure"}

_COUNTS = ("covered", "relevant", "covered_before", "relevant_before", "builds", "new_lines", "new_covered")


@dataclass
class Standing:
    """One rollup, or the sum of several."""

    covered: int
    relevant: int
    covered_before: int
    relevant_before: int
    builds: int
    new_lines: int
    new_covered: int
    known_days: int
    repositories: int = 1
    percents: Sequence[float] = field(default=())  # At the start of the period, and at the end of each day.

    @classmethod
    def of(cls, rollup: Rollup) -> Self:
        counts = {name: getattr(rollup, name) for name in _COUNTS}
        return cls(**counts, known_days=rollup.known_days, percents=_percents([rollup.series], rollup.days))

    @property
    def figure(self) -> Figure:
        return Figure(Totals(0, self.relevant, self.covered), Totals(0, self.relevant_before, self.covered_before))

    @property
    def new_percent(self) -> Fraction | None:
        return percent(self.new_covered, self.new_lines)


def rank_repositories(
    repositories: QuerySet[Repository], team: str, days: int, sort: str, show: str
) -> QuerySet[Repository]:
    """With a team, only those in which it owns files. One that has no figure comes last in any order."""
    rollup = FilteredRelation("rollups", condition=Q(rollups__team=team, rollups__days=days))
    ranked: QuerySet[Any] = repositories.alias(rollup=rollup).alias(**_measures("rollup__"))
    if team:
        ranked = ranked.filter(rollup__isnull=False)
    return ranked.filter(_shown(show)).order_by(_order(sort, "slug"), Lower("slug"))


def rank_teams(repositories: QuerySet[Repository], days: int, sort: str, show: str, search: str = "") -> QuerySet[Any]:
    """Rows for `team_standings`."""
    rollups = _rollups(repositories, days).exclude(team="").filter(team__icontains=search)
    sums = rollups.values("team").annotate(repositories=Count("id"), **{f"all_{each}": Sum(each) for each in _COUNTS})
    sums = sums.annotate(most_known_days=Max("known_days"))
    return sums.alias(**_measures("all_")).filter(_shown(show)).order_by(_order(sort, "team"), "team")


def repository_rollups(repositories: Iterable[Repository], team: str, days: int) -> dict[int, Rollup]:
    found = Rollup.objects.filter(repository__in=repositories, team=team, days=days)
    return {each.repository_id: each for each in found}


def team_standings(
    rows: Sequence[dict[str, Any]], repositories: QuerySet[Repository], days: int
) -> dict[str, Standing]:
    packed = defaultdict(list)
    wanted = _rollups(repositories, days).filter(team__in=[row["team"] for row in rows])
    for team, its_series in wanted.values_list("team", "series"):
        packed[team].append(its_series)
    return {
        row["team"]: Standing(
            **{each: int(row[f"all_{each}"]) for each in _COUNTS},
            known_days=row["most_known_days"],
            repositories=row["repositories"],
            percents=_percents(packed[row["team"]], days),
        )
        for row in rows
        if row["team"] in packed
    }


def total(repositories: QuerySet[Repository], team: str, days: int) -> Standing | None:
    """Of all their lines together, so a large repository weighs more."""
    columns = "series", "builds", "new_lines", "new_covered", "known_days"
    if not (rows := list(_rollups(repositories, days).filter(team=team).values_list(*columns))):
        return None
    packed, builds, new_lines, new_covered, known_days = zip(*rows, strict=True)
    daily = series.total(packed, days)
    (covered_before, relevant_before), (covered, relevant) = daily[0].tolist(), daily[-1].tolist()
    counts = covered, relevant, covered_before, relevant_before, sum(builds), sum(new_lines), sum(new_covered)
    return Standing(*counts, max(known_days), len(rows), (100 * daily[:, 0] / daily[:, 1]).tolist())


def _rollups(repositories: QuerySet[Repository], days: int) -> QuerySet[Rollup]:
    return Rollup.objects.filter(repository__in=repositories, days=days)


def _percents(packed: Iterable[bytes | memoryview], days: int) -> list[float]:
    daily = series.total(packed, days)
    return [100 * covered / relevant for covered, relevant in daily.tolist()]


def _measures(prefix: str) -> dict[str, Any]:
    def share(part: str, whole: str) -> Expression:
        return Cast(prefix + part, FloatField()) / Cast(NullIf(prefix + whole, 0), FloatField())

    now = share("covered", "relevant")
    return {
        "coverage": now,
        "change": now - share("covered_before", "relevant_before"),
        "new": share("new_covered", "new_lines"),
    }


def _shown(show: str) -> Q:
    moving = {"falling": Q(change__lt=0), "rising": Q(change__gt=0)}
    return (moving | {"unmeasured": Q(coverage=None), "measured": Q(coverage__isnull=False)}).get(show, Q())


def _order(sort: str, name: str) -> Any:
    key = sort.removeprefix("-")
    column = Lower(name) if key == "name" else F(key)
    return column.desc(nulls_last=True) if sort.startswith("-") else column.asc(nulls_last=True)
