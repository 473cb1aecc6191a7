"""Roles that follow the forge's own permissions. `test_collaborators.py` shows them against the real Gitea."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db.models import F

from coverage_hub.forges.models import Forge, Roster
from coverage_hub.repos.models import ForgeRole
from tests.accounts.conftest import configure, provider  # noqa: F401
from tests.accounts.visitors import Script, Visitor, script_of, signed_in
from tests.forges.remotes.fake import refusal
from tests.forges.shop import connect

SLUG = "gitlab/acme/shop"
PAGE, SETTINGS = f"/{SLUG}", f"/{SLUG}/-/settings"


def let_pass(hub, minutes):
    time = timedelta(minutes=minutes)
    Roster.objects.update(due_at=F("due_at") - time, checked_at=F("checked_at") - time)
    ForgeRole.objects.update(valid_until=F("valid_until") - time)
    Forge.objects.update(paused_until=None)
    hub.settle()


@pytest.fixture
def dev(hub, gitlab, provider, configure):  # noqa: F811
    """Signed in with GitLab, where they may read the repository."""
    gitlab.public = False
    configure(provider.environment("GITLAB", SIGNUP="true"))
    connect(hub, gitlab, f"--url={provider.url}", f"--api-url={gitlab.url}/api/v4")
    hub.add_repo(SLUG, public=False)
    provider.person = gitlab.add_account("dev", "read"), "dev"
    visitor = Visitor(hub)
    visitor.post("/accounts/gitlab/login/")
    assert not visitor.sees(PAGE)
    hub.command("forge", "roles", "gitlab", "on")
    hub.settle()
    assert (visitor.sees(PAGE), visitor.sees(SETTINGS)) == (True, False)
    return visitor


def test_a_forge_that_is_down_grants_nothing_new_and_its_roles_run_out(hub, gitlab, dev):
    gitlab.add_account("dev", "admin")
    gitlab.fail("", refusal(500, "Down"))
    let_pass(hub, 59)
    assert (dev.sees(PAGE), dev.sees(SETTINGS)) == (True, False)
    let_pass(hub, 2)
    assert not any([dev.sees(PAGE), script_of(hub, "dev").reads(SLUG)])
    assert "cannot tell who has access" in signed_in(hub, "root", is_superuser=True).get("/admin/forges").text
    gitlab.faults.clear()
    let_pass(hub, 10)
    assert "Ask another maintainer" in dev.do(SETTINGS, "grant", username="dev", role="maintainer")


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [
        ("PATCH", "forges/gitlab", {"gives_roles": False}),
        ("DELETE", "forges/gitlab", {}),
        ("PATCH", f"repos/{SLUG}", {"approved": False}),
        ("PATCH", f"repos/{SLUG}", {"slug": "gitlab/acme/payroll"}),
    ],
)
def test_roles_end_at_once_with_the_tie_to_the_forge(hub, dev, method, route, body):
    Script(hub, hub.write_token)(method, route, **body)
    assert not dev.sees(PAGE)


def test_the_same_id_on_another_server_is_somebody_else(hub, gitlab, dev, configure):  # noqa: F811
    configure({"COVERAGE_HUB_GITLAB_URL": gitlab.url})
    assert not dev.sees(PAGE)
    with pytest.raises(CommandError, match="Nobody can sign in with"):
        hub.command("forge", "roles", "gitlab", "on")


def test_signing_in_has_the_hub_ask_again(hub, gitlab, dev):
    gitlab.add_account("dev", "admin")
    let_pass(hub, 6)
    assert not dev.sees(SETTINGS)
    dev.post("/accounts/gitlab/login/")
    hub.settle()
    assert dev.sees(SETTINGS)


def test_a_script_connects_a_forge(hub, github):
    chief, form = Script(hub, hub.write_token), {"kind": "github", "url": github.url}
    assert "answered 401" in chief("PUT", "forges/github", 400, **form, secret="wrong")["message"]
    assert chief("PUT", "forges/github", **form, secret=github.token) == chief("GET", "forges")["results"][0]
    assert "posts as hub-bot" in chief("POST", "forges/github/test")["message"]
    secret = chief("POST", "forges/github/webhook-secret", 201)["secret"]
    assert hub.http.post("/webhooks/github", **github.webhook(secret)).is_success
    assert chief("PATCH", f"repos/{hub.add_repo().slug}", fork_uploads=True)["fork_uploads"]
