"""The build page, however it is reached, and the job page."""

from datetime import timedelta

from coverage_hub.builds.models import Build
from coverage_hub.operations import retention
from tests.support.client import sha
from tests.support.clones import lcov, numbered
from tests.support.hubs import SLUG
from tests.web.site import code, visit


def test_a_build_tells_its_verdict_figures_and_base(hub, shop):
    page = visit(hub, shop.head["url"])
    verdict = page.one(".verdict")
    assert page.one("header .breadcrumbs").text == "acme / shop / 3"
    assert page.one("h1").text == "Reward customers"
    assert "main 76%" in page.one(".page-header")
    assert verdict.one(".banner h2").text == "Failed"
    assert verdict.one(".headline").text == "52.0% (-24.2%) from 76.19%"
    assert verdict.texts(".summary li") == [
        "2 of 7 new or added lines in 2 files covered. (28.57%)",
        "2 existing lines in 1 file now uncovered.",
        "13 of 25 relevant lines covered (52.0%)",
        "1.64 hits per line",
    ]
    assert f"build 2 ({sha(2)[:7]} on main): the merge base with the target branch." in verdict.one("footer")
    assert verdict.one("footer").link("2") == shop.base["url"]

    facts = page.facts()
    assert facts.pop("Ran").endswith("UTC")
    assert facts.pop("Run time").endswith("s")
    assert facts == {
        "Build type": "pull request",
        "CI service": "github-actions",
        "Committer": "web-flow",
        "Files": "4",
    }
    assert page.link("github-actions") == "https://ci.example/runs/3"
    assert page.one(".message").text == "Reward customers With points."
    assert page.texts("#badge summary") == ["Markdown", "Textile", "RDoc", "HTML", "Rst"]
    assert "api/retry.py:2 Covered in build 2, missed in build 1, with the same code" in page.one("#flaky")


def test_each_reason_names_its_rule_and_opens_its_lines(hub, shop):
    patch, lost, component = visit(hub, shop.head["url"]).all(".reason")
    assert (
        patch.text == "2 of 7 new lines covered (28.57%), below 80%. 5 uncovered api/cart.py:13-14 web/app.js:5-7 patch"
    )
    assert lost.text == "2 existing lines lost coverage, 0 allowed api/cart.py:2-3 lost_lines"
    assert component.text == "In api: 2 of 4 new lines covered (50.0%), below 80%. 2 uncovered api/cart.py:13-14 patch"
    assert lost.link("2-3") == f"{shop.head['url']}/source?filename=api/cart.py#L2"
    assert patch.follow("2 of 7").one("h1").text == "New, uncovered: 5 lines"

    within = component.follow("2 of 4")
    assert within.one("h1").text == "New, uncovered: 2 lines in api"
    assert within.texts(".excerpt h3") == ["api/cart.py"]
    assert within.follow("All changes").texts(".excerpt h3") == ["api/cart.py", "api/retry.py"]


def test_each_count_opens_its_exact_lines(hub, shop):
    page = visit(hub, shop.head["url"])
    causes = page.one(".causes")
    # Each is (covered - relevant * 16/21) / 25.
    assert [(label, lines, points) for label, lines, _, points in causes.rows()] == [
        ("Lost coverage", "2", "-8.0%"),
        ("New, uncovered", "5", "-15.2%"),
        ("Flaky", "1", "-4.0%"),
        ("New, covered", "2", "+1.9%"),
        ("Gained coverage", "1", "+4.0%"),
        ("Removed", "3", "-2.9%"),
    ]
    opened = {label: causes.follow(label) for label in causes.texts("tbody th")}
    assert {label: each.texts(".excerpt .meta") for label, each in opened.items()} == {
        "Lost coverage": ["Lost coverage: 2-3"],
        "New, uncovered": ["New, uncovered: 13-14", "New, uncovered: 5-7"],
        "Flaky": ["Flaky: 2"],
        "New, covered": ["New, covered: 11-12"],
        "Gained coverage": ["Gained coverage: 4"],
        "Removed": ["Removed: 1-3"],
    }
    assert opened["Lost coverage"].marked("lost") == [2, 3]
    assert "cart_6 = 6" in opened["Lost coverage"]
    assert "cart_7 = 7" not in opened["Lost coverage"]
    assert opened["Removed"].marked("was covered") == [1, 2, 3]
    assert opened["Removed"].link("1-3") == f"{shop.base['url']}/source?filename=old.py#L1"
    assert page.one(".summary").follow("2 of 7").one("h1").text == "New: 7 lines"
    assert page.one(".summary").follow("2 existing").one("h1").text == "Lost coverage: 2 lines"


def test_a_first_build_passes_and_folds_a_long_message(hub, ci):
    build = ci.push({"a.py": code([1, 0])}, message="Start\n\n" + "Because.\n" * 20)
    page = visit(hub, build["url"])
    assert page.one(".banner").text == "Passed"
    assert page.one(".headline").text == "50.0%. first build"
    assert page.facts()["Build type"] == "push"
    assert page.one(".message summary").text == "Start"
    assert visit(hub, f"{build['url']}/changes").url == build["url"]


def test_a_build_waits_for_its_jobs_and_names_the_one_that_never_came(hub, ci, repo):
    def job(run, flag, hits):
        return ci.upload({"a.py": code(hits), "test.py": (run, None)}, run=run, flag=flag, parallel=True)

    job("1", "unit", [1, 0])
    job("1", "e2e", [0, 1])
    ci.tip = repo.finish("1")[0]["commit"]

    url = job("2", "unit", [1, 0])["url"]
    pending = visit(hub, url)
    assert "Pending Still expected: e2e." in pending.one(".banner")
    assert pending.one(".headline").text == "50.0% so far. waiting for e2e"
    assert not pending.all(".reason") + pending.all(".causes")

    hub.let_pass(timedelta(minutes=30))
    incomplete = visit(hub, url)
    assert "Incomplete Undecided: Lost lines could not be checked" in incomplete.one(".banner")
    assert "no upload came from e2e. Run the job again, or retire it" in incomplete.one(".banner")
    assert "e2e Missing" in incomplete.one("#jobs")
    assert visit(hub, f"/{SLUG}").one(".standing strong").text == "100.0%"


def test_builds_without_a_figure_say_why(hub, repo):
    with hub.worker_stopped():
        queued = repo.post("uploads", lcov({"a.py": [1]}), commit=sha(1), branch="main").json()["build"]
        assert "The hub is working on it." in visit(hub, f"/builds/{queued}").one(".banner")
        assert "The hub is reading this upload." in visit(hub, f"/builds/{queued}").one("#jobs").follow("1.1")

    repo.post("skip", commit=sha(2), branch="main").raise_for_status()
    assert "Skipped CI said that this commit needed no tests." in visit(hub, f"/{SLUG}/commit/{sha(2)}")

    checkout = {"files": {"a.py": sha("a")}}
    failed = repo.upload(lcov({"elsewhere/b.py": [1]}), commit=sha(3), checkout=checkout)
    assert "No result An upload failed:" in visit(hub, failed["url"]).one(".banner")
    assert "elsewhere/b.py" in visit(hub, failed["url"]).one("#jobs").follow(failed["number"])


def test_a_failure_by_counts_opens_the_files_that_were_counted(hub, repo):
    repo.upload(lcov({"a.py": [1] * 4}), commit=sha(1))
    page = visit(hub, repo.upload(lcov({"a.py": [1] * 4 + [0] * 5}), commit=sha(2))["url"])
    broken, unchecked = page.all(".reason")
    assert "5 uncovered: a.py (by counts)" in broken
    assert "0 uncovered before, 5 now" in broken.follow("0 of 5").one(".excerpt")
    assert "Not checked: Lost lines could not be checked: no source was sent for a.py" in unchecked


def test_a_module_that_left_the_report_and_one_that_never_joined_are_named(hub, ci):
    ci.push({"a.py": code([1]), "b.py": code([1, 1], "b")})
    page = visit(hub, ci.push({"a.py": code([1]), "b.py": (numbered(2, "b"), None), "c.py": ("c\n", None)})["url"])
    assert "Changed, but in no report: c.py." in page
    assert page.one(".excerpt h3").text == "b.py Not in the report"
    assert page.marked("lost") == [1, 2]
    for link in page.one(".excerpt").links():
        assert "b_2 = 2" in visit(hub, link)


def test_a_pull_request_shows_its_newest_head_though_an_older_one_uploads_last(hub, ci):
    ci.push({"a.py": code([1, 0])})
    newer = ci.pull({"a.py": code([1, 0, 1])}, run=12, message="Second try")
    older = ci.pull({"a.py": code([1, 0, 0])}, run=11, message="First try")
    page = visit(hub, f"/{SLUG}/pull/7")
    assert page.one("h1").text == "Second try"
    assert page.one(".headline").text == newer["headline"] != older["headline"]
    assert page.link("First try") == older["url"]
    assert visit(hub, f"/{SLUG}/-/pulls").texts(".title") == ["Second try"]


def test_new_lines_of_a_merge_are_shown_where_the_merge_put_them(hub, project):
    cart = numbered(20, "cart")
    start = project.commit({"cart.py": cart})
    project.upload({"cart.py": [1] * 20})
    target = project.commit({"cart.py": "# comment\n" * 10 + cart})
    project.upload({"cart.py": [None] * 10 + [1] * 20})
    project.git("switch", "-c", "topic", start)
    head = project.commit({"cart.py": cart + numbered(10, "added")})
    merge = project.merge_for_test(target, head)
    build = project.shallow("refs/pull/7/merge").upload({"cart.py": [None] * 10 + [1] * 30}, pull_request=7, head=head)

    page = visit(hub, f"/{SLUG}/pull/7")
    assert page.marked("new") == list(range(31, 41))
    assert "added_1 = 1" in page.follow("31-40").one("#L31")
    assert page.facts()["Tested merge"] == merge[:7]
    for commit in (head, merge, head[:7].upper()):
        assert visit(hub, f"/{SLUG}/commit/{commit}").one(".headline").text == build["headline"]


def test_a_job_is_held_against_the_same_job_of_the_base_and_has_a_receipt(hub, ci, repo):
    def run(number, unit, e2e):
        files = {"a.py": code([0] * 4), "b.py": code([0], "b"), "test.py": (number, None)}
        for flag, hits in (("unit", unit), ("e2e", e2e)):
            ci.upload(files, report=lcov(hits | {"vendor/x.py": [1]}), run=number, flag=flag, parallel=True)
        [build] = repo.finish(number)
        ci.tip = build["commit"]
        return build

    run("1", {"a.py": [1, 0, 0, 0], "b.py": [0]}, {"b.py": [1]})
    build = run("2", {"a.py": [1, 1, 0, 0], "b.py": [0]}, {"b.py": [0]})
    page = visit(hub, build["url"]).one("#jobs").follow("2.1 · unit")
    assert page.one("header .breadcrumbs").text == "acme / shop / 2.1"
    assert page.one(".headline").text == "40.0% (+20.0%) from 20.0%"
    assert page.follow("Coverage changed").files() == ["a.py"]
    assert "2 files matched, 0 ignored, 1 unmatched" in page.one("#receipt")
    assert "vendor/x.py Not a file of this commit" in page.one("#receipt")
    assert "the hits of one job, unit" in page.one("#files").follow("a.py")


def test_a_build_whose_lines_have_expired_keeps_its_figures(hub, shop):
    Build.objects.update(last_upload_at=Build.objects.first().created_at - timedelta(days=3650))
    retention.clean_up()
    head = shop.head["url"]
    assert "2 existing lines lost coverage, 0 allowed: api/cart.py:2-3" in visit(hub, head).one(".banner")
    for url in (head, f"{head}/changes", f"{head}/source?filename=api/cart.py", shop.head["jobs"][0]["url"]):
        assert "its line data has been cleared" in visit(hub, url)
    assert "Build 3 has no line data" in visit(hub, f"{head}/compare/{shop.base['id']}")
