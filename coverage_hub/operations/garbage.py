"""Deleting the stored bytes that nothing names any more. Only what is new or was let go is looked at."""

import time
from collections import defaultdict

from django.apps import apps
from django.db import transaction
from django.db.models import Exists, Model, OuterRef, Q
from django.utils import timezone

from coverage_hub.builds import blobs
from coverage_hub.builds.batches import batched
from coverage_hub.builds.models import Blob, Build, Job, Source, Waiver
from coverage_hub.builds.models.build import UNSWEPT
from coverage_hub.builds.models.content import KEPT, ORPHANED
from coverage_hub.builds.models.fields import blob_columns
from coverage_hub.engine.verdict.claims import Claim
from coverage_hub.repos.models import Repository

__all__ = ["blob_columns", "collect_blobs", "collect_sources", "make_way"]

_BLOBS_AT_ONCE, _BUILDS_AT_ONCE = 50, 100
_MOST_WAIVERS = 200


def make_way() -> None:
    """SQLite's writers poll for the lock, so one that never pauses would starve the rest."""
    time.sleep(0.05)


def collect_blobs() -> int:
    """Each blob past its grace is deleted, or else marked as kept until a row releases it."""
    count = 0
    # A deleted delta releases its keyframe, which the second pass then finds.
    for _ in range(2):
        # Storing or releasing a blob moves its time past this one, and each statement checks that again.
        due = Blob.objects.filter(touched_at__lt=timezone.now() - blobs.GRACE)
        for digests in batched(list(due.values_list("digest", flat=True)), _BLOBS_AT_ONCE):
            batch = due.filter(digest__in=digests)
            with transaction.atomic():
                batch.filter(_named()).update(touched_at=KEPT)
                keyframes = [each for each in batch.values_list("keyframe", flat=True) if each]
                count += batch.exclude(_named()).delete()[0]
                blobs.release(keyframes)
            make_way()
    return count


def _named() -> Q:
    columns: list[tuple[type[Model], str]] = [(Blob, "keyframe")]
    columns += [(model, column) for model in apps.get_models() for column in blob_columns(model)]
    naming = (model._base_manager.filter(**{column: OuterRef("pk")}) for model, column in columns)
    return Q(*map(Exists, naming), _connector=Q.OR)


def collect_sources(repository_id: int) -> int:
    """Sources are named inside listings. Those of a branch's build are marked as kept, and neither is read again."""
    sweep = _Sweep(repository_id)
    sweep.keep_for_new_builds()
    sweep.spare(Q())
    sweep.spare_waived()
    sweep.keep_orphans()
    return sweep.delete_the_rest()


class _Sweep:
    """Another sweep, uploads and deletions may all run beside this one."""

    def __init__(self, repository_id: int) -> None:
        self._repository_id, self._started = repository_id, timezone.now()
        self._builds = Build.objects.filter(repository_id=repository_id)
        self._unswept = self._builds.filter(UNSWEPT)
        # Builds are listed first. A source that comes later has its build judged again, which `requests` shows.
        lasting = self._unswept.filter(pull_request=None, settled=True).order_by("id")
        self._requests = dict(lasting.values_list("pk", "requests"))
        based = self._unswept.filter(base__swept=True)
        self._bases = sorted(set(based.values_list("base__pk", flat=True)))
        sources = Source.objects.filter(repository_id=repository_id).values_list("pk", "blob_id", "md5")
        orphans = list(sources.filter(kept_by=ORPHANED))
        self._by_digest = {
            digest: pk for pk, *digests in (*sources.filter(kept_by=None), *orphans) for digest in digests
        }
        self._unnamed, self._orphans = set(self._by_digest.values()), {pk for pk, _, _ in orphans}
        self._read: set[str] = set()

    def keep_for_new_builds(self) -> None:
        """And for the bases of new builds, as a later upload may have brought what its base lacked."""
        for batch in batched(list(self._requests), _BUILDS_AT_ONCE):
            self._keep(batch)
        for batch in batched(self._bases if self._unnamed else (), _BUILDS_AT_ONCE):
            self._keep(batch)

    def spare(self, among: Q) -> None:
        builds = self._unswept.filter(among).values_list("pk", flat=True) if self._unnamed else ()
        for batch in batched(list(builds), _BUILDS_AT_ONCE):
            self._claim(batch)

    def spare_waived(self) -> None:
        """A waiver finds its lines again by the sources of its build, which it outlives."""
        waivers = Waiver.objects.filter(repository=self._repository_id, withdrawn_at=None).exclude(build__expired=False)
        newest = waivers.order_by("-id").values_list("claim", "listing")[:_MOST_WAIVERS] if self._unnamed else ()
        claims = blobs.values((claim for claim, _ in newest), Claim)
        for claim, listing in newest:
            digests = map(blobs.listing(listing).digests.get, claims[claim].relevant)
            self._unnamed -= {self._by_digest[each] for each in digests if each in self._by_digest}

    def keep_orphans(self) -> None:
        """Only a deleted build's sources can have every other build read."""
        swept = self._builds.filter(swept=True).order_by("-id").values_list("pk", flat=True)
        for batch in batched(list(swept) if self._unnamed & self._orphans else (), _BUILDS_AT_ONCE):
            if self._unnamed & self._orphans:
                self._keep(batch)

    def delete_the_rest(self) -> int:
        count = 0
        for batch in batched(sorted(self._unnamed)):
            with transaction.atomic():
                Repository.lock(self._repository_id)
                self.spare(Q(settled=False) | Q(last_upload_at__gte=self._started))  # These have arrived meanwhile.
                doomed = self._unnamed.intersection(batch)
                # Another sweep may have marked one since it was listed.
                unmarked = Q(pk__in=doomed, kept_by=None) | Q(pk__in=doomed & self._orphans, kept_by=ORPHANED)
                count += Source.objects.filter(unmarked).delete()[0]
            make_way()
        return count

    def _keep(self, builds: list[int]) -> None:
        named, new = self._claim(builds), {pk: self._requests.pop(pk) for pk in builds if pk in self._requests}
        if not (new or any(named.values())):
            return
        with transaction.atomic():
            Repository.lock(self._repository_id)
            lasting = dict(Build.objects.filter(pk__in=builds, pull_request=None).values_list("pk", "requests"))
            for pk in named:
                for sources in batched(named[pk]):
                    Source.objects.filter(pk__in=sources).update(kept_by=pk if pk in lasting else ORPHANED)
            Build.objects.filter(pk__in=[pk for pk in new if lasting.get(pk) == new[pk]]).update(swept=True)
        make_way()

    def _claim(self, builds: list[int]) -> dict[int, set[int]]:
        """For each build, the sources that it names and nothing before it did."""
        named: defaultdict[int, set[int]] = defaultdict(set)
        for pk, listing in _listings(builds) if self._unnamed else ():
            if listing and listing not in self._read:
                self._read.add(listing)
                digests = self._by_digest.keys() & blobs.listing(listing).digests.values()
                named[pk] |= self._unnamed.intersection(map(self._by_digest.__getitem__, digests))
                self._unnamed -= named[pk]
        return named


def _listings(builds: list[int]) -> list[tuple[int, str]]:
    own = Build.objects.filter(pk__in=builds)
    of_jobs = Job.objects.filter(build__in=builds).order_by().values_list("build", "listing")
    return sorted([*own.values_list("pk", "tree"), *own.values_list("pk", "listing"), *of_jobs])
