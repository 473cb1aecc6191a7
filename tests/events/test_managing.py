"""Hooks on their page and in the API."""

import re

import pytest
from playwright.sync_api import expect

from coverage_hub.repos.models import Repository
from tests.accounts.visitors import LOGIN, PASSWORD, script_of, settings_of, signed_in
from tests.events.test_announcing import GREEN, RED
from tests.support.browser import assert_accessible
from tests.support.hubs import SLUG
from tests.support.stored import everything_stored

OWNER, KEY = "github/acme", "T000/B000/classified"

one_pass = pytest.mark.first_pass_only


def test_a_hook_is_added_tested_and_removed_and_its_secrets_are_never_shown(hub, repo, chief, add_hook, receiver, log):
    hook = add_hook(f"/{KEY}", name="Dashboard", events=["waiver.granted"])
    secret = hook.pop("secret")
    assert chief("GET", f"hooks?repo={SLUG}")["results"] == [hook]
    assert (hook["host"], hook["kind"], hook["events"]) == ("127.0.0.1", "webhook", ["waiver.granted"])
    with hub.worker_stopped():
        assert chief("POST", f"hooks/{hook['id']}/test", 202) == chief("POST", f"hooks/{hook['id']}/test", 202)
    assert [each["type"] for each in receiver.taken(f"/{KEY}")] == ["hook.test"]
    receiver.status = 503
    chief("POST", f"hooks/{hook['id']}/test")
    assert log(hook, "state", "tries") == [("delivered", 1), ("failed", 1)]

    shown = signed_in(hub, "root", is_superuser=True).get(f"/{SLUG}/-/hooks").text + str(everything_stored())
    assert "Dashboard" in shown
    assert not any(each in shown for each in (KEY, secret))
    chief("DELETE", f"hooks/{hook['id']}")
    chief("GET", f"hooks/{hook['id']}/deliveries", 404)
    actions = [each["action"] for each in chief("GET", "audit?action=hook")["results"]]
    assert actions == ["hook.removed", "hook.tested", "hook.tested", "hook.added"]


@one_pass
def test_a_private_address_is_refused_until_an_administrator_allows_it(ci, add_hook, receiver, log, settings):
    settings.HOOKS_MAY_REACH, hook = [], add_hook()
    ci.push(GREEN)
    [(state, error)] = log(hook, "state", "error")
    assert (state, "COVERAGE_HUB_HOOKS_MAY_REACH" in error, receiver.requests) == ("failed", True, [])


@one_pass
def test_the_page_warns_of_a_team_that_owns_nothing(hub, ci, add_hook):
    ci.push(GREEN | {"CODEOWNERS": ("* @acme/payments\n", None)})
    for team in ("Acme/Payments", "payments"):
        add_hook(team=team)
    page = signed_in(hub, "root", is_superuser=True).get(f"/{SLUG}/-/hooks").text
    assert re.findall(r">(\S+) owns no measured file", page) == ["payments"]


@one_pass
def test_bad_input_is_refused_with_its_cause(repo, chief, add_hook):
    no_addresses = ["example.com/a", "ftp://a.test/", "https://", "http://a b/", "http://a..test/", "http://[::1%é]/"]
    for words, fields in [
        *(("not an address", {"url": each}) for each in [*no_addresses, "http://a.test/\r\nX: 1", "http://a.test:x/"]),
        ("port must be", {"url": "http://a.test:70000/"}),
        ("no user name", {"url": "https://me:pw@a.test/"}),
        ("No finding names", {"url": "http://a.test/", "team": "unowned"}),
        ("events", {"url": "http://a.test/", "events": []}),
        ("events", {"url": "http://a.test/", "events": ["push"]}),
    ]:
        assert words in chief("POST", f"hooks?repo={SLUG}", 400, **fields)["message"]
    hook = add_hook(scope=f"owner={OWNER}")
    Repository.objects.all().delete()
    assert "has no repository" in chief("POST", f"hooks/{hook['id']}/test", 409)["message"]


@one_pass
def test_a_repositorys_maintainer_cannot_touch_its_owners_hooks(hub, repo, chief, add_hook):
    hook, dev = add_hook(scope=f"owner={OWNER}"), signed_in(hub, "dev")
    chief("PUT", f"members?repo={SLUG}", username="dev", role="maintainer")
    script = script_of(hub, "dev", "--write")
    for method, route in (("DELETE", ""), ("POST", "/test"), ("GET", "/deliveries")):
        script(method, f"hooks/{hook['id']}{route}", 404)
    assert not dev.sees(f"/{OWNER}/-/hooks")
    assert f"{OWNER} has 1 hook" in dev.do(f"/{SLUG}/-/hooks", "remove", hook=hook["id"])


@one_pass
def test_the_page_in_a_browser(hub, ci, page, receiver):
    def press(name):
        page.get_by_role("button", name=name).first.click()

    signed_in(hub, "root", is_superuser=True)
    page.goto(f"{LOGIN}?next={settings_of(OWNER)}")
    page.get_by_label("Username").fill("root")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Hooks and deliveries").click()
    page.get_by_label("Address").fill("nowhere")
    press("Add the hook")
    expect(page.get_by_role("alert")).to_contain_text("not an address")
    page.get_by_label("Address").fill(f"{receiver.url}/hook")
    page.get_by_label("Name", exact=True).fill("<b>Ops</b>")
    page.get_by_label("verdict.changed").uncheck()
    press("Add the hook")
    expect(page.locator("#secret")).to_contain_text(re.compile(r"whsec_\S{44}"))

    with hub.worker_stopped():
        press("Send a test to <b>Ops</b>")
        expect(page.locator("#deliveries")).to_contain_text("waiting hook.test")
    expect(page.locator("#deliveries")).to_contain_text("delivered hook.test to <b>Ops</b>", timeout=30_000)
    receiver.status = 503
    ci.push(GREEN)
    ci.push(RED)
    page.set_viewport_size({"width": 375, "height": 800})
    page.get_by_role("link", name="Refresh").click()
    expect(page.locator("#deliveries li").first).to_contain_text("answered 503. 1 try. Next try at")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert_accessible(page)
    press("Remove")
    expect(page.locator("#hooks")).to_have_count(0)
