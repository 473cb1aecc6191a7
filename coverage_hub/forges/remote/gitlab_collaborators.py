"""Who may read a project's code on GitLab."""

from msgspec import Struct

from coverage_hub.forges.remote.asking import needing
from coverage_hub.forges.remote.errors import RefusedError
from coverage_hub.forges.remote.gitlab_rights import Member
from coverage_hub.forges.remote.http import Http

_REPORTER, _MAINTAINER = 20, 40
_NEEDS_MEMBERSHIP = (
    "To learn who may read the repository, the hub's account must be a member of the project, "
    "and its token needs the api scope."
)


class _Project(Struct):
    visibility: str = ""
    repository_access_level: str = "enabled"


class _User(Struct):
    id: int


class _ListedMember(Member, kw_only=True):
    id: int


def collaborators(http: Http, root: str) -> dict[str, bool]:
    """GitLab's one list has each member's highest role, whether direct, inherited or from an invited group."""
    with needing(_NEEDS_MEMBERSHIP):
        project = http.get(root, _Project)
        if project.repository_access_level == "disabled":
            return {}
        pages = http.pages(f"{root}/members/all", list[_ListedMember], per_page=100)
        levels = {each.id: each.level for page in pages for each in page}
        # An outsider may list an open project's members, but is not shown those from private groups.
        if project.visibility != "private" and not levels.get(http.get("/user", _User).id):
            raise RefusedError(_NEEDS_MEMBERSHIP, 403)
    return {str(user_id): level >= _MAINTAINER for user_id, level in levels.items() if level >= _REPORTER}
