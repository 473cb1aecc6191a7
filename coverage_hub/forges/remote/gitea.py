"""Gitea and Forgejo."""

from msgspec import Struct

from coverage_hub.builds.submission import Sha
from coverage_hub.forges.remote.api import MOST_ARCHIVE_BYTES, Access, Comment
from coverage_hub.forges.remote.errors import RefusedError
from coverage_hub.forges.remote.gitea_collaborators import Collaborators, Repository
from coverage_hub.forges.remote.gitea_rights import Rights
from coverage_hub.forges.remote.github_style import CommitJson, GitHubStyle, Tree
from coverage_hub.forges.remote.http import MOST_PAGES, Http, escaped


class _Tip(Struct):
    id: Sha


class _Branch(Struct):
    commit: _Tip


class _Comparison(Struct):
    commits: list[CommitJson] | None = None


class Gitea(GitHubStyle):
    title = "Gitea or Forgejo"
    page_size = "limit"
    brief = {"stat": False, "files": False, "verification": False}

    def __init__(self, access: Access, path: str = "", project_id: str = "") -> None:
        super().__init__(access, path, project_id)
        self.http = Http(access.api_url, lambda: f"token {access.secret}")

    @staticmethod
    def usual_api_url(url: str) -> str:
        return f"{url}/api/v1"

    @staticmethod
    def usual_issuer(url: str) -> str:
        return f"{url}/api/actions"

    def branch_head(self, name: str) -> str:
        return self.http.get(f"{self.root}/branches/{escaped(name)}", _Branch).commit.id

    def merge_base(self, target: str, sha: str) -> str:
        """Gitea only lists the commits that the target lacks, newest first. It is the first parent beyond them."""
        ahead = self.http.get(f"{self.root}/compare/{escaped(target)}...{sha}", _Comparison, **self.brief).commits or []
        own = {each.sha for each in ahead}
        return next((parent for each in ahead for parent in each.plain().parents if parent not in own), sha)

    def tree(self, sha: str) -> dict[str, str]:
        files: dict[str, str] = {}
        for page in range(1, MOST_PAGES):
            tree = self.http.get(f"{self.root}/git/trees/{sha}", Tree, recursive=True, page=page)
            files |= tree.files()
            if not (tree.truncated and tree.tree):
                return files
        raise RefusedError("The commit has too many files to list.")

    def file(self, sha: str, path: str, most_bytes: int) -> bytes:
        return self.http.call("GET", f"{self.root}/raw/{escaped(path)}", query={"ref": sha}, most_bytes=most_bytes).body

    def archive(self, sha: str) -> bytes:
        return self.http.call("GET", f"{self.root}/archive/{sha}.tar.gz", most_bytes=MOST_ARCHIVE_BYTES).body

    def may_merge(self, comment: Comment, target: str) -> bool:
        return bool(comment.author_id) and Rights(self.http, self.root, comment).may_merge(target)

    def collaborators(self) -> dict[str, bool]:
        return Collaborators(self.http, self.root, self._own_repository(Repository)).all()
