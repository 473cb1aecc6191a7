"""A job that did not run is filled in from an earlier build, but never to a pass for code that it has not seen."""

import pytest

from tests.support.project import hit
from tests.verdict.ci import found, outcome

API = {"api/a.py": [1] * 50, "api/b.py": [1] * 50}
WEB = {"web/w.py": hit(50, (1, 25))}


@pytest.fixture
def monorepo(team):
    team.code({"api/a.py": 50, "api/b.py": 50, "web/w.py": 50})
    team.change_tests("api/tests/test_a.py")
    team.parallel({"api": API, "web": WEB}, carry="all")
    return team


@pytest.mark.parametrize("path", ["api/a.py", "api/new.py", "api/tests/test_a.py"])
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
    monorepo.change_tests()
    build = monorepo.parallel({"py": API}, carry="all")
    assert (outcome(build), build["findings"]) == ("passed", [])
