"""Taking a row, holding it, and giving it back."""

import logging
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TypeVar

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from coverage_hub.repos.models import Repository
from coverage_hub.work.models import Work
from coverage_hub.work.restarts import keep_running

W = TypeVar("W", bound=Work)
logger = logging.getLogger(__name__)

# Sent when a task begins, and each time its lease is renewed. The sender is the row's model.
working = Signal()


class LeaseLostError(Exception):
    """Another worker has the row now, or the row is gone. Its result counts, and ours does not."""


def due(model: type[W]) -> QuerySet[W]:
    now = timezone.now()
    return model._default_manager.filter(Q(leased_until=None) | Q(leased_until__lt=now), due_at__lte=now)


def claim(model: type[W], row_id: int) -> W | None:
    """The attempt is counted now, as a worker that crashes can write nothing later."""
    lease, until = uuid.uuid4(), timezone.now() + settings.WORK_LEASE
    due(model).filter(pk=row_id).update(lease=lease, leased_until=until, attempts=F("attempts") + 1)
    return model._default_manager.select_related("repository").filter(pk=row_id, lease=lease).first()


@contextmanager
def holding(row: Work) -> Iterator[None]:
    """Renew the lease for as long as this process lives, so that it can be short."""
    done = threading.Event()
    deadline = time.monotonic() + settings.WORK_TIMEOUT.total_seconds()

    def renew() -> None:
        while not done.wait(min(settings.WORK_LEASE, settings.WORK_STUCK).total_seconds() / 4):
            if time.monotonic() > deadline:
                logger.error("%s %s ran past COVERAGE_HUB_WORK_TIMEOUT_SECONDS", type(row).__name__, row.pk)
                os._exit(1)  # A thread cannot be stopped, so a hang becomes a crash, and is counted as one.
            try:
                _ours(row).update(leased_until=timezone.now() + settings.WORK_LEASE)
                working.send_robust(type(row))
            except Error:
                logger.warning("Could not renew a lease", exc_info=True)
            finally:
                connection.close()

    keep_running("The renewal of a lease", renew)
    try:
        working.send_robust(type(row))
        yield
    finally:
        done.set()


@contextmanager
def completing(row: Work, *, again_at: datetime | None = None) -> Iterator[bool]:
    """The transaction that stores a result and gives the row back. Yields whether nothing new was asked meanwhile."""
    with transaction.atomic():
        Repository.lock(row.repository_id)
        up_to_date = _ours(row).filter(requests=row.requests).update(due_at=again_at)
        if not _ours(row).update(lease=None, leased_until=None, attempts=0):
            raise LeaseLostError
        yield bool(up_to_date)


def postpone(row: Work, delay: timedelta, *, counts: bool = True) -> None:
    """Give the row back unfinished. `counts` is whether this was one of its limited tries."""
    _ours(row).update(lease=None, leased_until=timezone.now() + delay, attempts=F("attempts") - int(not counts))


def break_all(model: type[Work]) -> None:
    """Safe at any time, as a worker that lost its lease cannot commit."""
    model._default_manager.filter(due_at__isnull=False, lease__isnull=False).update(lease=None, leased_until=None)


def _ours(row: W) -> QuerySet[W]:
    return type(row)._default_manager.filter(pk=row.pk, lease=row.lease)
