"""The home and owner pages, and the same figures in the API."""

from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from coverage_hub.builds import refs
from coverage_hub.builds.models import Branch
from tests.support.project import hit
from tests.web.site import code, visit


def app(covered, total=100):
    return {"app.py": code(hit(total, (1, covered)))}


def ranking(hub, **query):
    rows = hub.http.get("/api/v2/ranking", params=query).raise_for_status().json()["results"]
    return [(row["name"].rpartition("/")[2], round(row["change"], 2)) for row in rows]


def names(page):
    return [title.rpartition(" ")[2] for title in page.texts(".ranking .title")]


@pytest.fixture
def company(ci_of):
    """Api fell 20 points two months ago. Shop fell 10 this month, and web rose 5 this week."""
    for name, history in {
        "api": [(100, 90), (60, 70)],
        "shop": [(40, 90), (20, 80), (3, 80)],
        "web": [(10, 40), (2, 45)],
    }.items():
        ci = ci_of(name)
        for days_ago, covered in history:
            ci.on(days_ago, app(covered))
    ci_of("empty")


def test_the_largest_fall_of_the_period_comes_first(hub, company):
    assert ranking(hub, days=7) == [("api", 0), ("shop", 0), ("web", 5)]
    assert ranking(hub) == [("shop", -10), ("api", 0), ("web", 5)]
    assert ranking(hub, days=90) == [("api", -20), ("shop", -10), ("web", 5)]

    page = visit(hub, "/")
    assert [row[2:] for row in page.rows()] == [
        ["-10.0%", "none", "80.0%"],
        ["no build", "none", "70.0%"],
        ["+5.0% in 10 days", "none", "45.0%"],
        ["No figure yet"],
    ]
    assert "Latest build: failed" in page.rows()[1][0]
    ends = [line.element.get("points").split()[-1] for line in page.all(".sparkline polyline")]
    assert ("±10 points" in page, ends) == (True, ["100.0,100.0", "100.0,50.0", "100.0,25.0"])

    page = page.one(".ranking").follow("Coverage")
    assert names(page) == ["web", "api", "shop", "empty"]
    page = page.follow("90 days").follow("Falling")
    assert names(page) == ["api", "shop"]
    assert names(page.one(".ranking").follow("Coverage")) == ["shop", "api"]
    fields = {each.element.get("name"): each.element.get("value") for each in page.all(".toolbar input")}
    assert fields == {"days": "90", "sort": "coverage", "show": "falling", "q": ""}
    assert names(visit(hub, "/", q="Acme / shop")) == ["shop"]
    assert names(visit(hub, "/", show="unmeasured")) == ["empty"]


def test_an_owners_total_weighs_lines_and_leaves_out_what_the_visitor_may_not_see(hub, ci_of):
    large = ci_of("github/acme/group/large")
    large.on(50, app(270, 300))
    large.on(5, app(230, 300))
    ci_of("new").on(10, app(10))
    ci_of("secret", public=False).on(10, app(0))
    total = visit(hub, "/github/acme").one("#total")
    assert total.one(".standing p").text == "60.0% -10.0%"
    assert total.facts() == {"Covered": "240 of 400", "New lines": "none", "Repositories": "2"}
    days = [text.split()[0] for text in total.texts("title")]
    assert days == ["70.00%"] * 25 + ["60.00%"] * 6


def test_a_periods_new_lines_count_once_and_only_on_the_default_branch(hub, ci_of):
    ci = ci_of("shop")
    ci.on(20, app(10, 10))
    parent = ci.on(10, app(20, 20))["commit"]
    last = ci.on(1, app(21, 24))
    ci.upload(app(22, 24), commit=last["commit"], parents=parent)
    ci.pull(app(22, 50))
    for days, expected in {7: (4, 2), 30: (14, 12)}.items():
        [row] = hub.http.get("/api/v2/ranking", params={"days": days}).json()["results"]
        assert (row["new_lines"], row["new_covered"]) == expected
    assert visit(hub, "/").rows()[0][3] == "86% of 14"


def test_the_ranking_follows_time_deletions_and_the_default_branch(hub, ci_of):
    ci = ci_of("shop")
    ci.on(10, app(90))
    ci.on(5, app(80))
    bad = ci.on(4, app(10))
    hub.http.delete(f"/api/v2/builds/{bad['id']}", headers={"Authorization": f"Bearer {hub.write_token}"})
    assert ranking(hub, days=7) == [("shop", -10)]
    with patch("django.utils.timezone.now", return_value=timezone.now() + timedelta(3)):
        hub.settle()
        assert (ranking(hub, days=7), ranking(hub)) == ([("shop", 0)], [("shop", -10)])
    hub.command("repo", "default-branch", ci.repo.slug, "develop")
    hub.settle()
    assert ranking(hub) == []


def test_a_commit_that_is_dated_before_its_parent_counts_from_its_build(hub, ci_of):
    ci = ci_of("shop")
    ci.on(45, app(90))
    ci.on(20, app(50))
    ci.on(400, app(45))
    assert (ranking(hub), ranking(hub, days=7)) == ([("shop", -45)], [("shop", -5)])


def test_commits_that_a_force_push_dropped_add_no_new_lines(hub, ci_of):
    ci = ci_of("shop")
    ci.on(20, app(10, 10))
    kept = ci.on(10, app(12, 12))
    ci.on(5, app(12, 20))
    ci.on(4, app(12, 30))
    ci.on(3, app(13, 13), parents=kept["commit"])
    [row] = hub.http.get("/api/v2/ranking").json()["results"]
    assert (row["new_lines"], row["new_covered"], row["days"]) == (3, 3, 20)


def test_counting_branches_from_now_on_is_no_fall(hub, ci_of):
    ci, report = ci_of("shop"), "SF:app.py\nDA:1,1\nDA:2,1\nBRDA:1,0,0,1\nBRDA:1,0,1,0\nend_of_record\n"
    ci.on(40, app(2, 2), report=report)
    ci.config = "count_branches = true"
    ci.on(1, app(2, 2), report=report)
    [row] = hub.http.get("/api/v2/ranking").json()["results"]
    assert (row["percent"], row["change"]) == (75, 0)


@pytest.mark.first_pass_only
def test_a_row_says_that_a_build_which_passed_does_not_count(hub, ci_of):
    ci = ci_of("shop")
    ci.config = "[gate]\ninformational = true"
    ci.on(9, app(100))
    assert "Latest build" not in str(visit(hub, "/").rows())
    ci.on(1, app(3), tests_failed=True)
    assert "Latest build: passed with warnings, not counted" in str(visit(hub, "/").rows())


def test_the_ranking_follows_a_reset_on_the_forge(hub, ci_of):
    ci = ci_of("shop")
    earlier = ci.on(3, app(100))
    ci.on(1, app(50))
    assert ranking(hub) == [("shop", -50)]
    refs.set_forge_head(Branch.objects.get(), earlier["commit"])
    hub.settle()
    assert ranking(hub) == [("shop", 0)]


@pytest.mark.first_pass_only
@pytest.mark.parametrize("is_reported", [True, False])
def test_a_crashed_run_is_no_starting_point(hub, ci_of, is_reported):
    ci = ci_of("shop")
    if not is_reported:
        ci.on(20, app(90))
    ci.on(10, app(20), tests_failed=is_reported)
    if is_reported:
        assert "passed, with failing tests" in visit(hub, "/")
        assert "Tests failed in build" in visit(hub, "/github/acme/shop")
        assert all("had failing tests" in visit(hub, f"/github/acme/shop/-/{page}") for page in ("teams", "test-first"))
    ci.on(2, app(90))
    ci.on(1, app(89))
    assert ranking(hub, days=7) == [("shop", -1)]


@pytest.mark.first_pass_only
def test_every_period_starts_from_a_commits_last_run(hub, ci_of):
    ci = ci_of("shop")
    first = ci.on(10, app(100))
    ci.on(0, app(95))
    ci.on(10, app(90), commit=first["commit"], parents=None)
    assert ranking(hub, days=7) == ranking(hub, days=30) == [("shop", 5)]
