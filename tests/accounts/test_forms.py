"""No form undoes a change that its sender has not seen, and none acts twice for a double click."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User

from coverage_hub.repos.models import AuditEntry, Repository
from tests.accounts.visitors import LOGIN, PASSWORD, Visitor, id_of, link_in, settings_of, signed_in, token_in
from tests.support.client import Repo, sha, visible_text
from tests.support.clones import lcov
from tests.support.hubs import SLUG
from tests.support.stored import everything_stored

OWNER, SETTINGS, USERS = "github/acme", settings_of(SLUG), "/admin/users"
CONFLICT = "since you opened this page"


def stored(*columns):
    return Repository.objects.values_list(*columns).get()


def test_a_form_saves_only_what_was_edited_in_it(repo, admin):
    general, colours, config = (admin.open_form(SETTINGS, name) for name in ("general", "colours", "config"))
    admin.do(SETTINGS, "general", default_branch="main", visibility="private")
    admin.do(SETTINGS, "colours", badge_yellow=10, badge_green=90)
    admin.do(SETTINGS, "config", config="[gate]\r\npatch = 1\r\n")
    assert "The repository is private" in general(default_branch="trunk").text
    colours(badge_green=20)
    config()
    assert stored("default_branch", "public", "badge_yellow", "badge_green") == ("trunk", False, 10, 20)
    assert stored("config") == ("[gate]\npatch = 1",)
    assert "is saved" in admin.open_form(SETTINGS, "config")(config="").text


@pytest.mark.parametrize(
    ("scope", "action", "theirs", "ours"),
    [
        (SLUG, "general", {"default_branch": "main"}, {"visibility": "internal"}),
        (SLUG, "config", {"config": "# Theirs"}, {"config": "# Ours"}),
        (SLUG, "rename", {"slug": f"{OWNER}/theirs"}, {"slug": f"{OWNER}/ours"}),
        (SLUG, "grant", {"username": "root", "role": "maintainer"}, {"username": "root", "role": "viewer"}),
        (SLUG, "token", {}, {}),
        (OWNER, "token", {}, {}),
    ],
)
def test_a_change_to_the_same_thing_is_told_before_it_is_overwritten(repo, admin, scope, action, theirs, ours):
    send = admin.open_form(settings_of(scope), action)
    admin.do(settings_of(scope), action, **theirs)
    changes = AuditEntry.objects.count()
    refused = send(**ours)
    assert (CONFLICT in refused.text, AuditEntry.objects.count()) == (True, changes)
    assert CONFLICT not in admin.form_in(refused, action)().text
    assert AuditEntry.objects.count() > changes


def test_a_corrected_form_still_leaves_other_changes_alone(repo, admin):
    refused = admin.open_form(SETTINGS, "general")(default_branch="two\nlines")
    admin.do(SETTINGS, "general", default_branch="main", visibility="private")
    admin.form_in(refused, "general")(default_branch="trunk")
    assert stored("default_branch", "public") == ("trunk", False)


def test_a_form_does_not_act_on_another_repository_that_has_taken_the_name(hub, repo, admin):
    delete = admin.open_form(SETTINGS, "delete")
    hub.command("repo", "rename", SLUG, f"{OWNER}/old")
    hub.add_repo()
    assert "now points to something other than" in delete(confirm=SLUG).text
    assert Repository.objects.count() == 2


def twice(send, **edits):
    """The second answer, which is the one that a browser shows. The requests overlap, and no redirect is followed."""
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: send(follow=False, **edits), range(2))
    assert (first.status_code, first.headers["Location"]) == (302, second.headers["Location"])
    return second.headers["Location"]


def test_a_double_click_makes_one_token_and_shows_it(hub, admin):
    token = token_in(admin.get(twice(admin.open_form("/repos/new", "add"), slug=SLUG)).text)
    assert Repo(hub, SLUG, token).upload(lcov({"a.py": [1]}), commit=sha(1))
    token = token_in(admin.get(twice(admin.open_form(SETTINGS, "token"))).text)
    assert Repo(hub, SLUG, token).upload(lcov({"a.py": [1]}), commit=sha(2))
    assert token.encode() not in everything_stored()
    twice(admin.open_form("/accounts/tokens/", "create"), purpose="script")
    assert User.objects.get().tokens.count() == 1


def test_a_second_click_after_the_first_has_been_answered_gets_the_same_answer(repo, admin):
    delete = admin.open_form(SETTINGS, "delete")
    assert all("is deleted" in delete(confirm=SLUG).text for _ in range(2))

    invite = admin.open_form(USERS, "add")
    (link,) = {link_in(invite(username="new").text) for _ in range(2)}
    new = Visitor(repo.hub)
    choose = new.open_form(link, "password")
    assert all("signed in as new" in choose(password=PASSWORD, again=PASSWORD).text for _ in range(2))
    assert new.username == "new"


def test_another_browser_does_not_get_the_first_ones_session(hub, admin):
    first, second = Visitor(hub), Visitor(hub)
    fields = {"csrfmiddlewaretoken": re.search(r'value="(\w{64})"', first.get(LOGIN).text)[1]}
    fields |= {"login": "root", "password": PASSWORD}
    second.get(LOGIN)
    assert [each.http.post(LOGIN, data=fields).status_code for each in (first, second)] == [200, 403]
    assert (first.username, second.username) == ("root", None)


def test_no_answer_is_given_again_after_signing_out(hub, admin):
    create = admin.open_form("/accounts/tokens/", "create")
    create(purpose="script")
    admin.post("/accounts/logout/")
    assert create(follow=False, purpose="script").status_code == 403


def test_one_page_can_undo_its_own_action_and_redo_it(hub, admin):
    signed_in(hub, "dev")
    send = admin.open_form(USERS, "promote")
    for action in ("promote", "demote", "promote"):
        send(action=action)
    assert User.objects.get(username="dev").is_superuser


def test_deactivation_ends_sessions_and_links_for_good(hub, admin):
    dev = signed_in(hub, "dev")
    link = link_in(admin.do(USERS, "link", person=id_of("dev")))
    for action in ("deactivate", "reactivate"):
        admin.do(USERS, action, person=id_of("dev"))
    assert (dev.username, Visitor(hub).sees(link), admin.username) == (None, False, "root")


def test_a_new_password_ends_an_unused_link(hub, admin):
    dev = signed_in(hub, "dev")
    link, new = link_in(admin.do(USERS, "link", person=id_of("dev"))), "another long phrase"
    dev.post("/accounts/password/change/", oldpassword=PASSWORD, password1=new, password2=new)
    assert (dev.username, Visitor(hub).sees(link)) == ("dev", False)


def test_a_move_warns_of_the_old_owners_token(repo, admin):
    admin.do(settings_of(OWNER), "token")
    assert "does not upload" not in admin.do(SETTINGS, "rename", slug=f"{OWNER}/store")
    assert f"The token of {OWNER} does not upload to" in admin.do(SETTINGS, "rename", slug="github/newco/store")


def test_a_repository_that_takes_its_owners_name_has_its_own_settings(hub, admin):
    hub.add_repo("gitlab/acme/web/main")
    assert "Default branch" in admin.do(settings_of("gitlab/acme/web/main"), "rename", slug="gitlab/acme/web")


def test_a_default_branch_that_is_never_built_is_pointed_out(repo, admin):
    hint, pages = "If master is your default branch", (SETTINGS, f"/{SLUG}")
    build = repo.upload(lcov({"a.py": [1]}), commit=sha(1), branch="master")
    assert all(hint in visible_text(admin.get(page).text) for page in pages)
    assert hint in repo.receipt(build["jobs"][0]["upload"])["warnings"][0]
    repo.upload(lcov({"a.py": [1]}), commit=sha(2))
    assert not any(hint in visible_text(admin.get(page).text) for page in pages)
