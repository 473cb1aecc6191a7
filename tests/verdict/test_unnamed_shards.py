"""Shards that share one name, so that the hub has to tell by their reports which one ran again."""

import pytest

from tests.accounts.visitors import signed_in
from tests.support.project import hit
from tests.verdict.ci import found, outcome

pytestmark = pytest.mark.about_rules

THIRDS = [(1, 40), (41, 70), (71, 100)]


@pytest.fixture
def send(team):
    def shards(run, *spans, **options):
        for span in spans:
            team.upload({"app.py": hit(100, span)}, run=run, parallel=True, **options)
        return team.project.finish(run=run)

    team.grow(100)
    shards(1, *THIRDS)
    team.change_tests()
    return shards


@pytest.mark.parametrize(
    ("first", "said"), [((41, 45), {"tests_failed": True}), ((41, 69), {})], ids=["failed", "flaky"]
)
def test_a_shard_that_ran_again_leaves_no_extra_job_for_later_builds_to_match(team, send, first, said):
    send(2, THIRDS[0], THIRDS[2], attempt=1)
    send(2, first, attempt=1, **said)
    build = send(2, THIRDS[1], attempt=2)
    assert (outcome(build), len(build["jobs"])) == ("passed", 3)
    team.change_tests()
    assert found(send(3, *THIRDS[:2], (71, 90))) == {"lost_lines": "broken"}


def test_a_shard_that_never_uploaded_replaces_none(send):
    send(2, *THIRDS[:2], attempt=1)
    assert len(send(2, THIRDS[2], attempt=2)["jobs"]) == 3


def test_one_shard_that_ran_again_does_not_clear_two_failures(send):
    send(2, THIRDS[0], attempt=1)
    send(2, (41, 45), (71, 75), attempt=1, tests_failed=True)
    assert found(send(2, THIRDS[1], attempt=2)) == {"lost_lines": "tests_failed"}
    assert outcome(send(2, THIRDS[2], attempt=2)) == "passed"


def test_retiring_one_shard_retires_no_other(team, send, hub):
    two, one = send(2, *THIRDS[:2]), send(3, THIRDS[0])
    assert "no upload came from unflagged job (2 of 3 shards)" in one["findings"][0]["message"]
    signed_in(hub, "root", is_superuser=True).post(f"/builds/{two['id']}/retire")
    assert [outcome(team.now(each)) for each in (two, one)] == ["passed", "incomplete"]
