"""The OpenID Connect provider's groups. It names them at sign-in, and a refresh token lets the hub ask again."""

import logging
import time
from datetime import datetime, timedelta
from typing import Any

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount, SocialLogin, SocialToken
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from coverage_hub.accounts.models import GroupCheck
from coverage_hub.forges import vault
from coverage_hub.forges.remote.errors import RefusedError
from coverage_hub.repos import audit
from coverage_hub.repos.access import groups_claim
from coverage_hub.repos.models import GroupMember

PROVIDER = "oidc"

_RETRY_AFTER = timedelta(seconds=30)

logger = logging.getLogger(__name__)


def on_sign_in(sociallogin: SocialLogin | None = None, **_: object) -> None:
    if sociallogin and sociallogin.account.provider == PROVIDER and groups_claim():
        account = sociallogin.account
        _store(account, _groups_in(account.extra_data), sociallogin.token.token_secret, timezone.now())


def renew(request: HttpRequest, user: User) -> bool:
    """Ask the provider if that is due. False if it is the person's only way in, and no longer answers for them."""
    checks = list(GroupCheck.objects.filter(account__user=user).select_related("account"))
    for check in checks:
        if check.sealed_refresh_token and check.renew_at <= timezone.now() and _claim(check):
            _ask(request, check)
            check.refresh_from_db()
        # Another request is asking, and this one would go without the roles in the meantime.
        while check.renewing and check.valid_until < timezone.now() < check.renew_at:
            time.sleep(0.05)
            check.refresh_from_db()
    if not checks or any(each.sealed_refresh_token or each.valid_until > timezone.now() for each in checks):
        return True
    return user.has_usable_password() or SocialAccount.objects.filter(user=user).exclude(provider=PROVIDER).exists()


def _claim(check: GroupCheck) -> bool:
    """A provider may replace the refresh token with each use, so only one request may use it."""
    retry_at = timezone.now() + min(_RETRY_AFTER, settings.ROLE_LIFETIME / 4)
    won = GroupCheck.objects.filter(pk=check.pk, renew_at=check.renew_at).update(renew_at=retry_at, renewing=True)
    check.refresh_from_db()
    return bool(won)


def _ask(request: HttpRequest, check: GroupCheck) -> None:
    asked_at, row = timezone.now(), GroupCheck.objects.filter(pk=check.pk)
    try:
        adapter = get_adapter().get_provider(request, PROVIDER).get_oauth2_adapter(request)
        refresh_token = vault.unseal(check.sealed_refresh_token)
        tokens = _refresh(adapter, refresh_token)
        refresh_token = tokens.get("refresh_token") or refresh_token
        row.update(sealed_refresh_token=vault.seal(refresh_token))  # Now, as the next call may fail.
        adapter.did_fetch_access_token = True
        app = adapter.get_provider().app
        account = adapter.complete_login(
            request, app, SocialToken(token=tokens["access_token"]), response=tokens
        ).account
        if account.uid != check.account.uid:
            raise RefusedError("The provider answered for another account.")
    except RefusedError:
        _store(check.account, set(), "", asked_at - settings.ROLE_LIFETIME)
    except (OSError, OAuth2Error, KeyError) as error:
        logger.warning("The sign-in provider did not renew the groups of %s: %r", check.account.user, error)
        row.update(renewing=False)
    else:
        _store(check.account, _groups_in(account.extra_data), refresh_token, asked_at)


def _refresh(adapter: Any, refresh_token: str) -> dict[str, str]:
    app, form = adapter.get_provider().app, {"grant_type": "refresh_token", "refresh_token": refresh_token}
    basic = (app.client_id, app.secret) if adapter.basic_auth else None
    form |= {} if basic else {"client_id": app.client_id, "client_secret": app.secret}
    with get_adapter().get_requests_session() as session:
        reply = session.post(adapter.access_token_url, form, auth=basic, allow_redirects=False)
    if reply.status_code in (400, 403):  # The person is disabled, or their session at the provider has ended.
        raise RefusedError("The provider refused the refresh token.")
    reply.raise_for_status()
    return dict(reply.json())


def _groups_in(claims: dict[str, Any]) -> set[str]:
    """Some providers put them in the ID token alone, and some give a single group as a string."""
    claim = groups_claim()
    named = claims.get("userinfo", {}).get(claim, claims.get("id_token", {}).get(claim))
    names = named if isinstance(named, list) else [named]
    return {name for name in names if isinstance(name, str) and name.isprintable() and 0 < len(name) <= 255}


@transaction.atomic
def _store(account: SocialAccount, groups: set[str], refresh_token: str, asked_at: datetime) -> None:
    valid_until = asked_at + settings.ROLE_LIFETIME
    check = {"valid_until": valid_until, "renew_at": asked_at + settings.ROLE_LIFETIME / 2, "renewing": False}
    check["sealed_refresh_token"] = refresh_token and vault.seal(refresh_token)
    GroupCheck.objects.update_or_create(account=account, defaults=check)
    held = GroupMember.objects.filter(account=account)
    if groups != (former := set(held.values_list("group", flat=True))):
        with audit.acting(audit.HUB):
            audit.record(
                "user.groups_changed", account.user, joined=sorted(groups - former), left=sorted(former - groups)
            )
    held.delete()
    GroupMember.objects.bulk_create(
        GroupMember(account=account, group=name, valid_until=valid_until) for name in groups
    )
