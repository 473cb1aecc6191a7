"""backfill, with real git and the real hub. Each commit's `hits` file says what its tests cover."""

import os
import pty
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from django.contrib.auth.models import User

from api.v2 import uploads
from coverage_hub.builds import intake
from coverage_hub.cli import main
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import tokens
from coverage_hub.repos.models import Repository
from coverage_hub.uploader import transport
from coverage_hub.uploader.backfill import destination
from tests.support.clones import Clone, lcov, numbered
from tests.support.hubs import COMMAND
from tests.support.project import hit
from tests.support.servers import eventually, free_port

pytestmark = pytest.mark.about_rules

MEASURE = "cp hits lcov.info"


@pytest.fixture(autouse=True)
def _in_the_checkout(project, monkeypatch, tmp_path):
    """Afterwards, nothing of the backfill may be left."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.chdir(project.path)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("RUNS", str(tmp_path / "runs"))
    monkeypatch.setenv("COVERAGE_HUB_URL", project.repo.hub.url)
    monkeypatch.setenv("COVERAGE_HUB_TOKEN", project.repo.token)
    yield
    assert not list(scratch.iterdir())
    assert len(project.git("worktree", "list").splitlines()) == 1


@pytest.fixture
def backfill(capsys):
    """Returns the exit code and all output. The script also notes each commit that it runs on."""

    def run(*arguments, script=MEASURE, command=None):
        command = command or ["sh", "-c", f'git rev-parse HEAD >> "$RUNS"; {script}']
        code = main(["backfill", *map(str, arguments), "--", *command])
        return code, "".join(capsys.readouterr())

    return run


def runs():
    """The commits that were tested since the last call."""
    file = Path(os.environ["RUNS"])
    tested = file.read_text().split() if file.exists() else []
    file.unlink(missing_ok=True)
    return tested


def commit(project, covered, files=None):
    hits = lcov({"app.py": hit(100, (1, covered))})
    return project.commit({"app.py": numbered(100), "hits": hits, **(files or {})}, f"Cover {covered}")


def history(project, count):
    return [commit(project, 10 * number) for number in range(1, count + 1)]


def covered(project):
    return {build["commit"]: build["totals"]["covered_lines"] for build in project.repo.builds()}


def test_it_measures_first_parents_oldest_first_and_leaves_the_checkout_alone(project, backfill):
    first, second = history(project, 2)
    project.git("switch", "-c", "topic")
    commit(project, 30)
    project.git("switch", "main")
    project.git("merge", "--no-ff", "topic", "-m", "Merge topic")
    merge = project.git("rev-parse", "HEAD")
    project.write({"app.py": "edited", "lcov.info": "mine", ".git/hooks/post-checkout": '#!/bin/sh\necho x >> "$RUNS"'})
    (project.path / ".git/hooks/post-checkout").chmod(0o755)
    status = project.git("status", "--porcelain", "--branch")

    code, said = backfill("main")
    assert (code, runs()) == (0, [first, second, merge])
    assert covered(project) == {first: 10, second: 20, merge: 30}
    assert [(build["state"], build["branch"]) for build in project.repo.builds()] == [("complete", "main")] * 3
    assert project.repo.builds()[0]["base"]["commit"] == second
    assert project.git("status", "--porcelain", "--branch") == status
    assert f"[2/3] {second[:7]}" in said
    assert "3 uploaded." in said
    assert "\r" not in said


def test_inside_ci_it_sends_the_mark_and_nothing_of_the_run(project, backfill, monkeypatch):
    (sha,) = history(project, 1)
    ci = {"GITLAB_CI": "1", "CI_PIPELINE_ID": "9", "CI_MERGE_REQUEST_IID": "7", "CI_JOB_STATUS": "failed"}
    for name, value in (ci | {"CI_COMMIT_SHA": "a" * 40, "CI_JOB_NAME": "job", "CI_PROJECT_PATH": "a/b"}).items():
        monkeypatch.setenv(name, value)
    with patch.object(uploads, "UploadForm", wraps=uploads.UploadForm) as form:
        assert backfill("main", "--flag=unit")[0] == 0
    sent = form.call_args.kwargs["data"]
    assert (sent["backfill"], sent["commit"], sent["flag"]) == ("true", sha, "unit")
    assert not {"run", "service", "pull_request", "name", "tests_failed", "attempt"} & set(sent)


def test_the_command_gets_no_token_and_no_way_into_the_users_index(project, backfill, monkeypatch, tmp_path):
    history(project, 1)
    monkeypatch.setenv("CI_SECRET", f"Bearer {project.repo.token}")
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.path / ".git/index"))
    assert backfill("main", script=f"env > {tmp_path}/env; {MEASURE}")[0] == 0
    seen = (tmp_path / "env").read_text()
    assert ("RUNS=" in seen, project.repo.token in seen, "GIT_INDEX_FILE" in seen) == (True, False, False)


def test_it_resumes_and_every_keeps_its_commits_as_the_branch_grows(project, backfill):
    commits = history(project, 4)
    assert (backfill("main~3..", "--every=2")[0], runs()) == (0, [commits[2]])
    commits.append(commit(project, 50))
    code, said = backfill("main~4..", "--every=2")
    assert (code, runs(), "1 uploaded, 1 already on the hub." in said) == (0, [commits[4]], True)


def test_it_resumes_a_private_repository_past_the_first_page_of_builds(project, backfill):
    Repository.objects.update(public=False)
    project.repo.hub.add_repo("github/acme/another")
    history(project, 1)
    backfill("main")
    with project.repo.hub.worker_stopped():
        for number in range(100):
            project.repo.post("skip", commit=f"{number:040}", branch="main").raise_for_status()
        runs()
        assert (backfill("main")[0], runs()) == (0, [])
        Repository.objects.all().delete()  # Judging those builds would only take time.


def test_a_commit_that_waits_in_the_hubs_queue_is_not_measured_again(project, backfill):
    (sha,) = history(project, 1)
    with project.repo.hub.worker_stopped():
        project.repo.post("uploads", lcov({"app.py": [1]}), commit=sha, branch="main").raise_for_status()
        assert project.repo.builds()[0]["state"] == "pending"
        assert (backfill("main")[0], runs()) == (0, [])


def test_another_flag_or_branch_is_measured_again_but_never_beside_a_build_from_ci(project, backfill):
    first, second = history(project, 2)
    project.repo.upload(lcov({"app.py": [1]}), commit=second, run="1")
    for options, expected in [
        (["--flag=unit"], [first]),
        (["--flag=unit"], []),
        (["--flag=e2e"], [first]),
        (["--flag=unit", "--redo"], [first]),
        (["--branch=next"], [first, second]),
    ]:
        assert (backfill("main", *options)[0], runs()) == (0, expected)


def test_redo_replaces_the_earlier_figure(project, backfill):
    sha = commit(project, 90, {"fewer": lcov({"app.py": hit(100, (1, 5))})})
    backfill("main")
    _, said = backfill("main", "--redo", script="cp fewer lcov.info")
    assert covered(project) == {sha: 5}
    assert [build["state"] for build in project.repo.builds()] == ["complete"]
    assert project.repo.get(said.partition("History: ")[2].split()[0]).status_code == 200


def test_what_a_redo_adds_is_not_taken_for_flaky(project, backfill):
    commit(project, 55, {"more": lcov({"app.py": hit(100, (1, 60))})})
    backfill("main")
    backfill("main", "--redo", script="cp more lcov.info")
    project.commit({"tests.py": "fewer"})
    assert not project.upload({"app.py": hit(100, (1, 55))})["verdict"]["passed"]


def test_a_failing_commit_is_skipped_or_marked_and_tried_again_next_time(project, backfill):
    good = commit(project, 90, {"test.sh": MEASURE})
    broken = commit(project, 90, {"test.sh": "echo cannot compile; exit 2"})
    partial = commit(project, 10, {"test.sh": f"{MEASURE}; exit 1"})
    code, said = backfill("main", script=". ./test.sh")
    assert (code, covered(project), runs()) == (1, {good: 90, partial: 10}, [good, broken, partial])
    assert project.repo.builds()[0]["jobs"][0]["tests_failed"]
    for words in ("exit code 2", "| cannot compile", "1 uploaded as failed tests", f"Not uploaded: {broken[:7]}"):
        assert words in said

    assert (backfill("main")[0], runs()) == (0, [broken, partial])
    assert {build["state"] for build in project.repo.builds()} == {"complete"}


def test_nothing_of_one_commit_reaches_the_next(project, backfill):
    first = commit(
        project, 10, {".gitignore": "out/", "test.sh": "mkdir out; cp hits out/a.info; chmod 500 out; rm .git"}
    )
    commit(project, 20, {"test.sh": "true"})
    code, said = backfill("main", "--report=out/*.info", script="sh test.sh; git init -q .")
    assert (code, "There is no report at out/*.info" in said) == (1, True)
    assert covered(project) == {first: 10}


def test_a_committed_report_counts_only_if_the_command_wrote_it(project, backfill):
    (sha,) = history(project, 1)
    code, said = backfill("main", "--report=hits", script="true")
    assert (code, "did not write it" in said) == (1, True)
    assert backfill("main", "--report=hits", script="sleep 0.05; touch hits")[0] == 0
    assert covered(project) == {sha: 10}


def test_files_that_the_command_edits_are_no_uncommitted_work(project, backfill):
    commit(project, 10, {"uv.lock": "old"})
    assert backfill("main", script=f"echo new > uv.lock; touch version.py; {MEASURE}")[0] == 0
    assert not project.repo.builds()[0]["uncommitted"]


def test_it_runs_in_the_same_folder_of_each_commit(project, backfill, monkeypatch):
    history(project, 1)
    sha = project.commit({"web/lib/app.py": numbered(3), "web/lib.hits": lcov({"app.py": [1, 1, 0]})})
    monkeypatch.chdir(project.path / "web")
    code, said = backfill("main", "--base-path", project.path / "web/lib", "--name=web", script="cp lib.hits lcov.info")
    assert (code, covered(project), "has no folder web" in said) == (1, {sha: 2}, True)
    (build,) = project.repo.builds()
    assert project.repo.get(f"/api/v2/builds/{build['id']}/files").json()["results"][0]["path"] == "web/lib/app.py"


def test_an_invalid_configuration_costs_no_test_run(project, backfill):
    commit(project, 10, {".coverage-hub.toml": "[gate]\nnonsense = 1\n"})
    fixed = commit(project, 20, {".coverage-hub.toml": ""})
    code, said = backfill("main")
    assert (code, runs(), ".coverage-hub.toml is not valid" in said) == (1, [fixed], True)


@pytest.mark.parametrize(
    ("arguments", "command", "words"),
    [
        (["main", "--token=covhub_wrong"], None, "not known to this hub"),
        (["main", "--token="], None, "No token"),
        (["mian"], None, "no commit mian"),
        (["main~9.."], None, "may be shorter"),
        (["main...HEAD"], None, "not one line of history"),
        (["main.."], None, "has no commits"),
        (["main~1..", "--every=5"], None, "picks no commit"),
        (["main", "--since=lately"], None, "expected a date"),
        (["main", "--report=../lcov.info"], None, "outside the checkout"),
        (["main", "--wait"], None, "unrecognized arguments: --wait"),
        (["main"], ["no-such-program"], "no program 'no-such-program'"),
        (["main"], ["pytest --cov"], "sh -c"),
        (["main"], [".venv/bin/pytest"], "absolute path"),
    ],
)
def test_bad_input_is_found_before_any_test_runs(project, backfill, arguments, command, words):
    history(project, 2)
    code, said = backfill(*arguments, command=command)
    assert (code, words in said, runs()) == (2, True, []), said


def test_a_personal_token_reads_the_builds_but_is_refused_before_any_test_runs(project, backfill):
    history(project, 1)
    code, said = backfill("main", "--token", tokens.issue(User.objects.create_user("dev")))
    assert (code, "personal token" in said, runs()) == (2, True, [])


@pytest.mark.own_queries
def test_an_owners_token_needs_the_repository_named_and_may_add_it(project, backfill):
    commits = history(project, 1)
    token = tokens.issue(Repository.objects.get().owner)
    assert (backfill("main", "--token", token)[0], runs()) == (2, [])
    for expected in (commits, []):
        assert (backfill("main", "--token", token, "--repo=acme/new")[0], runs()) == (0, expected)


def test_the_command_comes_after_two_dashes_and_keeps_its_own(project, backfill, capsys):
    commit(project, 10, {"t.sh": f'#!/bin/sh\ntest "$*" = "-- --cov" && {MEASURE}'})
    project.git("update-index", "--chmod=+x", "t.sh")
    project.commit()
    assert main(["backfill", "main", "pytest", "--cov"]) == 2
    assert "after --" in capsys.readouterr().err
    code, said = backfill("main", command=["./t.sh", "--", "--cov"])
    assert (code, "Permission denied" in said, len(covered(project))) == (1, True, 1)


def test_an_unreachable_hub_is_found_before_any_test_runs(project, backfill, monkeypatch):
    history(project, 1)
    monkeypatch.setattr(transport, "PATIENCE_SECONDS", 0)
    assert (backfill("main", f"--url=http://127.0.0.1:{free_port()}")[0], runs()) == (3, [])


@pytest.mark.parametrize(("refusals", "code", "words"), [(2, 0, "2 uploaded"), (3, 3, "2 still to do")])
def test_a_rate_limit_is_waited_out_without_running_the_tests_again(
    project, backfill, monkeypatch, refusals, code, words
):
    commits = history(project, 2)
    monkeypatch.setattr(transport, "PATIENCE_ONCE_REACHED_SECONDS", 0)
    monkeypatch.setattr(destination, "RETRY_PAUSES", (0, 0))
    with patch.object(intake, "check_rate", side_effect=[*[InputError("rate_limited", "Slow.")] * refusals, 0, 0]):
        exit_code, said = backfill("main")
    assert (exit_code, words in said, runs()) == (code, True, commits[:1] if code else commits)


@pytest.mark.parametrize(
    ("checkout", "revisions", "branch"),
    [
        ("topic", "v1..main", "main"),
        ("topic", "main~1", "main"),
        ("topic", "main..", "topic"),
        ("main", "v1", "main"),
        ("main", "origin/release/2", "release/2"),
        ("origin/release/2", "main~1..", "main"),
        ("v1", "HEAD", None),
        ("main", "v2", None),
    ],
)
def test_the_branch_comes_from_the_revisions_or_the_checkout(project, backfill, checkout, revisions, branch):
    first, second = history(project, 2)
    project.git("switch", "-c", "topic")
    project.git("tag", "v2", commit(project, 30))
    project.git("tag", "v1", first)
    project.git("update-ref", "refs/remotes/origin/release/2", second)
    project.git("checkout", checkout)
    _, said = backfill(revisions, command=["false"])
    assert (f"for the branch {branch} of" if branch else "Name it with --branch") in said


@pytest.mark.parametrize(("since", "count"), [("2020-06-01", 2), ("1 year ago", 1), ("6.months", 1)])
def test_since_goes_by_the_commit_date(project, backfill, monkeypatch, since, count):
    for day in ("2020-05-31T12:00:00", "2020-06-01T00:00:01"):
        monkeypatch.setenv("GIT_COMMITTER_DATE", day)
        commit(project, 10)
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    commit(project, 20)
    backfill("main", "--since", since, script="true")
    assert runs() == project.git("rev-list", "--reverse", f"-{count}", "main").split()


def test_a_shallow_clone_serves_only_for_what_it_holds_and_is_not_deepened(project, backfill, monkeypatch):
    commits = history(project, 4)
    shallow = project.shallow("main", 2)
    monkeypatch.chdir(shallow.path)
    for arguments in (["HEAD"], ["HEAD~3.."], ["HEAD~1..", "--every=2"]):
        code, said = backfill(*arguments, "--branch=main")
        assert (code, "git fetch --unshallow" in said) == (2, True)
    assert (backfill("HEAD~1..", "--branch=main")[0], runs()) == (0, commits[-1:])
    assert shallow.git("rev-list", "--count", "HEAD") == "2"


def test_a_partial_clone_is_told_why_it_cannot_serve(project, backfill, monkeypatch, tmp_path):
    commits = history(project, 2)
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "--filter=blob:none", project.path.as_uri(), str(tmp_path / "partial"))
    monkeypatch.chdir(tmp_path / "partial")
    code, said = backfill("main")
    assert (code, runs(), "clone without --filter" in said) == (1, commits[1:], True)


def test_a_sparse_checkout_is_measured_whole(project, backfill):
    commit(project, 10, {"tests/run.sh": MEASURE, "docs/a.md": ""})
    project.git("sparse-checkout", "set", "docs")
    assert backfill("main", script="sh tests/run.sh")[0] == 0


def test_submodules_are_at_each_commits_version_with_no_fetch(project, backfill, tmp_path):
    library = Clone.create(tmp_path / "library")
    versions = [commit(library, 10), commit(library, 20)]
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    commits = []
    for version in versions:
        project.git("-C", "lib", "checkout", version)
        project.git("add", "lib")
        commits.append(commit(project, 0))
    library.path.rename(tmp_path / "gone")
    project.git("mv", "lib", "moved")
    commits.append(project.commit())
    config = (project.path / ".git/config").read_text()
    assert backfill("main", script="cp */hits lcov.info")[0] == 0
    assert covered(project) == dict(zip(commits, [10, 20, 20], strict=True))
    assert (project.path / ".git/config").read_text() == config

    project.git("clone", ".", str(tmp_path / "plain"))
    os.chdir(tmp_path / "plain")
    assert backfill("main~1", "--redo", script="true")[1].count("submodule lib is left empty") == 1


@pytest.mark.parametrize("source", [[], ["--source=src"]], ids=["in the report", "only in the imports"])
def test_an_editable_install_is_an_error_and_not_a_figure(project, backfill, monkeypatch, source):
    sha = project.commit({"src/shop.py": numbered(4), "check.py": "import shop\n"})
    monkeypatch.setenv("PYTHONPATH", str(project.path / "src"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    command = [sys.executable, "-m", "coverage", "run", *source, "check.py"]
    code, said = backfill("main", command=command)
    assert (code, covered(project), f"ran {project.path}/src/shop.py" in said) == (2, {}, True)
    assert project.git("status", "--porcelain") == ""
    assert backfill("main", command=["env", "PYTHONPATH=src", *command])[0] == 0
    assert covered(project) == {sha: 4 if source else 5}


@pytest.mark.parametrize(
    ("path", "code"), [("{root}/app.py", 2), ("../../../../work/app.py", 2), ("{root}/node_modules/app.py", 0)]
)
def test_a_report_may_name_the_users_dependencies_but_not_their_code(project, backfill, path, code):
    project.commit({"app.py": "", "own.py": "", "hits": lcov({path.format(root=project.path): [1], "own.py": [1]})})
    assert backfill("main")[0] == code


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_a_command_that_hangs_is_ended_with_all_that_it_started(project, backfill):
    history(project, 1)
    code, said = backfill("main", "--time-limit=1", script=f'{MEASURE}; sleep 60 & echo $! > "$RUNS"; wait')
    assert (code, covered(project), "took more than 1 s" in said) == (1, {}, True)
    (pid,) = runs()
    eventually(lambda: not is_running(pid))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_and_removes_the_worktree(project, number):
    first = commit(project, 10, {"test.sh": MEASURE})
    commit(project, 20, {"test.sh": f'{MEASURE}; echo $$ > "$RUNS.new"; mv "$RUNS.new" "$RUNS"; exec sleep 60'})
    with subprocess.Popen(
        [*COMMAND, "backfill", "main", "--", "sh", "test.sh"],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # A shell's background jobs ignore SIGINT.
    ) as process:
        eventually(Path(os.environ["RUNS"]).exists)
        process.send_signal(number)
        said = process.communicate(timeout=30)[0]
    assert (process.returncode, list(covered(project))) == (128 + number, [first])
    assert "1 uploaded, 1 still to do." in said
    assert not is_running(*runs())


def test_the_archive_shows_a_bar_on_a_terminal(project, pyz, bare_python):
    _, second = history(project, 2)
    ours, theirs = pty.openpty()
    shown = b""
    command = [*bare_python, pyz, "backfill", "main", "--", "sh", "-c", MEASURE]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert f"\r[##########----------] 2/2  {second[:7]}  about ".encode() in shown
