"""One-time links stand in for e-mail: they make the first administrator, invite people and reset passwords."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from coverage_hub.accounts.models import Link
from coverage_hub.repos import audit

LIFETIME = timedelta(days=3)


def administrators() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True)


def issue(user: User | None, issuer: User | None = None) -> str:
    """The link's URL, which cannot be retrieved later."""
    Link.objects.filter(created_at__lt=timezone.now() - LIFETIME).delete()
    if user:  # Servers that start together each print a first link, and all of those hold.
        Link.objects.filter(user=user).delete()
        audit.record("user.link_issued", user)
    key = secrets.token_hex(20)
    Link.objects.create(digest=_digest(key), user=user, issuer=issuer)
    return settings.HUB_URL + reverse("account_link", args=[key])


def find(key: str) -> Link | None:
    links = Link.objects.filter(digest=_digest(key), created_at__gt=timezone.now() - LIFETIME)
    link = links.filter(Q(issuer=None) | Q(issuer__in=administrators())).select_related("user").first()
    usable = link and (link.user.is_active if link.user else not administrators().exists())
    return link if usable else None


def spend(link: Link) -> bool:
    """False if another request got there first."""
    deleted, _ = Link.objects.filter(user=link.user).delete()
    return deleted > 0


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
