"""Waiving by a comment on the pull request."""

from datetime import timedelta

import pytest
from django.db.models import F

from coverage_hub.builds.models import Build
from coverage_hub.forges.models import Conversation
from tests.forges.remotes.fake import refusal
from tests.forges.remotes.gitea import Gitea, GiteaRepository
from tests.forges.shop import CART, FAILING, FAKE_FORGES, LONGER_CART, PASSING, let_retries_come
from tests.support.clones import numbered
from tests.support.project import hit

pytestmark = pytest.mark.about_rules

WAIVE = "/coverage waive It needs @everyone's printer"
on_fakes = pytest.mark.parametrize("forge", FAKE_FORGES, indirect=True)


@pytest.fixture
def gitea(clone):
    with Gitea() as server:
        yield GiteaRepository(server, clone)


@pytest.fixture
def number(shop, forge):
    """A red pull request."""
    for name, role in {forge.login: "admin", "keeper": "write", "reader": "read", "stranger": "none"}.items():
        forge.add_account(name, role)
    shop.start()
    shop.report(FAILING, pull_request=(number := shop.propose()))
    assert shop.states() == {"coverage-hub": "failure"}
    return number


def state(shop):
    let_retries_come(shop.hub)
    return shop.states()["coverage-hub"]


def hubs_comment(forge, number):
    (own,) = (each.body for each in forge.comments(number) if each.author == forge.login)
    return own


@pytest.mark.first_pass_only
@pytest.mark.parametrize("forge", ["gitea", "github", "gitlab"], indirect=True)
def test_a_maintainers_comment_holds_over_a_rebase_and_for_no_new_block(shop, forge, number):
    assert "/coverage waive REASON" in hubs_comment(forge, number)
    forge.say(number, WAIVE, "reader")
    assert state(shop) == "failure"
    assert "The command by `reader` had no effect" in hubs_comment(forge, number)

    forge.say(number, WAIVE, "keeper")
    assert state(shop) == "success"
    assert "patch waived by keeper: It needs" in forge.statuses(shop.head)["coverage-hub"]["description"]
    assert "Waived by `keeper`: `It needs @everyone's printer`." in (said := hubs_comment(forge, number))
    assert ("Passed by waiver" in said, "no effect" in said) == (True, False)

    shop.git("switch", "main")
    shop.commit({"cart.py": "import os\n" + CART})
    forge.push("main")
    shop.report({"cart.py": hit(11, (1, 11))})
    shop.git("rebase", "main", "topic")
    forge.push("topic")
    shop.report({"cart.py": hit(16, (1, 11))}, pull_request=number)
    assert state(shop) == "success"

    shop.commit({"cart.py": "import os\n" + LONGER_CART + numbered(5, "more")})
    forge.push("topic")
    build = shop.report({"cart.py": hit(21, (1, 11))}, pull_request=number)
    assert (state(shop), build["findings"][0]["lines"]) == ("failure", {"cart.py": [17, 18, 19, 20, 21]})


@on_fakes
@pytest.mark.own_queries
def test_what_is_not_a_maintainers_own_command_does_nothing(shop, forge, number):
    forge.say(number, WAIVE, "stranger")
    forge.say(number, f"> {WAIVE}\n\nNo.", "keeper")
    forge.say(number, "/coverage-report waive it", "keeper")
    assert state(shop) == "failure"
    forge.edit(forge.say(number, "Looks good", "keeper").id, WAIVE)
    assert (state(shop), "edited comment" in hubs_comment(forge, number)) == ("failure", True)
    for text, answer in (("/coverage waive", "needs a reason"), ("/coverage wave it", "followed by a reason")):
        forge.say(number, text, "keeper")
        assert (state(shop), answer in hubs_comment(forge, number)) == ("failure", True)


@on_fakes
def test_a_webhook_brings_it_at_once_and_it_is_obeyed_once(shop, forge, number, tell):
    tell(comment=forge.say(number, WAIVE, "keeper"))
    assert shop.states() == {"coverage-hub": "success"}
    forge.say(number, "/coverage unwaive", "reader")
    assert state(shop) == "success"
    tell(comment=forge.say(number, "/coverage unwaive", "keeper"))
    assert (state(shop), state(shop)) == ("failure", "failure")


def test_a_comment_waives_nothing_that_was_uploaded_after_it(shop, forge, number):
    shop.commit({"tests/test_cart.py": "pass\n"})
    forge.push("topic")
    shop.report(PASSING, pull_request=number)
    Build.objects.update(last_upload_at=F("last_upload_at") - timedelta(minutes=2))
    forge.say(number, WAIVE, "keeper").created_at -= timedelta(minutes=1)
    shop.commit({"cart.py": LONGER_CART + numbered(9, "more")})
    forge.push("topic")
    shop.report({"cart.py": hit(24, (1, 15))}, pull_request=number)
    assert (state(shop), "no broken or undecided finding" in hubs_comment(forge, number)) == ("failure", True)


def test_a_comment_on_a_green_result_waives_no_later_finding(shop, forge):
    forge.add_account("keeper", "write")
    shop.commit({"cart.py": CART})
    forge.push("main")
    shop.report({"cart.py": hit(10, (1, 8))}, run=900)
    number = shop.propose({"tests/test_cart.py": "pass\n"})
    shop.report({"cart.py": hit(10, (1, 8))}, pull_request=number)
    Build.objects.update(last_upload_at=F("last_upload_at") - timedelta(minutes=2))
    forge.say(number, WAIVE, "keeper").created_at -= timedelta(minutes=1)
    shop.git("switch", "main")
    shop.report({"cart.py": hit(10, (1, 10))}, run=900, flag_name="late")
    shop.git("switch", "topic")
    assert (state(shop), "has changed since the comment" in hubs_comment(forge, number)) == ("error", True)


@on_fakes
def test_the_right_to_merge_elsewhere_waives_nothing_for_main(shop, forge, number, tell):
    def retarget(branch):
        forge.pulls[number].target = branch
        tell(pull_request=number)

    forge.add_account("dev", "write")
    forge.protect("main", ["keeper"])
    shop.git("branch", "scratch", "main")
    forge.push("scratch")
    retarget("scratch")
    shop.report(FAILING, pull_request=number)
    forge.say(number, WAIVE, "dev")
    assert state(shop) == "success"
    retarget("main")
    assert state(shop) == "failure"


@pytest.mark.parametrize(
    ("branch", "passed"), [("main", True), ("gh-readonly-queue/main/pr-1-9ef9473", True), ("release", False)]
)
def test_a_comments_waiver_reaches_a_merge_into_its_target_alone(shop, forge, number, branch, passed):
    forge.say(number, WAIVE, "keeper")
    assert state(shop) == "success"
    shop.git("switch", "-C", branch, "main")
    shop.git("merge", "--no-ff", "topic")
    forge.push(branch)
    assert shop.upload(FAILING, branch=branch)["verdict"]["passed"] is passed


@pytest.mark.own_queries
def test_a_comment_withdraws_no_waiver_that_the_pull_request_has_inherited(shop, forge, hub):
    forge.add_account("keeper", "write")
    low = {"cart.py": hit(10, (1, 8))}
    shop.commit({"cart.py": CART, ".coverage-hub.toml": "[gate]\nminimum = 90\n"})
    forge.push("main")
    hub.waive(shop.report(low))
    shop.report(low, pull_request=(number := shop.propose({"tests/test_cart.py": "pass\n"})))
    forge.say(number, "/coverage unwaive", "keeper")
    assert (state(shop), "no waiver in force" in hubs_comment(forge, number)) == ("success", True)


def test_a_forks_author_cannot_waive_and_a_maintainer_can_for_them(shop, forge):
    for name, role in {"keeper": "write", "visitor": "none"}.items():
        forge.add_account(name, role)
    shop.start()
    shop.allow("fork-uploads")
    number = shop.propose(fork_branch="main")
    shop.upload(FAILING, token="", repo=shop.repo.slug, branch="main", pull_request=number)
    for author, result in (("visitor", "failure"), ("keeper", "success")):
        forge.say(number, WAIVE, author)
        assert state(shop) == result


def test_an_outage_delays_a_command_and_a_refusal_is_told(shop, forge, number):
    forge.say(number, WAIVE, "keeper")
    forge.fail("/permission", refusal(403, "Forbidden"), times=1)
    assert (state(shop), "would not say who may merge" in hubs_comment(forge, number)) == ("failure", True)
    forge.say(number, WAIVE, "keeper")
    forge.fail("/permission", refusal(502, "Bad Gateway"), times=1)
    assert [state(shop), state(shop)] == ["failure", "success"]


@pytest.mark.own_queries
def test_comments_are_read_only_while_they_could_matter(shop, forge, number):
    def is_watched():
        let_retries_come(shop.hub)
        return Conversation.objects.exclude(due_at=None).exists()

    assert is_watched()
    Build.objects.update(last_upload_at=F("last_upload_at") - timedelta(days=15))
    assert not is_watched()
    shop.commit({"tests/test_cart.py": "pass\n"})
    forge.push("topic")
    shop.report(PASSING, pull_request=number)
    assert not is_watched()
    shop.commit({"tests/test_cart.py": "\n"})
    forge.push("topic")
    shop.report(FAILING, pull_request=number)
    assert is_watched()
    forge.close_pull(number)
    assert not is_watched()
