"""Managing the hub with a personal token, and the audit log."""

import pytest
from django.utils import timezone

from coverage_hub.repos.models import Token
from tests.accounts.visitors import Script, Visitor, script_of, settings_of, signed_in
from tests.support.client import Repo, sha, visible_text
from tests.support.clones import lcov
from tests.support.hubs import SLUG

OWNER, REPO = "github/acme", f"repos/{SLUG}"
REPORT = lcov({"a.py": [1, 0]})


@pytest.fixture
def chief(hub):
    return Script(hub, hub.write_token)


def logged(chief, query=""):
    return [(each["actor"], each["way"], each["action"]) for each in chief("GET", f"audit?{query}")["results"]][::-1]


def test_a_script_sets_up_a_repository_and_its_people(hub, chief):
    added = chief("POST", "repos", 201, slug=SLUG, default_branch="master")
    assert (added["visibility"], added["approved"]) == ("private", True)
    changed = chief("PATCH", REPO, config="[gate]\nminimum = 90", badge_green=95)
    assert chief("GET", f"settings?repo={SLUG}") == changed
    assert (changed["default_branch"], changed["badge_yellow"], changed["badge_green"]) == ("master", 80, 95)
    assert not Repo(hub, SLUG, added["token"]).upload(REPORT, commit=sha(1))["verdict"]["passed"]

    dev = Visitor(hub)
    dev.follow_link(chief("POST", "users", 201, username="dev")["link"])
    for _ in range(2):
        chief("PUT", f"members?owner={OWNER}", username="DEV", role="viewer")
    listed = chief("GET", f"members?repo={SLUG}")["results"]
    assert listed == [{"username": "dev", "group": None, "role": "viewer", "scope": OWNER}]
    assert dev.sees(f"/{SLUG}")
    chief("DELETE", f"members?owner={OWNER}&username=dev")
    assert not dev.sees(f"/{SLUG}")
    assert chief("PATCH", "users/dev", active=False)["active"] is False
    assert dev.username is None

    chief("DELETE", REPO)
    actions = "repository.added token.created repository.configured repository.badge_colours_changed role.granted "
    actions += "role.revoked repository.deleted"
    assert logged(chief, f"target={OWNER}") == [("chief", "api", action) for action in actions.split()]


def test_tokens_are_made_and_revoked(hub, chief, private):
    secret = chief("POST", f"tokens?repo={SLUG}", 201)["secret"]
    assert [Script(hub, each).reads(SLUG) for each in (private.token, secret)] == [False, True]
    assert secret.startswith(chief("GET", f"tokens?repo={SLUG}")["results"][0]["hint"])
    chief("DELETE", f"tokens?repo={SLUG}")
    assert not Script(hub, secret).reads(SLUG)
    badge = chief("POST", f"badge-token?repo={SLUG}", 201)["secret"]
    assert hub.http.get(f"/repos/{SLUG}/badge.svg?t={badge}").is_success

    reader = Script(hub, personal := chief("POST", "user/tokens", 201, name="Dashboard")["secret"])
    assert "only reads" in reader("PATCH", REPO, 403, visibility="public")["message"]
    chief("DELETE", f"user/tokens/{reader('GET', 'user/tokens')['results'][0]['id']}")
    for method, route in (("GET", "repos"), ("DELETE", REPO), ("POST", "finish"), ("POST", "builds/1/waive")):
        assert "personal token is unknown or revoked" in reader(method, route, 401)["message"]
    assert not any(each in str(chief("GET", "audit")) for each in (secret, badge, personal))


def test_a_write_token_from_before_the_management_api_only_waives(hub, chief, private):
    Token.objects.update(manages=False)
    for method, route in (("DELETE", REPO), ("GET", "audit"), ("GET", f"settings?repo={SLUG}")):
        assert "older than the management API" in chief(method, route, 403)["message"]
    assert hub.waive(private.upload(REPORT, commit=sha(1), checkout={"config": "[gate]\nminimum = 90"}))


def test_the_api_allows_what_the_pages_do_and_no_more(hub, private, member, chief):
    member("dev", "maintainer", SLUG), member("viewer", "viewer", SLUG)
    dev, viewer = (script_of(hub, name, "--write") for name in ("dev", "viewer"))
    assert dev("PATCH", REPO, visibility="internal")["visibility"] == "internal"
    for method, route, body in [
        ("PATCH", REPO, {"approved": False}),
        ("PATCH", REPO, {"slug": f"{OWNER}/store"}),
        ("POST", "repos", {"slug": f"{OWNER}/new"}),
        ("PATCH", "users/dev", {"administrator": True}),
        ("POST", "users/chief/link", {}),
        ("DELETE", "forges/github", {}),
        *(("GET", route, {}) for route in ("audit", "users", "forges")),
    ]:
        dev(method, route, 403, **body)
    dev("POST", f"tokens?owner={OWNER}", 404)
    dev("DELETE", f"user/tokens/{Token.objects.get(user__username='chief').pk}", 404)
    viewer("GET", f"settings?repo={SLUG}", 403)
    Script(hub, private.token)("GET", f"members?repo={SLUG}", 403)
    assert "another administrator" in chief("PATCH", "users/chief", 403, active=False)["message"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"visibilty": "public"}, "`visibilty` is not a field"),
        ({"visibility": "public", "config": "gate = 1"}, "is not valid"),
        ({"slug": f"{OWNER}/store", "badge_green": 5}, "below yellow"),
        ({"visibility": "public", "fork_uploads": True}, "There is no forge github"),
    ],
)
def test_a_change_with_a_mistake_changes_nothing(chief, private, body, words):
    before = chief("GET", f"settings?repo={SLUG}")
    assert words in chief("PATCH", REPO, 404 if "forge" in words else 400, **body)["message"]
    assert chief("GET", f"settings?repo={SLUG}") == before
    assert not logged(chief, "actor=chief")


def test_only_a_repositorys_present_name_approves_or_deletes_it(hub, chief, private):
    hub.command("repo", "rename", SLUG, f"{OWNER}/payroll")
    assert "renamed to" in chief("PATCH", REPO, 409, approved=True)["message"]
    chief("PATCH", REPO, config="# A\ncount_branches = true")
    chief("PATCH", REPO, config="# A\ncount_branches = false")
    entries = chief("GET", f"audit?target={OWNER}/payroll")["results"]
    assert entries[0]["details"] == {"lines": ["-count_branches = true", "+count_branches = false"]}
    assert entries[-1]["action"] == "repository.added"
    assert "now called" in chief("DELETE", REPO, 409)["message"]


def test_a_form_that_leaves_out_a_checkbox_does_not_clear_it(hub, chief, private):
    assert hub.http.patch(f"/api/v2/{REPO}", data={"badge_green": 99}, headers=chief.headers).json()["approved"]


def test_builds_and_waivers_are_maintained(hub, chief, private):
    for run, flags in [("1", ["api", "web"]), ("2", ["api"])]:
        for flag in flags:
            private.upload(lcov({f"{flag}.py": [1]}), commit=sha(run), run=run, flag=flag, parallel=True)
        [build] = private.finish(run)
    assert chief("DELETE", f"waivers/{hub.waive(build)['id']}")["withdrawn_by"] == "chief"
    chief("POST", f"builds/{build['id']}/retire", 409, flag="api")
    chief("POST", f"builds/{build['id']}/retire", flag="web")
    assert private.build(build)["state"] == "complete"
    chief("DELETE", f"builds/{build['id']}")
    assert len(private.builds()) == 1
    actions = ["waiver.granted", "waiver.withdrawn", "build.job_retired", "build.deleted"]
    assert logged(chief, "actor=CHIEF") == [("chief", "api", action) for action in actions]


def test_an_administrator_reads_and_filters_the_log(hub, admin, private, chief):
    admin.do(settings_of(SLUG), "general", default_branch="<b>trunk</b>", visibility="public")
    assert logged(chief, "action=repository") == [
        (None, "command", "repository.added"),
        ("root", "page", "repository.default_branch_changed"),
        ("root", "page", "repository.visibility_changed"),
    ]
    today = timezone.now().date()
    shown = admin.get("/admin/audit", actor="root", since=today, until=today).text
    assert f'{SLUG} was: "private" now: "public" root page' in visible_text(shown)
    assert "&lt;b&gt;trunk" in shown
    assert "<code>repository.added" not in shown
    assert "No entry matches" in admin.get("/admin/audit", until="2020-01-01").text
    assert "Enter a valid date" in admin.get("/admin/audit", since="soon", actor="\0").text
    assert not signed_in(hub, "dev").sees("/admin/audit")
