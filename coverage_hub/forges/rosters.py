"""Roles from the forge's own permissions. Each answer expires, so a forge that is down grants nothing for long."""

from datetime import timedelta

from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from coverage_hub.engine.errors import InputError
from coverage_hub.forges import schedule
from coverage_hub.forges.errands import Visit
from coverage_hub.forges.models import Forge, Link, Roster
from coverage_hub.repos import audit
from coverage_hub.repos.access import sign_in_servers
from coverage_hub.repos.models import ForgeRole, Member, Repository
from coverage_hub.work import tasks

_FRESH_ENOUGH = timedelta(minutes=5)  # So that a morning of sign-ins does not spend the forge's rate limit.


@transaction.atomic
def switch(forge: Forge, *, on: bool) -> None:
    """Raises InputError."""
    if on and sign_in_servers().get(forge.kind) != forge.url.lower():
        prefix = f"COVERAGE_HUB_{forge.kind.upper()}"
        raise InputError(
            "invalid_field",
            f"Nobody can sign in with {forge.url}. Set {prefix}_URL to it, with {prefix}_CLIENT_ID and "
            f"{prefix}_CLIENT_SECRET, and restart.",
        )
    if Forge.objects.filter(pk=forge.pk).exclude(gives_roles=on).update(gives_roles=on):
        audit.record("forge.roles_switched", forge.name, on=on)
    forge.gives_roles = on
    if on:
        schedule.catch_up(forge)
        tasks.request(Roster.objects.filter(repository__links__forge=forge))
    else:
        for model in (Roster, ForgeRole):
            model.objects.filter(repository__links__forge=forge).delete()


def update(roster: Roster, visit: Visit) -> None:
    repository, forge, asked_at = roster.repository, visit.link.forge, timezone.now()
    if not forge.gives_roles:
        return
    found = visit.api.collaborators().items()
    roles = {account: Member.Role.MAINTAINER if administers else Member.Role.VIEWER for account, administers in found}
    with transaction.atomic():
        Repository.lock(repository.pk)
        # The row is gone if roles were switched off, or the repository was renamed, while the forge answered.
        if not Roster.objects.filter(pk=roster.pk).update(checked_at=asked_at):
            return
        former = dict(repository.forge_roles.values_list("account_id", "role"))
        if changed := {
            each: roles.get(each) for each in sorted({*former, *roles}) if former.get(each) != roles.get(each)
        }:
            audit.record("role.followed_forge", repository, accounts=changed)
        same = {"server": forge.url.lower(), "valid_until": asked_at + settings.ROLE_LIFETIME}
        repository.forge_roles.all().delete()
        ForgeRole.objects.bulk_create(
            ForgeRole(repository=repository, account_id=account, role=role, **same) for account, role in roles.items()
        )


def start(link: Link) -> None:
    if link.repository.approved and Forge.objects.filter(pk=link.forge_id, gives_roles=True).exists():
        roster, is_new = Roster.objects.get_or_create(repository=link.repository)
        if is_new:
            tasks.request(Roster.objects.filter(pk=roster.pk))


def plan_next(roster: Roster) -> None:
    Roster.objects.filter(pk=roster.pk, due_at=None).update(due_at=timezone.now() + settings.ROLE_LIFETIME / 2)


def on_sign_in(sociallogin: SocialLogin | None = None, **_: object) -> None:
    """Someone who has just been given access there expects it here."""
    if sociallogin:
        theirs = Roster.objects.filter(repository__links__forge__kind=sociallogin.account.provider, error="")
        tasks.request(theirs.filter(checked_at__lt=timezone.now() - _FRESH_ENOUGH))
