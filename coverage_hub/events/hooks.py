"""Adding, testing and removing hooks. The caller has checked the right to do so."""

import re
from collections.abc import Collection
from typing import NamedTuple

import httpx
from django.db import transaction

from coverage_hub.engine.errors import InputError
from coverage_hub.engine.teams import UNOWNED
from coverage_hub.events import deliveries, signing
from coverage_hub.events.models import EVENT_TYPES, TEST, Delivery, Hook
from coverage_hub.events.payloads import Event, HookData
from coverage_hub.forges import vault
from coverage_hub.repos import audit
from coverage_hub.repos.links import url_of
from coverage_hub.repos.models import Repository
from coverage_hub.repos.roles import Scope

MOST_HOOKS = 100  # Of one repository or owner.
MOST_URL_CHARACTERS = 2000

_HOST = re.compile(rb"(?=.{1,253}$)([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F:.]*:[0-9a-fA-F:.]*")


class Added(NamedTuple):
    hook: Hook
    secret: str  # Empty for a chat hook.


@transaction.atomic
def add(scope: Scope, *, kind: str, url: str, events: Collection[str], team: str = "", name: str = "") -> Added:
    """Raises InputError."""
    host = _host_of(url)
    if team.lower() == UNOWNED:
        raise InputError("invalid_field", "No finding names `unowned`. Leave the team empty to get every event.")
    if scope.hooks.count() >= MOST_HOOKS:
        raise InputError("invalid_field", f"{scope.slug} has {MOST_HOOKS} hooks, which is the limit. Remove one first.")
    secret = signing.new_secret() if kind == Hook.Kind.WEBHOOK else ""
    hook = scope.hooks.create(
        kind=kind,
        name=name,
        events=[each for each in EVENT_TYPES if each in events],
        team=team,
        host=host,
        sealed_url=vault.seal(url),
        sealed_secret=secret and vault.seal(secret),
    )
    audit.record("hook.added", scope, hook=hook.pk, host=host, kind=kind, events=hook.events, team=team)
    return Added(hook, secret)


@transaction.atomic
def remove(hook: Hook) -> None:
    """Its log and its waiting deliveries go with it."""
    # The lock waits for a result that is queueing a delivery right now.
    if locked := Hook.objects.select_for_update().filter(pk=hook.pk).first():
        audit.record("hook.removed", hook.scope, hook=hook.pk, host=hook.host)
        locked.delete()


@transaction.atomic
def send_test(hook: Hook) -> Delivery:
    """A worker sends it, as it would an event. Raises InputError."""
    if waiting := hook.deliveries.filter(state=Delivery.State.WAITING, event=TEST).first():
        return waiting
    scope = hook.scope
    # Every row of work belongs to a repository.
    if not (repository := scope if isinstance(scope, Repository) else scope.repositories.order_by("id").first()):
        raise InputError("conflict", f"{scope.slug} has no repository. Add one, and then test the hook.")
    audit.record("hook.tested", scope, hook=hook.pk, host=hook.host)
    data = HookData(hook.pk, scope.slug, {"hooks": f"{url_of(scope)}/-/hooks"})
    return deliveries.enqueue(hook, Event(TEST, data), repository.pk)


def on_renamed(repository: Repository, **_: object) -> None:
    """A former owner gets nothing more about the repository, and its log does not show the new name."""
    Delivery.objects.filter(repository=repository, hook__repository=None).exclude(hook__owner=repository.owner).delete()


def _host_of(address: str) -> str:
    """No message repeats the address, which may be a secret."""
    problem = InputError("invalid_field", "That is not an address. Give one like https://example.com/hooks/coverage.")
    try:
        url = httpx.URL(address)
        host = url.raw_host
    except (httpx.InvalidURL, UnicodeError):
        raise problem from None
    if url.scheme not in ("http", "https") or not _HOST.fullmatch(host):
        raise problem
    if url.port is not None and not 0 < url.port < 2**16:
        raise InputError("invalid_field", "The address's port must be from 1 to 65535.")
    if url.userinfo:
        raise InputError("invalid_field", "The address may hold no user name or password. Put a token in its query.")
    return host.decode()
