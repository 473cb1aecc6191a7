"""`carryforward` and `[flags.NAME.gate]` in the configuration."""

from datetime import timedelta

import pytest

from coverage_hub.engine import config
from coverage_hub.engine.errors import InputError
from tests.support.project import hit
from tests.verdict.ci import app, found, outcome

pytestmark = pytest.mark.first_pass_only  # These rules are the engine's.

API, WEB = {"api/a.py": [1] * 50}, {"web/w.py": hit(50, (1, 25))}


def verdicts(build):
    return {each["name"]: each["verdict"] and each["verdict"]["passed"] for each in build["flags"]}


def monorepo(team, text):
    team.project.commit({".coverage-hub.toml": text})
    team.code({"api/a.py": 50, "web/w.py": 50})
    team.parallel({"api": API, "web": WEB})


@pytest.mark.parametrize(("names", "state"), [('"all"', "passed"), ('"api"', "passed"), ('"web"', "incomplete")])
def test_the_configuration_says_which_flags_are_carried(team, names, state):
    monorepo(team, f"carryforward = [{names}]")
    team.code({"web/w.py": 51})
    build = team.upload({"web/w.py": [*WEB["web/w.py"], 1]}, flag="web")
    assert outcome(build) == state
    assert build["totals"]["relevant_lines"] == (101 if state == "passed" else 51)


@pytest.mark.parametrize("path", ["api/a.py", "api/new.py", "api/tests/test_a.py"])
def test_a_parallel_run_waits_only_for_the_flags_that_the_change_concerns(team, path):
    team.project.commit({".coverage-hub.toml": 'carryforward = ["all"]'})
    team.code({"api/a.py": 50, "web/w.py": 50})
    for flag, hits in {"api": API, "web": WEB}.items():
        team.upload(hits, flag=flag, parallel=True, run=1)
    team.repo.hub.let_pass(timedelta(hours=1))
    team.change_tests("web/theme.txt")
    assert outcome(team.upload(WEB, flag="web", parallel=True, run=2)) == "passed"
    team.code({path: 51})
    assert outcome(team.upload(WEB, flag="web", parallel=True, run=3)) == "pending"
    assert outcome(team.upload(API | {path: [1] * 51}, flag="api", parallel=True, run=3)) == "passed"

    team.code({"api/a.py": 52})  # Its run is cancelled.
    pull = team.branch()
    team.change_tests("web/theme.txt")
    assert outcome(team.upload(WEB, flag="web", parallel=True, run=4, **pull)) == "passed"


def overlapping_flags(team, gate):
    """Both flags measure the one file, and either can be carried. Gives a pull request."""
    team.project.commit({".coverage-hub.toml": f'carryforward = ["all"]\n[gate]\nlost_lines = "off"\n{gate}'})
    team.grow(100)
    for flag, hits in {"unit": app(60), "e2e": app(100)}.items():
        team.upload(hits, flag=flag, parallel=True, run=1)
    team.repo.hub.let_pass(timedelta(hours=1))
    return team.branch() | {"parallel": True, "run": 2}


@pytest.mark.parametrize("gate", ["max_drop = 0", "minimum = 90", "ratchet = true"])
def test_new_lines_that_a_carried_flag_may_cover_do_not_fail_the_total(team, gate):
    pull = overlapping_flags(team, gate)
    team.grow(130)
    early = team.upload(app(60, 130), flag="unit", **pull)
    assert (outcome(early), set(found(early).values())) == ("incomplete", {"carried"})
    assert outcome(team.upload(app(130, 130), flag="e2e", **pull)) == "passed"


@pytest.mark.parametrize(
    ("test", "expected"),
    [("tests/e2e/test_a.py", ("pending", {})), ("tests/test_a.py", ("passed", {"lost_lines": "carried"}))],
)
def test_a_test_that_may_be_a_carried_flags_is_awaited_or_named(team, test, expected):
    pull = overlapping_flags(team, "max_drop = 0")
    team.change_tests(test)
    early = team.upload(app(60), flag="unit", **pull)
    assert (outcome(early), found(early)) == expected
    assert outcome(team.upload(app(85), flag="e2e", **pull)) == "failed"


def test_lost_lines_can_be_switched_off(team):
    team.start('[gate]\nlost_lines = "off"')
    pull = team.branch()
    team.change_tests()
    build = team.upload(app(50), **pull)
    assert (outcome(build), found(build)) == ("passed", {})


def test_a_pull_request_cannot_have_its_own_flags_carried(team):
    monorepo(team, "# Nothing")
    pull = team.branch()
    team.project.commit({".coverage-hub.toml": 'carryforward = ["all"]'})
    assert outcome(team.upload(WEB, flag="web", **pull)) == "incomplete"


def test_a_flags_gate_sees_only_what_that_flag_covers(team):
    team.project.commit({".coverage-hub.toml": "[flags.unit.gate]\nminimum = 50\n[flags.gone.gate]\npatch = 1"})
    team.grow(100)
    first = team.parallel({"unit": app(60), "e2e": app(100)})
    assert (outcome(first), verdicts(first)) == ("passed", {"unit": True, "e2e": None})
    assert [(each["scope"], each["cause"]) for each in first["findings"]] == [("flag:gone", "no_jobs")]

    pull = team.branch()
    team.grow(130)
    build = team.parallel({"unit": app(60, 130), "e2e": app(130, 130)}, **pull)
    assert (outcome(build), verdicts(build)["unit"]) == ("failed", False)
    broken = [(each["scope"], each["rule"], each["lines"]) for each in build["findings"] if not each["cause"]]
    assert broken == [("flag:unit", "patch", {"app.py": [*range(101, 131)]}), ("flag:unit", "minimum", {})]
    assert "app.py:101-130" in team.repo.get(build["url"]).text

    team.repo.hub.waive(build)
    assert (outcome(team.now(build)), verdicts(team.now(build))["unit"]) == ("passed", True)


def test_a_flags_gate_is_undecided_if_its_run_is_absent_or_cut_short(team):
    team.project.commit({".coverage-hub.toml": "[flags.unit.gate]\nminimum = 60"})
    team.grow(100)
    team.parallel({"unit": app(60), "e2e": app(100)})
    for unit, expected, causes in [
        ({}, "incomplete", {"missing_job"}),
        ({"unit": app(12)}, "incomplete", {"cut_short"}),
        ({"unit": app(59)}, "passed", set()),
    ]:
        pull = team.branch()
        team.change_docs()
        build = team.parallel({"e2e": app(100)} | unit, **pull)
        assert (outcome(build), set(found(build).values())) == (expected, causes)


@pytest.mark.parametrize(
    ("gate", "covered", "state", "causes"),
    [
        ("patch = 80", 45, "passed", {"lost_lines": "covered_by_others"}),
        ("patch = 80", 30, "failed", {"lost_lines": "broken"}),
        ('minimum = 50\nlost_lines = "off"', 45, "incomplete", {"minimum": "covered_by_others"}),
        ('max_drop = 0\nlost_lines = "off"', 45, "incomplete", {"max_drop": "covered_by_others"}),
    ],
)
def test_a_flags_loss_that_another_flag_hides_never_passes_unsaid(team, gate, covered, state, causes):
    team.project.commit({".coverage-hub.toml": f"[flags.unit.gate]\n{gate}"})
    team.grow(100)
    team.parallel({"unit": app(60), "e2e": app(100)})
    pull = team.branch()
    team.change_tests()
    build = team.parallel({"unit": app(covered), "e2e": app(100)}, **pull)
    assert (outcome(build), found(build)) == (state, causes)


def test_a_flags_gate_blames_a_change_for_no_other_flags_files(team):
    monorepo(team, 'carryforward = ["all"]\n[flags.api.gate]\nmax_drop = 0\npatch = 100\npatch_slack = 0')
    pull = team.branch()
    team.code({"web/new.py": 10})
    web = WEB | {"web/new.py": hit(10, (1, 9))}
    for jobs in ({"web": web}, {"web": web, "api": API}):
        build = team.parallel(jobs, **pull)
        assert (outcome(build), found(build), verdicts(build)["api"]) == ("passed", {}, True)


def test_a_flags_gate_excuses_a_flaky_line(team):
    monorepo(team, "[flags.api.gate]\nminimum = 100")
    flipped = {"api": {"api/a.py": [0] + [1] * 49}, "web": WEB}
    team.change_docs()
    team.parallel(flipped)
    team.change_docs()
    team.parallel({"api": API, "web": WEB})
    pull = team.branch()
    team.change_tests()
    assert outcome(team.parallel(flipped, **pull)) == "passed"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[flags.unit.gate]\nnoise_lines = 1", "not in the flag unit"),
        ('[flags.unit]\npaths = ["a"]', "Unknown key `paths`"),
        ('carryforward = "all"', "Expected `array`"),
        ('[flags.a.gate]\n[components."flag:a"]\npaths = ["a"]', "name of a flag's gate"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(InputError, match=words):
        config.parse(text)
