"""CI that builds only pushes, for branches that have pull requests."""

from datetime import timedelta

import pytest
from django.db.models import F

from coverage_hub.builds import upkeep
from coverage_hub.builds.models import Build
from coverage_hub.forges.models import Conversation
from tests.forges.remotes.fake import refusal
from tests.forges.shop import COVERED, FAILING, FAKE_FORGES, LONGER_CART, PASSING, let_retries_come
from tests.support.clones import numbered
from tests.support.project import hit

pytestmark = [pytest.mark.about_rules, pytest.mark.parametrize("forge", FAKE_FORGES, indirect=True)]

LISTING = "GET .*/(pulls|merge_requests)$"
PUSH = "coverage-hub (push)"
TESTS = {"test_cart.py": "import cart\n"}


def both(state):
    return {"coverage-hub": state, PUSH: state}


def let_waits_pass(hub, minutes):
    time = timedelta(minutes=minutes)
    Conversation.objects.update(due_at=F("due_at") - time, awaited_until=F("awaited_until") - time)
    hub.settle()


@pytest.fixture
def base(shop):
    return shop.start()


@pytest.fixture
def pushed(shop, base):
    """Topic adds five untested lines, and then a commit that passes by itself. Returns the build of that one."""
    shop.git("checkout", "-b", "topic")
    shop.commit({"cart.py": LONGER_CART})
    shop.report(FAILING, branch="topic")
    shop.commit(TESTS)
    build = shop.report(FAILING, branch="topic")
    assert shop.states() == {PUSH: "success"}
    return build


def test_a_pull_request_opened_after_the_build_is_judged_as_a_whole(shop, forge, tell, base, pushed):
    tell(pull_request=(number := forge.open_pull("topic")))
    build = shop.repo.build(pushed)
    assert (build["pull_request"], build["base"]["id"], build["change"]["new_lines"]) == (number, base["id"], 5)
    assert shop.states() == both("failure")
    assert build["url"] in forge.comments(number)[0].body
    assert build["headline"] in shop.page(f"/{shop.repo.slug}/pull/{number}")

    shop.commit({"test_more.py": "import cart\n"})
    shop.report(PASSING, branch="topic")
    assert shop.states() == both("success")
    (comment,) = forge.comments(number)
    assert "Passed" in comment.body
    assert len(shop.repo.builds(pull_request=number)) == 2
    assert shop.badge("topic") == "100%"


def test_later_shards_and_the_finish_call_join_the_same_build(shop, forge, base):
    number = shop.propose()
    run = forge.start_pipeline(shop.head, "topic")["id"] if forge.kind == "gitlab" else 7
    for span in (1, 8), (9, 15):
        shop.report({"cart.py": hit(15, span)}, branch="topic", run=run, parallel=True)
        assert shop.states() == {PUSH: "pending"}
    shop.repo.finish(str(run))
    (build,) = shop.repo.builds(run=str(run))
    assert (build["pull_request"], shop.states(), shop.badge("topic")) == (number, both("success"), "100%")
    assert len(forge.called(LISTING)) <= 2
    if forge.kind == "gitlab":
        assert forge.shown(number) == both("success")


@pytest.mark.own_queries
def test_the_branch_cannot_loosen_its_pull_requests_gate(shop, base):
    shop.propose({"cart.py": LONGER_CART, ".coverage-hub.toml": "[gate]\ninformational = true\n"})
    shop.upload(FAILING)
    assert shop.states() == both("failure")


@pytest.mark.own_queries
def test_the_merge_base_is_with_the_target_and_follows_a_change_of_target(shop, forge, tell, base, pushed):
    number = shop.propose({"cart.py": LONGER_CART + numbered(2, "more")}, branch="above", target="topic")
    build = shop.upload({"cart.py": hit(17, (1, 10), (16, 17))})
    assert (shop.repo.build(build)["base"]["id"], shop.states()) == (pushed["id"], both("success"))
    forge.pulls[number].target = "main"
    tell(pull_request=number)
    assert (shop.repo.build(build)["base"]["id"], shop.states()) == (base["id"], both("failure"))


@pytest.mark.parametrize("why", ["closed", "from a fork", "not the head", "default branch", "outside CI"])
def test_a_push_that_is_not_an_open_pull_requests_head_stays_a_push(shop, forge, tell, base, why):
    number = shop.propose(fork_branch="topic" if why == "from a fork" else "")
    fields = {"branch": "topic", "commit": shop.head} | ({"run": ""} if why == "outside CI" else {})
    if why == "closed":
        forge.close_pull(number)
    elif why == "not the head":
        shop.commit(TESTS)
    elif why == "default branch":
        forge.set_default_branch("topic")
    reply = shop.try_upload(shop.repo.token, FAILING, **fields)
    tell(pull_request=number)
    assert shop.built(reply)["pull_request"] is None
    assert (list(shop.states(fields["commit"])), forge.comments(number)) == ([PUSH], [])


def test_the_default_branch_costs_no_call(forge, base):
    assert not forge.called(LISTING)


@pytest.mark.own_queries
def test_a_build_that_ci_made_for_the_pull_request_takes_over(shop, forge, tell, pushed):
    tell(pull_request=(number := forge.open_pull("topic")))
    own = shop.report(PASSING, pull_request=number, run=1)
    tell(pull_request=number)
    assert shop.repo.build(pushed)["pull_request"] is None
    assert shop.repo.build(pushed)["base"]["id"] == pushed["base"]["id"]
    assert forge.statuses(shop.head)["coverage-hub"]["target_url"] == own["url"]
    assert forge.statuses(shop.head)[PUSH]["target_url"] == pushed["url"]
    assert own["url"] in forge.comments(number)[0].body
    assert own["headline"] in shop.page(f"/{shop.repo.slug}/pull/{number}")


@pytest.fixture
def awaited(shop, base):
    """CI built a pull request's merge, and then the push of its next commit. Returns its number."""
    number = shop.propose()
    shop.merge_for_test(base["commit"], shop.head)
    shop.report(FAILING, pull_request=number)
    shop.git("checkout", "topic")
    shop.commit(TESTS)
    shop.report(PASSING, branch="topic")
    let_waits_pass(shop.hub, 29)
    assert list(shop.states()) == [PUSH]
    return number


def test_ci_that_builds_pull_requests_is_waited_for(shop, forge, awaited):
    shop.report(FAILING, pull_request=awaited)
    let_waits_pass(shop.hub, 2)
    assert [each["state"] for each in forge.posted if each["context"] == "coverage-hub"].count("success") == 0
    assert shop.states()["coverage-hub"] == "failure"


def test_the_push_counts_once_ci_has_stopped_building_pull_requests(shop, awaited):
    let_waits_pass(shop.hub, 2)
    assert shop.states() == both("success")
    shop.commit({"test_more.py": "import cart\n"})
    shop.report(PASSING, branch="topic")
    assert shop.states() == both("success")


@pytest.mark.own_queries
def test_a_refusal_at_the_end_of_the_wait_is_not_tried_for_ever(shop, forge, awaited):
    forge.fail(LISTING, refusal(403, "Forbidden"))
    forge.calls.clear()
    let_waits_pass(shop.hub, 2)
    assert len(forge.called(LISTING)) == 1


@pytest.mark.parametrize("sign", ["protected", "a target"])
@pytest.mark.own_queries
def test_a_long_lived_branch_keeps_its_badge_history_and_bases(shop, forge, tell, base, sign):
    def history():
        return {each["id"] for each in shop.repo.builds(branch="develop") if each["pull_request"] is None}

    number = shop.propose(branch="develop")
    first = shop.report(FAILING, branch="develop")
    assert (shop.states(), shop.badge("develop")) == (both("failure"), "67%")
    assert "cart.py" in shop.page(f"/{shop.repo.slug}?branch=develop")
    if sign == "protected":
        forge.protect("develop")
    else:
        shop.propose(TESTS, target="develop")
        assert shop.report(FAILING, branch="topic")["base"]["id"] == first["id"]
        shop.git("checkout", "develop")

    shop.commit({"test_more.py": "import cart\n"})
    second = shop.report(PASSING, branch="develop")
    assert (second["base"]["id"], shop.states()) == (base["id"], both("success"))
    assert (history(), shop.badge("develop")) == ({first["id"]}, "100%")

    forge.close_pull(number)
    tell(pull_request=number)
    assert (history(), shop.badge("develop")) == ({first["id"], second["id"]}, "100%")
    assert shop.repo.build(second)["base"]["id"] == first["id"]
    assert shop.states() == both("success")


def test_the_build_that_a_branch_shows_does_not_expire(shop, settings, base):
    shop.propose()
    shop.report(FAILING, branch="topic")
    shop.commit(TESTS)
    shop.report(PASSING, branch="topic")
    shop.hub.let_pass(settings.KEEP_PULL_REQUESTS + timedelta(days=1))
    assert "pull request builds: 1" in shop.hub.command("cleanup")
    assert "cart.py" in shop.page(f"/{shop.repo.slug}?branch=topic")


def test_a_closed_pull_request_keeps_its_build_until_another_is_opened(shop, forge, tell, pushed):
    tell(pull_request=(first := forge.open_pull("topic")))
    forge.close_pull(first)
    tell(pull_request=first)
    assert shop.repo.build(pushed)["pull_request"] == first
    tell(pull_request=(second := forge.open_pull("topic")))
    assert shop.repo.build(pushed)["pull_request"] == second
    assert "Failed" in forge.comments(second)[0].body


def test_of_two_pull_requests_the_one_into_the_default_branch_counts(shop, forge, base):
    shop.git("branch", "release")
    shop.propose(target="release")
    number = forge.open_pull("topic")
    assert shop.report(FAILING, branch="topic")["pull_request"] == number


def test_a_skipped_push_does_not_pass_the_commits_before_it(shop, forge, base):
    def skip():
        shop.repo.post("skip", commit=shop.head, branch="topic", run=shop.head[:7])
        return shop.states()

    shop.propose({"README.md": "Hello\n"})
    assert skip() == both("success")
    shop.commit({"README.md": "Hello again\n"})
    assert skip() == both("success")
    shop.commit({"cart.py": LONGER_CART})
    shop.commit({"README.md": "Goodbye\n"})
    assert skip() == {PUSH: "success"}
    shop.report(FAILING, branch="topic", run=shop.head[:7])
    assert shop.states() == both("failure")


@pytest.mark.own_queries
def test_deleting_the_build_withdraws_both_statuses(shop, forge, tell, pushed):
    tell(pull_request=forge.open_pull("topic"))
    upkeep.delete_build(Build.objects.get(pk=pushed["id"]))
    shop.hub.settle()
    assert (shop.states(), shop.badge("topic")) == (both("pending"), "67%")


def test_a_forge_that_fails_is_asked_again_before_any_verdict_is_posted(shop, forge, base):
    shop.propose(TESTS)
    forge.fail(LISTING, refusal(500, "Server Error"))
    shop.report(COVERED, branch="topic")
    assert shop.states() == {PUSH: "pending"}
    forge.faults.clear()
    let_retries_come(shop.hub)
    assert shop.states() == both("success")
