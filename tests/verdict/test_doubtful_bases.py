"""Bases that are approximate, absent or uncommitted, and clients that send too little."""

import pytest

from tests.support.client import sha
from tests.support.clones import lcov, numbered
from tests.support.project import hit
from tests.verdict.ci import app, found, outcome

pytestmark = pytest.mark.about_rules

FLOOR = "[gate]\nminimum = 80\n"


def behind_an_unbuilt_commit(team, config=None):
    team.start(config)
    unbuilt = team.grow(101)
    pull = team.branch()
    team.change_tests()
    return unbuilt, pull


def test_the_minimum_needs_no_exact_base(team):
    _, pull = behind_an_unbuilt_commit(team, FLOOR)
    build = team.upload(app(20, 101), **pull)
    assert (outcome(build), found(build)) == ("failed", {"lost_lines": "unbuilt_base", "minimum": "broken"})


def test_the_minimum_needs_no_base_at_all(team):
    team.project.commit({"app.py": numbered(100), ".coverage-hub.toml": FLOOR})
    pull = team.branch()
    team.change_tests()
    build = team.upload(app(20), **pull)
    assert (outcome(build), found(build)) == ("failed", {"lost_lines": "no_base", "minimum": "broken"})


@pytest.mark.parametrize("as_pull_request", [True, False])
@pytest.mark.parametrize(("base_covers", "settled"), [(101, "failed"), (90, "passed")])
def test_a_loss_that_cannot_be_placed_waits_for_the_base(team, as_pull_request, base_covers, settled):
    unbuilt, pull = behind_an_unbuilt_commit(team)
    build = team.upload(app(90, 101), **(pull if as_pull_request else {}))
    assert (outcome(build), found(build)) == ("incomplete", {"lost_lines": "unbuilt_base"})
    assert unbuilt[:7] in build["findings"][0]["message"]
    team.git("switch", "main")
    team.upload(app(base_covers, 101))
    assert outcome(team.now(build)) == settled


def test_an_unbuilt_base_holds_up_no_clean_change(team):
    _, pull = behind_an_unbuilt_commit(team, FLOOR)
    build = team.upload(app(101, 101), **pull)
    assert (outcome(build), build["findings"]) == ("passed", [])


def test_an_informational_gate_passes_while_it_is_undecided(team):
    _, pull = behind_an_unbuilt_commit(team, "[gate]\ninformational = true\n")
    build = team.upload(app(90, 101), **pull)
    assert (build["state"], outcome(build), found(build)) == ("complete", "passed", {"lost_lines": "unbuilt_base"})


def test_a_new_branch_answers_for_all_of_its_own_commits(team):
    team.start()
    team.branch()
    team.change_tests()
    team.change_docs()
    assert outcome(team.upload(app(90))) == "failed"


def test_a_client_that_sends_no_ancestry_passes_and_is_told_what_was_not_checked(repo):
    repo.upload(lcov(app(100)), commit=sha(1))
    build = repo.upload(lcov(app(90)), commit=sha(2), branch="topic", pull_request=1)
    [finding] = build["findings"]
    assert (outcome(build), finding["outcome"], finding["lines"]) == (
        "passed",
        "unchecked",
        {"app.py": [*range(91, 101)]},
    )
    assert "Use the hub's uploader" in finding["message"]


def test_a_known_diff_never_passes_by_counts(repo):
    """Twenty untested lines are replaced by twenty others, and no source ever comes."""

    def upload(commit, **checkout):
        fields = {"parents": sha(1), "pull_request": 1} if checkout else {}
        checkout["files"] = {"app.py": sha(f"version {commit}")}
        return repo.upload(lcov(app(80)), commit=sha(commit), checkout=checkout, **fields)

    upload(1)
    assert found(upload(2, merge_base=sha(1), patch={"app.py": [[81, 100]]})) == {"patch": "broken"}
    assert found(upload(3, merge_base=sha(1), patch={"app.py": [[1, 2]]})) == {"lost_lines": "missing_sources"}


def test_uncommitted_work_is_marked_and_is_nobodys_base_or_badge(team):
    from_ci = team.start()
    team.project.write({"app.py": numbered(110), "lcov.info": lcov(app(100, 110))})
    assert "uncommitted changes" in team.project.uploader("upload").stderr
    assert (team.repo.builds()[0]["uncommitted"], team.badge()) == (True, "100%")
    team.git("checkout", "app.py")
    pull = team.branch()
    team.change_tests()
    assert team.upload(app(100), **pull)["base"]["id"] == from_ci["id"]


def test_of_two_builds_of_a_commit_the_target_branchs_is_the_base(team):
    on_main = team.start()
    team.branch()
    team.upload(app(99))
    pull = team.branch()
    team.change_tests()
    assert team.upload(app(100), **pull)["base"]["id"] == on_main["id"]


PAY = '[components.pay]\npaths = ["pay/**"]\n[components.pay.gate]\npatch = 100\n'


def test_a_renamed_folder_keeps_its_components_gate_and_is_named_from_then_on(team):
    team.project.commit({"pay/card.py": numbered(100), ".coverage-hub.toml": PAY})
    team.upload({"pay/card.py": [1] * 100})
    team.git("mv", "pay", "payments")
    team.project.commit({"payments/card.py": numbered(140)})
    hits = {"payments/card.py": hit(140, (1, 135))}
    [reason] = team.upload(hits)["verdict"]["reasons"]
    assert reason.startswith("pay: patch: 35 of 40 new lines covered")
    team.change_tests()
    build = team.upload(hits)
    assert (outcome(build), found(build), build["findings"][0]["scope"]) == ("passed", {"paths": "no_files"}, "pay")


def test_uncommitted_work_is_held_against_its_own_commit(team):
    from_ci = team.start()
    team.project.write({"app.py": numbered(120)})
    build = team.upload(app(100, 120), run="")
    assert (outcome(build), build["base"]["id"]) == ("failed", from_ci["id"])


def test_a_run_on_someones_own_machine_does_not_replace_cis(team):
    team.start()
    team.upload(app(85), run="")
    assert team.badge() == "100%"
    pull = team.branch()
    team.change_tests()
    assert outcome(team.upload(app(85), **pull)) == "failed"


def test_a_base_whose_tests_failed_and_that_covered_far_less_is_named(team):
    team.grow(100)
    team.upload(app(20), tests_failed=True)
    pull = team.branch()
    team.change_tests()
    assert found(team.upload(app(50), **pull)) == {"lost_lines": "failed_base"}


def test_a_commit_that_needed_no_tests_leaves_the_base_exact(team):
    team.start()
    team.change_tests("ci.yml")
    assert team.project.uploader("skip", run=7).returncode == 0
    pull = team.branch()
    team.change_tests()
    assert found(team.upload(app(90), **pull)) == {"lost_lines": "broken"}


def test_a_shallow_clone_that_may_not_fetch_is_told_to_fetch(team):
    team.start()
    team.branch()
    team.change_tests()
    team.change_tests()
    build = team.project.shallow("HEAD").upload(app(90), pull_request=7, no_fetch=True)
    assert found(build) == {"lost_lines": "unknown_start"}
