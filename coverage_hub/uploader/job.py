"""What is being uploaded, settled from the options, then CI, then git."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from . import ci
from .errors import InputError
from .git import Commit, Git
from .history import History, Holdings
from .options import Options
from .sources import Sources
from .uncommitted import uncommitted_paths

CONFIG_FILE = ".coverage-hub.toml"
MAX_MESSAGE = 4000
_STATED = (
    *("repo", "commit", "branch", "run", "attempt", "flag", "name"),
    *("pull_request", "target", "head", "base", "carryforward"),
)


class Job:
    """`fields` are the request's text fields, and `checkout()` its description of the work tree."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.git = replace(found, may_fetch=options.fetch) if (found := Git.around(Path.cwd())) else None
        self.root = self.git.root if self.git else Path.cwd().resolve()
        self.commit: Commit | None = None
        self.compresses = options.compress

        stated = {name: str(value) for name in _STATED if (value := getattr(options, name))}
        # CI's variables describe today's run, and say nothing about a past commit.
        self.fields = {**({"backfill": "true"} if options.backfill else ci.detect(os.environ)), **stated}
        if self.git and (sha := self.git.resolve(options.commit or "HEAD")):
            self.commit = self.git.commit(sha)
            self._add_git_facts(self.git, self.commit)
        if options.parallel:
            self.fields["parallel"] = "true"
        if options.base_path:
            self.fields["base_path"] = self._base_path(options.base_path)

    def require_commit(self) -> None:
        if "commit" not in self.fields:
            raise InputError(
                "Cannot tell which commit was tested. Run this in the git checkout, with git installed, "
                "or pass --commit SHA."
            )

    def place(self, path: Path) -> str:
        """A path relative to the checkout's root; empty if it lies outside."""
        path = path.parent.resolve() / path.name
        return text_of(path.relative_to(self.root)) if path.is_relative_to(self.root) else ""

    @cached_property
    def sources(self) -> Sources | None:
        return Sources(self.git, self.commit.sha) if self.git and self.commit else None

    def checkout(self, ask: Callable[[list[str]], Holdings] | None = None) -> dict[str, Any]:
        """With `ask`, it leaves out what the hub has."""
        document: dict[str, Any] = {"root": text_of(self.root), "config": self.config()}
        if self.git and self.commit and self.sources:
            history = History(self.git, self.commit, fetch=self._options.fetch, ask=ask)
            document |= history.describe(
                pull_request="pull_request" in self.fields,
                test_merge="head" in self.fields,
                head=self.fields.get("head", ""),
                target=self.fields.get("target"),
                branch=self.fields.get("branch", ""),
            )
            self._describe_head(self.git)
            changes = _changes(self.git, history.listed, self.commit.sha) if history.listed else None
            document |= changes or {"files_since": "", "files": self.sources.files}
            document["modified"] = self.sources.modified
            document["submodules"] = self.git.submodules(self.commit.sha)
        return document

    def uncommitted(self, reports: list[Path]) -> list[str]:
        """Paths that differ from the commit. None are listed in CI, where builds edit and generate files."""
        in_ci = "service" in self.fields or "run" in self.fields or self._options.backfill
        if in_ci or not (self.git and self.sources) or self.git.resolve("HEAD") != self.fields["commit"]:
            return []
        return uncommitted_paths(self.git, self.sources.files, list(map(self.place, reports)))

    def _add_git_facts(self, git: Git, commit: Commit) -> None:
        fields = self.fields
        fields.update(
            commit=commit.sha,
            parents=" ".join(commit.parents),
            message=commit.message[:MAX_MESSAGE],
            author=commit.author,
            committer=commit.committer,
        )
        checked_out = git.branch()
        if checked_out and git.resolve("HEAD") == commit.sha:
            fields.setdefault("branch", checked_out)
        if re.fullmatch(r"[0-9a-f]{7,39}|HEAD\b.*|.*[~^].*", fields.get("base", "")):
            # The hub knows full ids and branch names; only git knows what these stand for.
            fields["base"] = git.resolve(fields["base"]) or fields["base"]

        named = fields.pop("head", None)
        if len(commit.parents) == 2 and (head := self._merged_head(git, commit, named, detached=not checked_out)):
            fields["head"] = head

    def _describe_head(self, git: Git) -> None:
        """A merge made for CI has a message that nobody wrote. A shallow clone has its head only after a fetch."""
        if "pull_request" in self.fields and "head" in self.fields and (sha := git.resolve(self.fields["head"])):
            self.fields["message"] = git.commit(sha).message[:MAX_MESSAGE]

    def _merged_head(self, git: Git, merge: Commit, named: str | None, *, detached: bool) -> str | None:
        """The parent that is a pull request's head. Its own head may be a merge too, as after "Update branch"."""
        first, second = merge.parents
        if named:
            head = git.resolve(named) or named.lower()
            return next((parent for parent in (second, first) if parent.startswith(head)), None)
        if "pull_request" in self.fields and detached and self._merged_its_target(git, merge):
            return first
        made_by_forge = re.match(r"Merge [0-9a-f]{7,} into [0-9a-f]{7,}$", merge.message, re.MULTILINE)
        return second if self._options.pull_request and (made_by_forge or detached) else None

    def _merged_its_target(self, git: Git, merge: Commit) -> bool:
        """As a Jenkins agent does: the merge is on no ref, and its second parent is on the target branch."""
        if "target" not in self.fields or git.ask("for-each-ref", "--count=1", "--contains", merge.sha):
            return False
        tips = (git.resolve(f"{place}/{self.fields['target']}") for place in ("refs/remotes/origin", "refs/heads"))
        return any(git.ask("merge-base", merge.parents[1], tip) == merge.parents[1] for tip in tips if tip)

    def _base_path(self, folder: Path) -> str:
        if self.commit and not folder.is_dir():
            raise InputError(f"--base-path {folder} is not a folder. It is relative to the current one.")
        if not (place := self.place(folder.resolve())):
            raise InputError(f"--base-path {folder} is outside the checkout, {self.root}.")
        return "" if place == "." else place

    def config(self) -> str | None:
        file = self.root / CONFIG_FILE
        if not file.is_file():
            return None
        if not self.place(file.resolve()):
            raise InputError(f"{CONFIG_FILE} links to a file outside the checkout. Replace it with a copy.")
        try:
            return file.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{CONFIG_FILE} is not UTF-8, as TOML must be. Save it as UTF-8.") from None


def _changes(git: Git, since: str, sha: str) -> dict[str, Any] | None:
    """The file list as its changes since a commit, if the clone can tell them."""
    try:
        changes = git.changed_files(since, sha)
    except InputError:  # A clone without trees may be unable to fetch the earlier one.
        return None
    if any("\ufffd" in path for path in changes):  # Two names that are not UTF-8 may be spelled alike.
        return None
    files = {path: blob for path, blob in changes.items() if blob}
    return {"files_since": since, "files": files, "removed": sorted(changes.keys() - files)}


def text_of(path: Path) -> str:
    """Spelled as in the file list: forward slashes, and U+FFFD for bytes that are not UTF-8."""
    return os.fsencode(path.as_posix()).decode(errors="replace")
