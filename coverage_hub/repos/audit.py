"""The audit log. Whatever makes a change records it, in its own transaction, and the door says who is acting."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from coverage_hub.repos.models import AuditEntry, Name, Owner, Repository

Way = AuditEntry.Way


class Actor(NamedTuple):
    name: str
    way: Way


COMMAND, HUB = Actor("", Way.COMMAND), Actor("", Way.AUTOMATIC)

_actor = ContextVar("actor", default=HUB)


@contextmanager
def acting(actor: Actor) -> Iterator[None]:
    former = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(former)


def record(action: str, target: Repository | Owner | User | str, **details: object) -> None:
    """`action` is a thing and what was done to it, such as `role.granted`. `details` never hold a secret."""
    name, way = _actor.get()
    target = target.slug if isinstance(target, Repository | Owner) else str(target)
    AuditEntry.objects.create(actor=name, way=way, action=action, target=target, details=details)


def entries(
    actor: str = "", action: str = "", target: str = "", since: datetime | None = None, until: datetime | None = None
) -> QuerySet[AuditEntry]:
    """The newest first. `action` may be a thing alone, such as `role`, and `target` an owner of the targets."""
    names = Name.objects.filter(repository__names__slug=target.lower()).values(
        "slug"
    )  # A repository's former ones too.
    conditions = [
        (actor, Q(actor__iexact=actor)),
        (action, Q(action=action) | Q(action__startswith=f"{action}.")),
        (target, Q(target__iexact=target) | Q(target__istartswith=f"{target}/") | Q(name__in=names)),
        (since, Q(created_at__gte=since)),
        (until, Q(created_at__lt=until)),
    ]
    return (
        AuditEntry.objects.alias(name=Lower("target"))
        .filter(*(condition for given, condition in conditions if given))
        .order_by("-id")
    )
