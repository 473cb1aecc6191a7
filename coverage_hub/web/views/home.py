"""Repositories, ranked: all that a visitor may see, an owner's, or a team's."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import F, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from coverage_hub.builds import teams
from coverage_hub.builds.models import Branch, Build
from coverage_hub.insights import ranking
from coverage_hub.insights.ranking import Standing
from coverage_hub.repos.access import Viewer
from coverage_hub.repos.models import Repository
from coverage_hub.web import lookup, query
from coverage_hub.web.daily_chart import DailyChart
from coverage_hub.web.ranking import Controls, Scale
from coverage_hub.web.views.common import Context

PER_PAGE = 25


class _Row(NamedTuple):
    repository: Repository
    standing: Standing | None
    line: str
    measured: Build | None
    latest: Build | None  # Set if it or its tests failed, or it is not the one that the figures are from.


def home(request: HttpRequest) -> HttpResponse:
    context = {"can_add": request.user.is_superuser}
    return render(request, "pages/home.html", context | _listing(request, lookup.repositories(request)))


def owner(request: HttpRequest, slug: str) -> HttpResponse:
    repositories, context = of_owner(request, slug)
    team = teams.named(query.text(request, "team"))
    context |= _listing(request, repositories, team)
    if total := ranking.total(repositories, team, context["controls"].days):
        context |= {"total": total, "chart": DailyChart(total.percents)}
    return render(request, "pages/home.html", context | {"team": team})


def of_owner(request: HttpRequest, slug: str) -> tuple[QuerySet[Repository], Context]:
    """With the repositories of its subgroups."""
    if not slug.isprintable() or len(slug := slug.lower()) > 255:
        raise Http404
    repositories = lookup.repositories(request).filter(Q(owner__slug=slug) | Q(owner__slug__startswith=f"{slug}/"))
    can_maintain = Viewer(request.user).maintained_owners().filter(slug=slug).exists()
    if not can_maintain and not repositories.exists():
        raise Http404
    return repositories, {"owner_slug": slug, "can_add": can_maintain}


def _listing(request: HttpRequest, repositories: QuerySet[Repository], team: str = "") -> Context:
    controls = Controls.of(request)
    found = repositories.filter(slug__icontains="".join(controls.search.split()))  # Pages write "acme / shop".
    page = query.page(
        request, ranking.rank_repositories(found, team, controls.days, controls.sort, controls.show), PER_PAGE
    )
    shown = list(page)
    standings = {pk: Standing.of(each) for pk, each in ranking.repository_rollups(shown, team, controls.days).items()}
    scale = Scale(standings.values())
    return {"controls": controls, "page": page, "rows": list(_rows(shown, standings, scale)), "scale": scale}


def _rows(repositories: list[Repository], standings: dict[int, Standing], scale: Scale) -> Iterator[_Row]:
    branches = Branch.objects.filter(repository__in=repositories, name=F("repository__default_branch"))
    columns = [f"latest__{name}" for name in ("state", "settled", "verdict", "findings", "standing")]
    branches = branches.select_related("measured", "latest").only(
        "repository", "measured__created_at", "measured__committed_at", *columns
    )
    by_repository = {branch.repository_id: branch for branch in branches}
    for repository in repositories:
        standing, branch = standings.get(repository.pk), by_repository.get(repository.pk)
        measured, latest = (branch.measured, branch.latest) if branch else (None, None)
        is_plain = latest and latest == measured and _passed_plainly(latest)
        line = scale.line(standing) if standing else ""
        yield _Row(repository, standing, line, measured, None if is_plain else latest)


def _passed_plainly(build: Build) -> bool:
    return bool(build.settled and build.verdict and build.verdict.passed and not build.standing.tests_failed)
