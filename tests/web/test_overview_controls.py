"""The overview's menus, map and badge panel: each shows what was chosen, and keeps the other choices."""

import pytest

from coverage_hub.builds.models import Branch
from tests.support.hubs import SLUG
from tests.web.site import code, visit

FILES = {"api/a.py": code([1, 0], "a"), "web/b.js": code([1, 1], "b")}


def badge(hub, **query):
    fields = hub.http.get(f"/repos/{SLUG}/badge.json", params=query).json()
    return fields["label"], fields["message"]


def test_a_flag_that_the_latest_build_lacks_keeps_its_trend_and_badge(hub, ci):
    ci.upload(FILES, run="1", flag="unit")
    nightly = ci.push({"api/a.py": code([1, 0], "a")}, run="1", flag="nightly")
    latest = ci.push(FILES, run="2", flag="unit")
    page = visit(hub, f"/{SLUG}").one("#trend").follow("nightly").one("#trend")
    assert page.one(".standing strong").text == "50.0%"
    assert page.one(".standing").links() == page.one(".chart").links() == [nightly["url"]]
    assert "Build 2 has no flag nightly. These figures are from build 1" in page
    assert badge(hub, flag="nightly") == ("nightly coverage", "50%")
    assert hub.http.get(f"{latest['url']}/badge.json?flag=nightly").json()["message"] == "unknown"


@pytest.mark.parametrize("kind", ["flag", "component", "team"])
def test_a_part_that_never_was_does_not_show_all_code(hub, ci, kind):
    ci.push(FILES)
    page = visit(hub, f"/{SLUG}", **{kind: "nope"}).one("#trend")
    assert f"No complete build of main has the {kind}" in page
    assert not page.all(".standing")
    assert badge(hub, **{kind: "nope"})[1] == "unknown"


def test_a_component_that_was_dropped_has_a_past_but_no_badge(hub, ci):
    ci.config = '[components.api]\npaths = ["api/**"]\n'
    ci.push(FILES)
    ci.config = ""
    ci.push(FILES)
    assert "Build 2 has no component api" in visit(hub, f"/{SLUG}", component="api")
    assert badge(hub, component="api")[1] == "unknown"


def test_the_trend_says_that_a_newer_build_has_no_figure_yet(hub, ci):
    ci.push(FILES)
    assert "newer" not in visit(hub, f"/{SLUG}")
    ci.push(FILES, parallel=True)
    assert "A newer build, 2, does not count: Pending" in visit(hub, f"/{SLUG}").one("#trend")


def test_every_way_to_another_branch_keeps_the_flag_and_range(hub, ci):
    ci.push(FILES, flag="unit")
    ci.upload(FILES, flag="unit", branch="side")
    chosen = {"flag": "unit", "range": "90d"}
    page = visit(hub, f"/{SLUG}", **chosen)
    for part in (page.one("#trend"), page.one("aside"), page.one("#trend").follow("All branches")):
        assert dict(part.link("side").params) == {"branch": "side", **chosen}
    assert dict(page.follow("side").one("#trend").link("main").params) == {"branch": "main", **chosen}


def test_branches_have_the_default_first_and_a_search(hub, ci):
    ci.push(FILES)
    repository = Branch.objects.get().repository
    Branch.objects.bulk_create(Branch(repository=repository, name=f"Fix/{n}") for n in range(36))
    assert visit(hub, f"/{SLUG}/-/branches").texts(".title")[0] == "main"
    assert visit(hub, f"/{SLUG}").texts("aside .title")[0] == "main"
    assert visit(hub, f"/{SLUG}/-/branches", q="fix/7").texts(".title") == ["Fix/7"]
    assert "No branch matches." in visit(hub, f"/{SLUG}/-/branches", q="nope")
    found = hub.http.get("/api/v2/branches", params={"repo": SLUG, "q": "fix/7"}).json()["results"]
    assert [each["name"] for each in found] == ["Fix/7"]


def test_the_api_finds_repositories_as_pages_name_them(hub, repo):
    for slug in ("gitlab/acme/web", "gitlab/acme/tools/lint", "gitlab/acmeco/web"):
        hub.add_repo(slug)

    def found(**query):
        return [each["slug"] for each in hub.http.get("/api/v2/repos", params=query).json()["results"]]

    assert found(q="acme / shop") == [SLUG]
    assert found(owner="gitlab/Acme") == ["gitlab/acme/tools/lint", "gitlab/acme/web"]


@pytest.mark.first_pass_only
def test_a_tile_inside_a_folder_leads_to_itself(hub, ci):
    files = {f"api/{n}.py": code([1] * (20 - n), f"a{n}") for n in range(9)}
    build = ci.push(files | {"api/tax/a.py": code([1] * 30), "api/tax/b.py": code([0]), "b.py": code([1], "b")})
    top = visit(hub, f"/{SLUG}").one(".treemap")
    assert [top.link(name).params["folder"] for name in ("api/", "tax/")] == ["api/", "api/tax/"]
    assert top.link("0.py") == f"{build['url']}/source?filename=api/0.py"
    assert top.link("2 more files") == f"{build['url']}?view=tree&folder=api/#files"


@pytest.mark.first_pass_only
def test_the_badge_panel_follows_the_chosen_part_as_svg_or_png(hub, ci):
    ci.push(FILES, flag="unit")
    panel = visit(hub, f"/{SLUG}", flag="unit").one("#badge")
    for form, shown in (("svg", panel), ("png", panel.follow("PNG").one("#badge"))):
        image = f"/repos/{SLUG}/badge.{form}?branch=main&flag=unit"
        assert shown.one("img").element.get("src") == image
        assert (
            shown.texts("pre")[0] == f"[![Coverage Status]({hub.url}{image})]({hub.url}/{SLUG}?branch=main&flag=unit)"
        )


@pytest.mark.first_pass_only
def test_a_pull_requests_badge_panel_says_whose_badge_it_is(hub, shop):
    assert "Badge of main" in visit(hub, shop.head["url"]).one("#badge")
