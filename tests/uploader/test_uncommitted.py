"""What an upload from outside CI says of work that is not committed."""

import email
import gzip
import json

import pytest

from coverage_hub.uploader.cli import main
from tests.support.clones import lcov


@pytest.fixture
def uncommitted(clone, server):
    """Uploads, and returns that key of the checkout document."""
    names = ["edited.py", "staged.py", "gone.py", "src/a.py", "README.md", "notes.info", "Makefile"]
    clone.commit({**dict.fromkeys(names, "old\n"), ".gitignore": "ignored.py\n"})
    clone.write({"lcov.info": lcov({"src/a.py": [1]})})
    server.reply(202, {"id": 1, "state": "processed", "warnings": [], "matched": 1, "build": None})

    def upload(*args):
        assert main(["upload", f"--url={server.url}", "--token=secret", *args]) == 0
        request = server.requests[-1]
        form = email.message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body)
        [part] = (part for part in form.walk() if part.get_filename() == "checkout.json.gz")
        return json.loads(gzip.decompress(part.get_payload(decode=True))).get("uncommitted", [])

    return upload


def test_edits_and_new_code_are_listed_from_any_folder(uncommitted, clone, monkeypatch):
    assert uncommitted() == []
    not_code = ["README.md", "NEW.md", "ignored.py", "src/out.log", "scratch/b.py", "core"]
    clone.write(dict.fromkeys(["edited.py", "staged.py", "added.c", "src/né.py", *not_code], "new\n"))
    clone.git("add", "staged.py", "added.c")
    (clone.path / "gone.py").unlink()
    monkeypatch.chdir("src")
    assert uncommitted("../lcov.info") == ["added.c", "edited.py", "gone.py", "src/né.py", "staged.py"]


def test_at_most_twenty_are_listed(uncommitted, clone):
    clone.write({f"new_{number}.py": "" for number in range(25)})
    assert len(uncommitted()) == 20


def test_none_are_listed_for_a_run_another_commit_or_ci(uncommitted, clone, monkeypatch):
    clone.commit()
    clone.write({"edited.py": "new\n"})
    assert uncommitted() == ["edited.py"]
    assert uncommitted("--run=1") == uncommitted("--commit=HEAD~1") == []
    monkeypatch.setenv("CIRCLECI", "true")
    assert uncommitted() == []
