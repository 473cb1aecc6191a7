"""What people call a build: its branch or tag, its pull request, its number, its commit or its address."""

import re

from django.db.models import Case, QuerySet, When

from coverage_hub.builds import refs
from coverage_hub.builds.models import Build
from coverage_hub.builds.models.build import BEST_FIRST, COUNTS_FOR_BRANCH
from coverage_hub.repos.models import Repository

_MOST_CANDIDATES = 50
# A later run of a commit may be pending, incomplete or skipped, and must not hide the one that measured it.
_MEASURED_FIRST = (Case(When(report="", then=2), When(COUNTS_FOR_BRANCH, settled=True, then=0), default=1), *BEST_FIRST)


def builds_named(repository: Repository, name: str) -> list[Build]:
    """One build, or several if a number or a short id fits several commits."""
    builds = repository.builds.all()
    if address := re.fullmatch(r"(?:https?://[^/]+)?/builds/([0-9]{1,18})", name):
        return list(builds.filter(pk=address[1]))
    if number := re.fullmatch(r"[#!]([0-9]{1,9})", name):
        return _of_pull_request(repository, int(number[1]))
    name = re.sub(r"^refs/(?:heads|tags)/(?=.)", "", name)
    branch = refs.find_branch(repository, name)  # A tag's build is kept as a branch's.
    if branch and (build := branch.measured or branch.latest):
        return [build]
    return (
        _of_source_branch(repository, name)
        or _best_of_each_commit(builds.filter(number=name))
        or (_best_of_each_commit(refs.at_commit(builds, name)) if re.fullmatch(r"[0-9a-fA-F]{4,64}", name) else [])
    )


def name_of(build: Build) -> str:
    """The plainest name that means this very build. Its number will not do, as numbers repeat between branches."""
    names = (f"#{build.pull_request}" if build.pull_request else build.branch, build.subject[:7])
    fitting = (name for name in names if name and builds_named(build.repository, name) == [build])
    return next(fitting, build.get_absolute_url())


def _of_pull_request(repository: Repository, number: int) -> list[Build]:
    found = repository.pull_requests.filter(number=number).select_related("measured", "latest").first()
    return [build] if found and (build := found.measured or found.latest) else []


def _of_source_branch(repository: Repository, name: str) -> list[Build]:
    builds = repository.builds.filter(branch=name).exclude(pull_request=None).order_by("-trusted", "-id")
    number = builds.values_list("pull_request", flat=True).first()
    return _of_pull_request(repository, number) if number else []


def _best_of_each_commit(builds: QuerySet[Build]) -> list[Build]:
    best: dict[str, Build] = {}
    for build in builds.order_by(*_MEASURED_FIRST)[:_MOST_CANDIDATES]:
        best.setdefault(build.subject, build)
    return [build for build in best.values() if build.trusted] or list(best.values())
