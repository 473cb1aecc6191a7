"""The functions that changed between two builds and never ran, on the page and in the API."""

import pytest

from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import SLUG
from tests.web.site import code, visit

pytestmark = pytest.mark.first_pass_only


def module(*functions):
    """From `(header, body, hits)`. As with most tools, a header counts as run."""
    lines = [
        line
        for header, body, hits in functions
        for line in [(f"def {header}:\n", 1), *((f"    {text}\n", n) for text, n in zip(body, hits, strict=True))]
    ]
    return "".join(text for text, _ in lines), [count for _, count in lines]


def untested(repo, build, **query):
    return repo.get(f"/api/v2/builds/{build['id']}/untested", **query).json()


def test_two_releases_are_compared_by_their_tags(hub, ci, repo):
    moved = ("moved(order)", ["total = order.net + order.tax", "order.log(total)", "return round(total, 2)"], [0] * 3)
    untouched = ("untouched()", ["return 0"], [0])
    cart = module(
        untouched,
        ("edited(a)", ["a += 1", "return a"], [0, 0]),
        ("header(b)", ["return b"], [0]),
        ("lost()", ["return 3"], [1]),
        ("reformatted()", ["return [4,5]"], [0]),
        ("half_run(c)", ["c.open()", "return 6"], [1, 0]),
        moved,
    )
    files = {"shop/cart.py": cart, "shop/tax.py": module(("rate()", ["return 20"], [1]))}
    old = ci.upload(files, commit=ci.push(files)["commit"], parents=None, branch="refs/tags/v1.1.0")
    files["shop/tax.py"] = module(("rate()", ["return 20"], [1]), moved)
    files["shop/cart.py"] = module(
        untouched,
        ("edited(a)", ["a += 2", "return a"], [0, 0]),
        ("header(b, strict=False)", ["return b"], [0]),
        ("lost()", ["return 3"], [0]),
        ("reformatted()", ["return [4, 5]"], [0]),
        ("half_run(c)", ["c.open()", "return 7"], [1, 0]),
        ("added(d)", ["d.lock()", "d.pay()", "d.close()"], [0] * 3),
    )
    files["shop/unloaded.py"] = ("def unloaded(e):\n    return e.size\n", None)
    between = ci.push(files)
    new = ci.push(files | {"README.md": ("Released\n", None)}, branch="refs/tags/v1.2.0")

    card = visit(hub, f"/{SLUG}/-/compare", base="v1.1.0", head="v1.2.0").one("#never-ran")
    assert card.texts("li") == [
        "added New shop/cart.py:15 3 lines",
        "edited Edited shop/cart.py:3 2 lines",
        "header Edited shop/cart.py:6 1 line",
        "unloaded New shop/unloaded.py:1 1 line",
    ]
    assert card.all(".notice") == []
    assert card.follow("edited").notes()[4] == ["new"]
    assert card.follow("unloaded").marked("new") == [2]

    first = untested(repo, new, base=old["id"], limit=3)
    assert (first["base"], first["count"], first["unread_files"], first["warnings"]) == (old["id"], 4, [], [])
    assert first["results"][1] == {
        "path": "shop/cart.py",
        "name": "edited",
        "first_line": 3,
        "last_line": 5,
        "is_new": False,
        "changed_lines": 1,
        "relevant_lines": 2,
    }
    functions = first["results"] + repo.get(first["next"]).json()["results"]
    assert [each["name"] for each in functions] == card.texts(".title")
    assert untested(repo, between)["results"] == functions
    assert (untested(repo, new)["base"], untested(repo, new)["results"]) == (between["id"], [])
    assert "There are none." in visit(hub, f"{new['url']}/compare/{between['id']}").one("#never-ran")
    assert untested(repo, repo.builds(run=1)[0])["code"] == "no_base"


def test_files_that_could_not_be_looked_into_are_named(hub, ci, repo):
    files = {"a.swift": code([1]), "covered.swift": code([1], "c"), "b.py": code([1], "b"), "tools/t.py": ("", None)}
    ci.push(files)
    files |= {"a.swift": code([1, 0]), "covered.swift": code([1, 1], "c"), "tools/t.py": ("t = 1\n", None)}
    head = ci.push(files)
    assert untested(repo, head)["unread_files"] == [
        {"path": "a.swift", "why": "no_parser"},
        {"path": "tools/t.py", "why": "no_report"},
    ]

    # With no digests, even a file whose lines are where they were may have been edited.
    bare = [repo.upload(lcov({"b.py": [1, 0]}), commit=sha(name), branch=name) for name in ("x", "y")]
    assert untested(repo, bare[1], base=bare[0]["id"])["unread_files"] == [{"path": "b.py", "why": "no_source"}]
    card = visit(hub, f"/{SLUG}/-/compare", base="x", head="y").one("#never-ran")
    assert "1 file could not be analysed. The hub lacks the source of one version or both: b.py." in card
    assert "There are none" not in card
