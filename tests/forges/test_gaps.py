"""What the hub fetches for clients that send little, beyond the story that every forge is put through."""

import pytest

from coverage_hub.builds.models import Source
from coverage_hub.engine.listing import md5
from tests.forges.remotes.fake import refusal
from tests.forges.shop import CART, COVERED, FAILING, LONGER_CART, PASSING, let_retries_come
from tests.support.clones import numbered
from tests.support.project import hit
from tests.support.stored import everything_stored

pytestmark = pytest.mark.about_rules


def test_source_that_does_not_have_its_digest_is_never_shown(shop):
    shop.commit({"cart.py": CART})
    shop.write({"cart.py": numbered(10, "generated")})
    build = shop.report(COVERED)
    assert "line_1" not in shop.page(f"{build['url']}/source?filename=cart.py")


def test_what_a_forge_sends_under_another_digest_is_not_kept(shop, forge, monkeypatch):
    monkeypatch.setattr(forge, "content", lambda *_: b"planted = 1\n")
    shop.start()
    assert forge.called("/contents/cart.py")
    assert b"planted" not in everything_stored()


def test_a_checkout_with_windows_line_ends_gets_the_same_account(shop):
    shop.start()
    number = shop.propose()
    shop.write({"cart.py": LONGER_CART.replace("\n", "\r\n")})
    build = shop.report(FAILING, pull_request=number)
    assert (build["change"]["new_lines"], build["change"]["removed_lines"]) == (5, 0)


def test_a_file_is_fetched_once_and_many_come_as_one_archive(shop, forge):
    files = {f"module_{n}.py": f"value = {n}\n" for n in range(40)}
    hits = {path: [1] for path in files}
    shop.commit({"cart.py": CART, **files})
    shop.report(COVERED | hits)
    assert len(forge.called("/_codeload/")) == 1
    assert (Source.objects.count(), forge.called("/contents/")) == (41, [])

    shop.report(PASSING | hits, pull_request=shop.propose())
    assert [call.path.rpartition("/")[2] for call in forge.called("/contents/|/_codeload/")][1:] == ["cart.py"]


def test_the_uploader_leaves_nothing_to_fetch(shop, forge):
    shop.commit({"cart.py": CART})
    shop.upload(COVERED)
    forge.calls.clear()
    shop.upload(FAILING, pull_request=shop.propose(), target="main")
    print(*forge.calls, sep="\n")
    assert not forge.called("/contents/|/trees/|/commits|/tarball/")
    assert shop.states() == {"coverage-hub": "failure"}


def test_a_squash_that_ci_never_ran_finds_the_build_of_the_same_code(shop):
    shop.start()
    first = shop.report(PASSING, pull_request=shop.propose())
    shop.git("checkout", "main")
    shop.commit({"cart.py": LONGER_CART}, "Squash")
    number = shop.propose({"cart.py": LONGER_CART + "more = 1\n"}, branch="next")
    build = shop.report({"cart.py": hit(16, (1, 16))}, pull_request=number, branch="next")
    assert (build["base"]["id"], build["base"]["approximate"], build["change"]["new_lines"]) == (first["id"], False, 1)


def test_with_an_approximate_base_only_the_pull_requests_own_lines_count(shop):
    shop.start()
    shop.commit({"theirs.py": numbered(20, "theirs")})  # CI never ran this one.
    number = shop.propose()
    theirs = {"theirs.py": hit(20)}
    build = shop.report(PASSING | theirs, pull_request=number)
    assert (build["base"]["approximate"], build["change"]["new_lines"]) == (True, 5)
    assert shop.states() == {"coverage-hub": "success"}
    shop.report(FAILING | theirs, pull_request=number)
    assert shop.states() == {"coverage-hub": "failure"}


def test_no_verdict_is_posted_before_the_configuration_has_come(shop, forge):
    shop.start()
    forge.fail("/contents/.coverage-hub.toml", refusal(502, "Bad Gateway"), times=1)
    shop.commit({"cart.py": LONGER_CART, ".coverage-hub.toml": "[gate]\npatch = 0\n"})
    shop.report(FAILING)
    let_retries_come(shop.hub)
    assert [each["state"] for each in forge.posted if each["sha"] == shop.head] == ["pending", "success"]


def test_a_bad_configuration_is_an_error_that_names_its_key(shop, forge):
    build = shop.start({".coverage-hub.toml": '[gate]\npatch = "high"\n'})
    (status,) = forge.statuses(shop.head).values()
    assert status["state"] == "error"
    assert "gate.patch" in status["description"]
    assert "gate.patch" in shop.page(build["url"])
    assert (build["state"], build["verdict"], "gate.patch" in build["headline"]) == ("failed", None, True)
    assert shop.report(FAILING, flag_name="late")["state"] == "failed"


def test_a_file_list_that_is_cut_short_is_not_believed(shop, forge):
    forge.most_entries = 1
    build = shop.start({"a.py": "a = 1\n"})
    assert build["totals"]["relevant_lines"] == 10
    assert "more files than GitHub lists" in shop.page(build["url"])
    assert "line_10" in shop.page(f"{build['url']}/source?filename=cart.py")
    assert shop.states() == {"coverage-hub (push)": "success"}


@pytest.mark.own_queries
def test_a_path_in_an_upload_cannot_lead_to_another_route(shop, forge):
    forge.most_entries = 0  # With no file list, a report's paths are kept as they are.
    shop.commit({"cart.py": CART})
    names = ["../../../user", "a/%2e%2e/%2e%2e/hooks", "cart.py?ref=other#"]
    files = [{"name": name, "source_digest": md5(name.encode()), "coverage": [1]} for name in names]
    shop.report({}, source_files=files, branch="../../../../user")
    assert forge.called("/contents/")
    assert all(call.path.startswith("/api/v3/repos/acme/shop") and "/../" not in call.path for call in forge.calls)
    assert {call.query["ref"] for call in forge.called("/contents/")} == {shop.head}
