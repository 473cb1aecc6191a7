"""Signing in. See docs/accounts.md."""

from typing import Any
from urllib.parse import urlsplit

from coverage_hub.settings import environment
from coverage_hub.settings.core import HUB_URL

PROXY_COUNT = int(environment.matching("COVERAGE_HUB_PROXY_COUNT", "[0-9]", "a number from 0 to 9", default="0"))

ROLE_LIFETIME = environment.seconds("COVERAGE_HUB_ROLE_SECONDS", 3600)

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

ACCOUNT_ADAPTER = "coverage_hub.accounts.adapters.AccountAdapter"
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(HUB_URL).scheme
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": None}  # They count by process; accounts/throttle.py does not.
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]

SOCIALACCOUNT_ADAPTER = "coverage_hub.accounts.adapters.ProviderAdapter"
SOCIALACCOUNT_QUERY_EMAIL = False


def _required(name: str) -> str:
    return environment.text(name) or environment.refuse(name, "must be set too, as its provider has a client id")


def _url(name: str, default: str = "") -> str:
    address = environment.matching(name, r"https?://\S+", "an address, like https://id.example.com", default)
    return (address or _required(name)).rstrip("/")


def _app(prefix: str, name: str, **settings: object) -> dict[str, Any]:
    return {
        "name": name,
        "client_id": _required(f"{prefix}_CLIENT_ID"),
        "secret": _required(f"{prefix}_CLIENT_SECRET"),
        "settings": {"signup": environment.flag(f"{prefix}_SIGNUP"), "oauth_pkce_enabled": True, **settings},
    }


SOCIALACCOUNT_PROVIDERS: dict[str, dict[str, Any]] = {}

if environment.text("COVERAGE_HUB_GITHUB_CLIENT_ID"):
    _github = _url("COVERAGE_HUB_GITHUB_URL", "https://github.com")
    SOCIALACCOUNT_PROVIDERS["github"] = {"APP": _app("COVERAGE_HUB_GITHUB", "GitHub", url=_github)}
    if _github != "https://github.com":
        SOCIALACCOUNT_PROVIDERS["github"]["GITHUB_URL"] = _github  # Which allauth takes for an Enterprise Server.

if environment.text("COVERAGE_HUB_GITLAB_CLIENT_ID"):
    _gitlab = _url("COVERAGE_HUB_GITLAB_URL", "https://gitlab.com")
    SOCIALACCOUNT_PROVIDERS["gitlab"] = {"APP": _app("COVERAGE_HUB_GITLAB", "GitLab", url=_gitlab, gitlab_url=_gitlab)}

if environment.text("COVERAGE_HUB_GITEA_CLIENT_ID"):
    _gitea = _url("COVERAGE_HUB_GITEA_URL")
    _gitea_app = _app("COVERAGE_HUB_GITEA", "Gitea", url=_gitea, scope=["read:user"])
    SOCIALACCOUNT_PROVIDERS["gitea"] = {"APP": _gitea_app, "GITEA_URL": _gitea}

if environment.text("COVERAGE_HUB_OIDC_CLIENT_ID"):
    _name = environment.text("COVERAGE_HUB_OIDC_NAME", "single sign-on")
    _oidc = _app(
        "COVERAGE_HUB_OIDC",
        _name,
        server_url=_url("COVERAGE_HUB_OIDC_URL"),
        scope=["openid", "profile", "email", *environment.text("COVERAGE_HUB_OIDC_SCOPES").replace(",", " ").split()],
        groups_claim=environment.text("COVERAGE_HUB_OIDC_GROUPS_CLAIM"),
    )
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APP": {"provider_id": "oidc", **_oidc}}
