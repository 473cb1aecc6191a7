"""The command line, the page, the status and the comment say the same, and stop saying it when the build is gone."""

import pytest

from tests.accounts.visitors import signed_in
from tests.forges.shop import COVERED, FAILING, PASSING
from tests.support.clones import lcov, numbered
from tests.support.project import hit

pytestmark = pytest.mark.about_rules


def places_that_speak(shop, forge, number, output):
    [build, *_] = shop.repo.builds()
    status = forge.statuses(shop.head)["coverage-hub"]["description"]
    comment = "".join(each.body for each in forge.comments(number)).replace("`", "")
    return [output, shop.page(build["url"]), status, comment, build["findings"][0]["message"]]


def test_all_say_what_is_undecided_and_what_settles_it(shop, forge):
    shop.start()
    number = shop.propose({"test_cart.py": "test\n"})
    shop.write({"lcov.info": lcov({"cart.py": hit(10, (1, 6))})})
    done = shop.uploader("upload", run=7, pull_request=number, tests_failed=True, wait=True)
    assert (done.returncode, shop.states()) == (1, {"coverage-hub": "error"})
    for text in places_that_speak(shop, forge, number, done.stdout):
        assert "tests failed" in text
        assert "Fix the tests, or run them again" in text


def test_all_say_what_was_not_checked(shop, forge):
    shop.commit({"cart.py": "x = 1\n", ".coverage-hub.toml": 'comment = "always"\n'})
    forge.push("main")
    number = shop.propose({"test_cart.py": "test\n"})
    shop.write({"lcov.info": lcov({"cart.py": [1]})})
    done = shop.uploader("upload", run=7, pull_request=number, wait=True)
    assert (done.returncode, shop.states()) == (0, {"coverage-hub": "success"})
    for text in places_that_speak(shop, forge, number, done.stdout):
        assert "there is no build to compare with. Upload a build of main" in text


@pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)
def test_deleting_the_only_build_of_a_head_withdraws_its_status_and_comment(shop, forge, hub):
    shop.start()
    number = shop.propose()
    build = shop.report(FAILING, pull_request=number)
    assert shop.states() == {"coverage-hub": "failure"}
    signed_in(hub, "root", is_superuser=True).post(f"/builds/{build['id']}/delete")
    [status], [comment] = forge.statuses(shop.head).values(), forge.comments(number)
    assert (status["state"], "withdrawn" in status["description"], "withdrawn" in comment.body) == (
        "pending",
        True,
        True,
    )
    assert hub.http.get(status["target_url"]).status_code == 200
    assert build["url"] not in comment.body

    shop.report(PASSING, pull_request=number)
    assert (shop.states(), "Passed" in forge.comments(number)[0].body) == ({"coverage-hub": "success"}, True)


def test_deleting_one_of_two_builds_lets_the_other_speak(shop, forge, hub):
    shop.start()
    number = shop.propose({"test_cart.py": "test\n"})
    kept = shop.report(COVERED, pull_request=number)
    wrong = shop.report({"cart.py": hit(10, (1, 5))}, pull_request=number, flag_name="other")
    assert shop.states() != {"coverage-hub": "success"}
    signed_in(hub, "root", is_superuser=True).post(f"/builds/{wrong['id']}/delete")
    assert shop.states() == {"coverage-hub": "success"}
    assert kept["url"] in forge.comments(number)[0].body


def test_another_workflow_or_a_skip_does_not_turn_a_failure_green_but_a_rerun_does(shop, forge):
    shop.commit({"cart.py": numbered(10), "web.py": numbered(10, "web")})
    forge.push("main")
    web = {"web.py": [1] * 10}
    shop.upload(COVERED, flag="api")
    shop.upload(web, flag="web")
    pull = {"pull_request": shop.propose({"test_cart.py": "test\n"})}
    shop.upload({"cart.py": hit(10, (1, 6))}, flag="api", **pull)
    shop.upload(web, flag="web", **pull)
    shop.uploader("skip", run=10**6, **pull)
    assert shop.states() == {"coverage-hub": "failure"}
    assert "Failed" in forge.comments(pull["pull_request"])[0].body
    shop.upload(COVERED, flag="api", **pull)
    assert shop.states() == {"coverage-hub": "success"}


@pytest.mark.own_queries
def test_a_component_that_the_doubt_does_not_touch_has_its_own_status(shop, forge):
    config = '[components.web]\npaths = ["web.py"]\n[components.web.gate]\n'
    shop.commit({"cart.py": numbered(10), "web.py": numbered(10, "web"), ".coverage-hub.toml": config})
    forge.push("main")
    shop.upload(COVERED | {"web.py": [1] * 10})
    number = shop.propose({"test_cart.py": "test\n"})
    shop.upload({"cart.py": hit(10, (1, 6)), "web.py": [1] * 10}, pull_request=number, tests_failed=True)
    assert shop.states() == {"coverage-hub": "error", "coverage-hub/web": "success"}
