import pytest

from coverage_hub.builds import upkeep
from coverage_hub.builds.models import Build
from tests.forges.remotes.fake import FORK_ID
from tests.forges.remotes.github import APP_ID
from tests.forges.shop import CART, COVERED, FAILING, LONGER_CART, PASSING, connect
from tests.support.clones import lcov, numbered
from tests.support.project import hit

pytestmark = pytest.mark.about_rules

on_gitlab = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)


def history(forge, sha):
    return [each["state"] for each in forge.posted if each["sha"] == sha]


@pytest.fixture
def moved_on(shop):
    """A pull request adds lines 11-15 while main gains two lines on top. Their test merge is checked out."""
    shop.start()
    number, head = shop.propose(), shop.head
    shop.git("checkout", "main")
    target = shop.commit({"cart.py": "# One\n# Two\n" + CART})
    base = shop.report({"cart.py": [None, None, *COVERED["cart.py"]]})
    shop.merge_for_test(target, head)
    return number, head, base


MERGED = {"cart.py": [None, None, *FAILING["cart.py"]]}


@pytest.mark.parametrize("client", ["uploader", "reporter", "curl"])
def test_the_status_of_a_tested_merge_is_on_the_head(shop, forge, moved_on, client):
    number, head, base = moved_on
    if client == "uploader":
        build = shop.shallow("refs/pull/7/merge").upload(MERGED, pull_request=number, head=head)
    elif client == "reporter":
        build = shop.report(MERGED, pull_request=number)
    else:
        build = shop.built(shop.try_upload(shop.repo.token, MERGED, branch="topic", pull_request=number))
    assert (build["commit"], build["base"]["id"], build["change"]["new_lines"]) == (shop.head, base["id"], 5)
    assert (shop.states(head), shop.states()) == ({"coverage-hub": "failure"}, {})
    (comment,) = forge.comments(number)
    assert "[13-17]" in comment.body
    assert f"`{head[:7]}`" in comment.body


def test_an_app_marks_lines_as_the_head_numbers_them_once_asked_to(shop, forge, moved_on):
    number, head, _ = moved_on
    connect(shop.hub, forge, f"--app-id={APP_ID}", secret=forge.private_key)
    shop.report(MERGED, pull_request=number)
    assert not forge.check_runs

    shop.allow("annotations")
    build = shop.report(MERGED, pull_request=number)
    shop.hub.http.post("/rerun_build", data={"repo_token": shop.repo.token, "build_num": build["number"]})
    (run,) = forge.check_runs
    (mark,) = run["output"]["annotations"]
    assert (run["head_sha"], run["conclusion"]) == (head, "neutral")
    assert (mark["path"], mark["start_line"], mark["end_line"]) == ("cart.py", 11, 15)
    assert [comment.author for comment in forge.comments(number)] == ["hub[bot]"]
    assert len(forge.installation_tokens) == 1


@pytest.mark.own_queries
def test_more_stretches_than_a_request_takes_are_cut_and_an_expired_token_is_renewed(shop, forge):
    connect(shop.hub, forge, f"--app-id={APP_ID}", secret=forge.private_key)
    shop.allow("annotations")
    shop.start()
    forge.installation_tokens.clear()
    shop.report(COVERED | {"big.py": [0, 1] * 60}, pull_request=shop.propose({"big.py": numbered(120, "big")}))
    assert [len(run["output"]["annotations"]) for run in forge.check_runs] == [50]


def test_a_push_a_pull_request_and_a_merge_queue_do_not_overwrite_each_other(shop):
    shop.start()
    shop.report(FAILING, pull_request=shop.propose())
    shop.report(PASSING, branch="topic")
    assert shop.states() == {"coverage-hub": "failure", "coverage-hub (push)": "success"}

    shop.merge_for_test("main", "topic")
    shop.report(PASSING, branch="gh-readonly-queue/main/pr-1-abc")
    assert shop.states() == {"coverage-hub": "success"}


def test_it_is_pending_once_while_jobs_are_outstanding_and_an_error_if_one_never_comes(shop, forge):
    shop.commit({"cart.py": CART})
    jobs = {flag: {"cart.py": hit(10, span)} for flag, span in {"a": (1, 3), "b": (4, 6), "c": (7, 10)}.items()}
    for flag, hits in jobs.items():
        shop.report(hits, run=1, flag_name=flag, parallel=True)
    assert history(forge, shop.head) == ["pending"]
    shop.repo.finish("1")
    assert history(forge, shop.head) == ["pending", "success"]

    number = shop.propose({"README.md": "Hello\n"})
    for flag in "ab":
        shop.report(jobs[flag], run=2, flag_name=flag, parallel=True, pull_request=number)
    assert (shop.states(), forge.comments(number)) == ({"coverage-hub": "pending"}, [])
    shop.repo.finish("2")
    status = forge.statuses(shop.head)["coverage-hub"]
    assert status["state"] == "error"
    assert status["description"] == "60.0% so far. missing c. Run the job again, or retire it if it is gone for good"
    assert "No verdict" in forge.comments(number)[0].body

    shop.report(jobs["c"], run=2, flag_name="c", parallel=True, pull_request=number)
    assert history(forge, shop.head) == ["pending", "error", "success"]
    assert "Passed" in forge.comments(number)[0].body


def test_each_gated_component_has_a_status_that_fits_githubs_limits(shop, forge):
    components = {"cart 🛒": "cart.py", "web": "web/**"}
    toml = "".join(f'[components."{n}"]\npaths = ["{p}"]\n[components."{n}".gate]\n' for n, p in components.items())
    shop.start({".coverage-hub.toml": toml + '[components.ungated]\npaths = ["*"]\n'})
    long_name = f"web/{'🛒' * 40}/{'deep/' * 30}page.py"
    shop.report(COVERED | {long_name: hit(5)}, pull_request=shop.propose({long_name: numbered(5, "page")}))
    assert shop.states() == {
        "coverage-hub": "failure",
        "coverage-hub/cart \ufffd": "success",
        "coverage-hub/web": "failure",
    }


def test_a_skipped_commit_passes(shop, forge):
    shop.start()
    number = shop.propose({"README.md": "Hello\n"})
    shop.repo.post("skip", commit=shop.head, pull_request=number)
    assert (shop.states(), forge.comments(number)) == ({"coverage-hub": "success"}, [])


def test_the_later_run_of_a_commit_speaks_whichever_arrives_last(shop):
    shop.start()
    number = shop.propose()
    shop.report(PASSING, pull_request=number, run=9)
    shop.report(FAILING, pull_request=number, run=8)
    assert shop.states() == {"coverage-hub": "success"}


@on_gitlab
def test_gitlab_gets_the_status_in_the_pipeline_that_ran(shop, forge):
    shop.start()
    number, head = shop.propose(), shop.head
    merge = shop.merge_for_test(shop.git("rev-parse", "main"), head)
    own, later = (forge.start_pipeline(merge, f"refs/merge-requests/{number}/merge") for _ in range(2))
    shop.report(FAILING, pull_request=number, run=own["iid"])
    shop.report(PASSING, pull_request=number, run=later["id"])
    final = {each["pipeline"]: each["state"] for each in forge.posted if each["sha"] == merge}
    assert final == {own["id"]: "failure", later["id"]: "success"}
    assert [each["ref"] for each in forge.pipelines if each["source"] == "external"] == ["main"]


@on_gitlab
def test_gitlabs_refusal_of_a_second_pending_is_no_failure(shop, forge):
    shop.commit({"cart.py": LONGER_CART})
    for run in (1, 2):
        build = shop.report(PASSING, run=run, parallel=True, service_name="jenkins")
    assert len(forge.called("POST .*/statuses/")) == 2
    assert "Posting the status failed" not in shop.page(build["url"])
    shop.repo.finish("2")
    assert history(forge, shop.head) == ["pending", "success"]


@on_gitlab
def test_a_gitlab_job_may_have_the_name_of_the_status(shop, forge):
    shop.start()
    number = shop.propose()
    run = forge.start_pipeline(shop.head, "topic", jobs=["coverage-hub"])["id"]
    build = shop.report(FAILING, pull_request=number, run=run, parallel=True)
    assert forge.shown(number) == {"coverage-hub (status)": "pending"}
    shop.repo.finish(str(run))
    assert forge.shown(number) == {"coverage-hub (status)": "failure"}
    assert "Posting the status failed" not in shop.page(build["url"])


@pytest.fixture
def from_fork(shop):
    """The number of a merge request from a fork's main."""
    shop.start()
    shop.allow("fork-uploads")
    return shop.propose(fork_branch="main")


@on_gitlab
@pytest.mark.parametrize("ci", ["merge request pipeline", "branch pipeline", "another service", "parent's pipeline"])
def test_a_forks_merge_request_shows_its_status_until_that_is_withdrawn(shop, forge, from_fork, ci):
    forge.may_write_to_fork = ci != "parent's pipeline"
    if ci == "branch pipeline":
        forge.start_pipeline(shop.head, "main", project_id=FORK_ID)
    elif ci != "another service":
        ref, project = f"refs/merge-requests/{from_fork}/head", FORK_ID if forge.may_write_to_fork else None
        forge.start_pipeline(shop.head, ref, "merge_request_event", project_id=project)
    build = shop.built(shop.try_upload("", FAILING, pull_request=from_fork))
    assert forge.shown(from_fork) == {"coverage-hub": "failure"}
    assert sum(each["sha"] == shop.head for each in forge.pipelines) == 1

    upkeep.delete_build(Build.objects.get(pk=build["id"]))
    shop.hub.settle()
    assert forge.shown(from_fork) == {"coverage-hub": "pending"}


@on_gitlab
def test_a_fork_that_takes_no_status_gets_even_a_pass_as_a_comment(shop, forge, from_fork):
    forge.start_pipeline(shop.head, f"refs/merge-requests/{from_fork}/head", "merge_request_event", project_id=FORK_ID)
    build = shop.built(shop.try_upload("", PASSING, pull_request=from_fork))
    assert forge.shown(from_fork) == {}
    (comment,) = forge.comments(from_fork)
    assert "Passed" in comment.body
    assert "Developer of the fork" in shop.page(build["url"])

    forge.may_write_to_fork = True
    build = shop.built(shop.try_upload("", PASSING, pull_request=from_fork))
    assert forge.shown(from_fork) == {"coverage-hub": "success"}
    assert "Developer of the fork" not in shop.page(build["url"])


def test_a_backfill_posts_nothing(shop, forge):
    shop.start()
    past = shop.commit({"notes.txt": "Long ago"})
    fields = {"commit": past, "branch": "main", "backfill": True}
    assert shop.repo.upload(lcov(COVERED), **fields)["state"] == "complete"
    assert history(forge, past) == []
