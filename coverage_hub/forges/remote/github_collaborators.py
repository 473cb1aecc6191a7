"""Who may read a repository on GitHub."""

from msgspec import Struct

from coverage_hub.forges.remote.asking import needing
from coverage_hub.forges.remote.github_style import Account, Numbered
from coverage_hub.forges.remote.http import Http, escaped

_NEEDS_WRITE = (
    "To learn who may read the repository, the hub needs the Metadata: read permission, "
    "and a token's account needs write access."
)
_NEEDS_MEMBERS = (
    "To learn who may read an organization's repository, the hub needs the organization's Members: read permission "
    "(the read:org scope for a classic token), and a token's account must be a member of the organization."
)


class _Permissions(Struct):
    """The base role's permissions, so a custom role reads as the one that it extends."""

    pull: bool
    admin: bool
    maintain: bool = False


class _Collaborator(Numbered):
    permissions: _Permissions


def collaborators(http: Http, root: str, owner: Account) -> dict[str, bool]:
    """GitHub's one list includes teams, child teams, and an organization's members and owners."""
    if owner.type == "Organization":
        # The list may leave out members whom the hub cannot see. This route refuses instead.
        with needing(_NEEDS_MEMBERS):
            http.call("GET", f"/orgs/{escaped(owner.login, safe='')}/teams", query={"per_page": 1})
    with needing(_NEEDS_WRITE):
        pages = http.pages(f"{root}/collaborators", list[_Collaborator], affiliation="all", per_page=100)
        granted = {str(each.id): each.permissions for page in pages for each in page}
    return {account_id: may.admin or may.maintain for account_id, may in granted.items() if may.pull}
