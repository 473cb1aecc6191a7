"""The flag, component or team that a query names, and its figures on a branch."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db.models import QuerySet

from coverage_hub.builds import teams
from coverage_hub.builds.models import Build, Slice
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH, NEWEST_FIRST

RECENT_BUILDS = 500  # A flag that none of a branch's last builds has is no longer in use.


class SliceKey(NamedTuple):
    """What a slice is known by from one build to the next."""

    kind: str
    name: str


def named_in(query: Mapping[str, object]) -> SliceKey | None:
    """By `flag`, `component` or `team`, whichever comes first."""
    for kind in Slice.Kind.values:
        if text := str(query.get(kind, "")).replace("\0", "\ufffd"):
            return SliceKey(kind, teams.named(text) if kind == Slice.Kind.TEAM else text)
    return None


def of_build(build_id: int, key: SliceKey) -> Slice | None:
    return Slice.objects.filter(build=build_id, **key._asdict()).first()


def latest(build: Build, key: SliceKey, *, only_recent: bool = False) -> Slice | None:
    """From the newest build of this one's branch that has it. A nightly flag is absent from most builds."""
    builds = _of_its_branch(build)
    if only_recent:
        builds = Build.objects.filter(pk__in=builds.values("pk")[:RECENT_BUILDS]).order_by(*NEWEST_FIRST)
    found = builds.filter(slices__kind=key.kind, slices__name=key.name).values("slices__pk")[:1]
    return Slice.objects.filter(pk__in=found).first()


def in_use(build: Build) -> list[SliceKey]:
    """The build's own, and the flags of its branch's recent builds."""
    recent = _of_its_branch(build).values("pk")[:RECENT_BUILDS]
    flags = Slice.objects.filter(build__in=recent, kind=Slice.Kind.FLAG).values_list("kind", "name")
    return sorted(map(SliceKey._make, flags.union(build.slices.values_list("kind", "name"))))


def _of_its_branch(build: Build) -> QuerySet[Build]:
    builds = Build.objects.filter(repository=build.repository_id, branch=build.branch, pull_request=None)
    return builds.filter(COUNTS_FOR_BRANCH).order_by(*NEWEST_FIRST)
