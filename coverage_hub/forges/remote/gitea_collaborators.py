"""Who may read a repository on Gitea and Forgejo."""

from dataclasses import dataclass
from typing import TypeVar

from msgspec import Struct

from coverage_hub.forges.remote.asking import needing
from coverage_hub.forges.remote.errors import MissingError, RefusedError
from coverage_hub.forges.remote.github_style import Account, Numbered
from coverage_hub.forges.remote.http import MOST_PAGES, Http, escaped

T = TypeVar("T", bound=Numbered)

_ADMINISTERING = ("admin", "owner")
_NEEDS_ADMIN = "To learn who may read the repository, the hub's account must be an administrator of it."
_NEEDS_OWNER = (
    "To learn who may read an organization's repository, the hub's token needs the read:organization scope, "
    "and its account must be in the organization's Owners team."
)


class Repository(Numbered):
    owner: Account
    has_code: bool = True


class _User(Numbered):
    login: str
    last_login: str = ""
    active: bool = True
    prohibit_login: bool = False

    @property
    def is_locked_out(self) -> bool:
        """Only a site administrator is told. To others every account reads as inactive, last seen in the year 1."""
        is_told = not self.last_login.startswith("0001-")
        return is_told and (self.prohibit_login or not self.active)


class _Team(Numbered):
    permission: str
    units_map: dict[str, str] | None = None

    @property
    def administers(self) -> bool:
        return self.permission in _ADMINISTERING

    @property
    def reads_code(self) -> bool:
        return self.administers or (self.units_map or {}).get("repo.code", "none") != "none"


class _Permission(Struct):
    permission: str
    user: Numbered


@dataclass(frozen=True)
class Collaborators:
    """Gitea has no one list of them: access comes from owning the repository, from a team, or from a direct grant."""

    http: Http
    root: str
    repository: Repository

    def all(self) -> dict[str, bool]:
        if not self.repository.has_code:
            return {}
        teams = self._teams()
        admins = self._members([each for each in teams if each.administers]) if teams else [self._owner()]
        readers = self._members([each for each in teams if each.reads_code and not each.administers])
        with needing(_NEEDS_ADMIN):
            direct = self._every(f"{self.root}/collaborators", list[_User])
            known = {each.id for each in admins}
            admins += [each for each in direct if each.id not in known and self._administers(each)]
        return _ids(readers + direct, administer=False) | _ids(admins, administer=True)

    def _teams(self) -> list[_Team]:
        """An organization's repository has at least its owners' team."""
        try:
            with needing(_NEEDS_OWNER):
                return self._every(f"{self.root}/teams", list[_Team])
        except RefusedError as error:
            if error.status != 405:  # A user owns it.
                raise
            return []

    def _members(self, teams: list[_Team]) -> list[_User]:
        with needing(_NEEDS_OWNER):
            return [member for team in teams for member in self._every(f"/teams/{team.id}/members", list[_User])]

    def _owner(self) -> _User:
        """The repository's own record never says whether its owner is locked out."""
        owner = self.repository.owner
        try:
            return self.http.get(f"/users/{escaped(owner.login, safe='')}", _User)
        except MissingError:  # The owner's profile is private.
            return _User(owner.id, owner.login)

    def _administers(self, user: _User) -> bool:
        found = self.http.get(f"{self.root}/collaborators/{escaped(user.login, safe='')}/permission", _Permission)
        return found.permission in _ADMINISTERING and found.user.id == user.id  # A name can pass to another account.

    def _every(self, route: str, kind: type[list[T]]) -> list[T]:
        """Reads until a page adds nothing, as these lists send no `Link` header and the server sets the page size."""
        found: dict[int, T] = {}
        for page in range(1, MOST_PAGES + 1):
            listed = {each.id: each for each in self.http.get(route, kind, page=page, limit=100)}
            if listed.keys() <= found.keys():
                return list(found.values())
            found |= listed
        raise RefusedError(f"The list at {route} has over {MOST_PAGES} pages.")


def _ids(users: list[_User], *, administer: bool) -> dict[str, bool]:
    return {str(each.id): administer for each in users if not each.is_locked_out}
