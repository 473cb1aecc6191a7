"""What test results do to a verdict, and how a loss names its cause."""

import pytest

from tests.support.client import sha, visible_text
from tests.support.clones import lcov, numbered
from tests.support.results import junit, lcov_by_test, named
from tests.verdict.ci import Team, app, found, outcome

pytestmark = pytest.mark.about_rules


@pytest.fixture
def run(project):
    """One CI run, of new code unless it is `again`, that covers so many of app.py's 100 lines."""
    team = Team(project)
    project.commit({"app.py": numbered(100)})

    def run(covered, outcomes, *, again=False, **options):
        if not again:
            team.change_tests("tests/test_app.py")
        project.write({"junit.xml": junit(outcomes)})
        return project.upload(app(covered), tests="junit.xml", **options)

    return run


def lost(build):
    return next(each for each in build["findings"] if each["rule"] == "lost_lines")


def test_a_newly_failing_test_leaves_a_loss_undecided(run):
    run(100, {"test_a": "passed"})
    build = run(95, {"test_a": "failed"})
    assert (outcome(build), found(build)) == ("incomplete", {"lost_lines": "tests_failed"})


def test_results_that_come_late_withdraw_a_red_mark(repo):
    checkout = {"files": {"app.py": sha("app")}}
    repo.upload(lcov(app(100)), commit=sha(1), checkout=checkout)
    change = {"commit": sha(2), "parents": sha(1), "run": 2}
    assert (
        outcome(repo.upload(lcov(app(95)), checkout={"files": checkout["files"] | {"b": sha(2)}}, **change)) == "failed"
    )
    assert outcome(repo.upload(tests=[junit(test_a="failed")], **change)) == "incomplete"


def test_a_failing_test_that_costs_no_line_does_not_hold_up_the_coverage(run):
    run(100, {"test_a": "passed"})
    assert outcome(run(100, {"test_a": "failed"})) == "passed"


@pytest.mark.parametrize("said", [{}, {"tests_failed": True}])
def test_a_test_that_failed_in_the_base_too_excuses_no_loss(run, said):
    run(100, {"test_red": "failed", "test_a": "passed"}, **said)
    assert outcome(run(95, {"test_red": "failed"}, **said)) == "failed"


def test_failures_that_the_results_do_not_show_still_count(run):
    run(100, {"test_a": "passed"})
    assert outcome(run(95, {"test_a": "passed"}, tests_failed=True)) == "incomplete"


def test_lines_are_still_found_flaky_while_one_test_is_always_red(run):
    red = {"test_red": "failed"}
    run(99, red)
    run(100, red, again=True)
    build = run(99, red)
    assert (outcome(build), build["lines"]["flaky"]) == ("passed", {"app.py": [100]})


def test_lines_that_a_failing_test_skipped_are_not_found_flaky(run):
    run(99, {"test_a": "failed"})
    run(100, {"test_a": "passed"}, again=True)
    assert outcome(run(99, {"test_a": "passed"})) == "failed"


def test_without_coverage_by_test_a_loss_names_the_tests_that_are_gone(run):
    run(100, {"test_a": "passed", "test_b": "passed", "test_c": "passed"})
    finding = lost(run(97, {"test_a": "passed", "test_b": "skipped"}))
    assert finding["tests"] == [
        {"name": named("test_b"), "fate": "skipped"},
        {"name": named("test_c"), "fate": "removed"},
    ]
    assert finding["causes"] == [
        f"Since the base, `{named('test_b')}` is now skipped, and `{named('test_c')}` was removed."
    ]


@pytest.fixture
def by_test(project):
    """As `run`, with LCOV's `TN:` over ten lines."""
    project.commit({"app.py": numbered(10)})

    def run(lines_by_test, outcomes=None, **options):
        Team(project).change_tests("tests/test_app.py")
        project.write({"by-test.info": lcov_by_test(lines_by_test, 10), "junit.xml": junit(outcomes)})
        results = {"tests": "junit.xml"} if outcomes else {"no_tests": True}
        return project.send("by-test.info", **results, **options)

    return run


@pytest.mark.parametrize(
    ("now", "fate", "words"),
    [
        ({"test_bulk": "skipped"}, "skipped", "is now skipped"),
        ({"test_bulk": "failed"}, "failed", "is failing"),
        ({"test_bulk": "passed"}, "passing", "still passes, but no longer gets there"),
        ({}, "removed", "was removed"),
    ],
)
def test_a_loss_names_the_test_that_ran_the_lines_and_what_became_of_it(by_test, repo, now, fate, words):
    by_test({"test_sum": range(1, 8), "test_bulk": range(5, 11)}, {"test_sum": "passed", "test_bulk": "passed"})
    build = by_test({"test_sum": range(1, 8)}, {"test_sum": "passed"} | now)
    sentence = f"3 lines of `app.py` lost coverage: only `{named('test_bulk')}` ran them, and it {words}."
    assert lost(build)["tests"] == [{"name": named("test_bulk"), "fate": fate}]
    assert lost(build)["message"].endswith(sentence)
    assert f"ran them, and it {words}." in visible_text(repo.get(build["url"]).text)


def test_with_no_results_a_loss_names_the_tests_and_guesses_no_fate(by_test):
    by_test({"unit": range(1, 9), "api": [9], "cli": [9, 10]})
    finding = lost(by_test({"unit": range(1, 9)}))
    assert finding["causes"] == ["2 lines of `app.py` lost coverage: only `api` and `cli` ran them."]
    assert {each["fate"] for each in finding["tests"]} == {"unknown"}


def test_a_test_is_not_the_only_one_if_another_job_names_none(project):
    def build(report, other):
        options = {"run": Team(project).change_tests(), "parallel": True}
        project.write({"one.info": report})
        project.send("one.info", flag="unit", **options)
        project.upload({"app.py": other}, flag="e2e", **options)
        return project.finish(run=options["run"])

    project.commit({"app.py": numbered(3)})
    build(lcov_by_test({"first": [1, 2], "second": [3]}, 3), [1, 0, 1])
    finding = lost(build(lcov_by_test({"first": [1, 2]}, 3), [1, 0, 0]))
    assert finding["causes"] == ["1 line of `app.py` lost coverage: `second` ran it."]


def test_a_flaky_line_names_the_tests_that_ran_it(project, repo):
    def upload(timer):
        project.write({"by-test.info": lcov_by_test({"steady": range(1, 10), "timer": timer}, 10)})
        return project.send("by-test.info")

    project.commit({"app.py": numbered(10)})
    upload([1, 10])
    page = visible_text(repo.get(f"{upload([1])['url']}/flaky").text)
    assert "app.py:10 Covered in" in page
    assert "Run by timer ." in page


def test_a_carried_flag_keeps_its_tests_and_they_are_not_called_removed(project, repo):
    project.commit({"app.py": numbered(2), "lib/a.py": numbered(2)})
    project.write({"app.info": lcov_by_test({"first": [1], "second": [2]}, 2), "junit.xml": junit(test_app="passed")})
    project.send("app.info", flag="app", run=1, parallel=True)
    for number in (1, 2):
        project.write({"junit.xml": junit(test_lib="passed")})
        project.upload({"lib/a.py": [1, 1]}, flag="lib", run=number, parallel=True)
        build = project.finish(run=number, carryforward="app")
        project.commit({"lib/test_a.py": f"# {number}"})
    assert (build["tests"]["removed"], build["tests"]["not_run"]) == ([], [])
    listed = repo.get(f"/api/v2/builds/{build['id']}/tests", path="app.py", line=2).json()
    assert listed["results"] == [{"name": "second"}]


def at(number, **files):
    checkout = {"files": {"app.py": sha("app"), "other.py": sha(number), "tests/test_app.py": sha("tests"), **files}}
    return {"commit": sha(number), "parents": sha(number - 1), "run": number, "checkout": checkout}


@pytest.mark.own_queries
def test_an_old_failure_does_not_explain_another_job_that_says_it_failed(repo):
    for number, covered in ((1, 100), (2, 95)):
        job = {"parallel": True, "attempt": 1, **at(number)}
        repo.upload(lcov(app(50)), name="unit", tests=[junit(test_red="failed")], **job)
        repo.upload(lcov(app(covered)), name="e2e", tests_failed=covered < 100, **job)
        (build,) = repo.finish(number)
    assert found(build) == {"lost_lines": "tests_failed"}


@pytest.mark.parametrize("others", [["test_a[1]"], [f"test_{number}" for number in range(30)]])
def test_an_old_failure_that_now_stops_the_run_leaves_a_loss_undecided(repo, others):
    repo.upload(lcov(app(100)), tests=[junit(dict.fromkeys(others, "passed"), test_red="failed")], **at(1))
    build = repo.upload(lcov(app(95)), tests=[junit(test_red="failed")], **at(2))
    assert (found(build), build["tests"]["removed"]) == ({"lost_lines": "tests_failed"}, [])


def test_a_failure_that_spreads_to_another_job_is_new(repo):
    for number, covered, on_linux in ((1, 100, "passed"), (2, 95, "failed")):
        job = {"parallel": True, "attempt": 1, **at(number)}
        repo.upload(lcov(app(90)), name="windows", tests=[junit(test_a="failed")], **job)
        repo.upload(lcov(app(covered)), name="linux", tests=[junit(test_a=on_linux)], **job)
        (build,) = repo.finish(number)
    assert found(build) == {"lost_lines": "tests_failed"}


@pytest.mark.parametrize("step", [1, -1])
def test_unnamed_parallel_jobs_are_no_retries_of_each_other(repo, step):
    for number, jobs in ((1, [(100, "passed"), (90, "passed")]), (2, [(95, "failed"), (90, "passed")])):
        for covered, result in jobs[::step]:
            repo.upload(lcov(app(covered)), parallel=True, tests=[junit(test_a=result)], **at(number))
        (build,) = repo.finish(number)
    assert (outcome(build), build["tests"]["failing"], build["tests"]["flaky"]) == ("incomplete", [named("test_a")], [])


def test_a_test_that_the_last_attempt_skipped_is_skipped(repo):
    repo.upload(lcov(app(100)), tests=[junit(test_a="passed")], **at(1))
    repo.upload(lcov(app(95)), tests=[junit(test_a="passed")], attempt=1, **at(2))
    build = repo.upload(lcov(app(95)), tests=[junit(test_a="skipped")], attempt=2, **at(2))
    assert build["tests"]["newly_skipped"] == [named("test_a")]


def test_one_removed_case_is_not_a_removed_test(repo):
    def upload(number, last_line, cases):
        report = lcov_by_test({"test_app.test_sum": range(1, last_line + 1), "test_app.test_b": range(1, 8)}, 10)
        return repo.upload(report, tests=[junit(dict.fromkeys(cases, "passed"), test_b="passed")], **at(number))

    upload(1, 10, ["test_sum[1]", "test_sum[2]"])
    assert lost(upload(2, 7, ["test_sum[1]"]))["tests"] == [{"name": named("test_sum[2]"), "fate": "removed"}]


@pytest.mark.parametrize("fewer", [{"test_a": "passed", "test_b": "skipped"}, {"test_a": "passed"}])
def test_a_run_of_fewer_tests_is_undecided_and_no_evidence_of_flaky_lines(run, fewer):
    run(100, {"test_a": "passed", "test_b": "passed"})
    run(100, {"test_a": "passed", "test_b": "passed"})
    assert found(run(97, fewer, again=True)) == {"lost_lines": "fewer_tests"}
    assert outcome(run(97, {"test_a": "passed"})) == "failed"


def test_lines_that_a_skip_cost_twice_are_not_flaky(run):
    for _ in range(2):
        run(100, {"test_a": "passed"})
        run(97, {"test_a": "skipped"})
    run(100, {"test_a": "passed"})
    assert outcome(run(97, {"test_a": "skipped"})) == "failed"


@pytest.mark.parametrize("said", [True, False])
def test_a_failure_that_names_no_job_makes_no_line_flaky(repo, said):
    repo.upload(lcov(app(100)), name="linux", **at(1))
    repo.upload(lcov(app(100)), name="linux", attempt=1, **at(2))
    repo.upload(lcov(app(97)), name="linux", attempt=2, tests_failed=said, **at(2))
    build = repo.upload(tests=[junit(test_a="failed")], **at(2))
    assert (found(build), build["lines"]["flaky"]) == ({"lost_lines": "tests_failed"}, {})


def test_a_failure_does_not_outlive_an_attempt_that_sends_no_results(repo):
    repo.upload(lcov(app(100)), **at(1))
    repo.upload(lcov(app(94)), tests=[junit(test_a="failed")], attempt=1, **at(2))
    build = repo.upload(lcov(app(95)), attempt=2, **at(2))
    assert (outcome(build), build["tests"]) == ("failed", None)


def test_a_base_with_the_same_failure_is_in_no_doubt(run):
    run(50, {"test_red": "failed"})
    assert run(100, {"test_red": "failed", "test_new": "passed"})["findings"] == []


@pytest.mark.own_queries
def test_the_tests_of_a_skipped_file_are_skipped(repo):
    repo.upload(lcov(app(100)), tests=[junit(test_a="passed")], **at(1))
    case = '<testcase classname="" name="tests.test_app"><skipped message="collection skipped"/></testcase>'
    build = repo.upload(lcov(app(95)), tests=[f'<testsuite name="pytest">{case}</testsuite>'], **at(2))
    assert (build["tests"]["newly_skipped"], build["tests"]["removed"]) == ([named("test_a")], [])


def test_a_test_in_an_untouched_file_of_a_subfolder_is_not_removed(repo):
    for number, tests in ((1, ["test_a", "test_b"]), (2, ["test_a"])):
        checkout = {"files": {"app.py": sha("app"), "other.py": sha(number), "api/tests/test_app.py": sha("tests")}}
        results = junit(dict.fromkeys(tests, "passed"))
        build = repo.upload(lcov(app(100)), tests=[results], **at(number) | {"checkout": checkout})
    assert build["tests"]["not_run"] == [named("test_b")]


def test_a_flag_that_was_carried_keeps_its_results_for_the_next_build(repo):
    for number, tests in enumerate([["test_a", "test_b"], [], ["test_a"]], 1):
        job = at(number, **{"tests/test_app.py": sha(number // 3), "lib.py": sha("lib")}) | {"parallel": True}
        repo.upload(lcov({"lib.py": [1]}), flag="lib", **job)
        if tests:
            repo.upload(lcov(app(50 * len(tests))), flag="app", tests=[junit(dict.fromkeys(tests, "passed"))], **job)
        (build,) = repo.finish(number, carryforward="app")
    assert lost(build)["tests"] == [{"name": named("test_b"), "fate": "removed"}]


def test_results_alone_leave_nothing_to_wait_for(project):
    project.commit({"app.py": numbered(1)})
    project.write({"junit.xml": junit(test_a="failed")})
    done = project.uploader("upload", "--tests", "junit.xml", "--wait")
    assert (done.returncode, named("test_a") in done.stdout, "no verdict to wait" in done.stderr) == (2, True, True)
