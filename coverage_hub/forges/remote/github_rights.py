"""Who may merge on GitHub."""

from dataclasses import dataclass

from msgspec import Struct

from coverage_hub.forges.remote.api import Comment
from coverage_hub.forges.remote.asking import in_any, needing
from coverage_hub.forges.remote.errors import MissingError, RefusedError
from coverage_hub.forges.remote.github_style import Account, Numbered, RepositoryJson
from coverage_hub.forges.remote.http import Http, escaped

_NEEDS_WRITE = (
    "To learn who may merge, the hub's account needs write access to the repository and the Metadata: read permission."
)
_NEEDS_ADMINISTRATION = (
    "To learn who may merge into a protected branch, the hub needs the Administration: read permission, "
    "and a token's account must be an administrator of the repository."
)
_NEEDS_MEMBERS = "To learn who is in a team that may merge, the hub needs the organization's Members: read permission."
_RULESET = "A ruleset restricts updates to the target branch, and the hub cannot confirm who may bypass it."


class _Permission(Struct):
    permission: str  # The base role: maintain reads as write, and triage as read.
    role_name: str = ""
    user: Numbered | None = None


class _Branch(Struct):
    protected: bool


class _Rule(Struct):
    type: str


class _Team(Struct):
    slug: str


class _Restrictions(Struct):
    users: list[Numbered] = []
    teams: list[_Team] = []


class _Protection(Struct):
    restrictions: _Restrictions | None = None


@dataclass(frozen=True)
class Rights:
    """The rights of a comment's author."""

    http: Http
    root: str
    comment: Comment

    def may_merge(self, target: str) -> bool:
        # First, so that a 404 below is about the author and not about the repository.
        protected = self.http.get(f"{self.root}/branches/{escaped(target)}", _Branch).protected
        role = self._role()
        if not role or role.permission not in ("write", "maintain", "admin"):
            return False
        if not protected:
            return True
        if self._has_update_rule(target):
            raise RefusedError(_RULESET)
        if role.permission == "admin" or role.role_name == "maintain":  # Push restrictions do not bind them.
            return True
        owner = self.http.get(self.root, RepositoryJson).owner
        if owner.type == "User":  # Only an organization can restrict pushes.
            return True
        allowed = self._restrictions(target)
        if not allowed or self._is_among(allowed.users):
            return True
        return in_any(allowed.teams, lambda team: self._is_in(owner, team))

    def _role(self) -> _Permission | None:
        route = f"{self.root}/collaborators/{escaped(self.comment.author, safe='')}/permission"
        with needing(_NEEDS_WRITE):
            try:
                role = self.http.get(route, _Permission)
            except MissingError:
                return None
        return role if role.user and self._is_among([role.user]) else None  # A name can pass to another account.

    def _has_update_rule(self, target: str) -> bool:
        try:
            pages = self.http.pages(f"{self.root}/rules/branches/{escaped(target)}", list[_Rule], per_page=100)
            return any(rule.type == "update" for page in pages for rule in page)
        except MissingError:  # An older Enterprise Server has no rulesets.
            return False

    def _restrictions(self, target: str) -> _Restrictions | None:
        with needing(_NEEDS_ADMINISTRATION):
            try:
                return self.http.get(f"{self.root}/branches/{escaped(target)}/protection", _Protection).restrictions
            except MissingError as error:
                if "Branch not protected" not in str(error):
                    raise
                return None  # Only rulesets protect it.

    def _is_in(self, owner: Account, team: _Team) -> bool:
        """By the list, as the route for one member gives the same 404 for a stranger and for a hidden team."""
        route = f"/orgs/{escaped(owner.login)}/teams/{escaped(team.slug)}/members"
        with needing(_NEEDS_MEMBERS):
            return any(self._is_among(page) for page in self.http.pages(route, list[Numbered], per_page=100))

    def _is_among(self, accounts: list[Numbered]) -> bool:
        return any(str(each.id) == self.comment.author_id for each in accounts)
