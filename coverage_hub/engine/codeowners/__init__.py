"""Reads a CODEOWNERS file by the rules of GitHub, GitLab or Gitea."""

from collections.abc import Container
from enum import StrEnum

from coverage_hub.engine.codeowners.gitea import GiteaReader
from coverage_hub.engine.codeowners.github import GitHubReader
from coverage_hub.engine.codeowners.gitlab import GitLabReader
from coverage_hub.engine.codeowners.owners import Owners
from coverage_hub.engine.codeowners.reader import Reader
from coverage_hub.engine.limits import MEGABYTE

__all__ = ["MAX_BYTES", "Dialect", "Owners", "locate", "parse"]

# This is GitHub's limit. It applies to every dialect.
MAX_BYTES = 3 * MEGABYTE


class Dialect(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"
    GITEA = "gitea"


_PLACES = {
    Dialect.GITHUB: (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    Dialect.GITLAB: ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"),
    Dialect.GITEA: ("CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS"),
}
_READERS: dict[Dialect, type[Reader]] = {
    Dialect.GITHUB: GitHubReader,
    Dialect.GITLAB: GitLabReader,
    Dialect.GITEA: GiteaReader,
}


def locate(paths: Container[str], dialect: Dialect | None) -> tuple[str, Dialect] | None:
    """The file that this forge would read among a commit's paths, in the forge's order of precedence.

    For an unknown forge, a file in a forge's own folder tells the dialect. GitHub's is the default.
    """
    if dialect is None:
        told = (each for each in Dialect for place in _PLACES[each] if place.startswith(".") and place in paths)
        dialect = next(told, Dialect.GITHUB)
    return next(((place, dialect) for place in _PLACES[dialect] if place in paths), None)


def parse(content: bytes, dialect: Dialect) -> Owners:
    """Never raises. What cannot be read is left out, and listed in the result's `problems`."""
    reader = _READERS[dialect]()
    if len(content) > MAX_BYTES:
        reader.problems.append(f"the file is larger than {MAX_BYTES // MEGABYTE} MB, so it is not read")
    elif b"\0" in content:
        reader.problems.append("the file is not UTF-8 text, so it is not read")
    else:
        reader.read(content.decode("utf-8-sig", "replace"))
    return Owners(reader.rules, reader.problems, reader.root)
