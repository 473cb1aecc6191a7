"""gitlab.com and self-managed GitLab."""

import hmac
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct

from coverage_hub.builds.submission import Sha
from coverage_hub.forges.remote.api import (
    MOST_ARCHIVE_BYTES,
    Access,
    Api,
    Branch,
    Comment,
    Commit,
    Event,
    Identity,
    Project,
    Pull,
    Status,
    Subject,
)
from coverage_hub.forges.remote.asking import is_command, is_edited
from coverage_hub.forges.remote.dates import parse_date
from coverage_hub.forges.remote.errors import MissingError, RefusedError, UnseenError
from coverage_hub.forges.remote.gitlab_collaborators import collaborators
from coverage_hub.forges.remote.gitlab_rights import Rights
from coverage_hub.forges.remote.http import Http, escaped

_PUBLIC_LEVEL = 20
_NO_ACCESS_TO_FORK = (
    "GitLab shows a status only in the merge request's pipeline, and the hub may not write to the fork's. "
    "Run the pipeline in this project, or make the hub's account a Developer of the fork."
)


class _User(Struct):
    username: str = ""
    id: int = 0


class _Project(Struct):
    id: int
    path_with_namespace: str
    default_branch: str | None = None
    visibility: str = ""  # In the API...
    visibility_level: int = 0  # ...and in webhooks.
    repository_access_level: str = "enabled"  # A public project may keep its code to its members.

    def plain(self) -> Project:
        listed = self.visibility == "public" or self.visibility_level == _PUBLIC_LEVEL
        public = listed and self.repository_access_level == "enabled"
        return Project(str(self.id), self.path_with_namespace, public, self.default_branch or "")


class _MergeRequest(Struct):
    state: str
    source_branch: str
    target_branch: str
    title: str = ""
    sha: str | None = None
    source_project_id: int | None = None
    author: _User | None = None

    def plain(self) -> Pull:
        return Pull(
            title=self.title,
            open=self.state in ("opened", "locked"),
            head=self.sha or "",
            branch=self.source_branch,
            target=self.target_branch,
            source_id=str(self.source_project_id or ""),
            author=self.author.username if self.author else "",
        )


class _ListedMergeRequest(_MergeRequest, kw_only=True):
    iid: int


class _Commit(Struct):
    id: Sha
    parent_ids: list[Sha] | None = None
    message: str = ""
    author_name: str = ""
    committer_name: str = ""
    committed_date: str | None = None

    def plain(self) -> Commit:
        date = parse_date(self.committed_date)
        return Commit(self.id, self.parent_ids or [], self.message, self.author_name, self.committer_name, date)


class _Branch(Struct):
    commit: _Commit
    protected: bool = False


class _Entry(Struct):
    id: Sha
    path: str
    type: str


class _Note(Struct):
    id: int
    body: str = ""
    author: _User | None = None
    system: bool = False
    imported: bool = False  # Then its author is whoever the import chose.
    created_at: str | None = None
    updated_at: str | None = None

    def plain(self) -> Comment:
        user = self.author if self.author and not self.imported and self.author.username != "ghost" else _User()
        edited = is_edited(self.created_at, self.updated_at)
        return Comment(self.id, user.username, self.body, str(user.id or ""), parse_date(self.created_at), edited)


class _Pipeline(Struct):
    id: int
    ref: str
    iid: int = 0
    source: str = ""


class _Place(NamedTuple):
    """Where a status goes."""

    sha: str
    fields: dict[str, object]


class _Claims(Struct):
    project_id: str
    project_path: str
    sha: Sha
    ref: str
    ref_type: str
    pipeline_source: str
    project_visibility: str = ""


class _Attributes(Struct):
    iid: int | None = None
    source_branch: str = ""
    note: str | None = None
    action: str | None = None


class _Noted(Struct):
    iid: int | None = None


class _Webhook(Struct):
    object_kind: str = ""
    project: _Project | None = None
    object_attributes: _Attributes | None = None
    ref: str = ""
    merge_request: _Noted | None = None

    def commanded(self) -> int | None:
        """The merge request that a new note gives a command on. An older GitLab names no action."""
        note = (self.object_kind == "note" and self.object_attributes) or _Attributes()
        is_new = note.action in (None, "create")
        return self.merge_request.iid if self.merge_request and is_new and is_command(note.note) else None


class GitLab(Api):
    title = "GitLab"

    def __init__(self, access: Access, path: str = "", project_id: str = "") -> None:
        super().__init__(access, path, project_id)
        self.http = Http(access.api_url, lambda: f"Bearer {access.secret}")

    @property
    def root(self) -> str:
        return f"/projects/{escaped(self.project_id or self.path, safe='')}"

    @staticmethod
    def usual_api_url(url: str) -> str:
        return f"{url}/api/v4"

    @staticmethod
    def usual_issuer(url: str) -> str:
        return url

    @staticmethod
    def identity(claims: Mapping[str, object]) -> Identity:
        job = msgspec.convert(claims, _Claims)
        return Identity(
            project_id=job.project_id,
            path=job.project_path,
            public=job.project_visibility == "public",
            commit=job.sha,
            branch=job.ref,
            is_tag=job.ref_type == "tag",
            pull_request=None,
            for_pull_request=job.pipeline_source == "merge_request_event",
            own_code=claims.get("job_project_id", job.project_id) == job.project_id,
        )

    @staticmethod
    def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        return hmac.compare_digest(headers.get("X-Gitlab-Token", "").encode(), secret.encode())

    @staticmethod
    def event(body: bytes) -> Event | None:
        hook = msgspec.json.decode(body, type=_Webhook)
        changed = (hook.object_kind == "merge_request" and hook.object_attributes) or _Attributes()
        branch = hook.ref.removeprefix("refs/heads/") if hook.object_kind == "push" else ""
        number = changed.iid or hook.commanded()
        return Event(hook.project.plain(), number, branch, changed.source_branch) if hook.project else None

    def login(self) -> str:
        return self.http.get("/user", _User).username

    def project(self) -> Project:
        return self.http.get(self.root, _Project).plain()

    def pull(self, number: int) -> Pull:
        return self.http.get(f"{self.root}/merge_requests/{number}", _MergeRequest).plain()

    def open_pulls(self, branch: str) -> dict[int, Pull]:
        route = f"{self.root}/merge_requests"
        pages = self.http.pages(route, list[_ListedMergeRequest], state="opened", source_branch=branch, per_page=100)
        return {each.iid: each.plain() for page in pages for each in page}

    def branch_head(self, name: str) -> str:
        return self._branch(name).commit.id

    def branch(self, name: str) -> Branch | None:
        try:
            return Branch(self._branch(name).protected)
        except MissingError:
            return None

    def history(self, sha: str, most: int) -> list[Commit]:
        commits = self.http.get(f"{self.root}/repository/commits", list[_Commit], ref_name=sha, per_page=most)
        return [each.plain() for each in commits]

    def merge_base(self, target: str, sha: str) -> str:
        return self.http.get(f"{self.root}/repository/merge_base", _Commit, **{"refs[]": [target, sha]}).id

    def tree(self, sha: str) -> dict[str, str]:
        route = f"{self.root}/repository/tree"
        pages = self.http.pages(route, list[_Entry], ref=sha, recursive=True, pagination="keyset", per_page=100)
        return {each.path: each.id for page in pages for each in page if each.type == "blob"}

    def file(self, sha: str, path: str, most_bytes: int) -> bytes:
        route = f"{self.root}/repository/files/{escaped(path, safe='')}/raw"
        return self.http.call("GET", route, query={"ref": sha}, accept="*/*", most_bytes=most_bytes).body

    def archive(self, sha: str) -> bytes:
        route, query = f"{self.root}/repository/archive.tar.gz", {"sha": sha, "include_lfs_blobs": False}
        return self.http.call("GET", route, query=query, accept="*/*", most_bytes=MOST_ARCHIVE_BYTES).body

    def post_status(self, subject: Subject, status: Status) -> None:
        """A status is a job in a pipeline. If it names none, GitLab may make one that hides the real one."""
        pipelines, number = self._pipelines(self.root, subject.tested), subject.pull_request
        own = [each for each in pipelines if subject.run in (str(each.id), str(each.iid))]
        own += _of_merge_request(pipelines, subject)
        if number and not own and (pull := self._from_fork(number)):
            self._post_in_fork(pull, subject, status)
            return
        own += [each for each in pipelines if each.ref == subject.branch]
        ref = subject.branch or (f"refs/merge-requests/{number}/head" if number else "")
        self._post(self.root, _place(subject, own, ref), status)

    def comments(self, number: int) -> Iterator[Comment]:
        for page in self.http.pages(self._notes(number), list[_Note], per_page=100):
            yield from (each.plain() for each in page if each.author and not each.system)

    def add_comment(self, number: int, body: str) -> int:
        return self.http.call("POST", self._notes(number), {"body": body}).parsed(_Note).id

    def edit_comment(self, number: int, comment_id: int, body: str) -> None:
        self.http.call("PUT", f"{self._notes(number)}/{comment_id}", {"body": body})

    def collaborators(self) -> dict[str, bool]:
        return collaborators(self.http, self.root)

    def may_merge(self, comment: Comment, target: str) -> bool:
        return bool(comment.author_id) and Rights(self.http, self.root, comment.author_id).may_merge(target)

    def _branch(self, name: str) -> _Branch:
        return self.http.get(f"{self.root}/repository/branches/{escaped(name, safe='')}", _Branch)

    def _notes(self, number: int) -> str:
        return f"{self.root}/merge_requests/{number}/notes"

    def _pipelines(self, root: str, sha: str) -> list[_Pipeline]:
        return self.http.get(f"{root}/pipelines", list[_Pipeline], sha=sha, per_page=100)

    def _from_fork(self, number: int) -> Pull | None:
        with suppress(MissingError):  # An upload may name any number.
            pull = self.pull(number)
            return pull if pull.source_id not in ("", self.project_id or self.project().id) else None
        return None

    def _post_in_fork(self, pull: Pull, subject: Subject, status: Status) -> None:
        """A merge request shows the pipelines of its source project, which is where a fork's CI runs."""
        fork = f"/projects/{escaped(pull.source_id)}"
        try:
            pipelines = self._pipelines(fork, subject.tested)
            own = _of_merge_request(pipelines, subject) + [each for each in pipelines if each.ref == pull.branch]
            self._post(fork, _place(subject, own, pull.branch), status)
        except RefusedError as error:
            if error.status not in (403, 404):
                raise
            self._post(self.root, _place(subject, [], f"refs/merge-requests/{subject.pull_request}/head"), status)
            raise UnseenError(_NO_ACCESS_TO_FORK, error.status) from error

    def _post(self, root: str, place: _Place, status: Status) -> None:
        try:
            self._post_job(root, place, status)
        except RefusedError as error:
            if not (error.status == 400 and "has already been taken" in str(error)):
                raise
            # One of the pipeline's own jobs has that name.
            self._post_job(root, place, status._replace(context=f"{status.context} (status)"))

    def _post_job(self, root: str, place: _Place, status: Status) -> None:
        state = "failed" if status.state in ("failure", "error") else status.state
        fields = {"name": status.context, "state": state, "description": status.description, "target_url": status.url}
        try:
            self.http.call("POST", f"{root}/statuses/{place.sha}", fields | place.fields)
        except RefusedError as error:
            if not (state == "pending" and "Cannot transition status" in str(error)):  # The status is already pending.
                raise


def _of_merge_request(pipelines: list[_Pipeline], subject: Subject) -> list[_Pipeline]:
    """A pipeline that only holds statuses is not the merge request's, whatever its ref."""
    prefix = f"refs/merge-requests/{subject.pull_request}/"
    return [each for each in pipelines if each.ref.startswith(prefix) and each.source != "external"]


def _place(subject: Subject, pipelines: list[_Pipeline], ref: str) -> _Place:
    """The first of these pipelines, else just the ref."""
    if pipelines:
        return _Place(subject.tested, {"pipeline_id": pipelines[0].id, "ref": pipelines[0].ref})
    return _Place(subject.head, {"ref": ref} if ref else {})
