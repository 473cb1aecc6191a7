"""The real `codecovcli`, with nothing changed but its URL and token."""

import os
import subprocess

import pytest

from coverage_hub.repos.models import Repository
from tests.support.clones import lcov, numbered
from tests.support.results import junit, named
from tests.support.servers import TOOLS, program
from tests.support.stored import everything_stored

pytestmark = pytest.mark.first_pass_only

JUNIT = junit(test_sum="passed", test_tax="failed")
RESULTS = ("--report-type", "test_results")


@pytest.fixture
def codecov(project):
    cli = program("codecovcli", TOOLS)
    project.git("remote", "add", "origin", "https://github.com/acme/shop.git")
    project.commit({"src/cart.py": numbered(4), "src/naïve.py": numbered(2)})
    project.write({"lcov.info": lcov({"/ci/w/src/cart.py": [1, 1, 1, 0], "/ci/w/src/naïve.py": [2, 0]})})

    def run(command, *arguments, token=project.repo.token, exit_code=0, **environment):
        hub = ["--disable-telem", "--enterprise-url", project.repo.hub.url]
        uploads = command in ("do-upload", "upload-coverage", "upload-process")
        options = ["--plugin=noop"] * uploads + ["-Z"] * (command != "pr-base-picking")
        done = subprocess.run(
            [cli, *hub, command, "-t", token, *options, *arguments],
            cwd=project.path,
            env={"PATH": os.environ["PATH"], **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == exit_code, done.stdout
        return done.stdout

    return run


def counts(build):
    return build["totals"]["covered_lines"], build["totals"]["relevant_lines"]


def paths(repo, build):
    return [file["path"] for file in repo.get(f"/api/v2/builds/{build['id']}/files").json()["results"]]


@pytest.mark.parametrize("command", ["upload-coverage", "upload-process", "upload-process --legacy"])
def test_one_command_makes_a_complete_build(codecov, project, repo, command):
    codecov(*command.split(), "-F", "unit", "-F", "py3", "--build", "41", "-e", "PASSWORD", PASSWORD="s3cr3t-value")
    (build,) = repo.builds()
    assert (build["state"], build["number"], build["branch"]) == ("complete", "41", "main")
    assert build["commit"] == project.git("rev-parse", "HEAD")
    assert counts(build) == (4, 6)
    assert paths(repo, build) == ["src/cart.py", "src/naïve.py"]
    assert [(job["flag"], job["name"]) for job in build["jobs"]] == [("py3,unit", None)]
    assert [flag["name"] for flag in build["flags"]] == ["py3", "unit"]
    assert b"s3cr3t-value" not in everything_stored()
    assert repo.token.encode() not in everything_stored()


def test_a_path_filtered_monorepo_completes_with_carryforward_in_its_settings(codecov, project, repo):
    Repository.objects.update(config='carryforward = ["all"]')
    project.write({"cart.info": lcov({"src/cart.py": [1, 1, 1, 0]}), "naive.info": lcov({"src/naïve.py": [2, 0]})})
    for flag in ("cart", "naive"):
        codecov("do-upload", "--disable-search", "-f", f"{flag}.info", "-F", flag)
    project.git("commit", "--allow-empty", "-m", "Only the cart's job runs")
    codecov("do-upload", "--disable-search", "-f", "cart.info", "-F", "cart")
    build = repo.builds()[0]
    assert (build["state"], build["verdict"]["passed"], counts(build)) == ("complete", True, (4, 6))
    assert {job["flag"]: bool(job["carried_from"]) for job in build["jobs"]} == {"cart": False, "naive": True}
    assert "no_file_list" in [each["cause"] for each in build["findings"]]


def test_what_create_commit_alone_says_reaches_the_upload(codecov, project, repo):
    parent = project.git("rev-parse", "HEAD")
    base = repo.upload(lcov({"src/cart.py": [1, 1, 1, 1]}), commit=parent)
    project.commit({"README.md": "Hello\n"})
    codecov("create-commit", "-B", "topic", "-P", "7", "--parent-sha", parent)
    codecov("create-report")
    assert len(repo.builds()) == 1

    codecov("do-upload", "-n", "linux")
    assert "'uploads_success': 1" in codecov("send-notifications")
    build = repo.builds()[0]
    assert (build["state"], build["branch"], build["pull_request"]) == ("complete", "topic", 7)
    assert (build["base"]["id"], build["base"]["approximate"]) == (base["id"], False)
    assert build["jobs"][0]["name"] == "linux"


def test_a_pull_request_on_actions_may_have_tested_a_merge(codecov, project, repo):
    parent = project.git("rev-parse", "HEAD")
    repo.upload(lcov({"src/cart.py": [1, 1, 1, 1]}), commit=parent, parallel=True)
    actions = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_SHA": project.commit({"README.md": "Hello\n"}),
        "GITHUB_REF": "refs/pull/7/merge",
        "GITHUB_HEAD_REF": "topic",
        "GITHUB_REPOSITORY": "acme/shop",
        "GITHUB_RUN_ID": "29758781335",
        "GITHUB_SERVER_URL": "https://github.example",
    }
    repo.finish(None, commit=parent)
    said = codecov("upload-coverage", "--parent-sha", parent, **actions)
    codecov("send-notifications", **actions)
    build = repo.builds()[0]
    assert f"{repo.hub.url}/{repo.slug}/commit/{build['commit']}" in said
    assert (build["number"], build["branch"], build["pull_request"]) == ("29758781335", "topic", 7)
    assert build["ci_url"] == "https://github.example/acme/shop/actions/runs/29758781335"
    assert build["base"]["approximate"]
    assert build["verdict"]["passed"]


def test_a_monorepo_report_is_placed_by_where_it_lies_and_other_finds_are_left_out(codecov, project, repo):
    project.commit({"packages/a/src/index.js": numbered(2), "packages/b/src/index.js": numbered(2)})
    (project.path / "lcov.info").unlink()
    project.write({"packages/b/coverage/lcov.info": lcov({"src/index.js": [1, 0]}), "coverage-notes.txt": "To do\n"})
    codecov("upload-coverage")
    (build,) = repo.builds()
    assert paths(repo, build) == ["packages/b/src/index.js"]
    (warning,) = repo.receipt(build["jobs"][0]["upload"])["warnings"]
    assert warning.startswith("Left out ")
    assert "coverage-notes.txt: This is text that starts 'To do" in warning


def test_empty_upload_skips_the_commit(codecov, repo):
    assert "passes with no report" in codecov("empty-upload", "-P", "7", "-B", "docs")
    (build,) = repo.builds()
    assert (build["state"], build["pull_request"], build["verdict"]["passed"]) == ("skipped", 7, True)


@pytest.mark.parametrize("first", ["results", "coverage"])
def test_results_join_the_coverage_in_either_order(codecov, project, repo, first):
    project.write({"junit.xml": JUNIT})
    steps = [("do-upload", *RESULTS), ("upload-coverage", "-f", "lcov.info", "--disable-search")]
    for step in steps if first == "results" else reversed(steps):
        codecov(*step, "-F", "unit")
    (build,) = repo.builds()
    assert (build["state"], len(build["jobs"]), counts(build)) == ("complete", 1, (4, 6))
    assert (build["tests"]["passed"], build["tests"]["failing"]) == (1, [named("test_tax")])


def test_results_join_a_run_that_another_client_uploads(codecov, project, repo):
    project.write({"junit.xml": JUNIT})
    codecov("upload-process", *RESULTS, "--build", "41")
    assert repo.builds()[0]["state"] == "pending"
    project.upload({"src/cart.py": [1, 1, 1, 0]}, run=41, no_tests=True)
    project.write({"junit.xml": junit(test_other="skipped")})
    codecov("do-upload", *RESULTS, "--build", "41", "-F", "slow")
    (build,) = repo.builds()
    assert (build["state"], build["number"]) == ("complete", "41")
    assert [build["tests"][each] for each in ("passed", "failed", "skipped")] == [1, 1, 1]


def test_results_join_the_pipeline_where_the_client_names_only_its_job(codecov, project, repo):
    project.write({"junit.xml": JUNIT})
    project.upload({"src/cart.py": [1, 1, 1, 0]}, run=500, no_tests=True)
    codecov("do-upload", *RESULTS, "--git-service=github", "--slug=acme/shop", GITLAB_CI="true", CI_JOB_ID="9001")
    assert [(build["number"], build["tests"]["failed"]) for build in repo.builds()] == [("500", 1)]


def test_finding_no_results_makes_no_build(codecov, repo):
    codecov("do-upload", *RESULTS, "--handle-no-reports-found")
    assert repo.builds() == []


def test_refusals_can_be_read_in_the_log(codecov, project, repo):
    assert "is not known to this hub" in codecov("upload-coverage", token="covhub_r_" + "0" * 40, exit_code=1)
    project.write({"junit.xml": "<testsuites><testsuite"})
    assert "junit.xml: " in codecov("do-upload", "--report-type", "test_results", exit_code=1)
    assert "upload --base SHA" in codecov("pr-base-picking", "--pr=7", "--slug=acme/shop", "--service=github")
    assert repo.builds() == []
