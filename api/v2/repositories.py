"""Repositories, their branches, and coverage over time."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, ChoiceField, DateTimeField, IntegerField

from api.v2 import lookup, paging
from api.v2.authentication import viewer_of
from api.v2.forms import RepositoryQuery, optional_text
from api.v2.routes import Query, reads
from api.v2.serializers import FigureSerializer, PageUrl, Serializer
from coverage_hub.builds import refs, slice_lookup
from coverage_hub.builds.models import Branch, Build, Slice
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH, DATED_AT, OLDEST_FIRST
from coverage_hub.engine.errors import InputError
from coverage_hub.repos.models import Repository, Visibility


class RepositoriesQuery(Serializer):
    owner = optional_text("Such as `github/acme`. Its subgroups are included.")
    q = optional_text("Only slugs that contain this, in any letter case. Spaces are ignored.")
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class BranchesQuery(RepositoryQuery):
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class BranchSearchQuery(BranchesQuery):
    q = optional_text("Only names that contain this, in any letter case.")


class TrendQuery(BranchesQuery):
    branch = optional_text("By default, the default branch.")
    flag = optional_text("This flag's figures in place of the whole.")
    component = optional_text("This component's figures in place of the whole.")
    team = optional_text("This team's figures in place of the whole: `@acme/payments`, or `unowned`.")
    since = DateTimeField(required=False, help_text="Commits from this time on. A date alone is midnight, UTC.")
    until = DateTimeField(required=False, help_text="Before this time.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if sum(bool(attrs[kind]) for kind in Slice.Kind.values) > 1:
            raise InputError("invalid_field", "Give only one of `flag`, `component` and `team`.")
        return attrs


class PointSerializer(FigureSerializer):
    """The figures of a complete, trusted build of a branch."""

    build = IntegerField(source="pk")
    url = PageUrl(help_text="The build's page.")
    commit = CharField()
    created_at = DateTimeField()
    committed_at = DateTimeField(allow_null=True, help_text="Null if no client or forge has reported it.")


class RepositorySerializer(Serializer):
    slug = CharField(source="repository.slug")
    url = PageUrl("repository")
    public = BooleanField(source="repository.public")
    visibility = ChoiceField(Visibility.values, source="repository.visibility")
    default_branch = CharField(source="repository.default_branch")
    coverage = PointSerializer(allow_null=True, help_text="The default branch's coverage, as on its badge.")


class BranchSerializer(Serializer):
    name = CharField()
    updated_at = DateTimeField()
    latest_build = IntegerField(
        source="latest_id", allow_null=True, help_text="The build of its newest commit, in any state."
    )
    coverage = PointSerializer(source="measured", allow_null=True, help_text="As its badge shows.")


@reads("List repositories", paging.page_of(RepositorySerializer), RepositoriesQuery)
def list_repositories(request: Request, query: Query) -> paging.Page:
    """All that the caller may read, by slug."""
    found = (
        viewer_of(request).readable().filter(slug__icontains="".join(query["q"].split()))
    )  # Pages write "acme / shop".
    if owner := query["owner"].strip("/").lower():
        found = found.filter(Q(owner__slug=owner) | Q(owner__slug__startswith=f"{owner}/"))
    page = paging.in_order(request, found.order_by("slug"), query)
    return paging.Page(_with_coverage(page.results), page.next)


@reads("Get a repository", RepositorySerializer)
def get_repository(request: Request, slug: str) -> dict[str, object]:
    """The slug keeps its slashes. One that the repository had before works too."""
    return _with_coverage([lookup.repository(viewer_of(request), slug)])[0]


@reads("List branches", paging.page_of(BranchSerializer), BranchSearchQuery)
def list_branches(request: Request, query: Query) -> paging.Page:
    """The most recently built first."""
    branches = lookup.repository(viewer_of(request), query["repo"]).branches.select_related("measured")
    branches = branches.filter(name__icontains=query["q"])
    return paging.in_order(request, branches.order_by("-updated_at", "-pk"), query)


@reads("Get a trend", paging.page_of(PointSerializer), TrendQuery)
def get_trend(request: Request, query: Query) -> paging.Page:
    """A point for each complete, trusted build of a branch, newest commit first. Pull requests have none."""
    repository = lookup.repository(viewer_of(request), query["repo"])
    branch = refs.find_branch(repository, query["branch"])
    builds = Build.objects.filter(repository=repository, branch=branch.name) if branch else Build.objects.none()
    builds = builds.filter(COUNTS_FOR_BRANCH, pull_request=None).alias(at=DATED_AT)
    builds = builds.only("commit", "created_at", "committed_at", "figure", *OLDEST_FIRST)
    span = {"at__gte": query.get("since"), "at__lt": query.get("until")}
    builds = builds.filter(**{bound: time for bound, time in span.items() if time})
    if not (key := slice_lookup.named_in(query)):
        return paging.newest_commit_first(request, builds, query)

    sliced = builds.filter(slices__kind=key.kind, slices__name=key.name).annotate(part=F("slices__figure"))
    page = paging.newest_commit_first(request, sliced, query)
    for build in page.results:
        build.figure = build.part
    return page


def _with_coverage(repositories: Sequence[Repository]) -> list[dict[str, object]]:
    defaults = Branch.objects.filter(repository__in=repositories, name=F("repository__default_branch"))
    measured = {branch.repository_id: branch.measured for branch in defaults.select_related("measured")}
    return [{"repository": each, "coverage": measured.get(each.pk)} for each in repositories]
