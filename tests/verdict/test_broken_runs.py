"""Runs that crashed or whose tests failed, said and unsaid, and runs that were repeated."""

import gzip

import pytest

from tests.accounts.visitors import signed_in
from tests.support.client import sha
from tests.support.clones import lcov, numbered
from tests.support.project import hit
from tests.verdict.ci import app, found, outcome

pytestmark = pytest.mark.about_rules


def test_a_crashed_run_is_not_flakiness(team):
    team.start()
    team.change_docs()
    crashed = team.upload(app(20))
    assert (outcome(crashed), found(crashed), team.badge()) == ("incomplete", {"lost_lines": "cut_short"}, "100%")
    assert outcome(team.upload(app(100))) == "passed"
    pull = team.branch()
    team.change_tests()
    build = team.upload(app(20), **pull)
    assert (outcome(build), build["change"]["lost_lines"], build["change"]["flaky_lines"]) == ("failed", 80, 0)


@pytest.mark.parametrize("order", [(20, 100), (100, 20)])
def test_the_shorter_run_of_a_commit_is_incomplete_in_either_order(team, order):
    team.grow(100)
    builds = {covered: team.upload(app(covered)) for covered in order}
    assert [outcome(team.now(builds[covered])) for covered in (20, 100)] == ["incomplete", "passed"]
    assert team.badge() == "100%"


@pytest.mark.parametrize(
    ("config", "lost", "result"),
    [
        ("", 20, "passed"),
        ("", 21, "incomplete"),
        ("noise_lines = 5", 6, "incomplete"),
        ("noise_percent = 30", 30, "passed"),
    ],
)
def test_a_mass_is_more_than_both_thresholds(team, config, lost, result):
    team.start(f"[gate]\n{config}\n")
    team.change_docs()
    assert outcome(team.upload(app(100 - lost))) == result


def test_no_build_is_excused_a_mass_of_lines_that_each_flipped_once(team):
    team.grow(100)
    for spans in ([(1, 100)], [(1, 85)], [(16, 100)]):
        team.upload({"app.py": hit(100, *spans)})
    team.upload(app(100))
    pull = team.branch()
    team.change_tests()
    assert outcome(team.upload({"app.py": hit(100, (16, 100))}, **pull)) == "passed"
    team.change_tests()
    assert outcome(team.upload({"app.py": hit(100, (16, 85))}, **pull)) == "failed"


def test_a_run_whose_tests_failed_is_no_base_badge_or_chart_point(team):
    healthy = team.start()
    team.change_tests()
    build = team.upload(app(95), tests_failed=True)
    assert (outcome(build), found(build), team.badge()) == ("incomplete", {"lost_lines": "tests_failed"}, "100%")
    assert len(team.repo.get("/api/v2/trend", repo=team.repo.slug).json()["results"]) == 1
    team.change_tests()
    repaired = team.upload(app(100))
    assert (outcome(repaired), repaired["base"]["id"], repaired["change"]["gained_lines"]) == (
        "passed",
        healthy["id"],
        0,
    )


def test_a_run_whose_tests_failed_is_no_evidence_of_flakiness(team):
    team.start()
    team.upload(app(98), tests_failed=True)
    pull = team.branch()
    team.change_tests()
    assert outcome(team.upload(app(98), **pull)) == "failed"


def test_failed_tests_that_cost_no_line_change_nothing(team):
    team.start()
    team.change_tests()
    build = team.upload(app(100), tests_failed=True)
    assert (outcome(build), build["findings"]) == ("passed", [])


def test_a_second_attempt_settles_a_run_whose_tests_failed(team):
    team.start()
    team.change_tests()
    assert outcome(team.upload(app(60), run=7, attempt=1, tests_failed=True)) == "incomplete"
    assert outcome(team.upload(app(100), run=7, attempt=2)) == "passed"


def test_the_finish_call_may_say_that_tests_failed(team):
    team.start()
    team.change_tests()
    team.upload(app(90), run=7, parallel=True)
    assert found(team.project.finish(run=7, tests_failed=True)) == {"lost_lines": "tests_failed"}


def test_an_informational_gate_blocks_nothing_yet_its_broken_run_is_no_badge(team):
    team.start("[gate]\ninformational = true\n")
    team.change_tests()
    team.project.write({"lcov.info": lcov(app(50))})
    done = team.project.uploader("upload", run=7, tests_failed=True, wait=True)
    assert (done.returncode, team.badge()) == (0, "100%")
    assert "tests failed in this run" in done.stdout
    assert team.repo.builds()[0]["state"] == "complete"  # The uploader of 0.1.0 fails on any other state.
    assert len(team.repo.get("/api/v2/trend", repo=team.repo.slug).json()["results"]) == 1


def test_a_collapsed_base_hides_no_loss(team):
    team.start()
    fallen = team.change_tests()
    assert outcome(team.upload(app(10))) == "failed"
    builds = []
    for covered in (50, 100):
        pull = team.branch()
        team.change_tests()
        builds.append(team.upload(app(covered), **pull))
    assert [(outcome(each), found(each)) for each in builds] == [
        ("incomplete", {"lost_lines": "doubtful_base"}),
        ("passed", {}),
    ]
    assert f"Run CI on {fallen[:7]} again." in builds[0]["findings"][0]["message"]
    team.git("switch", "main")
    team.upload(app(100))
    assert outcome(team.now(builds[0])) == "failed"


def test_a_real_fall_on_main_blames_nobody_else(team):
    team.start()
    team.change_tests()
    assert outcome(team.upload(app(10))) == "failed"
    pull = team.branch()
    team.change_tests()
    early = team.upload(app(50), **pull)
    team.git("switch", "main")
    team.change_tests()
    assert outcome(team.upload(app(10))) == "passed"
    pull = team.branch()
    team.change_tests()
    build = team.upload(app(50), **pull)
    assert (outcome(build), build["change"]["gained_lines"], outcome(team.now(early))) == ("passed", 40, "passed")


def test_a_second_attempt_is_evidence_of_flakiness(team):
    team.grow(100)
    for attempt, covered in ((1, 99), (2, 100)):
        team.upload(app(covered), attempt=attempt, run=500)
    pull = team.branch()
    team.change_tests()
    build = team.upload(app(99), **pull)
    assert (outcome(build), build["change"]["flaky_lines"]) == ("passed", 1)


def test_a_flip_seen_on_a_pull_request_follows_edits(team):
    team.start()
    pull = team.branch()
    team.change_tests()
    for covered in (99, 100):
        team.upload(app(covered), **pull)
    pull = team.branch()
    team.grow(103)
    build = team.upload({"app.py": hit(103, (1, 99), (101, 103))}, **pull)
    assert (outcome(build), build["change"]["flaky_lines"]) == ("passed", 1)


def test_the_same_job_twice_with_no_run_id_is_one_job(team):
    team.grow(100)
    for covered in (100, 99):
        twice = team.upload(app(covered), run="")
    assert len(twice["jobs"]) == 1
    pull = team.branch()
    team.change_tests()
    assert outcome(team.upload(app(99), run="", **pull)) == "passed"


def test_two_different_jobs_with_no_run_id_both_count(team):
    team.grow(100)
    team.upload({"app.py": hit(100, (1, 60))}, run="")
    build = team.upload({"app.py": hit(100, (51, 100))}, run="")
    assert (len(build["jobs"]), build["totals"]["covered_lines"]) == (2, 100)


def test_a_retry_gzipped_again_counts_once(repo):
    for moment in (1, 2):
        build = repo.upload(gzip.compress(lcov(app(3, 4)).encode(), mtime=moment), commit=sha(1), run=1)
    assert build["totals"]["hits"] == 3


@pytest.mark.parametrize(
    ("second", "covered", "relevant"),
    [(app(40), 90, 100), (app(90) | {"posix.py": [1] * 10}, 100, 110)],
    ids=["a smaller suite", "other files"],
)
def test_no_coverage_is_thrown_away_for_want_of_a_run_id(repo, second, covered, relevant):
    for hits in (app(90), second):
        build = repo.upload(lcov(hits), commit=sha(1))
    totals = build["totals"]
    assert (outcome(build), totals["covered_lines"], totals["relevant_lines"]) == ("passed", covered, relevant)


@pytest.mark.parametrize(("said", "result"), [((True, False), "failed"), ((False, True), "incomplete")])
@pytest.mark.parametrize("moments", [(1, 1), (1, 2)], ids=["the same bytes", "gzipped again"])
@pytest.mark.own_queries
def test_the_last_copy_of_an_upload_says_whether_tests_failed(repo, said, moments, result):
    repo.upload(lcov(app(100)), commit=sha(1), run=1)
    for failed, moment in zip(said, moments, strict=True):
        report = gzip.compress(lcov(app(90)).encode(), mtime=moment)
        build = repo.upload(report, commit=sha(2), parents=sha(1), run=2, tests_failed=failed)
    assert outcome(build) == result


def test_a_build_does_not_confirm_its_base_by_an_attempt_that_was_replaced(team):
    team.start()
    team.change_tests()
    team.upload(app(20))
    team.change_tests()
    assert outcome(team.upload(app(20), run=7, attempt=1)) == "passed"
    assert found(team.upload(app(60), run=7, attempt=2)) == {"lost_lines": "doubtful_base"}


@pytest.mark.own_queries
def test_deleting_the_run_that_confirmed_a_fall_makes_it_doubtful_again(team, hub):
    team.start()
    team.change_tests()
    first, _ = team.upload(app(20)), team.upload(app(20))
    pull = team.branch()
    team.change_tests()
    build = team.upload(app(60), **pull)
    assert outcome(build) == "passed"
    signed_in(hub, "root", is_superuser=True).post(f"/builds/{first['id']}/delete")
    assert found(team.now(build)) == {"lost_lines": "doubtful_base"}


@pytest.mark.parametrize(
    ("config", "covered", "result", "rule"),
    [("", 25, "passed", "lost_lines"), ("lost_lines = 1000\nmax_drop = 1", 50, "incomplete", "max_drop")],
)
def test_a_collapsed_base_is_named_for_whichever_rule_is_at_stake(team, config, covered, result, rule):
    team.start(f"[gate]\n{config}\n")
    team.change_tests()
    team.upload(app(10))
    pull = team.branch()
    team.change_tests()
    build = team.upload(app(covered), **pull)
    assert (outcome(build), found(build)) == (result, {rule: "doubtful_base"})


def test_flaky_lines_that_the_base_lacks_too_do_not_break_the_minimum(team):
    team.start("[gate]\nminimum = 90\n")
    team.change_docs()
    assert outcome(team.upload(app(85))) == "passed"
    pull = team.branch()
    team.change_tests()
    assert outcome(team.upload(app(85), **pull)) == "passed"


def test_a_branch_that_flips_does_not_fail_a_docs_change(team):
    def upload(taken):
        report = lcov(app(100)).replace("end_of", f"BRDA:1,0,0,1\nBRDA:1,0,1,{taken}\nend_of")
        team.project.write({"lcov.info": report})
        return team.project.uploader("upload", run=taken + 1, wait=True)

    team.project.commit(
        {"app.py": numbered(100), ".coverage-hub.toml": "count_branches = true\n[gate]\nmax_drop = 0\n"}
    )
    upload(1)
    team.change_docs()
    done = upload(0)
    assert (done.returncode, "99.02% (-1.0%)" in done.stdout) == (0, True), done.stdout
