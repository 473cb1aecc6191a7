"""Wrong verdicts that the simulator found, one for each kind."""

from datetime import timedelta

import pytest

from tests.support.project import hit
from tests.verdict.ci import app, found, outcome

pytestmark = pytest.mark.about_rules

API, WEB = {"api/a.py": [1] * 50}, {"web/w.py": [1] * 50}
HALVES = {"unit/1": {"app.py": hit(100, (1, 50))}, "unit/2": {"app.py": hit(100, (51, 100))}}


def two_packages(team, config=""):
    team.project.commit({".coverage-hub.toml": config})
    team.code({"api/a.py": 50, "web/w.py": 50})
    return team.parallel({"api": API, "web": WEB}, carry="all")


def test_two_workflows_of_one_commit_complete_each_other(team):
    two_packages(team)
    team.code({"api/a.py": 55, "web/w.py": 55})
    first = team.parallel({"api": {"api/a.py": [1] * 55}}, carry="all")
    second = team.parallel({"web": {"web/w.py": [1] * 55}}, carry="all")
    assert [outcome(each) for each in (first, second, team.now(first))] == ["incomplete", "passed", "passed"]


def test_a_flag_renamed_in_the_other_workflow_is_not_carried_either(team):
    two_packages(team)
    team.change_tests()
    team.parallel({"frontend": {"web/w.py": hit(50, (1, 40))}}, carry="all")
    assert outcome(team.parallel({"api": API}, carry="all")) == "incomplete"


def test_one_shard_of_a_renamed_flag_does_not_stand_for_two(team):
    team.grow(100)
    team.parallel(HALVES)
    for _ in range(2):
        team.change_tests()
        build = team.parallel({"py/1": HALVES["unit/1"]})
    assert (outcome(build), found(build)) == ("incomplete", {"lost_lines": "missing_job"})


def test_a_missing_job_that_cost_no_old_line_may_have_covered_the_new_ones(team):
    team.grow(100)
    team.parallel({"unit": app(100), "e2e": app(10)})
    team.grow(110)
    build = team.parallel({"unit": app(100, 110)})
    assert (outcome(build), found(build), build["missing_jobs"]) == ("incomplete", {"patch": "missing_job"}, ["e2e"])


def test_one_jobs_crash_does_not_hide_a_flip_between_another_jobs_attempts(team):
    team.grow(100)
    team.parallel(HALVES)
    team.change_tests()
    team.parallel(HALVES | {"unit/1": app(0)}, run=7, attempt=1)
    build = team.parallel(HALVES | {"unit/2": {"app.py": hit(100, (51, 99))}}, run=7, attempt=2)
    assert (outcome(build), build["lines"]["flaky"]) == ("passed", {"app.py": [100]})


def test_a_total_that_rests_on_other_peoples_unmeasured_changes_is_not_called_checked(team):
    two_packages(team, "[gate]\nminimum = 90\n")
    team.code({"api/a.py": 100})
    pull = team.branch()
    team.change_docs()
    build = team.parallel({}, carry="all", **pull)
    assert (outcome(build), found(build)) == ("passed", {"minimum": "carried"})


def test_a_build_that_shows_its_own_base_to_be_cut_short_stays_ended(team):
    team.grow(100)
    short = team.upload(app(20), parallel=True)
    team.repo.hub.let_pass(timedelta(hours=1))
    team.change_docs()
    whole = team.upload(app(100), parallel=True)
    assert [outcome(team.now(each)) for each in (short, whole)] == ["incomplete", "passed"]


def test_a_build_that_carries_from_a_run_cut_short_still_shows_it_up(team):
    team.code({"api/a.py": 50, "web/w.py": 50})
    short = team.parallel({"api": {"api/a.py": [0] * 50}, "web": WEB}, carry="all")
    team.change_docs()
    team.parallel({"api": API}, carry="all")
    assert found(team.now(short)) == {"lost_lines": "cut_short"}


def test_two_runs_of_a_docs_change_are_not_each_others_base(team):
    first = team.start()
    team.grow(101)
    team.change_docs()
    builds = [team.upload(app(90, 101)) for _ in range(2)]
    assert [(team.now(each)["base"]["id"], outcome(team.now(each))) for each in builds] == [(first["id"], "failed")] * 2


def test_a_renamed_file_that_the_base_did_not_measure_is_not_new(team):
    team.code({"api/a.py": 50, "web/w.py": 50})
    team.upload(API)
    team.git("mv", "web/w.py", "web/x.py")
    team.project.commit()
    build = team.upload(API | {"web/x.py": [0] * 50})
    assert (outcome(build), build["change"]["new_lines"]) == ("passed", 0)


def test_a_push_that_edits_a_file_that_the_base_did_not_measure_says_so(team):
    team.code({"api/a.py": 50, "web/w.py": 50})
    team.upload(API)
    team.code({"web/w.py": 60})
    assert found(team.upload(API | {"web/w.py": hit(60, (1, 50))})) == {"patch": "newly_measured"}


def test_a_branch_with_no_base_says_that_neither_kind_of_line_was_checked(team):
    team.grow(100)
    team.branch()
    team.grow(110)
    assert found(team.upload(app(100, 110))) == {"patch": "no_base", "lost_lines": "no_base"}


def test_a_late_job_that_covers_just_what_was_carried_is_still_evidence(team):
    two_packages(team)
    team.change_tests()
    team.parallel({"web": WEB}, carry="all", run=7)
    team.branch("main~1")
    team.git("checkout", "main", "--", "tests")
    team.project.commit(message="The same code")
    flipped = team.parallel({"api": {"api/a.py": hit(50, (1, 49))}, "web": WEB}, carry="all")
    assert outcome(flipped) == "failed"
    team.git("switch", "main")
    team.upload(API, flag="api", parallel=True, run=7)
    assert outcome(team.now(flipped)) == "passed"


def test_other_peoples_covered_lines_do_not_hide_a_branchs_uncovered_ones(team):
    team.start()
    team.grow(150)
    team.branch()
    team.grow(155)
    build = team.upload(app(150, 155))
    assert (outcome(build), found(build)) == ("incomplete", {"patch": "unbuilt_base"})
    team.git("switch", "main")
    team.upload(app(150, 150))
    assert outcome(team.now(build)) == "failed"
