"""History that was imported from Codecov or Coveralls."""

from rest_framework.request import Request
from rest_framework.serializers import CharField, DateTimeField, FloatField, IntegerField

from api.v2 import lookup, paging
from api.v2.authentication import viewer_of
from api.v2.forms import RepositoryQuery, optional_text
from api.v2.routes import Query, reads
from api.v2.serializers import Serializer
from coverage_hub.builds import refs
from coverage_hub.imports import history


class ImportedQuery(RepositoryQuery):
    branch = optional_text("By default, the default branch.")
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class ImportedPointSerializer(Serializer):
    """A commit's totals as another service had them."""

    service = CharField(help_text="`codecov` or `coveralls`.")
    commit = CharField()
    branch = CharField(help_text="As the service named it.")
    dated_at = DateTimeField(source="at", help_text="Codecov dates the commit, and Coveralls the build.")
    percent = FloatField(
        help_text="Line coverage, counting partial lines as covered. Without counts, the service's own figure."
    )
    covered_lines = IntegerField(allow_null=True)
    relevant_lines = IntegerField(allow_null=True, help_text="Null if the service gave only a percentage.")


@reads("List imported history", paging.page_of(ImportedPointSerializer), ImportedQuery)
def list_imported_points(request: Request, query: Query) -> paging.Page:
    """A branch's points from Codecov or Coveralls, newest first. A commit that is in the branch's trend is left out."""
    repository = lookup.repository(viewer_of(request), query["repo"])
    branch = refs.find_branch(repository, query["branch"])
    name = branch.name if branch else history.present_name(repository, query["branch"] or repository.default_branch)
    points = history.without_builds(history.of_branch(repository, name), name)
    return paging.in_order(request, points.order_by("-at", "-pk"), query)
