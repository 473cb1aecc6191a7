import hmac

import pytest
from django.utils import timezone

from coverage_hub.forges.models import Link
from tests.forges.shop import CART, COVERED, FAILING, LONGER_CART, PASSING
from tests.support.clones import numbered
from tests.support.project import hit

pytestmark = [pytest.mark.about_rules, pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)]


def test_only_a_signed_event_is_believed(shop, forge, hub):
    def status(route=f"/webhooks/{forge.kind}", **request):
        return hub.http.post(route, **request).status_code

    build = shop.start()
    forge.public = False
    assert status(**forge.webhook("")) == 401  # There is no secret yet.
    old, secret = (hub.command("forge", "webhook", forge.kind).split()[1] for _ in range(2))
    signed = forge.webhook(secret)
    assert status(**forge.webhook(old)) == 401
    assert status(**signed | {"headers": {}}) == 401
    assert status(**signed | {"headers": dict.fromkeys(signed["headers"], b"\xe9")}) == 401
    assert status("/webhooks/unknown", **signed) == status("/webhooks/%00", **signed) == 401
    if forge.kind == "github":
        assert status(**signed | {"content": signed["content"] + b" "}) == 401
    assert hub.http.get(build["url"]).status_code == 200

    with hub.worker_stopped():  # Going private waits for no worker and no forge.
        assert status(**signed) == 200
        assert hub.http.get(build["url"]).status_code != 200


def test_an_event_that_is_of_no_use_does_no_harm(shop, forge, secret):
    def status(body):
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        headers = {"X-Hub-Signature-256": signature, "X-Gitlab-Token": secret}
        return shop.hub.http.post(f"/webhooks/{forge.kind}", content=body, headers=headers).status_code

    shop.start()
    forge.calls.clear()
    assert [status(body) for body in (b"payload=%7B%7D", b"[]", b"\xff")] == [400] * 3
    assert status(b'{"zen": "Ping"}') == 200
    for event in ({"pull_request": 2**70}, {"pull_request": 5}, {"branch": "a\0b"}):
        assert shop.hub.http.post(f"/webhooks/{forge.kind}", **forge.webhook(secret, **event)).status_code == 200
    assert not forge.calls


def test_a_pull_request_is_closed_and_then_reopened(shop, forge, tell):
    shop.start()
    forge.close_pull(number := shop.propose())
    shop.report(FAILING, pull_request=number)
    assert f"Work on topic #{number}, closed" in shop.page(f"/{shop.repo.slug}/-/pulls")
    forge.pulls[number].open = True
    tell(pull_request=number)
    assert "closed" not in shop.page(f"/{shop.repo.slug}/-/pulls")
    assert len(forge.comments(number)) == 1


def test_a_force_push_back_to_an_older_commit_shows_that_one(shop, forge, tell):
    shop.start()
    number = shop.propose()
    older = shop.report(FAILING, pull_request=number)
    shop.commit({"test_cart.py": "pass\n"})
    shop.report(PASSING, pull_request=number)
    shop.git("reset", "--hard", "HEAD^")
    tell(pull_request=number)
    assert older["headline"] in shop.page(f"/{shop.repo.slug}/pull/{number}")
    assert older["url"] in forge.comments(number)[0].body


def test_a_branch_that_is_wound_back_takes_its_badge_along(shop, tell):
    shop.start()
    shop.commit({"cart.py": LONGER_CART})
    shop.report(FAILING)
    shop.git("reset", "--hard", "HEAD^")
    tell(branch="main")
    assert "100%" in shop.hub.http.get(f"/repos/{shop.repo.slug}/badge.svg").text


def test_a_retargeted_pull_request_is_compared_anew(shop, forge, tell):
    shop.start()
    below = shop.report(FAILING, pull_request=shop.propose())
    number = shop.propose({"cart.py": LONGER_CART + numbered(2, "more")}, branch="above")
    build = shop.report({"cart.py": hit(17, (1, 10), (16, 17))}, pull_request=number, branch="above")
    assert (build["change"]["new_lines"], shop.states()) == (7, {"coverage-hub": "failure"})

    forge.pulls[number].target = "topic"
    tell(pull_request=number)
    assert shop.repo.build(build)["base"]["id"] == below["id"]
    assert shop.states() == {"coverage-hub": "success"}
    assert "Passed" in forge.comments(number)[0].body


@pytest.mark.own_queries
def test_a_rename_and_a_new_default_branch_are_followed(shop, forge, tell, hub):
    build = shop.start()
    forge.rename("newco/store")
    shop.git("branch", "-m", "trunk")
    forge.default_branch = "trunk"
    tell()
    assert [shop.repo.build(build)[name] for name in ("repo", "branch")] == [f"{forge.kind}/newco/store", "trunk"]
    for slug in (shop.repo.slug, f"{forge.kind}/newco/store"):
        assert "100%" in hub.http.get(f"/repos/{slug}/badge.svg").text
    shop.commit({"cart.py": CART, "README.md": "Hello\n"})
    shop.report(COVERED, branch="trunk")
    assert shop.states() == {"coverage-hub (push)": "success"}


@pytest.fixture
def switched(shop, forge, tell):
    """Trunk, a copy of main, has become the default. Returns main's build."""
    build = shop.start()
    shop.git("checkout", "-b", "trunk")
    forge.set_default_branch("trunk")
    tell()
    assert shop.badge() == "unknown"
    return build


@pytest.mark.own_queries
def test_a_rename_in_two_steps_moves_the_history_once_the_old_branch_is_deleted(shop, switched, tell):
    shop.git("branch", "-D", "main")
    tell(branch="main")
    assert (shop.repo.build(switched)["branch"], shop.badge(), shop.badge("main")) == ("trunk", "100%", "100%")


@pytest.mark.parametrize("reason", ["built side by side", "deleted much later"])
@pytest.mark.own_queries
def test_deleting_a_former_default_branch_is_no_rename(shop, switched, tell, reason):
    if reason == "built side by side":
        shop.report(COVERED, branch="trunk")
        shop.report(COVERED, branch="main")
    else:
        Link.objects.update(former_default_until=timezone.now())
    shop.git("branch", "-D", "main")
    tell(branch="main")
    assert shop.repo.build(switched)["branch"] == "main"


def test_a_rename_on_the_forge_leaves_the_branch_that_a_maintainer_chose_alone(shop, forge, tell):
    main = shop.start()
    develop = shop.report(COVERED, branch="develop")
    shop.hub.command("repo", "default-branch", shop.repo.slug, "develop")
    forge.rename_default_branch("trunk")
    tell()
    assert [shop.repo.build(each)["branch"] for each in (main, develop)] == ["trunk", "develop"]
