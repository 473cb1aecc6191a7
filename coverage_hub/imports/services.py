"""The APIs of Codecov and Coveralls. Pages are asked for by number, and the links in a reply are never followed."""

from abc import ABC, abstractmethod
from datetime import datetime, timedelta
from typing import Annotated, ClassVar, Generic, TypeVar
from urllib.parse import quote

from msgspec import Meta, Struct

from coverage_hub.imports.client import Client, Say, ServiceError
from coverage_hub.imports.entries import Entry, Page
from coverage_hub.imports.models import ServiceName

T = TypeVar("T")
_Time = Annotated[datetime, Meta(tz=True)]

_PAGE_SIZE = 100
_LISTINGS = 3  # Tries at reading an owner's list while it does not change.


class Service(ABC):
    """`remote` is always a slug on the service, such as `github/acme/shop`."""

    name: ClassVar[ServiceName]
    usual_url: ClassVar[str]
    scheme: ClassVar[str]  # Of the Authorization header.
    self_hosted_suffix: ClassVar[
        str
    ]  # Follows `github` or `gitlab` in the slugs of a forge that is not the public one.
    settles_after: ClassVar[timedelta | None]  # Entries this much older than the newest no longer come or change.

    def __init__(self, url: str, token: str, say: Say) -> None:
        self.client = Client(self.name.label, url or self.usual_url, self.scheme, token, say)

    @abstractmethod
    def route(self, remote: str) -> str:
        """Where a repository's history is listed."""

    @abstractmethod
    def page(self, remote: str, number: int) -> Page: ...

    def repositories(self, remote: str) -> dict[str, str] | None:
        """The names and default branches of an owner's repositories, or None if the service has no such list."""
        return None


class _CodecovList(Struct, Generic[T]):
    count: int
    total_pages: int
    results: list[T]


class _CodecovRepository(Struct):
    name: str
    branch: str | None = None


class _CodecovTotals(Struct):
    lines: int | None = None
    hits: int | None = None
    partials: int | None = None


class _CodecovCommit(Struct):
    commitid: str
    timestamp: _Time
    branch: str | None = None
    message: str | None = None
    state: str | None = None
    totals: _CodecovTotals | None = None

    def entry(self) -> Entry:
        entry = Entry(self.commitid, self.timestamp, self.branch or "", self.message or "")
        if self.state != "complete" or not (totals := self.totals) or totals.hits is None:
            return entry
        # The hub counts a partly covered line as covered, and Codecov's own figure does not.
        return entry._replace(lines=(totals.hits + (totals.partials or 0), totals.lines or 0))


class Codecov(Service):
    name = ServiceName.CODECOV
    usual_url = "https://api.codecov.io"
    scheme = "bearer"
    self_hosted_suffix = "_enterprise"
    settles_after = None  # The list is by commit date, and a commit of any age may be pushed or merged today.

    def route(self, remote: str) -> str:
        owner, _, name = remote.rpartition("/")
        return f"{self._owner_route(owner)}{quote(name)}/commits/"

    def page(self, remote: str, number: int) -> Page:
        reply = self.client.get(self.route(remote), _CodecovList[_CodecovCommit], page=number, page_size=_PAGE_SIZE)
        return Page([commit.entry() for commit in reply.results], reply.count, reply.total_pages)

    def repositories(self, remote: str) -> dict[str, str]:
        def listed(number: int) -> _CodecovList[_CodecovRepository]:
            kind = _CodecovList[_CodecovRepository]
            return self.client.get(self._owner_route(remote), kind, active="true", page=number, page_size=_PAGE_SIZE)

        for _ in range(_LISTINGS):
            pages = [listed(1)]
            while len(pages) < pages[-1].total_pages:
                pages.append(listed(len(pages) + 1))
            found = {each.name: each.branch or "" for page in pages for each in page.results}
            if all(page.count == len(found) for page in pages):
                return found
        raise ServiceError(f"Codecov's list of the repositories of {remote} keeps changing. Run the command again.")

    def _owner_route(self, owner: str) -> str:
        forge, *groups = map(quote, owner.split("/"))
        return f"/api/v2/{forge}/{':'.join(groups)}/repos/"


class _CoverallsBuild(Struct):
    created_at: _Time
    commit_sha: str | None = None
    branch: str | None = None
    commit_message: str | None = None
    covered_percent: float | None = None
    covered_lines: int | None = None
    relevant_lines: int | None = None

    def entry(self) -> Entry:
        entry = Entry(self.commit_sha or "", self.created_at, self.branch or "", self.commit_message or "")
        if self.covered_percent is None:
            return entry
        # Counts are preferred, since the percentage blends branches in.
        if self.covered_lines is not None and self.relevant_lines:
            return entry._replace(lines=(self.covered_lines, self.relevant_lines))
        return entry._replace(percent=self.covered_percent)


class _CoverallsList(Struct):
    total: int
    pages: int
    builds: list[_CoverallsBuild]


class Coveralls(Service):
    name = ServiceName.COVERALLS
    usual_url = "https://coveralls.io"
    scheme = "token"
    self_hosted_suffix = ""
    settles_after = timedelta(days=7)  # The list is by arrival, but a recent build may still gain jobs.

    def route(self, remote: str) -> str:
        return f"/{quote(remote)}.json"

    def page(self, remote: str, number: int) -> Page:
        reply = self.client.get(self.route(remote), _CoverallsList, page=number)
        return Page([build.entry() for build in reply.builds], reply.total, reply.pages)


SERVICES: dict[str, type[Service]] = {each.name.value: each for each in (Codecov, Coveralls)}
