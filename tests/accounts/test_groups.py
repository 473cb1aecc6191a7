"""Access with no list of people: internal repositories, and the OpenID Connect provider's groups."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db.models import F

from coverage_hub.accounts.models import GroupCheck
from coverage_hub.repos import access
from coverage_hub.repos.models import GroupMember, GroupRole
from tests.accounts.visitors import Script, Visitor, script_of, settings_of, signed_in
from tests.support.hubs import SLUG
from tests.support.stored import everything_stored

OWNER, PAGE = "github/acme", f"/{SLUG}"


def let_pass(minutes):
    time = timedelta(minutes=minutes)
    GroupCheck.objects.update(valid_until=F("valid_until") - time, renew_at=F("renew_at") - time)
    GroupMember.objects.update(valid_until=F("valid_until") - time)


@pytest.fixture
def groups(provider, configure, admin, private):
    configure(provider.environment("OIDC", SIGNUP="true", GROUPS_CLAIM="groups"))
    provider.claims, provider.refresh_tokens = {"groups": ["staff", "leads"]}, {}
    assert "Everyone in staff is a viewer" in admin.do(settings_of(OWNER), "grant_group", group="staff", role="viewer")
    admin.do(settings_of(SLUG), "grant_group", group="leads", role="maintainer")
    return provider


def arrive(hub):
    """A browser and a personal token of the provider's person."""
    visitor = Visitor(hub)
    visitor.post("/accounts/oidc/login/")
    return visitor, script_of(hub, "dev")


def test_an_internal_repository_is_for_those_who_are_signed_in(hub, admin):
    other = hub.add_repo("github/acme/other", public=False)
    hub.command("repo", "add", SLUG, "--internal")
    person = signed_in(hub, "person")
    assert "Internal" in person.get(PAGE).text
    assert script_of(hub, "person")("GET", f"repos/{SLUG}")["visibility"] == "internal"
    assert not any([person.sees(settings_of(SLUG)), person.sees(f"/{other.slug}")])
    assert not any([Visitor(hub).sees(PAGE), Script(hub, other.token).reads(SLUG)])
    admin.do(settings_of(SLUG), "general", default_branch="main", visibility="private")
    assert not person.sees(PAGE)


@pytest.mark.parametrize(("kind", "host"), [("GITHUB", "github.com"), ("OIDC", "gitlab.com")])
def test_internal_means_private_while_anyone_on_a_public_forge_can_sign_up(hub, admin, provider, configure, kind, host):
    hub.command("repo", "add", SLUG, "--internal")
    configure(provider.environment(kind, URL=f"https://{host}", SIGNUP="true"))
    assert not signed_in(hub, "anybody").sees(PAGE)
    refused = admin.do("/repos/new", "add", slug=f"{OWNER}/new", default_branch="main", visibility="internal")
    assert f"open to anyone on {host}" in refused


@pytest.mark.parametrize("is_public", [True, False])
def test_closing_sign_up_opens_nothing_to_strangers(hub, admin, provider, configure, monkeypatch, is_public):
    monkeypatch.setattr(access, "_PUBLIC_FORGES", ["127.0.0.1"] if is_public else [])
    hub.command("repo", "add", SLUG, "--internal")
    configure(provider.environment("OIDC", SIGNUP="true"))
    dev, script = arrive(hub)
    configure(provider.environment("OIDC", SIGNUP="false"))
    assert dev.sees(PAGE) == script.reads(SLUG) == (not is_public)
    assert signed_in(hub, "invited").sees(PAGE)


def test_roles_follow_the_groups_for_sessions_and_tokens(hub, groups, admin):
    dev, script = arrive(hub)
    assert (dev.sees(settings_of(SLUG)), dev.sees(settings_of(OWNER))) == (True, False)
    assert not any(token.encode() in everything_stored() for token in groups.refresh_tokens)

    groups.claims = {"groups": "staff"}
    let_pass(31)
    assert (dev.sees(settings_of(SLUG)), dev.sees(PAGE), script.reads(SLUG)) == (False, True, True)
    let_pass(10_000)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(script.reads, [SLUG] * 4))

    admin.do(settings_of(OWNER), "remove_group", member=GroupRole.objects.get(group="staff").pk)
    assert not dev.sees(PAGE)
    groups.claims, groups.id_claims = {}, {"groups": ["leads", 7, "a\0"]}
    let_pass(31)
    assert script("GET", f"settings?repo={SLUG}")["slug"] == SLUG


def test_a_provider_that_is_down_extends_nothing(hub, groups):
    dev, script = arrive(hub)
    groups.is_down = True
    let_pass(59)
    assert dev.sees(PAGE)
    let_pass(2)
    assert (dev.username, dev.sees(PAGE), script.reads(SLUG)) == ("dev", False, False)
    groups.is_down = False
    let_pass(1)
    assert script.reads(SLUG)


@pytest.mark.parametrize(("refresh_tokens", "minutes"), [({}, 31), (None, 61)])
def test_someone_whom_the_provider_no_longer_confirms_has_to_sign_in_again(hub, groups, refresh_tokens, minutes):
    groups.refresh_tokens = refresh_tokens
    dev, script = arrive(hub)
    groups.refresh_tokens = {}
    let_pass(minutes)
    assert "Sign in again" in script("GET", "repos", 401)["message"]
    assert "Sign in again" in dev.get("/").text
    assert dev.username is None
    arrive(hub)
    assert script.reads(SLUG)


def test_a_role_from_a_group_cannot_be_made_ones_own(hub, groups):
    dev, _ = arrive(hub)
    assert "Ask another maintainer" in dev.do(settings_of(SLUG), "grant", username="dev", role="maintainer")
    assert "Ask another maintainer" in dev.do(settings_of(SLUG), "grant_group", group="staff", role="maintainer")


def test_groups_give_nothing_unless_they_are_switched_on(hub, groups, configure, admin):
    dev, _ = arrive(hub)
    configure({"COVERAGE_HUB_OIDC_GROUPS_CLAIM": ""})
    assert not dev.sees(PAGE)
    assert "GROUPS_CLAIM" in admin.do(settings_of(SLUG), "grant_group", group="staff", role="viewer")
