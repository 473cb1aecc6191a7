"""The one access check, behind every page, badge and API route."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any
from urllib.parse import urlsplit

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Exists, Q, QuerySet
from django.utils import timezone

from coverage_hub.engine.errors import InputError
from coverage_hub.repos.models import ForgeRole, GroupMember, GroupRole, Member, Outsider, Owner, Repository, Visibility


@dataclass(frozen=True)
class Viewer:
    """Whoever is asking, and the credentials that they showed."""

    user: User | AnonymousUser | None = None
    uploads_to: Q | None = None  # Selects the repositories that an upload credential is for.
    badge_token: str = ""

    def source_readable(self) -> QuerySet[Repository]:
        """Repositories that may be read whole, source included."""
        return Repository.objects.filter(self._reads())

    def readable(self) -> QuerySet[Repository]:
        """Repositories whose receipts and figures may be read."""
        return Repository.objects.filter(self._reads() | (self.uploads_to or _NONE))

    def badge_readable(self) -> QuerySet[Repository]:
        token = Q(badge_token=self.badge_token) if self.badge_token and self.badge_token.isprintable() else Q()
        return Repository.objects.filter(self._reads() | token)

    def maintained(self) -> QuerySet[Repository]:
        return Repository.objects.filter(self._has_role(_MAINTAINER))

    def maintained_owners(self) -> QuerySet[Owner]:
        """Owners under which repositories may be added, and whose members and token may be changed."""
        if not (person := self._person):
            return Owner.objects.none()
        if person.is_superuser:
            return Owner.objects.all()
        return Owner.objects.filter(_any(Q(pk__in=each.values("owner")) for each in _given(person, _MAINTAINER)))

    @property
    def _person(self) -> User | None:
        return self.user if isinstance(self.user, User) and self.user.is_active else None

    def _reads(self) -> Q:
        if not self._person:
            return Q(public=True)
        is_insider = ~Exists(Outsider.objects.filter(user=self._person))
        internal = _NONE if open_to_anyone() else Q(is_insider, internal=True)
        return Q(public=True) | internal | self._has_role(*Member.Role)

    def _has_role(self, *roles: Member.Role) -> Q:
        if not (person := self._person):
            return _NONE
        if person.is_superuser:
            return ~_NONE
        given = (
            Q(pk__in=each.values("repository")) | Q(owner__in=each.values("owner")) for each in _given(person, *roles)
        )
        return _any([*given, *(Q(pk__in=each.values("repository")) for each in _on_forges(person, *roles))])


def sign_in_servers() -> dict[str, str]:
    """The address of each forge that people can sign in with, by its kind."""
    providers = settings.SOCIALACCOUNT_PROVIDERS
    return {
        kind: each["APP"]["settings"]["url"].lower() for kind, each in providers.items() if kind != "openid_connect"
    }


def open_to_anyone() -> str:
    """A public forge with which anyone can get an account here, if there is one. Being signed in then means nothing."""
    apps = (each["APP"]["settings"] for each in settings.SOCIALACCOUNT_PROVIDERS.values())
    return next(filter(None, (public_host(app) for app in apps if app["signup"])), "")


def public_host(provider: Mapping[str, Any]) -> str:
    """From a provider's settings: its host, if anyone can have an account there."""
    host = urlsplit(provider.get("url") or provider["server_url"]).hostname or ""
    return host if host in _PUBLIC_FORGES else ""


def check_allowed(visibility: str) -> None:
    if visibility == Visibility.INTERNAL and (host := open_to_anyone()):
        raise InputError(
            "invalid_field",
            f"Sign-up is open to anyone on {host}, so an internal repository would be as good as public. "
            "Close sign-up, or have roles follow the forge.",
        )


def groups_claim() -> str:
    """Empty unless roles may follow the OpenID Connect provider's groups."""
    provider = settings.SOCIALACCOUNT_PROVIDERS.get("openid_connect")
    return provider["APP"]["settings"]["groups_claim"] if provider else ""


def _given(person: User, *roles: Member.Role) -> Iterator[QuerySet[Any]]:
    """The roles that maintainers gave to the person, and to their groups."""
    yield Member.objects.filter(user=person, role__in=roles)
    if groups_claim():
        groups = GroupMember.objects.filter(account__user=person, valid_until__gt=timezone.now())
        yield GroupRole.objects.filter(group__in=groups.values("group"), role__in=roles)


def _on_forges(person: User, *roles: Member.Role) -> Iterator[QuerySet[ForgeRole]]:
    valid = ForgeRole.objects.filter(role__in=roles, valid_until__gt=timezone.now())
    for kind, server in sign_in_servers().items():
        accounts = SocialAccount.objects.filter(user=person, provider=kind)
        yield valid.filter(server=server, account_id__in=accounts.values("uid"))


def _any(conditions: Iterable[Q]) -> Q:
    return reduce(or_, conditions)


_PUBLIC_FORGES = ("github.com", "gitlab.com", "gitea.com", "codeberg.org")
_NONE = Q(pk__in=[])
_MAINTAINER = Member.Role.MAINTAINER
