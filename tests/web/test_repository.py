"""Home, owner and repository pages, and any two builds compared."""

from datetime import timedelta

import pytest
from django.db.models import F

from coverage_hub.builds.models import Build
from coverage_hub.repos import naming
from tests.support.hubs import SLUG
from tests.web.site import Ci, code, visit


def points(page):
    return [point.element.get("aria-label").split(" · ")[:2] for point in page.all(".chart a")]


def test_home_and_owner_list_what_a_visitor_may_see(hub, shop):
    hub.add_repo("github/acme/secret", public=False)
    hub.add_repo("gitlab/acme/tools/lint")
    home = visit(hub, "/")
    assert home.texts(".title") == ["acme / shop", "acme/tools / lint"]
    assert [row[-1] for row in home.rows()] == ["76.19%", "No figure yet"]
    assert home.rows()[0][2] == "+4.8% so far"
    assert visit(hub, "/", q="LINT").texts(".title") == ["acme/tools / lint"]
    assert visit(hub, "/github/acme").texts(".title") == ["acme / shop"]
    assert visit(hub, "/gitlab/acme").texts(".title") == visit(hub, "/gitlab/acme/tools").texts(".title")


def test_the_trend_follows_a_branch_flag_or_component_over_a_range(hub, ci, shop):
    ci.upload({"api/cart.py": code([1, 0], "cart")}, branch="side", flag="unit")
    page = visit(hub, f"/{SLUG}")
    assert points(page) == [["71.43%", "build 1"], ["76.19% (+4.8%)", "build 2"]]
    assert page.one(".chart").links() == [shop.first["url"], shop.base["url"]]
    assert [number for _, number in points(page.one("#trend").follow("side"))] == ["build 4"]
    assert points(page.one("#trend").follow("api")) == [["78.57%", "build 1"], ["85.71% (+7.1%)", "build 2"]]
    assert "Flag: unit" in page.one("#trend").follow("unit")

    Build.objects.filter(pk=shop.first["id"]).update(created_at=F("created_at") - timedelta(days=40))
    assert [len(points(page.follow(span))) for span in ("30 days", "90 days")] == [1, 2]


def test_the_overview_has_builds_refs_uncovered_files_and_flaky_lines(hub, shop):
    page = visit(hub, f"/{SLUG}")
    assert "Most uncovered lines All files web/app.js3 api/cart.py2" in page.text.replace("linesAll", "lines All")
    assert "api/retry.py:2" in page.one("aside")
    assert page.follow("All builds").texts(".title") == ["Reward customers", "Describe the shop", "Open the shop"]
    assert visit(hub, f"/{SLUG}/-/builds", branch="main").texts(".title") == ["Describe the shop", "Open the shop"]
    assert page.follow("All branches").texts(".title") == ["main"]
    assert page.follow("All pull requests").link("Reward").path == f"/{SLUG}/pull/7"
    assert hub.http.get(page.one("#badge img").element.get("src")).text.count(">76%<")


def test_the_map_gives_lines_their_area_and_opens_folders(hub, shop):
    top = visit(hub, f"/{SLUG}").one("#map")
    tiles = top.one(".treemap").element.xpath("svg/a/svg")
    assert [(tile[0].text, tile.get("class").split()[0]) for tile in tiles] == [
        ("api/: 85.71% of 14 lines", "opened"),
        ("web/: 25.0% of 4 lines", "opened"),
        ("old.py: 100.0% of 3 lines", "good"),
    ]
    areas = [float(tile.get("width")[:-1]) * float(tile.get("height")[:-1]) / 10_000 for tile in tiles]
    assert areas == pytest.approx([14 / 21, 4 / 21, 3 / 21], abs=0.001)
    assert top.follow("api/").one("#map").follow("cart.py").one("h1").text == "api/cart.py"


def test_an_empty_repository_shows_how_to_upload(hub, repo):
    command = visit(hub, f"/{SLUG}").all("pre")[0]
    assert f"COVERAGE_HUB_URL={hub.url}" in command
    assert "python3 uploader.pyz upload" in command
    assert repo.token not in command
    for tab in ("builds", "branches", "pulls", "compare"):
        assert not visit(hub, f"/{SLUG}/-/{tab}").all(".title")


def test_a_build_with_no_relevant_line_has_no_percentage(hub, repo):
    build = repo.coveralls({"pkg/__init__.py": ("", []), "pkg/a.py": ("# a\n", [None])}, commit="a" * 40)
    assert visit(hub, build["url"], view="tree").one(".headline").text == "no relevant lines"
    assert visit(hub, f"/{SLUG}").one(".standing strong").text == "—"
    assert visit(hub, "/").rows()[0][-1] == "No figure yet"


def test_old_names_still_lead_to_the_pages(hub, shop):
    hub.command("repo", "rename", SLUG, "github/newco/store")
    repository = naming.find(SLUG)
    repository.default_branch, repository.former_default_branches = "trunk", ["main"]
    repository.save()
    for url in (f"/{SLUG}", f"/{SLUG}/", "/GitHub/Acme/Shop", "/r/acme/shop?branch=main"):
        assert visit(hub, url).one("h1").text == "newco / store"
    assert visit(hub, f"/{SLUG}", branch="main").one(".standing strong").text == "76.19%"
    for route in ("pull/7", f"commit/{shop.head['commit']}"):
        assert visit(hub, f"/{SLUG}/{route}").one("header .breadcrumbs").text == "newco / store / 3"


def test_any_two_builds_are_compared(hub, shop):
    def compared(base, head):
        return visit(hub, f"/{SLUG}/-/compare", base=base, head=head)

    page = compared(shop.head["commit"][:8], "main")
    assert page.one(".headline").text == "76.19% (+24.2%) from 52.0%"
    assert page.follow("Gained coverage").marked("gained") == [2, 3]
    assert compared("1", "2").one(".headline").text == "76.19% (+4.8%) from 71.429%"
    assert "No measured line differs." in compared("2", "main")
    assert "No branch, build or commit is named “nope”." in compared("nope", "main")

    other = Ci(hub.add_repo("github/acme/other")).push({"a.py": code([1])})
    assert hub.http.get(f"{shop.head['url']}/compare/{other['id']}").status_code == 404
