"""What the adapters tell of who may read a repository."""

from datetime import UTC, datetime

import httpx
import pytest

from coverage_hub.forges.remote import KINDS
from coverage_hub.forges.remote.api import Access
from coverage_hub.forges.remote.errors import RefusedError, TemporaryError
from tests.accounts.visitors import LOGIN, Visitor, script_of
from tests.forges.remotes.fake import Answer, FakeServer, refusal
from tests.forges.remotes.gitea import LEAST_SCOPES, OWNER, Gitea, GiteaRepository
from tests.forges.remotes.github import APP_ID
from tests.forges.shop import connect
from tests.support.hubs import LiveHub
from tests.support.servers import eventually

pytestmark = pytest.mark.first_pass_only
on_each = pytest.mark.parametrize("forge", ["gitea", "github", "gitlab"], indirect=True)
on_fakes = pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)


@pytest.fixture(scope="module")
def gitea_server():
    with Gitea("[api]\nMAX_RESPONSE_ITEMS = 2") as server:  # So that short lists have several pages.
        server.token_of("root", ["all"], site_admin=True)
        yield server


@pytest.fixture
def gitea(gitea_server, clone):
    return GiteaRepository(gitea_server, clone)


def collaborators(forge, secret="", app_id="", project_id=""):
    kind = KINDS[forge.kind]
    access = Access(forge.url, kind.usual_api_url(forge.url), app_id, secret or forge.token)
    return kind(access, forge.path, project_id).collaborators()


def by_id(forge, **administers):
    return {str(forge.id_of(name)): each for name, each in administers.items()}


@on_each
def test_roles_are_given_changed_and_taken_away(forge):
    always = {forge.add_account(forge.login, "admin"): True}
    if forge.kind == "gitea":
        always |= by_id(forge.server, **{OWNER: True})
    reader, writer, chief = map(forge.add_account, ["reader", "writer", "chief"], ["read", "write", "admin"])
    assert collaborators(forge) == always | {reader: False, writer: False, chief: True}

    for name, role in {"reader": "admin", "writer": "none", "chief": "read"}.items():
        forge.add_account(name, role)
    assert collaborators(forge) == always | {reader: True, chief: False}


@on_each
def test_an_account_that_is_not_told_everything_is_refused(forge):
    forge.add_account("reader", "read")
    own_role, advice = {
        "github": ("read", "needs write access"),
        "gitlab": ("none", "member of the project"),
        "gitea": ("write", "administrator"),
    }[forge.kind]
    forge.add_account(forge.login, own_role)
    with pytest.raises(RefusedError, match=advice):
        collaborators(forge)


@pytest.mark.parametrize("forge", ["gitea", "github"], indirect=True)
def test_another_repository_at_the_same_path_gives_no_roles(forge):
    with pytest.raises(RefusedError, match="Another repository"):
        collaborators(forge, project_id="987654")


@on_fakes
def test_every_page_is_read_or_there_is_no_answer(forge):
    forge.public = False
    everyone = {forge.add_account(name, "write"): False for name in [forge.login, *map(str, range(150))]}
    assert collaborators(forge) == everyone
    assert len(forge.calls) == {"github": 4, "gitlab": 3}[forge.kind]

    route, first_page = "/collaborators|/members", Answer(200, [], {"Link": f'<{forge.url}?page=2>; rel="next"'})
    for status, error, words in ((502, TemporaryError, "502"), (403, RefusedError, "To learn who may read")):
        forge.fail(route, first_page, times=1)
        forge.fail(route, refusal(status, "No"), times=1)
        with pytest.raises(error, match=words):
            collaborators(forge)


def test_a_github_app_needs_to_see_members_only_in_an_organization(github):
    github.roles = {"triager": "triage", "maintainer": "maintain"}
    expected = by_id(github, triager=False, maintainer=True)
    assert collaborators(github, github.private_key, APP_ID) == expected
    github.fail("/orgs/", refusal(403, "Resource not accessible by integration"))
    with pytest.raises(RefusedError, match="Members: read"):
        collaborators(github, github.private_key, APP_ID)
    github.owner_type = "User"
    assert collaborators(github, github.private_key, APP_ID) == expected


def test_gitlab_names_only_current_members_who_read_code(gitlab):
    gitlab.memberships = {
        "blocked": {"state": "blocked"},
        "awaiting": {"membership_state": "awaiting"},
        "gone": {"expires_at": f"{datetime.now(UTC):%Y-%m-%d}"},
        "staying": {"expires_at": "2999-01-01"},
    }
    gitlab.roles |= dict.fromkeys(gitlab.memberships, "admin") | {each: each for each in ("guest", "planner", "owner")}
    assert collaborators(gitlab) == by_id(gitlab, staying=True, owner=True, **{gitlab.login: False})
    gitlab.fail("GET .*shop$", Answer(200, gitlab.project() | {"repository_access_level": "disabled"}))
    assert collaborators(gitlab) == {}


def test_gitea_names_the_teams_that_read_code(gitea_server, clone):
    server = gitea_server
    server.call("POST", "/orgs", username="guild", visibility="private")
    forge = GiteaRepository(server, clone, "guild")
    forge.call("PATCH", private=True)
    issues, code = {"permission": "write", "units": ["repo.issues"]}, {"units_map": {"repo.code": "read"}}
    teams = [
        (issues, ["planner", "helper", "reader"]),
        ({"units_map": {"repo.code": "none", "repo.pulls": "write"}}, ["critic"]),
        (code, ["reader", "writer", "chief", "keeper"]),
        ({"permission": "admin", "units": ["repo.issues"]}, ["chief"]),
        (code | {"includes_all_repositories": False}, ["stranger"]),
    ]
    for number, (rights, members) in enumerate(teams):
        fields = {"name": f"team-{number}", "includes_all_repositories": True, "permission": "read"} | rights
        team = server.call("POST", "/orgs/guild/teams", **fields)
        for name in members:
            server.token_of(name)
            server.call("PUT", f"/teams/{team['id']}/members/{name}")
    for name, role in {"helper": "read", "keeper": "admin", "chief": "read", forge.login: "admin"}.items():
        forge.add_account(name, role)
    with pytest.raises(RefusedError, match=r"read:organization.*Owners team"):
        collaborators(forge)

    token = server.token_of("warden", [*LEAST_SCOPES, "read:organization"])
    owners = next(each for each in forge.call("GET", "/teams") if each["permission"] == "owner")
    server.call("PUT", f"/teams/{owners['id']}/members/warden")
    expected = dict.fromkeys([OWNER, forge.login, "warden", "chief", "keeper"], True)
    expected |= dict.fromkeys(["helper", "reader", "writer"], False)
    assert collaborators(forge, token) == by_id(server, **expected)

    for name in [*expected, "planner", "critic", "stranger"]:  # Gitea itself agrees.
        reply = server.http.get(
            f"/repos/{forge.path}/branches", headers={"Authorization": f"token {server.token_of(name)}"}
        )
        assert reply.is_success == (name in expected), name


def test_gitea_tells_only_a_site_administrator_who_is_locked_out(gitea):
    server, root = gitea.server, gitea.server.token_of("root")
    changes = {"asleep": {"active": False}, "banned": {"prohibit_login": True}, "shy": {"visibility": "private"}}
    ids = {name: gitea.add_account(name, "admin") for name in [*changes, gitea.login]}
    server.token_of("founder", ["all"])
    ids["founder"] = str(server.id_of("founder"))
    gitea.path = gitea.call("POST", "/transfer", by="root", new_owner="founder")["full_name"]
    changes["founder"] = {"visibility": "private", "prohibit_login": True}
    for name, fields in changes.items():
        server.call("PATCH", f"/admin/users/{name}", by="root", login_name=name, **fields)
    assert collaborators(gitea).keys() == set(ids.values())
    assert collaborators(gitea, root).keys() == {ids["shy"], ids[gitea.login]}


def test_a_gitea_repository_without_code_has_no_readers(gitea):
    gitea.call("PATCH", has_code=False)
    assert collaborators(gitea) == {}


def test_signing_in_to_gitea_with_read_user_names_the_same_account_and_opens_no_repository(gitea):
    server, account_id = gitea.server, gitea.add_account("reader", "read")
    with FakeServer() as hub, httpx.Client(trust_env=False) as browser:
        client_id, secret = server.register_application(callback := f"{hub.url}/callback")
        client = {"client_id": client_id, "redirect_uri": callback}
        query = client | {"response_type": "code", "scope": "read:user", "state": "any"}
        for _ in ("asked", "remembered"):
            page = server.sign_in(browser, httpx.URL(f"{server.url}/login/oauth/authorize", params=query), "reader")
        grant = client | {"client_secret": secret, "grant_type": "authorization_code", "code": page.url.params["code"]}
        token = browser.post(f"{server.url}/login/oauth/access_token", data=grant).json()["access_token"]
    headers = {"Authorization": f"token {token}"}
    assert str(server.http.get("/user", headers=headers).json()["id"]) == account_id
    assert server.http.get(f"/repos/{gitea.path}", headers=headers).status_code == 403


def test_a_collaborator_on_gitea_is_added_demoted_and_removed_here_too(gitea, tmp_path):
    gitea.add_account(gitea.login, "admin")
    gitea.call("PATCH", private=True)
    with LiveHub(tmp_path / "hub", {"COVERAGE_HUB_ROLE_SECONDS": "2"}) as hub:
        client_id, secret = gitea.server.register_application(f"{hub.url}/accounts/gitea/login/callback/")
        sign_in = {"URL": gitea.url, "CLIENT_ID": client_id, "CLIENT_SECRET": secret, "SIGNUP": "true"}
        hub.environment |= {f"COVERAGE_HUB_GITEA_{name}": value for name, value in sign_in.items()}
        hub.serve()
        connect(hub, gitea)
        slug = hub.add_repo(f"gitea/{gitea.path}", public=False).slug
        hub.command("forge", "roles", "gitea", "on")

        ann = Visitor(hub)
        ann.get(LOGIN)
        started = ann.http.post("/accounts/gitea/login/", headers={"X-CSRFToken": ann.http.cookies["csrftoken"]})
        gitea.server.sign_in(ann.http, str(started.history[0].headers["Location"]), "ann")
        script = script_of(hub, "ann")

        def access():
            return ann.sees(f"/{slug}"), script.reads(slug), ann.sees(f"/{slug}/-/settings")

        assert access() == (False, False, False)
        for role, expected in {"admin": (1, 1, 1), "read": (1, 1, 0), "none": (0, 0, 0)}.items():
            gitea.add_account("ann", role)
            assert eventually(lambda expected=expected: access() == expected)
        assert ann.username == "ann"
