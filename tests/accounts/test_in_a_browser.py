"""Chromium on the account and management pages. Any console error or request to another host fails a test."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.accounts.visitors import LOGIN, PASSWORD, link_in, settings_of
from tests.support.browser import assert_accessible, watched_page
from tests.support.clones import Clone, lcov, numbered
from tests.support.hubs import SLUG
from tests.support.servers import program
from tests.verdict.ci import Team, app

pytestmark = pytest.mark.first_pass_only


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def run_in_ci(clone, script, hits):
    (clone.path / "lcov.info").write_text(lcov({"cart.py": hits}))
    return subprocess.run(["sh", "-c", script], cwd=clone.path, capture_output=True, text=True)


def test_from_first_start_to_a_lost_line_and_a_badge(chromium, live_hub, tmp_path):
    program("curl")
    with watched_page(chromium, live_hub.url) as page:
        page.goto(link_in(live_hub.log.read_text()))
        page.get_by_label("Username").fill("root")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password, again").fill(PASSWORD)
        press(page, "Create the account")

        page.get_by_role("textbox", name="Repository").fill(SLUG)
        press(page, "Add the repository")
        script = page.locator("#upload pre").text_content() + " --wait"

        clone = Clone.create(tmp_path / "shop")
        clone.commit({"cart.py": numbered(4), "test_cart.py": "test one\ntest two\n"}, "Add a cart")
        first = run_in_ci(clone, script, [1, 1, 1, 1])
        assert first.returncode == 0, first.stderr
        clone.commit({"test_cart.py": "test one\n"}, "Drop a test")
        second = run_in_ci(clone, script, [1, 1, 0, 1])
        assert second.returncode == 1, second.stderr

        page.get_by_role("link", name="Open the repository").click()
        page.get_by_role("link", name="Drop a test").first.click()
        expect(page.locator("main")).to_contain_text("1 existing line lost coverage")
        page.locator('a[href*="cart.py"][href$="#L3"]').first.click()
        expect(page.locator(":target")).to_contain_text("line_3 = 3")
        expect(page.locator(":target")).to_contain_text("lost", ignore_case=True)

        page.goto(f"/{SLUG}")
        snippet = page.locator("pre", has_text="[![Coverage Status]").text_content()

    badge = snippet.partition("](")[2].partition(")")[0]
    assert ">75%<" in live_hub.http.get(badge).text
    assert live_hub.http.get(badge.partition("?")[0]).status_code == 404


def test_every_form_is_accessible_and_fits_a_phone(page, hub, admin, private, member, oidc):
    def check():
        for closed in page.locator("main details:not([open]) > summary").element_handles():
            closed.click()
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, page.url

    member("dev", "viewer", SLUG, "github/acme")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(link_in(admin.do("/admin/users", "add", username="a" * 150)))
    check()

    page.goto(settings_of(SLUG))
    page.get_by_label("Username").fill("root")
    page.get_by_label("Password").fill("a wrong guess")
    press(page, "Sign in")
    check()
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")

    page.get_by_label(".coverage-hub.toml").fill("patch = 80")
    press(page, "Save the configuration")
    expect(page.get_by_label(".coverage-hub.toml")).to_be_focused()
    check()
    press(page, "Replace the token")
    expect(page.locator("#secret")).to_contain_text("covhub_r_")
    check()

    admin.do("/accounts/tokens/", "create", purpose="script")
    admin.post("/accounts/oidc/login/", process="connect")
    for route in ("tokens", "password/change", "connections"):
        page.goto(f"/accounts/{route}/")
        check()
    for route in ("/repos/new", settings_of("github/acme"), "/admin/users", "/admin/audit"):
        page.goto(route)
        check()

    page.locator(".account-menu summary").click()
    assert_accessible(page)
    press(page, "Sign out")
    expect(page.get_by_role("link", name="Sign in").first).to_be_visible()


def test_a_browser_is_let_through_to_a_provider_and_back(chromium, hub, admin, oidc):
    admin.post("/accounts/oidc/login/", process="connect")
    with chromium.new_context(base_url=hub.url) as context:
        page = context.new_page()
        page.goto(f"{LOGIN}?next=/admin/users")
        press(page, "Sign in with Acme ID")
        expect(page.get_by_role("heading", name="People")).to_be_visible()


def test_waiving_and_withdrawing(page, admin, project):
    def check():
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, page.url

    (team := Team(project)).start()
    team.grow(110)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{LOGIN}?next=/builds/{team.upload(app(100, 110))['id']}")
    page.get_by_label("Username").fill("root")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.get_by_text("Waive…").click()
    page.get_by_label("Reason").fill(f"It needs a printer: {'w' * 90}")
    check()
    press(page, "Waive the findings")
    expect(page.locator("main")).to_contain_text("Passed by waiver")
    check()
    page.goto(f"/{SLUG}/-/waivers")
    check()
    press(page, "Withdraw the waiver by root")
    expect(page.locator("main")).to_contain_text("withdrawn by root")
