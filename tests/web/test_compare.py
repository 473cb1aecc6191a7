"""Comparing any two builds: which ones a name means, what is said of them, and what comes first."""

from datetime import timedelta

import pytest

from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import SLUG
from tests.web.site import code, visit


def compared(hub, base, head):
    return visit(hub, f"/{SLUG}/-/compare", base=base, head=head)


def typed(page):
    return [each.element.get("value") for each in page.all(".compare input")]


def comparison(repo, build, **query):
    return repo.get(f"/api/v2/builds/{build['id']}/comparison", **query).raise_for_status().json()


def test_a_commit_means_its_complete_build_and_any_other_comes_with_a_warning(hub, repo):
    def job(run, commit, flag):
        report = lcov({f"{flag}.py": [1, 1], "shared.py": [1, 0] if flag == "unit" else [0, 1]})
        return repo.upload(report, commit=sha(commit), run=run, flag=flag, parallel=True)

    for run in (1, 2):
        job(run, run, "unit")
        job(run, run, "e2e")
        [whole] = repo.finish(run)
    first, rerun = repo.builds(run=1)[0], job(3, 2, "unit")
    assert comparison(repo, whole, base=first["id"])["warnings"] == []

    for warning in ("Build 3 is still pending", "Build 3 ended with no upload from e2e"):
        page = compared(hub, sha(1), sha(2))
        assert (page.url.path, page.all(".notice")) == (f"/builds/{whole['id']}/compare/{first['id']}", [])
        for page in (compared(hub, "1", "3"), compared(hub, "3", "1")):
            assert page.texts(".notice")[0].startswith(warning)
        page = compared(hub, "1", "3")
        assert page.texts(".causes tbody th") == ["Unmeasured"]
        assert "Deleted" not in page
        for build, query in ((rerun, {"base": first["id"]}), (first, {"base": rerun["id"]}), (rerun, {})):
            [said] = comparison(repo, build, **query)["warnings"]
            assert said.startswith(warning)
        hub.let_pass(timedelta(minutes=30))

    repo.post("skip", commit=sha(2), branch="main", run=4).raise_for_status()
    assert compared(hub, sha(1), sha(2)).one(".headline").text == "100.0%. remained the same"


@pytest.mark.first_pass_only
def test_files_that_only_the_later_build_ignores_are_not_lost(hub, ci):
    files = {"a.py": code([1]), "gen.py": code([1], "gen")}
    ci.push(files)
    ci.config = 'ignore = ["gen.py"]'
    ci.push(files)
    assert compared(hub, "1", "2").texts(".causes tbody th") == ["No longer relevant"]


def test_a_name_finds_its_build_and_the_form_keeps_names_that_find_the_same(hub, ci):
    files = {"a.py": code([1, 0])}
    release = ci.upload(files, run=1, branch="refs/tags/v1.2.0")
    old, main = ci.push(files, run=2), ci.push(files, run=3)
    pull = ci.pull(files, number=2, run=3, commit=sha("topic"), message="Try it")
    rerun = ci.upload(files, run=9, commit=old["commit"], parents=None)
    for name, build, kept in [
        ("v1.2.0", release, "v1.2.0"),
        ("refs/tags/v1.2.0", release, "v1.2.0"),
        ("topic", pull, "#2"),
        ("#2", pull, "#2"),
        ("!2", pull, "#2"),
        ("9", rerun, old["commit"][:7]),
        ("2", old, f"/builds/{old['id']}"),
        (old["url"], old, f"/builds/{old['id']}"),
    ]:
        page = compared(hub, "main", name)
        assert (page.url.path, typed(page)) == (f"/builds/{build['id']}/compare/{main['id']}", ["main", kept]), name
        assert compared(hub, *typed(page)).url == page.url

    before, after = compared(hub, "main", "topic").all(".sides li")
    assert "main" in before
    assert "Try it" in after
    assert "#2 topic" in after
    assert typed(visit(hub, pull["url"]).follow("Compare")) == ["main", "#2"]

    twice = compared(hub, "main", "3")
    assert "“3” could mean any of the builds below" in twice.one(".notice")
    assert {*twice.one(".list").links()} == {main["url"], pull["url"]}
    for name in ("#3", "#99999999999", "/builds/0", "v9"):
        assert f"is named “{name}”" in compared(hub, "main", name)


@pytest.mark.first_pass_only
def test_a_file_whose_branches_alone_changed_is_listed(hub, ci, repo):
    def push(*taken):
        branches = "".join(f"BRDA:9,0,{n},{count}\n" for n, count in enumerate(taken))
        report = lcov({"a.py": [1] * 9}).replace("end_of", branches + "end_of") + lcov({"b.py": [1]})
        return ci.push({"a.py": code([1] * 9), "b.py": code([1], "b")}, report=report)

    ci.config = "count_branches = true"
    base, head = push(*[1] * 10), push(*[1] * 6, *[0] * 4)
    for page in (compared(hub, "1", "2"), visit(hub, head["url"])):
        for excerpt in (page.one(".excerpt"), page.one(".causes").follow("Branches").one(".excerpt")):
            assert excerpt.one("h3").text == "a.py"
            assert "Branches: 10 of 10 taken before, 6 of 10 now" in excerpt
            assert "Moves the total by -20.0%" in excerpt
            assert excerpt.notes() == {9: ["6 of 10 branches"]}
    for query in ({}, {"base": base["id"]}):
        assert [(each["path"], each["effect"]) for each in comparison(repo, head, **query)["results"]] == [
            ("a.py", -20)
        ]


@pytest.mark.first_pass_only
def test_the_file_that_moved_the_total_most_comes_first_with_its_share(hub, ci, repo):
    small = [f"a{n:02}.py" for n in range(12)]
    base = ci.push({path: code([1, 0], path[:3]) for path in small} | {"z.py": code([0] * 76, "z")})
    head = ci.push({path: code([1, 0, n % 2], path[:3]) for n, path in enumerate(small)})
    page = compared(hub, "1", "2")
    assert page.one(".headline").text == "50.0% (+38.0%) from 12.0%"
    assert page.texts(".excerpt h3")[0] == "z.py Deleted"
    assert page.texts(".share")[:2] == ["Moves the total by +25.3%", "Moves the total by +2.4%"]
    # Against its base, the files that need a test still come before it.
    assert visit(hub, f"{head['url']}/changes").texts(".excerpt h3")[5:7] == ["a10.py", "z.py Deleted"]

    files = comparison(repo, head, base=base["id"], sort="effect")["results"]
    assert files[0]["path"] == "z.py"
    assert sum(each["effect"] for each in files) == pytest.approx(38)


@pytest.mark.first_pass_only
def test_a_comparison_opens_a_source_with_its_own_marks(hub, ci):
    for hits in ([1, 1, 1], [1, 0, 1], [1, 0, 1]):
        ci.push({"a.py": code(hits), "test.py": (str(ci.tip), None)})
    source = compared(hub, "1", "3").one(".excerpt").follow("a.py")
    assert "The marks compare it with build 1" in source.one(".notice")
    assert source.marked("lost") == source.follow("Next uncovered").marked("lost") == [2]
    assert source.one(".notice").follow("the whole comparison").one(".headline").text.endswith("from 100.0%")
