"""Which builds count as the merge of a waived change."""

import pytest

from tests.support.clones import numbered
from tests.support.project import hit
from tests.verdict.ci import app, found, outcome

pytestmark = pytest.mark.about_rules

WAIVED, BROKEN = {"lost_lines": "waived"}, {"lost_lines": "broken"}


@pytest.fixture
def pull(hub, team):
    """A pull request that edits the tests and loses ten lines, which are waived. Main has moved on since."""
    team.start()
    pull = team.branch()
    team.change_tests()
    hub.waive(team.upload(app(90), **pull))
    team.git("switch", "main")
    team.change_tests("tests/test_other.py")
    team.upload(app(100))
    return pull


def branch_of(pull):
    return f"topic{pull['pull_request']}"


def squash(team, pull, message="Change"):
    team.git("merge", "--squash", "--strategy-option=theirs", branch_of(pull))
    team.project.commit(message=message)


def test_another_edit_of_its_file_is_not_its_merge_and_does_not_spend_it(pull, team, project):
    project.commit({"tests/test_all.py": "# A typo\n"}, f"Prepare for #{pull['pull_request']}")
    assert found(team.upload(app(95))) == BROKEN
    for _ in range(2):
        team.change_tests()
        team.upload(app(100))
    squash(team, pull)
    assert found(team.upload(app(90))) == WAIVED


@pytest.mark.parametrize("message", ["Drop a test (#{})\n\nIt is slow.", "Drop it\n\nSee merge request acme/shop!{}"])
def test_the_forges_message_tells_a_squash_whose_files_differ(pull, team, project, message):
    project.commit({"tests/test_all.py": "# Both edits\n"}, message.format(pull["pull_request"]))
    assert found(team.upload(app(90))) == WAIVED


def test_the_squash_of_a_later_push_is_told_by_its_files(pull, team):
    team.git("switch", branch_of(pull))
    team.change_tests()
    team.upload(app(90), **pull)
    team.git("switch", "main")
    squash(team, pull)
    assert found(team.upload(app(90))) == WAIVED


def test_doing_the_same_again_after_the_squash_fails(pull, team):
    squash(team, pull)
    team.upload(app(90))
    for covered in (100, 90):
        team.git("revert", "--no-edit", "HEAD")
        build = team.upload(app(covered))
    assert found(build) == BROKEN


def test_the_commit_after_the_squash_cannot_lose_what_the_change_won_back(pull, team):
    team.git("switch", branch_of(pull))
    team.change_tests()
    team.upload(app(95), **pull)
    team.git("switch", "main")
    squash(team, pull)
    assert found(team.upload(app(95))) == WAIVED
    team.change_tests()
    assert found(team.upload(app(90))) == BROKEN


def test_a_squash_that_needed_no_waiver_leaves_none_for_later(pull, team):
    team.git("switch", branch_of(pull))
    team.change_tests()
    team.upload(app(100), **pull)
    team.git("switch", "main")
    squash(team, pull)
    team.upload(app(100))
    team.change_tests()
    assert found(team.upload(app(90))) == BROKEN


def test_a_stacked_pull_request_keeps_it_when_it_is_merged_elsewhere(hub, team):
    team.start()
    team.git("switch", "-c", "lower")
    pull = team.branch("lower") | {"target": "lower"}
    team.change_tests()
    hub.waive(team.upload(app(90), **pull))
    team.git("switch", "main")
    squash(team, pull)
    assert found(team.upload(app(90))) == WAIVED


def test_it_goes_from_develop_into_a_release_and_its_merge(hub, team):
    team.start()
    team.git("switch", "-c", "develop")
    pull = team.branch("develop") | {"target": "develop"}
    team.change_tests()
    hub.waive(team.upload(app(90), **pull))
    team.git("switch", "develop")
    squash(team, pull)
    team.upload(app(90))
    team.change_tests()
    assert found(team.upload(app(90), pull_request=1, target="main")) == WAIVED
    team.git("switch", "main")
    team.git("merge", "--no-ff", "develop")
    assert found(team.upload(app(90))) == WAIVED


def test_each_commit_of_a_rebase_may_be_built(hub, team):
    team.start()
    pull = team.branch()
    commits = {lines: team.grow(lines) for lines in (105, 110)}
    hub.waive(team.upload(app(100, 110), **pull))
    team.git("switch", "main")
    team.change_tests()
    team.upload(app(100))
    for lines, commit in commits.items():
        team.git("cherry-pick", commit)
        assert found(team.upload(app(100, lines))) == {"patch": "waived"}


def test_one_line_in_common_is_no_merge(hub, team, project):
    team.start("[gate]\npatch_slack = 0\n")
    pull = team.branch()
    team.grow(101)
    hub.waive(team.upload(app(100, 101), **pull))
    team.git("switch", "main")
    project.commit({"app.py": numbered(101) + "launch()\n"})
    assert found(team.upload({"app.py": [*hit(101, (1, 100)), 1]})) == {"patch": "broken"}


def test_a_branch_with_no_pull_request_is_squashed(hub, team):
    team.start()
    team.git("switch", "-c", "fix")
    team.change_tests()
    hub.waive(team.upload(app(90)))
    team.git("switch", "main")
    team.git("merge", "--squash", "fix")
    team.project.commit(message="Squash")
    assert found(team.upload(app(90))) == WAIVED


def test_a_branchs_name_that_is_used_again_inherits_nothing(hub, team):
    team.start()
    team.git("switch", "-c", "fix")
    team.change_tests()
    hub.waive(team.upload(app(90)))
    team.git("switch", "-C", "fix", "main")
    team.change_tests("tests/test_other.py")
    assert found(team.upload(app(90), pull_request=7, target="main")) == BROKEN


@pytest.mark.parametrize("branch", ["main", "gh-readonly-queue/main/pr-1"])
def test_a_waiver_mends_a_merge_that_arrived_before_its_build(hub, team, branch):
    team.start()
    pull = team.branch()
    team.grow(110)
    team.git("switch", "-C", branch, "main")
    team.git("merge", "--no-ff", branch_of(pull))
    merged = team.upload(app(100, 110))
    team.git("switch", branch_of(pull))
    hub.waive(team.upload(app(100, 110), **pull))
    assert (outcome(merged), outcome(team.now(merged))) == ("failed", "passed")
