"""Only those of allauth's views that work without e-mail are served."""

from allauth.account import views as account
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.gitea import views as gitea
from allauth.socialaccount.providers.github import views as github
from allauth.socialaccount.providers.gitlab import views as gitlab
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import path

from coverage_hub.accounts import links
from coverage_hub.accounts.views import (
    audit,
    builds,
    hooks,
    link,
    personal_tokens,
    providers,
    settings,
    slugs,
    users,
    waivers,
)
from coverage_hub.accounts.views.providers import calling_out

login = account.LoginView.as_view(extra_context={"administrators": links.administrators})

urlpatterns = [
    path("accounts/login/", login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/password/change/", account.password_change, name="account_change_password"),
    path("accounts/password/set/", account.password_set, name="account_set_password"),
    path("accounts/connections/", social.connections, name="socialaccount_connections"),
    path("accounts/tokens/", personal_tokens.personal_tokens, name="personal_tokens"),
    path("accounts/link/<slug:key>/", link.link_page, name="account_link"),
    path("accounts/<slug:provider_id>/login/", providers.start, name="provider_login"),
    path("accounts/gitea/login/callback/", calling_out(gitea.oauth2_callback), name="gitea_callback"),
    path("accounts/github/login/callback/", calling_out(github.oauth2_callback), name="github_callback"),
    path("accounts/gitlab/login/callback/", calling_out(gitlab.oauth2_callback), name="gitlab_callback"),
    path(
        "accounts/oidc/login/callback/", calling_out(oidc.callback), {"provider_id": "oidc"}, "openid_connect_callback"
    ),
    path("admin/users", users.users, name="users"),
    path("admin/audit", audit.audit_log, name="audit"),
    path("repos/new", slugs.new_repository, name="new_repository"),
    path("builds/<int:build_id>/delete", builds.delete_build, name="delete_build"),
    path("builds/<int:build_id>/retire", builds.retire_job, name="retire_job"),
    path("builds/<int:build_id>/reconfigure", builds.use_todays_config, name="use_todays_config"),
    path("builds/<int:build_id>/waive", waivers.waive, name="waive"),
    path("waivers/<int:waiver_id>/withdraw", waivers.withdraw, name="withdraw_waiver"),
    path("<path:slug>/-/settings", settings.settings_page, name="settings"),
    path("<path:slug>/-/hooks", hooks.hooks_page, name="hooks"),
    path("<path:slug>/-/setup", settings.setup, name="setup"),
]
