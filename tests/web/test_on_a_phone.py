"""Code and long menus at a phone's width, in Chromium."""

import pytest
from playwright.sync_api import expect

from coverage_hub.builds.models import Slice
from tests.support.browser import assert_accessible
from tests.support.hubs import SLUG
from tests.web.site import code

pytestmark = pytest.mark.first_pass_only

PHONE = {"width": 390, "height": 800}


def test_notes_never_cover_code_and_line_numbers_stay(page, ci):
    source = f"if {' and '.join(['something'] * 12)} and 12345:\n    pass\n"
    report = "SF:a.py\nDA:1,1\nDA:2,1\nBRDA:1,0,0,1\nBRDA:1,0,1,0\nend_of_record\n"
    build = ci.push({"a.py": (source, None)}, report=report)
    page.set_viewport_size(PHONE)
    page.goto(f"{build['url']}/source?filename=a.py")
    page.locator(".scrolls").evaluate("box => box.scrollLeft = box.scrollWidth")
    number, end, notes = (page.locator(f"#L1 {each}").bounding_box() for each in ("a", ".n", ".notes"))
    assert 0 < number["x"] < PHONE["width"]
    assert end["x"] + end["width"] < notes["x"] < PHONE["width"] - notes["width"]


def test_a_menu_of_a_hundred_teams_is_narrowed_by_typing(page, ci):
    build = ci.push({"a.py": code([1])})
    Slice.objects.bulk_create(Slice(build_id=build["id"], kind="team", name=f"@acme/team-{n}") for n in range(100))
    page.set_viewport_size(PHONE)
    page.goto(f"/{SLUG}")
    page.locator("summary", has_text="All code").click()
    page.get_by_label("Find a flag, component or team").fill("TEAM-42")
    expect(page.locator(".menu[open] a:visible")).to_have_text(["@acme/team-42 team"])
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.keyboard.press("Enter")
    expect(page.locator("#trend")).to_contain_text("Team: @acme/team-42")
