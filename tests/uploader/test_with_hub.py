"""The uploader against a real hub."""

import hashlib
import subprocess
import sys

import pytest

from tests.support.clones import lcov, numbered

pytestmark = pytest.mark.first_pass_only


def cobertura(name, *roots, hits=(1, 0, 0, 0)):
    sources = "".join(f"<source>{root}</source>" for root in roots)
    lines = "".join(f'<line number="{n}" hits="{count}"/>' for n, count in enumerate(hits, 1))
    classes = f'<classes><class filename="{name}"><lines>{lines}</lines></class></classes>'
    return f"<coverage><sources>{sources}</sources><packages><package>{classes}</package></packages></coverage>"


def source(repo, build, path):
    return repo.hub.http.get(f"/api/v2/builds/{build['id']}/file", params={"path": path}).json()["source"]


@pytest.fixture
def two_utils(project):
    project.commit({"src/shop/util.py": numbered(4), "tests/util.py": numbered(4, "test")})
    return project


def test_the_served_archive_runs_on_a_bare_interpreter_and_converts_raw_data(project, repo, bare_python, tmp_path):
    pyz = tmp_path / "uploader.pyz"
    pyz.write_bytes(repo.get("/uploader.pyz").content)
    assert repo.get("/uploader.pyz.sha256").text.split()[0] == hashlib.sha256(pyz.read_bytes()).hexdigest()
    code = "ready = True\nif not ready:\n    print('größe')\n"
    project.commit({"app.py": code})
    subprocess.run([sys.executable, "-m", "coverage", "run", "app.py"], cwd=project.path, check=True)
    (project.path / ".venv").symlink_to(sys.prefix)

    command = [*bare_python, pyz, "upload", "--wait", f"--url={repo.hub.url}", f"--token={repo.token}"]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "66.667%. first build" in done.stdout
    assert source(repo, repo.builds()[0], "app.py") == code


def test_only_the_sources_that_the_hub_lacks_are_sent(project):
    project.commit({"a.py": numbered(2), "b.py": numbered(3), "secret.txt": "unmeasured"})
    project.write({"lcov.info": lcov({"a.py": [1, 1], "b.py": [1, 1, 1]})})
    assert "source of 2 files" in project.uploader("upload").stdout
    project.commit({"a.py": numbered(2, "other")})
    assert "source of 1 file " in project.uploader("upload").stdout


def test_waiting_prints_the_uncovered_new_lines_also_into_the_step_summary(project, monkeypatch, tmp_path):
    project.commit({"a.py": numbered(2)})
    project.upload({"a.py": [1, 1]})
    project.commit({"a.py": numbered(6)})
    project.write({"lcov.info": lcov({"a.py": [1, 1, 0, 0, 0, 0]})})
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary.md"))
    done = project.uploader("upload", wait=True)
    assert done.returncode == 1
    for text in (done.stdout, summary.read_text()):
        assert "0 of 4 new or added lines in 1 file covered. (0.0%)" in text
        assert "Uncovered new lines:\n  a.py:3-6" in text


def test_linux_and_windows_jobs_measure_one_file(two_utils, repo):
    two_utils.upload({"/ci/w/src/shop/util.py": [1, 1, 0, 0], "/ci/w/deps/other/src/shop/util.py": [1] * 4}, run=1)
    build = two_utils.upload({r"D:\w\src\shop\util.py": [0, 1, 1, 0]}, run=1)
    [file] = repo.get(f"/api/v2/builds/{build['id']}/files").json()["results"]
    assert (file["path"], file["covered_lines"], file["relevant_lines"]) == ("src/shop/util.py", 3, 4)


def test_a_bare_name_resolves_through_its_root_and_without_one_is_a_tie(two_utils):
    two_utils.write({"rooted.xml": cobertura("util.py", "/ci/w/src/shop"), "bare.xml": cobertura("util.py")})
    assert "matched 1 file" in two_utils.uploader("upload", "rooted.xml", run=1).stdout
    done = two_utils.uploader("upload", "bare.xml", run=2)
    assert done.returncode == 2
    assert "src/shop/util.py or tests/util.py" in done.stderr


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"report": ""}, "empty"),
        ({"report": cobertura("tests/util.py")[:-30]}, "truncated"),
        ({"report": lcov({"other/project.c": [1]})}, "None of the report's paths is a file of this commit"),
        ({"report": lcov({"tests/util.py": [1]}), ".coverage-hub.toml": '[gate]\npatch = "high"'}, "`gate.patch`"),
    ],
)
def test_bad_input_names_its_cause_and_makes_no_figure(two_utils, repo, files, cause):
    two_utils.write(files)
    done = two_utils.uploader("upload", "report")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert all(build["state"] == "failed" and build["totals"]["percent"] is None for build in repo.builds())


def test_a_skip_passes(project):
    project.commit({"README.md": "Docs alone\n"})
    done = project.uploader("skip", wait=True)
    assert (done.returncode, "Result: skipped" in done.stdout) == (0, True)
