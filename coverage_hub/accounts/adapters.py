"""The hub's rules for allauth: sign-up is closed, and a provider's identity is known by its id alone."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from coverage_hub.accounts import links, throttle
from coverage_hub.repos import access
from coverage_hub.repos.models import Outsider


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "The username or the password is wrong.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        attempt = throttle.admit(request, credentials["username"])
        user: User | None = super().authenticate(request, **credentials)
        if user:
            attempt.delete()
        return user

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        return turn_away(request, "This account is deactivated. An administrator can reactivate it.")


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if key := sociallogin.state.get("data"):
            self._connect_by_link(request, sociallogin, key)
        elif not sociallogin.is_existing:
            sociallogin.user.email, sociallogin.email_addresses = "", []  # The hub sends no mail, and trusts none.

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return bool(sociallogin.provider.app.settings["signup"])

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: Any = None) -> User:
        user: User = super().save_user(request, sociallogin, form)
        if access.public_host(sociallogin.provider.app.settings):
            Outsider.objects.create(user=user)
        return user

    def on_authentication_error(self, request: HttpRequest, provider: Any, **details: Any) -> None:
        raise ImmediateHttpResponse(turn_away(request, f"Signing in with {provider.name} was cancelled or failed."))

    def _connect_by_link(self, request: HttpRequest, sociallogin: SocialLogin, key: str) -> None:
        link = links.find(key)
        if not (link and link.user):
            problem = "That link has been used, or has expired. Ask an administrator for a new one."
        elif sociallogin.is_existing and sociallogin.user != link.user:
            problem = f"That {sociallogin.provider.name} account is connected to somebody else on this hub."
        elif not links.spend(link):
            problem = "That link has just been used."
        else:
            sociallogin.connect(request, link.user)
            return
        raise ImmediateHttpResponse(turn_away(request, problem))


def turn_away(request: HttpRequest, problem: str) -> HttpResponse:
    messages.error(request, problem)
    return redirect("socialaccount_connections" if request.user.is_authenticated else "account_login")
