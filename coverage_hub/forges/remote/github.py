"""github.com and GitHub Enterprise, as an App or with a token."""

import time
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import urlsplit

import jwt
from msgspec import Struct

from coverage_hub.forges.remote.api import MOST_ARCHIVE_BYTES, Access, Comment, Project
from coverage_hub.forges.remote.errors import RefusedError
from coverage_hub.forges.remote.github_collaborators import collaborators
from coverage_hub.forges.remote.github_rights import Rights
from coverage_hub.forges.remote.github_style import GitHubStyle, Hashed, Numbered, RepositoryJson, Tree
from coverage_hub.forges.remote.http import Http, escaped

MOST_ANNOTATIONS = 50  # In one request. More would take appending, which a retry doubles.
TOKEN_SECONDS = 50 * 60  # An installation's token lasts an hour.


class Annotation(NamedTuple):
    path: str
    start_line: int
    end_line: int
    message: str


class Run(Struct):
    """A run of a workflow."""

    id: int
    head_sha: str
    head_branch: str | None = None
    head_repository: Numbered | None = None


class _Runs(Struct):
    workflow_runs: list[Run]


class _Installed(Struct):
    total_count: int
    repositories: list[RepositoryJson]


class _Branch(Struct):
    commit: Hashed


class _Comparison(Struct):
    merge_base_commit: Hashed


class _App(Struct):
    slug: str


class _Token(Struct):
    token: str


_tokens: dict[tuple[Access, str], tuple[str, float]] = {}  # With the time at which to renew each.


class GitHub(GitHubStyle):
    title = "GitHub"
    page_size = "per_page"
    poll_interval = timedelta(hours=6)  # It has a webhook for this, and allows only 5,000 calls an hour.

    def __init__(self, access: Access, path: str = "", project_id: str = "") -> None:
        super().__init__(access, path, project_id)
        archives = access.url.replace("://", "://codeload.", 1)
        self.http = Http(access.api_url, self._authorization, {"X-GitHub-Api-Version": "2022-11-28"}, archives)
        self._as_app = replace(self.http, credentials=self._app_authorization)

    @staticmethod
    def usual_api_url(url: str) -> str:
        return url.replace("://", "://api.", 1) if _is_hosted(url) else f"{url}/api/v3"

    @staticmethod
    def usual_issuer(url: str) -> str:
        if urlsplit(url).hostname == "github.com":
            return "https://token.actions.githubusercontent.com"
        return url.replace("://", "://token.actions.", 1) if _is_hosted(url) else f"{url}/_services/token"

    def login(self) -> str:
        return f"{self._as_app.get('/app', _App).slug}[bot]" if self.access.app_id else super().login()

    def project(self) -> Project:
        try:
            return super().project()
        except RefusedError:
            # The App may have been reinstalled, or the repository moved to another installation.
            if not _tokens.pop((self.access, self.path), None):
                raise
            return super().project()

    def branch_head(self, name: str) -> str:
        return self.http.get(f"{self.root}/branches/{escaped(name)}", _Branch).commit.sha

    def merge_base(self, target: str, sha: str) -> str:
        route = f"{self.root}/compare/{escaped(target)}...{sha}"
        return self.http.get(route, _Comparison, per_page=1).merge_base_commit.sha

    def tree(self, sha: str) -> dict[str, str]:
        tree = self.http.get(f"{self.root}/git/trees/{sha}", Tree, recursive=1)
        if tree.truncated:
            raise RefusedError("The commit has more files than GitHub lists.")
        return tree.files()

    def file(self, sha: str, path: str, most_bytes: int) -> bytes:
        route, raw = f"{self.root}/contents/{escaped(path)}", "application/vnd.github.raw+json"
        return self.http.call("GET", route, query={"ref": sha}, accept=raw, most_bytes=most_bytes).body

    def archive(self, sha: str) -> bytes:
        return self.http.call("GET", f"{self.root}/tarball/{sha}", most_bytes=MOST_ARCHIVE_BYTES).body

    def may_merge(self, comment: Comment, target: str) -> bool:
        return bool(comment.author_id) and Rights(self.http, self.root, comment).may_merge(target)

    def collaborators(self) -> dict[str, bool]:
        return collaborators(self.http, self.root, self._own_repository(RepositoryJson).owner)

    def annotate(self, sha: str, name: str, title: str, url: str, annotations: list[Annotation]) -> None:
        """A new check run, which takes the place of any earlier one of that name. It never blocks a merge."""
        output = {
            "title": title,
            "summary": f"Up to {MOST_ANNOTATIONS} ranges of uncovered lines are marked. [The build]({url}) lists all.",
            "annotations": [each._asdict() | {"annotation_level": "warning"} for each in annotations],
        }
        run = {"name": name, "head_sha": sha, "details_url": url, "output": output}
        self.http.call("POST", f"{self.root}/check-runs", run | {"conclusion": "neutral" if annotations else "success"})

    def sole_project(self) -> Project | None:
        """The repository that the token was issued for, which is not just one that it can read."""
        installed = self.http.get("/installation/repositories", _Installed, per_page=2)
        return installed.repositories[0].plain() if installed.total_count == len(installed.repositories) == 1 else None

    def live_runs(self) -> list[Run]:
        """Runs that may have a job under way. A run can read as queued or waiting while some of its jobs run."""
        return [
            run
            for status in ("queued", "waiting", "in_progress")
            for page in self.http.pages(f"{self.root}/actions/runs", _Runs, status=status, per_page=100)
            for run in page.workflow_runs
        ]

    def _authorization(self) -> str:
        if not self.access.app_id:
            return f"Bearer {self.access.secret}"
        token, renew_at = _tokens.get((self.access, self.path), ("", 0))
        if time.time() >= renew_at:
            installation = self._as_app.get(f"{self.root}/installation", Numbered).id
            token = self._as_app.call("POST", f"/app/installations/{installation}/access_tokens").parsed(_Token).token
            _tokens[self.access, self.path] = token, time.time() + TOKEN_SECONDS
        return f"Bearer {token}"

    def _app_authorization(self) -> str:
        now = int(time.time())
        claims = {"iss": self.access.app_id, "iat": now - 60, "exp": now + 8 * 60}
        return f"Bearer {jwt.encode(claims, self.access.secret, 'RS256')}"


def _is_hosted(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host == "github.com" or host.endswith(".ghe.com")
