"""Signing in through another service."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User

from coverage_hub.repos import audit
from tests.accounts.visitors import LOGIN, Visitor, link_in
from tests.support.hubs import LiveHub

pytestmark = pytest.mark.first_pass_only

OIDC = "/accounts/oidc/login/"
CLOSED = "Sign-up is closed"


def arriving(hub, route=OIDC, **fields):
    """The name under which a new browser ends up signed in."""
    visitor = Visitor(hub)
    assert visitor.post(route, **fields).status_code == 200
    return visitor.username


def test_a_provider_is_off_until_it_is_configured(hub):
    assert "Sign in with" not in Visitor(hub).get(LOGIN).text
    for name in ("github", "gitlab", "oidc"):
        assert Visitor(hub).post(f"/accounts/{name}/login/").status_code == 404
        assert Visitor(hub).get(f"/accounts/{name}/login/callback/").status_code == 404


@pytest.mark.parametrize("missing", ["COVERAGE_HUB_OIDC_URL", "COVERAGE_HUB_OIDC_CLIENT_SECRET"])
def test_half_a_configuration_is_named(provider, configure, missing):
    with pytest.raises(SystemExit, match=f"{missing} must be set too"):
        configure(provider.environment("OIDC") | {missing: ""})


def test_a_provider_does_not_open_sign_up(hub, oidc):
    visitor = Visitor(hub)
    assert "Sign in with Acme ID" in visitor.get(LOGIN).text
    assert CLOSED in visitor.post(OIDC).text
    assert not User.objects.exists()


@pytest.mark.parametrize("signup", ["false", "true"])
def test_the_same_name_and_address_do_not_make_the_same_person(hub, admin, provider, configure, signup):
    configure(provider.environment("OIDC", SIGNUP=signup))
    root = User.objects.get()
    User.objects.update(email="root@example.com")
    EmailAddress.objects.create(user=root, email="root@example.com", verified=True, primary=True)
    provider.person = 1, "root"
    username = arriving(hub)
    assert username != "root"
    assert (username is not None) == (signup == "true")
    assert list(User.objects.filter(is_superuser=True, socialaccount=None)) == [root]


def test_open_sign_up_gives_an_account_and_no_role(hub, private, provider, configure):
    configure(provider.environment("OIDC", SIGNUP="true"))
    visitor = Visitor(hub)
    visitor.post(OIDC)
    assert visitor.username == "dev"
    assert not visitor.sees(f"/{private.slug}")
    assert "administrator" in visitor.do("/repos/new", "add", slug="github/dev/app", default_branch="main")
    assert "no password" in visitor.post("/accounts/connections/", account=SocialAccount.objects.get().pk).text


def test_a_person_connects_and_disconnects_a_provider(hub, admin, oidc):
    assert "Disconnect" in admin.post(OIDC, process="connect").text
    oidc.person = 1, "renamed"
    assert arriving(hub) == "root"
    oidc.person = 2, "dev"
    assert arriving(hub) is None

    oidc.person = 1, "dev"
    admin.post("/accounts/connections/", account=SocialAccount.objects.get().pk)
    assert arriving(hub) is None
    logged = [each.action for each in audit.entries(actor="root")]
    assert logged == ["user.provider_disconnected", "user.provider_connected"]


def test_an_invitation_is_taken_up_without_a_password(hub, admin, oidc):
    key, other_key = (
        link_in(admin.do("/admin/users", "add", username=name)).split("/")[-2] for name in ("new", "next")
    )
    assert arriving(hub, link=key) == "new"
    assert arriving(hub) == "new"
    assert "connected to somebody else" in Visitor(hub).post(OIDC, link=other_key).text

    oidc.person = 2, "dev"
    assert "has been used" in Visitor(hub).post(OIDC, link=key).text
    assert arriving(hub, link=other_key) == "next"

    User.objects.filter(username="next").update(is_active=False)
    assert "deactivated" in Visitor(hub).post(OIDC).text


def test_a_failure_at_the_provider_leads_back_to_signing_in(hub, admin, oidc):
    admin.post(OIDC, process="connect")
    assert "cancelled or failed" in Visitor(hub).get(f"{OIDC}callback/", code="c", state="not ours").text
    oidc.audience = "another-client"
    assert "cancelled or failed" in Visitor(hub).post(OIDC).text
    oidc.person = None
    assert "cancelled or failed" in Visitor(hub).post(OIDC).text
    oidc.stop()
    assert "did not answer" in Visitor(hub).post(OIDC).text


def test_a_served_hub_takes_every_provider_and_throttles_across_its_processes(tmp_path, stack, provider):
    with LiveHub(tmp_path, stack | provider.environment("GITHUB", "GITLAB", "OIDC") | {"WEB_CONCURRENCY": "3"}) as hub:
        hub.serve()
        admin = Visitor(hub)
        admin.follow_link(link_in(hub.log.read_text()), username="root")
        for route in (f"/accounts/{name}/login/" for name in ("github", "gitlab", "oidc")):
            assert CLOSED in Visitor(hub).post(route).text
            admin.post(route, process="connect")
            assert arriving(hub, route) == "root"

        with ThreadPoolExecutor(12) as pool:
            answers = list(pool.map(lambda _: Visitor(hub).sign_in("root", "guess"), range(24)))
        assert sum("password is wrong" in answer for answer in answers) <= 5
        assert sum("Too many failed attempts" in answer for answer in answers) >= 19
