"""A stored build's teams.

CODEOWNERS reaches the hub as any source file does. `Build.codeowners` is `DIALECT:DIGEST` once it has been read.
"""

from collections.abc import Callable
from functools import lru_cache

from msgspec.structs import replace

from coverage_hub.builds import blobs, sources
from coverage_hub.builds.models import Build, Slice
from coverage_hub.engine import codeowners, teams
from coverage_hub.engine.account import Account
from coverage_hub.engine.codeowners import Dialect, Owners
from coverage_hub.engine.listing import Listing
from coverage_hub.engine.teams import UNOWNED
from coverage_hub.engine.verdict.result import Result
from coverage_hub.repos.models import Repository

_DIALECTS = {**{each.value: each for each in Dialect}, "forgejo": Dialect.GITEA, "codeberg": Dialect.GITEA}


def named(text: str) -> str:
    """The stored name, from one that may lack its "@" or have capitals."""
    name = text.strip().lower()
    return name if name in ("", UNOWNED) or "@" in name else f"@{name}"


def owners_of(build: Build) -> Owners | None:
    return _owners(build.repository_id, build.codeowners) if build.codeowners else None


def files_of(build: Build, team: str) -> Callable[[str], bool]:
    if not (owners := owners_of(build)):
        return lambda path: False
    return lambda path: team in (owners.of(path) or (UNOWNED,))


def locate(repository: Repository, files: Listing) -> tuple[str, Dialect] | None:
    """The file that the repository's forge reads. Its kind is that of the connection, or else comes from its name."""
    if not any(codeowners.locate(files.digests, dialect) for dialect in Dialect):
        return None
    kind = Repository.objects.filter(pk=repository.pk).values_list("links__forge__kind", flat=True).first()
    return codeowners.locate(files.digests, _DIALECTS.get(kind or repository.forge_name.lower()))


def note(build: Build, result: Result) -> list[Slice]:
    """Sets what the build says of teams, in memory, and gives their rows."""
    files = result.measurement.listing
    path, dialect = locate(build.repository, files) or ("", "")
    digest = files.digests.get(path)
    if not digest or sources.lacking(build.repository_id, [digest]):
        return []
    build.codeowners = f"{dialect}:{digest}"
    of = _owners(build.repository_id, build.codeowners).of
    build.new_by_team = teams.new_lines(result.account or Account(), of)
    build.findings = [replace(each, teams=teams.of_finding(each, result.faults, of)) for each in build.findings]
    base = blobs.packed(build.base.report).table if build.base else None
    figures = teams.figures(blobs.packed(build.report).table, base, of, build.figure.count_branches)
    return [Slice(build=build, kind=Slice.Kind.TEAM, name=name, figure=figure) for name, figure in figures.items()]


@lru_cache(maxsize=8)  # The automaton of a large file takes many megabytes.
def _owners(repository_id: int, stored: str) -> Owners:
    dialect, _, digest = stored.partition(":")
    return codeowners.parse(sources.load(repository_id, [digest]).get(digest, b""), Dialect(dialect))
