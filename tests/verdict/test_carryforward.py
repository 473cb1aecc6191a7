"""A job that did not run is filled in from an earlier build, but never to a pass for code that it has not seen."""

import pytest

from tests.support.project import hit
from tests.verdict.ci import found, outcome

pytestmark = pytest.mark.about_rules

API = {"api/a.py": [1] * 50, "api/b.py": [1] * 50}
WEB = {"web/w.py": hit(50, (1, 25))}


@pytest.fixture
def monorepo(team):
    team.code({"api/a.py": 50, "api/b.py": 50, "web/w.py": 50})
    team.change_tests("api/tests/test_a.py")
    team.parallel({"api": API, "web": WEB}, carry="all")
    return team


@pytest.mark.parametrize("path", ["api/a.py", "api/new.py", "api/tests/test_a.py", "tests/api/test_a.py"])
def test_changed_code_is_not_carried_to_a_pass(monorepo, path):
    pull = monorepo.branch()
    monorepo.code({path: 250})
    build = monorepo.parallel({"web": WEB}, carry="all", **pull)
    assert (outcome(build), found(build)) == ("incomplete", {"patch": "carried"})
    assert f"api did not run on the changes to {path}" in build["findings"][0]["message"]


def test_the_late_job_settles_it(monorepo):
    monorepo.code({"api/a.py": 60})
    assert outcome(monorepo.parallel({"web": WEB}, carry="all", run=7)) == "incomplete"
    assert outcome(monorepo.upload(API | {"api/a.py": [1] * 60}, flag="api", parallel=True, run=7)) == "passed"


def test_main_catches_up_after_a_cancelled_run_though_it_runs_one_flag_at_a_time(monorepo):
    monorepo.code({"web/w.py": 51})
    outcomes = []
    for flag, path, lines in [("api", "api/a.py", 51), ("web", "web/w.py", 52), ("api", "api/a.py", 52)]:
        monorepo.code({path: lines})
        build = monorepo.parallel({flag: (API if flag == "api" else {}) | {path: [1] * lines}}, carry="all")
        outcomes.append((outcome(build), build["totals"]["relevant_lines"]))
    assert outcomes == [("incomplete", 151), ("passed", 153), ("passed", 154)]


def test_a_run_since_the_base_is_not_trusted_once_its_tests_are_reverted(monorepo):
    monorepo.code({"api/a.py": 51})
    monorepo.code({"web/tests/test_new.py": 5})
    monorepo.parallel({"web": {"web/w.py": [1] * 50}}, carry="all")
    monorepo.git("revert", "--no-edit", "HEAD")
    monorepo.code({"api/a.py": 52})
    assert outcome(monorepo.parallel({"api": API | {"api/a.py": [1] * 52}}, carry="all")) == "incomplete"
    pull = monorepo.branch()
    monorepo.change_tests("web/theme.txt")
    assert outcome(monorepo.parallel({"web": WEB}, carry="all", **pull)) == "passed"


def test_a_push_that_runs_no_job_does_not_inherit_the_loss_of_an_incomplete_run(monorepo):
    monorepo.code({"web/w.py": 51})
    monorepo.change_tests("api/tests/test_a.py")
    assert outcome(monorepo.parallel({"api": API | {"api/a.py": hit(50, (1, 40))}}, carry="all")) == "failed"
    monorepo.change_tests("README.md")
    assert outcome(monorepo.parallel({}, carry="all")) == "incomplete"


def test_a_pull_request_does_not_inherit_the_loss_of_an_incomplete_run_on_main(monorepo):
    monorepo.code({"web/w.py": 51})
    monorepo.change_tests("api/tests/test_a.py")
    monorepo.parallel({"api": API | {"api/a.py": hit(50, (1, 40))}}, carry="all")
    pull = monorepo.branch()
    monorepo.change_tests("web/theme.txt")
    assert outcome(monorepo.parallel({"web": {"web/w.py": hit(51, (1, 25))}}, carry="all", **pull)) == "passed"


def test_a_cancelled_run_on_main_hides_no_later_loss(monorepo):
    monorepo.code({"api/a.py": 51})
    monorepo.change_tests("web/theme.txt")
    monorepo.parallel({"web": WEB}, carry="all")
    pull = monorepo.branch()
    monorepo.change_tests("web/theme.txt")
    assert outcome(monorepo.parallel({"web": WEB}, carry="all", **pull)) == "passed"
    pull = monorepo.branch()
    monorepo.change_tests()
    guilty = monorepo.parallel({"api": API | {"api/a.py": [0] * 51}}, carry="all", **pull)
    assert (outcome(guilty), guilty["findings"][0]["lines"]) == ("incomplete", {"api/a.py": [*range(1, 51)]})


def test_a_renamed_flag_is_not_carried_beside_its_successor(monorepo):
    pull = monorepo.branch()
    monorepo.change_tests()
    build = monorepo.parallel({"py": API | {"api/b.py": [0] * 50}}, carry="all", **pull)
    assert (outcome(build), build["missing_jobs"]) == ("incomplete", ["api"])
    assert sorted(job["flag"] for job in build["jobs"]) == ["py", "web"]


def test_a_renamed_flag_that_loses_nothing_passes(monorepo):
    monorepo.change_tests("ci.yml")
    build = monorepo.parallel({"py": API}, carry="all")
    assert (outcome(build), build["findings"]) == ("passed", [])


def test_a_failed_build_whose_carried_job_is_stale_is_no_chart_point(monorepo):
    monorepo.code({"api/a.py": 60})
    build = monorepo.parallel({"web": {"web/w.py": hit(50, (1, 20))}}, carry="all")
    points = monorepo.repo.get("/api/v2/trend", repo=monorepo.repo.slug).json()["results"]
    assert (outcome(build), len(points), monorepo.badge()) == ("failed", 1, "83%")


@pytest.mark.parametrize(("said", "result"), [({}, "passed"), ({"tests_failed": True}, "incomplete")])
def test_a_changed_test_that_may_be_any_flags_is_never_passed_in_silence(monorepo, said, result):
    monorepo.change_tests("tests/test_all.py")
    monorepo.upload(WEB, flag="web", parallel=True, run=7)
    build = monorepo.project.finish(run=7, carryforward="all", **said)
    assert (outcome(build), build["findings"][0]["cause"]) == (result, "carried")


def test_a_deleted_package_is_not_waited_for(monorepo):
    monorepo.git("rm", "-r", "api")
    monorepo.project.commit()
    build = monorepo.parallel({"web": WEB}, carry="all")
    assert (outcome(build), build["findings"], len(build["jobs"])) == ("passed", [], 1)


def test_new_lines_that_a_carried_flag_may_cover_are_undecided_unless_the_rest_fails(team):
    team.code({"app.py": 100, "own.py": 10})
    unit = {"app.py": hit(100, (1, 50)), "own.py": [1] * 10}
    team.parallel({"unit": unit, "e2e": {"app.py": hit(100, (51, 100))}})
    team.code({"app.py": 110})
    unit["app.py"] += [0] * 10
    assert found(team.parallel({"unit": unit}, carry="all")) == {"patch": "carried"}
    team.git("reset", "--hard", "HEAD~1")
    team.code({"app.py": 110, "own.py": 30})
    assert found(team.parallel({"unit": unit | {"own.py": hit(30, (1, 10))}}, carry="all")) == {"patch": "broken"}
