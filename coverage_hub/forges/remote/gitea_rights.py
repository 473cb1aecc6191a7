"""Who may merge on Gitea and Forgejo."""

from dataclasses import dataclass

from msgspec import Struct

from coverage_hub.forges.remote.api import Comment
from coverage_hub.forges.remote.asking import in_any, needing
from coverage_hub.forges.remote.errors import MissingError, RefusedError
from coverage_hub.forges.remote.github_style import Numbered
from coverage_hub.forges.remote.http import Http, escaped

_WRITING = ("write", "admin", "owner")
_NEEDS_ADMIN = "To learn who may merge, the hub's account must be an administrator of the repository."
_NEEDS_TEAM = (
    "To learn who is in a team, the hub's token needs the read:organization scope, "
    "and its account must be in that team or own the organization."
)


class _Permission(Struct):
    permission: str
    user: Numbered


class _Branch(Struct):
    protected: bool
    effective_branch_protection_name: str = ""  # Told only to administrators.


class _Protection(Struct):
    enable_merge_whitelist: bool
    merge_whitelist_usernames: list[str] | None = None
    merge_whitelist_teams: list[str] | None = None


class _Team(Numbered):
    name: str
    permission: str
    units_map: dict[str, str] | None = None

    @property
    def writes_code(self) -> bool:
        return self.permission in ("admin", "owner") or (self.units_map or {}).get("repo.code") in _WRITING


@dataclass(frozen=True)
class Rights:
    """The rights of a comment's author."""

    http: Http
    root: str
    comment: Comment

    def may_merge(self, target: str) -> bool:
        # First, so that a 404 below is about the author and not about the repository.
        branch = self.http.get(f"{self.root}/branches/{escaped(target)}", _Branch)
        teams = self._teams()
        if not self._writes_code(teams):
            return False
        if not branch.protected:
            return True
        # The allow-list binds even the owner.
        if not (name := branch.effective_branch_protection_name):
            raise RefusedError(_NEEDS_ADMIN, 403)
        with needing(_NEEDS_ADMIN):
            rule = self.http.get(f"{self.root}/branch_protections/{escaped(name, safe='')}", _Protection)
        if not rule.enable_merge_whitelist or self.comment.author in (rule.merge_whitelist_usernames or ()):
            return True
        return in_any((each for each in teams if each.name in (rule.merge_whitelist_teams or ())), self._is_in)

    def _teams(self) -> list[_Team]:
        """An organization's repository has at least its owners' team."""
        try:
            return self.http.get(f"{self.root}/teams", list[_Team])
        except RefusedError as error:
            if error.status != 405:  # A user owns it.
                raise
            return []

    def _writes_code(self, teams: list[_Team]) -> bool:
        """A team's rights are by unit, so its members' role may say more or less than they may do to the code."""
        role = self._role()
        if role in ("admin", "owner"):
            return True
        if role == "write":
            without_code = [each for each in teams if each.permission == "write" and not each.writes_code]
            if not in_any(without_code, self._is_in):
                return True
        elif (role and not teams) or not self._is_assignable():
            return False
        elif not teams:  # An organization's readers can be assigned too, but a user's cannot.
            return True
        writing = [each for each in teams if each.writes_code]
        if role:
            return in_any((each for each in writing if each.permission not in ("admin", "owner")), self._is_in)
        with needing(_NEEDS_ADMIN):
            if in_any(writing, self._is_in):
                return True
        raise RefusedError(_NEEDS_ADMIN, 403)  # They may be a collaborator.

    def _role(self) -> str | None:
        """None if the hub's account is no administrator, and so may not ask."""
        try:
            found = self.http.get(f"{self.root}/collaborators/{self._name}/permission", _Permission)
        except RefusedError as error:
            if error.status not in (403, 404):
                raise
            return None if error.status == 403 else "none"
        return found.permission if self._is_author(found.user) else "none"  # A name can pass to another account.

    def _is_assignable(self) -> bool:
        with needing(_NEEDS_ADMIN):
            return any(map(self._is_author, self.http.get(f"{self.root}/assignees", list[Numbered])))

    def _is_in(self, team: _Team) -> bool:
        with needing(_NEEDS_TEAM):
            try:
                return self._is_author(self.http.get(f"/teams/{team.id}/members/{self._name}", Numbered))
            except MissingError:
                self.http.get(f"/teams/{team.id}", Numbered)  # A hidden team gives a 404 too.
                return False

    def _is_author(self, account: Numbered) -> bool:
        return str(account.id) == self.comment.author_id

    @property
    def _name(self) -> str:
        return escaped(self.comment.author, safe="")
