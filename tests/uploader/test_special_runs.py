"""CI as it really is: child and branch pipelines, reruns, agents that merge for themselves, and partial clones."""

import json
import os
import subprocess

import pytest

from coverage_hub.uploader.ci import detect
from tests.support.clones import numbered
from tests.support.project import Project, hit
from tests.support.recipes import recipe
from tests.verdict.ci import Team, app, found, outcome

pytestmark = pytest.mark.about_rules

GITLAB = {"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_PROJECT_PATH": "acme/shop", "CI_PIPELINE_ID": "90"}


@pytest.fixture
def team(project):
    return Team(project)


@pytest.fixture
def under(monkeypatch):
    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_variables


@pytest.mark.parametrize(
    ("branch", "listed", "more", "number"),
    [
        ("topic", "acme/shop!7", {}, "7"),
        ("topic", "upstream/shop!3,acme/shop!7", {}, "7"),
        ("topic", "upstream/shop!3", {}, None),
        ("topic", "acme/shop!7,acme/shop!8", {}, None),
        ("main", "acme/shop!7", {}, None),
        ("develop", "acme/shop!7", {"CI_COMMIT_REF_PROTECTED": "true"}, None),
    ],
)
def test_a_gitlab_branch_pipeline_is_its_one_open_merge_request(branch, listed, more, number):
    facts = detect(GITLAB | {"CI_COMMIT_BRANCH": branch, "CI_OPEN_MERGE_REQUESTS": listed} | more)
    assert (facts.get("pull_request"), facts["branch"]) == (number, branch)


@pytest.mark.parametrize(("source", "run"), [("parent_pipeline", "80"), ("pipeline", "90")])
def test_a_gitlab_child_pipeline_joins_its_parent_but_another_projects_does_not(source, run):
    assert detect(GITLAB | {"CI_PIPELINE_SOURCE": source, "CI_UPSTREAM_PIPELINE_ID": "80"})["run"] == run


def test_every_push_of_a_gitlab_branch_pipeline_answers_for_the_whole_merge_request(team, under):
    team.start()
    team.branch()
    team.grow(110)
    under(**GITLAB, CI_COMMIT_BRANCH="topic", CI_OPEN_MERGE_REQUESTS="acme/shop!7")
    first = team.upload(app(100, 110))
    team.change_tests()
    for build in (first, team.upload(app(100, 110))):
        assert (build["pull_request"], found(build)) == (7, {"patch": "broken"})


def test_a_merge_request_that_is_opened_between_two_shards_does_not_split_the_build(team, under):
    team.start()
    team.branch()
    team.change_tests()
    for shard, listed in (("a", ""), ("b", "acme/shop!7")):
        under(**GITLAB, CI_COMMIT_BRANCH="topic", CI_OPEN_MERGE_REQUESTS=listed)
        team.upload({"app.py": hit(100, (1, 50) if shard == "a" else (51, 100))}, run=None, parallel=True, name=shard)
    build = team.project.finish()
    assert (len(build["jobs"]), build["totals"]["percent"], len(team.repo.builds(branch="topic"))) == (2, 100, 1)


@pytest.mark.parametrize("version", ["18.8", "18.9"])
def test_the_manuals_parent_pipeline_ends_the_one_build_of_its_children(team, under, version):
    team.start()
    team.change_tests()
    under(**GITLAB, CI_COMMIT_BRANCH="main", CI_JOB_NAME="test")
    pipeline = recipe("Child pipelines", team.repo.hub.url)
    handed_down = {name: os.path.expandvars(value) for name, value in pipeline["children"]["variables"].items()}
    parent = os.environ | pipeline["coverage"]["variables"] | {"COVERAGE_HUB_TOKEN": team.repo.token}

    under(**(handed_down if version == "18.8" else {"CI_UPSTREAM_PIPELINE_ID": "90"}))
    for child, span in [("91", (1, 50)), ("92", (51, 100))]:  # Their jobs share a name, and neither is a retry.
        under(CI_PIPELINE_SOURCE="parent_pipeline", CI_PIPELINE_ID=child, CI_JOB_ID=f"{child}0")
        team.upload({"app.py": hit(100, span)}, parallel=True, run=None)
    script = "\n".join(pipeline["coverage"]["script"])
    subprocess.run(["sh", "-ec", script], cwd=team.project.path, env=parent, check=True)
    build, _ = team.repo.builds()
    assert (build["number"], outcome(build), [job["attempt"] for job in build["jobs"]]) == ("90", "passed", [1, 1])


@pytest.mark.parametrize("counts_retries", [False, True], ids=["before 19.3", "from 19.3"])
def test_a_retried_gitlab_job_replaces_its_earlier_attempt(team, under, counts_retries):
    def job(name, job_id, retries, span):
        under(CI_JOB_NAME=name, CI_JOB_ID=str(job_id), CI_JOB_RETRY_COUNT=str(retries) if counts_retries else "")
        return team.upload({"app.py": hit(100, span)}, run=None, parallel=True)

    team.code({"app.py": 100})
    under(**GITLAB, CI_COMMIT_BRANCH="main")
    job("test 1/2", 12_000_000_001, 0, (1, 10))
    job("test 2/2", 12_000_000_002, 0, (11, 30))
    job("test 2/2", 12_000_000_009, 1, (21, 40))
    job("test 2/2", 12_000_000_009, 1, (21, 40))  # The same upload, sent again.
    build = team.project.finish()
    assert [(job["name"], job["attempt"]) for job in build["jobs"]] == [("test 1/2", 1), ("test 2/2", 2)]
    assert build["totals"]["covered_lines"] == 30


@pytest.mark.own_queries
def test_circlecis_rerun_from_failed_replaces_the_failed_job_and_keeps_the_others(team, under):
    def job(name, span, workflow, number, **options):
        under(CIRCLECI="true", CIRCLE_BRANCH="main", CIRCLE_WORKFLOW_WORKSPACE_ID="w1", CIRCLE_JOB=name)
        under(CIRCLE_WORKFLOW_ID=workflow, CIRCLE_BUILD_NUM=str(number))
        return team.upload({"app.py": hit(100, span)}, run="", parallel=True, **options)

    team.start()
    team.change_tests()
    job("a", (1, 50), "w1", 10)
    job("b", (51, 60), "w1", 11, tests_failed=True)
    job("b", (51, 70), "w2", 12, tests_failed=True)
    assert outcome(team.project.finish()) == "incomplete"
    build = job("b", (51, 100), "w3", 13)
    assert (outcome(build), [job["attempt"] for job in build["jobs"]]) == ("passed", [1, 3])


@pytest.mark.parametrize(
    ("source", "pulls", "expected"),
    [
        ("outside/shop", [], {"branch": "outside:main"}),
        ("acme/shop", [{"number": 7, "base": {"ref": "next"}}], {"pull_request": "7", "target": "next"}),
        ("acme/shop", [{"number": 7}, {"number": 8}], {}),
    ],
)
def test_a_workflow_run_is_the_run_that_set_it_off(tmp_path, source, pulls, expected):
    run = {"event": "pull_request", "head_branch": "main", "pull_requests": pulls}
    run |= {"head_repository": {"full_name": source}, "repository": {"full_name": "acme/shop"}}
    (tmp_path / "event.json").write_text(json.dumps({"workflow_run": run}))
    facts = detect({"GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": str(tmp_path / "event.json")})
    assert facts == {"service": "github-actions", "branch": "main"} | expected


def test_a_forks_main_under_workflow_run_leaves_our_main_alone(team, under, tmp_path):
    team.start()
    team.git("switch", "--detach")
    run = {"head_sha": team.change_tests(), "head_branch": "main", "head_repository": {"full_name": "visitor/shop"}}
    (tmp_path / "event.json").write_text(json.dumps({"workflow_run": run}))
    under(GITHUB_ACTIONS="true", GITHUB_REPOSITORY="acme/shop", GITHUB_REF_NAME="main")
    under(GITHUB_EVENT_PATH=str(tmp_path / "event.json"))
    assert (team.upload(app(95))["branch"], team.badge()) == ("visitor:main", "100%")


@pytest.mark.parametrize("service", ["jenkins", "bitbucket"])
def test_agents_that_each_merge_the_target_in_share_a_build(team, under, service):
    team.start()
    team.branch()
    head = team.grow(110)
    team.git("switch", "main")
    team.code({"theirs.py": 30})
    theirs = {"theirs.py": [0] * 30}
    base = team.upload(app(100) | theirs)
    if service == "jenkins":
        under(JENKINS_URL="j", CHANGE_ID="7", CHANGE_BRANCH="topic", CHANGE_TARGET="main", BUILD_TAG="PR-7-1")
    else:
        under(BITBUCKET_BUILD_NUMBER="9", BITBUCKET_PR_ID="7", BITBUCKET_COMMIT=head[:12], BITBUCKET_BRANCH="topic")
    for second, span in enumerate([(1, 50), (51, 110)]):
        under(GIT_COMMITTER_DATE=f"2030-01-01T00:00:0{second}Z")
        team.git("switch", "--detach", head)
        team.git("merge", "--no-edit", "main")
        team.upload({"app.py": hit(110, span)} | theirs, run="", parallel=True, name=second)
    build = team.project.finish()
    assert (outcome(build), len(build["jobs"]), build["head"], build["change"]["new_lines"]) == ("passed", 2, head, 10)
    assert (build["base"]["id"], build["base"]["approximate"]) == (base["id"], False)


def test_a_head_that_is_itself_a_merge_of_the_target_is_no_test_merge(team, under):
    team.start()
    team.branch()
    team.change_docs()
    team.git("switch", "main")
    team.change_tests()
    team.git("switch", "-")
    team.git("merge", "--no-edit", "main")
    team.git("switch", "--detach")
    under(JENKINS_URL="j", CHANGE_ID="7", CHANGE_TARGET="main")
    assert team.upload(app(100))["head"] is None


@pytest.mark.parametrize("options", [{}, {"no_fetch": True}], ids=["origin is gone", "no fetch"])
def test_a_treeless_clone_that_cannot_fetch_still_uploads(team, tmp_path, options):
    team.start()
    team.change_tests(), team.change_tests()
    team.git("config", "uploadpack.allowFilter", "true")
    team.git("clone", "--filter=tree:0", team.project.path.as_uri(), str(tmp_path / "partial"))
    partial = Project(tmp_path / "partial", team.repo)
    if not options:
        partial.git("remote", "set-url", "origin", (tmp_path / "gone").as_uri())
    assert found(partial.upload(app(90), **options)) == {"lost_lines": "broken"}


@pytest.mark.parametrize("options", [{}, {"no_fetch": True}], ids=["origin is gone", "no fetch"])
def test_a_partial_clone_that_cannot_fetch_still_uploads(team, tmp_path, options):
    team.start()
    pull = team.branch()
    team.project.commit({"app.py": numbered(110)})
    team.git("config", "uploadpack.allowFilter", "true")
    team.git("clone", "--filter=blob:none", team.project.path.as_uri(), str(tmp_path / "partial"))
    partial = Project(tmp_path / "partial", team.repo)
    if not options:
        partial.git("remote", "set-url", "origin", (tmp_path / "gone").as_uri())
    objects = partial.git("count-objects", "-v")
    assert found(partial.upload(app(100, 110), **pull, **options)) == {"patch": "broken"}
    assert partial.git("count-objects", "-v") == objects


def test_a_sparse_partial_clone_sends_the_sources_that_it_has(team, tmp_path):
    team.code({"api/a.py": 10, "web/w.py": 10})
    team.upload({"api/a.py": [1] * 10, "web/w.py": [1] * 10})
    team.code({"api/a.py": 20, "web/w.py": 20})
    team.git("config", "uploadpack.allowFilter", "true")
    team.git("clone", "--filter=blob:none", "--sparse", team.project.path.as_uri(), str(tmp_path / "partial"))
    partial = Project(tmp_path / "partial", team.repo)
    partial.git("sparse-checkout", "set", "api")
    partial.git("remote", "set-url", "origin", (tmp_path / "gone").as_uri())
    assert partial.upload({"api/a.py": hit(20, (1, 10))})["lines"]["uncovered_new"] == {"api/a.py": [*range(11, 21)]}
