"""What to test first."""

import pytest

from coverage_hub.insights import priorities
from tests.support.client import sha
from tests.web.site import visit

pytestmark = pytest.mark.first_pass_only


def module(**functions):
    """From `name=(covered lines, uncovered lines, version)`. A new version edits the function's last line."""
    lines, hits = [], []
    for name, (covered, missed, version) in functions.items():
        body = [f"    {name}_{n}({version * (n == covered + missed - 1)})" for n in range(covered + missed)]
        lines += [f"def {name}():", *body]
        hits += [1, *[1] * covered, *[0] * missed]
    return "\n".join(lines) + "\n", hits


def ranked(ci, **query):
    return ci.repo.get("/api/v2/test-first", repo=ci.repo.slug, **query).json()


@pytest.fixture
def ci(ci_of):
    """`busy` changed three times lately, once under its file's former name. `old` changed only long ago."""
    ci, rest = ci_of("shop"), {"CODEOWNERS": ("/cart*.py @acme/cart\n", None), "job.xyz": ("a\nb\n", [0, 0])}
    for days_ago, path, busy, old in [
        (200, "c.py", 0, 0),
        (150, "c.py", 0, 1),
        (9, "c.py", 1, 1),
        (8, "cart.py", 1, 1),
        (7, "cart.py", 2, 1),
        (6, "cart.py", 3, 1),
    ]:
        cart = module(old=(0, 7, old), busy=(3, 2, busy), tested=(9, 0, busy))
        ci.on(days_ago, rest | {path: cart, "tax.py": module(rate=(1, 3, 0))})
    return ci


def test_functions_are_ranked_by_untested_lines_and_recent_changes(hub, ci):
    found = ranked(ci)
    assert [(each["name"], each["score"], each["reason"]) for each in found["results"]] == [
        ("busy", 8, "2 of its 5 lines are untested, and it changed 3 times lately."),
        ("old", 7, "It never runs (7 lines), and it has not changed lately."),
        ("rate", 3, "3 of its 4 lines are untested, and it has not changed lately."),
    ]
    assert (found["changes"], found["unread_files"], found["cut_short"]) == (4, 1, False)
    assert [each["name"] for each in ranked(ci, team="acme/cart")["results"]] == ["busy", "old"]
    assert "belongs to @nobody" in ranked(ci, team="nobody")["message"]

    page = visit(hub, f"/{ci.repo.slug}").follow("Test first")
    assert "1 file with uncovered lines could not be ranked" in page
    assert str(page.link("busy")).endswith("filename=cart.py#L9")
    assert page.follow("unowned").texts(".priorities .title") == ["rate"]


def test_reading_stops_once_no_other_file_can_make_the_list(ci, monkeypatch):
    monkeypatch.setattr(priorities, "MOST_FUNCTIONS", 2)
    found = ranked(ci)
    assert ([each["name"] for each in found["results"]], found["unread_files"]) == (["busy", "old"], 0)


def test_functions_of_one_name_have_their_own_changes(ci_of):
    ci = ci_of("shop")
    for version in range(3):
        getter, setter = module(size=(1, 1, version)), module(size=(0, 2, 0))
        ci.on(9 - version, {"box.py": (getter[0] + setter[0], getter[1] + setter[1])})
    assert [(each["first_line"], each["changes"]) for each in ranked(ci)["results"]] == [(1, 2), (4, 0)]


def test_a_late_build_of_an_earlier_commit_counts_at_once(ci_of):
    ci = ci_of("shop")
    first = ci.on(9, {"cart.py": module(busy=(1, 1, 0))})
    ci.on(7, {"cart.py": module(busy=(1, 1, 2))}, parents=sha("late"))
    ci.on(6, {"cart.py": module(busy=(1, 1, 3))})
    assert ranked(ci)["results"][0]["changes"] == 2
    ci.on(8, {"cart.py": module(busy=(1, 1, 1))}, commit=sha("late"), parents=first["commit"])
    assert ranked(ci)["results"][0]["changes"] == 3


@pytest.mark.parametrize("page", ["test-first", "teams"])
def test_a_page_says_that_a_later_build_is_not_the_one_shown(hub, ci_of, page):
    ci = ci_of("shop")
    ci.on(2, {"cart.py": module(total=(30, 0, 0))})
    ci.on(1, {"cart.py": module(total=(1, 29, 0))}, tests_failed=True)
    notice = "This page is from build 1. The latest build of main is 2: incomplete."
    assert notice in visit(hub, f"/{ci.repo.slug}/-/{page}")
