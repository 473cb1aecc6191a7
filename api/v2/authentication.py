"""Who is calling. Views ask `viewer_of` to read, `grant_of` to upload and `writer_of` to write; each raises InputError.

A browser's session only ever reads, so no route here needs a CSRF token.
"""

from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.http import HttpRequest

from api.grants import Grant, grant_for
from coverage_hub.accounts import groups
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import tokens
from coverage_hub.repos.access import Viewer, groups_claim
from coverage_hub.repos.models import Token


def secret_of(request: HttpRequest) -> str:
    """From `Bearer TOKEN`, `token TOKEN`, or the token alone."""
    match request.headers.get("Authorization", "").split():
        case [scheme, *rest] if scheme.lower() in ("bearer", "token"):
            return " ".join(rest)
        case [secret]:
            return secret
    return ""  # Another scheme is meant for a proxy in front of the hub.


def grant_of(request: HttpRequest) -> Grant:
    return grant_for(secret_of(request), request.GET.get("repo", ""))


def viewer_of(request: HttpRequest, secret: str = "") -> Viewer:
    if not (secret := secret or secret_of(request)):
        return Viewer(get_user(request))
    if token := _personal_token(request, secret):
        return Viewer(token.user)
    return Viewer(uploads_to=grant_for(secret, request.GET.get("repo", "")).repositories)


def person_of(request: HttpRequest) -> User:
    """For reading what only maintainers and administrators see."""
    if isinstance(user := viewer_of(request).user, User):
        if token := tokens.find(secret_of(request)):
            _check_manages(token)
        return user
    code = "unauthorized" if user else "forbidden"
    raise InputError(code, "Use a personal token, from /accounts/tokens/ or `coverage-hub user token NAME`.")


def writer_of(request: HttpRequest, *, manages: bool = False) -> User:
    """The person whose token has write scope."""
    advice = "Use a personal token with write scope, from /accounts/tokens/ or `coverage-hub user token NAME --write`."
    secret = secret_of(request)
    if not (token := _personal_token(request, secret) or tokens.find(secret)):
        raise InputError("unauthorized", f"The token is missing, or is not known to this hub. {advice}")
    if not (token.user and token.writes):
        raise InputError("forbidden", f"This token only {'reads' if token.user else 'uploads'}. {advice}")
    if manages:
        _check_manages(token)
    return token.user


def _check_manages(token: Token) -> None:
    if not token.manages:
        raise InputError("forbidden", "This token is older than the management API, and has no access. Make a new one.")


def _personal_token(request: HttpRequest, secret: str) -> Token | None:
    """None if the secret is of another kind."""
    if not secret.startswith("covhub_u_"):
        return None
    if not ((token := tokens.find(secret)) and token.user):
        raise InputError("unauthorized", "This personal token is unknown or revoked. See /accounts/tokens/.")
    if not token.user.is_active:
        raise InputError("unauthorized", "This token's account is deactivated. An administrator can reactivate it.")
    if groups_claim() and not groups.renew(request, token.user):
        raise InputError("unauthorized", "The sign-in provider no longer confirms this token's account. Sign in again.")
    return token
