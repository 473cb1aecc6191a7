"""Where the tested commit comes from: what the hub needs to pick a base."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

from .errors import InputError
from .git import Commit, Entry, Git
from .patch import own_lines

MAX_COMMITS = 200
WANTED_DEPTH = 50
FETCH_SECONDS = 30
_MOST_ASKED = 100
_FETCHED_TARGET = "refs/coverage-hub/target"
_USUAL_DEFAULTS = ("main", "master")
_DOCUMENTATION = (".md", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico")


def is_documentation(path: str) -> bool:
    return path.lower().endswith(_DOCUMENTATION)


def code_digest(files: dict[str, Entry]) -> str:
    """The twin of the hub's: equal for two commits that differ only in documentation."""
    code = (path for path in sorted(files) if not is_documentation(path))
    return hashlib.sha256("".join(f"{path}\0{files[path].blob}\n" for path in code).encode()).hexdigest()


class Holdings(NamedTuple):
    """The commits whose file lists and whose code digests the hub has."""

    listed: Collection[str] = ()
    digested: Collection[str] = ()


class History:
    def __init__(
        self, git: Git, commit: Commit, *, fetch: bool, ask: Callable[[list[str]], Holdings] | None = None
    ) -> None:
        """`ask` finds out what the hub has of some commits."""
        self.listed = ""  # Once described: the nearest commit whose file list the hub has.
        self._ask = ask
        self._git = git
        self._commit = commit
        self._shallow = git.ask("rev-parse", "--is-shallow-repository") == "true"
        self._fetch_until = time.monotonic() + (FETCH_SECONDS if fetch else 0)

    def describe(
        self, *, pull_request: bool, test_merge: bool, target: str | None, branch: str = "", head: str = ""
    ) -> dict[str, Any]:
        """The keys of the checkout document that come from history. Unavailable ones are left out."""
        sha, parents = self._commit.sha, self._commit.parents
        if self._shallow and self._count("--first-parent", sha) < WANTED_DEPTH:
            self._fetch(sha, deeper_by=WANTED_DEPTH)
        # An agent that merges for itself puts the head first, and a forge the target.
        own_side = [parent for parent in parents if parent != head] if test_merge else parents
        parent_before = self._git.resolve(own_side[0]) if own_side else None
        merge_base = self.merge_base(target) if pull_request and not test_merge else None

        bases, facts = sorted(filter(None, {parent_before, merge_base})), self._ancestry()
        near = list(dict.fromkeys([sha, *bases, *facts["commits"]]))[:_MOST_ASKED]
        held = self._ask(near) if self._ask else Holdings()
        self.listed = next((each for each in near if each in held.listed), "")
        facts["code_digests"] = {}
        for base in (each for each in bases if each not in held.digested):
            with suppress(InputError):  # A clone without trees may be unable to fetch the earlier ones.
                facts["code_digests"][base] = code_digest(self._git.tree(base))
        if merge_base:
            facts["merge_base"] = merge_base
        elif branch and not pull_request and branch not in _USUAL_DEFAULTS and (fork_point := self.merge_base(None)):
            # The hub must not blame a push for the default branch's commits, even those that CI has not built yet.
            facts["merge_base"] = fork_point
        if start := (parent_before if test_merge else merge_base):
            with suppress(InputError):  # A partial clone lacks the earlier files, and may be unable to fetch them.
                facts["patch"] = own_lines(self._git, start, sha)
        return facts

    def _ancestry(self) -> dict[str, Any]:
        listing = self._git.read("rev-list", "--timestamp", "--parents", f"-{MAX_COMMITS}", self._commit.sha, "--")
        rows = [line.split() for line in listing.decode().splitlines()]
        return {
            "commits": {sha: parents or self._git.parents(sha) for _, sha, *parents in rows},
            "dates": {sha: int(date) for date, sha, *_ in rows},
        }

    def merge_base(self, target: str | None) -> str | None:
        names = [target] if target else ["HEAD", *_USUAL_DEFAULTS]
        refs = [f"{place}/{name}" for name in names for place in ("refs/remotes/origin", "refs/heads")]
        # A fork's own branch may be called main too, and then its tip is the tested commit.
        tip = next((tip for tip in map(self._git.resolve, refs) if tip and tip != self._commit.sha), None)
        if self._shallow or not tip:
            tip = self._fetch_tip(f"refs/heads/{target}" if target else "HEAD") or tip
        base = self._git.ask("merge-base", self._commit.sha, tip) if tip else None
        return None if base == self._commit.sha else base

    def _fetch_tip(self, ref: str) -> str | None:
        if not self._fetch(f"+{ref}:{_FETCHED_TARGET}", deeper_by=MAX_COMMITS):
            return None
        tip = self._git.resolve(_FETCHED_TARGET)
        self._git.ask("update-ref", "-d", _FETCHED_TARGET)
        return tip

    def _fetch(self, refspec: str, *, deeper_by: int) -> bool:
        seconds = self._fetch_until - time.monotonic()
        if seconds <= 0 or not self._git.ask("config", "remote.origin.url"):
            return False
        # --depth also cuts history off: it is never given to a full clone, and reaches past what is here.
        depth = [f"--depth={self._count('--all', self._commit.sha) + deeper_by}"] if self._shallow else []
        return self._git.fetch(*depth, "origin", refspec, timeout=seconds)

    def _count(self, *revisions: str) -> int:
        return int(self._git.read("rev-list", "--count", *revisions, "--"))
