"""A page says so when its data is provisional, replaced or another build's."""

import pytest

from coverage_hub.engine.listing import blob_id
from tests.support.client import sha
from tests.support.clones import lcov, numbered
from tests.support.hubs import SLUG
from tests.web.site import code, visit

pytestmark = pytest.mark.first_pass_only


def source(hub, measured_by, path="a.py"):
    return visit(hub, f"{measured_by['url']}/source", filename=path)


def test_a_failure_opens_the_lost_lines_of_a_file_that_left_the_report(hub, ci):
    ci.push({"a.py": code([1]), "b.py": code([1, 1, 0], "b")})
    head = ci.pull({"a.py": code([1]), "b.py": (numbered(3, "b"), None), "test.py": ("", None)})
    page = visit(hub, head["url"]).one(".reason").follow("1-2")
    assert page.url == f"{head['url']}/source?filename=b.py#L1"
    assert "This file is no longer in the report" in page.one(".notice")
    assert page.marked("lost") == [1, 2]
    assert (len(page.all(".code .miss")), page.all(".code .hit")) == (2, [])


def test_lost_lines_are_shown_in_the_base_s_text_if_the_hub_lacks_the_new_one(hub, ci, repo):
    base = ci.push({"a.py": code([1]), "b.py": code([1, 1, 0], "b")})
    checkout = {"files": {"a.py": blob_id(numbered(1).encode()), "b.py": sha("edited")}}
    head = repo.upload(lcov({"a.py": [1]}), commit=sha(2), parents=base["commit"], checkout=checkout)
    page = visit(hub, head["url"]).one(".excerpt").follow("1-2")
    assert "The text and its line numbers are those of build 1" in page.one(".notice")
    assert page.marked("lost") == [1, 2]
    assert "b_2 = 2" in page


def test_a_source_says_when_its_hits_are_not_final(hub, ci, repo):
    def shard(name, hits, **fields):
        return ci.upload({"a.py": code(hits)}, run=1, name=name, parallel=True, **fields)

    shard("one", [1, 0, 0])
    build = shard("two", [0, 0, 0])
    assert "Build 1 is still pending" in source(hub, build).one(".notice")

    replaced = build["jobs"][1]
    shard("two", [0, 1, 1], attempt=2)
    [build] = repo.finish(1)
    assert source(hub, build).all(".notice") == []
    assert "These hits do not count" in source(hub, replaced)
    assert "These hits do not count" not in source(hub, build["jobs"][0])


def test_a_pull_request_lists_every_build_and_an_old_one_points_to_the_newest(hub, ci):
    merge = f"Merge {sha('head')} into {sha('main')}"
    builds = [ci.pull({"a.py": code([1])}, message=merge if n == 10 else f"Push {n}") for n in range(11)]
    page = visit(hub, f"/{SLUG}/pull/7")
    assert page.one("h1").text == "Merge topic into main"
    assert visit(hub, f"/{SLUG}/-/pulls").texts(".title") == ["Merge topic into main"]
    assert "newer build" not in page
    listed = page.one("#builds")
    older = listed.follow("Next").one("#builds")
    assert listed.one(".list").links() + older.one(".list").links() == [each["url"] for each in reversed(builds)]
    for old in (visit(hub, builds[0]["url"]), source(hub, builds[0])):
        assert "Pull request #7 has a newer build" in old.one(".notice")
        assert old.one(".notice").links() == [builds[-1]["url"]]
