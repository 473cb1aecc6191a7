"""Uploads that show a CI job's OIDC identity, or GitHub's token for the job."""

import time

import jwt
import pytest

from coverage_hub.forges.admission import oidc
from tests.forges.remotes.fake import FORK_ID, Answer, refusal
from tests.forges.shop import CART, COVERED, FAILING, PASSING, Shop
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.stored import everything_stored

pytestmark = pytest.mark.about_rules

on_both = pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)
on_gitlab = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)


@pytest.fixture
def identity(shop, forge):
    shop.commit({"cart.py": CART})
    return lambda **claims: forge.identity(**{"aud": shop.hub.url, "sha": shop.head} | claims)


def refused(reply, status, words):
    return reply.status_code == status and words in reply.json()["message"]


@on_both
def test_the_uploader_uses_the_jobs_identity_by_itself(hub, forge, monkeypatch):
    shop = Shop.on(forge, hub, public=False)
    shop.commit({"cart.py": CART})
    shop.write({"lcov.info": lcov(COVERED)})
    if forge.kind == "github":
        forge.job = {"sha": shop.head}
        monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_URL", f"{forge.url}/job/identity?api-version=2.0")
        monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "for-this-job")
    else:
        monkeypatch.setenv("COVERAGE_HUB_ID_TOKEN", forge.identity(hub.url, shop.head))
    done = shop.uploader("upload", "lcov.info", token="", wait=True)
    assert done.returncode == 0, done.stderr
    assert "100.0%. first build" in done.stdout
    assert shop.states() == {"coverage-hub (push)": "success"}
    assert not forge.called("/contents/|/raw")  # The identity was good for the sources too.
    assert b"eyJ" not in everything_stored()


@on_both
def test_a_token_that_is_wrong_in_any_way_is_refused(shop, forge, identity, bystander):
    now, claims = int(time.time()), jwt.decode(identity(), options={"verify_signature": False})
    own_id = {"repository_id": "999", "project_id": "999"}
    wrong = {
        "signature verification failed": identity(key="forger"),
        "alg value is not allowed": jwt.encode(claims, None, "none", {"kid": forge.key_id}),
        "the specified alg value": jwt.encode(claims, "k" * 32, "HS256", {"kid": forge.key_id}),
        "it has expired": identity(exp=now - 60),
        '"exp" claim': identity(exp=None),
        "not yet valid": identity(nbf=now + 3600),
        "its audience must be": identity(aud="https://other.example"),
        "its only audience": identity(aud=[shop.hub.url, "https://other.example"]),
        "is not that of a connected forge": identity(iss=bystander.url),
        "not that of a CI job": identity(sha=None),
        "is not accepted": "eyJx.eyJx.x",
    }
    for words, token in wrong.items():
        assert refused(reply := shop.try_upload(token), 401, words), (words, reply.text)

    shop.hub.add_repo(f"{forge.kind}/acme/other")
    other = identity(repository="acme/other", project_path="acme/other", **own_id)
    assert refused(shop.try_upload(other), 403, "issued for acme/other")
    assert shop.repo.builds() == []

    assert shop.try_upload(identity()).status_code == 202
    namesake = identity(repository_id="998", project_id="998")
    assert refused(shop.try_upload(namesake), 403, "has another id on the forge")


@on_both
def test_the_claims_bind_the_commit_and_the_branch(shop, forge, identity):
    topic = "refs/heads/topic" if forge.kind == "github" else "topic"
    tag = {"ref": "refs/tags/main"} if forge.kind == "github" else {"ref_type": "tag"}
    assert refused(shop.try_upload(identity(), commit=sha("other")), 403, "issued for commit")
    assert refused(shop.try_upload(identity(ref=topic)), 403, "issued for topic, not for main")
    assert refused(shop.try_upload(identity(**tag)), 403, "issued for the tag main")
    number = shop.propose()
    assert refused(shop.try_upload(identity(), pull_request=number), 403, "which is not pull request")
    assert shop.repo.builds() == []
    assert shop.built(shop.try_upload(identity(ref=topic), PASSING, pull_request=number))["branch"] == "topic"


def test_a_pull_requests_identity_is_good_for_its_merge_and_its_head_alone(shop, identity):
    main, number, head = shop.head, shop.propose(), shop.head
    shop.merge_for_test(main, head)
    token = identity(ref=f"refs/pull/{number}/merge", event_name="pull_request", head_ref="topic")
    for commit in (shop.head, head):
        build = shop.built(shop.try_upload(token, PASSING, commit=commit, branch="main"))
        assert (build["pull_request"], build["branch"]) == (number, "topic")
    assert refused(shop.try_upload(token, commit=main), 403, "issued for commit")
    assert refused(shop.try_upload(token, pull_request=number + 1), 403, f"issued for pull request {number}")


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_a_job_that_may_run_a_forks_code_is_never_the_default_branch(shop, identity, event):
    token = identity(event_name=event)
    assert refused(shop.try_upload(token), 403, "may come from a fork")
    shop.allow("fork-uploads")
    assert refused(shop.try_upload(token), 403, "must name its pull request")
    number = shop.propose(fork_branch="main")
    assert not shop.built(shop.try_upload(token, PASSING, pull_request=number))["trusted"]


@on_gitlab
@pytest.mark.own_queries
def test_a_fork_on_gitlab_has_its_own_identity_and_only_its_own_merge_request(shop, identity):
    number = shop.propose(fork_branch="main")
    fork = {"pipeline_source": "merge_request_event", "project_path": "visitor/shop"}
    token = identity(project_id=str(FORK_ID), **fork)
    assert refused(shop.try_upload(token, PASSING, pull_request=number), 403, "which this hub does not have")
    shop.allow("fork-uploads")
    stranger = identity(project_id="303", **fork)
    assert refused(shop.try_upload(stranger, PASSING, pull_request=number), 403, "not from your fork")
    assert not shop.built(shop.try_upload(token, PASSING, pull_request=number))["trusted"]


def test_keys_are_fetched_rarely_follow_a_rotation_and_outlast_an_outage(shop, forge, identity, monkeypatch):
    monkeypatch.setattr(oidc, "QUIET_SECONDS", 3000)
    assert shop.try_upload(identity()).status_code == 202
    forge.key_id = "forger"
    for _ in range(3):
        assert refused(shop.try_upload(identity()), 401, "not signed with one of its issuer's keys")
    assert len(forge.called("/keys")) == 1

    monkeypatch.setattr(oidc, "QUIET_SECONDS", 0)
    assert shop.try_upload(identity()).status_code == 202
    monkeypatch.setattr(oidc, "KEEP_SECONDS", 0)
    forge.fail("", refusal(503, "Service Unavailable"))
    assert shop.try_upload(identity()).status_code == 202
    forge.key_id = "first"
    assert refused(shop.try_upload(identity()), 503, "cannot be fetched")
    shop.hub.errors.clear()


def test_keys_are_fetched_from_the_issuer_alone(shop, forge, identity, bystander):
    forge.fail("openid-configuration", Answer(200, {"jwks_uri": f"{bystander.url}/keys"}))
    assert refused(shop.try_upload(identity()), 503, "not the issuer's")
    shop.hub.errors.clear()


def test_the_jobs_github_token_is_good_for_the_run_that_is_under_way(shop, forge):
    shop.commit({"cart.py": CART})
    run, token = forge.start_run(shop.head)
    assert shop.report(COVERED, token=token, run=run)["trusted"]
    assert refused(shop.try_report(COVERED, token=token, branch="release"), 422, "no run under way")

    main, number, head = shop.head, shop.propose(), shop.head
    assert refused(shop.try_report(PASSING, token=token), 422, "no run under way")
    shop.merge_for_test(main, head)
    run, token = forge.start_run(head, "topic")
    shop.report(FAILING, token=token, run=run, pull_request=number, parallel=True)
    finish = {"repo_token": token, "repo_name": forge.path, "payload": {"build_num": run, "status": "done"}}
    assert shop.hub.http.post("/webhook", json=finish).status_code == 200
    assert shop.states(head) == {"coverage-hub": "failure"}
    assert token.encode() not in everything_stored()


def test_being_able_to_read_the_repository_proves_nothing(shop, forge):
    shop.commit({"cart.py": CART})
    _, token = forge.start_run(shop.head)
    ours, other = forge.repository(), forge.repository() | {"id": 999, "full_name": "acme/other"}
    shop.hub.add_repo("github/acme/other")
    for words, issued_for in {
        "issued for acme/other, not for": [other],
        "an administrator has not added": [other | {"id": 998, "full_name": "visitor/shop"}],
        "does not know this as the token of a running job": [ours, other],
    }.items():
        forge.job_tokens[token] = issued_for
        assert refused(shop.try_report(COVERED, token=token), 422, words)
    del forge.job_tokens[token]
    assert refused(shop.try_report(COVERED, token=token), 422, "does not know this")
    assert refused(shop.try_report(COVERED, token=forge.token), 422, "is not known to this hub")
    assert shop.repo.builds() == []


def test_a_forks_github_token_cannot_pass_for_the_repositorys_own(shop, forge):
    shop.commit({"cart.py": CART})
    own_run, _ = forge.start_run(shop.head)
    number = shop.propose(fork_branch="main")
    run, token = forge.start_run(shop.head, "main", FORK_ID)
    assert refused(shop.try_report(PASSING, token=token, run=run, pull_request=number), 422, "takes none from forks")
    shop.allow("fork-uploads")
    assert not shop.report(PASSING, token=token, run=run, pull_request=number)["trusted"]
    shop.git("checkout", "main")
    assert refused(shop.try_report(COVERED, token=token, run=own_run), 422, "A fork's run is under way")


def test_a_check_that_needs_a_dead_forge_is_refused_at_once_and_can_be_tried_again(shop, forge):
    shop.commit({"cart.py": CART})
    _, token = forge.start_run(shop.head)
    forge.stop()
    for _ in range(2):
        assert refused(shop.try_report(COVERED, token=token), 503, "has to be checked with the forge")
    shop.hub.errors.clear()
