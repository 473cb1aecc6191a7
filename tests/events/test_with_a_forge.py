"""An event waits for what the forge may add to the result."""

import pytest

from tests.forges.conftest import clone, forge, github, shop  # noqa: F401
from tests.forges.remotes.fake import refusal
from tests.forges.shop import FAILING, let_retries_come

pytestmark = pytest.mark.first_pass_only


def test_only_the_result_after_the_lookup_is_told(hub, shop, forge, add_hook, receiver):  # noqa: F811
    shop.start()
    add_hook()
    number = shop.propose()
    forge.fail("GET", refusal(503, "Down"))
    assert shop.report(FAILING, pull_request=number)["state"] != "pending"
    assert receiver.heard() == []
    forge.faults.clear()
    let_retries_come(hub)
    assert shop.states() == {"coverage-hub": "failure"}
    assert receiver.heard() == ["verdict.changed None > failed"]


def test_a_forks_main_is_not_the_default_branch(shop, add_hook, receiver):  # noqa: F811
    shop.start()
    shop.allow("fork-uploads")
    add_hook()
    shop.built(shop.try_upload("", FAILING, pull_request=shop.propose(fork_branch="main")))
    [event] = receiver.taken()
    assert (event["type"], event["data"]["outcome"], event["data"]["trusted"]) == ("verdict.changed", "failed", False)
