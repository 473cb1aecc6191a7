"""Ancestry, merge bases and a pull request's own lines, in full and shallow clones."""

import contextlib
import socket

import pytest

from coverage_hub.engine.listing import code_digest
from coverage_hub.uploader import history
from coverage_hub.uploader.git import Git
from coverage_hub.uploader.job import Job
from coverage_hub.uploader.options import parse
from tests.support.clones import Clone, numbered


def described(clone, *args):
    with contextlib.chdir(clone.path):
        job = Job(parse(["upload", *args]))
        return job.fields | job.checkout()


@pytest.fixture
def commits(clone):
    """Main moves from the fork point to the target, while the head adds lines 21 to 30."""
    fork = clone.commit({"cart.py": numbered(20), "README.MD": "docs\n", "é.py": "e\n"})
    target = clone.commit({"cart.py": "# note\n" * 10 + numbered(20)})
    clone.git("checkout", "-b", "feature", fork)
    return fork, target, clone.commit({"cart.py": numbered(30)})


def test_a_test_merge_of_depth_one(clone, commits):
    fork, target, head = commits
    merge = clone.merge_for_test(target, head)
    facts = described(clone.shallow("refs/pull/7/merge"), "--pull-request=7", f"--head={head[:12]}")
    assert (facts["commit"], facts["head"], facts["parents"]) == (merge, head, f"{target} {head}")
    assert facts["commits"] == {merge: [target, head], target: [fork], head: [fork], fork: []}
    assert facts["patch"] == {"cart.py": [[31, 40]]}
    assert facts["code_digests"] == {target: code_digest(described(clone, "--commit", target)["files"])}
    assert "merge_base" not in facts


def test_parents_are_right_with_no_fetch(clone, commits):
    _, target, head = commits
    merge = clone.merge_for_test(target, head)
    facts = described(clone.shallow("refs/pull/7/merge"), "--pull-request=7", "--no-fetch")
    assert (facts["commits"], facts["head"], facts["code_digests"]) == ({merge: [target, head]}, head, {})
    assert "patch" not in facts


@pytest.mark.parametrize("target", [["--target=main"], []])
def test_a_head_of_depth_one_finds_its_merge_base_and_leaves_the_clone_alone(clone, commits, target):
    clone.git("checkout", "main")
    ci = clone.shallow("feature")

    def state():
        return [ci.git(*ask.split()) for ask in ("for-each-ref", "status -s", "rev-parse HEAD FETCH_HEAD")]

    before = state()
    facts = described(ci, "--pull-request=7", *target)
    assert (facts["merge_base"], facts["patch"]) == (commits[0], {"cart.py": [[21, 30]]})
    assert state() == before
    assert clone.path.as_uri() not in str(facts)


@pytest.mark.parametrize("default", ["main", "master"])
def test_a_local_default_branch_gives_the_merge_base(clone, commits, default):
    clone.git("branch", "-M", "main", default)
    assert described(clone, "--pull-request=7")["merge_base"] == commits[0]


def test_a_full_clone_of_one_branch_stays_full(clone, commits, tmp_path):
    clone.git("clone", "--single-branch", "-b", "feature", clone.path.as_uri(), str(tmp_path / "full"))
    full = Clone(tmp_path / "full")
    assert described(full, "--pull-request=7", "--target=main")["merge_base"] == commits[0]
    assert full.git("rev-parse", "--is-shallow-repository") == "false"


def test_fetching_is_bounded_and_never_shortens_history(clone, monkeypatch):
    monkeypatch.setattr(history, "WANTED_DEPTH", 3)
    shas = [clone.commit() for _ in range(8)]
    assert described(clone.shallow("main"))["commits"] == {shas[n]: [shas[n - 1]] for n in (4, 5, 6, 7)}
    assert len(described(clone.shallow("main", depth=6))["commits"]) == 6


def test_an_origin_that_is_gone_or_silent_does_not_fail_the_upload(clone, commits, monkeypatch):
    monkeypatch.setattr(history, "FETCH_SECONDS", 0.3)
    fork, _, head = commits
    ci = clone.shallow("feature")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for origin in (f"{clone.path}-gone", f"http://127.0.0.1:{silent.getsockname()[1]}/shop.git"):
            ci.git("remote", "set-url", "origin", origin)
            assert described(ci, "--pull-request=7")["commits"] == {head: [fork]}
    assert not list(ci.path.glob(".git/*.lock"))


def test_a_head_that_merged_main_is_no_test_merge(clone, commits):
    _, target, _ = commits
    clone.git("merge", "main", "-m", "Merge branch 'main' into feature")
    head = clone.git("rev-parse", "HEAD")
    on_branch = described(clone, "--pull-request=7")
    clone.git("checkout", "--detach")
    for facts in (on_branch, described(clone, "--pull-request=7", f"--head={head}")):
        assert (facts.get("head"), facts["merge_base"]) == (None, target)
        assert facts["patch"] == {"cart.py": [[31, 40]]}


def test_a_pushed_merge_is_no_test_merge(clone, commits):
    clone.merge_for_test(*commits[1:])
    assert not {"head", "patch"} & set(described(clone))


def test_the_patch_ignores_diff_settings_and_follows_renames(clone, monkeypatch):
    clone.commit({"old.py": numbered(20), "mode.sh": "x\n", "kind": "x\n", "gone.py": "g\n", "z.py": numbered(9)})
    clone.git("checkout", "-b", "feature")
    clone.git("mv", "old.py", "née.py")
    clone.git("rm", "gone.py", "kind")
    (clone.path / "kind").symlink_to("z.py")
    (clone.path / "mode.sh").chmod(0o755)
    clone.git("add", "kind", "mode.sh")
    looks_like_a_patch = "++ b/other.py\ndiff --git a/x b/x\n@@ -1 +99 @@\n"
    edited = numbered(9).replace("= 2", "= 0").replace("= 4", "= 0")
    files = {"née.py": numbered(21), 'a "b".py': looks_like_a_patch, "z.py": edited, "empty.py": ""}
    clone.commit(files)
    clone.write({".gitattributes": "z.py -diff\n"})
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u5")
    settings = "diff.noprefix=true diff.renames=false diff.interHunkContext=9 diff.external=false color.ui=always"
    for setting in settings.split():
        clone.git("config", *setting.split("="))
    added = {"née.py": [[21, 21]], 'a "b".py': [[1, 3]], "z.py": [[2, 2], [4, 4]]}
    only_touched = {path: [] for path in ("old.py", "gone.py", "kind", "mode.sh", "empty.py")}
    assert described(clone, "--pull-request=7")["patch"] == added | only_touched
    assert Git(clone.path).added_lines("main", "feature") == added


BLOCK = "total = price * quantity\n\nreturn round(total)\n"
INDENTED = "".join(f"    {line}" for line in BLOCK.splitlines(keepends=True))
KEPT = numbered(10)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(BLOCK + KEPT, {"a": KEPT + BLOCK}, {"a": []}, id="within a file"),
        pytest.param(
            BLOCK + KEPT, {"a": KEPT, "b": f"x\n{INDENTED}y\n"}, {"a": [], "b": [[1, 1], [5, 5]]}, id="indented"
        ),
        pytest.param(BLOCK, {"a": None, "b": KEPT + BLOCK}, {"a": [], "b": [[1, 10]]}, id="from a deleted file"),
        pytest.param(BLOCK, {"b": BLOCK}, {"b": [[1, 3]]}, id="copied"),
        pytest.param(BLOCK + KEPT, {"a": KEPT, "b": BLOCK * 2}, {"a": [], "b": [[4, 6]]}, id="moved twice"),
        pytest.param("x" * 30 + "\n\n" + KEPT, {"a": KEPT + "x" * 30 + "\n\n"}, {"a": [[11, 12]]}, id="one line"),
        pytest.param("a = 1\nb = 2\n" + KEPT, {"a": KEPT + "a = 1\nb = 2\n"}, {"a": [[11, 12]]}, id="few letters"),
        pytest.param('"",\n' * 5000, {"a": '  "",\n' * 5000}, {"a": [[1, 5000]]}, id="no letters"),
    ],
)
def test_the_patch_leaves_out_moved_blocks(clone, before, after, expected):
    clone.commit({"a": before})
    clone.git("checkout", "-b", "feature")
    clone.git("rm", "--ignore-unmatch", "none", *(path for path, content in after.items() if content is None))
    clone.commit({path: content for path, content in after.items() if content})
    assert described(clone, "--pull-request=7")["patch"] == expected
