"""Situations in which coverage services have given a wrong mark. Each runs on a real git repository."""

from datetime import timedelta
from itertools import permutations

import pytest

from tests.support.client import sha
from tests.support.clones import lcov, numbered
from tests.support.project import hit
from tests.web.site import visit

pytestmark = pytest.mark.about_rules

DEADLINE = timedelta(minutes=30)


def counts(build):
    return build["totals"]["covered_lines"], build["totals"]["relevant_lines"]


def changed(build, *names):
    return tuple(build["change"][name] for name in names)


def passed(build):
    return build["verdict"]["passed"]


def badge(repo, **query):
    return repo.get(f"/repos/{repo.slug}/badge.svg", **query).text


@pytest.fixture
def flipping(project):
    """Three commits that change only docs, in which lines 899 and 900 flip."""
    project.commit({"app.py": numbered(1000), "tests/test_app.py": "test one\ntest two\n"})
    for number, covered in enumerate([900, 898, 900]):
        project.commit({"README.md": f"Edition {number}\n"})
        assert passed(project.upload({"app.py": hit(1000, (1, covered))}))
    project.git("switch", "-c", "topic")
    return project


def test_a_docs_only_change_never_loses_a_line(flipping):
    flipping.commit({"README.md": "Reworded\n"})
    build = flipping.upload({"app.py": hit(1000, (1, 898))}, pull_request=7)
    assert build["headline"] == "89.8% (-0.2%) from 90.0%"
    assert passed(build)
    assert changed(build, "flaky_lines", "lost_lines") == (2, 0)
    assert build["lines"]["flaky"] == {"app.py": [899, 900]}


def test_a_deleted_test_fails_for_the_stable_lines_alone(flipping):
    flipping.commit({"README.md": "Reworded\n", "tests/test_app.py": "test one\n"})
    build = flipping.upload({"app.py": hit(1000, (6, 898))}, pull_request=7)
    assert counts(build) == (893, 1000)
    assert changed(build, "flaky_lines", "lost_lines") == (2, 5)
    assert build["verdict"] == {
        "passed": False,
        "reasons": ["lost_lines: 5 existing lines lost coverage, 0 allowed: app.py:1-5"],
    }


@pytest.fixture
def diverged(project):
    """Main has gone from A to B since the head H was cut from A."""
    cart = numbered(20, "cart")
    a = project.commit({"cart.py": cart, "rest.py": numbered(980)})
    rest = {"rest.py": hit(980, (1, 780))}
    project.upload({"cart.py": [1] * 20, **rest})
    b = project.commit({"cart.py": "# comment\n" * 10 + cart, "other.py": numbered(100, "other")})
    project.upload({"cart.py": [None] * 10 + [1] * 20, "other.py": [0] * 100, **rest})
    project.git("switch", "-c", "topic", a)
    h = project.commit({"cart.py": cart + numbered(10, "added")})
    return a, b, h, rest


def test_a_tested_merge_is_held_against_its_target_parent_in_a_clone_of_depth_one(project, diverged):
    _, b, h, rest = diverged
    project.merge_for_test(b, h)
    ci = project.shallow("refs/pull/7/merge")
    build = ci.upload({"cart.py": [None] * 10 + [1] * 30, "other.py": [0] * 100, **rest}, pull_request=7, no_fetch=True)
    assert counts(build) == (810, 1110)
    assert (build["base"]["commit"], build["base"]["approximate"], build["head"]) == (b, False, h)
    assert build["summary"][0] == "10 of 10 new or added lines in 1 file covered. (100.0%)"
    assert passed(build)


def test_a_tested_head_is_held_against_the_merge_base(project, diverged):
    a, _, _, rest = diverged
    build = project.shallow("refs/heads/topic").upload({"cart.py": [1] * 30, **rest}, pull_request=7, target="main")
    assert counts(build) == (810, 1010)
    assert (build["base"]["commit"], build["base"]["approximate"]) == (a, False)
    assert changed(build, "new_lines", "new_covered") == (10, 10)


def test_a_squash_that_ci_never_ran_is_known_by_its_code(project):
    project.commit({"app.py": numbered(100)})
    project.upload({"app.py": hit(100, (1, 80))})
    project.git("switch", "-c", "first")
    project.commit({"app.py": numbered(110)})
    first = project.upload({"app.py": hit(110, (1, 80), (101, 110))}, pull_request=1)
    project.git("switch", "main")
    project.git("merge", "--squash", "first")
    project.commit(message="Squashed")
    project.git("switch", "-c", "second")
    project.commit({"app.py": numbered(120)})
    build = project.upload({"app.py": hit(120, (1, 80), (101, 120))}, pull_request=2)
    assert (build["base"]["id"], build["base"]["approximate"]) == (first["id"], False)
    assert changed(build, "new_lines") == (10,)


def test_a_child_that_overtakes_its_parent_is_compared_again_and_keeps_the_badge(project, repo):
    grandparent, parent, child = (project.commit({"app.py": numbered(100), "step.py": str(n)}) for n in range(3))

    def run(commit, covered):
        project.git("checkout", "--detach", commit)
        return project.upload({"app.py": hit(100, (1, covered))}, branch="main")

    run(grandparent, 70)
    build = run(child, 90)
    assert build["base"]["commit"] == grandparent
    run(parent, 80)
    assert repo.build(build)["headline"] == "90.0% (+10.0%) from 80.0%"
    assert "90%" in badge(repo)
    run(grandparent, 70)
    assert repo.build(build)["base"]["commit"] == parent
    assert "90%" in badge(repo)


def test_a_force_pushed_head_that_uploads_last_does_not_stand_for_the_pull_request(project, repo):
    project.commit({"app.py": numbered(10)})
    project.upload({"app.py": hit(10, (1, 5))})
    project.git("switch", "-c", "topic")
    old = project.commit({"app.py": numbered(11)}, "First try")
    project.git("reset", "--hard", "main")
    new = project.commit({"app.py": numbered(12)}, "Second try")
    project.upload({"app.py": hit(12, (1, 5), (11, 12))}, pull_request=7, run=5002)
    project.git("checkout", "--detach", old)
    project.upload({"app.py": hit(11, (1, 5))}, pull_request=7, run=5001, branch="topic")
    page = repo.hub.http.get(f"/{repo.slug}/pull/7", follow_redirects=True).text
    assert 0 <= page.index(new[:7]) < page.find(old[:7]) % len(page)
    assert visit(repo.hub, f"/{repo.slug}/pull/7").one(".headline").text == "58.333% (+8.3%) from 50.0%"


@pytest.mark.parametrize(("uncovered_new", "passes"), [(0, True), (10, False)])
def test_deleting_tested_code_passes_and_hides_nothing(project, uncovered_new, passes):
    project.commit({"app.py": numbered(160), "old.py": numbered(40, "old")})
    project.upload({"app.py": hit(160, (1, 140)), "old.py": [1] * 40})
    project.git("rm", "old.py")
    project.commit({"app.py": numbered(160 + uncovered_new)})
    build = project.upload({"app.py": hit(160 + uncovered_new, (1, 140))})
    assert changed(build, "removed_lines", "lost_lines") == (40, 0)
    assert passed(build) is passes
    if passes:
        assert build["headline"] == "87.5% (-2.5%) from 90.0%"
    else:
        assert build["verdict"]["reasons"] == [
            "patch: 0 of 10 new lines covered (0.0%), below 80%. 10 uncovered: app.py:161-170"
        ]


SHARDS = {"a": (1, 50), "b": (41, 70), "c": (71, 90)}


@pytest.fixture
def sharded(project):
    """Sends shards for a second commit, after a first that had all three and no finish call."""

    def send(flags, run=2):
        return [project.upload({"app.py": hit(100, SHARDS[f])}, run=run, flag=f, parallel=True) for f in flags][-1]

    project.commit({"app.py": numbered(100)})
    send("abc", run=1)
    project.repo.hub.let_pass(DEADLINE)
    project.commit({"notes.py": "# more\n"})
    return send


@pytest.mark.parametrize("order", ["".join(order) for order in permutations("abc")])
def test_a_parallel_build_waits_for_the_jobs_of_its_base(sharded, order):
    waiting = sharded(order[:2])
    assert (waiting["state"], waiting["missing_jobs"], waiting["verdict"]) == ("pending", [order[2]], None)
    build = sharded(order[2:])
    assert (build["state"], build["headline"], passed(build)) == ("complete", "90.0%. remained the same", True)


def test_a_job_that_comes_after_the_finish_call_completes_the_build(sharded, project):
    sharded("ab")
    assert project.finish(run=2)["state"] == "incomplete"
    build = sharded("c")
    assert (build["state"], counts(build), build["missing_jobs"]) == ("complete", (90, 100), [])


@pytest.mark.parametrize("finished", [True, False])
def test_a_build_whose_job_never_comes_is_neither_base_nor_badge(sharded, project, repo, finished):
    build = sharded("ab")
    if finished:
        assert project.uploader("finish", run=2, wait=True).returncode == 1
    else:
        repo.hub.let_pass(DEADLINE)
    build = repo.build(build)
    assert (build["state"], build["missing_jobs"], build["verdict"]) == ("incomplete", ["c"], None)
    assert "90%" in badge(repo)
    project.commit({"notes.py": "# even more\n"})
    assert sharded("abc", run=3)["base"]["id"] == repo.builds(run=1)[0]["id"]


def test_a_second_attempt_replaces_only_its_own_job(project, repo):
    def send(flag, attempt, *spans):
        return project.upload({"app.py": hit(100, *spans)}, run=1, flag=flag, attempt=attempt, parallel=True)

    project.commit({"app.py": numbered(100)})
    send("a", 1, (1, 50))
    send("b", 1, (51, 55), (96, 100))
    project.finish(run=1)
    build = send("b", 2, (51, 90))
    assert (build["state"], len(build["jobs"]), counts(build)) == ("complete", 2, (90, 100))
    assert send("b", 1, (51, 55), (96, 100)) == build
    assert send("b", 2, (51, 90)) == build


def test_shards_that_share_a_flag_all_count(project):
    project.commit({"app.py": numbered(100)})
    for shard in range(10):
        project.upload({"app.py": hit(100, (shard * 10 + 1, shard * 10 + 9))}, run=1, flag="unit", parallel=True)
    build = project.finish(run=1)
    assert (len(build["jobs"]), counts(build)) == (10, (90, 100))


@pytest.fixture
def monorepo(project):
    project.commit({"api/a.py": numbered(60, "a"), "api/b.py": numbered(40, "b"), "web/w.js": numbered(50, "w")})
    project.upload({"api/a.py": hit(60, (1, 50)), "api/b.py": hit(40, (1, 30))}, run=1, flag="api", parallel=True)
    project.upload({"web/w.js": hit(50, (1, 30))}, run=1, flag="web", parallel=True)
    return project.finish(run=1)


def test_a_flag_that_did_not_run_is_carried_forward(project, monorepo):
    project.commit({"web/w.test.js": "more tests\n"})
    project.upload({"web/w.js": hit(50, (1, 40))}, run=2, flag="web", parallel=True)
    build = project.finish(run=2, carryforward="api")
    assert (build["state"], counts(build), passed(build)) == ("complete", (120, 150), True)
    assert {job["flag"]: job["carried_from"] for job in build["jobs"]} == {"web": None, "api": monorepo["id"]}


def test_an_edited_file_is_carried_through_the_diff_and_awaits_its_job(project, repo, monorepo):
    project.commit({"api/b.py": "# moved down\n" + numbered(40, "b")})
    project.upload({"web/w.js": hit(50, (1, 40))}, run=2, flag="web", parallel=True)
    build = project.finish(run=2, carryforward="all")
    assert (build["state"], counts(build), build["verdict"]) == ("incomplete", (120, 150), None)
    assert changed(build, "unmeasured_lines", "lost_lines") == (0, 0)
    [finding] = build["findings"]
    assert "api did not run on the changes to api/b.py. Run api on this commit." in finding["message"]
    lines = repo.get(f"/api/v2/builds/{build['id']}/file", path="api/b.py").json()["lines"]
    assert lines == {str(number): hits for number, hits in enumerate(hit(40, (1, 30)), 2)}


@pytest.mark.parametrize(
    ("covered", "relevant", "row", "on_badge"),
    [(2499, 2500, "99.96", "99%"), (39999, 40000, "99.99", "99%"), (1, 40000, "0.01", "1%")],
)
def test_rounding_never_claims_all_or_nothing(repo, covered, relevant, row, on_badge):
    build = repo.upload(lcov({"app.py": hit(relevant, (1, covered))}), commit=sha(1))
    assert build["summary"][0].endswith(f"({row}%)")
    assert f">{on_badge}<" in badge(repo)


@pytest.mark.parametrize(("covered", "passes"), [(29, True), (28, False)])
def test_a_total_exactly_at_the_minimum_passes(project, covered, passes):
    project.commit({"app.py": numbered(100), ".coverage-hub.toml": "[gate]\nminimum = 29\n"})
    assert passed(project.upload({"app.py": hit(100, (1, covered))})) is passes


def test_no_relevant_lines_is_no_percentage(repo):
    build = repo.coveralls({"empty.py": ("# nothing\n", [None])}, commit=sha(1))
    assert (build["state"], build["totals"]["percent"]) == ("complete", None)
    assert "%" not in build["headline"]
    assert "unknown" in badge(repo)


FUNCTION = numbered(20, "function")
FUNCTION_HITS = hit(20, (1, 8))


@pytest.fixture
def with_function(project):
    project.commit({"app.py": numbered(80) + FUNCTION})
    project.upload({"app.py": hit(80, (1, 62)) + FUNCTION_HITS})
    return project


def test_a_moved_function_is_not_new_code(with_function):
    with_function.commit({"app.py": "import helper\n" + numbered(80), "helper.py": FUNCTION})
    build = with_function.upload({"app.py": hit(81, (1, 63)), "helper.py": FUNCTION_HITS})
    assert changed(build, "new_lines", "new_covered", "moved_lines", "removed_lines") == (1, 1, 20, 0)
    assert passed(build)


def test_a_copy_that_leaves_the_original_is_new_code(with_function):
    with_function.commit({"helper.py": FUNCTION})
    build = with_function.upload({"app.py": hit(80, (1, 62)) + FUNCTION_HITS, "helper.py": FUNCTION_HITS})
    assert changed(build, "new_lines", "new_covered", "moved_lines") == (20, 8, 0)
    assert not passed(build)


def test_a_renamed_files_lines_are_existing_lines(with_function):
    with_function.git("mv", "app.py", "main.py")
    with_function.commit()
    build = with_function.upload({"main.py": hit(80, (2, 62)) + FUNCTION_HITS})
    assert changed(build, "new_lines", "moved_lines", "removed_lines") == (0, 0, 0)
    assert build["lines"]["lost"] == {"main.py": [1]}


@pytest.fixture
def two_modules(project):
    project.commit({"src/cart.py": numbered(20), "src/tax.py": numbered(10, "tax"), "tests/test_tax.py": "test\n"})
    project.upload({"src/cart.py": [1] * 20, "src/tax.py": hit(10, (1, 8))})
    project.git("switch", "-c", "topic")
    return project


def test_a_changed_file_that_no_report_mentions_is_named(two_modules):
    two_modules.commit({"src/cart.py": numbered(25), "src/refund.py": numbered(9, "refund")})
    build = two_modules.upload({"src/cart.py": [1] * 25, "src/tax.py": hit(10, (1, 8))}, pull_request=7)
    assert changed(build, "new_covered", "new_lines") == (5, 5)
    assert (passed(build), build["unmeasured_files"]) == (True, ["src/refund.py"])


def test_a_module_that_drops_out_of_the_report_has_lost_its_lines(two_modules):
    two_modules.git("rm", "tests/test_tax.py")
    two_modules.commit()
    (two_modules.path / "lcov.info").write_text(lcov({"src/cart.py": [1] * 20}))
    done = two_modules.uploader("upload", pull_request=7, wait=True)
    assert done.returncode == 1
    assert "lost_lines: 8 existing lines lost coverage, 0 allowed: src/tax.py:1-8" in done.stdout
    assert "Lines that lost coverage:\n  src/tax.py:1-8" in done.stdout
