"""Who may merge on GitLab."""

from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase

from django.utils import timezone
from msgspec import Struct

from coverage_hub.forges.remote.asking import in_any, needing
from coverage_hub.forges.remote.errors import MissingError, RefusedError
from coverage_hub.forges.remote.http import Http, escaped

_DEVELOPER = 30
_NEEDS_MEMBERSHIP = "To learn who may merge, the hub's account needs the Developer role and a token with the api scope."
_NEEDS_MAINTAINER = "To learn who may merge into a protected branch, the hub's account needs the Maintainer role."
_NEEDS_GROUP = "To learn who is in a group that may merge, the hub's account needs the Guest role in that group."


class Member(Struct):
    access_level: int
    state: str  # Of the account.
    membership_state: str = "active"  # Only paid tiers have members who await approval.
    expires_at: date | None = None

    @property
    def level(self) -> int:
        expired = self.expires_at and self.expires_at <= timezone.now().date()
        return self.access_level if self.state == self.membership_state == "active" and not expired else 0


class _Branch(Struct):
    protected: bool


class _Grant(Struct):
    access_level: int | None = None
    user_id: int | None = None
    group_id: int | None = None
    member_role_id: int | None = None

    def admits(self, user_id: str, level: int) -> bool:
        """An entry that names somebody has a level too, which means nothing. Level 0 is "No one"."""
        if self.user_id or self.group_id or self.member_role_id:
            return str(self.user_id) == user_id
        return 0 < (self.access_level or 0) <= level


class _Rule(Struct):
    name: str
    merge_access_levels: list[_Grant] = []

    def matches(self, branch: str) -> bool:
        """Only `*` is special, and it also matches a slash."""
        return fnmatchcase(branch, self.name.replace("[", "[[]").replace("?", "[?]"))


class _Invitation(Struct):
    group_id: int
    group_access_level: int


class _Project(Struct):
    shared_with_groups: list[_Invitation] = []


@dataclass(frozen=True)
class Rights:
    """The rights of one user."""

    http: Http
    root: str
    user_id: str

    def may_merge(self, target: str) -> bool:
        # First, so that a 404 below is about the user and not about the project.
        branch = self.http.get(f"{self.root}/repository/branches/{escaped(target, safe='')}", _Branch)
        with needing(_NEEDS_MEMBERSHIP):
            level = self._level(f"{self.root}/members/all")
        if level < _DEVELOPER:
            return False
        if not branch.protected:
            return True
        grants = self._grants(target)
        if any(each.admits(self.user_id, level) for each in grants):
            return True
        return in_any([each.group_id for each in grants if each.group_id], self._develops_in)

    def _level(self, members: str) -> int:
        try:
            return self.http.get(f"{members}/{escaped(self.user_id, safe='')}", Member).level
        except MissingError:
            return 0

    def _grants(self, target: str) -> list[_Grant]:
        """Of all the rules that match, since the most permissive one counts."""
        with needing(_NEEDS_MAINTAINER):
            pages = self.http.pages(f"{self.root}/protected_branches", list[_Rule], per_page=100)
            rules = [rule for page in pages for rule in page if rule.matches(target)]
        if not rules:
            raise RefusedError(_NEEDS_MAINTAINER)
        return [grant for rule in rules for grant in rule.merge_access_levels]

    def _develops_in(self, group_id: int) -> bool:
        """GitLab counts a group's own Developers, if the project invited the group with at least that role."""
        with needing(_NEEDS_GROUP):
            self.http.call("GET", f"/groups/{group_id}", query={"with_projects": False})  # Is it hidden?
            if self._level(f"/groups/{group_id}/members") < _DEVELOPER:
                return False
        invited = self.http.get(self.root, _Project).shared_with_groups
        return any(each.group_id == group_id and each.group_access_level >= _DEVELOPER for each in invited)
