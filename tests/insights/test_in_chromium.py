import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible

pytestmark = pytest.mark.first_pass_only


def test_a_lead_finds_the_team_that_fell_and_what_it_should_test(page, ci_of):
    long, source = "w" * 90, "def pay():\n    charge()\n    notify()\n"
    for name, hits in {long: [1, 1, 0], "books": [1, 1, 1]}.items():
        ci, owners = ci_of(name), {"CODEOWNERS": (f"* @acme/{name}\n", None)}
        ci.on(9, owners | {"pay.py": (source, [1, 1, 1])})
        ci.on(1, owners | {"pay.py": (source, hits)})

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/github/acme")
    for link in ("Teams", "Falling", long, "Test first", "pay"):
        if link != "Falling":
            assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, page.url
        page.get_by_role("link", name=link).first.click()
    expect(page.locator(":target")).to_contain_text("def pay")
