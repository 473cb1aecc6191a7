"""Codecov's routes, request by request: the two legacy clients, and whatever can go wrong."""

import base64
import gzip
import json
import zlib
from dataclasses import replace
from datetime import timedelta

import pytest

from api.codecov import tickets
from coverage_hub.repos import naming, tokens
from coverage_hub.repos.models import Repository
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.stored import everything_stored

PROJECT = "/upload/github/acme::::shop"
REPORT = lcov({"src/cart.py": [1, 1, 1, 0]})

LEGACY = f"""PASSWORD=s3cr3t-value
<<<<<< ENV
./src/cart.py
"src/na\\303\\257ve.py"

<<<<<< network
# path=./lcov.info
{lcov({"/ci/w/src/cart.py": [1, 1, 1, 0]})}
<<<<<< EOF

# path=more.info
{lcov({"src/naïve.py": [1, 0]})}<<<<<< EOF
# path=fixes
./src/cart.py:4
<<<<<< EOF""".encode()


def post(repo, route, token=None, **body):
    return repo.hub.http.post(route, json=body, headers={"Authorization": f"token {token or repo.token}"})


def announce(repo, commit="a", **body):
    return post(repo, f"{PROJECT}/upload-coverage", **{"commitid": sha(commit), "branch": "main", **body})


def document(*reports, **fields):
    packed = (base64.b64encode(zlib.compress(report.encode())).decode() for report in reports)
    files = [{"filename": f"f{n}", "format": "base64+compressed", "data": data} for n, data in enumerate(packed, 1)]
    return json.dumps({"coverage_files": files, **fields}).encode()


def put(repo, reply, body):
    assert reply.status_code == 201, reply.text
    return repo.hub.http.put(reply.json()["raw_upload_location"], content=body)


def upload(repo, *reports, **body):
    return put(repo, announce(repo, **body), document(*reports))


def assert_legacy_build(repo):
    (build,) = repo.builds()
    assert (build["state"], build["number"], build["pull_request"]) == ("complete", "41", None)
    assert (build["totals"]["covered_lines"], build["totals"]["relevant_lines"]) == (4, 6)
    assert build["jobs"][0]["flag"] == "py3,unit"
    files = repo.get(f"/api/v2/builds/{build['id']}/files").json()["results"]
    assert [file["path"] for file in files] == ["src/cart.py", "src/naïve.py"]
    assert repo.receipt(build["jobs"][0]["upload"])["warnings"] == []
    assert b"s3cr3t-value" not in everything_stored()


def legacy_query(repo):
    empty = dict.fromkeys(("slug", "branch", "name", "tag", "job", "build_url", "service"), "")
    return {**empty, "token": repo.token, "commit": sha("a"), "build": "41", "flags": "unit,py3", "pr": "false"}


def test_the_old_clients_put_gzip_to_the_second_line_of_v4(repo):
    reply = repo.hub.http.post("/upload/v4", params=legacy_query(repo))
    assert reply.status_code == 200
    page, storage = reply.text.split("\n")
    assert page == f"{repo.hub.url}/{repo.slug}/commit/{sha('a')}"
    stored = repo.hub.http.put(storage, content=gzip.compress(LEGACY), headers={"Content-Encoding": "gzip"})
    assert stored.status_code == 200
    assert_legacy_build(repo)


@pytest.mark.parametrize("content_type", ["text/plain", "application/x-www-form-urlencoded"])
def test_the_old_clients_post_the_reports_to_v2(repo, content_type):
    headers = {"Content-Type": content_type, "X-Content-Encoding": "gzip"}
    reply = repo.hub.http.post("/upload/v2", params=legacy_query(repo), content=gzip.compress(LEGACY), headers=headers)
    assert reply.status_code == 200
    assert '"uploaded": true' in reply.text
    assert_legacy_build(repo)


def test_an_upload_that_never_gets_its_put_holds_nothing_up_and_a_repeated_put_counts_once(repo):
    announce(repo, flags=["lost"])
    assert repo.builds() == []
    reply = announce(repo)
    assert [put(repo, reply, document(REPORT)).status_code for _ in range(2)] == [200, 200]
    (build,) = repo.builds()
    assert (build["state"], len(build["jobs"]), build["totals"]["hits"]) == ("complete", 1, 3)


def test_a_later_commit_waits_for_the_jobs_of_its_base(repo):
    halves = {"a": lcov({"x.py": [1, 0]}), "b": lcov({"x.py": [0, 1]})}
    for flag, report in halves.items():
        upload(repo, report, flags=[flag])
    upload(repo, halves["a"], commit="b", flags=["a"], parent_commit_id=sha("a"))
    assert (repo.builds()[0]["state"], repo.builds()[0]["missing_jobs"]) == ("pending", ["b"])
    upload(repo, halves["b"], commit="b", flags=["b"])
    assert repo.builds()[0]["headline"] == "100.0%. remained the same"
    assert repo.builds()[0]["base"]["reason"] == "the first parent"


@pytest.mark.first_pass_only
def test_a_job_that_came_twice_is_counted_in_what_is_awaited(repo):
    for hits in ([1, 0], [1, 1]):
        upload(repo, lcov({"x.py": hits}), flags=["unit"])
    upload(repo, lcov({"x.py": [1, 1]}), commit="b", flags=["unit"], parent_commit_id=sha("a"))
    assert repo.builds()[0]["headline"].endswith("waiting for unit (1 of 2 shards)")


@pytest.mark.first_pass_only
def test_with_no_source_lines_that_a_carried_flag_may_cover_fail_nothing(repo):
    Repository.objects.update(config='carryforward = ["all"]\n[gate]\nmax_drop = 0')
    for flag, hits in {"unit": [1] * 10 + [0] * 10, "e2e": [1] * 20}.items():
        upload(repo, lcov({"x.py": hits}), flags=[flag])
    upload(repo, lcov({"x.py": [1] * 10 + [0] * 20}), commit="b", flags=["unit"], parent_commit_id=sha("a"))
    early = repo.builds()[0]
    assert early["state"] == "incomplete"
    assert [each["rule"] for each in early["findings"] if each["cause"] == "carried"] == ["patch", "max_drop"]
    upload(repo, lcov({"x.py": [1] * 30}), commit="b", flags=["e2e"])
    assert repo.builds()[0]["verdict"]["passed"]


def test_a_push_and_a_pull_request_of_one_commit_stay_apart(repo):
    for pull_request in (None, "7"):
        post(repo, f"{PROJECT}/commits", commitid=sha("a"), branch="topic", pullid=pull_request)
    for pull_request in (None, "7"):
        options = {"branch": "topic", "pull_request_number": pull_request}
        reply = post(repo, f"{PROJECT}/commits/{sha('a')}/reports/default/uploads", cli_args=options)
        put(repo, reply, document(REPORT))
    assert [build["pull_request"] for build in repo.builds()] == [7, None]


def test_report_fixes_change_no_number(repo):
    fixes = {"format": "legacy", "value": {"src/cart.py": {"eof": 2, "lines": [4]}}}
    put(repo, announce(repo), document(REPORT, report_fixes=fixes, network_files=["src/cart.py", "a\0b", ""]))
    assert repo.builds()[0]["headline"] == "75.0%. first build"


def test_an_owner_token_finds_a_project_in_a_subgroup(hub):
    repo = hub.add_repo("gitlab/grp/sub/proj")
    token = tokens.issue(naming.find(repo.slug).owner)
    reply = post(repo, "/upload/gitlab_enterprise/grp:::sub::::proj/upload-coverage", token, commitid=sha("a"))
    put(repo, reply, document(REPORT))
    assert len(repo.builds()) == 1


def test_the_put_url_holds_no_token_and_cannot_be_altered_or_kept(repo, monkeypatch):
    url = announce(repo, name=repo.token, ci_url=f"https://ci.example/?t={repo.token}").json()["raw_upload_location"]
    ticket = url.rpartition("/")[2]
    assert repo.token.encode() not in base64.urlsafe_b64decode(ticket.partition(":")[0] + "==")
    altered = repo.hub.http.put(url.replace(ticket, f"A{ticket}"), content=document(REPORT))
    assert (altered.status_code, "was not issued by this hub" in altered.text) == (403, True)
    monkeypatch.setattr(tickets, "LIFETIME", timedelta(seconds=-1))
    late = repo.hub.http.put(url, content=document(REPORT))
    assert (late.status_code, "has expired" in late.text) == (403, True)
    assert repo.builds() == []


def test_the_longest_description_fits_a_request_line_or_is_refused(repo):
    def described(letter):
        text, options = letter * 255, {"build_code": "b" + letter * 254, "network_root_folder": letter * 5000}
        return announce(repo, branch=text, flags=[text], name=text, ci_url=letter * 1000, cli_args=options)

    assert len(described("x").json()["raw_upload_location"]) < 8000
    assert "too long together" in described("\N{FOX FACE}").text


@pytest.mark.parametrize(
    "find",
    [
        "",
        "mode: set\n",
        '<testsuite name="a"/>',
        "SQLite format 3\0",
        "{ // settings\n}",
        json.dumps({"words": ["a"] * 30_000}),
    ],
    ids=["empty", "no files", "junit", "raw data", "not quite JSON", "long JSON"],
)
def test_a_find_that_is_no_report_is_left_out_unless_it_is_the_only_one(repo, find):
    alone = upload(repo, find)
    assert (alone.status_code, alone.text[:4]) == (400, "f1: ")
    assert repo.builds() == []

    assert upload(repo, find, REPORT).status_code == 200
    (build,) = repo.builds()
    assert build["headline"] == "75.0%. first build"
    assert repo.receipt(build["jobs"][0]["upload"])["warnings"] == [f"Left out {alone.text}"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "holds no report"),
        (b"PASSWORD=s3cr3t\n<<<<<< EOF\n", "holds no report"),
        (b"# path=lcov.info\nSF:a.py\n", "stops before"),
        (b'{"coverage_files": [', "truncated"),
        (b'{"coverage_files": [{"filename": "a", "data": "!"}]}', "base64"),
        (b'{"coverage_files": [{"filename": "a", "data": "YWJj"}]}', "a: The compressed data is damaged"),
        (gzip.compress(LEGACY)[:40], "compressed data is truncated"),
        (document(REPORT, "SF:b.py\nDA:1,1\n"), "f2: The LCOV report is truncated"),
    ],
    ids=range(8),
)
def test_a_bad_put_names_its_cause_and_makes_no_build(repo, body, cause):
    reply = put(repo, announce(repo), body)
    assert reply.status_code == 400
    assert cause in reply.text
    assert repo.builds() == []


@pytest.mark.parametrize("body", [gzip.compress(b"0" * 200_000), document(*["0" * 40_000] * 3)], ids=["gzip", "zlib"])
def test_unpacking_is_bounded_for_the_whole_upload(repo, settings, body):
    settings.LIMITS = replace(settings.LIMITS, unpacked_bytes=100_000)
    reply = put(repo, announce(repo), body)
    assert reply.status_code == 413
    assert "COVERAGE_HUB_MAX_UNPACKED_BYTES" in reply.text


def test_a_bad_description_is_refused_before_the_reports_are_sent(repo):
    causes = {
        "names no commit": {"commitid": None},
        "must be a commit id": {"commitid": "main"},
        "`parent_commit_id` must be": {"parent_commit_id": "\0"},
        "`flag` must be one line": {"flags": ["a" * 300]},
        "`branch` must be one line": {"branch": "a\0b"},
        "$.flags": {"flags": "unit"},
        "--report-code": {"code": "local"},
    }
    for cause, body in causes.items():
        reply = announce(repo, **body)
        assert (reply.status_code, cause in reply.text) == (400, True), reply.text


def test_with_no_token_a_private_repository_is_refused_like_an_absent_one(hub):
    repo, commit = hub.add_repo(public=False), f"{PROJECT}/commits/{sha('a')}"
    routes = [f"{PROJECT}/upload-coverage", f"{PROJECT}/commits", "/upload/v4", "/upload/v2"]
    routes += [f"{commit}/{step}" for step in ("reports", "reports/default/uploads", "upload-complete", "empty-upload")]

    def refusal(route, name):
        query = {"commit": sha("a"), "slug": f"acme/{name}"}
        reply = hub.http.post(route.replace("shop", name), params=query, json={"commitid": sha("a")})
        assert reply.status_code == 401, route
        return reply.text

    for route in routes:
        assert refusal(route, "shop") == refusal(route, "absent")
        assert hub.http.get(route).status_code == 405
    assert repo.builds() == []


def test_send_notifications_before_any_upload_says_so_and_holds(repo):
    upload(repo, REPORT, flags=["a"])
    upload(repo, REPORT, flags=["b"])
    reply = post(repo, f"{PROJECT}/commits/{sha('b')}/upload-complete")
    assert (reply.status_code, "has no upload yet" in reply.text) == (404, True)
    upload(repo, REPORT, commit="b", flags=["a"])
    assert repo.builds()[0]["state"] == "complete"


@pytest.mark.parametrize("overtakes", [False, True])
def test_send_notifications_does_not_end_a_later_build_of_the_commit(repo, overtakes):
    calls = [
        lambda: upload(repo, REPORT, branch="queue"),
        lambda: post(repo, f"{PROJECT}/commits/{sha('a')}/upload-complete"),
    ]
    for call in calls[::-1] if overtakes else calls:
        call()
    for hits in ([1, 0, 0, 0], [0, 1, 1, 0]):
        upload(repo, lcov({"src/cart.py": hits}), flags=["unit"])
    build = repo.builds(branch="main")[0]
    assert (len(build["jobs"]), build["totals"]["covered_lines"]) == (2, 3)


@pytest.mark.parametrize(
    ("route", "reason"),
    [("/upload/bundle_analysis/v1", "not bundle sizes"), (f"{PROJECT}/transplant", "has no such route")],
)
def test_what_the_hub_does_not_take_is_refused_in_words(repo, route, reason):
    reply = post(repo, route)
    assert (reply.status_code, reason in reply.text) == (404, True)
