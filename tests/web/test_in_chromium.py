"""The reading pages in a browser. Any console error or request to another host fails a test."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, watched_page
from tests.support.client import sha
from tests.support.hubs import SLUG
from tests.support.results import junit, lcov_by_test, named
from tests.web.site import code, every_page

pytestmark = pytest.mark.first_pass_only

expect.set_options(timeout=60_000)


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390, page.url


def test_pages_are_accessible_in_both_themes_and_fit_a_phone(page, hub, shop):
    urls = every_page(shop.base, shop.head, "api/cart.py")
    hub.add_repo("github/acme/empty")
    kinds = "home", "repository", "builds", "build", "compared", "source", "job"
    for url in (*(urls[kind] for kind in kinds), "/github/acme/empty"):
        page.set_viewport_size({"width": 1440, "height": 900})
        page.goto(url)
        assert_accessible(page)
        assert_fits_a_phone(page)


def test_a_line_opens_its_tests_and_a_test_its_lines(page, repo):
    long = f"test_{'w' * 90}"
    report = lcov_by_test({named(long): [1, 2], named("test_b"): [2, 3]}, 4)
    for run, outcome in enumerate(("passed", "failed"), 1):
        build = repo.upload(report, tests=[junit({long: outcome}, message="w" * 400)], commit=sha(1), run=run)
    page.goto(f"{build['url']}/source?filename=app.py")
    page.locator("#L2").get_by_title("Its tests").click()
    page.locator(".opened").get_by_role("link", name=long).click()
    expect(page.locator(".marked td:first-child")).to_have_text(["1", "2"])
    page.locator(".notice").get_by_role("link", name=long).click()
    expect(page.locator("main")).to_contain_text("It failed in build 2 and passed in build 1")
    for url in (page.url, f"{build['url']}/source?filename=app.py&line=2", f"{build['url']}/tests", f"/{SLUG}/-/tests"):
        page.goto(url)
        assert_accessible(page, ["dark"])
        assert_fits_a_phone(page)


def test_long_names_do_not_widen_a_page(page, ci):
    long = "w" * 90
    ci.config = f"[components.{long}]\npaths = ['*']\ngate = {{ lost_lines = 1 }}\n"
    path, names = f"{long}/{long}.py", dict.fromkeys(("flag", "message", "committer", "service", "branch"), long)
    base = ci.push({path: code([1, 1, 1], long)}, run=f"1{long}", **names)
    head = ci.pull({path: code([1, 0, 0], long), "test.py": ("", None)}, run=f"2{long}", target=long, **names)
    for url in every_page(base, head, path, long).values():
        page.goto(url)
        assert_fits_a_phone(page)


def test_reading_needs_no_script(chromium, hub, shop):
    with watched_page(chromium, hub.url, java_script_enabled=False) as page:
        page.goto(f"/{SLUG}")
        page.get_by_text("All code").first.click()
        page.get_by_role("link", name="api component").click()
        expect(page.locator(".standing")).to_contain_text("85.71%")
        page.get_by_text("Textile").click()
        expect(page.locator("pre:visible")).to_contain_text("badge.svg?branch=main&component=api(Coverage Status)!")
        expect(page.get_by_role("button", name="Copy")).to_have_count(0)

        page.get_by_role("link", name="Reward customers").first.click()
        page.get_by_label("Find a file").fill("cart")
        page.keyboard.press("Enter")
        expect(page.locator("#files tbody th")).to_have_text(["api/cart.py"])
        page.locator("#files tbody a").click()
        page.get_by_role("link", name="Next uncovered").click()
        expect(page.locator(":target")).to_contain_text("cart_2 = 2")


def test_keys_go_from_one_run_of_uncovered_lines_to_the_next(page, shop):
    page.goto(f"{shop.head['url']}/source?filename=api/cart.py")
    for key, line in zip("nnnnpp", (2, 9, 13, 2, 13, 9), strict=True):
        page.keyboard.press(key)
        expect(page.locator(":target")).to_have_id(f"L{line}")


def test_links_and_keys_cross_the_pages_of_a_long_file(page, ci):
    report = "SF:a.c\nDA:5,0\nDA:20007,0\nend_of_record\n"
    build = ci.push({"a.c": (b"\0", None)}, report=report)
    page.goto(f"{build['url']}/source?filename=a.c#L20007")
    expect(page.locator(":target")).to_have_id("L20007")
    page.wait_for_load_state()
    page.keyboard.press("n")
    expect(page).to_have_url(re.compile(r"filename=a\.c#L5$"))


def test_a_snippet_is_copied(page, hub, repo):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/{SLUG}")
    page.locator("#badge").get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    image, link = f"{hub.url}/repos/{SLUG}/badge.svg?branch=main", f"{hub.url}/{SLUG}?branch=main"
    assert page.evaluate("navigator.clipboard.readText()") == f"[![Coverage Status]({image})]({link})"


def test_a_pending_build_updates_itself(page, ci, repo):
    build = ci.upload({"a.py": code([1, 0])}, run="1", flag="unit", parallel=True)
    page.goto(build["url"])
    expect(page.locator(".banner")).to_contain_text("This page updates itself.")
    assert_accessible(page)
    ci.upload({"a.py": code([0, 1])}, run="1", flag="e2e", parallel=True)
    repo.finish("1")
    expect(page.locator(".banner")).to_have_text("Passed")
    expect(page.locator(".headline")).to_have_text("100.0%. first build")
