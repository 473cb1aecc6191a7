"""The roles of people and groups."""

from django.contrib.auth.models import User
from rest_framework.request import Request
from rest_framework.serializers import CharField, ChoiceField

from api.v2 import paging
from api.v2.authentication import person_of
from api.v2.forms import optional_text
from api.v2.management.common import DoneSerializer, ScopeQuery, maintained_scope
from api.v2.routes import Query, manages, reads
from api.v2.serializers import Serializer
from coverage_hub.accounts import people
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import roles
from coverage_hub.repos.models import GroupRole, Member

_USERNAME, _GROUP = "A person on the hub.", "In place of `username`, a group of the OpenID Connect provider."


class MembersQuery(ScopeQuery):
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class RoleSerializer(Serializer):
    username, group = optional_text(_USERNAME), optional_text(_GROUP)
    role = ChoiceField(Member.Role.values, help_text="Replaces their current role here.")


class RemovalQuery(ScopeQuery):
    username, group = optional_text(_USERNAME), optional_text(_GROUP)


class MemberSerializer(Serializer):
    """The role of a person or of a group."""

    username = CharField(allow_null=True)
    group = CharField(allow_null=True)
    role = ChoiceField(Member.Role.values)
    scope = CharField(help_text="The repository or the owner for which it was given.")


@reads("List members", paging.page_of(MemberSerializer), MembersQuery)
def list_members(request: Request, query: Query) -> paging.Page:
    """Groups first. A repository's list includes its owner's, and leaves out roles that come from the forge."""
    applying = roles.applying_to(maintained_scope(person_of(request), query))
    groups = GroupRole.objects.filter(applying).select_related("owner", "repository").order_by("group", "id")
    members = Member.objects.filter(applying).select_related("user", "owner", "repository")
    rows: list[Member | GroupRole] = [*groups, *members.order_by("user__username", "id")]
    return paging.in_order(request, list(map(_described, rows)), query)


@manages("PUT", "Give a role", MemberSerializer, RoleSerializer, ScopeQuery)
def give_role(user: User, query: Query, form: Query) -> dict[str, object]:
    return _described(roles.grant(maintained_scope(user, query), _holder(form), form["role"], by=user))


@manages("DELETE", "Take a role away", DoneSerializer, query=RemovalQuery)
def remove_role(user: User, query: Query) -> str:
    scope, holder = maintained_scope(user, query), _holder(query)
    roles.revoke(scope, roles.find(scope, holder))
    return f"{holder} has no role in {scope.slug} itself. Roles from an owner, a group or the forge stay."


def _holder(fields: Query) -> User | str:
    username, group = fields["username"], fields["group"]
    if bool(username) == bool(group):
        raise InputError("missing_field", "Give one of `username` and `group`.")
    if holder := group or people.find(username):
        return holder
    raise InputError("invalid_field", f"There is no account called {username}. An administrator can add one.")


def _described(row: Member | GroupRole) -> dict[str, object]:
    scope = row.repository or row.owner
    username, group = (row.user.username, None) if isinstance(row, Member) else (None, row.group)
    return {"username": username, "group": group, "role": row.role, "scope": scope and scope.slug}
