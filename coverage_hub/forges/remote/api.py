"""What the hub asks of a forge, in terms that are the same for all."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Literal, NamedTuple

from coverage_hub.engine.limits import MEGABYTE
from coverage_hub.forges.remote.errors import MissingError, RefusedError

MOST_ARCHIVE_BYTES = 200 * MEGABYTE


class Project(NamedTuple):
    """A repository as the forge has it."""

    id: str  # Permanent, unlike its path.
    path: str
    public: bool
    default_branch: str


class Pull(NamedTuple):
    title: str
    open: bool
    head: str
    branch: str
    target: str
    source_id: str  # Of the repository that the head is in; "" if that is deleted.
    author: str


class Branch(NamedTuple):
    protected: bool


class Commit(NamedTuple):
    sha: str
    parents: list[str]
    message: str
    author: str
    committer: str
    committed_at: datetime | None = None


class Comment(NamedTuple):
    id: int
    author: str
    body: str
    author_id: str = ""  # Permanent, unlike the name. "" if no account of this forge is known to have written it.
    created_at: datetime | None = None
    edited: bool = False  # The text may have changed since, and perhaps not by its author.


class Status(NamedTuple):
    context: str
    state: Literal["pending", "success", "failure", "error"]
    description: str
    url: str


class Subject(NamedTuple):
    """What a status is about."""

    head: str  # The commit that people look at...
    tested: str  # ...and the one that CI ran.
    branch: str
    run: str
    pull_request: int | None


class Identity(NamedTuple):
    """What a CI job's identity token says of it."""

    project_id: str
    path: str
    public: bool
    commit: str
    branch: str
    is_tag: bool
    pull_request: int | None
    for_pull_request: bool  # Also where the token does not say which.
    own_code: bool  # False for a job that may run a fork's code with the repository's identity.


class Event(NamedTuple):
    """A webhook, as far as it tells the hub where to look."""

    project: Project
    pull_request: int | None
    branch: str
    source_branch: str = ""  # The pull request's.


@dataclass(frozen=True)
class Access:
    url: str
    api_url: str
    app_id: str = ""
    secret: str = ""

    def __repr__(self) -> str:
        return f"Access({self.url})"


class Api(ABC):
    """One repository of one forge. Every call may raise a ForgeError."""

    title: ClassVar[str]
    poll_interval: ClassVar[timedelta] = timedelta(minutes=15)  # For a public repository's visibility.

    def __init__(self, access: Access, path: str = "", project_id: str = "") -> None:
        self.access, self.path, self.project_id = access, path, project_id

    @staticmethod
    @abstractmethod
    def usual_api_url(url: str) -> str: ...

    @staticmethod
    @abstractmethod
    def usual_issuer(url: str) -> str:
        """Who signs its CI's identity tokens."""

    @staticmethod
    @abstractmethod
    def identity(claims: Mapping[str, object]) -> Identity:
        """Raises msgspec.ValidationError."""

    @staticmethod
    @abstractmethod
    def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool: ...

    @staticmethod
    @abstractmethod
    def event(body: bytes) -> Event | None:
        """Raises msgspec.DecodeError."""

    @abstractmethod
    def login(self) -> str:
        """The account that the hub posts as."""

    @abstractmethod
    def project(self) -> Project:
        """By its id if that is known, whoever has its path now."""

    @abstractmethod
    def pull(self, number: int) -> Pull: ...

    def open_pulls(self, branch: str) -> dict[int, Pull]:
        """By number, at least those from this branch. Others may be among them, such as a fork's of the same name."""
        return {}  # Not abstract, so that an adapter written for release 0.1.0 still works.

    @abstractmethod
    def branch_head(self, name: str) -> str: ...

    def branch(self, name: str) -> Branch | None:
        """None if no branch has that name now."""
        try:
            self.branch_head(name)
        except MissingError:
            return None
        return Branch(protected=False)

    @abstractmethod
    def history(self, sha: str, most: int) -> list[Commit]:
        """That commit, then its newest ancestors."""

    @abstractmethod
    def merge_base(self, target: str, sha: str) -> str: ...

    @abstractmethod
    def tree(self, sha: str) -> dict[str, str]:
        """Every file's blob id. Refused rather than cut short."""

    @abstractmethod
    def file(self, sha: str, path: str, most_bytes: int) -> bytes: ...

    @abstractmethod
    def archive(self, sha: str) -> bytes:
        """A gzipped tar file, with everything under one folder."""

    @abstractmethod
    def post_status(self, subject: Subject, status: Status) -> None: ...

    @abstractmethod
    def comments(self, number: int) -> Iterator[Comment]: ...

    @abstractmethod
    def add_comment(self, number: int, body: str) -> int: ...

    @abstractmethod
    def edit_comment(self, number: int, comment_id: int, body: str) -> None: ...

    def may_merge(self, comment: Comment, target: str) -> bool:
        """Whether the forge lets the comment's author merge into that branch. Refused if it does not tell the hub."""
        # Not abstract, so that an adapter written for release 0.1.0 still works.
        raise RefusedError("The hub cannot ask this kind of forge who may merge.")

    def collaborators(self) -> dict[str, bool]:
        """Everyone who may read the repository's code through a role, by permanent account id, and whether they
        administer it. Refused rather than cut short.
        """
        # Not abstract, so that an adapter written for release 0.1.0 still works.
        raise RefusedError("The hub cannot ask this kind of forge who may read a repository.")
