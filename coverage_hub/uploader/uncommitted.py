"""Work that is not in the commit. Outside CI, the tests may have run on it."""

from __future__ import annotations

import posixpath
from collections.abc import Collection

from .git import Git, text
from .history import is_documentation

_MOST_PATHS = 20


def uncommitted_paths(git: Git, tracked: Collection[str], reports: Collection[str]) -> list[str]:
    """The first paths that differ from HEAD, apart from documentation and the reports."""
    kinds = set(map(_kind, tracked))
    # --directory spares git a walk through folders that hold no tracked file.
    others = text(git.read("ls-files", "--others", "--exclude-standard", "--directory", "-z")).split("\0")[:-1]
    new_code = [path for path in others if (kind := _kind(path)) in kinds and kind[1]]
    paths = {*map(text, git.touched()), *new_code}.difference(reports)
    return sorted(path for path in paths if not is_documentation(path))[:_MOST_PATHS]


def _kind(path: str) -> tuple[str, str]:
    """The folder and the extension."""
    return posixpath.dirname(path), posixpath.splitext(path)[1]
