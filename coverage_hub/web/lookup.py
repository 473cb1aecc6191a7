"""What a URL names, if this visitor may see it. Anything else is the same 404, whether or not it exists."""

import re

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from coverage_hub.builds import refs
from coverage_hub.builds.models import Build, Job, PullRequest
from coverage_hub.builds.models.build import BEST_FIRST
from coverage_hub.repos.access import Viewer
from coverage_hub.repos.models import Owner, Repository


def repositories(request: HttpRequest, *, maintained: bool = False) -> QuerySet[Repository]:
    viewer = Viewer(request.user)
    return viewer.maintained() if maintained else viewer.source_readable()


def repository(request: HttpRequest, slug: str, *, maintained: bool = False) -> Repository:
    """By its name or a former one, in any case."""
    if not slug.isprintable():
        raise Http404
    return get_object_or_404(repositories(request, maintained=maintained), names__slug=slug.lower())


def maintained_scope(viewer: Viewer, slug: str) -> Repository | Owner:
    """A repository's present name comes before an owner's, and its former names after."""
    if not slug.isprintable():
        raise Http404
    named = viewer.maintained().filter(names__slug=(slug := slug.lower())).first()
    if named and named.slug.lower() == slug:
        return named
    if found := viewer.maintained_owners().filter(slug=slug).first() or named:
        return found
    raise Http404


def build(request: HttpRequest, build_id: int, *, maintained: bool = False) -> Build:
    builds = Build.objects.filter(repository__in=repositories(request, maintained=maintained))
    return get_object_or_404(builds.select_related("repository", "base"), pk=build_id)


def job(request: HttpRequest, job_id: int) -> Job:
    jobs = Job.objects.filter(build__repository__in=repositories(request))
    return get_object_or_404(jobs.select_related("build__repository", "upload", "carried_from"), pk=job_id)


def builds_of_commit(repository: Repository, sha: str) -> list[Build]:
    """The first ten of `all_builds_of_commit`."""
    return list(all_builds_of_commit(repository, sha)[:10])


def all_builds_of_commit(repository: Repository, sha: str) -> QuerySet[Build]:
    """By a whole or short id, tested itself or as a pull request's head. The best one to show comes first."""
    if not re.fullmatch(r"[0-9a-f]{4,64}", sha := sha.lower()):
        return repository.builds.none()
    return refs.at_commit(repository.builds.all(), sha).select_related("repository", "base").order_by(*BEST_FIRST)


def newer_builds(*builds: Build) -> list[Build]:
    """The newest build of each pull request that one of these is an older build of."""
    if not (numbers := {build.pull_request for build in builds} - {None}):
        return []
    pulls = PullRequest.objects.filter(repository=builds[0].repository_id, number__in=numbers).select_related("latest")
    return [pull.latest for pull in pulls if pull.latest and pull.latest not in builds]


def can_maintain(request: HttpRequest, repository: Repository) -> bool:
    return repositories(request, maintained=True).filter(pk=repository.pk).exists()
