"""`coverage-hub check`, against the hub that then judges the same change."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from coverage_hub.builds.models import Blob, Build, Commit, Source
from coverage_hub.uploader import transport
from tests.support.clones import numbered
from tests.support.project import hit
from tests.support.servers import free_port
from tests.verdict.ci import app, found, outcome

pytestmark = pytest.mark.about_rules

SHARED_KEYS = ("state", "headline", "summary", "totals", "change", "verdict", "findings", "lines")
CART = "def total(prices):\n    return sum(prices)\n"
REFUND = CART + "\n\nclass Cart:\n    def refund(self, a):\n" + "".join(f"        a += {n}\n" for n in range(5))
REFUND_HITS = {"src/cart.py": [1, 1, None, None, 1, 1, 0, 0, 0, 0, 0]}


def shared(result):
    return {key: result[key] for key in SHARED_KEYS}


def stored(project):
    git = project.path / ".git"
    files = {file: file.read_bytes() for file in git.rglob("*") if file.is_file() and "baseline" not in file.name}
    return files, [model.objects.count() for model in (Build, Blob, Commit, Source)]


@pytest.mark.own_queries
def test_it_says_what_the_hub_will_and_stores_nothing(team, project, check):
    team.start("[gate]\nminimum = 99\nratchet = true\n")
    pull = team.branch()
    team.grow(104)
    project.write({"app.py": numbered(108), "extra.py": numbered(4, "extra"), "tests/test_all.py": "# Fewer\n"})
    project.git("add", "tests")
    hits = app(97, 108) | {"extra.py": [1, 0, 0, 0]}
    before = stored(project)
    ran = check(hits, json=True)
    assert (ran.code, ran.err, stored(project)) == (1, "", before)
    assert ran.json["lines"]["uncovered_new"] == {"app.py": list(range(101, 109)), "extra.py": [2, 3, 4]}
    assert found(ran.json) == dict.fromkeys(["patch", "lost_lines", "minimum", "ratchet"], "broken")

    project.git("add", "app.py", "extra.py")
    project.commit()
    assert shared(team.upload(hits, **pull)) == shared(ran.json)


def test_it_shows_the_code_and_its_function_at_places_that_an_editor_opens(project, check, monkeypatch):
    project.commit({"src/cart.py": CART})
    project.upload({"src/cart.py": [1, 1]})
    project.write({"src/cart.py": REFUND.replace("+= 4", "+= 4  # \x1b[2J")})
    ran = check(REFUND_HITS, folder="src")
    assert "Uncovered new lines:\n  cart.py:7-11 in Cart.refund\n       7 |         a += 0\n" in ran.out
    assert (ran.code, "Result: failed" in ran.out, "\x1b" in ran.out) == (1, True, False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = check().out
    assert ("\x1b[36msrc/cart.py:7-11" in coloured, "\x1b[2J" in coloured) == (True, False)


def test_a_line_that_the_hub_knows_to_flip_is_excused(team, project, check):
    team.start()
    team.upload(app(98))
    team.upload(app(100))
    team.branch()
    team.change_tests()
    ran = check(app(98), json=True)
    assert (ran.code, ran.json["lines"]) == (0, {"uncovered_new": {}, "lost": {}, "flaky": {"app.py": [99, 100]}})


def test_a_line_that_flipped_on_a_branch_that_the_clone_lacks_is_excused_where_it_is_now(team, project, check):
    team.start()
    other = team.branch()
    project.commit({"app.py": "a = 1\nb = 2\n" + numbered(100)})
    team.upload(app(102, 102), **other)
    team.upload(app(101, 102), **other)
    team.branch()
    project.git("branch", "-D", f"topic{other['pull_request']}")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--prune=now")
    project.write({"app.py": "import os\n" + numbered(100)})
    assert check(app(100, 101), json=True).json["lines"]["flaky"] == {"app.py": [101]}


def test_the_baseline_is_fetched_again_only_when_the_hub_has_news(team, project, check):
    team.start()
    team.branch()
    team.change_tests()
    assert check(app(98)).code == 1
    cache = project.path / ".git/coverage-hub-baseline"
    os.utime(cache, (1, 1))
    team.change_tests()
    assert (check(app(98)).code, cache.stat().st_mtime) == (1, 1)
    cache.write_bytes(cache.read_bytes()[:-20])
    assert check().code == 1
    team.upload(app(98), commit="main", branch="main")
    assert check(app(98)).code == 0


@pytest.mark.own_queries
def test_a_personal_token_finds_the_repository_by_its_commits(hub, team, project, check):
    team.start()
    hub.add_repo("github/acme/other")
    hub.command("user", "add", "dev")
    token = hub.command("user", "token", "dev").strip()
    assert check(app(100), token=token, json=True).json["headline"] == "100.0%. remained the same"
    project.upload(app(100), token=hub.add_repo("github/acme/mirror").token)
    ran = check(token=token)
    assert (ran.code, "github/acme/mirror" in ran.err, "--repo" in ran.err) == (2, True, True)
    assert check(token=None, repo=project.repo.slug).code == 0
    assert check(token=token, repo=hub.add_repo("github/acme/private", public=False).slug).code == 2


def test_the_target_is_the_hubs_default_branch_or_the_pull_requests(hub, team, project, check):
    team.start()
    project.git("switch", "-c", "develop")
    team.grow(110)
    team.upload(app(100, 110))
    pull = team.branch("develop")
    team.change_tests()
    assert [check(app(100, 110), **target).code for target in ({}, {"target": "develop"})] == [1, 0]
    team.upload(app(100, 110), **pull | {"target": "develop"})
    assert "against develop at" in check().out
    team.branch("develop")
    hub.command("repo", "default-branch", project.repo.slug, "develop")
    assert check().code == 0
    ran = check(target="nowhere")
    assert (ran.code, "no merge base with nowhere" in ran.err) == (2, True)


def test_commits_on_the_target_that_are_not_pushed_are_judged(team, project, check):
    team.start()
    team.grow(110)
    assert found(check(app(100, 110), json=True).json) == {"patch": "broken"}


def test_an_unbuilt_merge_base_blames_no_loss_on_the_change(team, project, check):
    team.start()
    team.change_tests()
    team.change_tests()
    pull = team.branch()
    team.grow(101)
    ran = check({"app.py": hit(101, (3, 101))}, json=True)
    assert (ran.code, found(ran.json)) == (1, {"lost_lines": "unbuilt_base"})
    assert shared(team.upload({"app.py": hit(101, (3, 101))}, **pull)) == shared(ran.json)


def test_a_base_that_another_client_sent_is_read_in_gits_terms(project, repo, check):
    repo.coveralls({"app.py": (numbered(100), hit(100, (1, 100)))}, commit=project.commit({"app.py": numbered(100)}))
    project.write({"app.py": "import os\n" + numbered(100)})
    assert check(app(100, 101), json=True).json["lines"]["lost"] == {"app.py": [101]}


@pytest.mark.own_queries
def test_line_ends_that_git_converts_are_no_change(team, project, check):
    team.start()
    project.git("config", "core.autocrlf", "true")
    project.write({"app.py": numbered(100).replace("\n", "\r\n")})
    assert check(app(100), json=True).json["change"]["new_lines"] == 0


def test_a_change_cannot_loosen_its_own_gate(team, project, check):
    team.start()
    team.branch()
    project.write({"app.py": numbered(110), ".coverage-hub.toml": "[gate]\npatch = 0\n"})
    ran = check(app(100, 110))
    assert (ran.code, "judged by the configuration of main" in ran.err) == (1, True)
    project.write({".coverage-hub.toml": "[gate"})
    assert (check().code, ".coverage-hub.toml" in check().err) == (2, True)


def test_it_warns_of_a_report_that_is_older_than_the_code(team, project, check):
    team.start()
    assert "is the same as main" in check(app(100)).err
    project.write({"NOTES.md": "Later\n"})
    project.git("add", "NOTES.md")
    assert check(json=True).json["warnings"] == []
    later = (project.path / "lcov.info").stat().st_mtime + 1
    os.utime(project.path / "app.py", (later, later))
    assert "lcov.info is older than app.py" in check().err


def test_it_warns_of_a_file_that_was_deleted_after_the_report(team, project, check):
    team.start()
    team.change_tests("tests/test_more.py")
    check(app(100))
    project.git("rm", "tests/test_all.py")
    later = (project.path / "lcov.info").stat().st_mtime + 60
    os.utime(project.path / "tests", (later, later))
    assert "lcov.info is older than tests/test_all.py" in check().err


def test_a_merge_of_the_target_that_is_not_committed_is_not_the_changes_doing(team, project, check):
    team.start()
    pull = team.branch()
    team.change_tests("tests/test_more.py")
    project.git("switch", "main")
    team.grow(110)
    team.upload(app(100, 110))
    project.git("switch", f"topic{pull['pull_request']}")
    project.git("merge", "--no-commit", "main")
    assert found(check(app(100, 110), json=True).json) == {}


@pytest.mark.parametrize("has_remote", [True, False])
@pytest.mark.parametrize("result", ["broken", "waived"])
def test_a_local_merge_into_the_target_is_judged_as_its_push_will_be(hub, team, check, has_remote, result):
    team.start()
    if has_remote:
        team.git("update-ref", "refs/remotes/origin/main", "main")
    pull = team.branch()
    team.grow(110)
    build = team.upload(app(100, 110), **pull)
    if result == "waived":
        hub.waive(build)
    team.git("switch", "main")
    team.git("merge", "--no-ff", f"topic{pull['pull_request']}")
    assert found(check(app(100, 110), json=True).json) == found(team.upload(app(100, 110))) == {"patch": result}


def test_a_revoked_personal_token_is_named_as_one(team, check):
    team.start()
    assert "personal token is unknown or revoked" in check(app(100), token="covhub_u_" + "0" * 40).err


def test_a_waiver_of_the_pull_request_holds_here_too(hub, team, project, check):
    team.start()
    pull = team.branch()
    team.grow(110)
    build = team.upload(app(100, 110), **pull)
    assert check().code == 1
    hub.waive(build, "It needs a printer")
    project.write({"app.py": "import os\n" + numbered(110)})
    ran = check(app(101, 111))
    assert (ran.code, "Waived lines:\n  app.py:102-111" in ran.out, "It needs a printer" in ran.out) == (0, True, True)
    project.write({"app.py": numbered(115)})
    said = check(app(100, 115)).out
    assert ("Waived lines:\n  app.py:101-110" in said, "Uncovered new lines:\n  app.py:111-115" in said) == (True, True)


def test_with_no_hub_it_checks_what_needs_none(project, check):
    project.commit({"src/cart.py": REFUND, ".coverage-hub.toml": "[gate]\nratchet = true\nminimum = 10\n"})
    project.write({"src/cart.py": REFUND.replace(" += ", "  +=  ")})
    ran = check(REFUND_HITS, url=None, json=True)
    assert (ran.code, found(ran.json)) == (0, {"lost_lines": "no_hub", "ratchet": "no_hub"})
    assert (ran.json["base"], ran.json["change"]["delta"], ran.json["change"]["gained_lines"]) == (None, None, 0)
    project.write({"src/cart.py": REFUND.replace(" += ", " -= ")})
    ran = check(REFUND_HITS, url=None, json=True)
    assert (outcome(ran.json), ran.json["lines"]["uncovered_new"]) == ("failed", {"src/cart.py": [7, 8, 9, 10, 11]})


def test_a_hub_that_is_down_is_no_pass(team, check, monkeypatch):
    monkeypatch.setattr(transport, "PATIENCE_SECONDS", 0)
    team.start()
    down = {"url": f"http://127.0.0.1:{free_port()}"}
    assert [check(app(100), **down).code, check(**down, soft_fail=True).code] == [3, 0]
    team.branch()
    team.grow(110)
    assert check(app(100, 110), **down).code == 1


def test_bad_input_is_named(project, check):
    assert "no commit to compare with" in check(app(1)).err
    project.commit({"app.py": numbered(100)})
    project.write({"lcov.info": "SF:elsewhere/gone.py\nDA:1,1\nend_of_record\n"})
    assert (check().code, "None of the report's paths" in check().err) == (2, True)
    (project.path / "lcov.info").unlink()
    assert (check().code, "No coverage report found" in check().err) == (2, True)


@pytest.mark.first_pass_only
def test_the_hooks_command_loads_no_django(team, project):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    assert (hook["stages"], hook["pass_filenames"]) == (["pre-push"], False)
    team.start()
    arguments = project.command_line(*hook["entry"].split()[1:])
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "coverage_hub", *arguments], cwd=project.path, capture_output=True
    )
    assert (done.returncode, b"numpy" in done.stderr, b"django" in done.stderr) == (0, True, False)


@pytest.mark.first_pass_only
def test_the_uploader_alone_says_how_to_install_it(hub, tmp_path):
    (archive := tmp_path / "uploader.pyz").write_bytes(hub.http.get("/uploader.pyz").content)
    done = subprocess.run([sys.executable, "-I", archive, "check", "--json"], capture_output=True, text=True)
    assert (done.returncode, "pipx install" in done.stderr) == (2, True)
