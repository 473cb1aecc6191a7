"""Prometheus' text format. Everything is read from the database, so any web process answers for the whole hub."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from importlib.metadata import version

import numpy as np
from django.conf import settings
from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from coverage_hub.builds.models import Build, Upload
from coverage_hub.events.models import Delivery
from coverage_hub.forges.models import Conversation, Forge, Posting
from coverage_hub.operations.models import HubState
from coverage_hub.operations.stuck import stuck_lanes
from coverage_hub.repos.models import Repository
from coverage_hub.work import lanes

_WINDOW = timedelta(minutes=15)
_QUANTILES = (0.5, 0.95, 1.0)
_RELEASE = version("coverage-hub")


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if token and not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        message = "Send COVERAGE_HUB_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(message, status=401, content_type="text/plain", headers={"WWW-Authenticate": "Bearer"})
    text = "".join([*_hub(), *_queues(), *_processing(), *_deliveries()])
    return HttpResponse(text, content_type="text/plain; version=0.0.4; charset=utf-8")


def _hub() -> Iterator[str]:
    yield _gauge("info", "The release that is running.", {_RELEASE: 1}, by="version")
    yield _gauge("repositories", "Repositories.", {"": Repository.objects.count()})
    cleaned_at = HubState.objects.values_list("cleaned_at", flat=True).first()
    cleaned = {"": cleaned_at.timestamp() if cleaned_at else 0}
    yield _gauge("last_cleanup_timestamp_seconds", "When expired data was last deleted.", cleaned)


def _queues() -> Iterator[str]:
    now = timezone.now()
    running = Q(lease__isnull=False, leased_until__gte=now)
    retrying = Q(attempts__gt=1) | Q(attempts=1) & ~running
    queues = {
        kind.model._meta.model_name: kind.model._default_manager.filter(due_at__lte=now).aggregate(
            length=Count("pk"),
            running=Count("pk", filter=running),
            retrying=Count("pk", filter=retrying),
            oldest=Min("due_at", default=now),
        )
        for kind in lanes.every_kind()
    }
    for name, meaning in (
        ("length", "Work that is due and not done."),
        ("running", "Work that a worker holds."),
        ("retrying", "Work that has failed or crashed, and is tried again."),
    ):
        yield _gauge(f"queue_{name}", meaning, {kind: queue[name] for kind, queue in queues.items()}, by="kind")
    ages = {kind: (now - queue["oldest"]).total_seconds() for kind, queue in queues.items()}
    yield _gauge("queue_age_seconds", "How long the oldest work has been due.", ages, by="kind")
    stuck = stuck_lanes()
    by_lane = {lane: int(lane in stuck) for lane in lanes.LANES}
    yield _gauge("work_stuck", "1 if work is waiting and no worker is doing any.", by_lane, by="lane")


def _processing() -> Iterator[str]:
    # Uploads are indexed by repository and time.
    recent = Upload.objects.filter(repository__in=Repository.objects.all(), created_at__gt=timezone.now() - _WINDOW)
    states = dict.fromkeys(Upload.State.values, 0) | dict(recent.values_list("state").annotate(Count("pk")))
    yield _gauge("recent_uploads", "Uploads accepted in the last 15 minutes.", states, by="state")
    uploads = recent.filter(state=Upload.State.PROCESSED).values_list("seconds", flat=True)
    yield _spread("upload_processing_seconds", "Time to read a recent upload.", list(uploads))
    builds = Build.objects.filter(pk__in=recent.values("build"), settled=True).values_list("run_seconds", flat=True)
    yield _spread("build_processing_seconds", "Time to read, merge and compare a recent upload's build.", list(builds))


def _deliveries() -> Iterator[str]:
    failed = [kind.objects.exclude(error="") for kind in (Posting, Conversation)]
    counts = {
        "retrying": sum(rows.exclude(due_at=None).count() for rows in failed),
        "abandoned": sum(rows.filter(due_at=None).count() for rows in failed),
    }
    yield _gauge("delivery_failures", "Statuses and comments whose last delivery failed.", counts, by="state")
    failing = {"": Forge.objects.filter(failures__gt=0).count()}
    yield _gauge("forges_failing", "Forges that were down or out of requests when last called.", failing)
    states = (Delivery.State.WAITING, Delivery.State.FAILED)
    undelivered = {state.value: Delivery.objects.filter(state=state).count() for state in states}
    yield _gauge("undelivered_events", "Events in the log that have not reached their hook.", undelivered, by="state")


def _spread(name: str, meaning: str, seconds: list[float]) -> str:
    values = {str(each): np.quantile(seconds, each) if seconds else np.nan for each in _QUANTILES}
    return _gauge(name, meaning, values, by="quantile", kind="summary")


def _gauge(name: str, meaning: str, values: Mapping[str, float], *, by: str = "", kind: str = "gauge") -> str:
    """Labels are our own words, never a repository's, a forge's or a user's name."""
    name = f"coverage_hub_{name}"
    lines = [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"]
    for label, value in values.items():
        selector = f'{{{by}="{label}"}}' if by else ""
        lines.append(f"{name}{selector} {'NaN' if np.isnan(value) else round(value, 6)}")
    return "\n".join(lines) + "\n"
