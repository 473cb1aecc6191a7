"""Imported points on the repository's page, and nowhere that a build counts."""

from datetime import timedelta

import pytest
from django.utils import timezone

from coverage_hub.builds.models import Build
from tests.imports.fakes import START, commit
from tests.support.browser import assert_accessible
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import SLUG
from tests.web.site import visit


def labels(hub, **query):
    chart = visit(hub, f"/{SLUG}", **query).one(".chart").element
    return [" ".join(label.split(" · ")[:2]) for label in chart.xpath("./*/@aria-label")]


def upload(repo, number, **fields):
    """Half covered, for the commit and the date of `commit(number)`."""
    build = repo.upload(lcov({"a.py": [1, 0]}), commit=sha(number), **fields)
    at = START + timedelta(number)
    Build.objects.filter(pk=build["id"]).update(committed_at=at, position=at.timestamp() * 1e6)
    return build


def point(number, service="Codecov"):
    return f"80.0% {service} {sha(number)[:7]}"


@pytest.fixture
def five(fake):
    fake.histories[SLUG] = [commit(n) for n in reversed(range(5))]


def test_a_repository_without_builds_shows_its_history_and_how_to_upload(hub, repo, five, run):
    run()
    page = visit(hub, f"/{SLUG}")
    assert labels(hub) == [point(n) for n in range(5)]
    assert "80.0% Imported" in page.one(".standing")
    assert "5 points imported from Codecov" in page
    assert "Upload your first report" in page
    assert "No imported point is in this range" in page.follow("30 days")


def test_imported_points_are_no_base_badge_or_build(hub, repo, five, run):
    run()
    assert "unknown" in hub.http.get(f"/repos/{SLUG}/badge.svg").text
    assert repo.builds() == repo.get("/api/v2/trend", repo=SLUG).json()["results"] == []
    assert upload(repo, 5, parents=sha(4))["base"] is None


@pytest.mark.parametrize("import_first", [True, False])
def test_imported_history_ends_at_the_first_build_and_a_backfill_moves_that(hub, repo, five, run, import_first):
    if import_first:
        run()
    build = upload(repo, 3, flag="unit")
    run()
    assert repo.build(build)["totals"] == build["totals"]
    assert labels(hub) == [point(0), point(1), point(2), "50.0% build 1"]
    assert labels(hub, flag="unit") == ["50.0% build 1"]
    assert visit(hub, f"/{SLUG}").one(".chart .import-end").element.get("x1") == "75.0%"
    listed = repo.get("/api/v2/imported", repo=SLUG).json()["results"]
    assert [each["commit"] for each in listed] == [sha(n) for n in (4, 2, 1, 0)]

    upload(repo, 1)
    assert labels(hub, range="all") == [point(0), "50.0% build 2", "50.0% build 1"]


def test_a_build_with_no_commit_date_still_replaces_its_imported_point(hub, repo, five, run):
    run()
    for number in (3, 1):
        repo.upload(lcov({"a.py": [1, 0]}), commit=sha(number))
    assert [label for label in labels(hub) if "Codecov" in label] == [point(0), point(2)]


def test_two_services_follow_one_another(hub, repo, fake, run):
    for service, numbers in (("coveralls", [3, 2, 1, 0]), ("codecov", [4, 3, 2])):
        fake.histories[SLUG] = [commit(n) for n in numbers]
        run(service)
    assert labels(hub) == [point(0, "Coveralls"), point(1, "Coveralls"), point(2), point(3), point(4)]
    assert "imported from Coveralls, then Codecov" in visit(hub, f"/{SLUG}")


def test_history_on_another_branch_is_pointed_out_and_follows_a_rename(hub, repo, fake, run):
    fake.histories[SLUG] = [commit(2, branch="topic"), commit(1, branch="<old>"), commit(0, branch="<old>")]
    run()
    notice = visit(hub, f"/{SLUG}").one(".notice")
    assert notice.text == "The default branch, main, has no imported history, but <old> has."
    assert "2 points imported" in notice.follow("<old>")

    hub.command("repo", "default-branch", SLUG, "<old>")
    hub.command("repo", "default-branch", SLUG, "main", "--rename")
    assert labels(hub) == labels(hub, branch="<old>") == [point(0), point(1)]
    assert len(repo.get("/api/v2/imported", repo=SLUG, branch="<old>").json()["results"]) == 2
    assert not visit(hub, f"/{SLUG}").all(".notice")


def test_a_long_history_keeps_its_dip_and_peak_and_ranges_apply(hub, repo, fake, run):
    fake.page_size, now = None, timezone.now()
    hits = {100: 40, 201: 95}
    fake.histories[SLUG] = [commit(n, at=now - timedelta(n + 0.5), hits=hits.get(n, 80)) for n in range(300)]
    run()
    upload(repo, 10_000)
    everything = labels(hub, range="all")
    assert {label[:2] for label in everything} == {"40", "50", "80", "95"}
    assert len(everything) < 70
    assert "300 points imported" in visit(hub, f"/{SLUG}", range="all")
    assert [len(labels(hub, range=span)) for span in ("recent", "30d")] == [60, 31]


@pytest.mark.first_pass_only
def test_an_imported_point_shows_its_label_in_a_browser(repo, five, run, page):
    run()
    page.goto(f"/{SLUG}")
    page.locator(".chart g").first.hover()
    assert page.locator(".chart g text:visible").text_content() == f"80.0% · Codecov {sha(0)[:7]} · 01 Jan 2020"
    assert_accessible(page, ["dark"])
