"""The part of GitHub's API that Gitea and Forgejo have too."""

import hmac
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

import msgspec
from msgspec import Struct

from coverage_hub.builds.submission import Sha
from coverage_hub.forges.remote.api import Api, Branch, Comment, Commit, Event, Identity, Project, Pull, Status, Subject
from coverage_hub.forges.remote.asking import is_command, is_edited
from coverage_hub.forges.remote.dates import parse_date
from coverage_hub.forges.remote.errors import MissingError, RefusedError
from coverage_hub.forges.remote.http import Http, escaped

# Any other, such as pull_request_target or workflow_run, has the default branch's identity whatever code it runs.
_OWN_CODE_EVENTS = frozenset(
    ["push", "pull_request", "merge_group", "schedule", "workflow_dispatch", "repository_dispatch", "release", "create"]
)


class Numbered(Struct):
    id: int


N = TypeVar("N", bound=Numbered)


class Hashed(Struct):
    sha: Sha


class Account(Struct):
    login: str = ""
    visibility: str = "public"  # Gitea hides an owner's repositories without calling them private.
    id: int = 0
    type: str = ""  # Only GitHub tells a user from an organization.


class RepositoryJson(Numbered):
    full_name: str
    private: bool = True
    owner: Account = msgspec.field(default_factory=Account)
    default_branch: str = ""

    def plain(self) -> Project:
        public = not self.private and self.owner.visibility == "public"
        return Project(str(self.id), self.full_name, public, self.default_branch)


class _Person(Struct):
    name: str = ""
    date: str | None = None


class _Details(Struct):
    message: str = ""
    author: _Person | None = None
    committer: _Person | None = None


class CommitJson(Hashed):
    parents: list[Hashed] | None = None
    commit: _Details = msgspec.field(default_factory=_Details)

    def plain(self) -> Commit:
        author, committer = (each or _Person() for each in (self.commit.author, self.commit.committer))
        parents = [each.sha for each in self.parents or ()]
        return Commit(self.sha, parents, self.commit.message, author.name, committer.name, parse_date(committer.date))


class _Entry(Hashed):
    path: str
    type: str


class Tree(Struct):
    tree: list[_Entry] | None = None
    truncated: bool = False

    def files(self) -> dict[str, str]:
        return {each.path: each.sha for each in self.tree or () if each.type == "blob"}


class _Branch(Struct):
    name: str
    protected: bool = False


class _Side(Struct):
    sha: str = ""
    ref: str = ""
    repo: Numbered | None = None


class _Pull(Struct):
    state: str
    head: _Side
    base: _Side
    title: str = ""
    user: Account | None = None

    def plain(self) -> Pull:
        source_id = str(self.head.repo.id) if self.head.repo else ""
        author = self.user.login if self.user else ""
        return Pull(self.title, self.state == "open", self.head.sha, self.head.ref, self.base.ref, source_id, author)


class _ListedPull(_Pull, kw_only=True):
    number: int


class _ChangedPull(Struct):
    head: _Side = msgspec.field(default_factory=_Side)


class _Comment(Numbered):
    body: str = ""
    user: Account | None = None
    original_author: str = ""  # On the forge that it was migrated from.
    original_author_id: int = 0
    created_at: str | None = None
    updated_at: str | None = None

    def plain(self) -> Comment:
        user = self.user or Account()
        # Ghost stands in for deleted accounts. Gitea's own stand-ins have negative ids.
        if self.original_author or self.original_author_id or user.id < 0 or user.login.lower() == "ghost":
            user = Account()
        edited = is_edited(self.created_at, self.updated_at)
        return Comment(self.id, user.login, self.body, str(user.id or ""), parse_date(self.created_at), edited)


class _Claims(Struct):
    repository_id: str
    repository: str
    sha: Sha
    ref: str
    event_name: str
    head_ref: str = ""
    repository_visibility: str = ""


class _Issue(Struct):
    number: int | None = None
    pull_request: dict[str, object] | None = None


class _Said(Struct):
    body: str | None = None


class _Webhook(Struct):
    repository: RepositoryJson | None = None
    number: int | None = None  # Only pull request events have one here; comments do not.
    pull_request: _ChangedPull | None = None
    ref: str = ""
    action: str = ""
    issue: _Issue | None = None
    comment: _Said | None = None

    def pull_number(self) -> int | None:
        if not self.comment:
            return self.number
        commanded = self.action == "created" and is_command(self.comment.body)
        return self.issue.number if commanded and self.issue and self.issue.pull_request is not None else None


class GitHubStyle(Api):
    http: Http
    page_size: ClassVar[str]  # The name of that parameter.
    brief: ClassVar[dict[str, Any]] = {}  # Parameters that spare the forge work on a list of commits.

    @property
    def root(self) -> str:
        return f"/repos/{escaped(self.path)}"

    @staticmethod
    def identity(claims: Mapping[str, object]) -> Identity:
        job = msgspec.convert(claims, _Claims)
        pull = re.fullmatch(r"refs/pull/([0-9]{1,9})/(?:merge|head)", job.ref)
        return Identity(
            project_id=job.repository_id,
            path=job.repository,
            public=job.repository_visibility == "public",
            commit=job.sha,
            branch=job.head_ref if pull else job.ref.split("/", 2)[-1],
            is_tag=job.ref.startswith("refs/tags/"),
            pull_request=int(pull[1]) if pull else None,
            for_pull_request=job.event_name.startswith("pull_request"),
            own_code=job.event_name in _OWN_CODE_EVENTS,
        )

    @staticmethod
    def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        given = headers.get("X-Hub-Signature-256", "").removeprefix("sha256=") or headers.get("X-Gitea-Signature", "")
        return hmac.compare_digest(given.encode(), hmac.new(secret.encode(), body, "sha256").hexdigest().encode())

    @staticmethod
    def event(body: bytes) -> Event | None:
        hook = msgspec.json.decode(body, type=_Webhook)
        branch = hook.ref.removeprefix("refs/heads/") if hook.ref.startswith("refs/heads/") else ""
        source = hook.pull_request.head.ref if hook.pull_request and hook.number else ""
        return Event(hook.repository.plain(), hook.pull_number(), branch, source) if hook.repository else None

    def login(self) -> str:
        return self.http.get("/user", Account).login

    def project(self) -> Project:
        if not self.project_id:
            return self.http.get(self.root, RepositoryJson).plain()
        with suppress(MissingError):
            if (named := self.http.get(self.root, RepositoryJson).plain()).id == self.project_id:
                return named
        return self.http.get(f"/repositories/{escaped(self.project_id)}", RepositoryJson).plain()

    def _own_repository(self, kind: type[N]) -> N:
        """Routes go by path, and a path can pass to another repository, with other people."""
        found = self.http.get(self.root, kind)
        if self.project_id and str(found.id) != self.project_id:
            raise RefusedError(f"Another repository now has the path {self.path}.")
        return found

    def pull(self, number: int) -> Pull:
        return self.http.get(f"{self.root}/pulls/{number}", _Pull).plain()

    def open_pulls(self, branch: str) -> dict[int, Pull]:
        """Gitea has no filter for the head, and lists them all."""
        query = {"state": "open", "head": f"{self.path.partition('/')[0]}:{branch}", self.page_size: 100}
        pages = self.http.pages(f"{self.root}/pulls", list[_ListedPull], **query)
        return {each.number: each.plain() for page in pages for each in page}

    def branch(self, name: str) -> Branch | None:
        try:
            found = self.http.get(f"{self.root}/branches/{escaped(name)}", _Branch)
        except MissingError:
            return None
        return Branch(found.protected) if found.name == name else None  # GitHub redirects from a former name.

    def history(self, sha: str, most: int) -> list[Commit]:
        commits = self.http.get(
            f"{self.root}/commits", list[CommitJson], sha=sha, **{self.page_size: most}, **self.brief
        )
        return [each.plain() for each in commits]

    def post_status(self, subject: Subject, status: Status) -> None:
        fields = {"context": status.context, "state": status.state, "description": status.description}
        self.http.call("POST", f"{self.root}/statuses/{subject.head}", {**fields, "target_url": status.url})

    def comments(self, number: int) -> Iterator[Comment]:
        for page in self.http.pages(f"{self.root}/issues/{number}/comments", list[_Comment], **{self.page_size: 100}):
            yield from (each.plain() for each in page if each.user)

    def add_comment(self, number: int, body: str) -> int:
        return self.http.call("POST", f"{self.root}/issues/{number}/comments", {"body": body}).parsed(Numbered).id

    def edit_comment(self, number: int, comment_id: int, body: str) -> None:
        self.http.call("PATCH", f"{self.root}/issues/comments/{comment_id}", {"body": body})
