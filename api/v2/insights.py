"""Where coverage is falling, and what to test first."""

from django.db.models import Q
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, ChoiceField, FloatField, IntegerField

from api.v2 import lookup, paging
from api.v2.authentication import viewer_of
from api.v2.forms import RepositoryQuery, optional_text
from api.v2.routes import Query, reads
from api.v2.serializers import Serializer, texts
from coverage_hub.builds import refs, teams
from coverage_hub.engine.errors import InputError
from coverage_hub.insights import priorities, ranking
from coverage_hub.insights.models import PERIODS
from coverage_hub.insights.ranking import Standing


class RankingQuery(Serializer):
    owner = optional_text("Only this owner's repositories, such as `github/acme`, with its subgroups.")
    by = ChoiceField(["repository", "team"], default="repository", help_text="What to rank.")
    team = optional_text("By repository: only this team's files.")
    days = ChoiceField([str(each) for each in PERIODS], default="30", help_text="The period.")
    sort = ChoiceField(
        [*ranking.SORTS, *(f"-{each}" for each in ranking.SORTS)],
        default="change",
        help_text="The lowest first, or with `-` the highest.",
    )
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class StandingSerializer(Serializer):
    """The default branch of a repository, or a team's files on several, over a period."""

    name = CharField(help_text="A slug, a team, or `unowned`.")
    percent = FloatField(source="standing.figure.percent")
    change = FloatField(source="standing.figure.delta", help_text="In points, since the period or the first build.")
    days = IntegerField(source="standing.known_days", help_text="How much of the period has figures.")
    covered = IntegerField(source="standing.covered", help_text="Lines, and branch outcomes where those count.")
    relevant = IntegerField(source="standing.relevant")
    builds = IntegerField(source="standing.builds", help_text="In the period.")
    new_lines = IntegerField(source="standing.new_lines", help_text="Added or edited in the period.")
    new_covered = IntegerField(
        source="standing.new_covered", help_text="New lines that were covered when they were added."
    )


class PrioritiesQuery(RepositoryQuery):
    team = optional_text("Only this team's files, or `unowned`.")


class PrioritySerializer(Serializer):
    """A function with uncovered lines."""

    name = CharField()
    path = CharField()
    first_line = IntegerField()
    last_line = IntegerField()
    missed_lines = IntegerField()
    relevant_lines = IntegerField()
    changes = IntegerField(help_text="The recent changes of the branch that added or edited a line of it.")
    score = IntegerField(help_text="`missed_lines` * (`changes` + 1).")
    reason = CharField(help_text="A sentence that explains its rank.")
    teams = texts("Its owners.")


class PrioritiesSerializer(Serializer):
    """The default branch's untested functions, the highest score first."""

    build = IntegerField(allow_null=True, help_text="Null if the branch has no complete build.")
    results = PrioritySerializer(many=True, source="found.functions", help_text=f"At most {priorities.MOST_FUNCTIONS}.")
    changes = IntegerField(source="found.changes", help_text=f"The changes examined, within {priorities.DAYS} days.")
    unread_files = IntegerField(source="found.unread_files", help_text="Left out: no source, or an unknown language.")
    cut_short = BooleanField(source="found.is_cut_short", help_text="Files that were not read may hold more.")


@reads("Rank repositories or teams", paging.page_of(StandingSerializer), RankingQuery)
def get_ranking(request: Request, query: Query) -> paging.Page:
    """By default the largest fall first. What has no figure is left out."""
    repositories, days = viewer_of(request).readable(), int(query["days"])
    if owner := query["owner"].strip("/").lower():
        repositories = repositories.filter(Q(owner__slug=owner) | Q(owner__slug__startswith=f"{owner}/"))
    if query["by"] == "team":
        page = paging.in_order(request, ranking.rank_teams(repositories, days, query["sort"], "all"), query)
        standings = ranking.team_standings(page.results, repositories, days)
    else:
        team = teams.named(query["team"])
        page = paging.in_order(
            request, ranking.rank_repositories(repositories, team, days, query["sort"], "measured"), query
        )
        rollups = ranking.repository_rollups(page.results, team, days)
        standings = {each.slug: Standing.of(rollups[each.pk]) for each in page.results if each.pk in rollups}
    return paging.Page([{"name": name, "standing": each} for name, each in standings.items()], page.next)


@reads("List what to test first", PrioritiesSerializer, PrioritiesQuery)
def list_priorities(request: Request, query: Query) -> dict[str, object]:
    repository = lookup.repository(viewer_of(request), query["repo"])
    if not ((branch := refs.find_branch(repository)) and (build := branch.measured)):
        return {"build": None, "found": priorities.Priorities([], 0, 0, is_cut_short=False)}
    if (team := teams.named(query["team"])) and not build.slices.filter(kind="team", name=team).exists():
        raise InputError("not_found", f"No measured file of build {build.pk} belongs to {team}.")
    return {"build": build.pk, "found": priorities.rank(build, team)}
