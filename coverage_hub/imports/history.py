"""The imported points of a branch, as pages and the API read them."""

from datetime import datetime

from django.db.models import Count, Exists, OuterRef, QuerySet

from coverage_hub.builds.models import Build
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH
from coverage_hub.imports.models import ImportedPoint
from coverage_hub.repos.models import Repository


def services_of(repository: Repository) -> set[str]:
    """Those that an import has been started from."""
    return set(repository.import_cursors.values_list("service", flat=True))


def present_name(repository: Repository, branch: str) -> str:
    """For a branch that has no build, which `refs.find_branch` cannot find."""
    return _successors(repository).get(branch, branch)


def of_branch(repository: Repository, branch: str) -> QuerySet[ImportedPoint]:
    """With those of the names that it had before."""
    successors = _successors(repository)
    names = [name for name in (branch, *successors) if successors.get(name, name) == branch and name.isprintable()]
    return repository.imported_points.filter(branch__in=names)


def without_builds(points: QuerySet[ImportedPoint], branch: str) -> QuerySet[ImportedPoint]:
    """Less the commits for which the branch has a point of the hub's own."""
    same = Build.objects.filter(repository=OuterRef("repository"), commit=OuterRef("commit"))
    return points.exclude(Exists(same.filter(COUNTS_FOR_BRANCH, pull_request=None, branch=branch)))


def stretches(
    points: QuerySet[ImportedPoint], services: set[str], before: datetime | None
) -> list[QuerySet[ImportedPoint]]:
    """Each service's points, newest service first, cut so that none overlap: each service counts in its own way."""
    if before:
        points = points.filter(at__lt=before)
    dates = {service: points.filter(service=service).values_list("at", flat=True) for service in services}
    ends = [(end, service) for service in services if (end := dates[service].order_by("-at").first())]
    if not ends:
        return []
    service = max(ends)[1]
    others = {other for _, other in ends} - {service}
    earlier = stretches(points, others, dates[service].order_by("at").first()) if others else []
    return [points.filter(service=service), *earlier]


def misplaced_on(repository: Repository) -> str | None:
    """If the default branch has no imported points, the branch that has the most."""
    if of_branch(repository, repository.default_branch).exists():
        return None
    branches = repository.imported_points.values_list("branch").annotate(points=Count("*"))
    return next((branch for branch, _ in branches.order_by("-points", "branch")[:1]), None)


def _successors(repository: Repository) -> dict[str, str]:
    """The branch that each former name leads to. `builds.default_branch` describes the stored form."""
    entries = (each.partition(":") for each in repository.former_default_branches)
    return {former: now or repository.default_branch for former, _, now in entries}
