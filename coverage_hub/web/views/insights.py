"""Teams, of a repository or across an owner's, and what to test first."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from coverage_hub.builds import blobs, teams
from coverage_hub.builds.caveats import caveats
from coverage_hub.builds.models import Branch, Slice
from coverage_hub.builds.refs import find_branch
from coverage_hub.insights import priorities, ranking
from coverage_hub.repos.models import Repository
from coverage_hub.web import lookup, query
from coverage_hub.web.ranking import Controls, Scale
from coverage_hub.web.views import home
from coverage_hub.web.views.common import Context, about_repository


def team_table(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        repository = lookup.repository(request, slug)
    except Http404:
        repositories, context = home.of_owner(request, slug)
        return render(request, "pages/teams.html", context | _table(request, repositories))
    context = about_repository(request, repository) | _table(request, Repository.objects.filter(pk=repository.pk))
    if (branch := find_branch(repository)) and (build := branch.measured):
        owners, file = teams.owners_of(build), teams.locate(repository, blobs.listing(build.listing))
        context |= {"build": build, "file": file and file[0], "owners": owners} | _notices(branch)
    return render(request, "pages/teams.html", context)


def test_first(request: HttpRequest, slug: str) -> HttpResponse:
    repository = lookup.repository(request, slug)
    context = about_repository(request, repository) | {"days": priorities.DAYS}
    if (branch := find_branch(repository)) and (build := branch.measured):
        team = teams.named(query.text(request, "team"))
        names = build.slices.filter(kind=Slice.Kind.TEAM).order_by("name").values_list("name", flat=True)
        context |= {"build": build, "team": team, "teams": list(names), "found": priorities.rank(build, team)}
        context |= _notices(branch)
    return render(request, "pages/test_first.html", context)


def _notices(branch: Branch) -> Context:
    later = branch.latest if branch.latest_id != branch.measured_id else None
    return {"later": later, "caveats": caveats(branch.measured)}


def _table(request: HttpRequest, repositories: QuerySet[Repository]) -> Context:
    controls = Controls.of(request)
    ranked = ranking.rank_teams(repositories, controls.days, controls.sort, controls.show, controls.search)
    page = query.page(request, list(ranked), home.PER_PAGE)
    standings = ranking.team_standings(list(page), repositories, controls.days)
    scale = Scale(standings.values())
    rows = [(team, standing, scale.line(standing)) for team, standing in standings.items()]
    return {"controls": controls, "page": page, "rows": rows, "scale": scale}
