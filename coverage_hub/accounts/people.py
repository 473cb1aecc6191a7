"""Adding people, and changing what they are. Each function raises InputError."""

from allauth.account.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction

from coverage_hub.accounts.models import Link
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import audit


def find(username: str) -> User | None:
    name = User.normalize_username(username)
    return User.objects.filter(username__iexact=name).first() if name.isprintable() else None


@transaction.atomic
def add(username: str, *, administrator: bool) -> User:
    try:
        username = User._meta.get_field("username").clean(User.normalize_username(username), None)
        username = get_adapter().clean_username(username)
    except ValidationError as error:
        raise InputError("invalid_field", " ".join(error.messages)) from error
    audit.record("user.added", username, administrator=administrator)
    return User.objects.create_user(username, is_superuser=administrator)


@transaction.atomic
def change(person: User, *, by: User | None, is_superuser: bool | None = None, is_active: bool | None = None) -> None:
    """None leaves a column as it is. `by` is None on the command line."""
    # Both rows are locked, or two administrators could remove each other at the same moment.
    rows = User.objects.select_for_update(no_key=True).filter(pk__in=[person.pk, by and by.pk]).order_by("pk")
    now = {row.pk: row for row in rows}
    if by and not (now[by.pk].is_superuser and now[by.pk].is_active):
        raise InputError("forbidden", "You are no longer an administrator.")
    person.refresh_from_db()
    wanted = {"is_superuser": is_superuser, "is_active": is_active}
    changed = {column: value for column, value in wanted.items() if value not in (None, getattr(person, column))}
    if changed and person == by:
        raise InputError("forbidden", "Ask another administrator to do that, so that the hub always has one.")
    for column, value in changed.items():
        setattr(person, column, value)
        audit.record(_ACTIONS[column, value], person)
    person.save(update_fields=changed)
    if "is_active" in changed:  # Also on reactivation, as an earlier release left them in place.
        _end_sessions(person)
        Link.objects.filter(user=person).delete()
    if changed:
        Link.objects.filter(issuer=person).delete()


def on_new_password(user: User, **_: object) -> None:
    """A sign-in link would set another one. Django itself ends the other sessions."""
    Link.objects.filter(user=user).delete()
    audit.record("user.password_set", user)


def on_sign_up(sociallogin: SocialLogin, **_: object) -> None:
    _record_connection("user.signed_up", sociallogin.account)


def on_provider_connected(sociallogin: SocialLogin, **_: object) -> None:
    _record_connection("user.provider_connected", sociallogin.account)


def on_provider_disconnected(socialaccount: SocialAccount, **_: object) -> None:
    _record_connection("user.provider_disconnected", socialaccount)


def _record_connection(action: str, account: SocialAccount) -> None:
    with audit.acting(audit.Actor(account.user.username, audit.Way.PAGE)):
        audit.record(action, account.user, provider=account.provider, account=account.uid)


def _end_sessions(person: User) -> None:
    for session in list(Session.objects.all()):
        if session.get_decoded().get(SESSION_KEY) == str(person.pk):
            session.delete()


_ACTIONS = {
    ("is_superuser", True): "user.promoted",
    ("is_superuser", False): "user.demoted",
    ("is_active", True): "user.reactivated",
    ("is_active", False): "user.deactivated",
}
