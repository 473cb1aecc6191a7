import io
import tarfile

import pytest

from coverage_hub.forges.admission import forks
from tests.forges.shop import CART, COVERED, FAILING, PASSING
from tests.support.client import sha
from tests.support.clones import lcov, numbered
from tests.support.project import hit

pytestmark = pytest.mark.about_rules


@pytest.fixture
def number(shop):
    """A pull request from a fork's `main`, to a repository that allows uploads from forks."""
    shop.start()
    shop.allow("fork-uploads")
    return shop.propose(fork_branch="main")


def said(reply):
    return f"{reply.status_code} {reply.json()['message']}"


@pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)
def test_a_forks_upload_counts_for_its_pull_request_alone(shop, forge, hub):
    def badge():
        return hub.http.get(f"/repos/{shop.repo.slug}/badge.svg").text

    shop.commit({"cart.py": numbered(100)})
    main, before = shop.upload({"cart.py": hit(100, (1, 95))}), badge()
    shop.allow("fork-uploads")
    number = shop.propose({"test_cart.py": "pass\n"}, fork_branch="main")
    options = {"token": "", "repo": shop.repo.slug, "branch": "main", "pull_request": number}
    build = shop.upload({"cart.py": hit(100, (1, 40))}, **options)
    assert (build["trusted"], build["branch"], build["base"]["id"]) == (False, "visitor:main", main["id"])
    assert shop.states() == {"coverage-hub": "failure"}
    assert "not trusted" in forge.comments(number)[0].body
    assert "40.0%" in shop.page(f"/{shop.repo.slug}/pull/{number}")
    assert "95%" in before
    assert badge() == before
    assert [each["id"] for each in shop.repo.builds(branch="main")] == [main["id"]]
    assert not any(":" in each["ref"] for each in getattr(forge, "pipelines", ()))

    # The very same commit, with other lines covered: this would be a base, or evidence of flaky lines.
    shop.git("checkout", "-B", "main")
    merged = shop.report({"cart.py": hit(100, (1, 90))})
    assert (merged["base"]["id"], merged["change"]["lost_lines"], merged["change"]["flaky_lines"]) == (main["id"], 5, 0)


def test_it_is_off_until_allowed_and_for_public_repositories_only(shop, forge, hub):
    shop.start()
    number = shop.propose(fork_branch="main")
    forge.calls.clear()
    assert "401 The token is missing" in said(shop.try_upload("", PASSING, pull_request=number))
    assert not forge.calls
    shop.allow("fork-uploads")
    forge.public = False
    assert "403 Only a repository that is public" in said(shop.try_upload("", PASSING, pull_request=number))
    assert "401 The token is missing" in said(shop.try_upload("", PASSING, pull_request=number))


@pytest.mark.own_queries
def test_the_forge_must_confirm_the_pull_request_and_its_head(shop, forge, number):
    own = forge.open_pull("topic")
    for words, fields in {
        "must name its pull request": {},
        "does not confirm this upload": {"pull_request": 99},
        "is not from your fork": {"pull_request": own},
        "is not the head": {"pull_request": number, "commit": shop.git("rev-parse", "main")},
        "answered 404": {"pull_request": number, "commit": sha("made up")},
    }.items():
        assert words in said(shop.try_upload("", PASSING, **fields))
    forge.close_pull(number)
    assert "403" in said(shop.try_upload("", PASSING, pull_request=number))
    assert len(shop.repo.builds()) == 1


def test_it_cannot_post_on_another_commit_or_over_a_trusted_result(shop, forge, number):
    main = shop.git("rev-parse", "main")
    shop.built(shop.try_upload("", PASSING, pull_request=number, head=main))
    assert shop.states(main) == {"coverage-hub (push)": "success"}

    shop.report(FAILING, pull_request=forge.open_pull("topic"))
    shop.built(shop.try_upload("", PASSING, pull_request=number))
    assert shop.states() == {"coverage-hub": "failure"}


def test_the_pull_request_shows_the_trusted_build_of_its_head(shop, number):
    shop.upload(FAILING, pull_request=number, run=1)
    shop.upload(PASSING, token="", repo=shop.repo.slug, pull_request=number, run=2)
    assert "66.667%" in shop.page(f"/{shop.repo.slug}/pull/{number}")


@pytest.mark.own_queries
def test_it_cannot_finish_or_add_to_a_trusted_build(shop, number):
    def anonymously(route, **request):
        return shop.hub.http.post(f"/api/v2/{route}", params={"repo": shop.repo.slug}, **request)

    fields = {"commit": shop.head, "pull_request": number, "run": "7"}
    upload = shop.repo.post("uploads", lcov(PASSING), parallel=True, **fields).json()
    assert anonymously("finish", data=fields).json() == {"builds": []}
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz"):
        pass
    sent = anonymously(f"uploads/{upload['id']}/sources", files={"sources": archive.getvalue()}, data={"last": True})
    assert "403 This build was uploaded with a token" in said(sent)
    assert shop.repo.build(upload["build"])["state"] == "pending"


def test_further_jobs_need_no_check_and_a_flood_is_cut_off(shop, forge, number, monkeypatch):
    monkeypatch.setattr(forks, "POINTS_PER_MINUTE", 2 * forks.POINTS_FOR_A_CHECK + 2)
    monkeypatch.setattr(forks, "MINUTE", 60 * forks.MINUTE)
    job = {"pull_request": number, "parallel": True}
    shop.built(shop.try_upload("", PASSING, run=1, flag="a", **job))
    forge.calls.clear()
    shop.built(shop.try_upload("", PASSING, run=1, flag="b", **job))
    assert not forge.calls

    shop.built(shop.try_upload("", PASSING, run=2, **job))
    forge.calls.clear()
    flooded = shop.try_upload("", PASSING, run=3, **job)
    assert (flooded.status_code, "Retry-After" in flooded.headers, forge.calls) == (429, True, [])
    shop.write({"cart.py": CART})
    assert shop.try_report(COVERED).status_code == 200
