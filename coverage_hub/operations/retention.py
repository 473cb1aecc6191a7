"""What expires, and when. Figures never do. Every step is safe beside running work, and safe to repeat."""

import logging
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from coverage_hub.builds import blobs, flakes, upkeep
from coverage_hub.builds.models import Branch, Build, Dependency, Finish, Flake, Job, ResultSet, Upload
from coverage_hub.builds.models.build import UNSWEPT
from coverage_hub.builds.models.testing import WITH_MESSAGES
from coverage_hub.engine import codec
from coverage_hub.events.models import Delivery
from coverage_hub.operations import garbage
from coverage_hub.operations.models import HubState
from coverage_hub.repos.models import Repository

_EVERY, _RETRY_AFTER = timedelta(days=1), timedelta(hours=1)

logger = logging.getLogger(__name__)


def run_daily() -> None:
    """Every worker runs this, and the one that moves the due time first does the day's clean-up."""
    while True:
        try:
            now = timezone.now()
            if HubState.objects.filter(cleanup_due_at__lte=now).update(cleanup_due_at=now + _RETRY_AFTER):
                logger.info("Cleaned up: %s", clean_up())
        except Exception:
            logger.exception("The clean-up failed")
        connection.close()
        time.sleep(60)


def clean_up() -> dict[str, int]:
    """How many of each thing went."""
    now = timezone.now()
    repositories = list(Repository.objects.values_list("pk", flat=True))
    counts = {
        "pull request builds": sum(map(_expire_builds, repositories)),
        "raw uploads": _expire_payloads(),
        "test messages": _expire_messages(),
        "flaky tests": Flake.objects.filter(failed_in__created_at__lt=now - flakes.REMEMBERED_FOR).delete()[0],
        "sources": sum(map(garbage.collect_sources, repositories)),
        "blobs": garbage.collect_blobs(),
        "finish calls": Finish.objects.filter(created_at__lt=now - settings.BUILD_DEADLINE).delete()[0],
        "deliveries": _expire_deliveries(),
        "sessions": Session.objects.filter(expire_date__lt=now).delete()[0],
    }
    HubState.objects.update(cleaned_at=timezone.now(), cleanup_due_at=now + _EVERY)
    return counts


def _expire_payloads() -> int:
    if settings.KEEP_UPLOADS is None:
        return 0
    # As a range, this reads the index of payloads, which leaves out the uploads that have lost theirs.
    old = Upload.objects.filter(payload__gt="", created_at__lt=timezone.now() - settings.KEEP_UPLOADS, due_at=None)
    count = 0
    for batch in _draining(old):
        with transaction.atomic():
            blobs.release_all(batch)
            count += batch.update(payload="")
    return count


def _expire_messages() -> int:
    if settings.KEEP_TEST_MESSAGES is None:
        return 0
    old = ResultSet.objects.filter(WITH_MESSAGES, upload__created_at__lt=timezone.now() - settings.KEEP_TEST_MESSAGES)
    return sum(batch.update(messages=None) for batch in _draining(old))


def _expire_deliveries() -> int:
    if settings.KEEP_DELIVERIES is None:
        return 0
    old = Delivery.objects.filter(created_at__lt=timezone.now() - settings.KEEP_DELIVERIES)
    return sum(batch.delete()[0] for batch in _draining(old.exclude(state=Delivery.State.WAITING)))


def _expire_builds(repository_id: int) -> int:
    if settings.KEEP_PULL_REQUESTS is None:
        return 0
    live = Build.objects.filter(repository_id=repository_id, expired=False)
    old = live.filter(
        UNSWEPT,  # Every pull request's build is, and this has an index.
        ~Exists(live.filter(base=OuterRef("pk"))),
        ~Exists(Job.objects.filter(carried_from=OuterRef("pk"), build__expired=False)),
        ~Exists(Upload.objects.filter(build=OuterRef("pk"), due_at__isnull=False)),
        ~Exists(Branch.objects.filter(measured=OuterRef("pk"))),  # A push's build may have become a pull request's.
        pull_request__isnull=False,
        last_upload_at__lt=timezone.now() - settings.KEEP_PULL_REQUESTS,
        due_at=None,
    )
    count = 0
    for batch in _draining(old):
        with transaction.atomic():
            Repository.lock(repository_id)
            for build_id in list(batch.values_list("pk", flat=True)):
                _expire(build_id)
                count += 1
    return count


def _expire(build_id: int) -> None:
    # With its key gone, a late upload starts a new build instead of joining one that can no longer be judged.
    marks = {"expired": True, "summed": [], "key": codec.digest("expired", build_id)}
    upkeep.release_blobs(Build.objects.filter(pk=build_id))
    Dependency.objects.filter(build=build_id).delete()
    Build.objects.filter(pk=build_id).update(**marks, **dict.fromkeys(garbage.blob_columns(Build), ""))
    Job.objects.filter(build=build_id).update(**dict.fromkeys(garbage.blob_columns(Job), ""))
    Upload.objects.filter(build=build_id).update(payload="", wanted_sources={})
    ResultSet.objects.filter(upload__build=build_id).update(suite="", timings="", messages=None)


def _draining(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """A few at a time, so that no upload waits long for a lock. Each batch still carries the conditions."""
    while ids := list(rows.values_list("pk", flat=True)[:100]):
        yield rows.filter(pk__in=ids)
        garbage.make_way()
