"""The command, the administrator's pages, and which repositories the hub's credentials are used for."""

import re
from datetime import timedelta

import pytest
from django.core.management import CommandError

from coverage_hub.forges.remote import KINDS
from tests.accounts.visitors import Visitor, settings_of, signed_in, token_in
from tests.forges.remotes.github import APP_ID
from tests.forges.shop import CART, COVERED, Shop, connect, let_polls_come
from tests.support.client import Repo, visible_text
from tests.support.stored import everything_stored

FORGES = "/admin/forges"


@pytest.fixture
def admin(hub):
    return signed_in(hub, "root", is_superuser=True)


@pytest.mark.parametrize(
    ("kind", "url", "api_url", "issuer"),
    [
        ("github", "https://github.com", "https://api.github.com", "https://token.actions.githubusercontent.com"),
        ("github", "https://acme.ghe.com", "https://api.acme.ghe.com", "https://token.actions.acme.ghe.com"),
        ("github", "https://git.example", "https://git.example/api/v3", "https://git.example/_services/token"),
        ("gitlab", "https://git.example/lab", "https://git.example/lab/api/v4", "https://git.example/lab"),
        ("gitea", "https://git.example", "https://git.example/api/v1", "https://git.example/api/actions"),
    ],
)
def test_the_usual_addresses_follow_from_the_forges(kind, url, api_url, issuer):
    assert (KINDS[kind].usual_api_url(url), KINDS[kind].usual_issuer(url)) == (api_url, issuer)


def test_credentials_are_encrypted_and_a_changed_key_is_named(hub, github, settings):
    connect(hub, github)
    connect(hub, github, f"--app-id={APP_ID}", name="app", secret=github.private_key)
    webhook_secret = hub.command("forge", "webhook", "github").split()[1]
    assert "posts as hub-bot." in hub.command("forge", "test", "github")
    assert "posts as hub[bot]." in hub.command("forge", "test", "app")
    assert hub.command("forge", "list").split() == ["app", "github", github.url, "github", "github", github.url]
    for secret in (github.token, github.private_key.splitlines()[2], webhook_secret):
        assert secret.encode() not in everything_stored()

    settings.SECRET_KEY = "another"
    with pytest.raises(CommandError, match="secret key has changed"):
        hub.command("forge", "test", "github")


def test_the_command_names_each_mistake(hub, github):
    connect(hub, github)
    for words, options, arguments in [
        ("one that slugs can start with", [], {"name": "api"}),
        ("of another kind", ["--kind=gitlab"], {}),
        ("must look like", [f"--url={github.url.replace('//', '//me:password@')}"], {}),
        ("must look like", ["--api-url=file:///tmp"], {}),
        ("must be one word", [], {"secret": github.private_key}),
        ("needs its private key", [f"--app-id={APP_ID}"], {}),
    ]:
        with pytest.raises(CommandError, match=words) as caught:
            connect(hub, github, *options, **arguments)
        assert caught.value.returncode == 2
    assert "works" in hub.command("forge", "test", "github")
    with pytest.raises(CommandError, match="There is no forge gitlab"):
        hub.command("forge", "test", "gitlab")
    hub.add_repo()
    with pytest.raises(CommandError, match="GitHub App"):
        hub.command("forge", "options", "github/acme/shop", "--annotations")


def test_the_command_saves_credentials_that_do_not_work_and_says_so(hub, github, capsys):
    assert not connect(hub, github, secret="wrong")
    assert "does not work. The forge answered 401" in capsys.readouterr().err
    assert "answered 401" in hub.command("forge", "list")


def test_an_administrator_connects_tests_and_removes_a_forge(hub, github, admin):
    form = {"name": "github", "kind": "github", "url": github.url, "secret": github.token}
    mistaken = admin.post(FORGES, action="connect", **form | {"url": "github"}).text
    assert "must look like" in mistaken
    assert github.token not in mistaken
    for mistake, status in (({"secret": "wrong"}, 401), ({"kind": "gitlab"}, 404)):
        refused = admin.post(FORGES, action="connect", **form | mistake).text
        assert f"It is not connected. The forge answered {status}" in refused
        assert f'value="{github.url}"' in refused
    assert not hub.command("forge", "list")
    assert "works. The hub posts as hub-bot." in admin.do(FORGES, "connect", **form)
    assert "works." in admin.do(FORGES, "test", name="github")

    secret = re.search(r"\b[0-9a-f]{48}\b", admin.do(FORGES, "webhook", name="github"))[0]
    assert hub.http.post("/webhooks/github", **github.webhook(secret)).status_code == 200
    assert not re.search(f"{secret}|{github.token}", admin.get(FORGES).text)

    shop = Shop(github.clone.path, hub.add_repo(), github)
    build = shop.start()
    admin.do(FORGES, "remove", name="github")
    github.calls.clear()
    shop.commit({"README.md": "Hello\n"})
    newer = shop.report(COVERED)
    assert (newer["base"]["id"], github.calls) == (build["id"], [])


def test_an_error_is_shown_until_the_next_success(shop, forge, admin):
    shop.start()
    pages, token = (FORGES, f"/{shop.repo.slug}/-/forge"), forge.token
    for act in (lambda: admin.do(FORGES, "test", name="github"), lambda: shop.report(COVERED)):
        forge.token = "replaced"
        act()
        let_polls_come(shop.hub, timedelta(days=1))
        assert all("answered 401" in admin.get(page).text for page in pages)
        forge.token = token
        shop.report(COVERED)
        assert not any("answered 401" in admin.get(page).text for page in pages)


def test_statuses_follow_a_rename_to_another_repository_of_the_forge(shop, forge, admin):
    shop.start()
    shop.hub.command("forge", "options", shop.repo.slug, "--fork-uploads")
    admin.do(settings_of(shop.repo.slug), "rename", slug="github/acme/other")
    forge.calls.clear()
    shop.commit({"README.md": "Hello\n"})
    shop.report(COVERED)
    assert {call.path for call in forge.calls} == {"/api/v3/repos/acme/other"}

    forge.path, forge.project_id = "acme/other", 202
    shop.report(COVERED)
    assert forge.called("/repos/acme/other/statuses/")
    assert "fork-uploads: on" in shop.hub.command("forge", "options", "github/acme/other")


def test_the_pages_are_for_administrators_and_maintainers(shop, hub, admin):
    options = f"/{shop.repo.slug}/-/forge"
    person = signed_in(hub, "person")
    assert person.get(FORGES).status_code == person.post(FORGES, action="remove", name="github").status_code == 404
    assert person.post(options, fork_uploads="on").status_code == 404
    assert "/accounts/login/" in str(Visitor(hub).get(FORGES).url)

    admin.do(settings_of(shop.repo.slug), "grant", username="person", role="maintainer")
    shop.start()
    assert "coverage-hub (push): success" in person.do(options, "save", fork_uploads="on", annotations="on")
    assert hub.command("forge", "options", shop.repo.slug) == "fork-uploads: on\nannotations: off\n"


class TestAPrivateRepositoryOfTheForge:
    """Someone who may add repositories to the hub, and may not read acme/shop on the forge."""

    @pytest.fixture
    def person(self, hub, github, admin):
        github.public = False
        github.clone.commit({"cart.py": CART})
        hub.add_repo("github/acme/other")
        person = signed_in(hub, "person")
        admin.do(settings_of("github/acme"), "grant", username="person", role="maintainer")
        connect(hub, github)
        hub.settle()
        github.calls.clear()
        return person

    @pytest.fixture
    def squatted(self, hub, github, person):
        token = token_in(person.do("/repos/new", "add", slug="github/acme/shop", default_branch="main"))
        return Shop(github.clone.path, Repo(hub, "github/acme/shop", token), github)

    def test_is_not_read_by_taking_its_name(self, squatted, github, person, hub):
        build = squatted.report(COVERED)
        person.post("/github/acme/shop/-/forge", fork_uploads="on")
        person.post(f"/builds/{build['id']}/resend")
        secret = hub.command("forge", "webhook", "github").split()[1]
        hub.http.post("/webhooks/github", **github.webhook(secret, branch="main"))
        assert not github.calls

        hub.command("forge", "approve", "github/acme/shop")
        assert "line_10" in visible_text(
            person.post(f"/builds/{build['id']}/resend").text
            + person.get(f"{build['url']}/source", filename="cart.py").text
        )

    def test_is_not_read_by_renaming_an_approved_one(self, github, person, hub):
        token = hub.command("repo", "token", "github/acme/other").strip()
        person.do(settings_of("github/acme/other"), "rename", slug="github/acme/shop")
        assert Shop(github.clone.path, Repo(hub, "github/acme/shop", token), github).report(COVERED)
        assert not github.calls

    def test_is_not_handed_over_by_its_own_ci(self, squatted, github, hub):
        _, job_token = github.start_run(squatted.head)
        assert "must approve" in squatted.try_upload(github.identity(hub.url, squatted.head)).text
        assert "has not added" in squatted.try_report(COVERED, token=job_token).text
        assert not github.called("/repos/")

    def test_is_vouched_for_by_its_ci_once_it_is_public(self, squatted, github, hub):
        github.public = True
        squatted.built(squatted.try_upload(github.identity(hub.url, squatted.head)))
        assert squatted.states() == {"coverage-hub (push)": "success"}


def test_another_repository_that_takes_the_name_on_the_forge_is_not_read(shop, forge, hub):
    shop.start()
    forge.project_id, forge.public = 999, False
    forge.calls.clear()
    shop.commit({"cart.py": CART.replace("line", "secret")})
    build = shop.report(COVERED)
    assert {call.path for call in forge.calls} == {"/api/v3/repos/acme/shop", "/api/v3/repositories/101"}
    assert "404" in shop.page(build["url"])

    forge.public = True
    hub.command("forge", "forget", shop.repo.slug)
    shop.report(COVERED)
    assert shop.states() == {"coverage-hub (push)": "success"}
