"""Queueing an event for a hook, and sending it.

A hook gets each repository's events in order: only the oldest waiting delivery is due, and its end makes the next one
due. Both happen under the repository's lock. A test stands outside that queue, and is tried once.

An event is sent at least once. It is sent twice only if the answer is lost or the worker dies, and then with one id.
"""

import time
from datetime import datetime, timedelta

import httpx
import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from coverage_hub.events import chat, outbound, signing
from coverage_hub.events.models import TEST, Delivery, Hook
from coverage_hub.events.payloads import BuildData, Event
from coverage_hub.forges import errands, links, vault
from coverage_hub.forges.remote.errors import RefusedError
from coverage_hub.work import leases, tasks

TRIED_FOR = timedelta(days=2)
PAUSE_AFTER_TIMEOUT = timedelta(minutes=1)  # So that a hanging receiver leaves most of the lane's time to others.

_OTHER_KEY = "The hook cannot be decrypted, because the hub's secret key has changed. Remove it, and add it again."


def enqueue(hook: Hook, event: Event, repository_id: int) -> Delivery:
    """Unless the event is a test, the caller holds the repository's lock."""
    is_first = event.type == TEST or not _queue(hook.pk, repository_id).exists()
    transaction.on_commit(lambda: tasks.wake(Delivery.lane))
    return hook.deliveries.create(
        repository_id=repository_id,
        build_id=event.data.build if isinstance(event.data, BuildData) else None,
        event_id=event.id,
        event=event.type,
        body=msgspec.json.encode(chat.message(event) if hook.kind == Hook.Kind.SLACK else event).decode(),
        due_at=timezone.now() if is_first else None,
    )


def send(delivery: Delivery) -> None:
    if not (hook := Hook.objects.filter(pk=delivery.hook_id).first()):
        raise leases.LeaseLostError
    if delivery.event != TEST and hook.paused_until and hook.paused_until > timezone.now():
        _save(delivery, again_at=hook.paused_until)
        return
    delivery.tries, delivery.status = delivery.tries + 1, None
    may_pass = False
    try:
        delivery.status = status = _post(hook, delivery)
        delivery.error, may_pass = _error_of(status), status >= 500 or status in (408, 409, 429)
    except RefusedError:
        delivery.error = _OTHER_KEY
    except outbound.NotAllowedError as error:
        delivery.error = str(error)
    except outbound.UnreachableError as error:
        delivery.error, may_pass = str(error), True
        if isinstance(error, outbound.TooSlowError):
            Hook.objects.filter(pk=hook.pk).update(paused_until=timezone.now() + PAUSE_AFTER_TIMEOUT)
    _save(delivery, again_at=_next_try(delivery) if may_pass else None)


def give_up(delivery: Delivery) -> None:
    delivery.error = "The hub tried this several times and failed. Its log says why."
    _save(delivery, again_at=None)


def _post(hook: Hook, delivery: Delivery) -> int:
    body, headers = delivery.body.encode(), {"Content-Type": "application/json"}
    if hook.sealed_secret:
        headers |= signing.headers(vault.unseal(hook.sealed_secret), delivery.event_id, int(time.time()), body)
    return outbound.post(httpx.URL(vault.unseal(hook.sealed_url)), body, headers)


def _error_of(status: int) -> str:
    if httpx.codes.is_success(status):
        return ""
    return f"The receiver answered {status}." + " Redirects are not followed." * httpx.codes.is_redirect(status)


def _next_try(delivery: Delivery) -> datetime | None:
    now = timezone.now()
    if delivery.event == TEST or now > delivery.created_at + TRIED_FOR:
        return None
    return now + links.backoff(delivery.tries - 1, errands.LONGEST_DELAY)


def _save(delivery: Delivery, *, again_at: datetime | None) -> None:
    """With no next try, the delivery ends."""
    if again_at is None:
        delivery.state, delivery.body = Delivery.State.FAILED if delivery.error else Delivery.State.DELIVERED, ""
    with leases.completing(delivery, again_at=again_at):
        delivery.save(update_fields=["state", "body", "tries", "status", "error"])
        if again_at is None:
            oldest = _queue(delivery.hook_id, delivery.repository_id).order_by("id").values("pk")[:1]
            tasks.request(Delivery.objects.filter(pk__in=oldest, due_at=None))


def _queue(hook_id: int, repository_id: int) -> QuerySet[Delivery]:
    waiting = Delivery.objects.filter(state=Delivery.State.WAITING, hook=hook_id, repository=repository_id)
    return waiting.exclude(event=TEST)
