"""Which changes are events, and who hears them."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from coverage_hub.builds.models import Build
from coverage_hub.builds.queue import judge_again
from coverage_hub.events.models import LastResult
from coverage_hub.repos import naming
from coverage_hub.repos.models import Repository
from tests.events.receiver import let_pass
from tests.support.client import sha
from tests.support.hubs import SLUG
from tests.web.site import Ci, code

GREEN, RED = {"cart.py": code([1, 1, 1, 1])}, {"cart.py": code([1, 1, 0, 0]), "test_cart.py": ("gone\n", None)}
HOUR = timedelta(hours=1)

one_pass = pytest.mark.first_pass_only


def judge_all_again(hub):
    judge_again(Build.objects.all())
    hub.settle()


def test_each_change_of_result_is_told_once(hub, ci, add_hook, receiver):
    ci.push(GREEN)
    add_hook()
    red = ci.pull(RED, message="Drop a test\n\nIt was slow.")
    [event] = receiver.taken()
    [finding] = event["data"].pop("findings")
    assert (finding["rule"], finding["outcome"], finding["lines"]) == ("lost_lines", "broken", "cart.py:3-4")
    assert "2 existing lines lost coverage" in finding["message"]
    repository = f"{hub.url}/{SLUG}"
    assert event["data"] == {
        "repository": SLUG,
        "build": red["id"],
        "number": red["number"],
        "commit": red["commit"],
        "message": "Drop a test",
        "branch": "topic",
        "pull_request": 7,
        "trusted": True,
        "outcome": "failed",
        "previous": None,
        "headline": red["headline"],
        "teams": [],
        "waiver": None,
        "links": {"build": red["url"], "repository": repository, "pull_request": f"{repository}/pull/7"},
    }

    judge_all_again(hub)
    ci.push(GREEN, commit=sha("old"), parents=None, backfill=True)
    assert receiver.heard() == []

    for _ in range(2):
        hub.waive(red, "They are dead lines")
    assert receiver.heard() == ["waiver.granted None > failed", "verdict.changed failed > waived"]
    ci.pull(GREEN)
    assert receiver.heard() == ["verdict.changed waived > passed"]


@pytest.mark.parametrize(("config", "outcome"), [(None, "failed"), ("[gate]\ninformational = true", "warned")])
def test_a_regression_of_the_default_branch_is_told_once(hub, ci, add_hook, receiver, config, outcome):
    ci.config = config
    base = ci.push(GREEN)
    add_hook(events=["branch.regressed"])
    ci.upload(RED, branch="other")
    red = ci.push(RED)
    ci.upload(RED, commit=red["commit"], parents=base["commit"])
    judge_all_again(hub)
    assert receiver.heard() == [f"branch.regressed passed > {outcome}"]


@one_pass
@pytest.mark.parametrize(("since", "is_news"), [(HOUR / 6, True), (2 * HOUR, False)])
def test_a_commit_that_the_branch_left_long_ago_is_no_regression(ci, add_hook, receiver, since, is_news):
    base = ci.push(GREEN)
    ci.upload(GREEN, parents=sha("slow"))
    Build.objects.update(created_at=F("created_at") - since)
    add_hook(events=["branch.regressed"])
    assert not ci.upload(RED, commit=sha("slow"), parents=base["commit"])["verdict"]["passed"]
    assert len(receiver.heard()) == is_news


@one_pass
def test_a_fast_forward_is_compared_with_the_branch_as_it_stood(ci, add_hook, receiver):
    main = ci.push(GREEN)
    first = ci.pull(RED, merge_base=main["commit"])
    last = ci.pull(RED | {"a.txt": ("a", None)}, parents=first["commit"], merge_base=main["commit"])
    add_hook(events=["branch.regressed"])
    merged = ci.push(RED | {"a.txt": ("a", None)}, commit=last["commit"], parents=first["commit"])
    assert merged["headline"] == "50.0% (-50.0%) from 100.0%"
    assert receiver.heard() == ["branch.regressed passed > failed"]


@one_pass
def test_only_the_commit_that_falls_below_the_minimum_is_a_regression(ci, add_hook, receiver):
    ci.config = '[gate]\nminimum = 90\nlost_lines = "off"'
    add_hook(events=["branch.regressed"])
    told = []
    for covered in (5, 6, 9, 8, 8, 7):
        ci.push({"cart.py": code([1] * covered + [0] * (10 - covered)), "test_cart.py": (f"# {len(told)}", None)})
        told.append(len(receiver.heard()))
    assert told == [0, 0, 0, 1, 0, 0]


@one_pass
def test_a_regression_that_a_later_commit_has_reported_is_not_told_again(ci, add_hook, receiver):
    base = ci.push(GREEN)
    add_hook(events=["branch.regressed"])
    ci.upload(RED | {"a.txt": ("a", None)}, parents=None, run=9)
    assert not ci.upload(RED, parents=None, run=8)["verdict"]["passed"]
    assert [each["data"]["previous"]["build"] for each in receiver.taken()] == [base["id"]]


def test_a_regression_is_told_even_if_the_next_commits_own_was_told_first(hub, ci, add_hook, receiver):
    ci.push(GREEN, parallel=True, flag="unit")
    let_pass(hub, HOUR)
    add_hook(events=["branch.regressed"])
    waiting = ci.push(RED, parallel=True, flag="unit")
    following = ci.push({"cart.py": code([1, 0, 0, 0]), "test_cart.py": ("less\n", None)}, flag="unit")
    let_pass(hub, timedelta(minutes=2))
    assert [each["data"]["build"] for each in receiver.taken()] == [following["id"], waiting["id"]]


@one_pass
def test_a_later_commit_does_not_speak_for_a_rule_that_it_did_not_report(ci, add_hook, receiver):
    base = ci.push(GREEN)
    add_hook(events=["branch.regressed"])
    untested = {"new.py": code([0] * 5, "new")}
    later = ci.upload(RED | untested | {"big.py": code([1] * 50, "big")}, parents=None, run=9)
    assert [each["rule"] for each in later["findings"]] == ["lost_lines"]
    ci.upload(GREEN | untested, parents=base["commit"], run=8, committed_at=base["created_at"])
    assert [each["data"]["findings"][0]["rule"] for each in receiver.taken()] == ["lost_lines", "patch"]


@one_pass
def test_a_loss_that_the_next_commit_reported_is_not_told_after_a_rerun(ci, add_hook, receiver):
    base = ci.push(GREEN)
    add_hook(events=["branch.regressed"])
    crashed = ci.push(RED, tests_failed=True, run=7)
    ci.push(RED | {"test_cart.py": ("# gone\n", None)}, run=8)
    again = ci.upload(RED, commit=crashed["commit"], parents=base["commit"], run=7, attempt=2)
    assert (again["verdict"]["passed"], len(receiver.heard())) == (False, 1)


def test_a_commit_that_a_force_push_dropped_is_not_told(ci, add_hook, receiver):
    at = [(timezone.now() - HOUR * hours).isoformat() for hours in (3, 2, 1)]
    ci.push(GREEN, committed_at=at[0])
    ci.upload(GREEN | {"a.txt": ("a", None)}, run=9, committed_at=at[2])
    add_hook()
    assert not ci.upload(RED, run=8, committed_at=at[1])["verdict"]["passed"]
    assert receiver.heard() == []


@one_pass
def test_a_good_rerun_has_the_last_word_for_the_team(ci, add_hook, receiver):
    def files(covered, test):
        return {"CODEOWNERS": ("* @a\n", None), "a.py": code([1] * covered + [0] * (50 - covered)), test: ("", None)}

    base = ci.push(files(50, "test_a.py"))
    crashed = ci.push(files(5, "test_b.py"))
    add_hook(team="a")
    ci.upload(files(50, "test_b.py"), commit=crashed["commit"], parents=base["commit"])
    assert receiver.heard() == ["verdict.changed failed > passed"]


@one_pass
def test_chat_says_what_could_not_be_checked(ci, add_hook, receiver):
    add_hook(kind="slack")
    ci.pull(GREEN)
    assert "Not checked: Lost lines could not be checked" in receiver.taken()[0]["text"]


@one_pass
def test_the_commit_after_a_regression_gives_no_all_clear(ci, add_hook, receiver):
    owners = {"CODEOWNERS": ("cart.py @acme/payments\n", None)}
    ci.push(GREEN | owners)
    ci.push(RED | owners)
    add_hook(team="acme/payments")
    add_hook("/chat", kind="slack")
    ci.push(RED | owners | {"a.txt": ("a", None)})
    assert receiver.heard() == []
    assert "|Coverage passed>" in receiver.taken("/chat")[0]["text"]


@one_pass
def test_the_slow_run_of_an_earlier_push_is_not_told(ci, add_hook, receiver):
    main = ci.push(GREEN)
    add_hook()
    ci.pull(GREEN | {"a.txt": ("a", None)}, run=9, parents=sha(8), merge_base=main["commit"])
    assert not ci.pull(RED, run=8, merge_base=main["commit"])["verdict"]["passed"]
    assert receiver.heard() == ["verdict.changed None > passed"]


@one_pass
def test_redoing_a_backfill_tells_nothing(ci, add_hook, receiver):
    base = ci.push(RED | {"test_cart.py": ("there\n", None)}, backfill=True)
    live = ci.push(RED)
    add_hook()
    ci.upload(GREEN, run=1, attempt=2, commit=base["commit"], parents=None, backfill=True)
    assert not ci.repo.build(live["id"])["verdict"]["passed"]
    assert receiver.heard() == []


def test_a_former_owner_hears_no_more_of_a_repository(hub, ci, add_hook, receiver, log):
    of_owner, own = add_hook(scope="owner=github/acme"), add_hook("/own")
    ci.push(GREEN)
    naming.rename(Repository.objects.get(), "github/other/shop")
    ci.push(RED)
    assert (len(receiver.taken()), log(of_owner, "event"), len(log(own, "event"))) == (1, [], 3)


@one_pass
def test_builds_from_before_an_upgrade_tell_only_what_changes(hub, ci, add_hook, receiver):
    ci.push(GREEN)
    pull = ci.pull(RED)
    ci.push({"cart.py": code([0, 1, 1, 1]), "notes": ("x\n", None)})
    add_hook()
    LastResult.objects.all().delete()
    judge_all_again(hub)
    assert receiver.heard() == []
    LastResult.objects.all().delete()
    hub.waive(pull)
    assert receiver.heard() == ["waiver.granted None > failed", "verdict.changed failed > waived"]


@one_pass
def test_backfills_work_trees_and_samples_tell_nothing(ci, add_hook, receiver, repo):
    add_hook()
    ci.config = "[gate]\nminimum = 90"
    assert not ci.push(RED, backfill=True)["verdict"]["passed"]
    report = "SF:a.py\nDA:1,0\nend_of_record\n"
    assert repo.upload(report, commit=sha("edited"), checkout={"uncommitted": ["a.py"]})["uncommitted"]
    Repository.objects.update(sample=True)
    ci.push(RED)
    assert receiver.heard() == []


@pytest.mark.parametrize("late_job_comes", [True, False])
def test_bad_news_waits_for_a_late_job_if_ci_never_says_that_it_is_done(hub, ci, add_hook, receiver, late_job_comes):
    ci.push(GREEN, parallel=True, flag="unit")
    let_pass(hub, HOUR)
    add_hook()
    assert not ci.upload(RED, run=9, parallel=True, flag="unit")["verdict"]["passed"]
    assert receiver.heard() == []
    if late_job_comes:
        ci.upload(RED | GREEN, run=9, parallel=True, flag="new")
    let_pass(hub, timedelta(minutes=2))
    bad_news = ["verdict.changed passed > failed", "branch.regressed passed > failed"]
    assert receiver.heard() == (["verdict.changed passed > passed"] if late_job_comes else bad_news)


@one_pass
def test_a_team_hears_of_its_findings_and_of_their_end(hub, ci, add_hook, receiver):
    owners = {"CODEOWNERS": ("cart.py @Acme/Payments\nother.py @acme/search\n", None)}
    ci.push(GREEN | owners)
    for path, team in {"/ours": "acme/payments", "/theirs": "@acme/search"}.items():
        add_hook(path, team=team)
    ci.pull(RED | owners)
    ci.pull(GREEN | owners)
    ci.pull(GREEN | owners)
    assert receiver.heard("/ours") == ["verdict.changed None > failed", "verdict.changed failed > passed"]
    hub.waive(ci.push(RED | owners))
    kinds = [each.split()[0] for each in receiver.heard("/ours")]
    assert kinds == ["verdict.changed", "branch.regressed", "waiver.granted", "verdict.changed"]
    assert receiver.heard("/theirs") == []


@one_pass
def test_an_owners_hook_hears_of_its_repositories_alone(hub, ci, add_hook, receiver):
    add_hook(scope="owner=github/acme")
    add_hook("/own")
    for each in (ci, Ci(hub.add_repo("github/acme/blog")), Ci(hub.add_repo("github/other/app"))):
        each.push(GREEN)
    of_owner, own = receiver.taken(), receiver.taken("/own")
    assert [each["data"]["repository"] for each in of_owner] == [SLUG, "github/acme/blog"]
    assert own == of_owner[:1]
