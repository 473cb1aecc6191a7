"""A build keeps the configuration that it was first judged by."""

import pytest

from tests.accounts.visitors import settings_of, signed_in
from tests.support.client import sha, visible_text
from tests.support.clones import lcov
from tests.support.project import hit
from tests.verdict.ci import outcome

STRICT = 'ignore = ["tested.py"]\n[gate]\nminimum = 95\n'


@pytest.fixture
def admin(hub):
    return signed_in(hub, "root", is_superuser=True)


def push(repo, number, **fields):
    report = lcov({"app.py": hit(10, (1, 5)), "tested.py": [1] * 10})
    return repo.upload(report, commit=sha(number), **{"parents": sha(number - 1), "run": number} | fields)


@pytest.mark.parametrize("event", ["a build is deleted", "a late parent arrives"])
def test_new_settings_change_no_stored_build(repo, admin, event):
    builds = {number: push(repo, number) for number in range(1, 7) if number != 2 or "deleted" in event}
    admin.do(settings_of(repo.slug), "config", config=STRICT)
    if "deleted" in event:
        admin.post(f"/builds/{builds[2]['id']}/delete")
    else:
        assert outcome(push(repo, 2)) == "failed"
    later = [repo.build(builds[number]) for number in range(3, 7)]
    assert [(outcome(each), each["totals"]["percent"]) for each in later] == [("passed", 75)] * 4
    assert outcome(push(repo, 7)) == "failed"


def test_a_maintainer_has_an_open_pull_request_judged_by_todays_settings(repo, admin):
    admin.do(settings_of(repo.slug), "config", config="[gate]\nminimum = 95\n")
    on_main, build = push(repo, 1), push(repo, 2, branch="topic", pull_request=1)
    admin.do(settings_of(repo.slug), "config", config="")
    assert outcome(repo.build(build)) == "failed"
    admin.post(f"/builds/{build['id']}/reconfigure")
    assert outcome(repo.build(build)) == "passed"
    refusal = visible_text(admin.post(f"/builds/{on_main['id']}/reconfigure").text)
    assert "Only the build of an open pull request" in refusal
    assert outcome(repo.build(on_main)) == "failed"


def test_a_pull_request_with_no_base_cannot_loosen_the_settings(repo, admin):
    admin.do(settings_of(repo.slug), "config", config="[gate]\nminimum = 95\n")
    assert outcome(push(repo, 2, pull_request=1, checkout={"config": "[gate]\nminimum = 0\n"})) == "failed"
