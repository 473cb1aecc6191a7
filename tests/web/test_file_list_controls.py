"""Sorting, searching and filtering the file list, in any combination."""

import pytest

from tests.web.site import code, visit

pytestmark = pytest.mark.first_pass_only


def searched(page, words):
    form = page.one("#files form")
    fields = dict(form.element.form_values()) | {"q": words}
    return visit(page.hub, page.url.copy_with(query=None), **fields)


def test_a_search_keeps_the_other_choices(hub, shop):
    chosen = {"sort": "-hits", "show": "changed", "component": "api", "view": "tree", "folder": "api/"}
    page = searched(visit(hub, shop.head["url"], page=1, **chosen), ".py")
    assert dict(page.url.params) == chosen | {"q": ".py"}
    assert page.files() == ["retry.py", "cart.py"]


def test_a_search_in_the_tree_lists_the_files_under_the_open_folder(hub, shop):
    assert visit(hub, shop.head["url"], view="tree", q="rates").files() == ["api/tax/rates.py"]
    assert visit(hub, shop.head["url"], view="tree", folder="api/", q="ap").files() == [
        *("cart.py", "retry.py", "tax/rates.py")
    ]


def test_a_filtered_folder_adds_up_only_the_files_that_it_lists(hub, shop):
    [api, _] = visit(hub, shop.head["url"], view="tree", show="source").one("#files").rows()
    assert api == ["api/", "14", "6", "1.4", "-22.9%", "57.14%"]


def test_an_unknown_component_has_no_files(hub, shop):
    assert "No file matches." in visit(hub, shop.head["url"], component="nope")


def test_files_with_nothing_to_sort_by_come_last_in_both_directions(hub, ci):
    same = {"__init__.py": ("", []), "a_same.py": code([1, 0], "same")}
    ci.push(same | {"falls.py": code([1, 1], "falls"), "rises.py": code([0, 0], "rises")})
    build = ci.push(same | {"falls.py": code([0, 0], "falls"), "rises.py": code([1, 1], "rises"), "t": ("", None)})
    for sort in ("coverage", "relevant", "missed", "hits", "change"):
        for direction in ("", "-"):
            assert visit(hub, build["url"], sort=direction + sort).files()[-1] == "__init__.py", direction + sort
    assert visit(hub, build["url"], sort="-change").files()[:3] == ["rises.py", "falls.py", "a_same.py"]
