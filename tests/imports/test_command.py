"""What is imported, from where, and what is said when that fails."""

import pytest

from coverage_hub.forges import connections
from coverage_hub.imports.models import Cursor, ImportedPoint
from coverage_hub.repos import audit, naming
from coverage_hub.repos.models import Repository
from tests.imports.fakes import FakeServices, Reply, commit
from tests.support.client import sha
from tests.support.hubs import SLUG

first_pass_only = pytest.mark.first_pass_only


def imported(repo, **query):
    return repo.get("/api/v2/imported", repo=repo.slug, **query).raise_for_status().json()["results"]


def test_each_commit_comes_under_its_own_date_and_twice_is_once(repo, fake, run, service):
    fake.histories[SLUG] = [commit(n, hits=60 + n, partials=10) for n in reversed(range(12))]
    assert run(service).splitlines() == [
        f"{SLUG}: page 1 of 3 (33%)",
        f"{SLUG}: page 2 of 3 (66%)",
        f"{SLUG}: 12 points from {service.title()}, 12 new",
    ]
    points = imported(repo)
    assert [point["percent"] for point in points] == list(range(81, 69, -1))
    assert points[0] == {
        "service": service,
        "commit": sha(11),
        "branch": "main",
        "dated_at": "2020-01-12T00:00:00Z",
        "percent": 81,
        "covered_lines": 81,
        "relevant_lines": 100,
    }
    assert "12 points" in run(service)
    assert imported(repo) == points
    assert repo.get(repo.get("/api/v2/imported", repo=SLUG, limit=7).json()["next"]).json()["results"] == points[7:]


def test_pull_requests_and_commits_without_a_usable_figure_are_no_points(repo, fake, run, service):
    branches = ["pull/7/merge", "refs/pull/7/head", "7/merge", "refs/merge-requests/7/head", "PR-7", "fork:main"]
    left_out = [{"branch": name} for name in [*branches, None, "HEAD", "x" * 300, "nul\0"]]
    left_out += [{"message": f"Merge {sha('a')} into {sha('b')}"}, {"finished": False}, {"hits": None}]
    left_out += [{"hits": 0, "lines": 0}, {"hits": 101}, {"hits": -1}, {"lines": 2**70}]
    kept = [{"hits": 0}, {"branch": "refs/heads/main"}, {"branch": "pull/fix"}, {"message": "Merge pull request #7"}]
    fake.histories[SLUG] = [commit(n, **fields) for n, fields in enumerate(kept + left_out)][::-1]
    fake.histories[SLUG][4].sha = "no\0commit"
    run(service)
    assert set(ImportedPoint.objects.values_list("commit", flat=True)) == {sha(n) for n in range(len(kept))}


def test_coveralls_gives_a_commits_latest_run_on_each_branch_and_old_builds_a_percentage(repo, fake, run):
    builds = [commit(n, hits=50 + n) for n in range(1, 9)]
    for build in builds:
        build.sha = sha("again")
    builds[0].branch = "topic"
    fake.histories[SLUG] = [*reversed(builds), commit(0, hits=25, has_counts=False)]
    run("coveralls")
    assert [(point["percent"], point["relevant_lines"]) for point in imported(repo)] == [(58, 100), (25, None)]
    assert [point["percent"] for point in imported(repo, branch="topic")] == [51]


@first_pass_only
@pytest.mark.parametrize(
    ("service", "slug", "options", "path"),
    [
        ("codecov", "gh/acme/shop", [], "/api/v2/github/acme/repos/shop/commits/"),
        ("codecov", "gitlab/acme/web/shop", [], "/api/v2/gitlab/acme:web/repos/shop/commits/"),
        ("codecov", "work/acme/shop", [], "/api/v2/gitlab_enterprise/acme/repos/shop/commits/"),
        ("codecov", "gitea/acme/shop", ["--from=bb/old/store"], "/api/v2/bitbucket/old/repos/store/commits/"),
        ("codecov", "gl/acme/shop", [], "/api/v2/gitlab_enterprise/acme/repos/shop/commits/"),
        ("coveralls", "work/acme/web/shop", [], "/gitlab/acme/web/shop.json"),
        ("coveralls", SLUG, ["--from=github/old/a?b"], "/github/old/a%3Fb.json"),
    ],
)
def test_the_slug_is_put_in_the_services_terms(fake, run, service, slug, options, path):
    for name in ("work", "gl"):
        connections.connect(name, "gitlab", fake.url, "token")
    naming.add(slug)
    assert f"has nothing at {fake.url}{path}, or the token may not see it" in run(service, slug, *options, code=1)
    assert [request.path for request in fake.requests] == [path]


@first_pass_only
@pytest.mark.parametrize(
    ("arguments", "token", "words"),
    [
        (["codecov", "github/acme/typo"], "", "no repository github/acme/typo"),
        (["codecov", "github"], "", "FORGE/OWNER/NAME or FORGE/OWNER"),
        (["codecov", "gitea/acme"], "", "--from github/acme"),
        (["coveralls", "github/nobody"], "", "The hub has no repository of github/nobody"),
        (["codecov", SLUG, "--from=acme/shop"], "", "--from must be like FORGE/OWNER/NAME"),
        (["codecov", SLUG, "--from=github/../shop"], "", "--from must be like"),
        (["codecov", SLUG, "--api-url=127.0.0.1"], "", "--api-url must be like"),
        (["codecov", SLUG, "--api-url=http://me:s3cret@127.0.0.1"], "", "--api-url must be like"),
        (["codecov"], "s3cret\nmore", "the token alone"),
    ],
)
def test_bad_input_is_refused_before_any_request(fake, run, arguments, token, words):
    naming.add(SLUG)
    assert words in run(*arguments, token=token, code=2)
    assert not fake.requests


@first_pass_only
@pytest.mark.parametrize(
    ("reply", "words", "slept"),
    [
        (Reply(401), "Codecov refused the token (401)", []),
        (Reply(200, b"<html>Sign in"), "is not Codecov's JSON", []),
        (Reply(200, {"builds": []}), "is not Codecov's JSON", []),
        (Reply(400, {"message": "Bad s3cret-token\x1b[2J"}), "Bad [token][2J", []),
        (Reply(502), "Codecov answered 502", [1, 2, 4, 8, 16]),
        (Reply(429, headers={"Retry-After": 30}), "Run the command again to resume", [30] * 20),
    ],
)
def test_a_failure_names_its_cause(fake, run, pauses, reply, words, slept):
    naming.add(SLUG)
    fake.before = lambda request: reply
    output = run(code=1)
    assert words in output
    assert "forge" not in output
    assert pauses == pytest.approx(slept, abs=5 if reply.status == 429 else 0)


@first_pass_only
def test_rate_limits_are_waited_out_and_errors_outlasted(fake, run, pauses, service):
    naming.add(SLUG)
    fake.histories[SLUG] = [commit(n) for n in reversed(range(8))]
    troubles = [Reply(500), *[Reply(429, headers={"Retry-After": 600})] * 7, Reply(429)]
    fake.before = lambda request: troubles.pop() if request.page == 2 and troubles else None
    assert "8 points" in run(service)
    assert pauses == pytest.approx([60, *[600] * 7, 1], abs=5)


@first_pass_only
def test_a_public_repository_needs_no_token(fake, run, service):
    naming.add(SLUG)
    fake.histories[SLUG] = [commit(1)]
    assert "wants a token (401)" in run(service, token="", code=1)
    fake.token = ""
    assert "1 point from" in run(service, token="")
    assert {request.authorization for request in fake.requests} == {None}


@first_pass_only
def test_no_link_or_redirect_leads_to_another_address(fake, run):
    naming.add(SLUG)
    fake.histories[SLUG] = [commit(n) for n in reversed(range(8))]
    with FakeServices() as other:
        first = {"count": 8, "total_pages": 2, "next": other.url, "results": [commit(7).on_codecov()]}
        replies = {1: Reply(200, first, {"Link": f'<{other.url}>; rel="next"'})}
        replies[2] = Reply(302, headers={"Location": other.url})
        fake.before = lambda request: replies[request.page]
        assert "redirected to an address that is not the configured one" in run(code=1)
        assert not other.requests


def test_an_owners_active_repositories_are_added_and_one_failure_stops_no_other(repo, fake, run):
    names = ["broken", "idle", "no name", "shop", *(f"tool{n}" for n in range(4))]
    fake.histories = {f"github/acme/{name}": [commit(1)] for name in names} | {"github/other/app": []}
    fake.inactive, fake.default_branches = {"github/acme/idle"}, {"github/acme/tool0": "master"}
    fake.before = lambda request: Reply(403) if "broken" in request.path else None
    output = run("codecov", "github/acme", code=1)
    assert output.endswith("2 of 7 failed: github/acme/broken, github/acme/no name")
    assert "tool0: none is on the default branch, master. Most are on main." in output
    assert {each.name: each.imported_points.count() for each in Repository.objects.all()} == {
        "broken": 0,
        **dict.fromkeys(names[3:], 1),
    }
    assert [each.slug for each in Repository.objects.filter(public=True)] == [SLUG]
    recorded = audit.entries(action="history.imported").values_list("target", "way")
    assert sorted(recorded) == [(f"github/acme/{name}", audit.Way.COMMAND) for name in names[3:]]


@first_pass_only
def test_an_owners_list_that_shifts_is_read_again(fake, run):
    fake.histories = {f"gitlab/acme/web/app{n}": [] for n in range(8)}
    fake.before = lambda request: fake.inactive.add("gitlab/acme/web/app0") if request.page == 2 else None
    run("codecov", "gitlab/acme/web/")
    assert sorted(each.name for each in Repository.objects.all()) == [f"app{n}" for n in range(1, 8)]


@first_pass_only
def test_coveralls_is_asked_for_the_owners_repositories_that_the_hub_has(fake, run):
    for slug in (SLUG, "github/acme/docs", "github/other/app"):
        naming.add(slug)
    fake.histories = {"github/old/shop": [commit(1)], "github/old/unknown": [commit(1)]}
    output = run("coveralls", "github/acme", "--from=github/old", code=1)
    assert f"{SLUG}: 1 point from Coveralls" in output
    assert output.endswith("1 of 2 failed: github/acme/docs")


def test_deleting_a_repository_deletes_what_was_imported(repo, fake, run):
    fake.histories[SLUG] = [commit(1)]
    run()
    Repository.objects.get().delete()
    assert (ImportedPoint.objects.count(), Cursor.objects.count()) == (0, 0)


def test_a_wrong_import_is_removed_and_done_again(repo, fake, run, service):
    fake.histories[SLUG] = [commit(n) for n in reversed(range(3))]
    run(service)
    assert "3 imported points are deleted" in repo.hub.command("import", service, SLUG, "--remove")
    assert imported(repo) == []
    assert "3 new" in run(service)
